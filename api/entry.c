#include "api/entry.h"

locale_t carom_api_enter(carom_simulation *sim) {
    if (sim) carom_device_enter(&sim->device);
    /* Until a resumed run has its functions again, there are no last forces to fall back on. */
    if (sim && !carom_callbacks_are_given(&sim->state, NULL)) sim->state.callbacks.has_failed = false;
    return plain_locale_enter();
}

carom_status carom_api_leave(carom_simulation *sim, locale_t callers, carom_status status, carom_error *err) {
    plain_locale_leave(callers);
    carom_callback_round *round = sim ? &sim->state.callbacks : NULL;
    if (status != CAROM_OK || !round || !round->has_failed || round->is_told) return status;
    round->is_told = true;
    return carom_fail(err, CAROM_FORCE_FAILED, "%s", round->failure.message);
}

carom_status carom_api_expect_between_steps(const carom_simulation *sim, carom_error *err) {
    if (!sim->state.callbacks.calling) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "a force's function can only read the particles, the pairs and the box; do this between steps");
}

carom_status carom_api_expect_one_rank(const carom_simulation *sim, carom_error *err) {
    return sim->device.ranks
               ? carom_fail(err, CAROM_BAD_INPUT, "this needs the whole run on one rank; open it without `ranks`")
               : CAROM_OK;
}
