/*
 * The caller's thread collects clips into groups and makes every callback. Runners take the groups,
 * so that the context's workers and its GPU see many streams at once. With one thread, or only one
 * group, no runner starts and the caller does the work.
 */
#include "api/series.h"

#include "api/context.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "codec/dsp/scaling.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/pages.h"
#include "os/thread.h"
#include "pipeline/arena.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

enum {
    MOST_RUNNERS = 128,
    GROUP_BYTES = 2 << 20,
    ANNOUNCED_BYTES = 16 << 20, /* at a time, since the pipeline's lock is in demand */
    METADATA_BYTES = 64 << 20,  /* for all the runners' copies of it */

    /* How far the callback may run ahead of the work, since it may make each clip as it goes. */
    BYTES_AHEAD_PER_THREAD = 64 << 20,
    MAX_BYTES_AHEAD = 1 << 30,
    MIN_GROUPS_AHEAD = 4,

    WAIT_MILLISECONDS = 100
};

/* A runner's task. It comes back as a message when it wants room, and when it is done. */
struct task {
    struct group group;
    uint64_t bytes, files;
    bool wants_room; /* its runner waits until this is cleared, under the series' lock */
    bool populates;  /* it has got room on the host */
    struct condition has_room;
};

struct series {
    struct model model;
    cuflac_clip_callback callback;
    void *user;
    struct pipeline *pipeline;
    struct pipeline_options options;
    struct span_shape shape; /* of CD audio, which stands for all clips in estimates */
    size_t metadata_bytes;
    struct runners *runners;
    struct coders coders[MOST_RUNNERS];
    struct mutex lock;

    /* The runners that are still to fault in their room. The last one sends `populated`. */
    atomic_size_t populating;
    struct link populated;

    /* Only the caller's thread uses these. */
    bool takes_more, has_started_gpu;
    uint64_t unannounced_bytes; /* of PCM that the pipeline has not been told to expect */
    size_t open_groups;         /* taken from the callback, and not yet handed back */
    uint64_t open_bytes;
    uint64_t spare_files; /* how many more clips with a path may be taken */
    double last_wait_event;
    struct link_queue roomless; /* groups that wait for room */
    bool may_allocate;
};

/* ---- Callbacks, on the caller's thread ---- */

/* Returns whether the series takes more clips. */
static bool notify(struct series *series, int32_t event, cuflac_clip *clip)
{
    if (series->callback(series->user, event, clip) != 0)
        series->takes_more = false;
    return series->takes_more;
}

static void announce_wait(struct series *series)
{
    notify(series, CUFLAC_CLIP_WAIT, NULL);
    series->last_wait_event = seconds_now();
}

static cuflac_status await_gpu(struct series *series, const cuflac_clip *clips, size_t count,
                               struct error *error)
{
    if (series->options.backend == CUFLAC_BACKEND_CPU)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "its samples are on a GPU, and the back end is the CPU");
    if (!series->has_started_gpu)
        TRY(cf_pipeline_require_device(series->pipeline, error));
    series->has_started_gpu = true;
    return cf_device_await_clips(series->options.device, clips, count, error);
}

/*
 * If any clip is on the GPU, starts that and waits for the caller's work there. A clip that the GPU
 * cannot take fails.
 */
static void admit_to_gpu(struct series *series, struct group *group)
{
    bool has_gpu_clip = false;
    for (size_t i = 0; i < group->count; i++)
        has_gpu_clip |= group->clips[i].on_gpu;
    if (!has_gpu_clip)
        return;
    struct error error;
    announce_wait(series);
    if (await_gpu(series, group->clips, group->count, &error) == CUFLAC_OK)
        return;
    for (cuflac_clip *clip = group->clips; clip < group->clips + group->count; clip++)
        if (clip->on_gpu && !clip->status && await_gpu(series, clip, 1, &error) != CUFLAC_OK)
            cf_clip_conclude(clip, error.status, &error);
}

/* Returns whether any clip has got room on the host. */
static bool offer_room(struct series *series, struct group *group)
{
    bool is_on_host = false;
    for (cuflac_clip *clip = group->clips; clip < group->clips + group->count; clip++) {
        if (!lacks_room(clip))
            continue;
        notify(series, CUFLAC_CLIP_ROOM, clip);
        if (clip->capacity > 0)
            cf_clip_conclude(clip, CUFLAC_OK, NULL);
        is_on_host |= clip->capacity > 0 && (series->model.encoder || !clip->on_gpu);
    }
    if (series->model.decoder)
        admit_to_gpu(series, group);
    return is_on_host;
}

static void hand_back(struct series *series, struct task *task)
{
    for (size_t i = 0; i < task->group.count; i++)
        notify(series, CUFLAC_CLIP_DONE, &task->group.clips[i]);
    series->open_groups--;
    series->open_bytes -= task->bytes;
    series->spare_files += task->files;
    cf_condition_destroy(&task->has_room);
    free(task);
}

/*
 * Room is likely to come from a heap that has to grow, and that stalls while any other thread takes
 * a page fault in it. So the two take turns: the caller allocates for all the groups that wait, and
 * then their runners fault in all those pages.
 */
static void serve_room(struct series *series)
{
    size_t populating = 0;
    for (struct link *link = series->roomless.first; link; link = link->next)
        populating += ((struct task *)link)->populates = offer_room(series, (struct group *)link);
    series->populating = populating;
    series->may_allocate = populating == 0;
    while (series->roomless.first) {
        struct task *task = (struct task *)take_link(&series->roomless);
        cf_mutex_lock(&series->lock);
        task->wants_room = false;
        cf_mutex_unlock(&series->lock);
        cf_condition_signal(&task->has_room);
    }
}

static void serve_messages(struct series *series)
{
    for (struct link *link = cf_runners_receive(series->runners), *next; link; link = next) {
        next = link->next;
        if (link == &series->populated)
            series->may_allocate = true;
        else if (((struct task *)link)->wants_room)
            add_link(&series->roomless, link);
        else
            hand_back(series, (struct task *)link);
    }
    if (series->may_allocate && series->roomless.count > 0)
        serve_room(series);
}

/* ---- A runner's work, which the caller's thread does if there is no runner ---- */

static void announce_long_work(void *user)
{
    struct series *series = user;
    if (cf_runners_are_inline(series->runners) &&
        seconds_now() - series->last_wait_event > WAIT_MILLISECONDS / 1e3)
        announce_wait(series);
}

/* Only the start of a long clip's room, since a damaged header may have asked for any amount. */
static void populate_room(struct series *series, const struct group *group)
{
    for (const cuflac_clip *clip = group->clips; clip < group->clips + group->count; clip++) {
        void *room = series->model.encoder ? clip->flac : clip->on_gpu ? NULL : clip->pcm;
        if (room && clip->status == CUFLAC_OK)
            cf_pages_populate(room, min_u64(clip->capacity, GROUP_BYTES));
    }
    if (--series->populating == 0)
        cf_runners_send(series->runners, &series->populated);
}

static void ask_for_room(void *user, struct group *group)
{
    struct series *series = user;
    struct task *task = (struct task *)group;
    if (cf_runners_are_inline(series->runners)) {
        offer_room(series, group);
        announce_wait(series);
        return;
    }
    task->wants_room = true;
    cf_runners_send(series->runners, &group->link);
    cf_mutex_lock(&series->lock);
    while (task->wants_room)
        cf_condition_wait(&task->has_room, &series->lock);
    cf_mutex_unlock(&series->lock);
    if (task->populates)
        populate_room(series, group);
}

static void run_group(void *user, size_t runner, struct link *link)
{
    struct series *series = user;
    struct coders *coders = &series->coders[runner];
    coders->model = &series->model;
    coders->on_progress = announce_long_work;
    coders->ask_for_room = ask_for_room;
    coders->user = series;
    cf_group_run((struct group *)link, coders);
    cf_runners_send(series->runners, link);
}

/* ---- Taking clips ---- */

/*
 * A runner sleeps while its group is at work, so it takes many to keep a GPU busy. Their spans must
 * fit the arena, where they take up to three times their PCM. A long clip has a group to itself.
 */
static size_t useful_runners(const struct series *series, const struct group *group)
{
    uint32_t threads = series->options.threads, useful = 2 * threads;
    if (threads == 1 || (!series->takes_more && series->open_groups == 1))
        return 0;
    if (group->count == 1)
        useful = cf_pipeline_useful_streams(series->pipeline, &series->shape);
    else if (cf_pipeline_has_device(series->pipeline))
        useful = min_u32(8 * threads, ARENA_BYTES / (3 * GROUP_BYTES));
    return min_u64(min_u32(useful, MOST_RUNNERS),
                   1 + METADATA_BYTES / (series->metadata_bytes + 1));
}

/* The bytes of PCM that are to be encoded, as if they had 16 bits. */
static uint64_t bytes_to_encode(const struct series *series, const cuflac_clip *clip)
{
    bool is_encoded = series->model.encoder && (clip->capacity || series->model.asks_for_room);
    return is_encoded ? clip->samples * min_u64((uint64_t)clip->channels, MAX_CHANNELS) * 2 : 0;
}

/* What a clip counts for in its group: about its PCM, or the metadata that its handle holds. */
static uint64_t bytes_in_group(const struct series *series, const cuflac_clip *clip)
{
    uint64_t input = series->model.encoder ? bytes_to_encode(series, clip) + series->metadata_bytes
                     : clip->length        ? 0
                                           : clip->flac_size;
    uint64_t bytes = max_u64(input, clip->capacity / (type_is_float(clip->type) ? 2 : 1));
    return max_u32((uint32_t)min_u64(bytes, MAX_BYTES_AHEAD), GROUP_BYTES / GROUP_CLIPS);
}

static cuflac_status take_group(struct series *series)
{
    struct task *task = calloc(1, sizeof *task);
    if (!task) {
        series->takes_more = false;
        return FAIL_MEMORY(series->model.error);
    }
    struct group *group = &task->group;
    while (task->bytes < GROUP_BYTES && task->files < series->spare_files &&
           notify(series, CUFLAC_CLIP_NEXT, &group->clips[group->count])) {
        cuflac_clip *clip = &group->clips[group->count++];
        clip->status = CUFLAC_OK;
        task->bytes += bytes_in_group(series, clip);
        task->files += clip->path != NULL;
        series->unannounced_bytes += bytes_to_encode(series, clip);
    }
    if (group->count == 0) {
        free(task);
        return CUFLAC_OK;
    }
    if (series->unannounced_bytes >= ANNOUNCED_BYTES) { /* so that a GPU can start early */
        cf_pipeline_expect(series->pipeline, &series->shape, series->unannounced_bytes);
        series->unannounced_bytes = 0;
    }
    admit_to_gpu(series, group);
    cf_condition_init(&task->has_room);
    series->open_groups++;
    series->open_bytes += task->bytes;
    series->spare_files -= task->files;
    cf_runners_submit(series->runners, &group->link, useful_runners(series, group));
    return CUFLAC_OK;
}

static bool may_take_group(const struct series *series)
{
    uint64_t most = (uint64_t)series->options.threads * BYTES_AHEAD_PER_THREAD;
    return series->takes_more && !*series->model.cancelled && series->spare_files > 0 &&
           (series->open_groups < MIN_GROUPS_AHEAD ||
            series->open_bytes < min_u64(most, MAX_BYTES_AHEAD));
}

static cuflac_status run_series(struct series *series)
{
    cuflac_status status = CUFLAC_OK;
    for (;; serve_messages(series)) {
        if (may_take_group(series)) {
            status = take_group(series);
            continue;
        }
        announce_wait(series);
        if (series->open_groups == 0)
            return status;
        cf_runners_wait(series->runners, 1, WAIT_MILLISECONDS);
    }
}

/* Settings that do not suit CD audio may still suit the clips, so they are no error here. */
static void estimate_work(struct series *series)
{
    cuflac_encoder *encoder = series->model.encoder;
    struct stream_description usual = {.format = {2, 16, 44100}};
    series->shape = cf_decoding_shape(&(struct stream_layout){.format = usual.format});
    if (!encoder)
        return;
    struct encoding_options options;
    if (cf_encoder_stream_options(encoder, &usual, &options, &(struct error){0}) == CUFLAC_OK)
        series->shape = options.shape;
    series->metadata_bytes = cf_blocks_length(&encoder->metadata.blocks);
}

/*
 * The series is not on the stack, because runners may outlive this thread: as Python exits, it ends
 * a daemon thread within its callback.
 */
cuflac_status cf_series_run(const struct model *model, cuflac_clip_callback callback, void *user)
{
    struct pipeline *pipeline;
    TRY(cf_context_pipeline(model->context, &pipeline, model->error));
    struct series *series = malloc(sizeof *series);
    if (!series)
        return FAIL_MEMORY(model->error);
    *series = (struct series){*model,
                              callback,
                              user,
                              pipeline,
                              cf_context_options(model->context),
                              .takes_more = true,
                              .may_allocate = true};
    series->spare_files = cf_open_file_limit() / 2 + 1; /* the rest are the program's own */
    estimate_work(series);

    cf_mutex_init(&series->lock);
    series->runners = cf_runners_new(run_group, series);
    cuflac_status status = series->runners ? run_series(series) : FAIL_MEMORY(model->error);
    cf_runners_free(series->runners);
    for (size_t i = 0; i < MOST_RUNNERS; i++)
        if (series->coders[i].model)
            cf_coders_free(&series->coders[i]);
    cf_mutex_destroy(&series->lock);
    free(series);

    bool was_cancelled = model->encoder ? atomic_exchange(&model->encoder->cancelled, false)
                                        : atomic_exchange(&model->decoder->cancelled, false);
    return was_cancelled ? FAIL_CANCELLED(model->error) : status;
}
