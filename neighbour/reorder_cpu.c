#include "core/device/scan.h"
#include "core/device/simd.h"
#include "neighbour/finish_rows.h"
#include "neighbour/reorder.h"

void carom_nlist_sort_cpu(carom_device *dev, const carom_rebuild *rebuild) {
    const carom_rebuild r = *rebuild;
    const carom_tick tick = r.clock->tick[0];
    const int count = r.particles.count;
#pragma omp parallel for schedule(static) num_threads(threads_for(dev, count))
    for (int i = 0; i < count; i++) reorder_count(&r, tick, i);
    carom_scan(dev, r.sort.counts, r.sort.starts, r.cells + 1, r.scan_scratch);
#pragma omp parallel num_threads(threads_for(dev, count))
    {
#pragma omp for schedule(static)
        for (int i = 0; i < count; i++) reorder_enter(&r, i);
#pragma omp for schedule(static)
        for (int i = 0; i < count; i++) reorder_move(&r, tick, i);
#pragma omp for schedule(static) nowait
        for (int i = 0; i < count; i++) reorder_return(&r, tick, i);
    }
}

void carom_nlist_complete_cpu(carom_device *dev, const carom_rebuild *r) {
    for (int level = 0; level < r->levels; level++) {
        const int first = r->level[level].rows.first, end = first + r->level[level].rows.count;
#pragma omp parallel for schedule(guided) num_threads(threads_for(dev, r->particles.count))
        for (int i = first; i < end; i++) complete_row(r, level, i, r->rim, false);
    }
}
