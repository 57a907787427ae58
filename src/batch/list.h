/* A batch's files: one entry for each output. */
#ifndef CUFLAC_BATCH_LIST_H
#define CUFLAC_BATCH_LIST_H

#include "batch/range.h"
#include "flac/metadata/blocks.h"

/* What an output has of its own, such as a track of a CD image. */
struct part {
    struct range range;   /* instead of the batch's */
    struct blocks blocks; /* go before the input's metadata, and after the encoder's */
};

enum clash {
    CLASH_NONE,
    CLASH_REPEATED,       /* an earlier entry has the same input and output */
    CLASH_SHARED_OUTPUT,  /* the other input has the same output */
    CLASH_OUTPUT_IS_INPUT /* the output is the other input */
};

struct entry {
    char *input;        /* owns `output` too */
    const char *output; /* null to test or to recompress */
    struct part *part;  /* may be null */
    bool same_input;    /* continues the job of the entry before, further on in the audio */
    bool starts_album;

    /* From the survey. */
    enum clash clash;
    const char *other;
    uint64_t size;
    uint64_t old_output; /* a stamp of what had the output's name, or 0 if that is not watched */
};

/* All zero is an empty list. */
struct list {
    struct entry *entries;
    size_t count, capacity;
    bool album_ended;

    /* From the survey. */
    uint64_t bytes;
    bool has_pipe; /* so that `bytes` is not all */
    bool in_order; /* standard input or output is used, so files go one at a time */
};

/*
 * Takes `part`, also on failure. Parts of one input that are added in a row are one job, which
 * reads the input once, so their ranges must follow each other.
 */
cuflac_status cf_list_add(struct list *list, const char *input, const char *output,
                          struct part *part, struct error *error);

/* How many entries the job has that starts at `first`. */
size_t cf_list_job_size(const struct list *list, size_t first);

void cf_list_clear(struct list *list);

#endif
