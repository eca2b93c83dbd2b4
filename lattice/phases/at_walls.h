/* lattice/phases/at_walls.h: the two passes of lattice/phases/step.h for a cell at a wall. */
#pragma once

#include "lattice/phases/step.h"

/* The part of a link that runs along the faces of the box that it crosses. */
CAROM_INLINE vec3 part_along_faces(int d, const carom_phases_args *a, carom_cell at, int i, carom_cell *source) {
    const int own[3] = {at.x, at.y, at.z};
    real part[3] = {0, 0, 0};
    *source = at;
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int along = direction_along(i, axis), from = own[axis] - along;
        if (a->boundaries.faces[axis] >= 0 && (from < 0 || from >= a->flow.cells.size[axis])) continue;
        part[axis] = (real)along;
        *source = cell_along(a->flow.cells.size, *source, axis, -along);
    }
    return vec3_of(part[0], part[1], part[2]);
}

/* A ghost that copies the last cell feeds sound into a jump of density. So near one an open face takes
 * anti-bounce-back, which cannot; and what comes in then starts from rest. */
CAROM_INLINE real reflected_by_opening(int d, const carom_phases_args *a, const boundary_state *cell, link_end own,
                                       carom_link link, real sent) {
    const vec3 c = direction_vector(link.direction);
    const bool leaves = vec3_dot(a->walls[link.wall].normal, own.velocity) < 0;
    const real pressure = a->flow.walls[link.wall].level / cell->density;
    return 2 * direction_weight(d, c) * (pressure + (leaves ? inertial_part(d, c, own.velocity) : 0)) - sent;
}

/* An open face has its pressure at its middle, and the first phase's weight adds to that along it. This is what that
 * adds to a population that takes its pressure `reach` links upstream. */
CAROM_INLINE real head_at_opening(int d, const carom_phases_args *a, const boundary_state *cell, carom_link link,
                                  real reach) {
    const carom_wall_phases *wall = &a->walls[link.wall];
    const carom_cell whole = cell_in_whole(d, &a->flow.cells, cell->listed.at);
    const vec3 c = direction_vector(link.direction);
    const vec3 place = vec3_add_scaled(vec3_of((real)whole.x, (real)whole.y, (real)whole.z), c, -reach);
    const vec3 way = along_surface(vec3_add_scaled(place, wall->middle, -1), wall->normal);
    real head = 0;
    UNROLLED
    for (int axis = 0; axis < d; axis++)
        if (a->boundaries.faces[axis] >= 0)
            head += vec3_along(a->flow.drive->acceleration, axis) * vec3_along(way, axis);
    return 6 * direction_weight(d, c) * head / cell->density;
}

/* What has come back along a cut link takes the phases with it. Returns the volume that the wall has let in. */
CAROM_INLINE real follow_cut_link(int d, const carom_phases_args *a, const phases_rule *rule,
                                  const boundary_state *cell, link_end own, carom_link link, real f[DIRECTIONS],
                                  phase_gain *gain) {
    const int i = link.direction;
    const carom_wall_drive *wall = &a->flow.walls[link.wall];
    const real sent = pick(d, cell->sent, direction_opposite(i));
    if (wall->kind == SURFACE_OPEN) {
        const bool reflects = rule->density != 1 && interface_is_near(own.interface.curvature);
        put(d, f, i,
            (reflects ? reflected_by_opening(d, a, cell, own, link, sent) : pick(d, f, i)) +
                head_at_opening(d, a, cell, link, reflects ? (real)0.5 : 1));
    }
    const real volume = pick(d, f, i) - sent;
    if (link_bounces(link, wall->kind)) return volume;
    if (wall->kind == SURFACE_SLIP) {
        carom_cell source;
        const vec3 c = part_along_faces(d, a, cell->listed.at, i, &source);
        if (vec3_dot(c, c) > 0)
            put(d, f, i,
                cross_mixed_link(d, rule, c, direction_weight(d, direction_vector(i)), own, load_link_end(d, a, source),
                                 pick(d, f, i), sent, gain));
        return 0;
    }
    /* The diagonals of an opening also carry what flows along it, so only the flow across says which way is in. */
    const carom_wall_phases *given = &a->walls[link.wall];
    const real inward = wall->kind == SURFACE_INFLOW ? volume : vec3_dot(given->normal, own.velocity);
    gain->both += counts_in(volume);
    gain->second += counts_in(volume * (given->entering >= 0 && inward > 0 ? given->entering : own.fraction));
    return volume;
}

/* Whether all its walls are at rest and half way, as voxels and the faces of the box are. */
CAROM_INLINE bool bounces_plainly(const carom_phases_args *a, carom_boundary_cell cell) {
    bool is_plain = true;
    for (int k = 0; k < count_bits(cell.cut); k++) {
        const carom_link link = a->boundaries.links[cell.first_link + (uint32_t)k];
        is_plain &= link.value == 0 && a->walls[link.wall].sticks_at_rest;
    }
    return is_plain;
}

/* It follows cross_free_links. Each cell makes up its own leak, as no phase may pass a solid. */
CAROM_INLINE wall_exchange cross_walls_with_phases(int d, const carom_phases_args *a, const phases_rule *rule,
                                                   const boundary_state *cell, link_end own, real f[DIRECTIONS],
                                                   phase_gain *gain) {
    wall_exchange walls = {
        .leaked = 0, .admitted = 0, .refund = vec3_of(0, 0, 0), .bounces = true, .lags = true, .is_sealed = true};
    if (bounces_plainly(a, cell->listed)) return walls;
    walls = cross_walls(d, false, &a->flow, &a->boundaries, cell, f, false);
    walls.leaked = walls.admitted = 0;
    for (int k = 0; k < count_bits(cell->listed.cut); k++) {
        const carom_link link = a->boundaries.links[cell->listed.first_link + (uint32_t)k];
        const real volume = follow_cut_link(d, a, rule, cell, own, link, f, gain);
        const bool is_solid = !surface_is_opening(a->flow.walls[link.wall].kind);
        walls.leaked += is_solid ? volume : 0;
        walls.admitted += is_solid ? 0 : volume;
    }
    return walls;
}

/* A cut link is given plain bounce-back. It is crossed as one from the cell to itself, with no weight, so that no load
 * waits for a branch. */
CAROM_INLINE phase_gain cross_free_links(int d, const carom_phases_args *a, const phases_rule *rule,
                                         const boundary_state *cell, link_end own, real f[DIRECTIONS]) {
    phase_gain gain = {.both = 0, .second = 0};
    UNROLLED
    for (int i = 1; i < directions_in(d); i++)
        f[i] = cell->listed.cut >> i & 1 ? cell->sent[direction_opposite(i)] : f[i];
    if (!interface_is_near(own.interface.curvature)) return gain_of_pure(d, own.fraction, f, cell->sent);
    UNROLLED
    for (int i = 1; i < directions_in(d); i++) {
        const int out = direction_opposite(i);
        const bool is_cut = cell->listed.cut >> i & 1;
        const vec3 c = direction_vector(i);
        const link_end other =
            load_link_end(d, a, is_cut ? cell->listed.at : cell_beside(a->flow.cells.size, cell->listed.at, out));
        f[i] =
            cross_mixed_link(d, rule, c, is_cut ? 0 : direction_weight(d, c), own, other, f[i], cell->sent[out], &gain);
    }
    return gain;
}

/* Returns the counts that openings have let in. */
CAROM_INLINE uint64_t step_mixture_at_wall(int d, const carom_phases_args *a, int index) {
    const carom_lbm_step_args *step = &a->flow;
    const phases_rule rule = phases_rule_of(a);
    boundary_state cell;
    boundary_load(d, false, step, a->boundaries.cells[index], &cell);
    const carom_cell at = cell.listed.at;
    const link_end own = load_link_end(d, a, at);
    cell.density = mixture_density(rule.density, own.share);
    real f[DIRECTIONS], m[MOMENTS];
    pull_populations(d, false, step, &cell, f);
    phase_gain gain = cross_free_links(d, a, &rule, &cell, own, f);
    const wall_exchange walls = cross_walls_with_phases(d, a, &rule, &cell, own, f, &gain);
    contract(d, f, m);
    add_momentum(d, walls.refund, m);
    m[RHO] -= walls.leaked;
    hold_back(d, momentum_of(d, cell.m), rule.gravity, walls.lags ? a->boundaries.lag : 0, m);
    /* Eddies die out at a wall, where they would drag a thin sheet of liquid far too much. The lighter phase needs
     * them. */
    const bool has_eddies = !walls.bounces || cell.density < real_max(1, rule.density);
    const bool is_sound = collide_mixture(d, true, has_eddies, &rule, own, m);
    store_cell(d, false, step->to + cell_offset(d, false, &step->cells, at), m, 0);
    if (!keep_gain(a, cell_slot(&step->cells, at), true, gain) || !is_sound) report_fault(step, at);
    return counts_of(walls.admitted, step);
}

/* Into the fluid. */
CAROM_INLINE vec3 normal_of_link(const carom_phases_args *a, const carom_boundary_cell *cell, carom_link link) {
    const vec3 of_face = a->walls[link.wall].normal;
    if (vec3_dot(of_face, of_face) > 0) return of_face;
    const vec3 n = a->boundaries.patches[cell->first_patch + link.patch].normal;
    return vec3_dot(n, direction_vector(link.direction)) < 0 ? vec3_scale(n, -1) : n;
}

/* The rise of the logit along a cut link: a constant, and a part that goes with the cell's gradient. */
typedef struct {
    real constant;
    vec3 per_gradient;
} ghost_rise;

/* The logit beyond a cut link goes on from the nearest cell of fluid. Its slope along the wall is the cell's, and that
 * across the wall is what the contact angle asks (Ding and Spelt, Phys. Rev. E 75, 046708, 2007). */
CAROM_INLINE ghost_rise rise_into_wall(int d, const carom_phases_args *a, const carom_boundary_cell *cell,
                                       carom_link link, const real rises[DIRECTIONS]) {
    int away = 0, beside = 0; /* of the link: the part that is cut, and the opposite of the part that is free */
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const int along = direction_along(link.direction, axis), straight = direction_straight(axis, along > 0);
        if (along != 0 && cell->cut >> straight & 1) away = straight;
        if (along != 0 && !(cell->cut >> straight & 1)) beside = direction_opposite(straight);
    }
    const bool goes_beside = away && beside;
    const vec3 n = normal_of_link(a, cell, link), way = direction_vector(goes_beside ? away : link.direction);
    ghost_rise rise = {.constant = 2 * a->steepness * a->walls[link.wall].cosine * vec3_dot(n, way),
                       .per_gradient = vec3_scale(along_surface(way, n), -1)};
    if (!goes_beside) return rise;
    rise.constant += rises[beside];
    /* Without the mixed derivative, a shallow angle would be out as if the wall stood most of a cell away. */
    const int mirrored = direction_between(away, beside);
    if (!((cell->cut >> direction_opposite(away) | cell->cut >> direction_opposite(mirrored)) & 1))
        rise.constant -= rises[mirrored] - rises[beside] - rises[away];
    return rise;
}

/* The gradient depends on what lies beyond the walls, and that on the gradient. A few rounds settle it. */
CAROM_INLINE void rise_into_walls(int d, const carom_phases_args *a, const carom_boundary_cell *cell,
                                  real rises[DIRECTIONS]) {
    enum { ROUNDS = 3 };
    const carom_link *links = a->boundaries.links + cell->first_link;
    vec3 per_gradient[DIRECTIONS], feedback[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    for (int k = 0; k < count_bits(cell->cut); k++) {
        const int out = direction_opposite(links[k].direction);
        const ghost_rise rise = rise_into_wall(d, a, cell, links[k], rises);
        const vec3 c = direction_vector(out);
        rises[out] = rise.constant;
        per_gradient[k] = rise.per_gradient;
        UNROLLED
        for (int axis = 0; axis < d; axis++)
            feedback[axis] =
                vec3_add_scaled(feedback[axis], rise.per_gradient, 3 * direction_weight(d, c) * vec3_along(c, axis));
    }
    real m[MOMENTS] = {0};
    differentiate(d, rises, m);
    const vec3 known = vec3_scale(momentum_of(d, m), 3);
    vec3 g = vec3_of(0, 0, 0);
    for (int round = 0; round < ROUNDS; round++)
        g = vec3_add_scaled(known,
                            vec3_of(vec3_dot(feedback[0], g), vec3_dot(feedback[1], g), vec3_dot(feedback[2], g)), 1);
    for (int k = 0; k < count_bits(cell->cut); k++)
        rises[direction_opposite(links[k].direction)] += vec3_dot(per_gradient[k], g);
}

CAROM_INLINE void find_interface_at_wall(int d, const carom_phases_args *a, int index) {
    const carom_cells *cells = &a->flow.cells;
    const carom_boundary_cell cell = a->boundaries.cells[index];
    const size_t slot = cell_slot(cells, cell.at);
    const real logit = a->logits[slot];
    real rises[DIRECTIONS] = {0}, unevenness = PURE_LOGIT - real_abs(logit);
    UNROLLED
    for (int i = 1; i < directions_in(d); i++) {
        const real beyond = a->logits[cell_slot(cells, cell_beside(cells->size, cell.at, i))];
        rises[i] = cell.cut >> direction_opposite(i) & 1 ? 0 : beyond - logit;
        unevenness += real_abs(rises[i]);
    }
    if (unevenness == 0) {
        keep_no_interface(a, slot, logit);
        return;
    }
    rise_into_walls(d, a, &cell, rises);
    keep_interface(a, slot, logit, interface_from(d, logit, rises));
}
