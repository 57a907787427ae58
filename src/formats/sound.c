/* Connects libsndfile to a source, and lets only its lossless codings through. */
#include "formats/sound.h"

#include "os/thread.h"

#include <stdio.h>

enum {
    DECODED_VALUES = 4096
};

/* The codings that the tests confirm. The first four are plain PCM by its width. */
static const struct {
    int coding;
    uint32_t depth;
} lossless[] = {
    {SF_FORMAT_PCM_S8, 8},   {SF_FORMAT_PCM_16, 16},  {SF_FORMAT_PCM_24, 24},
    {SF_FORMAT_PCM_32, 32},  {SF_FORMAT_PCM_U8, 8},   {SF_FORMAT_DPCM_8, 8},
    {SF_FORMAT_DPCM_16, 16}, {SF_FORMAT_DWVW_16, 16}, {SF_FORMAT_DWVW_24, 24},
    {SF_FORMAT_FLOAT, 32},   {SF_FORMAT_DOUBLE, 64},
};

static sf_count_t get_length(void *user)
{
    const struct sound *sound = user;
    return (sf_count_t)sound->size;
}

static sf_count_t tell(void *user)
{
    const struct sound *sound = user;
    return (sf_count_t)(sound->input->source.position - sound->start);
}

/* libsndfile seeks only in files, so this never waits on a pipe. */
static sf_count_t seek(sf_count_t offset, int whence, void *user)
{
    struct sound *sound = user;
    sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(user) : get_length(user);
    if (offset < -base)
        return -1;
    uint64_t target = min_u64((uint64_t)base + (uint64_t)offset, sound->size);
    cf_source_pass(&sound->input->source, sound->start + target);
    return tell(user);
}

static sf_count_t read_bytes(void *to, sf_count_t size, void *user)
{
    struct sound *sound = user;
    struct source *source = &sound->input->source;
    size_t count = 0, wanted = (size_t)min_u64((uint64_t)size, sound->size - (uint64_t)tell(user));
    if (source->deferred != CUFLAC_OK || size <= 0)
        return 0;
    if (sound->is_opening)
        cf_process_unlock();
    source->deferred = cf_source_read(source, to, wanted, &count);
    if (sound->is_opening)
        cf_process_lock();
    return (sf_count_t)count;
}

/*
 * Opening a file writes to libsndfile's globals, so it needs the process's lock. The lock is
 * released during each read, so that one slow input holds up no other.
 */
static cuflac_status open_sound(struct sound *sound, struct input *input, uint64_t size,
                                SF_INFO *info, int *refusal)
{
    SF_VIRTUAL_IO callbacks = {
        .get_filelen = get_length, .seek = seek, .read = read_bytes, .tell = tell};
    *sound = (struct sound){
        .input = input, .start = input->source.position, .size = size, .is_opening = true};
    cf_process_lock();
    sound->file = sf_open_virtual(&callbacks, SFM_READ, info, sound);
    *refusal = sound->file ? SF_ERR_NO_ERROR : sf_error(NULL);
    cf_process_unlock();
    sound->is_opening = false;
    return input->source.deferred;
}

cuflac_status cf_sound_open_raw(struct sound *sound, struct input *input,
                                const struct pcm_format *format, uint32_t width)
{
    SF_INFO info = {.samplerate = (int)format->rate,
                    .channels = (int)format->channels,
                    .format = SF_FORMAT_RAW |
                              (width > 4 ? SF_FORMAT_DOUBLE : lossless[width - 1].coding)};
    int refusal;
    TRY(open_sound(sound, input, INT64_MAX / 2, &info, &refusal));
    /* The format has been checked, so only an allocation can have failed. */
    return sound->file ? CUFLAC_OK : FAIL_MEMORY(&input->error);
}

cuflac_status cf_sound_open_file(struct sound *sound, struct input *input)
{
    SF_INFO info = {0};
    int refusal;
    TRY(open_sound(sound, input, input->source.size - input->source.position, &info, &refusal));
    if (refusal == SF_ERR_UNRECOGNISED_FORMAT) {
        TRY(cf_source_seek(&input->source, sound->start));
        return cf_refuse_unknown(input);
    }
    if (!sound->file)
        return REFUSE(input,
                      "the file is damaged, or must be decoded to WAV first (libsndfile: %s)",
                      sf_error_number(refusal));
    sound->type = info.format & SF_FORMAT_TYPEMASK;
    sound->coding = info.format & SF_FORMAT_SUBMASK;
    sound->samples_left = (uint64_t)info.frames;
    if (sound->type == SF_FORMAT_PAF && sound->coding == SF_FORMAT_PCM_24)
        return UNSUPPORTED(input, "24-bit PAF pads its audio and states no length, so it cannot be "
                                  "read exactly; convert it to WAV first");
    for (size_t i = 0; i < sizeof lossless / sizeof *lossless; i++) {
        if (lossless[i].coding == sound->coding) {
            sound->format = (struct pcm_format){(uint32_t)info.channels, lossless[i].depth,
                                                (uint32_t)info.samplerate};
            struct storage storage;
            if (!cf_sound_storage(sound, &storage))
                storage.width = sizeof(int);
            return cf_check_format(input, &sound->format, &storage);
        }
    }
    SF_FORMAT_INFO coding = {.format = sound->coding};
    bool named = sf_command(NULL, SFC_GET_FORMAT_INFO, &coding, sizeof coding) == 0;
    return cf_refuse_coding(input, named ? coding.name : "an unknown coding");
}

uint64_t cf_sound_audio_start(struct sound *sound)
{
    sf_seek(sound->file, 0, SEEK_SET);
    return sound->input->source.position;
}

bool cf_sound_storage(const struct sound *sound, struct storage *storage)
{
    *storage = (struct storage){
        .width = sound->coding == SF_FORMAT_DOUBLE  ? 8
                 : sound->coding == SF_FORMAT_FLOAT ? 4
                                                    : pcm_width(&sound->format),
        .is_float = sound->coding == SF_FORMAT_FLOAT || sound->coding == SF_FORMAT_DOUBLE,
        .big_endian = sf_command(sound->file, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0),
        .is_unsigned = sound->coding == SF_FORMAT_PCM_U8};
    return sound->coding <= SF_FORMAT_DOUBLE;
}

cuflac_status cf_sound_decode(struct sound *sound, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct input *input = sound->input;
    int values[DECODED_VALUES];
    size_t count = (size_t)min_u64(min_u64(capacity, DECODED_VALUES / sound->format.channels),
                                   sound->samples_left);
    if (count == 0)
        return cf_source_seek(&input->source, input->source.size);
    sf_count_t decoded = sf_readf_int(sound->file, values, (sf_count_t)count);
    if (decoded != (sf_count_t)count || sf_error(sound->file) != SF_ERR_NO_ERROR)
        return REFUSE(input, "the audio is truncated or damaged");

    TRY(cf_unpack(input, &(struct storage){.width = sizeof *values}, (uint8_t *)values, count));
    memcpy(pcm, values, count * pcm_stride(&sound->format));
    sound->samples_left -= count;
    *samples = count;
    return CUFLAC_OK;
}

void cf_sound_close(struct sound *sound)
{
    if (sound->file)
        sf_close(sound->file);
}
