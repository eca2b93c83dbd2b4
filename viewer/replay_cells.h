/* viewer/replay_cells.h: a saved frame of fields, held as an engine would hold it. A frame with a `velocity` and a
 * `pressure` is a flow. Its other arrays, or their magnitudes and components, are scalars. */
#pragma once

#include "engine/field_view.h"
#include "io/vtk_read/image.h"

enum { PART_MAGNITUDE = -1, PART_LOGARITHM = -2 };

typedef struct {
    int array, part; /* a component, or one of those two */
    char name[VTI_NAME_SIZE + 8];
    carom_array cells; /* of carom_scalar_cell */
} replay_scalar;

typedef struct {
    carom_device *cpu;
    carom_grid grid;
    bool has_flow, has_fluence;
    int velocity, pressure; /* a flow's arrays */
    int carried;            /* how many of the first scalars a flow carried; any that follow are derived */
    double top_speed;       /* along any axis, in the frames read so far */
    int left_out;           /* scalars for which there is no room */
    replay_scalar scalars[MAX_SCALARS];
    const char *scalar_names[MAX_SCALARS + 1];
    double spans[MAX_SCALARS][2]; /* of a flow's own scalars, in the frames read so far */
    carom_scalar_account no_debt;
    carom_array flow, kinds, packed_kinds, as_saved;
    int64_t solid_version; /* counts the changes of the solid cells */
} replay_cells;

/* Fills zeroed cells, which must then not move. Destroy them after a failure too. */
carom_status replay_cells_create(replay_cells *cells, carom_device *cpu, const carom_vti_layout *layout,
                                 carom_error *err);
/* The image must be like that layout. */
carom_status replay_cells_read(replay_cells *cells, const carom_vti *image, carom_error *err);
/* Makes every cell solid, so that none has a value. */
void replay_cells_clear(replay_cells *cells);
carom_field_view replay_cells_view(replay_cells *cells);
void replay_cells_destroy(replay_cells *cells);
