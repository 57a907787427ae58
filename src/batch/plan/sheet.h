/* A cue sheet as splitting needs it: where each track starts, in which file, and its tags. */
#ifndef CUFLAC_BATCH_PLAN_SHEET_H
#define CUFLAC_BATCH_PLAN_SHEET_H

#include "batch/list.h"

struct sheet_track {
    unsigned number;        /* goes on counting where the sheet's numbers start again */
    unsigned stated_number; /* the sheet's own */
    bool is_data;
    size_t file; /* where its INDEX 01 is, so that a gap belongs to the track before */
    struct position start;
    struct blocks tags; /* those in which it differs from the album */
    uint64_t name_hash; /* for the caller to fill in */
};

struct sheet_file {
    char *name;                 /* as the sheet spells it */
    bool is_binary, big_endian; /* the sheet calls it a disc's sectors, with no header */
    const char *path;           /* for the caller to fill in */
};

/* All zero is an empty one. Audio before the first track is a track 0. */
struct sheet {
    struct blocks tags;
    struct sheet_track *tracks;
    struct sheet_file *files; /* at least one */
    size_t track_count, file_count;
    bool is_of_tracks; /* each file is one whole track already */

    /* For the caller to fill in. */
    const char *path;
    struct notice problem; /* that has yet to be reported */
};

/*
 * Each fills an empty sheet, which the caller clears also after a failure. `charset` may be null,
 * for the locale's encoding.
 */
cuflac_status cf_sheet_parse(struct sheet *sheet, struct view bytes, const char *charset,
                             struct error *error);
cuflac_status cf_sheet_read(struct sheet *sheet, const char *path, const char *charset,
                            struct error *error);

/* From the tag CUESHEET, or else the block. It stays empty unless that divides this very file. */
cuflac_status cf_sheet_from_input(struct sheet *sheet, const struct input_info *info,
                                  const char *charset, struct error *error);

void cf_sheet_clear(struct sheet *sheet);

/* Adds the tags of a track and gives their count. Then adds those of the album that it lacks. */
cuflac_status cf_sheet_tags(const struct sheet *sheet, const struct sheet_track *track,
                            struct blocks *tags, uint32_t *own_count, struct error *error);

#endif
