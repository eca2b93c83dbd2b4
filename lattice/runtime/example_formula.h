/* lattice/runtime/example_formula.h: the form of what lattice/formulas/map.c generates in this file's place. */
#pragma once

#define INPUTS 2

#include "formula/runtime/functions.h"

CAROM_INLINE void formula(MAY_BE_UNUSED const double *constants, MAY_BE_UNUSED const number *in, number *out) {
    out[0] = (scalar)constants[0] * in[0] * in[1];
}
