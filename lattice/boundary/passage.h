/* lattice/boundary/passage.h: the ways through the fluid between the faces of its box, measured on a whole lattice's
 * voxelisation. */
#pragma once

#include "lattice/boundary/voxelise.h"

/* The roles of a wall are bits. Each inlet needs a way to some outlet other than itself. Through the drains the box
 * fills or empties to a new pressure. */
enum { ROLE_INLET = 1, ROLE_OUTLET = 2, ROLE_DRAIN = 4 };

/* Lengths are in the scene's units. */
typedef struct {
    /* At its narrowest, of the widest way from the inlet that has the least. It is 0 if there is no way, and infinite
     * if there is no inlet, or no wall that the fluid sticks to. */
    double width;
    int inlet;
    double throat[3]; /* where that is */
    double length;    /* from the drains to the farthest fluid */
    double filling;   /* the box fills in this times the viscosity, over the square of the speed of sound */
} carom_passage;

/* The layout is not divided, and has fewer than 2^32 cells. It takes 12 bytes for each. */
carom_status carom_passage_measure(const carom_voxels_def *def, const carom_voxels *voxels, const uint8_t *roles,
                                   int threads, carom_passage *passage, carom_error *err);
/* For such a layout: whether some way through the faces of the cells leads round a periodic axis. */
carom_status carom_passage_percolates(const carom_voxels_def *def, const carom_voxels *voxels, int axis,
                                      bool *percolates, carom_error *err);
