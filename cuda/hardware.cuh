/* The GPU's instructions that have no form in C. The emulator has a portable version of each. */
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

/* Bounds a kernel's registers, so that 16 warps fit a multiprocessor. More gain nothing. */
#define ONE_WARP __launch_bounds__(32, 16)

#define UNROLL _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1") /* for a loop that is short, or seldom run */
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

/* The compiler would widen a factor that has several uses, and then multiply 64 bits by 64. */
static inline __device__ int64_t add_wide_product(int64_t sum, int32_t a, int32_t b)
{
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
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

/* Shared memory has fast atomics only for 32 bits. */
static inline __device__ void add_in_shared_memory(uint64_t *total, uint64_t value)
{
    uint32_t *halves = (uint32_t *)total, low = (uint32_t)value;
    uint32_t high = (uint32_t)(value >> 32) + (atomicAdd(halves, low) + low < low);
    if (high != 0)
        atomicAdd(halves + 1, high);
}

/* The sum of the values of the threads before this one. The team must be one warp. */
static inline __device__ uint32_t sum_of_earlier(uint32_t value)
{
    uint32_t sum = value;
    for (uint32_t distance = 1; distance < 32; distance *= 2) {
        uint32_t earlier = __shfl_up_sync(~0U, sum, distance);
        sum += threadIdx.x >= distance ? earlier : 0;
    }
    return sum - value;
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
