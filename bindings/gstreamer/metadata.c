/* Turns what a pipeline knows of the audio into calls on an encoder. */
#include "metadata.h"

#include <gst/tag/tag.h>

/* ---- Tags and pictures ---- */

static gboolean add_picture(cuflac_encoder *encoder, GstSample *image, gint type)
{
    GstBuffer *buffer = gst_sample_get_buffer(image);
    GstMapInfo map;
    if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return TRUE;
    const GstStructure *info = gst_sample_get_info(image);
    if (info)
        gst_structure_get_enum(info, "image-type", GST_TYPE_TAG_IMAGE_TYPE, &type);
    const GstCaps *caps = gst_sample_get_caps(image);
    const gchar *mime = caps ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : NULL;
    /* GStreamer's image types are FLAC's, less the two icons that come before the front cover. */
    cuflac_status status = cuflac_encoder_add_picture(encoder, type > 0 ? (uint32_t)type + 2 : 0,
                                                      mime, NULL, 0, 0, 0, 0, map.data, map.size);
    gst_buffer_unmap(buffer, &map);
    return status == CUFLAC_OK;
}

static gboolean add_pictures(cuflac_encoder *encoder, const GstTagList *tags, const gchar *tag,
                             GstTagImageType usual_type)
{
    gboolean ok = TRUE;
    GstSample *image;
    for (guint i = 0; gst_tag_list_get_sample_index(tags, tag, i, &image); i++) {
        ok &= add_picture(encoder, image, usual_type);
        gst_sample_unref(image);
    }
    return ok;
}

gboolean add_tags(cuflac_encoder *encoder, const GstTagList *tags)
{
    gboolean ok = TRUE;
    for (gint i = 0; i < gst_tag_list_n_tags(tags); i++) {
        const gchar *tag = gst_tag_list_nth_tag_name(tags, (guint)i);
        if (gst_tag_get_type(tag) == GST_TYPE_SAMPLE)
            continue;
        GList *comments = gst_tag_to_vorbis_comments(tags, tag);
        for (GList *comment = comments; comment; comment = comment->next) {
            g_auto(GStrv) parts = g_strsplit(comment->data, "=", 2);
            /* An input's mask may be stale, and add_channel_mask gives the true one. */
            if (g_ascii_strcasecmp(parts[0], "WAVEFORMATEXTENSIBLE_CHANNEL_MASK") != 0)
                ok &= cuflac_encoder_add_tag(encoder, parts[0], parts[1]) == CUFLAC_OK;
        }
        g_list_free_full(comments, g_free);
    }
    ok &= add_pictures(encoder, tags, GST_TAG_IMAGE, GST_TAG_IMAGE_TYPE_FRONT_COVER);
    ok &= add_pictures(encoder, tags, GST_TAG_PREVIEW_IMAGE, GST_TAG_IMAGE_TYPE_NONE);
    return ok;
}

/* ---- Cue sheets ---- */

/* If there are several editions, these are the tracks of the first. */
static GList *tracks_of(const GstToc *toc)
{
    GList *entries = gst_toc_get_entries(toc);
    return entries && gst_toc_entry_is_alternative(entries->data)
               ? gst_toc_entry_get_sub_entries(entries->data)
               : entries;
}

static guint64 sample_at(gint64 time, gint rate)
{
    return gst_util_uint64_scale_int_round((guint64)MAX(time, 0), rate, GST_SECOND);
}

gboolean add_cue_sheet(cuflac_encoder *encoder, const GstToc *toc, gint rate)
{
    /* With no lead-in this is not a CD's sheet, and its tracks may start at any sample. */
    g_autoptr(GString) sheet = g_string_new("REM FLAC__lead-in 0\n");
    guint number = 0;
    for (GList *track = tracks_of(toc); track; track = track->next) {
        gint64 start;
        gst_toc_entry_get_start_stop_times(track->data, &start, NULL);
        g_string_append_printf(sheet, "TRACK %u AUDIO\n", ++number);
        const GstTagList *tags = gst_toc_entry_get_tags(track->data);
        const gchar *isrc;
        if (tags && gst_tag_list_peek_string_index(tags, GST_TAG_ISRC, 0, &isrc) &&
            g_regex_match_simple("\\A\\w{5}\\d{7}\\z", isrc, 0, 0))
            g_string_append_printf(sheet, "ISRC %s\n", isrc);
        g_string_append_printf(sheet, "INDEX 1 %" G_GUINT64_FORMAT "\n", sample_at(start, rate));
    }
    return number == 0 ||
           cuflac_encoder_set_cue_sheet(encoder, sheet->str, sheet->len) == CUFLAC_OK;
}

guint64 toc_length(const GstToc *toc, gint rate)
{
    GList *last = toc ? g_list_last(tracks_of(toc)) : NULL;
    gint64 start = 0, stop = 0;
    if (last)
        gst_toc_entry_get_start_stop_times(last->data, &start, &stop);
    return sample_at(MAX(start, stop), rate);
}

/* ---- Channels ---- */

void add_channel_mask(cuflac_encoder *encoder, const GstAudioInfo *info,
                      GstAudioChannelPosition *order)
{
#define AT(name) GST_AUDIO_CHANNEL_POSITION_##name
    /* clang-format off */
    static const GstAudioChannelPosition bits[] = {
        AT(FRONT_LEFT), AT(FRONT_RIGHT), AT(FRONT_CENTER), AT(LFE1), AT(REAR_LEFT), AT(REAR_RIGHT),
        AT(FRONT_LEFT_OF_CENTER), AT(FRONT_RIGHT_OF_CENTER), AT(REAR_CENTER), AT(SIDE_LEFT),
        AT(SIDE_RIGHT), AT(TOP_CENTER), AT(TOP_FRONT_LEFT), AT(TOP_FRONT_CENTER),
        AT(TOP_FRONT_RIGHT), AT(TOP_REAR_LEFT), AT(TOP_REAR_CENTER), AT(TOP_REAR_RIGHT)};
    /* clang-format on */
    guint mask = 0;
    gint placed = 0;
    for (guint bit = 0; bit < G_N_ELEMENTS(bits); bit++) {
        for (gint channel = 0; channel < info->channels; channel++) {
            if (info->position[channel] == bits[bit]) {
                order[placed++] = bits[bit];
                mask |= 1u << bit;
            }
        }
    }
    if (placed < info->channels) { /* a mask of 0 assigns no speakers */
        memcpy(order, info->position, (gsize)info->channels * sizeof *order);
        mask = 0;
    }
    g_autofree gchar *value = g_strdup_printf("0x%04X", mask);
    if (info->channels > 2 || (info->channels == 2 && mask > 3))
        cuflac_encoder_add_tag(encoder, "WAVEFORMATEXTENSIBLE_CHANNEL_MASK", value);
}
