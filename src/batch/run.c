/*
 * Runs a batch. Each driver takes the next file and does its reading and writing, while the
 * context's threads do the encoding. One driver works on the caller's thread. Several have threads
 * of their own, and the caller's then only passes their news on.
 */
#include "batch/batch.h"

#include "api/encoder.h"
#include "base/numbers.h"
#include "batch/gain/album.h"
#include "batch/events.h"
#include "os/clock.h"
#include "os/wait.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    DRIVERS_PER_THREAD = 4, /* enough streams to fill the lanes of MD5 and the GPU's batches */
    DESCRIPTORS_PER_DRIVER = 4,
    SPARE_DESCRIPTORS = 64, /* for the caller, and for the GPU's driver */
    PROGRESS_MS = 100
};

struct worker {
    struct run *run;
    struct driver driver;
    struct thread thread;
    uint64_t bytes_before, file_size; /* of the files that it has ended, and of the present one */
    _Atomic uint64_t bytes;
};

struct run {
    cuflac_batch *batch;
    struct worker *workers;
    size_t worker_count;
    atomic_size_t next;
    struct throttle throttle;
    struct claims claims;
    struct albums *albums;   /* null without ReplayGain */
    struct mailbox *mailbox; /* null while the caller's thread is the only one */

    /* The caller's thread's alone. */
    uint64_t ended;
    struct error first_failure;
    int64_t last_progress_ms;
};

/* ---- On the caller's thread ---- */

static void deliver(void *user, const struct letter *letter)
{
    struct run *run = user;
    cuflac_batch *batch = run->batch;
    const struct cuflac_result *result = &letter->result;
    if (letter->is_warning) {
        batch->error.cause = result->error.cause;
        if (batch->on_warning)
            batch->on_warning(batch->user, result->input, result->error.message);
        return;
    }
    run->ended++;
    if (result->outcome == CUFLAC_OUTCOME_FAILED && run->first_failure.status == CUFLAC_OK)
        result_describe(result, &run->first_failure);
    if (batch->on_result)
        batch->on_result(batch->user, result);
}

static void report_progress(struct run *run, bool last)
{
    cuflac_batch *batch = run->batch;
    if (!batch->on_progress)
        return;
    int64_t now_ms = (int64_t)(1000 * seconds_now());
    if (!last && now_ms - run->last_progress_ms < PROGRESS_MS)
        return;
    run->last_progress_ms = now_ms;

    uint64_t bytes = 0;
    for (size_t i = 0; i < run->worker_count; i++)
        bytes += atomic_load_explicit(&run->workers[i].bytes, memory_order_relaxed);
    const struct list *list = &batch->list;
    if (batch->on_progress(batch->user, run->ended, list->count, bytes,
                           list->has_pipe ? 0 : list->bytes) != 0 &&
        !last)
        cuflac_batch_cancel(batch);
}

/* ---- On a driver's thread ---- */

static void post(struct run *run, const struct letter *letter)
{
    if (run->mailbox)
        cf_mailbox_post(run->mailbox, letter);
    else
        deliver(run, letter);
}

static void post_result(void *user, const struct cuflac_result *result)
{
    const struct worker *worker = user;
    post(worker->run, &(struct letter){.result = *result});
}

static void post_warning(void *user, const char *input, const struct error *warning)
{
    const struct worker *worker = user;
    post(worker->run,
         &(struct letter){.is_warning = true, .result = {.input = input, .error = *warning}});
}

static void advance(void *user, uint64_t input_bytes)
{
    /* A file may be read twice, or grow, and yet the count never falls or passes its total. */
    struct worker *worker = user;
    if (!worker->run->batch->list.has_pipe && input_bytes > worker->file_size)
        input_bytes = worker->file_size;
    if (worker->bytes_before + input_bytes > worker->bytes)
        atomic_store_explicit(&worker->bytes, worker->bytes_before + input_bytes,
                              memory_order_relaxed);
    if (!worker->run->mailbox)
        report_progress(worker->run, false);
}

static void do_file(struct worker *worker, size_t index)
{
    struct run *run = worker->run;
    struct job job = {.driver = &worker->driver};
    struct cuflac_result *result = &job.result;
    worker->file_size = run->batch->list.entries[index].size;
    if (cf_list_begin(&run->batch->list, index, result))
        cf_job_run(&job);

    if (run->albums) {
        cf_albums_add(run->albums, &job);
    } else {
        result_conclude(
            result, cf_delete_input(result->input, result->output, &job.receipt, &result->error));
        post_result(worker, result);
    }
    advance(worker, worker->file_size);
    worker->bytes_before = worker->bytes;
}

static void *drive(void *user)
{
    struct worker *worker = user;
    struct run *run = worker->run;
    for (size_t index; !atomic_load(&run->batch->cancelled) &&
                       (index = atomic_fetch_add(&run->next, 1)) < run->batch->list.count;)
        do_file(worker, index);
    if (run->mailbox)
        cf_mailbox_count_sender(run->mailbox, -1);
    return NULL;
}

/* ---- Setting up ---- */

static bool needs_encoders(const cuflac_batch *batch)
{
    return cf_writes_flac(&batch->settings) && !batch->settings.dry_run;
}

static size_t count_drivers(const cuflac_batch *batch)
{
    int64_t threads = 1;
    cuflac_context_get(cf_encoder_context(batch->model), CUFLAC_CONTEXT_THREADS, &threads);
    if (threads == 1 || batch->list.in_order || batch->settings.dry_run)
        return 1;

    uint64_t count = (uint64_t)threads;
    if (needs_encoders(batch)) {
        count = min_u64(count * DRIVERS_PER_THREAD, MAX_ENCODING_DRIVERS);
        count = min_u64(count, METADATA_BUDGET / METADATA_COPIES /
                                   (cf_encoder_metadata_size(batch->model) + 1));
    }
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        count = min_u64(count, (files.rlim_cur - min_u64(SPARE_DESCRIPTORS, files.rlim_cur / 2)) /
                                   DESCRIPTORS_PER_DRIVER);
    count = min_u64(count, batch->list.count);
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

static void free_encoders(cuflac_batch *batch)
{
    cf_mutex_lock(&batch->encoders_lock);
    for (size_t i = 0; i < MAX_ENCODING_DRIVERS; i++) {
        cuflac_encoder_free(batch->encoders[i]);
        batch->encoders[i] = NULL;
    }
    cf_mutex_unlock(&batch->encoders_lock);
}

static cuflac_status prepare(struct run *run)
{
    cuflac_batch *batch = run->batch;
    size_t count = count_drivers(batch);
    run->workers = calloc(count, sizeof *run->workers);
    if (!run->workers)
        return FAIL_MEMORY(&batch->error);
    run->worker_count = count;

    for (size_t i = 0; i < count; i++) {
        struct worker *worker = &run->workers[i];
        worker->run = run;
        worker->driver = (struct driver){
            .settings = &batch->settings,
            .cancelled = &batch->cancelled,
            .throttle = count > 1 ? &run->throttle : NULL,
            .claims = batch->list.count > 1 ? &run->claims : NULL,
            .warn = post_warning,
            .advance = advance,
            .user = worker,
        };
        if (needs_encoders(batch))
            TRY(add_encoder(batch, i, &worker->driver.encoder));
    }
    if (batch->settings.replay_gain)
        TRY(cf_albums_new(&batch->list, post_result, &run->albums, &batch->error));
    if (count > 1 && !(run->mailbox = cf_mailbox_new()))
        return FAIL_MEMORY(&batch->error);
    return CUFLAC_OK;
}

/* Returns how many started. Fewer than planned do the same work. */
static size_t start_threads(struct run *run)
{
    struct error ignored;
    size_t started = 0;
    for (; started < run->worker_count; started++) {
        struct worker *worker = &run->workers[started];
        cf_mailbox_count_sender(run->mailbox, 1);
        if (cf_thread_start(&worker->thread, drive, worker, &ignored) != CUFLAC_OK) {
            cf_mailbox_count_sender(run->mailbox, -1);
            break;
        }
    }
    return started;
}

static void work(struct run *run)
{
    size_t started = run->mailbox ? start_threads(run) : 0;
    while (started > 0 && cf_mailbox_collect(run->mailbox, PROGRESS_MS, deliver, run))
        report_progress(run, false);
    for (size_t i = 0; i < started; i++)
        cf_thread_join(&run->workers[i].thread);

    cf_mailbox_free(run->mailbox);
    run->mailbox = NULL;
    if (started == 0)
        drive(&run->workers[0]);
    if (run->albums)
        cf_albums_abandon(run->albums, &run->workers[0].driver);
    report_progress(run, true);
}

cuflac_status cf_run(cuflac_batch *batch)
{
    /* A run that resumes may have next to nothing left to do. */
    if (needs_encoders(batch) && !batch->settings.skip_existing)
        cf_encoder_expect(batch->model, batch->list.bytes);

    struct run run = {
        .batch = batch,
        .throttle = THROTTLE_INITIALIZER,
        .claims.lock = MUTEX_INITIALIZER,
    };
    cuflac_status status = prepare(&run);
    if (status == CUFLAC_OK) {
        work(&run);
        status = check_cancelled(&batch->cancelled, &batch->error);
    }
    free_encoders(batch);
    cf_albums_free(run.albums);
    cf_claims_clear(&run.claims);
    free(run.workers);
    if (status != CUFLAC_OK)
        return status;
    batch->error = run.first_failure;
    return batch->error.status;
}
