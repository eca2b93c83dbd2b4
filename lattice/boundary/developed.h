/* lattice/boundary/developed.h: the velocities of an inflow that is given by its rate. They have the profile of
 * developed laminar flow in a duct with the section of the opening. */
#pragma once

#include "lattice/boundary/voxelise.h"

/* As carom_inflow_prescribe. Sealed pockets get no share of the flow. */
carom_status carom_inflow_develop(const carom_voxels_def *def, int wall, carom_voxels *voxels, carom_error *err);
