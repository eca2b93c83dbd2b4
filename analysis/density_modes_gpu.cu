#include "analysis/density_modes.h"
#include "core/device/launch.cuh"

#include <algorithm>

static __global__ void place_kernel(const __grid_constant__ carom_density_modes m) {
    if (thread_index() < m.particles.count) modes_place(&m, thread_index());
}

/* A thread has one wave vector, and its block takes every `shares`-th tile of sites through shared memory. So nothing
 * is summed across threads until the end. */
static __global__ void modes_kernel(const __grid_constant__ carom_density_modes m, int shares) {
    __shared__ carom_mode_tile tile;
    const int own = (int)(blockIdx.x / shares * BLOCK + threadIdx.x), sites = *m.site_count;
    const carom_wave_vector q = m.vectors[min(own, m.vector_count - 1)];
    int64_t sums[2] = {0, 0};
    for (int first = (int)(blockIdx.x % shares) * MODE_TILE; first < sites; first += shares * MODE_TILE) {
        const int count = min(sites - first, (int)MODE_TILE);
        __syncthreads();
        for (int k = (int)threadIdx.x; k < count; k += BLOCK) mode_tile_set(&tile, k, m.sites[first + k]);
        __syncthreads();
        modes_add_tile(q, tile.x, tile.y, tile.z, count, sums);
    }
    if (own >= m.vector_count) return;
    for (int part = 0; part < 2; part++) atomic_add((uint64_t *)m.sums + 2 * (size_t)own + part, (uint64_t)sums[part]);
}

void carom_density_modes_sum_gpu(carom_device *dev, const carom_density_modes *m) {
    enum { BLOCKS_A_MULTIPROCESSOR = 32 };
    const int groups = (int)blocks_for((size_t)m->vector_count), tiles = m->particles.count / MODE_TILE + 1;
    const int shares = std::min(tiles, BLOCKS_A_MULTIPROCESSOR * dev->multiprocessors / groups + 1);
    launch(dev, place_kernel, (size_t)m->particles.count, *m);
    launch(dev, modes_kernel, (size_t)groups * (size_t)shares * BLOCK, *m, shares);
}
