/* libsndfile on a range of a source, through its virtual I/O. */
#ifndef CUFLAC_FORMATS_SOUND_H
#define CUFLAC_FORMATS_SOUND_H

#include "formats/source.h"

#include <sndfile.h>

struct sound {
    SNDFILE *file;
    struct source *source;
    uint64_t start, size;
    cuflac_status status; /* of the source, which libsndfile cannot pass on */
    bool is_opening;
};

/*
 * Opens `size` bytes from the source's position on. `info` is as for sf_open. If libsndfile does
 * not take them, `file` is null and `refusal` is its error number.
 */
cuflac_status cf_sound_open(struct sound *sound, struct source *source, uint64_t size,
                            SF_INFO *info, int *refusal);
void cf_sound_close(struct sound *sound);

#endif
