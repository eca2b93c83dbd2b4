/* The arrays of the fields, the members, the pairs and the box. */
#include "state/particle_arrays.h"
#include "state/stored_fields.h"

static carom_status copy_from(carom_state *state, const carom_tensor *to, const void *data, bool is_on_device,
                              carom_error *err) {
    carom_tensor from = *to;
    from.data = (void *)data;
    from.is_on_gpu = is_on_device && state->device->is_gpu;
    return carom_tensor_copy(state->device, to, &from, err);
}

/* The mask of solid cells follows the model's fields. One of those may have taken its name, and then comes first. */
static const char *field_name(const carom_state *state, int index) {
    const carom_model *model = state->model;
    return index < model->field_count ? model->fields[index].name
                                      : (index == model->field_count && model->has_grid ? "solid" : NULL);
}

static carom_status field_shape(carom_state *state, int index, carom_tensor *tensor, carom_error *err) {
    (void)err;
    const carom_model *model = state->model;
    const int d = model->box.dimensions, *size = model->grid.size;
    const int64_t lengths[] = {size[2], size[1], size[0], d};
    const bool is_mask = index == model->field_count, is_vector = !is_mask && model->fields[index].components > 1;
    const carom_number_type type = is_mask                          ? CAROM_BOOL
                                   : model->fields[index].is_double ? CAROM_FLOAT64
                                                                    : CAROM_FLOAT32;
    *tensor = carom_tensor_of(type, d + is_vector, lengths + 3 - d);
    return CAROM_OK;
}

static carom_status read_mask(carom_state *state, const carom_tensor *to, carom_error *err) {
    carom_field_view view;
    carom_array mask, room = {0};
    const uint8_t *kinds;
    state->fields->view(state->field_owner, &view);
    TRY(carom_array_create(state->device, CAROM_HOST, carom_tensor_count(to) * sizeof(bool), &mask, err));
    carom_status status = field_present_kinds(&view, state->device, &room, &kinds, err);
    for (size_t k = 0; k < mask.width && status == CAROM_OK && kinds; k++)
        ((bool *)mask.data)[k] = kinds[k] == CELL_SOLID;
    if (status == CAROM_OK) status = copy_from(state, to, mask.data, false, err);
    carom_array_destroy(&room);
    carom_array_destroy(&mask);
    return status;
}

static carom_status read_of_flow(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    const carom_model *model = state->model;
    size_t before = 0, all = 0;
    for (int k = 0; k < model->field_count; k++) {
        if (k == index) before = all;
        all += (size_t)model->fields[k].components * grid_cells(&model->grid);
    }
    TRY(carom_array_reserve(state->device, all * sizeof(float), &state->gathered, err));
    TRY(state->fields->read(state->field_owner, state->gathered.data, err));
    carom_tensor from = *to;
    /* A vector is read with three components, even in a plane. */
    if (model->fields[index].components > 1) from.shape[from.axes - 1] = model->fields[index].components;
    carom_tensor_pack(&from);
    memcpy(from.shape, to->shape, sizeof from.shape);
    from.data = (float *)state->gathered.data + before;
    from.is_on_gpu = state->device->is_gpu;
    return carom_tensor_copy(state->device, to, &from, err);
}

static carom_status read_stored(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    const size_t bytes = carom_tensor_count(to) * carom_number_formats[to->type].bytes;
    const bool is_direct = to->is_on_gpu == state->device->is_gpu;
    carom_field_view view;
    state->fields->view(state->field_owner, &view);
    if (!is_direct) TRY(carom_array_reserve(state->device, bytes, &state->gathered, err));
    carom_stored_fields_copy(state, &view.stored[index], to->type, is_direct ? to->data : state->gathered.data);
    return is_direct ? carom_device_wait(state->device, err) : copy_from(state, to, state->gathered.data, true, err);
}

static carom_status read_field(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    enum { MAX_KEPT_BYTES = 1 << 28 };
    if (index == state->model->field_count) return read_mask(state, to, err);
    const carom_status status =
        (state->model->has_flow || state->model->has_magnetic_field ? read_of_flow : read_stored)(state, index, to,
                                                                                                  err);
    if (state->gathered.width > MAX_KEPT_BYTES) carom_array_destroy(&state->gathered);
    return status;
}

static carom_status write_field(carom_state *state, int index, const double *values, carom_error *err) {
    if (index < state->model->field_count && state->fields->write)
        return state->fields->write(state->field_owner, index, values, err);
    return carom_fail(err, CAROM_BAD_INPUT, "'%s' cannot be assigned; change the scene", field_name(state, index));
}

const carom_array_access carom_field_arrays = {
    .noun = "fields", .name = field_name, .shape = field_shape, .read = read_field, .write = write_field};

static const char *member_name(const carom_state *state, int index) {
    return index < state->model->members.quantities ? state->model->members.names[index] : NULL;
}

static carom_status member_shape(carom_state *state, int index, carom_tensor *tensor, carom_error *err) {
    (void)index;
    (void)err;
    *tensor = carom_tensor_of(CAROM_FLOAT64, 1, &state->model->members.count);
    return CAROM_OK;
}

static carom_status read_members(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    carom_member_view view;
    TRY(state->view_members(state->member_owner, &view, err));
    return copy_from(state, to, view.values + (size_t)index * view.pitch, true, err);
}

static carom_status write_members(carom_state *state, int index, const double *values, carom_error *err) {
    const carom_member_set *set = &state->model->members;
    if (index >= members_first_variable(set) && index < members_first_variable(set) + set->variables)
        return state->write_members(state->member_owner, index, values, err);
    return carom_fail(err, CAROM_BAD_INPUT, "'%s' is no variable, and cannot be assigned; assign one such as '%s'",
                      set->names[index], set->names[members_first_variable(set)]);
}

const carom_array_access carom_member_arrays = {
    .noun = "members", .name = member_name, .shape = member_shape, .read = read_members, .write = write_members};

enum { PAIR_FIRST, PAIR_SECOND, PAIR_SEPARATION, PAIR_ARRAYS };

static const char *pair_name(const carom_state *state, int index) {
    static const char *const NAMES[PAIR_ARRAYS] = {"i", "j", "separation"};
    return index < PAIR_ARRAYS && state->callbacks.calling ? NAMES[index] : NULL;
}

static carom_status pair_shape(carom_state *state, int index, carom_tensor *tensor, carom_error *err) {
    TRY(carom_callbacks_list_pairs(state, err));
    const int64_t lengths[] = {state->callbacks.pairs.count, state->model->box.dimensions};
    *tensor = index == PAIR_SEPARATION ? carom_tensor_of(CAROM_FLOAT64, 2, lengths)
                                       : carom_tensor_of(CAROM_INT64, 1, lengths);
    return CAROM_OK;
}

static carom_status read_pairs(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    const carom_pair_list *pairs = &state->callbacks.pairs;
    const carom_array *const arrays[PAIR_ARRAYS] = {&pairs->firsts, &pairs->seconds, &pairs->separations};
    return copy_from(state, to, arrays[index]->data, true, err);
}

const carom_array_access carom_pair_arrays = {
    .noun = "pairs", .name = pair_name, .shape = pair_shape, .read = read_pairs};

enum { BOX_SIZE, BOX_ORIGIN, BOX_PERIODIC, BOX_EDGES, BOX_ARRAYS };

static const char *box_name(const carom_state *state, int index) {
    static const char *const NAMES[BOX_ARRAYS] = {"size", "origin", "periodic", "edges"};
    return index < BOX_ARRAYS && state->model->box.dimensions > 0 ? NAMES[index] : NULL;
}

static carom_status box_shape(carom_state *state, int index, carom_tensor *tensor, carom_error *err) {
    (void)err;
    const int d = state->model->box.dimensions;
    *tensor = carom_tensor_of(index == BOX_PERIODIC ? CAROM_BOOL : CAROM_FLOAT64, 1 + (index == BOX_EDGES),
                              (int64_t[]){d, d});
    return CAROM_OK;
}

static carom_status read_box(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    carom_particle_view view;
    if (state->particles) TRY(state->particles->view(state->particle_owner, NEEDS_PLACES_ALONE, &view, err));
    const carom_box *box = state->particles ? &state->frame.box : &state->model->box;
    double edges[9];
    for (int axis = 0; axis < box->dimensions; axis++) {
        double edge[3] = {axis == 0, axis == 1, axis == 2};
        carom_box_from_edges(box, edge, edge);
        for (int k = 0; k < box->dimensions; k++) edges[axis * box->dimensions + k] = edge[k];
    }
    const void *const arrays[BOX_ARRAYS] = {box->size, box->origin, box->periodic, edges};
    return copy_from(state, to, arrays[index], false, err);
}

const carom_array_access carom_box_arrays = {.noun = "box", .name = box_name, .shape = box_shape, .read = read_box};
