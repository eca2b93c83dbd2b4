/* integrators/keys/controls.h: the values of a time-stepped stage that may depend on time. */
#pragma once

#include "integrators/keys/stage.h"
#include "model/walls/displacement.h"

/* It borrows `time`, and fails with CAROM_RUN_FAILED. */
carom_controls carom_stage_controls(const carom_stage_time *time);
bool carom_stage_varies(const carom_stage *stage, bool counts_temperature);
/* Finds a value that is out of range before the run reaches it, for as long as the times are known. */
carom_status carom_model_check_controls(const carom_model *model, carom_error *err);
