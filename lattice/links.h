/* lattice/links.h: what walls send back along the links that they cut, and the step of a cell that has such links. */
#pragma once

#include "lattice/step.h"

CAROM_INLINE int count_bits(uint32_t bits) {
#ifdef __CUDACC__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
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

CAROM_INLINE void put(int d, real f[DIRECTIONS], int i, real value) {
#ifdef __CUDACC__
    UNROLLED
    for (int k = 1; k < directions_in(d); k++) f[k] = i == k ? value : f[k];
#else
    (void)d;
    f[i] = value;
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
    const char *source;
    ptrdiff_t back[3], on[3]; /* in bytes, to the neighbours along each axis */
    real m[MOMENTS], sent[DIRECTIONS];
} boundary_state;

CAROM_INLINE void boundary_load(int d, bool half, const carom_step *step, carom_boundary_cell listed,
                                boundary_state *cell) {
    const int *size = step->cells.size, at[3] = {listed.at.x, listed.at.y, listed.at.z};
    const bool is_edge = d == 3 && step->edges && (at[0] == 0 || at[0] == size[0] - 1);
    const size_t pitch = is_edge ? row_bytes_for(d, half, size[1]) : step->cells.pitch;
    cell->listed = listed;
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

/* What streams to a cell in direction i, if no wall is in the way. */
CAROM_INLINE real population_from_neighbour(int d, bool half, const carom_step *step, const boundary_state *cell,
                                            int i) {
    real m[MOMENTS];
    load_cell(d, half,
              cell->source + (upstream(cell, i, 0) + upstream(cell, i, 1) + (d == 3 ? upstream(cell, i, 2) : 0)), m);
    return population_of(d, half, step, m, i);
}

CAROM_INLINE real last_entry(const uint64_t entries[LEDGER_STEPS], const carom_step *step) {
    return (real)(int64_t)entries[(step->order + LEDGER_STEPS - 1) % LEDGER_STEPS];
}

/* What passes along one link in a step. */
typedef struct {
    vec3 c;
    real sent, returned;
    vec3 refund; /* momentum that a slipping wall gives back */
    vec3 arm;
    bool is_solid, bounces;
    bool remembers;
    real memory; /* then the link's next */
} link_exchange;

/* Moves the link's memory a share of the way to a value, from `first` if it is new. */
CAROM_INLINE real follow(const carom_step *step, const float *kept, real first, real value, real pace,
                         link_exchange *e) {
    const real earlier = step->drive->is_first ? first : (real)*kept;
    e->remembers = true;
    return e->memory = earlier + pace * (value - earlier);
}

/* A correction that followed the flow faster than viscosity damps it would feed an oscillation. */
CAROM_INLINE real viscous_pace(const carom_step *step) { return (1 + step->collision.kept) / 10; }

/* The density that an open face holds for one link. It yields to sound, and is the given one in steady flow.
 * For a flow, all faces yield together, and only to the net flux: vortices pass, and no inertia is added. */
CAROM_INLINE real open_density(int d, const carom_step *step, const carom_boundaries *b, const boundary_state *cell,
                               carom_link link, const float *kept, link_exchange *e) {
    const real given = step->walls[link.wall].level;
    if (b->sound_filter == 0) return given - b->impedance * step->ledger->net_inflow[step->order % LEDGER_STEPS];
    real outward = 0;
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const real along = cell->m[axis == 0 ? JX : axis == 1 ? JY : JZ];
        if (b->faces[axis] >= 0 && link.wall == b->faces[axis]) outward = -along;
        if (b->faces[axis] >= 0 && link.wall == b->faces[axis] + 1) outward = along;
    }
    /* With the given density in it, a change of that is sent out at its full height. */
    const real arriving = given + outward * (real)(1 / SOUND_SPEED);
    return given + arriving - follow(step, kept, arriving, arriving, b->sound_filter, e);
}

/* Beyond a slipping face lies a mirror image of the last cell. Beyond an open one lies a copy of it, with the density
 * extrapolated through the face's, which is exact for developed flow in a channel. */
CAROM_INLINE real population_from_ghost(int d, bool half, const carom_step *step, const carom_boundaries *b,
                                        const boundary_state *cell, int i, bool is_open, real density) {
    const int at[3] = {cell->listed.at.x, cell->listed.at.y, cell->listed.at.z};
    const char *source = cell->source;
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

/* Twice the odd part of the equilibrium at a wall's velocity, with the cubic terms that `expand` gives it. */
CAROM_INLINE real push_of_wall(int d, real unit, vec3 c, vec3 u) {
    const vec3 parts = vec3_of(c.x * u.x, c.y * u.y, c.z * u.z);
    const real along = parts.x + parts.y + parts.z;
    const real cubic =
        vec3_dot(c, c) > 1 ? (along * along - vec3_dot(parts, parts)) / 4 : along * along - vec3_dot(u, u);
    return along * (6 * direction_weight(d, c) + unit * unit * cubic);
}

/* The second difference of the momentum along a link, over the cell and the two behind it. */
CAROM_INLINE real bend_behind(int d, bool half, const carom_step *step, const boundary_state *cell, int i) {
    const int *size = step->cells.size;
    const vec3 c = direction_vector(i);
    carom_cell at = cell->listed.at;
    real bend = vec3_dot(c, momentum_of(d, cell->m)), m[MOMENTS];
    UNROLLED
    for (int k = 0; k < 2; k++) {
        at = cell_beside(size, at, i);
        load_cell(d, half, step->from + cell_offset(d, half, &step->cells, at), m);
        bend += (k == 0 ? -2 : 1) * vec3_dot(c, momentum_of(d, m));
    }
    return bend;
}

/* Ginzburg's central linear interpolation, which is bounce-back for a wall half way.
 * `behind` has come to the cell along the same line. The last term takes out the error of second order that varies with
 * the wall's place on the link, so that a parabola is as exact at any wall as at one half way. */
CAROM_INLINE real bounce(int d, bool half, const carom_step *step, const boundary_state *cell, carom_link link,
                         const float *kept, real behind, vec3 wall_velocity, link_exchange *e) {
    const real push = push_of_wall(d, unit_of(half, step->collision), e->c, wall_velocity), share = (real)link.value;
    if (share == 0) return e->sent + push;
    const real linear = e->sent + push + share * (push + behind - pick(d, cell->sent, link.direction));
    if (!link.has_room) return linear;
    const real bend = follow(step, kept, 0, bend_behind(d, half, step, cell, link.direction), viscous_pace(step), e);
    return linear + 3 * direction_weight(d, e->c) * share / (1 + share) * bend;
}

CAROM_INLINE vec3 along_surface(vec3 v, vec3 normal) { return vec3_add_scaled(v, normal, -vec3_dot(v, normal)); }

/* A wall with a shape of its own slips by moving with the cell. Where it is curved, that leaves a viscous force along
 * it, which it refunds. */
CAROM_INLINE void refund_shear(int d, bool half, const carom_step *step, const boundary_state *cell, int i, vec3 normal,
                               const float *kept, link_exchange *e) {
    const vec3 j = momentum_of(d, cell->m);
    real inviscid[MOMENTS] = {cell->m[RHO]};
    add_product(d, 0, j, vec3_scale(j, step->collision.unit), inviscid);
    const real owed = population_of(d, half, step, inviscid, i) +
                      population_of(d, half, step, inviscid, direction_opposite(i)) - e->sent - e->returned;
    e->refund = vec3_scale(along_surface(e->c, normal), follow(step, kept, 0, owed, viscous_pace(step), e));
}

/* Adds what the wall sends to the populations that have arrived. */
CAROM_INLINE link_exchange cross_link(int d, bool half, const carom_step *step, const carom_boundaries *b,
                                      const boundary_state *cell, size_t index, real arrived[DIRECTIONS]) {
    const carom_link link = b->links[index];
    const float *kept = b->memories ? b->memories + index : NULL;
    const carom_wall_drive *wall = &step->walls[link.wall];
    const carom_surface_kind kind = wall->kind;
    const int i = link.direction, out = direction_opposite(i);
    const vec3 zero = vec3_of(0, 0, 0);
    const carom_patch *patch = link.patch == NO_PATCH ? NULL : &b->patches[cell->listed.first_patch + link.patch];
    link_exchange e = {direction_vector(i),  pick(d, cell->sent, out), 0, zero, patch ? patch->arm : zero,
                       kind <= SURFACE_SLIP, link_bounces(link, kind)};
    if (e.bounces) {
        const bool slips = patch && kind == SURFACE_SLIP;
        const vec3 velocity = slips ? along_surface(momentum_of(d, cell->m), patch->normal)
                                    : vec3_add_scaled(wall->velocity, vec3_cross(wall->spin, e.arm), 1);
        e.returned = bounce(d, half, step, cell, link, kept, pick(d, arrived, out), velocity, &e);
        if (slips) refund_shear(d, half, step, cell, i, patch->normal, kept, &e);
    } else if (kind == SURFACE_INFLOW) {
        e.returned = e.sent + 6 * direction_weight(d, e.c) * wall->level * (real)link.value;
    } else {
        const real density = kind == SURFACE_OPEN ? open_density(d, step, b, cell, link, kept, &e) : 0;
        e.returned = population_from_ghost(d, half, step, b, cell, i, kind == SURFACE_OPEN, density);
    }
    put(d, arrived, i, e.returned);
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
    vec3 refund = vec3_of(0, 0, 0);
    bool bounces = false;
    for (size_t link = cell.listed.first_link, end = link + (size_t)count_bits(cell.listed.cut); link < end; link++) {
        const link_exchange e = cross_link(d, half, step, b, &cell, link, f);
        leaked += e.is_solid ? e.returned - e.sent : 0, admitted += e.is_solid ? 0 : e.returned - e.sent;
        refund = vec3_add_scaled(refund, e.refund, 1), bounces |= e.bounces;
        if (e.remembers) b->memories[link] = (float)e.memory;
    }
    contract(d, f, m);
    if (bounces) {
        m[RHO] -= b->leak_share * last_entry(step->ledger->leaked, step);
        m[JX] += refund.x, m[JY] += refund.y;
        if (d == 3) m[JZ] += refund.z;
        hold_back(d, step, &cell, b->lag, m);
    }
    if (!finish_cell(d, half, step->collision.eddy > 0, step->collision, *step->drive, cell.listed.at, m,
                     step->to + cell_offset(d, half, &step->cells, cell.listed.at)))
        report_fault(step, cell.listed.at);
    mass_counts counts = {counts_of(leaked, step), counts_of(admitted, step)};
    return counts;
}

CAROM_INLINE void ledger_add(const carom_step *step, mass_counts counts) {
    atomic_add(&step->ledger->leaked[step->order % LEDGER_STEPS], counts.leaked);
    atomic_add(&step->ledger->admitted[step->order % LEDGER_STEPS], counts.admitted);
}

/* One thread of each step calls it. A face answers the net inflow only after some steps, or the delay in its answer
 * would make it ring. */
CAROM_INLINE void ledger_prepare_next(const carom_step *step) {
    const int next = (step->order + 1) % LEDGER_STEPS;
    step->ledger->leaked[next] = step->ledger->admitted[next] = 0;
    const real mean = step->ledger->net_inflow[step->order % LEDGER_STEPS];
    step->ledger->net_inflow[next] = mean + (last_entry(step->ledger->admitted, step) - mean) / 8;
}

/* A link through an edge belongs to one wall, but the pressure that it carries across a face acts on that face.
 * Returns the force that is left for the link's own wall. */
CAROM_INLINE vec3 give_faces_their_pressure(int d, const carom_step *step, const carom_boundaries *b,
                                            const boundary_state *cell, carom_link link, vec3 force, uint64_t *loads) {
    const int at[3] = {cell->listed.at.x, cell->listed.at.y, cell->listed.at.z};
    real left[3] = {force.x, force.y, force.z};
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int along = direction_along(link.direction, axis), beyond = at[axis] - along,
                  face = b->faces[axis] + (beyond >= 0);
        if (b->faces[axis] < 0 || (beyond >= 0 && beyond < step->cells.size[axis]) || face == link.wall) continue;
        const real pressure = (real)(-2 * along) * direction_weight(d, direction_vector(link.direction)) * cell->m[RHO];
        left[axis] -= pressure;
        atomic_add(loads + (size_t)face * LOADS + LOAD_FORCE + axis, counts_of(pressure, step));
    }
    return vec3_of(left[0], left[1], left[2]);
}

/* The force on a wall is the momentum that the fluid loses along its links. */
CAROM_INLINE void load_walls(int d, bool half, const carom_step *step, const carom_boundaries *b, int index,
                             carom_loads loads, int copy) {
    boundary_state cell;
    boundary_load(d, half, step, b->cells[index], &cell);
    real f[DIRECTIONS];
    pull_populations(d, half, step, &cell, f);
    const carom_link *link = b->links + cell.listed.first_link;
    uint64_t sums[LOADS] = {0}, *totals = loads.sums + (size_t)(copy % loads.copies * loads.walls) * LOADS;
    for (int left = count_bits(cell.listed.cut); left > 0; left--, link++) {
        const link_exchange e = cross_link(d, half, step, b, &cell, (size_t)(link - b->links), f);
        const vec3 lost = vec3_add_scaled(vec3_scale(e.refund, -1), e.c, -e.sent - e.returned);
        const vec3 force = link->is_at_edge ? give_faces_their_pressure(d, step, b, &cell, *link, lost, totals) : lost;
        const vec3 torque = vec3_cross(vec3_scale(e.arm, loads.arm_scale), force);
        const real amounts[LOADS] = {force.x, force.y, force.z, torque.x, torque.y, torque.z, e.sent - e.returned};
        const bool is_last_of_wall = left == 1 || link[1].wall != link->wall;
        UNROLLED
        for (int k = 0; k < LOADS; k++) {
            sums[k] += counts_of(amounts[k], step);
            if (is_last_of_wall) atomic_add(totals + (size_t)link->wall * LOADS + k, sums[k]), sums[k] = 0;
        }
    }
}
