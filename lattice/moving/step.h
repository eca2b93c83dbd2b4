/* lattice/moving/step.h: the step of the cells at moving walls, which follows the others' and replaces what those left.
 *
 * A swept cell finds its own links, and bounces back by Yu, Mei and Shyy's interpolation (AIAA 2003-953), which is
 * smoother as a wall crosses a link than that of a wall at rest. A covered cell is kept as it would be were it fluid,
 * so that it is ready when the wall leaves it. */
#pragma once

#include "lattice/moving/place.h"

/* In counts. */
typedef struct {
    mass_counts still;
    uint64_t leaked, pushed, swept, covered, gained;
} moving_sums;

/* By the direction of the population that the wall sends. */
typedef struct {
    uint32_t cut;
    real fractions[DIRECTIONS];
    uint8_t shapes[DIRECTIONS];
} moving_links;

/* A link that another wall cuts first is still the moving one's if it runs beside a straight link of that. The
 * diagonals carry a third of what a wall pushes, so a piston would otherwise leak along its bore. */
CAROM_INLINE void share_with_still_walls(int d, const carom_moving_args *a, carom_boundary_cell listed,
                                         moving_links *l) {
    const uint32_t found = l->cut;
    for (int k = 0; k < count_bits(listed.cut); k++) {
        const carom_link link = a->boundaries.links[listed.first_link + (uint32_t)k];
        const int i = link.direction;
        const real share = link_bounces(link, a->flow.walls[link.wall].kind) ? (real)link.value : 0;
        if (found >> i & 1 && l->fractions[i] <= (1 - share) / (2 + 2 * share)) continue;
        l->cut &= ~(1U << i);
        for (int axis = 0; axis < d; axis++) {
            const int part = direction_straight(axis, direction_along(i, axis) > 0);
            if (direction_along(i, axis) == 0 || !((found & ~listed.cut) >> part & 1)) continue;
            l->cut |= 1U << i;
            l->fractions[i] = l->fractions[part];
            l->shapes[i] = l->shapes[part];
        }
    }
}

CAROM_INLINE void find_moving_links(int d, const carom_moving_args *a, uint64_t shapes, carom_boundary_cell listed,
                                    moving_links *l) {
    const vec3 centre = centre_of_cell(d, a, listed.at);
    const real own = nearest_among(d, a, a->now, shapes, centre).distance;
    l->cut = 0;
    for (int i = 1; i < directions_in(d); i++) {
        const vec3 way = vec3_scale(direction_vector(i), -1);
        int shape = 0;
        l->fractions[i] = own * own > (real)1.2 * vec3_dot(way, way)
                              ? 2
                              : cut_of_link(d, a, a->now, shapes, centre, own, way, &shape);
        l->shapes[i] = (uint8_t)shape;
        l->cut |= (uint32_t)(l->fractions[i] <= 1) << i;
    }
    share_with_still_walls(d, a, listed, l);
}

CAROM_INLINE real volume_pushed(int d, vec3 c, vec3 velocity) {
    return 6 * direction_weight(d, c) * vec3_dot(c, velocity);
}

/* The force is Wen's form of momentum exchange, which is the same in any frame (J. Comput. Phys. 266, 161, 2014). */
CAROM_INLINE void load_moving_wall(int d, const carom_moving_args *a, int shape, vec3 c, vec3 arm, real sent,
                                   real returned, int copy) {
    const vec3 velocity = velocity_of_shape(&a->now[shape], arm);
    const vec3 force =
        vec3_add_scaled(vec3_scale(c, -sent - returned), velocity, (returned - sent) * a->flow.collision.unit);
    const vec3 torque = vec3_cross(vec3_scale(arm, a->loads.arm_scale), force);
    uint64_t *sums = a->loads.sums + (size_t)(copy % a->loads.copies * a->loads.walls + a->shapes[shape].wall) * LOADS;
    atomic_add(sums + LOAD_FLOW, counts_of(-volume_pushed(d, c, velocity), &a->flow));
    for (int axis = 0; axis < 3; axis++) {
        atomic_add(sums + LOAD_FORCE + axis, counts_of(vec3_along(force, axis), &a->flow));
        atomic_add(sums + LOAD_TORQUE + axis, counts_of(vec3_along(torque, axis), &a->flow));
    }
}

/* Fills the moving links of `f`. Returns the mass that comes in along them, and gives the part that the walls push. */
CAROM_INLINE real bounce_off_shapes(int d, bool half, const carom_moving_args *a, const boundary_state *cell,
                                    const moving_links *l, real f[DIRECTIONS], real *pushed, int copy) {
    const vec3 centre = centre_of_cell(d, a, cell->listed.at);
    real gained = 0;
    for (uint32_t cut = l->cut; cut; cut &= cut - 1) {
        const int i = lowest_bit(cut), out = direction_opposite(i);
        const carom_shape_pose *pose = &a->now[l->shapes[i]];
        const vec3 c = direction_vector(i);
        /* Interpolation needs what comes from behind. */
        const bool is_narrow = (l->cut | cell->listed.cut) >> out & 1;
        const real q = l->fractions[i];
        const vec3 arm = vec3_add_scaled(arm_to(d, a, pose, centre), c, -q);
        const vec3 velocity = velocity_of_shape(pose, arm);
        const real sent = pick(d, cell->sent, out),
                   push = push_of_wall(d, unit_of(half, a->flow.collision), c, velocity);
        const real returned = is_narrow
                                  ? sent + push
                                  : (q * (sent + pick(d, cell->sent, i)) + (1 - q) * pick(d, f, out) + push) / (1 + q);
        put(d, f, i, returned);
        gained += returned - sent;
        *pushed += volume_pushed(d, c, velocity);
        if (a->job == MOVING_LOADS) load_moving_wall(d, a, l->shapes[i], c, arm, sent, returned, copy);
    }
    return gained;
}

CAROM_INLINE bool is_covered_next(int d, const carom_moving_args *a, uint64_t shapes, carom_cell at) {
    return nearest_among(d, a, a->next, shapes, centre_of_cell(d, a, at)).distance <= 0;
}

CAROM_INLINE void step_swept_cell(int d, bool half, const carom_moving_args *a, uint64_t shapes, carom_cell at,
                                  int copy, moving_sums *sums) {
    const carom_lbm_step_args *step = &a->flow;
    boundary_state cell;
    moving_links links;
    real f[DIRECTIONS], pushed = 0;
    boundary_load(d, half, step, find_listed(a, at), &cell);
    find_moving_links(d, a, shapes, cell.listed, &links);
    cell.taken = links.cut;
    pull_populations(d, half, step, &cell, f);
    const real gained = bounce_off_shapes(d, half, a, &cell, &links, f, &pushed, copy);
    if (a->job == MOVING_LOADS) {
        load_listed_links(d, half, step, &a->boundaries, &cell, f, a->loads, copy);
        return;
    }
    wall_exchange walls = cross_walls(d, half, step, &a->boundaries, &cell, f, false);
    const real repaid = (real)a->balance->repayment / step->collision.unit;
    const mass_counts still = settle_boundary_cell(d, half, step, &a->boundaries, &cell, f, walls, repaid);
    const real buried = a->is_closed && is_covered_next(d, a, shapes, at)
                            ? load_value(half, step->to + cell_offset(d, half, &step->cells, at), RHO)
                            : 0;
    sums->still.leaked += still.leaked;
    /* To the open faces, what a piston pushes is an inflow. */
    sums->still.admitted += still.admitted + counts_of(pushed, step);
    sums->leaked += counts_of(gained - pushed - repaid - buried, step);
    sums->pushed += counts_of(pushed, step);
    sums->swept++;
}

/* It has the wall's velocity; and near the surface, the density and the viscous stress of the fluid beside it. */
CAROM_INLINE void step_covered_cell(int d, bool half, const carom_moving_args *a, uint64_t shapes, carom_cell at,
                                    moving_sums *sums) {
    const carom_lbm_step_args *step = &a->flow;
    const vec3 centre = centre_of_cell(d, a, at);
    const nearest_shape own = nearest_among(d, a, a->now, shapes, centre);
    const real unit = unit_of(half, step->collision);
    real mean[MOMENTS] = {0}, total = 0;
    if (own.distance > (real)-0.5) {
        const carom_boundary_cell cell = find_listed(a, at);
        for (int i = 1; i < directions_in(d); i++) {
            const real weight = weight_of_neighbour(d, a, shapes, cell, own.distance, i);
            if (weight == 0) continue;
            real m[MOMENTS] = {0};
            load_cell(d, half, step->from + cell_offset(d, half, &step->cells, cell_beside(step->cells.size, at, i)),
                      m);
            add_product(d, 1, momentum_of(d, m), vec3_scale(momentum_of(d, m), -unit), m);
            UNROLLED
            for (int k = 0; k < moments_in(d); k++) mean[k] += weight * m[k];
            total += weight;
        }
    }
    const carom_shape_pose *pose = &a->now[own.shape];
    const vec3 j =
        vec3_add_scaled(velocity_of_shape(pose, arm_to(d, a, pose, centre)), step->drive->acceleration, (real)0.5);
    const real scale = total > 0 ? 1 / total : 0;
    mean[RHO] *= scale;
    mean[JX] = mean[JY] = mean[JZ] = 0;
    add_momentum(d, j, mean);
    add_product(d, scale, j, vec3_scale(j, unit), mean);
    store_cell(d, half, step->to + cell_offset(d, half, &step->cells, at), mean, 0);
    if (a->is_closed && own.distance > (real)-0.5 && !is_covered_next(d, a, shapes, at))
        sums->leaked += counts_of(mean[RHO], step);
}

/* Does the job, which should be a constant, for cell k of a listed block. */
CAROM_INLINE void visit_near_cell(int d, bool half, carom_moving_job job, const carom_moving_args *a,
                                  carom_near_block block, int k, int copy, moving_sums *sums) {
    carom_cell at;
    if (!find_cell_of_block(&a->flow.cells, block.first, k, &at)) return;
    if (job == MOVING_PLACE) sums->covered += place_cell(d, a, block.shapes, at) && a->lists_all;
    if (job == MOVING_REFILL) sums->gained += refill_cell(d, a, block.shapes, at);
    if ((job != MOVING_STEP && job != MOVING_LOADS) || !cell_is_own(d, &a->flow.cells, at)) return;
    const carom_cell_kind kind = cell_kind(&a->flow.cells, at);
    if (kind == CELL_SWEPT) step_swept_cell(d, half, a, block.shapes, at, copy, sums);
    if (kind == CELL_SOLID && a->job == MOVING_STEP && still_kind(a, at) != CELL_SOLID)
        step_covered_cell(d, half, a, block.shapes, at, sums);
}

CAROM_INLINE void add_moving_sums(const carom_moving_args *a, moving_sums sums) {
    mass_balance_add(&a->flow, sums.still);
    atomic_add(&a->balance->leaked, sums.leaked);
    atomic_add(&a->balance->pushed, sums.pushed);
    atomic_add(&a->balance->swept, sums.swept);
    atomic_add(&a->balance->covered, sums.covered);
    if (sums.gained) atomic_add(&a->scalar.field.account->gain, sums.gained);
}

/* One thread of each listing calls it. */
CAROM_INLINE void begin_listing(const carom_moving_args *a) {
    a->block_counts[1 - a->turn] = 0;
    if (!a->lists_all) settle_moving_balance(a->balance);
}
