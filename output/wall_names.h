/* output/wall_names.h: the key `walls`, which narrows an output to some of them. */
#pragma once

#include "output/writer.h"

#define WALLS_KEY(type)                                                                                              \
    {KEY(type, walls, KEY_LIST), .form = "list of names",                                                            \
     .doc =                                                                                                          \
         "Narrows it to those walls. Default: for photons all, the faces too; for a `surface` all but openings and " \
         "faces that slip."}

/* Fills in the output's `recorded_walls`: those that are named, or all without a list. */
carom_status carom_output_read_walls(carom_model *model, const carom_node *names, carom_output *output,
                                     carom_error *err);
