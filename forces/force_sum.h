/* forces/force_sum.h: what forces do to one particle, and what they all read. */
#pragma once

#include "core/particles/particles.h"
#include "core/particles/step_control.h"

/* Powers of two near the scene's own lengths and energies, so that single precision is in range, and scaling exact. */
typedef struct {
    double length, energy;
} carom_units;

/* In those units. Energy and virial count double, as each of a pair's particles counts the pair whole. */
typedef struct {
    vec3 force, torque;
    real energy;
    real virial[6]; /* xx, yy, zz, xy, xz, yz */
} carom_force_sum;

/* The particles at one step. */
typedef struct {
    carom_particles particles;
    carom_matrix to_length; /* in the box as it is */
    dvec stretch;           /* that box over the one that the lists and the walls were made for */
    double strain;          /* and its shear, which comes before the stretch */
    real flow_gradient;     /* what the flow's velocity along x gains over a unit of length along y */
    carom_clock *clock;
    int64_t step;
} carom_force_args;

/* One particle, as the terms that share the last pass see it. */
typedef struct {
    const carom_force_args *now;
    const carom_periodic_box *pbc;
    int i;
    carom_pos_type pos;
    bool is_absorbed, measures;
    carom_force_sum *net;
    vec3 held; /* a force that no cap touches */
} carom_force_target;

CAROM_INLINE vec3 force_args_separation(const carom_force_args *now, carom_pos_type a, carom_pos_type b) {
    return pos_separation(now->to_length, a, b, true);
}

/* From the box that the lists and the walls were made for to the one that there is, and back. */
CAROM_INLINE dvec force_args_strained(const carom_force_args *now, dvec v) {
    return dvec_times(now->stretch, dvec_sheared(v, now->strain));
}

CAROM_INLINE dvec force_args_unstrained(const carom_force_args *now, dvec v) {
    return dvec_sheared(dvec_of(v.x / now->stretch.x, v.y / now->stretch.y, v.z / now->stretch.z), -now->strain);
}

/* Velocities are stored less the flow. This is that of a particle relative to one that lies `d` behind it. */
CAROM_INLINE vec3 force_args_relative_velocity(const carom_force_args *now, vec3 own, vec3 other, vec3 d) {
    return vec3_of(own.x - other.x + now->flow_gradient * d.y, own.y - other.y, own.z - other.z);
}

/* Of a force on a particle from something that lies `d` behind it. */
CAROM_INLINE void force_sum_add_virial(carom_force_sum *net, vec3 d, vec3 f) {
    net->virial[0] += d.x * f.x;
    net->virial[1] += d.y * f.y;
    net->virial[2] += d.z * f.z;
    net->virial[3] += (d.x * f.y + d.y * f.x) / 2;
    net->virial[4] += (d.x * f.z + d.z * f.x) / 2;
    net->virial[5] += (d.y * f.z + d.z * f.y) / 2;
}

CAROM_INLINE carom_force_sum force_sum_zero(void) {
    const carom_force_sum net = {.force = {0, 0, 0}, .torque = {0, 0, 0}, .energy = 0, .virial = {0, 0, 0, 0, 0, 0}};
    return net;
}

CAROM_INLINE void force_sum_add(carom_force_sum *net, const carom_force_sum *more) {
    net->force = vec3_add_scaled(net->force, more->force, 1);
    net->torque = vec3_add_scaled(net->torque, more->torque, 1);
    net->energy += more->energy;
    for (int k = 0; k < 6; k++) net->virial[k] += more->virial[k];
}
