/* Text in any encoding becomes UTF-8 through iconv. */
#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_GROWTH = 4 /* no byte makes more than one character of UTF-8 in the usual encodings */
};

static const char utf8[] = "UTF-8";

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

bool cf_text_list(char *list, size_t size, const char *name)
{
    size_t used = strlen(list), room = size - used;
    /* A name from a file may be huge and come many times, so no more of it is read than can fit. */
    name = !*name ? "something with no name" : strnlen(name, size) < size ? name : "...";
    if (is_listed(list, name) || is_listed(list, "..."))
        return false;
    snprintf(list + used, room, "%s%s", used > 0 ? ", " : "",
             strlen(name) + sizeof ", , ..." <= room ? name : "...");
    return true;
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

/* Whether there is a null before the padding at the end, as there is in UTF-16. */
static bool has_inner_null(struct view bytes)
{
    return !view_is_null(view_after(bytes, view_to_null(bytes).size));
}

cuflac_status cf_text_convert(struct view bytes, const char *declared, const char *otherwise,
                              struct text *text, struct error *error)
{
    const char *marked = take_mark(&bytes);
    *text = (struct text){.charset = marked ? marked : declared};
    if (!text->charset) {
        text->is_undeclared = !cf_text_is_utf8(bytes.data, bytes.size) || has_inner_null(bytes);
        text->charset = text->is_undeclared ? otherwise : utf8;
    }
    iconv_t converter = iconv_open(utf8, text->charset);
    if ((intptr_t)converter == -1)
        return errno == EINVAL ? FAIL(error, CUFLAC_ERROR_ARGUMENT,
                                      "the system's iconv knows no encoding '%.64s'", text->charset)
                               : FAIL_MEMORY(error);
    size_t left = bytes.size, room = MAX_GROWTH * left;
    char *from = (char *)bytes.data, *to = text->string = calloc(room + 1, 1);
    if (to && left > 0) {
        text->is_cut = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno == EINVAL;
        iconv(converter, NULL, NULL, &to, &room); /* a letter may be waiting for its accent */
    }
    iconv_close(converter);
    if (!to)
        return FAIL_MEMORY(error);

    /* iconv lets through a few codes that are not characters. */
    size_t length = (size_t)(to - text->string);
    text->length = valid_length(text->string, length);
    text->string[text->length] = '\0';
    text->is_whole = left == 0 && text->length == length;
    return CUFLAC_OK;
}

cuflac_status cf_text_check_charset(const char *charset, struct error *error)
{
    struct text text;
    TRY(cf_text_convert(view_of_string(""), charset, NULL, &text, error));
    free(text.string);
    return CUFLAC_OK;
}

static size_t count_lines(const char *text)
{
    char line_end = strchr(text, '\n') ? '\n' : '\r';
    size_t count = 1;
    for (; *text; text++)
        count += *text == line_end;
    return count;
}

cuflac_status cf_text_load(const void *data, size_t size, const char *charset, char **string,
                           struct error *error)
{
    struct text text;
    *string = NULL;
    TRY(cf_text_convert((struct view){size ? data : "", size}, NULL, charset, &text, error));
    bool has_null = has_inner_null((struct view){(uint8_t *)text.string, text.length});
    if (text.is_whole && !has_null) {
        *string = text.string;
        return CUFLAC_OK;
    }
    size_t line = count_lines(text.string);
    free(text.string);
    return FAIL_BECAUSE(error, CUFLAC_ERROR_ARGUMENT,
                        text.is_undeclared ? CUFLAC_CAUSE_CHARSET : CUFLAC_CAUSE_OTHER,
                        "line %zu is not valid text in %s%s", line, text.charset,
                        has_null ? ": it has a null byte" : "");
}
