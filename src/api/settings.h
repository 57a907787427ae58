/* The numbered settings of contexts and encoders: their ranges and defaults. */
#ifndef CUFLAC_API_SETTINGS_H
#define CUFLAC_API_SETTINGS_H

#include "base/error.h"

enum setting_owner {
    CONTEXT_SETTINGS,
    ENCODER_SETTINGS
};

/* Each value is at the index of its setting's number. Among them are the figures of a stream. */
struct setting_values {
    enum setting_owner owner;
    int64_t of[CUFLAC_CPU_FRAMES + 1];
};

struct setting_values cf_setting_defaults(enum setting_owner owner);

cuflac_status cf_setting_set(struct setting_values *values, int32_t number, int64_t value,
                             struct error *error);
cuflac_status cf_setting_get(const struct setting_values *values, int32_t number, int64_t *value,
                             struct error *error);

#endif
