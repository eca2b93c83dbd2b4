#include "analysis/density_modes.h"

void carom_density_modes_sum(carom_device *dev, const carom_density_modes *m) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_density_modes_sum_gpu(dev, m);
        return;
    }
#endif
    enum { VECTORS_A_TASK = 32 };
    for (int i = 0; i < m->particles.count; i++) modes_place(m, i);
    const int sites = *m->site_count;
#pragma omp parallel for schedule(dynamic) num_threads(dev->threads)
    for (int task = 0; task < m->vector_count; task += VECTORS_A_TASK)
        for (int first = 0; first < sites; first += MODE_TILE) {
            const int count = sites - first < MODE_TILE ? sites - first : MODE_TILE;
            carom_mode_tile tile;
            for (int k = 0; k < count; k++) mode_tile_set(&tile, k, m->sites[first + k]);
            for (int v = task; v < task + VECTORS_A_TASK && v < m->vector_count; v++)
                modes_add_tile(m->vectors[v], tile.x, tile.y, tile.z, count, m->sums + 2 * (size_t)v);
        }
}
