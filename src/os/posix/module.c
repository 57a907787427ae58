/* Modules, by dlopen. */
#include "os/module.h"

#include "os/path.h"

#include <dlfcn.h>
#include <stdio.h>

static const void *find(const char *path, const char *symbol, const char **reason)
{
    void *module = dlopen(path, RTLD_LAZY);
    const void *found = module ? dlsym(module, symbol) : NULL;
    if (!found)
        *reason = dlerror();
    return found;
}

const void *cf_module_symbol(const char *name, const char *symbol, const char **reason)
{
    static const char here;
    Dl_info self;
    const char *own = dladdr(&here, &self) && self.dli_fname ? self.dli_fname : "";
    char path[MAX_PATH_SIZE];
    snprintf(path, sizeof path, "%.*s%s.so", (int)(path_name(own) - own), own, name);

    struct file_info beside;
    return find(cf_path_info(path, &beside) == 0 ? path : path_name(path), symbol, reason);
}

const void *cf_cuda_driver_symbol(const char *symbol, const char **reason)
{
    return find("libcuda.so.1", symbol, reason);
}
