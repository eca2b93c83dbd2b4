/* model/walls/checks.h: refusing the keys of a wall that would do nothing, or not what they say. */
#pragma once

#include "model/model.h"

/* Once all stages are read. */
carom_status carom_model_check_wall_keys_act(const carom_model *model, carom_error *err);
/* Before that: makes rotors of the walls whose spin would not leave their shapes in place. */
carom_status carom_model_find_turning_walls(carom_model *model, carom_error *err);
