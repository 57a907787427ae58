/* Escapes what a terminal would obey, or a JSON parser refuse. */
#include "cli/report/text.h"

#include <stdint.h>

/* The length of the character at `text`, or 0 if it is not valid UTF-8. */
static int decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first = (unsigned char)*text;
    int length = first < 0x80 ? 1 : first < 0xC0 ? 0 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    *code = length > 1 ? first & (0xFFU >> length) : first;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3F);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

/* The C0 and C1 controls, the line separators, and the marks that reorder a line. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

bool text_is_utf8(const char *text)
{
    uint32_t code;
    for (int length; *text; text += length)
        if ((length = decode(text, &code)) == 0)
            return false;
    return true;
}

void text_print(FILE *file, const char *text)
{
    while (*text) {
        uint32_t code;
        int length = decode(text, &code);
        if (length == 0 || is_control(code)) {
            fprintf(file, "\\x%02x", (unsigned char)*text++);
        } else {
            fwrite(text, 1, (size_t)length, file);
            text += length;
        }
    }
}

void text_print_json(FILE *file, const char *text)
{
    if (!text) {
        fputs("null", file);
        return;
    }
    fputc('"', file);
    while (*text) {
        uint32_t code;
        int length = decode(text, &code);
        if (length == 0)
            fputs("\\ufffd", file);
        else if (is_control(code))
            fprintf(file, "\\u%04x", (unsigned)code);
        else if (code == '"' || code == '\\')
            fprintf(file, "\\%c", *text);
        else
            fwrite(text, 1, (size_t)length, file);
        text += length ? length : 1;
    }
    fputc('"', file);
}
