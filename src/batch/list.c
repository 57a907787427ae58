/* Keeps the list of files. */
#include "batch/list.h"

#include <stdlib.h>
#include <string.h>

static void free_part(struct part *part)
{
    if (part)
        cf_blocks_clear(&part->blocks);
    free(part);
}

static bool make_room(struct list *list)
{
    if (list->count < list->capacity)
        return true;
    size_t capacity = 2 * list->capacity + 16;
    struct entry *entries = realloc(list->entries, capacity * sizeof *entries);
    if (entries) {
        list->entries = entries;
        list->capacity = capacity;
    }
    return entries != NULL;
}

cuflac_status cf_list_add(struct list *list, const char *input, const char *output,
                          struct part *part, struct error *error)
{
    size_t input_size = strlen(input) + 1, output_size = output ? strlen(output) + 1 : 0;
    char *paths = make_room(list) ? malloc(input_size + output_size) : NULL;
    if (!paths) {
        free_part(part);
        return FAIL_MEMORY(error);
    }
    struct entry *entry = &list->entries[list->count];
    bool starts_album = list->count == 0 || list->album_ended;
    *entry = (struct entry){
        .input = memcpy(paths, input, input_size),
        .output = output ? memcpy(paths + input_size, output, output_size) : NULL,
        .part = part,
        .same_input = part && !starts_album && entry[-1].part && !strcmp(entry[-1].input, input),
        .starts_album = starts_album,
    };
    list->count++;
    list->album_ended = false;
    return CUFLAC_OK;
}

size_t cf_list_job_size(const struct list *list, size_t first)
{
    size_t end = first + 1;
    while (end < list->count && list->entries[end].same_input)
        end++;
    return end - first;
}

void cf_list_clear(struct list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->entries[i].input);
        free_part(list->entries[i].part);
    }
    free(list->entries);
    *list = (struct list){0};
}
