/* Escapes what a terminal would obey, or a JSON parser refuse. */
#include "cli/report/text.h"

#include "base/text.h"
#include "os/terminal.h"

/* The C0 and C1 controls, the line separators, and the marks that reorder a line. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_print(FILE *file, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code;
        size_t length = cf_text_decode(text, (size_t)(end - text), &code);
        if (length == 0 || is_control(code)) {
            fprintf(file, "\\x%02x", (unsigned char)*text++);
        } else {
            cf_put_character(file, text, length);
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
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code;
        size_t length = cf_text_decode(text, (size_t)(end - text), &code);
        if (length == 0)
            fputs("\\ufffd", file);
        else if (is_control(code))
            fprintf(file, "\\u%04x", (unsigned)code);
        else if (code == '"' || code == '\\')
            fprintf(file, "\\%c", *text);
        else
            cf_put_character(file, text, length);
        text += length ? length : 1;
    }
    fputc('"', file);
}
