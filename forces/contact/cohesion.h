/* forces/contact/cohesion.h: what holds two surfaces together, without a branch: adhesion (Johnson, Kendall and
 * Roberts, Proc. R. Soc. A 324, 301) or a bridge of liquid (Willett et al., Langmuir 16, 9396). Radii are reduced ones.
 */
#pragma once

#include "core/portable.h"

/* All 0 for surfaces that do not cohere. */
typedef struct {
    real pull_off;        /* JKR: the strongest pull over the radius, 3 pi gamma */
    real neck;            /* the overlap's unit, a0^2 / R, over the cube root of the radius */
    real tension;         /* liquid: the pull in contact over the radius, 4 pi sigma cos theta */
    real per_root_volume; /* sqrt(2 / V) */
    real rupture;
} carom_cohesion;

/* A GPU skips what no contact needs. A CPU's vector would have to stop for the test. */
#ifdef __CUDACC__
#define MAY_BE_NEEDED(condition) (condition)
#else
#define MAY_BE_NEEDED(condition) true
#endif

/* The larger of x and 0. Compilers turn a comparison with a constant into branches that no vector can take. */
CAROM_INLINE real positive_part(real x) { return (x + real_abs(x)) / 2; }

/* 1 if x is above 0, else 0. */
CAROM_INLINE real unit_step(real x) { return (real)0.5 - (real)copysignf(0.5F, 0 - (float)x); }

/* The bits of a float are near its logarithm, which gives Newton's method a start within 4%. */
CAROM_INLINE real cube_root(real x) {
    union {
        float value;
        int32_t bits;
    } start = {.value = (float)x};
    start.bits = 0x54a2fa8c - (int32_t)((float)start.bits * (1.0F / 3));
    real inverse = (real)start.value;
    UNROLLED
    for (int k = 0; k < 3 + (sizeof(real) > sizeof(float)); k++)
        inverse += inverse * (1 - x * inverse * inverse * inverse) * (real)(1.0 / 3);
    return x * inverse * inverse;
}

/* The overlap at which a neck breaks, in its unit. */
#define JKR_BREAK 0.27516060407455223

typedef struct {
    real radius, force, pull_off, energy;
    real depth;    /* the overlap of a Hertzian contact whose radius would grow as fast, for its size */
    real is_whole; /* 1 or 0 */
} jkr_neck;

/* With s^2 the neck's radius over that at rest, the overlap is s^4 - 2 s / 3 units. Counted from the break, its root
 * is nearly a quadratic in s, which Newton's method mends. */
CAROM_INLINE jkr_neck jkr_neck_of(carom_cohesion c, real radius, real overlap) {
    const real at_break = (real)0.5503212081491045, slope = (real)1.3480061545972777;
    const real unit = c.neck * cube_root(radius + REAL_EPSILON) + (1 - unit_step(c.pull_off));
    const real beyond = overlap * real_inverse(unit) + (real)JKR_BREAK, w = real_sqrt(positive_part(beyond));
    real e = 2 * w * real_inverse(slope + real_sqrt(slope * slope + 4 * w));
    UNROLLED
    for (int k = 0; k < 2 + 2 * (sizeof(real) > sizeof(float)); k++) {
        const real square = slope * slope + e * (4 * at_break + e);
        e -= (e * square - w * real_sqrt(square)) * real_inverse(square + e * (2 * at_break + e));
    }
    const real s = at_break + e, s3 = s * s * s, pull_off = c.pull_off * radius;
    const jkr_neck neck = {.radius = s * s * real_sqrt(unit * radius),
                           .force = 4 * pull_off * s3 * (s3 - 1),
                           .pull_off = pull_off,
                           .energy =
                               pull_off * unit * s * s3 * ((real)(2.0 / 3) + s3 * ((real)1.6 * s3 - (real)(8.0 / 3))),
                           .depth = unit * (positive_part(s * (s3 - (real)(1.0 / 6))) + REAL_EPSILON),
                           .is_whole = unit_step(beyond)};
    return neck;
}

/* For angles of under 1.3 radians. Three halvings leave a short series. */
CAROM_INLINE real arctangent(real z) {
    UNROLLED
    for (int k = 0; k < 3; k++) z *= real_inverse(1 + real_sqrt(1 + z * z));
    const real z2 = z * z;
    return 8 * z * (1 - z2 * ((real)(1.0 / 3) - z2 * ((real)0.2 - z2 * ((real)(1.0 / 7) - z2 * (real)(1.0 / 9)))));
}

typedef struct {
    real pull, energy; /* which is 0 at the rupture */
} liquid_bridge;

CAROM_INLINE liquid_bridge liquid_bridge_of(carom_cohesion c, real radius, real overlap, real gap) {
    const real per_length = c.per_root_volume * real_sqrt(radius), in_contact = c.tension * radius;
    const real s = gap * per_length, root = (real)2.9828677476549306; /* of 4 * 2.5 - 1.05^2 */
    const real now = (5 * s + (real)1.05) / root, last = (5 * c.rupture * per_length + (real)1.05) / root;
    const real way =
        2 / root * arctangent((last - now) * real_inverse(1 + last * now)) * real_inverse(per_length + REAL_EPSILON);
    const liquid_bridge bridge = {.pull = in_contact * real_inverse(1 + s * ((real)1.05 + (real)2.5 * s)),
                                  .energy = -in_contact * (way + overlap)};
    return bridge;
}
