/*
 * Takes turns at a spinning disk, and shares out memory for metadata. Many virtual disks claim to
 * spin, and a file may be cached, so a turn costs next to nothing where it was not needed.
 */
#include "batch/throttle.h"

#include "flac/metadata/blocks.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    SMALL_FILE = 1 << 20,       /* needs neither turns nor a budget */
    PREFETCH_WINDOW = 32 << 20, /* a fifth of a second of reading for each seek */
    PREFETCH_STEP = 128 << 10   /* the kernel cuts a larger request to its read-ahead size */
};

static bool spins(dev_t device)
{
    /*
     * Network, RAM and pooled file systems have no one device. A partition's queue is its disk's.
     */
    static const char *const queues[] = {"queue", "../queue"};
    for (size_t i = 0; major(device) != 0 && i < sizeof queues / sizeof *queues; i++) {
        char path[80], flag;
        snprintf(path, sizeof path, "/sys/dev/block/%u:%u/%s/rotational", major(device),
                 minor(device), queues[i]);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            bool rotational = read(fd, &flag, 1) == 1 && flag == '1';
            close(fd);
            return rotational;
        }
    }
    return false;
}

void cf_share_begin(struct share *share, struct throttle *throttle, const struct stat *file)
{
    *share = (struct share){0};
    if (!throttle || !S_ISREG(file->st_mode) || file->st_size <= SMALL_FILE)
        return;
    share->throttle = throttle;
    share->size = spins(file->st_dev) ? (uint64_t)file->st_size : 0;
    share->memory = file->st_size < MAX_BLOCK_LENGTH ? (size_t)file->st_size : MAX_BLOCK_LENGTH;
    share->memory *= METADATA_COPIES;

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

void cf_share_prefetch(struct share *share, int fd, uint64_t start, uint64_t end)
{
    if (end <= share->fetched || share->fetched >= share->size || start >= share->size)
        return;
    uint64_t at = start > share->fetched ? start : share->fetched;
    share->fetched = share->size - at > PREFETCH_WINDOW ? at + PREFETCH_WINDOW : share->size;

    cf_mutex_lock(&share->throttle->disk_turn);
    for (; at < share->fetched; at += PREFETCH_STEP)
        posix_fadvise(fd, (off_t)at, PREFETCH_STEP, POSIX_FADV_WILLNEED);
    /* The turn lasts until the window's last byte is in. The real read will report any error. */
    char last;
    if (pread(fd, &last, 1, (off_t)share->fetched - 1) != 1)
        share->size = 0;
    cf_mutex_unlock(&share->throttle->disk_turn);
}
