/*
 * One FLAC stream through the element. Each frame is sent on as soon as its block is complete, with
 * one exception: from a file into a file, frames may wait, so that all threads can encode them.
 *
 * Frames may not wait in any other case. A pipeline that is stopped closes its sink first, so held
 * audio from a pipe or an application would be lost. And a muxer that waited for audio would let
 * the video's queue fill, which stops the pipeline.
 */
#include "element.h"
#include "metadata.h"

enum {
    FIRST_VARIABLE_LEVEL = 9, /* these search for block sizes, over several seconds at a time */
    LAX_LEVEL = 11,
    LENGTH_AT = 14,     /* 8 bytes of the STREAMINFO block, which end with the length's 36 bits */
    CUE_SHEET = 5,      /* a type of block */
    LEAD_OUT_SIZE = 36, /* the end of a cue sheet; it starts with its offset */
    DEFAULT_LATENCY_MS = 1000
};

static GstAudioInfo *info_of(GstCuflacEnc *self)
{
    return gst_audio_encoder_get_audio_info(&self->parent);
}

static guint64 encoder_value(GstCuflacEnc *self, int32_t name)
{
    int64_t value = 0;
    cuflac_encoder_get(self->encoder, name, &value);
    return (guint64)value;
}

static GstFlowReturn flow_of(GstCuflacEnc *self, cuflac_status status)
{
    if (status == CUFLAC_OK || self->flow != GST_FLOW_OK)
        return self->flow;
    GST_ELEMENT_ERROR(self, STREAM, ENCODE, ("%s", cuflac_encoder_message(self->encoder)), (NULL));
    return self->flow = GST_FLOW_ERROR;
}

/* ---- From the encoder to the next element ---- */

static int32_t on_write(void *user, const uint8_t *data, size_t size, int32_t kind,
                        uint32_t samples)
{
    GstCuflacEnc *self = user;
    g_autoptr(GstBuffer) buffer = gst_buffer_new_memdup(data, size);
    if (kind == CUFLAC_DATA_FRAME) {
        gsize owed = MIN(samples, self->samples_owed);
        self->samples_owed -= owed;
        g_atomic_int_set(&self->needs_preroll, FALSE);
        self->flow =
            gst_audio_encoder_finish_frame(&self->parent, g_steal_pointer(&buffer), (gint)owed);
        return self->flow != GST_FLOW_OK;
    }
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_HEADER);
    if (self->header)
        gst_buffer_list_insert(self->header, -1, g_steal_pointer(&buffer));
    else if (self->seekable)
        self->flow = gst_pad_push(self->parent.srcpad, g_steal_pointer(&buffer));
    return self->flow != GST_FLOW_OK;
}

/* Even a pipe has this callback. Without it, the encoder would refuse a cue sheet of unknown
 * length. */
static int32_t on_seek(void *user, uint64_t offset)
{
    GstCuflacEnc *self = user;
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_BYTES);
    segment.start = segment.time = offset;
    return self->seekable &&
           !gst_pad_push_event(self->parent.srcpad, gst_event_new_segment(&segment));
}

/* Muxers find the header in the caps, where the marker and STREAMINFO are as in Ogg FLAC. */
static GstCaps *make_caps(const GstAudioInfo *info, GstBufferList *header)
{
    guint count = gst_buffer_list_length(header);
    guint8 mapping[9] = {0x7F, 'F', 'L', 'A', 'C', 1, 0};
    GST_WRITE_UINT16_BE(mapping + 7, (guint16)(count - 2));
    GstBuffer *packet = gst_buffer_new_memdup(mapping, sizeof mapping);
    GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_HEADER);
    packet = gst_buffer_append(packet, gst_buffer_ref(gst_buffer_list_get(header, 0)));

    GValue packets = G_VALUE_INIT;
    gst_value_array_init(&packets, count);
    for (guint i = 1; i < count; i++) {
        GstBuffer *block = gst_buffer_ref(gst_buffer_list_get(header, i));
        GValue value = G_VALUE_INIT;
        g_value_init(&value, GST_TYPE_BUFFER);
        gst_value_take_buffer(&value, i == 1 ? gst_buffer_append(packet, block) : block);
        gst_value_array_append_and_take_value(&packets, &value);
    }
    GstCaps *caps =
        gst_caps_new_simple("audio/x-flac", "framed", G_TYPE_BOOLEAN, TRUE, "rate", G_TYPE_INT,
                            info->rate, "channels", G_TYPE_INT, info->channels, NULL);
    gst_structure_take_value(gst_caps_get_structure(caps, 0), "streamheader", &packets);
    return caps;
}

/* ---- Queries to the neighbouring elements ---- */

static gboolean peer_seeks(GstPad *pad, GstFormat format)
{
    gboolean seekable = FALSE;
    g_autoptr(GstQuery) query = gst_query_new_seeking(format);
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_seeking(query, NULL, &seekable, NULL, NULL);
    return seekable;
}

/* An element that joins or mixes several streams answers with the duration of only one. */
static gboolean has_one_source(GstPad *sink)
{
    g_autoptr(GstPad) peer = gst_pad_get_peer(sink);
    g_autoptr(GstIterator) links = peer ? gst_pad_iterate_internal_links(peer) : NULL;
    g_auto(GValue) first = G_VALUE_INIT, second = G_VALUE_INIT;
    if (!links || gst_iterator_next(links, &first) != GST_ITERATOR_OK)
        return TRUE;
    return gst_iterator_next(links, &second) == GST_ITERATOR_DONE &&
           has_one_source(g_value_get_object(&first));
}

/* Upstream's duration in samples, or 0. It is exact only for one file that is read whole. */
static guint64 expected_length(GstCuflacEnc *self, gboolean *is_exact)
{
    GstPad *pad = self->parent.sinkpad;
    const GstSegment *segment = &self->parent.input_segment;
    gint rate = info_of(self)->rate;
    gint64 duration = 0;
    gst_pad_peer_query_duration(pad, GST_FORMAT_TIME, &duration);
    GstClockTime time = (GstClockTime)MAX(duration, 0);
    guint64 length = gst_util_uint64_scale_int_round(time, rate, GST_SECOND);
    /* An estimate, or a duration from before a resampler, seldom ends on a sample. */
    gint64 error = GST_CLOCK_DIFF(gst_util_uint64_scale_int(length, GST_SECOND, rate), time);
    *is_exact = ABS(error) <= 1 && length >> 36 == 0 && segment->start == 0 &&
                segment->stop >= time - 1 && !(segment->flags & GST_SEGMENT_FLAG_SEGMENT) &&
                peer_seeks(pad, GST_FORMAT_TIME) && has_one_source(pad);
    return length;
}

/* A parser before the file drops the rewritten header. Unlike a sink, it accepts only some caps. */
static gboolean header_gets_rewritten(GstCuflacEnc *self)
{
    g_autoptr(GstCaps) accepted = gst_pad_peer_query_caps(self->parent.srcpad, NULL);
    return self->seekable && gst_caps_is_any(accepted);
}

static void add_to_field(GstBuffer *block, gsize at, guint64 value)
{
    guint64 field;
    gst_buffer_extract(block, at, &field, sizeof field);
    field |= GUINT64_TO_BE(value);
    gst_buffer_fill(block, at, &field, sizeof field);
}

/* Fills in the length and the cue sheet's lead-out, which the encoder has left zero. It is not told
 * the length, because it would then not write all the audio if the length proved wrong. */
static void state_length(GstCuflacEnc *self, GstBufferList *header)
{
    guint64 length = self->stated_length;
    add_to_field(gst_buffer_list_get(header, 1), LENGTH_AT, length);
    for (guint i = 2; i < gst_buffer_list_length(header); i++) {
        GstBuffer *block = gst_buffer_list_get(header, i);
        guint8 type;
        gst_buffer_extract(block, 0, &type, 1);
        if ((type & 0x7F) == CUE_SHEET)
            add_to_field(block, gst_buffer_get_size(block) - LEAD_OUT_SIZE,
                         length ? length : toc_length(self->toc, info_of(self)->rate));
    }
}

/* ---- Starting ---- */

void warn_of_metadata(GstCuflacEnc *self, const char *cause)
{
    GST_ELEMENT_WARNING(self, STREAM, FORMAT, ("metadata is left out: %s", cause), (NULL));
}

static void check_metadata(GstCuflacEnc *self, gboolean ok)
{
    if (!ok)
        warn_of_metadata(self, cuflac_encoder_message(self->encoder));
}

/* The application's tags and those from upstream, in a new list. */
static GstTagList *merge_tags(GstCuflacEnc *self)
{
    GstTagSetter *setter = GST_TAG_SETTER(self);
    return gst_tag_list_merge(gst_tag_setter_get_tag_list(setter), self->tags,
                              gst_tag_setter_get_tag_merge_mode(setter));
}

static void add_metadata(GstCuflacEnc *self)
{
    self->header_tags = merge_tags(self);
    if (gst_tag_setter_get_tag_list(GST_TAG_SETTER(self)))
        gst_audio_encoder_merge_tags(&self->parent, self->header_tags, GST_TAG_MERGE_REPLACE);
    if (!self->toc)
        self->toc = gst_toc_setter_get_toc(GST_TOC_SETTER(self));

    cuflac_encoder_clear_metadata(self->encoder);
    check_metadata(self, add_tags(self->encoder, self->header_tags));
    if (self->toc)
        check_metadata(self, add_cue_sheet(self->encoder, self->toc, info_of(self)->rate));
    add_channel_mask(self->encoder, info_of(self), self->order);

    gint points = property(self, PROPERTY_SEEKPOINTS);
    g_autofree gchar *request = g_strdup_printf(points > 0 ? "%dx" : "%ds", ABS(points));
    if (points != 0 && points != DEFAULT_SEEKPOINTS)
        check_metadata(self, !cuflac_encoder_add_seek_points(self->encoder, request));
}

/* The most samples that may wait for their frames, or 0 if the stream is live. */
static int64_t allowed_latency(GstCuflacEnc *self)
{
    gboolean live = FALSE;
    g_autoptr(GstQuery) query = gst_query_new_latency();
    if (gst_pad_peer_query(self->parent.sinkpad, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    gint milliseconds = property(self, PROPERTY_MAX_LATENCY);
    if (milliseconds == CUFLAC_AUTO && peer_seeks(self->parent.sinkpad, GST_FORMAT_TIME))
        milliseconds =
            property(self, PROPERTY_LEVEL) < FIRST_VARIABLE_LEVEL ? DEFAULT_LATENCY_MS : G_MAXINT;
    if (live || !self->seekable || milliseconds == CUFLAC_AUTO)
        return 0;
    return MIN((int64_t)milliseconds * info_of(self)->rate / 1000, INT32_MAX);
}

/* The stream is live unless two blocks or more may wait, since other threads could not help. */
static cuflac_status limit_latency(GstCuflacEnc *self)
{
    int64_t latency = allowed_latency(self), block = 0;
    cuflac_status status = cuflac_encoder_set(self->encoder, CUFLAC_LIVE, 1);
    if (status == CUFLAC_OK)
        status = cuflac_encoder_get(self->encoder, CUFLAC_BLOCK_SIZE + CUFLAC_IN_USE, &block);
    if (status != CUFLAC_OK || latency < 2 * block)
        return status;
    status = cuflac_encoder_set(self->encoder, CUFLAC_MAX_LATENCY, latency - 1);
    return status == CUFLAC_OK ? cuflac_encoder_set(self->encoder, CUFLAC_LIVE, 0) : status;
}

static cuflac_status configure(GstCuflacEnc *self)
{
    self->seekable = peer_seeks(self->parent.srcpad, GST_FORMAT_BYTES);
    gboolean is_exact;
    guint64 length = expected_length(self, &is_exact);
    self->stated_length = is_exact && !header_gets_rewritten(self) ? length : 0;

    gint level = property(self, PROPERTY_LEVEL), block = property(self, PROPERTY_BLOCKSIZE);
    gint padding = property(self, PROPERTY_PADDING);
    const int64_t settings[][2] = {
        {CUFLAC_CHANNELS, info_of(self)->channels},
        {CUFLAC_BITS_PER_SAMPLE, info_of(self)->finfo->depth},
        {CUFLAC_SAMPLE_RATE, info_of(self)->rate},
        {CUFLAC_EXPECTED_SAMPLES, (int64_t)length},
        {CUFLAC_LEVEL, level},
        {CUFLAC_LAX, level == LAX_LEVEL},
        {CUFLAC_BLOCK_SIZE, block ? block : CUFLAC_AUTO},
        {CUFLAC_VERIFY, property(self, PROPERTY_VERIFY)},
        {CUFLAC_MAX_LATENCY, CUFLAC_AUTO},
        {CUFLAC_MD5, self->seekable},
        {CUFLAC_SEEK_TABLE, self->seekable && property(self, PROPERTY_SEEKPOINTS) != 0},
        {CUFLAC_PADDING, padding == CUFLAC_AUTO && !self->seekable ? 0 : padding},
    };
    cuflac_status status = CUFLAC_OK;
    for (guint i = 0; status == CUFLAC_OK && i < G_N_ELEMENTS(settings); i++)
        status = cuflac_encoder_set(self->encoder, (int32_t)settings[i][0], settings[i][1]);
    return status == CUFLAC_OK ? limit_latency(self) : status;
}

/* Sends the header at once. The base class would keep it until the first frame, and filesink needs
 * a buffer before it can pause. */
static GstFlowReturn send_header(GstCuflacEnc *self, GstBufferList *header)
{
    GstAudioEncoder *base = &self->parent;
    state_length(self, header);
    g_autoptr(GstCaps) caps = make_caps(info_of(self), header);
    if (!gst_audio_encoder_set_output_format(base, caps))
        return GST_FLOW_NOT_NEGOTIATED;
    /* With no frame, this sends only the caps, the segment and the tags. */
    GstFlowReturn flow = gst_audio_encoder_finish_frame(base, NULL, 0);
    /* These are copied, since the caps share them and flactag writes into its input. */
    for (guint i = 0; flow == GST_FLOW_OK && i < gst_buffer_list_length(header); i++)
        flow = gst_pad_push(base->srcpad, gst_buffer_copy_deep(gst_buffer_list_get(header, i)));
    return flow;
}

static GstFlowReturn start(GstCuflacEnc *self)
{
    if (self->started)
        return self->flow;
    self->flow = GST_FLOW_OK;
    add_metadata(self);
    g_autoptr(GstBufferList) header = self->header = gst_buffer_list_new();
    cuflac_status status = configure(self);
    if (status == CUFLAC_OK)
        status = cuflac_encoder_start(self->encoder, on_write, on_seek, NULL, self);
    self->header = NULL;
    self->started = TRUE;
    if (status != CUFLAC_OK)
        return flow_of(self, status);

    GstClockTime latency = gst_util_uint64_scale_int(encoder_value(self, CUFLAC_LATENCY) + 1,
                                                     GST_SECOND, info_of(self)->rate);
    gst_audio_encoder_set_latency(&self->parent, latency, latency);
    return self->flow = send_header(self, header);
}

/* ---- Audio ---- */

GstFlowReturn stream_push(GstCuflacEnc *self, GstBuffer *buffer)
{
    const GstAudioInfo *info = info_of(self);
    if (start(self) != GST_FLOW_OK)
        return self->flow;
    g_autoptr(GstBuffer) reordered = NULL;
    if (memcmp(self->order, info->position, (gsize)info->channels * sizeof *self->order) != 0) {
        reordered = gst_buffer_copy_deep(buffer);
        buffer = reordered;
        gst_audio_buffer_reorder_channels(buffer, info->finfo->format, info->channels,
                                          info->position, self->order);
    }
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
        return GST_FLOW_ERROR;
    gsize samples = map.size / (gsize)info->bpf;
    self->samples_owed += samples;
    cuflac_status status =
        cuflac_encoder_push(self->encoder, map.data, info->finfo->width / 8, samples);
    gst_buffer_unmap(buffer, &map);
    return status == CUFLAC_OK && g_atomic_int_get(&self->needs_preroll) ? stream_flush(self)
                                                                         : flow_of(self, status);
}

GstFlowReturn stream_flush(GstCuflacEnc *self)
{
    return self->started ? flow_of(self, cuflac_encoder_flush(self->encoder)) : GST_FLOW_OK;
}

/* Tags that came after the start go into the header's padding, where that gets rewritten. */
static void add_late_tags(GstCuflacEnc *self)
{
    g_autoptr(GstTagList) late = merge_tags(self);
    for (gint i = 0; i < gst_tag_list_n_tags(self->header_tags); i++)
        gst_tag_list_remove_tag(late, gst_tag_list_nth_tag_name(self->header_tags, (guint)i));
    guint64 room = encoder_value(self, CUFLAC_PADDING + CUFLAC_IN_USE);
    check_metadata(self, add_tags(self->encoder, late));
    if (!header_gets_rewritten(self) && encoder_value(self, CUFLAC_PADDING + CUFLAC_IN_USE) != room)
        warn_of_metadata(self, "tags came after the header, which cannot be rewritten here");
}

GstFlowReturn stream_finish(GstCuflacEnc *self)
{
    /* The base class reads the caps only at the first buffer, and there may have been none. */
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(self->parent.sinkpad);
    if (!self->started && !(caps && gst_audio_info_from_caps(info_of(self), caps)))
        return GST_FLOW_OK;
    GstFlowReturn flow = start(self);
    if (flow == GST_FLOW_OK) {
        add_late_tags(self);
        flow = flow_of(self, cuflac_encoder_finish(self->encoder));
    }
    guint64 length = encoder_value(self, CUFLAC_SAMPLES_PUSHED);
    if (flow == GST_FLOW_OK && self->stated_length && self->stated_length != length) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT,
                          ("the header states %" G_GUINT64_FORMAT " samples, as upstream did, "
                           "but %" G_GUINT64_FORMAT " came",
                           self->stated_length, length),
                          (NULL));
        flow = GST_FLOW_ERROR;
    }
    stream_drop(self);
    return flow;
}

void stream_drop(GstCuflacEnc *self)
{
    cuflac_encoder_cancel(self->encoder);
    cuflac_encoder_finish(self->encoder);
    gst_clear_tag_list(&self->header_tags);
    self->started = FALSE;
    self->samples_owed = 0;
    g_atomic_int_set(&self->needs_preroll, FALSE);
}
