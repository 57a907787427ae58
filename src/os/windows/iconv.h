/* Stands in for POSIX's header, as far as base/text.c uses it: from any encoding to UTF-8. */
#ifndef CUFLAC_OS_WINDOWS_ICONV_H
#define CUFLAC_OS_WINDOWS_ICONV_H

#include <stddef.h>
#include <stdint.h>

typedef intptr_t iconv_t; /* a code page */

iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t page, char **from, size_t *left, char **to, size_t *room);

static inline void iconv_close(iconv_t page)
{
    (void)page;
}

#endif
