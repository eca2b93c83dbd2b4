/* What walls do to the fields: the values that they hold, the fluxes that they give, and the waves that they take up.
 */
#include "core/spelling.h"
#include "grid/system.h"
#include "model/surface_keys.h"

#include <assert.h>

carom_term carom_link_meets(carom_pde_system *s, int link, const carom_grid_wall *wall) {
    return term_binary(s->tree, OP_EQUAL, link_input(s, link, LINK_WALL), carom_number(s->tree, wall->wall + 1));
}

static int slot_of(const carom_pde_system *s, carom_term term) {
    const carom_operation o = term_operation(s->tree, term);
    return o.op == OP_INPUT && o.group == IN_SLOT ? o.slot : -1;
}

unsigned carom_wall_slots(const carom_pde_system *s, const carom_grid_wall *wall) {
    unsigned slots = 0;
    for (const carom_condition *c = wall->conditions; c < wall->conditions + wall->count; c++)
        if (!c->is_flux && slot_of(s, c->subject) >= 0) slots |= 1U << slot_of(s, c->subject);
    return slots;
}

unsigned carom_wall_absorbed_slots(const carom_pde_system *s, const carom_grid_wall *wall) {
    unsigned slots = 0;
    for (const carom_pde_field *field = s->pde->fields; field < s->pde->fields + s->pde->field_count; field++)
        if (wall->absorb && field->kind == FIELD_OF_ACCELERATION) slots |= 1U << field->slot;
    return slots & ~carom_wall_slots(s, wall);
}

/* Moves a formula from the centre of the cell to where the link meets the wall. */
static carom_term on_wall(carom_pde_system *s, int link, carom_term term) {
    carom_tree *t = s->tree;
    carom_term place[3];
    for (int axis = 0; axis < 3; axis++) place[axis] = carom_input(t, IN_PLACE, axis);
    const carom_term way = carom_quotient(t, carom_number(t, link % 2 ? 1 : -1), s->per_spacing);
    place[link / 2] = carom_sum(t, place[link / 2], carom_product(t, way, link_input(s, link, LINK_FRACTION)));
    carom_substitute(t, (const carom_slots[INPUT_GROUPS]){[IN_PLACE] = {place, 3}}, 1, &term, &term);
    return term;
}

carom_term carom_wall_value_of(carom_pde_system *s, const carom_grid_wall *wall, int link, carom_term term) {
    carom_term slots[MAX_SLOTS];
    for (int slot = 0; slot < s->pde->slots; slot++) slots[slot] = carom_input(s->tree, IN_SLOT, slot);
    for (const carom_condition *c = wall->conditions; c < wall->conditions + wall->count; c++) {
        if (!c->is_flux && c->subject == term) return on_wall(s, link, c->value);
        if (!c->is_flux && slot_of(s, c->subject) >= 0) slots[slot_of(s, c->subject)] = c->value;
    }
    if (term_uses_group(s->tree, term, IN_OPERATOR) || !(carom_slots_read(s, term) & carom_wall_slots(s, wall)))
        return NO_TERM;
    carom_substitute(s->tree, (const carom_slots[INPUT_GROUPS]){[IN_SLOT] = {slots, s->pde->slots}}, 1, &term, &term);
    return on_wall(s, link, term);
}

static carom_status find_subject(carom_pde_system *s, const carom_node *node, carom_term *term, carom_error *err) {
    const carom_node *fields = carom_node_get(s->node, "fields"), *define = carom_node_get(s->node, "define");
    if (carom_node_get(fields, node->key) || carom_node_get(define, node->key))
        return carom_symbols_term_of(s->symbols, node->key, term, err);
    carom_spelling spelling = {.word = node->key};
    for (int k = 0; k < fields->count; k++) carom_spelling_offer(&spelling, fields->items[k]->key);
    if (strchr(node->key, ')'))
        return key_fail(err, node, "a comma makes a key of '%.40s'; put the formula in quotes", node->key);
    return key_fail(err, node, "the grid has no field '%.80s'; %s", node->key, carom_spelling_advice(&spelling, ""));
}

static carom_status read_condition(carom_pde_system *s, const carom_node *node, carom_condition *c, carom_error *err) {
    *c = (carom_condition){.node = node, .is_flux = node->kind == NODE_MAP};
    TRY(find_subject(s, node, &c->subject, err));
    const carom_node *value = c->is_flux ? carom_node_get(node, "flux") : node;
    if (!value || value->kind != NODE_TEXT || node->count > 1)
        return key_fail(err, node,
                        "the wall gives '%s' no value; write `%s: VALUE` or `%s: {flux: VALUE}`, or leave it "
                        "out for no flux",
                        node->key, node->key, node->key);
    TRY(carom_pde_read_formula(s, value, &c->value, err));
    if (term_uses_group(s->tree, c->value, IN_OPERATOR))
        return node_fail(err, value,
                         "a wall's value cannot use an operator; give it a `flux`, which may use the fields");
    if (s->pde->fields->kind == FIELD_OF_AUTOMATON && c->is_flux)
        return key_fail(err, node, "an automaton has no flux; write what happens at the wall into `next`");
    if (c->is_flux && slot_of(s, c->subject) < 0)
        return key_fail(err, node, "'%s' is no field, and so has no flux; give it a value", node->key);
    return CAROM_OK;
}

static carom_status check_felt(carom_pde_system *s, const carom_grid_wall *wall, const carom_condition *c,
                               carom_error *err) {
    const unsigned slot = slot_of(s, c->subject) < 0 ? 0 : 1U << slot_of(s, c->subject);
    bool is_felt = c->is_flux, is_counted = false;
    for (const carom_operator *op = s->operators; op < s->operators + s->operator_count; op++) {
        const bool reads = op->operand == c->subject || carom_slots_read(s, op->operand) & slot;
        is_felt |= reads && op->kind != OPERATOR_AROUND;
        is_counted |= reads && op->kind == OPERATOR_AROUND;
    }
    if (!is_felt && is_counted)
        return key_fail(err, c->node,
                        "around() counts what lies beyond a wall as 0; remove '%s', and write the wall into "
                        "`next` as a formula of place",
                        c->node->key);
    if (!is_felt)
        carom_model_warn(s->model, c->node->key_place, "the wall '%s' does nothing to '%s', which no operator reads",
                         s->model->walls.each[wall->wall].name, c->node->key);
    return CAROM_OK;
}

/* What multiplies the second derivative along an axis, in a wave's acceleration. */
static carom_term speed_squared(carom_pde_system *s, int field, int axis) {
    carom_tree *t = s->tree;
    carom_term square = ZERO;
    for (int k = 0; k < s->operator_count; k++) {
        const carom_operator *op = &s->operators[k];
        if (op->kind != OPERATOR_DIFFUSION || (op->axis != EVERY_AXIS && op->axis != axis)) continue;
        const carom_term outer = term_derivative(t, s->equations[field], carom_input(t, IN_OPERATOR, k));
        const carom_term inner = term_derivative(t, op->operand, carom_input(t, IN_SLOT, s->pde->fields[field].slot));
        square = carom_sum(t, square, carom_product(t, carom_product(t, outer, op->coefficient), inner));
    }
    return square;
}

/* Sommerfeld's condition, as a flux. At a face the cell counts as half of one. */
static carom_term absorbed_flux(carom_pde_system *s, const carom_grid_wall *wall, int field, int link) {
    carom_tree *t = s->tree;
    const int slot = s->pde->fields[field].slot;
    assert(slot >= 0);
    const carom_term square = carom_wall_absorbed_slots(s, wall) >> slot & 1 ? speed_squared(s, field, link / 2) : ZERO;
    if (square == ZERO) return ZERO;
    const carom_term speed = term_unary(t, OP_sqrt, carom_maximum(t, square, ZERO));
    return carom_product(t, carom_scaled(t, -1, speed), carom_input(t, IN_SLOT, slot + 1));
}

static carom_status add_sources(carom_pde_system *s, const carom_grid_wall *wall, carom_error *err) {
    carom_tree *t = s->tree;
    const int face = s->model->walls.each[wall->wall].face;
    bool absorbs = false;
    for (int field = 0; field < s->pde->field_count; field++)
        for (int link = 0; link < 2 * pde_dimensions(s); link++) {
            if (wall->is_face && link != face) continue;
            carom_term flux = absorbed_flux(s, wall, field, link);
            const double weight = flux != ZERO && wall->is_face ? 2 : 1;
            absorbs |= flux != ZERO;
            for (const carom_condition *c = wall->conditions; c < wall->conditions + wall->count; c++)
                if (c->is_flux && slot_of(s, c->subject) == s->pde->fields[field].slot)
                    flux = carom_sum(t, flux, on_wall(s, link, c->value));
            const carom_term share =
                carom_product(t, carom_scaled(t, weight, s->per_spacing), link_input(s, link, LINK_AREA));
            s->sources[field] =
                carom_sum(t, s->sources[field],
                          carom_select(t, carom_link_meets(s, link, wall), carom_product(t, share, flux), ZERO));
        }
    if (absorbs || !wall->absorb) return CAROM_OK;
    return key_fail(err, wall->absorb,
                    "'absorb' takes up a wave whose `acceleration` has laplacian() or diffuse(), and "
                    "this wall meets none; to drain a field, hold it at 0 with `fields`");
}

static carom_status read_wall(carom_pde_system *s, carom_reader *reader, carom_node *node, int index,
                              carom_error *err) {
    carom_wall_keys keys = {0};
    TRY(carom_wall_keys_read(s->model, reader, node, &keys, err));
    if (!keys.absorb && !keys.fields) return CAROM_OK;
    if (s->wall_count == MAX_WALLS_WITH_CONDITIONS)
        return key_fail(err, node, "over %d walls have `fields` or `absorb`; gather them with `union`",
                        MAX_WALLS_WITH_CONDITIONS);
    carom_grid_wall *wall = &s->walls[s->wall_count++];
    *wall = (carom_grid_wall){.wall = index,
                              .is_face = s->model->walls.each[index].is_face,
                              .absorb = keys.absorb ? carom_node_get(node, "absorb") : NULL,
                              .count = keys.fields ? keys.fields->count : 0};
    TRY_TAKE(s->arena, wall->conditions, wall->count, err);
    for (int k = 0; keys.fields && k < wall->count; k++) {
        TRY(read_condition(s, keys.fields->items[k], &wall->conditions[k], err));
        TRY(check_felt(s, wall, &wall->conditions[k], err));
    }
    return add_sources(s, wall, err);
}

carom_status carom_pde_read_walls(carom_pde_system *s, carom_reader *reader, const carom_node *named,
                                  carom_error *err) {
    TRY_TAKE(s->arena, s->walls, MAX_WALLS_WITH_CONDITIONS, err);
    for (int k = 0, cursor = 0; k < s->model->walls.count; k++)
        TRY(read_wall(s, reader, carom_next_wall_node(named, &s->model->walls.each[k], &cursor), k, err));
    return CAROM_OK;
}
