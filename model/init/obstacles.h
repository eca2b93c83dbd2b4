/* model/init/obstacles.h: what new particles must keep clear of at one moment: the walls, and the particles so far.
 * All sources share it, so that none pays again for a large mesh, or for the particles of the others. */
#pragma once

#include "model/init/placed.h"
#include "model/walls/displacement.h"

typedef struct {
    carom_placed placed;
    carom_wall_set shapes;                       /* the walls, but for faces that stand where the box has them */
    DYNARRAY(struct carom_sized_walls) by_class; /* their tables, for each class of newcomer that has asked */
    carom_device host;
    carom_arena memory;
} carom_obstacles;

/* With the walls of a stage, so long after its start. It must not move. Destroy it after a failure too. */
carom_status carom_obstacles_create(carom_obstacles *obstacles, const carom_model *model, const carom_stage_time *stage,
                                    double elapsed, carom_error *err);
/* Lends a table of the walls that serves particles of up to a diameter, until the next call. */
carom_status carom_obstacles_lend_walls(carom_obstacles *obstacles, const carom_box *box, double diameter,
                                        carom_wall_table *table, carom_error *err);
void carom_obstacles_destroy(carom_obstacles *obstacles);

/* For particles whose places are given. Their messages count them by `index`, and name no place in the scene. The first
 * brings one into the box; the second refuses a centre in a wall, or beyond a face. `remedy` ends the message. */
carom_status carom_obstacles_wrap(const carom_box *box, double point[3], int32_t image[3], size_t index,
                                  carom_error *err);
carom_status carom_obstacles_check_centre(carom_wall_set shapes, const carom_wall_table *table, const carom_box *box,
                                          const double point[3], size_t index, const char *remedy, carom_error *err);
