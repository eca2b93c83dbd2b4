#include "analysis/correlator.h"

enum { HALF = CORRELATOR_POINTS / 2 };

static void add_block(carom_correlator *c, int level, int64_t number, double mean) {
    double *recent = c->recent[level];
    recent[number % CORRELATOR_POINTS] = mean;
    for (int apart = level == 0 ? 0 : HALF; apart < CORRELATOR_POINTS && apart <= number; apart++) {
        const double earlier = recent[(number - apart) % CORRELATOR_POINTS];
        const int index = level * HALF + apart;
        c->sums[index].pairs++;
        c->sums[index].products += earlier * mean;
        c->sums[index].earlier += earlier;
        c->sums[index].later += mean;
    }
}

void carom_correlator_add(carom_correlator *c, double value) {
    int64_t number = (int64_t)c->chain++;
    for (int level = 0; level < CORRELATOR_LEVELS; level++, number /= 2) {
        add_block(c, level, number, value);
        if (number % 2 == 0) return;
        value = (c->recent[level][(number - 1) % CORRELATOR_POINTS] + value) / 2;
    }
}

double carom_correlator_lag(int index) { return index < HALF ? index : ldexp(HALF + index % HALF, index / HALF - 1); }

double carom_correlator_value(const carom_correlator *c, int index, bool subtracts_mean) {
    const double pairs = c->sums[index].pairs, product = c->sums[index].products / pairs;
    return subtracts_mean ? product - c->sums[index].earlier / pairs * (c->sums[index].later / pairs) : product;
}
