#include "core/device/launch.cuh"
#include "core/particles/turnover.h"

static __global__ void turnover_kernel(const __grid_constant__ carom_turnover t, bool copies) {
    if (thread_index() < t.from.count) turn_over(&t, copies, thread_index());
}

void carom_turnover_pass_gpu(carom_device *dev, const carom_turnover *t, bool copies) {
    launch(dev, turnover_kernel, (size_t)t->from.count, *t, copies);
}
