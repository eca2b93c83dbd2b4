/* The fields at the start. The host evaluates them, so both back ends start alike. */
#include "grid/system.h"
#include "model/yaml/arrays.h"

#include <stdlib.h>

static carom_status refuse_operator(void *context, int name, int count, const carom_term *arguments, carom_term *term,
                                    carom_error *err) {
    (void)context;
    (void)count;
    (void)arguments;
    *term = ZERO;
    return carom_fail(err, CAROM_BAD_INPUT, "an initial value cannot use %s(); write out what that comes to",
                      carom_operator_names[name]);
}

/* Leaves NO_TERM for a formula. */
static carom_status read_array(carom_pde *pde, carom_model *model, carom_reader *reader, carom_node *node,
                               carom_term *term, carom_error *err) {
    *term = node ? NO_TERM : ZERO;
    if (!node || !node_is_array(node)) return CAROM_OK;
    const int d = model->box.dimensions, *size = model->grid.size;
    const int64_t lengths[] = {size[2], size[1], size[0]};
    carom_tensor *array = &pde->arrays[pde->array_count];
    *array = carom_tensor_of(CAROM_FLOAT64, d, lengths + 3 - d);
    *term = carom_input(pde->initial_tree, IN_ARRAY, pde->array_count++);
    return carom_read_array(reader, node, node->key, &model->arena, array, err);
}

/* Here a field's name stands for its own initial value. */
static carom_status declare_names(carom_pde *pde, carom_model *model, carom_reader *reader, carom_symbols *symbols,
                                  carom_error *err) {
    const carom_node *fields = carom_node_get(pde->node, "fields");
    TRY(carom_pde_offer_places(symbols, model->box.dimensions, err));
    for (const char *const *time = carom_time_variables; *time; time++)
        TRY(carom_symbols_offer(symbols, *time, ZERO, err));
    for (int k = 0; k < fields->count; k++) {
        carom_node *initial = carom_node_get(fields->items[k], "initial");
        carom_term term;
        TRY(read_array(pde, model, reader, initial, &term, err));
        TRY(carom_symbols_declare(symbols, fields->items[k], term, err));
        if (term == NO_TERM) carom_symbols_find(symbols, fields->items[k]->key)->definition = initial;
    }
    return carom_symbols_define(symbols, carom_node_get(pde->node, "define"), err);
}

carom_status carom_pde_read_initial(carom_pde *pde, carom_model *model, carom_reader *reader, carom_error *err) {
    static const carom_operators REFUSED = {.names = carom_operator_names, .apply = refuse_operator};
    carom_symbols *symbols;
    TRY(carom_symbols_create(&reader->scope, NULL, &symbols, err));
    carom_tree *tree = pde->initial_tree = symbols->tree;
    symbols->operators = &REFUSED;
    TRY(declare_names(pde, model, reader, symbols, err));
    for (int k = 0; k < pde->field_count; k++) {
        const carom_pde_field *field = &pde->fields[k];
        carom_term *terms = &pde->initial[field->slot];
        TRY(carom_symbols_term_of(symbols, field->name, &terms[0], err));
        if (field->kind != FIELD_OF_ACCELERATION && field->kind != FIELD_OF_SCHRODINGER) continue;
        carom_node *second =
            carom_node_get(carom_node_get(pde->node, "fields")->items[k], pde->is_quantum ? "phase" : "initial_rate");
        TRY(read_array(pde, model, reader, second, &terms[1], err));
        if (terms[1] == NO_TERM) TRY(carom_symbols_read(symbols, second, &terms[1], err));
        if (!pde->is_quantum) continue;
        const carom_term amplitude = terms[0];
        terms[0] = carom_product(tree, amplitude, term_unary(tree, OP_cos, terms[1]));
        terms[1] = carom_product(tree, amplitude, term_unary(tree, OP_sin, terms[1]));
    }
    return carom_tree_check_room(tree, pde->node, err);
}

/* `room` has a number for each term, and two for each draw. Returns a slot that is out of range, or -1. */
static int evaluate_cell(const carom_model *model, const carom_pde *pde, carom_cell at, double *room, double *values) {
    const carom_tree *tree = pde->initial_tree;
    const size_t index = cell_index(model->grid.size, at);
    double place[3], arrays[MAX_SLOTS], *uniforms = room + tree->terms.count, *normals = uniforms + tree->draws;
    grid_point(&model->grid, at.x, at.y, at.z, place);
    for (int k = 0; k < pde->array_count; k++) arrays[k] = tensor_value(&pde->arrays[k], index);
    unsigned uses = 0;
    for (int slot = 0; slot < pde->slots; slot++) uses |= tree->terms.items[pde->initial[slot]].uses;
    carom_random stream = random_stream(model->seed, RANDOM_FORMULA, 0, (uint32_t)index);
    for (int k = 0; k < tree->draws; k++) {
        const random_bits bits = random_draw(&stream);
        uniforms[k] = random_uniform(bits.word[0]);
        if (uses >> NORMAL_DRAWS & 1)
            normals[k] = sqrt(-2 * log(uniforms[k])) * cos(2 * CAROM_PI * random_uniform(bits.word[1]));
    }
    const double *const inputs[INPUT_GROUPS] = {
        [IN_PLACE] = place, [IN_ARRAY] = arrays, [UNIFORM_DRAWS] = uniforms, [NORMAL_DRAWS] = normals};
    carom_tree_evaluate(tree, tree->terms.count, inputs, room);
    for (int slot = 0; slot < pde->slots; slot++) {
        values[slot] = room[pde->initial[slot]];
        if (!(fabs(values[slot]) <= largest_grid_value(pde->is_double))) return slot;
    }
    return -1;
}

static carom_cell cell_held(const carom_grid *grid, size_t index) {
    const size_t cells = grid_cells(grid), below = (size_t)grid->slab.margin_below * grid_layer_cells(grid);
    return cell_at_index(grid->size, (index + cells + grid_own_start(grid) - below) % cells);
}

static carom_status refuse_value(const carom_model *model, size_t index, double *room, carom_error *err) {
    const carom_pde *pde = pde_of(model);
    const carom_cell at = cell_held(&model->grid, index);
    double values[MAX_SLOTS], place[3];
    const int slot = evaluate_cell(model, pde, at, room, values);
    int field = pde->field_count - 1;
    while (pde->fields[field].slot > slot) field--;
    grid_point(&model->grid, at.x, at.y, at.z, place);
    return key_fail(err, carom_node_get(pde->node, "fields")->items[field],
                    "'%s' starts as %g at (%g, %g, %g); keep its initial values finite, and below %g",
                    pde->fields[field].name, values[slot < 0 ? 0 : slot], place[0], place[1], place[2],
                    largest_grid_value(pde->is_double));
}

carom_status carom_pde_initial_values(const carom_model *model, const uint8_t *kinds, size_t first, size_t count,
                                      int threads, double *values, carom_error *err) {
    enum { CELLS_A_TASK = 4096, APART = 16 };
    const carom_pde *pde = pde_of(model);
    const size_t each = pde->initial_tree->terms.count + 2 * (size_t)pde->initial_tree->draws + APART;
    const size_t tasks = (count + CELLS_A_TASK - 1) / CELLS_A_TASK;
    double *room = calloc(tasks, each * sizeof *room);
    if (!room) return carom_out_of_memory(err);
    uint64_t first_bad = UINT64_MAX;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t task = 0; task < tasks; task++) {
        carom_cell at = {.x = INT32_MAX - 1};
        for (size_t k = task * CELLS_A_TASK; k < count && k < (task + 1) * CELLS_A_TASK; k++) {
            double *own = values + k * (size_t)pde->slots;
            if (++at.x >= model->grid.size[0]) at = cell_held(&model->grid, first + k);
            if (kinds && kinds[first + k] == CELL_SOLID)
                memset(own, 0, (size_t)pde->slots * sizeof *own);
            else if (evaluate_cell(model, pde, at, room + task * each, own) >= 0)
                atomic_lower(&first_bad, first + k);
        }
    }
    const carom_status status = first_bad == UINT64_MAX ? CAROM_OK : refuse_value(model, first_bad, room, err);
    free(room);
    return status;
}
