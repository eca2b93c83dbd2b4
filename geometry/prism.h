/* geometry/prism.h: a polygon that is extruded along z, with the middle of its bounds at 0. */
#pragma once

#include "geometry/piece.h"
#include "geometry/shape.h"

struct carom_prism {
    carom_mesh mesh;
    carom_pieces solid, gaps; /* together they fill its bounds */
};

typedef struct {
    double x, y;
} carom_point_2d;

/* Fills a zeroed one, which the caller destroys after a failure too. The polygon may run either way, repeat its points
 * and touch itself, but not cross itself. A depth of 0 stands for one that keeps the ends out of the way of a scene in
 * two dimensions. `center` gets the middle of its bounds. Messages do not name a file. */
carom_status carom_prism_create(const carom_point_2d *points, int count, double depth, carom_prism *prism,
                                carom_point_2d *center, carom_error *err);
void carom_prism_destroy(carom_prism *prism); /* accepts a zeroed one */
