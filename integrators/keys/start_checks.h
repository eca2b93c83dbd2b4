/* integrators/keys/start_checks.h: what the stages need of the first frame. Among ranks, all call these with their
 * slices. */
#pragma once

#include "integrators/keys/stage.h"

/* Whether the stage draws the velocities at the temperature of its bath, if it begins with this frame. */
carom_status carom_stage_draws_from_bath(const carom_model *model, const carom_stage *stage, const carom_frame *frame,
                                         bool *draws, carom_error *err);
/* Whether it does so with some frame. */
bool carom_stage_may_draw_from_bath(const carom_model *model, const carom_stage *stage);
/* The failure of a stage whose thermostat could only scale velocities that are 0. */
carom_status carom_stage_refuse_cold_start(const carom_stage *stage, carom_error *err);
/* Refuses a bond that is longer than its potential allows. */
carom_status carom_stage_check_bond_lengths(const carom_model *model, const carom_stage *stage,
                                            const carom_frame *frame, carom_error *err);

/* Whether it takes steps under a thermostat that needs the particles to move already. */
static inline bool stage_needs_motion(const carom_model *model, const carom_stage *stage) {
    return THERMOSTAT_SCALES(md_stage(stage)->def.thermostat) && !stage_is_empty(stage) && !model->keeps_1_0_defaults;
}
