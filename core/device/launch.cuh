/* core/device/launch.cuh: queueing kernels on a device's stream. */
#pragma once

#include "core/device/device.h"

enum { BLOCK = 128, WARP = 32 };
#define WHOLE_WARP 0xffffffffU

/* For kernels that gather. Asking for only eight blocks to a multiprocessor leaves the registers to keep four loads in
 * flight; left to itself, the compiler saves registers and waits for each load in turn. */
#define GATHERING_KERNEL static __global__ void __launch_bounds__(BLOCK, 8)

static inline cudaStream_t stream_of(const carom_device *dev) { return (cudaStream_t)dev->stream; }

/* Keeps the first failure for carom_device_wait. */
static inline bool succeeded(carom_device *dev, cudaError_t result) {
    if (result != cudaSuccess && !dev->fault) dev->fault = cudaGetErrorString(result);
    return result == cudaSuccess;
}

/* Never 0, as a kernel may have duties beyond its range, such as advancing the clock. */
static inline unsigned blocks_for(size_t threads) { return threads ? (unsigned)((threads + BLOCK - 1) / BLOCK) : 1; }

template <typename... Arguments>
static void launch(carom_device *dev, void (*kernel)(Arguments...), size_t threads, Arguments... arguments) {
    void *addresses[] = {(void *)&arguments...};
    succeeded(dev, cudaLaunchKernel((const void *)kernel, blocks_for(threads), BLOCK, addresses, 0, stream_of(dev)));
}

CAROM_INLINE int thread_index(void) { return (int)(blockIdx.x * BLOCK + threadIdx.x); }

CAROM_INLINE void fetch_ahead(const void *at) { asm volatile("prefetch.global.L1 [%0];" ::"l"(at)); }

CAROM_INLINE void fetch_far_ahead(const void *at) { asm volatile("prefetch.global.L2 [%0];" ::"l"(at)); }

/* Programmatic dependent launch: a kernel that is launched early starts while the last one runs, which hides some of
 * the gap between them. A grid that does not fit the GPU at once loses by it, and is launched as usual. */
enum { MAX_EARLY_BLOCKS = 1024 };

/* Each thread of such a kernel must call it before it touches global memory. */
CAROM_INLINE void await_last_kernel(void) {
#if __CUDA_ARCH__ >= 900
    if (gridDim.x <= MAX_EARLY_BLOCKS)
        asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

template <typename... Arguments>
static void launch_blocks_early(carom_device *dev, void (*kernel)(Arguments...), unsigned blocks, unsigned threads,
                                size_t shared_bytes, Arguments... arguments) {
    void *addresses[] = {(void *)&arguments...};
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const bool is_early = dev->launches_early && !dev->is_shared && blocks <= MAX_EARLY_BLOCKS;
    const cudaLaunchConfig_t config = {dim3(blocks), dim3(threads), shared_bytes, stream_of(dev), &overlap, is_early};
    succeeded(dev, cudaLaunchKernelExC(&config, (const void *)kernel, addresses));
}

template <typename... Arguments>
static void launch_early(carom_device *dev, void (*kernel)(Arguments...), size_t threads, Arguments... arguments) {
    launch_blocks_early(dev, kernel, blocks_for(threads), BLOCK, 0, arguments...);
}
