/* The queue of errands. It is never longer than a few for each thread. */
#include "pipeline/errands.h"

#include "pipeline/workers.h"

/* The link that points to an errand in the queue, or else the null one at its end. */
static struct errand **find_link(struct pipeline *pipeline, const struct errand *errand)
{
    struct errand **link = &pipeline->errands;
    while (*link && *link != errand)
        link = &(*link)->next;
    return link;
}

/* With a stream for each thread, their callers already keep all the cores busy. */
uint32_t cf_errands_useful(struct pipeline *pipeline)
{
    cf_mutex_lock(&pipeline->mutex);
    uint32_t streams = max_u32(pipeline->streams, 1), threads = pipeline->options.threads;
    cf_mutex_unlock(&pipeline->mutex);
    return streams < threads ? 2 * threads / streams : 0;
}

cuflac_status cf_errand_start(struct pipeline *pipeline, struct errand *errand, struct error *error)
{
    cf_mutex_lock(&pipeline->mutex);
    cuflac_status status = cf_workers_add(pipeline, error);
    if (status == CUFLAC_OK) {
        *errand = (struct errand){.run = errand->run};
        cf_condition_init(&errand->done);
        *find_link(pipeline, NULL) = errand;
        cf_condition_signal(&pipeline->cpu.has_work);
    }
    cf_mutex_unlock(&pipeline->mutex);
    return status;
}

void cf_errand_end(struct pipeline *pipeline, struct errand *errand, bool is_needed)
{
    cf_mutex_lock(&pipeline->mutex);
    struct errand **link = find_link(pipeline, errand);
    if (*link && !is_needed) {
        *link = errand->next;
        errand->is_done = true;
    }
    while (!errand->is_done)
        cf_condition_wait(&errand->done, &pipeline->mutex);
    cf_mutex_unlock(&pipeline->mutex);
    cf_condition_destroy(&errand->done);
}
