/* geometry/csg/tree.h: the solid within a ball of space, as a CSG tree of primitives.
 * Pruning it to a smaller ball drops the primitives and triangles that no longer matter. So a traversal from the box to
 * a cell takes time with the area of the walls, whatever the number of their parts. */
#pragma once

#include "geometry/csg/surfaces.h"

enum { CSG_UNION = -1 };

/* A primitive, or the union of the nodes that follow. With complements, unions can cut too. */
typedef struct {
    int primitive; /* or CSG_UNION */
    int length;    /* in nodes, with its own */
    bool is_complement;
    size_t first_entry; /* of a mesh, in the tree's list */
    int entry_count;
    int winding; /* of a mesh about the tree's reference point */
} carom_csg_node;

typedef enum { CSG_EMPTY, CSG_FULL, CSG_MIXED } carom_csg_state;

typedef struct {
    carom_csg_state state; /* only a mixed one has nodes */
    const carom_csg_primitive *primitives;
    carom_csg_node *nodes;
    int *entries;          /* triangles, and clusters of them: see geometry/mesh_clusters.h */
    size_t triangle_count; /* that they stand for, over all the nodes */
    dvec reference;
    double resolution; /* a length, such as that of a cell, which scales the tolerances */
} carom_csg_tree;

/* Where a segment first enters the solid. */
typedef struct {
    double fraction;
    const carom_csg_primitive *primitive;
} carom_hit;

/* Gives `part` room for any pruning of `whole`. Returns false if there is no memory. Destroy it in either case. */
bool carom_csg_tree_reserve(const carom_csg_tree *whole, carom_csg_tree *part);
void carom_csg_tree_destroy(carom_csg_tree *tree);
/* `part` holds where its ball and that of `whole` overlap. The centre, and the points below, must lie well inside. */
void carom_csg_prune(const carom_csg_tree *whole, const double center[3], double radius, carom_csg_tree *part);
/* The surface of a primitive counts as inside it; but see geometry/mask/mask.h. */
bool carom_csg_tree_contains(const carom_csg_tree *tree, const double point[3]);
/* Returns false if the way is free; grazing does not count. Of walls that are met at one point, that with the highest
 * of `precedences` is hit. */
bool carom_csg_tree_cast(const carom_csg_tree *tree, const double start[3], const double way[3], const int *precedences,
                         carom_hit *hit);
/* The mean normal of the faces that meet at a point of the surface, leaving out those that other parts cover. Returns
 * false if none is left, as in the very corner of a hollow. */
bool carom_csg_tree_normal(const carom_csg_tree *tree, const double point[3], double normal[3]);
