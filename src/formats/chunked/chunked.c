/* Reads the PCM whose place and layout the header, or the user, has given. */
#include "formats/reader.h"

#include "formats/chunked/chunk.h"
#include "formats/chunked/extent.h"
#include "formats/sound.h"

#include <stdlib.h>
#include <string.h>

struct pcm_reader {
    struct extent extent;
    struct sound sound;
};

static cuflac_status read_pcm(struct input *input, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct pcm_reader *reader = input->state;
    const struct header *header = &input->header;
    size_t stride = stored_stride(&header->storage, &header->format);

    /*
     * Samples that are stored wider than they will be fill the room sooner, or do not fit at all.
     */
    uint8_t single[MAX_CHANNELS * 4];
    size_t room = capacity * pcm_stride(&header->format);
    size_t size = room < stride ? stride : room - room % stride;
    uint8_t *stored = room < stride ? single : pcm;

    TRY(cf_extent_limit(input, &reader->extent, &size));
    if (size == 0)
        return cf_extent_close(input, &reader->extent);
    sf_count_t count = sf_read_raw(reader->sound.file, stored, (sf_count_t)size);
    TRY(reader->sound.status);
    if (count != (sf_count_t)size)
        return cf_extent_refuse_truncated(input);

    TRY(cf_format_unpack(input, stored, size / stride));
    if (stored == single)
        memcpy(pcm, single, pcm_stride(&header->format));
    *samples = size / stride;
    return CUFLAC_OK;
}

static cuflac_status seek_pcm(struct input *input, uint64_t samples, uint64_t *passed)
{
    const struct pcm_reader *reader = input->state;
    struct source *source = &input->source;
    size_t stride = stored_stride(&input->header.storage, &input->header.format);
    if (!source->seekable)
        return CUFLAC_OK;
    *passed = min_u64(samples, (reader->extent.end - source->position) / stride);
    return cf_source_seek(source, source->position + *passed * stride);
}

static void close_pcm(void *state)
{
    struct pcm_reader *reader = state;
    cf_sound_close(&reader->sound);
    free(reader);
}

cuflac_status cf_pcm_open(struct input *input)
{
    static const struct reader methods = {read_pcm, seek_pcm, close_pcm};
    static const int widths[] = {SF_FORMAT_PCM_S8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                 SF_FORMAT_PCM_32};
    struct pcm_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return FAIL_MEMORY(&input->error);
    input->reader = &methods;
    input->state = reader;
    TRY(cf_extent_open(input, &reader->extent));

    /* The extent decides where to stop, so libsndfile is given a range with no end. */
    const struct header *header = &input->header;
    SF_INFO info = {.samplerate = (int)header->format.rate,
                    .channels = (int)header->format.channels,
                    .format = SF_FORMAT_RAW | widths[header->storage.width - 1]};
    int refusal;
    TRY(cf_sound_open(&reader->sound, &input->source, HUGE_SIZE, &info, &refusal));
    /* With a format that has been checked, only its allocation can have failed. */
    return reader->sound.file ? CUFLAC_OK : FAIL_MEMORY(&input->error);
}
