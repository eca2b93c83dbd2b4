/* formula/operations.h: what formulas are made of. */
#pragma once

#include "core/portable.h"

/* The functions of one argument, by their names in formulas and in the C library. */
/* clang-format off */
#define CAROM_FUNCTIONS(X)                                                                                 \
    X(sqrt) X(cbrt) X(exp) X(log) X(log10) X(log2) X(erf) X(erfc) X(floor) X(ceil) X(round) X(sin) X(cos) \
    X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
/* clang-format on */

#define FUNCTION_OP(name) OP_##name,
typedef enum {
    OP_NUMBER,
    OP_PARAMETER, /* a number that is left out of compiled source, so that it can change */
    OP_INPUT,
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_POWER,
    OP_ATAN2,
    OP_LESS, /* this and the next five give 1 or 0 */
    OP_LESS_OR_EQUAL,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
    OP_SELECT, /* the second operand if the first is not 0, and else the third */
    CAROM_FUNCTIONS(FUNCTION_OP)
} carom_op;
#undef FUNCTION_OP

/* Of one that is neither a number nor an input. */
CAROM_SHARED double operation_value(carom_op op, double a, double b, double c) {
#define CALL(name) \
    case OP_##name: return name(a);
    switch (op) {
        CAROM_FUNCTIONS(CALL)
    case OP_NEGATE: return -a;
    case OP_ADD: return a + b;
    case OP_SUBTRACT: return a - b;
    case OP_MULTIPLY: return a * b;
    case OP_DIVIDE: return a / b;
    case OP_POWER: return b == 2 ? a * a : pow(a, b);
    case OP_ATAN2: return atan2(a, b);
    case OP_LESS: return a < b;
    case OP_LESS_OR_EQUAL: return a <= b;
    case OP_EQUAL: return a == b;
    case OP_UNEQUAL: return a != b;
    case OP_AND: return a != 0 && b != 0;
    case OP_OR: return a != 0 || b != 0;
    case OP_SELECT: return a != 0 ? b : c;
    case OP_NUMBER:
    case OP_PARAMETER:
    case OP_INPUT: break;
    }
#undef CALL
    return NAN;
}
