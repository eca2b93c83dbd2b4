/* The functions of carom.h that read a simulation, but for its arrays. */
#include "api/entry.h"
#include "core/spelling.h"
#include "model/yaml/yaml_text.h"
#include "simulation/read_model.h"

const char *carom_simulation_column(const carom_simulation *simulation, int index) {
    return simulation && index >= 0 && index < simulation->model.columns.count ? simulation->model.columns.names[index]
                                                                               : NULL;
}

const char *carom_simulation_type_name(const carom_simulation *simulation, int index) {
    return simulation && index >= 0 && index < simulation->model.type_count ? simulation->model.type_names[index]
                                                                            : NULL;
}

static carom_status measure(carom_simulation *sim, int first, int count, double *values, carom_error *err) {
    TRY(carom_api_expect_between_steps(sim, err));
    TRY(count > 1 ? carom_simulation_sample_thermo(sim, err) : carom_simulation_thermo(sim, err));
    memcpy(values, sim->state.row + first, (size_t)count * sizeof *values);
    return CAROM_OK;
}

carom_status carom_simulation_measure(carom_simulation *simulation, const char *column, double *value,
                                      carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(column, error);
    REFUSE_NULL(value, error);
    const carom_columns *columns = &simulation->model.columns;
    carom_spelling spelling = {.word = column};
    for (int k = 0; k < columns->count; k++)
        if (strcmp(column, columns->names[k]) == 0)
            RETURN_WITHIN(simulation, error, measure(simulation, k, 1, value, error));
    for (int k = 0; k < columns->count; k++) carom_spelling_offer(&spelling, columns->names[k]);
    return carom_fail(error, CAROM_BAD_INPUT, "there is no thermo column '%.80s'; %s", column,
                      carom_spelling_advice(&spelling, ""));
}

static carom_status expect_room(size_t capacity, size_t count, carom_error *err) {
    return capacity >= count
               ? CAROM_OK
               : carom_fail(err, CAROM_BAD_INPUT, "there is room for %zu numbers; give room for %zu", capacity, count);
}

carom_status carom_simulation_measure_all(carom_simulation *simulation, double *values, size_t capacity,
                                          carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(values, error);
    TRY(expect_room(capacity, (size_t)simulation->model.columns.count, error));
    RETURN_WITHIN(simulation, error, measure(simulation, 0, simulation->model.columns.count, values, error));
}

static carom_status read_quantity(carom_simulation *sim, const char *quantity, double *values, size_t capacity,
                                  carom_error *err) {
    const bool is_position = strcmp(quantity, "position") == 0,
               is_vector = is_position || strcmp(quantity, "velocity") == 0;
    carom_spelling spelling = {.word = quantity};
    carom_spelling_offer_all(&spelling, (const char *const[]){"position", "velocity", NULL});
    int k = 0;
    for (; k < ATTRIBUTES && strcmp(quantity, carom_attributes[k].name) != 0; k++)
        carom_spelling_offer(&spelling, carom_attributes[k].name);
    if (!is_vector && k == ATTRIBUTES)
        return carom_fail(err, CAROM_BAD_INPUT, "cannot read '%.80s'; %s", quantity,
                          carom_spelling_advice(&spelling, ""));
    TRY(carom_simulation_fetch(sim, err));
    const carom_frame *frame = &sim->state.frame;
    const size_t count = (is_vector ? 3 : 1) * frame->count;
    TRY(expect_room(capacity, count, err));
    for (size_t i = 0; i < count && !is_vector; i++) values[i] = frame_attribute(frame, k, i);
    if (count > 0 && is_vector) memcpy(values, is_position ? frame->position : frame->velocity, count * sizeof *values);
    return CAROM_OK;
}

carom_status carom_simulation_read(carom_simulation *simulation, const char *quantity, double *values, size_t capacity,
                                   carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(quantity, error);
    if (capacity > 0) REFUSE_NULL(values, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    TRY(carom_api_expect_one_rank(simulation, error));
    RETURN_WITHIN(simulation, error, read_quantity(simulation, quantity, values, capacity, error));
}

static carom_status save_particles(carom_simulation *sim, const char *path, carom_error *err) {
    if (!model_has_particles(&sim->model))
        return carom_fail(err, CAROM_BAD_INPUT, "the scene has no particles to save; read its other arrays");
    TRY(carom_simulation_ready(sim, err));
    return carom_trajectory_save_frame(&sim->state, path, err);
}

carom_status carom_simulation_save_particles(carom_simulation *simulation, const char *path, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(path, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    TRY(carom_api_expect_one_rank(simulation, error));
    RETURN_WITHIN(simulation, error, save_particles(simulation, path, error));
}

static carom_status read_view(const carom_model *model, const char *text, carom_arena *scratch, carom_view *view,
                              carom_error *err) {
    carom_node *asked;
    TRY(carom_yaml_parse(scratch, text, strlen(text), "the view", false, &asked, err));
    const carom_node *of_scene = carom_node_get(model->root, "view");
    for (int k = 0; of_scene && k < of_scene->count && asked->kind == NODE_MAP; k++)
        if (!carom_node_get(asked, of_scene->items[k]->key) &&
            !carom_node_append(scratch, asked, carom_node_copy(scratch, of_scene->items[k], true)))
            return carom_out_of_memory(err);
    carom_reader reader = {.dimensions = model->box.dimensions, .has_particles = model_has_particles(model)};
    TRY(carom_scope_create(scratch, carom_node_get(model->root, "parameters"), model->keeps_1_0_defaults, &reader.scope,
                           err));
    return carom_model_read_view(model, &reader, asked, view, err);
}

static carom_status draw(carom_simulation *sim, const char *text, const int size[2], uint8_t *pixels,
                         carom_error *err) {
    for (int k = 0; k < 2; k++)
        if (size[k] < SHORTEST_PICTURE_SIDE || size[k] > LONGEST_PICTURE_SIDE)
            return carom_fail(err, CAROM_BAD_INPUT, "a picture's side has from %d to %d pixels; give such a size",
                              SHORTEST_PICTURE_SIDE, LONGEST_PICTURE_SIDE);
    TRY(carom_simulation_ready(sim, err));
    carom_arena scratch = {0};
    carom_view view = sim->model.view;
    carom_status status = text ? read_view(&sim->model, text, &scratch, &view, err) : CAROM_OK;
    if (status == CAROM_OK) status = carom_image_draw(&sim->outputs, &view, size, pixels, err);
    carom_arena_destroy(&scratch);
    return status;
}

carom_status carom_simulation_draw(carom_simulation *simulation, const char *view, int width, int height,
                                   uint8_t *pixels, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(pixels, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    TRY(carom_api_expect_one_rank(simulation, error));
    const int size[] = {width, height};
    RETURN_WITHIN(simulation, error, draw(simulation, view, size, pixels, error));
}
