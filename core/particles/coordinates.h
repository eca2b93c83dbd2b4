/* core/particles/coordinates.h: positions as integer fractions of the box, so that precision is the same everywhere,
 * and wrapping and the minimum image are integer overflow. A periodic axis spans all values of a `coord`. A reflecting
 * axis spans the middle half, so that no difference wraps. Pair forces see the `coord`; FINE_BITS more, kept beside the
 * velocity, let slow particles move. */
#pragma once

#include "core/periodic.h"

#ifdef CAROM_DOUBLE
typedef uint64_t coord;
typedef int64_t coord_delta;
enum { COORD_BITS = 64, FINE_BITS = 0 };
#else
typedef uint32_t coord;
typedef int32_t coord_delta;
enum { COORD_BITS = 32, FINE_BITS = 10 };
#endif
enum { FINE_MASK = (1 << FINE_BITS) - 1 };
#define COORD_QUARTER ((coord)1 << (COORD_BITS - 2))

typedef struct CAROM_ALIGNED {
    coord x, y, z;
    coord tag; /* a particle's type; a reference position's row of cells */
} carom_pos_type;

typedef struct CAROM_ALIGNED {
    real x, y, z;
    coord fine; /* the low bits of the position: FINE_BITS of x, then of y, then of z */
} carom_vel4;

typedef struct {
    int32_t along[3];
} carom_image;

/* An upper triangular matrix. */
typedef struct {
    real xx, yy, zz, xy, xz, yz;
} carom_matrix;

/* Kernels measure lengths in `unit`, which keeps single precision in range whatever the scene's units. */
typedef struct {
    carom_matrix to_length, to_coord;
    double unit;
    bool tilted;
} carom_metric;

CAROM_BEGIN_C

carom_metric carom_metric_of(const carom_box *box, double unit);
/* `point` may lie outside along a periodic axis: the edges crossed are added to `image`. */
void carom_coordinates_encode(const carom_box *box, const double point[3], carom_pos_type *pos, coord *fine,
                              carom_image *image);
void carom_coordinates_decode(const carom_box *box, carom_pos_type pos, coord fine, double point[3]);

CAROM_END_C

/* Pass `tilted` as a constant where speed matters. True is always right. */
CAROM_INLINE vec3 matrix_apply(carom_matrix m, vec3 v, bool tilted) {
    if (!tilted) return vec3_of(m.xx * v.x, m.yy * v.y, m.zz * v.z);
    return vec3_of(m.xx * v.x + m.xy * v.y + m.xz * v.z, m.yy * v.y + m.yz * v.z, m.zz * v.z);
}

CAROM_INLINE real coord_difference(coord a, coord b) { return (real)(coord_delta)(a - b); }

/* From the nearest image of b to a. */
CAROM_INLINE vec3 pos_separation(carom_matrix to_length, carom_pos_type a, carom_pos_type b, bool tilted) {
    vec3 d = vec3_of(coord_difference(a.x, b.x), coord_difference(a.y, b.y), coord_difference(a.z, b.z));
    return matrix_apply(to_length, d, tilted);
}

CAROM_INLINE double fraction_of_coord(coord whole, coord fine, double wraps) {
    const double turns = ((double)whole + (double)(fine & FINE_MASK) / (1 << FINE_BITS)) / (4 * (double)COORD_QUARTER);
    return wraps != 0 ? turns : 2 * turns - 0.5;
}

CAROM_INLINE dvec pos_fractions(const carom_periodic_box *pbc, carom_pos_type pos, coord fine) {
    return dvec_of(fraction_of_coord(pos.x, fine, pbc->wraps.x),
                   fraction_of_coord(pos.y, fine >> FINE_BITS, pbc->wraps.y),
                   fraction_of_coord(pos.z, fine >> 2 * FINE_BITS, pbc->wraps.z));
}

/* From the box's origin. */
CAROM_INLINE dvec pos_point(const carom_periodic_box *pbc, carom_pos_type pos, coord fine) {
    return dmatrix_apply(pbc->from_edges, pos_fractions(pbc, pos, fine));
}

/* Gives what `m` gives, times a factor along each axis. */
CAROM_INLINE carom_matrix matrix_stretched(carom_matrix m, vec3 by) {
    const carom_matrix stretched = {m.xx * by.x, m.yy * by.y, m.zz * by.z, m.xy * by.x, m.xz * by.x, m.yz * by.y};
    return stretched;
}

/* Gives what `m` gives, with x gaining so much of y. It is for a box with no tilt of y along z. */
CAROM_INLINE carom_matrix matrix_sheared(carom_matrix m, real strain) {
    m.xy += strain * m.yy;
    return m;
}

/* The same for the inverse of such a matrix. */
CAROM_INLINE carom_matrix inverse_sheared(carom_matrix inverse, real strain) {
    inverse.xy -= strain * inverse.xx;
    return inverse;
}

CAROM_INLINE vec3 vel4_xyz(carom_vel4 m) { return vec3_of(m.x, m.y, m.z); }

CAROM_INLINE carom_vel4 vel4_of(vec3 velocity, coord fine) {
    carom_vel4 m = {velocity.x, velocity.y, velocity.z, fine};
    return m;
}

/* For a position that the running kernel does not write, unless its file defines CAROM_REREADS_POSITIONS. On the GPU it
 * is one 16-byte load, whichever members are used. */
CAROM_INLINE carom_pos_type pos_load(const carom_pos_type *at) {
#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
#ifdef CAROM_REREADS_POSITIONS
    uint4 bits;
    asm volatile("ld.global.ca.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
                 : "l"(at));
#else
    uint4 bits = __ldg((const uint4 *)at);
#endif
    carom_pos_type pos = {bits.x, bits.y, bits.z, bits.w};
    return pos;
#else
    return *at;
#endif
}

CAROM_INLINE coord coord_of_fraction(double fraction, double wraps) {
    const double turns = wraps != 0 ? fraction : 0.25 + 0.5 * fraction;
    return (coord)((coord)((turns - floor(turns)) * (2 * (double)COORD_QUARTER)) << 1);
}
