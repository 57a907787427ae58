/* Carries results and warnings from the threads that run jobs to the one that calls callbacks. */
#ifndef CUFLAC_BATCH_EVENTS_H
#define CUFLAC_BATCH_EVENTS_H

#include "batch/result.h"

/* A warning uses only the result's input, cause and message. The receiver clears the result. */
struct event {
    bool is_warning;
    struct cuflac_result result;
};

struct event_queue;

/* Null if memory runs out. */
struct event_queue *cf_events_new(size_t senders);
void cf_events_free(struct event_queue *queue);

/* Waits while the queue is full. */
void cf_events_send(struct event_queue *queue, const struct event *event);

/* Once for each sender, when it has no more to send. */
void cf_events_leave(struct event_queue *queue);

/*
 * Waits until the queue is half full or the time is up, so that a batch of short files does not
 * wake the receiver for each, and then delivers what is there. False once the last sender has left.
 */
bool cf_events_receive(struct event_queue *queue, long milliseconds,
                       void (*deliver)(void *user, struct event *event), void *user);

#endif
