/* Reads and writes digits, whatever the locale of the program that hosts the library. */
#ifndef CUFLAC_BASE_DIGITS_H
#define CUFLAC_BASE_DIGITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Reads digits, and moves `text` past them. False if there are none, or the value is over `max`. */
static inline bool read_integer(const char **text, uint64_t max, uint64_t *value)
{
    const char *start = *text;
    for (*value = 0; is_digit(**text); ++*text) {
        uint64_t digit = (uint64_t)(**text - '0');
        if (*value > max / 10 || digit > max - *value * 10)
            return false;
        *value = *value * 10 + digit;
    }
    return *text > start;
}

/* The same for a value from `min` to `max`, neither of which is negative. */
static inline bool read_number(const char **text, int64_t min, int64_t max, int64_t *value)
{
    uint64_t digits;
    bool valid = read_integer(text, (uint64_t)max, &digits);
    *value = (int64_t)digits;
    return valid && *value >= min;
}

/* The same for "9", "9.5" or ".5". One division rounds as strtod does, up to 15 digits. */
static inline bool read_decimal(const char **text, double *value)
{
    double digits = 0, scale = 1;
    int count = 0;
    for (; is_digit(**text); ++*text, count++)
        digits = digits * 10 + (**text - '0');
    if (**text == '.')
        for (++*text; is_digit(**text); ++*text, count++) {
            digits = digits * 10 + (**text - '0');
            scale *= 10;
        }
    *value = digits / scale;
    return count > 0 && count <= 30;
}

/* Writes two lower-case digits for each byte, and then a null. */
static inline void write_hexadecimal(char *text, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < 2 * size; i++)
        text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    text[2 * size] = '\0';
}

#endif
