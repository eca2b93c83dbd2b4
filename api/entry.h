/* api/entry.h: what the functions of carom.h do as they begin and end. */
#pragma once

#include "core/arguments.h"
#include "core/plain_locale.h"
#include "simulation/simulation.h"

/* The caller may have chosen a locale with a decimal comma, or another GPU. The simulation may be NULL. */
locale_t carom_api_enter(carom_simulation *sim);
/* Also tells, once, of a callback that has failed. */
carom_status carom_api_leave(carom_simulation *sim, locale_t callers, carom_status status, carom_error *err);
/* Refuses a call from within a force's function, when the engine is in the middle of a step. */
carom_status carom_api_expect_between_steps(const carom_simulation *sim, carom_error *err);
carom_status carom_api_expect_one_rank(const carom_simulation *sim, carom_error *err);

/* Returns what `call` does, which is made between the first two. */
#define RETURN_WITHIN(sim, error, call)                        \
    do {                                                       \
        const locale_t callers_ = carom_api_enter(sim);        \
        const carom_status status_ = (call);                   \
        return carom_api_leave(sim, callers_, status_, error); \
    } while (0)
