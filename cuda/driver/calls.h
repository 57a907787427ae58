/* Finds the calls of NVIDIA's driver, which nothing links against. */
#ifndef CUFLAC_CUDA_DRIVER_CALLS_H
#define CUFLAC_CUDA_DRIVER_CALLS_H

#include "os/module.h"

#include <stdbool.h>
#include <string.h>

/* Sets the function pointer that `call` points to. False if the driver has no such call. */
static inline bool find_driver_call(const char *name, void *call)
{
    const char *reason;
    const void *address = cf_cuda_driver_symbol(name, &reason);
    memcpy(call, &address, sizeof address);
    return address;
}

#endif
