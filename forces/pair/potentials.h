/* forces/pair/potentials.h: the pair potentials, for one pair and without a branch. */
#pragma once

#include "core/random.h"
#include "forces/pair/lj.h"
#include "forces/pair/tabulated.h"

#include <string.h>

/* A row is a potential with a function name_evaluate below, its cases in forces/pair/pairs.c, and its keys in
 * integrators/keys/pairs.c. */
#define CAROM_RADIAL_POTENTIALS(X) X(YUKAWA, yukawa) X(MORSE, morse) X(DPD, dpd) X(FORMULA, formula)
#define CAROM_ALL_POTENTIALS(X) X(LJ, lj) X(WCA, wca) CAROM_RADIAL_POTENTIALS(X) X(TABLE, table)

#define POTENTIAL_ENUMERATOR(NAME, name) CAROM_##NAME,
typedef enum { CAROM_ALL_POTENTIALS(POTENTIAL_ENUMERATOR) } carom_potential;
#define PLUS_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { CAROM_POTENTIALS = CAROM_ALL_POTENTIALS(PLUS_ONE) };

/* That whose kernel it runs. */
static inline carom_potential potential_family(carom_potential potential) {
    return potential == CAROM_WCA ? CAROM_LJ : potential == CAROM_TABLE ? CAROM_FORMULA : potential;
}

typedef enum { CAROM_SHIFT_NONE, CAROM_SHIFT_ENERGY, CAROM_SHIFT_FORCE } carom_shift;

typedef struct {
    carom_potential potential;
    carom_shift shift;
    int between[2];
    double epsilon, sigma, cutoff; /* WCA has a cutoff of its own */
    bool tail;
    double kappa, depth, alpha, r0, a, gamma, temperature;
    const carom_tabulated *tabulated; /* of a formula or a table */
    int form;                         /* in place of that, of a compiled formula: see forces/formulas.h */
    bool is_lopsided;                 /* it tells the first type from the second, and the next form has them swapped */
    bool uses_diameters;
    double typical_energy;
    int excluded; /* a bit for each kind of path, with that of scaled 1-4 pairs */
    double scale_14;
} carom_pair_def;

/* Of one potential between two types. See carom_pair_coefficients for a, b and c; those of a table are r_min, the
 * offset, and the force below r_min. */
typedef struct CAROM_ALIGNED {
    real a, b, c, cutoff2;
    real force_shift, energy_shift;
    real inverse_cutoff;
    int excluded;                    /* the marks of the entries that it leaves out */
    int bits, first_knot, last_knot; /* of a table */
    int knot_of_key;                 /* added to a key, gives its knot */
} carom_pair_term;

CAROM_INLINE carom_lj term_as_lj(const carom_pair_term *term) {
    const carom_lj lj = {.sigma2 = term->a,
                         .epsilon24 = term->b,
                         .cutoff2 = term->cutoff2,
                         .force_shift = term->force_shift,
                         .energy_shift = term->energy_shift};
    return lj;
}

/* An interval of a table: the force as a cubic in t, and apart from it what only the energy needs. */
typedef struct CAROM_ALIGNED {
    real c0, c1, c2, c3;
} carom_knot;

typedef struct {
    real energy, step;
} carom_knot_energy;

typedef struct {
    const carom_knot *force;
    const carom_knot_energy *energy;
} carom_knots;

#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
CAROM_INLINE real real_exp(real x) { return __expf(x); }
#elif defined(CAROM_DOUBLE)
CAROM_INLINE real real_exp(real x) { return exp(x); }
#else
/* The C library's expf would keep a loop from being vectorised. This one is good to two units in the last place. */
CAROM_INLINE real real_exp(real x) {
    x = real_min(real_max(x, -87), 88);
    const int32_t biased = (int32_t)(x * 1.44269504F + 127.5F), bits = biased << 23;
    const real whole = (real)(biased - 127), s = (x - whole * 0.693359375F) + whole * 2.12194440e-4F;
    const real high = 1.0F / 24 + s * (1.0F / 120 + s * (1.0F / 720 + s * (1.0F / 5040)));
    real power;
    memcpy(&power, &bits, sizeof power);
    return power * (1 + s * (1 + s * (0.5F + s * (1.0F / 6 + s * high))));
}
#endif

/* -U'(r) and U(r). */
typedef struct {
    real force, energy;
} radial_result;

typedef struct {
    real r, inverse_r;
    carom_knots knots;
    bool measures;
} radial_args;

CAROM_INLINE radial_result yukawa_evaluate(const carom_pair_term *term, radial_args at) {
    const real energy = term->a * real_exp(-term->b * at.r) * at.inverse_r;
    const radial_result result = {.force = energy * (term->b + at.inverse_r), .energy = energy};
    return result;
}

CAROM_INLINE radial_result morse_evaluate(const carom_pair_term *term, radial_args at) {
    const real e = real_exp(term->b * (term->c - at.r));
    const radial_result result = {.force = 2 * term->a * term->b * e * (e - 1), .energy = term->a * e * (e - 2)};
    return result;
}

CAROM_INLINE radial_result dpd_evaluate(const carom_pair_term *term, radial_args at) {
    const real w = 1 - at.r * term->inverse_cutoff;
    const radial_result result = {.force = term->a * w, .energy = term->a * w * w * real_sqrt(term->cutoff2) / 2};
    return result;
}

typedef struct {
    int knot;
    real t;
} tabulated_place;

/* See forces/pair/tabulated.h. */
CAROM_INLINE tabulated_place tabulated_locate(const carom_pair_term *term, real r) {
#ifdef CAROM_DOUBLE
    typedef uint64_t word;
    enum { MANTISSA = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 };
#else
    typedef uint32_t word;
    enum { MANTISSA = FLT_MANT_DIG - 1, BIAS = FLT_MAX_EXP - 1 };
#endif
    const real x = r + term->b;
    word bits;
    memcpy(&bits, &x, sizeof bits);
    const int knot = (int)(bits >> (MANTISSA - term->bits)) + term->knot_of_key;
    const word within = (bits << term->bits & (((word)1 << MANTISSA) - 1)) | (word)BIAS << MANTISSA;
    const int not_below = knot < term->first_knot ? term->first_knot : knot;
    tabulated_place place = {.knot = not_below > term->last_knot ? term->last_knot : not_below, .t = 0};
    memcpy(&place.t, &within, sizeof place.t);
    place.t -= 1;
    return place;
}

CAROM_INLINE real knot_force(carom_knot k, real t) { return k.c0 + t * (k.c1 + t * (k.c2 + t * k.c3)); }

CAROM_INLINE radial_result formula_evaluate(const carom_pair_term *term, radial_args at) {
    const real r = at.r;
    const carom_knots knots = at.knots;
    const tabulated_place place = tabulated_locate(term, real_max(r, term->a));
#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
    const float4 loaded = __ldg((const float4 *)knots.force + place.knot);
    const carom_knot k = {.c0 = loaded.x, .c1 = loaded.y, .c2 = loaded.z, .c3 = loaded.w};
#else
    const carom_knot *all = knots.force;
    const carom_knot k = {
        .c0 = all[place.knot].c0, .c1 = all[place.knot].c1, .c2 = all[place.knot].c2, .c3 = all[place.knot].c3};
#endif
    const real t = place.t, force = knot_force(k, t);
    radial_result result = {.force = r < term->a ? term->c : force, .energy = 0};
    if (!at.measures) return result;
    const real work = t * (k.c0 + t * (k.c1 / 2 + t * (k.c2 * (real)(1.0 / 3) + t * k.c3 / 4)));
    result.energy = knots.energy[place.knot].energy - knots.energy[place.knot].step * work +
                    (r < term->a ? term->c * (term->a - r) : 0);
    return result;
}

/* Kernels pass the family of the potential, and `measures`, as constants. */
CAROM_INLINE pair_result term_evaluate(carom_potential potential, const carom_pair_term *term, carom_knots knots,
                                       real r2, bool is_pair, bool measures) {
    if (potential == CAROM_LJ) return lj_evaluate(term_as_lj(term), r2, is_pair, true);
    const bool acts = is_pair & (r2 < term->cutoff2);
    /* Soft particles may lie on top of each other, and then push in no direction. */
    const real inverse_r = real_inverse_sqrt(real_max(r2, REAL_TINY)), r = r2 * inverse_r;
    const radial_args at = {.r = r, .inverse_r = inverse_r, .knots = knots, .measures = measures};
    radial_result radial = {0, 0};
#define EVALUATE(NAME, name) \
    if (potential == CAROM_##NAME) radial = name##_evaluate(term, at);
    CAROM_RADIAL_POTENTIALS(EVALUATE)
#undef EVALUATE
    const real force_over_r = (radial.force - term->force_shift) * inverse_r;
    const real energy = radial.energy - term->energy_shift + term->force_shift * r;
    const pair_result result = {.force_over_r = acts ? force_over_r : 0, .energy = acts ? energy : 0};
    return result;
}

CAROM_BEGIN_C

/* -U'(r) and U(r) before any shift, in double precision. Not for a table. */
void carom_potential_at(carom_potential family, const double abc[3], double r, double *energy, double *force);

CAROM_END_C

/* The two forces of the DPD thermostat (Groot and Warren, J. Chem. Phys. 107, 4423), each over r. */
typedef struct {
    real friction, noise;
} dpd_result;

/* `parting` is the relative velocity times the separation. Both particles of a pair draw the same `word`. */
CAROM_INLINE dpd_result dpd_thermostat(const carom_pair_term *term, real r2, real parting, uint32_t word) {
    const real inverse_r = real_inverse_sqrt(real_max(r2, REAL_TINY)), w = 1 - r2 * inverse_r * term->inverse_cutoff;
    /* Uniform noise of unit variance serves as well as Gaussian (Duenweg and Paul, Int. J. Mod. Phys. C 2, 817). */
    const real noise = ((real)(int32_t)word + (real)0.5) * (real)(1.7320508075688772 * 0x1p-31);
    const dpd_result result = {.friction = -term->b * w * w * (parting * inverse_r) * inverse_r,
                               .noise = term->c * w * noise * inverse_r};
    return result;
}
