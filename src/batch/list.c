/* Keeps the list of files. */
#include "batch/list.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

struct kept {
    struct kept *next;
    char data[];
};

static void free_track(struct track *track)
{
    if (track)
        cf_blocks_clear(&track->blocks);
    free(track);
}

const void *cf_list_keep(struct list *list, const void *data, size_t size)
{
    struct kept *kept = malloc(sizeof *kept + size);
    if (!kept)
        return NULL;
    kept->next = list->kept;
    list->kept = kept;
    return memcpy(kept->data, data, size);
}

bool cf_list_append(struct list *list, struct entry entry)
{
    if (APPEND(list->entries, list->count, entry))
        return true;
    free_track(entry.track);
    return false;
}

cuflac_status cf_list_add(struct list *list, const char *input, const char *output,
                          struct error *error)
{
    struct entry entry = {
        .index = list->count,
        .input = cf_list_keep(list, input, strlen(input) + 1),
        .output = output ? cf_list_keep(list, output, strlen(output) + 1) : NULL,
        .starts_album = list->count == 0 || list->album_ended,
    };
    if (!entry.input || (output && !entry.output) || !cf_list_append(list, entry))
        return FAIL_MEMORY(error);
    list->album_ended = false;
    return CUFLAC_OK;
}

size_t cf_list_job_size(const struct list *list, size_t first)
{
    size_t end = first + 1;
    while (end < list->count && list->entries[end].continues_job)
        end++;
    return end - first;
}

size_t cf_list_album_size(const struct list *list, size_t first)
{
    size_t end = first + 1;
    while (end < list->count && !list->entries[end].starts_album)
        end++;
    return end - first;
}

void cf_list_shorten(struct list *list, size_t count)
{
    while (list->count > count)
        free_track(list->entries[--list->count].track);
}

void cf_list_clear(struct list *list)
{
    cf_list_shorten(list, 0);
    for (struct kept *kept; (kept = list->kept); free(kept))
        list->kept = kept->next;
    free(list->entries);
    *list = (struct list){0};
}
