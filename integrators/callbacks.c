/* From a program's functions to the loads of time-stepped particles. */
#include "integrators/engine.h"

static bool accepts_virial(carom_state *state, const carom_md *md) {
    carom_error failure;
    if (!state->callbacks.lacks_virial) return true;
    if (!md->def.barostat.is_on) {
        carom_model_warn(state->model, (carom_place){.file = "a force's function"},
                         "it acts between particles and gives no virial, so the pressure leaves it out");
        return true;
    }
    carom_error_set(&failure, "a barostat needs the virial of a force between particles; give it with the energy");
    carom_callbacks_fail(&state->callbacks, &failure);
    return false;
}

static bool call(void *context) {
    const carom_md_run *run = context;
    carom_state *state = run->state;
    if (!carom_callbacks_call(state) || !accepts_virial(state, run->md)) return false;
    const carom_callback_round *round = &state->callbacks;
    const carom_callbacks *loads = &run->md->step.forces.callbacks;
    const double share = 1 / fmax(1, round->count);
    carom_callback_shares shares = {.energy = share * round->energy};
    for (int k = 0; k < 6; k++) shares.virial[k] = share * round->virial[k];
    carom_copy(state->device, loads->shares, &shares, sizeof shares);
    carom_copy(state->device, loads->forces, round->forces.data,
               (size_t)round->count * (size_t)loads->dimensions * sizeof *loads->forces);
    if (loads->rows)
        carom_copy(state->device, loads->rows, state->rows.data,
                   (size_t)run->md->step.particles.total * sizeof *loads->rows);
    return true;
}

carom_callback_set carom_md_callbacks(carom_md_run *run) {
    const carom_callback_round *round = &run->state->callbacks;
    carom_callback_set set = {.call = round->each.count > 0 ? call : NULL, .context = run};
    for (size_t k = 0; k < round->each.count; k++) {
        set.cutoff = fmax(set.cutoff, round->each.items[k].cutoff);
        set.is_outside |= !round->each.items[k].conserves_momentum;
    }
    return set;
}
