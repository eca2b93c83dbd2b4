#include "state/particle_arrays.h"

#include <stdlib.h>

static int dimensions_of(const carom_state *state) { return state->model->box.dimensions; }

bool carom_callbacks_are_given(const carom_state *state, carom_error *err) {
    const size_t count = state->callbacks.each.count;
    if (count == 0 || state->callbacks.each.items[count - 1].function) return true;
    carom_error_set(err, "the run had %zu force%s from a function before it was resumed; add the same again first",
                    count, count > 1 ? "s" : "");
    return false;
}

static carom_status call_one(carom_state *state, const carom_force_callback *force, carom_error *err) {
    carom_callback_round *round = &state->callbacks;
    carom_error_set(err, "a force's function has failed");
    round->calling = force;
    round->has_given = round->has_pairs = false;
    const carom_status status = force->function(round->simulation, force->context, err);
    round->calling = NULL;
    carom_device_enter(state->device);
    TRY(status);
    if (round->has_given) return CAROM_OK;
    return carom_fail(err, CAROM_FORCE_FAILED, "a force's function gave nothing; call carom_simulation_give_force");
}

static carom_status call_all(carom_state *state, carom_error *err) {
    carom_callback_round *round = &state->callbacks;
    if (!carom_callbacks_are_given(state, err)) return CAROM_FORCE_FAILED;
    carom_particle_order order;
    TRY(carom_particle_order_find(state, NEEDS_PLACES_ALONE, &order, err));
    round->count = order.count;
    const size_t bytes = ((size_t)order.count * (size_t)dimensions_of(state) + 1) * sizeof(double);
    TRY(carom_array_reserve(state->device, bytes, &round->forces, err));
    carom_clear(state->device, round->forces.data, bytes);
    round->energy = 0;
    round->lacks_virial = false;
    memset(round->virial, 0, sizeof round->virial);
    for (size_t k = 0; k < round->each.count; k++) TRY(call_one(state, &round->each.items[k], err));
    return CAROM_OK;
}

void carom_callbacks_fail(carom_callback_round *round, const carom_error *failure) {
    round->has_failed = true;
    round->is_told = false;
    round->failure = *failure;
}

bool carom_callbacks_call(carom_state *state) {
    carom_error failure;
    if (!state->callbacks.has_failed && call_all(state, &failure) != CAROM_OK)
        carom_callbacks_fail(&state->callbacks, &failure);
    return !state->callbacks.has_failed;
}

bool carom_callbacks_update(carom_state *state) {
    if (state->callbacks.each.count > 0) state->particles->call_back(state->particle_owner, false);
    return !state->callbacks.has_failed;
}

static carom_status add_forces(carom_state *state, const carom_tensor *forces, carom_error *err) {
    carom_callback_round *round = &state->callbacks;
    carom_device *dev = state->device;
    carom_conversion c = {.to = carom_tensor_of(CAROM_FLOAT64, 2, (int64_t[]){round->count, dimensions_of(state)}),
                          .from = *forces,
                          .adds = true,
                          .limit = DBL_MAX};
    TRY(carom_tensor_check(dev, forces, &c.to, "forces", err));
    c.to.data = round->forces.data;
    const carom_status status = carom_tensor_take(dev, c, &state->intake, err);
    if (status != CAROM_BAD_INPUT) return status;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "a force is NaN or infinite at time %g; look for a division by 0, or particles that overlap",
                      state->now.time);
}

/* Its symmetric part. */
static carom_status read_virial(carom_state *state, const carom_tensor *virial, double six[6], carom_error *err) {
    const int d = dimensions_of(state);
    double given[9], w[3][3] = {{0}};
    carom_tensor square = carom_tensor_of(CAROM_FLOAT64, 2, (int64_t[]){d, d});
    square.data = given;
    TRY(carom_tensor_check(state->device, virial, &square, "virial", err));
    TRY(carom_tensor_copy(state->device, &square, virial, err));
    for (int k = 0; k < d * d; k++) w[k / d][k % d] = given[k];
    for (int k = 0; k < 3; k++) six[k] = w[k][k];
    six[3] = (w[0][1] + w[1][0]) / 2;
    six[4] = (w[0][2] + w[2][0]) / 2;
    six[5] = (w[1][2] + w[2][1]) / 2;
    return CAROM_OK;
}

carom_status carom_callbacks_give(carom_state *state, const carom_tensor *forces, double energy,
                                  const carom_tensor *virial, carom_error *err) {
    carom_callback_round *round = &state->callbacks;
    if (!round->calling || round->has_given)
        return carom_fail(err, CAROM_BAD_INPUT, "no force is awaited; give one once, from within its function");
    double six[6] = {0};
    if (virial) TRY(read_virial(state, virial, six, err));
    bool is_finite = isfinite(energy);
    for (int k = 0; k < 6; k++) is_finite &= isfinite(six[k]) != 0;
    if (!is_finite)
        return carom_fail(err, CAROM_BAD_INPUT, "a force's %s is NaN or infinite at time %g; keep it finite",
                          isfinite(energy) ? "virial" : "energy", state->now.time);
    TRY(add_forces(state, forces, err));
    round->has_given = true;
    round->lacks_virial |= !virial && round->calling->conserves_momentum;
    round->energy += energy;
    for (int k = 0; k < 6; k++) round->virial[k] += six[k];
    return CAROM_OK;
}

carom_status carom_callbacks_list_pairs(carom_state *state, carom_error *err) {
    carom_callback_round *round = &state->callbacks;
    if (!round->calling || round->calling->cutoff == 0)
        return carom_fail(err, CAROM_BAD_INPUT, "only a force with a `cutoff` has pairs; add it with one");
    if (round->has_pairs) return CAROM_OK;
    carom_particle_order order;
    TRY(carom_particle_order_find(state, NEEDS_PLACES_ALONE, &order, err));
    const carom_pair_search search = {
        .cutoff = round->calling->cutoff, .indices = order.rows, .index_count = order.count};
    TRY(state->particles->list_pairs(state->particle_owner, search, &round->pairs, err));
    round->has_pairs = true;
    return CAROM_OK;
}

void carom_callbacks_archive(carom_callback_round *round, carom_archive *a) {
    if (!carom_archive_holds(a, "callbacks", round->each.count > 0)) return;
    int32_t count = (int32_t)round->each.count;
    ARCHIVE(a, "callbacks", count);
    for (int k = 0; k < count && a->status == CAROM_OK; k++) {
        char name[64];
        carom_force_callback force = a->is_loading ? (carom_force_callback){0} : round->each.items[k];
        ARCHIVE(a, carom_item_name(name, "callbacks", k, "cutoff"), force.cutoff);
        ARCHIVE(a, carom_item_name(name, "callbacks", k, "conserves_momentum"), force.conserves_momentum);
        if (a->is_loading) carom_archive_expect(a, APPEND(round->each, force), "list of callbacks");
    }
}

void carom_callbacks_destroy(carom_callback_round *round) {
    free(round->each.items);
    carom_array_destroy(&round->forces);
    carom_pair_list_destroy(&round->pairs);
}
