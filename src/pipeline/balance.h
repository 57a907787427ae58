/*
 * Decides which back end takes the spans that wait, by the speeds that were seen. A fast device
 * leaves the cores to reading, hashing and writing, and a slow one never holds the job up.
 */
#ifndef CUFLAC_PIPELINE_BALANCE_H
#define CUFLAC_PIPELINE_BALANCE_H

#include "pipeline/state.h"

/* Whether the back end should take the first span that waits in this direction. */
bool cf_should_take(const struct pipeline *pipeline, const struct processor *processor,
                    enum direction direction);

/* The most work that a device's batch may have, unless it is a single span. */
double cf_batch_work(const struct pipeline *pipeline, const struct processor *device,
                     enum direction direction);

/* Notes how long a run took. It `was_full` if more spans waited than it could take. */
void cf_note_pace(struct processor *processor, enum direction direction, double work,
                  double seconds, bool was_full);

#endif
