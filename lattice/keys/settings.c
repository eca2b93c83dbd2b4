#include "lattice/keys/settings.h"

const char *const carom_place_and_time_variables[] = {"t", "t_stage", "x", "y", "z", NULL};

static carom_status evaluate_in_time(const carom_formula *formulas, int count, const double times[2], double *values,
                                     carom_error *err) {
    for (int k = 0; k < count; k++) {
        values[k] = carom_formula_evaluate(&formulas[k], times);
        if (!(fabs(values[k]) <= LARGEST_FLUID_VALUE))
            return node_fail(err, formulas[k].node, "'%.80s' comes to %g at t = %g; keep it finite, and below %g",
                             formulas[k].node->text, values[k], times[0], LARGEST_FLUID_VALUE);
    }
    return CAROM_OK;
}

carom_status carom_lbm_acceleration(const carom_lbm_stage *stage, const double times[2], double acceleration[3],
                                    carom_error *err) {
    return evaluate_in_time(stage->acceleration, 3, times, acceleration, err);
}

carom_status carom_lbm_wall_motion(const carom_lbm_stage *stage, carom_wall_set walls, int wall, const double times[2],
                                   carom_wall_motion *motion, carom_error *err) {
    const carom_wall_formulas *formulas = &stage->walls[wall];
    TRY(evaluate_in_time(formulas->velocity, 3, times, motion->velocity, err));
    TRY(evaluate_in_time(formulas->spin, 3, times, motion->spin, err));
    TRY(evaluate_in_time(&formulas->level, 1, times, &motion->level, err));
    TRY(evaluate_in_time(formulas->displacement, 3, times, motion->displacement, err));
    motion->is_displaced = formulas->displacement->node != NULL;
    /* Any other wall turns with its spin, if its surface cannot slide. */
    const double *spin = walls.each[wall].is_face ? motion->spin : (const double[3]){0};
    if (carom_wall_slides_in_place(&walls.each[wall], motion->velocity, spin)) return CAROM_OK;
    return key_fail(err, formulas->node,
                    "the surface of '%s' slides in place, and cannot move along its normal; keep its motion within the "
                    "plane, make a face an `inflow`, or move a wall with `displacement`",
                    walls.each[wall].name);
}

carom_status carom_lbm_inflow(const carom_lbm_stage *stage, int wall, const double times[2], const double point[3],
                              double velocity[3], carom_error *err) {
    for (int k = 0; k < 3; k++) {
        const carom_formula *formula = &stage->walls[wall].inflow[k];
        velocity[k] = fluid_formula_at(formula, times, point);
        if (!(fabs(velocity[k]) <= LARGEST_FLUID_VALUE))
            return node_fail(err, formula->node, "the inflow comes to %g at (%g, %g, %g); keep it finite, and below %g",
                             velocity[k], point[0], point[1], point[2], LARGEST_FLUID_VALUE);
    }
    return CAROM_OK;
}

carom_status carom_model_read_cell_formula(const carom_model *model, carom_reader *reader, const carom_node *node,
                                           carom_formula *formula, carom_error *err) {
    const char *const *variables = lbm_settings(model)->variables;
    for (const char *const *name = model->scalar_names; *name; name++) {
        const bool is_hidden = carom_node_get(reader->scope.parameters, *name) ||
                               carom_name_is_among(*name, carom_time_variables) || strcmp(*name, "shear_rate") == 0;
        if (is_hidden && carom_formula_mentions(NULL, node, (const char *const[]){*name, NULL}))
            return node_fail(err, node, "'%s' names both a scalar and a parameter or a variable; rename one of them",
                             *name);
    }
    return carom_formula_compile(&reader->scope, node, variables, formula, err);
}
