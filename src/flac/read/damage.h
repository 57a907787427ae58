/* What damage in a FLAC file leads to: a refusal or, when salvaging, a warning. */
#ifndef CUFLAC_FLAC_READ_DAMAGE_H
#define CUFLAC_FLAC_READ_DAMAGE_H

#include "base/error.h"

#include <stdbool.h>

enum {
    MAX_DAMAGE_WARNINGS = 10
};

struct damage {
    bool salvages;
    struct warner warner;
    uint64_t count; /* of places found so far */
};

static inline cuflac_status report_damage(struct damage *damage, const char *what,
                                          struct error *error)
{
    if (!damage->salvages)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_DAMAGED_FLAC,
                            "the file is damaged: %s", what);
    if (++damage->count <= MAX_DAMAGE_WARNINGS)
        cf_warn(&damage->warner, "the file is damaged: %s", what);
    return CUFLAC_OK;
}

#endif
