/*
 * Decides which back end takes the spans that wait, by the speeds that were seen. A fast device
 * leaves the cores to reading, hashing and writing, and a slow one never holds the job up.
 */
#ifndef CUFLAC_PIPELINE_BALANCE_H
#define CUFLAC_PIPELINE_BALANCE_H

#include "pipeline/state.h"

/* Whether the CPU should take the first span that waits for this activity. */
bool cf_cpu_should_take(const struct pipeline *pipeline, enum activity activity);

/* What the device should take a batch of now, or ACTIVITIES for nothing. */
enum activity cf_device_next_activity(const struct pipeline *pipeline);

/* The most work that the device's batch may have, unless it is a single span. */
double cf_batch_work(const struct pipeline *pipeline, enum activity activity);

/* Notes how long a run took. It `was_full` if more spans waited than it could take. */
void cf_note_pace(struct processor *processor, enum activity activity, double work, double seconds,
                  bool was_full);

#endif
