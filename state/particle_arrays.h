/* state/particle_arrays.h: the particles' arrays, with a row for each that has not been absorbed. */
#pragma once

#include "state/arrays.h"
#include "state/particle_gather.h"

/* It holds until the engine is next used. */
carom_status carom_particle_order_find(carom_state *state, carom_view_need need, carom_particle_order *order,
                                       carom_error *err);
