/*
 * As much of CUDA's run time as the host's code uses, with NVIDIA's names and numbers. With this
 * header in the real one's place, that code compiles as C, by any compiler.
 */
#ifndef CUFLAC_CUDA_DRIVER_CUDA_RUNTIME_H
#define CUFLAC_CUDA_DRIVER_CUDA_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

/* The driver's results have the same numbers, so one of those may be in it too. */
typedef enum {
    cudaSuccess = 0,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInsufficientDriver = 35,
    cudaErrorNoKernelImageForDevice = 209,
    cudaErrorUnknown = 999
} cudaError_t;

enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock = 1,
    cudaDevAttrMaxSharedMemoryPerBlock = 8,
    cudaDevAttrWarpSize = 10,
    cudaDevAttrMaxRegistersPerBlock = 12,
    cudaDevAttrClockRate = 13,
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrComputeCapabilityMajor = 75,
    cudaDevAttrComputeCapabilityMinor = 76
};

enum {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDefault = 4,
    cudaHostAllocDefault = 0,
    cudaHostRegisterDefault = 0,
    cudaStreamNonBlocking = 1,
    cudaEventBlockingSync = 1,
    cudaEventDisableTiming = 2,
    cudaMemoryTypeDevice = 2,
    cudaMemoryTypeManaged = 3
};

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;

#define cudaStreamPerThread ((cudaStream_t)2)

typedef struct {
    uint32_t x, y, z;
} dim3;

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
};

struct cudaFuncAttributes {
    int unused;
};

struct cudaPointerAttributes {
    unsigned type;
    int device;
};

/* A program that links cuflac statically may link the real run time too. */
#define CUDART_VERSION cf_cuda_needed_version()
#define cudaDriverGetVersion cf_cuda_driver_version
#define cudaGetDeviceCount cf_cuda_count_devices
#define cudaGetDeviceProperties cf_cuda_properties
#define cudaDeviceGetAttribute cf_cuda_attribute
#define cudaSetDevice cf_cuda_set_device
#define cudaGetErrorString cf_cuda_error_text
#define cudaMalloc cf_cuda_alloc
#define cudaFree cf_cuda_free
#define cudaHostAlloc cf_cuda_host_alloc
#define cudaFreeHost cf_cuda_host_free
#define cudaHostRegister cf_cuda_pin
#define cudaHostUnregister cf_cuda_unpin
#define cudaPointerGetAttributes cf_cuda_locate
#define cudaMemcpyAsync cf_cuda_copy
#define cudaMemsetAsync cf_cuda_fill
#define cudaStreamCreateWithFlags cf_cuda_stream_new
#define cudaStreamDestroy cf_cuda_stream_free
#define cudaStreamSynchronize cf_cuda_stream_wait
#define cudaEventCreateWithFlags cf_cuda_event_new
#define cudaEventDestroy cf_cuda_event_free
#define cudaEventRecord cf_cuda_event_record
#define cudaEventSynchronize cf_cuda_event_wait
#define cudaFuncGetAttributes cf_cuda_load_kernel
#define cudaLaunchKernel cf_cuda_launch

/* No other call may come before these have found a GPU. */
int cf_cuda_needed_version(void);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device);
cudaError_t cudaSetDevice(int device);
const char *cudaGetErrorString(cudaError_t result);

cudaError_t cudaMalloc(void **memory, size_t size);
cudaError_t cudaFree(void *memory);
cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void *memory);
cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *memory);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t size, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);

/* A kernel is one of cf_kernels. */
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel);
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream);

#endif
