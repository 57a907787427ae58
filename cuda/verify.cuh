/*
 * The host's side of verifying with libFLAC. Its decoder is a module of its own, made by
 * cuda/libflac, and each frame gets a thread with a decoder in an arena of its own.
 */
#ifndef CUFLAC_CUDA_VERIFY_CUH
#define CUFLAC_CUDA_VERIFY_CUH

#include "codec/decode/checksum.h"
#include "cuda/coding.cuh"

#include <string.h>

enum {
    SHARED_MEMORY_CARVEOUT = 9, /* the driver's number for that attribute of a kernel */

    /* A launch with more warps than this for each multiprocessor crowds out the others. */
    WARPS_PER_MULTIPROCESSOR = 10
};

/* ---- The module ---- */

/* Before CUDA 12.8 the run time cannot load a module, so these calls are the driver's. */
struct libflac_module {
    int (*load)(void **module, const void *image);
    int (*find)(void **kernel, void *module, const char *name);
    int (*set)(void *kernel, int attribute, int value);
    int (*launch)(void *kernel, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                  unsigned, unsigned shared_bytes, cudaStream_t stream, void **arguments, void **);
    int (*unload)(void *module);
    void *module, *kernel;
    uint32_t warps; /* that one launch should have at most */
};

/*
 * A multiprocessor divides one memory between shared memory and cache, and can change that division
 * only when it is idle. This kernel runs for long, so it asks for the division that the search
 * needs.
 */
static cudaError_t load_libflac(struct libflac_module *libflac, int32_t device)
{
    int multiprocessors = 1;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    libflac->warps = WARPS_PER_MULTIPROCESSOR * (uint32_t)multiprocessors;
    if (!find_driver_call("cuModuleLoadData", &libflac->load) ||
        !find_driver_call("cuModuleGetFunction", &libflac->find) ||
        !find_driver_call("cuFuncSetAttribute", &libflac->set) ||
        !find_driver_call("cuLaunchKernel", &libflac->launch) ||
        !find_driver_call("cuModuleUnload", &libflac->unload))
        return cudaErrorInsufficientDriver;
    int result = libflac->load(&libflac->module, cf_libflac_image);
    if (!result)
        result = libflac->find(&libflac->kernel, libflac->module, "libflac_kernel");
    if (!result)
        result = libflac->set(libflac->kernel, SHARED_MEMORY_CARVEOUT, 100);
    return (cudaError_t)result;
}

static void unload_libflac(const struct libflac_module *libflac)
{
    if (libflac->module)
        libflac->unload(libflac->module);
}

/* ---- Tasks ---- */

/* What libFLAC 1.4.2 to 1.5 allocates to decode a frame with up to 256 partitions, and a margin. */
static size_t arena_bytes_for(const struct verify_job *job)
{
    const size_t for_decoder = 22 << 10, for_partitions = 2304;
    const struct pcm_format *format = &job->layout.format;
    size_t arrays = format->channels + (format->depth == MAX_DEPTH);
    return aligned_size(for_decoder + format->channels * for_partitions +
                        arrays * job->samples * 8);
}

static struct frame_task make_task(const struct slot *slot, const struct device_frame *frame)
{
    struct frame_task task = {
        {slot->host.spans[frame->span].layout, slot->data + frame->data_offset, frame->size.bytes,
         slot->pcm + frame->pcm_offset, frame->size.samples, frame->first_sample, false},
        NULL,
        NULL,
        FRAME_UNTRIED};
    return task;
}

/*
 * A decoy shows that the kernel can say no. It is one of the portion's frames, beside a copy of its
 * PCM in which one bit is flipped. The frame and the bit differ each time. The copy goes to the
 * start of the arenas, and its size is returned.
 */
static size_t make_decoy(const struct portion *portion, uint32_t frame_count,
                         struct frame_task *decoy)
{
    struct slot *slot = portion->slot;
    uint32_t chance = ++slot->decoys * CHECKSUM_FACTOR;
    const struct device_frame *frame = &slot->host.frames[chance % frame_count];
    const uint8_t *pcm = portion->spans[frame->span]->pcm +
                         (frame->pcm_offset - slot->host.spans[frame->span].pcm_offset);
    *decoy = make_task(slot, frame);
    decoy->job.pcm = slot->arenas;

    size_t size = frame->size.samples * pcm_stride(&decoy->job.layout.format);
    size_t byte = (chance >> 8) % size;
    upload(slot, slot->arenas, pcm, size);
    note(slot,
         cudaMemsetAsync(slot->arenas + byte, pcm[byte] ^ 1 << (chance >> 29), 1, slot->stream));
    return aligned_size(size);
}

/*
 * Queues as many of the tasks from `first` on as the arenas hold, and returns how many. Decoders
 * in one warp take turns wherever their frames differ, so they share warps only on a small card.
 */
static uint32_t queue_tasks(struct slot *slot, const struct libflac_module *libflac, size_t used,
                            uint32_t first, uint32_t end)
{
    struct frame_tasks batch = {slot->tasks + first, 0};
    for (; first + batch.count < end; batch.count++) {
        struct frame_task *task = &slot->tasks[first + batch.count];
        size_t size = arena_bytes_for(&task->job);
        if (used + size > slot->arena_bytes)
            break;
        task->arena = slot->arenas + used;
        task->arena_end = task->arena + size;
        used += size;
    }
    void *argument = &batch;
    uint32_t threads = min_u32(batch.count / libflac->warps + 1, MAX_DECODERS_IN_WARP);
    if (slot->failure == cudaSuccess)
        slot->failure =
            (cudaError_t)libflac->launch(libflac->kernel, divide_up(batch.count, threads), 1, 1,
                                         threads, 1, 1, 0, slot->stream, &argument, NULL);
    return batch.count;
}

/* A span is sound only if libFLAC has confirmed every one of its frames. */
static enum device_verdict verdict_of(const struct frame_task *tasks, uint32_t count)
{
    enum device_verdict verdict = VERDICT_SOUND;
    for (uint32_t i = 0; i < count; i++) {
        if (tasks[i].verdict == FRAME_TOO_LARGE)
            verdict = VERDICT_NO_ROOM;
        else if (tasks[i].verdict != FRAME_CONFIRMED)
            return VERDICT_UNSOUND;
    }
    return verdict;
}

/*
 * The streams share a few queues for copies, in which one that waits for libFLAC would hold up the
 * others. So all copies come first, and the kernel reads and writes its tasks in the host's
 * memory.
 */
static bool verify_portion(const struct portion *portion, const struct libflac_module *libflac)
{
    struct slot *slot = portion->slot;
    upload_pcm(portion);
    struct frames frames = upload_frames(portion);
    struct frame_task *tasks = slot->tasks, *decoy = &tasks[frames.count];
    for (uint32_t i = 0; i < frames.count; i++)
        tasks[i] = make_task(slot, &slot->host.frames[i]);
    size_t decoy_bytes = make_decoy(portion, frames.count, decoy);
    queue_sums(portion, &frames);
    download_spans(portion);

    for (uint32_t first = 0; first <= frames.count && slot->failure == cudaSuccess;)
        first += queue_tasks(slot, libflac, decoy_bytes, first, frames.count + 1);
    if (!wait_for_slot(slot))
        return false;

    bool can_say_no = verdict_of(decoy, 1) != VERDICT_SOUND;
    for (uint32_t i = 0; i < portion->count; tasks += portion->spans[i++]->job.frame_count)
        conclude(portion, i,
                 can_say_no ? verdict_of(tasks, portion->spans[i]->job.frame_count)
                            : VERDICT_UNSOUND);
    return true;
}

#endif
