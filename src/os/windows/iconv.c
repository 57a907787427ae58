/* Converts text to UTF-8 by the code pages of Windows. */
#include "os/windows/iconv.h"

#include "os/windows/win32.h"

#include <ctype.h>
#include <stdio.h>

enum {
    UTF_16LE = 1200, /* Windows has numbers for these two, but does not convert them */
    UTF_16BE = 1201,
    ISO_8859 = 28590,
    MAX_CHARACTER = 4
};

/* Without hyphens and underscores. Most others have their page's number in their name. */
static const struct {
    const char *name;
    UINT page;
} pages[] = {
    {"UTF8", CP_UTF8}, {"UTF16", UTF_16LE},  {"UTF16LE", UTF_16LE}, {"UTF16BE", UTF_16BE},
    {"SHIFTJIS", 932}, {"SJIS", 932},        {"EUCJP", 20932},      {"GBK", 936},
    {"GB2312", 936},   {"GB18030", 54936},   {"EUCKR", 949},        {"BIG5", 950},
    {"KOI8R", 20866},  {"KOI8U", 21866},     {"LATIN1", 28591},     {"LATIN2", 28592},
    {"ASCII", 20127},  {"MACINTOSH", 10000},
};

iconv_t iconv_open(const char *to, const char *from)
{
    (void)to;
    char name[16] = "", behind;
    for (size_t length = 0; *from && length + 1 < sizeof name; from++)
        if (*from != '-' && *from != '_')
            name[length++] = (char)toupper((unsigned char)*from);
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
        if (strcmp(name, pages[i].name) == 0)
            return pages[i].page;

    UINT page = 0;
    if (sscanf(name, "ISO8859%2u%c", &page, &behind) == 1)
        page += ISO_8859;
    else if (sscanf(name, "CP%5u%c", &page, &behind) != 1 &&
             sscanf(name, "WINDOWS%5u%c", &page, &behind) != 1)
        page = 0;
    errno = EINVAL;
    return IsValidCodePage(page) ? (iconv_t)page : -1;
}

/* Returns the count of UTF-16 units, or 0 unless the bytes are one whole character. */
static int widen(UINT page, const char *bytes, size_t size, wchar_t wide[2])
{
    if (page != UTF_16LE && page != UTF_16BE)
        return MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes, (int)size, wide, 2);
    memcpy(wide, bytes, size);
    for (size_t i = 0; page == UTF_16BE && i < size / 2; i++)
        wide[i] = __builtin_bswap16(wide[i]);
    return size % 2 ? 0 : (int)size / 2;
}

/* One character at a time, since Windows does not say where a text went wrong. */
size_t iconv(iconv_t page, char **from, size_t *left, char **to, size_t *room)
{
    for (size_t size = 1; from && *left > 0; size++) {
        if (size > *left || size > MAX_CHARACTER || *room == 0) {
            errno = *left < MAX_CHARACTER ? EINVAL : EILSEQ;
            return (size_t)-1;
        }
        wchar_t wide[2];
        int count = widen((UINT)page, *from, size, wide);
        int length = count == 0
                         ? 0
                         : WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, *to,
                                               (int)min(*room, 2 * MAX_CHARACTER), NULL, NULL);
        if (length > 0) {
            *from += size;
            *left -= size;
            *to += length;
            *room -= (size_t)length;
            size = 0;
        }
    }
    return 0;
}
