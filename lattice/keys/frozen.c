/* A stage whose flow is frozen. */
#include "core/vector.h"
#include "lattice/keys/settings.h"

const carom_node *carom_lbm_scalars_act(const carom_model *model, const carom_lbm_stage *stage) {
    for (int k = 0; k < model->grid.scalars; k++)
        if (vector_length(stage->def.scalars[k].buoyancy) > 0)
            return carom_node_get(lbm_scalar_node(model, stage, k), "buoyancy");
    return fluid_formulas_use(&stage->viscosity, 1) >> VARIABLE_SCALARS ? stage->viscosity.node : NULL;
}

/* One that is the same formula as before is taken to have settled, as a ramp does. The survey tests that. */
static const carom_node *changed(const carom_formula *now, const carom_formula *before, int count) {
    for (int k = 0; k < count; k++) {
        const bool is_same = now[k].tree && before[k].tree ? strcmp(now[k].node->text, before[k].node->text) == 0
                                                           : !now[k].tree && !before[k].tree;
        if (!is_same || (now[k].constant != before[k].constant && !isnan(now[k].constant)))
            return now[k].node ? now[k].node : before[k].node;
    }
    return NULL;
}

static const carom_node *changed_drive(const carom_model *model, const carom_lbm_stage *now,
                                       const carom_lbm_stage *before) {
    const carom_node *node = changed(now->acceleration, before->acceleration, 3);
    if (!node) node = changed(now->acceleration_field, before->acceleration_field, 3);
    if (!node) node = changed(&now->viscosity, &before->viscosity, 1);
    for (int k = 0; k < model->walls.count && !node; k++) {
        const carom_wall_formulas *own = &now->walls[k], *earlier = &before->walls[k];
        const carom_lbm_surface surface = now->def.surfaces[k], former = before->def.surfaces[k];
        if (surface.kind != former.kind || surface.rate != former.rate ||
            changed(own->velocity, earlier->velocity, 3) || changed(own->spin, earlier->spin, 3) ||
            changed(own->inflow, earlier->inflow, 3) || changed(&own->level, &earlier->level, 1))
            node = own->node ? own->node : earlier->node;
    }
    return node;
}

carom_status carom_model_freeze_stage(const carom_model *model, carom_stage *stage, carom_error *err) {
    carom_lbm_stage *fluid = lbm_stage(stage);
    const carom_node *key = carom_node_get(fluid->node, "frozen"),
                     *method = carom_node_get(carom_node_get(fluid->node, "coupling"), "method");
    const carom_node *mover = carom_lbm_scalars_act(model, fluid);
    if (!mover && fluid->def.temperature > 0) mover = carom_node_get(fluid->node, "kT");
    if (!mover) mover = carom_node_get(fluid->node, "second");
    if (!mover && method && strcmp(method->text, "tracer") != 0) mover = method;
    if (!mover && stage > model->stages) mover = changed_drive(model, fluid, lbm_stage(stage - 1));
    if (mover)
        return node_fail(
            err, mover,
            "this would change the flow, which is frozen in '%s'; remove it, or set `fluid.frozen: false` there",
            stage->name);
    if (stage == model->stages && !carom_node_get(fluid->node, "from") && !carom_node_get(fluid->node, "velocity"))
        return key_fail(err, key,
                        "the fluid starts at rest, so there is no flow to freeze; let a stage run until it is steady "
                        "and `set` this in the next, or give the fluid a `velocity` or a `from`");
    if (model->grid.scalars == 0 && !model_has_particles(model))
        return key_fail(err, key,
                        "nothing would happen in a frozen flow without scalars or tracers; add some, or remove this");
    if (fluid->speed > 0) {
        /* The scalar that can go farthest in a pass sets the step, and the others take several. */
        double longest = model->grid.scalars > 0 ? 0 : HUGE_VAL;
        for (int k = 0; k < grid_solutes(&model->grid); k++)
            longest = fmax(longest, scalar_shared_pass(&model->grid, fluid->def.scalars, k));
        stage->dt =
            fmax(fluid->usual_dt, fmin(USUAL_LATTICE_SPEED * model->grid.spacing / fluid->speed, longest * (1 - 1e-6)));
    }
    fluid->def.lead = stage->dt / fluid->def.dt;
    return CAROM_OK;
}
