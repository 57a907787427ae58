/* Prints text that came from a user or a file, so that it stays text. */
#ifndef CUFLAC_CLI_REPORT_TEXT_H
#define CUFLAC_CLI_REPORT_TEXT_H

#include <stdio.h>

/* For a terminal: each byte of a control character, or of invalid UTF-8, appears as \xNN. */
void text_print(FILE *file, const char *text);

/* As a JSON string, or null. Each byte of invalid UTF-8 becomes U+FFFD. */
void text_print_json(FILE *file, const char *text);

#endif
