/* geometry/sdf/walls.h: a scene's walls as primitives, binned in a grid, so a particle meets only those near it. */
#pragma once

#include "core/device/array.h"
#include "core/dynarray.h"
#include "geometry/sdf/clipped.h"
#include "geometry/turning.h"

/* What a wall does to a particle. */
typedef struct {
    double restitution;
    double temperature;  /* negative unless the wall is thermal */
    dvec velocity, spin; /* of its surface */
    bool slides, absorbs;
    bool has_restitution; /* of its own */
    bool is_displaced;
    bool is_held; /* it is displaced, and stays where the stage before left it */
    /* Its forces count in the virial, and as a displaced face it bounds the volume. Not so in a run of release 1.0. */
    bool counts_in_pressure;
    bool is_driven;  /* it is displaced, or its surface's motion changes with time: see geometry/sdf/moving_walls.h */
    bool is_turned;  /* its shape turns with its spin, or has done so */
    bool has_servo;  /* in this stage */
    bool has_travel; /* a servo moves it, or has done so */
} carom_surface;

/* No force keeps a particle from such a wall. */
static inline bool surface_acts_on_touch(const carom_surface *surface) {
    return surface->absorbs || surface->temperature >= 0;
}

/* It is smooth and elastic, and stays where it is. */
static inline bool surface_is_plain(const carom_surface *surface) {
    return surface->restitution == 1 && !surface->slides && !surface_acts_on_touch(surface) && !surface->is_driven;
}

typedef struct {
    const char *name;
    carom_shape shape;
    carom_surface surface;
    bool is_face; /* it follows the box, should that change */
    int face;     /* twice the axis, and one more at the high end */
    /* A port is the part of its face that lies within this, and has no solid of its own. NULL for other walls. */
    const carom_shape *within;
    dvec shift;            /* from where its shape is */
    carom_turning turning; /* if its surface says that it is turned */
    bool is_left_out;      /* of trees and tables, where it only keeps its number */
} carom_wall;

typedef struct {
    const carom_wall *each;
    int count;
    bool is_driven; /* only the walls that agree with this have primitives */
} carom_wall_set;

/* The number of faces and ports, which come first in a scene's walls. */
static inline int walls_on_faces(carom_wall_set walls) {
    int count = 0;
    while (count < walls.count && (walls.each[count].is_face || walls.each[count].within)) count++;
    return count;
}

typedef DYNARRAY(carom_sdf_primitive) carom_sdf_primitives;

typedef struct {
    double low[3], high[3];
} carom_extent;

/* A periodic image of a primitive. */
typedef struct {
    dvec center;
    int primitive;
    /* A triangle's plane, so that most of a mesh is ruled out without being read; otherwise 0. */
    vec3 normal;
    real level;
} carom_wall_entry;

/* Finer cells, which say only whether a particle in them can touch anything, even after a move of `leeway`. */
typedef struct {
    const bool *is_near;
    int cells[3];
    double leeway;
} carom_wall_map;

/* What kernels read. A cell lists all that a particle can touch while its centre is within WALL_CELL_MARGIN of the
 * cell. */
typedef struct {
    const carom_sdf_primitive *primitives;
    const carom_surface *surfaces;
    const carom_wall_entry *entries;
    const int *starts; /* of each cell's entries; NULL without walls */
    dvec cells;        /* along each axis */
    dvec wraps;        /* 1 along an axis on which the table is periodic, else 0 */
    dvec has_faces;    /* 1 along an axis on which a particle can leave its cell, else 0 */
    double min_radius; /* at all but flat walls, so that no point slips through a skin, or between walls that touch */
    double scale;      /* a length of the box's size */
    double reach;      /* the farthest that a particle can touch */
    /* Nothing is met within both this block and this ball. The block is empty unless all walls are normal to an axis,
     * but for one hollow sphere. */
    dvec free_low, free_high, free_center;
    double free_radius;
    bool has_compounds; /* it has triangles or clipped primitives */
    int first_wall;     /* added to a primitive's `wall`, gives its number in the scene */
    carom_wall_map map; /* only for time-stepped particles */
} carom_walls;

#define WALL_CELL_MARGIN 0.0625 /* of a cell */

typedef struct {
    carom_walls walls;
    carom_array primitives, surfaces, entries, starts, marks;
} carom_wall_table;

CAROM_BEGIN_C

/* Fills a table, or fills it anew, for particles up to the given radius. A zeroed table is a valid start. */
carom_status carom_wall_table_fill(carom_wall_table *table, carom_device *dev, carom_wall_set set, const carom_box *box,
                                   double largest_radius, carom_error *err);
/* Adds a map to a table that has just been filled. */
carom_status carom_wall_table_map(carom_wall_table *table, carom_device *dev, carom_wall_set set, const carom_box *box,
                                  double largest_radius, double max_cells, carom_error *err);
void carom_wall_table_destroy(carom_wall_table *table);
/* For a table on the CPU: the distance from a point to the nearest wall, negative inside one. Beyond the table's
 * radius it may be too large, or infinite. `point` is in the scene's coordinates; `wall` may be NULL. */
double carom_walls_clearance(const carom_walls *walls, const carom_box *box, const double point[3], int *wall);

/* False if the wall is a plane, and the motion would carry its surface out of that. */
bool carom_wall_slides_in_place(const carom_wall *wall, const double velocity[3], const double spin[3]);

/* Appends them, measured from the box's origin. Free the list after a failure too. */
carom_status carom_wall_primitives(carom_wall_set set, const carom_box *box, carom_sdf_primitives *primitives,
                                   carom_error *err);
/* A block that holds a primitive with a margin. It may be infinite. */
carom_extent carom_sdf_extent(const carom_sdf_primitive *primitive, double margin);
carom_shape carom_shape_of_face(const carom_box *box, int face);
/* The primitives of a mesh are only its surface. This gives the wall with a mesh whose solid holds a point, or -1. */
int carom_walls_enclosing_mesh(carom_wall_set set, const carom_box *box, const double point[3]);

CAROM_END_C

/* A point, brought into the box, and its cell. */
typedef struct {
    dvec point;
    dvec within; /* the cell, from 0 to 1 */
    int cell;
} wall_place;

CAROM_INLINE wall_place walls_locate(const carom_walls *walls, const carom_periodic_box *pbc, dvec point) {
    const dvec f = dmatrix_apply(pbc->to_edges, point), n = walls->cells;
    const dvec turns = dvec_of(floor(f.x) * walls->wraps.x, floor(f.y) * walls->wraps.y, floor(f.z) * walls->wraps.z);
    const dvec at = dvec_of((f.x - turns.x) * n.x, (f.y - turns.y) * n.y, (f.z - turns.z) * n.z);
    const dvec cell = dvec_of(larger(0, smaller(floor(at.x), n.x - 1)), larger(0, smaller(floor(at.y), n.y - 1)),
                              larger(0, smaller(floor(at.z), n.z - 1)));
    wall_place place = {.point = dvec_sub(point, dmatrix_apply(pbc->from_edges, turns)),
                        .within = dvec_sub(at, cell),
                        .cell = (int)((cell.z * n.y + cell.y) * n.x + cell.x)};
    return place;
}

/* From the centre of an entry's primitive to a located point. */
CAROM_INLINE dvec walls_offset(const carom_periodic_box *pbc, const carom_wall_entry *entry,
                               const carom_sdf_primitive *primitive, dvec point) {
    const dvec offset = dvec_sub(point, entry->center);
    return primitive->is_container ? dvec_sub(offset, minimum_image_shift(pbc, offset)) : offset;
}

/* The velocity of a surface that slides in place, `arm` from its centre. */
CAROM_INLINE dvec surface_slip(dvec velocity, dvec spin, dvec arm, dvec normal) {
    const dvec slip = dvec_add_scaled(velocity, dvec_cross(spin, arm), 1);
    return dvec_add_scaled(slip, normal, -dvec_dot(slip, normal));
}
