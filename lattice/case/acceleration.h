/* lattice/case/acceleration.h: a fast way to the steady state, by Nesterov's momentum with adaptive restarts
 * (O'Donoghue and Candès, Found. Comput. Math. 15, 715). After each round of steps the fields move on by a share of
 * their change since the round before. Modes that decay slowly then take about the square root of their time. No mode
 * that grows is made to decay, so an unstable flow is never held steady. Modes that still ring after a round are
 * amplified, so the rounds are doubled whenever that shows; an unsteady flow is soon stepped plainly. */
#pragma once

#include "lattice/keys/settings.h"

/* A field's sketch, with its mean. */
typedef struct {
    double values[SKETCH_BUCKETS + 1];
} carom_sketch_vector;

enum { MAX_SKETCHED_FIELDS = 2 + MAX_SCALARS };

/* A zeroed one has seen nothing. It holds only doubles, and is archived as those. */
typedef struct {
    double doublings, tests_waited; /* a round has two to the power of the former tests */
    double rounds, rounds_since_restart;
    double least_residual; /* since the restart */
    double share;          /* of the last extrapolation */
    struct {
        carom_sketch_vector last, change, at_restart; /* the first two before the last extrapolation */
    } fields[MAX_SKETCHED_FIELDS];
} carom_momentum;

bool carom_stage_may_extrapolate(const carom_model *model, const carom_stage *stage);
/* Call it at each test with the fields' sketches, and 1 over each one's size, or 0 to leave it out. Returns false
 * within a round, and otherwise sets `share`. */
bool carom_momentum_update(carom_momentum *momentum, const carom_sketch *sketches, const double *scales, int fields);
