/* The residual of a tile, and its sums. A thread predicts four samples, four lags at a time. */
#ifndef CUFLAC_CUDA_RESIDUAL_CUH
#define CUFLAC_CUDA_RESIDUAL_CUH

#include "cuda/tile.cuh"

/* A predictor in the form that the team reads it in, with its residual, folded. */
struct prediction {
    int4 coefficients[MAX_ORDER / 4];
    uint4 folded[TILE / 4];
    uint32_t order, shift;
    bool fits_32_bits, halved;
    uint32_t illegal; /* set if the format cannot hold a residual */
};

TEAM uint32_t *folded_residual(struct prediction *prediction)
{
    return (uint32_t *)prediction->folded;
}

/* It is ready after the next barrier. */
TEAM void start_prediction(struct prediction *prediction, const struct predictor *predictor,
                           uint32_t magnitude, bool halved)
{
    TEAM_SYNC();
    FOR_EACH_THREAD (i, MAX_ORDER)
        ((int32_t *)prediction->coefficients)[i] = predictor->coefficients[i];
    if (TEAM_LEADER) {
        prediction->order = predictor->order;
        prediction->shift = predictor->shift;
        prediction->fits_32_bits = fits_32_bits(predictor, magnitude);
        prediction->halved = halved;
        prediction->illegal = 0;
    }
}

/* Sums the predictions of the quad that `at` points to. `x` holds it at 4 to 7, and is used up. */
#define PREDICT_QUAD(type, sums, x, at, prediction, order)                                         \
    UNROLL                                                                                         \
    for (uint32_t group = 0; group < MAX_ORDER / 4 && 4 * group < (order); group++) {              \
        int32_t c[4];                                                                              \
        read_quads((prediction)->coefficients + group, 1, c);                                      \
        read_quads((at)-group - 1, 1, x);                                                          \
        UNROLL                                                                                     \
        for (int i = 0; i < 16; i++)                                                               \
            (sums)[i % 4] += (type)c[i / 4] * (x)[3 + i % 4 - i / 4];                              \
        UNROLL                                                                                     \
        for (int i = 0; i < 4; i++)                                                                \
            (x)[i + 4] = (x)[i];                                                                   \
    }

TEAM uint32_t fold_if_legal(int64_t residual)
{
    return is_legal_residual(residual) ? fold((int32_t)residual) : UINT32_MAX;
}

/* A tile has only the halves of a side of 33 bits, so its residual is taken from the PCM. */
TEAM int64_t full_side_residual(const struct prediction *prediction, const struct signal *signal,
                                uint32_t index)
{
    if (index < prediction->order || index >= signal->samples)
        return 0;
    const int32_t *coefficients = (const int32_t *)prediction->coefficients;
    const int32_t *pair = (const int32_t *)signal->pcm + 2 * index, *past = pair;
    int64_t sum = 0;
    for (uint32_t i = 0; i < prediction->order; i++) {
        past -= 2;
        sum += (int64_t)coefficients[i] * past[0] - (int64_t)coefficients[i] * past[1];
    }
    return (int64_t)pair[0] - pair[1] - (sum >> prediction->shift);
}

/* With a constant for `is_narrow`, the usual kind gets a loop of its own. */
ALWAYS_INLINED TEAM void predict_quads(struct prediction *prediction, const struct tile *tile,
                                       const struct signal *signal, uint32_t start, uint32_t length,
                                       bool is_narrow)
{
    uint32_t order = prediction->order, first = start == 0 ? order : 0, shift = prediction->shift;
    uint32_t largest = 0;
    FOR_EACH_THREAD (quad, divide_up(length, 4)) {
        const int4 *at = tile_quad(tile, quad);
        int32_t current[4], x[8];
        uint32_t folded[4];
        read_quads(at, 1, current);
        read_quads(at, 1, x + 4);
        if (is_narrow) {
            int32_t sums[4] = {0};
            PREDICT_QUAD(int32_t, sums, x, at, prediction, order)
            UNROLL
            for (int i = 0; i < 4; i++)
                folded[i] = fold(current[i] - (sums[i] >> shift));
        } else if (prediction->halved) {
            UNROLL
            for (uint32_t i = 0; i < 4; i++)
                folded[i] =
                    fold_if_legal(full_side_residual(prediction, signal, start + 4 * quad + i));
        } else {
            int64_t sums[4] = {0};
            PREDICT_QUAD(int64_t, sums, x, at, prediction, order)
            UNROLL
            for (int i = 0; i < 4; i++)
                folded[i] = fold_if_legal(current[i] - (sums[i] >> shift));
        }
        if (4 * quad < first || quad == length / 4) {
            UNROLL
            for (uint32_t i = 0; i < 4; i++)
                folded[i] = 4 * quad + i - first < length - first ? folded[i] : 0;
        }
        largest =
            max_u32(largest, max_u32(max_u32(folded[0], folded[1]), max_u32(folded[2], folded[3])));
        prediction->folded[quad] = make_uint4(folded[0], folded[1], folded[2], folded[3]);
    }
    if (!is_narrow && largest == UINT32_MAX)
        atomicOr(&prediction->illegal, 1);
}

/* Leaves zeros for the warm-up and beyond the block. Waits for the team afterwards. */
TEAM void predict_tile(struct prediction *prediction, const struct tile *tile,
                       const struct signal *signal, uint32_t start, uint32_t length)
{
    if (prediction->fits_32_bits)
        predict_quads(prediction, tile, signal, start, length, true);
    else
        predict_quads(prediction, tile, signal, start, length, false);
    TEAM_SYNC();
}

/* One thread's sum over a run of the residual. Each thread starts on a bank of its own. */
TEAM uint64_t sum_run(struct prediction *prediction, uint32_t start, uint32_t length,
                      uint32_t shift)
{
    uint64_t sum = 0;
    if (start % 4 == 0 && length % 4 == 0) {
        const uint4 *quads = prediction->folded + start / 4;
        uint32_t count = length / 4, at = count % 2 ? 0 : threadIdx.x % count;
        for (uint32_t i = 0; i < count; i++, at = at + 1 == count ? 0 : at + 1) {
            uint4 quad = quads[at];
            sum += (uint64_t)(quad.x >> shift) + (quad.y >> shift) + (quad.z >> shift) +
                   (quad.w >> shift);
        }
        return sum;
    }
    for (uint32_t i = 0; i < length; i++)
        sum += folded_residual(prediction)[start + i] >> shift;
    return sum;
}

/* The same for the largest, of a run that starts at a quad and ends at one or with the block. */
TEAM uint32_t peak_of_run(const struct prediction *prediction, uint32_t start, uint32_t length)
{
    uint32_t peak = 0, count = divide_up(length, 4), at = threadIdx.x % count;
    for (uint32_t i = 0; i < count; i++, at = at + 1 == count ? 0 : at + 1) {
        uint4 quad = prediction->folded[start / 4 + at];
        peak = max_u32(peak, max_u32(max_u32(quad.x, quad.y), max_u32(quad.z, quad.w)));
    }
    return peak;
}

#endif
