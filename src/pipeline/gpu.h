/*
 * What the cuda folder gives to the rest. Without CUDA in the build, each call fails and says so.
 */
#ifndef CUFLAC_PIPELINE_GPU_H
#define CUFLAC_PIPELINE_GPU_H

#include "pipeline/backend.h"

/* Null, with the reason, in a build without CUDA. */
const struct backend *cf_gpu_backend(struct error *error);

/* Fails, with the reason, if there is none. */
cuflac_status cf_device_count(int32_t *count, struct error *error);

/* Fails, with the reason, if there is no GPU of this number. */
cuflac_status cf_device_check(int32_t device, struct error *error);

cuflac_status cf_device_name(int32_t device, char *name, size_t size, struct error *error);

/* `property` is a CUFLAC_DEVICE_ value. */
cuflac_status cf_device_get(int32_t device, int32_t property, int64_t *value, struct error *error);

/* Bytes a second to the GPU and back, from pinned memory. */
cuflac_status cf_device_time_transfers(int32_t device, double *up, double *down,
                                       struct error *error);

/* ---- The caller's memory. Each leaves the thread's current context as it was. ---- */

cuflac_status cf_device_alloc(int32_t device, size_t size, void **memory, struct error *error);
cuflac_status cf_device_free(int32_t device, void *memory, struct error *error);

/* Checks that the clips that are on a GPU are on this one, and waits for their streams. */
cuflac_status cf_device_await_clips(int32_t device, const cuflac_clip *clips, size_t count,
                                    struct error *error);

/* Returns when the bytes are there. With a null `from`, they are zeros. */
cuflac_status cf_device_upload(int32_t device, void *to, const void *from, size_t size,
                               struct error *error);

#endif
