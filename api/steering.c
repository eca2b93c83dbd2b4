/* The functions of carom.h that change a simulation's keys and forces. */
#include "simulation/steering.h"
#include "api/entry.h"

carom_status carom_simulation_set(carom_simulation *simulation, const char *const *assignments, int count,
                                  carom_error *error) {
    REFUSE_NULL(simulation, error);
    if (count <= 0) return CAROM_OK;
    REFUSE_NULL(assignments, error);
    for (int k = 0; k < count; k++) REFUSE_NULL(assignments[k], error);
    TRY(carom_api_expect_between_steps(simulation, error));
    if (!carom_callbacks_are_given(&simulation->state, error)) return CAROM_BAD_INPUT;
    RETURN_WITHIN(simulation, error, carom_simulation_change(simulation, assignments, count, false, error));
}

static carom_status check_takes_force(carom_simulation *sim, const carom_force_callback *force, carom_error *err) {
    const carom_model *model = &sim->model;
    for (const carom_stage *stage = present_stage(&sim->state); stage < model->stages + model->stage_count; stage++)
        if (!stage->engine->takes_callbacks || stage->is_passive)
            return carom_fail(err, CAROM_BAD_INPUT,
                              "the stage '%s' has no particles that feel forces at each step; it runs `%s`, "
                              "so add the force once that has ended, or use `verlet`",
                              stage->name, stage->is_passive ? "tracer" : stage->engine->name);
    TRY(carom_simulation_enter_stage(sim, err));
    carom_particle_view view;
    TRY(sim->state.particles->view(sim->state.particle_owner, NEEDS_PLACES_ALONE, &view, err));
    const double longest = fmin(carom_box_narrowest_period(&sim->state.frame.box) / 2, LARGEST_IN_SCENE);
    if (force->cutoff >= 0 && force->cutoff <= longest) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "the cutoff is %g; give one from 0 to half the box's width, %g",
                      force->cutoff, longest);
}

/* Returns whether the functions have given their forces. */
static bool call_afresh(carom_state *state) {
    state->callbacks.has_failed = false;
    state->particles->call_back(state->particle_owner, true);
    return !state->callbacks.has_failed;
}

/* The engine closes its step with the forces that it has, which must be those of the earlier list. */
static carom_status adopt_list(carom_simulation *sim, carom_error *err) {
    carom_state *state = &sim->state;
    const bool had_failed = state->callbacks.has_failed;
    state->callbacks.has_failed = true;
    carom_status status = carom_recorder_wait(&sim->outputs.recorder, &state->failure);
    if (status == CAROM_OK) status = state->running->engine->reconfigure(state->running->memory, &state->failure);
    state->callbacks.has_failed = had_failed;
    return carom_simulation_settle(sim, status, err);
}

static carom_status tell_failure(carom_callback_round *round, carom_error *err) {
    round->is_told = true;
    return carom_fail(err, CAROM_FORCE_FAILED, "%s", round->failure.message);
}

/* The engine was loaded ready for it, so the run goes on with the same bits. */
static carom_status give_again(carom_state *state, const carom_force_callback *force, carom_error *err) {
    carom_force_callback *earlier = state->callbacks.each.items;
    while (earlier->function) earlier++;
    if (force->cutoff != earlier->cutoff || !force->conserves_momentum != !earlier->conserves_momentum)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "the run had a force with a cutoff of %g that %s momentum; add that again first",
                          earlier->cutoff, earlier->conserves_momentum ? "conserves" : "does not conserve");
    *earlier = *force;
    if (!carom_callbacks_are_given(state, NULL) || call_afresh(state)) return CAROM_OK;
    earlier->function = NULL;
    return tell_failure(&state->callbacks, err);
}

static carom_status add_force(carom_simulation *sim, const carom_force_callback *force, carom_error *err) {
    carom_state *state = &sim->state;
    carom_callback_round *round = &state->callbacks;
    TRY(carom_simulation_expect_going(sim, err));
    if (!carom_callbacks_are_given(state, NULL)) return give_again(state, force, err);
    TRY(check_takes_force(sim, force, err));
    carom_callbacks_update(state);
    if (!APPEND(round->each, *force)) return carom_out_of_memory(err);
    TRY(adopt_list(sim, err));
    if (call_afresh(state)) return carom_simulation_note_change(sim, "added a force", err);
    const carom_status status = tell_failure(round, err);
    round->each.count--;
    round->has_failed = false;
    TRY(adopt_list(sim, err));
    return status;
}

carom_status carom_simulation_add_force(carom_simulation *simulation, const carom_force_callback *force,
                                        carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(force, error);
    REFUSE_NULL(force->function, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    TRY(carom_api_expect_one_rank(simulation, error));
    RETURN_WITHIN(simulation, error, add_force(simulation, force, error));
}

static carom_status remove_force(carom_simulation *sim, const void *context, carom_error *err) {
    carom_callback_round *round = &sim->state.callbacks;
    TRY(carom_simulation_expect_going(sim, err));
    if (!carom_callbacks_are_given(&sim->state, err)) return CAROM_BAD_INPUT;
    size_t index = 0;
    while (index < round->each.count && round->each.items[index].context != context) index++;
    if (index == round->each.count)
        return carom_fail(err, CAROM_BAD_INPUT, "the run has no such force; give one that was added");
    TRY(carom_simulation_enter_stage(sim, err));
    carom_callbacks_update(&sim->state);
    round->each.count--;
    for (size_t k = index; k < round->each.count; k++) round->each.items[k] = round->each.items[k + 1];
    TRY(adopt_list(sim, err));
    TRY(carom_simulation_note_change(sim, "removed a force", err));
    call_afresh(&sim->state);
    return CAROM_OK;
}

carom_status carom_simulation_remove_force(carom_simulation *simulation, const void *context, carom_error *error) {
    REFUSE_NULL(simulation, error);
    TRY(carom_api_expect_between_steps(simulation, error));
    RETURN_WITHIN(simulation, error, remove_force(simulation, context, error));
}

carom_status carom_simulation_give_force(carom_simulation *simulation, const carom_tensor *forces, double energy,
                                         const carom_tensor *virial, carom_error *error) {
    REFUSE_NULL(simulation, error);
    REFUSE_NULL(forces, error);
    RETURN_WITHIN(simulation, error, carom_callbacks_give(&simulation->state, forces, energy, virial, error));
}
