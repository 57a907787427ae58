/* What the user's terminal and locale are like. */
#ifndef CUFLAC_OS_TERMINAL_H
#define CUFLAC_OS_TERMINAL_H

#include "os/file.h"

#include <stdio.h>

/* The width of a terminal on which a line can be erased and drawn again. 0 for any other file. */
int cf_terminal_columns(file_handle file);

/* Erases the line on such a terminal, and goes back to its start. */
void cf_terminal_erase_line(FILE *terminal);

/* Writes one character of UTF-8 to any stream, so that a terminal shows it. */
void cf_put_character(FILE *stream, const char *bytes, size_t size);

struct charset {
    char name[64]; /* as iconv knows it */
};

/* The encoding of the user's locale, which on Windows is the ANSI code page. */
struct charset cf_locale_charset(void);

#endif
