/* Chooses the frames that a seek table points at, in bounded memory for any length. */
#ifndef CUFLAC_FLAC_WRITE_SEEK_TABLE_H
#define CUFLAC_FLAC_WRITE_SEEK_TABLE_H

#include "flac/write/options.h"

/*
 * A frame gets a point if it holds a target sample, or a multiple of the interval. With a known
 * length, every point is planned as a target. Otherwise the interval doubles when the table is
 * full.
 */
struct seek_table {
    FLAC__StreamMetadata_SeekPoint *points; /* null for no table */
    uint32_t used, slots;                   /* the points so far, and the most */
    uint32_t count;                         /* in the block, where placeholders follow the points */
    uint64_t *targets;                      /* ascending */
    uint32_t target_count, next_target;
    uint64_t interval;  /* 0 for none */
    bool is_in_padding; /* it stays out of the header until its size is known */
};

/*
 * `blocks` may have a cue sheet. If the length is unknown and no points were asked for, the table
 * gets `padding_points` from the padding. `table` starts as zeros, and is the caller's to clear
 * also after a failure.
 */
cuflac_status cf_seek_table_plan(struct seek_table *table, const struct muxer_options *options,
                                 const struct blocks *blocks, uint32_t padding_points,
                                 struct error *error);
void cf_seek_table_clear(struct seek_table *table);

/* Writes the block, with its header. */
void cf_seek_table_serialise(const struct seek_table *table, uint8_t *to);

/* Call this for each frame in order, with a seek point that describes it. */
void cf_seek_table_add_frame(struct seek_table *table, FLAC__StreamMetadata_SeekPoint frame);

/* For a table in the padding: drops the placeholders, and keeps at most `points`, which is not 0.
 */
void cf_seek_table_trim(struct seek_table *table, uint32_t points);

#endif
