/*
 * Sums of products at each lag, for each segment of a tile: the core of both the autocorrelation
 * and the covariances. A thread takes nine lags of one segment, eight samples at a time.
 */
#ifndef CUFLAC_CUDA_LAGS_CUH
#define CUFLAC_CUDA_LAGS_CUH

#include "cuda/tile.cuh"

enum {
    OCTET = 8,
    LAG_SUMS = TILE / MIN_SEGMENT * (MAX_ORDER + 1)
};

/* A tile's samples in 16 bits. */
struct narrow_tile {
    int4 octets[(HISTORY + TILE) / OCTET];
};

TEAM int4 narrow_octet(int4 first, int4 second)
{
    int4 octet = {pick_bytes(first.x, first.y, 0x5410), pick_bytes(first.z, first.w, 0x5410),
                  pick_bytes(second.x, second.y, 0x5410), pick_bytes(second.z, second.w, 0x5410)};
    return octet;
}

/*
 * Neighbouring threads are a segment apart. Starting each at another octet spreads them over banks.
 */
TEAM uint32_t staggered_octet(uint32_t segment, uint32_t octets, uint32_t step)
{
    return segment * octets + ((segment * min_u32(octets, 8) / 8 + step) & (octets - 1));
}

/*
 * dp2a multiplies two samples by two bytes. So the current samples are split into bytes, whose
 * products a whole segment can sum in 32 bits. That is four times as fast as 64-bit sums.
 */
TEAM void narrow_lags(const struct narrow_tile *tile, uint32_t segment, uint32_t octets,
                      uint32_t group, int64_t sums[OCTET + 1])
{
    int32_t high[OCTET + 1] = {0}, low[OCTET + 1] = {0};
    for (uint32_t step = 0; step < octets; step++) {
        const int4 *at = tile->octets + HISTORY / OCTET + staggered_octet(segment, octets, step);
        int4 now = at[0], near = *(at - group), far = *(at - group - 1);
        int32_t current[4] = {now.x, now.y, now.z, now.w};
        int32_t past[8] = {far.x, far.y, far.z, far.w, near.x, near.y, near.z, near.w};
        UNROLL
        for (int pair = 0; pair < 4; pair++) {
            int32_t bytes = pick_bytes(current[pair], 0, 0x2031);
            UNROLL
            for (int lag = 0; lag <= OCTET; lag++) {
                int word = (OCTET + 2 * pair - lag) / 2;
                int32_t earlier =
                    lag % 2 ? pick_bytes(past[word], past[word + 1], 0x5432) : past[word];
                high[lag] = add_signed_products(high[lag], earlier, bytes);
                low[lag] = add_unsigned_products(low[lag], earlier, bytes);
            }
        }
    }
    UNROLL
    for (int lag = 0; lag <= OCTET; lag++)
        sums[lag] = (int64_t)high[lag] * 256 + low[lag];
}

TEAM void wide_lags(const struct tile *tile, uint32_t segment, uint32_t octets, uint32_t group,
                    int64_t sums[OCTET + 1])
{
    for (uint32_t step = 0; step < octets; step++) {
        int32_t current[OCTET], past[2 * OCTET];
        const int4 *at = tile_quad(tile, 2 * staggered_octet(segment, octets, step));
        read_quads(at, 2, current);
        read_quads(at - 2 * (group + 1), 4, past);
        UNROLL
        for (int i = 0; i < OCTET; i++) {
            UNROLL
            for (int lag = 0; lag <= OCTET; lag++)
                sums[lag] += (int64_t)current[i] * past[OCTET + i - lag];
        }
    }
}

/*
 * Fills in order + 1 sums for each segment, from the narrow tile if there is one. The segment's
 * length is a power of two from OCTET to MAX_SEGMENT.
 */
TEAM void segment_lags(const struct tile *tile, const struct narrow_tile *narrow, uint32_t segments,
                       uint32_t length, uint32_t order, int64_t *sums)
{
    TEAM_SYNC();
    FOR_EACH_THREAD (task, segments * divide_up(order, OCTET)) {
        uint32_t segment = task % segments, group = task / segments;
        int64_t own[OCTET + 1] = {0};
        if (narrow)
            narrow_lags(narrow, segment, length / OCTET, group, own);
        else
            wide_lags(tile, segment, length / OCTET, group, own);

        /* A group's first lag is the last of the group before. */
        UNROLL
        for (uint32_t i = 0; i <= OCTET; i++)
            if ((i > 0 || group == 0) && OCTET * group + i <= order)
                sums[segment * (order + 1) + OCTET * group + i] = own[i];
    }
    TEAM_SYNC();
}

#endif
