#include "lattice/keys/settings.h"

#include <string.h>

typedef struct {
    carom_node *cells, *spacing, *density, *velocity, *pressure, *acceleration, *scalars, *coupling,
        *kinematic_viscosity, *from, *second;
    double speed, dt, sound_speed, smagorinsky, kT;
    int storage, layout;
    bool frozen;
} fluid_keys;

static const char *const STORAGES[] = {"float", "half", NULL};
static const char *const LAYOUTS[] = {
    [LAYOUT_AUTO] = "auto", [LAYOUT_DENSE] = "dense", [LAYOUT_SPARSE] = "sparse", NULL};

/* The numbers of the initial state are KEY_OTHER, so that a stage does not count as using their parameters. */
static const carom_key FLUID_KEYS[] = {
    {KEY(fluid_keys, cells, KEY_LIST), .form = "vector of whole numbers", .group = 1, .required = true,
     .doc = "Along each axis. They must be cubes."},
    {KEY(fluid_keys, spacing, KEY_OTHER), .form = "number", .range = POSITIVE, .group = 1, .required = true,
     .doc = "The side of a cell. Each side of the box must be a whole number of them."},
    {KEY(fluid_keys, kinematic_viscosity, KEY_OTHER),
     .form = "number, which may use `shear_rate`, the scalars, place and time", .range = POSITIVE, .required = true,
     .doc = "The dynamic viscosity over the density; 1e-6 for water in SI units. See [rheology](fluid.md#rheology)."},
    {KEY(fluid_keys, density, KEY_OTHER), .form = "number", .range = POSITIVE, .fallback = "1",
     .doc = "The mass per volume at rest; 1000 for water in SI units. Pressures and forces scale with it. It is "
            "required if a face's `pressure` is not 0."},
    {KEY(fluid_keys, speed, KEY_NUMBER), .range = POSITIVE, .group = 2, .required = true,
     .doc = "The highest that you expect. Carom [chooses the time step](fluid.md#the-time-step) from it."},
    {KEY(fluid_keys, dt, KEY_NUMBER), .range = POSITIVE, .group = 2, .required = true, .doc = "The time step."},
    {KEY(fluid_keys, sound_speed, KEY_NUMBER), .range = POSITIVE, .group = 2, .required = true,
     .doc = "For acoustics: the time step is the spacing over √3 times this."},
    {KEY(fluid_keys, acceleration, KEY_LIST), .form = "vector, which may use `x`, `y`, `z`, `t` and `t_stage`",
     .doc = "A force on each unit of mass, such as a pressure gradient over the density."},
    {KEY(fluid_keys, velocity, KEY_OTHER),
     .form = "vector, which may use `x`, `y` and `z`; or an [array](files.md#arrays)",
     .doc = "At the start. Default: 0."},
    {KEY(fluid_keys, pressure, KEY_OTHER), .form = "number, which may use `x`, `y` and `z`; or an array",
     .doc = "At the start. Like every pressure of the fluid, it is relative to the fluid at rest. Default: the "
            "[back pressure](fluid.md#inflows-and-open-faces), and [hydrostatic](fluid.md#gravity)."},
    {KEY(fluid_keys, from, KEY_OTHER), .form = "a file's name",
     .doc = "A checkpoint of a flow in the same box, at any spacing. It gives the [fields at the "
            "start](fluid.md#starting-from-another-run) that the scene does not."},
    {KEY(fluid_keys, frozen, KEY_BOOLEAN), .doc = "[Keeps the flow as it is](fluid.md#a-frozen-flow), while scalars "
                                                  "and tracers go on at their own, longer step."},
    {KEY(fluid_keys, layout, KEY_CHOICE), .choices = LAYOUTS,
     .doc = "[`sparse`](fluid.md#sparse-storage) stores only the cells of fluid. Default: `auto`, which takes the "
            "faster."},
    {KEY(fluid_keys, storage, KEY_CHOICE), .choices = STORAGES, .fallback = "float",
     .doc = "[`half`](fluid.md#half-storage) takes half the memory, is faster on a GPU, and adds a little noise."},
    {KEY(fluid_keys, smagorinsky, KEY_NUMBER), .range = FRACTION, .fallback = "0",
     .doc = "The constant of an eddy viscosity for turbulence that the cells do not resolve; usually 0.1 to 0.2."},
    {KEY(fluid_keys, kT, KEY_NUMBER), .range = NOT_NEGATIVE,
     .doc = "The temperature, as an energy, of [thermal fluctuations](coupling.md#temperature). Default: none."},
    {KEY(fluid_keys, scalars, KEY_MAP), .doc = "See [scalars](#scalars)."},
    {KEY(fluid_keys, second, KEY_MAP), .doc = "See [second](#second). With it, `acceleration` is gravity."},
    {KEY(fluid_keys, coupling, KEY_MAP), .doc = "A scene with particles needs it. See [coupling](#coupling)."},
};
static const carom_hint FLUID_HINTS[] = {
    {"viscosity", "give `kinematic_viscosity`, which is the dynamic one over the `density`"}, {0}};
const carom_section carom_fluid_section = {.title = "fluid",
                                           .noun = "'fluid'",
                                           .doc = "Lattice-Boltzmann flow: see [the guide](fluid.md).",
                                           KEYS(FLUID_KEYS),
                                           .hints = FLUID_HINTS};

const carom_key carom_fluid_key = {
    .name = "fluid", .kind = KEY_MAP, .doc = "See [fluid](#fluid). A scene needs this, `particles`, or both."};

static carom_status declare_fields(carom_model *model, carom_error *err) {
    TRY_TAKE(&model->arena, model->fields, 2 + model->grid.scalars, err);
    model->fields[model->field_count++] = (carom_grid_field){.name = "velocity", .components = 3};
    model->fields[model->field_count++] = (carom_grid_field){.name = "pressure", .components = 1};
    for (int k = 0; k < model->grid.scalars; k++)
        model->fields[model->field_count++] = (carom_grid_field){.name = model->scalar_names[k], .components = 1};
    return CAROM_OK;
}

carom_status carom_lbm_read_scene(carom_model *model, carom_reader *reader, carom_error *err) {
    carom_node *node = carom_node_get(model->root, "fluid");
    carom_lbm_settings *fluid = carom_part_add(&model->arena, &model->settings, &carom_lbm_engine, sizeof *fluid);
    if (!fluid) return carom_out_of_memory(err);
    fluid->node = node;
    model->has_flow = true;
    if (!model_has_particles(model)) TRY(carom_model_read_space(model, reader, node, err));
    const carom_node *tilt = carom_node_get(carom_node_get(model->root, "box"), "tilt");
    if (carom_box_is_tilted(&model->box))
        return key_fail(err, tilt ? tilt : node, "a fluid's box cannot tilt; remove `tilt`, and tilt the walls");
    fluid_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_fluid_section, &keys, err));
    TRY(carom_model_read_cells(model, reader, keys.cells, keys.spacing, err));
    model->grid.is_half = keys.storage == 1;
    fluid->layout = (carom_layout_choice)keys.layout;
    TRY(carom_read_number(reader, keys.density, "density", POSITIVE, &fluid->density, err));
    TRY(carom_model_read_initial_field(model, reader, keys.velocity, true, fluid->initial, err));
    TRY(carom_model_read_initial_field(model, reader, keys.pressure, false, &fluid->initial[INITIAL_PRESSURE], err));
    if (keys.scalars) TRY(carom_model_read_scalars(model, reader, keys.scalars, err));
    if (keys.second) TRY(carom_model_read_second(model, reader, keys.second, err));
    if (keys.from) TRY(carom_model_read_earlier_flow(model, reader, keys.from, err));
    for (int k = 0; k < FLUID_VARIABLES; k++)
        fluid->variables[k] = k < VARIABLE_SHEAR_RATE    ? carom_place_and_time_variables[k]
                              : k == VARIABLE_SHEAR_RATE ? "shear_rate"
                                                         : model->scalar_names[k - VARIABLE_SCALARS];
    return declare_fields(model, err);
}

bool carom_lbm_is_initial_key(const char *key) {
    static const char *const INITIAL[] = {"cells",   "spacing", "density", "velocity",       "pressure",
                                          "storage", "layout",  "from",    "second.density", "second.initial"};
    bool is_initial = false;
    for (size_t k = 0; k < COUNT_OF(INITIAL); k++) is_initial |= strncmp(key, INITIAL[k], strlen(INITIAL[k])) == 0;
    const char *first = strchr(key, '.'), *second = first ? strchr(first + 1, '.') : NULL;
    if (strncmp(key, "scalars", strlen("scalars")) == 0) return !second || strcmp(second, ".initial") == 0;
    if (strncmp(key, "coupling", strlen("coupling")) == 0) return !first || strcmp(first, ".method") == 0;
    return is_initial || strcmp(key, "second") == 0;
}

/* In cells a step: what the thermal speed is brought to, and what it may be before some cell passes the limit. */
static const double USUAL_THERMAL_SPEED = 0.02, MAX_THERMAL_SPEED = 0.06;

static double time_step_of(fluid_keys keys, const carom_grid *layout, double density, double viscosity) {
    const double spacing = layout->spacing;
    if (keys.dt > 0) return keys.dt;
    if (keys.sound_speed > 0) return SOUND_SPEED * spacing / keys.sound_speed;
    const double thermal =
        fluid_thermal_speed(layout, &(carom_lbm_def){.dt = 1, .density = density, .temperature = keys.kT});
    return fmin(fmin(USUAL_LATTICE_SPEED * spacing / keys.speed, USUAL_THERMAL_SPEED / thermal),
                (BEST_RELAXATION_TIME - 0.5) / 3 * spacing * spacing / viscosity);
}

static carom_status check_temperature(const carom_grid *layout, const carom_lbm_def *def, const carom_node *at,
                                      carom_error *err) {
    const double speed = fluid_thermal_speed(layout, def);
    if (layout->is_half || def->smagorinsky > 0)
        return key_fail(err, at, "%s would spoil the temperature; remove that, or `kT`",
                        layout->is_half ? "the rounding of `storage: half`" : "the eddy viscosity of `smagorinsky`");
    if (speed <= MAX_THERMAL_SPEED) return CAROM_OK;
    return node_fail(
        err, at,
        "at this temperature the fluid moves by %.3g cells in a step, which is unstable; see that kT is an "
        "energy, and give a `dt` of %.3g or less, larger cells or a higher `density`",
        speed, def->dt * USUAL_THERMAL_SPEED / speed);
}

/* The flow that a pressure drives depends on the density, which nothing else in a scene need betray. */
static carom_status check_density_is_given(const carom_model *model, const carom_lbm_stage *stage, carom_error *err) {
    if (model->keeps_1_0_defaults || !carom_node_get(lbm_settings(model)->node, "density")->is_default) return CAROM_OK;
    for (int face = 0; face < model->opening_count; face++) {
        const carom_formula *pressure = &stage->walls[face].level;
        if (stage->def.surfaces[face].kind == SURFACE_OPEN && (formulas_vary(pressure, 1) || pressure->constant != 0))
            return node_fail(err, pressure->node,
                             "the flow that this pressure drives depends on the density; give `fluid.density`, which "
                             "is 1000 for water in SI units, or 1 if pressures are given over the density");
    }
    return CAROM_OK;
}

/* That at the wall of a channel that is 16 cells wide. */
static double typical_shear_rate(fluid_keys keys, double spacing) {
    const double speed = keys.speed > 0
                             ? keys.speed
                             : USUAL_LATTICE_SPEED * (keys.dt > 0 ? spacing / keys.dt : keys.sound_speed / SOUND_SPEED);
    return speed / (4 * spacing);
}

static double two_phase_step(const carom_grid *layout, const carom_lbm_def *def, double speed) {
    const double dx = layout->spacing, thick = fmax(def->viscosity, def->second.viscosity),
                 thin = fmin(def->viscosity, def->second.viscosity);
    const double viscous = fmin((MAX_ACCURATE_RELAXATION_TIME - 0.5) / thick, (BEST_RELAXATION_TIME - 0.5) / thin);
    return fmin(fmin(USUAL_INTERFACE_SPEED * dx / speed, viscous / 3 * dx * dx), fluid_capillary_step(layout, def));
}

static carom_status choose_step(const carom_model *model, fluid_keys keys, carom_stage *stage, carom_error *err) {
    carom_lbm_stage *fluid = lbm_stage(stage);
    const double *longest = lbm_settings(model)->longest_steps;
    fluid->pace = carom_node_get(fluid->node, keys.dt > 0 ? "dt" : keys.speed > 0 ? "speed" : "sound_speed");
    fluid->speed = keys.speed;
    fluid->has_true_sound = keys.sound_speed > 0;
    fluid->usual_dt = time_step_of(keys, &model->grid, fluid->def.density, fluid->def.viscosity);
    if (model->grid.has_second_phase && keys.speed > 0)
        fluid->usual_dt = two_phase_step(&model->grid, &fluid->def, keys.speed);
    stage->dt = fmin(fluid->usual_dt, longest && keys.speed > 0 ? longest[stage - model->stages] : HUGE_VAL);
    /* The moments of a frozen flow keep their units. */
    fluid->def.dt = keys.frozen && stage > model->stages ? lbm_stage(stage - 1)->def.dt : stage->dt;
    if (fluid_relaxation_time(&model->grid, &fluid->def) <= MAX_RELAXATION_TIME || keys.frozen) return CAROM_OK;
    return node_fail(err, fluid->pace,
                     "the relaxation time comes to %.3g, and should be near %g; see that all values are in one set "
                     "of units, or give `speed` in place of this",
                     fluid_relaxation_time(&model->grid, &fluid->def), BEST_RELAXATION_TIME);
}

static carom_status read_acceleration(carom_reader *reader, const carom_node *node, carom_lbm_stage *fluid,
                                      carom_error *err) {
    TRY(carom_read_formulas(reader, node, "acceleration", carom_place_and_time_variables, fluid->acceleration, err));
    for (int k = 0; k < 3; k++) {
        if (!(fluid_formulas_use(&fluid->acceleration[k], 1) & USES_PLACE)) continue;
        fluid->acceleration_field[k] = fluid->acceleration[k];
        fluid->acceleration[k] = (carom_formula){.node = fluid->acceleration[k].node};
        fluid->def.acceleration_field = fluid->acceleration_field;
        fluid->needs_sparse = node;
    }
    return CAROM_OK;
}

carom_status carom_lbm_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                                  carom_error *err) {
    carom_node *node = carom_node_get(scene, "fluid");
    carom_lbm_stage *fluid = carom_part_add(&model->arena, &stage->settings, &carom_lbm_engine, sizeof *fluid);
    if (!fluid) return carom_out_of_memory(err);
    fluid_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_fluid_section, &keys, err));
    fluid->node = node;
    fluid->def = (carom_lbm_def){.density = lbm_settings(model)->density,
                                 .smagorinsky = keys.smagorinsky,
                                 .is_frozen = keys.frozen,
                                 .lead = 1,
                                 .temperature = keys.kT,
                                 .seed = model->seed};
    fluid->shear_rate = typical_shear_rate(keys, model->grid.spacing);
    TRY(carom_model_read_viscosity(model, reader, keys.kinematic_viscosity, fluid, err));
    model->has_viscosity_formula |= fluid->viscosity.tree != NULL;
    if (keys.second || model->grid.has_second_phase)
        TRY(carom_model_read_second_stage(model, reader, keys.second, fluid, err));
    TRY(choose_step(model, keys, stage, err));
    TRY(carom_model_choose_rheology(model, fluid, err));
    if (keys.kT > 0) TRY(check_temperature(&model->grid, &fluid->def, carom_node_get(node, "kT"), err));
    TRY(carom_model_read_scalar_stage(model, reader, keys.scalars, fluid, err));
    if (keys.coupling && !model_has_particles(model))
        return key_fail(err, keys.coupling,
                        "'coupling' is for particles, and the scene has none; add `particles`, or remove it");
    TRY(read_acceleration(reader, keys.acceleration, fluid, err));
    TRY(carom_model_read_fluid_surfaces(model, reader, carom_node_get(scene, "walls"), stage, err));
    if (keys.frozen) TRY(carom_model_freeze_stage(model, stage, err));
    TRY(carom_model_check_passes(model, stage, err));
    return check_density_is_given(model, fluid, err);
}
