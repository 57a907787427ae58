/*
 * Preloaded into the program, to show that MEETING threads decode at the same time. Each of them
 * waits in its first call to libavcodec until all have come, and then one prints a line. The thread
 * that calls first only opens the file, and takes no part.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int avcodec_send_packet(void *codec, const void *packet);

static pthread_barrier_t meeting;
static unsigned expected;

__attribute__((constructor)) static void prepare(void)
{
    const char *count = getenv("MEETING");
    expected = count ? (unsigned)strtoul(count, NULL, 10) : 1;
    pthread_barrier_init(&meeting, NULL, expected);
}

int avcodec_send_packet(void *codec, const void *packet)
{
    static atomic_uint threads;
    static _Thread_local bool has_called;
    unsigned number = has_called ? 0 : threads++;
    has_called = true;
    if (number >= 1 && number <= expected && pthread_barrier_wait(&meeting) != 0)
        fprintf(stderr, "%u threads are decoding\n", expected);

    /* Only the module that calls this function has libavcodec among its libraries. */
    Dl_info caller;
    dladdr(__builtin_return_address(0), &caller);
    void *module = dlopen(caller.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    return ((__typeof__(&avcodec_send_packet))dlsym(module, __func__))(codec, packet);
}
