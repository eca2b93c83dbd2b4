#include "core/device/reduce.cuh"
#include "lattice/phases/sweep.h"

#include <algorithm>

template <int D> static __global__ void __launch_bounds__(BLOCK) sweep_kernel(carom_phase_sweep s) {
    uint64_t sums[PHASE_SUMS] = {};
    sweep_phases(D, &s, (size_t)thread_index(), s.count, (size_t)gridDim.x * BLOCK, sums);
    UNROLLED
    for (int k = 0; k < PHASE_SUMS; k++) {
        const uint64_t sum = sum_over_warp(sums[k]);
        if (threadIdx.x % WARP == 0) atomic_add(s.sums + k, sum);
    }
}

void carom_phase_sweep_gpu(carom_device *dev, carom_phase_sweep sweep) {
    enum { MAX_THREADS = 1024 * BLOCK };
    launch(dev, sweep.phases.flow.cells.dimensions == 2 ? sweep_kernel<2> : sweep_kernel<3>,
           std::min<size_t>(sweep.count, MAX_THREADS), sweep);
}
