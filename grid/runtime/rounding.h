/* grid/runtime/rounding.h: adding a step's change to a field. Where each change is near the last bit of the field, as
 * in slow heating at 300 K, rounding to the nearest would lose it every time. Stochastic rounding keeps it on average
 * (Croci and Giles, arXiv:2010.16225), and takes no memory. */
#pragma once

#include "grid/runtime/tile.h"

typedef struct {
    bool is_stochastic;
    uint32_t key; /* random, and new at each stage */
} rounding;

/* Cells that are alike round alike, so a symmetric field stays so. */
CAROM_INLINE number add_change(rounding r, number base, number change) {
    const number sum = base + change;
#ifndef LANES_OF_DOUBLE
    if (r.is_stochastic) {
        const number rest = change - (sum - base);
        const number_bits bits = bits_of_number(sum), is_inward = (bits ^ bits_of_number(rest)) >> 31;
        const number other = number_of_bits(bits + 1 - 2 * is_inward);
        const number_bits word = (bits_of_number(base) ^ bits_of_number(magnitude(change)) >> 1) * 0x9e3779b1U + r.key;
        const number uniform = number_of_bits(word >> 9 | 0x3f800000U) - 1;
        return pick(uniform * magnitude(other - sum) < magnitude(rest), other, sum);
    }
#else
    (void)r;
#endif
    return sum;
}

CAROM_INLINE number add_product(rounding r, number base, scalar h, number rate) {
    return r.is_stochastic ? add_change(r, base, h * rate) : number_fma(spread(h), rate, base);
}
