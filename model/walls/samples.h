/* model/walls/samples.h: sampling the motion that a stage gives a wall. */
#pragma once

#include "geometry/sliding.h"
#include "model/walls/displacement.h"

enum { SAMPLED_TIMES = 16 };

/* At one of some moments of a stage, which are uneven so as not to fall in step with an oscillation. */
static inline dvec wall_vector_at(const carom_formula formulas[3], const carom_stage_time *time, int moment) {
    const double elapsed = time->stage->duration * (1 - fmod(moment * 0.6180339887498949, 1));
    const double times[2] = {time->start.time + elapsed, elapsed};
    double values[3];
    for (int k = 0; k < 3; k++) values[k] = carom_formula_evaluate(&formulas[k], times);
    return dvec_from(values);
}

static inline bool motions_are_parallel(carom_sliding a, carom_sliding b) {
    const double ab = dvec_dot(a.velocity, b.velocity) + dvec_dot(a.spin, b.spin);
    const double aa = dvec_dot(a.velocity, a.velocity) + dvec_dot(a.spin, a.spin);
    const double bb = dvec_dot(b.velocity, b.velocity) + dvec_dot(b.spin, b.spin);
    return aa == 0 || (bb > 0 && ab * ab > (1 - 1e-12) * aa * bb);
}
