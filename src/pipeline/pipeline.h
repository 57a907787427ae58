/*
 * The pipeline turns the PCM of any number of streams into verified frames, and frames into PCM.
 * Its threads hash, search, pack, verify and decode. Each stream's own caller does the reading and
 * the writing: see encoding.h and decoding.h.
 */
#ifndef CUFLAC_PIPELINE_PIPELINE_H
#define CUFLAC_PIPELINE_PIPELINE_H

#include "pipeline/options.h"

struct pipeline;

/* Threads start with the first work. With CUFLAC_BACKEND_CUDA, the GPU starts to open now. */
cuflac_status cf_pipeline_new(const struct pipeline_options *options, struct pipeline **made,
                              struct error *error);

/* Waits for the device if it is starting. Fails if it is required and cannot be used. */
cuflac_status cf_pipeline_await_devices(struct pipeline *pipeline, struct error *error);

/* Starts the device now, and waits for it. Fails if it cannot be used. */
cuflac_status cf_pipeline_require_device(struct pipeline *pipeline, struct error *error);

/* Whether a device is in use, or soon will be. */
bool cf_pipeline_has_device(struct pipeline *pipeline);

/* After its last stream is freed. */
void cf_pipeline_free(struct pipeline *pipeline);

/* Announces bytes of PCM that are to come, so that a device can start early. From any thread. */
void cf_pipeline_expect(struct pipeline *pipeline, const struct span_shape *shape, uint64_t bytes);

/* How many streams of a shape to run at once, so that its threads and devices are kept busy. */
uint32_t cf_pipeline_useful_streams(const struct pipeline *pipeline,
                                    const struct span_shape *shape);

#endif
