/* engine/flow_reports.h: what an engine reports of its flow, beyond the fields. All is in the scene's units. */
#pragma once

#include "core/grid/grid.h"

/* The part of a plane that lies in the box, and in a shape. */
typedef struct {
    double point[3], normal[3];       /* the latter is a unit vector */
    const struct carom_shape *within; /* or NULL */
} carom_cross_section;

/* Along the normal. In two dimensions it is for a depth of 1. */
typedef struct {
    double area, flow_rate, pressure; /* the last is a mean over that area, of fluid */
    double scalar_fluxes[MAX_SCALARS];
} carom_section_flux;

/* A mesh of walls, with the flow at its vertices. Vectors have three components. */
typedef struct {
    size_t vertex_count, polygon_count;
    int corners;       /* of each polygon: 4, or in two dimensions the 2 of a line */
    int32_t *polygons; /* anticlockwise as the fluid sees them; a line has the fluid on its left */
    double *points;
    int32_t *walls;
    float *normals; /* into the fluid */
    float *pressures, *shear_stresses, *shear_magnitudes;
} carom_wall_surface;
