/* Makes a decoder and keeps its settings. Its stream is in opening.c and reading.c. */
#include "api/decoder.h"

#include "api/context.h"
#include "base/settings.h"
#include "pipeline/stream.h"

#include <stdlib.h>

#define SETTINGS_STRUCT struct decoder_settings

static const struct setting rows[] = {
    SETTING(CUFLAC_DECODER_READ_AHEAD, read_ahead, 0, INT32_MAX, CUFLAC_AUTO),
    SETTING(CUFLAC_DECODER_THROUGH_ERRORS, through_errors, 0, 1, 0),
    SETTING(CUFLAC_DECODER_CHAINED_STREAMS, chained_streams, 0, 1, 0),
    FIGURE(CUFLAC_DECODER_CHANNELS, figures.channels),
    FIGURE(CUFLAC_DECODER_BITS_PER_SAMPLE, figures.bits_per_sample),
    FIGURE(CUFLAC_DECODER_SAMPLE_RATE, figures.sample_rate),
    FIGURE(CUFLAC_DECODER_TOTAL_SAMPLES, figures.total_samples),
    FIGURE(CUFLAC_DECODER_CHANNEL_MASK, figures.channel_mask),
    FIGURE(CUFLAC_DECODER_POSITION, figures.position),
    FIGURE(CUFLAC_DECODER_NEXT_GOOD_SAMPLE, figures.next_good_sample),
    {0},
};

static const struct setting_table table = {"a decoder", rows};

cuflac_status cuflac_decoder_new(cuflac_context *context, cuflac_decoder **decoder)
{
    if (!decoder)
        return CUFLAC_ERROR_ARGUMENT;
    *decoder = NULL;
    TRY(cf_context_adopt(&context));
    *decoder = malloc(sizeof **decoder);
    if (!*decoder) {
        cuflac_context_free(context);
        return CUFLAC_ERROR_MEMORY;
    }
    memset(*decoder, 0, offsetof(cuflac_decoder, error));
    clear_error(&(*decoder)->error);
    (*decoder)->context = context;
    (*decoder)->model = *decoder;
    cf_settings_init(&table, &(*decoder)->settings);
    return CUFLAC_OK;
}

void cuflac_decoder_free(cuflac_decoder *decoder)
{
    if (!decoder)
        return;
    cf_decoder_close(decoder);
    cf_flac_metadata_clear(&decoder->metadata);
    if (!cf_context_is_forked(decoder->context))
        cf_stream_free(decoder->stream);
    cuflac_context_free(decoder->context);
    free(decoder);
}

const char *cuflac_decoder_message(const cuflac_decoder *decoder)
{
    return decoder ? decoder->error.message : "there is no decoder";
}

cuflac_cause cuflac_decoder_cause(const cuflac_decoder *decoder)
{
    return decoder ? decoder->error.cause : CUFLAC_CAUSE_OTHER;
}

void cuflac_decoder_cancel(cuflac_decoder *decoder)
{
    if (decoder)
        decoder->cancelled = true;
}

cuflac_status cf_decoder_check(cuflac_decoder *decoder)
{
    if (!decoder)
        return CUFLAC_ERROR_ARGUMENT;
    TRY(cf_context_check_fork(decoder->context, &decoder->error));
    if (decoder->is_in_call)
        return FAIL(&decoder->error, CUFLAC_ERROR_STATE, "a callback cannot use its decoder");
    return CUFLAC_OK;
}

cuflac_status cf_decoder_check_open(cuflac_decoder *decoder)
{
    TRY(cf_decoder_check(decoder));
    if (!decoder->origin.io.read)
        return FAIL(&decoder->error, CUFLAC_ERROR_STATE, "no stream is open");
    return CUFLAC_OK;
}

cuflac_status cuflac_decoder_set(cuflac_decoder *decoder, int32_t setting, int64_t value)
{
    TRY(cf_decoder_check(decoder));
    return cf_settings_set(&table, &decoder->settings, setting, value, &decoder->error);
}

cuflac_status cuflac_decoder_get(cuflac_decoder *decoder, int32_t setting, int64_t *value)
{
    return decoder ? cf_settings_get(&table, &decoder->settings, setting, value, &decoder->error)
                   : CUFLAC_ERROR_ARGUMENT;
}
