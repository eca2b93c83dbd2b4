/* core/periodic.h: vectors and periodic images in double precision, for kernels. Points are measured from the box's
 * origin. Compiled without contraction, everything here gives the same bits on the host and on the device. */
#pragma once

#include "core/box.h"

typedef struct {
    double x, y, z;
} dvec;

CAROM_INLINE dvec dvec_of(double x, double y, double z) {
    dvec v = {x, y, z};
    return v;
}
CAROM_INLINE dvec dvec_from(const double *a) { return dvec_of(a[0], a[1], a[2]); }
CAROM_INLINE void dvec_store(dvec v, double *a) {
    a[0] = v.x;
    a[1] = v.y;
    a[2] = v.z;
}
CAROM_INLINE dvec dvec_scale(dvec a, double s) { return dvec_of(a.x * s, a.y * s, a.z * s); }
CAROM_INLINE dvec dvec_sub(dvec a, dvec b) { return dvec_of(a.x - b.x, a.y - b.y, a.z - b.z); }
CAROM_INLINE dvec dvec_add_scaled(dvec a, dvec b, double s) {
    return dvec_of(a.x + b.x * s, a.y + b.y * s, a.z + b.z * s);
}
CAROM_INLINE double dvec_dot(dvec a, dvec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
CAROM_INLINE double dvec_length(dvec a) { return sqrt(dvec_dot(a, a)); }
CAROM_INLINE dvec dvec_cross(dvec a, dvec b) {
    return dvec_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
CAROM_INLINE dvec dvec_times(dvec a, dvec b) { return dvec_of(a.x * b.x, a.y * b.y, a.z * b.z); }
CAROM_INLINE dvec dvec_of_vec3(vec3 v) { return dvec_of((double)v.x, (double)v.y, (double)v.z); }
CAROM_INLINE vec3 vec3_of_dvec(dvec v) { return vec3_of((real)v.x, (real)v.y, (real)v.z); }
CAROM_INLINE double dvec_along(dvec a, int axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }

CAROM_INLINE dvec dvec_sheared(dvec a, double strain) { return dvec_of(a.x + strain * a.y, a.y, a.z); }

/* Unlike fmax and fmin, these are one instruction on every processor. */
CAROM_INLINE double larger(double a, double b) { return a > b ? a : b; }
CAROM_INLINE double smaller(double a, double b) { return a < b ? a : b; }

/* An upper triangular matrix. */
typedef struct {
    double xx, yy, zz, xy, xz, yz;
} dmatrix;

CAROM_INLINE dvec dmatrix_apply(dmatrix m, dvec v) {
    return dvec_of(m.xx * v.x + m.xy * v.y + m.xz * v.z, m.yy * v.y + m.yz * v.z, m.zz * v.z);
}

typedef struct {
    dmatrix from_edges, to_edges;
    dvec wraps;      /* 1 along a periodic axis, else 0 */
    double nearest2; /* a separation whose square is below this is its own nearest image */
    int dimensions;
} carom_periodic_box;

CAROM_BEGIN_C
carom_periodic_box carom_periodic_box_of(const carom_box *box);
CAROM_END_C

/* What to take from a separation to get its nearest image. */
CAROM_INLINE dvec minimum_image_shift(const carom_periodic_box *pbc, dvec separation) {
    const dvec e = dmatrix_apply(pbc->to_edges, separation), w = pbc->wraps;
    return dmatrix_apply(pbc->from_edges, dvec_of(rint(e.x) * w.x, rint(e.y) * w.y, rint(e.z) * w.z));
}

CAROM_INLINE dvec periodic_unwrapped(const carom_periodic_box *pbc, dvec at, const int32_t image[3]) {
    return dvec_add_scaled(at, dmatrix_apply(pbc->from_edges, dvec_of(image[0], image[1], image[2])), 1);
}

/* The share of the box's volume that lies between its faces: see carom_face_insets. */
static inline double share_between_faces(dvec insets) { return (1 - insets.x) * (1 - insets.y) * (1 - insets.z); }
