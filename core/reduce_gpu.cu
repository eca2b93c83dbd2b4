#include "core/reduce.cuh"

/* A block for each sum. */
static __global__ void totals_kernel(const double *partials, unsigned blocks, double *sums) {
    double total[1];
    sum_of_partials(total, partials + (size_t)blockIdx.x * blocks, blocks);
    if (threadIdx.x == 0) sums[blockIdx.x] = total[0];
}

void carom_total_partials(carom_device *dev, const double *partials, unsigned blocks, int count, double *sums) {
    launch(dev, totals_kernel, (size_t)count * BLOCK, partials, blocks, sums);
}
