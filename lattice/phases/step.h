/* lattice/phases/step.h: one step of a fluid of two phases, in dense or sparse storage. docs/droplets.md has the
 * method.
 *
 * The moments are those of one phase, but per unit of the cell's own density. All that is new happens on the links:
 * the two populations on one are scattered by the jump of density between its cells, and the volume that they carry
 * across takes the phases with it. A second pass then finds the interface for the next step. */
#pragma once

#include "lattice/boundary/boundary.h"

/* What a wall does to the phases. */
typedef struct {
    vec3 normal;   /* of a face or a port, into the fluid; 0 for a shape */
    vec3 middle;   /* of its fluid, among the cells of the whole */
    real cosine;   /* of the contact angle */
    real entering; /* the fraction of the second phase in what comes in; negative for that of the cell */
    bool sticks_at_rest;
} carom_wall_phases;

typedef enum {
    PHASES_STEP,
    PHASES_FIND_INTERFACE,
} carom_phases_job;

typedef struct {
    carom_phases_job job;
    carom_lbm_step_args flow;
    carom_boundaries boundaries;
    const carom_wall_phases *walls;
    const carom_cell *places; /* for sparse storage */
    carom_phase_amounts *amounts;
    real *logits;
    real viscosities[2]; /* dynamic ones */
    real mobility;       /* the diffusivity that keeps the interface's profile */
    real steepness;      /* half the slope of the logit that it keeps; or 0, for plain diffusion */
    real drag;           /* unless 0, the share of its speed that a cell loses in a step, while the phases stay put */
} carom_phases_args;

CAROM_BEGIN_C
void carom_phases_cpu_baseline(const carom_phases_args *args, int threads);
void carom_phases_cpu_avx2(const carom_phases_args *args, int threads);
void carom_phases_gpu(carom_device *dev, carom_phases_args args);
CAROM_END_C

/* The constants of a step, in a copy that its stores are seen to leave alone. */
typedef struct {
    carom_collision collision;
    vec3 gravity;
    real density, tension, viscosities[2], mobility, steepness, drag;
} phases_rule;

CAROM_INLINE phases_rule phases_rule_of(const carom_phases_args *a) {
    const phases_rule rule = {.collision = a->flow.collision,
                              .gravity = a->flow.drive->acceleration,
                              .density = a->flow.mixture.density,
                              .tension = a->flow.mixture.tension,
                              .viscosities = {a->viscosities[0], a->viscosities[1]},
                              .mobility = a->mobility,
                              .steepness = a->steepness,
                              .drag = a->drag};
    return rule;
}

#ifdef __CUDACC__
#define IS_GPU_CODE true
#else
#define IS_GPU_CODE false
#endif

/* A cell, as one end of a link. */
typedef struct {
    real fraction, share;
    carom_interface interface;
    vec3 velocity;
} link_end;

CAROM_INLINE link_end link_end_of(real fraction, carom_interface interface, vec3 velocity) {
    const link_end end = {
        .fraction = fraction, .share = mixture_share(fraction), .interface = interface, .velocity = velocity};
    return end;
}

/* What a cell gains in a step, in counts. */
typedef struct {
    int32_t both, second;
} phase_gain;

/* It rounds either sign alike, so what one cell gains the other loses. */
CAROM_INLINE int32_t counts_in(real volume) {
#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
    return __float2int_rn(volume * (real)COUNTS_IN_CELL);
#else
    return (int32_t)(volume * (real)COUNTS_IN_CELL + REAL_FUNCTION(copysign)((real)0.5, volume));
#endif
}

/* The same as vec3_dot, without the terms that a constant direction leaves 0. */
CAROM_INLINE real along_link(vec3 c, vec3 v) {
    return (c.x == 0 ? (real)-0.0 : c.x * v.x) + (c.y == 0 ? (real)-0.0 : c.y * v.y) +
           (c.z == 0 ? (real)-0.0 : c.z * v.z);
}

/* The part of a population at equilibrium that carries momentum along, over its weight. */
CAROM_INLINE real inertial_part(int d, vec3 c, vec3 u) {
    const real along = along_link(c, u);
    return (real)4.5 * along * along - (real)1.5 * (u.x * u.x + u.y * u.y + (d == 3 ? u.z * u.z : 0));
}

/* What the population that comes along `c` from the other cell gains on the way. It is that of a sound wave at a jump
 * of impedance, so it keeps the energy whatever the densities. The pressure and the viscous stress are then continuous,
 * but for the jump that the tension makes. */
CAROM_INLINE real scattered(int d, const phases_rule *rule, vec3 c, real weight, link_end own, link_end other,
                            real arriving, real sent) {
    const real here = mixture_density(rule->density, own.share), there = mixture_density(rule->density, other.share);
    const real stress =
        (arriving + sent) - weight * (inertial_part(d, c, own.velocity) + inertial_part(d, c, other.velocity));
    const real near = own.fraction * (1 - own.fraction) + (real)1e-6,
               far = other.fraction * (1 - other.fraction) + (real)1e-6;
    const real bend = near * own.interface.curvature + far * other.interface.curvature;
    const real jump = 6 * weight * rule->tension * (own.share - other.share) * bend;
    return ((there - here) * stress * (near + far) + jump) * real_inverse((here + there) * (near + far));
}

/* How much of the second phase comes along `c` with a volume of fluid. That has the fraction upstream, carried half a
 * link along the interface's profile. To it is added the flux of the conservative Allen-Cahn equation (Chiu and Lin,
 * J. Comput. Phys. 230, 185, 2011), in a form that keeps a fraction within its bounds and is 0 for that profile. */
CAROM_INLINE real second_across(const phases_rule *rule, vec3 c, real weight, link_end own, link_end other,
                                real volume) {
    const real h = rule->steepness / 2 * (along_link(c, own.interface.normal) + along_link(c, other.interface.normal));
    /* The ratio of these is Padé's approximation to exp(h). */
    const real rising = 1 + h * ((real)0.5 + h * (real)(1.0 / 12)), falling = rising - h;
    const real upstream = volume > 0 ? other.fraction : own.fraction;
    const real second = upstream * (volume > 0 ? rising : falling),
               first = (1 - upstream) * (volume > 0 ? falling : rising);
    const real exchanged =
        other.fraction * (1 - own.fraction) * rising * rising - own.fraction * (1 - other.fraction) * falling * falling;
    const real carried = upstream == 1 ? 1 : second * real_inverse(first + second);
    return volume * carried + 6 * weight * rule->mobility * exchanged;
}

/* Returns what arrives, once it has crossed the link. */
CAROM_INLINE real cross_mixed_link(int d, const phases_rule *rule, vec3 c, real weight, link_end own, link_end other,
                                   real arriving, real sent, phase_gain *gain) {
    /* A GPU gains by leaving it out in the interface's tails, where it is 0. */
    const bool scatters = !IS_GPU_CODE || own.share != other.share;
    const real gained = scatters ? scattered(d, rule, c, weight, own, other, arriving, sent) : 0;
    const real volume = (arriving - sent) + gained;
    gain->both += counts_in(volume);
    gain->second += counts_in(second_across(rule, c, weight, own, other, volume));
    return arriving + gained;
}

CAROM_INLINE phase_gain gain_of_pure(int d, real fraction, const real arrived[DIRECTIONS],
                                     const real sent[DIRECTIONS]) {
    phase_gain gain = {.both = 0, .second = 0};
    UNROLLED
    for (int i = 1; i < directions_in(d); i++) gain.both += counts_in(arrived[i] - sent[direction_opposite(i)]);
    gain.second = fraction > 0 ? gain.both : 0;
    return gain;
}

/* An interface makes jets and eddies as small as a cell, however well `speed` was chosen. So the viscosity is at least
 * Smagorinsky's with a constant of 0.15, which a resolved flow never meets. This is as `eddy` in carom_collision. */
#define LEAST_EDDY (18 * 1.4142135623730951 * 0.15 * 0.15)

/* Layers that slide over each other resist in series, and those that are stretched in parallel. So the shear across the
 * interface has the harmonic mean of the viscosities, and the other stresses have the arithmetic one. The trace, which
 * only sound has, is not kept. */
CAROM_INLINE bool collide_mixture(int d, bool is_mixed, bool has_eddies, const phases_rule *rule, link_end own,
                                  real m[MOMENTS]) {
    const real *mu = rule->viscosities, per_density = real_inverse(mixture_density(rule->density, own.share));
    const vec3 u = vec3_add_scaled(momentum_of(d, m), rule->gravity, (real)0.5);
    real stress[MOMENTS];
    UNROLLED
    for (int k = 0; k < MOMENTS; k++) stress[k] = k < moments_in(d) ? m[k] : 0;
    add_product(d, 1, u, vec3_add_scaled(rule->gravity, u, -1), stress);
    const real tau = (real)0.5 + 3 * (mu[0] * (1 - own.share) + mu[1] * own.share) * per_density;
    const real size = has_eddies ? real_rough_sqrt(stress_square(d, stress)) : 0;
    const real of_eddies = (real_sqrt(tau * tau + rule->collision.eddy * size) - tau) / 2;
    const real least = (real)0.25 + real_rough_sqrt((real)0.0625 + (real)(LEAST_EDDY / 4) * size);
    carom_collision mixed = rule->collision;
    mixed.unit = 1;
    mixed.kept = 1 - real_inverse(real_max(least, tau + of_eddies));
    const bool is_sound = collide(d, VISCOSITY_CONSTANT, mixed, rule->gravity, m);
    add_to_diagonal(d, -mixed.kept * stress_trace(d, stress) * (real)(1.0 / d), m);
    add_momentum(d, vec3_scale(u, -rule->drag), m);
    if (!is_mixed) return is_sound;
    const real in_series = mu[0] * mu[1] * real_inverse(mu[1] * (1 - own.share) + mu[0] * own.share);
    const real kept_of_shear = 1 - real_inverse(real_max(least, (real)0.5 + 3 * in_series * per_density + of_eddies));
    const vec3 n = own.interface.normal, traction = tensor_times(d, stress, n);
    const vec3 shear = vec3_add_scaled(vec3_scale(traction, vec3_dot(n, n)), n, -vec3_dot(n, traction));
    add_product(d, 1, vec3_scale(n, 2 * (kept_of_shear - mixed.kept)), shear, m);
    return is_sound;
}

/* Returns false if the cell has been squeezed or emptied past what its counts can hold. */
CAROM_INLINE bool keep_gain(const carom_phases_args *a, size_t slot, bool is_mixed, phase_gain gain) {
    if (a->drag > 0) return true;
    carom_phase_amounts amounts = a->amounts[slot];
    amounts.first = (int32_t)((uint32_t)amounts.first + (uint32_t)gain.both - (uint32_t)gain.second);
    amounts.second = (int32_t)((uint32_t)amounts.second + (uint32_t)gain.second);
    a->amounts[slot] = amounts;
    if (is_mixed) a->logits[slot] = logit_of(amounts);
    const real total = ((real)amounts.first + (real)amounts.second) * (real)(1 / COUNTS_IN_CELL);
    return total > 0 && total < 12;
}

CAROM_INLINE void keep_interface(const carom_phases_args *a, size_t slot, real logit, carom_interface found) {
    a->flow.mixture.interfaces[slot] = found;
    a->flow.mixture.fractions[slot].value = fraction_of(a->amounts[slot], logit);
}

/* For a pure cell among pure neighbours, which most often was one before. */
CAROM_INLINE void keep_no_interface(const carom_phases_args *a, size_t slot, real logit) {
    const carom_interface none = {.normal = {0, 0, 0}, .curvature = 0};
    if (interface_is_near(a->flow.mixture.interfaces[slot].curvature)) keep_interface(a, slot, logit, none);
}

CAROM_INLINE link_end load_link_end(int d, const carom_phases_args *a, carom_cell at) {
    const size_t slot = cell_slot(&a->flow.cells, at);
    return link_end_of(a->flow.mixture.fractions[slot].value, a->flow.mixture.interfaces[slot],
                       load_momentum(d, false, a->flow.from + cell_offset(d, false, &a->flow.cells, at)));
}
