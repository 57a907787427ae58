/* The metadata that an encoder keeps from one stream to the next. */
#ifndef CUFLAC_FLAC_METADATA_METADATA_H
#define CUFLAC_FLAC_METADATA_METADATA_H

#include "flac/metadata/blocks.h"

enum {
    MAX_SEEK_POINTS = MAX_BLOCK_LENGTH / SEEK_POINT_SIZE
};

/* Seek points that a caller asks for, before the audio's rate and length are known. */
struct seek_request {
    enum {
        SEEK_PLACEHOLDER, /* "X" */
        SEEK_SAMPLE,      /* "44100" */
        SEEK_COUNT,       /* "100x" */
        SEEK_INTERVAL     /* "9.5s" */
    } kind;
    uint64_t number; /* of the sample, or of points */
    double seconds;
};

/* All zero is none. */
struct metadata {
    struct blocks blocks;
    char *cue_sheet; /* as text, since its block depends on each stream's rate and length */
    struct seek_requests {
        struct seek_request *items;
        size_t count;
    } seek_points;
};

/* `copy` starts empty, and is the caller's to clear also after a failure. */
cuflac_status cf_metadata_copy(struct metadata *copy, const struct metadata *model,
                               struct error *error);
void cf_metadata_clear(struct metadata *metadata);

/* `text` is in flac's notation. */
cuflac_status cf_seek_requests_add(struct seek_requests *requests, const char *text,
                                   struct error *error);

#endif
