/* lattice/links.h: what walls send back along the links that they cut, and the step of a cell that has such links. */
#pragma once

#include "lattice/step.h"

CAROM_INLINE int lowest_bit(uint32_t bits) {
#ifdef __CUDACC__
    return __ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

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

CAROM_INLINE real population_of(int d, bool half, const carom_step *step, const real m[MOMENTS], int i) {
    real f[DIRECTIONS];
    expand(d, unit_of(half, step->collision), m, f);
    return pick(d, f, i);
}

/* A boundary cell as the step finds it. */
typedef struct {
    carom_boundary_cell listed;
    size_t offset;
    ptrdiff_t back[3], on[3]; /* in bytes, to the neighbours along each axis */
    real m[MOMENTS], sent[DIRECTIONS];
} boundary_state;

CAROM_INLINE void boundary_load(int d, bool half, const carom_step *step, carom_boundary_cell listed,
                                boundary_state *cell) {
    const int *size = step->cells.size, x = listed.at.x, at[3] = {x, listed.at.y, listed.at.z};
    cell->listed = listed, cell->offset = cell_offset(d, half, &step->cells, listed.at);
    cell->back[0] = (ptrdiff_t)(column_offset(d, half, wrapped(x - 1, size[0])) - column_offset(d, half, x));
    cell->on[0] = (ptrdiff_t)(column_offset(d, half, wrapped(x + 1, size[0])) - column_offset(d, half, x));
    UNROLLED
    for (int axis = 1; axis < d; axis++) {
        const ptrdiff_t stride = (ptrdiff_t)step->cells.pitch * (axis == 2 ? size[1] : 1);
        cell->back[axis] = stride * (at[axis] > 0 ? -1 : size[axis] - 1);
        cell->on[axis] = stride * (at[axis] < size[axis] - 1 ? 1 : 1 - size[axis]);
    }
    load_cell(d, half, step->from + cell->offset, cell->m);
    expand(d, unit_of(half, step->collision), cell->m, cell->sent);
}

CAROM_INLINE ptrdiff_t upstream(const boundary_state *cell, int i, int axis) {
    return direction_along(i, axis) > 0 ? cell->back[axis] : direction_along(i, axis) < 0 ? cell->on[axis] : 0;
}

/* What streams to a cell in direction i, if no wall is in the way. */
CAROM_INLINE real population_from_neighbour(int d, bool half, const carom_step *step, const boundary_state *cell,
                                            int i) {
    real m[MOMENTS];
    load_cell(d, half,
              step->from + cell->offset +
                  (upstream(cell, i, 0) + upstream(cell, i, 1) + (d == 3 ? upstream(cell, i, 2) : 0)),
              m);
    return population_of(d, half, step, m, i);
}

CAROM_INLINE real ledger_entry(const uint64_t entries[LEDGER_STEPS], const carom_step *step, int steps_ago) {
    return (real)(int64_t)entries[(step->order + LEDGER_STEPS - steps_ago) % LEDGER_STEPS];
}

/* The density that an open face holds for one link. It yields to sound, and is the given one in steady flow.
 * For a flow, all faces yield together, and only to the net flux: vortices pass, and no inertia is added. Taking two
 * steps' flux keeps the delay from feeding an oscillation from step to step. */
CAROM_INLINE real open_density(int d, const carom_step *step, const carom_boundaries *b, const boundary_state *cell,
                               carom_link link, float *slow_part) {
    const real given = step->walls[link.wall].level;
    if (b->sound_filter == 0)
        return given - b->impedance * (ledger_entry(step->ledger->admitted, step, 1) +
                                       ledger_entry(step->ledger->admitted, step, 2));
    real outward = 0;
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const real along = cell->m[axis == 0 ? JX : axis == 1 ? JY : JZ];
        if (b->faces[axis] >= 0 && link.wall == b->faces[axis]) outward = -along;
        if (b->faces[axis] >= 0 && link.wall == b->faces[axis] + 1) outward = along;
    }
    /* With the given density in it, a change of that is sent out at its full height. */
    const real arriving = given + outward * (real)(1 / SOUND_SPEED);
    const real slow = step->drive->is_first ? arriving : (real)link.value;
    *slow_part = (float)(slow + b->sound_filter * (arriving - slow));
    return given + arriving - slow;
}

/* Beyond a slipping face lies a mirror image of the last cell. Beyond an open one lies a copy of it, with the density
 * extrapolated through the face's, which is exact for developed flow in a channel. */
CAROM_INLINE real population_from_ghost(int d, bool half, const carom_step *step, const carom_boundaries *b,
                                        const boundary_state *cell, int i, bool is_open, real density) {
    const int at[3] = {cell->listed.at.x, cell->listed.at.y, cell->listed.at.z};
    const char *source = step->from + cell->offset;
    real sign[3] = {1, 1, 1}, m[MOMENTS];
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int beyond = at[axis] - direction_along(i, axis);
        if (b->faces[axis] < 0 || (beyond >= 0 && beyond < step->cells.size[axis]))
            source += upstream(cell, i, axis);
        else if (step->walls[b->faces[axis] + (beyond >= 0)].kind == SURFACE_SLIP)
            sign[axis] = -1;
    }
    load_cell(d, half, source, m);
    m[JX] *= sign[0], m[JY] *= sign[1], m[XY] *= sign[0] * sign[1];
    if (d == 3) m[JZ] *= sign[2], m[XZ] *= sign[0] * sign[2], m[YZ] *= sign[1] * sign[2];
    if (is_open) m[RHO] = 2 * density - m[RHO];
    return population_of(d, half, step, m, i);
}

/* What passes along one link in a step. */
typedef struct {
    vec3 c;
    real sent, returned;
    vec3 refund; /* momentum that a slipping wall gives back */
    vec3 arm;
    float value; /* the link's next */
    bool is_solid, is_mirror;
    real refunded; /* the patch's next */
} link_exchange;

/* Ginzburg's central linear interpolation (Commun. Comput. Phys. 3, 427), which is bounce-back for a wall half way.
 * `behind` has come to the cell along the same line as the link. */
CAROM_INLINE real bounce(int d, const boundary_state *cell, int i, const link_exchange *e, real behind,
                         vec3 wall_velocity) {
    const real push = 6 * direction_weight(d, e->c) * vec3_dot(e->c, wall_velocity);
    return e->sent + push + (real)e->value * (push + behind - pick(d, cell->sent, i));
}

CAROM_INLINE vec3 along_surface(vec3 v, vec3 normal) { return vec3_add_scaled(v, normal, -vec3_dot(v, normal)); }

/* A wall with a shape of its own slips by moving with the cell. Where it is curved, that leaves a viscous force along
 * it, which it refunds. The refund must follow no faster than viscosity damps, or it would feed sound. */
CAROM_INLINE void slip_past(int d, bool half, const carom_step *step, const boundary_state *cell, int i,
                            carom_patch patch, real behind, link_exchange *e) {
    const vec3 j = momentum_of(d, cell->m);
    real inviscid[MOMENTS] = {cell->m[RHO]};
    outer_product(d, j, vec3_scale(j, step->collision.unit), inviscid);
    e->returned = bounce(d, cell, i, e, behind, along_surface(j, patch.normal));
    const real owed = 2 * population_of(d, half, step, inviscid, i) - e->sent - e->returned;
    const real pace = (1 + step->collision.kept) / 10, earlier = step->drive->is_first ? 0 : patch.refunded;
    e->refunded = earlier + pace * (owed - earlier);
    e->refund = vec3_scale(along_surface(e->c, patch.normal), e->refunded);
}

/* `arrived` holds the populations that no wall has cut. */
CAROM_INLINE link_exchange cross_link(int d, bool half, const carom_step *step, const carom_boundaries *b,
                                      const boundary_state *cell, const real arrived[DIRECTIONS], int i,
                                      carom_link link) {
    const carom_wall_drive *wall = &step->walls[link.wall];
    const carom_surface_kind kind = wall->kind;
    const vec3 zero = vec3_of(0, 0, 0);
    const carom_patch *patch = link.patch == NO_PATCH ? NULL : &b->patches[cell->listed.first_patch + link.patch];
    link_exchange e = {direction_vector(i),
                       pick(d, cell->sent, direction_opposite(i)),
                       0,
                       zero,
                       patch ? patch->arm : zero,
                       link.value,
                       kind <= SURFACE_SLIP,
                       kind == SURFACE_SLIP && !patch};
    const real behind = pick(d, arrived, direction_opposite(i));
    if (kind == SURFACE_NO_SLIP) {
        e.returned = bounce(d, cell, i, &e, behind, vec3_add_scaled(wall->velocity, vec3_cross(wall->spin, e.arm), 1));
    } else if (kind == SURFACE_INFLOW) {
        e.returned = e.sent + 6 * direction_weight(d, e.c) * wall->level * (real)link.value;
    } else if (patch) {
        slip_past(d, half, step, cell, i, *patch, behind, &e);
    } else {
        const real density = kind == SURFACE_OPEN ? open_density(d, step, b, cell, link, &e.value) : 0;
        e.returned = population_from_ghost(d, half, step, b, cell, i, kind == SURFACE_OPEN, density);
    }
    return e;
}

/* Those that a wall cuts are 0. */
CAROM_INLINE void pull_populations(int d, bool half, const carom_step *step, const boundary_state *cell,
                                   real f[DIRECTIONS]) {
    f[0] = cell->sent[0];
    UNROLLED
    for (int i = 1; i < directions_in(d); i++)
        f[i] = cell->listed.cut >> i & 1 ? 0 : population_from_neighbour(d, half, step, cell, i);
}

CAROM_INLINE uint64_t counts_of(real amount, const carom_step *step) {
    return (uint64_t)real_round(amount * step->collision.unit * (real)COUNTS_IN_ONE);
}

typedef struct {
    uint64_t leaked, admitted;
} mass_counts;

/* Bounce-back keeps a mode in which the momentum alternates from cell to cell and from step to step, and in a thin
 * fluid the shear at a wall feeds it. A lag damps that mode, and leaves every steady flow as it is. */
CAROM_INLINE void hold_back(int d, const carom_step *step, const boundary_state *cell, real lag, real m[MOMENTS]) {
    const vec3 before = vec3_add_scaled(momentum_of(d, cell->m), step->drive->acceleration, -1);
    m[JX] += lag * (before.x - m[JX]), m[JY] += lag * (before.y - m[JY]);
    if (d == 3) m[JZ] += lag * (before.z - m[JZ]);
}

/* Interpolation at a curved wall does not keep the mass. Much of a cell's gain is flow along the wall, so handing it
 * back there would ruin the order of accuracy; the sum over all walls is small, and all share it at the next step. */
CAROM_INLINE mass_counts step_boundary_cell(int d, bool half, const carom_step *step, const carom_boundaries *b,
                                            int index) {
    boundary_state cell;
    boundary_load(d, half, step, b->cells[index], &cell);
    real f[DIRECTIONS], m[MOMENTS], leaked = 0, admitted = 0;
    pull_populations(d, half, step, &cell, f);
    contract(d, f, m);
    carom_link *link = b->links + cell.listed.first_link;
    bool is_at_solid = false, bounces = false;
    for (uint32_t left = cell.listed.cut; left; left &= left - 1, link++) {
        const link_exchange e = cross_link(d, half, step, b, &cell, f, lowest_bit(left), *link);
        contract_one(d, e.c, e.returned, m);
        m[JX] += e.refund.x, m[JY] += e.refund.y;
        if (d == 3) m[JZ] += e.refund.z;
        leaked += e.is_solid ? e.returned - e.sent : 0, admitted += e.is_solid ? 0 : e.returned - e.sent;
        is_at_solid |= e.is_solid, bounces |= e.is_solid && !e.is_mirror;
        if (e.refunded != 0) b->patches[cell.listed.first_patch + link->patch].refunded = e.refunded;
        if (!e.is_solid && b->sound_filter > 0) link->value = e.value;
    }
    if (bounces) hold_back(d, step, &cell, b->lag, m);
    if (is_at_solid) m[RHO] -= b->leak_share * ledger_entry(step->ledger->leaked, step, 1);
    if (!finish_cell(d, half, step->collision.eddy > 0, step->collision, *step->drive, cell.listed.at, m,
                     step->to + cell.offset))
        report_fault(step, cell.listed.at);
    mass_counts counts = {counts_of(leaked, step), counts_of(admitted, step)};
    return counts;
}

CAROM_INLINE void ledger_add(const carom_step *step, mass_counts counts) {
    atomic_add(&step->ledger->leaked[step->order % LEDGER_STEPS], counts.leaked);
    atomic_add(&step->ledger->admitted[step->order % LEDGER_STEPS], counts.admitted);
}

/* One thread of each step calls it. */
CAROM_INLINE void ledger_clear_next(const carom_step *step) {
    const int next = (step->order + 1) % LEDGER_STEPS;
    step->ledger->leaked[next] = step->ledger->admitted[next] = 0;
}

/* The force on a wall is the momentum that the fluid loses along its links. */
CAROM_INLINE void load_walls(int d, bool half, const carom_step *step, const carom_boundaries *b, int index,
                             carom_loads loads, int copy) {
    boundary_state cell;
    boundary_load(d, half, step, b->cells[index], &cell);
    const carom_link *link = b->links + cell.listed.first_link;
    real f[DIRECTIONS];
    pull_populations(d, half, step, &cell, f);
    uint64_t sums[LOADS] = {0};
    for (uint32_t left = cell.listed.cut; left; left &= left - 1, link++) {
        const link_exchange e = cross_link(d, half, step, b, &cell, f, lowest_bit(left), *link);
        const vec3 force = vec3_add_scaled(vec3_scale(e.refund, -1), e.c, -e.sent - e.returned);
        const vec3 torque = vec3_cross(vec3_scale(e.arm, loads.arm_scale), force);
        const real amounts[LOADS] = {force.x, force.y, force.z, torque.x, torque.y, torque.z, e.sent - e.returned};
        const bool is_last_of_wall = !(left & (left - 1)) || link[1].wall != link->wall;
        uint64_t *totals = loads.sums + (size_t)(copy % loads.copies * loads.walls + link->wall) * LOADS;
        UNROLLED
        for (int k = 0; k < LOADS; k++) {
            sums[k] += counts_of(amounts[k], step);
            if (is_last_of_wall) atomic_add(totals + k, sums[k]), sums[k] = 0;
        }
    }
}
