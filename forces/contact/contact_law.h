/* forces/contact/contact_law.h: the force and torque of one contact between grains, without a branch.
 * Along the normal it is a spring and a dashpot that never pull (Hertz's with the damping of Tsuji et al., Powder
 * Technol. 71, 239, or Hooke's). Sliding and rolling each have a spring, a dashpot and a slider (Luding, Granular
 * Matter 10, 235). The unit of time is the step: a velocity is how far something moves in one. */
#pragma once

#include "forces/contact/cohesion.h"

typedef struct CAROM_ALIGNED {
    real normal, tangential; /* stiffnesses; for Hertz, over the root of the reduced radius times the overlap */
    real damping;            /* over the root of mass times stiffness */
    real friction, rolling_friction;
    real is_hertz;
} carom_contact_term;

/* What a full contact has besides. */
typedef struct CAROM_ALIGNED {
    carom_cohesion cohesion;
    real twisting_friction;
} carom_contact_extra;

/* Each has all of the one before. Kernels pass it as a constant. A full contact may cohere, and resist twisting. */
typedef enum { CONTACT_SLIDES, CONTACT_ROLLS, CONTACT_FULL } carom_contact_form;

/* As one of its two bodies has it. Relative quantities are its own less the other's. */
typedef struct {
    vec3 normal; /* toward this body */
    real overlap, arm;
    real radius, mass; /* reduced */
    vec3 slip;         /* the relative velocity of the surfaces */
    vec3 turn;         /* the relative spin */
    real twist;        /* the mean spin about the normal */
    real gap;          /* between surfaces that do not overlap */
    vec3 swing;        /* how the normal has changed in the last step */
} contact_state;

typedef struct {
    vec3 force, torque, shear, roll;
    real energy;
    real holds; /* 1, or 0 across a gap that nothing bridges */
} contact_result;

/* Never above 1. */
CAROM_INLINE real share_within(vec3 force, real cap) {
    return 1 - positive_part(1 - cap * real_inverse_sqrt(vec3_dot(force, force) + REAL_TINY));
}

/* Turns a spring with its contact, and stretches it. Its length is restored by a series, which leaves it to the bit
 * in a contact at rest, where a rounded square root would make it creep. */
CAROM_INLINE vec3 spring_follow(vec3 spring, const contact_state *c, real kept, vec3 step) {
    const real along = vec3_dot(spring, c->normal);
    const real lost = along * along * real_inverse(vec3_dot(spring, spring) + REAL_TINY) - c->twist * c->twist;
    const vec3 turned =
        vec3_add_scaled(vec3_add_scaled(spring, c->normal, -along), vec3_cross(c->normal, spring), c->twist);
    return vec3_add_scaled(step, turned, kept * (1 + lost / 2));
}

/* The spring slips by itself, and the dashpot acts only within the cap, so that neither can give energy. */
CAROM_INLINE vec3 slider_force(vec3 *spring, vec3 step, real stiffness, real damping, real cap) {
    *spring = vec3_scale(*spring, share_within(vec3_scale(*spring, stiffness), cap));
    const vec3 force = vec3_add_scaled(vec3_scale(*spring, -stiffness), step, -damping);
    return vec3_scale(force, share_within(force, cap));
}

/* What acts along the normal. */
typedef struct {
    real root;  /* the factor on the stiffnesses: for Hertz, the radius of the contact */
    real force; /* it repels if positive */
    real load;  /* of which friction takes its share */
    real kept;  /* of a spring's length */
    real energy, holds;
} contact_normal;

/* A contact that began within the last step has closed by only its overlap. */
CAROM_INLINE real closing_of(const contact_state *c, real parting) {
    return -parting - positive_part(-parting - c->overlap);
}

CAROM_INLINE contact_normal normal_of_dry(carom_contact_term term, const contact_state *c, real parting) {
    const real root = term.is_hertz * real_rough_sqrt(c->radius * c->overlap) + (1 - term.is_hertz);
    const real stiffness = term.normal * root, closed = closing_of(c, parting);
    const real pressing =
        positive_part(stiffness * c->overlap + term.damping * real_rough_sqrt(c->mass * stiffness) * closed);
    /* A stiffening spring keeps its force, and a softening one its length; either other way would make energy
     * (Thornton et al., Powder Technol. 233, 30). */
    const contact_normal n = {
        .root = root,
        .force = pressing,
        .load = pressing,
        .kept = real_sqrt(positive_part(1 - term.is_hertz * positive_part(closed) * real_inverse(c->overlap))),
        .energy = ((real)0.5 - (real)0.1 * term.is_hertz) * stiffness * c->overlap * c->overlap,
        .holds = 1};
    return n;
}

CAROM_INLINE real either(real share, real first, real second) { return share * first + (1 - share) * second; }

/* Cohesion begins as surfaces touch, and `held` is 1 from then on. A dashpot never adds to the pull at its strongest.
 */
CAROM_INLINE contact_normal normal_of_cohesive(carom_contact_term term, carom_cohesion cohesion, const contact_state *c,
                                               real parting, real held) {
    const contact_normal dry = normal_of_dry(term, c, parting);
    const real touches = 1 - unit_step(c->gap), is_jkr = unit_step(cohesion.pull_off);
    contact_normal n = dry;
    if (MAY_BE_NEEDED(is_jkr < 1)) {
        const liquid_bridge bridge = liquid_bridge_of(cohesion, c->radius, c->overlap, c->gap);
        n.holds = touches + (1 - touches) * held * unit_step(cohesion.rupture - c->gap);
        n.force = dry.force - bridge.pull;
        n.energy = dry.energy + bridge.energy;
    }
    if (!MAY_BE_NEEDED(is_jkr > 0)) return n;
    const jkr_neck neck = jkr_neck_of(cohesion, c->radius, c->overlap - c->gap);
    const real closed = either(held, -parting, closing_of(c, parting));
    const real load = positive_part(neck.force + neck.pull_off +
                                    term.damping * real_rough_sqrt(c->mass * term.normal * neck.radius) * closed);
    const contact_normal mixed = {
        .root = either(is_jkr, neck.radius, n.root),
        .force = either(is_jkr, load - neck.pull_off, n.force),
        .load = either(is_jkr, load + neck.pull_off, n.load),
        .kept = either(is_jkr, real_sqrt(positive_part(1 - positive_part(closed) * real_inverse(neck.depth))), n.kept),
        .energy = either(is_jkr, neck.energy, n.energy),
        .holds = either(is_jkr, touches + (1 - touches) * held * neck.is_whole, n.holds)};
    return mixed;
}

/* What a contact remembers. The part of `roll` along the normal is the spring against twisting. */
typedef struct {
    vec3 shear, roll;
    real held; /* 1 if it was there at the last step, else 0 */
} contact_memory;

CAROM_INLINE contact_result contact_respond(carom_contact_term term, carom_contact_extra extra, const contact_state *c,
                                            contact_memory memory, carom_contact_form form) {
    /* A sphere's surface yields to a tangential force as 2/7 of its mass would. */
    const real sliding_mass = (real)(2.0 / 7);
    const real parting = vec3_dot(c->slip, c->normal);
    const contact_normal n = form == CONTACT_FULL ? normal_of_cohesive(term, extra.cohesion, c, parting, memory.held)
                                                  : normal_of_dry(term, c, parting);
    const real shearing = term.tangential * n.root;
    const real drag = term.damping * real_rough_sqrt(sliding_mass * c->mass * shearing);
    const vec3 slide = vec3_add_scaled(c->slip, c->normal, -parting);
    contact_result result = {.force = {0, 0, 0},
                             .torque = {0, 0, 0},
                             .shear = spring_follow(memory.shear, c, n.kept, slide),
                             .roll = {0, 0, 0},
                             .energy = 0,
                             .holds = n.holds};
    const vec3 friction = slider_force(&result.shear, slide, shearing, drag, term.friction * n.load);
    result.force = vec3_add_scaled(friction, c->normal, n.force);
    result.torque = vec3_scale(vec3_cross(c->normal, friction), -c->arm);
    vec3 twisted = {0, 0, 0};
    if (form == CONTACT_FULL) {
        const vec3 last_normal = vec3_add_scaled(c->normal, c->swing, -1);
        const real wound = vec3_dot(memory.roll, last_normal) * unit_step(extra.twisting_friction);
        const vec3 step = vec3_scale(c->normal, c->radius * vec3_dot(c->turn, c->normal));
        memory.roll = vec3_add_scaled(memory.roll, last_normal, -wound);
        twisted = vec3_add_scaled(step, c->normal, wound * n.kept);
        const vec3 resistance = slider_force(&twisted, step, shearing, drag, extra.twisting_friction * n.load);
        result.torque = vec3_add_scaled(result.torque, resistance, c->radius);
    }
    if (form != CONTACT_SLIDES) {
        const vec3 rolled = vec3_scale(vec3_cross(c->turn, c->normal), c->radius);
        result.roll = spring_follow(memory.roll, c, n.kept, rolled);
        const vec3 resistance = slider_force(&result.roll, rolled, shearing, drag, term.rolling_friction * n.load);
        result.torque = vec3_add_scaled(result.torque, vec3_cross(c->normal, resistance), c->radius);
    }
    if (form == CONTACT_FULL) result.roll = vec3_add_scaled(result.roll, twisted, 1);
    result.energy =
        n.energy + shearing * (vec3_dot(result.shear, result.shear) + vec3_dot(result.roll, result.roll)) / 2;
    if (form != CONTACT_FULL) return result;
    result.force = vec3_scale(result.force, n.holds);
    result.torque = vec3_scale(result.torque, n.holds);
    result.energy *= n.holds;
    return result;
}

/* One of two grains. A fixed one has an inverse mass of 0. */
typedef struct {
    vec3 velocity, spin;
    real radius, inverse_mass;
} contact_grain;

/* `d` runs from the other grain to this one. Their arms meet, so angular momentum is kept. `shear` is the strain of a
 * step, by whose flow the velocities fall short. */
CAROM_INLINE contact_state contact_between(contact_grain me, contact_grain other, vec3 d, real shear) {
    const real r2 = vec3_dot(d, d) + REAL_TINY, r = real_sqrt(r2), radii = me.radius + other.radius;
    const real overlap = positive_part(radii - r) + REAL_EPSILON * REAL_EPSILON;
    const real inverse_masses = me.inverse_mass + other.inverse_mass;
    const real arm = me.radius - overlap / 2;
    const real mass = inverse_masses * real_inverse(inverse_masses * inverse_masses + REAL_TINY);
    const vec3 normal = vec3_scale(d, real_inverse(r));
    const vec3 lever = vec3_add_scaled(vec3_scale(me.spin, arm), other.spin, other.radius - overlap / 2);
    const vec3 velocity = vec3_of(me.velocity.x - other.velocity.x + shear * d.y, me.velocity.y - other.velocity.y,
                                  me.velocity.z - other.velocity.z);
    const contact_state c = {
        .normal = normal,
        .overlap = overlap,
        .arm = arm,
        .radius = me.radius * other.radius * real_inverse(radii + REAL_TINY),
        .mass = mass,
        .slip = vec3_add_scaled(velocity, vec3_cross(normal, lever), 1),
        .turn = vec3_add_scaled(me.spin, other.spin, -1),
        .twist = vec3_dot(vec3_add_scaled(me.spin, other.spin, 1), normal) / 2,
        .gap = positive_part(r - radii),
        .swing = vec3_scale(vec3_add_scaled(velocity, normal, -vec3_dot(velocity, normal)), real_inverse(r))};
    return c;
}
