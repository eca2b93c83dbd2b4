/* output/arrivals.h: the outputs of the photons that walls receive. */
#pragma once

#include "output/wall_names.h"

/* Makes a `histogram` one of their times. */
carom_status carom_arrival_histogram_read(carom_model *model, carom_output *output, carom_error *err);
