/* ensemble/runtime/error_control.h: steps whose length holds the error to the tolerance (Hairer, Norsett and Wanner,
 * Solving Ordinary Differential Equations I, section II.4). A step that passes the target is not kept: it is
 * interpolated, and taken again by the next launch, so no output changes a member's course.
 * A method defines `workings`, with its `length`, its `change`, its new `y` and its stages `k`; and try_step, error_of,
 * fit_step and step_root. */
#pragma once

#include "ensemble/runtime/step_limits.h"
#include "ensemble/runtime/watch.h"

enum { REFILL_COST = 3 };

/* Within 2%: the bits of a number are nearly its logarithm, and one step of Newton's follows. */
CAROM_INLINE number rough_inverse(number x) {
    const number guess = number_of_bits(2 * bits_of_number(N(1)) - bits_of_number(x));
    return guess * (2 - x * guess);
}

/* Without the scale, a variable in small units would be all error. Tangent vectors have a length of 1. */
CAROM_INLINE number allowed_error(const members *m, int i, number size) {
    const number scale = i < VARIABLES ? m->scale[i % VARIABLES] : N(1);
    return (scalar)m->job->absolute_tolerance * scale + (scalar)m->job->tolerance * size;
}

/* A variable that is far below the others may be only their rounding, which no step can follow. */
CAROM_INLINE void raise_scales(members *m, bool is_first) {
    truth has_grown = spread_truth(is_first);
    EACH (i, VARIABLES) has_grown |= least(N(1), magnitude(m->y[i])) > m->scale[i];
    if (!any_lane(has_grown)) return;
    number largest = N(0);
    EACH (i, VARIABLES) m->scale[i] = least(N(1), greatest(m->scale[i], magnitude(m->y[i])));
    EACH (i, VARIABLES) largest = greatest(largest, m->scale[i]);
    const number lowest = largest * (scalar)m->job->least_scale;
    EACH (i, VARIABLES) m->scale[i] = greatest(m->scale[i], lowest);
}

/* The mean square of the errors, over what is allowed. */
CAROM_INLINE number error_norm(const members *m, const workings *w) {
    number sum = N(0);
    EACH (i, SIZE) {
        const number size = greatest(magnitude(m->y[i]), magnitude(w->y[i]));
        const number share = error_of(w, i) * rough_inverse(allowed_error(m, i, size));
        sum += share * share;
    }
    return sum * (scalar)(1.0 / SIZE);
}

/* Across a jump of the rates, the method's estimate can be a hundred times too small. */
CAROM_INLINE number jump_norm(const members *m, const workings *w, const interpolant *p) {
    number sum = N(0);
    EACH (i, VARIABLES) {
        const number size = greatest(magnitude(m->y[i]), magnitude(w->y[i]));
        const number share = (2 * p->c[1][i] + p->c[2][i]) * rough_inverse(8 * allowed_error(m, i, size));
        sum += share * share;
    }
    return sum * (scalar)(1.0 / VARIABLES);
}

/* A norm that is not a number has large bits, and so shortens the step. */
CAROM_INLINE number step_factor(number norm) {
    const number_bits one = bits_of_number(N(1));
    const number root = number_of_bits(one + step_root(one) - step_root(bits_of_number(magnitude(norm))));
    return least(N(10), greatest(N(0.2), (scalar)0.85 * root));
}

/* Nor can a step follow a variable more finely than it changes in the least time that the clock resolves. */
CAROM_INLINE void raise_scales_to_clock(members *m) {
    EACH (i, VARIABLES) {
        const number blur = magnitude(m->slope[i]) * clock_resolution(m) / (scalar)m->job->absolute_tolerance;
        m->scale[i] = pick(blur > m->scale[i], least(N(1), blur), m->scale[i]);
    }
}

/* The first step changes no variable by much more than a hundredth of the largest, each over its allowed error. */
CAROM_INLINE void method_restart(members *m, workings *w) {
    (void)w;
    number given = N(0);
    EACH (i, VARIABLES) given = greatest(given, magnitude(m->y[i]));
    EACH (i, VARIABLES) m->scale[i] = pick(given > 0, N(IS_COMPENSATED ? 1e-20 : 1e-100), N(1e-12));
    EACH (i, VARIABLES) m->scale[i] = m->job->scales_tolerance ? m->scale[i] : N(1);
    EVALUATE(rates, m, m->y, m->time.high, m->y, m->slope);
    raise_scales_to_clock(m);
    raise_scales(m, true);
    number size = N(1), speed = N(0);
    EACH (i, SIZE) {
        const number allowed = allowed_error(m, i, magnitude(m->y[i]));
        size = greatest(size, magnitude(m->y[i]) / allowed);
        speed = greatest(speed, magnitude(m->slope[i]) / allowed);
    }
    m->step = first_step(m, least(N(m->job->longest_step), size / (100 * speed)));
}

CAROM_INLINE void method_prepare(const members *m, const workings *w, int thread) {
    (void)m;
    (void)w;
    (void)thread;
}

CAROM_INLINE verdict watch_step(const members *m, const interpolant *p) {
    samples s;
    number y[SIZE], more[2 * VARIABLES];
    EACH (sample, WATCHED ? SAMPLES : 0) {
        interpolate(m, p, N(sample_place(sample)), y);
        EACH (i, VARIABLES) more[i] = interpolated_rate(p, sample_place(sample), i);
        EACH (i, VARIABLES) more[VARIABLES + i] = allowed_error(m, i, magnitude(y[i]));
        EVALUATE(watch, m, y, sum_plus(m->time, sample_place(sample) * p->length), more, s.of[sample]);
    }
    return judge_step(m, &s, p->length);
}

/* Where the equations end at the stop, as a root's do at 0, a member comes no nearer than its tolerance. */
CAROM_INLINE void stop_if_near(truth lanes, members *m) {
    if (!any_lane(lanes)) return;
    number y[SIZE], distance;
    EVALUATE(rates, m, m->y, m->time.high, m->y, y);
    EACH (i, SIZE)
        y[i] = m->y[i] + (number_less(N(0), y[i]) - number_less(y[i], N(0))) * allowed_error(m, i, magnitude(m->y[i]));
    end_where(lanes & stop_holds(m, y, m->time.high, &distance), m, MEMBER_STOPPED);
}

CAROM_INLINE truth method_step(members *m, workings *w, truth busy) {
    const number left = time_left(m);
    const truth was_busy = busy;
    busy = lanes_to_step(busy, m, left, MEMBER_BLEW_UP);
    if (STOPS) stop_if_near(was_busy & (m->status == (scalar)MEMBER_BLEW_UP), m);
    /* Idle lanes try their last step again, so that `w` still holds it when they are stored. */
    const step_span span = choose_span((m->index >= 0) & is_running(m), m);
    try_step(m, span.length, w);
    interpolant p;
    if (STOPS || WATCHED) fit_step(m, w, &p);
    const verdict v = watch_step(m, &p);
    number norm = error_norm(m, w);
    if (RATE_JUMPS) norm = pick(v.rates_jump, greatest(norm, jump_norm(m, w, &p)), norm);
    number factor = step_factor(norm);
    truth is_good = norm <= 1;
    if (WATCHED) {
        const truth is_pinned = v.is_pinned & is_finite(norm);
        is_good = (is_good & (v.roughness <= 1)) | is_pinned;
        factor = pick(is_pinned, N(2), least(factor, greatest(N(0.2), (scalar)0.8 / number_sqrt(v.roughness))));
    }
    is_good |= span.is_negligible;
    if (STOPS) {
        const truth stops = stop_within(busy & is_good, m, &p, w->y, left);
        m->steps += stops & 1;
        busy &= is_not(stops);
    }
    busy &= is_not(is_good & (span.advance > left));
    const truth moves = busy & is_good;
    accept_where(moves, m, w->change);
    raise_scales(m, false);
    EACH (i, KEEPS_SLOPE ? SIZE : 0) m->slope[i] = pick(moves, w->k[STAGES - 1][i], m->slope[i]);
    add_where(moves, &m->time, span.advance);
    m->step = pick(busy & is_not(span.is_cut & is_good), span.length * factor, m->step);
    m->steps += busy & 1;
    return busy;
}

CAROM_INLINE void method_present(const members *m, const workings *w, truth lanes, number *y) {
    const number left = time_left(m);
    interpolant p;
    number within[SIZE];
    fit_step(m, w, &p);
    interpolate(m, &p, least(N(1), left / w->length), within);
    EACH (i, SIZE) y[i] = pick(lanes & (left > 0) & is_not(is_stuck(m)), within[i], y[i]);
}
