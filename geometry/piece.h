/* geometry/piece.h: the convex pieces into which images and polygons are cut, so that particles can meet them. */
#pragma once

#include "core/dynarray.h"

/* A prism along z on a trapezium whose parallel sides lie along y. It may be a block. */
typedef struct {
    double x[2];
    double y[2][2]; /* of its low side and its high side, at each x */
    double z[2];
} carom_piece;

typedef DYNARRAY(carom_piece) carom_pieces;
