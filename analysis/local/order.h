/* analysis/local/order.h: the order of the directions to a particle's neighbours: psi_l in two dimensions, and in three
 * Steinhardt's q_l and w_l. */
#pragma once

#include "analysis/local/workspace.h"

typedef struct {
    double magnitude, w; /* means over the particles */
    double global;       /* the magnitude of the mean of their harmonics */
} carom_order_means;

/* Of the gathered particles. It leaves each one's own in the job's `orders`, which are 0 for other types. */
carom_status carom_order_measure(carom_workspace *w, const carom_order_def *def, carom_order_means *means,
                                 carom_error *err);
