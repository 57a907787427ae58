/* The virtual I/O callbacks, and the lock that libsndfile lacks. */
#include "formats/sound.h"

#include "os/thread.h"

#include <stdio.h>

static sf_count_t get_length(void *user)
{
    const struct sound *sound = user;
    return (sf_count_t)sound->size;
}

static sf_count_t tell(void *user)
{
    const struct sound *sound = user;
    return (sf_count_t)(sound->source->position - sound->start);
}

/* Only a file is ever asked to go anywhere but where it is, so this does not wait. */
static sf_count_t seek(sf_count_t offset, int whence, void *user)
{
    struct sound *sound = user;
    sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(user) : get_length(user);
    if (offset < -base)
        return -1;
    uint64_t target = min_u64((uint64_t)base + (uint64_t)offset, sound->size);
    if (sound->status == CUFLAC_OK)
        sound->status = cf_source_seek(sound->source, sound->start + target);
    return tell(user);
}

static sf_count_t read_bytes(void *to, sf_count_t size, void *user)
{
    struct sound *sound = user;
    size_t count = 0, wanted = (size_t)min_u64((uint64_t)size, sound->size - (uint64_t)tell(user));
    if (sound->status != CUFLAC_OK || size <= 0)
        return 0;
    if (sound->is_opening)
        cf_process_unlock();
    sound->status = cf_source_read(sound->source, to, wanted, &count);
    if (sound->is_opening)
        cf_process_lock();
    return (sf_count_t)count;
}

/*
 * Opening writes to libsndfile's globals, so it takes the process's lock. That is let go during
 * each read, so that one slow input holds up no other.
 */
cuflac_status cf_sound_open(struct sound *sound, struct source *source, uint64_t size,
                            SF_INFO *info, int *refusal)
{
    SF_VIRTUAL_IO callbacks = {
        .get_filelen = get_length, .seek = seek, .read = read_bytes, .tell = tell};
    *sound = (struct sound){
        .source = source, .start = source->position, .size = size, .is_opening = true};
    cf_process_lock();
    sound->file = sf_open_virtual(&callbacks, SFM_READ, info, sound);
    *refusal = sound->file ? SF_ERR_NO_ERROR : sf_error(NULL);
    cf_process_unlock();
    sound->is_opening = false;
    return sound->status;
}

void cf_sound_close(struct sound *sound)
{
    if (sound->file)
        sf_close(sound->file);
}
