/*
 * Sums the products of a tile's samples at each lag, for both the autocorrelation and the
 * covariances. The sums are in the dynamic shared memory, with a row for each lag and a column for
 * each thread's run.
 */
#ifndef CUFLAC_CUDA_LAGS_CUH
#define CUFLAC_CUDA_LAGS_CUH

#include "cuda/tile.cuh"

TEAM int64_t *sums_at_lag(uint32_t lag)
{
    return (int64_t *)dynamic_shared_memory() + lag * LAG_STRIDE;
}

/*
 * dp2a multiplies two samples of 16 bits by two bytes. So the current samples are split into bytes,
 * whose products a run can sum in 32 bits. That is four times as fast as 64-bit sums.
 */
TEAM int64_t narrow_products(const int32_t *x, int lag)
{
    int32_t high = 0, low = 0;
    UNROLL
    for (int i = 0; i < RUN; i += 2) {
        int32_t bytes = pick_bytes(x[i], x[i + 1], 0x4051);
        int32_t earlier = pick_bytes(x[i - lag], x[i - lag + 1], 0x5410);
        high = add_signed_products(high, earlier, bytes);
        low = add_unsigned_products(low, earlier, bytes);
    }
    return (int64_t)high * 256 + low;
}

TEAM int64_t wide_products(const int32_t *x, int lag)
{
    int64_t sum = 0;
    UNROLL
    for (int i = 0; i < RUN; i++)
        sum = add_wide_product(sum, x[i], x[i - lag]);
    return sum;
}

/* Loads the earlier samples four lags at a time. `is_narrow` must be a constant. */
ALWAYS_INLINED TEAM void sum_lags_as(struct tile *tile, uint32_t order, bool adds, bool is_narrow)
{
    int32_t x[HISTORY + RUN];
    read_own(tile, HISTORY, HISTORY + RUN, x);
    UNROLL
    for (int lag = 0; lag <= MAX_ORDER; lag++) {
        if (lag % 4 == 1) {
            if ((uint32_t)lag > order)
                break;
            read_own(tile, HISTORY - lag - 3, HISTORY - lag + 1, x);
        }
        int64_t *sum = sums_at_lag((uint32_t)lag) + threadIdx.x;
        *sum = (adds ? *sum : 0) +
               (is_narrow ? narrow_products(x + HISTORY, lag) : wide_products(x + HISTORY, lag));
    }
}

/* Sets the sums, or adds to them. This has a barrier before and after. */
TEAM void sum_lags(struct tile *tile, uint32_t order, uint32_t magnitude, bool adds)
{
    TEAM_SYNC();
    if (magnitude <= NARROW_BITS)
        sum_lags_as(tile, order, adds, true);
    else
        sum_lags_as(tile, order, adds, false);
    TEAM_SYNC();
}

/* Adds up the sums of consecutive runs, whose number must be a multiple of four. */
TEAM int64_t total_at_lag(uint32_t lag, uint32_t first, uint32_t runs)
{
    const int64_t *sums = sums_at_lag(lag) + first;
    int64_t total = 0;
    NOT_UNROLLED
    for (uint32_t i = 0; i < runs; i += 4)
        total += sums[i] + sums[i + 1] + sums[i + 2] + sums[i + 3];
    return total;
}

#endif
