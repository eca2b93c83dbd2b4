/* lattice/moving/poses.h: taking the moving walls through the steps ahead, on the host. Each row of the fluid's drives
 * has the poses of all parts before its step, and then those after it. */
#pragma once

#include "lattice/lbm.h"

static inline size_t poses_before_row(const carom_lbm *fluid, int row) {
    return (size_t)row * 2 * (size_t)fluid->moving.count;
}

/* Leaves the shift of a wall that has no displacement, which stays where the last one left it. */
carom_status carom_moving_wall_shift(carom_lbm_forcing driver, double step, int wall, dvec *shift, carom_error *err);
/* Fills the observing row with the parts at rest. */
void carom_moving_walls_send_places(carom_lbm *fluid, const carom_part_place *from, const carom_part_place *to);
