/* Parses the specification of a picture. */
#include "cli/options/picture.h"

#include "base/digits.h"

#include <string.h>

enum {
    PICTURE_PARTS = 5
};

static bool parse_dimensions(const char *text, struct picture_option *picture)
{
    if (!read_number(&text, 0, UINT32_MAX, &picture->width) || *text++ != 'x' ||
        !read_number(&text, 0, UINT32_MAX, &picture->height) || *text++ != 'x' ||
        !read_number(&text, 0, UINT32_MAX, &picture->depth))
        return false;
    if (*text == '/') {
        text++;
        if (!read_number(&text, 0, UINT32_MAX, &picture->colors))
            return false;
    }
    return *text == '\0';
}

const char *parse_picture(char *specification, struct picture_option *picture)
{
    const char *parts[PICTURE_PARTS];
    for (size_t i = 0; i + 1 < PICTURE_PARTS; i++) {
        char *bar = strchr(specification, '|');
        if (!bar)
            return "a picture is FILE, or TYPE|MIME|DESCRIPTION|WIDTHxHEIGHTxDEPTH/COLORS|FILE";
        *bar = '\0';
        parts[i] = specification;
        specification = bar + 1;
    }
    picture->mime_type = *parts[1] ? parts[1] : NULL;
    picture->description = parts[2];
    picture->path = specification;

    const char *type = parts[0];
    if (*type && (!read_number(&type, 0, 20, &picture->type) || *type != '\0'))
        return "a picture's type is a number from 0 to 20";
    if (*parts[3] && !parse_dimensions(parts[3], picture))
        return "a picture's dimensions are WIDTHxHEIGHTxDEPTH, and then /COLORS if it has a "
               "palette";
    return NULL;
}
