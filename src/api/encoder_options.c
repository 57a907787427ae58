/* Works out what an encoder's settings come to for one stream, and reports them. */
#include "api/context.h"
#include "api/encoder.h"
#include "codec/search/levels.h"
#include "pipeline/encoding.h"

cuflac_status cf_encoder_stream_options(cuflac_encoder *encoder,
                                        const struct stream_description *stream,
                                        struct encoding_options *options, struct error *error)
{
    const struct encoder_settings *settings = &encoder->settings;
    *options = (struct encoding_options){
        .samples = stream->samples,
        .expected_samples = stream->samples ? stream->samples : stream->expected_samples,
        .md5 = settings->md5,
        .live = settings->live,
        .is_awaited = stream->is_awaited,
        .gpu_pcm = stream->gpu_pcm,
        .loudness = stream->loudness,
    };
    struct search_request request = {
        .level = (int32_t)settings->level,
        .blocking = (int32_t)settings->blocking,
        .block_size = (int32_t)(stream->block_size ? stream->block_size : settings->block_size),
        .max_lpc_order = (int32_t)settings->max_lpc_order,
        .min_partition_order = (int32_t)settings->min_partition_order,
        .max_partition_order = (int32_t)settings->max_partition_order,
        .max_precision = (int32_t)settings->max_precision,
        .stereo = (int32_t)settings->stereo,
        .lax = settings->lax,
        .limit_min_bitrate = settings->limit_min_bitrate,
        .no_constant = settings->no_constant_subframes,
        .no_fixed = settings->no_fixed_subframes,
        .no_verbatim = settings->no_verbatim_subframes,
        .samples = options->expected_samples,
        .live = settings->live,
        .window = settings->max_latency == CUFLAC_AUTO ? 0 : (uint32_t)settings->max_latency + 1,
    };
    struct search_params params;
    TRY(cf_search_params(&request, &stream->format, &params, error));
    options->most_spans = request.window / params.span;
    uint32_t verifier = settings->verifier == CUFLAC_VERIFIER_FAST ? STAGE_VERIFY : STAGE_LIBFLAC;
    options->shape =
        cf_encoding_shape(&params, settings->verify && !stream->is_read_back ? verifier : 0);
    return CUFLAC_OK;
}

struct stream_description cf_encoder_description(const cuflac_encoder *encoder)
{
    static const struct blocks none;
    const struct encoder_settings *settings = &encoder->settings;
    return (struct stream_description){
        .format = {.channels = (uint32_t)settings->channels,
                   .depth = (uint32_t)settings->bits_per_sample,
                   .rate = (uint32_t)settings->sample_rate},
        .samples = (uint64_t)settings->total_samples,
        .expected_samples = (uint64_t)settings->expected_samples,
        .ogg = settings->ogg,
        .serial_number = settings->ogg_serial_number,
        .blocks = &none,
        .warner = cf_context_options(encoder->context).warner,
    };
}

struct muxer_options cf_encoder_muxer_options(const cuflac_encoder *encoder,
                                              const struct search_params *params,
                                              const struct stream_description *stream,
                                              const struct sink *sink)
{
    const struct encoder_settings *settings = &encoder->settings;
    /* Padding is for later edits, so a live stream that cannot seek gets none by default. */
    bool needs_no_padding = settings->live && !sink->seek && settings->padding == CUFLAC_AUTO;
    return (struct muxer_options){
        .stream = stream,
        .params = params,
        .own = &encoder->metadata,
        .sink = *sink,
        .padding = needs_no_padding ? 0 : (int32_t)settings->padding,
        .seek_table = settings->seek_table,
        .cued_seek_points = settings->cued_seek_points,
        .page_for_each_frame = settings->live || settings->max_latency != CUFLAC_AUTO ||
                               (stream->is_recording && stream->samples == 0),
    };
}

/* ---- Reporting ---- */

void cf_encoder_update_figures(cuflac_encoder *encoder)
{
    struct stream_figures *figures = &encoder->settings.figures;
    figures->samples_held = figures->samples_pushed - (int64_t)encoder->muxer.header.samples;
    figures->bytes_written = (int64_t)encoder->muxer.size;
}

static void resolve_search(const struct search_params *params, struct encoder_settings *settings)
{
    settings->channels = params->format.channels;
    settings->bits_per_sample = params->format.depth;
    settings->sample_rate = params->format.rate;
    settings->blocking = params->variable_blocks ? CUFLAC_BLOCKING_VARIABLE : CUFLAC_BLOCKING_FIXED;
    settings->block_size = params->max_block;
    settings->max_lpc_order = params->final.max_order;
    settings->min_partition_order = params->final.min_partition_order;
    settings->max_partition_order = params->final.max_partition_order;
    settings->max_precision = params->final.max_precision;
    settings->stereo = params->final.stereo;
}

static void resolve_header(const struct muxer *muxer, struct encoder_settings *settings)
{
    size_t padding = muxer->header.padding_size;
    settings->padding = padding ? (int64_t)(padding - BLOCK_HEADER_SIZE) : 0;
    if (muxer->page)
        settings->ogg_serial_number = muxer->serial_number;
}

cuflac_status cuflac_encoder_get(cuflac_encoder *encoder, int32_t setting, int64_t *value)
{
    if (!encoder)
        return CUFLAC_ERROR_ARGUMENT;
    bool is_running = encoder->phase != PHASE_IDLE;
    if (is_running)
        cf_encoder_update_figures(encoder);
    struct encoder_settings settings = encoder->settings;
    if (is_running && !cf_context_is_forked(encoder->context))
        settings.figures.latency = (int64_t)cf_encoding_latency(encoder->stream);
    bool resolves = setting > 0 && setting & CUFLAC_IN_USE;
    if (resolves && is_running) {
        resolve_search(&encoder->params, &settings);
        resolve_header(&encoder->muxer, &settings);
    } else if (resolves) {
        struct stream_description stream = cf_encoder_description(encoder);
        struct encoding_options options;
        TRY(cf_encoder_stream_options(encoder, &stream, &options, &encoder->error));
        resolve_search(&options.shape.params, &settings);
    }
    return cf_settings_get(&cf_encoder_settings, &settings, setting, value, &encoder->error);
}
