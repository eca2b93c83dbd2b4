/* lattice/formulas/variables.h: the variables of a fluid's formulas. Each kind of formula may use the first few, and
 * those of time alone are carom_time_variables. */
#pragma once

#include "core/grid/grid.h"
#include "model/yaml/formula.h"

enum {
    VARIABLE_TIME, /* t and t_stage */
    VARIABLE_PLACE = 2,
    VARIABLE_SHEAR_RATE = 5,
    VARIABLE_SCALARS,
    FLUID_VARIABLES = VARIABLE_SCALARS + MAX_SCALARS
};

/* Sets of them have a bit for each. */
enum { USES_TIME = 3 << VARIABLE_TIME, USES_PLACE = 7 << VARIABLE_PLACE, USES_SHEAR_RATE = 1 << VARIABLE_SHEAR_RATE };

static inline unsigned fluid_formulas_use(const carom_formula *formulas, int count) {
    unsigned used = 0;
    for (const carom_formula *f = formulas; f < formulas + count; f++)
        for (carom_term term = 0; f->tree && term <= f->term; term++)
            if (f->tree->terms.items[term].op == OP_INPUT) used |= 1U << f->tree->terms.items[term].slot;
    return used;
}

/* For one that uses no more than those. `times` may be NULL for 0. */
static inline double fluid_formula_at(const carom_formula *formula, const double times[2], const double point[3]) {
    return carom_formula_evaluate(
        formula, (const double[]){times ? times[0] : 0, times ? times[1] : 0, point[0], point[1], point[2]});
}
