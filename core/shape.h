/* core/shape.h: solid shapes, on the host. A shape wraps across the periodic faces of the box; a plane does not. */
#pragma once

#include "core/box.h"

typedef enum {
    SHAPE_PLANE,
    SHAPE_SPHERE,
    SHAPE_CYLINDER,
    SHAPE_CONE,
    SHAPE_CAPSULE,
    SHAPE_BLOCK,
    SHAPE_UNION
} carom_shape_kind;

typedef struct carom_shape carom_shape;
struct carom_shape {
    carom_shape_kind kind;
    double center[3];
    double axis[3];      /* a unit vector: a plane's normal, or what the shape is round about */
    double radii[2];     /* at the two ends; equal but for a cone */
    double half_length;  /* along the axis; infinite in an endless cylinder */
    double half_size[3]; /* of a block */
    bool is_rotated, is_hollow;
    double rotation_axis[3], rotation_angle; /* about the centre, in radians; it turns parts and cuts too */
    const carom_shape *parts, *cuts;
    int part_count, cut_count;
};

/* The surface counts as inside. */
bool carom_shape_contains(const carom_shape *shape, const carom_box *box, const double point[3]);
/* Cartesian bounds, which may be infinite and need not be tight. */
void carom_shape_bounds(const carom_shape *shape, double low[3], double high[3]);
