/* The GPU's passes over two phases, with a thread for each cell, which reads its neighbours through the cache. */
#include "lattice/boundary/boundary_gpu.cuh"
#include "lattice/phases/at_walls.h"

/* A block of dense storage takes a group along x, in so many rows. */
enum { ROWS_IN_BLOCK = BLOCK / GROUP };

/* Returns false unless the thread has a cell with no cut link. */
template <int D, bool SPARSE> CAROM_INLINE bool find_own_cell(const carom_phases_args &a, carom_cell &at) {
    const carom_cells &cells = a.flow.cells;
    if (!is_stored_so(a.flow, SPARSE) || (a.flow.halt && *a.flow.halt)) return false;
    if (SPARSE) {
        const uint32_t slot = cells.slot_begin + blockIdx.x * BLOCK + threadIdx.x;
        if (slot >= cells.slot_end) return false;
        at = a.places[slot];
        return at.x >= 0 && cell_kind(&cells, at) == CELL_BULK;
    }
    const unsigned groups = (unsigned)(cells.size[0] + GROUP - 1) / GROUP, rows_a_layer = D == 3 ? cells.size[1] : 1;
    const unsigned row = cells.begin * rows_a_layer + blockIdx.x / groups * ROWS_IN_BLOCK + threadIdx.x / GROUP;
    at = cell_of((int)(blockIdx.x % groups * GROUP + threadIdx.x % GROUP), (int)(D == 3 ? row % rows_a_layer : row),
                 (int)(D == 3 ? row / rows_a_layer : 0));
    return at.x < cells.size[0] && row < cells.end * rows_a_layer && cell_kind(&cells, at) == CELL_BULK;
}

/* As cell_beside, for a direction that the compiler knows. */
CAROM_INLINE carom_cell neighbour_of(const int size[3], carom_cell at, int i) {
    const auto moved = [&](int own, int axis) {
        const int along = direction_along(i, axis);
        return along == 0 ? own : along > 0 ? (own + 1 < size[axis] ? own + 1 : 0) : (own > 0 ? own : size[axis]) - 1;
    };
    return cell_of(moved(at.x, 0), moved(at.y, 1), moved(at.z, 2));
}

template <int D, bool SPARSE> static __global__ void __launch_bounds__(BLOCK, 5) step_kernel(carom_phases_args a) {
    await_last_kernel();
    carom_cell at;
    if (!find_own_cell<D, SPARSE>(a, at)) return;
    const carom_cells &cells = a.flow.cells;
    const phases_rule rule = phases_rule_of(&a);
    const size_t offset = cell_offset(D, false, &cells, at);
    const link_end own = load_link_end(D, &a, at);
    const bool is_mixed = interface_is_near(own.interface.curvature);
    real m[MOMENTS] = {}, sent[DIRECTIONS], f[DIRECTIONS];
    load_cell(D, false, a.flow.from + offset, m);
    expand(D, 1, m, sent);
    f[0] = sent[0];
    UNROLLED
    for (int i = 1; i < directions_in(D); i++) {
        real leaving[DIRECTIONS];
        const carom_cell source = neighbour_of(cells.size, at, direction_opposite(i));
        load_cell(D, false, a.flow.from + cell_offset(D, false, &cells, source), m);
        expand(D, 1, m, leaving);
        f[i] = leaving[i];
    }
    phase_gain gain = {};
    if (is_mixed) {
        UNROLLED
        for (int i = 1; i < directions_in(D); i++) {
            const int back = direction_opposite(i);
            const vec3 c = direction_vector(i);
            f[i] = cross_mixed_link(D, &rule, c, direction_weight(D, c), own,
                                    load_link_end(D, &a, neighbour_of(cells.size, at, back)), f[i], sent[back], &gain);
        }
    } else {
        gain = gain_of_pure(D, own.fraction, f, sent);
    }
    contract(D, f, m);
    const bool is_sound = collide_mixture(D, is_mixed, &rule, own, m);
    store_cell(D, false, a.flow.to + offset, m, 0);
    if (!keep_gain(&a, cell_slot(&cells, at), is_mixed, gain) || !is_sound) report_fault(&a.flow, at);
}

template <int D, bool SPARSE> GATHERING_KERNEL interface_kernel(carom_phases_args a) {
    await_last_kernel();
    carom_cell at;
    if (!find_own_cell<D, SPARSE>(a, at)) return;
    const size_t slot = cell_slot(&a.flow.cells, at);
    const real logit = a.logits[slot];
    real rises[DIRECTIONS] = {}, unevenness = PURE_LOGIT - real_abs(logit);
    UNROLLED
    for (int i = 1; i < directions_in(D); i++) {
        rises[i] = a.logits[cell_slot(&a.flow.cells, neighbour_of(a.flow.cells.size, at, i))] - logit;
        unevenness += real_abs(rises[i]);
    }
    if (unevenness > 0)
        keep_interface(&a, slot, logit, interface_from(D, logit, rises));
    else
        keep_no_interface(&a, slot, logit);
}

template <int D> static __global__ void __launch_bounds__(BLOCK, 4) step_at_walls_kernel(carom_phases_args a) {
    await_last_kernel();
    if (a.flow.halt && *a.flow.halt) return;
    const int index = thread_index();
    const uint64_t admitted = sum_over_warp(index < a.boundaries.count ? step_mixture_at_wall(D, &a, index) : 0);
    if (threadIdx.x % WARP == 0) mass_balance_add(&a.flow, mass_counts{.leaked = 0, .admitted = admitted});
    if (index == 0) mass_balance_prepare_next(&a.flow);
}

template <int D> static __global__ void __launch_bounds__(BLOCK) interface_at_walls_kernel(carom_phases_args a) {
    await_last_kernel();
    if (thread_index() < a.boundaries.count && !(a.flow.halt && *a.flow.halt))
        find_interface_at_wall(D, &a, thread_index());
}

template <int D, bool SPARSE> static void launch_phases(carom_device *dev, const carom_phases_args &a) {
    const carom_cells &cells = a.flow.cells;
    const size_t rows = (size_t)(cells.end - cells.begin) * (D == 3 ? cells.size[1] : 1);
    const size_t blocks = (rows + ROWS_IN_BLOCK - 1) / ROWS_IN_BLOCK * ((cells.size[0] + GROUP - 1) / GROUP);
    const bool steps = a.job == PHASES_STEP;
    launch_early(dev, steps ? step_kernel<D, SPARSE> : interface_kernel<D, SPARSE>,
                 SPARSE ? cells.slot_end - cells.slot_begin : blocks * BLOCK, a);
    if (cells.kinds)
        launch_early(dev, steps ? step_at_walls_kernel<D> : interface_at_walls_kernel<D>, (size_t)a.boundaries.count,
                     a);
}

void carom_phases_gpu(carom_device *dev, carom_phases_args args) {
    const bool is_sparse = args.flow.cells.slots;
    if (args.flow.cells.dimensions == 2)
        (is_sparse ? launch_phases<2, true> : launch_phases<2, false>)(dev, args);
    else
        (is_sparse ? launch_phases<3, true> : launch_phases<3, false>)(dev, args);
}
