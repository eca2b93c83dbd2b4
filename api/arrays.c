/* The functions of carom.h that read and write a simulation's arrays. */
#include "state/arrays.h"
#include "api/entry.h"
#include "core/device/gpu.h"
#include "core/spelling.h"
#include "simulation/steering.h"

static const carom_array_access *const SETS[] = {[CAROM_PARTICLES] = &carom_particle_arrays,
                                                 [CAROM_FIELDS] = &carom_field_arrays,
                                                 [CAROM_MEMBERS] = &carom_member_arrays,
                                                 [CAROM_PAIRS] = &carom_pair_arrays,
                                                 [CAROM_BOX] = &carom_box_arrays};

const char *carom_simulation_array_name(const carom_simulation *simulation, carom_array_set set, int index) {
    return simulation && (size_t)set < COUNT_OF(SETS) && index >= 0 ? SETS[set]->name(&simulation->state, index) : NULL;
}

static carom_status find_array(carom_simulation *sim, carom_array_set set, const char *name, int *index,
                               carom_error *err) {
    TRY(carom_api_expect_one_rank(sim, err));
    if ((size_t)set >= COUNT_OF(SETS))
        return carom_fail(err, CAROM_BAD_INPUT, "%d is no set of arrays; give one such as CAROM_PARTICLES", (int)set);
    if (set == CAROM_FIELDS) TRY(carom_api_expect_between_steps(sim, err));
    const char *known;
    for (*index = 0; (known = SETS[set]->name(&sim->state, *index)); ++*index)
        if (strcmp(name, known) == 0) return carom_simulation_ready(sim, err);
    carom_spelling spelling = {.word = name};
    for (int k = 0; k < *index; k++) carom_spelling_offer(&spelling, SETS[set]->name(&sim->state, k));
    return carom_fail(err, CAROM_BAD_INPUT, "there is no '%.80s' among the arrays of the %s; %s", name, SETS[set]->noun,
                      carom_spelling_advice(&spelling, "there are none here"));
}

static carom_status find_shape(carom_simulation *sim, carom_array_set set, const char *name, int *index,
                               carom_tensor *shape, carom_error *err) {
    TRY(find_array(sim, set, name, index, err));
    return SETS[set]->shape(&sim->state, *index, shape, err);
}

carom_status carom_simulation_array_shape(carom_simulation *simulation, carom_array_set set, const char *name,
                                          carom_tensor *tensor, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(name, error);
    REFUSE_NULL(tensor, error);
    RETURN_WITHIN(simulation, error, find_shape(simulation, set, name, &(int){0}, tensor, error));
}

static carom_status read_array(carom_simulation *sim, carom_array_set set, const char *name, const carom_tensor *to,
                               carom_error *err) {
    int index;
    carom_tensor shape;
    TRY(find_shape(sim, set, name, &index, &shape, err));
    TRY(carom_tensor_check(&sim->device, to, &shape, name, err));
    if (to->type != shape.type || !carom_tensor_is_packed(to))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "the tensor for '%s' has another type, or gaps; take it from carom_simulation_array_shape",
                          name);
    return carom_tensor_count(to) > 0 ? SETS[set]->read(&sim->state, index, to, err) : CAROM_OK;
}

carom_status carom_simulation_read_array(carom_simulation *simulation, carom_array_set set, const char *name,
                                         const carom_tensor *to, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(name, error);
    REFUSE_NULL(to, error);
    RETURN_WITHIN(simulation, error, read_array(simulation, set, name, to, error));
}

static carom_status check_finite(const carom_tensor *numbers, const char *name, carom_error *err) {
    const double *values = numbers->data;
    const size_t count = carom_tensor_count(numbers);
    size_t at = 0;
    while (at < count && isfinite(values[at])) at++;
    if (at == count) return CAROM_OK;
    carom_tensor place = *numbers;
    for (int axis = 0; axis < place.axes; axis++)
        place.shape[axis] = (int64_t)at / numbers->strides[axis] % numbers->shape[axis];
    char text[SHAPE_TEXT];
    return carom_fail(err, CAROM_BAD_INPUT, "the array for '%s' holds %g at %s; give finite numbers", name, values[at],
                      carom_tensor_shape_text(&place, text));
}

static carom_status write_through_host(carom_state *state, const carom_array_access *access, int index,
                                       const carom_tensor *from, carom_error *err) {
    carom_tensor numbers = carom_tensor_of(CAROM_FLOAT64, from->axes, from->shape);
    carom_array on_host;
    TRY(carom_array_create(state->device, CAROM_HOST, carom_tensor_pack(&numbers), &on_host, err));
    numbers.data = on_host.data;
    carom_status status = carom_tensor_copy(state->device, &numbers, from, err);
    if (status == CAROM_OK) status = check_finite(&numbers, access->name(state, index), err);
    if (status == CAROM_OK) status = access->write(state, index, numbers.data, err);
    carom_array_destroy(&on_host);
    return status;
}

static carom_status write_checked(carom_simulation *sim, const carom_array_access *access, int index,
                                  const carom_tensor *from, carom_error *err) {
    TRY(carom_recorder_wait(&sim->outputs.recorder, err));
    const carom_status status =
        access->write_on_device ? access->write_on_device(&sim->state, index, from, err) : CAROM_BAD_INPUT;
    TRY(status == CAROM_BAD_INPUT ? write_through_host(&sim->state, access, index, from, err) : status);
    if (present_stage(&sim->state)->has_hard_cores) TRY(carom_state_restart_samples(&sim->state, err));
    carom_error change;
    carom_error_set(&change, "assigned %s.%s", access->noun, access->name(&sim->state, index));
    return carom_simulation_note_change(sim, change.message, err);
}

static carom_status write_array(carom_simulation *sim, carom_array_set set, const char *name, const carom_tensor *from,
                                carom_error *err) {
    int index;
    carom_tensor shape;
    TRY(carom_api_expect_between_steps(sim, err));
    TRY(find_shape(sim, set, name, &index, &shape, err));
    if (!SETS[set]->write)
        return carom_fail(err, CAROM_BAD_INPUT, "the %s cannot be assigned; change it with the scene's keys",
                          SETS[set]->noun);
    TRY(carom_simulation_expect_going(sim, err));
    TRY(carom_tensor_check(&sim->device, from, &shape, name, err));
    TRY(carom_simulation_enter_stage(sim, err));
    if (!carom_callbacks_are_given(&sim->state, err)) return CAROM_BAD_INPUT;
    const carom_status status = write_checked(sim, SETS[set], index, from, &sim->state.failure);
    if (status == CAROM_BAD_INPUT) return carom_fail(err, status, "%s", sim->state.failure.message);
    return carom_simulation_settle(sim, status, err);
}

carom_status carom_simulation_write_array(carom_simulation *simulation, carom_array_set set, const char *name,
                                          const carom_tensor *from, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(name, error);
    REFUSE_NULL(from, error);
    RETURN_WITHIN(simulation, error, write_array(simulation, set, name, from, error));
}

carom_status carom_gpu_memory_create(carom_simulation *simulation, size_t bytes, void **data, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(data, error);
    *data = NULL;
    if (!simulation->device.is_gpu)
        return carom_fail(error, CAROM_BAD_INPUT, "the run is on the CPU; use the host's memory");
    carom_device_enter(&simulation->device);
    *data = carom_gpu_lend(&simulation->device, bytes + 1);
    if (*data) return CAROM_OK;
    return carom_fail(error, CAROM_RUN_FAILED,
                      "the GPU has no room for %.3g GB more; drop some arrays, or read to the host",
                      1e-9 * (double)bytes);
}

void carom_gpu_memory_destroy(int gpu, void *data) {
    if (data) carom_gpu_take_back(gpu, data);
}
