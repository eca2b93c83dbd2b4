/* coupling/sphere_cells.h: the cells in and around a resolved sphere, and how firmly it holds each.
 * Lengths are in cells, and velocities in the units of the moments. */
#pragma once

#include "coupling/kernels.h"

/* The block of cells that holds a sphere and the shell one cell thick around it. */
typedef struct {
    int index, low[3], side, cells;
    vec3 center; /* from the block's first cell */
    real radius; /* of its grip, which is larger than its own by the swell */
    real swell;
} sphere_block;

/* The fluid seeps a little into the outermost cells. This makes up for it, as fitted to the drag of arrays of spheres
 * and disks with radii from 1.5 to 8 cells, at relaxation times from 0.53 to 1.1. */
CAROM_INLINE real sphere_swell(real viscosity, real radius) {
    const real by_viscosity = real_min((real)0.06 + (real)0.8 * viscosity, (real)0.11 - (real)0.48 * viscosity);
    return real_max(0, by_viscosity) + (real)0.1 / radius;
}

CAROM_INLINE sphere_block sphere_block_of(int d, const carom_coupling_args *x, const carom_particles *p, int i) {
    const dvec point = particle_point(x, step_load(p, i));
    const double own = particle_diameter(p, i) / 2 * x->interpolator.per_spacing;
    const real swell = sphere_swell(x->viscosity, (real)own);
    const double radius = own + (double)swell;
    sphere_block b = {.index = i,
                      .low = {0, 0, 0},
                      .side = (int)(2 * radius + 3),
                      .cells = 0,
                      .center = {0, 0, 0},
                      .radius = (real)radius,
                      .swell = swell};
    real center[3] = {0, 0, 0};
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const double at = dvec_along(point, axis) * x->interpolator.per_spacing - 0.5;
        b.low[axis] = (int)ceil(at - radius - 1);
        center[axis] = (real)(at - b.low[axis]);
    }
    b.center = vec3_of(center[0], center[1], center[2]);
    b.cells = b.side * b.side * (d == 3 ? b.side : 1);
    return b;
}

typedef struct {
    carom_cell at;
    vec3 arm;
    real height; /* above the surface that grips */
} sphere_cell;

/* Finds cell k of the block. Returns false if it is no fluid, or is higher than `reach`. */
CAROM_INLINE bool sphere_cell_of(int d, const carom_coupling_args *x, const sphere_block *b, int k, real reach,
                                 sphere_cell *cell) {
    const int row = k / b->side, own[3] = {k - row * b->side, d == 3 ? row % b->side : row, d == 3 ? row / b->side : 0};
    cell->arm = vec3_add_scaled(vec3_of((real)own[0], (real)own[1], (real)own[2]), b->center, -1);
    const real distance2 = vec3_dot(cell->arm, cell->arm);
    if (!(distance2 < (b->radius + reach) * (b->radius + reach))) return false;
    int at[3] = {0, 0, 0};
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int size = x->interpolator.cells.size[axis];
        at[axis] = b->low[axis] + own[axis];
        if (dvec_along(x->interpolator.pbc.wraps, axis) != 0) at[axis] = wrapped(at[axis], size);
        if (at[axis] < 0 || at[axis] >= size) return false;
    }
    cell->at = cell_of(at[0], at[1], at[2]);
    cell->height = real_sqrt(distance2) - b->radius;
    return cell_kind(&x->interpolator.cells, cell->at) != CELL_SOLID;
}

/* A cell belongs to the sphere that it lies lowest in, so no two ever write it. */
CAROM_INLINE void claim_cell(int d, const carom_coupling_args *x, const sphere_block *b, int k) {
    sphere_cell cell;
    if (!sphere_cell_of(d, x, b, k, 1, &cell)) return;
    const int depth =
        (int)(real_max(0, real_min((real)0.99, (1 - cell.height) / 4)) * (real)(1 << (31 - x->index_bits)));
    atomic_raise(x->claims + cell_index(x->interpolator.cells.size, cell.at), depth << x->index_bits | (b->index + 1));
}

/* It looks a little further than a claim did, lest rounding leave one standing. */
CAROM_INLINE bool find_own_cell(int d, const carom_coupling_args *x, const sphere_block *b, int k, bool releases,
                                sphere_cell *cell) {
    if (!sphere_cell_of(d, x, b, k, (real)1.01, cell)) return false;
    if (!x->claims) return true;
    int *claim = x->claims + cell_index(x->interpolator.cells.size, cell->at);
    if ((*claim & ((1 << x->index_bits) - 1)) != b->index + 1) return false;
    if (releases) *claim = 0;
    return true;
}

/* The share of a cell's slip that the sphere takes away in a step.
 * Outside, a link that meets the surface at the fraction q of its length acts as a friction of the viscosity times
 * (1 - q) / q (Gibou et al., J. Comput. Phys. 176, 205; Luchini et al., ibid. 539, 114245). Under a force F, a cell's
 * velocity before it is that of finite differences less F (1 / (4 viscosity) - 1 / 2), which is allowed for. */
CAROM_INLINE real sphere_grip(real viscosity, real radius, const sphere_cell *cell) {
    const real firmest = real_min((real)1.5, 4 * viscosity * real_inverse(real_max(1 - 2 * viscosity, (real)0.1)));
    if (cell->height <= 0) return firmest + (1 - firmest) * real_max(0, real_min(1, -1 - cell->height));
    const real per_arm = real_inverse(radius + cell->height);
    real excess = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        excess += real_max(0, real_abs(vec3_along(cell->arm, axis)) * per_arm - cell->height);
    return viscosity * excess * firmest * real_inverse(cell->height * firmest + viscosity * excess);
}

CAROM_INLINE real sphere_cover(const sphere_block *b, const sphere_cell *cell) {
    return real_max(0, real_min(1, (real)0.5 - cell->height - b->swell));
}
