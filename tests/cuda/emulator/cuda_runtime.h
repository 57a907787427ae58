/*
 * As much of CUDA as the back end uses, for a CPU. With this header in the real one's place, the
 * kernels and their host code compile as C.
 */
#ifndef CUFLAC_TESTS_CUDA_EMULATOR_CUDA_RUNTIME_H
#define CUFLAC_TESTS_CUDA_EMULATOR_CUDA_RUNTIME_H

#include "cuda/driver/cuda_runtime.h"

/* ---- What kernels see ---- */

#define KERNEL static
#define __device__
#define __shared__ static /* one block runs at a time */
#define __launch_bounds__(threads)
#define ONE_WARP
#define UNROLL
#define NOT_UNROLLED
#define NOT_INLINED
#define ALWAYS_INLINED

typedef struct __attribute__((may_alias, aligned(8))) {
    int32_t x, y;
} int2;

typedef struct __attribute__((may_alias, aligned(16))) {
    int32_t x, y, z, w;
} int4;

extern dim3 threadIdx, blockIdx, blockDim;

void __syncthreads(void);

/* A group is a row of the block, and a barrier of any kind holds only a row together. */
#define __syncwarp(mask) __syncthreads()

static inline int __clz(int value)
{
    return value ? __builtin_clz((unsigned)value) : 32;
}

static inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t shift)
{
    return (uint32_t)(((uint64_t)high << 32 | low) << shift % 32 >> 32);
}

#define __ldg(address) (*(address))

/* Threads change only at barriers, so everything is atomic. */
static inline void atomicOr(uint32_t *total, uint32_t value)
{
    *total |= value;
}

static inline void atomicXor(uint32_t *total, uint32_t value)
{
    *total ^= value;
}

static inline void atomicMin(uint32_t *least, uint32_t value)
{
    *least = value < *least ? value : *least;
}

static inline void atomicAdd(uint32_t *total, uint32_t value)
{
    *total += value;
}

/* The values that a warp's threads give. They are there until the next call. */
const uint32_t *values_of_warp(uint32_t value);

static inline uint32_t sum_of_first(const uint32_t *values, uint32_t count)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

#define __reduce_add_sync(mask, value) sum_of_first(values_of_warp(value), 32)

static inline uint32_t __reduce_or_sync(uint32_t mask, uint32_t value)
{
    const uint32_t *values = values_of_warp(value);
    for (uint32_t i = 0; i < 32; i++)
        value |= mask >> i & 1 ? values[i] : 0;
    return value;
}

/* ---- The twins of cuda/hardware.cuh ---- */

double *dynamic_shared_memory(void);

static inline int32_t add_signed_products(int32_t sum, int32_t pair, int32_t bytes)
{
    return sum + (int16_t)pair * (int8_t)bytes + (pair >> 16) * (int8_t)(bytes >> 8);
}

static inline int32_t add_unsigned_products(int32_t sum, int32_t pair, int32_t bytes)
{
    return sum + (int16_t)pair * (uint8_t)(bytes >> 16) + (pair >> 16) * (uint8_t)(bytes >> 24);
}

static inline int64_t add_wide_product(int64_t sum, int32_t a, int32_t b)
{
    return sum + (int64_t)a * b;
}

static inline int32_t pick_bytes(int32_t low, int32_t high, uint32_t selector)
{
    uint64_t all = (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
    uint32_t picked = 0;
    for (int i = 0; i < 4; i++)
        picked |= (uint32_t)(all >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return (int32_t)picked;
}

static inline void add_from_all(uint64_t *total, uint64_t value)
{
    *total += value;
}

#define add_in_shared_memory add_from_all
#define sum_of_earlier(value) sum_of_first(values_of_warp(value), threadIdx.x)
#define keep_load(value) (void)(value)

#endif
