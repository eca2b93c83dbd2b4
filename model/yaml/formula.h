/* model/yaml/formula.h: numbers written as formulas of a scene's parameters, and perhaps of variables such as t, which
 * the host evaluates. Those that go into kernels are read by model/yaml/symbols.h. */
#pragma once

#include "core/random.h"
#include "formula/parser.h"
#include "model/yaml/node.h"

/* The parameters under one version of the scene. Each is evaluated when a formula first uses it. */
typedef struct {
    carom_arena *arena;
    const carom_node *parameters; /* a map, or NULL */
    struct carom_parameter {
        enum { PARAMETER_UNUSED, PARAMETER_EVALUATING, PARAMETER_USED } state;
        double value;
    } *of;
    int depth;
    int draws;               /* the random numbers in its formulas so far */
    bool chains_comparisons; /* in a run that release 1.0 began: see carom_parser */
} carom_scope;

typedef struct {
    const carom_tree *tree; /* NULL if the formula uses no variable */
    carom_term term;
    int first_draw;
    double constant; /* where every variable is 0 */
    const carom_node *node;
} carom_formula;

carom_status carom_scope_create(carom_arena *arena, const carom_node *parameters, bool keeps_1_0_defaults,
                                carom_scope *scope, carom_error *err);
/* The same parameters, with none used yet: for reading what must not count as a use of them. */
carom_status carom_scope_fork(const carom_scope *scope, carom_scope *fork, carom_error *err);
carom_status carom_scope_parameter(carom_scope *scope, int index, double *value, carom_error *err);

/* A letter, and then letters, digits and underscores. */
bool carom_is_identifier(const char *name);
/* `names` ends with NULL. */
bool carom_name_is_among(const char *name, const char *const *names);

/* t and t_stage; x, y and z; and those again, for an initial value, which may use random numbers too. */
extern const char *const carom_time_variables[], *const carom_place_variables[], *const carom_initial_variables[];

/* `variables` ends with NULL, or is NULL. The formula lives as long as the scope's arena. */
carom_status carom_formula_compile(carom_scope *scope, const carom_node *node, const char *const *variables,
                                   carom_formula *formula, carom_error *err);
/* `values` are those of the variables, in their order. The result need not be finite. */
double carom_formula_evaluate(const carom_formula *formula, const double *values);
/* The same with the random numbers of a particle or a cell, from a stream for RANDOM_FORMULA. */
double carom_formula_draw(const carom_formula *formula, const double *values, carom_random stream);
/* The finite value of a formula of the parameters alone. */
carom_status carom_formula_number(carom_scope *scope, const carom_node *node, double *value, carom_error *err);

/* For model/yaml/symbols.c. The first gives an empty tree that lasts as long as the arena, or NULL. */
carom_tree *carom_tree_create(carom_arena *arena);
carom_status carom_formula_check_text(const carom_node *node, carom_error *err);

static inline bool formulas_vary(const carom_formula *formulas, int count) {
    while (count > 0 && !formulas[count - 1].tree) count--;
    return count > 0;
}

/* Whether any text in a node, which may be NULL, has one of the names, where no parameter takes its place. */
bool carom_formula_mentions(const carom_node *parameters, const carom_node *node, const char *const *names);
