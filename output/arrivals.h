/* output/arrivals.h: the outputs of the photons that walls receive. */
#pragma once

#include "output/writer.h"

#define WALLS_KEY(type)                                   \
    {KEY(type, walls, KEY_LIST), .form = "list of names", \
     .doc = "For photons: narrows it to what those walls receive. Default: all, the faces too."}

/* Makes a `histogram` one of their times. */
carom_status carom_arrival_histogram_read(carom_model *model, carom_output *output, carom_error *err);
