/* core/walls.h: the walls of a scene as pieces, sorted into a grid so that a particle meets only those near it. */
#pragma once

#include "core/array.h"
#include "core/piece.h"
#include "core/shape.h"

/* What a wall does to a particle. */
typedef struct {
    double restitution;
    double temperature;  /* negative unless the wall is thermal */
    dvec velocity, spin; /* of its surface */

    bool slides, absorbs;
} carom_surface;

typedef struct {
    const char *name;
    carom_shape shape;
    carom_surface surface;
} carom_wall;

typedef struct {
    const carom_wall *each;
    int count;
} carom_wall_set;

/* A periodic image of a piece. */
typedef struct {
    dvec center;
    int piece;
} carom_wall_entry;

/* What kernels read. A cell lists all that a particle can touch while its centre is within WALL_CELL_MARGIN of the
 * cell. */
typedef struct {
    const carom_piece *pieces;
    const carom_surface *surfaces;
    const carom_wall_entry *entries;
    const int *starts;   /* of each cell's entries; NULL without walls */
    dvec cells;          /* along each axis */
    dvec has_faces;      /* 1 along an axis on which a particle can leave its cell, else 0 */
    double least_radius; /* at all but flat walls, so that no point slips through a skin, or between walls that touch */
    double scale;        /* a length of the box's size */
} carom_walls;

#define WALL_CELL_MARGIN 0.0625 /* of a cell */

typedef struct {
    carom_walls walls;
    carom_array pieces, surfaces, entries, starts;
} carom_wall_table;

CAROM_BEGIN_C

/* Fills a table, or fills it anew, for particles up to the given radius. A zeroed table is a valid start. */
carom_status carom_wall_table_fill(carom_wall_table *table, carom_device *dev, carom_wall_set set, const carom_box *box,
                                   double largest_radius, carom_error *err);
void carom_wall_table_destroy(carom_wall_table *table);
/* For a table on the CPU: the distance from a point to the nearest wall, negative inside one. Beyond the table's
 * radius it may be too large, or infinite. `point` is in the scene's coordinates; `wall` may be NULL. */
double carom_walls_clearance(const carom_walls *walls, const carom_box *box, const double point[3], int *wall);

/* False if the wall is a plane, and the motion would carry its surface out of that. */
bool carom_wall_slides_in_place(const carom_wall *wall, const double velocity[3], const double spin[3]);

/* Counts the pieces of all walls and, unless `pieces` is NULL, makes them. */
size_t carom_wall_pieces(carom_wall_set set, const carom_box *box, carom_piece *pieces);

CAROM_END_C

/* A point, brought into the box, and its cell. */
typedef struct {
    dvec point;
    dvec within; /* the cell, from 0 to 1 */
    int cell;
} wall_place;

CAROM_INLINE wall_place walls_locate(const carom_walls *walls, const carom_torus *torus, dvec point) {
    const dvec f = dmatrix_apply(torus->to_edges, point), n = walls->cells;
    const dvec turns = dvec_of(floor(f.x) * torus->wraps.x, floor(f.y) * torus->wraps.y, floor(f.z) * torus->wraps.z);
    const dvec at = dvec_of((f.x - turns.x) * n.x, (f.y - turns.y) * n.y, (f.z - turns.z) * n.z);
    const dvec cell = dvec_of(larger(0, smaller(floor(at.x), n.x - 1)), larger(0, smaller(floor(at.y), n.y - 1)),
                              larger(0, smaller(floor(at.z), n.z - 1)));
    wall_place place = {dvec_less(point, dmatrix_apply(torus->from_edges, turns)), dvec_less(at, cell),
                        (int)((cell.z * n.y + cell.y) * n.x + cell.x)};
    return place;
}

/* From the centre of an entry's piece to a located point. */
CAROM_INLINE dvec walls_offset(const carom_torus *torus, const carom_wall_entry *entry, const carom_piece *piece,
                               dvec point) {
    const dvec offset = dvec_less(point, entry->center);
    return piece->contains ? dvec_less(offset, torus_shift(torus, offset)) : offset;
}
