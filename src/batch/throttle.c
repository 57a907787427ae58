/*
 * Takes turns at a spinning disk, and shares out memory for metadata. A turn has to be cheap, since
 * it is often not needed: many virtual disks claim to spin, and a file may be cached.
 */
#include "batch/throttle.h"

#include "base/numbers.h"
#include "flac/metadata/blocks.h"

enum {
    SMALL_FILE = 1 << 20,      /* needs neither turns nor a budget */
    PREFETCH_WINDOW = 32 << 20 /* a fifth of a second of reading for each seek */
};

void cf_ticket_take(struct ticket *ticket, struct throttle *throttle, const struct file_info *file)
{
    *ticket = (struct ticket){0};
    if (!throttle || file->kind != FILE_REGULAR || file->size <= SMALL_FILE)
        return;
    ticket->throttle = throttle;
    ticket->size = cf_disk_spins(file->id.disk) ? file->size : 0;
    ticket->memory = (size_t)min_u64(file->size, MAX_BLOCK_LENGTH) * METADATA_COPIES;

    cf_mutex_lock(&throttle->memory_lock);
    while (throttle->memory_used + ticket->memory > METADATA_BUDGET)
        cf_condition_wait(&throttle->memory_freed, &throttle->memory_lock);
    throttle->memory_used += ticket->memory;
    cf_mutex_unlock(&throttle->memory_lock);
}

void cf_ticket_resize(struct ticket *ticket, size_t metadata)
{
    struct throttle *throttle = ticket->throttle;
    size_t memory = metadata * METADATA_COPIES;
    if (!throttle || memory == ticket->memory)
        return;
    cf_mutex_lock(&throttle->memory_lock);
    throttle->memory_used = throttle->memory_used - ticket->memory + memory;
    cf_condition_broadcast(&throttle->memory_freed);
    cf_mutex_unlock(&throttle->memory_lock);
    ticket->memory = memory;
}

void cf_ticket_prefetch(struct ticket *ticket, file_handle file, uint64_t start, uint64_t end)
{
    if (end <= ticket->fetched || ticket->fetched >= ticket->size || start >= ticket->size)
        return;
    start = start > ticket->fetched ? start : ticket->fetched;
    ticket->fetched = min_u64(start + PREFETCH_WINDOW, ticket->size);
    cf_mutex_lock(&ticket->throttle->disk_turn);
    cf_file_prefetch(file, start, ticket->fetched);
    cf_mutex_unlock(&ticket->throttle->disk_turn);
}
