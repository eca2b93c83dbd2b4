/* The GPU's passes over two phases, with a thread for each cell, which reads its neighbours through the cache. */
#include "lattice/boundary/boundary_gpu.cuh"
#include "lattice/phases/at_walls.h"

/* A block of dense storage takes a group along x, in so many rows. A warp takes half of that in two rows, and so lies
 * across an interface less often than a whole row would. */
enum { ROWS_IN_BLOCK = BLOCK / GROUP, WARP_WIDTH = GROUP / 2 };

/* Returns false unless the thread has a cell with no cut link. */
template <int D, bool SPARSE>
CAROM_INLINE bool find_own_cell(const carom_phases_args &a, unsigned block, carom_cell &at) {
    const carom_cells &cells = a.flow.cells;
    if (SPARSE) {
        const uint32_t slot = cells.slot_begin + block * BLOCK + threadIdx.x;
        if (slot >= cells.slot_end) return false;
        at = a.places[slot];
        return at.x >= 0 && cell_kind(&cells, at) == CELL_BULK;
    }
    const unsigned groups = (unsigned)(cells.size[0] + GROUP - 1) / GROUP, rows_a_layer = D == 3 ? cells.size[1] : 1;
    const unsigned warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const unsigned row = cells.begin * rows_a_layer + block / groups * ROWS_IN_BLOCK + warp / 2 * 2 + lane / WARP_WIDTH;
    at = cell_of((int)(block % groups * GROUP + warp % 2 * WARP_WIDTH + lane % WARP_WIDTH),
                 (int)(D == 3 ? row % rows_a_layer : row), (int)(D == 3 ? row / rows_a_layer : 0));
    return at.x < cells.size[0] && row < cells.end * rows_a_layer && cell_kind(&cells, at) == CELL_BULK;
}

/* Where a cell's neighbours are stored, by a direction that the compiler knows. Direction 0 is the cell itself. */
template <int D, bool SPARSE> struct neighbours {
    const carom_cells &cells;
    int x[3], y[3], z[3];
    uint32_t columns[3];

    __device__ __forceinline__ neighbours(const carom_cells &all, carom_cell at) : cells(all) {
        UNROLLED
        for (int k = 0; k < 3; k++) {
            x[k] = k == 1 ? at.x : wrapped(at.x + k - 1, cells.size[0]);
            y[k] = k == 1 ? at.y : wrapped(at.y + k - 1, cells.size[1]);
            z[k] = k == 1 || D == 2 ? at.z : wrapped(at.z + k - 1, cells.size[2]);
            columns[k] = (uint32_t)column_offset(D, false, x[k]);
        }
    }
    __device__ __forceinline__ uint32_t row(int i) const {
        return (uint32_t)(z[1 + direction_along(i, 2)] * cells.size[1] + y[1 + direction_along(i, 1)]);
    }
    __device__ __forceinline__ uint32_t slot(int i) const {
        const int along = 1 + direction_along(i, 0);
        return SPARSE
                   ? sparse_slot(&cells, cell_of(x[along], y[1 + direction_along(i, 1)], z[1 + direction_along(i, 2)]))
                   : row(i) * (uint32_t)cells.size[0] + (uint32_t)x[along];
    }
    __device__ __forceinline__ size_t offset(int i) const {
        return SPARSE ? sparse_cell_offset(D, false, slot(i))
                      : (size_t)row(i) * (uint32_t)cells.pitch + columns[1 + direction_along(i, 0)];
    }
};

template <int D, bool SPARSE>
CAROM_INLINE link_end link_end_toward(const carom_phases_args &a, const char *moments,
                                      const neighbours<D, SPARSE> &near, int i) {
    const uint32_t slot = near.slot(i);
    return link_end_of(a.flow.mixture.fractions[slot].value, a.flow.mixture.interfaces[slot],
                       load_momentum(D, false, moments + near.offset(i)));
}

template <int D, bool SPARSE> CAROM_INLINE void step_in_bulk(const carom_phases_args &a, carom_cell at) {
    const neighbours<D, SPARSE> near(a.flow.cells, at);
    const phases_rule rule = phases_rule_of(&a);
    const link_end own = link_end_toward(a, a.flow.from, near, 0);
    const bool is_mixed = interface_is_near(own.interface.curvature);
    real m[MOMENTS] = {}, sent[DIRECTIONS], f[DIRECTIONS];
    UNROLLED
    for (int i = directions_in(D) - 1; i >= 0; i--) {
        load_cell(D, false, a.flow.from + near.offset(i == 0 ? 0 : direction_opposite(i)), m);
        expand(D, 1, m, sent);
        f[i] = sent[i];
    }
    phase_gain gain = {};
    if (is_mixed) {
        /* Else the compiler keeps every neighbour's velocity from above, and runs out of registers. */
        const size_t hidden_zero = a.flow.cells.pitch % 2;
        UNROLLED
        for (int i = 1; i < directions_in(D); i++) {
            const int back = direction_opposite(i);
            const vec3 c = direction_vector(i);
            f[i] = cross_mixed_link(D, &rule, c, direction_weight(D, c), own,
                                    link_end_toward(a, a.flow.from + hidden_zero, near, back), f[i], sent[back], &gain);
        }
    } else {
        gain = gain_of_pure(D, own.fraction, f, sent);
    }
    contract(D, f, m);
    const bool is_sound = collide_mixture(D, is_mixed, true, &rule, own, m);
    store_cell(D, false, a.flow.to + near.offset(0), m, 0);
    if (!keep_gain(&a, near.slot(0), is_mixed, gain) || !is_sound) report_fault(&a.flow, at);
}

template <int D, bool SPARSE> CAROM_INLINE void find_interface_in_bulk(const carom_phases_args &a, carom_cell at) {
    const neighbours<D, SPARSE> near(a.flow.cells, at);
    const uint32_t slot = near.slot(0);
    const real logit = a.logits[slot];
    real rises[DIRECTIONS] = {}, unevenness = PURE_LOGIT - real_abs(logit);
    UNROLLED
    for (int i = 1; i < directions_in(D); i++) {
        rises[i] = a.logits[near.slot(i)] - logit;
        unevenness += real_abs(rises[i]);
    }
    if (unevenness > 0)
        keep_interface(&a, slot, logit, interface_from(D, logit, rises));
    else
        keep_no_interface(&a, slot, logit);
}

template <int D, bool STEPS> CAROM_INLINE void visit_walls(const carom_phases_args &a) {
    const int index = thread_index();
    if (!STEPS && index < a.boundaries.count) find_interface_at_wall(D, &a, index);
    if (!STEPS) return;
    const uint64_t admitted = sum_over_warp(index < a.boundaries.count ? step_mixture_at_wall(D, &a, index) : 0);
    if (threadIdx.x % WARP == 0) mass_balance_add(&a.flow, mass_counts{.leaked = 0, .admitted = admitted});
    if (index == 0) mass_balance_prepare_next(&a.flow);
}

/* With walls, the first blocks take the cells at those, whose threads are the slowest. */
template <int D, bool SPARSE, bool STEPS, bool HAS_WALLS>
static __global__ void __launch_bounds__(BLOCK, !STEPS                ? 8
                                                : SPARSE || HAS_WALLS ? 4
                                                                      : 5) phases_kernel(carom_phases_args a) {
    await_last_kernel();
    if (!is_stored_so(a.flow, SPARSE) || (a.flow.halt && *a.flow.halt)) return;
    const unsigned at_walls = HAS_WALLS ? (unsigned)a.boundaries.count / BLOCK + 1 : 0;
    carom_cell at;
    if (HAS_WALLS && blockIdx.x < at_walls)
        visit_walls<D, STEPS>(a);
    else if (find_own_cell<D, SPARSE>(a, blockIdx.x - at_walls, at))
        STEPS ? step_in_bulk<D, SPARSE>(a, at) : find_interface_in_bulk<D, SPARSE>(a, at);
}

template <int D, bool SPARSE, bool STEPS> static void launch_job(carom_device *dev, const carom_phases_args &a) {
    const carom_cells &cells = a.flow.cells;
    const size_t rows = (size_t)(cells.end - cells.begin) * (D == 3 ? cells.size[1] : 1);
    const size_t in_bulk = SPARSE ? blocks_for(cells.slot_end - cells.slot_begin)
                                  : (rows + ROWS_IN_BLOCK - 1) / ROWS_IN_BLOCK * ((cells.size[0] + GROUP - 1) / GROUP);
    if (SPARSE || cells.kinds)
        launch_early(dev, phases_kernel<D, SPARSE, STEPS, true>, (in_bulk + a.boundaries.count / BLOCK + 1) * BLOCK, a);
    else
        launch_early(dev, phases_kernel<D, false, STEPS, false>, in_bulk * BLOCK, a);
}

template <int D, bool SPARSE> static void launch_phases(carom_device *dev, const carom_phases_args &a) {
    (a.job == PHASES_STEP ? launch_job<D, SPARSE, true> : launch_job<D, SPARSE, false>)(dev, a);
}

void carom_phases_gpu(carom_device *dev, carom_phases_args args) {
    const bool is_sparse = args.flow.cells.slots;
    if (args.flow.cells.dimensions == 2)
        (is_sparse ? launch_phases<2, true> : launch_phases<2, false>)(dev, args);
    else
        (is_sparse ? launch_phases<3, true> : launch_phases<3, false>)(dev, args);
}
