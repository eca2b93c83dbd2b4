/* integrators/keys/coulomb.h: what the user is told of the Coulomb sum, from the first frame. Among ranks, all call
 * these with their slices. */
#pragma once

#include "integrators/keys/stage.h"

carom_status carom_model_warn_of_net_charge(const carom_model *model, const carom_frame *frame, carom_error *err);
/* For `carom check`: the choice that these particles would get. */
void carom_stage_describe_coulomb(const carom_stage *stage, const carom_frame *frame, const carom_device *dev,
                                  FILE *stream);
