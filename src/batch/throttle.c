/*
 * Takes turns at a spinning disk, and shares out memory for metadata. Many virtual disks claim to
 * spin, and a file may be cached, so a turn costs next to nothing where it was not needed.
 */
#include "batch/throttle.h"

#include "base/numbers.h"
#include "flac/metadata/blocks.h"

enum {
    SMALL_FILE = 1 << 20,      /* needs neither turns nor a budget */
    PREFETCH_WINDOW = 32 << 20 /* a fifth of a second of reading for each seek */
};

void cf_share_begin(struct share *share, struct throttle *throttle, const struct file_info *file)
{
    *share = (struct share){0};
    if (!throttle || file->kind != FILE_REGULAR || file->size <= SMALL_FILE)
        return;
    share->throttle = throttle;
    share->size = cf_disk_spins(file->id.disk) ? file->size : 0;
    share->memory = (size_t)min_u64(file->size, MAX_BLOCK_LENGTH) * METADATA_COPIES;

    cf_mutex_lock(&throttle->memory_lock);
    while (throttle->memory_used + share->memory > METADATA_BUDGET)
        cf_condition_wait(&throttle->memory_freed, &throttle->memory_lock);
    throttle->memory_used += share->memory;
    cf_mutex_unlock(&throttle->memory_lock);
}

void cf_share_settle(struct share *share, size_t metadata)
{
    struct throttle *throttle = share->throttle;
    size_t memory = metadata * METADATA_COPIES;
    if (!throttle || memory == share->memory)
        return;
    cf_mutex_lock(&throttle->memory_lock);
    throttle->memory_used = throttle->memory_used - share->memory + memory;
    cf_condition_broadcast(&throttle->memory_freed);
    cf_mutex_unlock(&throttle->memory_lock);
    share->memory = memory;
}

void cf_share_prefetch(struct share *share, file_handle file, uint64_t start, uint64_t end)
{
    if (end <= share->fetched || share->fetched >= share->size || start >= share->size)
        return;
    start = start > share->fetched ? start : share->fetched;
    share->fetched = min_u64(start + PREFETCH_WINDOW, share->size);
    cf_mutex_lock(&share->throttle->disk_turn);
    cf_file_prefetch(file, start, share->fetched);
    cf_mutex_unlock(&share->throttle->disk_turn);
}
