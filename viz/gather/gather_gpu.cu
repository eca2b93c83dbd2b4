#include "core/device/launch.cuh"
#include "viz/gather/jobs.h"

template <carom_gather_job JOB> static __global__ void gather_kernel(const __grid_constant__ carom_gather gather) {
    if ((size_t)thread_index() < gather.count) gather_item(&gather, JOB, (size_t)thread_index());
}

void carom_gather_run_gpu(carom_device *dev, const carom_gather *gather) {
#define KERNEL(job) gather_kernel<job>,
    static void (*const KERNELS[])(carom_gather) = {CAROM_GATHER_JOBS(KERNEL)};
    launch(dev, KERNELS[gather->job], gather->count, *gather);
}
