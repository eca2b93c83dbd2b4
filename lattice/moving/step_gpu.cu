#include "core/device/reduce.cuh"
#include "lattice/moving/step.h"

#include <algorithm>

template <int D> static __global__ void __launch_bounds__(BLOCK) list_kernel(carom_moving_args a) {
    await_last_kernel();
    if (a.flow.halt && *a.flow.halt) return;
    const carom_cells *cells = &a.flow.cells;
    const unsigned index = (unsigned)thread_index(), columns = (unsigned)blocks_along(cells, 0),
                   rows = (unsigned)blocks_along(cells, 1);
    if (index == 0) begin_listing(&a);
    if (index < count_blocks(cells))
        list_block(D, &a,
                   cell_of((int)(index % columns) * BLOCK_SIDE, (int)(index / columns % rows) * BLOCK_SIDE,
                           (int)(index / columns / rows) * BLOCK_SIDE));
}

/* Only the device knows how many blocks are listed, so a fixed number of threads strides through their cells. */
template <int D, bool HALF, carom_moving_job JOB>
static __global__ void __launch_bounds__(BLOCK, 4) near_kernel(carom_moving_args a) {
    await_last_kernel();
    if (a.flow.halt && *a.flow.halt) return;
    const size_t count = (size_t)a.block_counts[a.turn] * cells_in_block(D);
    moving_sums sums = {};
    for (size_t k = thread_index(); k < count; k += (size_t)gridDim.x * BLOCK)
        visit_near_cell(D, HALF, JOB, &a, a.blocks[k / cells_in_block(D)], (int)(k % cells_in_block(D)),
                        (int)blockIdx.x, &sums);
    if (JOB == MOVING_PLACE) sums.covered = sum_over_warp(sums.covered);
    if (JOB == MOVING_REFILL) sums.gained = sum_over_warp(sums.gained);
    if (JOB == MOVING_STEP) {
        sums.still = {.leaked = sum_over_warp(sums.still.leaked), .admitted = sum_over_warp(sums.still.admitted)};
        sums.leaked = sum_over_warp(sums.leaked);
        sums.pushed = sum_over_warp(sums.pushed);
        sums.swept = sum_over_warp(sums.swept);
    }
    if (threadIdx.x % WARP == 0) add_moving_sums(&a, sums);
}

#define NEAR_KERNEL(d, half, job)                                    \
    ((job) == MOVING_PLACE    ? near_kernel<d, false, MOVING_PLACE>  \
     : (job) == MOVING_REFILL ? near_kernel<d, false, MOVING_REFILL> \
                              : near_kernel<d, half, MOVING_STEP>)

void carom_moving_gpu(carom_device *dev, carom_moving_args args) {
    enum { BLOCKS_FOR_A_MULTIPROCESSOR = 32 };
    const int *size = args.flow.cells.size;
    const size_t cells = (size_t)size[0] * size[1] * size[2];
    size_t blocks = 1;
    for (int axis = 0; axis < 3; axis++) blocks *= (size_t)(size[axis] + BLOCK_SIDE - 1) / BLOCK_SIDE;
    if (args.job == MOVING_LIST)
        launch_early(dev, args.flow.cells.dimensions == 2 ? list_kernel<2> : list_kernel<3>, blocks, args);
    else
        launch_early(dev, WITH_STORAGE(args.flow.cells, NEAR_KERNEL, args.job),
                     std::min(cells, (size_t)std::max(1, dev->multiprocessors) * BLOCKS_FOR_A_MULTIPROCESSOR * BLOCK),
                     args);
}
