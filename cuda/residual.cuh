/* Computes the residual of a thread's run, folded to unsigned values as Rice coding takes them. */
#ifndef CUFLAC_CUDA_RESIDUAL_CUH
#define CUFLAC_CUDA_RESIDUAL_CUH

#include "cuda/tile.cuh"

/* A predictor in the form that the team reads it in. */
struct prediction {
    int4 coefficients[MAX_ORDER / 4];
    uint32_t order, shift;
    bool fits_32_bits, halved;
};

/* Copies a predictor to shared memory. The team may read it after the next barrier. */
TEAM void start_prediction(struct prediction *prediction, const struct predictor *predictor,
                           uint32_t magnitude, bool halved)
{
    static_assert((int)MAX_ORDER == WARP_SIZE, "a thread has a coefficient");
    int32_t coefficient = predictor->coefficients[threadIdx.x];
    uint32_t gain = team_sum(absolute_i32(coefficient));
    TEAM_SYNC();
    ((int32_t *)prediction->coefficients)[threadIdx.x] = coefficient;
    if (TEAM_LEADER) {
        prediction->order = predictor->order;
        prediction->shift = predictor->shift;
        prediction->fits_32_bits = gain_fits_32_bits(gain, magnitude);
        prediction->halved = halved;
    }
}

TEAM int32_t add_product(int32_t sum, int32_t a, int32_t b)
{
    return sum + a * b;
}

/*
 * Computes the run's residual with sums of `type`, four lags at a time. `x` holds the run, and the
 * earlier samples are loaded as they are needed. The run is read again at the end, so that it need
 * not stay in registers.
 */
#define PREDICT_RUN(type, add, fold, prediction, tile, x, shift, folded)                           \
    do {                                                                                           \
        type sums[RUN] = {0};                                                                      \
        UNROLL                                                                                     \
        for (int lag = 0; lag < MAX_ORDER && (uint32_t)lag < (prediction)->order; lag += 4) {      \
            int4 quad = (prediction)->coefficients[lag / 4];                                       \
            int32_t c[4] = {quad.x, quad.y, quad.z, quad.w};                                       \
            read_own(tile, HISTORY - lag - 4, HISTORY - lag, x);                                   \
            UNROLL                                                                                 \
            for (int i = 0; i < 4 * RUN; i++)                                                      \
                sums[i % RUN] =                                                                    \
                    add(sums[i % RUN], c[i / RUN], (x)[HISTORY + i % RUN - 1 - lag - i / RUN]);    \
        }                                                                                          \
        read_own(tile, HISTORY, HISTORY + RUN, x);                                                 \
        UNROLL                                                                                     \
        for (int i = 0; i < RUN; i++)                                                              \
            (folded)[i] = fold((x)[HISTORY + i] - (sums[i] >> (shift)));                           \
    } while (0)

TEAM uint32_t fold_if_legal(int64_t residual)
{
    return is_legal_residual(residual) ? fold((int32_t)residual) : UINT32_MAX;
}

/* A side signal of 33 bits is halved to fit a tile, so its residual must come from the PCM. */
TEAM int64_t full_side_residual(const struct prediction *prediction, const struct signal *signal,
                                uint32_t index)
{
    if (index < prediction->order || index >= signal->samples)
        return 0;
    const int32_t *coefficients = (const int32_t *)prediction->coefficients;
    const int32_t *pair = (const int32_t *)signal->pcm + 2 * index, *past = pair;
    int64_t sum = 0;
    NOT_UNROLLED
    for (uint32_t i = 0; i < prediction->order; i++) {
        past -= 2;
        sum += (int64_t)coefficients[i] * past[0] - (int64_t)coefficients[i] * past[1];
    }
    return (int64_t)pair[0] - pair[1] - (sum >> prediction->shift);
}

/*
 * Leaves zeros for the warm-up and beyond the block, and UINT32_MAX for a residual that the format
 * cannot hold.
 */
TEAM void predict_run(const struct prediction *prediction, struct tile *tile,
                      const struct signal *signal, uint32_t start, uint32_t folded[RUN])
{
    uint32_t position = run_position(start), order = prediction->order, shift = prediction->shift;
    int32_t x[HISTORY + RUN];
    read_own(tile, HISTORY, HISTORY + RUN, x);
    if (prediction->fits_32_bits) {
        PREDICT_RUN(int32_t, add_product, fold, prediction, tile, x, shift, folded);
    } else if (!prediction->halved) {
        PREDICT_RUN(int64_t, add_wide_product, fold_if_legal, prediction, tile, x, shift, folded);
    } else {
        UNROLL
        for (uint32_t i = 0; i < RUN; i++)
            folded[i] = fold_if_legal(full_side_residual(prediction, signal, position + i));
    }
    if (position < order || position + RUN > signal->samples) {
        UNROLL
        for (uint32_t i = 0; i < RUN; i++)
            folded[i] = position + i - order < signal->samples - order ? folded[i] : 0;
    }
}

/* The sum of the run's residuals from index `from` on, each shifted right. */
TEAM uint64_t sum_of_run(const uint32_t folded[RUN], uint32_t from, uint32_t shift)
{
    uint64_t sum = 0;
    UNROLL
    for (uint32_t i = 0; i < RUN; i++)
        sum += i >= from ? folded[i] >> shift : 0;
    return sum;
}

TEAM uint32_t peak_of_run(const uint32_t folded[RUN])
{
    uint32_t peak = 0;
    UNROLL
    for (int i = 0; i < RUN; i++)
        peak = max_u32(peak, folded[i]);
    return peak;
}

#endif
