/*
 * A team works through its candidate's signal a tile at a time, in shared memory. Signals are not
 * stored: a tile comes straight from the PCM, which a block's candidates share in the cache.
 */
#ifndef CUFLAC_CUDA_TILE_CUH
#define CUFLAC_CUDA_TILE_CUH

#include "cuda/team.cuh"

enum {
    TILE = 2048,
    HISTORY = MAX_ORDER, /* samples before a tile that are loaded with it */
    QUADS_A_THREAD = TILE / 4 / TEAM_SIZE
};

struct signal {
    const uint8_t *pcm;
    uint32_t width, channels, number, samples;
};

/* Samples are zero outside the block, up to the end of the last segment. */
struct tile {
    int4 quads[(HISTORY + TILE) / 4];
};

TEAM int32_t *tile_samples(struct tile *tile)
{
    return (int32_t *)tile->quads + HISTORY;
}

TEAM const int4 *tile_quad(const struct tile *tile, uint32_t number)
{
    return tile->quads + HISTORY / 4 + number;
}

TEAM uint32_t padded_length(uint32_t length)
{
    return divide_up(length, MAX_SEGMENT) * MAX_SEGMENT;
}

/* Copies `count` quads to registers. */
TEAM void read_quads(const int4 *quads, int count, int32_t *samples)
{
    UNROLL
    for (int i = 0; i < count; i++) {
        int4 quad = quads[i];
        samples[4 * i] = quad.x;
        samples[4 * i + 1] = quad.y;
        samples[4 * i + 2] = quad.z;
        samples[4 * i + 3] = quad.w;
    }
}

TEAM struct signal signal_in(const struct pcm_format *format, const uint8_t *pcm, uint32_t number,
                             uint32_t samples)
{
    struct signal signal = {pcm, (format->depth + 7) / 8, format->channels, number, samples};
    return signal;
}

/* One team has each candidate. */
TEAM struct signal team_signal(const struct round *round)
{
    const struct block *block = &round->blocks[blockIdx.x / round->signals];
    uint32_t number =
        first_signal(&round->params.format, &round->effort) + blockIdx.x % round->signals;
    return signal_in(&round->params.format, round->pcm + block->offset, number, block->samples);
}

/* 16-bit mono or stereo, of which four instants at a time can be loaded at once. */
TEAM bool has_quads(const struct signal *signal)
{
    return signal->width == 2 && signal->channels <= 2 &&
           (uintptr_t)signal->pcm % sizeof(int4) == 0 && signal->samples % 4 == 0;
}

/* Each has its first channel in the low half. Zeros outside the block. */
TEAM int4 load_instants(const struct signal *signal, uint32_t quad)
{
    int4 instants = {0, 0, 0, 0};
    if (quad >= signal->samples / 4)
        return instants;
    if (signal->channels == 2)
        return ((const int4 *)signal->pcm)[quad];
    int2 pairs = ((const int2 *)signal->pcm)[quad];
    int4 spread = {pairs.x, pairs.x >> 16, pairs.y, pairs.y >> 16};
    return spread;
}

/* One multiply-add makes any of the signals from an instant's two samples. */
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

/* Returns how many of the block's samples the tile has. Waits for the team before and after. */
TEAM uint32_t load_tile(struct tile *tile, const struct signal *signal, uint32_t start,
                        uint32_t shift)
{
    uint32_t length = min_u32(TILE, signal->samples - start);
    uint32_t padded = padded_length(length);
    TEAM_SYNC();

    /* An index before the block wraps around, and so is beyond it too. */
    if (has_quads(signal)) {
        /* All of a thread's loads are under way before it waits for the first. */
        int4 instants[QUADS_A_THREAD], *own = tile->quads + threadIdx.x;
        uint32_t quad = start / 4 + threadIdx.x;
        UNROLL
        for (uint32_t i = 0; i < QUADS_A_THREAD; i++)
            instants[i] = load_instants(signal, quad + i * TEAM_SIZE);
        if (threadIdx.x < HISTORY / 4)
            *own = mix_instants(signal, load_instants(signal, quad - HISTORY / 4), shift);
        UNROLL
        for (uint32_t i = 0; i < QUADS_A_THREAD; i++) {
            if (i * TEAM_SIZE >= padded / 4)
                break;
            own[HISTORY / 4 + i * TEAM_SIZE] = mix_instants(signal, instants[i], shift);
        }
    } else {
        int32_t *samples = tile_samples(tile) - HISTORY;
        FOR_EACH_THREAD (i, HISTORY + padded) {
            uint32_t index = start + i - HISTORY;
            samples[i] =
                index < signal->samples ? (int32_t)(any_sample(signal, index) >> shift) : 0;
        }
    }
    TEAM_SYNC();
    return length;
}

#endif
