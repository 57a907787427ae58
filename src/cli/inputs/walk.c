/*
 * Walks folders breadth first, with one open at a time. Links to folders wait until every real one
 * is done, so that a folder appears under its own name rather than under a link's. Folders are told
 * apart by their resolved paths, since some network disks give several of them the same id.
 */
#include "cli/inputs/inputs.h"

#include "base/hash_set.h"
#include "base/names.h"
#include "os/folder.h"

#include <stdio.h>
#include <stdlib.h>

/* A folder that the command names. */
struct root {
    const char *path;
    bool has_files, is_partly_unreadable;
};

struct folder {
    struct folder *next;
    struct root *root;
    bool is_output;
    char path[]; /* ends with a separator */
};

struct queue {
    struct folder *first, **end;
};

struct state {
    struct report *report;
    file_visitor *visit;
    void *user;
    struct queue discs, real, linked; /* in the order in which they are emptied */
    struct hash_set seen;
    struct folder *folder; /* that is being read */
    uint64_t album;        /* a hash of the last folder's album */
    bool fine;             /* false once something has ended the walk */
};

size_t album_folder_length(const char *path)
{
    const char *folder = path_folder_name(path);
    return (size_t)((cf_name_is_disc(folder) ? folder : path_name(path)) - path);
}

/* The part of a path that is below its root. */
static const char *below(const struct root *root, const char *path)
{
    return path + strlen(root->path) + strlen(cf_path_separator(root->path));
}

/* In a mirror, the discs of an album are read one after the other, before any other folder. */
static void enqueue(struct state *state, struct queue *queue, const char *path, struct root *root,
                    bool is_output)
{
    size_t size = strlen(path) + 2;
    struct folder *folder = malloc(sizeof *folder + size);
    if (!folder) {
        state->fine = COMPLAIN(&state->report->command->console, "out of memory");
        return;
    }
    *folder = (struct folder){.root = root, .is_output = is_output};
    snprintf(folder->path, size, "%s%s", path, cf_path_separator(path));
    if (queue == &state->real && state->report->command->mirror &&
        cf_name_is_disc(path_folder_name(folder->path)))
        queue = &state->discs;
    *(queue->first ? queue->end : &queue->first) = folder;
    queue->end = &folder->next;
}

static struct folder *dequeue(struct queue *queue)
{
    struct folder *folder = queue->first;
    if (folder)
        queue->first = folder->next;
    return folder;
}

static int resolve_folder(const char *folder, char resolved[MAX_PATH_SIZE])
{
    char path[MAX_PATH_SIZE + 1];
    snprintf(path, sizeof path, "%s%s", folder, cf_path_separator(folder));
    return cf_path_resolve_folder(path, resolved);
}

bool is_one_folder(const char *a, const char *b)
{
    char first[MAX_PATH_SIZE], second[MAX_PATH_SIZE];
    struct file_info a_info, b_info;
    if (cf_path_info(a, &a_info) != 0 || cf_path_info(b, &b_info) != 0 ||
        !same_id(a_info.id, b_info.id))
        return false;
    /* A folder that is mounted twice has two paths. */
    return resolve_folder(a, first) == 0 && resolve_folder(b, second) == 0 &&
           (strcmp(first, second) == 0 || cf_shows_beside(first, second, false));
}

/* A link to a folder above a root is a loop too, and would take in much that was not named. */
static void mark_ancestors(struct state *state, const char *root)
{
    char path[MAX_PATH_SIZE];
    for (bool is_found = resolve_folder(root, path) == 0; is_found && *path; cut_last_folder(path))
        cf_hash_set_add(&state->seen, hash_text(HASH_START, path));
}

static bool take_entry(void *user, const char *path, enum file_kind kind)
{
    struct state *state = user;
    const struct folder *folder = state->folder;
    struct file_info target = {.kind = kind};
    if (kind == FILE_LINK)
        cf_path_info(path, &target);

    /* What could not be examined goes on to fail in the batch, which says why. */
    if (target.kind == FILE_FOLDER) {
        enqueue(state, kind == FILE_LINK ? &state->linked : &state->real, path, folder->root,
                folder->is_output);
    } else if (target.kind == FILE_REGULAR || target.kind == FILE_MISSING) {
        /* A mount point that has nothing mounted on it may still have hidden files. */
        folder->root->has_files |= !folder->is_output && *path_name(path) != '.';
        state->fine = state->visit(state->user, path, below(folder->root, path), folder->is_output);
    }
    return state->fine;
}

static void note_album(struct state *state, const char *folder)
{
    const struct command *command = state->report->command;
    size_t length = command->mirror ? album_folder_length(folder) : strlen(folder);
    uint64_t album = hash_number(hash_bytes(HASH_START, folder, length), !folder[length]);
    if (album != state->album)
        cuflac_batch_next_album(command->batch);
    state->album = album;
}

static void read_folder(struct state *state, struct folder *folder)
{
    const char *output_dir = state->report->command->output_dir;
    bool is_root = !*below(folder->root, folder->path);
    char resolved[MAX_PATH_SIZE];
    int failure = cf_path_resolve_folder(folder->path, resolved);
    if (!failure && cf_hash_set_add(&state->seen, hash_text(HASH_START, resolved))) {
        folder->root->has_files |= is_root;
        report_warning(state->report, folder->path,
                       "left out, since it is taken already, or lies above a named folder");
        return;
    }
    note_album(state, folder->path);

    /* This is checked for each folder, since another shard may make the output's meanwhile. */
    folder->is_output |= !is_root && output_dir && is_one_folder(folder->path, output_dir);
    state->folder = folder;
    if (!failure)
        failure =
            state->seen.out_of_memory ? ENOMEM : cf_folder_list(folder->path, take_entry, state);
    struct error error;
    if (cf_check(&error, failure, "cannot read the folder") == CUFLAC_OK)
        return;
    report_failure(state->report, folder->path, error.message);
    folder->root->is_partly_unreadable = true;
}

/* Empties the queues of real folders, and then that of links too if asked to. */
static void drain(struct state *state, bool links)
{
    for (struct folder *folder;
         (folder = dequeue(&state->discs)) || (folder = dequeue(&state->real)) ||
         (links && (folder = dequeue(&state->linked)));
         free(folder))
        if (state->fine)
            read_folder(state, folder);
}

bool walk(struct report *report, const struct strings *paths, file_visitor *visit, void *user,
          const char **doubtful)
{
    struct state state = {.report = report, .visit = visit, .user = user, .fine = true};
    struct root *roots = calloc(paths->count + 1, sizeof *roots);
    if (!roots)
        return COMPLAIN(&report->command->console, "out of memory");
    for (size_t i = 0; state.fine && i < paths->count; i++) {
        roots[i].path = paths->items[i];
        enqueue(&state, &state.real, roots[i].path, &roots[i], false);
        drain(&state, false);
    }
    for (size_t i = 0; state.linked.first && i < paths->count; i++)
        mark_ancestors(&state, paths->items[i]);
    drain(&state, true);
    for (size_t i = 0; i < paths->count; i++)
        if (!roots[i].has_files || roots[i].is_partly_unreadable)
            *doubtful = paths->items[i];
    free(roots);
    cf_hash_set_clear(&state.seen);
    return state.fine;
}
