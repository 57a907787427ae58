/*
 * A decoder's stream: opening, reading and seeking. An input only goes forward, and stays failed,
 * so a seek that has to go back, or far, opens a new one on the same bytes.
 */
#include "api/arguments.h"
#include "api/context.h"
#include "api/decoder.h"
#include "api/sample_type.h"
#include "flac/metadata/metadata.h"

#include <inttypes.h>

enum {
    NEAR_SAMPLES = 1 << 16, /* decoding these costs about as much as a search for a frame */
    CONVERTED_BYTES = 16 << 10,
    DIRECT_BYTES = 4 << 20 /* between two looks for a cancellation */
};

/* ---- Opening ---- */

static cuflac_status open_input(cuflac_decoder *decoder)
{
    cf_input_close(decoder->input);
    decoder->origin.failed = NULL;
    decoder->settings.figures.position = 0;
    return cf_input_open(&decoder->origin.io, &decoder->options, &decoder->input, &decoder->error);
}

static cuflac_status copy_metadata(cuflac_decoder *decoder, const struct blocks *blocks)
{
    struct error *error = &decoder->error;
    for (size_t i = 0; i < blocks->count; i++) {
        FLAC__StreamMetadata *block = blocks->items[i];
        if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
            TRY(cf_blocks_join_tags(&decoder->tags, block, false, error));
        if (block->type == FLAC__METADATA_TYPE_PICTURE)
            TRY(cf_blocks_append(&decoder->pictures, cf_block_clone(block), error));
    }
    return CUFLAC_OK;
}

static cuflac_status open_stream(cuflac_decoder *decoder)
{
    struct decoder_settings *settings = &decoder->settings;
    decoder->options = (struct input_options){
        .only_flac = true,
        .decode_through_errors = settings->through_errors,
        .chained = settings->chained_streams,
        .read_ahead = settings->read_ahead == CUFLAC_AUTO ? 0 : (uint32_t)settings->read_ahead,
        .warner = cf_context_options(decoder->context).warner,
    };
    if (settings->read_ahead != 0)
        TRY(cf_context_pipeline(decoder->context, &decoder->options.pipeline, &decoder->error));
    TRY(open_input(decoder));
    const struct input_info *info = cf_input_info(decoder->input);
    TRY(copy_metadata(decoder, &info->blocks));
    decoder->format = info->format;
    settings->figures = (struct decoder_figures){.channels = info->format.channels,
                                                 .bits_per_sample = info->format.depth,
                                                 .sample_rate = info->format.rate,
                                                 .total_samples = (int64_t)info->samples,
                                                 .channel_mask = info->channel_mask};
    return CUFLAC_OK;
}

static void forget_stream(cuflac_decoder *decoder)
{
    cf_decoder_close(decoder);
    cf_blocks_clear(&decoder->tags);
    cf_blocks_clear(&decoder->pictures);
    decoder->settings.figures = (struct decoder_figures){0};
}

static cuflac_status begin_opening(cuflac_decoder *decoder, bool all_given)
{
    TRY(cf_decoder_check(decoder));
    forget_stream(decoder);
    decoder->error = decoder->failure = (struct error){0};
    return check_given(all_given, &decoder->error);
}

/* `status` is that of opening the origin. */
static cuflac_status end_opening(cuflac_decoder *decoder, cuflac_status status)
{
    decoder->is_in_call = true;
    if (status == CUFLAC_OK)
        status = open_stream(decoder);
    decoder->is_in_call = false;
    if (status != CUFLAC_OK)
        forget_stream(decoder);
    return status;
}

cuflac_status cuflac_decoder_open_file(cuflac_decoder *decoder, const char *path)
{
    TRY(begin_opening(decoder, path));
    return end_opening(decoder, cf_origin_open_file(&decoder->origin, path, &decoder->error));
}

cuflac_status cuflac_decoder_open_memory(cuflac_decoder *decoder, const void *data, size_t size)
{
    TRY(begin_opening(decoder, data || size == 0));
    cf_origin_open_memory(&decoder->origin, (struct view){data, size});
    return end_opening(decoder, CUFLAC_OK);
}

cuflac_status cuflac_decoder_open(cuflac_decoder *decoder, cuflac_read_callback read,
                                  cuflac_seek_callback seek, uint64_t size, void *user)
{
    TRY(begin_opening(decoder, read));
    cf_origin_open_callbacks(&decoder->origin, (struct callbacks){read, seek, user, size});
    return end_opening(decoder, CUFLAC_OK);
}

/* ---- Reading and seeking ---- */

static cuflac_status check_open(cuflac_decoder *decoder)
{
    TRY(cf_decoder_check(decoder));
    if (!decoder->origin.io.read)
        return FAIL(&decoder->error, CUFLAC_ERROR_STATE, "no stream is open");
    return CUFLAC_OK;
}

static cuflac_status repeat_failure(cuflac_decoder *decoder)
{
    decoder->error = decoder->failure;
    return decoder->error.status;
}

/* Passes on the status of the work, which later reads repeat. */
static cuflac_status leave(cuflac_decoder *decoder, cuflac_status status)
{
    decoder->is_in_call = false;
    decoder->failure.status = status;
    if (status == CUFLAC_ERROR_CANCELLED)
        decoder->cancelled = false;
    if (status != CUFLAC_OK)
        decoder->failure = decoder->error;
    return status;
}

static cuflac_status read_as(cuflac_decoder *decoder, uint8_t *to, int32_t type, size_t capacity,
                             size_t *samples)
{
    const struct pcm_format *format = &decoder->format;
    size_t stride = (size_t)type_size(type) * format->channels;
    bool is_direct = stride == pcm_stride(format) && !type_is_scaled(type, format->depth);
    uint8_t pcm[CONVERTED_BYTES];
    size_t most = (is_direct ? DIRECT_BYTES : sizeof pcm) / pcm_stride(format);
    for (size_t count = 1; count > 0 && *samples < capacity; to += count * stride) {
        TRY(check_cancelled(&decoder->model->cancelled, &decoder->error));
        size_t wanted = (size_t)min_u64(capacity - *samples, most);
        cuflac_status status =
            cf_input_read(decoder->input, is_direct ? to : pcm, wanted, &count, &decoder->error);
        if (!is_direct)
            cf_widen_values(pcm, format, count * format->channels, type, to);
        *samples += count;
        decoder->settings.figures.position += (int64_t)count;
        TRY(status);
    }
    return CUFLAC_OK;
}

static cuflac_status begin_reading(cuflac_decoder *decoder, const void *interleaved, int32_t type,
                                   size_t capacity, size_t *samples)
{
    if (samples)
        *samples = 0;
    TRY(check_open(decoder));
    TRY(check_given(samples && (interleaved || capacity == 0), &decoder->error));
    TRY(check_type(type, &decoder->error));
    if (type_size(type) < pcm_width(&decoder->format))
        return FAIL(&decoder->error, CUFLAC_ERROR_ARGUMENT,
                    "the samples have %" PRIu32 " bits, which that type cannot hold",
                    decoder->format.depth);
    if (decoder->failure.status != CUFLAC_OK)
        return repeat_failure(decoder);
    decoder->is_in_call = true;
    return CUFLAC_OK;
}

cuflac_status cuflac_decoder_read(cuflac_decoder *decoder, void *interleaved, int32_t type,
                                  size_t capacity, size_t *samples)
{
    TRY(begin_reading(decoder, interleaved, type, capacity, samples));
    return leave(decoder, read_as(decoder, interleaved, type, capacity, samples));
}

cuflac_status cf_decoder_start(cuflac_decoder *decoder, cuflac_clip *clip)
{
    TRY(begin_reading(decoder, clip->pcm, clip->type, clip->capacity, &clip->samples));
    struct gpu_pcm pcm = locate_on_gpu(clip, decoder->format.channels);
    return leave(decoder, cf_input_start(decoder->input, &pcm, &decoder->error));
}

cuflac_status cf_decoder_place(cuflac_decoder *decoder, cuflac_clip *clip)
{
    for (size_t count = 1; count > 0; clip->samples += count) {
        TRY(check_cancelled(&decoder->model->cancelled, &decoder->error));
        TRY(cf_input_place(decoder->input, &count, &decoder->error));
        decoder->settings.figures.position += (int64_t)count;
    }
    return CUFLAC_OK;
}

/* Only a new input searches for a frame, and only in a sound native stream of known length. */
static bool is_worth_reopening(const cuflac_decoder *decoder, uint64_t distance)
{
    const struct input_info *info = cf_input_info(decoder->input);
    return distance > NEAR_SAMPLES && info->container == CONTAINER_FLAC && info->samples > 0 &&
           !decoder->options.decode_through_errors;
}

static cuflac_status move_to(cuflac_decoder *decoder, uint64_t sample, bool reopens)
{
    int64_t *position = &decoder->settings.figures.position;
    if (reopens) {
        TRY(open_input(decoder));
        if (memcmp(&cf_input_info(decoder->input)->format, &decoder->format,
                   sizeof decoder->format) != 0)
            return FAIL(&decoder->error, CUFLAC_ERROR_INPUT, "the file changed while it was read");
    }
    TRY(cf_input_skip(decoder->input, sample - (uint64_t)*position, &decoder->error));
    *position = (int64_t)sample;
    return CUFLAC_OK;
}

cuflac_status cuflac_decoder_seek(cuflac_decoder *decoder, uint64_t sample)
{
    TRY(check_open(decoder));
    const struct decoder_figures *figures = &decoder->settings.figures;
    uint64_t total = (uint64_t)figures->total_samples, position = (uint64_t)figures->position;
    bool can_reopen = decoder->origin.io.size != UNKNOWN_SIZE;
    bool has_failed = decoder->failure.status != CUFLAC_OK;
    if (total > 0 && sample > total)
        return FAIL(&decoder->error, CUFLAC_ERROR_ARGUMENT,
                    "cannot seek to sample %" PRIu64 " of %" PRIu64, sample, total);
    if (!can_reopen && has_failed)
        return repeat_failure(decoder);
    if (!can_reopen && sample < position)
        return FAIL(&decoder->error, CUFLAC_ERROR_ARGUMENT, "this input can only go forward");

    bool reopens = can_reopen && (has_failed || sample < position ||
                                  (position > 0 && is_worth_reopening(decoder, sample - position)));
    decoder->is_in_call = true;
    return leave(decoder, move_to(decoder, sample, reopens));
}
