#include "core/device/launch.cuh"
#include "viz/gather/jobs.h"

/* Streamlines are few, and each reads cells of its own, which one multiprocessor's cache would serve in turn. A warp
 * for each spreads them over the GPU. */
static constexpr __host__ __device__ size_t threads_an_item(carom_gather_job job) {
    return job == GATHER_STREAMLINES ? 32 : 1;
}

template <carom_gather_job JOB> static __global__ void gather_kernel(const __grid_constant__ carom_gather gather) {
    const size_t thread = (size_t)thread_index(), item = thread / threads_an_item(JOB);
    if (item < gather.count && thread % threads_an_item(JOB) == 0) gather_item(&gather, JOB, item);
}

void carom_gather_run_gpu(carom_device *dev, const carom_gather *gather) {
#define KERNEL(job) gather_kernel<job>,
    static void (*const KERNELS[])(carom_gather) = {CAROM_GATHER_JOBS(KERNEL)};
    launch(dev, KERNELS[gather->job], gather->count * threads_an_item(gather->job), *gather);
}
