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

/* A cut link reads the slot itself, as a branch would make each load wait for the last. Any other leads to a cell that
 * is stored, so its slot needs no test, and the parts of the index are worked out once for each axis. */
template <int D, bool HALF>
CAROM_INLINE void pull_into_slot(const carom_lbm_step_args &step, uint32_t slot, carom_cell at, uint32_t flags,
                                 real f[DIRECTIONS]) {
    const int *size = step.cells.size;
    const uint32_t words_in_row = (uint32_t)(size[0] + SLOT_WORD - 1) / SLOT_WORD;
    uint32_t word_at[3][3], bits_before[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const uint32_t x = (uint32_t)wrapped(at.x + 1 - k, size[0]);
        bits_before[k] = (1U << x % SLOT_WORD) - 1;
        word_at[0][k] = x / SLOT_WORD;
        word_at[1][k] = (uint32_t)wrapped(at.y + 1 - k, size[1]) * words_in_row;
        word_at[2][k] = D == 3 ? (uint32_t)(wrapped(at.z + 1 - k, size[2]) * size[1]) * words_in_row : 0;
    }
    UNROLLED
    for (int i = 1; i < directions_in(D); i++) {
        const int x = 1 + direction_along(i, 0), y = 1 + direction_along(i, 1), z = 1 + direction_along(i, 2);
        const carom_slot_word word = step.cells.slots[word_at[0][x] + word_at[1][y] + word_at[2][z]];
        const uint32_t upstream = word.first + (uint32_t)count_bits(word.is_stored & bits_before[x]);
        real m[MOMENTS] = {};
        load_cell(D, HALF, step.from + sparse_cell_offset(D, HALF, flags >> i & 1 ? slot : upstream), m);
        f[i] = population_of(D, HALF, &step, m, i);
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

/* Returns the counts that have leaked in. */
template <int D, bool HALF>
CAROM_INLINE uint64_t step_slot(const carom_lbm_step_args &step, const carom_boundaries &b, const carom_sparse_step &s,
                                uint32_t slot) {
    const uint32_t flags = s.flags[slot];
    const carom_cell at = s.places[slot];
    if (flags & SLOT_IS_LEFT) return 0;
    const size_t offset = sparse_cell_offset(D, HALF, slot);
    real before[MOMENTS] = {}, sent[DIRECTIONS], f[DIRECTIONS], m[MOMENTS];
    load_cell(D, HALF, step.from + offset, before);
    pull_into_slot<D, HALF>(step, slot, at, flags, f);
    expand(D, unit_of(HALF, step.collision), before, sent);
    f[0] = sent[0];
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
    return flags & SLOT_IS_SEALED ? 0 : counts_of(leaked, &step);
}

template <int D, bool HALF>
static __global__ void __launch_bounds__(SLOTS_IN_BLOCK, BLOCKS_AT_ONCE)
    slot_kernel(carom_lbm_step_args step, carom_boundaries b, carom_sparse_step s) {
    __shared__ uint64_t of_warp[SLOTS_IN_BLOCK / WARP];
    await_last_kernel();
    if (step.halt && *step.halt) return;
    const uint32_t index = blockIdx.x * SLOTS_IN_BLOCK + threadIdx.x, slot = step.cells.slot_begin + index;
    uint64_t leaked = slot < step.cells.slot_end ? step_slot<D, HALF>(step, b, s, slot) : 0;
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
                        (step.cells.slot_end - step.cells.slot_begin) / SLOTS_IN_BLOCK + 1, SLOTS_IN_BLOCK, 0, step,
                        left, sparse);
    if (left.count > 0) carom_boundary_gpu(dev, step, left);
}
