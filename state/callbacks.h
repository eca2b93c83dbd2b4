/* state/callbacks.h: the functions that a program has added to give forces, and one round of calls to them.
 *
 * A failure never passes through an engine, which goes on with the last forces that it was given. It is kept here, no
 * function is called until it is cleared, and the run loop halts at the first whole step. */
#pragma once

#include "core/device/archive.h"
#include "core/tensor.h"
#include "neighbour/pair_list.h"

struct carom_state;

/* A zeroed one has no functions. */
typedef struct {
    carom_simulation *simulation;        /* which the functions are given */
    DYNARRAY(carom_force_callback) each; /* one that a checkpoint knows of has no function, until it is added again */
    bool has_failed, is_told;
    carom_error failure;

    /* Of the round that is going on, or of the last. */
    const carom_force_callback *calling; /* NULL between rounds */
    bool has_given, has_pairs;           /* that one */
    bool lacks_virial;                   /* one that conserves momentum gave none */
    int count;                           /* of the particles */
    carom_array forces;                  /* their sum */
    double energy, virial[6];
    carom_pair_list pairs;
} carom_callback_round;

/* Calls all, and returns whether the sums are whole. */
bool carom_callbacks_call(struct carom_state *state);
/* False, with the remedy, while a resumed run lacks a function that it had. */
bool carom_callbacks_are_given(const struct carom_state *state, carom_error *err);
/* Keeps a failure. */
void carom_callbacks_fail(carom_callback_round *round, const carom_error *failure);
/* Between steps: has them called unless they have seen the present positions. Returns false after a failure. */
bool carom_callbacks_update(struct carom_state *state);

/* For the function that is being called. */
carom_status carom_callbacks_give(struct carom_state *state, const carom_tensor *forces, double energy,
                                  const carom_tensor *virial, carom_error *err);
carom_status carom_callbacks_list_pairs(struct carom_state *state, carom_error *err);

/* Comes before the engine's items. */
void carom_callbacks_archive(carom_callback_round *round, carom_archive *archive);
void carom_callbacks_destroy(carom_callback_round *round);
