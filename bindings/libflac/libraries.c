/* Finds each library when it is first needed. */
#include "libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *found_libflac, *loaded_libcuflac;

/* RTLD_NEXT would miss a libFLAC that came with a plug-in, or with a Python module. */
static void find_libflac(void)
{
    Dl_info self;
    struct link_map *map;
    dladdr(&found_libflac, &self);
    dlinfo(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, &map);
    while ((map = map->l_next)) {
        found_libflac = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (found_libflac && dlsym(found_libflac, "FLAC__stream_encoder_new"))
            return;
        if (found_libflac)
            dlclose(found_libflac);
    }
    fputs("with-cuflac: the program calls libFLAC, but has not loaded it\n", stderr);
    abort();
}

void *libflac(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_libflac);
    return found_libflac;
}

static void load_libcuflac(void)
{
    loaded_libcuflac = dlopen("libcuflac.so.1", RTLD_NOW);
    if (!loaded_libcuflac)
        fprintf(stderr, "with-cuflac: libFLAC encodes, since %s\n", dlerror());
}

void *libcuflac(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libcuflac);
    return loaded_libcuflac;
}

void *look_up(void *(*library)(void), const char *name, void *_Atomic *cache)
{
    if (!*cache)
        *cache = dlsym(library(), name);
    return *cache;
}
