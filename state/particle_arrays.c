#include "state/particle_arrays.h"

#include "core/device/scan.h"
#include "model/init/obstacles.h"
#include "model/init/properties.h"

/* The attributes follow. The parts of the orientation come last, and make one array. */
enum { POSITION, UNWRAPPED, VELOCITY, SPIN, TYPE, MASS, DIAMETER, FIRST_ATTRIBUTE };
enum { CHARGE = FIRST_ATTRIBUTE + ATTRIBUTE_charge, ORIENTATION = FIRST_ATTRIBUTE + ATTRIBUTE_orientation_x };
static const char *const NAMES[FIRST_ATTRIBUTE] = {
    "position", "unwrapped_position", "velocity", "angular_velocity", "type", "mass", "diameter"};

/* Kernels hold these numbers in single precision. */
static const double SMALLEST = 1e-36, LARGEST = 1e36;

static void gather(carom_device *dev, const carom_particle_gather *g) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_particle_gather_gpu(dev, g);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (g->order.view.count > 10000)
    for (int i = 0; i < g->order.view.count; i++) gather_particle(g, (size_t)i);
}

carom_status carom_particle_order_find(carom_state *state, carom_view_need need, carom_particle_order *order,
                                       carom_error *err) {
    carom_device *dev = state->device;
    *order = (carom_particle_order){0};
    TRY(state->particles->view(state->particle_owner, need, &order->view, err));
    order->count = order->view.count;
    if (!model_absorbs(state->model)) return CAROM_OK;
    const int ends = order->count + 1;
    TRY(carom_array_reserve(dev, 2 * (size_t)ends * sizeof(int), &state->rows, err));
    TRY(carom_array_reserve(dev, carom_scan_scratch_bytes(dev, ends), &state->scan_scratch, err));
    int *rows = state->rows.data, *presence = rows + ends;
    gather(dev, &(carom_particle_gather){.order = *order, .quantity = GATHER_PRESENCE, .to = presence});
    carom_scan(dev, presence, rows, ends, state->scan_scratch.data);
    order->rows = rows;
    return carom_download(dev, &order->count, rows + order->count, sizeof order->count, err);
}

static const char *name(const carom_state *state, int index) {
    if (!model_has_particles(state->model) || index > ORIENTATION) return NULL;
    if (index == ORIENTATION) return "orientation";
    return index < FIRST_ATTRIBUTE ? NAMES[index] : carom_attributes[index - FIRST_ATTRIBUTE].name;
}

/* A spin in a plane is one number. */
static carom_tensor tensor_of(int index, int count, int dimensions) {
    const bool is_vector = index < SPIN || index == ORIENTATION || (index == SPIN && dimensions == 3);
    const bool is_whole =
        index == TYPE || (index >= FIRST_ATTRIBUTE && carom_attributes[index - FIRST_ATTRIBUTE].is_whole);
    return carom_tensor_of(is_whole ? CAROM_INT64 : CAROM_FLOAT64, 1 + is_vector, (int64_t[]){count, dimensions});
}

static carom_status shape(carom_state *state, int index, carom_tensor *tensor, carom_error *err) {
    carom_particle_order order;
    TRY(carom_particle_order_find(state, NEEDS_PLACES_ALONE, &order, err));
    *tensor = tensor_of(index, order.count, state->model->box.dimensions);
    return CAROM_OK;
}

/* What no view has. */
static carom_status read_from_frame(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    const carom_frame *frame = &state->frame;
    if (state->callbacks.calling)
        return carom_fail(err, CAROM_BAD_INPUT, "a force's function cannot read '%s'; read it before the run",
                          name(state, index));
    TRY(carom_state_fetch(state, err));
    carom_tensor from = *to;
    carom_array numbers;
    from.type = CAROM_FLOAT64;
    from.is_on_gpu = false;
    TRY(carom_array_create(state->device, CAROM_HOST, carom_tensor_pack(&from), &numbers, err));
    double *values = from.data = numbers.data;
    for (size_t k = 0; k < carom_tensor_count(&from); k++) {
        const size_t each = index == ORIENTATION ? (size_t)frame->box.dimensions : 1;
        if (index >= FIRST_ATTRIBUTE)
            values[k] = frame_attribute(frame, index - FIRST_ATTRIBUTE + (int)(k % each), k / each);
        if (index == SPIN && frame->has_spins) values[k] = frame->spin[from.axes == 2 ? k : 3 * k + 2];
    }
    const carom_status status = carom_tensor_copy(state->device, to, &from, err);
    carom_array_destroy(&numbers);
    return status;
}

static carom_status read_array(carom_state *state, int index, const carom_tensor *to, carom_error *err) {
    static const carom_gathered GATHERED[FIRST_ATTRIBUTE + ATTRIBUTES] = {
        [POSITION] = GATHER_POSITION, [UNWRAPPED] = GATHER_UNWRAPPED, [VELOCITY] = GATHER_VELOCITY,
        [TYPE] = GATHER_TYPE,         [MASS] = GATHER_MASS,           [DIAMETER] = GATHER_DIAMETER,
        [CHARGE] = GATHER_CHARGE};
    carom_device *dev = state->device;
    carom_particle_gather g = {.quantity = GATHERED[index], .to = to->data};
    /* The present velocities would need the very forces that are being asked for. */
    const carom_view_need need = index == VELOCITY && !state->callbacks.calling ? NEEDS_VELOCITIES
                                 : index == UNWRAPPED                           ? NEEDS_UNWRAPPED
                                                                                : NEEDS_PLACES_ALONE;
    TRY(carom_particle_order_find(state, need, &g.order, err));
    if (g.quantity == GATHER_PRESENCE || (index == CHARGE && g.order.view.storage != VIEW_OF_PACKED))
        return read_from_frame(state, index, to, err);
    const size_t bytes = carom_tensor_count(to) * sizeof(double);
    if (dev->is_gpu && !to->is_on_gpu) {
        TRY(carom_array_reserve(dev, bytes, &state->gathered, err));
        g.to = state->gathered.data;
    }
    gather(dev, &g);
    return g.to == to->data ? carom_device_wait(dev, err) : carom_download(dev, to->data, g.to, bytes, err);
}

static carom_status check_places(const carom_frame *frame, carom_obstacles *obstacles, carom_error *err) {
    carom_wall_table table;
    TRY(carom_obstacles_lend_walls(obstacles, &frame->box, 0, &table, err));
    for (size_t i = 0; i < frame->count; i++)
        TRY(carom_obstacles_check_centre(obstacles->shapes, &table, &frame->box, frame->position + 3 * i, i, "", err));
    return CAROM_OK;
}

static carom_status move_particles(const carom_state *state, carom_frame *frame, carom_error *err) {
    for (size_t i = 0; i < frame->count; i++)
        TRY(carom_obstacles_wrap(&frame->box, frame->position + 3 * i, frame->image + 3 * i, i, err));
    carom_obstacles obstacles;
    carom_status status =
        carom_obstacles_create(&obstacles, state->model, &state->stage_time, state->now.time - state->start.time, err);
    if (status == CAROM_OK) status = check_places(frame, &obstacles, err);
    carom_obstacles_destroy(&obstacles);
    return status;
}

/* There are `each` for a particle. */
static carom_status check_values(const carom_model *model, int index, const double *values, size_t count, size_t each,
                                 carom_error *err) {
    /* Sources and fluids have made their room for the scene's largest particle. */
    const double widest = model->has_grid || model_inserts(model) ? model->census.largest_diameter : LARGEST;
    const double low = index == MASS ? SMALLEST : index == DIAMETER || index == TYPE ? 0 : -LARGEST;
    const double high = index == TYPE ? model->type_count - 1 : index == DIAMETER ? widest : LARGEST;
    for (size_t k = 0; k < count * each; k++)
        if (values[k] < low || values[k] > high || (index == TYPE && values[k] != rint(values[k])))
            return carom_fail(err, CAROM_BAD_INPUT, "particle %zu is given a %s of %g; give %s from %g to %g", k / each,
                              index == CHARGE        ? "charge"
                              : index == ORIENTATION ? "direction"
                                                     : NAMES[index],
                              values[k], index == TYPE ? "a whole number" : "one", low, high);
    return CAROM_OK;
}

static void set_particle(carom_frame *frame, int index, size_t i, const double *values, size_t count) {
    switch (index) {
    case UNWRAPPED: memset(frame->image + 3 * i, 0, sizeof(int32_t[3])); /* fall through */
    case POSITION: memcpy(frame->position + 3 * i, values, count * sizeof *values); break;
    case VELOCITY: memcpy(frame->velocity + 3 * i, values, count * sizeof *values); break;
    case SPIN: memcpy(frame->spin + 3 * i + 3 - count, values, count * sizeof *values); break;
    case TYPE: frame->type[i] = (int32_t)*values; break;
    case MASS: frame->mass[i] = *values; break;
    case DIAMETER: frame->diameter[i] = *values; break;
    case CHARGE: frame->attribute[CHARGE - FIRST_ATTRIBUTE][i] = *values; break;
    case ORIENTATION:
        for (size_t k = 0; k < count; k++) frame->attribute[ATTRIBUTE_orientation_x + k][i] = values[k];
        break;
    default: break;
    }
}

static carom_status change_frame(carom_state *state, int index, const double *values, carom_frame *frame,
                                 carom_error *err) {
    const carom_tensor one = tensor_of(index, 1, state->model->box.dimensions);
    const size_t each = carom_tensor_count(&one);
    TRY(state->particles->read(state->particle_owner, frame, err));
    if (index == SPIN && !frame->has_spins)
        return carom_fail(err, CAROM_BAD_INPUT, "these particles do not turn; give them a `contact`");
    if (index == CHARGE && !(frame->attributes & ATTRIBUTE_BIT(charge)))
        return carom_fail(err, CAROM_BAD_INPUT, "these particles have no charges; give their type `charge: 0`");
    if (index == ORIENTATION && (frame->attributes & ORIENTATION_BITS) != ORIENTATION_BITS)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "these particles have no orientation; give the scene an `active` force");
    TRY(check_values(state->model, index, values, frame->count, each, err));
    for (size_t i = 0; i < frame->count; i++) set_particle(frame, index, i, values + each * i, each);
    carom_particle_view view = {0};
    if (index == VELOCITY) TRY(state->particles->view(state->particle_owner, NEEDS_PLACES_ALONE, &view, err));
    carom_frame_add_flow(frame, -view.shear_rate);
    for (size_t i = 0; i < frame->count && index == ORIENTATION; i++)
        carom_properties_orient(state->model->seed, -1 - state->now.step, (double)i, frame, i);
    if (index == POSITION || index == UNWRAPPED) TRY(move_particles(state, frame, err));
    return state->particles->replace(state->particle_owner, frame, err);
}

static carom_status write_array(carom_state *state, int index, const double *values, carom_error *err) {
    if (index >= FIRST_ATTRIBUTE && index != CHARGE && index != ORIENTATION)
        return carom_fail(err, CAROM_BAD_INPUT, "'%s' cannot change in a run; give it in the particles' file",
                          name(state, index));
    carom_frame frame = {0};
    const carom_status status = change_frame(state, index, values, &frame, err);
    carom_frame_destroy(&frame);
    return status;
}

/* Any other array would change the neighbours, or needs checks that only the host has. */
static carom_status write_velocities(carom_state *state, int index, const carom_tensor *from, carom_error *err) {
    if (index != VELOCITY || !state->particles->lend_velocities) return CAROM_BAD_INPUT;
    carom_conversion c = {.to = carom_tensor_of(CAROM_FLOAT64, 2, from->shape), .from = *from, .limit = LARGEST};
    TRY(carom_array_reserve(state->device, carom_tensor_pack(&c.to) + 1, &state->gathered, err));
    c.to.data = state->gathered.data;
    TRY(carom_tensor_take(state->device, c, &state->intake, err));
    TRY(state->particles->lend_velocities(state->particle_owner, err));
    carom_particle_gather g = {.quantity = SCATTER_VELOCITY, .to = c.to.data};
    TRY(carom_particle_order_find(state, NEEDS_PLACES_ALONE, &g.order, err));
    gather(state->device, &g);
    return CAROM_OK;
}

const carom_array_access carom_particle_arrays = {.noun = "particles",
                                                  .name = name,
                                                  .shape = shape,
                                                  .read = read_array,
                                                  .write = write_array,
                                                  .write_on_device = write_velocities};
