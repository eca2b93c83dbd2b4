/* The quantities of a view: their names, which of them a scene has, and formulas of them. */
#include "core/particles/types.h"
#include "core/spelling.h"
#include "model/view_reading.h"

#include <string.h>

_Static_assert(VIEW_INPUTS < 64, "a set of them is one word");

const char *const carom_color_names[] = {"type",       "diameter", "speed",     "velocity_x", "velocity_y",
                                         "velocity_z", "pressure", "vorticity", NULL};
static const char *const LATER_NAMES[] = {
    "shear_rate", "shear_stress", "formula",      "formula",      "mass",         "spin",      "spin_x",
    "spin_y",     "spin_z",       "force",        "force_x",      "force_y",      "force_z",   "energy",
    "stress_xx",  "stress_yy",    "stress_zz",    "stress_xy",    "stress_xz",    "stress_yz", "order",
    "order_w",    "cluster",      "cluster_size", "coordination", "contact_force"};
_Static_assert(COUNT_OF(LATER_NAMES) == COLOR_ATTRIBUTE - COMMON_COLORS, "each has a name");

const char *carom_color_name(carom_color color, int dimensions, const char *const *scalar_names) {
    if (color == COLOR_ORDER_SECOND && dimensions == 2) return "order_angle";
    return color < COLOR_SCALAR      ? carom_color_names[color]
           : color_is_scalar(color)  ? scalar_names[color - COLOR_SCALAR]
           : color < COLOR_ATTRIBUTE ? LATER_NAMES[color - COMMON_COLORS]
                                     : carom_attributes[color - COLOR_ATTRIBUTE].name;
}

static bool needs_depth(int color) {
    const int those[] = {COLOR_VELOCITY_Z,    COLOR_SPIN_X,        COLOR_SPIN_X + 1,    COLOR_FORCE_X + 2,
                         COLOR_STRESS_XX + 2, COLOR_STRESS_XY + 1, COLOR_STRESS_XY + 2, COLOR_ORIENTATION_X + 2};
    for (size_t k = 0; k < COUNT_OF(those); k++)
        if (color == those[k]) return true;
    return false;
}

bool carom_color_applies(const carom_view *view, carom_color color, int dimensions) {
    if (color_is_scalar(color)) return (int)color - COLOR_SCALAR < view->scalars;
    if (color_is_formula(color)) return view->color == (int)color;
    if (needs_depth(color) && dimensions < 3) return false;
    if (color_bit(color) & VELOCITY_COLORS) return view->has_particles || view->has_flow;
    const bool is_optional = color > COLOR_MASS || color == COLOR_SHEAR_STRESS;
    return (color_needs_particles(color) ? view->has_particles : view->has_flow) &&
           (!is_optional || view->optional_colors & color_bit(color));
}

uint64_t carom_view_colors_used(const carom_view *view) {
    uint64_t used = color_bit(view->color) | view->hide.code.inputs;
    if (color_is_formula(view->color)) used |= view->color_formula.code.inputs;
    if (view->force_chains.is_shown) used |= color_bit(COLOR_CONTACT_FORCE);
    for (int k = 0; k < 3 && view->arrows.is_shown; k++) used |= color_bit(view->vector[k]);
    return used;
}

static bool is_named(const carom_view *view, int color) {
    return !color_is_formula(color) && (!color_is_scalar(color) || color - COLOR_SCALAR < view->scalars);
}

/* A scalar keeps a name that particles have too. */
static int find_color(const carom_view_reading *r, const char *name) {
    const int dimensions = r->view->dimensions;
    for (int k = 0; k < r->view->scalars; k++)
        if (strcmp(name, r->scalar_names[k]) == 0) return COLOR_SCALAR + k;
    for (int k = 0; k < COLORS; k++)
        if (is_named(r->view, k) && strcmp(name, carom_color_name((carom_color)k, dimensions, r->scalar_names)) == 0)
            return k;
    return UNSAID;
}

static uint64_t colors_of_scene(const carom_view *view) {
    uint64_t set = 0;
    for (int k = 0; k < COLORS; k++)
        if (is_named(view, k) && carom_color_applies(view, (carom_color)k, view->dimensions)) set |= color_bit(k);
    return set;
}

static const char *why_lacking(const carom_view *view, carom_color color) {
    if (color == COLOR_SHEAR_STRESS && view->has_flow)
        return "its viscosity is a formula, so multiply that by the density and shear_rate";
    if (!color_needs_particles(color) || !view->has_particles || (needs_depth(color) && view->dimensions < 3))
        return view->has_flow     ? "choose another, such as speed, pressure or vorticity"
               : view->has_fields ? "choose one of its fields"
                                  : "choose another, such as type, speed or diameter";
    if (color_bit(color) & (SPIN_COLORS | color_bit(COLOR_CONTACT_FORCE)))
        return "that is for a run of grains, so add a `contact` force or choose another";
    if (color_bit(color) & LOAD_COLORS) return "hard particles and saved frames have none, so choose another";
    if (color_bit(color) & LINK_COLORS) return "for hard particles, add a `clusters` output with a `cutoff`";
    if (color == COLOR_ID) return "it is lost where walls absorb particles, so choose another";
    if (color >= COLOR_ORIENTATION_X && color < COLOR_ORIENTATION_X + 3)
        return "that comes with an `active` force, so add one";
    if (color == COLOR_MOLECULE)
        return "time-stepped particles have one if they have bonds or ids of molecules, so add those";
    return "give it to the particles, or choose another; hard ones keep none";
}

carom_status carom_view_expect_color(const carom_view_reading *r, const carom_node *node, carom_color color,
                                     carom_error *err) {
    const carom_view *view = r->view;
    if (carom_color_applies(view, color, view->dimensions)) return CAROM_OK;
    return node_fail(err, node, "the scene has no %s to show; %s",
                     carom_color_name(color, view->dimensions, r->scalar_names), why_lacking(view, color));
}

/* The names that a formula may use. A type's name stands for its number, and has a negative slot. */
typedef struct {
    const char *names[VIEW_INPUTS + CAROM_MAX_TYPES + 1];
    int slots[VIEW_INPUTS + CAROM_MAX_TYPES], count;
} variable_list;

static void add_variable(variable_list *list, const char *name, int slot) {
    list->names[list->count] = name;
    list->slots[list->count++] = slot;
}

static variable_list list_variables(const carom_view_reading *r, uint64_t variables) {
    static const char *const OTHERS[] = {"x", "y", "z", "t"};
    variable_list list = {0};
    for (int k = 0; k < VIEW_INPUTS; k++)
        if (variables & color_bit(k))
            add_variable(&list,
                         k < COLORS ? carom_color_name((carom_color)k, r->view->dimensions, r->scalar_names)
                                    : OTHERS[k - COLORS],
                         k);
    const char *const *types = variables & color_bit(COLOR_TYPE) ? r->reader->type_names : NULL;
    for (int k = 0; types && k < CAROM_MAX_TYPES && types[k] && *types[k]; k++) add_variable(&list, types[k], -1 - k);
    return list;
}

/* Returns the instruction that gives a term, or a negative number if there is no room. */
static int emit(const carom_tree *tree, carom_term term, const variable_list *list, carom_term *emitted,
                carom_bytecode *code) {
    for (int k = 0; k < code->count; k++)
        if (emitted[k] == term) return k;
    const carom_operation o = term_operation(tree, term);
    carom_instruction next = {.op = OP_NUMBER, .value = o.value};
    if (o.op == OP_INPUT && list->slots[o.slot] < 0) {
        next.value = -1 - list->slots[o.slot];
    } else if (o.op == OP_INPUT) {
        next = (carom_instruction){.op = OP_INPUT, .of = {(uint8_t)list->slots[o.slot]}};
        code->inputs |= color_bit(next.of[0]);
    } else if (o.uses & USES_INPUTS) {
        next.op = (uint8_t)o.op;
        for (int k = 0; k < 3 && o.of[k] != NO_TERM; k++) {
            const int operand = emit(tree, o.of[k], list, emitted, code);
            if (operand < 0) return operand;
            next.of[k] = (uint8_t)operand;
        }
    }
    if (code->count == LONGEST_BYTECODE) return -1;
    emitted[code->count] = term;
    code->each[code->count] = next;
    return code->count++;
}

carom_status carom_view_read_formula(const carom_view_reading *r, const carom_node *node, uint64_t variables,
                                     carom_view_formula *formula, carom_error *err) {
    const variable_list list = list_variables(r, variables);
    carom_formula compiled;
    carom_term emitted[LONGEST_BYTECODE] = {0};
    TRY(carom_formula_compile(&r->reader->scope, node, list.names, &compiled, err));
    *formula = (carom_view_formula){0};
    if (!compiled.tree) formula->code = (carom_bytecode){.count = 1, .each = {{.value = compiled.constant}}};
    if (snprintf(formula->text, sizeof formula->text, "%s", node->text) < VIEW_TEXT &&
        (!compiled.tree || emit(compiled.tree, compiled.term, &list, emitted, &formula->code) >= 0))
        return CAROM_OK;
    return node_fail(err, node,
                     "a view's formula has at most %d characters and %d terms; move its constants to `parameters`",
                     VIEW_TEXT - 1, LONGEST_BYTECODE);
}

/* Of the particles or the fields, with the place and the time. */
static carom_status read_formula_of(const carom_view_reading *r, const carom_node *node, uint64_t kinds,
                                    carom_view_formula *formula, carom_error *err) {
    const uint64_t unusable = color_bit(COLOR_CLUSTER) | color_bit(COLOR_CONTACT_FORCE);
    const uint64_t colors = colors_of_scene(r->view) & (kinds | VELOCITY_COLORS) & ~unusable;
    const uint64_t others = COLORS_FROM(VIEW_INPUT_X, VIEW_INPUT_X + r->view->dimensions) | color_bit(VIEW_INPUT_TIME);
    const carom_node *parameters = r->reader->scope.parameters;
    for (int k = 0; k < COLORS; k++) {
        if (!is_named(r->view, k)) continue;
        const char *name = carom_color_name((carom_color)k, r->view->dimensions, r->scalar_names);
        if (colors & color_bit(k) || find_color(r, name) != k ||
            !carom_formula_mentions(parameters, node, (const char *[]){name, NULL}))
            continue;
        TRY(carom_view_expect_color(r, node, (carom_color)k, err));
        return node_fail(err, node, "this formula is of the %s, and cannot use '%s'; leave that out",
                         kinds == FIELD_COLORS ? "fields" : "particles", name);
    }
    return carom_view_read_formula(r, node, colors | others, formula, err);
}

static bool mentions_fields(const carom_view_reading *r, const carom_node *node) {
    const char *names[COLORS + 1] = {0};
    const uint64_t fields = colors_of_scene(r->view) & FIELD_COLORS;
    for (int k = 0, count = 0; k < COLORS; k++)
        if (fields & color_bit(k))
            names[count++] = carom_color_name((carom_color)k, r->view->dimensions, r->scalar_names);
    return carom_formula_mentions(r->reader->scope.parameters, node, names);
}

static carom_status refuse_name(const carom_view_reading *r, const carom_node *node, carom_error *err) {
    carom_spelling spelling = {.word = node->text};
    const uint64_t colors = colors_of_scene(r->view);
    for (int k = 0; k < COLORS; k++)
        if (colors & color_bit(k))
            carom_spelling_offer(&spelling, carom_color_name((carom_color)k, r->view->dimensions, r->scalar_names));
    return node_fail(err, node, "'%s' cannot be '%.80s'; %s", node->key,
                     node->kind == NODE_TEXT ? node->text : carom_node_describe(node),
                     carom_spelling_advice(&spelling, ""));
}

carom_status carom_view_read_quantity(const carom_view_reading *r, const carom_node *node, bool is_of_fields,
                                      int *color, carom_view_formula *formula, carom_error *err) {
    *color = find_color(r, node->text);
    if (*color != UNSAID && is_of_fields && color_needs_particles(*color))
        return node_fail(err, node, "'%s' belongs to particles; name a field", node->text);
    if (*color != UNSAID) return carom_view_expect_color(r, node, (carom_color)*color, err);
    const bool is_word = carom_name_length(node->text) == strlen(node->text);
    if (node->kind != NODE_TEXT || (is_word && !carom_name_is_among(node->text, carom_place_variables)))
        return refuse_name(r, node, err);
    is_of_fields |= !r->view->has_particles || mentions_fields(r, node);
    *color = is_of_fields ? COLOR_FIELD_FORMULA : COLOR_PARTICLE_FORMULA;
    return read_formula_of(r, node, is_of_fields ? FIELD_COLORS : PARTICLE_COLORS, formula, err);
}

/* By the names of its components. Returns whether the scene has it. */
static bool find_vector(const carom_view_reading *r, const char *name, int vector[3]) {
    bool has_any = false;
    for (int k = 0; k < 3; k++) {
        char component[LONGEST_NAME];
        snprintf(component, sizeof component, "%.100s_%s", name, carom_axis_names[k]);
        const int color = find_color(r, component);
        const bool has_it = color != UNSAID && carom_color_applies(r->view, (carom_color)color, r->view->dimensions);
        vector[k] = has_it && k < r->view->dimensions ? color : UNSAID;
        has_any |= vector[k] != UNSAID;
    }
    return has_any;
}

static carom_status read_vector(const carom_view_reading *r, const carom_node *node, carom_error *err) {
    int *vector = r->view->vector;
    if (!node) {
        if (!find_vector(r, "velocity", vector)) find_vector(r, "magnetic", vector);
        return CAROM_OK;
    }
    if (node->kind != NODE_LIST)
        return find_vector(r, node->text, vector)
                   ? CAROM_OK
                   : node_fail(err, node, "the scene has no vector '%.80s' in %d dimensions; %s", node->text,
                               r->view->dimensions,
                               r->view->has_particles ? "try velocity, force, spin or orientation"
                                                      : "list the fields that are its components, like [u, v]");
    TRY(carom_expect_list(node, "vector", r->view->dimensions, err));
    vector[2] = UNSAID;
    for (int k = 0; k < node->count; k++) {
        vector[k] = find_color(r, node->items[k]->text);
        if (vector[k] == UNSAID || color_needs_particles(vector[k]))
            return node_fail(err, node->items[k], "'%.80s' is no field; name one for each component",
                             node->items[k]->text);
        TRY(carom_view_expect_color(r, node->items[k], (carom_color)vector[k], err));
    }
    return CAROM_OK;
}

carom_status carom_view_read_colors(const carom_view_reading *r, carom_error *err) {
    const carom_view_keys *keys = &r->keys;
    carom_view *view = r->view;
    if (keys->color) TRY(carom_view_read_quantity(r, keys->color, false, &view->color, &view->color_formula, err));
    if (keys->hide) TRY(read_formula_of(r, keys->hide, PARTICLE_COLORS, &view->hide, err));
    return read_vector(r, keys->vector, err);
}
