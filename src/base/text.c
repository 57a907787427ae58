/* Text in any encoding becomes UTF-8 through iconv. */
#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_GROWTH = 4 /* no byte makes more than one character of UTF-8 in the usual encodings */
};

static const char utf8[] = "UTF-8", last_resort[] = "WINDOWS-1252";

size_t cf_text_decode(const void *data, size_t size, uint32_t *code)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = data;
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
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least_of_length[length] || *code > 0x10FFFF || is_surrogate ? 0 : length;
}

static size_t valid_length(const char *text, size_t size)
{
    size_t at = 0;
    for (size_t length; at < size; at += length) {
        uint32_t code;
        length = cf_text_decode(text + at, size - at, &code);
        if (length == 0 || code == 0xFFFE || code == 0xFFFF)
            break;
    }
    return at;
}

bool cf_text_is_utf8(const void *data, size_t size)
{
    return valid_length(data, size) == size;
}

bool cf_text_equal_ignoring_case(const char *a, const char *b)
{
    for (; *a && upper_case(*a) == upper_case(*b); a++)
        b++;
    return *a == *b;
}

char *cf_text_copy(const void *data, size_t size)
{
    char *copy = calloc(size + 1, 1);
    return copy && size > 0 ? memcpy(copy, data, size) : copy;
}

static bool is_listed(const char *list, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)) != NULL; at++)
        if ((at == list || (at - list >= 2 && at[-2] == ',')) && (!at[length] || at[length] == ','))
            return true;
    return false;
}

void cf_text_list(char *list, size_t size, const char *name)
{
    size_t used = strlen(list), room = size - used;
    name = *name ? name : "something with no name";
    if (!is_listed(list, name) && !is_listed(list, "..."))
        snprintf(list + used, room, "%s%s", used > 0 ? ", " : "",
                 strlen(name) + sizeof ", , ..." <= room ? name : "...");
}

/* Takes a byte order mark off the bytes, and gives the encoding that it declares, or null. */
static const char *take_mark(struct view *bytes)
{
    static const char *const marks[][2] = {
        {"\xEF\xBB\xBF", utf8}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        if (view_matches(*bytes, marks[i][0])) {
            *bytes = view_after(*bytes, strlen(marks[i][0]));
            return marks[i][1];
        }
    }
    return NULL;
}

/*
 * The encoding of text for which none is named. Other encodings are for the user to name, not for
 * this to detect. UTF-16 shows itself by nulls, and by the upper halves of alphabetic scripts'
 * letters, which are below any byte of 8-bit text.
 */
static const char *default_charset(struct view bytes)
{
    size_t upper_halves[2] = {0, 0};
    while (bytes.size > 0 && bytes.data[bytes.size - 1] == 0)
        bytes.size--;
    for (size_t i = 0; i < bytes.size; i++)
        upper_halves[i % 2] += bytes.data[i] < '\t';
    if (view_to_null(bytes).size < bytes.size && upper_halves[0] + upper_halves[1] > bytes.size / 4)
        return upper_halves[0] > upper_halves[1] ? "UTF-16BE" : "UTF-16LE";
    return cf_text_is_utf8(bytes.data, bytes.size) ? utf8 : last_resort;
}

/* Puts a stand-in for the invalid unit at `from`, and moves both ends on. */
static void replace_invalid(const char *charset, char **from, size_t *left, char **to,
                            struct text *text)
{
    if (text->is_guess) {
        /* The five gaps of Windows-1252 are the control codes of Latin-1, as in Windows itself. */
        *(*to)++ = '\xC2';
        *(*to)++ = **from;
    } else {
        if (text->valid_length == SIZE_MAX)
            text->valid_length = (size_t)(*to - text->string);
        for (const char *byte = "\xEF\xBF\xBD"; *byte; byte++)
            *(*to)++ = *byte;
    }
    size_t unit = strncmp(charset, "UTF-16", 6) == 0 && *left > 1 ? 2 : 1;
    *from += unit;
    *left -= unit;
}

static cuflac_status run_iconv(struct view bytes, const char *charset, struct text *text,
                               struct error *error)
{
    iconv_t converter = iconv_open(utf8, charset);
    if ((intptr_t)converter == -1)
        return errno == EINVAL ? FAIL(error, CUFLAC_ERROR_ARGUMENT,
                                      "the system's iconv knows no encoding '%.64s'", charset)
                               : FAIL_MEMORY(error);
    size_t left = bytes.size, capacity = MAX_GROWTH * left;
    char *from = (char *)bytes.data, *to = text->string = calloc(left + 2, MAX_GROWTH);
    while (to && left > 0 && to <= text->string + capacity) {
        size_t room = (size_t)(text->string + capacity - to);
        if (iconv(converter, &from, &left, &to, &room) == (size_t)-1)
            replace_invalid(charset, &from, &left, &to, text);
        else /* some encodings hold a letter back, in case an accent follows */
            iconv(converter, NULL, NULL, &to, &room);
    }
    iconv_close(converter);
    text->length = to ? (size_t)(to - text->string) : 0;
    return CUFLAC_OK;
}

cuflac_status cf_text_convert(struct view bytes, const char *charset, struct text *text,
                              struct error *error)
{
    const char *declared = take_mark(&bytes);
    charset = declared ? declared : charset ? charset : default_charset(bytes);
    *text = (struct text){
        .length = bytes.size, .valid_length = SIZE_MAX, .is_guess = charset == last_resort};
    if (strcmp(charset, utf8) == 0 && cf_text_is_utf8(bytes.data, bytes.size))
        text->string = cf_text_copy(bytes.data, bytes.size);
    else
        TRY(run_iconv(bytes, charset, text, error));
    if (!text->string)
        return FAIL_MEMORY(error);

    /* iconv lets through a few codes that are not characters. */
    for (size_t at = 0;; text->string[at++] = '?') {
        at += valid_length(text->string + at, text->length - at);
        text->valid_length = at < text->valid_length ? at : text->valid_length;
        if (at == text->length)
            return CUFLAC_OK;
    }
}

cuflac_status cf_text_load(const void *data, size_t size, const char *charset, char **string,
                           struct error *error)
{
    struct text text;
    *string = NULL;
    TRY(cf_text_convert((struct view){size ? data : "", size}, charset, &text, error));
    size_t end = strlen(text.string), line = 1;
    bool has_null = !view_is_null((struct view){(uint8_t *)text.string + end, text.length - end});
    if (!has_null && text.valid_length == text.length) {
        *string = text.string;
        return CUFLAC_OK;
    }
    for (size_t i = 0; i < end && i < text.valid_length; i++)
        line += text.string[i] == '\n';
    free(text.string);
    return FAIL(error, CUFLAC_ERROR_ARGUMENT, "line %zu is not text: it has %s", line,
                end < text.valid_length ? "a null byte" : "bytes that are invalid in its encoding");
}
