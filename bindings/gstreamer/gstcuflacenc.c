/*
 * cuflacenc, a GStreamer element.
 *
 *     cc -shared -fPIC gstcuflacenc.c -o libgstcuflac.so \
 *         $(pkg-config --cflags --libs cuflac gstreamer-audio-1.0 gstreamer-tag-1.0)
 *     GST_PLUGIN_PATH=. gst-launch-1.0 filesrc location=in.wav ! wavparse ! cuflacenc level=8 ! \
 *         filesink location=out.flac
 *
 * It also feeds oggmux and matroskamux. Behind a live source, it sends each frame on at once.
 */
#include <cuflac.h>
#include <gst/audio/audio.h>
#include <gst/tag/tag.h>

G_DECLARE_FINAL_TYPE(GstCuflacEnc, gst_cuflac_enc, GST, CUFLAC_ENC, GstElement)

struct _GstCuflacEnc {
    GstElement parent;
    GstPad *sink, *source;
    gint level;
    cuflac_encoder *encoder;

    GstAudioInfo info;
    GstSegment segment;
    gboolean started;
    GstBufferList *header; /* collects the header while the stream starts */
    GstClockTime first_time, latency;
    guint64 samples;    /* sent on so far */
    GstFlowReturn flow; /* why the write callback failed */
};

G_DEFINE_TYPE_WITH_CODE(GstCuflacEnc, gst_cuflac_enc, GST_TYPE_ELEMENT,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_TAG_SETTER, NULL))

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS,
    GST_STATIC_CAPS("audio/x-raw, format={S16LE, S24LE, S24_32LE, S32LE, S8}, layout=interleaved, "
                    "rate=[1, 1048575], channels=[1, 8]"));
static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("audio/x-flac, framed=true"));

/* ---- From the encoder to the next element ---- */

static GstClockTime time_of(GstCuflacEnc *self, guint64 samples)
{
    return gst_util_uint64_scale_int(samples, GST_SECOND, self->info.rate);
}

static int32_t on_write(void *user, const uint8_t *data, size_t size, int32_t kind,
                        uint32_t samples)
{
    GstCuflacEnc *self = user;
    GstBuffer *buffer = gst_buffer_new_memdup(data, size);
    if (kind == CUFLAC_DATA_FRAME) {
        GstClockTime start = time_of(self, self->samples);
        self->samples += samples;
        GST_BUFFER_PTS(buffer) = self->first_time + start;
        GST_BUFFER_DURATION(buffer) = time_of(self, self->samples) - start;
        /* oggmux cannot read every frame's length, and drops pages if these two are not set. */
        GST_BUFFER_OFFSET(buffer) = time_of(self, self->samples);
        GST_BUFFER_OFFSET_END(buffer) = self->samples;
    } else {
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_HEADER);
    }
    if (self->header)
        gst_buffer_list_insert(self->header, -1, buffer);
    else
        self->flow = gst_pad_push(self->source, buffer);
    return self->flow != GST_FLOW_OK;
}

static int32_t on_seek(void *user, uint64_t offset)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_BYTES);
    segment.start = segment.time = offset;
    return !gst_pad_push_event(GST_CUFLAC_ENC(user)->source, gst_event_new_segment(&segment));
}

/* Muxers find the header in the caps, where the marker and STREAMINFO are as in Ogg FLAC. */
static GstCaps *make_caps(GstCuflacEnc *self, GstBufferList *header)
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
                            self->info.rate, "channels", G_TYPE_INT, self->info.channels, NULL);
    gst_structure_take_value(gst_caps_get_structure(caps, 0), "streamheader", &packets);
    return caps;
}

/* ---- Starting a stream ---- */

static void add_picture(cuflac_encoder *encoder, GstSample *image)
{
    GstMapInfo map;
    if (!gst_buffer_map(gst_sample_get_buffer(image), &map, GST_MAP_READ))
        return;
    /* GStreamer's image types are FLAC's, less the two icons that come before the front cover. */
    gint type = GST_TAG_IMAGE_TYPE_FRONT_COVER;
    const GstStructure *info = gst_sample_get_info(image);
    if (info)
        gst_structure_get_enum(info, "image-type", GST_TYPE_TAG_IMAGE_TYPE, &type);
    cuflac_encoder_add_picture(encoder, type > 0 ? (uint32_t)type + 2 : 0, NULL, NULL, 0, 0, 0, 0,
                               map.data, map.size);
    gst_buffer_unmap(gst_sample_get_buffer(image), &map);
}

/* A tag or a picture that FLAC cannot hold is refused, and the stream goes on without it. */
static void add_tag(const GstTagList *tags, const gchar *tag, gpointer encoder)
{
    if (gst_tag_get_type(tag) == GST_TYPE_SAMPLE) {
        GstSample *image;
        for (guint i = 0; gst_tag_list_get_sample_index(tags, tag, i, &image); i++) {
            add_picture(encoder, image);
            gst_sample_unref(image);
        }
        return;
    }
    GList *comments = gst_tag_to_vorbis_comments(tags, tag);
    for (GList *comment = comments; comment; comment = comment->next) {
        g_auto(GStrv) parts = g_strsplit(comment->data, "=", 2);
        cuflac_encoder_add_tag(encoder, parts[0], parts[1]);
    }
    g_list_free_full(comments, g_free);
}

/* The channels come in WAV's order. WAV's mask lacks the second LFE, GStreamer's bit 9. */
static void add_channel_mask(GstCuflacEnc *self)
{
    guint64 mask = 0;
    gst_audio_channel_positions_to_mask(self->info.position, self->info.channels, FALSE, &mask);
    g_autofree gchar *value = g_strdup_printf("0x%04X", (guint)((mask & 0x1FF) | mask >> 10 << 9));
    if (self->info.channels > 2 && mask < 0x1000 && !(mask & 0x200))
        cuflac_encoder_add_tag(self->encoder, "WAVEFORMATEXTENSIBLE_CHANNEL_MASK", value);
}

static gboolean start_encoder(GstCuflacEnc *self)
{
    gboolean live = FALSE, seekable = FALSE;
    gint64 duration = 0;
    g_autoptr(GstQuery) latency = gst_query_new_latency();
    g_autoptr(GstQuery) seeking = gst_query_new_seeking(GST_FORMAT_BYTES);
    if (gst_pad_peer_query(self->sink, latency))
        gst_query_parse_latency(latency, &live, NULL, NULL);
    if (gst_pad_peer_query(self->source, seeking))
        gst_query_parse_seeking(seeking, NULL, &seekable, NULL, NULL);
    gst_pad_peer_query_duration(self->sink, GST_FORMAT_DEFAULT, &duration);

    cuflac_encoder *encoder = self->encoder;
    const GstTagList *tags = gst_tag_setter_get_tag_list(GST_TAG_SETTER(self));
    cuflac_encoder_clear_metadata(encoder);
    if (tags)
        gst_tag_list_foreach(tags, add_tag, encoder);
    add_channel_mask(self);
    return !(cuflac_encoder_set(encoder, CUFLAC_CHANNELS, self->info.channels) ||
             cuflac_encoder_set(encoder, CUFLAC_BITS_PER_SAMPLE, self->info.finfo->depth) ||
             cuflac_encoder_set(encoder, CUFLAC_SAMPLE_RATE, self->info.rate) ||
             cuflac_encoder_set(encoder, CUFLAC_EXPECTED_SAMPLES, MAX(duration, 0)) ||
             cuflac_encoder_set(encoder, CUFLAC_LEVEL, g_atomic_int_get(&self->level)) ||
             cuflac_encoder_set(encoder, CUFLAC_LIVE, live) ||
             cuflac_encoder_start(encoder, on_write, seekable ? on_seek : NULL, NULL, self));
}

static GstFlowReturn fail(GstCuflacEnc *self)
{
    if (self->flow != GST_FLOW_OK)
        return self->flow;
    GST_ELEMENT_ERROR(self, STREAM, ENCODE, ("%s", cuflac_encoder_message(self->encoder)), (NULL));
    return GST_FLOW_ERROR;
}

/* Put off until the first audio, since tags come after the caps. */
static GstFlowReturn start(GstCuflacEnc *self, GstClockTime first_time)
{
    if (self->started)
        return GST_FLOW_OK;
    if (self->info.rate == 0)
        return GST_FLOW_NOT_NEGOTIATED;
    g_autoptr(GstBufferList) header = self->header = gst_buffer_list_new();
    self->flow = GST_FLOW_OK;
    self->started = start_encoder(self);
    self->header = NULL;
    if (!self->started)
        return fail(self);
    self->first_time = GST_CLOCK_TIME_IS_VALID(first_time) ? first_time : self->segment.start;
    self->samples = 0;

    int64_t latency = 0;
    cuflac_encoder_get(self->encoder, CUFLAC_LATENCY, &latency);
    GST_OBJECT_LOCK(self);
    self->latency = time_of(self, (guint64)latency);
    GST_OBJECT_UNLOCK(self);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));

    g_autoptr(GstCaps) caps = make_caps(self, header);
    gst_pad_push_event(self->source, gst_event_new_caps(caps));
    gst_pad_push_event(self->source, gst_event_new_segment(&self->segment));
    const GstTagList *tags = gst_tag_setter_get_tag_list(GST_TAG_SETTER(self));
    if (tags)
        gst_pad_push_event(self->source, gst_event_new_tag(gst_tag_list_copy(tags)));
    return gst_pad_push_list(self->source, g_steal_pointer(&header));
}

static void drop_stream(GstCuflacEnc *self)
{
    cuflac_encoder_cancel(self->encoder);
    cuflac_encoder_finish(self->encoder);
    self->started = FALSE;
}

/* ---- The pads ---- */

static GstFlowReturn on_buffer(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    (void)pad;
    GstCuflacEnc *self = GST_CUFLAC_ENC(parent);
    g_autoptr(GstBuffer) owned = buffer;
    GstFlowReturn flow = start(self, GST_BUFFER_PTS(buffer));
    GstMapInfo map;
    if (flow != GST_FLOW_OK || !gst_buffer_map(owned, &map, GST_MAP_READ))
        return flow != GST_FLOW_OK ? flow : GST_FLOW_ERROR;
    if (cuflac_encoder_push(self->encoder, map.data, self->info.finfo->width / 8,
                            map.size / (gsize)self->info.bpf))
        flow = fail(self);
    gst_buffer_unmap(owned, &map);
    return flow;
}

static gboolean take_caps(GstCuflacEnc *self, GstEvent *event)
{
    GstCaps *caps;
    GstAudioInfo info;
    gst_event_parse_caps(event, &caps);
    if (!gst_audio_info_from_caps(&info, caps) ||
        (self->started && !gst_audio_info_is_equal(&info, &self->info)))
        return FALSE;
    self->info = info;
    return TRUE;
}

static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstCuflacEnc *self = GST_CUFLAC_ENC(parent);
    GstTagSetter *setter = GST_TAG_SETTER(self);
    g_autoptr(GstEvent) owned = event;
    GstTagList *tags;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        return take_caps(self, event);
    case GST_EVENT_SEGMENT:
        gst_event_copy_segment(event, &self->segment);
        if (self->segment.format != GST_FORMAT_TIME)
            gst_segment_init(&self->segment, GST_FORMAT_TIME);
        return TRUE;
    case GST_EVENT_TAG:
        gst_event_parse_tag(event, &tags);
        gst_tag_setter_merge_tags(setter, tags, gst_tag_setter_get_tag_merge_mode(setter));
        return TRUE;
    case GST_EVENT_FLUSH_STOP:
        drop_stream(self);
        break;
    case GST_EVENT_EOS:
        if (start(self, GST_CLOCK_TIME_NONE) == GST_FLOW_OK && cuflac_encoder_finish(self->encoder))
            fail(self);
        drop_stream(self);
        break;
    default:
        break;
    }
    return gst_pad_event_default(pad, parent, g_steal_pointer(&owned));
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    gboolean answered = gst_pad_query_default(pad, parent, query), live;
    if (answered && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
        GstClockTime min, max;
        gst_query_parse_latency(query, &live, &min, &max);
        GST_OBJECT_LOCK(parent);
        GstClockTime own = GST_CUFLAC_ENC(parent)->latency;
        GST_OBJECT_UNLOCK(parent);
        gst_query_set_latency(query, live, min + own,
                              GST_CLOCK_TIME_IS_VALID(max) ? max + own : max);
    }
    return answered;
}

/* ---- The element ---- */

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstCuflacEnc *self = GST_CUFLAC_ENC(element);
    if (change == GST_STATE_CHANGE_NULL_TO_READY && cuflac_encoder_new(NULL, &self->encoder))
        return GST_STATE_CHANGE_FAILURE;
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_cuflac_enc_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
        drop_stream(self);
        gst_tag_setter_reset_tags(GST_TAG_SETTER(self));
    } else if (change == GST_STATE_CHANGE_READY_TO_NULL) {
        cuflac_encoder_free(g_steal_pointer(&self->encoder));
    }
    return result;
}

/* The level is the only property. */
static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    (void)id;
    (void)spec;
    g_atomic_int_set(&GST_CUFLAC_ENC(object)->level, g_value_get_int(value));
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    (void)id;
    (void)spec;
    g_value_set_int(value, g_atomic_int_get(&GST_CUFLAC_ENC(object)->level));
}

static void gst_cuflac_enc_class_init(GstCuflacEncClass *klass)
{
    GObjectClass *object = G_OBJECT_CLASS(klass);
    object->set_property = set_property;
    object->get_property = get_property;
    g_object_class_install_property(object, 1,
                                    g_param_spec_int("level", "Level", "Compression level", 0, 10,
                                                     8, G_PARAM_READWRITE | G_PARAM_CONSTRUCT));

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    element->change_state = change_state;
    gst_element_class_add_static_pad_template(element, &sink_template);
    gst_element_class_add_static_pad_template(element, &source_template);
    gst_element_class_set_static_metadata(element, "cuflac FLAC encoder", "Codec/Encoder/Audio",
                                          "Encodes FLAC on a GPU or the CPU", "cuflac");
}

static void gst_cuflac_enc_init(GstCuflacEnc *self)
{
    self->sink = gst_pad_new_from_static_template(&sink_template, "sink");
    gst_pad_set_chain_function(self->sink, on_buffer);
    gst_pad_set_event_function(self->sink, on_event);
    gst_element_add_pad(GST_ELEMENT(self), self->sink);

    self->source = gst_pad_new_from_static_template(&source_template, "src");
    gst_pad_set_query_function(self->source, on_query);
    gst_pad_use_fixed_caps(self->source);
    gst_element_add_pad(GST_ELEMENT(self), self->source);
    gst_segment_init(&self->segment, GST_FORMAT_TIME);
}

static gboolean init_plugin(GstPlugin *plugin)
{
    return gst_element_register(plugin, "cuflacenc", GST_RANK_NONE, gst_cuflac_enc_get_type());
}

#ifndef PACKAGE
#define PACKAGE "cuflac"
#endif
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cuflac, "FLAC encoding with libcuflac",
                  init_plugin, "1.0", "BSD", "cuflac", "Unknown package origin")
