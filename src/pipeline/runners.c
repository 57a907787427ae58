/* A queue of tasks for the runners, and a queue of messages for their owner. */
#include "pipeline/runners.h"

#include "os/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

struct runners {
    task_function *run;
    void *user;
    struct thread threads[MAX_RUNNERS];
    atomic_size_t started; /* only the owner changes it */

    struct mutex lock; /* over all below */
    struct condition has_task, has_news;
    struct link_queue tasks, messages;
    size_t numbered, busy; /* of the runners */
    size_t awaited;        /* the count of messages at which the owner is woken */
    bool is_ending;
};

static bool has_tasks(const struct runners *runners)
{
    return runners->tasks.count + runners->busy > 0;
}

/*
 * The lock is held, except during the task. A runner wakes the next one if more tasks wait, since
 * with tiny tasks the owner would spend most of its time on waking them.
 */
static void do_next_task(struct runners *runners, size_t runner)
{
    struct link *task = take_link(&runners->tasks);
    bool has_more = runners->tasks.count > 0;
    runners->busy++;
    cf_mutex_unlock(&runners->lock);
    if (has_more)
        cf_condition_signal(&runners->has_task);
    runners->run(runners->user, runner, task);
    cf_mutex_lock(&runners->lock);
    runners->busy--;
    if (!has_tasks(runners))
        cf_condition_signal(&runners->has_news);
}

static void *do_tasks(void *user)
{
    struct runners *runners = user;
    cf_mutex_lock(&runners->lock);
    size_t number = runners->numbered++;
    while (!runners->is_ending) {
        if (runners->tasks.count > 0)
            do_next_task(runners, number);
        else
            cf_condition_wait(&runners->has_task, &runners->lock);
    }
    cf_mutex_unlock(&runners->lock);
    return NULL;
}

struct runners *cf_runners_new(task_function *run, void *user)
{
    struct runners *runners = malloc(sizeof *runners);
    if (!runners)
        return NULL;
    *runners = (struct runners){.run = run, .user = user};
    cf_mutex_init(&runners->lock);
    cf_condition_init(&runners->has_task);
    cf_condition_init(&runners->has_news);
    return runners;
}

void cf_runners_free(struct runners *runners)
{
    if (!runners)
        return;
    cf_mutex_lock(&runners->lock);
    runners->is_ending = true;
    cf_condition_broadcast(&runners->has_task);
    cf_mutex_unlock(&runners->lock);
    for (size_t i = 0; i < runners->started; i++)
        cf_thread_join(&runners->threads[i]);
    cf_condition_destroy(&runners->has_news);
    cf_condition_destroy(&runners->has_task);
    cf_mutex_destroy(&runners->lock);
    free(runners);
}

void cf_runners_submit(struct runners *runners, struct link *task, size_t most)
{
    cf_mutex_lock(&runners->lock);
    add_link(&runners->tasks, task);
    size_t number = runners->started, wanted = runners->tasks.count + runners->busy;
    bool is_first = runners->tasks.count == 1;
    cf_mutex_unlock(&runners->lock);
    if (is_first)
        cf_condition_signal(&runners->has_task);
    if (number >= wanted || number >= most || number == MAX_RUNNERS)
        return;
    runners->started++; /* before the thread runs, since its task may ask */
    if (cf_thread_start(&runners->threads[number], do_tasks, runners, &(struct error){0}))
        runners->started--;
}

void cf_runners_send(struct runners *runners, struct link *message)
{
    cf_mutex_lock(&runners->lock);
    add_link(&runners->messages, message);
    if (runners->messages.count == runners->awaited)
        cf_condition_signal(&runners->has_news);
    cf_mutex_unlock(&runners->lock);
}

bool cf_runners_are_inline(const struct runners *runners)
{
    return runners->started == 0;
}

bool cf_runners_wait(struct runners *runners, size_t least, long milliseconds)
{
    cf_mutex_lock(&runners->lock);
    runners->awaited = least;
    if (runners->started == 0 && runners->tasks.count > 0)
        do_next_task(runners, 0);
    else if (runners->messages.count < least && has_tasks(runners))
        cf_condition_wait_for(&runners->has_news, &runners->lock, milliseconds);
    bool goes_on = has_tasks(runners);
    cf_mutex_unlock(&runners->lock);
    return goes_on;
}

struct link *cf_runners_receive(struct runners *runners)
{
    cf_mutex_lock(&runners->lock);
    struct link *first = runners->messages.first;
    runners->messages = (struct link_queue){0};
    cf_mutex_unlock(&runners->lock);
    return first;
}
