/* core/grid/scalar_field.h: how a scalar lies in memory: at each cell_slot. */
#pragma once

#include "core/grid/grouped.h"

/* The two small members hold the high halves of floats. */
typedef struct __attribute__((aligned(8))) {
    real value;
    uint16_t trend; /* Euler's change in the last pass; NO_TREND at first */
    uint16_t carry; /* what rounding last took. Without it a slow change would stall */
} carom_scalar_cell;

enum { NO_TREND = UINT16_MAX };

/* Transport keeps a uniform scalar uniform, and so cannot also keep its total where the fluid is compressed.
 * In a closed box the difference is a debt, which the cells repay by their room between the bounds. */
typedef struct {
    uint64_t gain, room; /* of the present pass, in counts */
    double debt;         /* in spans of the bounds */
    double repayment;    /* for each unit of room */
} carom_scalar_account;

#define GAIN_COUNTS 0x1p40
#define ROOM_COUNTS 0x1p28

typedef struct {
    carom_scalar_cell *cells;
    carom_scalar_account *account;
    real low, high, per_span; /* the bounds of all that the scene has given it, and 1 over their span, or 0 */
    double offset;            /* the scene's value for a stored 0 */
} carom_scalar_field;

CAROM_INLINE uint16_t shortened(real value) { return (uint16_t)((bits_of_float((float)value) + 0x8000U) >> 16); }
CAROM_INLINE real lengthened(uint16_t bits) { return (real)float_of_bits((uint32_t)bits << 16); }

CAROM_INLINE real scalar_room(const carom_scalar_field *f, real value) {
    return (value - f->low) * ((f->high - value) * f->per_span);
}

/* In the scene's units, with the debt paid. */
CAROM_INLINE double scalar_value(const carom_scalar_field *f, size_t cell) {
    const real value = f->cells[cell].value;
    return f->offset + (double)value + f->account->repayment * (double)scalar_room(f, value);
}
