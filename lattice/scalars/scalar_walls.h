/* lattice/scalars/scalar_walls.h: the walls as a scalar sees them, on the host. It passes only between cells that share
 * a face.
 */
#pragma once

#include "core/dynarray.h"
#include "lattice/boundary/voxelise.h"
#include "lattice/scalars/transport.h"
#include "model/yaml/formula.h"

typedef struct {
    double diffusivity, buoyancy[3], reference;
    double *wall_diffusivities; /* one for each wall; NULL unless one conducts some scalar */
    double highest_diffusivity;
    const carom_formula *source; /* or NULL */
    double reaction_rate;        /* the highest at which the sources change any scalar, for each unit of them all */
    bool is_unbounded; /* in this stage or an earlier one it has a source, a flux, or a wall's value that changes in
                          time */
} carom_scalar_def;

/* What the scene gives the scalars. */
typedef struct {
    carom_status (*initial)(void *context, int scalar, size_t first, size_t count, double *values, carom_error *err);
    /* Leaves the value unless the wall is given one, which may be a flux. */
    carom_status (*at_wall)(void *context, int scalar, int wall, const double point[3], double *value, bool *is_flux,
                            carom_error *err);
    void *context;
} carom_scalar_source;

typedef DYNARRAY(carom_scalar_face) carom_scalar_faces;

typedef struct {
    const carom_grid *layout;
    const carom_voxels *voxels;
    carom_wall_set walls;
    const carom_lbm_surface *surfaces;
    const carom_scalar_def *scalars;
    carom_scalar_source source;
    int threads;
} carom_scalar_setting;

/* Fills one for each cell that is held, which are zeroed. */
void carom_scalar_barriers(const carom_scalar_setting *setting, uint16_t *barriers);
/* For sparse storage with so many slots: these fill a row for each side, as carom_transport has them. */
void carom_scalar_neighbours(const carom_scalar_setting *setting, const carom_cells *held, const carom_cell *places,
                             uint32_t count, uint32_t *beside);
void carom_scalar_face_diffusivities(const carom_scalar_setting *setting, int scalar, const carom_cell *places,
                                     uint32_t count, const uint32_t *beside, real *diffusivities);
/* Where the wall of a face lies. */
void carom_scalar_face_point(const carom_grid *layout, const carom_scalar_face *face, double point[3]);
/* Appends those of the rank's own cells, with their values less the offset. Free the list after a failure too. */
carom_status carom_scalar_faces_find(const carom_scalar_setting *setting, int scalar, double offset,
                                     carom_scalar_faces *faces, carom_error *err);
