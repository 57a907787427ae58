/* A cue sheet as splitting needs it: where each track starts, in which file, and its tags. */
#ifndef CUFLAC_BATCH_PLAN_SHEET_H
#define CUFLAC_BATCH_PLAN_SHEET_H

#include "batch/range.h"

struct sheet_track {
    unsigned number;
    bool is_data;
    size_t file; /* where its INDEX 01 is, so that a gap belongs to the track before */
    struct position start;
    struct blocks tags; /* its own, and not yet the album's */
};

struct sheet_file {
    char *name;       /* as the sheet spells it */
    const char *path; /* for the caller to fill in */
};

/* All zero is an empty one. Audio before the first track is a track 0. */
struct sheet {
    const char *path; /* for the caller to fill in */
    struct blocks tags;
    struct sheet_track *tracks;
    struct sheet_file *files; /* at least one */
    size_t track_count, file_count;
};

/* Each fills an empty sheet, which the caller clears also after a failure. */
cuflac_status cf_sheet_parse(struct sheet *sheet, struct view bytes, const char *charset,
                             struct error *error);
cuflac_status cf_sheet_read(struct sheet *sheet, const char *path, const char *charset,
                            struct error *error);

/* From the tag CUESHEET, or else the block. It stays empty unless that divides this very file. */
cuflac_status cf_sheet_from_input(struct sheet *sheet, const struct input_info *info,
                                  struct error *error);

void cf_sheet_clear(struct sheet *sheet);

/* Adds the tags of a track, and then those of the album that it lacks. */
cuflac_status cf_sheet_tags(const struct sheet *sheet, const struct sheet_track *track,
                            struct blocks *tags, struct error *error);

#endif
