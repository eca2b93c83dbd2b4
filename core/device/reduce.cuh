/* core/device/reduce.cuh: sums over threads, in two stages. The tree has a fixed shape, so the result is repeatable. */
#pragma once

#include "core/device/launch.cuh"

/* Every lane must call it. Lane 0 gets the total. */
template <typename Number> CAROM_INLINE Number sum_over_warp(Number value) {
    for (int offset = WARP / 2; offset > 0; offset /= 2) value += __shfl_down_sync(WHOLE_WARP, value, offset);
    return value;
}

/* Every lane must call it, and gets the sum over itself and those before it. */
CAROM_INLINE int running_sum_over_warp(int value) {
    for (int offset = 1; offset < WARP; offset *= 2) {
        const int before = __shfl_up_sync(WHOLE_WARP, value, offset);
        if ((int)threadIdx.x % WARP >= offset) value += before;
    }
    return value;
}

/* Sums N values over a warp by recursive halving: at each stage a lane keeps half of its values, and gives the others
 * away. It returns the total of the one at `index`, if `kept` is left above 0. */
template <int N, int OFFSET> CAROM_INLINE double share_out_sums(const double (&values)[N], int *index, int *kept) {
    constexpr int HALF = (N + 1) / 2;
    const bool is_upper = threadIdx.x & OFFSET;
    double halved[HALF];
#pragma unroll
    for (int k = 0; k < HALF; k++) {
        const double low = values[k], high = k + HALF < N ? values[(k + HALF) % N] : 0;
        halved[k] = (is_upper ? high : low) + __shfl_xor_sync(WHOLE_WARP, is_upper ? low : high, OFFSET);
    }
    *index += is_upper ? HALF : 0;
    *kept = is_upper ? *kept - HALF : min(*kept, HALF);
    if constexpr (OFFSET > 1) return share_out_sums<HALF, OFFSET / 2>(halved, index, kept);
    return halved[0];
}

/* Every thread of the block must call it, once in a kernel. Thread k gets the total of value k. */
template <int N, int THREADS = BLOCK> CAROM_INLINE double sum_over_block(const double (&values)[N]) {
    static_assert(N <= WARP, "each total ends in a lane of its own");
    __shared__ double of_warp[THREADS / WARP][N];
    int index = 0, kept = N;
    const double own = share_out_sums<N, WARP / 2>(values, &index, &kept);
    if (kept > 0) of_warp[threadIdx.x / WARP][index] = own;
    __syncthreads();
    double total = 0;
#pragma unroll
    for (int warp = 0; warp < THREADS / WARP; warp++) total += threadIdx.x < N ? of_warp[warp][threadIdx.x] : 0;
    return total;
}

/* Leaves the block's total of sum k at partials[k * blocks + block]. */
template <int N> CAROM_INLINE void store_partials(const double (&values)[N], double *partials, unsigned blocks) {
    const double total = sum_over_block(values);
    if (threadIdx.x < N) partials[(size_t)threadIdx.x * blocks + blockIdx.x] = total;
}

/* A block adds up the first `count` sums that the blocks of an earlier kernel stored. Thread k gets the total of k. */
template <int N, int THREADS = BLOCK>
CAROM_INLINE double sum_of_partials(const double *partials, unsigned blocks, int count) {
    double totals[N] = {};
#pragma unroll 2
    for (unsigned block = threadIdx.x; block < blocks; block += THREADS) {
#pragma unroll
        for (int k = 0; k < N; k++) totals[k] += k < count ? partials[(size_t)k * blocks + block] : 0;
    }
    return sum_over_block<N, THREADS>(totals);
}

/* Queues the second stage for `count` sums, into memory that the device can write. */
void carom_total_partials(carom_device *dev, const double *partials, unsigned blocks, int count, double *sums);
/* The same into the device's memory. Among ranks it waits, and leaves the totals of all. */
void carom_total_partials_among_ranks(carom_device *dev, const double *partials, unsigned blocks, int count,
                                      double *sums);
