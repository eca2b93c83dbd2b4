/* viewer/replay_walls.h: the walls of a saved frame of fields: the scene's, where they stood; or else its solid cells.
 */
#pragma once

#include "geometry/mask/mask.h"
#include "model/model.h"

/* A zeroed one has no walls. */
typedef struct {
    carom_wall_set placed;
    carom_wall *room;
    double *durations; /* of the model's stages, as they were run; NULL unless a wall moves */
    carom_mask mask;
    carom_wall of_mask;
} replay_walls;

/* For a model that was read from a folder of results. */
carom_status replay_walls_open(replay_walls *walls, const carom_model *model, carom_error *err);
/* Needs `durations`. What a servo has done is in no file, and is left out. */
carom_status replay_walls_place(replay_walls *walls, const carom_model *model, double time, carom_error *err);
/* One wall of voxels, from the kind of each cell, in three dimensions. */
carom_status replay_walls_fill_cells(replay_walls *walls, const carom_grid *grid, const uint8_t *kinds,
                                     carom_error *err);
void replay_walls_destroy(replay_walls *walls);
