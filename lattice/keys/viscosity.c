/* A viscosity that is a formula. */
#include "lattice/keys/settings.h"

carom_status carom_lbm_viscosity(const carom_lbm_stage *stage, const double *values, double *viscosity,
                                 carom_error *err) {
    const carom_formula *formula = &stage->viscosity;
    *viscosity = carom_formula_evaluate(formula, values);
    if (*viscosity > 0 && *viscosity <= LARGEST_IN_SCENE) return CAROM_OK;
    if (fluid_formulas_use(formula, 1) & USES_SHEAR_RATE)
        return node_fail(err, formula->node,
                         "the viscosity comes to %g at a shear rate of %g; keep it finite and above 0", *viscosity,
                         values[VARIABLE_SHEAR_RATE]);
    return node_fail(err, formula->node,
                     "the viscosity comes to %g in the flow; keep it finite and above 0, as with max(...)", *viscosity);
}

carom_status carom_model_read_viscosity(const carom_model *model, carom_reader *reader, const carom_node *node,
                                        carom_lbm_stage *stage, carom_error *err) {
    TRY(carom_model_read_cell_formula(model, reader, node, &stage->viscosity, err));
    if (!stage->viscosity.tree) return carom_read_number(reader, node, node->key, POSITIVE, &stage->def.viscosity, err);
    double values[FLUID_VARIABLES] = {[VARIABLE_SHEAR_RATE] = stage->shear_rate}, *middle = values + VARIABLE_PLACE;
    const int *size = model->grid.size;
    const carom_cell at = cell_of(size[0] / 2, size[1] / 2, size[2] / 2);
    grid_point(&model->grid, at.x, at.y, at.z, middle);
    for (int k = 0; k < model->grid.scalars; k++)
        values[VARIABLE_SCALARS + k] =
            carom_initial_field_at(model, &lbm_settings(model)->initial_scalars[k], cell_index(size, at), middle);
    return carom_lbm_viscosity(stage, values, &stage->def.viscosity, err);
}

/* The shear rate is the viscous stress over tau, and tau follows from the shear rate; bisection finds where they agree.
 */
static double relaxation_time_at(const carom_grid *layout, const carom_lbm_stage *stage, double stress) {
    const double dt = stage->def.dt, per_viscosity = 3 * dt / (layout->spacing * layout->spacing);
    double low = 0.5, high = MAX_RELAXATION_TIME, values[FLUID_VARIABLES] = {0};
    for (int halving = 0; halving < 32; halving++) {
        const double tau = sqrt(low * high);
        values[VARIABLE_SHEAR_RATE] = SHEAR_PER_STRESS * stress / (tau * dt);
        *(tau > 0.5 + per_viscosity * carom_formula_evaluate(&stage->viscosity, values) ? &high : &low) = tau;
    }
    return low;
}

static carom_status tabulate(carom_model *model, carom_lbm_stage *stage, carom_error *err) {
    float *rates;
    TRY_TAKE(&model->arena, rates, STRESS_ENTRIES, err);
    for (uint32_t k = 0; k < STRESS_ENTRIES; k++)
        rates[k] =
            (float)(1 / relaxation_time_at(&model->grid, stage,
                                           sqrt((double)float_of_bits(LEAST_STRESS_BITS + (k << STRESS_SHIFT)))));
    stage->def.relaxation_rates = rates;
    return CAROM_OK;
}

carom_status carom_model_choose_rheology(carom_model *model, carom_lbm_stage *stage, carom_error *err) {
    const carom_formula *formula = &stage->viscosity;
    if (!formula->tree) return CAROM_OK;
    if (stage->def.temperature > 0 || stage->def.smagorinsky > 0)
        return node_fail(err, formula->node,
                         "`%s` needs one viscosity for the whole fluid; give a number, or remove that",
                         stage->def.temperature > 0 ? "kT" : "smagorinsky");
    if (fluid_formulas_use(formula, 1) == USES_SHEAR_RATE) return tabulate(model, stage, err);
    stage->def.cell_viscosity = formula;
    stage->needs_sparse = formula->node;
    return CAROM_OK;
}
