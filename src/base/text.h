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

/* Adds a name to a list for a message: each name once, and "..." for those that do not fit. */
void cf_text_list(char *list, size_t size, const char *name);

struct text {
    char *string;        /* terminated UTF-8, with no byte order mark. The caller frees it */
    size_t length;       /* counts past any nulls within */
    size_t valid_length; /* up to the first stand-in for bytes that were invalid, if any */
    bool is_guess;       /* no charset was named, and it was read as Windows-1252 */
};

/*
 * A byte order mark decides the encoding, and otherwise `charset` does. With neither, the text is
 * UTF-16 or UTF-8 if it looks like that, and else Windows-1252. Invalid bytes are no failure.
 */
cuflac_status cf_text_convert(struct view bytes, const char *charset, struct text *text,
                              struct error *error);

/*
 * The same for the bytes of a text file, of which nothing may be lost. What is invalid, or a null
 * before the end, is CUFLAC_ERROR_ARGUMENT with a message that starts with the line's number.
 */
cuflac_status cf_text_load(const void *data, size_t size, const char *charset, char **string,
                           struct error *error);

#endif
