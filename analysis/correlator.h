/* analysis/correlator.h: the time correlation of evenly spaced values with themselves, by the multiple-tau method.
 * Level l correlates the means of blocks of 2^l values, so the work for a value is constant, and the lags reach as far
 * as the run. Level 0 gives the lags below CORRELATOR_POINTS exactly, and each later one the upper half of its own. */
#pragma once

#include "core/portable.h"

enum { CORRELATOR_POINTS = 32, CORRELATOR_LEVELS = 36 };
enum { CORRELATOR_LAGS = (CORRELATOR_LEVELS + 1) * CORRELATOR_POINTS / 2 };

/* A zeroed one is a valid start. It holds only doubles, and is archived as such. */
typedef struct {
    double chain; /* the values since the last gap */
    double recent[CORRELATOR_LEVELS][CORRELATOR_POINTS];
    struct {
        double pairs, products, earlier, later;
    } sums[CORRELATOR_LAGS];
} carom_correlator;

void carom_correlator_add(carom_correlator *c, double value);
/* The next value is paired with no earlier one. */
static inline void correlator_break(carom_correlator *c) { c->chain = 0; }
/* In spacings of the values. The lags rise with their index. */
double carom_correlator_lag(int index);
/* The mean product, less that of the means if asked. The lag must have pairs. */
double carom_correlator_value(const carom_correlator *c, int index, bool subtracts_mean);
