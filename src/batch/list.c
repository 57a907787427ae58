/* Keeps the list of files, and finds by sorting those that would get in each other's way. */
#include "batch/list.h"

#include "batch/claims.h"
#include "os/path.h"
#include "os/wait.h"

#include <stdlib.h>

cuflac_status cf_list_add(struct list *list, const char *input, const char *output,
                          struct error *error)
{
    if (list->count == UINT32_MAX)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "too many files for one batch");
    if (list->count == list->capacity) {
        size_t capacity = list->capacity ? 2 * list->capacity : 16;
        struct entry *entries = reallocarray(list->entries, capacity, sizeof *entries);
        if (!entries)
            return FAIL_MEMORY(error);
        list->entries = entries;
        list->capacity = capacity;
    }

    size_t input_size = strlen(input) + 1, output_size = output ? strlen(output) + 1 : 0;
    char *paths = malloc(input_size + output_size);
    if (!paths)
        return FAIL_MEMORY(error);
    list->entries[list->count] = (struct entry){
        .input = memcpy(paths, input, input_size),
        .output = output ? memcpy(paths + input_size, output, output_size) : NULL,
        .starts_album = list->count == 0 || list->album_ended,
    };
    list->count++;
    list->album_ended = false;
    return CUFLAC_OK;
}

void cf_list_clear(struct list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i].input);
    free(list->entries);
    *list = (struct list){0};
}

/* An entry's input, and the place that it writes to. */
struct key {
    struct identity input; /* first, for cf_compare_identities; zero if it is not there */
    char *folder;
    const char *name;
    uint32_t index;
    bool owns_folder; /* neighbours in the list share one */
};

static int compare_places(const struct key *a, const struct key *b)
{
    int order = a->folder == b->folder ? 0 : strcmp(a->folder, b->folder);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_keys(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static const char *target(const struct entry *entry)
{
    return entry->output ? entry->output : entry->input;
}

static struct identity measure(struct list *list, struct entry *entry)
{
    struct stat file;
    bool standard = path_is_standard(entry->input);
    list->in_order |= standard || path_is_standard(target(entry));
    if ((standard ? fstat(0, &file) : stat(entry->input, &file)) != 0)
        return (struct identity){0};
    entry->size = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
    list->bytes += entry->size;
    list->has_pipe |= !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
    return identity_of(&file);
}

static cuflac_status find_place(const struct list *list, struct key *key, struct error *error)
{
    const char *path = target(&list->entries[key->index]);
    key->name = path_name(path);
    if (key->index > 0) {
        const char *before = target(&list->entries[key->index - 1]);
        size_t length = (size_t)(key->name - path);
        if (key[-1].name == before + length && memcmp(before, path, length) == 0) {
            key->folder = key[-1].folder;
            return CUFLAC_OK;
        }
    }
    key->folder = cf_path_canonical_folder(path);
    key->owns_folder = true;
    return key->folder ? CUFLAC_OK : FAIL_MEMORY(error);
}

/* Marks `count` keys that have one place. */
static void mark_group(struct list *list, const struct key *keys, size_t count)
{
    const struct key *rival = NULL;
    for (size_t i = 1; i < count && !rival; i++)
        if (cf_compare_identities(&keys[0].input, &keys[i].input) != 0)
            rival = &keys[i];

    for (size_t i = rival ? 0 : 1; i < count; i++) {
        struct entry *entry = &list->entries[keys[i].index];
        bool like_first = cf_compare_identities(&keys[0].input, &keys[i].input) == 0;
        entry->conflict = rival ? CONFLICT_SHARED_OUTPUT : CONFLICT_REPEATED;
        entry->other = rival && like_first ? rival->index : keys[0].index;
    }
}

static void mark_shared_outputs(struct list *list, const struct file_settings *settings,
                                struct key *keys)
{
    /* Decoded audio and Ogg streams can follow each other in a pipe. FLAC streams cannot. */
    bool chains = settings->operation == CUFLAC_OPERATION_DECODE || settings->ogg;
    qsort(keys, list->count, sizeof *keys, compare_keys);
    for (size_t first = 0, end; first < list->count; first = end) {
        for (end = first + 1; end < list->count && compare_places(&keys[first], &keys[end]) == 0;)
            end++;
        if (!chains || !path_is_standard(target(&list->entries[keys[first].index])))
            mark_group(list, keys + first, end - first);
    }
}

static cuflac_status mark_endangered_inputs(struct list *list, struct key *keys,
                                            const atomic_bool *cancelled, struct error *error)
{
    qsort(keys, list->count, sizeof *keys, cf_compare_identities);
    for (size_t i = 0; i < list->count; i++) {
        TRY(check_cancelled(cancelled, error));
        struct entry *entry = &list->entries[keys[i].index];
        struct stat file;
        if (entry->conflict || !entry->output || path_is_standard(entry->output) ||
            stat(entry->output, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        struct identity output = identity_of(&file);
        const struct key *victim =
            bsearch(&output, keys, list->count, sizeof *keys, cf_compare_identities);
        if (victim && cf_compare_identities(&output, &keys[i].input) != 0) {
            entry->conflict = CONFLICT_OUTPUT_IS_INPUT;
            entry->other = victim->index;
        }
    }
    return CUFLAC_OK;
}

static cuflac_status survey(struct list *list, const struct file_settings *settings,
                            struct key *keys, const atomic_bool *cancelled, struct error *error)
{
    bool tests = settings->operation == CUFLAC_OPERATION_TEST;
    bool in_place = settings->operation == CUFLAC_OPERATION_RECOMPRESS;
    bool compares = !tests && list->count > 1;
    for (size_t i = 0; i < list->count; i++) {
        struct entry *entry = &list->entries[i];
        TRY(check_cancelled(cancelled, error));
        if ((entry->output == NULL) != (tests || in_place))
            return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%.300s %s", entry->input,
                        entry->output ? "has an output, but none is written" : "has no output");
        keys[i] = (struct key){.input = measure(list, entry), .index = (uint32_t)i};
        if (compares)
            TRY(find_place(list, &keys[i], error));
    }
    if (!compares)
        return CUFLAC_OK;
    mark_shared_outputs(list, settings, keys);
    if (!settings->replace && !settings->delete_input)
        return CUFLAC_OK;
    return mark_endangered_inputs(list, keys, cancelled, error);
}

cuflac_status cf_list_survey(struct list *list, const struct file_settings *settings,
                             const atomic_bool *cancelled, struct error *error)
{
    struct key *keys = calloc(list->count + 1, sizeof *keys);
    if (!keys)
        return FAIL_MEMORY(error);
    cuflac_status status = survey(list, settings, keys, cancelled, error);
    for (size_t i = 0; i < list->count; i++)
        if (keys[i].owns_folder)
            free(keys[i].folder);
    free(keys);
    return status;
}

bool cf_list_begin(const struct list *list, size_t index, struct cuflac_result *result)
{
    const struct entry *entry = &list->entries[index];
    *result = (struct cuflac_result){
        .index = index,
        .input = entry->input,
        .output = entry->output,
        .figures.input_bytes = entry->size,
    };
    if (entry->conflict == CONFLICT_REPEATED)
        result_skip(result, "it is named more than once");
    else if (entry->conflict != CONFLICT_NONE)
        result_conclude(result, FAIL(&result->error, CUFLAC_ERROR_ARGUMENT,
                                     entry->conflict == CONFLICT_SHARED_OUTPUT
                                         ? "its output, %.200s, is also the output of %.200s"
                                         : "its output, %.200s, is the input %.200s",
                                     target(entry), list->entries[entry->other].input));
    return entry->conflict == CONFLICT_NONE;
}
