/* forces/pair/coulomb.h: the Coulomb force as Ewald split it. The part erfc(alpha r) / r is summed with the other pair
 * forces; the rest is in forces/coulomb. */
#pragma once

#include "core/particles/particles.h"
#include "core/particles/types.h"
#include "forces/pair/potentials.h"

/* In the scene's units. */
typedef struct {
    double strength, accuracy, scale_14;
    int excluded;                   /* a bit for each kind of path, with that of scaled 1-4 pairs */
    double spacing, largest_charge; /* at the start, for the kernels' units */
    /* The engine fills in the rest. A direct sum has no cutoff, as none of it is left to the neighbour list. */
    double alpha, cutoff;
    double charge_unit; /* a power of two above all charges */
    carom_type_set charged;
} carom_coulomb_def;

static inline bool coulomb_acts(const carom_coulomb_def *def) { return def->strength > 0; }

/* A site is a position whose tag holds the charge above the type, so that a neighbour is still one load. */
#define SITE_FULL_CHARGE (2 * (double)COORD_QUARTER)

/* In the kernels' units, with charges in the charge unit. */
typedef struct {
    carom_pos_type *sites; /* NULL unless it is summed over the neighbour list */
    real strength, alpha, cutoff2;
    int excluded;             /* as in carom_pair_term */
    coord type_mask;          /* the low bits of a tag, no more than the types need */
    double quanta_per_charge; /* a quantum is the bit above those */
} carom_coulomb_term;

CAROM_INLINE coord coulomb_charge_bits(const carom_coulomb_term *term, const carom_particles *p, int i) {
    return (coord)llrint(particle_charge(p, i) * term->quanta_per_charge) * (term->type_mask + 1);
}

/* In units of 1 / SITE_FULL_CHARGE. */
CAROM_INLINE real site_charge(const carom_coulomb_term *term, coord tag) {
    return (real)(coord_delta)(tag & ~term->type_mask);
}

/* Every part of the sum sees a charge as a site holds it. */
CAROM_INLINE real coulomb_charge(const carom_coulomb_term *term, const carom_particles *p, int i) {
    return site_charge(term, coulomb_charge_bits(term, p, i)) * (real)(1 / SITE_FULL_CHARGE);
}

CAROM_INLINE carom_pos_type coulomb_site(const carom_coulomb_term *term, const carom_particles *p, int i,
                                         coord absorbed_tag) {
    carom_pos_type site = pos_load(p->pos + i);
    site.tag = (site.tag & term->type_mask) | (site.tag == absorbed_tag ? 0 : coulomb_charge_bits(term, p, i));
    return site;
}

/* What to multiply the site_charge of a particle's neighbours by. */
CAROM_INLINE real site_strength(const carom_coulomb_term *term, coord tag) {
    return site_charge(term, tag) * (real)(1 / SITE_FULL_CHARGE) * term->strength * (real)(1 / SITE_FULL_CHARGE);
}

#define TWO_OVER_ROOT_PI 1.1283791670955126

/* exp(x^2) erfc(x) at x = alpha r. In single precision it is Abramowitz and Stegun's 7.1.26, with which erfc is good to
 * 1.5e-7. */
CAROM_INLINE real scaled_erfc(real alpha, real r) {
#ifdef CAROM_DOUBLE
    return erfc(alpha * r) * exp(alpha * r * alpha * r);
#else
    const real t = real_inverse(1 + 0.3275911F * alpha * r);
    return t * (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
#endif
}

/* `product` is the strength times both charges. */
CAROM_INLINE pair_result coulomb_evaluate(const carom_coulomb_term *term, real product, real r2, bool is_pair) {
    const bool acts = is_pair & (r2 < term->cutoff2) & (product != 0);
    const real inverse = real_inverse_sqrt(r2), inverse_r = acts ? inverse : 0, alpha = term->alpha;
    const real damped = product * real_exp(-alpha * alpha * r2),
               screened = scaled_erfc(alpha, r2 * inverse_r) * inverse_r;
    const pair_result result = {.force_over_r =
                                    damped * (inverse_r * inverse_r) * (screened + (real)TWO_OVER_ROOT_PI * alpha),
                                .energy = damped * screened};
    return result;
}

/* Of scale / r, less what the long-range sum gives the pair: erf(alpha r) / r, or in a direct sum all of 1 / r. */
CAROM_INLINE pair_result coulomb_less_long_range(const carom_coulomb_term *term, real r2, real scale) {
    const real inverse_r = r2 > 0 ? real_inverse_sqrt(r2) : 0, inverse_r3 = inverse_r * inverse_r * inverse_r;
    const real a = term->alpha, x = a * r2 * inverse_r, x2 = x * x, peak = (real)TWO_OVER_ROOT_PI * a;
    pair_result smooth = {.force_over_r = inverse_r3, .energy = inverse_r};
    if (a > 0 && x2 * x2 * x2 * x2 < 64 * REAL_EPSILON) {
        smooth.force_over_r = peak * a * a * ((real)2 / 3 - x2 * ((real)2 / 5 - x2 * ((real)1 / 7 - x2 / 27)));
        smooth.energy = peak * (1 - x2 * ((real)1 / 3 - x2 * ((real)1 / 10 - x2 / 42)));
    } else if (a > 0) {
        smooth.energy = REAL_FUNCTION(erf)(x) * inverse_r;
        smooth.force_over_r = (smooth.energy - peak * REAL_FUNCTION(exp)(-x2)) * inverse_r * inverse_r;
    }
    const pair_result result = {.force_over_r = (scale != 0 ? scale * inverse_r3 : 0) - smooth.force_over_r,
                                .energy = scale * inverse_r - smooth.energy};
    return result;
}
