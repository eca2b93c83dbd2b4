/* simulation/inputs.h: the files that a scene names for reading. */
#pragma once

#include "simulation/node.h"

#include <stdio.h>

typedef struct {
    carom_arena *arena;
    const char *scene_path;
    carom_node *opened; /* a list of the nodes that name them; NULL before the first */
} carom_inputs;

/* Opens the file that a node names from the scene's folder, and replaces that path by an absolute one, so that the
 * saved scene runs from its own folder. `shown` gets a path for messages. */
carom_status carom_inputs_open(carom_inputs *inputs, carom_node *file, const char **shown, FILE **stream,
                               carom_error *err);
