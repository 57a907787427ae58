/* A decoder's settings, its input and that input's metadata. Its audio is in reading.c. */
#include "api/decoder.h"

#include "api/arguments.h"
#include "api/context.h"
#include "base/digits.h"
#include "base/settings.h"
#include "formats/flac.h"
#include "formats/tags/loose.h"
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
    if (!origin_is_open(&decoder->origin))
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

/* ---- Opening and closing ---- */

/* A decoder ignores ID3 and APE tags, so it looks for them only where the frames stop. */
static cuflac_status only_tags_follow(void *user, uint64_t offset, bool *ends)
{
    struct source *source = user;
    uint64_t end;
    source->deferred = CUFLAC_OK; /* a seek may have recovered from an earlier failure to read */
    TRY(cf_source_seek(source, offset));
    TRY(cf_loose_tags_read_last(source, NULL, &end));
    return cf_loose_tags_read_rest(source, offset, end, NULL, ends);
}

static cuflac_status find_flac(struct source *source)
{
    struct view start;
    TRY(cf_loose_tags_read_first(source, NULL));
    TRY(cf_source_view(source, source->position, 4, &start));
    if (!cf_flac_probe(start))
        return FAIL(source->error, CUFLAC_ERROR_INPUT,
                    source->size == 0 ? "the input is empty" : "the input is not FLAC");
    return CUFLAC_OK;
}

/* Gets the context's warner only when it is needed, because that also counts the cores. */
static void warn_context(void *context, const struct error *warning)
{
    struct warner warner = cf_context_options(context).warner;
    cf_warn_because(&warner, warning->cause, "%s", warning->message);
}

static cuflac_status open_stream(cuflac_decoder *decoder)
{
    struct decoder_settings *settings = &decoder->settings;
    const struct flac_metadata *metadata = &decoder->metadata;
    struct flac_options options = {
        .file = &decoder->source,
        .takes_chain = settings->chained_streams,
        .for_playing = true,
        .damage = {.salvages = settings->through_errors,
                   .warner = {warn_context, decoder->context}},
        .read_ahead =
            settings->read_ahead == CUFLAC_AUTO ? UINT64_MAX : (uint64_t)settings->read_ahead,
        .is_local = !decoder->origin.callbacks.read && decoder->origin.io.size != UNKNOWN_SIZE,
        .ends_at = only_tags_follow,
        .user = &decoder->source,
    };
    cf_source_open(&decoder->source, &decoder->origin.io, &decoder->error);
    decoder->source.read_size = SMALL_READ; /* a callback may wait until it has all that is asked */
    TRY(find_flac(&decoder->source));
    TRY(cf_flac_open(&decoder->file, &options, &decoder->metadata));

    uint32_t mask;
    cf_flac_channel_mask(metadata, &mask);
    decoder->format = metadata->format;
    write_hexadecimal(decoder->md5, metadata->info.md5sum, sizeof metadata->info.md5sum);
    settings->figures = (struct decoder_figures){
        .channels = metadata->format.channels,
        .bits_per_sample = metadata->format.depth,
        .sample_rate = metadata->format.rate,
        .total_samples = (int64_t)cf_flac_length(&decoder->file),
        .channel_mask = mask,
    };
    return CUFLAC_OK;
}

void cf_decoder_close(cuflac_decoder *decoder)
{
    if (!cf_context_is_forked(decoder->context))
        cf_flac_close(&decoder->file);
    cf_source_close(&decoder->source);
    cf_origin_close(&decoder->origin);
}

static void forget_stream(cuflac_decoder *decoder)
{
    cf_decoder_close(decoder);
    cf_flac_metadata_clear(&decoder->metadata);
    decoder->settings.figures = (struct decoder_figures){0};
}

cuflac_status cuflac_decoder_close(cuflac_decoder *decoder)
{
    TRY(cf_decoder_check(decoder));
    forget_stream(decoder);
    return CUFLAC_OK;
}

static cuflac_status prepare_to_open(cuflac_decoder *decoder, bool all_given)
{
    TRY(cuflac_decoder_close(decoder));
    clear_error(&decoder->error);
    clear_error(&decoder->failure);
    return check_given(all_given, &decoder->error);
}

/* Opens the stream in the origin, unless `status` says that the origin could not be opened. */
static cuflac_status open_origin(cuflac_decoder *decoder, cuflac_status status)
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
    TRY(prepare_to_open(decoder, path));
    return open_origin(decoder, cf_origin_open_file(&decoder->origin, path, &decoder->error));
}

cuflac_status cuflac_decoder_open_memory(cuflac_decoder *decoder, const void *data, size_t size)
{
    TRY(prepare_to_open(decoder, data || size == 0));
    cf_origin_open_memory(&decoder->origin, (struct view){data, size});
    return open_origin(decoder, CUFLAC_OK);
}

cuflac_status cuflac_decoder_open(cuflac_decoder *decoder, cuflac_read_callback read,
                                  cuflac_seek_callback seek, uint64_t size, void *user)
{
    TRY(prepare_to_open(decoder, read));
    cf_origin_open_callbacks(&decoder->origin, (struct callbacks){read, seek, user, size});
    return open_origin(decoder, CUFLAC_OK);
}

/* ---- Metadata ---- */

const char *cuflac_decoder_md5(const cuflac_decoder *decoder)
{
    return decoder && states_md5(&decoder->metadata.info) ? decoder->md5 : NULL;
}

/* This is independent of the audio: a callback's failure in one does not affect the other. */
static cuflac_status fetch_picture(cuflac_decoder *decoder, struct stored_picture *picture)
{
    if (picture->fields.data)
        return CUFLAC_OK;
    TRY(cf_decoder_check_open(decoder));
    const char *failed = decoder->origin.failed;
    decoder->origin.failed = NULL;
    decoder->is_in_call = true;
    cuflac_status status = cf_flac_metadata_fetch(&decoder->source, &decoder->metadata, picture);
    decoder->is_in_call = false;
    decoder->origin.failed = failed;
    return status;
}

cuflac_status cf_decoder_fetch_pictures(cuflac_decoder *decoder)
{
    for (size_t i = 0; i < decoder->metadata.picture_count; i++)
        TRY(fetch_picture(decoder, &decoder->metadata.pictures[i]));
    return CUFLAC_OK;
}

/* The decoder is constant only to the caller: it is on the heap, so it may be changed here. */
const void *cuflac_decoder_picture(const cuflac_decoder *decoder, size_t index, size_t *size,
                                   uint32_t *type, const char **mime_type, const char **description)
{
    cuflac_decoder *changing = (cuflac_decoder *)decoder;
    if (!decoder)
        return NULL;
    clear_error(&changing->error);
    if (index >= decoder->metadata.picture_count ||
        fetch_picture(changing, &decoder->metadata.pictures[index]) != CUFLAC_OK)
        return NULL;
    const struct picture *picture = &decoder->metadata.pictures[index].fields;
    if (size)
        *size = picture->size;
    if (type)
        *type = picture->type;
    if (mime_type)
        *mime_type = picture->mime_type;
    if (description)
        *description = picture->description;
    return picture->data;
}

const char *cuflac_decoder_tag(const cuflac_decoder *decoder, size_t index)
{
    return decoder && index < cf_blocks_tag_count(&decoder->metadata.blocks)
               ? cf_blocks_tag_at(&decoder->metadata.blocks, (uint32_t)index)
               : NULL;
}

const char *cuflac_decoder_cue_index(const cuflac_decoder *decoder, size_t index, uint32_t *track,
                                     uint32_t *number, uint64_t *sample, uint32_t *flags)
{
    if (!decoder || index >= decoder->metadata.cue_point_count)
        return NULL;
    const struct cue_point *point = &decoder->metadata.cue_points[index];
    if (track)
        *track = point->track;
    if (number)
        *number = point->number;
    if (sample)
        *sample = point->sample;
    if (flags)
        *flags = (point->has_pre_emphasis ? (uint32_t)CUFLAC_TRACK_PRE_EMPHASIS : 0) |
                 (point->is_audio ? 0 : (uint32_t)CUFLAC_TRACK_NOT_AUDIO);
    return point->isrc;
}
