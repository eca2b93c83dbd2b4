/* core/grid/mixture.h: the properties of a cell that holds two phases, from the fraction of it that is the second. */
#pragma once

#include "core/portable.h"

/* The share of the second phase in a cell's density and viscosity, and in the jump of pressure. The fraction has long
 * tails, in which a trace of water would outweigh the air around it; this has none, and has the same symmetry. */
CAROM_INLINE real mixture_share(real fraction) {
    const real x = real_max(0, real_min(1, (fraction - (real)0.01) * (real)(1 / 0.98)));
    return x * x * (3 - 2 * x);
}

/* Over that of the first phase, as is `second`. */
CAROM_INLINE real mixture_density(real second, real share) { return (1 - share) + second * share; }
