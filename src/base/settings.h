/* Numbered settings. Each kind of handle has a table of them, and keeps the values in a struct. */
#ifndef CUFLAC_BASE_SETTINGS_H
#define CUFLAC_BASE_SETTINGS_H

#include "base/error.h"

/* A setting accepts the values from `min` to `max`, and its initial one, which may be CUFLAC_AUTO.
 */
struct setting {
    int32_t number;
    const char *name;
    size_t offset; /* of its int64_t in the struct */
    int64_t min, max, initial;
};

/* Rows of a table, for a file that defines SETTINGS_STRUCT. A figure can only be read. */
/* clang-format off */
#define SETTING(number, field, min, max, initial) \
    {number, #number, offsetof(SETTINGS_STRUCT, field), min, max, initial}
#define FIGURE(number, field) {number, #number, offsetof(SETTINGS_STRUCT, field), 1, 0, 0}
/* clang-format on */

struct setting_table {
    const char *owner;          /* such as "a context", for messages */
    const struct setting *rows; /* ends with an empty one */
};

void cf_settings_init(const struct setting_table *table, void *values);

cuflac_status cf_settings_set(const struct setting_table *table, void *values, int32_t number,
                              int64_t value, struct error *error);
cuflac_status cf_settings_get(const struct setting_table *table, const void *values, int32_t number,
                              int64_t *value, struct error *error);

#endif
