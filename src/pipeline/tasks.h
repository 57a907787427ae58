/* Moves spans between the queues, and wakes the threads that have something to do. */
#ifndef CUFLAC_PIPELINE_TASKS_H
#define CUFLAC_PIPELINE_TASKS_H

#include "pipeline/state.h"

/* Queues a new span's tasks. */
void cf_tasks_add(struct pipeline *pipeline, struct span *span);

/*
 * Queues a span for whichever back end takes its next stage, or fails it if it needs a device that
 * is gone.
 */
void cf_tasks_offer(struct pipeline *pipeline, struct span *span);

/* After a span's last stage. */
void cf_tasks_end_coding(struct span *span, cuflac_status status);

/* A stream's spans are hashed in order, so it is the stream that waits for that. */
struct stream *cf_tasks_take_to_hash(struct pipeline *pipeline);
void cf_tasks_end_hashing(struct stream *stream);

/* Takes a stream's tasks out of the queues. */
void cf_tasks_drop(struct pipeline *pipeline, struct stream *stream);

/* What a CPU thread should do next. */
enum cpu_task {
    TASK_NONE,
    TASK_HASH,
    TASK_FINISH,
    TASK_VERIFY,
    TASK_DECODE,
    TASK_ENCODE
};

enum cpu_task cf_tasks_next(const struct pipeline *pipeline);

/* The queue that a task takes its span from. Hashing has none. */
struct span_queue *cf_tasks_queue(struct pipeline *pipeline, enum cpu_task task);

/* How many streams a thread hashes at once. */
uint32_t cf_tasks_hash_lanes(const struct pipeline *pipeline);

/* After any change: wakes one thread of each back end that has something to do. */
void cf_tasks_wake(struct pipeline *pipeline);

#endif
