/* forces/coulomb/mesh.h: the long-range part of Ewald's sum by smooth particle-mesh Ewald (Essmann et al., J. Chem.
 * Phys. 103, 8577, 1995), for one particle or one pair of waves. Charges are spread in integers, so that the order of
 * the additions cannot matter. Everything is in the kernels' units. */
#pragma once

#include "core/device/device.h"
#include "forces/coulomb/long_range.h"

enum { LOWEST_ORDER = 4, HIGHEST_ORDER = 7, NO_CLOSED_AXIS = -1 };
#define MESH_ORDERS(X) X(4) X(5) X(6) X(7)

typedef struct __attribute__((aligned(2 * sizeof(real)))) {
    real re, im;
} mesh_complex;

typedef struct {
    carom_clock *clock;
    int turn; /* of a GPU's batch */
    bool measures;
    carom_particles particles;
    coord absorbed_tag;
    const double *stretch; /* as in carom_force_args, where kernels can read it */
    carom_coulomb_term term;
    carom_long_range_load *loads;
    double *partials, *totals;

    carom_matrix to_length; /* these two serve a direct sum */
    carom_pos_type *by_id;

    int order, size[3], dimensions;
    int closed_axis; /* of a slab, along which the mesh reaches beyond the box */
    double nodes_per_coord[3];
    dmatrix to_cell; /* from a length to fractions of the mesh's edges */
    real counts_per_charge;
    coord *counts;                /* the charge on each node, with x running fastest; 0 between steps */
    real *values;                 /* the same; then its transform; then the potential */
    const real *influence[3];     /* by wave, what makes up for the splines' smoothing along each axis */
    const mesh_complex *twiddles; /* exp(-2 pi i k / size[0]) */

    /* A GPU bins the charges by tiles of the mesh, in any order. */
    int *has_overflow, *bin_lengths, *bin_members, bin_capacity, tiles[3];
} carom_mesh_job;

/* In nodes. A tile with the reach of its charges fits in a block's shared memory. */
enum { TILE_SIDE = 16, TILE_DEPTH = sizeof(coord) > 4 ? 4 : 16, TILE_BINS = 32 };

CAROM_INLINE size_t mesh_nodes(const carom_mesh_job *m) {
    return (size_t)m->size[0] * (size_t)m->size[1] * (size_t)m->size[2];
}

CAROM_INLINE int mesh_wrapped(int node, int size) { return node < size ? node : node - size; }

/* The first of the nodes that a charge reaches along an axis, and how far beyond that it lies. */
CAROM_INLINE int mesh_locate(const carom_mesh_job *m, int axis, carom_pos_type pos, real *fraction) {
    const double place = (double)(axis == 0 ? pos.x : axis == 1 ? pos.y : pos.z) * m->nodes_per_coord[axis];
    const int node = (int)place;
    *fraction = (real)(place - node);
    return axis == m->closed_axis ? node % m->size[axis] : mesh_wrapped(node, m->size[axis]);
}

/* The cardinal B-spline at `order` nodes, and its slope. Pass the order as a constant. */
CAROM_INLINE void spline_weights(int order, real f, real *weights, real *slopes) {
    weights[0] = 1;
    UNROLLED
    for (int k = 2; k <= order; k++) {
        const real inverse = (real)1 / (real)(k - 1);
        UNROLLED
        for (int j = k - 1; j >= 0; j--) {
            const real below = j > 0 ? weights[j - 1] : 0, own = j < k - 1 ? weights[j] : 0;
            if (k == order) slopes[j] = below - own;
            weights[j] = ((f + (real)(k - 1 - j)) * below + ((real)(j + 1) - f) * own) * inverse;
        }
    }
}

CAROM_INLINE real mesh_charge(const carom_mesh_job *m, const carom_particles *p, int i, carom_pos_type pos) {
    return pos.tag == m->absorbed_tag ? 0 : coulomb_charge(&m->term, p, i);
}

/* A count in the outer half of its range is about to wrap around. */
CAROM_INLINE bool count_is_too_large(coord count) { return (coord)(count + COORD_QUARTER) > 2 * COORD_QUARTER; }

/* The reciprocal cell as the box is now. */
typedef struct {
    vec3 rows[3]; /* the gradient of each fraction */
    real inverse_volume;
    vec3 normal; /* of a slab; and half the mesh's thickness */
    real reach;
} mesh_cell;

CAROM_INLINE mesh_cell mesh_cell_of(const carom_mesh_job *m) {
    dmatrix t = m->to_cell;
    t.xy -= m->clock->strain * t.xx;
    const dvec per = dvec_of(1 / m->stretch[0], 1 / m->stretch[1], 1 / m->stretch[2]);
    mesh_cell cell;
    cell.rows[0] = vec3_of_dvec(dvec_times(dvec_of(t.xx, t.xy, t.xz), per));
    cell.rows[1] = vec3_of_dvec(dvec_times(dvec_of(0, t.yy, t.yz), per));
    cell.rows[2] = vec3_of_dvec(dvec_times(dvec_of(0, 0, t.zz), per));
    cell.inverse_volume = cell.rows[0].x * cell.rows[1].y * cell.rows[2].z;
    const vec3 across = m->closed_axis == 0 ? cell.rows[0] : m->closed_axis == 1 ? cell.rows[1] : cell.rows[2];
    cell.reach = real_inverse_sqrt(vec3_dot(across, across)) / 2;
    cell.normal = vec3_scale(across, 2 * cell.reach);
    return cell;
}

CAROM_INLINE void add_dyad(real tensor[6], vec3 a, vec3 b, real factor) {
    carom_force_sum sum = force_sum_zero();
    force_sum_add_virial(&sum, a, b);
    for (int k = 0; k < 6; k++) tensor[k] += factor * sum.virial[k];
}

/* In a slab the potential is cut off at `reach` along the normal, so that the mesh's images there cannot be felt
 * (Rozzi et al., Phys. Rev. B 73, 205119, 2006). Returns the factor that this puts on a wave that is not along the
 * normal, and adds minus its derivative by strain to `virial`. */
CAROM_INLINE real slab_factor(const mesh_cell *cell, vec3 k, bool measures, real virial[6]) {
    const real r = cell->reach, kz = vec3_dot(k, cell->normal);
    const vec3 along = vec3_add_scaled(k, cell->normal, -kz);
    const real p = real_sqrt(vec3_dot(along, along));
    if (p * r > 40) return 1;
    const real decay = REAL_FUNCTION(exp)(-p * r), sine = REAL_FUNCTION(sin)(kz * r),
               cosine = REAL_FUNCTION(cos)(kz * r);
    const real ripple = kz / p * sine - cosine;
    if (!measures) return 1 + decay * ripple;
    const real by_p = -decay * (r * ripple + kz * sine / (p * p));
    const real by_kz = decay * ((sine + kz * r * cosine) / p + r * sine);
    const real by_r = decay * (kz * kz * cosine / p + kz * sine - p * ripple);
    add_dyad(virial, along, along, by_p / p);
    add_dyad(virial, along, cell->normal, 2 * by_kz);
    add_dyad(virial, cell->normal, cell->normal, kz * by_kz - r * by_r);
    return 1 + decay * ripple;
}

CAROM_INLINE int signed_wave(int index, int size) { return 2 * index < size ? index : index - size; }

/* The potential of a wave over its charge. If it measures, it adds the virial of a wave of that `power`. */
CAROM_INLINE real mesh_green(const carom_mesh_job *m, const mesh_cell *cell, const int wave[3], real power,
                             bool measures, double virial[6]) {
    const real pi = (real)CAROM_PI, spread = 1 / (4 * m->term.alpha * m->term.alpha);
    vec3 k = {0, 0, 0};
    real green = cell->inverse_volume, stress[6] = {0, 0, 0, 0, 0, 0}, factor = 1;
    bool is_along_normal = true;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        k = vec3_add_scaled(k, cell->rows[axis], 2 * pi * (real)signed_wave(wave[axis], m->size[axis]));
        green *= m->influence[axis][wave[axis]];
        is_along_normal &= axis == m->closed_axis || wave[axis] == 0;
    }
    const real k2 = vec3_dot(k, k);
    const bool is_slab = m->closed_axis != NO_CLOSED_AXIS;
    if (k2 == 0) {
        /* Without a slab, this is the background that neutralises a net charge. */
        green *= is_slab ? -2 * pi * cell->reach * cell->reach : -4 * pi * spread;
        if (measures && is_slab) add_dyad(stress, cell->normal, cell->normal, -2);
    } else {
        if (is_slab)
            factor = is_along_normal ? (real)(2 * ((wave[0] + wave[1] + wave[2]) & 1))
                                     : slab_factor(cell, k, measures, stress);
        const real inverse_k2 = real_inverse(k2);
        green *= 4 * pi * inverse_k2 * real_exp(-k2 * spread);
        if (measures) add_dyad(stress, k, k, -2 * factor * (inverse_k2 + spread));
    }
    for (int c = 0; c < 6 && measures; c++) virial[c] += (double)(green * power * (stress[c] + (c < 3 ? factor : 0)));
    return green * factor;
}

CAROM_INLINE mesh_complex complex_of(real re, real im) {
    const mesh_complex z = {re, im};
    return z;
}

/* The real mesh is transformed as a complex one of half its length, with the even nodes as real parts. This takes
 * element x of a row of that, and its mirror image, from charges to potentials. Between them they hold two waves and
 * their conjugates. Call it for z up to half the size. */
CAROM_INLINE void mesh_convolve(const carom_mesh_job *m, const mesh_cell *cell, int x, int y, int z, bool measures,
                                double virial[6]) {
    const int half = m->size[0] / 2, rows = m->size[1], sheets = m->size[2];
    const int own = (z * rows + y) * half + x;
    const int mirrored =
        (mesh_wrapped(sheets - z, sheets) * rows + mesh_wrapped(rows - y, rows)) * half + mesh_wrapped(half - x, half);
    if (mirrored < own) return;
    mesh_complex *waves = (mesh_complex *)m->values;
    const mesh_complex a = waves[own], b = waves[mirrored], w = m->twiddles[x];
    const real unit = (real)0.5 / m->counts_per_charge, weight = (real)(mirrored == own ? 1 : 2) * m->term.strength;
    const mesh_complex even = complex_of((a.re + b.re) * unit, (a.im - b.im) * unit);
    const mesh_complex odd = complex_of((a.im + b.im) * unit, (b.re - a.re) * unit);
    const mesh_complex turned = complex_of(odd.re * w.re - odd.im * w.im, odd.re * w.im + odd.im * w.re);
    const mesh_complex low = complex_of(even.re + turned.re, even.im + turned.im);
    const mesh_complex high = complex_of(even.re - turned.re, even.im - turned.im);
    const int low_wave[3] = {x, y, z}, high_wave[3] = {x + half, y, z};
    const real g = mesh_green(m, cell, low_wave, weight * (low.re * low.re + low.im * low.im), measures, virial);
    const real h = mesh_green(m, cell, high_wave, weight * (high.re * high.re + high.im * high.im), measures, virial);
    const mesh_complex sum = complex_of(g * low.re + h * high.re, g * low.im + h * high.im);
    const mesh_complex gap = complex_of(g * low.re - h * high.re, g * low.im - h * high.im);
    const mesh_complex back = complex_of(gap.re * w.re + gap.im * w.im, gap.im * w.re - gap.re * w.im);
    waves[mirrored] = complex_of(sum.re + back.im, back.re - sum.im);
    waves[own] = complex_of(sum.re - back.im, sum.im + back.re);
}

/* Stores a particle's load, and adds it to the totals up to TOTAL_VIRIAL. */
CAROM_INLINE void long_range_store(const carom_mesh_job *m, int i, real charge, vec3 field, real potential,
                                   double *totals) {
    const real strength = m->term.strength * charge;
    if (m->dimensions == 2) field.z = 0;
    const carom_long_range_load load = {.force = vec3_scale(field, strength), .energy = strength * potential};
    m->loads[i] = load;
    for (int k = 0; k < 3; k++) totals[TOTAL_FORCE + k] += (double)vec3_along(load.force, k);
    totals[TOTAL_CHARGE2] += (double)(charge * charge);
}

/* The same from the mesh's potential, and its slopes by node. A charge's own potential is taken out. */
CAROM_INLINE void mesh_store(const carom_mesh_job *m, const mesh_cell *cell, int i, real charge, vec3 slopes,
                             real potential, double *totals) {
    vec3 field = {0, 0, 0};
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        field = vec3_add_scaled(field, cell->rows[axis], -vec3_along(slopes, axis) * (real)m->size[axis]);
    long_range_store(m, i, charge, field, potential - (real)TWO_OVER_ROOT_PI * m->term.alpha * charge, totals);
}

/* What the passes are called, in their order. The last two are those of a direct sum. */
typedef enum { MESH_SPREAD, MESH_CONVERT, MESH_CONVOLVE, MESH_GATHER, DIRECT_LIST, DIRECT_SUM } carom_mesh_pass;

CAROM_BEGIN_C
/* A pass that sums leaves its totals in the job's: over all ranks, but for the mesh's virial, which each has whole. */
void carom_mesh_run_baseline(carom_device *dev, const carom_mesh_job *job, carom_mesh_pass pass);
void carom_mesh_run_avx2(carom_device *dev, const carom_mesh_job *job, carom_mesh_pass pass);
void carom_mesh_run_gpu(carom_device *dev, const carom_mesh_job *m, carom_mesh_pass pass);
CAROM_END_C

/* The most blocks among which a GPU shares the waves. */
enum { MAX_WAVE_BLOCKS = 4096 };
