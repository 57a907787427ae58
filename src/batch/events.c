/* A ring of events with many senders and one receiver. */
#include "batch/events.h"

#include "os/thread.h"

#include <stdlib.h>

enum {
    SLOTS = 512
};

struct event_queue {
    struct mutex lock;
    struct condition has_events, has_room;
    uint64_t sent, received;
    size_t senders;
    struct event slots[SLOTS];
};

struct event_queue *cf_events_new(size_t senders)
{
    struct event_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    cf_condition_init(&queue->has_events);
    cf_condition_init(&queue->has_room);
    cf_mutex_init(&queue->lock);
    queue->senders = senders;
    return queue;
}

void cf_events_free(struct event_queue *queue)
{
    if (!queue)
        return;
    cf_condition_destroy(&queue->has_events);
    cf_condition_destroy(&queue->has_room);
    cf_mutex_destroy(&queue->lock);
    free(queue);
}

void cf_events_send(struct event_queue *queue, const struct event *event)
{
    cf_mutex_lock(&queue->lock);
    while (queue->sent - queue->received == SLOTS)
        cf_condition_wait(&queue->has_room, &queue->lock);
    queue->slots[queue->sent++ % SLOTS] = *event;
    if (queue->sent - queue->received == SLOTS / 2)
        cf_condition_signal(&queue->has_events);
    cf_mutex_unlock(&queue->lock);
}

void cf_events_leave(struct event_queue *queue)
{
    cf_mutex_lock(&queue->lock);
    if (--queue->senders == 0)
        cf_condition_signal(&queue->has_events);
    cf_mutex_unlock(&queue->lock);
}

bool cf_events_receive(struct event_queue *queue, long milliseconds,
                       void (*deliver)(void *user, struct event *event), void *user)
{
    cf_mutex_lock(&queue->lock);
    if (queue->senders > 0 && queue->sent - queue->received < SLOTS / 2)
        cf_condition_wait_for(&queue->has_events, &queue->lock, milliseconds);
    uint64_t first = queue->received, end = queue->sent;
    bool open = queue->senders > 0;
    cf_mutex_unlock(&queue->lock);

    /* No sender touches these slots until they are counted as received. */
    for (uint64_t i = first; i < end; i++)
        deliver(user, &queue->slots[i % SLOTS]);

    cf_mutex_lock(&queue->lock);
    queue->received = end;
    cf_condition_broadcast(&queue->has_room);
    cf_mutex_unlock(&queue->lock);
    return open;
}
