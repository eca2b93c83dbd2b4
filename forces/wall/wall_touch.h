/* forces/wall/wall_touch.h: the places at which walls act on one particle, and the sum of what they do there. */
#pragma once

#include "forces/wall/wall_forces.h"
#include "geometry/sdf/seams.h"

/* Where a primitive is nearest to the particle. */
typedef struct {
    const carom_sdf_primitive *primitive;
    int wall, group;
    const carom_wall_setpoint *rotor; /* or NULL */
    dvec offset;                      /* the particle's, from the primitive's centre, along the axes of its table */
    dvec normal;
    double gap;      /* the distance as the primitive has it */
    double distance; /* in the kernels' units, and in the box as it is */
} wall_touch;

typedef struct {
    const carom_wall_forces *forces;
    const carom_wall_groups *groups;
    const carom_force_args *now;
    const carom_wall_term *terms; /* by wall */
    int i;
    carom_pos_type pos;
    dvec point;
    real radius;
    bool weighs;         /* it adds to the loads on the walls, and writes no state */
    bool is_of_contacts; /* the touches are contacts; or else they exert potentials */
    bool is_crowded;     /* they were too many, and are being found anew */
    bool may_have_ties;  /* of the primitives within reach, one that may be a face was passed over */
    carom_force_sum net;
    int count;
    wall_touch *touches; /* MAX_WALL_CONTACTS, kept apart so that the rest can stay in registers */
} wall_sum;

/* A direction along the axes of the touch's table, and back. */
CAROM_INLINE dvec touch_to_table(const wall_touch *at, dvec v) {
    return at->rotor ? quaternion_rotate_back(at->rotor->turn, v) : v;
}
CAROM_INLINE dvec touch_to_scene(const wall_touch *at, dvec v) {
    return at->rotor ? quaternion_rotate(at->rotor->turn, v) : v;
}
CAROM_INLINE dvec touch_own_normal(const wall_touch *at) { return touch_to_table(at, at->normal); }

/* To the touch, from a rotor's pivot, or else from the primitive's centre. */
CAROM_INLINE dvec touch_arm(const wall_touch *at) {
    const dvec to_particle =
        at->rotor
            ? touch_to_scene(at, dvec_add_scaled(at->offset, dvec_sub(at->primitive->center, at->rotor->pivot), 1))
            : at->offset;
    return dvec_add_scaled(to_particle, at->normal, -at->gap);
}

/* How fast the force grows as the wall advances. For a potential it is that of the twelfth power. */
CAROM_INLINE real touch_stiffness(const wall_sum *s, const wall_touch *at, vec3 force) {
    if (!s->is_of_contacts) return 13 * real_sqrt(vec3_dot(force, force)) / (real)at->distance;
    const carom_contact_term *term = &s->terms[at->wall].contact;
    return term->normal *
           either(term->is_hertz, (real)1.5 * real_sqrt(s->radius * positive_part(s->radius - (real)at->distance)), 1);
}

CAROM_INLINE void weigh_on_wall(const wall_sum *s, const wall_touch *at, vec3 force, vec3 couple) {
    const vec3 arm = vec3_of_dvec(dvec_scale(touch_arm(at), (double)s->forces->scales.per_length));
    const vec3 torque = vec3_add_scaled(couple, vec3_cross(arm, force), 1);
    const real parts[WALL_WEIGHINGS] = {
        force.x, force.y, force.z, torque.x, torque.y, torque.z, -touch_stiffness(s, at, force)};
    uint64_t *words = s->forces->loads + (size_t)at->wall * WALL_LOAD_WORDS;
    for (size_t k = 0; k < WALL_WEIGHINGS; k++) {
        const double counts = larger(-0x1p60, smaller(0x1p60, -(double)parts[k] / WALL_LOAD_COUNT));
        const double whole = rint(counts);
        atomic_add(&words[2 * k], (uint64_t)(int64_t)whole);
        atomic_add(&words[2 * k + 1], (uint64_t)llrint((counts - whole) * 0x1p32));
    }
}

/* Books a force on the particle in the virial, and its reaction on the wall. With the arm from the wall to the centre,
 * the pressure tensor is the load that the faces bear (the stress of Love and Weber). */
CAROM_INLINE void record_wall_force(wall_sum *s, const wall_touch *at, vec3 force, vec3 couple) {
    if (s->terms[at->wall].is_in_virial)
        force_sum_add_virial(&s->net, vec3_scale(vec3_of_dvec(at->normal), 2 * (real)at->distance), force);
    if (s->weighs) weigh_on_wall(s, at, force, couple);
}

/* Walls whose potentials differ are surfaces apart, as stripes of two materials are. */
CAROM_INLINE bool walls_act_alike(const wall_sum *s, int wall, int other) {
    const carom_wall_term *a = &s->terms[wall];
    const carom_wall_term *b = &s->terms[other];
    if (s->is_of_contacts) return a->contact.normal > 0 && b->contact.normal > 0;
    return wall == other || (a->range == b->range && a->sigma == b->sigma && a->epsilon == b->epsilon &&
                             a->energy_shift == b->energy_shift && a->wca.sigma2 == b->wca.sigma2 &&
                             a->wca.epsilon24 == b->wca.epsilon24);
}

CAROM_INLINE wall_place locate_in_group(const wall_sum *s, int group) {
    const carom_wall_setpoint *motion = wall_group_motion(s->groups, group, s->now->step);
    return walls_locate(wall_group(s->groups, group), &s->groups->pbc,
                        point_from_wall(&s->groups->pbc, motion, s->point));
}

/* A box that changes has only walls that are normal to an axis, or parallel to those that change. */
CAROM_INLINE double stretch_along(dvec stretch, dvec normal) {
    return 1 + dvec_dot(dvec_times(normal, normal), dvec_of(stretch.x - 1, stretch.y - 1, stretch.z - 1));
}

CAROM_INLINE double reach_at_wall(const wall_sum *s, int wall) {
    const carom_wall_term *term = &s->terms[wall];
    return (double)(!s->is_of_contacts         ? term->range
                    : term->contact.normal > 0 ? s->radius + s->forces->scales.gap
                                               : 0);
}

/* A quick test, which errs only toward true, and begins the touch. */
CAROM_INLINE bool entry_may_reach(const wall_sum *s, int group, const carom_wall_entry *entry, dvec point,
                                  wall_touch *at) {
    const carom_walls *walls = wall_group(s->groups, group);
    const carom_sdf_primitive *primitive = at->primitive = &walls->primitives[entry->primitive];
    at->wall = walls->first_wall + primitive->wall;
    at->group = group;
    const double reach = reach_at_wall(s, at->wall) * (double)s->forces->scales.length;
    if (reach == 0) return false;
    at->offset = walls_offset(&s->groups->pbc, entry, primitive, point);
    return !clipped_is_beyond(primitive, at->offset, reach);
}

/* A walk over the entries of the particle's cell in one group. */
typedef struct {
    int group, next, end;
    uint32_t waiting; /* a bit for each of the ENTRY_RUN before `next` that is still to be seen */
    dvec point;
} entry_walk;

enum { ENTRY_RUN = 32 };

CAROM_INLINE entry_walk walk_in_group(const wall_sum *s, int group) {
    entry_walk walk = {.group = group, .next = 0, .end = 0, .waiting = 0, .point = {0, 0, 0}};
    if (!wall_group_is_near(s->groups, group, s->now->step, s->pos)) return walk;
    const wall_place place = locate_in_group(s, group);
    walk.next = wall_group(s->groups, group)->starts[place.cell];
    walk.end = wall_group(s->groups, group)->starts[place.cell + 1];
    walk.point = place.point;
    return walk;
}

/* Those of the next run whose planes are within reach, or may be for all that rounding can tell. */
CAROM_INLINE uint32_t near_planes(const wall_sum *s, const entry_walk *walk) {
    const carom_walls *walls = wall_group(s->groups, walk->group);
    const int count = walk->end - walk->next < ENTRY_RUN ? walk->end - walk->next : (int)ENTRY_RUN;
    if (!walls->has_compounds) return UINT32_MAX >> (ENTRY_RUN - count);
    const carom_wall_entry *run = walls->entries + walk->next;
    const vec3 at = vec3_of_dvec(walk->point);
    const real reach =
        s->is_of_contacts ? (s->radius + s->forces->scales.gap) * s->forces->scales.length : (real)walls->reach;
    const real most = reach + (real)1e-6 * (reach + real_abs(at.x) + real_abs(at.y) + real_abs(at.z));
    uint32_t near = 0;
    for (int k = 0; k < count; k++)
        near |= (uint32_t)!(real_abs(vec3_dot(run[k].normal, at) - run[k].level) > most) << k;
    return near;
}

/* Begins the next touch that may be within reach. With a loop for the quick tests alone, a GPU's threads come to the
 * costly part together. */
CAROM_INLINE bool walk_on(const wall_sum *s, entry_walk *walk, wall_touch *at) {
    for (;;) {
        for (; !walk->waiting; walk->next += ENTRY_RUN) {
            if (walk->next >= walk->end) return false;
            walk->waiting = near_planes(s, walk);
        }
        const int k = walk->next - ENTRY_RUN + lowest_bit(walk->waiting);
        walk->waiting &= walk->waiting - 1;
        if (entry_may_reach(s, walk->group, &wall_group(s->groups, walk->group)->entries[k], walk->point, at))
            return true;
    }
}

/* Completes a touch. Returns false unless it is within reach. */
CAROM_INLINE bool sample_touch(const wall_sum *s, wall_touch *at) {
    const double per_length = (double)s->forces->scales.per_length, reach = reach_at_wall(s, at->wall);
    const carom_sdf_sample sample = sdf_evaluate(at->primitive, at->offset, true);
    const carom_wall_setpoint *motion = wall_group_motion(s->groups, at->group, s->now->step);
    at->rotor = motion_turns(motion) ? motion : NULL;
    at->normal = touch_to_scene(at, sample.normal);
    at->gap = sample.distance;
    at->distance = sample.distance * stretch_along(s->now->stretch, at->normal) * per_length;
    if (at->distance >= reach) return false;
    if (at->distance > 0) return true;
    clock_fault(s->now->clock, s->now->step, FAULT_WALL, s->now->particles.id[s->i], (uint32_t)at->wall);
    return false;
}

/* See geometry/sdf/seams.h. The test of a mesh's neighbours spares most triangles the search through all primitives. */
CAROM_SELDOM bool touch_is_local_minimum(const wall_sum *s, const wall_touch *at) {
    if (at->primitive->kind == SDF_TRIANGLE &&
        triangle_yields_to_neighbour(at->primitive, at->offset, at->gap, touch_own_normal(at)))
        return false;
    const double tolerance = foot_tolerance(at->primitive, touch_own_normal(at)) * at->gap;
    for (int group = -1; group < s->groups->driven_count; group++) {
        if (!wall_group_is_near(s->groups, group, s->now->step, s->pos)) continue;
        const carom_walls *walls = wall_group(s->groups, group);
        const wall_place place = locate_in_group(s, group);
        const carom_wall_setpoint *motion = wall_group_motion(s->groups, group, s->now->step);
        const dvec normal = motion_turns(motion) ? quaternion_rotate_back(motion->turn, at->normal) : at->normal;
        for (int k = walls->starts[place.cell]; k < walls->starts[place.cell + 1]; k++) {
            const carom_sdf_primitive *primitive = &walls->primitives[walls->entries[k].primitive];
            const dvec offset = walls_offset(&s->groups->pbc, &walls->entries[k], primitive, place.point);
            if (walls_act_alike(s, at->wall, walls->first_wall + primitive->wall) &&
                sdf_covers_foot(primitive, offset, at->gap, normal, tolerance))
                return false;
        }
    }
    return true;
}
