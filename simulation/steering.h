/* simulation/steering.h: changing a run while it goes on. The summary lists every such change. */
#pragma once

#include "simulation/simulation.h"

/* The rod's speed is held to what the engine can bear. */
carom_status carom_simulation_stir(carom_simulation *sim, carom_stir stir, carom_error *err);

/* In the present stage. Parameters count in the scene's order. */
double carom_simulation_parameter(const carom_simulation *sim, int parameter);
/* Whether what is left of the run uses it. */
bool carom_simulation_can_change(const carom_simulation *sim, int parameter);
/* As carom_simulation_set. In the window, a wall goes at once wherever a parameter puts it. */
carom_status carom_simulation_change(carom_simulation *sim, const char *const *assignments, int count,
                                     bool walls_may_jump, carom_error *err);
/* Before a checkpoint is loaded: gives the stages up to the present one the `set` that they have in `changed`. */
carom_status carom_simulation_restore_changes(carom_simulation *sim, const carom_node *changed, carom_error *err);

/* Refuses a run that has ended. */
carom_status carom_simulation_expect_going(carom_simulation *sim, carom_error *err);
/* For the summary. It copies the text, and outdates the outputs. */
carom_status carom_simulation_note_change(carom_simulation *sim, const char *what, carom_error *err);
