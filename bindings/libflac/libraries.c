/* Finds each library when it is first needed. */
#include "libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static struct real_functions real_functions;
static struct cuflac_functions cuflac_functions;

/* RTLD_NEXT would miss a libFLAC that came with a plug-in, or with a module of Python's. */
static void *find_libflac(void)
{
    Dl_info self;
    struct link_map *map;
    dladdr(&real_functions, &self);
    dlinfo(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, &map);
    while ((map = map->l_next)) {
        void *library = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (library && dlsym(library, "FLAC__stream_encoder_new"))
            return library;
        if (library)
            dlclose(library);
    }
    fputs("with-cuflac: the program calls libFLAC, but has not loaded it\n", stderr);
    abort();
}

#define LOAD_FLAC(name) real_functions.name = dlsym(library, "FLAC__stream_encoder_" #name);
#define LOAD_SETTING(name, type) LOAD_FLAC(set_##name) LOAD_FLAC(get_##name)
#define LOAD_CUFLAC(name) cuflac_functions.name = dlsym(library, "cuflac_" #name);

static void load_real(void)
{
    void *library = find_libflac();
    PLAIN_SETTINGS(LOAD_SETTING)
    OTHER_FUNCTIONS(LOAD_FLAC)
    real_functions.sort_seek_table = dlsym(library, "FLAC__format_seektable_sort");
    real_functions.state_strings = dlsym(library, "FLAC__StreamEncoderStateString");
}

static void load_cuflac(void)
{
    void *library = dlopen("libcuflac.so.1", RTLD_NOW);
    if (!library) {
        fprintf(stderr, "with-cuflac: libFLAC encodes, since %s\n", dlerror());
        return;
    }
    CUFLAC_FUNCTIONS(LOAD_CUFLAC)
}

const struct real_functions *real(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_real);
    return &real_functions;
}

const struct cuflac_functions *cuflac(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_cuflac);
    return cuflac_functions.version ? &cuflac_functions : NULL;
}
