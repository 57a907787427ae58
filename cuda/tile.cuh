/*
 * A kernel goes through a signal one tile of 512 samples at a time, which it loads into shared
 * memory. Each thread then keeps one run of 16 samples in its registers. A quad is four samples,
 * which are loaded together.
 *
 * The team of such a kernel is a single warp, so that no warp waits while another does a serial
 * step. Signals are never stored: each tile is computed from the PCM, which the candidates of a
 * block share in the cache.
 */
#ifndef CUFLAC_CUDA_TILE_CUH
#define CUFLAC_CUDA_TILE_CUH

#include "cuda/team.cuh"

enum {
    RUN = 16,
    TILE = WARP_SIZE * RUN,
    HISTORY = MAX_ORDER,     /* samples before a tile that are loaded with it */
    RUN_STRIDE = RUN / 4 + 1 /* in quads. The spare one keeps the threads on different banks */
};

struct signal {
    const uint8_t *pcm;
    uint32_t width, channels, number, samples;
};

/* Samples are zero outside the block. */
struct tile {
    int4 quads[(HISTORY + TILE) / RUN * RUN_STRIDE];
};

/* An index counts from the tile's start, and may be negative. */
TEAM int32_t *tile_sample(struct tile *tile, uint32_t index)
{
    return (int32_t *)tile->quads + (HISTORY + index) + (HISTORY + index) / RUN * 4;
}

/* Each thread has an array with its run from index HISTORY on, and the earlier samples before that.
 * This gives the quad of the tile that belongs at index `at` of that array. */
TEAM int4 *own_quad(struct tile *tile, int at)
{
    return tile->quads + threadIdx.x * RUN_STRIDE + at / 4 + at / RUN;
}

/* Fills the thread's array from index `from` up to `to`. Both are multiples of 4. */
TEAM void read_own(struct tile *tile, int from, int to, int32_t x[HISTORY + RUN])
{
    UNROLL
    for (int at = from; at < to; at += 4) {
        int4 quad = *own_quad(tile, at);
        x[at] = quad.x;
        x[at + 1] = quad.y;
        x[at + 2] = quad.z;
        x[at + 3] = quad.w;
    }
}

TEAM void write_run(struct tile *tile, const int32_t x[HISTORY + RUN])
{
    UNROLL
    for (int at = HISTORY; at < HISTORY + RUN; at += 4) {
        int4 quad = {x[at], x[at + 1], x[at + 2], x[at + 3]};
        *own_quad(tile, at) = quad;
    }
}

/* Where the thread's run begins in the block, if its tile begins at `start`. */
TEAM uint32_t run_position(uint32_t start)
{
    return start + threadIdx.x * RUN;
}

TEAM struct signal signal_in(const struct pcm_format *format, const uint8_t *pcm, uint32_t number,
                             uint32_t samples)
{
    struct signal signal = {pcm, (format->depth + 7) / 8, format->channels, number, samples};
    return signal;
}

/* The signal of this team's candidate. */
TEAM struct signal team_signal(const struct round *round)
{
    const struct block *block = &round->blocks[blockIdx.x / round->signals];
    uint32_t number =
        first_signal(&round->params.format, &round->effort) + blockIdx.x % round->signals;
    return signal_in(&round->params.format, round->pcm + block->offset, number, block->samples);
}

/* Whether the PCM is aligned 16-bit mono or stereo, so that one load can give a whole quad. */
TEAM bool has_quads(const struct signal *signal)
{
    return signal->width == 2 && signal->channels <= 2 &&
           (uintptr_t)signal->pcm % sizeof(int4) == 0 && signal->samples % 4 == 0;
}

/* The PCM of a quad, with each sample's two channels in one word. It is zero outside the block. */
TEAM int4 load_instants(const struct signal *signal, uint32_t channels, uint32_t quad)
{
    int4 instants = {0, 0, 0, 0};
    if (quad >= signal->samples / 4)
        return instants;
    if (channels == 2)
        return __ldg((const int4 *)signal->pcm + quad);
    int2 pairs = __ldg((const int2 *)signal->pcm + quad);
    int4 spread = {pairs.x, pairs.x >> 16, pairs.y, pairs.y >> 16};
    return spread;
}

/* Makes left, right, mid or side from each of those words, with one multiply-add. */
TEAM int4 mix_instants(const struct signal *signal, int4 instants, uint32_t shift)
{
    uint32_t number = signal->number;
    int32_t mix = number == 0            ? 0x0001
                  : number == 1          ? 0x0100
                  : number == SIGNAL_MID ? 0x0101
                                         : 0xFF01;
    shift += number == SIGNAL_MID;
    int4 quad = {add_signed_products(0, instants.x, mix) >> shift,
                 add_signed_products(0, instants.y, mix) >> shift,
                 add_signed_products(0, instants.z, mix) >> shift,
                 add_signed_products(0, instants.w, mix) >> shift};
    return quad;
}

TEAM int64_t any_sample(const struct signal *signal, uint32_t index)
{
    return signal_sample(signal->pcm + index * signal->width * signal->channels, signal->width,
                         signal->channels, signal->number);
}

/* The low bits of a signal that its tiles leave out. */
TEAM uint32_t unloaded_bits(const struct candidate *candidate)
{
    return (uint32_t)candidate->best.wasted + candidate->halved;
}

/* A thread starts all its loads before it waits for the first. `channels` must be a constant. */
ALWAYS_INLINED TEAM void load_quads(struct tile *tile, const struct signal *signal,
                                    uint32_t channels, uint32_t start, uint32_t shift)
{
    int4 instants[RUN / 4 + 1];
    UNROLL
    for (uint32_t i = 0; i <= RUN / 4; i++) {
        uint32_t quad = i * WARP_SIZE + threadIdx.x;
        instants[i] = load_instants(signal, channels, start / 4 - HISTORY / 4 + quad);
    }
    int4 *to = (int4 *)tile_sample(tile, 4 * threadIdx.x - HISTORY);
    UNROLL
    for (uint32_t i = 0; i <= RUN / 4; i++)
        if (i < RUN / 4 || threadIdx.x < HISTORY / 4)
            to[i * (4 * WARP_SIZE / RUN * RUN_STRIDE)] = mix_instants(signal, instants[i], shift);
}

/* This has a barrier before and after. An index before the block wraps around, and so also counts
 * as beyond the block. */
TEAM void load_tile(struct tile *tile, const struct signal *signal, uint32_t start, uint32_t shift)
{
    TEAM_SYNC();
    if (!has_quads(signal)) {
        FOR_EACH_THREAD (i, HISTORY + TILE) {
            uint32_t index = start + i - HISTORY;
            *tile_sample(tile, i - HISTORY) =
                index < signal->samples ? (int32_t)(any_sample(signal, index) >> shift) : 0;
        }
    } else if (signal->channels == 2) {
        load_quads(tile, signal, 2, start, shift);
    } else {
        load_quads(tile, signal, 1, start, shift);
    }
    TEAM_SYNC();
}

#endif
