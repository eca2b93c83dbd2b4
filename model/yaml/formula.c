#include "model/yaml/formula.h"

#include "core/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_FORMULA = 20000, MAX_NESTED_PARAMETERS = 100, VARIABLES = 0 };

const char *const carom_time_variables[] = {"t", "t_stage", NULL};
const char *const carom_place_variables[] = {"x", "y", "z", NULL};
const char *const carom_initial_variables[] = {"x", "y", "z", NULL};

carom_status carom_scope_create(carom_arena *arena, const carom_node *parameters, bool keeps_1_0_defaults,
                                carom_scope *scope, carom_error *err) {
    *scope = (carom_scope){.arena = arena, .parameters = parameters, .chains_comparisons = keeps_1_0_defaults};
    TRY_TAKE(arena, scope->of, parameters ? parameters->count : 0, err);
    return CAROM_OK;
}

carom_status carom_scope_fork(const carom_scope *scope, carom_scope *fork, carom_error *err) {
    return carom_scope_create(scope->arena, scope->parameters, scope->chains_comparisons, fork, err);
}

carom_status carom_scope_parameter(carom_scope *scope, int index, double *value, carom_error *err) {
    struct carom_parameter *parameter = &scope->of[index];
    const carom_node *node = scope->parameters->items[index];
    if (parameter->state == PARAMETER_EVALUATING)
        return node_fail(err, node,
                         "the parameter '%s' is defined by way of itself; give it a value that does not use it",
                         node->key);
    if (parameter->state == PARAMETER_UNUSED) {
        if (++scope->depth > MAX_NESTED_PARAMETERS)
            return node_fail(err, node, "over %d parameters are defined one by the next; shorten the chain",
                             MAX_NESTED_PARAMETERS);
        parameter->state = PARAMETER_EVALUATING;
        TRY(carom_formula_number(scope, node, &parameter->value, err));
        parameter->state = PARAMETER_USED;
        scope->depth--;
    }
    *value = parameter->value;
    return CAROM_OK;
}

bool carom_is_identifier(const char *name) {
    return isalpha((unsigned char)*name) && !name[carom_name_length(name)] && !strchr(name, '.') && strlen(name) <= 64;
}

bool carom_name_is_among(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0) names++;
    return *names;
}

static void release_tree(void *tree) { carom_tree_destroy(tree); }

carom_tree *carom_tree_create(carom_arena *arena) {
    return carom_arena_take_object(arena, sizeof(carom_tree), release_tree);
}

carom_status carom_formula_check_text(const carom_node *node, carom_error *err) {
    if (node->kind != NODE_TEXT)
        return node_fail(err, node, "%s stands where a number should; give a number or a formula",
                         carom_node_describe(node));
    if (strlen(node->text) <= LONGEST_FORMULA) return CAROM_OK;
    return node_fail(err, node, "the formula is over %d characters long; split it into parameters, or use `define`",
                     LONGEST_FORMULA);
}

static carom_status unknown_name(const carom_scope *scope, const carom_node *node, const char *name,
                                 const char *const *variables, carom_error *err) {
    const bool is_time = !strcmp(name, "t") || !strcmp(name, "t_stage"), is_place = !name[1] && strchr("xyz", *name);
    carom_spelling spelling = {.word = name};
    if (is_time || is_place) {
        if (variables) carom_spelling_offer_all(&spelling, variables);
        return node_fail(err, node, "this value cannot depend on '%s'; use numbers and parameters%s%s", name,
                         variables ? ", and " : "", spelling.known);
    }
    for (int k = 0; scope->parameters && k < scope->parameters->count; k++)
        carom_spelling_offer(&spelling, scope->parameters->items[k]->key);
    if (variables) carom_spelling_offer_all(&spelling, variables);
    return node_fail(err, node, "'%s' is not a number or a parameter; %s", name,
                     spelling.closest ? carom_spelling_advice(&spelling, "")
                                      : "write a number, or define it under `parameters`");
}

typedef struct {
    carom_scope *scope;
    carom_tree *tree;
    const carom_node *node;
    const char *const *variables;
} reading;

/* Parameters come first, so that no variable of a later release displaces one. */
static carom_status find_name(void *context, const char *name, carom_term *term, carom_error *err) {
    const reading *r = context;
    const int index = carom_node_find(r->scope->parameters, name);
    if (index >= 0) {
        double value;
        TRY(carom_scope_parameter(r->scope, index, &value, err));
        *term = carom_number(r->tree, value);
        return CAROM_OK;
    }
    for (int k = 0; r->variables && r->variables[k]; k++) {
        if (strcmp(name, r->variables[k]) != 0) continue;
        *term = carom_input(r->tree, VARIABLES, k);
        return CAROM_OK;
    }
    return unknown_name(r->scope, r->node, name, r->variables, err);
}

static void locate(void *context, carom_error *err) {
    carom_place_prefix(((const reading *)context)->node->place, err);
}

static double evaluate(const carom_formula *formula, const double *const inputs[INPUT_GROUPS]) {
    double values[formula->term + 1];
    carom_tree_evaluate(formula->tree, (size_t)formula->term + 1, inputs, values);
    return values[formula->term];
}

static carom_status compile(reading r, carom_formula *formula, carom_error *err) {
    *formula = (carom_formula){.node = r.node, .first_draw = r.scope->draws};
    TRY(carom_formula_check_text(r.node, err));
    const carom_parser parser = {.tree = r.tree,
                                 .find_name = find_name,
                                 .locate = locate,
                                 .context = &r,
                                 .chains_comparisons = r.scope->chains_comparisons};
    TRY(carom_parse(&parser, r.node->text, &formula->term, err));
    if (r.tree->draws > 0 && r.variables != carom_initial_variables)
        return node_fail(err, r.node,
                         "this value cannot be random; use random() and normal() in initial velocities and fields, "
                         "in a `force`, or in an ensemble");
    r.scope->draws += r.tree->draws;
    formula->tree = term_varies(r.tree, formula->term) ? r.tree : NULL;
    formula->constant = formula->tree ? evaluate(formula, (const double *[INPUT_GROUPS]){NULL})
                                      : term_operation(r.tree, formula->term).value;
    if (formula->tree || isfinite(formula->constant)) return CAROM_OK;
    return node_fail(err, r.node, "'%.80s' comes to %g; give a finite value", r.node->text, formula->constant);
}

carom_status carom_formula_compile(carom_scope *scope, const carom_node *node, const char *const *variables,
                                   carom_formula *formula, carom_error *err) {
    carom_tree *tree = carom_tree_create(scope->arena);
    if (!tree) return carom_out_of_memory(err);
    const carom_status status =
        compile((reading){.scope = scope, .tree = tree, .node = node, .variables = variables}, formula, err);
    if (!formula->tree) carom_tree_destroy(tree);
    return status;
}

double carom_formula_evaluate(const carom_formula *formula, const double *values) {
    return formula->tree ? evaluate(formula, (const double *[INPUT_GROUPS]){[VARIABLES] = values}) : formula->constant;
}

double carom_formula_draw(const carom_formula *formula, const double *values, carom_random stream) {
    const int draws = formula->tree ? formula->tree->draws : 0;
    if (draws == 0) return carom_formula_evaluate(formula, values);
    double uniforms[draws], normals[draws];
    stream.counter[1] += (uint32_t)formula->first_draw;
    for (int k = 0; k < draws; k++) {
        const random_bits bits = random_draw(&stream);
        real normal, spare;
        random_normal_pair(bits.word[0], bits.word[1], &normal, &spare);
        uniforms[k] = random_uniform(bits.word[0]);
        normals[k] = normal;
    }
    return evaluate(formula, (const double *[INPUT_GROUPS]){
                                 [VARIABLES] = values, [UNIFORM_DRAWS] = uniforms, [NORMAL_DRAWS] = normals});
}

/* Most numbers are plain, and a scene may list millions. */
static bool is_plain_number(const char *text, double *value) {
    char *end;
    if (text[strspn(text, "0123456789+-.eE")]) return false;
    *value = strtod(text, &end);
    return end > text && !*end && isfinite(*value);
}

carom_status carom_formula_number(carom_scope *scope, const carom_node *node, double *value, carom_error *err) {
    if (node->kind == NODE_TEXT && is_plain_number(node->text, value)) return CAROM_OK;
    carom_tree tree = {0};
    carom_formula formula;
    const carom_status status = compile((reading){.scope = scope, .tree = &tree, .node = node}, &formula, err);
    carom_tree_destroy(&tree);
    *value = formula.constant;
    return status;
}

bool carom_formula_mentions(const carom_node *parameters, const carom_node *node, const char *const *names) {
    for (const char *at = node ? node->text : ""; *at;) {
        const size_t length = carom_name_length(at);
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)length, at);
        at += length ? length : 1;
        if (carom_name_is_among(name, names) && (*at == '(' || !carom_node_get(parameters, name))) return true;
    }
    for (int k = 0; node && k < node->count; k++)
        if (carom_formula_mentions(parameters, node->items[k], names)) return true;
    return false;
}
