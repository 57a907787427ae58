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
    uint32_t open_slots; /* the number of points if there is no length and no guess */
};

/*
 * A frame gets a point if it holds a target sample, or a multiple of the interval. With a known
 * length, every point is planned as a target. Otherwise the interval doubles when the table is
 * full.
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

/* Call this for each frame in order, with a seek point that describes it. */
void cf_seek_table_add_frame(struct seek_table *table, FLAC__StreamMetadata_SeekPoint frame);

/*
 * For a table without targets: drops the placeholders, and keeps at most `points`, which must not
 * be 0.
 */
void cf_seek_table_trim(struct seek_table *table, uint32_t points);

#endif
