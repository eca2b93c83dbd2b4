/* lattice/keys/settings.h: what a scene asks of its fluid. */
#pragma once

#include "lattice/lbm.h"
#include "model/model.h"
#include "model/sections.h"
#include "model/yaml/arrays.h"

#include <assert.h>

extern const carom_engine carom_lbm_engine;
extern const carom_key carom_fluid_key;
DECLARE_SECTION(fluid)
DECLARE_SECTION(scalar)

/* In cells a step: what `speed` is brought to, unless the flow is slow. */
#define USUAL_LATTICE_SPEED 0.1
/* Beyond this a flow is wrongly compressible, and may go unstable. */
#define MAX_LATTICE_SPEED 0.2
/* At this relaxation time, a flat wall lies exactly where it should. */
#define BEST_RELAXATION_TIME 0.875

/* Fields and inflows pass through single precision. */
#define LARGEST_FLUID_VALUE 1e30

enum { INITIAL_PRESSURE = 3, INITIAL_FIELDS };

/* One number of each cell at the start: a formula of x, y and z, or a component of an array. The node is set for both.
 */
typedef struct {
    carom_formula formula;
    const carom_tensor *array;
    size_t component, components;
} carom_initial_field;

static inline bool initial_field_varies(const carom_initial_field *field) {
    return field->formula.tree || field->array;
}

typedef struct {
    const carom_node *node;
    double density;
    carom_initial_field initial[INITIAL_FIELDS]; /* the velocity and the pressure */
    carom_initial_field initial_scalars[MAX_SCALARS];
    double *longest_steps; /* for each stage, the longest at which the flow is that of a liquid; NULL until found */
} carom_lbm_settings;

typedef struct {
    carom_lbm_def def;
    const carom_node *pace;    /* whichever of `dt`, `sound_speed` and `speed` is given */
    double speed;              /* 0 unless that is */
    double usual_dt;           /* from that key alone */
    bool has_true_sound;       /* the key is `sound_speed` */
    carom_scalar_def *scalars; /* those of `def`; a reference that is not given is NaN until the scalar is surveyed */
    carom_formula acceleration[3];
    carom_wall_formulas *walls;

    bool relinks; /* its voxelisation may differ from that of the stage before */

} carom_lbm_stage;

static inline carom_lbm_settings *lbm_settings(const carom_model *model) {
    return part_of(model->settings, &carom_lbm_engine);
}
static inline carom_lbm_stage *lbm_stage(const carom_stage *stage) {
    carom_lbm_stage *own = part_of(stage->settings, &carom_lbm_engine);
    assert(own);
    return own;
}

/* As in carom_engine. */
carom_status carom_lbm_read_scene(carom_model *model, carom_reader *reader, carom_error *err);
carom_status carom_lbm_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                                  carom_error *err);
bool carom_lbm_is_initial_key(const char *key);
/* What those call. The first fills one field, or one for each dimension; its node may be NULL. */
carom_status carom_model_read_initial_field(carom_model *model, carom_reader *reader, carom_node *node, bool is_vector,
                                            carom_initial_field *fields, carom_error *err);
carom_status carom_model_read_fluid_surfaces(carom_model *model, carom_reader *reader, const carom_node *named,
                                             carom_stage *stage, carom_error *err);
carom_status carom_model_read_scalars(carom_model *model, carom_reader *reader, const carom_node *named,
                                      carom_error *err);
carom_status carom_model_read_scalar_stage(carom_model *model, carom_reader *reader, const carom_node *named,
                                           carom_lbm_stage *stage, carom_error *err);
carom_status carom_model_read_held_scalars(carom_model *model, carom_reader *reader, const carom_node *named,
                                           carom_wall_formulas *wall, carom_error *err);
/* In any stage. */
bool carom_model_wall_turns(const carom_model *model, int wall);

/* These fail if a value is not finite, or would move a flat wall along its normal. `times` are t and t_stage. */
carom_status carom_lbm_acceleration(const carom_lbm_stage *stage, const double times[2], double acceleration[3],
                                    carom_error *err);
carom_status carom_lbm_wall_motion(const carom_lbm_stage *stage, carom_wall_set walls, int wall, const double times[2],
                                   carom_wall_motion *motion, carom_error *err);
carom_status carom_lbm_inflow(const carom_lbm_stage *stage, int wall, const double point[3], double velocity[3],
                              carom_error *err);
