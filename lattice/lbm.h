/* lattice/lbm.h: the lattice-Boltzmann engine. Whatever passes in or out is in the scene's units.
 * Among ranks each has a slab, all must call it alike, and totals are those of all. */
#pragma once

#include "core/device/archive.h"
#include "core/device/graph.h"
#include "core/grid/halo.h"
#include "lattice/cell_ops.h"
#include "lattice/formulas/map.h"
#include "lattice/moving/walls.h"
#include "lattice/phases/phases.h"
#include "lattice/scalars/scalars.h"
#include "lattice/sketch.h"
#include "lattice/sparse/storage.h"
#include "model/stage.h"

/* In cells a step. A run that is faster anywhere has gone unstable, or soon will. */
#define FLUID_SPEED_LIMIT 0.5
/* Fields and inflows pass through single precision. */
#define LARGEST_FLUID_VALUE 1e30

typedef struct {
    double dt, density, smagorinsky;
    double viscosity;              /* where that is a formula, a typical value */
    const float *relaxation_rates; /* for a formula of the shear rate alone: see STRESS_ENTRIES. Or NULL */
    const carom_formula *cell_viscosity, *acceleration_field; /* these need sparse storage. Or NULL */
    const carom_wall_formulas *walls;
    bool is_frozen;     /* the flow stays as it is */
    double lead;        /* the time of a step over `dt`; 1 unless it is frozen */
    double range;       /* the highest speed that `half` holds */
    bool absorbs_sound; /* each point of an open face does so for itself */
    const carom_lbm_surface *surfaces;
    double temperature;
    uint64_t seed;
    const carom_scalar_def *scalars;
    carom_second_phase second; /* if the grid has one */
} carom_lbm_def;

/* Of one component of a cell's velocity, in cells a step. */
static inline double fluid_thermal_speed(const carom_grid *layout, const carom_lbm_def *def) {
    return sqrt(def->temperature / (def->density * grid_cell_volume(layout))) * def->dt / layout->spacing;
}

static inline double fluid_relaxation_time(const carom_grid *layout, const carom_lbm_def *def) {
    return 0.5 + 3 * def->viscosity * def->dt / (layout->spacing * layout->spacing);
}

typedef struct {
    double velocity[3], spin[3], displacement[3];
    bool is_displaced;
    double level; /* an inflow's factor, or an open face's pressure */
} carom_wall_motion;

/* What drives the fluid after a number of steps, which need not be whole. */
typedef struct {
    carom_status (*acceleration)(const void *context, double step, double acceleration[3], carom_error *err);
    carom_status (*wall)(const void *context, double step, int wall, carom_wall_motion *motion, carom_error *err);
    void (*times)(const void *context, double step, double times[2]); /* t and t_stage */
    const void *context;
    /* If there is one, it has each step up to `end` taken with carom_lbm_queue_step, between work of its own. */
    carom_status (*pace)(void *pacer, int64_t end, carom_error *err);
    void *pacer;
    bool is_pushed; /* by the pacer, so that the walls' loads are known only once a step has begun */
} carom_lbm_forcing;

/* Gives three velocities and a pressure for each of a run of cells. */
typedef carom_status (*carom_lbm_source)(void *context, size_t first, size_t count, float *velocity, float *pressure,
                                         carom_error *err);

typedef struct {
    double mass, kinetic_energy, momentum[3], max_speed;
    double cells; /* its volume */
} carom_lbm_totals;

typedef struct {
    double amount;    /* its integral over the fluid and the solids that conduct */
    double low, high; /* of the stored values */
} carom_scalar_totals;

/* A field in the scene's units, scaled so that the distance between two sketches is an RMS over the fluid's cells. */
typedef struct {
    double buckets[SKETCH_BUCKETS];
    double mean;  /* which the buckets of a pressure leave out; else 0 */
    double size;  /* against which a change of it is measured */
    double noise; /* more than rounding alone is likely to leave in it */
} carom_sketch;

/* The drives of so many steps lie on the device, at the step's number modulo this. A graph takes some of them. */
enum { DRIVE_STEPS = 128, GRAPH_STEPS = 8 };
/* One more row is for observing. */
enum { OBSERVING_ROW = DRIVE_STEPS };
enum { SAMPLED_CELLS = 256 };

typedef struct {
    DYNARRAY(carom_map *) each;
    carom_array places, pushes, cell_taus, shear_rates; /* rows with a number for each slot */
    carom_array relaxation_rates;
} carom_lbm_maps;

struct carom_lbm {
    carom_device *device;
    bool has_avx2;
    carom_grid layout;
    carom_lbm_def def;
    int wall_count, opening_count; /* the latter are the faces and the ports, which come first */
    size_t fluid_cells;            /* of all ranks */
    size_t first_link, link_count; /* the rank's own */
    bool has_boundaries;           /* on some rank */
    /* A slab is stepped in three parts: the layers that each neighbour needs, and between them the rest. These say
     * where those begin and end, among the layers and among the boundary cells. */
    int part_layers[4], part_cells[4];
    int sent_layers;         /* the depth of halo that a step keeps up to date */
    int64_t step, linked_at; /* the moments are in the buffer of the step's parity */
    double acceleration[3];  /* in the last collision */
    vec3 first_kick;         /* while it advances, the last kick before `step` */
    int64_t weighed_step;    /* then the step whose loads are kept, or -1 */
    bool has_last_loads;
    bool is_incremental;    /* as in carom_lbm_step_args */
    bool has_equal_buffers; /* of moments, as a frozen flow needs */
    bool has_samples;
    double samples[SAMPLED_CELLS][3]; /* the velocities from which that was last chosen */
    carom_array sampled_cells;
    bool has_fault; /* then `step` is that at whose end the fault showed */
    carom_cell fault_cell;
    carom_cells cells;
    carom_collision collision;
    carom_boundaries boundaries;
    carom_array moments[2], edges, kinds, boundary_cells, links, patches, memories, mass_balance, drives, wall_drives,
        scratch;
    carom_scalar scalars[MAX_SCALARS];
    carom_phases phases;
    carom_moving_walls moving;
    carom_sparse sparse;
    carom_lbm_maps maps;
    /* For a stage that runs until steady: the moments at the last extrapolation, and the longest step at which the flow
     * can carry scalars, which is 0 while they keep its own. */
    carom_array earlier;
    double scalar_step;
    bool has_settled;
    carom_array barriers, beside, staging, partials, result, loads, sketching;
    carom_array host_drives, host_wall_drives, host_mass_balance, host_result, host_loads, last_loads;
    carom_graph *graphs[DRIVE_STEPS / GRAPH_STEPS];
    carom_halo halo;
};

carom_halo_depth carom_lbm_halo_depth(const carom_grid *layout, bool has_walls, bool has_particles);

/* What it holds on the device, with its voxelisation, which may be a zeroed one. */
double carom_lbm_bytes(const carom_grid *layout, const carom_voxels *voxels, bool has_walls, bool is_gpu);
/* What one more copy of its cells takes. */
double carom_lbm_copy_bytes(const carom_grid *layout, const carom_voxels *voxels);
double carom_voxels_bytes(const carom_voxels *voxels);

/* Set its voxelisation, configure it, and fill it, before anything else. On failure *fluid is NULL. */
carom_status carom_lbm_create(carom_device *dev, const carom_grid *layout, carom_wall_set walls,
                              const carom_voxels *voxels, carom_lbm **fluid, carom_error *err);
/* A later voxelisation must have the same solid cells. Configure the fluid after it. */
carom_status carom_lbm_set_voxels(carom_lbm *fluid, const carom_voxels *voxels, carom_error *err);
/* It borrows the surfaces. A change of the time step keeps the velocity and the pressure. */
carom_status carom_lbm_configure(carom_lbm *fluid, const carom_lbm_def *def, const carom_voxels *voxels,
                                 carom_error *err);
carom_status carom_lbm_fill(carom_lbm *fluid, carom_lbm_forcing driver, carom_lbm_source source, void *context,
                            carom_error *err);
/* Between steps, these replace the velocity or the pressure, and one scalar. */
carom_status carom_lbm_set(carom_lbm *fluid, bool is_velocity, carom_lbm_source source, void *context,
                           carom_error *err);
carom_status carom_lbm_set_scalar(carom_lbm *fluid, int scalar, const carom_scalar_setting *setting, carom_error *err);
/* A fluid with scalars needs both: the first after filling it, and the second whenever the walls' values may change. */
carom_status carom_lbm_fill_scalars(carom_lbm *fluid, const carom_scalar_setting *setting, const double *offsets,
                                    carom_error *err);
carom_status carom_lbm_hold_scalars(carom_lbm *fluid, const carom_scalar_setting *setting, carom_error *err);
/* After those, for the formulas that the device evaluates. */
carom_status carom_lbm_compile(carom_lbm *fluid, carom_kernels *kernels, const carom_voxels *voxels, carom_error *err);
/* For a fluid with moving walls, after all of those, or after loading: brings the cells to where the walls stand. */
carom_status carom_moving_walls_place(carom_lbm *fluid, carom_lbm_forcing driver, carom_error *err);
/* Call it after any of those, or loading; and before reading the halos. */
carom_status carom_lbm_refresh_halos(carom_lbm *fluid, carom_error *err);
/* Stops early, and sets has_fault, if a cell goes out of bounds. Nothing may then be read. */
carom_status carom_lbm_advance(carom_lbm *fluid, int64_t target, carom_lbm_forcing driver, carom_error *err);
/* Loading takes the place of filling. The voxelisation and `def` must be set, and the fluid be configured after it. */
void carom_lbm_archive(carom_lbm *fluid, carom_archive *archive);
/* Moves the flow, and the scalars that have a bit in the set, on by a share of their change since the last such call.
 */
carom_status carom_lbm_extrapolate(carom_lbm *fluid, double share, unsigned scalars, carom_error *err);
/* Has each step take each scalar as far as it can go, up to `longest`. The second also freezes the flow. */
void carom_lbm_let_scalars_lead(carom_lbm *fluid, double longest);
void carom_lbm_settle(carom_lbm *fluid, double longest);
/* Forgets those three. */
void carom_lbm_unsettle(carom_lbm *fluid);
void carom_lbm_stir(carom_lbm *fluid, carom_stir stir);
void carom_lbm_destroy(carom_lbm *fluid); /* accepts NULL */

/* None of these changes the course of the run. */
carom_status carom_lbm_total(carom_lbm *fluid, carom_lbm_totals *totals, carom_error *err);
carom_status carom_lbm_total_scalar(carom_lbm *fluid, int scalar, carom_scalar_totals *totals, carom_error *err);
/* LOADS numbers for each wall, with the flow as a volume per time; and after them, for each wall, its scalars' fluxes.
 */
carom_status carom_lbm_loads(carom_lbm *fluid, carom_lbm_forcing driver, double *loads, carom_error *err);
/* The pressure is taken less its mean. */
carom_status carom_lbm_sketch(carom_lbm *fluid, carom_sketch *velocity, carom_sketch *pressure, carom_error *err);
carom_status carom_lbm_sketch_scalar(carom_lbm *fluid, int scalar, carom_sketch *sketch, carom_error *err);
/* Reads the held cells whose indices are listed on the device, or the rank's own. Solid ones give 0. The pressures are
 * followed by as many values of each scalar. */
carom_status carom_lbm_read(carom_lbm *fluid, const size_t *listed, size_t count, float *velocity, float *pressure,
                            carom_error *err);
carom_status carom_lbm_hash(carom_lbm *fluid, uint64_t *hash, carom_error *err);

carom_scalar_field carom_lbm_scalar(const carom_lbm *fluid, int scalar);
bool carom_lbm_is_closed(const carom_lbm *fluid); /* no fluid passes any wall */

/* For particles. The step is one that the fluid is being paced through. */
void carom_lbm_queue_step(carom_lbm *fluid, int64_t number, const int *halt);
/* Among ranks: brings the halos of one buffer of moments up to date. */
void carom_lbm_refresh_moments(carom_lbm *fluid, void *moments);
/* What the last collision before such a step gave, and on the device what the walls do during it. */
vec3 carom_lbm_kick_before(const carom_lbm *fluid, int64_t step);
const carom_wall_drive *carom_lbm_walls_during(const carom_lbm *fluid, int64_t step);
/* Between steps: has the device know what the walls do now, and gives that. */
carom_status carom_lbm_drive_present(carom_lbm *fluid, carom_lbm_forcing driver, carom_error *err);
const carom_wall_drive *carom_lbm_walls_at_present(const carom_lbm *fluid);

/* What the engine's own files share. */
enum { STAGED_CELLS = 1 << 18, LOAD_COPIES = 32 };
void carom_lbm_rescale(carom_lbm *fluid, carom_rescaling rescaling);
/* Call it whenever `step` has come to a multiple of DRIVE_STEPS. */
carom_status carom_lbm_review_summation(carom_lbm *fluid, carom_error *err);
void carom_lbm_archive_summation(carom_lbm *fluid, carom_archive *archive);
void carom_lbm_clear_loads(carom_lbm *fluid);
void carom_lbm_drop_graphs(carom_lbm *fluid);
int carom_lbm_useful_threads(const carom_lbm *fluid);
carom_status carom_lbm_create_halo(carom_lbm *fluid, carom_error *err);
void carom_lbm_share_mass_balance(carom_lbm *fluid, int order);
/* For an array with so many bytes at each cell_slot. A rank alone does nothing. */
void carom_lbm_refresh_cells(carom_lbm *fluid, void *cells, size_t bytes);
/* `row` is that of the drives. */
carom_lbm_step_args carom_lbm_step_of(const carom_lbm *fluid, int order, int row);
carom_mixture carom_lbm_mixture(const carom_lbm *fluid);
/* These two follow an upload of what the other walls make of the cells. */
carom_status carom_moving_walls_note_kinds(carom_lbm *fluid, carom_error *err);
carom_status carom_moving_walls_note_barriers(carom_lbm *fluid, carom_error *err);
/* Fills rows of poses, from the present step on. The second follows those steps. */
carom_status carom_moving_walls_drive(carom_lbm *fluid, carom_lbm_forcing driver, int first, int count,
                                      carom_error *err);
void carom_moving_walls_arrive(carom_lbm *fluid);
void carom_moving_walls_queue_step(carom_lbm *fluid, carom_lbm_step_args step);
void carom_moving_walls_queue_loads(carom_lbm *fluid, carom_lbm_step_args step, carom_loads loads);
void carom_phases_queue_step(carom_lbm *fluid, carom_lbm_step_args step);
/* For an array with so many words for each cell that is stored. */
void carom_lbm_archive_cells(const carom_lbm *fluid, carom_archive *archive, const char *name, carom_item_type type,
                             const carom_array *held, int words);
void carom_lbm_archive_settling(carom_lbm *fluid, carom_archive *archive);
void carom_lbm_queue_extrapolation(carom_lbm *fluid, int scalar, void *earlier, double share); /* -1 for the flow */
/* Fills rows of the maps' constants, from the present step on. */
void carom_lbm_time_maps(carom_lbm *fluid, carom_lbm_forcing driver, int first, int count);
/* `order` is as in carom_lbm_step_args. */
void carom_lbm_queue_maps(carom_lbm *fluid, carom_map_kind kind, int row, int order, int pass);
void carom_lbm_destroy_maps(carom_lbm_maps *maps);
const carom_scalar_cell *carom_scalar_in_pass(const carom_lbm *fluid, int scalar, int order, int pass);
carom_status carom_scalars_create(carom_lbm *fluid, carom_error *err);
void carom_scalars_configure(carom_lbm *fluid);
void carom_scalars_lift(carom_lbm *fluid, const carom_lbm_step_args *step, bool is_before);
void carom_scalars_pass(carom_lbm *fluid, const carom_lbm_step_args *step);
/* Completes what carom_lbm_loads gives. */
carom_status carom_scalars_fluxes(carom_lbm *fluid, const carom_lbm_step_args *step, double *loads, carom_error *err);
void carom_scalars_archive(carom_lbm *fluid, carom_archive *archive);
void carom_scalars_destroy(carom_lbm *fluid);

/* The scene's velocity and pressure for a moment of 1. */
static inline double fluid_velocity_unit(const carom_lbm *fluid) {
    return (double)fluid->collision.unit * fluid->layout.spacing / fluid->def.dt;
}

static inline double fluid_pressure_unit(const carom_lbm *fluid) {
    return fluid_velocity_unit(fluid) * fluid->def.density * fluid->layout.spacing / (3 * fluid->def.dt);
}

/* Of the last collision, in the units of the moments. The momentum holds half of it more than the velocity. */
static inline vec3 fluid_last_kick(const carom_lbm *fluid) {
    return vec3_from(fluid->acceleration, fluid->def.dt / fluid_velocity_unit(fluid));
}

static inline bool fluid_is_frozen(const carom_lbm *fluid) { return fluid->def.is_frozen || fluid->has_settled; }

static inline bool fluid_may_stall(const carom_lbm *fluid) {
    return sizeof(real) == sizeof(float) && !fluid->layout.is_half && fluid->def.temperature == 0 &&
           !fluid->layout.has_second_phase;
}

static inline size_t fluid_slots(const carom_lbm *fluid) {
    return fluid->layout.is_sparse ? fluid->sparse.count : grid_held_cells(&fluid->layout);
}

static inline int fluid_words(const carom_lbm *fluid) {
    return words_in(fluid->cells.dimensions, fluid->cells.is_half);
}
static inline carom_item_type fluid_word_type(const carom_lbm *fluid) {
    return fluid->layout.is_half ? ITEM_UINT32 : ITEM_TYPE_OF((real)0);
}

static inline size_t fluid_layer_bytes(const carom_lbm *fluid) {
    return fluid->cells.pitch * (size_t)(fluid->cells.dimensions == 3 ? fluid->cells.size[1] : 1);
}

static inline size_t fluid_staged_cells(const carom_lbm *fluid) { return fluid->staging.width / sizeof(float[4]); }
