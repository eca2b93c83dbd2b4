/* lattice/phases/interface.h: the diffuse interface between two phases, and its normal and curvature, in cells.
 *
 * A cell holds an amount of each phase, in whole counts, so that no small flux is lost. At a distance s into the
 * second phase, that is a fraction 1 / (1 + exp(-s / INTERFACE_THICKNESS)) of the two. The logit of the fraction is
 * thus a distance, whose differences give the geometry far better than the fraction's would (Jain, J. Comput. Phys.
 * 469, 111529, 2022). */
#pragma once

#include "core/grid/mixture.h"
#include "core/grid/scalar_field.h"
#include "lattice/moments.h"

/* A thinner one catches on the cells, and a thicker one puts more of a drop outside its middle. */
#define INTERFACE_THICKNESS 0.7
/* Beyond this logit a cell counts as pure. Its trace of the other phase, under a millionth, stays where it is. */
#define PURE_LOGIT 14
#define COUNTS_IN_CELL 0x1p27

typedef struct __attribute__((aligned(8))) {
    int32_t first, second;
} carom_phase_amounts;

/* All of it is 0 where the cell and its neighbours are pure. Elsewhere the curvature is never quite 0. */
typedef struct CAROM_ALIGNED {
    vec3 normal;    /* into the second phase */
    real curvature; /* of the middle of the interface; positive for a drop of the second phase */
} carom_interface;

/* What the flow needs to know of the phases, in the units of the lattice and of the first phase's density. */
typedef struct {
    carom_scalar_cell *fractions; /* at each cell_slot, as is the next. NULL if the fluid has one phase */
    carom_interface *interfaces;
    real density; /* of the second phase */
    real tension;
} carom_mixture;

CAROM_INLINE real density_in_slot(const carom_mixture *mixture, size_t slot) {
    return mixture_density(mixture->density, mixture_share(mixture->fractions[slot].value));
}

CAROM_INLINE real density_of_cell(const carom_mixture *mixture, const carom_cells *cells, carom_cell at) {
    return mixture->fractions ? density_in_slot(mixture, cell_slot(cells, at)) : 1;
}

CAROM_INLINE bool interface_is_near(real curvature) { return curvature != 0; }

CAROM_INLINE real logit_of(carom_phase_amounts amounts) {
    const real odds = real_max(1, (real)amounts.second) * real_inverse(real_max(1, (real)amounts.first));
    return real_max(-PURE_LOGIT, real_min(PURE_LOGIT, REAL_FUNCTION(log)(odds)));
}

CAROM_INLINE real fraction_of(carom_phase_amounts amounts, real logit) {
    const real mixed = (real)amounts.second / real_max(1, (real)amounts.first + (real)amounts.second);
    return logit <= -PURE_LOGIT ? 0 : logit >= PURE_LOGIT ? 1 : mixed;
}

/* `rises` has the logit of the neighbour in each direction, less the cell's own. Weighted, their moments are the
 * gradient over 3 and the Hessian over 9. */
CAROM_INLINE void differentiate(int d, const real rises[DIRECTIONS], real m[MOMENTS]) {
    real weighted[DIRECTIONS] = {0};
    UNROLLED
    for (int i = 1; i < directions_in(d); i++) weighted[i] = direction_weight(d, direction_vector(i)) * rises[i];
    contract(d, weighted, m);
}

/* For a symmetric tensor in the second moments. */
CAROM_INLINE vec3 tensor_times(int d, const real m[MOMENTS], vec3 v) {
    if (d == 2) return vec3_of(m[XX] * v.x + m[XY] * v.y, m[XY] * v.x + m[YY] * v.y, 0);
    return vec3_of(m[XX] * v.x + m[XY] * v.y + m[XZ] * v.z, m[XY] * v.x + m[YY] * v.y + m[YZ] * v.z,
                   m[XZ] * v.x + m[YZ] * v.y + m[ZZ] * v.z);
}

/* The product of the tensor's principal values across a unit vector. */
CAROM_INLINE real determinant_across(const real m[MOMENTS], vec3 n) {
    const real adjugate[MOMENTS] = {0,
                                    0,
                                    0,
                                    m[YY] * m[ZZ] - m[YZ] * m[YZ],
                                    m[XX] * m[ZZ] - m[XZ] * m[XZ],
                                    m[XZ] * m[YZ] - m[XY] * m[ZZ],
                                    0,
                                    m[XX] * m[YY] - m[XY] * m[XY],
                                    m[XY] * m[YZ] - m[XZ] * m[YY],
                                    m[XY] * m[XZ] - m[XX] * m[YZ]};
    return vec3_dot(n, tensor_times(3, adjugate, n));
}

/* The level through the cell is parallel to the interface, whose curvature follows from its mean and Gaussian ones.
 * That is then the same all through the interface's thickness, so that a pressure can balance it exactly. The normal
 * fades where the logit is flat, as in the middle of a film. */
CAROM_INLINE carom_interface interface_from(int d, real logit, const real rises[DIRECTIONS]) {
    const real least_slope = (real)(0.25 / INTERFACE_THICKNESS), farthest = 3;
    real m[MOMENTS] = {0};
    differentiate(d, rises, m);
    const vec3 gradient = vec3_scale(momentum_of(d, m), 3);
    const real per_slope = real_inverse_sqrt(real_max(vec3_dot(gradient, gradient), least_slope * least_slope));
    const vec3 n = vec3_scale(gradient, per_slope);
    const real trace = m[XX] + m[YY] + (d == 3 ? m[ZZ] : 0), scale = 9 * per_slope;
    const real mean = scale * (vec3_dot(n, tensor_times(d, m, n)) - trace);
    const real gaussian = d == 3 ? scale * scale * determinant_across(m, n) : 0;
    const real depth = real_max(-farthest, real_min(farthest, logit * per_slope));
    const real curvature =
        (mean + 2 * depth * gaussian) * real_inverse(real_max((real)0.5, 1 + depth * (mean + depth * gaussian)));
    const carom_interface found = {.normal = n,
                                   .curvature = curvature == 0 ? (real)1e-20 : real_max(-1, real_min(1, curvature))};
    return found;
}

/* The pull of the interface in a cell on a piece of wall, whose area times its normal into the fluid is given. */
CAROM_INLINE vec3 capillary_pull(const carom_mixture *mixture, size_t slot, vec3 area) {
    const real fraction = mixture->fractions[slot].value;
    const vec3 n = mixture->interfaces[slot].normal;
    return vec3_scale(vec3_add_scaled(area, n, -vec3_dot(n, area)),
                      mixture->tension * fraction * (1 - fraction) * (real)(1 / INTERFACE_THICKNESS));
}
