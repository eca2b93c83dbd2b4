/* ensemble/runtime/step_limits.h: what bounds a step whose length a method chooses. */
#pragma once

#include "ensemble/runtime/members.h"

CAROM_INLINE number clock_resolution(const members *m) {
    return (IS_COMPENSATED ? (scalar)1e-12 : 4 * SCALAR_EPSILON) * m->time.high;
}

CAROM_INLINE truth is_stuck(const members *m) { return m->step < clock_resolution(m) + 1024 * SCALAR_TINY; }

/* A first step is a guess. After a change within a stage, too short a one would be stuck before it was tried. */
CAROM_INLINE number first_step(const members *m, number guess) {
    const number shortest = 16 * clock_resolution(m);
    return pick(guess < shortest, shortest, guess);
}

/* The busy lanes that have a step to take. One that is stuck just at the target has reached it, as where the equations
 * hold no further. */
CAROM_INLINE truth lanes_to_step(truth busy, members *m, number left, carom_member_status if_stuck) {
    busy &= left > 0;
    const truth stuck = busy & is_stuck(m), is_spent = busy & (m->steps >= m->job->max_steps);
    end_where(is_spent, m, MEMBER_OUT_OF_STEPS);
    end_where(stuck & (left > 64 * SCALAR_EPSILON * m->time.high), m, if_stuck);
    return busy & is_not(stuck | is_spent);
}

/* A step ends just before a switch, and the clock then goes on to just after it. */
typedef struct {
    number length, advance;
    truth is_cut, is_negligible;
} step_span;

CAROM_INLINE truth switches_within(const members *m, const number *now, number length) {
    number later[ROOM_FOR(SWITCHES)];
    truth differs = spread_truth(false);
    EVALUATE(switches, m, m->y, sum_plus(m->time, length), m->y, later);
    EACH (k, SWITCHES) differs |= later[k] != now[k];
    return differs;
}

/* No estimate of the error sees a pulse that falls between the stages, so switches in time are found by bisection. */
CAROM_INLINE step_span choose_span(truth busy, const members *m) {
    enum { ROUNDS = 64 };
    const number wanted = least(N(m->job->longest_step), m->step);
    step_span span = {wanted, wanted, spread_truth(false), spread_truth(false)};
    if (SWITCHES == 0) return span;
    number now[ROOM_FOR(SWITCHES)], low = N(0);
    EVALUATE(switches, m, m->y, sum_plus(m->time, low), m->y, now);
    span.is_cut = busy & switches_within(m, now, wanted);
    truth narrows = span.is_cut;
    for (int round = 0; round < ROUNDS && any_lane(narrows); round++) {
        const number middle = (low + span.advance) / 2;
        const truth is_past = switches_within(m, now, middle);
        span.advance = pick(narrows & is_past, middle, span.advance);
        low = pick(narrows & is_not(is_past), middle, low);
        narrows &= span.advance - low > SCALAR_EPSILON * (m->in.start + m->time.high + span.advance);
    }
    span.is_negligible = span.is_cut & (low <= 4 * (span.advance - low));
    span.length = pick(span.is_cut & is_not(span.is_negligible), low, span.advance);
    return span;
}
