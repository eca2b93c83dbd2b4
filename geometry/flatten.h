/* geometry/flatten.h: a shape as a CSG tree of placed primitives. This is where `repeat`, `rotate`, `union`, `minus`
 * and `hollow` get their meaning. Nodes are made on demand, as a wall may have a million copies. */
#pragma once

#include "core/periodic.h"
#include "geometry/shape.h"

/* A rigid motion: x goes to origin + x.x axes[0] + x.y axes[1] + x.z axes[2]. */
typedef struct {
    dvec origin, axes[3];
} carom_pose;

CAROM_SHARED dvec pose_turn(const carom_pose *p, dvec v) {
    return dvec_add_scaled(dvec_add_scaled(dvec_scale(p->axes[0], v.x), p->axes[1], v.y), p->axes[2], v.z);
}

CAROM_SHARED dvec pose_place(const carom_pose *p, dvec point) {
    return dvec_add_scaled(p->origin, pose_turn(p, point), 1);
}

/* The same point, as it is rounded in a tree that lists its images. */
CAROM_SHARED dvec pose_place_stepwise(const carom_pose *p, dvec v) {
    return dvec_add_scaled(dvec_add_scaled(dvec_add_scaled(p->origin, p->axes[0], v.x), p->axes[1], v.y), p->axes[2],
                           v.z);
}

typedef struct {
    const carom_box *box;
    /* For ray casts: the tree has each periodic image within `margin` of the box. Particles find the images later. */
    bool lists_images;
    double margin;
    bool turns; /* its surface may; with images, each primitive is then its own pivot, and not each copy of the whole */
} carom_flatten_def;

typedef enum {
    PLACED_COPIES, /* these three are the union of their children */
    PLACED_IMAGES,
    PLACED_PARTS,
    PLACED_DIFFERENCE, /* the first child, less the others */
    PLACED_PRIMITIVE,
} carom_shape_node_kind;

typedef struct {
    const carom_flatten_def *def;
    const carom_shape *shape;
    carom_shape_node_kind kind;
    int64_t children;
    carom_pose pose;
    dvec pivot;         /* about which its surface turns; without images, only a clipped node has one */
    bool is_complement; /* it is all that lies outside */
    bool is_clipped;    /* particles meet the highest such node as one solid */
    bool is_part, is_within_rotation;
    double first_image[3]; /* in periods */
    int images[3];
} carom_shape_node;

/* The root of the tree of a shape that is moved by `shift`. It borrows the definition and the shape. */
carom_shape_node carom_flatten(const carom_flatten_def *def, const carom_shape *shape, dvec shift);
carom_shape_node carom_shape_node_child(const carom_shape_node *node, int64_t child);
/* The pose of one copy of a shape, within the pose of whatever holds it. */
carom_pose carom_pose_of_copy(const carom_pose *outer, const carom_shape *shape, int64_t copy);

CAROM_SHARED dvec placed_center(const carom_shape_node *node) {
    return pose_place(&node->pose, dvec_from(node->shape->center));
}
