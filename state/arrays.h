/* state/arrays.h: the arrays of a run by their names, as programs read and write them. For a rank alone. */
#pragma once

#include "state/state.h"

/* One carom_array_set. Its arrays count from 0. */
typedef struct {
    const char *noun;
    const char *(*name)(const carom_state *state, int index); /* NULL past the last */
    carom_status (*shape)(carom_state *state, int index, carom_tensor *tensor, carom_error *err);
    /* Into a packed tensor of that shape and type, on either side. It waits. */
    carom_status (*read)(carom_state *state, int index, const carom_tensor *to, carom_error *err);
    /* Optional: from finite numbers on the host, once the stage has begun. CAROM_BAD_INPUT leaves all as it was. */
    carom_status (*write)(carom_state *state, int index, const double *values, carom_error *err);
    /* Optional: the same without the host, from a tensor of that shape. CAROM_BAD_INPUT leaves the work to `write`,
     * which names any fault. */
    carom_status (*write_on_device)(carom_state *state, int index, const carom_tensor *from, carom_error *err);
} carom_array_access;

extern const carom_array_access carom_particle_arrays, carom_field_arrays, carom_member_arrays, carom_pair_arrays,
    carom_box_arrays;
