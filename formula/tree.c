#include "formula/tree.h"

#include "core/exact_random.h"
#include "core/hash.h"

#include <stdlib.h>

void carom_tree_destroy(carom_tree *tree) {
    free(tree->terms.items);
    free(tree->table);
    free(tree->order.items);
    free(tree->pending.items);
    *tree = (carom_tree){0};
}

static bool are_same(const carom_operation *a, const carom_operation *b) {
    return a->op == b->op && memcmp(a->of, b->of, sizeof a->of) == 0 && a->group == b->group && a->slot == b->slot &&
           bits_of_double(a->value) == bits_of_double(b->value);
}

/* Where the table has the operation, or would have it. */
static carom_term *place_of(const carom_tree *tree, const carom_operation *o) {
    uint64_t hash = bits_of_double(o->value);
    const int words[] = {(int)o->op, o->of[0], o->of[1], o->of[2], o->group, o->slot};
    for (size_t k = 0; k < COUNT_OF(words); k++) hash = hash_mix(hash + (uint32_t)words[k]);
    for (;; hash++) {
        carom_term *place = &tree->table[hash & (tree->table_size - 1)];
        if (*place == NO_TERM || are_same(&tree->terms.items[*place], o)) return place;
    }
}

static bool grow_table(carom_tree *tree) {
    const size_t size = tree->table_size ? 4 * tree->table_size : 32;
    carom_term *table = malloc(size * sizeof *table);
    if (!table) return false;
    free(tree->table);
    tree->table = table;
    tree->table_size = size;
    for (size_t k = 0; k < size; k++) table[k] = NO_TERM;
    for (size_t k = 0; k < tree->terms.count; k++) *place_of(tree, &tree->terms.items[k]) = (carom_term)k;
    return true;
}

static carom_term find_or_add(carom_tree *tree, carom_operation operation) {
    tree->is_full |= 2 * tree->terms.count >= tree->table_size && !grow_table(tree);
    if (tree->is_full) return ZERO;
    carom_term *place = place_of(tree, &operation);
    if (*place != NO_TERM) return *place;
    tree->is_full = tree->terms.count == MAX_TERMS || !APPEND(tree->terms, operation);
    return tree->is_full ? ZERO : (*place = (carom_term)tree->terms.count - 1);
}

static carom_operation leaf(carom_op op, double value) {
    return (carom_operation){.op = op, .of = {NO_TERM, NO_TERM, NO_TERM}, .value = value};
}

static void provide_zero_and_one(carom_tree *tree) {
    for (size_t k = tree->terms.count; k <= ONE; k++) find_or_add(tree, leaf(OP_NUMBER, (double)k));
}

static carom_term term_of(carom_tree *tree, carom_operation operation) {
    provide_zero_and_one(tree);
    return find_or_add(tree, operation);
}

carom_term carom_number(carom_tree *tree, double value) { return term_of(tree, leaf(OP_NUMBER, value)); }

carom_term carom_parameter(carom_tree *tree, double value) {
    carom_operation operation = leaf(OP_PARAMETER, value);
    operation.slot = (int)tree->terms.count;
    operation.uses = USES_PARAMETERS;
    return term_of(tree, operation);
}

carom_term carom_input(carom_tree *tree, int group, int slot) {
    carom_operation operation = leaf(OP_INPUT, 0);
    operation.group = group;
    operation.slot = slot;
    operation.uses = 1U << group;
    return term_of(tree, operation);
}

static bool is_root(const carom_tree *tree, carom_op op, carom_term exponent) {
    if (op != OP_POWER) return op == OP_sqrt || op == OP_cbrt || op == OP_asin || op == OP_acos || op == OP_acosh;
    const carom_operation power = term_operation(tree, exponent);
    return power.op != OP_NUMBER || power.value != floor(power.value);
}

carom_term carom_apply(carom_tree *tree, carom_op op, carom_term a, carom_term b, carom_term c) {
    carom_operation operation = {.op = op, .of = {a, b, c}};
    double values[3];
    for (int k = 0; k < 3; k++) {
        const carom_operation operand = term_operation(tree, operation.of[k]);
        operation.uses |= operand.uses;
        values[k] = operand.value;
    }
    if (operation.uses & USES_INPUTS)
        operation.uses |= is_root(tree, op, b) ? USES_ROOTS : 0;
    else
        operation.value = operation_value(op, values[0], values[1], values[2]);
    return operation.uses ? term_of(tree, operation) : carom_number(tree, operation.value);
}

carom_term carom_sum(carom_tree *tree, carom_term a, carom_term b) {
    return a == ZERO ? b : b == ZERO ? a : term_binary(tree, OP_ADD, a, b);
}

carom_term carom_difference(carom_tree *tree, carom_term a, carom_term b) {
    if (b == ZERO || a == b) return a == b ? ZERO : a;
    return a == ZERO ? term_unary(tree, OP_NEGATE, b) : term_binary(tree, OP_SUBTRACT, a, b);
}

carom_term carom_product(carom_tree *tree, carom_term a, carom_term b) {
    if (a == ZERO || b == ZERO) return ZERO;
    return a == ONE ? b : b == ONE ? a : term_binary(tree, OP_MULTIPLY, a, b);
}

carom_term carom_quotient(carom_tree *tree, carom_term a, carom_term b) {
    return a == ZERO || b == ONE ? a : term_binary(tree, OP_DIVIDE, a, b);
}

carom_term carom_scaled(carom_tree *tree, double factor, carom_term a) {
    return carom_product(tree, carom_number(tree, factor), a);
}

carom_term carom_select(carom_tree *tree, carom_term condition, carom_term a, carom_term b) {
    if (term_operation(tree, condition).op == OP_NUMBER) return term_operation(tree, condition).value != 0 ? a : b;
    return a == b ? a : carom_apply(tree, OP_SELECT, condition, a, b);
}

carom_term carom_minimum(carom_tree *tree, carom_term a, carom_term b) {
    return carom_select(tree, term_binary(tree, OP_LESS, b, a), b, a);
}

carom_term carom_maximum(carom_tree *tree, carom_term a, carom_term b) {
    return carom_select(tree, term_binary(tree, OP_LESS, a, b), b, a);
}

carom_term carom_absolute(carom_tree *tree, carom_term a) {
    return carom_select(tree, term_binary(tree, OP_LESS, a, ZERO), term_unary(tree, OP_NEGATE, a), a);
}

void carom_pass_begin(carom_tree *tree) {
    provide_zero_and_one(tree);
    tree->visit++;
    tree->order.count = 0;
}

static carom_term first_unvisited(const carom_tree *tree, const carom_operation *operation) {
    for (int k = 0; k < 3 && operation->of[k] != NO_TERM; k++)
        if (tree->terms.items[operation->of[k]].visit != tree->visit) return operation->of[k];
    return NO_TERM;
}

/* Depth first, without recursion: a long sum is as deep as it is long. */
void carom_pass_add(carom_tree *tree, carom_term term, unsigned within) {
    carom_terms *pending = &tree->pending;
    if (tree->is_full || tree->terms.items[term].visit == tree->visit) return;
    pending->count = 0;
    tree->is_full = !APPEND(*pending, term);
    while (pending->count > 0 && !tree->is_full) {
        carom_term top = pending->items[pending->count - 1];
        carom_operation *operation = &tree->terms.items[top];
        carom_term operand = operation->uses & within ? first_unvisited(tree, operation) : NO_TERM;
        if (operand != NO_TERM) {
            tree->is_full = !APPEND(*pending, operand);
            continue;
        }
        operation->visit = tree->visit;
        pending->count--;
        tree->is_full = !APPEND(tree->order, top);
    }
}

void carom_tree_evaluate(const carom_tree *tree, size_t count, const double *const inputs[INPUT_GROUPS],
                         double *values) {
    for (size_t k = 0; k < count; k++) {
        const carom_operation *o = &tree->terms.items[k];
        if (!(o->uses & USES_INPUTS))
            values[k] = o->value;
        else if (o->op == OP_INPUT)
            values[k] = inputs[o->group] ? inputs[o->group][o->slot] : 0;
        else
            values[k] = operation_value(o->op, values[o->of[0]], o->of[1] < 0 ? 0 : values[o->of[1]],
                                        o->of[2] < 0 ? 0 : values[o->of[2]]);
    }
}
