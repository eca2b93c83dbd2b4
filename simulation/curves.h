/* simulation/curves.h: the outputs that accumulate, as a run samples and writes them. */
#pragma once

#include "simulation/simulation.h"

/* It writes the file too, now and then, so that it can be watched. */
carom_status carom_curve_output_sample(carom_simulation *sim, int output, carom_error *err);
/* Samples those that are narrowed to the present stage, at its start or its end. */
carom_status carom_curve_outputs_mark_stage(carom_simulation *sim, carom_error *err);
carom_status carom_curve_outputs_write(carom_simulation *sim, carom_error *err);
