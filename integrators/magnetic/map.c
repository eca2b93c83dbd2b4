#include "integrators/magnetic/map.h"

#include "model/view_choices.h"

#include <stdlib.h>

typedef struct {
    carom_node *cells, *spacing;
} map_keys;

const carom_key carom_field_map_key = {.name = "field_map", .kind = KEY_MAP, .doc = "See [field_map](#field_map)."};

static const carom_key MAP_KEYS[] = {{KEY(map_keys, cells, KEY_LIST), .form = "a whole number for each axis",
                                      .group = 1, .required = true, .doc = "They must be cubes."},
                                     {KEY(map_keys, spacing, KEY_OTHER), .form = "number > 0", .group = 1,
                                      .required = true, .doc = "It must divide every side."}};
const carom_section carom_field_map_section = {
    .title = "field_map",
    .noun = "'field_map'",
    .doc = "The cells in which `fields` gives a [magnetic field](charges.md#maps-and-pictures). Default: 64 along the "
           "longest side.",
    KEYS(MAP_KEYS)};

static carom_grid default_grid(const carom_box *box) {
    enum { CELLS = 64 };
    carom_grid grid = {.box = *box, .size = {1, 1, 1}, .spacing = box_longest_side(box) / CELLS};
    for (int k = 0; k < box->dimensions; k++) {
        grid.size[k] = (int)fmax(1, round(box->size[k] / grid.spacing));
        grid.box.size[k] = grid.size[k] * grid.spacing;
        grid.box.origin[k] += (box->size[k] - grid.box.size[k]) / 2;
    }
    return grid;
}

carom_status carom_field_map_read(carom_model *model, carom_reader *reader, carom_error *err) {
    carom_node *node = carom_node_get(model->root, carom_field_map_key.name);
    model->has_magnetic_field = model_has_force(model, "coil") || model_has_force(model, "magnetic");
    if (!model->has_magnetic_field)
        return node
                   ? key_fail(err, node,
                              "the scene has no magnetic field to map; add a `coil` to `forces`, or remove 'field_map'")
                   : CAROM_OK;
    map_keys keys = {0};
    model->grid = default_grid(&model->box);
    if (node) TRY(carom_keys_read(reader, node, &carom_field_map_section, &keys, err));
    if (node) TRY(carom_model_read_cells(model, reader, keys.cells, keys.spacing, err));
    memset(model->grid.box.tilt, 0, sizeof model->grid.box.tilt);
    TRY_TAKE(&model->arena, model->fields, 1, err);
    model->fields[model->field_count++] = (carom_grid_field){.name = "magnetic", .components = 3};
    memcpy(model->scalar_names, (const char *[]){"magnetic", "magnetic_x", "magnetic_y", "magnetic_z"},
           sizeof(char *[4]));
    return CAROM_OK;
}

static carom_status follow_run(carom_field_map *map, carom_error *err) {
    const carom_state *state = map->state;
    const carom_stage *stage =
        &state->model->stages[state->stage < state->model->stage_count ? state->stage : state->stage - 1];
    const double times[] = {state->now.time, state->now.time - state->start.time};
    if (map->field.stage == stage && (map->field.times[0] == times[0] || !carom_stage_field_varies(stage)))
        return CAROM_OK;
    map->has_cells = false;
    map->line_count = 0;
    return carom_magnetic_field_set(&map->field, state->device, &state->model->box, stage, times, err);
}

static carom_status fill_cells(carom_field_map *map, carom_error *err) {
    const carom_grid *grid = &map->state->model->grid;
    TRY(follow_run(map, err));
    if (map->has_cells) return CAROM_OK;
    TRY(carom_array_reserve(map->state->device, grid_cells(grid) * sizeof(float[3]), &map->vectors, err));
    TRY(carom_array_reserve(map->state->device, grid_cells(grid) * sizeof(float), &map->sizes, err));
    TRY(carom_magnetic_field_map(&map->field, grid, map->vectors.data, map->sizes.data, err));
    map->has_cells = true;
    return CAROM_OK;
}

/* Should the cells fail to be made, the view has no scalars. */
static void view(void *self, carom_field_view *view) {
    carom_field_map *map = self;
    const carom_grid *grid = &map->state->model->grid;
    *view = (carom_field_view){
        .cells = {.size = {grid->size[0], grid->size[1], grid->size[2]}, .dimensions = grid->box.dimensions}};
    if (fill_cells(map, NULL) != CAROM_OK) return;
    view->stored[view->scalar_count++] = (carom_stored_field){.data = map->sizes.data, .stride = 1};
    for (int axis = 0; axis < 3; axis++)
        view->stored[view->scalar_count++] =
            (carom_stored_field){.data = (float *)map->vectors.data + axis, .stride = 3};
}

static carom_status read_cells(void *self, float *values, carom_error *err) {
    carom_field_map *map = self;
    TRY(fill_cells(map, err));
    return carom_download(map->state->device, values, map->vectors.data,
                          grid_cells(&map->state->model->grid) * sizeof(float[3]), err);
}

static carom_status probe(void *self, int output, carom_error *err) {
    carom_field_map *map = self;
    const carom_output *def = &map->state->model->outputs[output];
    TRY(follow_run(map, err));
    TRY(carom_array_fit(map->state->device, CAROM_HOST, 2 * def->point_count * sizeof(dvec), &map->probed, err));
    dvec *fields = map->probed.data, *points = fields + def->point_count;
    for (size_t k = 0; k < def->point_count; k++) points[k] = dvec_from(def->points + 3 * k);
    return carom_magnetic_field_at(&map->field, points, def->point_count, fields, err);
}

static void probed(void *self, int output, size_t point, double *values) {
    (void)output;
    dvec_store(((const dvec *)((carom_field_map *)self)->probed.data)[point], values);
}

static void choose_view(void *self, carom_view *view) {
    const carom_model *model = ((carom_field_map *)self)->state->model;
    const carom_box *box = &model->box;
    view_choose(&view->color, COLOR_SCALAR);
    view_choose(&view->camera.up, 2);
    view_choose(&view->slice.is_shown, box->dimensions == 2 || !model_has_force(model, "coil"));
    view_choose(&view->slice.axis, 1);
    view->vortices.is_shown = false;
    if (!view->slice.has_position)
        view->slice.position = box->origin[view->slice.axis] + box->size[view->slice.axis] / 2;
    view_choose_pace(view, box, model_duration(model), 0, false);
}

static carom_status trace_lines(void *self, int count, const carom_field_lines **lines, carom_error *err) {
    carom_field_map *map = self;
    *lines = &map->lines;
    TRY(follow_run(map, err));
    if (map->line_count == count + 1) return CAROM_OK;
    TRY(carom_field_lines_trace(&map->lines, &map->field, &map->state->model->box, count, err));
    map->line_count = count + 1;
    return CAROM_OK;
}

void carom_field_map_lend(carom_field_map *map, carom_state *state) {
    static const carom_field_access ACCESS = {
        .view = view, .read = read_cells, .probe = probe, .probed = probed, .choose_view = choose_view};
    map->state = state;
    state->fields = &ACCESS;
    state->field_owner = map;
    state->trace_lines = trace_lines;
}

void carom_field_map_destroy(carom_field_map *map) {
    carom_magnetic_field_destroy(&map->field);
    carom_array *const arrays[] = {&map->vectors, &map->sizes, &map->probed};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    free(map->lines.wires.items);
    free(map->lines.lines.items);
    *map = (carom_field_map){0};
}
