/* Writes decoded audio as WAV, RF64, Wave64, AIFF or raw PCM. */
#ifndef CUFLAC_FORMATS_EXPORT_H
#define CUFLAC_FORMATS_EXPORT_H

#include "formats/info.h"

struct export_options {
    enum container container; /* raw, WAV, RF64, Wave64, AIFF or AIFF-C */
    enum export_variant variant;
    struct raw_layout raw_layout;
    enum foreign_mode foreign; /* whether to restore the chunks kept in the input's blocks */
    uint64_t samples;          /* how many will be written, or 0 if that is unknown */
    bool no_channel_map;       /* the header names no speakers */
    struct warner warner;

    /* Each sets the error when it fails. `seek` is null on a pipe, and counts from the header. */
    cuflac_status (*write)(void *user, const uint8_t *data, size_t size, struct error *error);
    cuflac_status (*seek)(void *user, uint64_t offset, struct error *error);
    void *user;
};

/* The container whose chunks are kept in these blocks. False if none are. */
bool cf_export_foreign_container(const struct blocks *blocks, enum container *container);

struct exporter;

/* Prepares the header, which is written along with the first samples. */
cuflac_status cf_export_start(const struct input_info *input, const struct export_options *options,
                              struct exporter **exporter, struct error *error);

/* Takes samples in the form of base/pcm.h, and may overwrite them. */
cuflac_status cf_export_write(struct exporter *exporter, uint8_t *pcm, size_t samples,
                              struct error *error);

/* Writes what follows the audio, and corrects the header where it can seek. */
cuflac_status cf_export_finish(struct exporter *exporter, struct error *error);
void cf_export_free(struct exporter *exporter);

#endif
