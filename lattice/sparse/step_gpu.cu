#include "lattice/boundary/boundary_gpu.cuh"
#include "lattice/sparse/step.h"

enum { SLOTS_IN_BLOCK = 256, BLOCKS_AT_ONCE = 3 };

template <int D, bool HALF>
static __global__ void __launch_bounds__(BLOCK)
    bend_kernel(carom_lbm_step_args step, carom_boundaries b, carom_sparse_step s) {
    await_last_kernel();
    const uint32_t index = s.first_bend + (uint32_t)thread_index();
    if (index < s.end_bend && !(step.halt && *step.halt)) correct_for_bend(D, HALF, &step, &b, &s, index);
}

/* A thread reads the cell at its own x in each of the nine rows around it, and hands on what that sends along x. That
 * takes half the loads of reading every neighbour. What comes along a cut link is of no use. The whole warp calls it.
 */
template <int D, bool HALF>
CAROM_INLINE void pull_into_lane(const carom_lbm_step_args &step, carom_cell at, const real sent[DIRECTIONS],
                                 real f[DIRECTIONS]) {
    const int *size = step.cells.size;
    UNROLLED
    for (int row = 0; row < (D == 3 ? 9 : 3); row++) {
        const int along_y = row % 3 - 1, along_z = D == 3 ? row / 3 - 1 : 0;
        const bool is_own = along_y == 0 && along_z == 0;
        const carom_cell source = cell_of(at.x, along_y ? wrapped(at.y - along_y, size[1]) : at.y,
                                          along_z ? wrapped(at.z - along_z, size[2]) : at.z);
        real m[MOMENTS] = {}, leaving[DIRECTIONS];
        if (!is_own) load_cell(D, HALF, step.from + sparse_cell_offset(D, HALF, sparse_slot(&step.cells, source)), m);
        expand(D, unit_of(HALF, step.collision), m, leaving);
        UNROLLED
        for (int i = 0; i < directions_in(D); i++)
            if (direction_along(i, 1) == along_y && direction_along(i, 2) == along_z)
                f[i] = is_own ? sent[i] : leaving[i];
    }
    /* These come last, as no load would be moved ahead of one. */
    UNROLLED
    for (int i = 1; i < directions_in(D); i++) {
        if (direction_along(i, 0) > 0) f[i] = __shfl_up_sync(WHOLE_WARP, f[i], 1);
        if (direction_along(i, 0) < 0) f[i] = __shfl_down_sync(WHOLE_WARP, f[i], 1);
    }
}

/* Returns the mass that has leaked in. */
template <int D>
CAROM_INLINE real bounce_into_slot(const carom_sparse_step &s, uint32_t slot, uint32_t flags,
                                   const real sent[DIRECTIONS], real f[DIRECTIONS]) {
    UNROLLED
    for (int i = 1; i < directions_in(D); i++) f[i] = flags >> i & 1 ? sent[direction_opposite(i)] : f[i];
    if (!(flags & SLOT_IS_CURVED)) return 0;
    const uint32_t first = s.first_links[slot];
    real leaked = 0;
    UNROLLED
    for (int i = 1; i < directions_in(D); i++) {
        const int out = direction_opposite(i);
        const bool is_cut = flags >> i & 1;
        carom_curved_link link = {};
        if (is_cut) link = s.curved[first + (uint32_t)count_bits(flags & ((1U << i) - 1))];
        const real returned = bounce_in_slot(link, sent[out], f[out], sent[i]);
        leaked += is_cut ? returned - sent[out] : 0;
        f[i] = is_cut ? returned : f[i];
    }
    return leaked;
}

/* Returns the counts that have leaked in. The whole warp calls it. */
template <int D, bool HALF>
CAROM_INLINE uint64_t step_lane(const carom_lbm_step_args &step, const carom_boundaries &b, const carom_sparse_step &s,
                                carom_sparse_lane lane) {
    const auto [at, flags] = lane;
    const uint32_t slot = sparse_slot(&step.cells, at);
    const size_t offset = sparse_cell_offset(D, HALF, slot);
    real before[MOMENTS] = {}, sent[DIRECTIONS], f[DIRECTIONS], m[MOMENTS];
    load_cell(D, HALF, step.from + offset, before);
    expand(D, unit_of(HALF, step.collision), before, sent);
    pull_into_lane<D, HALF>(step, at, sent, f);
    if (flags & SLOT_IS_LEFT) return 0;
    const real leaked = bounce_into_slot<D>(s, slot, flags, sent, f);
    const bool is_incremental = !HALF && step.is_incremental;
    if (is_incremental) subtract_sent(D, sent, f);
    contract(D, f, m);
    const carom_collision rule =
        step.collision.model == VISCOSITY_OF_CELL ? collision_at(step.collision, slot) : step.collision;
    if (!finish_at_wall(D, HALF, is_incremental, rule.model, rule, *step.drive, at, before,
                        repaid_by_slot(flags, leaked, repaid_leak(&step, &b)), flags & SLOT_CUTS ? b.lag : 0, m,
                        step.to + offset))
        report_fault(&step, at);
    return flags & SLOT_IS_SEALED || is_left_to_moving_walls(&step, &b, at) ? 0 : counts_of(leaked, &step);
}

template <int D, bool HALF>
static __global__ void __launch_bounds__(SLOTS_IN_BLOCK, BLOCKS_AT_ONCE)
    slot_kernel(carom_lbm_step_args step, carom_boundaries b, carom_sparse_step s) {
    __shared__ uint64_t of_warp[SLOTS_IN_BLOCK / WARP];
    await_last_kernel();
    if (step.halt && *step.halt) return;
    const size_t index = (size_t)blockIdx.x * SLOTS_IN_BLOCK + threadIdx.x;
    uint64_t leaked = index < s.lane_count ? step_lane<D, HALF>(step, b, s, s.lanes[index]) : 0;
    if (index == 0) mass_balance_prepare_next(&step);
    if (!s.curved) return;
    leaked = sum_over_warp(leaked);
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = leaked;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int warp = 1; warp < SLOTS_IN_BLOCK / WARP; warp++) leaked += of_warp[warp];
    mass_balance_add(&step, mass_counts{.leaked = leaked, .admitted = 0});
}

#define KERNEL(d, half, name) name<d, half>

void carom_sparse_gpu(carom_device *dev, carom_lbm_step_args step, carom_boundaries left, carom_sparse_step sparse) {
    if (sparse.end_bend > sparse.first_bend)
        launch_early(dev, WITH_STORAGE(step.cells, KERNEL, bend_kernel), sparse.end_bend - sparse.first_bend, step,
                     left, sparse);
    launch_blocks_early(dev, WITH_STORAGE(step.cells, KERNEL, slot_kernel),
                        (unsigned)(sparse.lane_count / SLOTS_IN_BLOCK + 1), SLOTS_IN_BLOCK, 0, step, left, sparse);
    if (left.count > 0) carom_boundary_gpu(dev, step, left);
}
