/* forces/wall/wall_ties.h: one contact where two surfaces are about equally near, as they coincide or meet in a gentle
 * fold. The nearest alone would leave the first to rounding, and turn the force with a jump in the second. */
#pragma once

#include "forces/wall/wall_touch.h"

/* A surface that slides comes before a wall that is being displaced, and that before one at rest. */
CAROM_INLINE int touch_precedence(const wall_sum *s, const wall_touch *at) {
    const carom_surface *surface = &wall_group(s->groups, at->group)->surfaces[at->primitive->wall];
    if (surface->is_driven && surface->slides) return 2;
    if (dvec_dot(surface->velocity, surface->velocity) + dvec_dot(surface->spin, surface->spin) > 0) return 2;
    return surface->is_driven && !surface->is_held;
}

/* The tolerances allow for the single precision of STL files. */
CAROM_INLINE bool touch_prevails(const wall_sum *s, const wall_touch *at, const wall_touch *over) {
    if (fabs(at->distance - over->distance) > 1e-5 * over->distance || dvec_dot(at->normal, over->normal) < 1 - 1e-9)
        return false;
    const int lead = touch_precedence(s, at) - touch_precedence(s, over);
    return lead > 0 || (lead == 0 && at->wall < over->wall);
}

typedef struct {
    double deepening; /* of the overlap */
    dvec gradient;    /* of the distance */
} wall_fold;

/* The quadratic smooth maximum of the two overlaps, and its gradient, so that the force has a potential. It departs
 * from the greater overlap only while they differ by less than `band`. That is less than their sum, so the farther face
 * has no share as it first touches; and less than `exposure`, so it has none as its foot slides into the crease. */
CAROM_INLINE wall_fold fold_between(const wall_touch *nearer, const wall_touch *farther, double radius) {
    wall_fold fold = {.deepening = 0, .gradient = nearer->normal};
    const double cosine = dvec_dot(nearer->normal, farther->normal);
    if (!(cosine > GENTLE_FOLD && cosine < 1 - 1e-12)) return fold;
    const double distances = nearer->distance + farther->distance;
    const double overlaps = 2 * radius - distances;
    const double exposure = (1 - cosine) * distances / 2;
    const double band = overlaps * exposure / (overlaps + exposure);
    const double share = (1 - (farther->distance - nearer->distance) / band) / 2;
    if (!(share > 0 && share < 1)) return fold;
    const double band_rate = band * band * (1 / (overlaps * overlaps) - 1 / (exposure * distances));
    const double of_both = share * (1 - share) * band_rate;
    fold.deepening = band * share * share;
    fold.gradient = dvec_add_scaled(dvec_scale(nearer->normal, 1 - share + of_both), farther->normal, share + of_both);
    return fold;
}

/* Whether a touch would be there however the surface was cut. */
CAROM_INLINE bool touch_is_on_face(const wall_sum *s, const wall_touch *at) {
    if (sdf_is_flat_at(at->primitive, touch_own_normal(at))) return true;
    return at->primitive->kind != SDF_TRIANGLE && touch_is_local_minimum(s, at);
}

/* Gives a contact to the surface that prevails there, and rounds the fold that deepens it most. Returns the factor on
 * its force, which is the length of the gradient. */
CAROM_SELDOM real settle_ties(const wall_sum *s, wall_touch *contact) {
    const wall_touch nearest = *contact;
    wall_fold deepest = {.deepening = 0, .gradient = nearest.normal};
    for (int group = -1; group < s->groups->driven_count; group++) {
        wall_touch at;
        for (entry_walk walk = walk_in_group(s, group); walk_on(s, &walk, &at);) {
            if (!sample_touch(s, &at)) continue;
            if (touch_prevails(s, &at, contact)) *contact = at;
            const wall_fold fold = fold_between(&nearest, &at, (double)(s->radius + s->forces->scales.gap));
            if (fold.deepening > deepest.deepening && touch_is_on_face(s, &at)) deepest = fold;
        }
    }
    if (deepest.deepening == 0) return 1;
    const double length = dvec_length(deepest.gradient);
    contact->distance = nearest.distance - deepest.deepening;
    contact->normal = dvec_scale(deepest.gradient, 1 / length);
    return (real)length;
}
