#include "core/device/launch.cuh"
#include "core/device/scan.h"
#include "neighbour/finish_rows.h"
#include "neighbour/reorder_block.cuh"
#include "neighbour/search_gpu.cuh"

typedef enum { COUNT, ENTER, MOVE, RETURN } reorder_pass;

template <reorder_pass PASS> static __global__ void reorder_kernel(const __grid_constant__ carom_rebuild r) {
    await_last_kernel();
    const carom_tick tick = r.clock->tick[0];
    const int i = thread_index();
    if (!clock_wants_rebuild(r.clock, tick) || i >= r.particles.count) return;
    if (PASS == COUNT) reorder_count(&r, tick, i);
    if (PASS == ENTER) reorder_enter(&r, i);
    if (PASS == MOVE) reorder_move(&r, tick, i);
    if (PASS == RETURN) reorder_return(&r, tick, i);
}

static __global__ void __launch_bounds__(SORTING_THREADS) small_sort_kernel(const __grid_constant__ carom_rebuild r) {
    await_last_kernel();
    const carom_tick tick = r.clock->tick[0];
    if (clock_wants_rebuild(r.clock, tick)) sort_in_block(&r, tick);
}

template <bool HAS_GHOSTS, bool BY_WARP>
static __global__ void complete_kernel(const __grid_constant__ carom_rebuild r, int level) {
    await_last_kernel();
    const carom_rows *rows = &r.level[level].rows;
    const int k = thread_index() / (BY_WARP ? WARP : 1);
    if (clock_wants_rebuild(r.clock, r.clock->tick[0]) && k < rows->count)
        complete_row(&r, level, rows->first + k, HAS_GHOSTS, BY_WARP);
}

static __global__ void save_history_kernel(const __grid_constant__ carom_rebuild r, int level, bool is_of_rebuild) {
    const carom_rows *rows = &r.level[level].rows;
    await_last_kernel();
    if (is_of_rebuild && !(clock_wants_rebuild(r.clock, r.clock->tick[0]) && clock_wants_history_saved(r.clock)))
        return;
    if (thread_index() < rows->count) save_contact_history(&r, rows, rows->first + thread_index());
}

void carom_nlist_save_history_gpu(carom_device *dev, const carom_rebuild *rebuild, bool is_of_rebuild) {
    for (int level = 0; level < rebuild->levels; level++)
        launch_early(dev, save_history_kernel, (size_t)rebuild->level[level].rows.count, *rebuild, level,
                     is_of_rebuild);
}

static __global__ void renumber_kernel(const __grid_constant__ carom_rebuild r, int each, const carom_leaver *leavers,
                                       int removed) {
    if (thread_index() < r.particles.count) renumber_partners(&r, each, leavers, removed, thread_index());
}

void carom_nlist_renumber_history_gpu(carom_device *dev, const carom_rebuild *rebuild, int each,
                                      const carom_removed *removed) {
    launch(dev, renumber_kernel, (size_t)rebuild->particles.count, *rebuild, each,
           (const carom_leaver *)removed->on_device.data, (int)removed->count);
}

template <bool GENERAL> static void launch_search(carom_device *dev, const carom_search *r) {
    /* Below this, a thread a particle leaves most of the GPU idle. */
    enum { FEW_PER_MULTIPROCESSOR = 300 };
    /* With these the threads of a warp get further out of step, and need a longer ring. */
    enum { LONG_ROWS = 320 };
    const size_t count = (size_t)r->rows.count;
    if (count < (size_t)FEW_PER_MULTIPROCESSOR * (size_t)dev->multiprocessors)
        launch_early(dev, search_by_warp_kernel<GENERAL>, count * WARP, *r);
    else
        launch_early(dev,
                     r->rows.capacity < LONG_ROWS ? search_by_thread_kernel<GENERAL, 32>
                                                  : search_by_thread_kernel<GENERAL, 64>,
                     count, *r);
}

void carom_nlist_sort_gpu(carom_device *dev, const carom_rebuild *rebuild) {
    const size_t count = (size_t)rebuild->particles.count;
    if (rebuild->particles.count <= 2 * SORTING_THREADS && rebuild->cells <= MAX_CELLS_OF_BLOCK) {
        launch_blocks_early(dev, small_sort_kernel, 1, SORTING_THREADS, 0, *rebuild);
        return;
    }
    launch_early(dev, reorder_kernel<COUNT>, count, *rebuild);
    /* The scan cannot read the clock, so it always runs. Only a rebuild reads what it writes. */
    carom_scan(dev, rebuild->sort.counts, rebuild->sort.starts, rebuild->cells + 1, rebuild->scan_scratch);
    launch_early(dev, reorder_kernel<ENTER>, count, *rebuild);
    launch_early(dev, reorder_kernel<MOVE>, count, *rebuild);
    launch_early(dev, reorder_kernel<RETURN>, count, *rebuild);
}

void carom_nlist_search_gpu(carom_device *dev, const carom_rebuild *rebuild) {
    for (int level = 0; level < rebuild->levels; level++) {
        const carom_search search = search_of_level(rebuild, level);
        (search_is_general(&search) ? launch_search<true> : launch_search<false>)(dev, &search);
    }
    /* The row of a large particle among small ones is too long for one thread. */
    enum { LONG_ROW = 128 };
    void (*const kernels[2][2])(carom_rebuild, int) = {{complete_kernel<false, false>, complete_kernel<false, true>},
                                                       {complete_kernel<true, false>, complete_kernel<true, true>}};
    for (int level = 0; level < rebuild->levels && (rebuild_needs_completing(rebuild) || rebuild->rim); level++) {
        const carom_rows *rows = &rebuild->level[level].rows;
        const bool by_warp = level + 1 < rebuild->levels && rows->capacity >= LONG_ROW;
        launch_early(dev, kernels[rebuild->rim != NULL][by_warp], (size_t)rows->count * (by_warp ? WARP : 1), *rebuild,
                     level);
    }
}
