#include "core/device/launch.cuh"
#include "neighbour/pair_list.h"

static __global__ void pair_search_kernel(const __grid_constant__ carom_pair_search s) {
    if (thread_index() < s.rows.count) search_pairs(&s, s.rows.first + thread_index());
}

void carom_pair_search_gpu(carom_device *dev, const carom_pair_search *search) {
    launch(dev, pair_search_kernel, (size_t)search->rows.count, *search);
}
