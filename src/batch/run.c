/*
 * Runs a batch. The caller's thread hands out the jobs and makes every callback. Runners do the
 * jobs' reading and writing, while the context's threads encode and decode. If one runner is
 * enough, it works on the caller's thread.
 */
#include "batch/batch.h"

#include "api/context.h"
#include "api/encoder.h"
#include "base/numbers.h"
#include "batch/job/steps.h"
#include "batch/mirror/mirror.h"
#include "os/clock.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

enum {
    FILES_PER_RUNNER = 4,
    SPARE_FILES = 64,         /* for the caller, and for the GPU's driver */
    MAX_HELD_FILES = 1 << 16, /* each takes about 5 kB of memory */
    QUEUED_JOBS = 256,        /* so that short files do not each wake the caller's thread */
    PROGRESS_MS = 100
};

/*
 * Entries that end together: an album with ReplayGain, and otherwise one job. An album's inputs are
 * deleted only once all its outputs have their gain, so that a run which is killed can be repeated.
 */
struct group {
    struct group *next;
    size_t count, submitted, returned; /* targets */
    atomic_size_t running;             /* targets whose jobs have not ended */
    size_t held_files;
    file_handle lock;
    bool has_inputs_left; /* that links lead to, and that may yet be deleted */
    struct target targets[];
};

struct run {
    cuflac_batch *batch;
    struct runners *runners;
    struct throttle throttle;
    struct hash_set link_targets;
    atomic_bool warned_of_latin1;

    /* Only the caller's thread uses the rest. */
    size_t next;             /* the first entry that is in no group yet */
    struct group *open;      /* some of its jobs are submitted, and some are not */
    struct group *waiting;   /* albums that another run is working on */
    struct group *postponed; /* groups that have inputs left */
    size_t jobs, groups;     /* that are submitted, and have not returned */
    size_t spare_files;      /* how many more outputs albums may hold open */

    uint64_t ended, ended_bytes, shown_bytes, total_bytes;
    double last_progress;
    struct error first_failure;
};

/* A mirror's dry run has albums too, since its record tells which gains would change. */
static bool has_albums(const struct file_settings *settings)
{
    return cf_adds_gain(settings) ||
           (settings->replay_gain && settings->mirror && !settings->compare);
}

static bool deletes_inputs(const struct file_settings *settings)
{
    return settings->delete_input && !settings->compare;
}

/* ---- Progress and results ---- */

/* A file may grow while it is read, but its progress never passes the size that was counted. */
static uint64_t progress_of(const struct run *run, const struct target *job, uint64_t size)
{
    return run->batch->list.has_pipe ? job->bytes_read : min_u64(job->bytes_read, size);
}

static void report_progress(struct run *run, bool is_last)
{
    cuflac_batch *batch = run->batch;
    if ((!batch->on_progress && !batch->on_file) ||
        (!is_last && seconds_now() < run->last_progress + PROGRESS_MS / 1e3))
        return;
    run->last_progress = seconds_now();

    uint64_t bytes = run->ended_bytes;
    for (size_t i = 0; i < batch->runner_count; i++) {
        const struct target *job = batch->runners[i].job;
        if (!job)
            continue;
        uint64_t size = cf_bytes_to_read(job->entry, &batch->settings);
        uint64_t read = progress_of(run, job, size);
        bytes += read;
        if (batch->on_file && batch->on_file(batch->file_user, job->entry->index, read, size) != 0)
            cuflac_batch_cancel_file(batch, job->entry->index);
    }
    run->shown_bytes = max_u64(run->shown_bytes, bytes);
    if (batch->on_progress &&
        batch->on_progress(batch->user, run->ended, batch->list.count, run->shown_bytes,
                           batch->list.has_pipe ? 0 : run->total_bytes) != 0 &&
        !is_last)
        cuflac_batch_cancel(batch);
}

static void report_progress_if_inline(void *user)
{
    struct run *run = user;
    if (cf_runners_are_inline(run->runners))
        report_progress(run, false);
}

static void report_result(struct run *run, const struct cuflac_result *result)
{
    cuflac_batch *batch = run->batch;
    for (size_t i = 0; i < result->warning_count && batch->on_warning; i++) {
        batch->error.cause = result->warnings[i].cause;
        batch->on_warning(batch->user, result->input, result->warnings[i].message);
    }
    run->ended++;
    if (batch->mirror && result->status && result->status != CUFLAC_ERROR_EXISTS)
        batch->mirror->has_bad_source = true;
    if (result->status && run->first_failure.status == CUFLAC_OK)
        cf_result_describe(result, &run->first_failure);
    if (batch->on_result)
        batch->on_result(batch->user, result);
}

/* ---- Groups ---- */

/* The group that starts at the next entry, or null if memory runs out. */
static struct group *new_group(struct run *run)
{
    const struct list *list = &run->batch->list;
    size_t count = has_albums(&run->batch->settings) ? cf_list_album_size(list, run->next)
                                                     : cf_list_job_size(list, run->next);
    struct group *group = malloc(sizeof *group + count * sizeof *group->targets);
    if (!group)
        return NULL;
    *group = (struct group){.count = count, .running = count, .lock = NO_FILE};
    for (size_t i = 0; i < count; i++, run->next++) {
        const struct entry *entry = &list->entries[run->next];
        group->targets[i] = cf_target(entry);
        group->targets[i].group = group;
        group->targets[i].job_size = entry->continues_job ? 0 : cf_list_job_size(list, run->next);
    }
    return group;
}

/* Reports the entries that were begun, and frees the group. */
static void close_group(struct run *run, struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        if (group->targets[i].result.input)
            report_result(run, &group->targets[i].result);
        cf_target_clear(&group->targets[i]);
    }
    free(group);
}

/*
 * Returns false while another run works on the same album. If the two shared out its tracks,
 * neither could measure it. The lock is on the last input, which is the last to be deleted.
 */
static bool try_lock(const struct run *run, struct group *group)
{
    return !cf_adds_gain(&run->batch->settings) ||
           cf_path_try_lock(group->targets[group->count - 1].entry->input, &group->lock);
}

/* Most groups of a mirror are unchanged. Those are ended at once, which is faster than a runner. */
static bool end_if_unchanged(struct run *run, struct group *group)
{
    cuflac_batch *batch = run->batch;
    struct runner runner = {.settings = &batch->settings, &batch->cancelled, batch->model};
    for (size_t i = 0; i < group->count; i++)
        if (cf_decide(&batch->settings, &group->targets[i].facts).action != ACTION_KEEP)
            return false;
    for (size_t i = 0; i < group->count; i += group->targets[i].job_size)
        cf_run_job(&runner, &group->targets[i]);
    close_group(run, group);
    return true;
}

/* An album that is locked is put off, so that it holds up no other. */
static struct group *next_group(struct run *run)
{
    struct group *group;
    while (run->next < run->batch->list.count && !run->batch->cancelled &&
           (group = new_group(run))) {
        if (end_if_unchanged(run, group))
            continue;
        if (try_lock(run, group))
            return group;
        group->next = run->waiting;
        run->waiting = group;
    }
    for (struct group **link = &run->waiting; (group = *link); link = &group->next)
        if (try_lock(run, group)) {
            *link = group->next;
            return group;
        }
    return NULL;
}

/* ---- Jobs ---- */

/* On a runner's thread. The runner that ends a group's last job also finishes the group. */
static void do_job(void *user, size_t number, struct link *task)
{
    struct run *run = user;
    struct runner *runner = &run->batch->runners[number];
    struct target *job = (struct target *)task;
    struct group *group = job->group;
    runner->job = job;
    if (!run->batch->cancelled)
        cf_run_job(runner, job);
    runner->job = NULL;

    if (atomic_fetch_sub(&group->running, job->job_size) == job->job_size) {
        if (has_albums(runner->settings))
            cf_finish_album(runner, group->targets, group->count);
        group->has_inputs_left =
            deletes_inputs(runner->settings) &&
            cf_delete_inputs(runner, group->targets, group->count, &run->link_targets) > 0;
        cf_file_close(group->lock);
    }
    cf_runners_send(run->runners, task);
}

/* Returns false if there is no job to submit for now. */
static bool submit_job(struct run *run)
{
    cuflac_batch *batch = run->batch;
    bool adds_gain = cf_adds_gain(&batch->settings);
    if (!run->open) {
        /* Each album's lock takes one of a runner's files. */
        if (batch->cancelled || (adds_gain && run->groups == batch->runner_count) ||
            !(run->open = next_group(run)))
            return false;
        run->groups++;
    }
    struct group *group = run->open;
    struct target *job = &group->targets[group->submitted];
    group->submitted += job->job_size;
    run->open = group->submitted < group->count ? group : NULL;

    job->waits_for_album = adds_gain && job->job_size <= run->spare_files;
    if (job->waits_for_album) {
        run->spare_files -= job->job_size;
        group->held_files += job->job_size;
    }
    run->jobs++;
    cf_runners_submit(run->runners, &job->link, batch->runner_count > 1 ? batch->runner_count : 0);
    return true;
}

static void take_back_job(struct run *run, const struct target *job)
{
    struct group *group = job->group;
    uint64_t size = cf_bytes_to_read(job->entry, &run->batch->settings);
    run->ended_bytes += max_u64(size, progress_of(run, job, size));
    run->jobs--;
    group->returned += job->job_size;
    if (group->returned < group->count)
        return;
    run->groups--;
    run->spare_files += group->held_files;
    if (group->has_inputs_left) {
        group->next = run->postponed;
        run->postponed = group;
    } else {
        close_group(run, group);
    }
}

static void do_jobs(struct run *run)
{
    cuflac_batch *batch = run->batch;
    for (;;) {
        while (run->jobs < batch->runner_count + QUEUED_JOBS && submit_job(run))
            continue;
        if (run->jobs == 0 && (!run->waiting || cf_wait_step(&batch->cancelled) != 0))
            return;
        size_t queued = run->jobs - min_u64(run->jobs, batch->runner_count);
        cf_runners_wait(run->runners, queued / 2 + 1, PROGRESS_MS);
        for (struct link *job = cf_runners_receive(run->runners), *next; job; job = next) {
            next = job->next;
            take_back_job(run, (struct target *)job);
        }
        report_progress(run, false);
    }
}

/* Each round may delete a link that was the last to lead to another input. */
static cuflac_status finish_postponed(struct run *run)
{
    struct runner *runner = run->batch->runners;
    cuflac_status status = CUFLAC_OK;
    for (size_t before = SIZE_MAX, left; run->postponed; before = left) {
        status = cf_find_link_targets(run->batch, &run->link_targets);
        left = 0;
        for (struct group *group = run->postponed; group && !status; group = group->next)
            left += cf_delete_inputs(runner, group->targets, group->count, &run->link_targets);
        if (left == 0 || left == before)
            break;
    }
    for (struct group *group; (group = run->postponed); close_group(run, group)) {
        run->postponed = group->next;
        if (status == CUFLAC_OK)
            cf_delete_inputs(runner, group->targets, group->count, NULL);
    }
    return status;
}

/* ---- The whole run ---- */

static bool needs_encoders(const cuflac_batch *batch)
{
    return cf_writes_flac(&batch->settings) && cf_writes_files(&batch->settings);
}

/* Also gives the shape of the work. Null after a failure, which each job then meets and reports. */
static struct pipeline *find_pipeline(const cuflac_batch *batch, struct span_shape *shape)
{
    struct stream_description stream = cf_encoder_description(batch->model);
    struct encoding_options options = {
        .shape = cf_decoding_shape(&(struct stream_layout){.format = stream.format})};
    struct pipeline *pipeline;
    struct error ignored;
    if (batch->settings.dry_run ||
        (needs_encoders(batch) &&
         cf_encoder_stream_options(batch->model, &stream, &options, &ignored) != CUFLAC_OK) ||
        cf_context_pipeline(batch->model->context, &pipeline, &ignored) != CUFLAC_OK)
        return NULL;
    *shape = options.shape;
    return pipeline;
}

/* A run that resumes may have little left to do. FLAC is about half its audio's size. */
void cf_expect_input(const cuflac_batch *batch, uint64_t bytes)
{
    struct span_shape shape;
    struct pipeline *pipeline = batch->settings.skip_existing ? NULL : find_pipeline(batch, &shape);
    if (pipeline && needs_encoders(batch))
        cf_pipeline_expect(pipeline, &shape, bytes);
    else if (pipeline && !batch->settings.delete_input)
        cf_pipeline_expect(pipeline, &shape, 2 * bytes);
}

/* Short inputs take less memory each, so more of them can be in flight. */
static size_t count_runners(const cuflac_batch *batch, uint64_t most, uint64_t largest_input)
{
    int64_t threads = 1;
    cuflac_context_get(batch->model->context, CUFLAC_CONTEXT_THREADS, &threads);
    struct span_shape shape;
    struct pipeline *pipeline = find_pipeline(batch, &shape);
    if (!pipeline || threads == 1 || batch->list.in_order)
        return 1;

    cf_shape_fit(&shape, largest_input / pcm_stride(&shape.layout.format));
    uint64_t count = min_u64(cf_pipeline_useful_streams(pipeline, &shape), MAX_RUNNERS);
    if (needs_encoders(batch)) {
        size_t metadata = cf_blocks_length(&batch->model->metadata.blocks);
        count = min_u64(count, METADATA_BUDGET / METADATA_COPIES / (metadata + 1));
    }
    count = min_u64(min_u64(count, most), batch->list.count);
    return count > 0 ? (size_t)count : 1;
}

/* Shares out the files that the process may open, and returns the number of runners. */
static size_t divide_files(struct run *run)
{
    const struct list *list = &run->batch->list;
    uint64_t files = cf_open_file_limit(), files_per_runner = FILES_PER_RUNNER, largest_input = 0;
    files -= min_u64(SPARE_FILES, files / 2);
    for (size_t i = 0, outputs; i < list->count; i += outputs) {
        /* A job has all its outputs open at once. */
        outputs = cf_list_job_size(list, i);
        files_per_runner = max_u64(files_per_runner, FILES_PER_RUNNER + outputs - 1);
        uint64_t bytes = cf_bytes_to_read(&list->entries[i], &run->batch->settings);
        run->total_bytes += bytes;
        largest_input = max_u64(largest_input, bytes);
    }
    size_t count = count_runners(run->batch, files / files_per_runner, largest_input);
    run->spare_files =
        (size_t)min_u64(files - min_u64(files, count * files_per_runner), MAX_HELD_FILES);
    return count;
}

static cuflac_status make_runners(struct run *run, size_t count)
{
    cuflac_batch *batch = run->batch;
    run->runners = cf_runners_new(do_job, run);
    batch->runners = calloc(count, sizeof *batch->runners);
    if (!run->runners || !batch->runners)
        return FAIL_MEMORY(&batch->error);
    for (struct runner *runner = batch->runners; runner < batch->runners + count; runner++) {
        *runner = (struct runner){
            .settings = &batch->settings,
            .cancelled = &batch->cancelled,
            .encoder = batch->model,
            .throttle = count > 1 ? &run->throttle : NULL,
            .mirror = batch->mirror,
            .requests = batch->requests,
            .warned_of_latin1 = batch->settings.strict ? NULL : &run->warned_of_latin1,
            .on_progress = report_progress_if_inline,
            .user = run,
        };
        if (needs_encoders(batch))
            TRY(cf_encoder_copy(batch->model, &runner->encoder, &batch->error));
        cf_mutex_lock(&batch->lock);
        batch->runner_count++;
        cf_mutex_unlock(&batch->lock);
    }
    return CUFLAC_OK;
}

static cuflac_status work(struct run *run)
{
    cuflac_batch *batch = run->batch;
    TRY(make_runners(run, divide_files(run)));
    if (deletes_inputs(&batch->settings))
        TRY(cf_find_link_targets(batch, &run->link_targets));
    do_jobs(run);
    for (struct group *group; (group = run->waiting); close_group(run, group))
        run->waiting = group->next;
    TRY(finish_postponed(run));
    report_progress(run, true);
    TRY(check_cancelled(&batch->cancelled, &batch->error));
    if (run->next < batch->list.count)
        return FAIL_MEMORY(&batch->error);
    if (batch->mirror)
        TRY(cf_report_orphans(batch));
    batch->error = run->first_failure;
    return batch->error.status;
}

cuflac_status cf_run(cuflac_batch *batch)
{
    struct run run = {.batch = batch, .throttle = THROTTLE_INITIALIZER};
    cuflac_status status = work(&run);
    cf_runners_free(run.runners);
    cf_hash_set_clear(&run.link_targets);

    cf_mutex_lock(&batch->lock);
    for (size_t i = 0; i < batch->runner_count && needs_encoders(batch); i++)
        cuflac_encoder_free(batch->runners[i].encoder);
    batch->runner_count = 0;
    cf_mutex_unlock(&batch->lock);
    free(batch->runners);
    return status;
}
