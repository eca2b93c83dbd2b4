#include "core/device/launch.cuh"
#include "core/grid/stored_field.h"

static __global__ void read_kernel(const __grid_constant__ carom_stored_reading reading) {
    const size_t k = (size_t)blockIdx.x * BLOCK + threadIdx.x;
    if (k < reading.count) read_stored_cell(&reading, k);
}

void carom_stored_field_read_gpu(carom_device *dev, const carom_stored_reading *reading) {
    launch(dev, read_kernel, reading->count, *reading);
}
