#include "collisions/points.h"
#include "core/launch.cuh"

static __global__ void __launch_bounds__(BLOCK, 4) points_kernel(const __grid_constant__ carom_points p) {
    if (thread_index() < p.count) points_follow(&p, thread_index());
}

void carom_points_follow_gpu(carom_device *dev, const carom_points *points) {
    launch(dev, points_kernel, (size_t)points->count, *points);
}
