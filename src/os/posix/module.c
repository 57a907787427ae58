/* Modules, by dlopen. */
#include "os/module.h"

#include "os/path.h"
#include "os/pipe.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

/* The file holds a line such as "pci:v000010DEd00002330sv...bc03sc02i00". Class 3 is graphics. */
static bool names_nvidia_card(const char *path)
{
    char *text;
    size_t size;
    bool names = cf_read_all(path, 256, &text, &size) == 0 && strstr(text, ":v000010DE") &&
                 strstr(text, "bc03");
    free(text);
    return names;
}

bool cf_has_nvidia_card(void)
{
    /* A sandbox and Windows' subsystem for Linux hide the bus, and show the card by these. */
    if (access("/dev/nvidiactl", F_OK) == 0 || access("/usr/lib/wsl/lib/libcuda.so.1", F_OK) == 0)
        return true;
    glob_t devices;
    if (glob("/sys/bus/pci/devices/*/modalias", GLOB_NOSORT, NULL, &devices) != 0)
        return false;
    bool has_card = false;
    for (size_t i = 0; i < devices.gl_pathc && !has_card; i++)
        has_card = names_nvidia_card(devices.gl_pathv[i]);
    globfree(&devices);
    return has_card;
}
