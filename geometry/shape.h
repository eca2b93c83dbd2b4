/* geometry/shape.h: solid shapes, on the host. A shape wraps across the periodic faces of the box; a plane does not. */
#pragma once

#include "core/periodic.h"
#include "geometry/mesh.h"

typedef struct carom_shape_type carom_shape_type; /* see geometry/shapes/type.h */
typedef struct carom_mask carom_mask;             /* see geometry/mask/mask.h */
typedef struct carom_prism carom_prism;           /* see geometry/prism.h */

typedef struct carom_shape carom_shape;
struct carom_shape {
    const carom_shape_type *type; /* NULL for a union */
    double center[3];
    double axis[3];           /* a unit vector: a plane's normal, or what the shape is round about */
    double radii[2];          /* at the two ends; equal but for a cone */
    double half_length;       /* along the axis; infinite in an endless cylinder */
    double half_size[3];      /* of a block, or of the bounds of the next three */
    const carom_mesh *mesh;   /* about the centre, as are the next two */
    const carom_mask *image;  /* of `voxels`, or of an extruded mask */
    const carom_prism *prism; /* of an extruded polygon */
    bool is_rotated, is_hollow;
    bool is_shell;                           /* only its curved surface is solid; for walls alone */
    double rotation_axis[3], rotation_angle; /* about the centre, in radians; it turns parts and cuts too */
    const carom_shape *parts, *cuts;
    int part_count, cut_count;
    int repeats; /* the directions in which it is copied, after it is rotated */
    int64_t repeat_count[3];
    double repeat_step[3][3];
};

enum { BOUNDS_TEXT = 128 };

CAROM_BEGIN_C

int64_t carom_shape_copies(const carom_shape *shape);
dvec carom_shape_shift_of_copy(const carom_shape *shape, int64_t copy);
bool carom_shape_is_half_space(const carom_shape *shape);
double carom_shape_count_primitives(const carom_shape *shape);
double carom_shape_count_triangles(const carom_shape *shape);
/* Whether it, or any of its parts or cuts, is made from an image. */
bool carom_shape_has_image(const carom_shape *shape);
/* Whether particles meet it as clipped primitives. `is_part` says that it belongs to a union. */
bool carom_shape_is_clipped(const carom_shape *shape, bool is_part);
/* The surface counts as inside, but of a voxel only its low faces. A shell or an open mesh holds nothing. */
bool carom_shape_contains(const carom_shape *shape, const carom_box *box, const double point[3]);
/* Cartesian bounds, which may be infinite and need not be tight. */
void carom_shape_bounds(const carom_shape *shape, double low[3], double high[3]);
/* The least width, among its parts and cuts, that a grid has to resolve. It may be infinite. */
double carom_shape_width(const carom_shape *shape);
/* Such as "(0, 0) to (2, 1)": the bounds of a shape's surface. */
void carom_shape_describe_bounds(const carom_shape *shape, int dimensions, char text[BOUNDS_TEXT]);

CAROM_END_C
