/* lattice/collision.h: the collision of a cell, and the viscosity that it has. */
#pragma once

#include "lattice/storage.h"

typedef enum {
    VISCOSITY_CONSTANT,
    VISCOSITY_OF_EDDIES,
    VISCOSITY_OF_STRESS, /* from a table */
    VISCOSITY_OF_CELL,   /* each slot of sparse storage is given its own */
} carom_viscosity_model;

/* A fluid with a yield stress is this stiff where it has not yielded. */
#define MAX_RELAXATION_TIME 1000

/* The table has 1 / tau against the square of the viscous stress, at the floats from 2^-STRESS_OCTAVES to 1 whose low
 * STRESS_SHIFT bits are 0. */
enum { STRESS_OCTAVES = 100, STRESS_SHIFT = 18, STRESS_ENTRIES = (STRESS_OCTAVES << (23 - STRESS_SHIFT)) + 2 };
enum { LEAST_STRESS_BITS = (127 - STRESS_OCTAVES) << 23 };
/* Over tau, it takes the size of the viscous stress to the shear rate. */
#define SHEAR_PER_STRESS 2.1213203435596424

typedef struct {
    real unit;    /* the moments are counted in multiples of this */
    real tau;     /* the relaxation time */
    real kept;    /* of the viscous stress in a collision: 1 - 1 / tau */
    real eddy;    /* 18 sqrt(2) times the unit and the square of Smagorinsky's constant */
    real fastest; /* the square of a momentum beyond which the run is lost */
    carom_viscosity_model model;
    const float *relaxation_rates; /* the table */
    const real *cell_taus;
    real *shear_rates; /* that the collision finds in each slot, in cells and steps */
} carom_collision;

/* For VISCOSITY_OF_CELL. */
CAROM_INLINE carom_collision collision_at(carom_collision rule, size_t slot) {
    rule.tau =
        real_max((real)0.5, rule.cell_taus[slot] < MAX_RELAXATION_TIME ? rule.cell_taus[slot] : MAX_RELAXATION_TIME);
    rule.shear_rates += slot;
    return rule;
}

CAROM_INLINE real stress_trace(int d, const real m[MOMENTS]) { return d == 3 ? m[XX] + m[YY] + m[ZZ] : m[XX] + m[YY]; }

CAROM_INLINE real stress_square(int d, const real m[MOMENTS]) {
    const real diagonal = m[XX] * m[XX] + m[YY] * m[YY] + (d == 3 ? m[ZZ] * m[ZZ] : 0);
    return diagonal + 2 * (m[XY] * m[XY] + (d == 3 ? m[XZ] * m[XZ] + m[YZ] * m[YZ] : 0));
}

CAROM_INLINE void add_to_diagonal(int d, real change, real m[MOMENTS]) {
    m[XX] += change;
    m[YY] += change;
    if (d == 3) m[ZZ] += change;
}

CAROM_INLINE real rate_at_stress(const float *rates, real square) {
    const int32_t above = (int32_t)bits_of_float((float)square) - LEAST_STRESS_BITS, most = STRESS_OCTAVES << 23;
    const int32_t bits = above < 0 ? 0 : above < most ? above : most, entry = bits >> STRESS_SHIFT;
    const float share = (float)(bits & ((1 << STRESS_SHIFT) - 1)) * (1.0F / (1 << STRESS_SHIFT));
    return (real)(rates[entry] + share * (rates[entry + 1] - rates[entry]));
}

/* A generalised Newtonian fluid, for the viscous stress in `m`. Returns the share of that stress to keep. Where the
 * fluid is thick it would ring like a solid, so the trace, which only sound has, is not kept there. */
CAROM_INLINE real model_rheology(int d, carom_viscosity_model model, carom_collision rule, real m[MOMENTS]) {
    const real trace = stress_trace(d, m), mean = trace * (real)(1.0 / d);
    const real square = (stress_square(d, m) - trace * mean) * (rule.unit * rule.unit);
    const real rate =
        model == VISCOSITY_OF_CELL ? real_inverse(rule.tau) : rate_at_stress(rule.relaxation_rates, square);
    if (model == VISCOSITY_OF_CELL)
        *rule.shear_rates = (real)SHEAR_PER_STRESS * rate * real_sqrt(real_max(square, (real)1e-30));
    add_to_diagonal(d, rate < 1 ? -mean : 0, m);
    return 1 - rate;
}

/* Smagorinsky's eddy viscosity, for the viscous stress in `m`. Returns the share of that stress to keep. It does
 * nothing against noise in a smooth stream, so the trace, which only sound has, is kept less. */
CAROM_INLINE real model_eddies(int d, carom_collision rule, real m[MOMENTS]) {
    const real size = real_sqrt(stress_square(d, m));
    const real kept = 1 - 2 * real_inverse(rule.tau + real_sqrt(rule.tau * rule.tau + rule.eddy * size));
    const real min_kept = (real)-0.8;
    add_to_diagonal(d, kept < min_kept ? (min_kept * real_inverse(kept) - 1) * stress_trace(d, m) * (real)(1.0 / d) : 0,
                    m);
    return kept;
}

/* Relaxes the stress and applies the acceleration g, to second order, by Guo's scheme.
 * Returns false if the cell is too fast, or not a number. */
CAROM_INLINE bool collide(int d, carom_viscosity_model model, carom_collision rule, vec3 g, real m[MOMENTS]) {
    /* The cell's velocity is half way through the push. The viscous stress is what the second moments hold beyond the
     * product of that with `arriving` before the collision, and with `leaving` after it. */
    const vec3 j = vec3_add_scaled(momentum_of(d, m), g, (real)0.5), u = vec3_scale(j, rule.unit);
    const vec3 arriving = vec3_add_scaled(j, g, -1), leaving = vec3_add_scaled(j, g, 1);
    if (model != VISCOSITY_CONSTANT) {
        add_product(d, 1, u, vec3_scale(arriving, -1), m);
        const real kept = model == VISCOSITY_OF_EDDIES ? model_eddies(d, rule, m) : model_rheology(d, model, rule, m);
        add_product(d, kept, u, leaving, m);
    } else {
        add_product(d, rule.kept, u, vec3_add_scaled(leaving, arriving, -rule.kept), m);
    }
    add_momentum(d, g, m);
    return j.x * j.x + j.y * j.y + (d == 3 ? j.z * j.z : 0) < rule.fastest;
}

/* Calls a function whose first arguments are d, half, and as constants whether the step is incremental and its model of
 * the viscosity, for dense storage. */
#define WITH_VISCOSITY(d, half, is_incremental, model, function, ...)                                       \
    ((model) == VISCOSITY_CONSTANT    ? function(d, half, is_incremental, VISCOSITY_CONSTANT, __VA_ARGS__)  \
     : (model) == VISCOSITY_OF_EDDIES ? function(d, half, is_incremental, VISCOSITY_OF_EDDIES, __VA_ARGS__) \
                                      : function(d, half, is_incremental, VISCOSITY_OF_STRESS, __VA_ARGS__))
