/* Work from outside the pipeline, which its threads do when they have no span to work on. */
#ifndef CUFLAC_PIPELINE_ERRAND_H
#define CUFLAC_PIPELINE_ERRAND_H

#include "os/thread.h"

#include <stdbool.h>

/* The caller sets `run`. All else is the pipeline's. */
struct errand {
    void (*run)(struct errand *errand);
    struct errand *next;
    bool is_done;
    struct condition done;
};

#endif
