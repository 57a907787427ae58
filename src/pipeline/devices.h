/* When the device starts, the threads that feed it, and what happens when it fails. */
#ifndef CUFLAC_PIPELINE_DEVICES_H
#define CUFLAC_PIPELINE_DEVICES_H

#include "pipeline/state.h"

/* Opens the device on a thread of its own, if it is still untried. */
void cf_device_start(struct pipeline *pipeline);

/* Adds coming work to `total`, and starts the device once there is enough to repay that. */
void cf_device_consider(struct pipeline *pipeline, double *total, const struct span_shape *shape,
                        uint64_t samples);

/* After the device has got a span wrong. Lets go of the lock to warn. */
void cf_device_distrust(struct pipeline *pipeline);

#endif
