/* Checks UTF-8, and converts to it. A `charset` is an encoding's name, as iconv knows it. */
#ifndef CUFLAC_BASE_TEXT_H
#define CUFLAC_BASE_TEXT_H

#include "base/error.h"
#include "base/view.h"

/* Reads one character of UTF-8, and gives its length: 0 if it is invalid. `size` is at least 1. */
size_t cf_text_decode(const void *data, size_t size, uint32_t *code);

/* Like libFLAC, this also refuses U+FFFE and U+FFFF. */
bool cf_text_is_utf8(const void *data, size_t size);

/* Only ASCII letters have a case here, whatever the locale. */
static inline char upper_case(char letter)
{
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

bool cf_text_equal_ignoring_case(const char *a, const char *b);

/* A terminated copy of so many bytes, which the caller frees. Null if there is no memory. */
char *cf_text_copy(const void *data, size_t size);

/*
 * Adds a name to a list for a message, with "..." for those that do not fit. False if the list
 * already has the name, or is full.
 */
bool cf_text_list(char *list, size_t size, const char *name);

/* The bytes in a string's terminator. `charset` may be null. */
static inline size_t cf_text_unit(const char *charset)
{
    return charset && strncmp(charset, "UTF-16", 6) == 0 ? 2 : 1;
}

struct text {
    char *string;        /* UTF-8, up to the first invalid byte. The caller frees it */
    size_t length;       /* in bytes, including any nulls within the text */
    const char *charset; /* that it was read in */
    bool is_whole;       /* no byte was invalid */
    bool is_cut;         /* the bytes end within a character */
    bool is_undeclared;  /* it declared no encoding and was not UTF-8, so `otherwise` applied */
};

/*
 * Text is in the encoding that a byte order mark declares, or else in `declared` unless that is
 * null, or else in UTF-8 if it is valid as that, or else in `otherwise`. Nothing is detected.
 */
cuflac_status cf_text_convert(struct view bytes, const char *declared, const char *otherwise,
                              struct text *text, struct error *error);

/*
 * Converts the bytes of a text file, for which `charset` is the last resort. An invalid byte, or a
 * null before the end, is CUFLAC_ERROR_ARGUMENT with a message that starts with the line's number.
 */
cuflac_status cf_text_load(const void *data, size_t size, const char *charset, char **string,
                           struct error *error);

/* Fails unless iconv knows the encoding. */
cuflac_status cf_text_check_charset(const char *charset, struct error *error);

#endif
