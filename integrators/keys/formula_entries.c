/* From the entries of compiled forces to terms. */
#include "integrators/keys/formula_terms.h"

#include <stdlib.h>

bool carom_entry_needs_compiling(const carom_reader *reader, const carom_node *entry, const carom_node *node,
                                 const char *const *names) {
    return carom_node_get(entry, "define") || carom_formula_mentions(reader->scope.parameters, node, names);
}

typedef struct {
    carom_symbols *symbols;
    carom_tree *tree;
    carom_kernel_terms *kernel;
    const carom_node *entry;
} entry_reading;

/* `names` are those of the kernel's inputs; one that is empty is not offered. */
static carom_status begin_entry(carom_model *model, carom_reader *reader, carom_stage *stage,
                                carom_formula_kernel kernel, const char *const *names, entry_reading *r,
                                carom_error *err) {
    carom_md_stage *md = md_stage_to_fill(stage);
    if (!md->formulas) TRY_TAKE(&model->arena, md->formulas, 1, err);
    TRY(carom_symbols_create(&reader->scope, md->formulas->tree, &r->symbols, err));
    r->tree = md->formulas->tree = r->symbols->tree;
    r->kernel = &md->formulas->of[kernel];
    if (!r->kernel->first) r->kernel->first = r->entry;
    if (r->kernel->forms + 2 > MAX_FORMS)
        return node_fail(err, r->entry, "over %d entries of this kind are formulas; use fewer", MAX_FORMS / 2);
    for (int k = 0; names[k]; k++)
        if (*names[k]) TRY(carom_symbols_offer(r->symbols, names[k], carom_input(r->tree, IN_KERNEL, k), err));
    for (int k = 0; carom_time_variables[k]; k++)
        TRY(carom_symbols_offer(r->symbols, carom_time_variables[k], carom_input(r->tree, IN_TIMES, k), err));
    TRY(carom_symbols_define(r->symbols, carom_node_get(r->entry, "define"), err));
    return carom_symbols_check(r->symbols, err);
}

static carom_status read_energy(const entry_reading *r, const char *key, carom_term *energy, carom_error *err) {
    const carom_node *node = carom_node_get(r->entry, key);
    TRY(carom_symbols_read(r->symbols, node, energy, err));
    if (!(term_uses(r->tree, *energy) & USES_DRAWS)) return CAROM_OK;
    return node_fail(err, node, "an energy cannot be random; give a `force` for that");
}

static void warn_if_uncharged(const carom_model *model, const carom_reader *reader, const carom_node *entry) {
    if (carom_formula_mentions(reader->scope.parameters, entry, (const char *const[]){"charge", "q1", "q2", NULL}) &&
        model->census.largest_charge == 0)
        carom_model_warn(model, entry->place,
                         "the formula uses charges, and all are 0; give a type or a source its `charge`");
}

/* A tilt keeps its force across a face, and a trap in the middle its energy. `terms` are the force and the energy. */
static carom_status warn_if_not_periodic(const carom_model *model, const entry_reading *r, const carom_term terms[4],
                                         carom_error *err) {
    const carom_box *box = &model->box;
    double *values = calloc(r->tree->terms.count, sizeof *values);
    if (!values) return carom_out_of_memory(err);
    for (int axis = 0; axis < box->dimensions; axis++) {
        double in[PLACE_INPUTS] = {[PLACE_DIAMETER] = 1, [PLACE_MASS] = 1, [PLACE_CHARGE] = 1}, energy[3], force[3];
        for (int k = 0; k < 3; k++) in[PLACE_X + k] = box->origin[k] + 0.37 * box->size[k];
        for (int k = 0; k < 3; k++) {
            in[PLACE_X + axis] = box->origin[axis] + (k < 2 ? k : 0.37) * box->size[axis];
            carom_tree_evaluate(r->tree, r->tree->terms.count, (const double *[INPUT_GROUPS]){in}, values);
            energy[k] = values[terms[3]];
            force[k] = values[terms[axis]];
        }
        if (!box->periodic[axis] || !(fabs(energy[1] - energy[0]) > 0.01 * fabs(energy[2] - energy[0])) ||
            !(fabs(force[1] - force[0]) > 0.01 * (fabs(force[0]) + fabs(force[2]))))
            continue;
        carom_model_warn(model, r->entry->place,
                         "the potential jumps at the periodic faces %c = %g and %g; make it periodic, or "
                         "centre it in the box, as with `box.origin`",
                         "xyz"[axis], box->origin[axis], box->origin[axis] + box->size[axis]);
        break;
    }
    free(values);
    return CAROM_OK;
}

carom_status carom_stage_add_of_place(carom_model *model, carom_reader *reader, const carom_node *entry, int type,
                                      carom_stage *stage, carom_error *err) {
    const int dimensions = model->box.dimensions;
    const char *const names[] = {"x", "y", dimensions == 3 ? "z" : "", "diameter", "mass", "charge", NULL};
    entry_reading r = {.entry = entry};
    TRY(begin_entry(model, reader, stage, FORMULAS_OF_PLACE, names, &r, err));
    carom_tree *t = r.tree;
    const carom_node *field = carom_node_get(entry, "electric"),
                     *force = field ? field : carom_node_get(entry, "force");
    carom_term terms[4] = {ZERO, ZERO, ZERO, ZERO};
    if (force) TRY(carom_expect_list(force, force->key, dimensions, err));
    if (!force) TRY(read_energy(&r, "potential", &terms[3], err));
    for (int axis = 0; axis < dimensions; axis++)
        if (force)
            TRY(carom_symbols_read(r.symbols, force->items[axis], &terms[axis], err));
        else
            terms[axis] =
                carom_difference(t, ZERO, term_derivative(t, terms[3], carom_input(t, IN_KERNEL, PLACE_X + axis)));
    for (int axis = 0; axis < dimensions && field; axis++)
        terms[axis] = carom_product(t, carom_input(t, IN_KERNEL, PLACE_CHARGE), terms[axis]);
    const carom_term acts = type == CAROM_EVERY_TYPE ? ONE
                                                     : term_binary(t, OP_EQUAL, carom_input(t, IN_KERNEL, PLACE_TYPE),
                                                                   carom_number(t, type));
    for (size_t k = 0; k < COUNT_OF(terms); k++)
        r.kernel->results[k] = carom_sum(t, r.kernel->results[k], carom_select(t, acts, terms[k], ZERO));
    r.kernel->needs_double = true;
    warn_if_uncharged(model, reader, entry);
    return force ? CAROM_OK : warn_if_not_periodic(model, &r, terms, err);
}

carom_status carom_stage_add_of_gyration(carom_model *model, carom_reader *reader, const carom_node *entry,
                                         const carom_node *const components[3], carom_stage *stage, carom_error *err) {
    entry_reading r = {.entry = entry};
    TRY(begin_entry(model, reader, stage, FORMULAS_OF_GYRATION,
                    (const char *const[]){"x", "y", model->box.dimensions == 3 ? "z" : "", NULL}, &r, err));
    carom_tree *t = r.tree;
    const carom_term ratio =
        carom_quotient(t, carom_input(t, IN_KERNEL, PLACE_CHARGE), carom_input(t, IN_KERNEL, PLACE_MASS));
    for (int axis = 0; axis < 3; axis++) {
        carom_term field = ZERO;
        if (components[axis]) TRY(carom_symbols_read(r.symbols, components[axis], &field, err));
        if (components[axis] && term_uses(t, field) & USES_DRAWS)
            return node_fail(err, components[axis], "a magnetic field cannot be random; remove that part");
        if (model->box.dimensions == 3 || axis == 2)
            r.kernel->results[axis] = carom_sum(t, r.kernel->results[axis], carom_product(t, ratio, field));
    }
    r.kernel->needs_double = true;
    return CAROM_OK;
}

enum { PROBES = 48 };

/* The energy over a range of its first input and of the stage's time. */
typedef struct {
    double inputs[PAIR_INPUTS], reach, duration;
    double energies[PROBES];
} probing;

/* Single precision serves unless the scene's units take some value near the ends of its range. */
static carom_status probe(const entry_reading *r, carom_term energy, probing *p, carom_error *err) {
    carom_tree *t = r->tree;
    double *values = calloc(t->terms.count, sizeof *values);
    if (!values) return carom_out_of_memory(err);
    carom_pass_begin(t);
    carom_pass_add(t, energy, USES_INPUTS);
    for (int k = 0; k < PROBES && !t->is_full; k++) {
        const double time = p->duration * (k % 3) / 2;
        p->inputs[0] = p->reach * (0.1 + 0.9 * (k + 0.37) / PROBES);
        carom_tree_evaluate(t, t->terms.count, (const double *[INPUT_GROUPS]){p->inputs, (const double[]){time, time}},
                            values);
        p->energies[k] = values[energy];
        for (size_t j = 0; j < t->order.count; j++) {
            const carom_operation o = term_operation(t, t->order.items[j]);
            const double size = fabs(values[t->order.items[j]]),
                         limit = o.uses & USES_INPUTS && o.op != OP_INPUT ? 1e25 : 1e7;
            r->kernel->needs_double |=
                isfinite(size) && (size > limit || (size > 0 && size < 1 / limit && limit < 1e25));
        }
    }
    free(values);
    return CAROM_OK;
}

static double typical_energy(probing p) {
    size_t count = 0;
    for (int k = 0; k < PROBES; k++)
        if (isfinite(p.energies[k]) && p.energies[k] != 0) p.energies[count++] = fabs(p.energies[k]);
    qsort(p.energies, count, sizeof *p.energies, compare_doubles);
    return count > 0 ? p.energies[count / 2] : 1;
}

static int add_form(const entry_reading *r, carom_term force, carom_term energy) {
    carom_term *results = r->kernel->results + 2 * (size_t)r->kernel->forms;
    results[0] = force;
    results[1] = energy;
    return ++r->kernel->forms;
}

static carom_term force_over_distance(carom_tree *t, carom_term energy) {
    const carom_term r = carom_input(t, IN_KERNEL, 0);
    return carom_product(t, carom_difference(t, ZERO, term_derivative(t, energy, r)), carom_quotient(t, ONE, r));
}

static carom_term with_inputs(carom_tree *t, carom_term of, const carom_term *inputs, int count) {
    carom_substitute(t, (const carom_slots[INPUT_GROUPS]){[IN_KERNEL] = {inputs, count}}, 1, &of, &of);
    return of;
}

static carom_term shifted(carom_tree *t, carom_term energy, const carom_pair_def *pair) {
    if (pair->shift == CAROM_SHIFT_NONE) return energy;
    const carom_term r = carom_input(t, IN_KERNEL, PAIR_R), cutoff = carom_parameter(t, pair->cutoff);
    const carom_term slope =
        pair->shift == CAROM_SHIFT_FORCE ? with_inputs(t, term_derivative(t, energy, r), &cutoff, 1) : ZERO;
    const carom_term line =
        carom_sum(t, with_inputs(t, energy, &cutoff, 1), carom_product(t, slope, carom_difference(t, r, cutoff)));
    return carom_difference(t, energy, line);
}

static carom_status check_symmetry(const entry_reading *r, carom_term swapped, probing p, carom_pair_def *pair,
                                   carom_error *err) {
    const probing plain = p;
    const double typical = typical_energy(plain);
    TRY(probe(r, swapped, &p, err));
    for (int k = 0; k < PROBES; k++)
        pair->is_lopsided |= fabs(p.energies[k] - plain.energies[k]) > 1e-9 * (typical + fabs(plain.energies[k]));
    if (!pair->is_lopsided || pair->between[0] != pair->between[1]) return CAROM_OK;
    return node_fail(
        err, carom_node_get(r->entry, "energy"),
        "the energy changes when the two particles change places; make it symmetric, as with (d1 + d2)/2, or "
        "give `between` two types, which are then 1 and 2");
}

carom_status carom_stage_add_of_pair(carom_model *model, carom_reader *reader, const carom_node *entry, double r_min,
                                     carom_pair_def *pair, carom_stage *stage, carom_error *err) {
    entry_reading r = {.entry = entry};
    TRY(begin_entry(model, reader, stage, FORMULAS_OF_PAIRS, (const char *const[]){"r", "d1", "d2", "q1", "q2", NULL},
                    &r, err));
    carom_tree *t = r.tree;
    carom_term given, others[PAIR_INPUTS];
    TRY(read_energy(&r, "energy", &given, err));
    static const int SWAPPED[PAIR_INPUTS] = {PAIR_R, PAIR_D2, PAIR_D1, PAIR_Q2, PAIR_Q1};
    for (int k = 0; k < PAIR_INPUTS; k++) others[k] = carom_input(t, IN_KERNEL, SWAPPED[k]);
    const double d = model->census.largest_diameter, q = model->census.largest_charge;
    probing p = {.inputs = {0, d, 0.83 * d, q, -0.71 * q},
                 .reach = pair->cutoff,
                 .duration = stage->duration + (double)stage->steps * stage->dt};
    TRY(probe(&r, given, &p, err));
    pair->uses_diameters =
        carom_formula_mentions(reader->scope.parameters, entry, (const char *const[]){"d1", "d2", NULL});
    pair->typical_energy = typical_energy(p);
    warn_if_uncharged(model, reader, entry);
    TRY(check_symmetry(&r, with_inputs(t, given, others, PAIR_INPUTS), p, pair, err));
    const carom_term energy = shifted(t, given, pair);
    carom_term force = force_over_distance(t, energy);
    if (r_min > 0)
        force = carom_select(t, term_binary(t, OP_LESS, others[PAIR_R], carom_parameter(t, r_min)),
                             carom_number(t, (double)NAN), force);
    pair->form = add_form(&r, force, energy);
    if (pair->is_lopsided)
        add_form(&r, with_inputs(t, force, others, PAIR_INPUTS), with_inputs(t, energy, others, PAIR_INPUTS));
    return CAROM_OK;
}

/* Past the end of its range, as of FENE's, a bond's energy is not a number, though its slope may be one. */
carom_status carom_stage_add_of_group(carom_model *model, carom_reader *reader, const carom_node *entry, int kind,
                                      int *form, carom_stage *stage, carom_error *err) {
    entry_reading r = {.entry = entry};
    TRY(begin_entry(model, reader, stage, FORMULAS_OF_GROUPS,
                    (const char *const[]){kind == BONDS    ? "r"
                                          : kind == ANGLES ? "theta"
                                                           : "phi",
                                          NULL},
                    &r, err));
    carom_tree *t = r.tree;
    carom_term energy;
    TRY(read_energy(&r, "energy", &energy, err));
    const double length =
        fmin(model->box.size[0], model->census.largest_diameter > 0 ? 2 * model->census.largest_diameter : HUGE_VAL);
    TRY(probe(&r, energy, &(probing){.reach = kind == BONDS ? length : CAROM_PI}, err));
    const carom_term force = kind == BONDS
                                 ? force_over_distance(t, energy)
                                 : carom_difference(t, ZERO, term_derivative(t, energy, carom_input(t, IN_KERNEL, 0)));
    *form = add_form(&r, carom_select(t, term_binary(t, OP_EQUAL, energy, energy), force, energy), energy);
    return CAROM_OK;
}
