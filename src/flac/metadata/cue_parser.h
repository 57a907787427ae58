/*
 * Parses a cue sheet into a tree, and checks only its syntax. Its two users add rules of their own:
 * cue_sheet.c makes FLAC's CUESHEET block of it, and the batch makes tracks.
 */
#ifndef CUFLAC_FLAC_METADATA_CUE_PARSER_H
#define CUFLAC_FLAC_METADATA_CUE_PARSER_H

#include "base/error.h"
#include "base/view.h"

enum {
    SECTORS_PER_SECOND = 75,
    MAX_CUE_TRACKS = 999
};

/* TITLE, PERFORMER, SONGWRITER, CATALOG or ISRC, or a remark, whose name is its first word. */
struct cue_field {
    size_t line;
    bool is_remark;
    char *name, *value; /* a remark's name keeps its letter case */
};

struct cue_fields {
    struct cue_field *items;
    size_t count;
};

struct cue_index {
    size_t line, file;
    unsigned number;

    /* At most one of these is not zero. flac has the last two for audio that is not from a CD. */
    uint64_t sectors; /* from MM:SS:FF or MM:SS */
    uint64_t samples;
    double seconds; /* from MM:SS.SS */
};

struct cue_track {
    size_t line;
    unsigned number;
    char type[16]; /* in upper case */
    bool has_pre_emphasis;
    struct cue_fields fields;
    struct cue_index *indices;
    size_t index_count;
};

struct cue_file {
    size_t line;
    char *name;
    char type[16]; /* in upper case, and perhaps empty */
};

struct cue {
    struct cue_fields fields; /* the album's */
    struct cue_file *files;   /* perhaps none */
    struct cue_track *tracks; /* at least one */
    size_t file_count, track_count;
};

/* `text` is UTF-8. The caller clears the tree, also after a failure. */
cuflac_status cf_cue_parse(const char *text, struct cue *cue, struct error *error);
void cf_cue_clear(struct cue *cue);

#define CUE_REFUSE(line, error, ...)                                                               \
    (cf_error_set(error, CUFLAC_ERROR_ARGUMENT, 0, __VA_ARGS__),                                   \
     FAIL(error, CUFLAC_ERROR_ARGUMENT, "cue sheet line %zu: %s", line, (error)->message))

#endif
