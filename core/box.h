/* core/box.h: the simulation box, in double precision on the host.
 * Its edges are a = (Lx, 0, 0), b = (xy Ly, Ly, 0) and c = (xz Lz, yz Lz, Lz). A two-dimensional box has Lz = 1, is not
 * periodic in z, and holds its particles at z = 0. */
#pragma once

#include "core/portable.h"

CAROM_BEGIN_C

typedef struct {
    int dimensions;
    double size[3], origin[3];
    double tilt[3]; /* xy, xz, yz */
    bool periodic[3];
} carom_box;

double carom_box_volume(const carom_box *box);
bool carom_box_is_tilted(const carom_box *box);
bool carom_box_is_periodic(const carom_box *box); /* on every axis */
/* The distance between the two faces across an axis, and their unit normal. */
double carom_box_width(const carom_box *box, int axis);
void carom_box_normal(const carom_box *box, int axis, double normal[3]);
/* The least width across a periodic axis; infinite if there is none. */
double carom_box_narrowest_period(const carom_box *box);

/* Between a vector and its components along the edges. The arrays may be the same. */
void carom_box_to_edges(const carom_box *box, const double vector[3], double edges[3]);
void carom_box_from_edges(const carom_box *box, const double edges[3], double vector[3]);
/* The same for a point: fractions run from 0 to 1 inside the box. */
void carom_box_to_fractions(const carom_box *box, const double point[3], double fractions[3]);
void carom_box_from_fractions(const carom_box *box, const double fractions[3], double point[3]);

/* Replaces a separation by its periodic image within half an edge: the nearest, if any is within half a width. */
void carom_box_nearest_image(const carom_box *box, double separation[3]);
/* Brings a point into the box along the periodic axes, and adds the edges crossed to `image`. */
void carom_box_wrap(const carom_box *box, double point[3], int32_t image[3]);
/* The distance from a point to the nearest reflecting face: negative outside the box, infinite if there is none. */
double carom_box_clearance(const carom_box *box, const double point[3]);

/* Of a sphere, or in two dimensions a disk. */
double carom_ball_volume(int dimensions, double diameter);

CAROM_END_C
