/* io/vtk_read/image.h: reading a frame of fields as io/vtk.h writes it: ImageData whose cell arrays are appended raw.
 */
#pragma once

#include "core/grid/grid.h"
#include "io/vtk_read/xml.h"

#include <limits.h>

/* Averages have two for each field, and a stress. */
enum { MAX_VTI_ARRAYS = 2 * (2 + MAX_SCALARS) + 1, VTI_NAME_SIZE = 96 };

typedef struct {
    char name[VTI_NAME_SIZE];
    int components;
    size_t cell_bytes;
    off_t offset;
} carom_vti_array;

typedef struct {
    carom_grid grid;                        /* with no periodic axis, which a file cannot tell */
    carom_vti_array arrays[MAX_VTI_ARRAYS]; /* of floats */
    int array_count;
    carom_vti_array solid; /* of bytes; it has no components if the file lacks it */
} carom_vti_layout;

typedef struct {
    char path[PATH_MAX];
    FILE *stream;
    carom_vti_layout layout;
    double time;
    bool has_time;
} carom_vti;

/* Reads the heading, and sees that the file holds all that this declares. Close it after a failure too. */
carom_status carom_vti_open(carom_vti *image, const char *path, carom_error *err);
/* Fails unless it has the cells and the arrays of another frame. */
carom_status carom_vti_check_like(const carom_vti *image, const carom_vti_layout *first, carom_error *err);
/* All cells of one of its arrays, with x running fastest. */
carom_status carom_vti_read(const carom_vti *image, const carom_vti_array *array, void *values, carom_error *err);
void carom_vti_close(carom_vti *image);
