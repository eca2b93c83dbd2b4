/* model/surface_keys.h: what the surface of a wall does. All engines share the table of its keys. */
#pragma once

#include "model/model.h"

typedef struct {
    double restitution, temperature, reflectance, contact_angle;
    carom_node *velocity, *angular_velocity, *displacement, *inflow, *ramp, *pressure, *scalars, *fields, *flow_rate,
        *diffusivity, *within, *servo, *pivot;
    bool absorb, slip, second;
    int face;
} carom_wall_keys;

/* By their numbers, as in carom_wall. It ends with NULL. */
extern const char *const carom_face_names[];

/* The node may be NULL. It refuses the keys of what the scene lacks. */
carom_status carom_wall_keys_read(const carom_model *model, carom_reader *reader, carom_node *node,
                                  carom_wall_keys *keys, carom_error *err);
carom_status carom_wall_motion_read(carom_reader *reader, carom_wall_keys keys, const char *const *variables,
                                    carom_wall_formulas *formulas, carom_error *err);
/* For the model's walls in turn, with a cursor that starts at 0. NULL for a face that the scene leaves out. */
carom_node *carom_next_wall_node(const carom_node *named, const carom_wall *wall, int *cursor);
/* Gives a stage its walls as particles meet them. `restitution` is the default. */
carom_status carom_model_read_surfaces(carom_model *model, carom_reader *reader, const carom_node *named,
                                       double restitution, carom_stage *stage, carom_error *err);
/* Gives a stage's port a thin solid over its part of the face, which particles meet before the face. */
carom_status carom_model_cover_port(carom_model *model, const carom_node *node, carom_wall *port, carom_error *err);
/* Fails at the wall's node unless its surface can slide at this velocity. */
carom_status carom_model_check_sliding(const carom_wall *wall, const carom_node *node, dvec velocity, carom_error *err);
/* Whether a path such as walls.floor.temperature leads to what a stage may change. */
bool carom_model_is_surface_path(const carom_model *model, const char *path);
