/* Reads a decoder's samples, and seeks among them. */
#include "api/arguments.h"
#include "api/context.h"
#include "api/decoder.h"
#include "api/sample_type.h"
#include "pipeline/stream.h"

#include <inttypes.h>

enum {
    CONVERTED_BYTES = 16 << 10
};

static cuflac_status repeat_failure(cuflac_decoder *decoder)
{
    decoder->error = decoder->failure;
    return decoder->error.status;
}

/* Begins a call that may decode. Only now does the context start, so reading tags is cheap. */
static cuflac_status enter(cuflac_decoder *decoder)
{
    struct flac_options *options = &decoder->file.options;
    if (!decoder->stream && options->read_ahead > 0) {
        struct pipeline *pipeline;
        TRY(cf_context_pipeline(decoder->context, &pipeline, &decoder->error));
        TRY(cf_stream_new(pipeline, &decoder->stream, &decoder->error));
    }
    options->stream = options->read_ahead > 0 ? decoder->stream : NULL;
    decoder->is_in_call = true;
    return CUFLAC_OK;
}

/* Ends that call. Later reads repeat a failure. After damage, it finds the next good frame. */
static cuflac_status leave(cuflac_decoder *decoder, cuflac_status status)
{
    struct decoder_figures *figures = &decoder->settings.figures;
    figures->next_good_sample = figures->position;
    decoder->failure.status = status;
    if (status == CUFLAC_ERROR_CANCELLED)
        decoder->cancelled = false;
    if (status != CUFLAC_OK)
        decoder->failure = decoder->error;
    if (status != CUFLAC_OK && decoder->error.cause == CUFLAC_CAUSE_DAMAGED_FLAC) {
        if (cf_flac_pass_damage(&decoder->file) == CUFLAC_OK)
            figures->next_good_sample = (int64_t)cf_flac_position(&decoder->file);
        else
            decoder->failure = decoder->error;
    }
    decoder->is_in_call = false;
    return status == CUFLAC_OK ? CUFLAC_OK : repeat_failure(decoder);
}

/* ---- Reading ---- */

static cuflac_status check_holds(cuflac_decoder *decoder, int32_t type)
{
    TRY(check_type(type, &decoder->error));
    if (type_size(type) < pcm_width(&decoder->format))
        return FAIL(&decoder->error, CUFLAC_ERROR_ARGUMENT,
                    "the samples have %" PRIu32 " bits, which that type cannot hold",
                    decoder->format.depth);
    return CUFLAC_OK;
}

static cuflac_status read_as(cuflac_decoder *decoder, uint8_t *to, int32_t type, size_t capacity,
                             size_t *samples)
{
    const struct pcm_format *format = &decoder->format;
    size_t stride = (size_t)type_size(type) * format->channels;
    bool is_direct = stride == pcm_stride(format) && !type_is_scaled(type, format->depth);
    uint8_t pcm[CONVERTED_BYTES];
    for (size_t count = 1; count > 0 && *samples < capacity; to += count * stride) {
        size_t left = capacity - *samples;
        size_t wanted = is_direct ? left : (size_t)min_u64(left, sizeof pcm / pcm_stride(format));
        TRY(check_cancelled(&decoder->model->cancelled, &decoder->error));
        TRY(cf_flac_expect(&decoder->file, left));
        TRY(cf_flac_read(&decoder->file, is_direct ? to : pcm, wanted, &count));
        if (!is_direct)
            cf_widen_values(pcm, format, count * format->channels, type, to);
        *samples += count;
        decoder->settings.figures.position += (int64_t)count;
    }
    return CUFLAC_OK;
}

cuflac_status cuflac_decoder_read(cuflac_decoder *decoder, void *interleaved, int32_t type,
                                  size_t capacity, size_t *samples)
{
    if (samples)
        *samples = 0;
    TRY(cf_decoder_check_open(decoder));
    TRY(check_given(samples && (interleaved || capacity == 0), &decoder->error));
    TRY(check_holds(decoder, type));
    if (decoder->failure.status != CUFLAC_OK)
        return repeat_failure(decoder);
    TRY(enter(decoder));
    return leave(decoder, read_as(decoder, interleaved, type, capacity, samples));
}

/* ---- Seeking ---- */

/* Stops at the end of the audio, if that comes before the sample. */
static cuflac_status move_to(cuflac_decoder *decoder, uint64_t sample)
{
    decoder->origin.failed = NULL;
    cuflac_status status = cf_flac_seek(&decoder->file, sample);
    if (!decoder->file.is_lost)
        decoder->settings.figures.position = (int64_t)cf_flac_position(&decoder->file);
    return status;
}

static cuflac_status move_exactly_to(cuflac_decoder *decoder, uint64_t sample)
{
    TRY(move_to(decoder, sample));
    uint64_t reached = cf_flac_position(&decoder->file);
    if (reached < sample)
        return FAIL(&decoder->error, CUFLAC_ERROR_INPUT,
                    "cannot seek to sample %" PRIu64 ": there are only %" PRIu64, sample, reached);
    return CUFLAC_OK;
}

cuflac_status cuflac_decoder_seek(cuflac_decoder *decoder, uint64_t sample)
{
    TRY(cf_decoder_check_open(decoder));
    const struct decoder_figures *figures = &decoder->settings.figures;
    uint64_t total = (uint64_t)figures->total_samples, good = (uint64_t)figures->next_good_sample;
    if (total > 0 && sample > total && sample != good)
        return FAIL(&decoder->error, CUFLAC_ERROR_ARGUMENT,
                    "cannot seek to sample %" PRIu64 " of %" PRIu64, sample, total);
    if (!decoder->source.seekable && sample < (uint64_t)figures->position)
        return FAIL(&decoder->error, CUFLAC_ERROR_ARGUMENT, "this input can only go forward");
    if (!decoder->source.seekable && (decoder->file.is_lost || sample < good))
        return repeat_failure(decoder);
    TRY(enter(decoder));
    return leave(decoder, move_exactly_to(decoder, sample));
}

/* ---- Clips ---- */

cuflac_status cf_decoder_start(cuflac_decoder *decoder, uint64_t first, uint64_t count,
                               const struct gpu_pcm *pcm)
{
    TRY(check_holds(decoder, pcm->type));
    TRY(enter(decoder));
    cuflac_status status = move_to(decoder, first);
    if (status == CUFLAC_OK)
        status = cf_flac_start(&decoder->file, count > 0 ? count : UINT64_MAX, *pcm);
    return leave(decoder, status);
}

cuflac_status cf_decoder_place(cuflac_decoder *decoder, size_t *samples)
{
    *samples = 0;
    for (size_t count = 1; count > 0; *samples += count) {
        TRY(check_cancelled(&decoder->model->cancelled, &decoder->error));
        TRY(cf_flac_place(&decoder->file, &count));
        decoder->settings.figures.position += (int64_t)count;
    }
    return CUFLAC_OK;
}
