/*
 * Runners are the threads that drive many streams at once: they read, write and wait, while the
 * pipeline's threads do the coding. One thread owns them. It gives them tasks and receives their
 * messages, so it alone has to make a user's callbacks.
 */
#ifndef CUFLAC_PIPELINE_RUNNERS_H
#define CUFLAC_PIPELINE_RUNNERS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_RUNNERS = 512
};

/* The first member of a task or a message. */
struct link {
    struct link *next;
};

/* First in, first out. All zero is an empty one. */
struct link_queue {
    struct link *first, *last;
    size_t count;
};

static inline void add_link(struct link_queue *queue, struct link *link)
{
    link->next = NULL;
    *(queue->count++ ? &queue->last->next : &queue->first) = link;
    queue->last = link;
}

static inline struct link *take_link(struct link_queue *queue)
{
    struct link *link = queue->first;
    queue->first = link->next;
    queue->count--;
    return link;
}

struct runners;

/* Does one task. `runner` numbers the thread, from 0, so that each can keep handles of its own. */
typedef void task_function(void *user, size_t runner, struct link *task);

/* Null if memory is short. No thread starts yet. */
struct runners *cf_runners_new(task_function *run, void *user);

/* Ends the threads. All tasks must have been done, and all messages received. */
void cf_runners_free(struct runners *runners);

/*
 * Queues a task. If no runner is idle and fewer than `most` have started, one more starts. If that
 * fails, fewer do the same work.
 */
void cf_runners_submit(struct runners *runners, struct link *task, size_t most);

/* From within a task: queues a message for the owner. It may be the task itself. */
void cf_runners_send(struct runners *runners, struct link *message);

/* Whether no runner has started, so that tasks are done on the owner's thread, as runner 0. */
bool cf_runners_are_inline(const struct runners *runners);

/*
 * Waits until there are `least` messages, or all tasks are done, or the time is up, and returns
 * whether a task is still to be done. With no runners, it does the next task instead of waiting.
 */
bool cf_runners_wait(struct runners *runners, size_t least, long milliseconds);

/* Takes all the messages that have been sent, as a list with the oldest first. */
struct link *cf_runners_receive(struct runners *runners);

#endif
