#include "analysis/sampling.h"
#include "core/device/launch.cuh"

template <carom_sampling_pass PASS>
static __global__ void sampling_kernel(const __grid_constant__ carom_sampling s, int count) {
    await_last_kernel();
    if (thread_index() < count) sampling_item(&s, PASS, thread_index());
}

void carom_sampling_run_gpu(carom_device *dev, const carom_sampling *s, carom_sampling_pass pass, int count) {
#define KERNEL(name) sampling_kernel<name>,
    void (*const kernels[])(carom_sampling, int) = {CAROM_SAMPLING_PASSES(KERNEL)};
    launch_early(dev, kernels[pass], (size_t)count, *s, count);
}
