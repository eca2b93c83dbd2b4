#include "core/device/reduce.cuh"
#include "lattice/cell_ops.h"

#include <algorithm>

/* The totals are taken at every thermo row, so they get a kernel that reads only the moments that they need. */
template <int D, bool HALF, bool IS_TOTALS>
static __global__ void __launch_bounds__(BLOCK) sweep_kernel(carom_sweep s) {
    const int parts = (int)gridDim.x, part = (int)blockIdx.x;
    carom_sweep_result own = sweep_result_empty();
    sweep_part(D, HALF, IS_TOTALS ? SWEEP_TOTALS : s.job, &s, sweep_part_start(&s, parts, part) + threadIdx.x,
               sweep_part_start(&s, parts, part + 1), BLOCK, &own);
    sweep_result_add(s.result, &own);
    store_partials(own.sums, s.partials, gridDim.x);
}

#define KERNEL(d, half, is_totals) ((is_totals) ? sweep_kernel<d, half, true> : sweep_kernel<d, half, false>)

void carom_sweep_gpu(carom_device *dev, carom_sweep sweep) {
    const unsigned parts = std::min<unsigned>(blocks_for(sweep.count), SWEEP_PARTS);
    launch(dev, WITH_STORAGE(sweep.cells, KERNEL, sweep.job == SWEEP_TOTALS), (size_t)parts * BLOCK, sweep);
    carom_total_partials(dev, sweep.partials, parts, SWEPT_SUMS, sweep.result->sums);
}
