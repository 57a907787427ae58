/*
 * Walks folders breadth first, with one open at a time. Links to folders wait until every real one
 * is done, so that a folder appears under its own name rather than under a link's. Folders are told
 * apart by their resolved paths, since some network disks give several of them the same id.
 */
#include "cli/inputs/walk.h"

#include "base/hash.h"
#include "base/hash_set.h"
#include "base/names.h"
#include "os/folder.h"

#include <stdio.h>
#include <stdlib.h>

struct folder {
    struct folder *next;
    size_t root, root_length; /* which one it is below, and how much of the path that is */
    uint64_t key;             /* a hash of its resolved path, or 0 if that has to be found */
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
    bool fine; /* false once something has ended the walk */

    bool *has_files; /* for each root */
    const char *const *roots, **doubtful;

    size_t root, root_length; /* these are of the folder that is being read */
    bool is_output;
    uint64_t key, album; /* hashes */
};

size_t album_folder_length(const char *path)
{
    const char *folder = path_folder_name(path);
    return (size_t)((cf_name_is_disc(folder) ? folder : path_name(path)) - path);
}

static void out_of_memory(struct state *state)
{
    state->fine = COMPLAIN(&state->report->command->console, "out of memory");
}

/* While the state's `root_length` is 0, the folder is a root. */
static void enqueue(struct state *state, struct queue *queue, const char *path)
{
    size_t length = strlen(path);
    struct folder *folder = malloc(sizeof *folder + length + 2);
    if (!folder) {
        out_of_memory(state);
        return;
    }
    snprintf(folder->path, length + 2, "%s%s", path, cf_path_separator(path));
    folder->root_length = state->root_length ? state->root_length : strlen(folder->path);
    folder->key =
        queue == &state->real && state->root_length
            ? hash_text(hash_text(state->key, path_name(path)), (char[]){*SEPARATORS, '\0'})
            : 0;
    folder->root = state->root;
    folder->is_output = state->is_output;
    if (state->report->command->mirror && folder->path[album_folder_length(folder->path)] &&
        queue == &state->real)
        queue = &state->discs;
    folder->next = NULL;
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

/* A link to a folder above a root is a loop too, and one that would lead far afield. */
static void mark_ancestors(struct state *state, const char *root)
{
    char path[MAX_PATH_SIZE];
    for (bool is_found = resolve_folder(root, path) == 0; is_found && *path; cut_last_folder(path))
        cf_hash_set_add(&state->seen, hash_text(HASH_START, path));
}

static bool take_entry(void *user, const char *path, enum file_kind kind)
{
    struct state *state = user;
    struct file_info target = {.kind = kind};
    if (kind == FILE_LINK)
        cf_path_info(path, &target);

    /* What could not be examined goes on to fail in the batch, which says why. */
    if (target.kind == FILE_FOLDER) {
        enqueue(state, kind == FILE_LINK ? &state->linked : &state->real, path);
    } else if (target.kind == FILE_REGULAR || target.kind == FILE_MISSING) {
        /* A mount point that has nothing mounted on it may still have hidden files. */
        state->has_files[state->root] |= !state->is_output && *path_name(path) != '.';
        state->fine = state->visit(state->user, path, path + state->root_length, state->is_output);
    }
    return state->fine;
}

static void enter(struct state *state, const struct folder *folder)
{
    const struct command *command = state->report->command;
    size_t length = command->mirror ? album_folder_length(folder->path) : strlen(folder->path);
    uint64_t album =
        hash_number(hash_bytes(HASH_START, folder->path, length), !folder->path[length]);
    if (album != state->album)
        cuflac_batch_next_album(command->batch);
    state->album = album;
    state->root = folder->root;
    state->root_length = folder->root_length;

    /* Asked each time, since another shard may make it meanwhile. */
    state->is_output =
        folder->is_output || (folder->path[folder->root_length] && command->output_dir &&
                              is_one_folder(folder->path, command->output_dir));
}

static void read_folder(struct state *state, const struct folder *folder)
{
    char resolved[MAX_PATH_SIZE];
    struct error error;
    int failure = folder->key ? 0 : cf_path_resolve_folder(folder->path, resolved);
    state->key = folder->key || failure ? folder->key : hash_text(HASH_START, resolved);
    if (!failure && cf_hash_set_add(&state->seen, state->key)) {
        state->has_files[folder->root] |= !folder->path[folder->root_length];
        report_warning(state->report, folder->path,
                       "left out, since it is taken already, or lies above a named folder");
        return;
    }
    enter(state, folder);
    if (!failure)
        failure =
            state->seen.out_of_memory ? ENOMEM : cf_folder_list(folder->path, take_entry, state);
    if (cf_check(&error, failure, "cannot read the folder") == CUFLAC_OK)
        return;
    report_failure(state->report, folder->path, error.message);
    *state->doubtful = state->roots[folder->root];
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

bool walk(struct report *report, const struct strings *roots, file_visitor *visit, void *user,
          const char **doubtful)
{
    struct state state = {.report = report,
                          .visit = visit,
                          .user = user,
                          .fine = true,
                          .has_files = calloc(roots->count + 1, sizeof(bool)),
                          .roots = roots->items,
                          .doubtful = doubtful};
    if (!state.has_files)
        out_of_memory(&state);
    for (size_t i = 0; state.fine && i < roots->count; i++) {
        state.root = i;
        state.root_length = 0;
        state.is_output = false;
        enqueue(&state, &state.real, roots->items[i]);
        drain(&state, false);
    }
    for (size_t i = 0; state.fine && state.linked.first && i < roots->count; i++)
        mark_ancestors(&state, roots->items[i]);
    drain(&state, true);
    for (size_t i = 0; state.fine && i < roots->count; i++)
        *doubtful = state.has_files[i] ? *doubtful : roots->items[i];
    free(state.has_files);
    cf_hash_set_clear(&state.seen);
    return state.fine;
}
