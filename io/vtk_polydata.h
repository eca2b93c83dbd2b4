/* io/vtk_polydata.h: a mesh with values at its vertices, as a VTK PolyData file (.vtp). */
#pragma once

#include "core/portable.h"

#include <stdio.h>

/* Each number has four bytes. */
typedef struct {
    const char *name, *type; /* the latter as VTK has it */
    int components;
    const void *values;
} carom_vtk_array;

typedef struct {
    double time;
    size_t point_count, cell_count;
    const double *points;
    int corners; /* of each cell: 2 for lines, or more for polygons */
    const int32_t *cells;
    const carom_vtk_array *arrays; /* of the points */
    int array_count;
    const char *scalars, *vectors, *normals; /* the names of those that ParaView takes as such */
    /* A list of names, for the whole. */
    const char *list;
    const char *const *names;
    int name_count;
} carom_vtk_polydata;

/* For carom_file_replace, or a series. */
bool carom_vtk_print_polydata(FILE *stream, const void *polydata);
