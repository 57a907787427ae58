/* Reads the numbers in arguments. */
#ifndef CUFLAC_CLI_OPTIONS_NUMBER_H
#define CUFLAC_CLI_OPTIONS_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* Reads a number from `min` to `max` at `text`, and moves `text` past it. */
static inline bool read_number(const char **text, int64_t min, int64_t max, int64_t *value)
{
    const char *start = *text;
    for (*value = 0; **text >= '0' && **text <= '9'; ++*text) {
        int digit = **text - '0';
        if (*value > max / 10 || *value * 10 > max - digit)
            return false;
        *value = *value * 10 + digit;
    }
    return *text > start && *value >= min;
}

#endif
