/* Recognises an input by its content, and hands it to the reader for its kind. */
#include "formats/input.h"

#include "formats/chunked/foreign.h"
#include "formats/chunked/walk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIGNATURE_SIZE = 12,
    SKIP_BUFFER_SIZE = 256 << 10
};

const struct signature cf_signatures[] = {
    {"RIFF????WAVE", "WAV", CONTAINER_WAV, &cf_wav_dialect},
    {"RIFX????WAVE", "WAV", CONTAINER_WAV, &cf_rifx_dialect},
    {"RF64????WAVE", "RF64", CONTAINER_RF64, &cf_wav_dialect},
    {"BW64????WAVE", "BW64", CONTAINER_RF64, &cf_wav_dialect},
    {"riff\x2E\x91\xCF\x11", "Wave64", CONTAINER_WAVE64, &cf_wave64_dialect},
    {"FORM????AIFF", "AIFF", CONTAINER_AIFF, &cf_aiff_dialect},
    {"FORM????AIFC", "AIFF-C", CONTAINER_AIFC, &cf_aiff_dialect},
    {"caff", "CAF", CONTAINER_CAF, &cf_caf_dialect},
    {".snd", "AU", CONTAINER_AU, &cf_au_dialect},
    {"dns.", "AU", CONTAINER_AU, &cf_au_dialect},
    {"fLaC", "FLAC", CONTAINER_FLAC, NULL},
    {"OggS", "Ogg", CONTAINER_OGG_FLAC, NULL},
    {"", NULL, CONTAINER_OTHER, NULL},
};

static cuflac_status identify(struct input *input, const struct signature **signature)
{
    struct view start;
    TRY(cf_source_view(&input->source, input->source.position, SIGNATURE_SIZE, &start));
    for (*signature = cf_signatures;; ++*signature) {
        if (cf_view_matches(start, (*signature)->pattern))
            return CUFLAC_OK;
    }
}

static cuflac_status open_raw(struct input *input)
{
    const struct input_options *options = &input->options;
    if (options->raw_refuses_headers) {
        const struct signature *signature;
        TRY(identify(input, &signature));
        if (signature->name)
            return REFUSE(input,
                          "the input has a header (%s), so the options for raw PCM do not apply; "
                          "--force-raw-format takes the header as audio",
                          signature->name);
    }
    input->header = raw_header(&options->raw_format, &options->raw_layout);
    TRY(cf_format_check(input));
    TRY(cf_foreign_start(input));
    return cf_pcm_open(input);
}

static cuflac_status find_container(struct input *input)
{
    const struct signature *signature;
    TRY(cf_walk_prefix(input));
    TRY(identify(input, &signature));
    if (input->source.size == 0)
        return REFUSE(input, "the input is empty");
    input->header.container = signature->container;
    input->header.dialect = signature->dialect;
    return CUFLAC_OK;
}

static cuflac_status open_container(struct input *input)
{
    const struct header *header = &input->header;
    TRY(find_container(input));
    if (header->container == CONTAINER_FLAC || header->container == CONTAINER_OGG_FLAC)
        return cf_flac_open(input);
    TRY(cf_foreign_start(input));
    if (header->dialect)
        TRY(cf_walk_header(input));
    return header->dialect && !header->is_compressed ? cf_pcm_open(input)
                                                     : cf_compressed_open(input);
}

static cuflac_status open_audio(struct input *input)
{
    TRY(input->options.raw ? open_raw(input) : open_container(input));
    input->info.container = input->header.container;
    TRY(cf_format_publish(input));
    TRY(cf_tags_publish(&input->tags));
    input->tags.blocks = &input->info.late_blocks;
    return cf_foreign_finish(input);
}

static struct input *new_input(const struct input_options *options)
{
    struct input *input = calloc(1, sizeof *input);
    if (input) {
        input->options = *options;
        input->tags = (struct tags){.wanted = !options->no_tags,
                                    .warner = &input->options.warner,
                                    .info = &input->info,
                                    .blocks = &input->info.blocks,
                                    .error = &input->error};
    }
    return input;
}

/* Hands a failure to the caller, and remembers it. */
static cuflac_status report(struct input *input, cuflac_status status, struct error *error)
{
    input->failure = status;
    if (status != CUFLAC_OK)
        *error = input->error;
    return status;
}

cuflac_status cf_input_open(int fd, const struct input_options *options, struct input **input,
                            struct error *error)
{
    struct input *opened = new_input(options);
    *input = NULL;
    if (!opened)
        return FAIL_MEMORY(error);
    cuflac_status status = cf_source_open(&opened->source, fd, options->cancelled, &opened->error);
    if (status == CUFLAC_OK)
        status = open_audio(opened);
    if (report(opened, status, error) == CUFLAC_OK)
        *input = opened;
    else
        cf_input_close(opened);
    return status;
}

static cuflac_status parse_header(struct input *input, struct view bytes)
{
    TRY(cf_source_open_bytes(&input->source, bytes, &input->error));
    TRY(find_container(input));
    if (!input->header.dialect)
        return REFUSE(input, "the header is of no known kind");
    return cf_walk_header(input);
}

cuflac_status cf_input_parse_header(struct view bytes, struct header *header, struct error *error)
{
    struct input *input = new_input(&(struct input_options){.no_tags = true});
    if (!input)
        return FAIL_MEMORY(error);
    cuflac_status status = report(input, parse_header(input, bytes), error);
    *header = input->header;
    cf_input_close(input);
    return status;
}

void cf_input_close(struct input *input)
{
    if (!input)
        return;
    if (input->reader)
        input->reader->close(input->state);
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
    TRY(input->reader->read(input, pcm, capacity, samples));
    input->ended = *samples == 0;
    return input->ended ? cf_tags_publish(&input->tags) : CUFLAC_OK;
}

cuflac_status cf_input_read(struct input *input, uint8_t *pcm, size_t capacity, size_t *samples,
                            struct error *error)
{
    return report(input, read_samples(input, pcm, capacity, samples), error);
}

static cuflac_status skip_samples(struct input *input, uint64_t samples, uint8_t *buffer)
{
    uint64_t passed = 0;
    TRY(input->failure);
    if (input->reader->seek && !input->ended)
        TRY(input->reader->seek(input, samples, &passed));
    size_t capacity = SKIP_BUFFER_SIZE / pcm_stride(&input->info.format);
    for (size_t count; passed < samples; passed += count) {
        TRY(read_samples(input, buffer, (size_t)min_u64(capacity, samples - passed), &count));
        if (count == 0)
            return REFUSE(input, "cannot skip %" PRIu64 " samples: there are only %" PRIu64,
                          samples, passed);
    }
    return CUFLAC_OK;
}

cuflac_status cf_input_skip(struct input *input, uint64_t samples, struct error *error)
{
    if (samples == 0)
        return CUFLAC_OK;
    uint8_t *buffer = malloc(SKIP_BUFFER_SIZE);
    cuflac_status status =
        buffer ? skip_samples(input, samples, buffer) : FAIL_MEMORY(&input->error);
    free(buffer);
    return report(input, status, error);
}
