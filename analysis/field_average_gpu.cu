#include "analysis/field_average.h"
#include "core/device/launch.cuh"

static __global__ void average_kernel(const __grid_constant__ carom_average_pass pass) {
    const size_t k = (size_t)blockIdx.x * BLOCK + threadIdx.x;
    if (k < pass.count) average_cell(&pass, k);
}

void carom_field_average_gpu(carom_device *dev, const carom_average_pass *pass) {
    launch(dev, average_kernel, pass->count, *pass);
}
