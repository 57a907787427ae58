/* flac's specification of a picture. */
#ifndef CUFLAC_CLI_OPTIONS_PICTURE_H
#define CUFLAC_CLI_OPTIONS_PICTURE_H

#include <stdint.h>

struct picture_option {
    int64_t type, width, height, depth, colors;
    const char *mime_type, *description, *path;
};

/*
 * Cuts TYPE|MIME|DESCRIPTION|DIMENSIONS|FILE into its parts, in place. An empty number leaves the
 * picture's as it is. Returns what is wrong, or null.
 */
const char *parse_picture(char *specification, struct picture_option *picture);

#endif
