/* The instructions that C cannot say. The emulator has a portable twin of each. */
#ifndef CUFLAC_CUDA_HARDWARE_CUH
#define CUFLAC_CUDA_HARDWARE_CUH

#include <cuda_runtime.h>
#include <stdint.h>

#ifndef EMULATED_CUDA

/* The driver is asked for a kernel by its name, which must therefore be C's. */
#ifdef FAT_BINARY
#define KERNEL extern "C" __global__
#else
#define KERNEL static __global__
#endif

#define UNROLL _Pragma("unroll")
#define NOT_INLINED __noinline__
#define ALWAYS_INLINED __attribute__((always_inline))

static inline __device__ double *dynamic_shared_memory(void)
{
    extern __shared__ double memory[];
    return memory;
}

/* Adds the products of a pair of 16-bit values with the two low bytes, which are signed. */
static inline __device__ int32_t add_signed_products(int32_t sum, int32_t pair, int32_t bytes)
{
    return __dp2a_lo(pair, bytes, sum);
}

/* The same with the two high bytes, which are unsigned. */
static inline __device__ int32_t add_unsigned_products(int32_t sum, int32_t pair, int32_t bytes)
{
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(pair), "r"(bytes));
    return sum;
}

/* Each digit of the selector picks one of the eight bytes. */
static inline __device__ int32_t pick_bytes(int32_t low, int32_t high, uint32_t selector)
{
    return (int32_t)__byte_perm((uint32_t)low, (uint32_t)high, selector);
}

/* Keeps the compiler from dropping a load whose value nothing needs. */
static inline __device__ void keep_load(uint32_t value)
{
    asm volatile(
        "{ .reg .pred p; setp.eq.u32 p, %0, 0x5EED1E55; @p nanosleep.u32 0; }" ::"r"(value));
}

/* Every thread of the block calls this. The result is there after the next barrier. */
static inline __device__ void add_from_all(uint64_t *total, uint64_t value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd((unsigned long long *)total, (unsigned long long)value);
}

#endif

#endif
