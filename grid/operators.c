/* The operators of a grid's formulas. Each that a stage uses is one input of its tree. */
#include "grid/system.h"

#include <assert.h>

enum { DDX, DDY, DDZ, LAPLACIAN, DIFFUSE, AROUND, ABS2 };
const char *const carom_operator_names[] = {"ddx", "ddy", "ddz", "laplacian", "diffuse", "around", "abs2", NULL};

/* Leaves in the tree's order the terms that lead to inputs of those groups. */
static void list_terms(carom_tree *tree, carom_term term, unsigned groups) {
    carom_pass_begin(tree);
    carom_pass_add(tree, term, groups);
}

static int input_at(const carom_tree *tree, size_t k, int group) {
    const carom_operation o = term_operation(tree, tree->order.items[k]);
    return o.op == OP_INPUT && o.group == group ? o.slot : -1;
}

int carom_operator_level(carom_pde_system *s, carom_term term) {
    int level = 0;
    list_terms(s->tree, term, 1U << IN_OPERATOR);
    for (size_t k = 0; k < s->tree->order.count; k++) {
        const int index = input_at(s->tree, k, IN_OPERATOR);
        if (index >= 0 && s->operators[index].level > level) level = s->operators[index].level;
    }
    return level;
}

/* The pass grows as it is read, and so reaches the operands of operators at any depth. */
void carom_operators_list(carom_pde_system *s, int count, const carom_term *terms, bool used[MAX_OPERATORS]) {
    carom_pass_begin(s->tree);
    for (int k = 0; k < count; k++) carom_pass_add(s->tree, terms[k], USES_INPUTS);
    for (size_t k = 0; k < s->tree->order.count; k++) {
        const int index = input_at(s->tree, k, IN_OPERATOR);
        if (index < 0) continue;
        used[index] = true;
        carom_pass_add(s->tree, s->operators[index].operand, USES_INPUTS);
        carom_pass_add(s->tree, s->operators[index].coefficient, USES_INPUTS);
    }
}

unsigned carom_slots_read(carom_pde_system *s, carom_term term) {
    unsigned slots = 0;
    carom_operators_list(s, 1, &term, (bool[MAX_OPERATORS]){0});
    for (size_t k = 0; k < s->tree->order.count; k++) {
        const int slot = input_at(s->tree, k, IN_SLOT), wave = input_at(s->tree, k, IN_DENSITY);
        slots |= (slot >= 0 ? 1U << slot : 0) | (wave >= 0 ? 3U << 2 * wave : 0);
    }
    return slots;
}

static carom_status find_or_add(carom_pde_system *s, carom_operator op, carom_term *term, carom_error *err) {
    int index = 0;
    for (const carom_operator *other = s->operators; index < s->operator_count; other++, index++)
        if (other->kind == op.kind && other->axis == op.axis && other->operand == op.operand &&
            other->coefficient == op.coefficient)
            break;
    if (index == MAX_OPERATORS)
        return carom_fail(err, CAROM_BAD_INPUT, "the formulas have over %d operators; use fewer", MAX_OPERATORS);
    op.level = 1 + carom_operator_level(s, term_binary(s->tree, OP_MULTIPLY, op.operand, op.coefficient));
    op.divergence_of = -1;
    if (op.level > DEEPEST_OPERATORS)
        return carom_fail(err, CAROM_BAD_INPUT, "operators are nested over %d deep; make an inner one a field",
                          DEEPEST_OPERATORS);
    if (index == s->operator_count) s->operators[s->operator_count++] = op;
    *term = carom_input(s->tree, IN_OPERATOR, index);
    return CAROM_OK;
}

static carom_status add_derivative(carom_pde_system *s, int axis, carom_term of, carom_term *term, carom_error *err) {
    return find_or_add(
        s, (carom_operator){.kind = OPERATOR_DERIVATIVE, .axis = axis, .operand = of, .coefficient = ONE}, term, err);
}

/* A coefficient that is the same everywhere is taken outside. */
static carom_status add_diffusion(carom_pde_system *s, int axis, carom_term coefficient, carom_term of,
                                  carom_term *term, carom_error *err) {
    const bool is_uniform = !(term_uses(s->tree, coefficient) & USES_INPUTS & ~(1U << IN_TIME));
    TRY(find_or_add(
        s,
        (carom_operator){
            .kind = OPERATOR_DIFFUSION, .axis = axis, .operand = of, .coefficient = is_uniform ? ONE : coefficient},
        term, err));
    if (is_uniform) *term = carom_product(s->tree, coefficient, *term);
    return CAROM_OK;
}

/* The diagonal has the compact stencil, which keeps the whole symmetric and damping. */
static carom_status add_tensor(carom_pde_system *s, const carom_term *upper, carom_term of, carom_term *term,
                               carom_error *err) {
    const int d = pde_dimensions(s);
    assert(d <= 3);
    carom_term tensor[3][3], part;
    for (int i = 0; i < d; i++)
        for (int j = i; j < d; j++) tensor[i][j] = tensor[j][i] = *upper++;
    *term = ZERO;
    for (int i = 0; i < d; i++) {
        carom_term flux = ZERO;
        for (int j = 0; j < d; j++) {
            if (j == i || tensor[i][j] == ZERO) continue;
            TRY(add_derivative(s, j, of, &part, err));
            flux = carom_sum(s->tree, flux, carom_product(s->tree, tensor[i][j], part));
        }
        TRY(add_diffusion(s, i, tensor[i][i], of, &part, err));
        *term = carom_sum(s->tree, *term, part);
        if (flux == ZERO) continue;
        TRY(add_derivative(s, i, flux, &part, err));
        *term = carom_sum(s->tree, *term, part);
    }
    return CAROM_OK;
}

static carom_status apply_diffuse(carom_pde_system *s, int count, const carom_term *arguments, carom_term *term,
                                  carom_error *err) {
    static const char *const FORMS[] = {"", ", or diffuse(Dxx, Dxy, Dyy, u)",
                                        ", or diffuse(Dxx, Dxy, Dxz, Dyy, Dyz, Dzz, u)"};
    const int d = pde_dimensions(s);
    if (count == 2) return add_diffusion(s, EVERY_AXIS, arguments[0], arguments[1], term, err);
    if (count == d * (d + 1) / 2 + 1) return add_tensor(s, arguments, arguments[count - 1], term, err);
    return carom_fail(err, CAROM_BAD_INPUT,
                      "'diffuse' has %d argument%s; write diffuse(D, u)%s, and put the formula in quotes", count,
                      count == 1 ? "" : "s", FORMS[d - 1]);
}

carom_status carom_operator_apply(void *system, int name, int count, const carom_term *arguments, carom_term *term,
                                  carom_error *err) {
    carom_pde_system *s = system;
    if (name != DIFFUSE && count != 1)
        return carom_fail(err, CAROM_BAD_INPUT, "'%s' takes one argument, and has %d; give it one",
                          carom_operator_names[name], count);
    if (name == ABS2) {
        const carom_operation o = term_operation(s->tree, *arguments);
        *term = o.op == OP_INPUT && o.group == IN_WAVE_FUNCTION ? carom_input(s->tree, IN_DENSITY, o.slot)
                                                                : carom_product(s->tree, *arguments, *arguments);
        return CAROM_OK;
    }
    for (int k = 0; k < count && k < 7; k++)
        if (term_uses_group(s->tree, arguments[k], IN_WAVE_FUNCTION))
            return carom_fail(err, CAROM_BAD_INPUT,
                              "a wave function is complex; use abs2(NAME), NAME.real or NAME.imag");
    if (name == DIFFUSE) return apply_diffuse(s, count, arguments, term, err);
    if (name == LAPLACIAN) return add_diffusion(s, EVERY_AXIS, ONE, *arguments, term, err);
    if (name == AROUND)
        return find_or_add(
            s, (carom_operator){.kind = OPERATOR_AROUND, .axis = EVERY_AXIS, .operand = *arguments, .coefficient = ONE},
            term, err);
    if (name < pde_dimensions(s)) return add_derivative(s, name, *arguments, term, err);
    return carom_fail(err, CAROM_BAD_INPUT, "the box has no %c axis; remove %s(), or give its `size` more entries",
                      "xyz"[name], carom_operator_names[name]);
}

bool carom_term_has_derivative(carom_pde_system *s, carom_term term) {
    list_terms(s->tree, term, 1U << IN_OPERATOR);
    for (size_t k = 0; k < s->tree->order.count; k++) {
        const int index = input_at(s->tree, k, IN_OPERATOR);
        if (index >= 0 && s->operators[index].kind == OPERATOR_DERIVATIVE) return true;
    }
    return false;
}

/* In ddx(c*u) the operand is a flux, and in c*ddx(u) it is not. */
void carom_operators_find_divergences(carom_pde_system *s) {
    bool is_inner[MAX_OPERATORS] = {0};
    for (const carom_operator *op = s->operators; op < s->operators + s->operator_count; op++)
        carom_operators_list(s, 2, (const carom_term[]){op->operand, op->coefficient}, is_inner);
    for (int index = 0; index < s->operator_count; index++) {
        carom_operator *op = &s->operators[index];
        const carom_operation operand = term_operation(s->tree, op->operand);
        if (op->kind != OPERATOR_DERIVATIVE || is_inner[index] ||
            (operand.op == OP_INPUT && operand.group == IN_SLOT) || !carom_slots_read(s, op->operand))
            continue;
        for (int k = 0; k < s->pde->field_count && op->divergence_of < 0; k++) {
            const carom_term factor =
                term_derivative(s->tree, s->equations[k], carom_input(s->tree, IN_OPERATOR, index));
            if (factor != ZERO && !term_varies(s->tree, factor)) op->divergence_of = k;
        }
    }
}
