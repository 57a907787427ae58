/* A ring of letters with many writers and one reader. */
#include "batch/events.h"

#include <stdlib.h>

struct mailbox *cf_mailbox_new(void)
{
    struct mailbox *mailbox = calloc(1, sizeof *mailbox);
    if (!mailbox)
        return NULL;
    cf_condition_init(&mailbox->has_mail);
    cf_condition_init(&mailbox->has_room);
    cf_mutex_init(&mailbox->lock);
    return mailbox;
}

void cf_mailbox_free(struct mailbox *mailbox)
{
    if (!mailbox)
        return;
    cf_condition_destroy(&mailbox->has_mail);
    cf_condition_destroy(&mailbox->has_room);
    cf_mutex_destroy(&mailbox->lock);
    free(mailbox);
}

void cf_mailbox_count_sender(struct mailbox *mailbox, int change)
{
    cf_mutex_lock(&mailbox->lock);
    mailbox->senders += (uint32_t)change;
    if (mailbox->senders == 0)
        cf_condition_signal(&mailbox->has_mail);
    cf_mutex_unlock(&mailbox->lock);
}

void cf_mailbox_post(struct mailbox *mailbox, const struct letter *letter)
{
    cf_mutex_lock(&mailbox->lock);
    while (mailbox->posted - mailbox->taken == MAILBOX_SLOTS)
        cf_condition_wait(&mailbox->has_room, &mailbox->lock);
    mailbox->slots[mailbox->posted++ % MAILBOX_SLOTS] = *letter;
    if (mailbox->posted - mailbox->taken == MAILBOX_SLOTS / 2)
        cf_condition_signal(&mailbox->has_mail);
    cf_mutex_unlock(&mailbox->lock);
}

bool cf_mailbox_collect(struct mailbox *mailbox, long milliseconds,
                        void (*deliver)(void *user, const struct letter *letter), void *user)
{
    cf_mutex_lock(&mailbox->lock);
    if (mailbox->senders > 0 && mailbox->posted - mailbox->taken < MAILBOX_SLOTS / 2)
        cf_condition_wait_for(&mailbox->has_mail, &mailbox->lock, milliseconds);
    uint64_t first = mailbox->taken, end = mailbox->posted;
    bool open = mailbox->senders > 0;
    cf_mutex_unlock(&mailbox->lock);

    /* No sender touches these slots until they are counted as taken. */
    for (uint64_t i = first; i < end; i++)
        deliver(user, &mailbox->slots[i % MAILBOX_SLOTS]);

    cf_mutex_lock(&mailbox->lock);
    mailbox->taken = end;
    cf_condition_broadcast(&mailbox->has_room);
    cf_mutex_unlock(&mailbox->lock);
    return open;
}
