/*
 * The headers in this folder hold every decision of the search, and are compiled for the CPU and
 * for the GPU alike. To give the same results on both they use integers, or IEEE arithmetic in a
 * fixed order with no fused operation and no call to libm. This one has what they are built on.
 */
#ifndef CUFLAC_CODEC_PLAN_PORTABLE_H
#define CUFLAC_CODEC_PLAN_PORTABLE_H

#include <assert.h>
#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static_assert(FLT_EVAL_METHOD != 2 && sizeof 0.5 == 8,
              "these compiler flags change the arithmetic, and so the encoder's bytes");

#ifdef __CUDACC__
#define PORTABLE static inline __host__ __device__
#else
#define PORTABLE static inline
#endif

/*
 * A TEAM function is called by all threads of a CUDA block together, on data in shared memory. On
 * the CPU the team is one thread, and FOR_EACH_THREAD a plain loop. A GROUP function is the same
 * for one row of a CUDA block, which is a warp or a part of one.
 */
#if defined(__CUDACC__) || defined(EMULATED_CUDA)
#define TEAM static inline __device__
#define FOR_EACH_THREAD(i, count) for (uint32_t i = threadIdx.x; (i) < (count); (i) += blockDim.x)
#define TEAM_LEADER (threadIdx.x == 0)
#define TEAM_SYNC() __syncthreads()
#define GROUP_SYNC() __syncwarp(~0U >> (32 - blockDim.x) << threadIdx.y * blockDim.x % 32)
#else
#define TEAM static inline
#define FOR_EACH_THREAD(i, count) for (uint32_t i = 0; (i) < (count); (i)++)
#define TEAM_LEADER true
#define TEAM_SYNC() (void)0
#define GROUP_SYNC() (void)0
#endif
#define GROUP TEAM

/* Of a value from each thread, where the team is one warp. */
TEAM uint32_t team_sum(uint32_t value)
{
#if __CUDA_ARCH__ >= 800 || defined(EMULATED_CUDA)
    value = __reduce_add_sync(~0U, value);
#elif defined(__CUDA_ARCH__)
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
#endif
    return value;
}

TEAM uint32_t team_or(uint32_t value)
{
#if __CUDA_ARCH__ >= 800 || defined(EMULATED_CUDA)
    value = __reduce_or_sync(~0U, value);
#elif defined(__CUDA_ARCH__)
    for (int distance = 16; distance > 0; distance /= 2)
        value |= __shfl_xor_sync(~0U, value, distance);
#endif
    return value;
}

PORTABLE uint32_t min_u32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

PORTABLE uint32_t max_u32(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* Of any value but the most negative. */
PORTABLE uint32_t absolute_i32(int32_t value)
{
    return (uint32_t)(value < 0 ? -value : value);
}

/* Adds |a - b|, which must fit in 31 bits. */
PORTABLE uint32_t add_distance(uint32_t sum, int32_t a, int32_t b)
{
#ifdef __CUDA_ARCH__
    return __sad(a, b, sum);
#else
    return sum + absolute_i32(a - b);
#endif
}

PORTABLE uint32_t divide_up(uint32_t a, uint32_t b)
{
    return (a + b - 1) / b;
}

/* The bits that a value needs: 0 for 0, 1 for 1, 2 for 2 and 3. */
PORTABLE uint32_t bit_length(uint64_t value)
{
#ifdef __CUDA_ARCH__
    return 64 - (uint32_t)__clzll((long long)value);
#else
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
#endif
}

/* Of a value that is not zero. */
PORTABLE uint32_t trailing_zeros(uint64_t value)
{
    return bit_length(value & (0 - value)) - 1;
}

/* For an exponent of -1022 to 1023. */
PORTABLE double power_of_two(int32_t exponent)
{
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The nearest integer, for a magnitude under 2^51: the sum has no bits left for a fraction. */
PORTABLE double nearest(double value)
{
    const double large = 6755399441055744.0;
    return (value + large) - large;
}

/* The base-2 logarithm of a positive value, within 1e-7. */
PORTABLE double log_two(double value)
{
    /* Split into 2^exponent * m, with m from sqrt(1/2) to sqrt(2), and sum artanh's series. */
    const uint64_t root_half = 0x3FE6A09E667F3BCDU;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t exponent = (int64_t)(bits - root_half) >> 52;
    bits -= (uint64_t)exponent << 52;
    double m;
    memcpy(&m, &bits, sizeof m);

    double z = (m - 1) / (m + 1);
    double square = z * z;
    double series = 1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7)));
    return (double)exponent + 2.8853900817779268 * z * series;
}

#endif
