/* Carries results and warnings from the driver threads to the thread that calls the callbacks. */
#ifndef CUFLAC_BATCH_MAILBOX_H
#define CUFLAC_BATCH_MAILBOX_H

#include "batch/result.h"
#include "os/thread.h"

enum {
    MAILBOX_SLOTS = 512
};

/* A warning uses only the result's input and message. */
struct letter {
    bool is_warning;
    struct cuflac_result result;
};

struct mailbox {
    struct mutex lock;
    struct condition has_mail, has_room;
    uint64_t posted, taken;
    uint32_t senders;
    struct letter slots[MAILBOX_SLOTS];
};

/* Null if memory runs out. */
struct mailbox *cf_mailbox_new(void);
void cf_mailbox_free(struct mailbox *mailbox);

/* Counts a sender in, or out with -1. */
void cf_mailbox_count_sender(struct mailbox *mailbox, int change);

/* Waits while the mailbox is full. */
void cf_mailbox_post(struct mailbox *mailbox, const struct letter *letter);

/*
 * Waits until the mailbox is half full or the time is up, so that a batch of short files does not
 * wake the reader for each, and then delivers what is there. False once the last sender has left.
 */
bool cf_mailbox_collect(struct mailbox *mailbox, long milliseconds,
                        void (*deliver)(void *user, const struct letter *letter), void *user);

#endif
