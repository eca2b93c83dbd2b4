/* forces/runtime/loads.h: what the kernels of compiled forces share. */
#pragma once

#include "forces/formulas.h"
#include "formula/runtime/random.h"

#define FORCE_FUNCTION(name)                                                                                     \
    name(MAY_BE_UNUSED const double *constants, MAY_BE_UNUSED int form, MAY_BE_UNUSED const lane_stream *stream, \
         MAY_BE_UNUSED const number *in, number *out)

/* A GPU's thread takes one particle, and a call on the CPU takes them all, so many at a time. */
#ifdef __CUDACC__
#define EACH_PARTICLE(i, job, thread, width) \
    for (int i = (job)->begin + (thread); i < (job)->end && (job)->formulas.moment->is_due; i = (job)->end)
#else
#define EACH_PARTICLE(i, job, thread, width) \
    for (int i = (job)->begin + 0 * (thread); (i) < (job)->end; (i) += (width)) /* NOLINT(*-macro-parentheses) */
#endif

CAROM_INLINE bool uses_input(int slot) { return USED_INPUTS >> slot & 1; }

CAROM_INLINE const double *constants_at(const carom_formulas *f, int64_t step) {
    return f->constants + step % SETPOINT_STEPS * f->constant_count;
}

CAROM_INLINE void add_load(const carom_formula_job *job, int i, const carom_force_sum *net) {
    real *force = job->force + (size_t)(i - job->begin) * (size_t)job->force_stride;
    for (int axis = 0; axis < 3; axis++) force[axis] += vec3_along(net->force, axis);
    if (!job->energy) return;
    real *energy = job->energy + (size_t)(i - job->begin) * (size_t)job->energy_stride;
    energy[0] += net->energy;
    for (int k = 0; k < 6; k++) energy[1 + k] += net->virial[k];
}
