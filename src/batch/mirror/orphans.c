/* Finds the files in a mirror that no input claims, reports them, and prunes those that it may. */
#include "batch/mirror/mirror.h"

#include "base/hash.h"
#include "base/names.h"
#include "batch/job/steps.h"
#include "os/folder.h"

#include <stdio.h>

struct search {
    cuflac_batch *batch;
    struct mirror *mirror;
    struct hash_set claimed, claimed_in_any_case;
    struct list folders; /* to be read. Each is an entry's `input` */
    bool out_of_memory;
};

static bool is_claimed(const struct search *search, const char *path)
{
    return cf_hash_set_has(&search->claimed, cf_output_key(path)) ||
           (cf_hash_set_has(&search->claimed_in_any_case,
                            cf_hash_ignoring_case(HASH_START, path)) &&
            cf_place_ignores_case(path));
}

/* Whether this run may move or prune the file. */
static bool is_ours_to_take(struct mirror *mirror, const struct line *line, const char *path)
{
    enum whereabouts source = cf_mirror_whereabouts(mirror, line);
    uint64_t key = cf_path_key(path, &(struct folder_cache){0});
    return (source == SOURCE_GONE || source == SOURCE_OURS) &&
           !cf_hash_set_has(&mirror->ours, key) && !cf_hash_set_has(&mirror->theirs, key);
}

static void add_orphan(struct search *search, const char *path)
{
    struct mirror *mirror = search->mirror;
    struct line *line = cf_mirror_line(mirror, path);
    for (struct line *each = line; each; each = each->earlier)
        each->is_present = true;
    if (line && cf_mirror_whereabouts(mirror, line) == SOURCE_THEIRS)
        return;
    if (line && is_ours_to_take(mirror, line, path)) {
        cf_record_index(&mirror->record, line, BY_SIZE, line->stamps.size);
        cf_record_index(&mirror->record, line, BY_PRODUCT, cf_product_key(&line->stamps));
    }
    search->out_of_memory |= cf_list_add(&mirror->orphans, path, NULL, &search->batch->error) != 0;
}

static bool visit(void *user, const char *path, enum file_kind kind)
{
    struct search *search = user;
    char folder[MAX_PATH_SIZE];
    if (kind != FILE_FOLDER && !cf_name_is_our_own(path_name(path)) && !is_claimed(search, path))
        add_orphan(search, path);
    if (kind == FILE_FOLDER &&
        snprintf(folder, sizeof folder, "%s%s", path, cf_path_separator(path)) < MAX_PATH_SIZE)
        search->out_of_memory |=
            cf_list_add(&search->folders, folder, NULL, &search->batch->error) != CUFLAC_OK;
    return !search->batch->cancelled;
}

cuflac_status cf_find_orphans(cuflac_batch *batch)
{
    struct mirror *mirror = batch->mirror;
    struct search search = {.batch = batch, .mirror = mirror};
    const struct entry *entry;
    for (size_t i = 0; (entry = entry_of_any_shard(batch, i)); i++) {
        if (!entry->output)
            continue;
        cf_hash_set_add(&search.claimed, cf_output_key(entry->output));
        cf_hash_set_add(&search.claimed_in_any_case,
                        cf_hash_ignoring_case(HASH_START, entry->output));
    }
    visit(&search, mirror->folder, FILE_FOLDER);
    for (size_t i = 0; i < search.folders.count; i++)
        cf_folder_list(search.folders.entries[i].input, visit, &search);
    search.out_of_memory |= !cf_hash_set_clear(&search.claimed);
    search.out_of_memory |= !cf_hash_set_clear(&search.claimed_in_any_case);
    cf_list_clear(&search.folders);
    if (search.out_of_memory)
        return FAIL_MEMORY(&batch->error);
    return check_cancelled(&batch->cancelled, &batch->error);
}

/* ---- After the jobs ---- */

void cf_mirror_remove_empty_folders(const struct mirror *mirror, const char *path)
{
    char folder[MAX_PATH_SIZE];
    if (cf_path_beside(path, "", folder) == 0)
        while (strlen(folder) > strlen(mirror->folder) && cf_folder_remove(folder) == 0)
            cut_last_folder(folder);
}

/* Gives the reason why an orphan stays, or null if it is to be pruned. */
static cuflac_status judge(struct job *job, const char **reason)
{
    const struct file_settings *settings = job->settings;
    struct mirror *mirror = job->runner->mirror;
    struct line *line = job->target->line;
    enum provenance provenance = PROVENANCE_UNKNOWN;
    if (!line)
        *reason = "the mirror has no record of making it";
    else if (!is_ours_to_take(mirror, line, job->entry->input))
        *reason = "its source is not among the inputs, but may still exist";
    else if (!settings->prune || settings->compare)
        *reason = "no source gives it any more";
    else if (mirror->has_bad_source)
        *reason = "nothing is pruned while a source fails";
    else
        TRY(cf_mirror_identify(job, job->entry->input, &line, &provenance));
    if (provenance == PROVENANCE_EDITED)
        *reason = "it has been edited since the mirror made it";
    return CUFLAC_OK;
}

/* The job's input is the orphan. */
static cuflac_status prune_if_allowed(struct job *job)
{
    const char *path = job->entry->input, *reason = NULL;
    TRY(judge(job, &reason));
    if (reason || job->settings->dry_run) {
        cf_result_set(&job->target->result,
                      reason ? CUFLAC_OUTCOME_SKIPPED : CUFLAC_OUTCOME_PLANNED, reason);
        return CUFLAC_OK;
    }
    TRY(cf_check(job->error, cf_path_delete(path), "cannot be pruned"));
    cf_mirror_remove_empty_folders(job->runner->mirror, path);
    return CUFLAC_OK;
}

cuflac_status cf_report_orphans(cuflac_batch *batch)
{
    const struct list *orphans = &batch->mirror->orphans;
    cuflac_status status = CUFLAC_OK;
    for (size_t i = 0; i < orphans->count && !batch->cancelled; i++) {
        const char *path = orphans->entries[i].input;
        struct target target = cf_target(&orphans->entries[i]);
        struct line *line = target.line = cf_mirror_line(batch->mirror, path);
        struct file_info file;

        /* A renamed source may have taken the file, or another shard may have pruned it. */
        if ((line && line->is_taken && batch->settings.dry_run) || cf_link_info(path, &file) != 0)
            continue;
        target.result = (struct cuflac_result){.input = line ? line->source : NULL, .output = path};
        cf_job_do(batch->runners, &target, prune_if_allowed);
        batch->orphans += target.result.outcome != CUFLAC_OUTCOME_DONE;
        if (has_failed(&target))
            status = FAIL(&batch->error, target.result.status, "%s: %s", path,
                          cuflac_result_message(&target.result));
        if (batch->on_orphan)
            batch->on_orphan(batch->orphan_user, &target.result);
        cf_target_clear(&target);
    }
    TRY(check_cancelled(&batch->cancelled, &batch->error));
    return status;
}
