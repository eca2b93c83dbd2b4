/* Sums and largest values of formulas over the open cells. Each block leaves its own, in an order that is fixed. */
#include "grid/runtime/tile.h"

typedef struct {
    double sums[SUMS + 1][LANES];
    number largest[RESULTS - SUMS + 1];
} tallies;

CAROM_INLINE void measure_tile(tile *t, own_cells *cells, tallies *found) {
    t->spoilt = 0;
    load_tile(t, t->job->from, cells->now);
    load_kinds(t, cells);
    fill_all_planes(t, cells);
    EACH_OWN(t, own) {
        number results[MOST_OUT];
        evaluate(t, cells, own, DEPTH, RESULTS, results);
        truth counts = is_in_core(t, own);
        if (HAS_WALLS) counts &= cells->kinds[own.index * HAS_WALLS] != IS_SOLID;
        FULLY_UNROLLED
        for (int k = 0; k < SUMS; k++) {
            const number value = pick(counts, results[k], N(0));
            EACH_LANE (lane) found->sums[k][lane] += (double)LANE(value, lane);
        }
        FULLY_UNROLLED
        for (int k = 0; k < RESULTS - SUMS; k++)
            found->largest[k] = greatest(
                found->largest[k], pick(counts & is_finite(results[SUMS + k]), results[SUMS + k], N(-SCALAR_MAX)));
    }
}

CAROM_INLINE double combined(bool is_sum, double a, double b) { return is_sum ? a + b : fmax(a, b); }

CAROM_INLINE void leave(double *partial, bool is_sum, double value) {
#ifdef __CUDACC__
    __shared__ double of_warp[THREADS / GROUP];
    for (int offset = GROUP / 2; offset > 0; offset /= 2)
        value = combined(is_sum, value, __shfl_xor_sync(WHOLE_WARP, value, offset));
    __syncthreads();
    if (threadIdx.x % GROUP == 0) of_warp[threadIdx.x / GROUP] = value;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int warp = 1; warp < THREADS / GROUP; warp++) value = combined(is_sum, value, of_warp[warp]);
#else
    (void)is_sum;
#endif
    *partial = value;
}

KERNEL(carom_grid_job, job, thread) {
    OWN_MEMORY(own_cells, cells, job);
    tallies found = {.sums = {{0}}};
    FULLY_UNROLLED
    for (int k = 0; k < RESULTS - SUMS; k++) found.largest[k] = N(-SCALAR_MAX);
    tile t = tile_of_block(job);
    t.step = job->step;
    set_time(&t, (double)job->taken);
    for (int index = BLOCK_OF(thread); index < count_tiles(job); index += job->blocks) {
        move_to_tile(&t, index);
        measure_tile(&t, cells, &found);
    }
    FULLY_UNROLLED
    for (int k = 0; k < RESULTS; k++) {
        double value = k < SUMS ? 0 : -DBL_MAX;
        EACH_LANE (lane)
            value =
                combined(k < SUMS, value, k < SUMS ? found.sums[k][lane] : (double)LANE(found.largest[k - SUMS], lane));
        leave(&job->partials[BLOCK_OF(thread) * RESULTS + k], k < SUMS, value);
    }
}
