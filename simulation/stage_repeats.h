/* simulation/stage_repeats.h: `repeat` and `stages` in a scene's `run`. They are written out before any stage is read,
 * so engines, checkpoints and the saved scene know only a plain list. */
#pragma once

#include "model/yaml/keys.h"

/* Changes the list in place. */
carom_status carom_run_expand(carom_arena *arena, carom_reader *reader, carom_node *run, carom_error *err);
