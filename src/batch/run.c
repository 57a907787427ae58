/*
 * Runs a batch. Each runner takes the next job and does its reading and writing, while the
 * context's threads encode and decode. A single runner works on the caller's thread. Several have
 * threads of their own, and the caller's then only passes their events on.
 */
#include "api/context.h"
#include "api/encoder.h"
#include "base/numbers.h"
#include "batch/events.h"
#include "batch/group.h"
#include "batch/links.h"
#include "batch/mirror/mirror.h"
#include "batch/survey.h"
#include "os/clock.h"
#include "pipeline/pipeline.h"

#include <stdlib.h>

enum {
    FILES_PER_RUNNER = 4,
    SPARE_FILES = 64,     /* for the caller, and for the GPU's driver */
    MAX_HELD_ALBUM = 256, /* outputs. A kill costs all the work on them */
    MAX_HELD_FILES = 4096,
    PROGRESS_MS = 100
};

struct runner_thread {
    struct run *run;
    struct runner runner;
    struct thread thread;
    uint64_t bytes_before, file_size; /* of the inputs that it has ended, and of the present one */
    _Atomic uint64_t bytes;

    /* For the file callback, under the run's lock. */
    struct file_progress {
        const struct entry *entry; /* null between jobs */
        uint64_t bytes, total;
    } present;
};

struct run {
    cuflac_batch *batch;
    struct runner_thread *threads;
    size_t thread_count;
    struct throttle throttle;
    struct hash_set link_targets;
    atomic_bool warned_of_latin1;
    struct event_queue *events; /* null while the caller's thread is the only one */

    struct mutex lock;       /* for the next five */
    size_t next;             /* the first entry that is in no group yet */
    struct group *open;      /* the group of which some jobs are taken, and some are not */
    struct group *waiting;   /* albums that another run is working on */
    struct group *postponed; /* groups with inputs that links lead to, which may yet be deleted */
    size_t spare_files;      /* how many more outputs albums may hold open */

    /* Only the caller's thread uses these. */
    uint64_t ended, total_bytes;
    bool has_bad_source; /* a file has failed, and not because its output was in the way */
    struct error first_failure;
    int64_t last_progress_ms;
};

/* ---- On the caller's thread ---- */

static void deliver(void *user, struct event *event)
{
    struct run *run = user;
    cuflac_batch *batch = run->batch;
    struct cuflac_result *result = &event->result;
    if (event->is_warning) {
        batch->error.cause = result->cause;
        if (batch->on_warning)
            batch->on_warning(batch->user, result->input,
                              result->message ? result->message : "out of memory");
    } else {
        run->ended++;
        run->has_bad_source |= result->status && result->status != CUFLAC_ERROR_EXISTS;
        if (result->status && run->first_failure.status == CUFLAC_OK)
            cf_result_describe(result, &run->first_failure);
        if (batch->on_result)
            batch->on_result(batch->user, result);
    }
    cf_result_clear(result);
}

static void report_files(struct run *run)
{
    cuflac_batch *batch = run->batch;
    for (size_t i = 0; batch->on_file && i < run->thread_count; i++) {
        cf_mutex_lock(&run->lock);
        struct file_progress file = run->threads[i].present;
        cf_mutex_unlock(&run->lock);
        if (file.entry &&
            batch->on_file(batch->file_user, file.entry->index, file.bytes, file.total) != 0)
            cuflac_batch_cancel_file(batch, file.entry->index);
    }
}

static void report_progress(struct run *run, bool last)
{
    cuflac_batch *batch = run->batch;
    if (!batch->on_progress && !batch->on_file)
        return;
    int64_t now_ms = (int64_t)(1000 * seconds_now());
    if (!last && now_ms - run->last_progress_ms < PROGRESS_MS)
        return;
    run->last_progress_ms = now_ms;
    report_files(run);
    if (!batch->on_progress)
        return;

    uint64_t bytes = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        bytes += atomic_load_explicit(&run->threads[i].bytes, memory_order_relaxed);
    const struct list *list = &batch->list;
    if (batch->on_progress(batch->user, run->ended, list->count, bytes,
                           list->has_pipe ? 0 : run->total_bytes) != 0 &&
        !last)
        cuflac_batch_cancel(batch);
}

/* ---- On a runner's thread ---- */

static void send_event(struct run *run, struct event *event)
{
    if (run->events)
        cf_events_send(run->events, event);
    else
        deliver(run, event);
}

static void send_warning(void *user, const char *input, const struct error *warning)
{
    const struct runner_thread *self = user;
    struct event event = {.is_warning = true, .result = {.input = input, .cause = warning->cause}};
    cf_result_set(&event.result, CUFLAC_OUTCOME_DONE, warning->message);
    send_event(self->run, &event);
}

static void show(struct runner_thread *self, const struct entry *entry, uint64_t bytes)
{
    if (!self->run->batch->on_file)
        return;
    cf_mutex_lock(&self->run->lock);
    self->present = (struct file_progress){entry, bytes, self->file_size};
    cf_mutex_unlock(&self->run->lock);
}

static void advance(void *user, uint64_t input_bytes)
{
    /* A file may be read twice, or grow, and yet the count never falls or passes its total. */
    struct runner_thread *self = user;
    if (!self->run->batch->list.has_pipe && input_bytes > self->file_size)
        input_bytes = self->file_size;
    if (self->bytes_before + input_bytes > self->bytes)
        atomic_store_explicit(&self->bytes, self->bytes_before + input_bytes, memory_order_relaxed);
    show(self, self->present.entry, self->bytes - self->bytes_before);
    if (!self->run->events)
        report_progress(self->run, false);
}

/* Reports the entries that were begun, and frees the group. */
static void close_group(struct run *run, struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->targets[i].result.input)
            send_event(run, &(struct event){.result = group->targets[i].result});
    cf_group_free(group);
}

static void finish_group(struct runner_thread *self, struct group *group)
{
    struct run *run = self->run;
    const struct file_settings *settings = &run->batch->settings;
    if (has_albums(settings))
        cf_group_add_gain(group, &self->runner);
    bool is_postponed = settings->delete_input && !settings->compare &&
                        cf_group_delete_inputs(group, &self->runner, &run->link_targets, false) > 0;

    /* Nobody should wait for a group that itself waits for the end of the run. */
    file_let_go(&group->lock);
    cf_mutex_lock(&run->lock);
    run->spare_files += group->holds_outputs ? group->count : 0;
    if (is_postponed) {
        group->next = run->postponed;
        run->postponed = group;
    }
    cf_mutex_unlock(&run->lock);
    if (!is_postponed)
        close_group(run, group);
}

/*
 * Under the run's lock. An album that another run is working on is put off, and holds up no other.
 */
static struct group *next_group(struct run *run)
{
    struct group *group;
    while (run->next < run->batch->list.count && (group = cf_group_new(run->batch, run->next))) {
        run->next += group->count;
        if (!cf_adds_gain(&run->batch->settings) || cf_group_try_lock(group))
            return group;
        group->next = run->waiting;
        run->waiting = group;
    }
    for (struct group **link = &run->waiting; (group = *link); link = &group->next)
        if (cf_group_try_lock(group)) {
            *link = group->next;
            return group;
        }
    return NULL;
}

static void open_group(struct run *run)
{
    struct group *group = run->open = next_group(run);
    if (group && cf_adds_gain(&run->batch->settings) &&
        group->count <= min_u64(run->spare_files, MAX_HELD_ALBUM)) {
        group->holds_outputs = true;
        run->spare_files -= group->count;
    }
}

/* Gives the next job's targets and returns their group, or null if there is no more to do. */
static struct group *take_job(struct run *run, struct target **targets, size_t *count)
{
    cuflac_batch *batch = run->batch;
    while (!batch->cancelled) {
        cf_mutex_lock(&run->lock);
        if (!run->open)
            open_group(run);
        struct group *group = run->open;
        bool is_waiting = !group && run->waiting;
        if (group) {
            *targets = &group->targets[group->taken];
            *count = cf_list_job_size(&batch->list, group->first + group->taken);
            group->taken += *count;
            run->open = group->taken < group->count ? group : NULL;
        }
        cf_mutex_unlock(&run->lock);
        if (!is_waiting)
            return group;
        if (!run->events)
            report_progress(run, false);
        cf_wait_step(&batch->cancelled);
    }
    return NULL;
}

static void *run_jobs(void *user)
{
    struct runner_thread *self = user;
    struct run *run = self->run;
    struct target *targets;
    size_t count;
    for (struct group *group; (group = take_job(run, &targets, &count));) {
        self->file_size = bytes_to_read(targets->entry, &run->batch->settings);
        show(self, targets->entry, 0);
        cf_group_run_job(group, &self->runner, targets, count);
        show(self, NULL, 0);
        advance(self, self->file_size);
        self->bytes_before = self->bytes;
        self->file_size = 0;
        if (atomic_fetch_sub(&group->pending, count) == count)
            finish_group(self, group);
    }
    if (run->events)
        cf_events_leave(run->events);
    return NULL;
}

/* ---- The whole run ---- */

static bool needs_encoders(const cuflac_batch *batch)
{
    return cf_writes_flac(&batch->settings) && cf_writes_files(&batch->settings);
}

/* The shape of the work. Null if it fails, as a job then does too, and reports. */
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
        cf_context_pipeline(cf_encoder_context(batch->model), &pipeline, &ignored) != CUFLAC_OK)
        return NULL;
    *shape = options.shape;
    return pipeline;
}

/* A run that resumes may have little left to do. FLAC is about half its audio's size. */
void cf_announce(const cuflac_batch *batch, uint64_t bytes)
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
    cuflac_context_get(cf_encoder_context(batch->model), CUFLAC_CONTEXT_THREADS, &threads);
    struct span_shape shape;
    struct pipeline *pipeline = find_pipeline(batch, &shape);
    if (!pipeline || threads == 1 || batch->list.in_order)
        return 1;

    cf_shape_fit(&shape, largest_input / pcm_stride(&shape.layout.format));
    uint64_t count = min_u64(cf_pipeline_useful_streams(pipeline, &shape), MAX_ENCODERS);
    if (needs_encoders(batch)) {
        size_t metadata = cf_blocks_length(&cf_encoder_metadata(batch->model)->blocks);
        count = min_u64(count, METADATA_BUDGET / METADATA_COPIES / (metadata + 1));
    }
    count = min_u64(min_u64(count, most), batch->list.count);
    return count > 0 ? (size_t)count : 1;
}

static cuflac_status add_encoder(cuflac_batch *batch, size_t index, cuflac_encoder **encoder)
{
    TRY(cf_encoder_copy(batch->model, encoder, &batch->error));
    cf_mutex_lock(&batch->encoders_lock);
    batch->encoders[index] = *encoder;
    cf_mutex_unlock(&batch->encoders_lock);
    return CUFLAC_OK;
}

static cuflac_status prepare(struct run *run)
{
    cuflac_batch *batch = run->batch;
    const struct list *list = &batch->list;
    uint64_t files = cf_open_file_limit(), files_per_runner = FILES_PER_RUNNER, largest_input = 0;
    files -= min_u64(SPARE_FILES, files / 2);
    for (size_t i = 0, outputs; i < list->count; i += outputs) {
        /* A job has all its outputs open at once. */
        outputs = cf_list_job_size(list, i);
        if (files_per_runner < FILES_PER_RUNNER + outputs - 1)
            files_per_runner = FILES_PER_RUNNER + outputs - 1;
        uint64_t bytes = bytes_to_read(&list->entries[i], &batch->settings);
        run->total_bytes += bytes;
        largest_input = max_u64(largest_input, bytes);
    }
    size_t count = count_runners(batch, files / files_per_runner, largest_input);
    run->spare_files =
        (size_t)min_u64(files - min_u64(files, count * files_per_runner), MAX_HELD_FILES);
    run->threads = calloc(count, sizeof *run->threads);
    if (!run->threads)
        return FAIL_MEMORY(&batch->error);
    run->thread_count = count;

    for (size_t i = 0; i < count; i++) {
        struct runner_thread *thread = &run->threads[i];
        thread->run = run;
        thread->runner = (struct runner){
            .settings = &batch->settings,
            .cancelled = &batch->cancelled,
            .encoder = batch->model,
            .throttle = count > 1 ? &run->throttle : NULL,
            .mirror = batch->mirror,
            .requests = batch->requests,
            .warned_of_latin1 = batch->settings.strict ? NULL : &run->warned_of_latin1,
            .warn = send_warning,
            .advance = advance,
            .user = thread,
        };
        if (needs_encoders(batch))
            TRY(add_encoder(batch, i, &thread->runner.encoder));
    }
    if (batch->settings.delete_input && !batch->settings.compare)
        TRY(cf_find_link_targets(batch, &run->link_targets));
    if (count > 1 && !(run->events = cf_events_new(count)))
        return FAIL_MEMORY(&batch->error);
    return CUFLAC_OK;
}

/* Returns false if no thread could be started. Fewer than planned do the same work. */
static bool run_on_threads(struct run *run)
{
    size_t started = 0;
    struct error ignored;
    while (started < run->thread_count &&
           cf_thread_start(&run->threads[started].thread, run_jobs, &run->threads[started],
                           &ignored) == CUFLAC_OK)
        started++;
    for (size_t i = started; i < run->thread_count; i++)
        cf_events_leave(run->events);
    while (cf_events_receive(run->events, PROGRESS_MS, deliver, run))
        report_progress(run, false);
    for (size_t i = 0; i < started; i++)
        cf_thread_join(&run->threads[i].thread);
    cf_events_free(run->events);
    run->events = NULL;
    return started > 0;
}

/* Each round may delete a link that was the last to lead to another input. */
static cuflac_status finish_postponed(struct run *run, struct runner *runner)
{
    cuflac_status status = CUFLAC_OK;
    for (size_t before = SIZE_MAX, left; run->postponed; before = left) {
        status = cf_find_link_targets(run->batch, &run->link_targets);
        left = 0;
        for (struct group *group = run->postponed; group && !status; group = group->next)
            left += cf_group_delete_inputs(group, runner, &run->link_targets, false);
        if (left == 0 || left == before)
            break;
    }
    for (struct group *group; (group = run->postponed);) {
        run->postponed = group->next;
        if (status == CUFLAC_OK)
            cf_group_delete_inputs(group, runner, &run->link_targets, true);
        close_group(run, group);
    }
    return status;
}

static cuflac_status work(struct run *run)
{
    cuflac_batch *batch = run->batch;
    if (!run->events || !run_on_threads(run))
        run_jobs(run->threads);
    if (run->open)
        finish_group(run->threads, run->open);
    for (struct group *group; (group = run->waiting); cf_group_free(group))
        run->waiting = group->next;
    TRY(finish_postponed(run, &run->threads->runner));
    report_progress(run, true);
    TRY(check_cancelled(&batch->cancelled, &batch->error));
    if (run->next < batch->list.count)
        return FAIL_MEMORY(&batch->error);
    if (batch->mirror)
        TRY(cf_settle_orphans(batch, &run->threads->runner, !run->has_bad_source));
    batch->error = run->first_failure;
    return batch->error.status;
}

cuflac_status cf_run(cuflac_batch *batch)
{
    struct run run = {.batch = batch, .throttle = THROTTLE_INITIALIZER, .lock = MUTEX_INITIALIZER};
    cuflac_status status = prepare(&run);
    if (status == CUFLAC_OK)
        status = work(&run);

    cf_mutex_lock(&batch->encoders_lock);
    memset(batch->encoders, 0, sizeof batch->encoders);
    cf_mutex_unlock(&batch->encoders_lock);
    for (size_t i = 0; i < run.thread_count; i++)
        if (run.threads[i].runner.encoder != batch->model)
            cuflac_encoder_free(run.threads[i].runner.encoder);
    cf_hash_set_clear(&run.link_targets);
    free(run.threads);
    return status;
}
