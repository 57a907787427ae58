/* Has libsndfile read an input from its position on. Close a sound even if opening it fails. */
#ifndef CUFLAC_FORMATS_SOUND_H
#define CUFLAC_FORMATS_SOUND_H

#include "formats/reader.h"

#include <sndfile.h>

struct sound {
    SNDFILE *file;
    struct input *input;
    uint64_t start, size;
    bool is_opening;

    /* After cf_sound_open_file. */
    int type, coding; /* libsndfile's numbers */
    struct pcm_format format;
    uint64_t samples_left;
};

/* Opens PCM with no header and no end, for sf_read_raw. */
cuflac_status cf_sound_open_raw(struct sound *sound, struct input *input,
                                const struct pcm_format *format, uint32_t width);

/* Has libsndfile read a file's header. Refuses all but lossless audio. */
cuflac_status cf_sound_open_file(struct sound *sound, struct input *input);
void cf_sound_close(struct sound *sound);

/* The offset of the first sample in the source, before any is read. */
uint64_t cf_sound_audio_start(struct sound *sound);

/* How the file stores its samples. False if only cf_sound_decode can read them. */
bool cf_sound_storage(const struct sound *sound, struct storage *storage);

/* Reads as cf_input_read does. */
cuflac_status cf_sound_decode(struct sound *sound, uint8_t *pcm, size_t capacity, size_t *samples);

#endif
