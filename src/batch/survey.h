/* What must be known of a batch's files together, before any of them is touched. */
#ifndef CUFLAC_BATCH_SURVEY_H
#define CUFLAC_BATCH_SURVEY_H

#include "batch/batch.h"
#include "batch/decide.h"

/* Finds each entry's size, and those that would get in each other's way. Changes no file. */
cuflac_status cf_survey(cuflac_batch *batch);

/* What a surveyed entry counts for in the progress. */
static inline uint64_t bytes_to_read(const struct entry *entry,
                                     const struct file_settings *settings)
{
    struct facts facts = {.is_current = entry->is_current};
    return !entry->verdict.message && cf_decide(settings, &facts).action == ACTION_LOOK
               ? entry->size
               : 0;
}

#endif
