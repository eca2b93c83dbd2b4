/* lattice/case/case.h: the fluid of a scene as an engine; a carom_lbm_case is its `self`. */
#pragma once

#include "lattice/boundary/passage.h"
#include "lattice/boundary/ports.h"
#include "lattice/case/acceleration.h"
#include "lattice/case/columns.h"
#include "lattice/case/forcing.h"
#include "lattice/case/steady_history.h"
#include "lattice/keys/settings.h"
#include "lattice/probes.h"
#include "state/state.h"

/* A flow through fewer is out by over 5%. */
enum { MIN_CELLS_IN_PASSAGE = 3 };

/* The sizes of what drives one stage, as far as the scene tells them. */
typedef struct {
    double imposed;        /* the highest speed of a wall, an inflow or the initial state */
    double driven;         /* a generous guess at the speed that forces and pressures bring about */
    double expected;       /* from those two, and `speed` */
    double acceleration;   /* along the axes on which fluid can pass through */
    double pulls[3];       /* the highest acceleration along each axis */
    double pressure;       /* the farthest from 0 that is given */
    double drop, offset;   /* of the open faces' pressures: their range, and its distance from 0 */
    double pace;           /* the highest angular frequency of an inflow or a pressure */
    double sway;           /* the same of a wall that moves to and fro */
    double throughput;     /* the highest volume in a time that the inflows pass */
    double viscosities[2]; /* the lowest and the highest, but for those of a slow shear */
    struct {
        double first, last; /* its top speed or its pressure, as the stage begins and ends */
    } *openings;            /* for each face and port */
    bool is_certain;        /* the stage will meet all that was surveyed */
    bool is_driven;         /* something may keep the fluid moving */
    bool drives_openings;   /* something sends it through a face */
    double width, length;   /* of the box, taken for a channel */
} carom_flow_scales;

typedef struct {
    carom_state *state;
    const carom_model *model;
    const carom_lbm_settings *settings;
    carom_device *device;
    carom_wall_set still_walls; /* the model's, with those that move left out */
    carom_moving_part *parts;   /* those */
    int part_count;
    carom_csg solid;
    carom_voxels voxels;
    carom_flow_scales *scales; /* one for each stage */
    carom_passage *passages;   /* the same; a width is NaN if the box has too many cells to measure it */
    carom_history *histories;  /* of the velocity, the pressure and each scalar, in a stage that runs until steady */
    double distance;           /* from the steady state, as last estimated */
    carom_momentum *momentum;  /* in such a stage too */
    carom_lbm *fluid;          /* NULL before the first stage */
    double scalar_spans[MAX_SCALARS][2], scalar_offsets[MAX_SCALARS]; /* the former as far as the scene tells */
    carom_scalar_span shown_spans[MAX_SCALARS]; /* the same, but empty for one that may leave it */
    const carom_stage *stage;
    carom_moment start; /* of that stage */
    /* As last observed: the fluid's own columns, those of carom_lbm_loads, and the walls' pressures. */
    double *values;
    carom_scalar_totals scalar_totals[MAX_SCALARS];
    double swelling;                 /* and the relative change of its mass */
    float *first_fractions;          /* of the second phase in the rank's own cells, until the fluid has them */
    carom_phase_totals phase_totals; /* as last observed */
    carom_probes *probes;            /* one for each output */
    carom_probes faces;
    struct carom_lbm_report *reports; /* one for each output, or NULL */
    /* For whoever puts particles in the fluid. All are optional. */
    carom_memory_estimate other_needs;
    const char *fault_advice; /* ends the message of a flow that goes unstable */
    carom_status (*correct_totals)(void *self, carom_lbm_totals *totals, carom_error *err);
} carom_lbm_case;

enum { COUNT_CELL_UPDATES = 1 };

/* As in carom_engine. Preparing finds the cells and links of the walls. */
void carom_lbm_declare_columns(const carom_model *model, carom_column_list *columns);
carom_status carom_lbm_case_prepare(void *self, carom_state *state, carom_model *model, carom_error *err);
carom_status carom_lbm_case_begin_stage(void *self, carom_error *err);
void carom_lbm_case_archive(void *self, carom_archive *archive);
carom_status carom_lbm_case_fill_columns(void *self, const carom_mark *since, carom_error *err);
carom_memory_estimate carom_lbm_case_needs(const void *self);
void carom_lbm_case_describe(const void *self, FILE *stream);
void carom_lbm_case_destroy(void *self);
void carom_lbm_case_destroy_reports(carom_lbm_case *flow);
extern const carom_field_access carom_lbm_fields;

/* For whoever advances the fluid itself: what drives it, and what follows, with the status of the advance. */
carom_lbm_forcing carom_lbm_case_forcing(const carom_lbm_case *flow);
carom_status carom_lbm_case_note_advance(carom_lbm_case *flow, carom_status status, carom_progress *progress,
                                         carom_error *err);
/* The lines of `carom check` below that of a stage. */
void carom_lbm_case_describe_numbers(const carom_lbm_case *flow, const carom_stage *stage, FILE *stream);
carom_stir carom_lbm_case_limit_stir(const carom_lbm_case *flow, carom_stir stir);
void carom_lbm_case_choose_view(void *self, carom_view *chosen);
void carom_lbm_choose_saved_view(const carom_model *model, const uint8_t *kinds, double speed, carom_view *chosen);
/* Brings `distance` up to date, which is relative, and is infinite while nothing can be said. Call it at equal
 * intervals from the start of the stage. */
carom_status carom_lbm_case_estimate_distance(carom_lbm_case *flow, carom_error *err);
/* Brings `values` up to date. */
carom_status carom_lbm_case_observe(carom_lbm_case *flow, carom_error *err);

/* Its parts. */
bool carom_lbm_has_permeability(const carom_model *model);
/* Chooses the storage, gives each rank its slab, and refuses what will not fit. It needs the solid. */
carom_status carom_lbm_case_lay_out(carom_lbm_case *flow, carom_model *model, carom_error *err);
/* Refuses stages that need another storage than the fluid has. */
carom_status carom_lbm_case_check_storage(const carom_lbm_case *flow, carom_error *err);
carom_status carom_lbm_case_check_memory(const carom_lbm_case *flow, carom_error *err);
carom_status carom_lbm_case_fill(carom_lbm_case *flow, carom_lbm_forcing driver, carom_error *err);
/* For a second phase. The first finds `first_fractions`, and the second gives them to the fluid. The third adds the
 * pressure of a fluid at rest, under the part of gravity that the box bears. */
carom_status carom_lbm_case_place_second(carom_lbm_case *flow, carom_error *err);
carom_status carom_lbm_case_fill_second(carom_lbm_case *flow, carom_error *err);
carom_status carom_lbm_case_rest_phases(carom_lbm_case *flow, const double gravity[3], carom_error *err);
carom_status carom_lbm_case_set_second(carom_lbm_case *flow, const double *fractions, carom_error *err);
carom_status carom_lbm_case_fill_scalars(carom_lbm_case *flow, carom_error *err);
/* At the walls, as the present stage says. */
carom_status carom_lbm_case_hold_scalars(carom_lbm_case *flow, carom_error *err);
/* Fills in their spans, offsets and default references, and refuses an inflow that lacks a value. */
carom_status carom_lbm_case_survey_scalars(carom_lbm_case *flow, carom_error *err);
/* The largest speed and pressure of the initial state; in a large one, of a sample. */
carom_status carom_lbm_case_survey_start(const carom_lbm_case *flow, double *speed, double *pressure, carom_error *err);
/* What the formulas of the cells come to: the pulls and the viscosities in `scales`, and the scalars' rates of
 * reaction. */
carom_status carom_lbm_case_survey_formulas(const carom_lbm_case *flow, const carom_stage *stage, double start,
                                            carom_flow_scales *scales, carom_error *err);
/* The highest, for scalars within these spans. */
double carom_lbm_case_reaction_rate(const carom_lbm_case *flow, const carom_stage *stage, double start,
                                    const carom_scalar_span *spans);
/* An inflow's highest speed and the volume that it passes, without its level. */
typedef struct {
    double top, rate;
    double first, last; /* the top speed as the stage begins and ends */
    double pace;        /* as in carom_flow_scales */
} carom_inflow_scales;
carom_status carom_lbm_case_survey_inflow(const carom_lbm_case *flow, const carom_stage *stage, double start, int wall,
                                          carom_inflow_scales *scales, carom_error *err);
/* For a second phase. The first is the longest step at which neither phase is compressed too much, where the inflows
 * alone would give the first phase this mean pressure over its density. */
double carom_lbm_case_two_phase_step(const carom_lbm_case *flow, int index, double viscous_pressure);
double carom_lbm_case_interface_speed(const carom_lbm_case *flow, const carom_lbm_def *def, double expected);
carom_status carom_lbm_case_check_phases(const carom_lbm_case *flow, carom_error *err);
void carom_lbm_case_describe_phases(const carom_lbm_case *flow, int index, double length, FILE *stream);
void carom_lbm_case_review_phases(const carom_lbm_case *flow, int index);
/* Finds `parts` and `still_walls`. Called again, it widens the parts' tables as a changed model needs. */
carom_status carom_lbm_case_shape_parts(carom_lbm_case *flow, const carom_model *model, carom_error *err);
/* The highest at which any point of such a wall moves in a stage. */
double carom_lbm_case_part_speed(const carom_lbm_case *flow, const carom_stage *stage, int wall);
/* Whether a stage moves it into the box or out of it, as a piston. */
bool carom_lbm_case_part_pumps(const carom_lbm_case *flow, const carom_stage *stage, int wall);
carom_status carom_lbm_case_check_part_speeds(const carom_lbm_case *flow, carom_error *err);
/* Fills in `scales`, and the stages' settings that follow from them. */
carom_status carom_lbm_case_survey(carom_lbm_case *flow, carom_error *err);
/* The same, and shortens the steps that `speed` chooses where the flow needs it. It may read the stages again. */
carom_status carom_lbm_case_find_scales(carom_lbm_case *flow, carom_model *model, carom_error *err);
/* The longest step at which a stage follows its pulsating openings as a liquid would. */
double carom_lbm_case_pulsating_step(const carom_lbm_case *flow, int index);
/* Whether scalars or particles are under way while a stage fills the box to a new pressure, and so keep a delay. */
bool carom_lbm_case_carries_while_filling(const carom_lbm_case *flow, int index);
/* The time steps up to the present stage. Loading may read the stages again. */
void carom_lbm_case_archive_steps(carom_lbm_case *flow, carom_model *model, carom_archive *archive);
carom_status carom_lbm_case_begin_histories(carom_lbm_case *flow, carom_error *err);
void carom_lbm_case_archive_histories(carom_lbm_case *flow, carom_archive *archive);
/* About how many steps a stage that runs until steady will take. */
double carom_lbm_case_steps_to_steady(const carom_lbm_case *flow, int index);
/* Refuses a sample from an image through which an acceleration can drive no fluid. */
carom_status carom_lbm_case_check_percolation(const carom_lbm_case *flow, carom_error *err);
/* Fills in `passages`, and refuses one that the cells do not resolve. */
carom_status carom_lbm_case_find_passages(carom_lbm_case *flow, carom_error *err);
/* Ends a message with where the first mesh lies, if there is one. */
const char *carom_lbm_case_place_of_mesh(const carom_lbm_case *flow);
enum { PLACE_TEXT = 96 };
void carom_lbm_case_describe_place(const carom_lbm_case *flow, const double point[3], char text[PLACE_TEXT]);
/* Refuses a voxelisation that leaves no fluid, or no way for an inflow. */
carom_status carom_lbm_case_check_passage(const carom_lbm_case *flow, const carom_lbm_stage *stage, carom_error *err);
/* Refuses an inflow of which a part has no way out. */
carom_status carom_lbm_case_check_pockets(const carom_lbm_case *flow, const carom_lbm_stage *stage, carom_error *err);
/* Refuses pressures that are absolute, and not relative to the fluid at rest. */
carom_status carom_lbm_case_check_pressures(const carom_lbm_case *flow, carom_error *err);
/* What the open faces' pressures have in common as a stage begins, or ends: the value in their range nearest to 0. */
double carom_lbm_case_back_pressure(const carom_lbm_case *flow, int index, bool at_end);
/* The fluid's, apart from its weight, unless the scene gives one. */
double carom_lbm_case_default_pressure(const carom_lbm_case *flow);
/* Refuses a uniform force along open faces that can only stir the fluid at them. */
carom_status carom_lbm_case_check_weight(const carom_lbm_case *flow, carom_error *err);
/* The largest spacing up to a limit that divides every side of the box. Print it with 8 digits. */
double carom_lbm_case_spacing_within(const carom_lbm_case *flow, double limit);
void carom_lbm_case_warn_of_bypass(const carom_lbm_case *flow);
void carom_lbm_case_advise(const carom_lbm_case *flow);
/* The part of that which a change in the run can alter, from one stage on. */
void carom_lbm_case_advise_on_stages(const carom_lbm_case *flow, int first);
/* Warns if the values, as observed at the end of a stage, show that its results are poor. */
void carom_lbm_case_review(const carom_lbm_case *flow, int index);
/* The width of a wall's narrowest part that is neither flat nor thin by design; infinite if it has none. */
double carom_lbm_case_obstacle_width(const carom_lbm_case *flow, int wall);

static inline const carom_scalar_span *flow_spans(const carom_lbm_case *flow) { return flow->scalar_spans; }

/* For a face or a port. */
static inline int flow_axis_of_face(const carom_lbm_case *flow, int wall) {
    return flow->model->walls.each[wall].face / 2;
}
static inline int flow_side_of_face(const carom_lbm_case *flow, int wall) {
    return flow->model->walls.each[wall].face % 2;
}

/* Whether a listed cell lies at a face or a port. */
static inline bool flow_cell_is_at(const carom_lbm_case *flow, const carom_boundary_cell *cell, int wall) {
    const carom_cells held = grid_held(&flow->model->grid);
    return carom_opening_has(&flow->model->grid, flow->model->walls, wall,
                             cell_in_whole(held.dimensions, &held, cell->at));
}

/* The area of the fluid at a face or a port. */
static inline double flow_opening_area(const carom_lbm_case *flow, int wall) {
    return (double)flow->voxels.extents[wall].straight_links * grid_cell_volume(&flow->model->grid) /
           flow->model->grid.spacing;
}

/* For a state whose fields this engine holds. */
static inline carom_lbm_case *lbm_case_of(const carom_state *state) { return state->field_owner; }
