/*
 * The record of what a mirror has made: a text file in its folder, with a line for each output.
 * Runs only append to it, one line at a time and under a lock, so it survives kills and other runs.
 * A line that fails its checksum is ignored. doc/collections.md describes the format.
 */
#ifndef CUFLAC_BATCH_MIRROR_RECORD_H
#define CUFLAC_BATCH_MIRROR_RECORD_H

#include "os/path.h"
#include "os/thread.h"

#include <stdatomic.h>

enum {
    LINE_COPY = 1,      /* the output is not encoded audio */
    LINE_HAS_SHEET = 2, /* the source has a cue sheet, whether or not that could split it */
    LINE_HAS_GAIN = 4,
    LINE_CHECK_FAILED = 8 /* the line only makes the next run read its output again */
};

/*
 * The numbers of a line, in their order in the file. A "version" is a hash of a file's size and
 * time, and its "state" also covers its change time. Existing records hold these numbers, so
 * computing one in another way needs a new version of the record.
 */
struct stamps {
    uint64_t flags;
    uint64_t size, version, state, file; /* of the source; `file` survives renaming */
    uint64_t audio;                      /* a digest of all its audio, or 0 until that is read */
    uint64_t options;                    /* a hash of all that the command asked for */
    uint64_t all_states;                 /* as in struct entry */
    uint64_t album;  /* a digest of the audio that its album gain was measured over */
    uint64_t recipe; /* a digest of all else that shapes the output; for a copy, of its bytes */
    uint64_t output_version, output_state; /* 0 in a line that was written before the output */
    uint64_t content;                      /* a digest of a FLAC output's header, or of a copy */
};

/* The ways to find a line. */
enum index {
    BY_OUTPUT,
    BY_SOURCE,
    BY_FILE,
    BY_SIZE, /* this and the next list only the orphans that a renamed source may take */
    BY_PRODUCT,
    INDEXES
};

struct line {
    struct stamps stamps;
    const char *output; /* below the mirror's folder, with slashes */
    const char *source; /* absolute */

    /* If this one was written before its output, the line for the file that was to be replaced. */
    struct line *earlier;

    bool is_obsolete;
    bool is_present;      /* the output exists */
    atomic_bool is_taken; /* a renamed source has claimed the output */
    uint64_t keys[INDEXES];
    struct line *next[INDEXES];
};

/* As it was when it was loaded. What is appended later goes only to the disk. */
struct record {
    char path[MAX_PATH_SIZE];
    char *text;
    size_t size;
    struct line *lines;
    size_t count;
    struct line **buckets; /* `capacity` for each index */
    size_t capacity;
    bool has_grown;
    struct mutex lock; /* between our own threads, in case the disk has no locks */
};

/* `folder` ends with a separator. Clear the record even if this fails. */
cuflac_status cf_record_load(struct record *record, const char *folder, bool may_write,
                             struct error *error);
void cf_record_clear(struct record *record);

void cf_record_index(struct record *record, struct line *line, enum index index, uint64_t key);

/* The newest line that has this key, or with `after`, the next. Null if there is none. */
struct line *cf_record_find(const struct record *record, enum index index, uint64_t key,
                            const struct line *after);

uint64_t cf_output_key(const char *output);
uint64_t cf_source_key(const char *source);

/* The same for outputs that are made from the same audio in the same way. */
uint64_t cf_product_key(const struct stamps *stamps);

/* From any thread. */
cuflac_status cf_record_append(struct record *record, const struct stamps *stamps,
                               const char *output, const char *source, struct error *error);

/* At the end of a run that has appended: if many lines are obsolete, drops all that are useless. */
void cf_record_compact(const struct record *record);

/* If the file lies in a mirror, this makes the next run read it again. */
void cf_record_note_failed_check(const char *path);

#endif
