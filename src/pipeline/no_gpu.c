/* Stands where the CUDA back end would, in a build without it. */
#include "pipeline/gpu.h"

static cuflac_status refuse(struct error *error)
{
    return FAIL(error, CUFLAC_ERROR_DEVICE,
                "this build has no CUDA support: install the CUDA toolkit and build again");
}

const struct backend *cf_gpu_backend(struct error *error)
{
    refuse(error);
    return NULL;
}

cuflac_status cf_device_count(int32_t *count, struct error *error)
{
    *count = 0;
    return refuse(error);
}

cuflac_status cf_device_check(int32_t device, struct error *error)
{
    (void)device;
    return refuse(error);
}

cuflac_status cf_device_name(int32_t device, char *name, size_t size, struct error *error)
{
    (void)name;
    (void)size;
    return cf_device_check(device, error);
}

cuflac_status cf_device_get(int32_t device, int32_t property, int64_t *value, struct error *error)
{
    (void)property;
    (void)value;
    return cf_device_check(device, error);
}

cuflac_status cf_device_time_transfers(int32_t device, double *up, double *down,
                                       struct error *error)
{
    *up = *down = 0;
    return cf_device_check(device, error);
}

cuflac_status cf_device_alloc(int32_t device, size_t size, void **memory, struct error *error)
{
    (void)size;
    (void)memory;
    return cf_device_check(device, error);
}

cuflac_status cf_device_free(int32_t device, void *memory, struct error *error)
{
    (void)memory;
    return cf_device_check(device, error);
}

cuflac_status cf_device_await_clips(int32_t device, const cuflac_clip *clips, size_t count,
                                    struct error *error)
{
    (void)clips;
    (void)count;
    return cf_device_check(device, error);
}

cuflac_status cf_device_upload(int32_t device, void *to, const void *from, size_t size,
                               struct error *error)
{
    (void)to;
    (void)from;
    (void)size;
    return cf_device_check(device, error);
}
