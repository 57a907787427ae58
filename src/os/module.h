/* Code that is loaded only when it is needed. */
#ifndef CUFLAC_OS_MODULE_H
#define CUFLAC_OS_MODULE_H

#include <stdbool.h>

/*
 * Loads a module for good, and finds a symbol in it. `name` has no folder and no extension. It is
 * sought beside the file that holds this code, and then where the system looks for libraries.
 * Null after a failure, when `reason` is set to text that lasts until the thread's next call.
 */
const void *cf_module_symbol(const char *name, const char *symbol, const char **reason);

/* The same for NVIDIA's driver, which is sought only where the system keeps it. */
const void *cf_cuda_driver_symbol(const char *symbol, const char **reason);

/* Whether the machine has a graphics card from NVIDIA, with or without its driver. */
bool cf_has_nvidia_card(void);

#endif
