/* grid/runtime/example_potential.h: the form of what grid/source.c writes in its place. Here a condensate in a trap. */
#pragma once

#define DIMENSIONS 2
#define SLOTS 2
#define IS_IMAGINARY 0

/* For kinetic_pass.cu alone. */
#define AXIS 0
#define LOG_LENGTH 8
#define LINES 16
#define TAKES_POTENTIAL 1

#include "formula/runtime/functions.h"

/* Of each wave function, over hbar. */
CAROM_INLINE void potentials(const number *y, const number *place, MAY_BE_UNUSED const scalar *t,
                             const scalar *constants, number *out) {
    out[0] = place[0] * place[0] + place[1] * place[1] + constants[0] * (y[0] * y[0] + y[1] * y[1]);
}
