/* forces/magnetic/passes.h: the passes that evaluate coils: at points, on a lattice, and for particles. */
#pragma once

#include "forces/formulas.h"
#include "forces/magnetic/magnetic.h"

/* The field at some points: those listed, or else a lattice with x running fastest. */
typedef struct {
    carom_coils coils;
    const dvec *currents;
    const dvec *points;
    dvec corner, steps[3];
    int size[3];
    size_t count;
    carom_vel4 *nodes;      /* for a table; or else */
    float *vectors, *sizes; /* three numbers for each point, and one */
    dvec uniform;           /* is added to all; and to each its own of the next, unless that is NULL */
    const dvec *added;
} carom_coil_samples;

CAROM_INLINE vec3 samples_point(const carom_coil_samples *s, size_t k) {
    if (s->points) return coils_point(&s->coils, s->points[k]);
    const size_t row = k / (size_t)s->size[0], sheet = row / (size_t)s->size[1];
    dvec point = dvec_add_scaled(s->corner, s->steps[0], (double)(k - row * (size_t)s->size[0]));
    point = dvec_add_scaled(point, s->steps[1], (double)(row - sheet * (size_t)s->size[1]));
    return coils_point(&s->coils, dvec_add_scaled(point, s->steps[2], (double)sheet));
}

CAROM_INLINE void samples_store(const carom_coil_samples *s, size_t k, dvec field) {
    field = dvec_add_scaled(dvec_add_scaled(field, s->uniform, 1), s->added ? s->added[k] : dvec_of(0, 0, 0), 1);
    if (s->nodes) s->nodes[k] = vel4_of(vec3_of_dvec(field), 0);
    if (s->nodes) return;
    for (int axis = 0; axis < 3; axis++) s->vectors[3 * k + (size_t)axis] = (float)dvec_along(field, axis);
    s->sizes[k] = (float)dvec_length(field);
}

/* The field on a lattice over the box, and a margin around it. A node's `fine` says whether cubic interpolation is
 * accurate enough in the cell of which it is the low corner. */
enum { TABLE_MARGIN = 2 };
typedef struct {
    carom_vel4 *nodes; /* NULL if there is none */
    int size[3];
    real accuracy;
} carom_field_table;

CAROM_INLINE ptrdiff_t table_stride(const carom_field_table *t, int axis) {
    return axis == 0 ? 1 : axis == 1 ? t->size[0] : (ptrdiff_t)t->size[0] * t->size[1];
}

/* The error of a cubic is at most 3/128 of the fourth difference along each axis. Each corner of the cell is asked, and
 * must have the error within half of what is allowed of its field. */
CAROM_INLINE void table_check(const carom_field_table *t, size_t k) {
    bool is_accurate = true;
    for (int axis = 0; axis < 3; axis++) {
        const int at = (int)(k / (size_t)table_stride(t, axis) % (size_t)t->size[axis]);
        is_accurate &= at >= TABLE_MARGIN && at + 1 + TABLE_MARGIN < t->size[axis];
    }
    for (int corner = 0; corner < 8 && is_accurate; corner++) {
        const carom_vel4 *node =
            t->nodes + k + (corner & 1) + (corner >> 1 & 1) * table_stride(t, 1) + (corner >> 2) * table_stride(t, 2);
        const vec3 own = vel4_xyz(*node);
        real error = 0;
        for (int axis = 0; axis < 3; axis++) {
            const ptrdiff_t s = table_stride(t, axis);
            const vec3 inner = vec3_add_scaled(vel4_xyz(node[-s]), vel4_xyz(node[s]), 1);
            const vec3 outer = vec3_add_scaled(vel4_xyz(node[-2 * s]), vel4_xyz(node[2 * s]), 1);
            const vec3 fourth = vec3_add_scaled(vec3_add_scaled(outer, inner, -4), own, 6);
            error += real_sqrt(vec3_dot(fourth, fourth));
        }
        is_accurate = error * (real)(3.0 / 64) <= t->accuracy * real_sqrt(vec3_dot(own, own));
    }
    t->nodes[k].fine = is_accurate;
}

CAROM_INLINE void cubic_weights(real f, real weights[4]) {
    weights[0] = -f * (f - 1) * (f - 2) * (real)(1.0 / 6);
    weights[1] = (f + 1) * (f - 1) * (f - 2) / 2;
    weights[2] = -(f + 1) * f * (f - 2) / 2;
    weights[3] = (f + 1) * f * (f - 1) * (real)(1.0 / 6);
}

/* Returns false where the table will not do. */
CAROM_INLINE bool table_field(const carom_field_table *t, dvec fractions, dvec *field) {
    if (!t->nodes) return false;
    const carom_vel4 *corner = t->nodes;
    real weights[3][4];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int cells = t->size[axis] - 2 * TABLE_MARGIN - 1;
        const double place = dvec_along(fractions, axis) * cells;
        if (!(place >= 0 && place < cells)) return false;
        corner += ((int)place + TABLE_MARGIN) * table_stride(t, axis);
        cubic_weights((real)(place - (int)place), weights[axis]);
    }
    if (!corner->fine) return false;
    vec3 sum = {0, 0, 0};
    UNROLLED
    for (int row = 0; row < 16; row++) {
        const carom_vel4 *nodes = corner - 1 + (row % 4 - 1) * table_stride(t, 1) + (row / 4 - 1) * table_stride(t, 2);
        const real weight = weights[1][row % 4] * weights[2][row / 4];
        UNROLLED
        for (int x = 0; x < 4; x++) sum = vec3_add_scaled(sum, vel4_xyz(nodes[x]), weight * weights[0][x]);
    }
    *field = dvec_of_vec3(sum);
    return true;
}

typedef struct {
    carom_force_args now; /* but for the step, and what follows from it */
    int turn;
    const double *stretch; /* where kernels can read it */
    carom_periodic_box pbc;
    dvec origin;
    double dt;
    carom_fields fields; /* which have the uniform ones, and the currents */
    carom_coils coils;
    carom_field_table table;
    carom_vel4 *tangents;
    carom_formula_moment *moment; /* to be set for a compiled field; or NULL */
} carom_gyration_job;

CAROM_INLINE carom_force_args gyration_args(const carom_gyration_job *job, int64_t step) {
    carom_force_args now = job->now;
    now.particles = particles_at(now.particles, step);
    now.stretch = dvec_from(job->stretch);
    now.step = step;
    return now;
}

CAROM_INLINE const dvec *gyration_vectors(const carom_gyration_job *job, int64_t step) {
    return job->fields.vectors + step % SETPOINT_STEPS * job->fields.set.count;
}

/* Returns whether the coils must be summed at `point`. Otherwise their field is in `field`. */
CAROM_INLINE bool gyration_needs_coils(const carom_gyration_job *job, const carom_force_args *now, int i, vec3 *point,
                                       dvec *field) {
    const carom_particles *p = &now->particles;
    *field = dvec_of(0, 0, 0);
    if (job->coils.count == 0 || p->charge[i] == 0) return false;
    const dvec fractions = pos_fractions(&job->pbc, pos_load(p->pos + i), 0);
    *point = coils_point(
        &job->coils,
        dvec_add_scaled(job->origin, dvec_times(now->stretch, dmatrix_apply(job->pbc.from_edges, fractions)), 1));
    return !table_field(&job->table, fractions, field);
}

/* In a plane, only the field across it acts. */
CAROM_INLINE void gyration_store(const carom_gyration_job *job, const carom_force_args *now, int i, dvec field) {
    for (int k = 0; k < job->fields.set.count; k++)
        if (job->fields.set.each[k].kind == FIELD_MAGNETIC)
            field = dvec_add_scaled(field, gyration_vectors(job, now->step)[k], 1);
    if (job->pbc.dimensions == 2) field.x = field.y = 0;
    const double scale = now->particles.charge[i] * job->dt / (2 * particle_mass(&now->particles, i));
    job->tangents[i] = vel4_of(vec3_of_dvec(dvec_scale(field, scale)), 0);
}

CAROM_BEGIN_C
#define DECLARE_MAGNETIC_PASSES(variant)                                                     \
    void carom_coils_sample_##variant(carom_device *dev, const carom_coil_samples *samples); \
    void carom_table_check_##variant(carom_device *dev, const carom_field_table *table);     \
    void carom_gyrations_find_##variant(carom_device *dev, const carom_gyration_job *job);
DECLARE_MAGNETIC_PASSES(baseline)
DECLARE_MAGNETIC_PASSES(avx2)
DECLARE_MAGNETIC_PASSES(gpu)
CAROM_END_C
