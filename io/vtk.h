/* io/vtk.h: a series of VTK frames, such as ImageData (.vti), listed in a ParaView collection (.pvd).
 * A thread writes each image while the run goes on. A frame is added to the collection once it is complete. */
#pragma once

#include "core/dynarray.h"
#include "core/grid/grid.h"
#include "core/task.h"
#include "io/ordered_write.h"
#include "io/records.h"

/* Among ranks each has its own slab, and no thread is used. */
typedef struct {
    const carom_grid *grid;
    double time;
    const carom_grid_field *fields;
    int field_count;
    const float *values;  /* of the rank's own cells, with x running fastest; one field after another */
    const uint8_t *kinds; /* of those cells, or NULL */
    carom_ranks *ranks;
} carom_vtk_image;

typedef struct {
    const char *path; /* of the collection; the frames of NAME.pvd are NAME_000000.vti, ... beside it */
    const char *frame_ending;
    carom_records collection;
    DYNARRAY(double) times;
    carom_vtk_image image;
    carom_ordered_write *ordered_write;
    carom_task writer;
} carom_vtk_series;

/* Starts a collection of the frames whose times the series holds. It borrows both names. */
carom_status carom_vtk_open(carom_vtk_series *series, const char *path, const char *frame_ending, carom_error *err);
/* Writes a frame of another kind, at once, as carom_file_replace does. Among ranks only the first calls it. */
carom_status carom_vtk_add_frame(carom_vtk_series *series, double time, bool (*print)(FILE *, const void *),
                                 const void *content, carom_error *err);
/* Call carom_vtk_wait before this, and before changing the image's arrays. */
carom_status carom_vtk_write(carom_vtk_series *series, const carom_vtk_image *image, carom_error *err);
/* Returns when the last frame is written, with any failure of that. */
carom_status carom_vtk_wait(carom_vtk_series *series, carom_error *err);
void carom_vtk_close(carom_vtk_series *series); /* accepts a zeroed one */

/* What all kinds of frame share. Their arrays are appended raw, each after its length in bytes. */
#define VTK_BEGIN_FILE(type)                         \
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"" type \
    "\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
#define VTK_TIME_VALUE \
    "<DataArray type=\"Float64\" Name=\"TimeValue\" NumberOfTuples=\"1\" format=\"ascii\">%.15g</DataArray>"
#define VTK_BEGIN_DATA "<AppendedData encoding=\"raw\">_"
#define VTK_END_FILE "\n</AppendedData>\n</VTKFile>\n"
void carom_vtk_declare_array(FILE *stream, const char *type, const char *name, int components, size_t offset);
