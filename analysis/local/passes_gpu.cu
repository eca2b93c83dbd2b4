#include "analysis/local/cluster_passes.h"
#include "analysis/local/gyration_passes.h"
#include "analysis/local/order_passes.h"
#include "core/device/launch.cuh"

#define KERNEL(name)                                                                               \
    static __global__ void name##_kernel(const __grid_constant__ carom_local_job job, int count) { \
        if (thread_index() < count) name(&job, thread_index());                                    \
    }
CAROM_LOCAL_PASSES(KERNEL)

void carom_local_run_gpu(carom_device *dev, const carom_local_job *job, carom_local_pass pass, int count) {
#define ENTRY(name) name##_kernel,
    void (*const kernels[])(carom_local_job, int) = {CAROM_LOCAL_PASSES(ENTRY)};
    launch(dev, kernels[pass], (size_t)count, *job, count);
}
