/* The public calls on many clips. An array of clips is run as a series. */
#include "api/arguments.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "api/series.h"

/* Version 1.1 ended the structure before `user`. */
static cuflac_status check_clip_size(size_t size, struct error *error)
{
    if (size == sizeof(cuflac_clip) || size == offsetof(cuflac_clip, user))
        return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_ARGUMENT, "a clip has %zu bytes in this version, not %zu",
                sizeof(cuflac_clip), size);
}

static struct model encoding_model(cuflac_encoder *encoder)
{
    return (struct model){.encoder = encoder,
                          .context = encoder->context,
                          .error = &encoder->error,
                          .cancelled = &encoder->cancelled};
}

static struct model decoding_model(cuflac_decoder *decoder)
{
    return (struct model){.decoder = decoder,
                          .context = decoder->context,
                          .error = &decoder->error,
                          .cancelled = &decoder->cancelled};
}

/* ---- Clips from a callback ---- */

static cuflac_status run_callback(struct model model, cuflac_clip_callback callback, void *user,
                                  size_t clip_size)
{
    TRY(check_given(callback, model.error));
    TRY(check_clip_size(clip_size, model.error));
    model.asks_for_room = true;
    return cf_series_run(&model, callback, user);
}

cuflac_status cuflac_encode_series(cuflac_encoder *encoder, cuflac_clip_callback callback,
                                   void *user, size_t clip_size)
{
    TRY(cf_encoder_check_idle(encoder));
    return run_callback(encoding_model(encoder), callback, user, clip_size);
}

cuflac_status cuflac_decode_series(cuflac_decoder *decoder, cuflac_clip_callback callback,
                                   void *user, size_t clip_size)
{
    TRY(cf_decoder_check(decoder));
    return run_callback(decoding_model(decoder), callback, user, clip_size);
}

/* ---- Clips in an array ---- */

struct clip_array {
    cuflac_encoder *encoder; /* which hears of the progress, or null */
    uint8_t *clips;
    size_t count, clip_size, taken;
    uint64_t total_samples, samples, bytes; /* the last two of the clips that are done */
};

/* It may be of an older version, and lack the later fields. */
static cuflac_clip *clip_at(const struct clip_array *array, size_t i)
{
    return (cuflac_clip *)(array->clips + i * array->clip_size);
}

static bool report_progress(const struct clip_array *array)
{
    return !array->encoder ||
           cf_encoder_report(array->encoder, array->samples, array->total_samples, array->bytes);
}

static int32_t serve_array(void *user, int32_t event, cuflac_clip *clip)
{
    struct clip_array *array = user;
    if (event == CUFLAC_CLIP_NEXT) {
        if (array->taken == array->count)
            return 1;
        memcpy(clip, clip_at(array, array->taken), array->clip_size);
        clip->user = clip_at(array, array->taken++);
    } else if (event == CUFLAC_CLIP_DONE) {
        memcpy(clip->user, clip, offsetof(cuflac_clip, user));
        array->samples += clip->status == CUFLAC_ERROR_CANCELLED ? 0 : clip->samples;
        array->bytes += clip->status == CUFLAC_OK ? clip->flac_size : 0;
    } else if (!report_progress(array)) {
        cuflac_encoder_cancel(array->encoder);
    }
    return 0;
}

static cuflac_status run_array(struct model model, cuflac_clip *clips, size_t count,
                               size_t clip_size)
{
    struct error *error = model.error;
    TRY(check_given(clips || count == 0, error));
    TRY(check_clip_size(clip_size, error));
    if (count == 0)
        return CUFLAC_OK;
    struct clip_array array = {model.encoder, (uint8_t *)clips, count, .clip_size = clip_size};
    for (size_t i = 0; i < count; i++)
        array.total_samples += clip_at(&array, i)->samples;

    cuflac_status status = cf_series_run(&model, serve_array, &array);
    for (size_t i = array.taken; i < count; i++)
        cf_clip_conclude(clip_at(&array, i), status, error);
    for (size_t i = 0; i < count; i++) {
        const cuflac_clip *clip = clip_at(&array, i);
        if (clip->status != CUFLAC_OK && status == CUFLAC_OK)
            return FAIL_BECAUSE(error, clip->status, clip->cause, "clip %zu: %s", i, clip->message);
        if (clip->status != CUFLAC_OK)
            return status;
    }
    return CUFLAC_OK;
}

cuflac_status cuflac_encode_clips(cuflac_encoder *encoder, cuflac_clip *clips, size_t count,
                                  size_t clip_size)
{
    TRY(cf_encoder_check_idle(encoder));
    return run_array(encoding_model(encoder), clips, count, clip_size);
}

cuflac_status cuflac_decode_clips(cuflac_decoder *decoder, cuflac_clip *clips, size_t count,
                                  size_t clip_size)
{
    TRY(cf_decoder_check(decoder));
    return run_array(decoding_model(decoder), clips, count, clip_size);
}
