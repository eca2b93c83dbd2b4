/* geometry/csg/primitive.h: the leaves of a CSG tree: simple solids, each placed in the scene's space. */
#pragma once

#include "geometry/flatten.h"

typedef struct carom_csg_type carom_csg_type;

typedef enum { SURFACE_OF_PLANE, SURFACE_OF_SPHERE, SURFACE_OF_CONE, SURFACE_OF_BLOCK } carom_csg_surface;

typedef struct {
    const carom_csg_type *type;
    carom_csg_surface surface; /* that of its type, which a kernel cannot reach */
    int wall;
    carom_pose frame;     /* whose origin is its centre */
    dvec axis;            /* in that frame: a plane's normal, or a cone's axis */
    double radius, slope; /* at the centre, and its growth along the axis */
    double half_length, half_size[3];
    double pivot[3]; /* about which it turns, and its torque is taken */
    const carom_mesh *mesh;
    const carom_mask *image;
} carom_csg_primitive;

/* From `start` to `start + way`, in a primitive's frame. */
typedef struct {
    dvec start, way;
} carom_segment;

typedef struct {
    dvec at, normal;
} carom_corner;

/* Takes triangles that cover a surface, at least where it lies within a ball. */
typedef struct {
    void (*add)(void *context, carom_corner a, carom_corner b, carom_corner c);
    void *context;
    dvec center;
    double radius;
    double sag;     /* how far a triangle may stray from the surface */
    bool is_curved; /* a type sets it before the triangles that do */
} carom_tessellator;

enum { MAX_CROSSINGS = 6 };

/* All of these work in the primitive's frame. */
struct carom_csg_type {
    carom_csg_surface surface;
    double (*reach)(const carom_csg_primitive *p); /* the radius of a ball that holds it */
    void (*tessellate)(const carom_csg_primitive *p, carom_tessellator *t);
};

CAROM_SHARED dvec dvec_unit(dvec v) { return dvec_scale(v, 1 / fmax(dvec_length(v), DBL_MIN)); }

CAROM_SHARED dvec csg_localise(const carom_csg_primitive *p, dvec point) {
    const dvec offset = dvec_sub(point, p->frame.origin), *axes = p->frame.axes;
    return dvec_of(dvec_dot(axes[0], offset), dvec_dot(axes[1], offset), dvec_dot(axes[2], offset));
}

void carom_tessellate_parallelogram(const carom_tessellator *t, dvec middle, dvec half_first, dvec half_second);
