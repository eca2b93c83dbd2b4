/* viz/default_view.h: completing a view with what suits the scene. */
#pragma once

#include "state/state.h"

/* Only the colour map, the range, the camera's fit and the threshold of vortices are left to follow the picture. */
carom_view carom_default_view_of_run(const carom_state *state, carom_view view);
/* For frames that span `duration`. */
carom_view carom_default_view_of_frame(const carom_frame *frame, int type_count, double duration, carom_view asked);
