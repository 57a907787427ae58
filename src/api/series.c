/*
 * The caller's thread collects clips into groups and makes every callback. Runner threads take the
 * groups, so that the context's workers and its GPU see many streams at once. With one thread, or
 * only one group, no runner starts and the caller does the work.
 */
#include "api/series.h"

#include "api/context.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "codec/dsp/scaling.h"
#include "os/clock.h"
#include "os/thread.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

enum {
    MAX_RUNNERS = 128,
    GROUP_BYTES = 2 << 20,
    ANNOUNCED_BYTES = 16 << 20, /* at a time, since the pipeline's lock is in demand */
    METADATA_BYTES = 64 << 20,  /* for all the runners' copies of it */

    /* How far the callback may run ahead of the work, since it may make each clip as it goes. */
    BYTES_AHEAD_PER_THREAD = 64 << 20,
    MAX_BYTES_AHEAD = 1 << 30,
    MIN_GROUPS_AHEAD = 4,

    WAIT_MILLISECONDS = 100
};

struct group_list {
    struct group *first, *last;
    size_t count;
};

struct series {
    struct model model;
    cuflac_clip_callback callback;
    void *user;
    struct pipeline *pipeline;
    struct pipeline_options options;
    struct span_shape shape; /* of CD audio, by which all work is weighed */
    size_t metadata_bytes;

    /* Only the caller's thread uses these. */
    bool takes_more, has_started_gpu;
    uint64_t unannounced_bytes; /* of PCM that the pipeline has not been told to expect */
    size_t open_groups;         /* taken from the callback, and not yet handed back */
    uint64_t open_weight;
    double last_wait_event;
    struct thread runners[MAX_RUNNERS];
    size_t runner_count;

    struct mutex mutex;
    struct condition has_ready, has_returned;
    struct group_list ready, returned; /* for the runners, and for the caller */
    struct scratch *spare_scratch;
    size_t idle_runners;
    bool is_ending;
};

static void append(struct group_list *list, struct group *group)
{
    group->next = NULL;
    *(list->count++ ? &list->last->next : &list->first) = group;
    list->last = group;
}

static void prepend(struct group_list *list, struct group *group)
{
    group->next = list->first;
    list->first = group;
    if (list->count++ == 0)
        list->last = group;
}

static struct group *take_first(struct group_list *list)
{
    struct group *group = list->first;
    list->first = group->next;
    list->count--;
    return group;
}

/* ---- Runners ---- */

/* The mutex is held, except during the work. */
static void run_one_group(struct series *series, struct coders *coders)
{
    struct group *group = take_first(&series->ready);
    if (!group->scratch && series->spare_scratch) {
        group->scratch = series->spare_scratch;
        series->spare_scratch = group->scratch->next;
    }
    cf_mutex_unlock(&series->mutex);
    cf_group_run(group, coders);
    cf_mutex_lock(&series->mutex);
    if (group->scratch && group->is_second_pass) {
        group->scratch->next = series->spare_scratch;
        series->spare_scratch = group->scratch;
        group->scratch = NULL;
    }
    append(&series->returned, group);
    cf_condition_signal(&series->has_returned);
}

static void *run_groups(void *user)
{
    struct series *series = user;
    struct coders coders = {.model = &series->model};
    cf_mutex_lock(&series->mutex);
    while (!series->is_ending) {
        if (series->ready.count == 0) {
            cf_condition_wait(&series->has_ready, &series->mutex);
            continue;
        }
        series->idle_runners--;
        run_one_group(series, &coders);
        series->idle_runners++;
    }
    cf_mutex_unlock(&series->mutex);
    cf_coders_free(&coders);
    return NULL;
}

/*
 * A runner sleeps while its group is at work, so it takes many to keep a GPU busy. Decoding into
 * the host's memory and encoding from a GPU's were measured to be faster with few. A long clip has
 * a group to itself, and needs more memory.
 */
static size_t useful_runners(const struct series *series, const struct group *group)
{
    uint32_t threads = series->options.threads;
    if (threads == 1 || (!series->takes_more && series->open_groups == 1))
        return 0;
    bool needs_few =
        group->clips[0].on_gpu ? series->model.encoder != NULL : series->model.decoder != NULL;
    uint32_t useful = group->count > 1
                          ? (needs_few ? 2 : 8) * threads
                          : cf_pipeline_useful_streams(series->pipeline, &series->shape);
    return min_u64(min_u32(useful, MAX_RUNNERS), 1 + METADATA_BYTES / (series->metadata_bytes + 1));
}

/* A second pass goes first, since it frees memory. If a thread fails to start, fewer will do. */
static void submit(struct series *series, struct group *group)
{
    bool may_start = series->runner_count < useful_runners(series, group);
    cf_mutex_lock(&series->mutex);
    (group->is_second_pass ? prepend : append)(&series->ready, group);
    bool starts = may_start && series->ready.count > series->idle_runners;
    series->idle_runners += starts;
    cf_mutex_unlock(&series->mutex);
    cf_condition_signal(&series->has_ready);
    if (!starts)
        return;
    if (cf_thread_start(&series->runners[series->runner_count], run_groups, series,
                        &(struct error){0}) == CUFLAC_OK)
        series->runner_count++;
}

static void stop_runners(struct series *series)
{
    cf_mutex_lock(&series->mutex);
    series->is_ending = true;
    cf_condition_broadcast(&series->has_ready);
    cf_mutex_unlock(&series->mutex);
    for (size_t i = 0; i < series->runner_count; i++)
        cf_thread_join(&series->runners[i]);
}

/* ---- The caller's thread ---- */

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

static void announce_long_work(void *user)
{
    struct series *series = user;
    if (seconds_now() - series->last_wait_event > WAIT_MILLISECONDS / 1e3)
        announce_wait(series);
}

/* The bytes of PCM that are to be encoded, as if they had 16 bits. */
static uint64_t bytes_to_encode(const struct series *series, const cuflac_clip *clip)
{
    bool is_encoded = series->model.encoder && (clip->capacity || series->model.asks_for_room);
    return is_encoded ? clip->samples * min_u64((uint64_t)clip->channels, MAX_CHANNELS) * 2 : 0;
}

/* What a clip counts for in its group: about its PCM, or the metadata that its handle holds. */
static uint64_t weigh(const struct series *series, const cuflac_clip *clip)
{
    uint64_t input = series->model.encoder ? bytes_to_encode(series, clip) + series->metadata_bytes
                     : clip->length        ? 0
                                           : clip->flac_size;
    uint64_t bytes = max_u64(input, clip->capacity / (type_is_float(clip->type) ? 2 : 1));
    return max_u32((uint32_t)min_u64(bytes, MAX_BYTES_AHEAD), GROUP_BYTES / GROUP_CLIPS);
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

/* Starts the GPU, and waits for the caller's work there. A clip that it cannot take fails. */
static void admit_to_gpu(struct series *series, struct group *group)
{
    struct error error;
    announce_wait(series);
    if (await_gpu(series, group->clips, group->count, &error) == CUFLAC_OK)
        return;
    for (size_t i = 0; i < group->count; i++) {
        cuflac_clip *clip = &group->clips[i];
        if (clip->on_gpu && await_gpu(series, clip, 1, &error) != CUFLAC_OK) {
            cf_clip_conclude(clip, error.status, &error);
            group->is_due[i] = false;
        }
    }
}

static cuflac_status take_group(struct series *series)
{
    struct group *group = calloc(1, sizeof *group);
    if (!group) {
        series->takes_more = false;
        return FAIL_MEMORY(series->model.error);
    }
    bool has_gpu_clip = false;
    while (group->weight < GROUP_BYTES &&
           notify(series, CUFLAC_CLIP_NEXT, &group->clips[group->count])) {
        const cuflac_clip *clip = &group->clips[group->count];
        group->is_due[group->count++] = true;
        group->weight += weigh(series, clip);
        series->unannounced_bytes += bytes_to_encode(series, clip);
        has_gpu_clip |= clip->on_gpu;
    }
    if (group->count == 0) {
        free(group);
        return CUFLAC_OK;
    }
    if (series->unannounced_bytes >= ANNOUNCED_BYTES) { /* so that a GPU can start early */
        cf_pipeline_expect(series->pipeline, &series->shape, series->unannounced_bytes);
        series->unannounced_bytes = 0;
    }
    if (has_gpu_clip)
        admit_to_gpu(series, group);
    series->open_groups++;
    series->open_weight += group->weight;
    submit(series, group);
    return CUFLAC_OK;
}

/* After a group's first pass. Returns whether any clip got room, and so needs a second. */
static bool ask_for_room(struct series *series, struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        cuflac_clip *clip = &group->clips[i];
        bool lacks_room = clip->status == CUFLAC_ERROR_NO_ROOM && clip->capacity == 0;
        if (lacks_room)
            notify(series, CUFLAC_CLIP_ROOM, clip);
        group->is_due[i] = lacks_room && clip->capacity > 0;
        group->is_second_pass |= group->is_due[i];
    }
    return group->is_second_pass;
}

static void hand_back(struct series *series, struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        notify(series, CUFLAC_CLIP_DONE, &group->clips[i]);
    series->open_groups--;
    series->open_weight -= group->weight;
    free(group->scratch);
    free(group);
}

/*
 * All the room is allocated before any of it is written to. A heap cannot grow while other threads
 * take page faults in it, so alternating would stall them all.
 */
static void serve_returned_groups(struct series *series)
{
    cf_mutex_lock(&series->mutex);
    struct group_list returned = series->returned, with_room = {0};
    series->returned = with_room;
    cf_mutex_unlock(&series->mutex);
    while (returned.count > 0) {
        struct group *group = take_first(&returned);
        if (series->model.asks_for_room && !group->is_second_pass && ask_for_room(series, group))
            append(&with_room, group);
        else
            hand_back(series, group);
    }
    while (with_room.count > 0)
        submit(series, take_first(&with_room));
}

static void wait_or_work(struct series *series, struct coders *coders)
{
    announce_wait(series);
    cf_mutex_lock(&series->mutex);
    if (series->runner_count == 0)
        run_one_group(series, coders);
    else if (series->returned.count == 0)
        cf_condition_wait_for(&series->has_returned, &series->mutex, WAIT_MILLISECONDS);
    cf_mutex_unlock(&series->mutex);
}

static bool may_take_group(const struct series *series)
{
    uint64_t most = (uint64_t)series->options.threads * BYTES_AHEAD_PER_THREAD;
    return series->takes_more && !*series->model.cancelled &&
           (series->open_groups < MIN_GROUPS_AHEAD ||
            series->open_weight < min_u64(most, MAX_BYTES_AHEAD));
}

static cuflac_status run_series(struct series *series)
{
    struct coders coders = {&series->model, announce_long_work, .user = series};
    cuflac_status status = CUFLAC_OK;
    for (;; serve_returned_groups(series)) {
        if (may_take_group(series))
            status = take_group(series);
        else if (series->open_groups > 0)
            wait_or_work(series, &coders);
        else
            break;
    }
    announce_wait(series);
    stop_runners(series);
    cf_coders_free(&coders);
    for (struct scratch *spare; (spare = series->spare_scratch); free(spare))
        series->spare_scratch = spare->next;
    return status;
}

/* Settings that do not suit CD audio may still suit the clips, so they are no error here. */
static void weigh_as_cd_audio(struct series *series)
{
    cuflac_encoder *encoder = series->model.encoder;
    struct stream_description usual = {.format = {2, 16, 44100}};
    series->shape = cf_decoding_shape(&(struct stream_layout){.format = usual.format});
    if (!encoder)
        return;
    struct encoding_options options;
    if (cf_encoder_stream_options(encoder, &usual, &options, &(struct error){0}) == CUFLAC_OK)
        series->shape = options.shape;
    series->metadata_bytes = cf_blocks_length(&cf_encoder_metadata(encoder)->blocks);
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
    *series = (struct series){
        *model, callback, user, pipeline, cf_context_options(model->context), .takes_more = true};
    weigh_as_cd_audio(series);

    cf_mutex_init(&series->mutex);
    cf_condition_init(&series->has_ready);
    cf_condition_init(&series->has_returned);
    cuflac_status status = run_series(series);
    cf_condition_destroy(&series->has_returned);
    cf_condition_destroy(&series->has_ready);
    cf_mutex_destroy(&series->mutex);
    free(series);

    bool was_cancelled = model->encoder ? cf_encoder_take_cancel(model->encoder)
                                        : atomic_exchange(&model->decoder->cancelled, false);
    return was_cancelled ? FAIL_CANCELLED(model->error) : status;
}
