/* core/particles/step_turns.cuh: how the kernels of a batch's steps read the clock and hand it on. */
#pragma once

#include "core/device/launch.cuh"
#include "core/particles/step_control.h"

CAROM_INLINE carom_tick tick_of_turn(const carom_clock *clock, int turn) {
    return turn == 0 ? clock_after_rebuild(clock) : clock->tick[turn & 1];
}

/* Says whether there is work at this turn. */
CAROM_INLINE bool is_due_at_turn(const carom_clock *clock, int turn, int64_t *step) {
    const carom_tick tick = turn == OBSERVING ? clock->tick[0] : tick_of_turn(clock, turn);
    *step = tick.step;
    return turn == OBSERVING || clock_wants_step(clock, tick);
}

/* The same for the last kernel of a step, which hands the clock on to the next turn. */
CAROM_INLINE bool take_turn(carom_clock *clock, int turn, int64_t *step) {
    carom_tick tick = tick_of_turn(clock, turn);
    const bool is_due = clock_wants_step(clock, tick);
    *step = tick.step;
    tick.step += is_due;
    if (thread_index() == 0) clock->tick[~turn & 1] = tick;
    return is_due;
}
