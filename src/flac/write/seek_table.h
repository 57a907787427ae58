/* Chooses the frames that a seek table points at, in bounded memory for any length. */
#ifndef CUFLAC_FLAC_WRITE_SEEK_TABLE_H
#define CUFLAC_FLAC_WRITE_SEEK_TABLE_H

#include "flac/metadata/seek_points.h"

struct seek_table_options {
    const struct seek_requests *requests;  /* with none, a point every ten seconds */
    const FLAC__StreamMetadata *cue_sheet; /* each of its indices gets a point; may be null */
    bool can_fill;                         /* false leaves only the requested placeholders */
    uint32_t rate, max_block;
    uint64_t samples;    /* the length, or 0 */
    uint64_t expected;   /* a guess at an unknown length, or 0 */
    uint32_t open_slots; /* the points to allow for an interval where there is neither */
};

/*
 * A frame gets a point if it holds a target, or a multiple of the interval. Where the length is
 * known, all are targets. Elsewhere the interval doubles whenever the slots run out.
 */
struct seek_table {
    FLAC__StreamMetadata *block; /* `used` points and then placeholders; null for no table */
    uint32_t used, slots;        /* the requested placeholders come after the slots */
    uint64_t *targets;           /* ascending */
    uint32_t target_count, next_target;
    uint64_t interval; /* 0 for none */
};

/* `table` starts as zeros, and is the caller's to clear also after a failure. */
cuflac_status cf_seek_table_plan(struct seek_table *table, const struct seek_table_options *options,
                                 struct error *error);
void cf_seek_table_clear(struct seek_table *table);

/* Takes each frame in order, as the point that it would be. */
void cf_seek_table_add_frame(struct seek_table *table, FLAC__StreamMetadata_SeekPoint frame);

/*
 * Drops the placeholders of a table without targets, and thins it to at most `points`, 1 or more.
 */
void cf_seek_table_trim(struct seek_table *table, uint32_t points);

#endif
