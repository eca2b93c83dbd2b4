#include "core/device/launch.cuh"
#include "model/init/nearby.h"

static __global__ void nearby_kernel(const __grid_constant__ carom_nearby n) {
    if (thread_index() < n.particles.count) pick_if_near(&n, thread_index());
}

void carom_nearby_pick_gpu(carom_device *dev, const carom_nearby *n) {
    launch(dev, nearby_kernel, (size_t)n->particles.count, *n);
}
