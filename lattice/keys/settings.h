/* lattice/keys/settings.h: what a scene asks of its fluid. */
#pragma once

#include "lattice/earlier_flow.h"
#include "model/model.h"
#include "model/sections.h"
#include "model/surface_keys.h"
#include "model/yaml/arrays.h"

#include <assert.h>

extern const carom_engine carom_lbm_engine;
extern const carom_key carom_fluid_key;
extern const char *const carom_place_and_time_variables[];
DECLARE_SECTION(fluid)
DECLARE_SECTION(scalar)
DECLARE_SECTION(second)

/* In cells a step: what `speed` is brought to, unless the flow is slow. */
#define USUAL_LATTICE_SPEED 0.1
/* The same with two phases, whose interface must keep its profile as it moves. */
#define USUAL_INTERFACE_SPEED 0.05
/* Beyond this a flow is wrongly compressible, and may go unstable. */
#define MAX_LATTICE_SPEED 0.2
/* At this relaxation time, a flat wall lies exactly where it should. */
#define BEST_RELAXATION_TIME 0.875
#define MAX_ACCURATE_RELAXATION_TIME 1.25

/* The longest step that follows the shortest capillary wave (Brackbill, Kothe and Zemach, J. Comput. Phys. 100, 335).
 */
static inline double fluid_capillary_step(const carom_grid *layout, const carom_lbm_def *def) {
    return sqrt(0.01 * (def->density + def->second.density) * pow(layout->spacing, 3) / def->second.tension);
}

enum { INITIAL_PRESSURE = 3, INITIAL_FIELDS };

typedef enum { LAYOUT_AUTO, LAYOUT_DENSE, LAYOUT_SPARSE } carom_layout_choice;

/* One number of each cell at the start: a formula of x, y and z, or a component of an array or of an earlier flow. The
 * node is set for all.
 */
typedef struct {
    carom_formula formula;
    const carom_tensor *array;
    const carom_earlier_flow *earlier;
    size_t component, components;
} carom_initial_field;

static inline bool initial_field_varies(const carom_initial_field *field) {
    return field->formula.tree || field->array || field->earlier;
}

typedef struct {
    const carom_node *node;
    double density;
    carom_layout_choice layout;
    const char *variables[FLUID_VARIABLES + 1];  /* as in lattice/formulas/variables.h */
    carom_initial_field initial[INITIAL_FIELDS]; /* the velocity and the pressure */
    carom_initial_field initial_scalars[MAX_SCALARS];
    double second_density;
    const carom_node *second_node; /* its `initial`, or NULL */
    carom_shape *second_shape;     /* where the second phase starts; if that is NULL, the next says */
    carom_initial_field second_field;
    double *longest_steps; /* for each stage, the longest at which the flow is that of a liquid; NULL until found */
} carom_lbm_settings;

typedef struct {
    carom_lbm_def def;
    const carom_node *node;    /* `fluid`, as the stage has it */
    const carom_node *pace;    /* whichever of `dt`, `sound_speed` and `speed` is given */
    double speed;              /* 0 unless that is */
    double shear_rate;         /* a typical one */
    double usual_dt;           /* from that key alone */
    bool has_true_sound;       /* the key is `sound_speed` */
    carom_scalar_def *scalars; /* those of `def`; a reference that is not given is NaN until the scalar is surveyed */
    carom_formula acceleration[3],
        acceleration_field[3]; /* each component is in one: the second, if it depends on place */
    carom_formula viscosity;
    carom_wall_formulas *walls;
    const carom_node *needs_sparse; /* a key that only sparse storage can serve, or NULL */
    bool relinks;                   /* its voxelisation may differ from that of the stage before */
} carom_lbm_stage;

static inline carom_lbm_settings *lbm_settings(const carom_model *model) {
    return part_of(model->settings, &carom_lbm_engine);
}
static inline carom_lbm_stage *lbm_stage(const carom_stage *stage) {
    carom_lbm_stage *own = part_of(stage->settings, &carom_lbm_engine);
    assert(own);
    return own;
}

static inline const carom_node *lbm_scalar_node(const carom_model *model, const carom_lbm_stage *stage, int scalar) {
    return carom_node_get(carom_node_get(stage->node, "scalars"), model->scalar_names[scalar]);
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
carom_status carom_model_read_conduction(carom_model *model, carom_reader *reader, const carom_node *given, int wall,
                                         carom_lbm_stage *stage, carom_error *err);
carom_status carom_model_read_second(carom_model *model, carom_reader *reader, carom_node *node, carom_error *err);
carom_status carom_model_read_second_stage(carom_model *model, carom_reader *reader, carom_node *node,
                                           carom_lbm_stage *stage, carom_error *err);
carom_status carom_model_read_wetting(carom_model *model, carom_wall_keys keys, carom_wall_formulas *formulas,
                                      carom_lbm_surface *surface, carom_error *err);
/* Gives a stage whose flow is frozen its own time step, and refuses what would change the flow. */
carom_status carom_model_freeze_stage(const carom_model *model, carom_stage *stage, carom_error *err);
/* The first key by which the scalars act on the flow, or NULL. */
const carom_node *carom_lbm_scalars_act(const carom_model *model, const carom_lbm_stage *stage);
/* Fails if a scalar would take too many passes in a step. */
carom_status carom_model_check_passes(const carom_model *model, const carom_stage *stage, carom_error *err);
/* A formula that may use all the fluid's variables. */
carom_status carom_model_read_cell_formula(const carom_model *model, carom_reader *reader, const carom_node *node,
                                           carom_formula *formula, carom_error *err);
/* The first gives a stage its `viscosity`, and `def` the value at its shear rate; the second, once the time step is
 * known, the rest. */
carom_status carom_model_read_viscosity(const carom_model *model, carom_reader *reader, const carom_node *node,
                                        carom_lbm_stage *stage, carom_error *err);
carom_status carom_model_choose_rheology(carom_model *model, carom_lbm_stage *stage, carom_error *err);
/* `values` are those of all the fluid's variables. */
carom_status carom_lbm_viscosity(const carom_lbm_stage *stage, const double *values, double *viscosity,
                                 carom_error *err);
/* Has the initial fields that the scene does not give come from a checkpoint. */
carom_status carom_model_read_earlier_flow(carom_model *model, carom_reader *reader, carom_node *from,
                                           carom_error *err);
/* For a cell of the whole, and its centre. */
double carom_initial_field_at(const carom_model *model, const carom_initial_field *field, size_t index,
                              const double point[3]);
/* In any stage. */
bool carom_model_wall_turns(const carom_model *model, int wall);

/* These fail if a value is not finite, or would move a flat wall along its normal. `times` are t and t_stage. */
carom_status carom_lbm_acceleration(const carom_lbm_stage *stage, const double times[2], double acceleration[3],
                                    carom_error *err);
carom_status carom_lbm_wall_motion(const carom_lbm_stage *stage, carom_wall_set walls, int wall, const double times[2],
                                   carom_wall_motion *motion, carom_error *err);
carom_status carom_lbm_inflow(const carom_lbm_stage *stage, int wall, const double times[2], const double point[3],
                              double velocity[3], carom_error *err);
