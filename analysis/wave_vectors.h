/* analysis/wave_vectors.h: choosing wave vectors that fit a box. Each has a whole number of waves along every periodic
 * edge, and none along the others. Of a vector and its opposite, which say the same, only one is taken. */
#pragma once

#include "core/dynarray.h"
#include "core/error.h"
#include "core/periodic.h"

typedef struct {
    int32_t waves[3];
} carom_wave_vector;

typedef DYNARRAY(carom_wave_vector) carom_wave_vectors;

CAROM_BEGIN_C
/* Replaces the list by at most `most` that are shorter than `q_max`. Shells of equal width share that number: one that
 * has few vectors gives them all, and the others give as many each, spread over the directions. */
carom_status carom_wave_vectors_choose(const carom_periodic_box *pbc, double q_max, int shells, int most,
                                       carom_wave_vectors *chosen, carom_error *err);
double carom_wave_vector_length(const carom_periodic_box *pbc, carom_wave_vector vector);
/* The least length that one can have; infinite if no axis is periodic. */
double carom_wave_vectors_shortest(const carom_periodic_box *pbc);
CAROM_END_C
