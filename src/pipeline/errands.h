/* Hands errands to the pipeline's threads, and waits for them. */
#ifndef CUFLAC_PIPELINE_ERRANDS_H
#define CUFLAC_PIPELINE_ERRANDS_H

#include "pipeline/errand.h"

struct pipeline;

/* How many errands one stream should keep going. 0 if its caller had better do the work itself. */
uint32_t cf_errands_useful(struct pipeline *pipeline);

/* An errand that has been started must be ended, by the same thread. */
cuflac_status cf_errand_start(struct pipeline *pipeline, struct errand *errand,
                              struct error *error);

/* Waits until it has run. One that is not needed is dropped instead, if it has not begun. */
void cf_errand_end(struct pipeline *pipeline, struct errand *errand, bool is_needed);

#endif
