/* ensemble/runtime/gillespie.h: the direct method (Gillespie, J. Phys. Chem. 81, 2340, 1977). An event that falls past
 * the target is not kept, and the next launch draws the same one, so no output changes a member's course.
 * Before it come `network`; network_prepare; network_total, the sum of the propensities at a time, which is not a
 * number if one is negative; and network_react, which fires the first reaction whose running sum reaches a level. */
#pragma once

#include "ensemble/runtime/step_limits.h"
#include "ensemble/runtime/watch.h"

/* Single precision needs only half a draw for an event. */
enum { KEEPS_SLOPE = false, EVENTS_A_DRAW = IS_COMPENSATED && !IS_TIMED ? 2 : 1 };

typedef struct {
    network net;
    whole draw; /* counted apart from the steps, so that the next need not wait for this event */
} workings;

/* Exponential, with a mean of 1. */
CAROM_INLINE number exposure_of(number uniform) {
#if defined(__CUDACC__) && !defined(LANES_OF_DOUBLE)
    return fabsf(__logf(uniform));
#else
    return magnitude(number_log(uniform));
#endif
}

CAROM_INLINE number wait_for(number exposure, number total) {
#if defined(__CUDACC__) && !defined(LANES_OF_DOUBLE)
    return __fdividef(exposure, total);
#else
    return exposure / total;
#endif
}

CAROM_INLINE void check_counts(truth lanes, members *m) {
    EACH (i, VARIABLES) {
        const number count = m->y[i];
        const truth is_exact = (count >= 0) & (count < 2 / SCALAR_EPSILON) & (count == number_floor(count));
        end_where(lanes & spread_truth(m->job->links[i]) & is_not(is_exact), m, MEMBER_FAULTED);
    }
}

CAROM_INLINE truth take_event(members *m, network *net, truth busy, number for_wait, number for_choice) {
    const number total = network_total(m, net, m->time.high), wait = wait_for(exposure_of(for_wait), total);
    const truth is_sound = total <= SCALAR_MAX;
    end_where(busy & is_not(is_sound), m, MEMBER_FAULTED);
    busy &= is_sound & (wait <= time_left(m));
    network_react(m, net, busy, for_choice * total);
    add_where(busy, &m->time, wait);
    m->steps += busy & 1;
    return STOPS ? busy & is_not(stop_if_due(busy, m)) : busy;
}

/* The share of a step at which the integral of the parabola through three totals reaches `wanted` times the step. */
CAROM_INLINE number share_at_exposure(const number total[3], number wanted) {
    const number a = total[0], c = 2 * (total[0] - 2 * total[1] + total[2]), b = total[2] - total[0] - c;
    number s = least(N(1), 2 * wanted / (a + number_sqrt(greatest(N(0), a * a + 2 * wanted * (b + c)))));
    for (int round = 0; round < 2; round++) {
        const number excess = s * (a + s * (b / 2 + s * c / 3)) - wanted;
        s = least(N(1), greatest(s / 2, s - excess / (a + s * (b + s * c))));
    }
    return s;
}

CAROM_INLINE truth is_short_enough(const members *m, number length) {
    samples s;
    EACH (sample, SAMPLES)
        EVALUATE(watch, m, m->y, sum_plus(m->time, sample_place(sample) * length), m->y, s.of[sample]);
    return judge_step(m, &s, length).roughness <= 1;
}

/* Propensities that change with time are integrated by Simpson's rule, in steps over which the total is nearly
 * straight. Waiting has no memory, so each step draws afresh. */
CAROM_INLINE truth take_timed_step(members *m, network *net, truth busy, number for_wait, number for_choice) {
    const number left = time_left(m), exposure = exposure_of(for_wait);
    busy = lanes_to_step(busy, m, left, MEMBER_FAULTED);
    const step_span span = choose_span(busy, m);
    const number h = span.length;
    number total[3];
    for (int k = 0; k < 3; k++) total[k] = network_total(m, net, sum_plus(m->time, h * (scalar)k / 2));
    end_where(busy & is_not(total[0] <= SCALAR_MAX), m, MEMBER_FAULTED);
    const number integral = h * (total[0] + 4 * total[1] + total[2]) / 6;
    const number bend = h * magnitude(total[0] - 2 * total[1] + total[2]);
    const number allowed = (scalar)3e-4 * integral + (scalar)1e-7;
    const truth is_good = ((bend <= allowed) & is_finite(integral) & is_short_enough(m, h)) | span.is_negligible;
    const truth is_due = is_good & (exposure < integral);
    const number wait = pick(is_due, h * share_at_exposure(total, exposure / h), span.advance);
    busy &= is_running(m) & is_not(is_good & (wait > left));
    add_where(busy & is_good, &m->time, wait);
    const number at_event = network_total(m, net, m->time.high);
    network_react(m, net, busy & is_due & (at_event > 0), for_choice * at_event);
    const number next = pick(is_good, pick(8 * bend <= allowed, 2 * h, h), h / 2);
    m->step = pick(busy & is_not(span.is_cut & is_good), next, m->step);
    m->steps += busy & 1;
    return STOPS ? busy & is_not(stop_if_due(busy & is_good, m)) : busy;
}

/* The first timed step is short, lest it span whole periods of a propensity, and take that for a constant. */
CAROM_INLINE void method_restart(members *m, const workings *w) {
    (void)w;
    m->step = first_step(m, N(m->job->longest_step * 0x1p-16));
    check_counts(is_running(m), m);
}

CAROM_INLINE void method_prepare(members *m, workings *w, int thread) {
    w->draw = EVENTS_A_DRAW == 2 ? m->steps >> 1 : m->steps;
    network_prepare(m, &w->net, thread);
}

CAROM_INLINE truth method_step(members *m, workings *w, truth busy) {
    key_draws(m, w->draw);
    w->draw += 1;
    const lane_bits bits = lane_draw(&m->in.stream, OWN_DRAW);
    const number for_wait = positive_uniform(bits.word[0], bits.word[2]);
    const number for_choice = positive_uniform(bits.word[1], bits.word[3]);
    if (IS_TIMED) return take_timed_step(m, &w->net, busy, for_wait, for_choice);
    const truth is_halfway = busy & ((m->steps & (EVENTS_A_DRAW - 1)) != 0), begins = busy & is_not(is_halfway);
    const truth is_spent = begins & (m->steps >= m->job->max_steps);
    end_where(is_spent, m, MEMBER_OUT_OF_STEPS);
    busy = is_halfway | take_event(m, &w->net, begins & is_not(is_spent), for_wait, for_choice);
    if (EVENTS_A_DRAW == 1) return busy;
    return take_event(m, &w->net, busy, positive_uniform(bits.word[2], bits.word[0]),
                      positive_uniform(bits.word[3], bits.word[1]));
}

CAROM_INLINE void method_present(members *m, const workings *w, truth lanes, const number *y) {
    (void)w;
    (void)y;
    check_counts(lanes, m);
}
