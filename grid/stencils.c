/* Operators as differences between the centres of cells. docs/grid.md has the method at walls. */
#include "grid/system.h"

typedef struct {
    carom_pde_system *s;
    carom_tree *tree;
    const carom_operator *op;
    carom_slots planes;
    int first_link, end_link;
} stencil;

static stencil stencil_of(carom_pde_system *s, const carom_operator *op, carom_slots planes) {
    return (stencil){.s = s,
                     .tree = s->tree,
                     .op = op,
                     .planes = planes,
                     .first_link = op->axis == EVERY_AXIS ? 0 : 2 * op->axis,
                     .end_link = 2 * (op->axis == EVERY_AXIS ? pde_dimensions(s) : op->axis + 1)};
}

enum { NEIGHBOURHOOD = 27, CENTRE = 13 };

static carom_term value_at(const stencil *n, carom_term of, int neighbour) {
    int plane = 0;
    while (plane < n->planes.count && n->planes.terms[plane] != of) plane++;
    return plane < n->planes.count ? carom_input(n->tree, IN_NEAR, plane * NEIGHBOURHOOD + neighbour) : of;
}

static carom_term own_value(const stencil *n, carom_term of) { return value_at(n, of, CENTRE); }

static carom_term value_across(const stencil *n, carom_term of, int link) {
    static const int STRIDES[] = {1, 3, 9};
    return value_at(n, of, CENTRE + (link % 2 ? 1 : -1) * STRIDES[link / 2]);
}

static carom_term rise_across(const stencil *n, int link) {
    return carom_difference(n->tree, value_across(n, n->op->operand, link), own_value(n, n->op->operand));
}

static unsigned slots_of_data(const carom_pde_system *s) {
    unsigned slots = 0;
    for (int k = 0; k < s->pde->field_count; k++)
        if (pde_holds_data(s, k)) slots |= 1U << s->pde->fields[k].slot;
    return slots;
}

/* Layers of fixed materials conduct in series. But a diffusivity that follows the fields must let a front into cells
 * where it is still 0. Either mean has the same bits from both sides, so what leaves one cell enters the other. */
static carom_term coefficient_across(const stencil *n, int link) {
    carom_tree *t = n->tree;
    if (n->op->coefficient == ONE) return ONE;
    const carom_term own = own_value(n, n->op->coefficient), other = value_across(n, n->op->coefficient, link);
    const carom_term sum = carom_sum(t, own, other), low = link % 2 ? own : other, high = link % 2 ? other : own;
    if (n->op->axis != EVERY_AXIS || carom_slots_read(n->s, n->op->coefficient) & ~slots_of_data(n->s))
        return carom_scaled(t, 0.5, sum);
    return carom_select(t, sum, carom_product(t, carom_scaled(t, 2, low), carom_quotient(t, high, sum)), ZERO);
}

static carom_term sum_around(const stencil *n) {
    const int d = pde_dimensions(n->s), reach = d == 3 ? 13 : d == 2 ? 4 : 1;
    carom_term sum = ZERO;
    /* By rows, which a cell shares with its neighbours. */
    for (int middle = CENTRE - reach + 1; middle <= CENTRE + reach; middle += 3) {
        const carom_term row =
            carom_sum(n->tree, value_at(n, n->op->operand, middle - 1), value_at(n, n->op->operand, middle + 1));
        sum = carom_sum(n->tree, sum,
                        middle == CENTRE ? row : carom_sum(n->tree, row, value_at(n, n->op->operand, middle)));
    }
    return sum;
}

static carom_term central_difference(const stencil *n, carom_term low, carom_term high) {
    return carom_product(n->tree, carom_scaled(n->tree, 0.5, n->s->per_spacing), carom_difference(n->tree, high, low));
}

static carom_term per_area(const stencil *n, carom_term sum) {
    return carom_product(n->tree, carom_product(n->tree, n->s->per_spacing, n->s->per_spacing), sum);
}

carom_term carom_stencil_in_bulk(carom_pde_system *s, const carom_operator *op, carom_slots planes) {
    const stencil n = stencil_of(s, op, planes);
    carom_tree *t = s->tree;
    if (op->kind == OPERATOR_AROUND) return sum_around(&n);
    if (op->kind == OPERATOR_DERIVATIVE)
        return central_difference(&n, value_across(&n, op->operand, n.first_link),
                                  value_across(&n, op->operand, n.first_link + 1));
    carom_term sum = ZERO;
    /* In this order nothing is rounded where the field is nearly uniform. The sum of two neighbours would be, and its
     * bias would hold a weak gradient in place. */
    for (int link = n.first_link; link < n.end_link && op->coefficient == ONE; link += 2) {
        const carom_term twice = carom_scaled(t, 2, own_value(&n, op->operand));
        sum = carom_sum(t, sum,
                        carom_sum(t, carom_difference(t, value_across(&n, op->operand, link), twice),
                                  value_across(&n, op->operand, link + 1)));
    }
    for (int link = n.first_link; link < n.end_link && op->coefficient != ONE; link++)
        sum = carom_sum(t, sum, carom_product(t, coefficient_across(&n, link), rise_across(&n, link)));
    return per_area(&n, sum);
}

/* Where a link meets a wall. Where none holds the term, it has the cell's own value. */
typedef struct {
    carom_term is_held, value;
} wall_value;

static wall_value value_on_wall(const stencil *n, carom_term of, int link) {
    wall_value w = {.is_held = ZERO, .value = own_value(n, of)};
    for (const carom_grid_wall *wall = n->s->walls; wall < n->s->walls + n->s->wall_count; wall++) {
        const carom_term value = carom_wall_value_of(n->s, wall, link, of), meets = carom_link_meets(n->s, link, wall);
        if (value == NO_TERM) continue;
        w = (wall_value){.is_held = carom_sum(n->tree, w.is_held, meets),
                         .value = carom_select(n->tree, meets, value, w.value)};
    }
    return w;
}

/* 1 where a link meets a wall that holds one of some slots. */
static carom_term meets_holder(const stencil *n, int link, unsigned slots) {
    carom_term meets = ZERO;
    for (const carom_grid_wall *wall = n->s->walls; wall < n->s->walls + n->s->wall_count; wall++)
        if (carom_wall_slots(n->s, wall) & slots) meets = carom_sum(n->tree, meets, carom_link_meets(n->s, link, wall));
    return meets;
}

/* What the neighbour would have, if the operand went on through the wall. */
static carom_term ghost_across(const stencil *n, int link) {
    carom_tree *t = n->tree;
    const carom_operator *op = n->op;
    const carom_term own = own_value(n, op->operand), fraction = link_input(n->s, link, LINK_FRACTION);
    const carom_term behind =
        carom_select(t, link_input(n->s, link ^ 1, LINK_WALL), own, value_across(n, op->operand, link ^ 1));
    const unsigned slots = carom_slots_read(n->s, op->operand);
    if (!slots) return carom_difference(t, carom_scaled(t, 2, own), behind);
    /* A wall that is very near says little of the slope, so the cell behind then gives that. */
    const wall_value w = value_on_wall(n, op->operand, link);
    const carom_term from_own = carom_sum(t, own, carom_quotient(t, carom_difference(t, w.value, own), fraction));
    const carom_term reach = carom_quotient(t, carom_difference(t, ONE, fraction), carom_sum(t, ONE, fraction));
    const carom_term from_behind = carom_sum(t, w.value, carom_product(t, carom_difference(t, w.value, behind), reach));
    const carom_term held =
        carom_select(t, term_binary(t, OP_LESS, fraction, carom_number(t, 0.5)), from_behind, from_own);
    const carom_term ghost = carom_select(t, w.is_held, held, own);
    if (op->divergence_of < 0 && !carom_term_has_derivative(n->s, op->operand)) return ghost;
    const unsigned carried = op->divergence_of < 0 ? slots : 1U << n->s->pde->fields[op->divergence_of].slot;
    return carom_select(t, meets_holder(n, link, carried), ghost, term_unary(t, OP_NEGATE, own));
}

/* At a face that absorbs, the cell counts as half of one, which makes the condition second order. */
static carom_term weight_of(const stencil *n, int link) {
    carom_term weight = ONE;
    for (const carom_grid_wall *wall = n->s->walls; wall < n->s->walls + n->s->wall_count; wall++)
        if (wall->is_face && carom_wall_absorbed_slots(n->s, wall) & carom_slots_read(n->s, n->op->operand))
            weight = carom_sum(n->tree, weight, carom_link_meets(n->s, link ^ 1, wall));
    return weight;
}

/* The symmetric ghost-fluid stencil (Gibou et al., J. Comput. Phys. 176, 205, 2002) is stiff where a wall is very near.
 * Such a cell is given more inertia, until it is no stiffer than the bulk. That keeps the second order, as its value is
 * then the wall's to the same order. */
static carom_term diffusion_at_wall(const stencil *n) {
    carom_tree *t = n->tree;
    const carom_operator *op = n->op;
    const int links = 2 * pde_dimensions(n->s);
    carom_term sum = ZERO, stiffness = ZERO;
    bool is_ever_held = false;
    for (int link = 0; link < links; link++) {
        const carom_term is_cut = link_input(n->s, link, LINK_WALL);
        const wall_value w = value_on_wall(n, op->operand, link);
        const carom_term pull = carom_quotient(t, w.is_held, link_input(n->s, link, LINK_FRACTION));
        is_ever_held |= w.is_held != ZERO;
        stiffness = carom_sum(t, stiffness, carom_select(t, is_cut, pull, carom_number(t, 2)));
        if (link < n->first_link || link >= n->end_link) continue;
        const carom_term own = own_value(n, op->coefficient), on_wall = value_on_wall(n, op->coefficient, link).value;
        const carom_term coefficient = on_wall == own ? own : carom_scaled(t, 0.5, carom_sum(t, own, on_wall));
        const carom_term rise = carom_product(t, pull, carom_difference(t, w.value, own_value(n, op->operand)));
        const carom_term flux = carom_select(t, is_cut, carom_product(t, coefficient, rise),
                                             carom_product(t, coefficient_across(n, link), rise_across(n, link)));
        sum = carom_sum(t, sum, carom_product(t, weight_of(n, link), flux));
    }
    return per_area(
        n, is_ever_held ? carom_quotient(t, sum, carom_maximum(t, ONE, carom_scaled(t, 0.5 / links, stiffness))) : sum);
}

carom_term carom_stencil_at_wall(carom_pde_system *s, const carom_operator *op, carom_slots planes) {
    const stencil n = stencil_of(s, op, planes);
    if (op->kind == OPERATOR_AROUND) return sum_around(&n);
    if (op->kind == OPERATOR_DIFFUSION) return diffusion_at_wall(&n);
    carom_term ends[2] = {ZERO, ZERO};
    for (int link = n.first_link; link < n.first_link + 2; link++)
        ends[link % 2] = carom_select(s->tree, link_input(s, link, LINK_WALL), ghost_across(&n, link),
                                      value_across(&n, op->operand, link));
    return central_difference(&n, ends[0], ends[1]);
}
