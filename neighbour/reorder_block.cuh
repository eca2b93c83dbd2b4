/* neighbour/reorder_block.cuh: all the passes of neighbour/reorder.h in one thread block, for so few particles that
 * launches would cost more than the work. */
#pragma once

#include "core/device/reduce.cuh"
#include "neighbour/reorder.h"

enum { SORTING_THREADS = 1024, MAX_CELLS_OF_BLOCK = 32 * SORTING_THREADS };

/* Every thread of the block must call it. They are whole warps, and at most SORTING_THREADS. */
CAROM_INLINE void sort_in_block(const carom_rebuild *r, carom_tick tick) {
    __shared__ int of_warp[SORTING_THREADS / WARP];
    const int thread = (int)threadIdx.x, threads = (int)blockDim.x, count = r->particles.count;
    for (int i = thread; i < count; i += threads) reorder_count(r, tick, i);
    __syncthreads();
    const int each = r->cells / threads + 1, first = thread * each, end = min(first + each, r->cells + 1);
    int own = 0;
    for (int cell = first; cell < end; cell++) own += r->sort.counts[cell];
    int start = running_sum_over_warp(own);
    if (thread % WARP == WARP - 1) of_warp[thread / WARP] = start;
    __syncthreads();
    start -= own;
    for (int warp = 0; warp < thread / WARP; warp++) start += of_warp[warp];
    for (int cell = first; cell < end; cell++) {
        r->sort.starts[cell] = start;
        start += r->sort.counts[cell];
    }
    __syncthreads();
    for (int i = thread; i < count; i += threads) reorder_enter(r, i);
    __syncthreads();
    for (int i = thread; i < count; i += threads) reorder_move(r, tick, i);
    __syncthreads();
    for (int i = thread; i < count; i += threads) reorder_return(r, tick, i);
}
