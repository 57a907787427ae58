/* Reads an encoder's settings: as they were set, or with what CUFLAC_AUTO comes to. */
#include "api/context.h"
#include "api/encoder.h"
#include "api/handle.h"
#include "pipeline/encoding.h"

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
    if (muxer->ogg)
        settings->ogg_serial_number = cf_ogg_serial_number(muxer->ogg);
}

cuflac_status cuflac_encoder_get(cuflac_encoder *encoder, int32_t setting, int64_t *value)
{
    if (!encoder)
        return CUFLAC_ERROR_ARGUMENT;
    bool is_running = encoder->phase != PHASE_IDLE;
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
