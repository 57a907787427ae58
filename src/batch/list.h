/* A batch's files: one entry for each output. */
#ifndef CUFLAC_BATCH_LIST_H
#define CUFLAC_BATCH_LIST_H

#include "batch/range.h"
#include "flac/metadata/blocks.h"

#include <stdatomic.h>
#include <time.h>

/* What an output has of its own, such as a track of a CD image. */
struct part {
    struct range range;   /* instead of the batch's */
    struct blocks blocks; /* go before the input's metadata, and after the encoder's */

    const char *sequel; /* a second file, in which the audio goes on; may be null */
    struct range sequel_range;
    const char *album;           /* a folder's name, for when tracks of two sheets would clash */
    const char *reason_to_keep;  /* why the input must not be deleted, or null */
    bool guessed_text, has_data; /* what to warn of in the sheet */
};

/* What the caller has said of one file. It is found by an entry's index, so tracks share it. */
struct request {
    struct blocks blocks; /* go before all other metadata */
    atomic_bool cancelled;
};

enum freshness {
    STALE,     /* or not in a mirror */
    CURRENT,   /* the output is left as it is, and the input is not opened */
    UNMEASURED /* the output's audio is current, but its album needs a new gain */
};

enum clash {
    CLASH_NONE,
    CLASH_REPEATED,       /* an earlier entry has the same input and output */
    CLASH_SHARED_OUTPUT,  /* the other input has the same output */
    CLASH_OUTPUT_IS_INPUT /* the output is the other input */
};

struct entry {
    uint64_t index; /* its place as it was added, which the tracks of one image share */
    const char *input;
    const char *output; /* null to test or to recompress */
    struct part *part;  /* may be null */
    bool same_input;    /* continues the job of the entry before, further on in the audio */
    bool starts_album;

    /* From the plan. */
    size_t rank; /* orders the entries of one index */
    bool is_copy;
    const struct error *verdict; /* if not null: it fails, or with CUFLAC_OK is skipped */
    const char *cover;           /* may be null */
    struct timespec time;        /* that the output has in a mirror */
    enum freshness freshness;
    uint64_t album_gain; /* a hash of the one that a current output has, or 0 */

    /* From the survey. */
    enum clash clash;
    const char *other;
    uint64_t size;
    uint64_t old_output; /* a stamp of what had the output's name, or 0 if that is not watched */
};

/* All zero is an empty list. */
struct list {
    struct entry *entries;
    size_t count;
    bool album_ended;
    struct kept *kept; /* all that the entries point to, but for their parts */

    /* From the survey. */
    uint64_t bytes;
    bool has_pipe; /* so that `bytes` is not all */
    bool in_order; /* standard input or output is used, so files go one at a time */
};

cuflac_status cf_list_add(struct list *list, const char *input, const char *output,
                          struct error *error);

/* Adds an entry as it is, and takes its part. False if memory runs out. */
bool cf_list_append(struct list *list, struct entry entry);

/* A copy that lasts until the list is cleared, or null. */
const void *cf_list_keep(struct list *list, const void *data, size_t size);

/* How many entries the job has that starts at `first`. */
size_t cf_list_job_size(const struct list *list, size_t first);

void cf_list_clear(struct list *list);

#endif
