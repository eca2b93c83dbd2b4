/* lattice/case/forcing.h: how the formulas that drive a fluid change in the course of a stage, which begins at the time
 * `start`. A level is an inflow's ramp or an open face's pressure. */
#pragma once

#include "lattice/keys/settings.h"

typedef double carom_scalar_span[2]; /* the lowest and the highest */

/* A formula as time passes, with the other variables held. */
typedef struct {
    const carom_formula *formula;
    double values[FLUID_VARIABLES];
} carom_signal;

static inline carom_signal signal_of(const carom_formula *formula) { return (carom_signal){.formula = formula}; }

/* From 0 to 1. For each `axis`, up to FLUID_VARIABLES, the samples spread evenly and with no period. */
static inline double spread_share(int sample, int axis) {
    static const int PRIMES[FLUID_VARIABLES] = {2,  3,  5,  7,  11, 13, 17, 19, 23, 29, 31,
                                                37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79};
    return fmod(sample * sqrt(PRIMES[axis]), 1);
}

/* The variables at one of the points that sample a stage's box, its time, and these spans of the scalars, whose ends
 * come up often. */
carom_signal carom_sample_point(const carom_model *model, const carom_stage *stage, double start,
                                const carom_scalar_span *spans, int sample);

/* The angular frequency of a sine that changes as much, for its range. A level that only rises or only falls starts the
 * flow, and counts only in the second half of a stage with a `time`, whose step Carom chooses. */
double carom_level_pace(carom_signal level, const carom_stage *stage, double start);
/* Whether it goes to and fro, and does not only rise or fall. */
bool carom_level_pulsates(carom_signal level, const carom_stage *stage, double start);

/* A level, sampled finely enough to show a short pulse. */
typedef struct {
    double low, high; /* infinite, and the wrong way round, if it is constant */
    double pace;      /* the angular frequency of a sine whose half wave is as brief as its sharpest pulse */
} carom_pulses;
carom_pulses carom_level_pulses(carom_signal level, const carom_stage *stage, double start);
/* Whether most of a level's change is faster than the time that sound takes to cross the box. */
bool carom_level_is_sound(const carom_formula *level, const carom_stage *stage, double start, double crossing);
/* The largest share of its size by which any drive changes between a time in the stage and the end. */
double carom_drives_change(const carom_model *model, const carom_stage *stage, const carom_scalar_span *spans,
                           double start, double from);
/* The same for those that act on the flow, and not only on the scalars. */
double carom_flow_drives_change(const carom_model *model, const carom_stage *stage, const carom_scalar_span *spans,
                                double start, double from);
