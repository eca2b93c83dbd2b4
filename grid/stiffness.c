/* How long a step may be. The equations are linearised with their coefficients frozen, as in von Neumann's analysis,
 * and the kernel of the review finds the largest of each coefficient over the cells. */
#include "grid/system.h"

/* With its sign: what an operator does to a checkerboard. Else the most that it does to any pattern. */
static carom_term symbol_of(carom_pde_system *s, const carom_operator *op, bool is_signed) {
    carom_tree *t = s->tree;
    int axes = 0;
    for (int axis = 0; axis < pde_dimensions(s); axis++)
        axes += (op->axis == EVERY_AXIS || op->axis == axis) && (s->model->grid.size[axis] > 1 || !is_signed);
    if (op->kind == OPERATOR_AROUND)
        return carom_number(t, is_signed ? pow(-1, axes) * pow(3, pde_dimensions(s) - axes) - 1 : pow(3, axes) - 1);
    if (op->kind == OPERATOR_DERIVATIVE) return is_signed ? ZERO : s->per_spacing;
    const carom_term size =
        carom_scaled(t, is_signed ? -4 * axes : 4 * axes, carom_product(t, s->per_spacing, s->per_spacing));
    return carom_product(t, size, is_signed ? op->coefficient : carom_absolute(t, op->coefficient));
}

static carom_term slope_of(carom_pde_system *s, carom_term term, int group, int slot, bool is_signed) {
    const carom_term slope = term_derivative(s->tree, term, carom_input(s->tree, group, slot));
    return is_signed ? slope : carom_absolute(s->tree, slope);
}

/* `of_operators` has the responses of those that the term uses. */
static carom_term through_operators(carom_pde_system *s, carom_term term, int count, const carom_term *of_operators,
                                    bool is_signed) {
    carom_term sum = ZERO;
    for (int k = 0; k < count; k++)
        if (of_operators[k] != ZERO)
            sum = carom_sum(s->tree, sum,
                            carom_product(s->tree, slope_of(s, term, IN_OPERATOR, k, is_signed), of_operators[k]));
    return sum;
}

/* Of each operator to one slot. An operator comes after those that it uses. */
static void find_responses(carom_pde_system *s, int slot, bool is_signed, carom_term *of_operators) {
    for (int k = 0; k < s->operator_count; k++) {
        const carom_operator *op = &s->operators[k];
        const carom_term of_operand = carom_sum(s->tree, slope_of(s, op->operand, IN_SLOT, slot, is_signed),
                                                through_operators(s, op->operand, k, of_operators, is_signed));
        of_operators[k] = carom_product(s->tree, symbol_of(s, op, is_signed), of_operand);
    }
}

/* The slope of a root has no bound, and is left to the control of the error. */
static carom_term local_slope(carom_pde_system *s, carom_term term, int slot) {
    const carom_term slope = slope_of(s, term, IN_SLOT, slot, true);
    return term_uses(s->tree, slope) & USES_ROOTS ? ZERO : slope;
}

static void add_coupling(carom_pde_system *s, carom_terms *terms, carom_coupling coupling, carom_term size) {
    if (size == ZERO) return;
    s->couplings[s->coupling_count++] = coupling;
    pde_list_term(s, terms, size);
}

static void add_couplings_to(carom_pde_system *s, carom_terms *terms, int to) {
    carom_tree *t = s->tree;
    carom_term of_operators[MAX_OPERATORS];
    find_responses(s, to, false, of_operators);
    for (int k = 0; k < s->pde->field_count; k++) {
        const int of = s->pde->fields[k].slot + (s->pde->fields[k].kind == FIELD_OF_ACCELERATION);
        carom_term size = through_operators(s, s->equations[k], s->operator_count, of_operators, false);
        if (s->method == BY_VERLET) {
            const carom_term local = local_slope(s, s->equations[k], to);
            add_coupling(s, terms, (carom_coupling){.of = of, .to = to, .is_local = true},
                         of == to ? carom_maximum(t, local, ZERO) : carom_absolute(t, local));
        }
        /* Decay, and a wall's hold on its cell. Verlet's method takes friction at any strength. */
        if (s->method == BY_VERLET ? of != to : of == to) {
            const carom_term all = carom_sum(t, s->method == BY_VERLET ? ZERO : s->equations[k], s->sources[k]);
            size = carom_sum(t, size, carom_maximum(t, carom_difference(t, ZERO, local_slope(s, all, to)), ZERO));
        }
        add_coupling(s, terms, (carom_coupling){.of = of, .to = to}, size);
    }
}

carom_status carom_stiffness_terms(carom_pde_system *s, carom_terms *terms, carom_error *err) {
    carom_tree *t = s->tree;
    const int slots = s->pde->slots;
    for (int k = 0; k < s->pde->field_count && s->dt > 0; k++) {
        carom_term of_operators[MAX_OPERATORS];
        find_responses(s, s->pde->fields[k].slot, true, of_operators);
        const carom_term growth = through_operators(s, s->equations[k], s->operator_count, of_operators, true);
        pde_list_term(s, terms, carom_difference(t, ZERO, growth));
        pde_list_term(s, terms,
                      carom_sum(t, growth, slope_of(s, s->equations[k], IN_SLOT, s->pde->fields[k].slot, true)));
    }
    if (s->dt > 0) return CAROM_OK;
    TRY_TAKE(s->arena, s->couplings, 2 * slots * slots, err);
    for (int to = 0; to < slots; to++) add_couplings_to(s, terms, to);
    for (int slot = 0; slot < slots && pde_is_checked(s); slot++) {
        pde_list_term(s, terms, carom_input(t, IN_SLOT, slot));
        pde_list_term(s, terms, term_unary(t, OP_NEGATE, carom_input(t, IN_SLOT, slot)));
    }
    return CAROM_OK;
}

typedef struct {
    double at[MAX_SLOTS][MAX_SLOTS];
} matrix;

/* By Gelfand's formula. Unlike a norm, it does not depend on the units of the fields. */
static double spectral_radius(matrix m, int size) {
    enum { SQUARINGS = 14 };
    double logarithm = 0;
    for (int k = 0; k <= SQUARINGS; k++) {
        double largest = 0;
        for (int i = 0; i < size * size; i++) largest = fmax(largest, m.at[i / size][i % size]);
        if (largest == 0) return 0;
        logarithm += ldexp(log(largest), -k);
        matrix square = {0};
        for (int i = 0; i < size * size; i++)
            for (int j = 0; j < size; j++)
                square.at[i / size][i % size] += m.at[i / size][j] / largest * (m.at[j][i % size] / largest);
        m = square;
    }
    return exp(logarithm);
}

double carom_stiffness_longest_step(const carom_pde_system *s, const double *review) {
    /* Each damps the finest pattern, and is stable along the imaginary axis too, as far as the method can be. */
    static const double REACHES[] = {[BY_EULER] = 1, [BY_RK3] = 1.7, [BY_RK4] = 2.4, [BY_VERLET] = 1.4};
    static const double RADIANS_A_STEP = 0.04;
    matrix all = {0}, local = {0};
    for (const carom_pde_field *field = s->pde->fields; field < s->pde->fields + s->pde->field_count; field++)
        if (field->kind == FIELD_OF_ACCELERATION)
            all.at[field->slot][field->slot + 1] = local.at[field->slot][field->slot + 1] = 1;
    for (int k = 0; k < s->coupling_count; k++) {
        const carom_coupling c = s->couplings[k];
        all.at[c.of][c.to] += fmax(0, review[k]);
        if (c.is_local) local.at[c.of][c.to] += fmax(0, review[k]);
    }
    return fmin(REACHES[s->method] / spectral_radius(all, s->pde->slots),
                RADIANS_A_STEP / spectral_radius(local, s->pde->slots));
}

/* A checkerboard grows if it would in every cell, or if one cell alone is twice as stiff as that needs. */
double carom_stiffness_refuses(const carom_pde_system *s, const double *review) {
    static const double OF_DECAY[] = {[BY_EULER] = 2, [BY_RK3] = 2.5128, [BY_RK4] = 2.7853};
    static const double OF_WAVES[] = {[BY_RK3] = 1.7321, [BY_RK4] = 2.8285, [BY_VERLET] = 2};
    double longest = HUGE_VAL;
    bool is_unstable = false;
    for (int k = 0; k < s->pde->field_count; k++, review += 2) {
        const double certain = fmax(0, fmax(review[0] / 2, review[1] > -(double)FLT_MAX ? -review[1] : 0)),
                     likely = fmax(certain, review[0]);
        const bool is_wave = s->pde->fields[k].kind == FIELD_OF_ACCELERATION;
        const double reach = is_wave ? OF_WAVES[s->method] : OF_DECAY[s->method];
        is_unstable |= s->dt * (is_wave ? sqrt(certain) : certain) > reach * (1 + 1e-5);
        longest = fmin(longest, reach / (is_wave ? sqrt(likely) : likely));
    }
    return is_unstable ? 0.9 * longest : 0;
}
