/* lattice/boundary/bounce_back.h: what each kind of wall sends back along a link that it cuts. */
#pragma once

#include "lattice/boundary/neighbourhood.h"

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
CAROM_INLINE real follow_at_pace(const carom_lbm_step_args *step, const float *kept, real first, real value, real pace,
                                 link_exchange *e) {
    const real earlier = step->drive->is_first ? first : (real)*kept;
    e->remembers = true;
    return e->memory = earlier + pace * (value - earlier);
}

/* For a correction at a wall. One that followed the flow faster than viscosity damps it would feed an oscillation.
 * Nor may it answer the staggered mode (see hold_back), which viscosity does not damp at all, so that the least gain
 * makes it grow. The mean of two steps is blind to that. */
CAROM_INLINE real follow_viscously(const carom_lbm_step_args *step, const float *kept, real value, link_exchange *e) {
    const real earlier = step->drive->is_first ? 0 : (real)*kept;
    return (earlier + follow_at_pace(step, kept, 0, value, (1 + step->collision.kept) / 10, e)) / 2;
}

/* The density that an open face holds for one link. It yields to sound, and is the given one in steady flow.
 * For a flow, all faces yield together, and only to the net flux: vortices pass, and no inertia is added. */
CAROM_INLINE real open_density(int d, const carom_lbm_step_args *step, const carom_boundaries *b,
                               const boundary_state *cell, carom_link link, const float *kept, link_exchange *e) {
    const real given = step->walls[link.wall].level / cell->density;
    if (b->sound_filter == 0)
        return given - b->impedance * step->mass_balance->net_inflow[step->order % MASS_BALANCE_STEPS];
    const int face = step->walls[link.wall].face;
    real outward = 0;
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const real along = cell->m[momentum_along(axis)];
        if (b->faces[axis] >= 0 && face == b->faces[axis]) outward = -along;
        if (b->faces[axis] >= 0 && face == b->faces[axis] + 1) outward = along;
    }
    /* With the given density in it, a change of that is sent out at its full height. */
    const real arriving = given + outward * (real)(1 / SOUND_SPEED);
    return given + arriving - follow_at_pace(step, kept, arriving, arriving, b->sound_filter, e);
}

/* Beyond a slipping face lies a mirror image of the last cell. Beyond an open one lies a copy of it, with the density
 * extrapolated through the face's, which is exact for developed flow in a channel. `open_face` is -1 for a link to
 * one that slips. */
CAROM_INLINE real population_from_ghost(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                                        const boundary_state *cell, int i, int open_face, real density) {
    const int at[3] = {cell->listed.at.x, cell->listed.at.y, cell->listed.at.z};
    const char *source = cell->source;
    carom_cell copied = cell->listed.at;
    real sign[3] = {1, 1, 1}, m[MOMENTS] = {0};
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int beyond = at[axis] - direction_along(i, axis);
        const int face = b->faces[axis] + (beyond >= 0);
        if (b->faces[axis] < 0 || (beyond >= 0 && beyond < step->cells.size[axis])) {
            source += upstream(cell, i, axis);
            copied = cell_along(step->cells.size, copied, axis, -direction_along(i, axis));
        } else if (face != open_face && step->walls[face].kind == SURFACE_SLIP) {
            sign[axis] = -1;
        }
    }
    load_cell(d, half, step->cells.slots ? step->from + cell_offset(d, half, &step->cells, copied) : source, m);
    m[JX] *= sign[0];
    m[JY] *= sign[1];
    m[XY] *= sign[0] * sign[1];
    if (d == 3) {
        m[JZ] *= sign[2];
        m[XZ] *= sign[0] * sign[2];
        m[YZ] *= sign[1] * sign[2];
    }
    if (open_face >= 0) m[RHO] = 2 * density - m[RHO];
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
CAROM_INLINE real bend_behind(int d, bool half, const carom_lbm_step_args *step, const boundary_state *cell, int i) {
    const int *size = step->cells.size;
    const vec3 c = direction_vector(i);
    carom_cell at = cell->listed.at;
    real bend = vec3_dot(c, momentum_of(d, cell->m)), m[MOMENTS] = {0};
    UNROLLED
    for (int k = 0; k < 2; k++) {
        at = cell_beside(size, at, i);
        load_cell(d, half, step->from + cell_offset(d, half, &step->cells, at), m);
        bend += (real)(k == 0 ? -2 : 1) * vec3_dot(c, momentum_of(d, m));
    }
    return bend;
}

/* Ginzburg's central linear interpolation, which is bounce-back for a wall half way. `behind` has come to the cell
 * along the same line, and `sent_back` has gone that way. */
CAROM_INLINE real bounce_linearly(real sent, real push, real share, real behind, real sent_back) {
    return sent + push + share * (push + behind - sent_back);
}

/* Times the bend, it takes out the error of second order that varies with the wall's place on the link, and which would
 * otherwise differ erratically from one grid to the next. */
CAROM_INLINE real bend_factor(int d, vec3 c, real share) { return 3 * direction_weight(d, c) * share / (1 + share); }

CAROM_INLINE real bounce(int d, bool half, const carom_lbm_step_args *step, const boundary_state *cell, carom_link link,
                         const float *kept, real behind, vec3 wall_velocity, link_exchange *e) {
    const real push = push_of_wall(d, unit_of(half, step->collision), e->c, wall_velocity), share = (real)link.value;
    if (share == 0) return e->sent + push;
    const real linear = bounce_linearly(e->sent, push, share, behind, pick(d, cell->sent, link.direction));
    if (!link.has_room) return linear;
    const real bend = follow_viscously(step, kept, bend_behind(d, half, step, cell, link.direction), e);
    return linear + bend_factor(d, e->c, share) * bend;
}

CAROM_INLINE vec3 along_surface(vec3 v, vec3 normal) { return vec3_add_scaled(v, normal, -vec3_dot(v, normal)); }

/* A wall with a shape of its own slips by moving with the cell. Where it is curved, that leaves a viscous force along
 * it, which it refunds. */
CAROM_INLINE void refund_shear(int d, bool half, const carom_lbm_step_args *step, const boundary_state *cell, int i,
                               vec3 normal, const float *kept, link_exchange *e) {
    const vec3 j = momentum_of(d, cell->m);
    real inviscid[MOMENTS] = {cell->m[RHO]};
    add_product(d, 0, j, vec3_scale(j, step->collision.unit), inviscid);
    const real owed = population_of(d, half, step, inviscid, i) +
                      population_of(d, half, step, inviscid, direction_opposite(i)) - e->sent - e->returned;
    e->refund = vec3_scale(along_surface(e->c, normal), follow_viscously(step, kept, owed, e));
}

/* Adds what the wall sends to the populations that have arrived. */
CAROM_INLINE link_exchange cross_link(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                                      const boundary_state *cell, size_t index, real arrived[DIRECTIONS]) {
    const carom_link link = b->links[index];
    const float *kept = b->memories + (b->has_memories ? index : 0);
    const carom_wall_drive *wall = &step->walls[link.wall];
    const carom_surface_kind kind = wall->kind;
    const int i = link.direction, out = direction_opposite(i);
    const vec3 zero = vec3_of(0, 0, 0);
    const carom_patch *patch = link.patch == NO_PATCH ? NULL : &b->patches[cell->listed.first_patch + link.patch];
    link_exchange e = {.c = direction_vector(i),
                       .sent = pick(d, cell->sent, out),
                       .returned = 0,
                       .refund = zero,
                       .arm = patch ? patch->arm : zero,
                       .is_solid = !surface_is_opening(kind),
                       .bounces = link_bounces(link, kind)};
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
        e.returned = population_from_ghost(d, half, step, b, cell, i, kind == SURFACE_OPEN ? wall->face : -1, density);
    }
    put(d, arrived, i, e.returned);
    return e;
}
