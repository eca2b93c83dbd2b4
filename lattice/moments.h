/* lattice/moments.h: the D2Q9 and D3Q19 models, written in moments, with cells and steps as units.
 *
 * A cell holds its density's excess over the fluid at rest, its momentum, and its second Hermite moments, all after the
 * collision. Populations are excesses too. As in He and Luo's model, inertia uses the density
 * at rest, so a steady flow has no error from compression. `d`, the dimensions, should be known to the compiler. */
#pragma once

#include "core/portable.h"

/* Those of two dimensions come first, among the moments and among the directions. */
enum { RHO, JX, JY, XX, YY, XY, JZ, ZZ, XZ, YZ, MOMENTS };
enum { DIRECTIONS = 19 };
#define SOUND_SPEED 0.57735026918962576

CAROM_INLINE int moments_in(int d) { return d == 2 ? JZ : MOMENTS; }
CAROM_INLINE int directions_in(int d) { return d == 2 ? 9 : DIRECTIONS; }

/* After the direction of rest come x, y, x + y, x - y, z, x + z, x - z, y + z and y - z, each with its opposite. */
CAROM_INLINE int direction_along(int i, int axis) {
    const int forward = axis == 0 ? 0x028a2 : axis == 1 ? 0x28128 : 0x4ca00;
    const int backward = axis == 0 ? 0x05144 : axis == 1 ? 0x500d0 : 0x33400;
    return (forward >> i & 1) - (backward >> i & 1);
}

CAROM_INLINE int direction_opposite(int i) { return i % 2 ? i + 1 : i - 1; }

/* The direction along an axis, forwards or else backwards. */
CAROM_INLINE int direction_straight(int axis, bool is_forward) { return (axis == 2 ? 9 : 1 + 2 * axis) + !is_forward; }

/* The diagonal that is the sum of two straight directions. */
CAROM_INLINE int direction_between(int one, int other) {
    const int first = one < other ? one : other, second = one + other - first;
    return (second < 9 ? 5 : first < 3 ? 11 : 15) + 2 * ((first + second) % 2) + (first % 2 == 0);
}

CAROM_INLINE vec3 direction_vector(int i) {
    return vec3_of((real)direction_along(i, 0), (real)direction_along(i, 1), (real)direction_along(i, 2));
}

/* Of a direction that moves. */
CAROM_INLINE real direction_weight(int d, vec3 c) {
    return vec3_dot(c, c) > 1 ? (real)(1.0 / 36) : d == 2 ? (real)(1.0 / 9) : (real)(1.0 / 18);
}

CAROM_INLINE int momentum_along(int axis) { return axis == 0 ? JX : axis == 1 ? JY : JZ; }
CAROM_INLINE vec3 momentum_of(int d, const real m[MOMENTS]) { return vec3_of(m[JX], m[JY], d == 3 ? m[JZ] : 0); }

CAROM_INLINE void add_momentum(int d, vec3 gain, real m[MOMENTS]) {
    m[JX] += gain.x;
    m[JY] += gain.y;
    if (d == 3) m[JZ] += gain.z;
}

CAROM_INLINE void expand_pair(real *f, real even, real odd) {
    f[0] = even + odd;
    f[1] = even - odd;
}

/* What the four diagonals of the plane of axes a and b carry along each of them. */
typedef struct {
    real a, b;
} diagonal_flux;

/* The third moments follow from the lower ones by Malaspinas's recursion. Without them a uniform
 * flow is unstable wherever the Reynolds number of a cell passes about 40. */
CAROM_INLINE diagonal_flux expand_diagonals(real *f, real even, real unit, real ja, real jb, real aa, real bb,
                                            real ab) {
    const real twelfth = (real)(1.0 / 12), ua = ja * (unit / 4), ub = jb * (unit / 4), viscous = 2 * (ab - 4 * ua * jb);
    const diagonal_flux flux = {.a = ja * twelfth + bb * ua + viscous * ub, .b = jb * twelfth + aa * ub + viscous * ua};
    expand_pair(f, even + ab / 4, flux.a + flux.b);
    expand_pair(f + 2, even - ab / 4, flux.a - flux.b);
    return flux;
}

/* The populations that have these moments, which count in multiples of `unit`. The rest population and the axes' odd
 * parts are found by difference, so that the rounding of the weights cannot drain mass or momentum. */
CAROM_INLINE void expand(int d, real unit, const real m[MOMENTS], real f[DIRECTIONS]) {
    const real trace = d == 3 ? m[XX] + m[YY] + m[ZZ] : m[XX] + m[YY];
    const real base = m[RHO] * (real)(1.0 / 36) - trace * (real)(1.0 / 24), share = d == 3 ? 2 : 4;
    const real with_x = base + m[XX] / 8, with_y = base + m[YY] / 8, in_xy = with_x + m[YY] / 8;
    const diagonal_flux xy = expand_diagonals(f + 5, in_xy, unit, m[JX], m[JY], m[XX], m[YY], m[XY]);
    if (d == 2) {
        expand_pair(f + 1, share * with_x, m[JX] / 2 - 2 * xy.a);
        expand_pair(f + 3, share * with_y, m[JY] / 2 - 2 * xy.b);
        f[0] = m[RHO] - 2 * share * (with_x + with_y) - 4 * in_xy;
        return;
    }
    const real with_z = base + m[ZZ] / 8, in_xz = with_x + m[ZZ] / 8, in_yz = with_y + m[ZZ] / 8;
    const diagonal_flux xz = expand_diagonals(f + 11, in_xz, unit, m[JX], m[JZ], m[XX], m[ZZ], m[XZ]);
    const diagonal_flux yz = expand_diagonals(f + 15, in_yz, unit, m[JY], m[JZ], m[YY], m[ZZ], m[YZ]);
    expand_pair(f + 1, share * with_x, m[JX] / 2 - 2 * (xy.a + xz.a));
    expand_pair(f + 3, share * with_y, m[JY] / 2 - 2 * (xy.b + yz.a));
    expand_pair(f + 9, share * with_z, m[JZ] / 2 - 2 * (xz.b + yz.b));
    f[0] = m[RHO] - 2 * share * (with_x + with_y + with_z) - 4 * (in_xy + in_xz + in_yz);
}

/* What the four diagonals of the plane of axes a and b add to the moments. */
typedef struct {
    real all, a, b, ab;
} diagonal_sums;

CAROM_INLINE diagonal_sums sum_diagonals(const real *f) {
    const real rising = f[0] + f[1], falling = f[2] + f[3], up = f[0] - f[1], down = f[2] - f[3];
    diagonal_sums sums = {.all = rising + falling, .a = up + down, .b = up - down, .ab = rising - falling};
    return sums;
}

CAROM_INLINE void contract(int d, const real f[DIRECTIONS], real m[MOMENTS]) {
    const diagonal_sums xy = sum_diagonals(f + 5);
    const real on_x = f[1] + f[2], on_y = f[3] + f[4];
    m[RHO] = f[0] + (on_x + on_y + xy.all);
    m[JX] = f[1] - f[2] + xy.a;
    m[JY] = f[3] - f[4] + xy.b;
    m[XX] = on_x + xy.all;
    m[YY] = on_y + xy.all;
    m[XY] = xy.ab;
    if (d == 3) {
        const diagonal_sums xz = sum_diagonals(f + 11), yz = sum_diagonals(f + 15);
        m[ZZ] = f[9] + f[10] + xz.all + yz.all;
        m[XZ] = xz.ab;
        m[YZ] = yz.ab;
        m[JX] += xz.a;
        m[JY] += yz.a;
        m[JZ] = f[9] - f[10] + xz.b + yz.b;
        m[RHO] += m[ZZ];
        m[XX] += xz.all;
        m[YY] += yz.all;
    }
    const real third = m[RHO] * (real)(1.0 / 3);
    m[XX] -= third;
    m[YY] -= third;
    if (d == 3) m[ZZ] -= third;
}

/* Scales the second moments, and adds the symmetric part of the product of two vectors. */
CAROM_INLINE void add_product(int d, real scale, vec3 a, vec3 b, real m[MOMENTS]) {
    const vec3 half = vec3_scale(a, (real)0.5);
    m[XX] = scale * m[XX] + a.x * b.x;
    m[YY] = scale * m[YY] + a.y * b.y;
    m[XY] = scale * m[XY] + half.x * b.y + half.y * b.x;
    if (d == 2) return;
    m[ZZ] = scale * m[ZZ] + a.z * b.z;
    m[XZ] = scale * m[XZ] + half.x * b.z + half.z * b.x;
    m[YZ] = scale * m[YZ] + half.y * b.z + half.z * b.y;
}
