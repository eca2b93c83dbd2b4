#include "core/launch.cuh"
#include "core/scan.h"
#include "neighbour/reorder.h"
#include "neighbour/search_gpu.cuh"

typedef enum { COUNT, ENTER, MOVE, RETURN } reorder_pass;

template <reorder_pass PASS> static __global__ void reorder_kernel(const __grid_constant__ carom_rebuild r) {
    const carom_tick tick = r.clock->tick[0];
    const int i = thread_index();
    if (!clock_wants_rebuild(r.clock, tick) || i >= r.particles.count) return;
    if (PASS == COUNT) reorder_count(&r, tick, i);
    if (PASS == ENTER) reorder_enter(&r, i);
    if (PASS == MOVE) reorder_move(&r, tick, i);
    if (PASS == RETURN) reorder_return(&r, tick, i);
}

template <bool GENERAL> static void launch_search(carom_device *dev, const carom_rebuild *r) {
    /* Below this, a thread a particle leaves most of the GPU idle. */
    enum { FEW_PER_MULTIPROCESSOR = 300 };
    const size_t count = (size_t)r->particles.count;
    if (count < (size_t)FEW_PER_MULTIPROCESSOR * (size_t)dev->multiprocessors)
        launch(dev, search_by_warp_kernel<GENERAL>, count * WARP, *r);
    else
        launch(dev, search_by_thread_kernel<GENERAL>, count, *r);
}

void carom_list_rebuild_gpu(carom_device *dev, const carom_rebuild *rebuild) {
    const size_t count = (size_t)rebuild->particles.count;
    launch(dev, reorder_kernel<COUNT>, count, *rebuild);
    /* The scan cannot read the clock, so it always runs. Only a rebuild reads what it writes. */
    carom_scan(dev, rebuild->sort.counts, rebuild->sort.starts, rebuild->grid.table_size + 1, rebuild->scan_scratch);
    launch(dev, reorder_kernel<ENTER>, count, *rebuild);
    launch(dev, reorder_kernel<MOVE>, count, *rebuild);
    launch(dev, reorder_kernel<RETURN>, count, *rebuild);
    if (rebuild->metric.tilted || rebuild->grid.hashed_starts)
        launch_search<true>(dev, rebuild);
    else
        launch_search<false>(dev, rebuild);
}
