/* What damage in a FLAC file leads to: a refusal or, when salvaging, a warning. */
#ifndef CUFLAC_FLAC_READ_DAMAGE_H
#define CUFLAC_FLAC_READ_DAMAGE_H

#include "base/error.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    MAX_DAMAGE_WARNINGS = 10
};

struct damage {
    bool salvages;
    bool is_passed_over; /* for now it is no reason to fail, as on the way to a seek's sample */
    struct warner warner;
    uint64_t count; /* of places found so far */

    /*
     * Damage to Ogg's pages is found while reading ahead. It waits here, with its offset in the
     * native stream, until the audio before it has been given.
     */
    const char *waiting; /* or null */
    uint64_t waiting_offset;
};

static inline cuflac_status report_damage(struct damage *damage, const char *what,
                                          struct error *error)
{
    damage->waiting = NULL;
    if (!damage->salvages && !damage->is_passed_over)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_DAMAGED_FLAC,
                            "the file is damaged: %s", what);
    if (++damage->count <= MAX_DAMAGE_WARNINGS && damage->salvages)
        cf_warn(&damage->warner, "the file is damaged: %s", what);
    return CUFLAC_OK;
}

static inline cuflac_status report_damage_at(struct damage *damage, const char *what,
                                             uint64_t sample, struct error *error)
{
    char text[128];
    snprintf(text, sizeof text, "%s at sample %" PRIu64, what, sample);
    return report_damage(damage, text, error);
}

#endif
