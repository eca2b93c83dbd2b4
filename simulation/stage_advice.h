/* simulation/stage_advice.h: warnings about a stage that will run, but hardly as its user means it to. */
#pragma once

#include "simulation/plan.h"

void carom_plan_advise_on_stage(carom_plan *plan, const carom_stage *stage);
