/* A set of files in the C library's search tree. */
#include "os/file_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct file_id));
}

bool cf_file_set_add(struct file_set *set, struct file_id id)
{
    struct file_id *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = id;
    struct file_id **node = tsearch(copy, &set->tree, compare_ids);
    if (!node || *node != copy)
        free(copy);
    return node != NULL;
}

bool cf_file_set_has(const struct file_set *set, struct file_id id)
{
    return tfind(&id, &set->tree, compare_ids) != NULL;
}

void cf_file_set_clear(struct file_set *set)
{
    while (set->tree) {
        struct file_id *root = *(struct file_id **)set->tree;
        tdelete(root, &set->tree, compare_ids);
        free(root);
    }
}
