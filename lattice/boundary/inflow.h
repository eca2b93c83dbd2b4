/* lattice/boundary/inflow.h: the velocities that an inflow gives its links, so that it lets in the integral of its
 * profile. */
#pragma once

#include "lattice/boundary/voxelise.h"

/* Sets the values of the rank's own links to a face or a port that is an inflow, and the rank's part of its rate. */
carom_status carom_inflow_prescribe(const carom_voxels_def *def, const carom_csg *csg, int wall, carom_voxels *voxels,
                                    carom_error *err);
