#include "core/device/array.h"
#include "core/device/reduce.cuh"

#include <assert.h>

enum { TOTALLING_THREADS = 1024 };

/* A block for each sum. */
static __global__ void __launch_bounds__(TOTALLING_THREADS)
    totals_kernel(const double *partials, unsigned blocks, double *sums) {
    await_last_kernel();
    const double total = sum_of_partials<1, TOTALLING_THREADS>(partials + (size_t)blockIdx.x * blocks, blocks, 1);
    if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

void carom_total_partials(carom_device *dev, const double *partials, unsigned blocks, int count, double *sums) {
    launch_blocks_early(dev, totals_kernel, (unsigned)count, TOTALLING_THREADS, 0, partials, blocks, sums);
}

void carom_total_partials_among_ranks(carom_device *dev, const double *partials, unsigned blocks, int count,
                                      double *sums) {
    carom_total_partials(dev, partials, blocks, count, sums);
    if (!dev->ranks) return;
    double on_host[16];
    assert(count <= (int)COUNT_OF(on_host));
    carom_download(dev, on_host, sums, count * sizeof *sums, NULL);
    carom_allreduce_sum(dev->ranks, on_host, count, NULL);
    carom_download(dev, sums, on_host, count * sizeof *sums, NULL);
}
