/* model/init/body_start.h: rigid bodies at the start of a run or a stage: checking them, and drawing their velocities.
 */
#pragma once

#include "model/init/velocities.h"
#include "model/model.h"

bool carom_model_has_bodies(const carom_model *model);
/* Of the first frame, which is whole. */
carom_status carom_model_check_bodies(const carom_model *model, const carom_frame *frame, carom_error *err);
/* The bodies of a whole frame as a stage has them, with their inertia. Destroy the list after a failure too. */
carom_status carom_stage_list_bodies(const carom_stage *stage, const carom_frame *frame, carom_body_list *list,
                                     carom_error *err);

/* The next two serve the bodies whose first members are drawn. This follows carom_velocities_thermal with so many
 * degrees of freedom: it makes their motion rigid, and the temperature exact again. */
void carom_bodies_thermalise(const carom_body_list *list, bool has_spheres, carom_frame *frame, carom_draw draw,
                             double degrees, double temperature);
/* This follows carom_source_set_motion, and gives `speed` and `angular_velocity` to each body as a whole. */
void carom_bodies_set_motion(const carom_body_list *list, bool has_spheres, const carom_source *source, carom_draw draw,
                             carom_frame *frame);
/* The first of those for all bodies, in a frame that may be a slice. */
carom_status carom_stage_thermalise_bodies(const carom_stage *stage, carom_frame *frame, carom_draw draw,
                                           double degrees, double temperature, carom_error *err);
/* Gives each clump of one `density` the mass of the solid that its spheres make. */
carom_status carom_model_weigh_clumps(const carom_model *model, carom_frame *frame, carom_error *err);
