/* A slot is one CUDA stream with the memory for a batch, on the GPU and pinned on the host. */
#ifndef CUFLAC_CUDA_SLOT_CUH
#define CUFLAC_CUDA_SLOT_CUH

#include "cuda/frames.cuh"
#include "cuda/linkage.cuh"

#define NUMBER(name, argument) name,
enum kernel {
    EACH_KERNEL(NUMBER) KERNEL_COUNT
};

enum {
    /* No span is larger, so a slot of the least size still takes any one. */
    MAX_SPAN_BYTES = 8 << 20,
    MAX_SPAN_FRAMES = 1024,

    BATCH_BYTES = 32 << 20,
    VERIFIED_SAMPLES = 9 << 20, /* in blocks of 4096, their decoders just fit a slot's arenas */
    MOST_CANDIDATES = 16384,
    LEAST_CANDIDATES = 1024,
    ARRAY_ALIGNMENT = 256
};

/* The arrays that exist on both sides. */
struct transfers {
    struct device_span *spans;
    struct device_frame *frames;
    struct block *blocks;
    uint32_t *costs;
    struct outcome *outcomes;
    struct subframe_plan *plans;
};

struct slot {
    cudaStream_t stream;
    cudaEvent_t mark;
    cudaError_t failure; /* the first since the run began */

    /* The most that a portion holds, and that one round of its search does. */
    size_t max_pcm_bytes, max_data_bytes, max_values;
    uint32_t max_blocks, max_subframes;
    uint32_t max_candidates, max_normal_values;

    struct transfers host, device;
    uint8_t *pcm, *data;
    struct candidate *candidates;
    double *normals;
    struct subframe *subframes;
    int32_t *values;
    struct piece *pieces; /* on the host, where the kernel writes them */

    /* libFLAC's decoders take the place of those four arrays. */
    uint8_t *arenas;
    size_t arena_bytes;
    struct frame_task *tasks; /* on the host, in the place of the plans */
    uint32_t decoys;          /* how many were made */
};

/* One allocation that arrays are taken from. With a null base, taking them only measures it. */
struct allocation {
    uint8_t *base;
    size_t used;
};

static size_t aligned_size(size_t size)
{
    return (size + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT;
}

static void *take_bytes(struct allocation *from, size_t size)
{
    size_t start = from->used;
    from->used += aligned_size(size);
    return from->base ? from->base + start : NULL;
}

#define TAKE_ARRAY(from, type, count) (type *)take_bytes(from, (count) * sizeof(type))

static void lay_out_transfers(struct transfers *arrays, const struct slot *slot,
                              struct allocation *from)
{
    arrays->spans = TAKE_ARRAY(from, struct device_span, MAX_BATCH_SPANS);
    arrays->frames = TAKE_ARRAY(from, struct device_frame, slot->max_subframes);
    arrays->blocks = TAKE_ARRAY(from, struct block, slot->max_blocks);
    arrays->costs = TAKE_ARRAY(from, uint32_t, slot->max_blocks);
    arrays->outcomes = TAKE_ARRAY(from, struct outcome, slot->max_subframes);
    arrays->plans = TAKE_ARRAY(from, struct subframe_plan, slot->max_subframes);
}

/* All of a slot's limits follow from the number of candidates that one round may have. */
static void lay_out_slot(struct slot *slot, uint32_t candidates, struct allocation *device,
                         struct allocation *host)
{
    slot->max_pcm_bytes = max_u32(BATCH_BYTES / MOST_CANDIDATES * candidates, MAX_SPAN_BYTES);
    /* Frames may be twice the size of their PCM: see verbatim_price. */
    slot->max_data_bytes = slot->max_pcm_bytes + MAX_SPAN_BYTES + (1 << 20);
    slot->max_values = slot->max_pcm_bytes / 2 + MOST_CANDIDATES * VALUE_STEP;
    slot->max_blocks = max_u32(8 * candidates, MAX_SPAN_FRAMES * PROPOSALS_PER_FRAME);
    slot->max_subframes = max_u32(candidates, MAX_SPAN_FRAMES * MAX_CHANNELS);
    slot->max_candidates = candidates;
    slot->max_normal_values = candidates * normal_size(MAX_ORDER) / 2;

    lay_out_transfers(&slot->host, slot, host);
    lay_out_transfers(&slot->device, slot, device);
    slot->pieces = TAKE_ARRAY(host, struct piece, slot->max_pcm_bytes / MIN_STEP);
    slot->pcm = TAKE_ARRAY(device, uint8_t, slot->max_pcm_bytes);
    slot->data = TAKE_ARRAY(device, uint8_t, slot->max_data_bytes + RUN_SLACK);

    size_t before_arenas = device->used;
    slot->candidates = TAKE_ARRAY(device, struct candidate, candidates);
    slot->normals = TAKE_ARRAY(device, double, slot->max_normal_values);
    slot->subframes = TAKE_ARRAY(device, struct subframe, slot->max_subframes);
    slot->values = TAKE_ARRAY(device, int32_t, slot->max_values);
    slot->arenas = (uint8_t *)slot->candidates;
    slot->arena_bytes = device->used - before_arenas;
    static_assert(2 * sizeof *slot->tasks <= sizeof *slot->host.plans, "the tasks must fit");
    slot->tasks = (struct frame_task *)slot->host.plans;
}

/* Work is queued without a check at each call. The first failure is kept, and seen at the wait. */
static void note(struct slot *slot, cudaError_t result)
{
    if (slot->failure == cudaSuccess)
        slot->failure = result;
}

static void upload(struct slot *slot, void *to, const void *from, size_t size)
{
    note(slot, cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, slot->stream));
}

static void download(struct slot *slot, void *to, const void *from, size_t size)
{
    note(slot, cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, slot->stream));
}

static void clear(struct slot *slot, void *memory, size_t size)
{
    note(slot, cudaMemsetAsync(memory, 0, size, slot->stream));
}

static void launch_rows(struct slot *slot, enum kernel kernel, uint32_t blocks, dim3 threads,
                        size_t shared_bytes, void *argument)
{
    dim3 grid = {blocks, 1, 1};
    if (slot->failure == cudaSuccess)
        slot->failure = cudaLaunchKernel(cf_kernels[kernel], grid, threads, &argument, shared_bytes,
                                         slot->stream);
}

static void launch_round(struct slot *slot, enum kernel kernel, uint32_t blocks, uint32_t threads,
                         size_t shared_bytes, struct round *round)
{
    dim3 row = {threads, 1, 1};
    launch_rows(slot, kernel, blocks, row, shared_bytes, round);
}

static void launch_frames(struct slot *slot, enum kernel kernel, uint32_t blocks, uint32_t threads,
                          struct frames *frames)
{
    dim3 row = {threads, 1, 1};
    launch_rows(slot, kernel, blocks, row, 0, frames);
}

static void set_mark(struct slot *slot)
{
    note(slot, cudaEventRecord(slot->mark, slot->stream));
}

/* Sleeps until the work that was queued before set_mark is done. False if a call has failed. */
static bool wait_for_mark(struct slot *slot)
{
    note(slot, cudaEventSynchronize(slot->mark));
    return slot->failure == cudaSuccess;
}

static bool wait_for_slot(struct slot *slot)
{
    set_mark(slot);
    return wait_for_mark(slot);
}

#endif
