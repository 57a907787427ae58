/* The cuflacenc element as GStreamer sees it: its pads, properties, events and states. */
#include "element.h"

G_DEFINE_TYPE_WITH_CODE(GstCuflacEnc, gst_cuflac_enc, GST_TYPE_AUDIO_ENCODER,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_TAG_SETTER, NULL)
                            G_IMPLEMENT_INTERFACE(GST_TYPE_TOC_SETTER, NULL))

#define RAW_AUDIO(formats)                                                                         \
    "audio/x-raw, format=" formats ", layout=interleaved, rate=[1, 1048575], channels=[1, 8]"

/* S32LE is listed separately and last, so that audioconvert turns floats into 24 bits. */
static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE(
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS,
    GST_STATIC_CAPS(RAW_AUDIO("{S16LE, S24LE, S24_32LE, S8}") "; " RAW_AUDIO("S32LE")));
static GstStaticPadTemplate source_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("audio/x-flac, framed=true"));

/* ---- What the base class calls ---- */

static void on_warning(void *self, const char *message)
{
    GST_ELEMENT_WARNING(self, LIBRARY, FAILED, ("%s", message), (NULL));
}

static gboolean start(GstAudioEncoder *base)
{
    GstCuflacEnc *self = GST_CUFLAC_ENC(base);
    cuflac_context *context;
    if (cuflac_context_new(&context))
        return FALSE;
    gboolean ok =
        !(cuflac_context_set(context, CUFLAC_CONTEXT_BACKEND, property(self, PROPERTY_BACKEND)) ||
          cuflac_context_set_warning_callback(context, on_warning, self) ||
          cuflac_context_start(context) || cuflac_encoder_new(context, &self->encoder));
    if (ok)
        self->tags = gst_tag_list_new_empty();
    else
        GST_ELEMENT_ERROR(self, LIBRARY, INIT, ("%s", cuflac_context_message(context)), (NULL));
    cuflac_context_free(context);
    return ok;
}

static gboolean stop(GstAudioEncoder *base)
{
    GstCuflacEnc *self = GST_CUFLAC_ENC(base);
    stream_drop(self);
    cuflac_encoder_free(g_steal_pointer(&self->encoder));
    gst_clear_tag_list(&self->tags);
    if (self->toc)
        gst_toc_unref(g_steal_pointer(&self->toc));
    gst_tag_setter_reset_tags(GST_TAG_SETTER(self));
    gst_toc_setter_reset(GST_TOC_SETTER(self));
    return TRUE;
}

/* The format cannot change within a stream. */
static gboolean set_format(GstAudioEncoder *base, GstAudioInfo *info)
{
    return !GST_CUFLAC_ENC(base)->started ||
           gst_audio_info_is_equal(info, gst_audio_encoder_get_audio_info(base));
}

/* A running stream offers only its own format, so that a converter upstream keeps to it. */
static GstCaps *get_caps(GstAudioEncoder *base, GstCaps *filter)
{
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(base->sinkpad);
    return gst_audio_encoder_proxy_getcaps(base, GST_CUFLAC_ENC(base)->started ? current : NULL,
                                           filter);
}

static GstFlowReturn handle_frame(GstAudioEncoder *base, GstBuffer *buffer)
{
    GstCuflacEnc *self = GST_CUFLAC_ENC(base);
    return buffer ? stream_push(self, buffer) : stream_flush(self);
}

/* After a flushing seek, filesink empties its file, so the next buffer starts a new stream. */
static void flush(GstAudioEncoder *base)
{
    stream_drop(GST_CUFLAC_ENC(base));
}

/* Raw audio straight from a file comes in a segment of bytes, which the base class would drop. */
static GstEvent *in_time(GstEvent *event)
{
    GstSegment segment;
    gst_event_copy_segment(event, &segment);
    if (segment.format == GST_FORMAT_TIME)
        return event;
    gst_event_unref(event);
    gst_segment_init(&segment, GST_FORMAT_TIME);
    return gst_event_new_segment(&segment);
}

static gboolean sink_event(GstAudioEncoder *base, GstEvent *event)
{
    GstCuflacEnc *self = GST_CUFLAC_ENC(base);
    GstEventType type = GST_EVENT_TYPE(event);
    GstFlowReturn flow = GST_FLOW_OK;
    if (type == GST_EVENT_TAG) {
        GstTagList *tags;
        gst_event_parse_tag(event, &tags);
        gst_tag_list_insert(self->tags, tags,
                            gst_tag_setter_get_tag_merge_mode(GST_TAG_SETTER(self)));
    } else if (type == GST_EVENT_TOC) {
        g_autoptr(GstToc) previous = self->toc;
        gst_event_parse_toc(event, &self->toc, NULL);
        if (self->started && self->toc != previous)
            warn_of_metadata(self, "a table of contents came after the first audio");
    } else if (type == GST_EVENT_SEGMENT) {
        event = in_time(event);
    } else if (type == GST_EVENT_EOS) {
        GST_AUDIO_ENCODER_STREAM_LOCK(base);
        flow = stream_finish(self);
        GST_AUDIO_ENCODER_STREAM_UNLOCK(base);
    }
    /* An event returns no flow upstream, so refused caps would otherwise look like a good end. */
    if (flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(self, flow);

    gboolean ok = GST_AUDIO_ENCODER_CLASS(gst_cuflac_enc_parent_class)->sink_event(base, event);
    /* After a segment, the base class no longer counts the partial block that the encoder holds. */
    if (type == GST_EVENT_SEGMENT)
        self->samples_owed = 0;
    return ok;
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    if (change == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
        g_atomic_int_set(&GST_CUFLAC_ENC(element)->needs_preroll, TRUE);
    return GST_ELEMENT_CLASS(gst_cuflac_enc_parent_class)->change_state(element, change);
}

/* ---- Properties, each of which is kept as an integer ---- */

static gint *value_of(GObject *object, guint id)
{
    return &GST_CUFLAC_ENC(object)->properties[id == PROPERTY_QUALITY ? PROPERTY_LEVEL : id];
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    (void)spec;
    GValue number = G_VALUE_INIT;
    g_value_transform(value, g_value_init(&number, G_TYPE_INT));
    g_atomic_int_set(value_of(object, id), g_value_get_int(&number));
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    (void)spec;
    GValue number = G_VALUE_INIT;
    g_value_set_int(g_value_init(&number, G_TYPE_INT), g_atomic_int_get(value_of(object, id)));
    g_value_transform(&number, value);
}

static void install_properties(GObjectClass *object)
{
    static const GEnumValue backends[] = {
        {CUFLAC_BACKEND_AUTO, "The CPU, joined by the GPU for long work", "auto"},
        {CUFLAC_BACKEND_CUDA, "The GPU, or an error", "cuda"},
        {CUFLAC_BACKEND_CPU, "The CPU", "cpu"},
        {0}};
    GParamFlags flags = G_PARAM_READWRITE | G_PARAM_CONSTRUCT | GST_PARAM_MUTABLE_READY;
    GParamSpec *specs[PROPERTY_END] = {
        [PROPERTY_LEVEL] =
            g_param_spec_int("level", "Level", "Compression level; 11 leaves the streamable subset",
                             0, 11, 8, flags),
        [PROPERTY_BACKEND] = g_param_spec_enum("backend", "Back end", "Where the search runs",
                                               g_enum_register_static("GstCuflacBackend", backends),
                                               CUFLAC_BACKEND_AUTO, flags),
        [PROPERTY_VERIFY] = g_param_spec_boolean(
            "verify", "Verify", "Decode each frame before sending it on", TRUE, flags),
        [PROPERTY_BLOCKSIZE] = g_param_spec_int(
            "blocksize", "Block size", "Samples in a block; 0 for the level's", 0, 65535, 0, flags),
        [PROPERTY_PADDING] =
            g_param_spec_int("padding", "Padding", "Bytes of padding; -1 for 8192 in a file",
                             CUFLAC_AUTO, 0xFFFFFF, CUFLAC_AUTO, flags),
        [PROPERTY_SEEKPOINTS] = g_param_spec_int(
            "seekpoints", "Seek points", "How many, or if negative, the seconds between them",
            -G_MAXINT, G_MAXINT, DEFAULT_SEEKPOINTS, flags),
        [PROPERTY_MAX_LATENCY] = g_param_spec_int("max-latency", "Maximum latency",
                                                  "Milliseconds of audio to hold on the way to a "
                                                  "file, for speed; -1 for none, unless the "
                                                  "source can be read again",
                                                  CUFLAC_AUTO, G_MAXINT, CUFLAC_AUTO, flags),
        [PROPERTY_QUALITY] = g_param_spec_int("quality", "Quality", "flacenc's name for the level",
                                              0, 11, 8, flags & ~G_PARAM_CONSTRUCT),
    };
    object->set_property = set_property;
    object->get_property = get_property;
    g_object_class_install_properties(object, PROPERTY_END, specs);
}

/* ---- Registering ---- */

static void gst_cuflac_enc_class_init(GstCuflacEncClass *klass)
{
    install_properties(G_OBJECT_CLASS(klass));

    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    element->change_state = change_state;
    gst_element_class_add_static_pad_template(element, &sink_template);
    gst_element_class_add_static_pad_template(element, &source_template);
    gst_element_class_set_static_metadata(element, "cuflac FLAC encoder", "Codec/Encoder/Audio",
                                          "Encodes FLAC on a GPU or the CPU", "cuflac");

    GstAudioEncoderClass *encoder = GST_AUDIO_ENCODER_CLASS(klass);
    encoder->start = start;
    encoder->stop = stop;
    encoder->set_format = set_format;
    encoder->getcaps = get_caps;
    encoder->handle_frame = handle_frame;
    encoder->flush = flush;
    encoder->sink_event = sink_event;
}

static void gst_cuflac_enc_init(GstCuflacEnc *self)
{
    /* oggmux cannot read every frame's length, and drops pages that have no granule position. */
    gst_audio_encoder_set_mark_granule(&self->parent, TRUE);
    gst_audio_encoder_set_perfect_timestamp(&self->parent, TRUE);
}

/* encodebin can use it at this rank, but still prefers flacenc. */
static gboolean init_plugin(GstPlugin *plugin)
{
    return gst_element_register(plugin, "cuflacenc", GST_RANK_SECONDARY, gst_cuflac_enc_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cuflac, "FLAC encoding with libcuflac",
                  init_plugin, PACKAGE_VERSION, "BSD", PACKAGE_NAME, "Unknown package origin")
