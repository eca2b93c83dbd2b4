/* output/trajectory_queue.h: a thread that writes trajectories while the run goes on, from two buffers in turn. */
#pragma once

#include "output/measures/particle_values.h"

/* It starts the thread the first time. It waits if both buffers are in use, and fails if an earlier frame did. It may
 * take what `values` hold, and then leaves them empty. */
carom_status carom_trajectory_queue_write(carom_trajectory_queue **trajectory_queue, carom_state *state,
                                          carom_format format, carom_output_file *file, carom_particle_values *values,
                                          carom_error *err);
/* These accept NULL. */
carom_status carom_trajectory_queue_wait(carom_trajectory_queue *s, carom_error *err);
void carom_trajectory_queue_destroy(carom_trajectory_queue *s);
