/*
 * Walks folders breadth first, with one open at a time. Links to folders wait until every real one
 * is done, so that a folder appears under its own name rather than under a link's.
 */
#include "cli/inputs/walk.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

struct folder {
    struct folder *next;
    size_t root_length;
    char path[]; /* ends with a slash */
};

struct queue {
    struct folder *first, **end;
};

struct state {
    struct report *report;
    const struct walker *walker;
    struct queue real, linked;
    void *seen; /* a tree of struct identity */
};

struct identity {
    dev_t device;
    ino_t inode;
};

static bool out_of_memory(struct state *state)
{
    return COMPLAIN(&state->report->command->console, "out of memory");
}

/* With a `root_length` of 0, the folder is a root. */
static bool enqueue(struct state *state, struct queue *queue, const char *path, size_t root_length)
{
    size_t length = strlen(path);
    struct folder *folder = malloc(sizeof *folder + length + 2);
    if (!folder)
        return out_of_memory(state);
    snprintf(folder->path, length + 2, "%s%s", path, path[length - 1] == '/' ? "" : "/");
    folder->root_length = root_length ? root_length : strlen(folder->path);
    folder->next = NULL;
    *(queue->first ? queue->end : &queue->first) = folder;
    queue->end = &folder->next;
    return true;
}

static struct folder *dequeue(struct queue *queue)
{
    struct folder *folder = queue->first;
    if (folder)
        queue->first = folder->next;
    return folder;
}

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct identity));
}

static bool mark_seen(struct state *state, const struct stat *folder, bool *is_new)
{
    struct identity *identity = calloc(1, sizeof *identity), **node = NULL;
    if (identity) {
        identity->device = folder->st_dev;
        identity->inode = folder->st_ino;
        node = tsearch(identity, &state->seen, compare_identities);
    }
    *is_new = node && *node == identity;
    if (!*is_new)
        free(identity);
    return node || out_of_memory(state);
}

/* A link to a folder above a root is a loop too, and one that would lead far afield. */
static bool mark_ancestors(struct state *state, const char *root)
{
    char path[PATH_MAX];
    if (!realpath(root, path))
        return errno != ENOMEM || out_of_memory(state);
    for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
        struct stat folder;
        bool is_new;
        slash[1] = '\0';
        if (stat(path, &folder) == 0 && !mark_seen(state, &folder, &is_new))
            return false;
    }
    return true;
}

static bool is_wanted(const struct walker *walker, const char *name)
{
    /* macOS leaves a "._" file beside each real one on a foreign disk. */
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && strncmp(name, "._", 2) != 0 && walker->extensions[i]; i++)
        if (strcasecmp(dot, walker->extensions[i]) == 0)
            return true;
    return false;
}

static bool take_entry(struct state *state, const struct folder *folder, const struct dirent *entry,
                       bool *first)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s%s", folder->path, entry->d_name);

    struct stat file;
    unsigned type = entry->d_type;
    if (type == DT_UNKNOWN && lstat(path, &file) == 0)
        type = IFTODT(file.st_mode);
    bool is_link = type == DT_LNK;
    if (is_link && stat(path, &file) == 0)
        type = IFTODT(file.st_mode);
    if (type == DT_DIR)
        return enqueue(state, is_link ? &state->linked : &state->real, path, folder->root_length);

    /* What could not be examined goes on to fail in the batch, which says why. */
    const struct walker *walker = state->walker;
    if ((type != DT_REG && type != DT_LNK && type != DT_UNKNOWN) ||
        !is_wanted(walker, entry->d_name))
        return true;
    bool was_first = *first;
    *first = false;
    return walker->visit(walker->user, path, path + folder->root_length, was_first);
}

static int is_not_dots(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool fail_folder(struct state *state, const struct folder *folder)
{
    char message[128];
    snprintf(message, sizeof message, "cannot read the folder: %s", strerror(errno));
    report_failure(state->report, folder->path, message);
    return true;
}

static bool read_folder(struct state *state, const struct folder *folder)
{
    struct stat self;
    bool is_new;
    if (stat(folder->path, &self) != 0)
        return fail_folder(state, folder);
    bool fine = mark_seen(state, &self, &is_new), first = true;
    if (!fine || !is_new)
        return fine;

    struct dirent **entries;
    int count = scandir(folder->path, &entries, is_not_dots, compare_names);
    if (count < 0)
        return fail_folder(state, folder);
    for (int i = 0; i < count; i++) {
        fine = fine && take_entry(state, folder, entries[i], &first);
        free(entries[i]);
    }
    free(entries);
    return fine;
}

/* Empties the queue of real folders, and then that of links too if asked to. */
static bool drain(struct state *state, bool fine, bool links)
{
    for (struct folder *folder;
         (folder = dequeue(&state->real)) || (links && (folder = dequeue(&state->linked)));
         free(folder))
        fine = fine && read_folder(state, folder);
    return fine;
}

bool walk(struct report *report, const struct strings *roots, const struct walker *walker)
{
    struct state state = {.report = report, .walker = walker};
    bool fine = true;
    for (size_t i = 0; fine && i < roots->count; i++)
        fine = drain(&state, enqueue(&state, &state.real, roots->items[i], 0), false);
    for (size_t i = 0; fine && state.linked.first && i < roots->count; i++)
        fine = mark_ancestors(&state, roots->items[i]);
    fine = drain(&state, fine, true);
    tdestroy(state.seen, free);
    return fine;
}
