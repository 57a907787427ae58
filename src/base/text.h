/* Checks UTF-8, and converts to it from the encodings that tags and text files come in. */
#ifndef CUFLAC_BASE_TEXT_H
#define CUFLAC_BASE_TEXT_H

#include "base/error.h"

#include <stdbool.h>

enum text_encoding {
    TEXT_UTF8,
    TEXT_LATIN1, /* read as Windows-1252, which is what software means by it */
    TEXT_UTF16LE,
    TEXT_UTF16BE,
    TEXT_UTF8_OR_LATIN1, /* UTF-8 if all of it is valid as that */
    TEXT_FILE            /* unknown, as in a file that a person saved: any of the above */
};

/* Like libFLAC, this refuses U+FFFE and U+FFFF. */
bool cf_text_is_utf8(const void *data, size_t size);

/*
 * Makes a terminated UTF-8 string, which the caller frees. A leading byte order mark is dropped,
 * and in UTF-16 it overrules the stated order. What is invalid becomes U+FFFD, so only the
 * allocation can fail. Nulls within are kept, and `length`, which may be null, counts past them.
 */
cuflac_status cf_text_to_utf8(const void *data, size_t size, enum text_encoding encoding,
                              char **text, size_t *length, struct error *error);

/*
 * The same for the bytes of a text file, of which nothing may be lost. What is invalid, or a null
 * before the end, is CUFLAC_ERROR_ARGUMENT with a message that starts with the line's number.
 */
cuflac_status cf_text_load(const void *data, size_t size, char **text, struct error *error);

#endif
