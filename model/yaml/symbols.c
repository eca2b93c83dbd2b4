#include "model/yaml/symbols.h"

#include "core/spelling.h"

#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_DEFINITION = 200 };

static void keep(void *symbol) { (void)symbol; }

static void release(void *object) {
    carom_symbols *symbols = object;
    tdestroy(symbols->index, keep);
    free((void *)symbols->all.items);
}

carom_status carom_symbols_create(carom_scope *scope, carom_tree *tree, carom_symbols **symbols, carom_error *err) {
    *symbols = carom_arena_take_object(scope->arena, sizeof **symbols, release);
    if (!tree) tree = carom_tree_create(scope->arena);
    if (!*symbols || !tree) return carom_out_of_memory(err);
    **symbols = (carom_symbols){.scope = scope, .tree = tree};
    TRY_TAKE(scope->arena, (*symbols)->parameters, scope->parameters ? scope->parameters->count : 0, err);
    return CAROM_OK;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const carom_symbol *)a)->name, ((const carom_symbol *)b)->name);
}

carom_symbol *carom_symbols_find(const carom_symbols *symbols, const char *name) {
    carom_symbol *const *found = (carom_symbol *const *)tfind(&(carom_symbol){.name = name}, &symbols->index, by_name);
    return found ? *found : NULL;
}

static carom_status add(carom_symbols *symbols, carom_symbol symbol, carom_error *err) {
    carom_symbol *kept;
    TRY_TAKE(symbols->scope->arena, kept, 1, err);
    *kept = symbol;
    const bool is_listed = carom_append((void *)&symbols->all.items, &symbols->all.count, &symbols->all.capacity,
                                        (const void *)&kept, sizeof(carom_symbol *));
    return is_listed && tsearch(kept, &symbols->index, by_name) ? CAROM_OK : carom_out_of_memory(err);
}

carom_status carom_symbols_offer(carom_symbols *symbols, const char *name, carom_term term, carom_error *err) {
    if (carom_node_get(symbols->scope->parameters, name)) return CAROM_OK;
    return add(symbols, (carom_symbol){.name = name, .term = term}, err);
}

carom_status carom_symbols_declare(carom_symbols *symbols, const carom_node *node, carom_term term, carom_error *err) {
    const char *name = node->key;
    if (!*name || isdigit((unsigned char)*name) || name[carom_name_length(name)] || strchr(name, '.') ||
        strlen(name) > LONGEST_NAME)
        return key_fail(err, node, "'%.80s' cannot be a name; use a letter, and then letters, digits and '_'%s", name,
                        strchr(name, ')') ? "; and put a formula with a comma in quotes" : "");
    if (carom_node_get(symbols->scope->parameters, name))
        return key_fail(err, node, "'%s' is a parameter too; remove it from `parameters`, or rename one", name);
    if (carom_symbols_find(symbols, name) || strcmp(name, "pi") == 0)
        return key_fail(err, node, "'%s' already has a meaning here; choose another name", name);
    return add(symbols, (carom_symbol){.name = name, .term = term, .definition = term == NO_TERM ? node : NULL}, err);
}

carom_status carom_symbols_define(carom_symbols *symbols, const carom_node *define, carom_error *err) {
    for (int k = 0; define && k < define->count; k++)
        TRY(carom_symbols_declare(symbols, define->items[k], NO_TERM, err));
    return CAROM_OK;
}

static carom_status read_definition(carom_symbols *symbols, carom_symbol *symbol, carom_error *err) {
    if (symbol->term != NO_TERM) return CAROM_OK;
    if (symbol->is_being_read)
        return node_fail(err, symbol->definition,
                         "'%s' is defined by way of itself; give it a formula that does not use it", symbol->name);
    if (++symbols->depth > DEEPEST_DEFINITION)
        return node_fail(err, symbol->definition, "over %d names are defined one by the next; shorten the chain",
                         DEEPEST_DEFINITION);
    symbol->is_being_read = true;
    carom_term term;
    TRY(carom_symbols_read(symbols, symbol->definition, &term, err));
    symbol->term = term;
    symbols->depth--;
    return CAROM_OK;
}

/* An idle definition is not read again, so its parameters are found in its text. */
static carom_status note_use(carom_symbols *symbols, carom_symbol *symbol, carom_error *err) {
    if (!symbol->is_idle) return CAROM_OK;
    symbol->is_idle = false;
    for (const char *at = symbol->definition->text; *at;) {
        const size_t length = carom_name_length(at);
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%.*s", (int)length, at);
        at += length ? length : 1;
        carom_symbol *used = carom_symbols_find(symbols, name);
        const int parameter = carom_node_find(symbols->scope->parameters, name);
        if (used) TRY(note_use(symbols, used, err));
        if (parameter >= 0) TRY(carom_scope_parameter(symbols->scope, parameter, &(double){0}, err));
    }
    return CAROM_OK;
}

carom_status carom_symbols_term_of(carom_symbols *symbols, const char *name, carom_term *term, carom_error *err) {
    carom_symbol *symbol = carom_symbols_find(symbols, name);
    TRY(read_definition(symbols, symbol, err));
    *term = symbol->term;
    return note_use(symbols, symbol, err);
}

static carom_status read_idle_definitions(carom_symbols *symbols, carom_error *err) {
    bool *is_idle;
    TRY_TAKE(symbols->scope->arena, is_idle, symbols->all.count, err);
    for (size_t k = 0; k < symbols->all.count; k++) is_idle[k] = symbols->all.items[k]->term == NO_TERM;
    for (size_t k = 0; k < symbols->all.count; k++) TRY(read_definition(symbols, symbols->all.items[k], err));
    for (size_t k = 0; k < symbols->all.count; k++) symbols->all.items[k]->is_idle = is_idle[k];
    return CAROM_OK;
}

carom_status carom_symbols_check(carom_symbols *symbols, carom_error *err) {
    carom_scope *scope = symbols->scope, fork;
    TRY(carom_scope_fork(scope, &fork, err));
    symbols->scope = &fork;
    const carom_status status = read_idle_definitions(symbols, err);
    symbols->scope = scope;
    return status;
}

static carom_status refuse_name(const carom_symbols *symbols, const char *name, carom_error *err) {
    const carom_node *parameters = symbols->scope->parameters;
    carom_spelling spelling = {.word = name};
    if (carom_name_is_among(name, (const char *const[]){"vx", "vy", "vz", "dt", NULL}))
        return node_fail(err, symbols->reading,
                         "'%s' has no meaning here, as formulas are given no velocity and no time step; "
                         "if it is a constant of yours, add it to `parameters`",
                         name);
    if (carom_name_is_among(strrchr(name, '.') ? strrchr(name, '.') : "",
                            (const char *const[]){".npy", ".png", ".h5", NULL}))
        return node_fail(err, symbols->reading,
                         "'%s' is read as a formula; where a key takes an array, write {file: %s}", name, name);
    for (size_t k = 0; k < symbols->all.count; k++) carom_spelling_offer(&spelling, symbols->all.items[k]->name);
    for (int k = 0; parameters && k < parameters->count; k++)
        carom_spelling_offer(&spelling, parameters->items[k]->key);
    return node_fail(err, symbols->reading, "'%s' has no meaning here; add it to `parameters` or `define`, or %s", name,
                     carom_spelling_advice(&spelling, "write a number"));
}

static carom_status find_name(void *context, const char *name, carom_term *term, carom_error *err) {
    carom_symbols *symbols = context;
    if (carom_symbols_find(symbols, name)) return carom_symbols_term_of(symbols, name, term, err);
    const int index = carom_node_find(symbols->scope->parameters, name);
    if (index < 0) return refuse_name(symbols, name, err);
    double value;
    TRY(carom_scope_parameter(symbols->scope, index, &value, err));
    if (symbols->parameters[index] == ZERO) symbols->parameters[index] = carom_parameter(symbols->tree, value);
    *term = symbols->parameters[index];
    return CAROM_OK;
}

static void locate(void *symbols, carom_error *err) {
    carom_place_prefix(((const carom_symbols *)symbols)->reading->place, err);
}

carom_status carom_symbols_read(carom_symbols *symbols, const carom_node *node, carom_term *term, carom_error *err) {
    TRY(carom_formula_check_text(node, err));
    const carom_parser parser = {.tree = symbols->tree,
                                 .operators = symbols->operators,
                                 .find_name = find_name,
                                 .locate = locate,
                                 .context = symbols};
    const carom_node *outer = symbols->reading;
    symbols->reading = node;
    TRY(carom_parse(&parser, node->text, term, err));
    symbols->reading = outer;
    const carom_operation whole = term_operation(symbols->tree, *term);
    if (!isfinite(whole.value))
        return node_fail(err, node, "'%.80s' comes to %g; give a finite value", node->text, whole.value);
    if (whole.op == OP_NUMBER) *term = carom_parameter(symbols->tree, whole.value);
    return CAROM_OK;
}

const char *carom_symbols_name_used(const carom_symbols *symbols, carom_term term, unsigned groups) {
    carom_tree *tree = symbols->tree;
    carom_pass_begin(tree);
    carom_pass_add(tree, term, groups);
    for (size_t k = 0; k < symbols->all.count; k++) {
        const carom_symbol *symbol = symbols->all.items[k];
        const carom_operation named = term_operation(tree, symbol->term);
        if (!symbol->definition && named.uses & groups && named.visit == tree->visit) return symbol->name;
    }
    return term_uses(tree, term) & groups & 1U << NORMAL_DRAWS ? "normal()" : "random()";
}

carom_status carom_tree_check_room(const carom_tree *tree, const carom_node *at, carom_error *err) {
    if (!tree->is_full) return CAROM_OK;
    return node_fail(err, at, "with their derivatives, the formulas have over %d operations; use fewer", MAX_TERMS);
}
