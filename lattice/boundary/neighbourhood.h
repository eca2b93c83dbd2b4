/* lattice/boundary/neighbourhood.h: a cell at a wall, and the populations that reach it from its neighbours. */
#pragma once

#include "lattice/step.h"

/* On a GPU, an index that the compiler does not know would move the array out of the registers. */
CAROM_INLINE real pick(int d, const real f[DIRECTIONS], int i) {
#ifdef __CUDACC__
    real picked = f[1];
    UNROLLED
    for (int k = 2; k < directions_in(d); k++) picked = i == k ? f[k] : picked;
    return picked;
#else
    (void)d;
    return f[i];
#endif
}

CAROM_INLINE void put(int d, real f[DIRECTIONS], int i, real value) {
#ifdef __CUDACC__
    UNROLLED
    for (int k = 1; k < directions_in(d); k++) f[k] = i == k ? value : f[k];
#else
    (void)d;
    f[i] = value;
#endif
}

CAROM_INLINE real population_of(int d, bool half, const carom_lbm_step_args *step, const real m[MOMENTS], int i) {
    real f[DIRECTIONS];
    expand(d, unit_of(half, step->collision), m, f);
    return pick(d, f, i);
}

/* A boundary cell as the step finds it. */
typedef struct {
    carom_boundary_cell listed;
    const char *source;
    ptrdiff_t back[3], on[3]; /* in bytes, to the neighbours along each axis */
    real m[MOMENTS], sent[DIRECTIONS];
    real density;   /* over that of the first phase */
    uint32_t taken; /* the directions whose links a moving wall has, whatever the list says */
} boundary_state;

CAROM_INLINE void boundary_load(int d, bool half, const carom_lbm_step_args *step, carom_boundary_cell listed,
                                boundary_state *cell) {
    const int *size = step->cells.size, at[3] = {listed.at.x, listed.at.y, listed.at.z};
    const bool is_edge = d == 3 && step->edges && (at[0] == 0 || at[0] == size[0] - 1);
    const size_t pitch = is_edge ? row_bytes_for(d, half, size[1]) : step->cells.pitch;
    cell->listed = listed;
    cell->density = 1;
    cell->taken = 0;
    memset(cell->m, 0, sizeof cell->m);
    cell->source = is_edge ? step->edges + edge_offset(half, size, edge_column(size, at[0]), at[1], at[2])
                           : step->from + cell_offset(d, half, &step->cells, listed.at);
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int before = wrapped(at[axis] - 1, size[axis]), after = wrapped(at[axis] + 1, size[axis]);
        const ptrdiff_t stride = (ptrdiff_t)pitch * (axis < 2 ? 1 : is_edge ? EDGE_COLUMNS : size[1]);
        const bool is_grouped = axis == is_edge;
        const size_t own = column_offset(d, half, at[axis]);
        cell->back[axis] =
            is_grouped ? (ptrdiff_t)(column_offset(d, half, before) - own) : stride * (before - at[axis]);
        cell->on[axis] = is_grouped ? (ptrdiff_t)(column_offset(d, half, after) - own) : stride * (after - at[axis]);
    }
    load_cell(d, half, cell->source, cell->m);
    expand(d, unit_of(half, step->collision), cell->m, cell->sent);
}

CAROM_INLINE ptrdiff_t upstream(const boundary_state *cell, int i, int axis) {
    return direction_along(i, axis) > 0 ? cell->back[axis] : direction_along(i, axis) < 0 ? cell->on[axis] : 0;
}

CAROM_INLINE ptrdiff_t upstream_of(int d, const boundary_state *cell, int i) {
    return upstream(cell, i, 0) + upstream(cell, i, 1) + (d == 3 ? upstream(cell, i, 2) : 0);
}

/* The cell that sends one its population in direction i, if no wall is in the way. */
CAROM_INLINE const char *source_upstream(int d, bool half, const carom_lbm_step_args *step, const boundary_state *cell,
                                         int i) {
    if (!step->cells.slots) return cell->source + upstream_of(d, cell, i);
    return step->from +
           cell_offset(d, half, &step->cells, cell_beside(step->cells.size, cell->listed.at, direction_opposite(i)));
}

/* Those that a wall cuts are 0. They read the cell itself, as on a GPU a branch would make each load wait for the last.
 */
CAROM_INLINE void pull_populations(int d, bool half, const carom_lbm_step_args *step, const boundary_state *cell,
                                   real f[DIRECTIONS]) {
    f[0] = cell->sent[0];
    UNROLLED
    for (int i = 1; i < directions_in(d); i++) {
        const bool is_cut = (cell->listed.cut | cell->taken) >> i & 1;
        real m[MOMENTS] = {0};
        load_cell(d, half, is_cut ? cell->source : source_upstream(d, half, step, cell, i), m);
        f[i] = is_cut ? 0 : population_of(d, half, step, m, i);
    }
}
