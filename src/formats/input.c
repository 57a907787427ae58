/* Recognises an input's format by its content, and calls that format's reader. */
#include "formats/input.h"

#include "formats/reader.h"
#include "formats/tags/loose.h"

#include <stdlib.h>

extern const struct format cf_chunked_format, cf_flac_format, cf_sds_format, cf_libav_format,
    cf_rare_format, cf_raw_format;

/* The first format whose probe accepts an input reads it. The last has no probe, and takes any. */
static const struct format *const formats[] = {
    &cf_libav_format,   /* the other codecs, MP4, Matroska, and ALAC in CAF */
    &cf_chunked_format, /* WAV, AIFF and the others of cf_signatures */
    &cf_flac_format,    /* native or in Ogg */
    &cf_sds_format,     /* MIDI sample dumps */
    &cf_rare_format,    /* what only libsndfile knows */
};

/* `name` becomes null if no probe accepts the input. */
static const struct format *identify(struct input *input, const char **name)
{
    struct view start = cf_peek_start(&input->source);
    const struct format *const *row = formats;
    while ((*row)->probe && (*name = (*row)->probe(start)) == NULL)
        row++;
    return *row;
}

static cuflac_status choose_format(struct input *input)
{
    const char *name = NULL;
    if (!input->options.raw) {
        TRY(cf_loose_tags_read_first(&input->source, &input->tags));
        input->format = identify(input, &name);
        return input->source.size == 0 ? REFUSE(input, "the input is empty") : CUFLAC_OK;
    }
    input->format = &cf_raw_format;
    if (input->options.raw_refuses_headers)
        identify(input, &name);
    if (name)
        return REFUSE_BECAUSE(
            input, CUFLAC_CAUSE_NOT_RAW,
            "the input has a header (%s), so the options for raw PCM do not apply", name);
    return input->source.seekable ? cf_check_not_sheet(input) : CUFLAC_OK;
}

static cuflac_status finish_tags(struct input *input)
{
    TRY(cf_publish_tags(input));
    cf_tags_warn_of_losses(&input->tags);
    input->tags.blocks = &input->info.late_blocks;
    return CUFLAC_OK;
}

static cuflac_status open_audio(struct input *input)
{
    TRY(choose_format(input));
    TRY(input->source.deferred);
    input->info.container = CONTAINER_OTHER;
    input->state = calloc(1, input->format->state_size);
    if (!input->state)
        return FAIL_MEMORY(&input->error);
    TRY(input->format->open(input->state, input));
    return finish_tags(input);
}

/* Hands a failure to the caller, and remembers it. */
static cuflac_status report(struct input *input, cuflac_status status, struct error *error)
{
    input->failure = status != CUFLAC_OK ? status : input->source.deferred;
    if (input->failure != CUFLAC_OK)
        *error = input->error;
    return input->failure;
}

cuflac_status cf_input_open(const struct source_io *io, const struct input_options *options,
                            struct input **input, struct error *error)
{
    struct input *opened = calloc(1, sizeof *opened);
    *input = NULL;
    if (!opened)
        return FAIL_MEMORY(error);
    opened->options = *options;
    opened->tags.options = &opened->options;
    opened->tags.info = &opened->info;
    opened->tags.blocks = &opened->info.blocks;
    cf_source_open(&opened->source, io, &opened->error);
    cuflac_status status = report(opened, open_audio(opened), error);
    if (status == CUFLAC_OK)
        *input = opened;
    else
        cf_input_close(opened);
    return status;
}

void cf_input_close(struct input *input)
{
    if (!input)
        return;
    if (input->state && input->format->close)
        input->format->close(input->state);
    free(input->state);
    cf_tags_clear(&input->tags);
    cf_blocks_clear(&input->info.blocks);
    cf_blocks_clear(&input->info.late_blocks);
    cf_source_close(&input->source);
    free(input);
}

const struct input_info *cf_input_info(const struct input *input)
{
    return &input->info;
}

uint64_t cf_input_position(const struct input *input)
{
    return input->source.position;
}

static cuflac_status read_samples(struct input *input, uint8_t *pcm, size_t capacity,
                                  size_t *samples)
{
    *samples = 0;
    TRY(input->failure);
    if (capacity == 0)
        return FAIL(&input->error, CUFLAC_ERROR_ARGUMENT, "there is no room to read into");
    if (input->ended)
        return CUFLAC_OK;
    /* Opening a pipe of raw PCM does not wait for its first bytes, so they are checked now. */
    if (input->options.raw && !input->source.seekable && input->source.position == 0)
        TRY(cf_check_not_sheet(input));
    TRY(input->format->read(input->state, pcm, capacity, samples));
    input->ended = *samples == 0;
    return input->ended ? finish_tags(input) : input->source.deferred;
}

cuflac_status cf_input_read(struct input *input, uint8_t *pcm, size_t capacity, size_t *samples,
                            struct error *error)
{
    return report(input, read_samples(input, pcm, capacity, samples), error);
}

cuflac_status cf_input_seek(struct input *input, uint64_t samples, uint64_t *passed,
                            struct error *error)
{
    cuflac_status status = input->failure;
    *passed = 0;
    if (status == CUFLAC_OK && samples > 0 && input->format->seek && !input->ended)
        status = input->format->seek(input->state, samples, passed);
    return report(input, status, error);
}
