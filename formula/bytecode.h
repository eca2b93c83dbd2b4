/* formula/bytecode.h: a short formula as a list of operations, which either back end interprets. It needs no compiler,
 * and so suits pictures, whose formulas change as they are typed. */
#pragma once

#include "formula/operations.h"

enum { LONGEST_BYTECODE = 64 };

typedef struct {
    double value;  /* of a number */
    uint8_t op;    /* a carom_op */
    uint8_t of[3]; /* earlier instructions; of an input, the first is its slot */
} carom_instruction;

/* The last instruction gives its value. A zeroed one is no formula. */
typedef struct {
    int count;
    uint64_t inputs; /* a bit for each slot that it reads */
    carom_instruction each[LONGEST_BYTECODE];
} carom_bytecode;

/* `inputs` are by slot. Only those that it reads need be set. */
CAROM_SHARED double bytecode_value(const carom_bytecode *code, const double *inputs) {
    double values[LONGEST_BYTECODE], last = 0;
    for (int k = 0; k < code->count; k++) {
        const carom_instruction own = code->each[k];
        last = values[k] = own.op == OP_NUMBER  ? own.value
                           : own.op == OP_INPUT ? inputs[own.of[0]]
                                                : operation_value((carom_op)own.op, values[own.of[0]],
                                                                  values[own.of[1]], values[own.of[2]]);
    }
    return last;
}
