/* lattice/boundary/boundary.h: the step of a cell at a wall, the mass balance of the mass that walls let through, and
 * their loads. */
#pragma once

#include "lattice/boundary/bounce_back.h"
#include "lattice/increment.h"

/* The first of the listed cells that is not before `at`. None before `from` is; the search is quick if it is near. */
CAROM_SHARED int first_listed(const carom_boundaries *b, const int size[3], int from, carom_cell at) {
    const size_t wanted = cell_index(size, at);
    int end = from;
    for (int64_t leap = 1; end < b->count && cell_index(size, b->cells[end].at) < wanted; leap *= 2) {
        from = end + 1;
        end = leap < b->count - end ? end + (int)leap : b->count;
    }
    while (from < end) {
        const int middle = from + (end - from) / 2;
        if (cell_index(size, b->cells[middle].at) < wanted)
            from = middle + 1;
        else
            end = middle;
    }
    return from;
}

/* Whether a moving wall has covered a listed cell, or come near it. lattice/moving/step.h then has the cell. */
CAROM_INLINE bool is_left_to_moving_walls(const carom_lbm_step_args *step, const carom_boundaries *b, carom_cell at) {
    return b->may_be_swept && cell_kind(&step->cells, at) != CELL_BOUNDARY;
}

CAROM_INLINE real last_entry(const uint64_t entries[MASS_BALANCE_STEPS], const carom_lbm_step_args *step) {
    return (real)(int64_t)entries[(step->order + MASS_BALANCE_STEPS - 1) % MASS_BALANCE_STEPS];
}

CAROM_INLINE uint64_t counts_of(real amount, const carom_lbm_step_args *step) {
    return (uint64_t)real_round(amount * step->collision.unit * (real)COUNTS_IN_ONE);
}

typedef struct {
    uint64_t leaked, admitted;
} mass_counts;

CAROM_INLINE void mass_balance_add(const carom_lbm_step_args *step, mass_counts counts) {
    atomic_add(&step->mass_balance->leaked[step->order % MASS_BALANCE_STEPS], counts.leaked);
    atomic_add(&step->mass_balance->admitted[step->order % MASS_BALANCE_STEPS], counts.admitted);
}

/* One thread of each step calls it. A face answers the net inflow only after some steps, or the delay in its answer
 * would make it ring. */
CAROM_INLINE void mass_balance_prepare_next(const carom_lbm_step_args *step) {
    const int next = (step->order + 1) % MASS_BALANCE_STEPS;
    step->mass_balance->leaked[next] = step->mass_balance->admitted[next] = 0;
    const real mean = step->mass_balance->net_inflow[step->order % MASS_BALANCE_STEPS];
    step->mass_balance->net_inflow[next] = mean + (last_entry(step->mass_balance->admitted, step) - mean) / 8;
}

/* In the staggered mode the momentum alternates from cell to cell along itself, and from step to step. Streaming,
 * collisions and bounce-back all conserve it (Zanetti, Phys. Rev. A 40, 1539), so what a sudden start puts there would
 * stay for ever, and in a thin fluid the shear at a wall feeds it. A lag damps it, and leaves every steady flow as it
 * is. */
CAROM_INLINE void hold_back(int d, vec3 stored, vec3 acceleration, real lag, real m[MOMENTS]) {
    const vec3 before = vec3_add_scaled(stored, acceleration, -1);
    m[JX] += lag * (before.x - m[JX]);
    m[JY] += lag * (before.y - m[JY]);
    if (d == 3) m[JZ] += lag * (before.z - m[JZ]);
}

CAROM_INLINE real noise_from(int d, const carom_lbm_step_args *step, carom_cell source, int i) {
    real f[DIRECTIONS] = {0};
    add_noise(d, step->noise, step->drive->step, whole_index(d, &step->cells, source), f);
    return pick(d, f, i);
}

/* What a face mirrors was sent toward it, with its noise. */
CAROM_INLINE real mirrored_noise(int d, const carom_lbm_step_args *step, const carom_boundaries *b, carom_cell at,
                                 int i) {
    const int *size = step->cells.size, own[3] = {at.x, at.y, at.z};
    int way[3] = {0, 0, 0}, sent = 0;
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int along = direction_along(i, axis), beyond = own[axis] - along;
        const bool is_mirrored = b->faces[axis] >= 0 && (beyond < 0 || beyond >= size[axis]);
        way[axis] = is_mirrored ? -along : along;
        if (!is_mirrored) at = cell_along(size, at, axis, -along);
    }
    while (direction_along(sent, 0) != way[0] || direction_along(sent, 1) != way[1] ||
           direction_along(sent, 2) != way[2])
        sent++;
    return noise_from(d, step, at, sent);
}

/* Interpolation at a curved wall does not keep the mass. Much of a cell's gain is flow along the wall, so handing it
 * back there would ruin the order of accuracy; the sum over all walls is small, and all share it at the next step.
 * Only in a sealed pocket does each cell make up its own leak, as a share of others' would pump the pocket up. */
CAROM_INLINE real repaid_leak(const carom_lbm_step_args *step, const carom_boundaries *b) {
    return b->leak_share * last_entry(step->mass_balance->leaked, step);
}

/* Collides and stores a cell that was `before`. `m` is what has arrived, or in an incremental step what it has gained.
 */
CAROM_INLINE bool finish_at_wall(int d, bool half, bool is_incremental, carom_viscosity_model model,
                                 carom_collision rule, carom_step_drive drive, carom_cell at,
                                 const real before[MOMENTS], real repaid, real lag, real m[MOMENTS], char *to) {
    m[RHO] -= repaid;
    hold_back(d, is_incremental ? vec3_of(0, 0, 0) : momentum_of(d, before), drive.acceleration, lag, m);
    return is_incremental ? finish_increment(d, model, rule, drive, at, before, m, to)
                          : finish_cell(d, half, model, rule, drive, at, m, to);
}

/* What the listed links of a cell add up to. */
typedef struct {
    real leaked, admitted;
    vec3 refund;
    bool bounces, lags, is_sealed;
} wall_exchange;

/* `f` holds what has streamed in, and anything at all for the listed links, which it is given. */
CAROM_INLINE wall_exchange cross_walls(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                                       const boundary_state *cell, real f[DIRECTIONS], bool is_noisy) {
    wall_exchange all = {
        .leaked = 0, .admitted = 0, .refund = vec3_of(0, 0, 0), .bounces = false, .lags = false, .is_sealed = false};
    for (size_t link = cell->listed.first_link, end = link + (size_t)count_bits(cell->listed.cut); link < end; link++) {
        const int i = b->links[link].direction;
        all.is_sealed = b->links[link].is_sealed;
        if (cell->taken >> i & 1) continue;
        link_exchange e = cross_link(d, half, step, b, cell, link, f);
        if (is_noisy && e.is_solid && !e.bounces)
            put(d, f, i, e.returned += mirrored_noise(d, step, b, cell->listed.at, i));
        all.leaked += e.is_solid ? e.returned - e.sent : 0;
        all.admitted += e.is_solid ? 0 : e.returned - e.sent;
        all.refund = vec3_add_scaled(all.refund, e.refund, 1);
        all.bounces |= e.bounces;
        all.lags |= e.bounces || step->walls[b->links[link].wall].kind == SURFACE_INFLOW;
        if (e.remembers) b->memories[link] = (float)e.memory;
    }
    return all;
}

/* For all that has arrived in `f`. The cell gives up `owed` of its mass, beside its share of the walls' leak. */
CAROM_INLINE mass_counts settle_boundary_cell(int d, bool half, const carom_lbm_step_args *step,
                                              const carom_boundaries *b, const boundary_state *cell, real f[DIRECTIONS],
                                              wall_exchange walls, real owed) {
    real m[MOMENTS];
    const bool is_incremental = !half && step->is_incremental;
    if (is_incremental) subtract_sent(d, cell->sent, f);
    contract(d, f, m);
    add_momentum(d, walls.refund, m);
    const carom_cell at = cell->listed.at;
    carom_collision rule = step->collision;
    if (step->cells.slots && rule.model == VISCOSITY_OF_CELL) rule = collision_at(rule, sparse_slot(&step->cells, at));
    const real repaid = !walls.bounces ? 0 : walls.is_sealed ? walls.leaked : repaid_leak(step, b);
    const bool is_sound =
        finish_at_wall(d, half, is_incremental, rule.model, rule, *step->drive, at, cell->m, repaid + owed,
                       walls.lags ? b->lag : 0, m, step->to + cell_offset(d, half, &step->cells, at));
    if (!is_sound) report_fault(step, at);
    mass_counts counts = {.leaked = walls.is_sealed ? 0 : counts_of(walls.leaked, step),
                          .admitted = counts_of(walls.admitted, step)};
    return counts;
}

CAROM_INLINE mass_counts finish_boundary_cell(int d, bool half, const carom_lbm_step_args *step,
                                              const carom_boundaries *b, const boundary_state *cell, real f[DIRECTIONS],
                                              bool is_noisy) {
    return settle_boundary_cell(d, half, step, b, cell, f, cross_walls(d, half, step, b, cell, f, is_noisy), 0);
}

/* A link through an edge belongs to one wall, but the pressure that it carries across a face acts on that face.
 * Returns the force that is left for the link's own wall. */
CAROM_INLINE vec3 give_faces_their_pressure(int d, const carom_lbm_step_args *step, const carom_boundaries *b,
                                            const boundary_state *cell, carom_link link, vec3 force, uint64_t *loads) {
    const int at[3] = {cell->listed.at.x, cell->listed.at.y, cell->listed.at.z};
    real left[3] = {force.x, force.y, force.z};
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int along = direction_along(link.direction, axis);
        const int beyond = at[axis] - along;
        const int face = b->faces[axis] + (beyond >= 0);
        if (b->faces[axis] < 0 || (beyond >= 0 && beyond < step->cells.size[axis]) ||
            face == step->walls[link.wall].face)
            continue;
        const real pressure =
            (real)(-2 * along) * direction_weight(d, direction_vector(link.direction)) * cell->m[RHO] * cell->density;
        left[axis] -= pressure;
        atomic_add(loads + (size_t)face * LOADS + LOAD_FORCE + axis, counts_of(pressure, step));
    }
    return vec3_of(left[0], left[1], left[2]);
}

/* The force on a wall is the momentum that the fluid loses along its links. */
CAROM_INLINE void load_listed_links(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                                    const boundary_state *cell, real f[DIRECTIONS], carom_loads loads, int copy) {
    const carom_link *link = b->links + cell->listed.first_link;
    uint64_t sums[LOADS] = {0}, *totals = loads.sums + (size_t)(copy % loads.copies * loads.walls) * LOADS;
    for (int left = count_bits(cell->listed.cut); left > 0; left--, link++) {
        const link_exchange e = cross_link(d, half, step, b, cell, (size_t)(link - b->links), f);
        vec3 lost = vec3_scale(vec3_add_scaled(e.refund, e.c, e.sent + e.returned), -cell->density);
        if (step->mixture.fractions)
            lost = vec3_add_scaled(lost, capillary_pull(&step->mixture, cell_slot(&step->cells, cell->listed.at), e.c),
                                   6 * direction_weight(d, e.c));
        const vec3 force = link->is_at_edge && !(cell->taken >> link->direction & 1)
                               ? give_faces_their_pressure(d, step, b, cell, *link, lost, totals)
                               : lost;
        const vec3 torque = vec3_cross(vec3_scale(e.arm, loads.arm_scale), force);
        const real amounts[LOADS] = {force.x, force.y, force.z, torque.x, torque.y, torque.z, e.sent - e.returned};
        const bool is_last_of_wall = left == 1 || link[1].wall != link->wall;
        UNROLLED
        for (int k = 0; k < LOADS; k++) {
            sums[k] += cell->taken >> link->direction & 1 ? 0 : counts_of(amounts[k], step);
            if (is_last_of_wall) {
                atomic_add(totals + (size_t)link->wall * LOADS + k, sums[k]);
                sums[k] = 0;
            }
        }
    }
}

CAROM_INLINE void load_walls(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b, int index,
                             carom_loads loads, int copy) {
    if (is_left_to_moving_walls(step, b, b->cells[index].at)) return;
    boundary_state cell;
    boundary_load(d, half, step, b->cells[index], &cell);
    cell.density = density_of_cell(&step->mixture, &step->cells, cell.listed.at);
    real f[DIRECTIONS];
    pull_populations(d, half, step, &cell, f);
    load_listed_links(d, half, step, b, &cell, f, loads, copy);
}
