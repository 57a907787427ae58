/*
 * Converts text to UTF-8. Not through iconv, whose tables are modules that a static program or a
 * small container does not have.
 */
#include "base/text.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

enum {
    BYTE_ORDER_MARK = 0xFEFF,
    REPLACEMENT = 0xFFFD,
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    MAX_GROWTH = 3 /* one byte of Windows-1252, or one invalid byte, takes three in UTF-8 */
};

/* Windows-1252 from 0x80 to 0x9F. Its five gaps stay the control codes of Latin-1. */
static const uint16_t windows_1252[32] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};

/* The first code that needs a given number of bytes in UTF-8. */
static const uint32_t first_code[5] = {0, 0, 0x80, 0x800, 0x10000};

static bool is_character(uint32_t code)
{
    return code < HIGH_SURROGATE || (code >= 0xE000 && code <= REPLACEMENT) ||
           (code >= 0x10000 && code <= 0x10FFFF);
}

/* The length of the character, or 0 if it is not valid. `size` is at least 1. */
static size_t read_utf8(const uint8_t *bytes, size_t size, uint32_t *code)
{
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xF0 ? 4 : *code >= 0xE0 ? 3 : 2;
    if (*code < 0xC0 || *code >= 0xF8 || length > size)
        return 0;
    *code &= 0x7Fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    return *code >= first_code[length] && is_character(*code) ? length : 0;
}

bool cf_text_is_utf8(const void *data, size_t size)
{
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t code;
        length = read_utf8((const uint8_t *)data + at, size - at, &code);
        if (length == 0)
            return false;
    }
    return true;
}

static size_t read_utf16(const uint8_t *data, size_t size, bool big_endian, uint32_t *code)
{
    if (size < 2)
        return 0;
    *code = big_endian ? load_be16(data) : load_le16(data);
    if (size >= 4 && (*code & 0xFC00) == HIGH_SURROGATE) {
        uint32_t low = big_endian ? load_be16(data + 2) : load_le16(data + 2);
        if ((low & 0xFC00) == LOW_SURROGATE) {
            *code = 0x10000 + ((*code - HIGH_SURROGATE) << 10 | (low - LOW_SURROGATE));
            return 4;
        }
    }
    return is_character(*code) ? 2 : 0;
}

/* Returns the bytes taken, or 0 if the first of them starts no character. */
static size_t read_character(const uint8_t *data, size_t size, enum text_encoding encoding,
                             uint32_t *code)
{
    if (encoding == TEXT_UTF8)
        return read_utf8(data, size, code);
    if (encoding != TEXT_LATIN1)
        return read_utf16(data, size, encoding == TEXT_UTF16BE, code);
    *code = data[0] >= 0x80 && data[0] < 0xA0 ? windows_1252[data[0] - 0x80] : data[0];
    return 1;
}

static size_t write_character(char *to, uint32_t code)
{
    static const uint8_t lead[5] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = 4;
    while (code < first_code[length])
        length--;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        to[i] = (char)(0x80 | (code & 0x3F));
    to[0] = (char)(lead[length] | code);
    return length;
}

/* UTF-16 without a mark shows itself by the zero half of each space, digit and Latin letter. */
static enum text_encoding guess_encoding(const uint8_t *data, size_t size)
{
    if (size >= 3 && load_be24(data) == 0xEFBBBF)
        return TEXT_UTF8;
    while (size > 0 && data[size - 1] == 0)
        size--;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += data[i] == 0;
    if (zeros[0] + zeros[1] <= size / 64)
        return TEXT_UTF8_OR_LATIN1;
    return zeros[0] > zeros[1] ? TEXT_UTF16BE : TEXT_UTF16LE;
}

/* Gives one of the four encodings that can be read. */
static enum text_encoding settle_encoding(const uint8_t *data, size_t size,
                                          enum text_encoding encoding)
{
    if (size >= 2 &&
        (encoding == TEXT_FILE || encoding == TEXT_UTF16LE || encoding == TEXT_UTF16BE)) {
        if (load_le16(data) == BYTE_ORDER_MARK)
            return TEXT_UTF16LE;
        if (load_be16(data) == BYTE_ORDER_MARK)
            return TEXT_UTF16BE;
    }
    if (encoding == TEXT_FILE)
        encoding = guess_encoding(data, size);
    if (encoding == TEXT_UTF8_OR_LATIN1)
        return cf_text_is_utf8(data, size) ? TEXT_UTF8 : TEXT_LATIN1;
    return encoding;
}

/* `sound` is the length of what comes before the first U+FFFD that this has put in. */
static cuflac_status convert(const uint8_t *data, size_t size, enum text_encoding encoding,
                             char **text, size_t *length, size_t *sound, struct error *error)
{
    *text = size < SIZE_MAX / MAX_GROWTH ? malloc(size * MAX_GROWTH + 1) : NULL;
    if (!*text)
        return FAIL_MEMORY(error);

    encoding = settle_encoding(data, size, encoding);
    bool damaged = false;
    *length = *sound = 0;
    for (size_t at = 0, taken; at < size; at += taken) {
        uint32_t code;
        taken = read_character(data + at, size - at, encoding, &code);
        if (taken == 0) {
            damaged = true;
            code = REPLACEMENT;
            taken = encoding == TEXT_UTF8 ? 1 : 2;
        }
        if (at > 0 || code != BYTE_ORDER_MARK)
            *length += write_character(*text + *length, code);
        if (!damaged)
            *sound = *length;
    }
    (*text)[*length] = '\0';
    return CUFLAC_OK;
}

cuflac_status cf_text_to_utf8(const void *data, size_t size, enum text_encoding encoding,
                              char **text, size_t *length, struct error *error)
{
    size_t unwanted_length, sound;
    return convert(data, size, encoding, text, length ? length : &unwanted_length, &sound, error);
}

cuflac_status cf_text_load(const void *data, size_t size, char **text, struct error *error)
{
    size_t length, sound;
    TRY(convert(data, size, TEXT_FILE, text, &length, &sound, error));
    while (length > 0 && (*text)[length - 1] == '\0')
        length--;
    sound = strnlen(*text, sound);
    if (sound == length)
        return CUFLAC_OK;

    size_t line = 1;
    for (size_t i = 0; i < sound; i++)
        line += (*text)[i] == '\n';
    free(*text);
    *text = NULL;
    return FAIL(error, CUFLAC_ERROR_ARGUMENT, "line %zu is not text in UTF-8, UTF-16 or Latin-1",
                line);
}
