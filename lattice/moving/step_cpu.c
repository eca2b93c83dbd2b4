#include "core/device/simd.h"
#include "core/grid/denormals.h"
#include "lattice/moving/step.h"

#include <omp.h>

CAROM_INLINE void visit_block(int d, bool half, carom_moving_job job, const carom_moving_args *a,
                              carom_near_block block, moving_sums *sums) {
    for (int k = 0; k < cells_in_block(d); k++) visit_near_cell(d, half, job, a, block, k, omp_get_thread_num(), sums);
}

static void list_blocks(const carom_moving_args *a, int threads) {
    const carom_cells *cells = &a->flow.cells;
    begin_listing(a);
#pragma omp parallel for collapse(2) schedule(static) num_threads(threads)
    for (int z = 0; z < cells->size[2]; z += BLOCK_SIDE)
        for (int y = 0; y < cells->size[1]; y += BLOCK_SIDE)
            for (int x = 0; x < cells->size[0]; x += BLOCK_SIDE) list_block(cells->dimensions, a, cell_of(x, y, z));
}

void SIMD_NAME(carom_moving_cpu)(const carom_moving_args *a, int threads) {
    if (a->job == MOVING_LIST) {
        list_blocks(a, threads);
        return;
    }
    const int count = a->block_counts[a->turn], d = a->flow.cells.dimensions;
#pragma omp parallel num_threads(threads)
    {
        const unsigned mode = denormals_flush();
        moving_sums sums = {0};
#pragma omp for schedule(static, 4) nowait
        for (int k = 0; k < count; k++)
            if (a->job == MOVING_PLACE)
                visit_block(d, false, MOVING_PLACE, a, a->blocks[k], &sums);
            else if (a->job == MOVING_REFILL)
                visit_block(d, false, MOVING_REFILL, a, a->blocks[k], &sums);
            else
                WITH_STORAGE(a->flow.cells, visit_block, MOVING_STEP, a, a->blocks[k], &sums);
        add_moving_sums(a, sums);
        denormals_restore(mode);
    }
}
