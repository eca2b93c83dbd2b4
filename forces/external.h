/* forces/external.h: forces from outside on each particle by itself, which may change with time. */
#pragma once

#include "core/particles/types.h"
#include "forces/force_sum.h"

/* The last two make no force here: see forces/magnetic/magnetic.h. */
typedef enum {
    FIELD_GRAVITY,
    FIELD_FORCE,
    FIELD_TRAP,
    FIELD_ELECTRIC,
    FIELD_ACTIVE,
    FIELD_MAGNETIC,
    FIELD_CURRENT
} carom_field_kind;

/* In the scene's units. Its vector is an acceleration, a force, a centre or a field, or begins with a current or an
 * active force. */
typedef struct {
    carom_field_kind kind;
    int type;
    double k; /* a trap's stiffness, or the rotational diffusivity of active particles */
} carom_field;

typedef struct {
    const carom_field *each;
    int count;
    double displaced; /* the mass of fluid that buoys up a particle of diameter 1 */
} carom_field_set;

typedef struct {
    carom_field_set set;
    dvec *vectors; /* [step % SETPOINT_STEPS][field] */
    dvec origin;
    double per_force, per_energy;
} carom_fields;

static inline bool fields_act(const carom_fields *f) { return f->set.count > 0; }

/* From the scene's point 0, with the faces that it has crossed undone. */
CAROM_INLINE dvec force_args_unwrapped(const carom_force_args *now, const carom_periodic_box *pbc, dvec origin, int i) {
    const carom_particles *p = &now->particles;
    const int32_t *image = p->image[i].along;
    const dvec edges =
        dvec_add_scaled(pos_fractions(pbc, p->pos[i], p->vel[i].fine), dvec_of(image[0], image[1], image[2]), 1);
    return dvec_add_scaled(origin, force_args_strained(now, dmatrix_apply(pbc->from_edges, edges)), 1);
}

/* A trap pulls toward the nearest image of its centre. */
CAROM_INLINE void add_fields(const carom_fields *f, carom_force_target *on) {
    if (on->is_absorbed) return;
    const carom_force_args *now = on->now;
    const carom_periodic_box *pbc = on->pbc;
    const int i = on->i;
    for (int k = 0; k < f->set.count; k++) {
        const carom_field field = f->set.each[k];
        if (field.kind >= FIELD_MAGNETIC || !type_is_among(field.type, (int)on->pos.tag)) continue;
        dvec force = f->vectors[(uint64_t)now->step % SETPOINT_STEPS * (uint64_t)f->set.count + (uint64_t)k];
        if (field.kind == FIELD_ACTIVE) {
            on->net->force = vec3_add_scaled(on->net->force, particle_orientation(&now->particles, i),
                                             (real)(force.x * f->per_force));
            continue;
        }
        double energy = 0;
        if (field.kind == FIELD_GRAVITY) {
            const double d = particle_diameter(&now->particles, i), size = d * d * (pbc->dimensions == 3 ? d : 1);
            force = dvec_scale(force, particle_mass(&now->particles, i) - f->set.displaced * size);
        }
        if (field.kind == FIELD_ELECTRIC) force = dvec_scale(force, particle_charge(&now->particles, i));
        if (field.kind == FIELD_TRAP) {
            dvec d = dvec_sub(force_args_unwrapped(now, pbc, f->origin, i), force);
            d = dvec_sub(d, force_args_strained(now, minimum_image_shift(pbc, force_args_unstrained(now, d))));
            force = dvec_scale(d, -field.k);
            energy = field.k * dvec_dot(d, d) / 2;
        } else if (on->measures) {
            energy = -dvec_dot(force, force_args_unwrapped(now, pbc, f->origin, i));
        }
        on->net->force = vec3_add_scaled(on->net->force, vec3_of_dvec(dvec_scale(force, f->per_force)), 1);
        on->net->energy += (real)(2 * energy * f->per_energy);
    }
}

CAROM_INLINE vec3 force_capped(vec3 force, real cap) {
    const real largest = real_max(real_abs(force.x), real_max(real_abs(force.y), real_abs(force.z)));
    if (!(real_abs(force.x) + real_abs(force.y) + real_abs(force.z) < (real)1e37)) return vec3_of(0, 0, 0);
    if (2 * largest <= cap) return force;
    const vec3 direction = vec3_scale(force, 1 / largest);
    const real most = cap / real_sqrt(vec3_dot(direction, direction));
    return largest > most ? vec3_scale(direction, most) : force;
}

/* Particles that start on top of each other can push beyond all numbers. They then part by their own motion, and
 * meanwhile have the largest energy and virial that a sum can take. */
CAROM_INLINE void force_sum_cap(carom_force_sum *net, real cap) {
    const real most = (real)1e36;
    net->force = force_capped(net->force, cap);
    if (real_abs(net->energy) + real_abs(net->virial[0] + net->virial[1] + net->virial[2]) < 4 * most) return;
    net->energy = most;
    for (int k = 0; k < 6; k++) net->virial[k] = k < 3 ? most : 0;
}
