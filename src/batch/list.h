/* A batch's files: one entry for each output. */
#ifndef CUFLAC_BATCH_LIST_H
#define CUFLAC_BATCH_LIST_H

#include "base/view.h"
#include "batch/range.h"
#include "flac/metadata/blocks.h"

#include <stdatomic.h>

/* What a cue sheet says of the track that an output is to hold. */
struct track {
    struct range range;         /* instead of the batch's */
    struct blocks blocks;       /* the tags from the sheet */
    uint32_t own_tags;          /* how many of those are the track's own. The album's follow */
    unsigned number;            /* of the track in the sheet */
    bool is_whole_file;         /* the input is a track already */
    bool is_raw_cd, big_endian; /* the input is a disc's sectors, with no header */

    const char *continuation; /* a second file, in which the audio goes on; may be null */
    struct range continuation_range;
    const char *sheet;          /* the cue sheet's path, which may be the image's own */
    bool is_contested;          /* another sheet in that folder gives a track the same name */
    const char *album;          /* a folder's name, for when tracks of two sheets would clash */
    const char *reason_to_keep; /* why the input must not be deleted, or null */
    bool has_data;              /* the sheet has a data track */
};

/* What the caller has said of one file. All tracks of an image share it. */
struct request {
    struct blocks blocks; /* these override all other metadata */
    atomic_bool cancelled;
};

enum clash {
    CLASH_NONE,
    CLASH_REPEATED,       /* an earlier entry has the same input and output */
    CLASH_SHARED_OUTPUT,  /* the other input has the same output */
    CLASH_OUTPUT_IS_INPUT /* the output is the other input */
};

/* Why planning has skipped or failed an entry. The entry is then only reported. */
struct notice {
    cuflac_status status; /* with CUFLAC_OK, the entry is skipped */
    cuflac_cause cause;
    const char *message; /* null if there is no notice */
};

struct entry {
    uint64_t index; /* its place as it was added, which the tracks of one image share */
    const char *input;
    const char *output;  /* null to test or to recompress */
    struct track *track; /* may be null */
    bool continues_job;  /* it is the next track from the same input as the entry before */
    bool starts_album;
    bool is_optional; /* it is skipped unless it holds lossless audio */

    /* From the plan. */
    size_t rank; /* orders the entries of one index */
    struct notice notice;
    const char *cover;    /* may be null */
    bool is_copy;         /* in a mirror, it is not encoded */
    bool has_bad_sheet;   /* it is taken whole, since its cue sheet cannot split it */
    struct view playlist; /* the text to write in place of the input's, or no data */

    /* From a mirror's record. */
    bool is_current;     /* no size or time has moved since the output was made */
    uint64_t all_states; /* a hash of the states of all the files that go into the output */

    /* From the survey. */
    enum clash clash;
    const char *other;
    uint64_t size;
    uint64_t old_output; /* the version of what had the output's name, or 0 if not known */
};

/* The file that holds the result. Recompressing names no output, since that is the input. */
static inline const char *output_path(const struct entry *entry)
{
    return entry->output ? entry->output : entry->input;
}

static inline bool is_cut_from_image(const struct entry *entry)
{
    return entry->track && !entry->track->is_whole_file;
}

/* Whether it counts for its album's gain. A copy does not, nor does a message about a cue sheet. */
static inline bool is_album_member(const struct entry *entry)
{
    return !entry->is_copy && (entry->notice.message ? entry->notice.status && entry->output
                                                     : entry->clash != CLASH_REPEATED);
}

/* All zero is an empty list. */
struct list {
    struct entry *entries;
    size_t count;
    bool album_ended;
    struct kept *kept; /* all that the entries point to, except their tracks */

    /* From the survey. */
    bool has_pipe; /* whose size is not known */
    bool in_order; /* standard input or output is used, so files go one at a time */
};

cuflac_status cf_list_add(struct list *list, const char *input, const char *output,
                          struct error *error);

/* Adds an entry as it is, and takes over its track. False if memory runs out. */
bool cf_list_append(struct list *list, struct entry entry);

/* A copy that lasts until the list is cleared, or null. */
const void *cf_list_keep(struct list *list, const void *data, size_t size);

/* How many entries the job has that starts at `first`. */
size_t cf_list_job_size(const struct list *list, size_t first);

/* The same for its album. */
size_t cf_list_album_size(const struct list *list, size_t first);

/* Drops the entries from `count` on. */
void cf_list_shorten(struct list *list, size_t count);

void cf_list_clear(struct list *list);

#endif
