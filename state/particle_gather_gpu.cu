#include "core/device/launch.cuh"
#include "state/particle_gather.h"

static __global__ void gather_kernel(const __grid_constant__ carom_particle_gather g) {
    if (thread_index() < g.order.view.count) gather_particle(&g, (size_t)thread_index());
}

void carom_particle_gather_gpu(carom_device *dev, const carom_particle_gather *gather) {
    launch(dev, gather_kernel, (size_t)gather->order.view.count, *gather);
}
