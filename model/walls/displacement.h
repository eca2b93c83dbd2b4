/* model/walls/displacement.h: where displaced walls stand. They never jump, within a stage or between two. */
#pragma once

#include "geometry/sdf/moving_walls.h"
#include "model/model.h"

typedef struct {
    const carom_stage *stage;
    carom_moment start;
    dvec *held;               /* the displacement of each wall that the stage holds */
    carom_wall_state *states; /* of each wall, once any may turn or travel */
} carom_stage_time;

/* Lists a stage's solids and displaced faces as they stand so long after its start, with each rotor as a wall. There
 * must be room for MAX_ROTORS more than the model's walls. */
carom_wall_set carom_stage_place_walls(const carom_stage_time *time, double elapsed, carom_wall *walls);

/* So long after the start of the stage. The result need not be finite. */
dvec carom_stage_wall_shift(const carom_stage_time *time, int wall, double elapsed);
/* The same, but for what a servo adds. */
dvec carom_stage_wall_displacement(const carom_stage_time *time, int wall, double elapsed);
/* Whether any stage displaces it or turns its shape, and does not only slide its surface. */
bool carom_model_wall_moves(const carom_model *model, int wall);
/* What a change of its displacement does to a wall's place: nothing, along a plane or by a whole period. */
double carom_wall_travel(const carom_model *model, int wall, dvec change);
/* Whether a stage is known to leave the wall where the scene put it. The stages up to it must have been read. */
bool carom_stage_returns_wall(const carom_model *model, const carom_stage *stage, int wall);
/* The highest speed at which a stage displaces any wall, were all stages to run to their ends. */
double carom_stage_top_wall_speed(const carom_model *model, const carom_stage *stage);
/* Between the faces of the box, as they stand at the start. */
double carom_model_first_volume(const carom_model *model);
/* The box that trajectories and profiles show: that between the faces as they stand, but in a run of release 1.0. */
carom_box carom_stage_shown_box(const carom_stage_time *time, carom_moment now, const carom_box *box);
/* Saves where the faces stand, for a scene that has the checkpoint as a source. */
void carom_stage_save_faces(const carom_stage_time *time, carom_moment now, const carom_box *box,
                            carom_archive *archive);
/* Refuses the jumps that can be foreseen, and a face that might be displaced twice. */
carom_status carom_model_check_displacements(const carom_model *model, carom_error *err);

/* Goes on to a stage, from the one before or from a zeroed `time`. Fails if a wall would jump. */
carom_status carom_stage_time_begin(carom_stage_time *time, const carom_model *model, int index, carom_moment now,
                                    carom_error *err);
/* For a stage that has come to need them. */
carom_status carom_stage_time_provide_states(carom_stage_time *time, const carom_stage *stage, carom_error *err);
/* Fails if a wall would jump, were the stage replaced by one that is now so long after its start. */
carom_status carom_stage_time_check_change(const carom_stage_time *time, const carom_model *model,
                                           const carom_stage *changed, carom_moment now, double elapsed,
                                           carom_error *err);
/* The places of the walls that the stage holds, and their states. To load them, set the stage first. */
void carom_stage_time_archive(carom_stage_time *time, carom_archive *archive);
void carom_stage_time_destroy(carom_stage_time *time);
