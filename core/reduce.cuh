/* core/reduce.cuh: sums over threads, in two stages. The tree has a fixed shape, so the result is repeatable. */
#pragma once

#include "core/launch.cuh"

/* Every thread of the block must call it, once in a kernel. Thread 0 gets the totals. */
template <int N> CAROM_INLINE void sum_over_block(double (&values)[N]) {
    __shared__ double of_warp[N][BLOCK / WARP];
#pragma unroll
    for (int k = 0; k < N; k++) {
        for (int offset = WARP / 2; offset > 0; offset /= 2)
            values[k] += __shfl_down_sync(WHOLE_WARP, values[k], offset);
        if (threadIdx.x % WARP == 0) of_warp[k][threadIdx.x / WARP] = values[k];
    }
    __syncthreads();
    if (threadIdx.x == 0) {
#pragma unroll
        for (int k = 0; k < N; k++)
            for (int warp = 1; warp < BLOCK / WARP; warp++) values[k] += of_warp[k][warp];
    }
}

/* One block adds up what the blocks of an earlier kernel left. Its thread 0 gets the total. */
CAROM_INLINE void sum_of_partials(double (&total)[1], const double *partials, unsigned count) {
    total[0] = 0;
#pragma unroll 8
    for (unsigned k = threadIdx.x; k < count; k += BLOCK) total[0] += partials[k];
    sum_over_block(total);
}
