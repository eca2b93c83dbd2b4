/* state/particles.h: what the engines of particles do alike with the run's state. */
#pragma once

#include "state/state.h"

/* Makes the first frame, unless another engine has. */
carom_status carom_particles_prepare(carom_state *state, carom_model *model, carom_error *err);
/* Moves the walls and the sources on to the present stage. */
carom_status carom_particles_begin_stage(carom_state *state, carom_error *err);
/* The same in a stage whose settings have changed. */
void carom_particles_reconfigure(carom_state *state);
/* Makes the stage's change to the velocities in the frame. They are drawn at `bath`, unless that is negative. */
carom_status carom_particles_change_velocities(carom_state *state, double bath, carom_error *err);
/* When a source next adds particles; it may be never. */
double carom_particles_next_insertion(const carom_state *state);
/* Has the sources whose time has come add what they owe, or at the end of a stage all of them. */
carom_status carom_particles_insert_due(carom_state *state, bool ends_stage, carom_error *err);
/* All that there have been. */
size_t carom_particles_ever_added(const carom_state *state);
/* Comes before the engine's own items, and the tallies after those. To save, the frame must be up to date. */
void carom_particles_archive(carom_state *state, carom_archive *archive);
/* Ends the line that tells of the end of a stage. */
void carom_particles_report(const carom_stage_record *record, FILE *stream);
