/* When a device starts, the threads that feed it, and what happens when it fails. */
#ifndef CUFLAC_PIPELINE_DEVICES_H
#define CUFLAC_PIPELINE_DEVICES_H

#include "pipeline/state.h"

/* Opens each device that is still untried, on a thread of its own. */
void cf_devices_start(struct pipeline *pipeline);

/* Adds coming work to `total`, and starts the devices once there is enough to repay that. */
void cf_devices_consider(struct pipeline *pipeline, double *total, const struct span_shape *shape,
                         uint64_t samples);

/* After a span from the device had to be done again. Lets go of the lock to warn. */
void cf_device_distrust(struct pipeline *pipeline, struct processor *device);

#endif
