/* The lines, words and times of a cue sheet. */
#ifndef CUFLAC_FLAC_METADATA_CUE_TEXT_H
#define CUFLAC_FLAC_METADATA_CUE_TEXT_H

#include "base/text.h"

enum {
    SECTORS_PER_SECOND = 75,
    MAX_MINUTES = 1 << 24 /* keeps any time, at any rate, far within 64 bits */
};

struct cue_text {
    const char *at; /* within the line, of which `word` is the last that was read */
    size_t line;    /* from 1 */
    char word[160];
};

#define CUE_REFUSE(text, error, ...)                                                               \
    (cf_error_set(error, CUFLAC_ERROR_ARGUMENT, 0, __VA_ARGS__),                                   \
     FAIL(error, CUFLAC_ERROR_ARGUMENT, "cue sheet line %zu: %.450s", (text)->line,                \
          (error)->message))

/* As cf_text_load. */
cuflac_status cf_cue_convert(struct view bytes, const char *charset, char **text,
                             struct error *error);

/* False at the end of the text. */
bool cf_cue_next_line(struct cue_text *text);

/* Reads a word, without quotes and in upper case. At the end of the line it is empty. */
const char *cf_cue_word(struct cue_text *text);
bool cf_cue_integer(struct cue_text *text, uint64_t max, uint64_t *value);

/* Takes a word as MM:SS:FF. */
bool cf_cue_sectors(const char *word, uint64_t *sectors);

#endif
