#include "core/device/launch.cuh"
#include "core/tensor.h"

static __global__ void convert_kernel(const __grid_constant__ carom_conversion c) {
    const size_t index = (size_t)blockIdx.x * BLOCK + threadIdx.x;
    if (index < c.count) convert_number(&c, index);
}

void carom_tensor_convert_gpu(carom_device *dev, const carom_conversion *conversion) {
    launch(dev, convert_kernel, conversion->count, *conversion);
}
