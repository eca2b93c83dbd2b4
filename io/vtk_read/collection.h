/* io/vtk_read/collection.h: the frames that a ParaView collection (.pvd) lists; or a single frame, as one of those. */
#pragma once

#include "core/arena.h"
#include "core/dynarray.h"
#include "io/vtk_read/image.h"

typedef struct {
    const char *path;
    double time; /* NAN for a single frame */
} carom_pvd_entry;

typedef struct {
    carom_arena arena;
    DYNARRAY(carom_pvd_entry) frames; /* at least one */
    carom_vti_layout layout;          /* of the first */
    bool is_cut_off;                  /* the list is, or the frames at its end are not whole and have been left out */
    carom_error cut;                  /* why */
} carom_pvd;

/* Whether its name is that of one of VTK's files. */
bool carom_pvd_recognise(const char *path);
/* Fills a zeroed collection. It reads only the headings of the first frame and the last. Close it after a failure too.
 */
carom_status carom_pvd_open(carom_pvd *series, const char *path, carom_error *err);
/* The image has the time that the collection gives it. Close it after a failure too. */
carom_status carom_pvd_open_frame(const carom_pvd *series, size_t frame, carom_vti *image, carom_error *err);
void carom_pvd_close(carom_pvd *series);
