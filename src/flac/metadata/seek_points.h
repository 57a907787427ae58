/* The seek points that a caller asks for, before the audio's rate and length are known. */
#ifndef CUFLAC_FLAC_METADATA_SEEK_POINTS_H
#define CUFLAC_FLAC_METADATA_SEEK_POINTS_H

#include "flac/metadata/blocks.h"

enum {
    MAX_SEEK_POINTS = MAX_BLOCK_LENGTH / FLAC__STREAM_METADATA_SEEKPOINT_LENGTH
};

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

/* All zero is an empty list. */
struct seek_requests {
    struct seek_request *items;
    size_t count;
};

cuflac_status cf_seek_requests_add(struct seek_requests *requests, const char *text,
                                   struct error *error);

#endif
