#include "core/device/launch.cuh"
#include "integrators/flipping.h"

static __global__ void flip_kernel(const __grid_constant__ carom_flipping flipping) {
    flip_particle(&flipping, thread_index());
}

void carom_flipping_run_gpu(carom_device *dev, const carom_flipping *flipping) {
    launch(dev, flip_kernel, (size_t)flipping_threads(flipping), *flipping);
}
