/*
 * Reads WAV and its kin: parses the header, finds the end of the audio, and reads the samples
 * through libsndfile.
 */
#include "formats/chunked/walk.h"
#include "formats/sound.h"

const struct signature cf_signatures[] = {
    {"RIFF????WAVE", "WAV", CONTAINER_WAV, &cf_wav_dialect},
    {"RIFX????WAVE", "WAV", CONTAINER_WAV, &cf_rifx_dialect},
    {"RF64????WAVE", "RF64", CONTAINER_RF64, &cf_wav_dialect},
    {"BW64????WAVE", "BW64", CONTAINER_RF64, &cf_wav_dialect},
    {"riff\x2E\x91\xCF\x11", "Wave64", CONTAINER_WAVE64, &cf_wave64_dialect},
    {"FORM????AIFF", "AIFF", CONTAINER_AIFF, &cf_aiff_dialect},
    {"FORM????AIFC", "AIFF-C", CONTAINER_AIFC, &cf_aiff_dialect},
    {"FORM????8SVX", "8SVX", CONTAINER_OTHER, &cf_svx_dialect},
    {"FORM????16SV", "16SV", CONTAINER_OTHER, &cf_svx_dialect},
    {"caff", "CAF", CONTAINER_OTHER, &cf_caf_dialect},
    {".snd", "AU", CONTAINER_OTHER, &cf_au_dialect},
    {"dns.", "AU", CONTAINER_OTHER, &cf_au_dialect},
    {"", NULL, CONTAINER_OTHER, &cf_rare_dialect},
};

struct chunked_reader {
    struct chunked_file file;
    struct sound sound;
};

static const struct signature *find_signature(struct view start)
{
    const struct signature *signature = cf_signatures;
    while (!view_matches(start, signature->pattern))
        signature++;
    return signature;
}

static const char *probe(struct view start)
{
    return find_signature(start)->name;
}

static cuflac_status read_header(struct chunked_file *file, struct input *input)
{
    const struct signature *signature = find_signature(cf_peek_start(&input->source));
    *file = (struct chunked_file){input,
                                  &input->source,
                                  &input->tags,
                                  signature->dialect,
                                  signature->container,
                                  .start = input->source.position};
    TRY(cf_foreign_start(file));
    return cf_walk_header(file);
}

cuflac_status cf_chunked_parse(struct view bytes, struct chunked_file *file, struct error *error)
{
    struct input input = {.options.no_tags = true,
                          .tags = {.options = &input.options, .info = &input.info}};
    struct source_io io = cf_memory_io(&bytes);
    cf_source_open(&input.source, &io, &input.error);
    cuflac_status status = probe(bytes) ? read_header(file, &input) : cf_refuse_unknown(&input);
    status = input.source.deferred != CUFLAC_OK ? input.source.deferred : status;
    if (status != CUFLAC_OK)
        *error = input.error;
    cf_tags_clear(&input.tags);
    cf_source_close(&input.source);
    file->input = NULL;
    file->source = NULL;
    file->tags = NULL;
    return status;
}

cuflac_status cf_chunked_walk(struct input *input, struct chunked_file *file)
{
    TRY(read_header(file, input));
    return cf_extent_open(file);
}

static cuflac_status open_decoder(struct chunked_reader *reader)
{
    struct chunked_file *file = &reader->file;
    struct input *input = file->input;
    /* libsndfile would need the header again, and a pipe has already passed it. */
    if (file->source->io.size == UNKNOWN_SIZE)
        return REFUSE(input, "compressed audio cannot be read from a pipe; give the file's name");
    TRY(cf_foreign_give_up(file, "the audio is compressed"));
    TRY(cf_extent_open(file));
    TRY(cf_source_seek(file->source, file->start));
    TRY(cf_sound_open_file(&reader->sound, input));
    file->format = reader->sound.format;
    input->info.samples = reader->sound.samples_left;
    if (input->info.samples < file->counted_samples)
        return REFUSE(input, "truncated or damaged: not all of the stated samples can be decoded");
    return CUFLAC_OK;
}

static cuflac_status open_audio(struct chunked_reader *reader)
{
    struct chunked_file *file = &reader->file;
    struct input *input = file->input;
    if (file->is_compressed) {
        TRY(open_decoder(reader));
    } else {
        TRY(cf_extent_open(file));
        TRY(cf_sound_open_raw(&reader->sound, input, &file->format, file->storage.width));
    }
    if (file->storage.is_float)
        TRY(cf_foreign_give_up(file, "it describes floating-point samples"));
    input->info.container = file->container;
    input->info.format = file->format;
    if (file->speakers.count != 0 && file->speakers.count != file->format.channels)
        cf_warn_of_unknown_layout(input);
    /* In AIFF and CAF, FFmpeg misstates only eight channels. */
    if (file->format.channels == MAX_CHANNELS && (file->is_from_ffmpeg || !file->has_other_writer))
        file->speakers.writer = file->is_from_ffmpeg ? WRITER_FFMPEG : WRITER_UNKNOWN;
    uint32_t mask = file->has_mask ? file->mask : cf_speakers_default_mask(file->format.channels);
    TRY(cf_arrange_channels(input, &file->speakers, mask, file->keeps_foreign, &file->storage));

    /* Publishing may note losses, which keeping the chunks then cancels. */
    TRY(cf_publish_tags(input));
    cf_foreign_finish(file);
    return CUFLAC_OK;
}

static cuflac_status open_chunked(void *state, struct input *input)
{
    struct chunked_reader *reader = state;
    TRY(read_header(&reader->file, input));
    return open_audio(reader);
}

static cuflac_status open_raw(void *state, struct input *input)
{
    struct chunked_reader *reader = state;
    struct chunked_file *file = &reader->file;
    *file = (struct chunked_file){input,
                                  &input->source,
                                  &input->tags,
                                  .container = CONTAINER_RAW,
                                  .format = input->options.raw_format,
                                  .audio_size = HUGE_SIZE};
    file->storage = raw_storage(&file->format, &input->options.raw_layout);
    TRY(cf_check_format(input, &file->format, &file->storage));
    TRY(cf_foreign_start(file));
    return open_audio(reader);
}

static cuflac_status read_chunked(void *state, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct chunked_reader *reader = state;
    struct chunked_file *file = &reader->file;
    if (file->is_compressed)
        return cf_sound_decode(&reader->sound, pcm, capacity, samples);

    /* Stored samples may be wider than the PCM. Then fewer fit in the buffer, or not even one. */
    uint8_t single[MAX_CHANNELS * MAX_STORED_WIDTH];
    size_t stride = file_stride(file), room = capacity * pcm_stride(&file->format);
    size_t size = room < stride ? stride : room - room % stride;
    uint8_t *stored = room < stride ? single : pcm;

    TRY(cf_extent_limit(file, &size));
    TRY(file->source->deferred);
    if (size == 0)
        return cf_extent_close(file);
    size_t count = (size_t)sf_read_raw(reader->sound.file, stored, (sf_count_t)size) / stride;
    if (count == 0)
        return cf_extent_refuse_truncated(file);

    TRY(cf_unpack(file->input, &file->storage, stored, count));
    if (stored == single)
        memcpy(pcm, single, pcm_stride(&file->format));
    *samples = count;
    return CUFLAC_OK;
}

static cuflac_status seek_chunked(void *state, uint64_t samples, uint64_t *passed)
{
    const struct chunked_reader *reader = state;
    struct source *source = reader->file.source;
    size_t stride = file_stride(&reader->file);
    if (!source->seekable || reader->file.is_compressed)
        return CUFLAC_OK;
    *passed = min_u64(samples, (reader->file.extent.end - source->position) / stride);
    return cf_source_seek(source, source->position + *passed * stride);
}

static void close_chunked(void *state)
{
    struct chunked_reader *reader = state;
    cf_sound_close(&reader->sound);
}

#define READER                                                                                     \
    .state_size = sizeof(struct chunked_reader), .read = read_chunked, .seek = seek_chunked,       \
    .close = close_chunked

const struct format cf_chunked_format = {READER, .probe = probe, .open = open_chunked};
const struct format cf_rare_format = {READER, .open = open_chunked};
const struct format cf_raw_format = {READER, .open = open_raw};
