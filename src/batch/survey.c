/* Finds clashes by sorting the places of all inputs and outputs. */
#include "batch/batch.h"

#include "batch/mirror/mirror.h"

#include <stdlib.h>

/* One address of an entry's input or output. */
struct key {
    struct address address;
    struct entry *entry;
    size_t order;
    uint64_t audio; /* equal for entries that take the same audio */
    bool is_output;
};

struct survey {
    cuflac_batch *batch;
    const struct file_settings *settings;
    struct key *keys; /* null if nothing can clash */
    size_t count;
    struct folder_cache inputs, outputs;
};

/* Describes the file at the end of a path, and returns whether the path is a link to it. */
static bool look_at(const char *path, struct file_info *file)
{
    cf_link_info(path, file);
    bool is_link = file->kind == FILE_LINK;
    if (is_link && cf_path_info(path, file) != 0)
        file->kind = FILE_LINK;
    return is_link;
}

static void add_keys(struct survey *survey, struct key key, struct place place)
{
    key.order = survey->count;
    key.address = place.by_name;
    survey->keys[survey->count++] = key;
    key.address = place.by_id;
    survey->keys[survey->count++] = key;
}

static void add_output(struct survey *survey, struct key key, struct file_info *file)
{
    /* Decoded audio and Ogg streams can follow each other in a pipe. FLAC streams cannot. */
    struct entry *entry = key.entry;
    const char *path = output_path(entry);
    if (path_is_standard(path) &&
        (survey->settings->operation == CUFLAC_OPERATION_DECODE || survey->settings->ogg))
        return;

    /* Work in place leaves a link alone, so the link does not clash with its target. */
    bool is_link = look_at(path, file);
    if (is_link && strcmp(path, entry->input) == 0)
        file->kind = FILE_LINK;
    entry->old_output = cf_hash_version(file);
    key.is_output = true;
    add_keys(survey, key, cf_place_of(path, file, is_link, &survey->outputs));
}

static cuflac_status add_entry(struct survey *survey, struct list *list, struct entry *entry)
{
    const struct file_settings *settings = survey->settings;
    struct file_info file;
    bool is_link = false;
    if (path_is_standard(entry->input))
        cf_file_info(STANDARD_INPUT, &file);
    else
        is_link = look_at(entry->input, &file);
    entry->size = file.kind == FILE_REGULAR && !entry->continues_job ? file.size : 0;
    list->has_pipe |= file.kind == FILE_PIPE || file.kind == FILE_DEVICE;
    list->in_order |= path_is_standard(entry->input) || path_is_standard(output_path(entry));
    if (!survey->keys)
        return CUFLAC_OK;

    struct place place = cf_place_of(entry->input, &file, is_link, &survey->inputs);
    struct key key = {.entry = entry, .audio = place.by_id.exact};
    if (entry->track)
        key.audio = cf_hash_range(key.audio, &entry->track->range);
    struct file_info output = {0};
    add_output(survey, key, &output);
    if (file.kind == FILE_REGULAR && !settings->compare &&
        (settings->replace || settings->delete_input || settings->mirror))
        add_keys(survey, key, place);
    if (!settings->mirror || !entry->output)
        return CUFLAC_OK;
    return cf_mirror_check(survey->batch, entry, list == &survey->batch->list,
                           cf_path_key(entry->input, &survey->inputs), &file, &output);
}

static int compare_keys(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    if (a->address.ignoring_case != b->address.ignoring_case)
        return a->address.ignoring_case < b->address.ignoring_case ? -1 : 1;
    if (a->address.exact != b->address.exact)
        return a->address.exact < b->address.exact ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* The first key that is, or is not, an output, and that is not for `audio`. */
static const struct key *find_key(const struct key *keys, size_t count, bool is_output,
                                  const uint64_t *audio)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i].is_output == is_output && (!audio || keys[i].audio != *audio))
            return &keys[i];
    return NULL;
}

/* All these keys are for one place. */
static void mark_clashes(const struct key *keys, size_t count)
{
    const struct key *first = find_key(keys, count, true, NULL);
    if (!first)
        return;
    const struct key *second = find_key(keys, count, true, &first->audio);
    const struct key *input = find_key(keys, count, false, &first->audio);
    for (const struct key *key = first; key < keys + count; key++) {
        struct entry *entry = key->entry;
        if (key->is_output && second) {
            entry->clash = CLASH_SHARED_OUTPUT;
            entry->other = (key->audio == first->audio ? second : first)->entry->input;
        } else if (key->is_output && input) {
            entry->clash = CLASH_OUTPUT_IS_INPUT;
            entry->other = input->entry->input;
        } else if (key->is_output && key != first && entry->clash == CLASH_NONE) {
            entry->clash = CLASH_REPEATED;
        }
    }
}

/* How many keys match the first one, either exactly or ignoring letter case. */
static size_t count_alike(const struct key *keys, size_t count, bool exactly)
{
    size_t alike = 1;
    while (alike < count && keys[alike].address.ignoring_case == keys->address.ignoring_case &&
           (!exactly || keys[alike].address.exact == keys->address.exact))
        alike++;
    return alike;
}

static void mark_all_clashes(struct key *keys, size_t count)
{
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t alike; count > 0; keys += alike, count -= alike) {
        alike = count_alike(keys, count, false);
        const struct key *output = find_key(keys, alike, true, NULL);
        bool exactly = !output || count_alike(keys, alike, true) == alike ||
                       !cf_place_ignores_case(output_path(output->entry));
        for (size_t done = 0, same; done < alike; done += same) {
            same = count_alike(keys + done, alike - done, exactly);
            mark_clashes(keys + done, same);
        }
    }
}

uint64_t cf_bytes_to_read(const struct entry *entry, const struct file_settings *settings)
{
    struct facts facts = {.is_current = entry->is_current};
    bool is_opened = !entry->notice.message && cf_decide(settings, &facts).action == ACTION_LOOK;
    return is_opened ? entry->size : 0;
}

static cuflac_status add_list(struct survey *survey, cuflac_batch *batch, struct list *list)
{
    int64_t operation = batch->settings.operation;
    bool has_outputs = operation == CUFLAC_OPERATION_ENCODE || operation == CUFLAC_OPERATION_DECODE;
    for (struct entry *entry = list->entries; entry < list->entries + list->count; entry++) {
        TRY(check_cancelled(&batch->cancelled, &batch->error));
        if (entry->notice.message)
            continue;
        if ((entry->output != NULL) != has_outputs)
            return FAIL(&batch->error, CUFLAC_ERROR_ARGUMENT, "%s %s", entry->input,
                        entry->output ? "has an output, but none is written" : "has no output");
        TRY(add_entry(survey, list, entry));
        if (list == &batch->list)
            cf_expect_input(batch, cf_bytes_to_read(entry, &batch->settings));
    }
    return CUFLAC_OK;
}

cuflac_status cf_survey(cuflac_batch *batch)
{
    struct survey survey = {.batch = batch, .settings = &batch->settings};
    size_t count = batch->list.count + batch->reserved.count;
    bool can_clash = (count > 1 || (count > 0 && batch->mirror)) &&
                     batch->settings.operation != CUFLAC_OPERATION_TEST;
    if (can_clash && !(survey.keys = calloc(4 * count, sizeof *survey.keys)))
        return FAIL_MEMORY(&batch->error);
    cuflac_status status = add_list(&survey, batch, &batch->list);
    if (status == CUFLAC_OK && can_clash && batch->reserved.count > 0)
        status = add_list(&survey, batch, &batch->reserved);
    if (status == CUFLAC_OK && can_clash)
        mark_all_clashes(survey.keys, survey.count);
    free(survey.keys);
    return status;
}
