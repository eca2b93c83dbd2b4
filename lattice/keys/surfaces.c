/* What the surface of a wall does to the fluid. */
#include "lattice/keys/settings.h"
#include "model/surface_keys.h"

static carom_status check_fluid_keys(carom_wall_keys keys, bool is_on_face, carom_error *err) {
    const carom_node *inflow = keys.inflow ? keys.inflow : keys.flow_rate, *opening = inflow ? inflow : keys.pressure;
    const carom_node *motion = keys.velocity ? keys.velocity : keys.angular_velocity;
    if (opening && !is_on_face)
        return key_fail(err, opening,
                        "only a face of the box can have '%s'; move it to a wall named x_min, x_max, ... z_max, or to "
                        "a port with `face` and `within`",
                        opening->key);
    if (motion && (opening || keys.slip))
        return key_fail(err, motion, "'%s' is for a wall that the fluid sticks to; remove it, or '%s'", motion->key,
                        opening ? opening->key : "slip");
    if (keys.ramp && !inflow)
        return key_fail(err, keys.ramp,
                        "'ramp' is a factor on an `inflow` or a `flow_rate`, and this wall has none; remove it, and "
                        "write `t` into the "
                        "value itself");
    return CAROM_OK;
}

static bool is_never_positive(const carom_formula *level, const carom_stage *stage) {
    enum { SAMPLES = 61 };
    const double duration = fmax(stage->duration, (double)stage->steps * stage->dt);
    bool is_so = true;
    for (int k = 0; k <= SAMPLES; k++)
        is_so &= !(carom_formula_evaluate(level, (const double[]){duration * k / SAMPLES, duration * k / SAMPLES}) > 0);
    return is_so;
}

/* A rate that changes is the level of a rate of 1. The inflow's formulas keep only which way it goes. */
static carom_status read_flow_rate(carom_reader *reader, carom_wall_keys keys, const carom_stage *stage,
                                   carom_lbm_surface *surface, carom_wall_formulas *formulas, carom_error *err) {
    carom_formula rate;
    TRY(carom_formula_compile(&reader->scope, keys.flow_rate, carom_time_variables, &rate, err));
    if (rate.tree && keys.ramp)
        return key_fail(err, keys.ramp,
                        "the flow rate changes with time already; multiply it by the ramp, and remove this");
    if (rate.tree) formulas->level = rate;
    surface->is_reversed |= rate.tree && is_never_positive(&rate, stage);
    surface->is_developed = true;
    surface->rate = rate.tree ? 1 : rate.constant;
    formulas->inflow[surface->face / 2] =
        (carom_formula){.constant = surface->face % 2 ? -surface->rate : surface->rate, .node = keys.flow_rate};
    return CAROM_OK;
}

static carom_status read_wall_scalars(carom_model *model, carom_reader *reader, carom_wall_keys keys, int wall,
                                      carom_lbm_stage *fluid, carom_error *err) {
    carom_wall_formulas *formulas = &fluid->walls[wall];
    if (keys.scalars) TRY(carom_model_read_held_scalars(model, reader, keys.scalars, formulas, err));
    if (keys.scalars && formulas->fluxes && surface_is_opening(fluid->def.surfaces[wall].kind))
        return key_fail(err, keys.scalars,
                        "what passes an opening goes with the fluid; give the scalar a value there, and no `flux`");
    for (int k = 0; k < model->grid.scalars && formulas->scalars; k++)
        fluid->scalars[k].is_unbounded |=
            formulas->fluxes >> k & 1 || fluid_formulas_use(&formulas->scalars[k], 1) & USES_TIME;
    return keys.diffusivity ? carom_model_read_conduction(model, reader, keys.diffusivity, wall, fluid, err) : CAROM_OK;
}

static carom_status read_fluid_surface(carom_model *model, carom_reader *reader, carom_node *node, int wall,
                                       const carom_stage *stage, carom_lbm_surface *surface, carom_error *err) {
    carom_wall_formulas *formulas = &lbm_stage(stage)->walls[wall];
    carom_wall_keys keys = {0};
    TRY(carom_wall_keys_read(model, reader, node, &keys, err));
    TRY(check_fluid_keys(keys, wall < model->opening_count, err));
    *surface = (carom_lbm_surface){.kind = keys.inflow || keys.flow_rate ? SURFACE_INFLOW
                                           : keys.pressure               ? SURFACE_OPEN
                                           : keys.slip                   ? SURFACE_SLIP
                                                                         : SURFACE_NO_SLIP,
                                   .moves = keys.velocity || keys.angular_velocity,
                                   .turns = keys.angular_velocity != NULL,
                                   .conducts = keys.diffusivity != NULL,
                                   .face = model->walls.each[wall].face};
    *formulas = (carom_wall_formulas){.node = node, .level = {.constant = 1}};
    TRY(carom_wall_motion_read(reader, keys, carom_time_variables, formulas, err));
    TRY(carom_read_formulas(reader, keys.inflow, "inflow", carom_place_and_time_variables, formulas->inflow, err));
    TRY(read_wall_scalars(model, reader, keys, wall, lbm_stage(stage), err));
    TRY(carom_model_read_wetting(model, keys, formulas, surface, err));
    const carom_node *level = keys.ramp ? keys.ramp : keys.pressure;
    if (level) TRY(carom_formula_compile(&reader->scope, level, carom_time_variables, &formulas->level, err));
    surface->is_reversed = keys.ramp && !formulas_vary(&formulas->level, 1) && formulas->level.constant < 0;
    surface->is_unsteady = fluid_formulas_use(formulas->inflow, 3) & USES_TIME;
    surface->has_flux = formulas->fluxes != 0;
    return keys.flow_rate ? read_flow_rate(reader, keys, stage, surface, formulas, err) : CAROM_OK;
}

static int wall_of_face(const carom_model *model, int wall) {
    for (int face = 0; face < model->face_count && model->walls.each[wall].within; face++)
        if (model->walls.each[face].face == model->walls.each[wall].face) return face;
    return wall;
}

carom_status carom_model_read_fluid_surfaces(carom_model *model, carom_reader *reader, const carom_node *named,
                                             carom_stage *stage, carom_error *err) {
    carom_lbm_stage *fluid = lbm_stage(stage);
    carom_lbm_surface *surfaces;
    TRY_TAKE(&model->arena, surfaces, model->walls.count, err);
    TRY_TAKE(&model->arena, fluid->walls, model->walls.count, err);
    fluid->def.surfaces = surfaces;
    fluid->def.walls = stage->wall_formulas = fluid->walls;
    stage->wets_walls = true;
    for (int k = 0, cursor = 0; k < model->walls.count; k++)
        TRY(read_fluid_surface(model, reader, carom_next_wall_node(named, &model->walls.each[k], &cursor), k, stage,
                               &surfaces[k], err));
    bool *is_still;
    TRY_TAKE(&model->arena, is_still, model->walls.count, err);
    stage->holds_fluid_still = is_still;
    for (int k = 0; k < model->walls.count; k++) {
        const carom_surface *surface = &stage->walls.each[k].surface;
        surfaces[k].face_wall = wall_of_face(model, k);
        is_still[k] =
            surfaces[k].kind == SURFACE_NO_SLIP && !surfaces[k].moves && !surface->is_displaced && !surface->is_turned;
    }
    if (stage == model->stages) return CAROM_OK;
    const carom_lbm_def *before = &lbm_stage(stage - 1)->def;
    for (int k = 0; k < model->walls.count; k++)
        fluid->relinks |=
            surfaces_link_differently(surfaces[k], before->surfaces[k]) ||
            (surfaces[k].kind == SURFACE_INFLOW && carom_node_get(stage->node, "set") && !fluid->def.is_frozen);
    for (int k = 0; k < model->grid.scalars; k++) fluid->scalars[k].is_unbounded |= before->scalars[k].is_unbounded;
    return CAROM_OK;
}

bool carom_model_wall_turns(const carom_model *model, int wall) {
    for (int k = 0; k < model->stage_count; k++)
        if (lbm_stage(&model->stages[k])->def.surfaces[wall].turns) return true;
    return false;
}
