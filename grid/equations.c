/* From a grid's formulas to the terms of its kernels. */
#include "grid/system.h"

#include <stdlib.h>

carom_status carom_pde_offer_places(carom_symbols *symbols, int dimensions, carom_error *err) {
    for (int axis = 0; axis < dimensions; axis++)
        TRY(carom_symbols_offer(symbols, carom_axis_names[axis], carom_input(symbols->tree, IN_PLACE, axis), err));
    return CAROM_OK;
}

static carom_status offer_part(carom_pde_system *s, const carom_pde_field *field, const char *part, carom_term term,
                               carom_error *err) {
    const char *name = carom_arena_print(s->arena, "%s.%s", field->name, part);
    return name ? carom_symbols_offer(s->symbols, name, term, err) : carom_out_of_memory(err);
}

static carom_status declare_field(carom_pde_system *s, int index, carom_error *err) {
    const carom_pde_field *field = &s->pde->fields[index];
    const carom_node *node = carom_node_get(s->node, "fields")->items[index];
    const carom_term first = carom_input(s->tree, IN_SLOT, field->slot),
                     second = carom_input(s->tree, IN_SLOT, field->slot + 1);
    if (field->kind == FIELD_OF_ACCELERATION) TRY(offer_part(s, field, "rate", second, err));
    if (field->kind != FIELD_OF_SCHRODINGER) return carom_symbols_declare(s->symbols, node, first, err);
    TRY(offer_part(s, field, "real", first, err));
    TRY(offer_part(s, field, "imag", second, err));
    TRY(offer_part(s, field, "density", carom_input(s->tree, IN_DENSITY, index), err));
    TRY(offer_part(s, field, "phase", term_binary(s->tree, OP_ATAN2, second, first), err));
    return carom_symbols_declare(s->symbols, node, carom_input(s->tree, IN_WAVE_FUNCTION, index), err);
}

static carom_status declare_names(carom_pde_system *s, carom_error *err) {
    const carom_node *observe = carom_node_get(s->node, "observe");
    TRY(carom_pde_offer_places(s->symbols, pde_dimensions(s), err));
    for (int k = 0; k < 2; k++)
        TRY(carom_symbols_offer(s->symbols, carom_time_variables[k], carom_input(s->tree, IN_TIME, k), err));
    for (int k = 0; k < s->pde->field_count; k++) TRY(declare_field(s, k, err));
    for (const char *const *name = (const char *const[]){"step", "time", NULL}; *name; name++)
        if (carom_node_get(observe, *name))
            return key_fail(err, carom_node_get(observe, *name), "'%s' is a thermo column already; choose another name",
                            *name);
    TRY(carom_symbols_define(s->symbols, carom_node_get(s->node, "define"), err));
    return carom_symbols_define(s->symbols, observe, err);
}

/* The groups of inputs that a term reads, through operators too. */
static unsigned groups_read(carom_pde_system *s, carom_term term) {
    unsigned groups = 0;
    carom_operators_list(s, 1, &term, (bool[MAX_OPERATORS]){0});
    for (size_t k = 0; k < s->tree->order.count; k++) groups |= term_uses(s->tree, s->tree->order.items[k]);
    return groups;
}

static carom_status check_real(carom_pde_system *s, const carom_node *node, carom_term term, carom_error *err) {
    if (!term_uses_group(s->tree, term, IN_WAVE_FUNCTION)) return CAROM_OK;
    const char *name = carom_symbols_name_used(s->symbols, term, 1U << IN_WAVE_FUNCTION);
    return node_fail(err, node, "'%s' is complex; use abs2(%s), %s.real or %s.imag", name, name, name, name);
}

carom_status carom_pde_read_formula(carom_pde_system *s, const carom_node *node, carom_term *term, carom_error *err) {
    TRY(carom_symbols_read(s->symbols, node, term, err));
    TRY(check_real(s, node, *term, err));
    const unsigned groups = groups_read(s, *term);
    s->is_timed |= groups >> IN_TIME & 1;
    if (s->pde->is_quantum && groups & (1U << IN_OPERATOR | 1U << IN_SLOT | USES_DRAWS))
        return node_fail(err, node,
                         "a potential may use the place, the time and abs2(NAME), but no operator, no other part "
                         "of a wave function, and no random number");
    if (groups & USES_DRAWS && s->dt == 0 && s->pde->fields->kind != FIELD_OF_AUTOMATON)
        return node_fail(err, node,
                         "a random number is drawn anew at every step, so its effect depends on the step; give "
                         "the grid a `dt`, and write white noise as sigma*normal()/sqrt(DT)");
    return CAROM_OK;
}

carom_status carom_pde_read_equations(carom_pde_system *s, carom_reader *reader, const carom_node *scene,
                                      carom_error *err) {
    static const char *const KEYS[] = {"rate", "acceleration", "next", "potential"};
    TRY(carom_symbols_create(&reader->scope, NULL, &s->symbols, err));
    TRY_TAKE(s->arena, s->operators, MAX_OPERATORS, err);
    s->tree = s->symbols->tree;
    s->grammar = (carom_operators){.names = carom_operator_names, .apply = carom_operator_apply, .context = s};
    s->symbols->operators = &s->grammar;
    s->per_spacing = carom_parameter(s->tree, 1 / s->model->grid.spacing);
    TRY(declare_names(s, err));
    for (int k = 0; k < s->pde->field_count; k++) {
        const carom_node *field = carom_node_get(s->node, "fields")->items[k];
        if (s->pde->is_quantum) field = carom_node_get(field, "schrodinger");
        TRY(carom_pde_read_formula(s, carom_node_get(field, KEYS[s->pde->fields[k].kind]), &s->equations[k], err));
    }
    carom_operators_find_divergences(s);
    TRY(carom_symbols_check(s->symbols, err));
    return carom_pde_read_walls(s, reader, carom_node_get(scene, "walls"), err);
}

bool carom_pde_suits_verlet(carom_pde_system *s) {
    const unsigned rates = 0xaaaaaaaaU;
    bool suits = true;
    for (int k = 0; k < s->pde->field_count && suits; k++) {
        const carom_term all = carom_sum(s->tree, s->equations[k], s->sources[k]);
        bool is_used[MAX_OPERATORS] = {0};
        suits = s->pde->fields[k].kind == FIELD_OF_ACCELERATION && !(carom_slots_read(s, all) & rates & ~(2U << 2 * k));
        carom_operators_list(s, 1, &all, is_used);
        for (int j = 0; j < s->operator_count; j++) {
            const carom_operator *op = &s->operators[j];
            suits &=
                !is_used[j] || !((carom_slots_read(s, op->operand) | carom_slots_read(s, op->coefficient)) & rates);
        }
    }
    return suits;
}

/* Verlet's method takes friction by the trapezoidal rule, which is stable however strong that is. */
static int list_steps(carom_pde_system *s, bool is_at_wall, carom_term *results) {
    carom_tree *t = s->tree;
    int count = 0;
    for (int k = 0; k < s->pde->field_count; k++) {
        const carom_term equation = carom_sum(t, s->equations[k], is_at_wall ? s->sources[k] : ZERO);
        const carom_term rate = carom_input(t, IN_SLOT, s->pde->fields[k].slot + 1);
        if (s->method == BY_VERLET) {
            const carom_term change =
                carom_product(t, carom_scaled(t, 0.5, carom_input(t, IN_STEP, 0)), term_derivative(t, equation, rate));
            results[count++] = carom_quotient(t, equation, carom_difference(t, ONE, change));
            continue;
        }
        if (s->pde->fields[k].kind == FIELD_OF_ACCELERATION) results[count++] = rate;
        results[count++] = equation;
    }
    return count;
}

static carom_status write_stepping(carom_pde_system *s, carom_error *err) {
    carom_term results[MAX_SLOTS], at_walls[MAX_SLOTS];
    if (s->pde->is_quantum) {
        for (int k = 0; k < s->pde->field_count; k++)
            results[k] = carom_product(s->tree, carom_parameter(s->tree, 1 / s->waves[k].hbar), s->equations[k]);
        return carom_grid_source_write_potentials(s, results, &s->stepping, err);
    }
    list_steps(s, true, at_walls);
    s->stepping.path = "grid/runtime/step.c";
    return carom_grid_source_write(s, list_steps(s, false, results), results, at_walls, &s->stepping, err);
}

/* The energy of the potential is the work to bring all densities up from 0 together. Gauss's rule in the root of their
 * share is exact for any polynomial in the amplitudes up to the eighth degree. */
static carom_term potential_energy(carom_pde_system *s, int field) {
    static const double NODES[] = {0.046910077030668004, 0.23076534494715845, 0.5, 0.76923465505284155,
                                   0.953089922969332};
    static const double WEIGHTS[] = {0.11846344252809454, 0.23931433524968324, 0.28444444444444444, 0.23931433524968324,
                                     0.11846344252809454};
    carom_tree *t = s->tree;
    if (!term_uses_group(t, s->equations[field], IN_DENSITY)) return s->equations[field];
    carom_term mean = ZERO;
    for (size_t node = 0; node < COUNT_OF(NODES); node++) {
        carom_term densities[MAX_WAVE_FUNCTIONS], potential;
        for (int k = 0; k < s->pde->field_count; k++)
            densities[k] = carom_scaled(t, NODES[node] * NODES[node], carom_input(t, IN_DENSITY, k));
        carom_substitute(t, (const carom_slots[INPUT_GROUPS]){[IN_DENSITY] = {densities, s->pde->field_count}}, 1,
                         &s->equations[field], &potential);
        mean = carom_sum(t, mean, carom_scaled(t, 2 * NODES[node] * WEIGHTS[node], potential));
    }
    return mean;
}

/* The observables; then each field's total, or WAVE_SUMS of a wave function; and then the extremes of the fields. */
static carom_status write_observing(carom_pde_system *s, carom_terms *terms, carom_error *err) {
    carom_tree *t = s->tree;
    for (int k = 0; k < pde_observables(s->pde); k++) {
        carom_term term;
        TRY(carom_symbols_term_of(s->symbols, s->pde->observe->items[k]->key, &term, err));
        TRY(check_real(s, s->pde->observe->items[k], term, err));
        pde_list_term(s, terms, term);
    }
    for (int k = 0; k < s->pde->field_count; k++) {
        const carom_term density = carom_input(t, IN_DENSITY, k);
        pde_list_term(s, terms, s->pde->is_quantum ? density : carom_input(t, IN_SLOT, s->pde->fields[k].slot));
        if (!s->pde->is_quantum) continue;
        /* Over hbar, as an energy in SI units is beyond single precision. */
        const carom_term per_hbar = carom_parameter(t, 1 / s->waves[k].hbar);
        pde_list_term(s, terms, carom_product(t, density, carom_product(t, per_hbar, potential_energy(s, k))));
        pde_list_term(s, terms, carom_product(t, density, carom_product(t, per_hbar, s->equations[k])));
    }
    s->observing = (carom_grid_source){.path = "grid/runtime/measure.c", .sums = (int)terms->count};
    for (int k = 0; k < s->pde->field_count && !s->pde->is_quantum; k++) {
        pde_list_term(s, terms, carom_input(t, IN_SLOT, s->pde->fields[k].slot));
        pde_list_term(s, terms, term_unary(t, OP_NEGATE, carom_input(t, IN_SLOT, s->pde->fields[k].slot)));
    }
    return carom_grid_source_write(s, (int)terms->count, terms->items, terms->items, &s->observing, err);
}

/* The size of each slot, and of its rate. A field that only holds data has no size. */
static void list_sizes(carom_pde_system *s, carom_terms *terms) {
    carom_tree *t = s->tree;
    for (int k = 0; k < s->pde->field_count; k++) {
        int slot = s->pde->fields[k].slot;
        if (s->pde->fields[k].kind == FIELD_OF_ACCELERATION)
            for (int order = 0; order < 2; order++)
                pde_list_term(s, terms, carom_absolute(t, carom_input(t, IN_SLOT, slot + order)));
        slot += s->pde->fields[k].kind == FIELD_OF_ACCELERATION;
        const carom_term rate = carom_sum(t, s->equations[k], s->sources[k]);
        pde_list_term(s, terms, pde_holds_data(s, k) ? ZERO : carom_absolute(t, carom_input(t, IN_SLOT, slot)));
        pde_list_term(s, terms, carom_absolute(t, rate));
    }
}

/* Of a wave function, WAVE_SUMS: those of its density and its two parts. */
static carom_status write_reviewing(carom_pde_system *s, carom_terms *terms, carom_error *err) {
    if (s->method == BY_NEXT) return CAROM_OK;
    for (int k = 0; k < s->pde->field_count && s->pde->is_quantum; k++) {
        pde_list_term(s, terms, carom_input(s->tree, IN_DENSITY, k));
        for (int part = 0; part < 2; part++) pde_list_term(s, terms, carom_input(s->tree, IN_SLOT, 2 * k + part));
    }
    s->reviewing = (carom_grid_source){.path = "grid/runtime/measure.c", .sums = (int)terms->count};
    if (!s->pde->is_quantum) {
        TRY(carom_stiffness_terms(s, terms, err));
        s->stiffness_results = (int)terms->count;
        for (size_t k = 0; k < terms->count; k++)
            s->stiffness_varies |= (groups_read(s, terms->items[k]) & (1U << IN_SLOT | 1U << IN_TIME)) != 0;
        list_sizes(s, terms);
    }
    return carom_grid_source_write(s, (int)terms->count, terms->items, terms->items, &s->reviewing, err);
}

carom_status carom_pde_write_kernels(carom_pde_system *s, carom_error *err) {
    TRY(write_stepping(s, err));
    carom_terms terms = {0};
    carom_status status = write_observing(s, &terms, err);
    terms.count = 0;
    if (status == CAROM_OK) status = write_reviewing(s, &terms, err);
    free(terms.items);
    return status;
}
