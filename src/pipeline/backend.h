/* A back end takes lists of spans through stages. The CPU is one, and a GPU another. */
#ifndef CUFLAC_PIPELINE_BACKEND_H
#define CUFLAC_PIPELINE_BACKEND_H

#include "pipeline/span.h"

enum {
    MAX_DEVICE_THREADS = 8,
    MAX_BATCH_SPANS = 256
};

/* Spans whose shapes differ at most in their rate, or for decoding in their block sizes too. */
struct span_batch {
    uint32_t stages;
    uint32_t count;
    struct span *spans[MAX_BATCH_SPANS];
};

/* A back end other than the CPU is called a device. Nothing that it gives back is trusted. */
struct backend {
    /*
     * The stages that it offers. If it packs, it also verifies. libFLAC gets batches of its own.
     * Loudness goes with packing or with libFLAC, because only they take a checksum of the PCM.
     */
    uint32_t stages;

    /* A device has threads of its own to feed it, so that one batch overlaps another. */
    uint32_t threads;
    size_t batch_bytes;      /* the most PCM that is worth giving to one run */
    size_t verified_samples; /* the same for STAGE_LIBFLAC, counted over all channels */

    /* Only for a device. Most spans will lie within `memory`, which may be null. */
    cuflac_status (*open)(int32_t number, void *memory, size_t size, void **state,
                          struct error *error);
    void (*close)(void *state);

    /* Returns when the results are in the spans. `thread` is the caller's number among its own. */
    cuflac_status (*run)(void *state, uint32_t thread, const struct span_batch *batch,
                         struct error *error);

    /* If the machine has no such hardware, a failure to open it gets no warning. May be null. */
    bool (*is_absent)(void);
};

#endif
