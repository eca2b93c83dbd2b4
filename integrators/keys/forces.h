/* integrators/keys/forces.h: reading `forces`, and what the terms' readers share. */
#pragma once

#include "integrators/keys/stage.h"
#include "model/sections.h"

/* clang-format off */
#define CAROM_FORCE_SECTIONS(X) \
    X(pair) X(mix) X(bond) X(angle) X(dihedral) X(improper) X(coefficients) X(contact) X(wall_force) \
    X(force) X(potential) X(trap_entry) X(trap) X(electric) X(magnetic) X(coil_entry) X(coil) X(loop) \
    X(active_entry) X(active) X(cohesion)
/* clang-format on */
CAROM_FORCE_SECTIONS(DECLARE_SECTION)

carom_status carom_model_read_forces(carom_model *model, carom_reader *reader, carom_node *forces, carom_stage *stage,
                                     carom_error *err);

extern const char *const carom_shift_names[];

/* Gives a `formula` or a `table` its knots. `r_min` is negative unless the entry gives it. */
carom_status carom_model_read_tabulated(carom_model *model, carom_reader *reader, carom_node *entry, double r_min,
                                        carom_pair_def *pair, carom_error *err);
/* Fails if the stage's method cannot take the force that depends on velocity which an entry's key asks for. */
carom_status carom_stage_expect_inertia(const carom_stage *stage, const carom_node *entry, const char *key,
                                        carom_error *err);
/* Appends the entries that a `coefficients` entry stands for to a list. */
carom_status carom_model_expand_coefficients(carom_model *model, carom_reader *reader, carom_node *entry,
                                             carom_node *list, carom_error *err);
/* Appends entries for the unlike pairs that `pairs` leaves to a mixing rule. There must be room for the square of the
 * types. */
carom_status carom_pairs_mix(carom_model *model, carom_reader *reader, carom_node *entry, carom_pair_def *entries,
                             int *count, carom_error *err);
/* A `magnetic` or a `coil` entry. Unless `*is_field` is cleared, it fills in a field and its vector, at that place. */
carom_status carom_stage_read_magnetic(carom_model *model, carom_reader *reader, carom_node *entry, carom_stage *stage,
                                       int place, carom_field *field, bool *is_field, carom_error *err);
/* Once all forces are read: what follows from the magnetic ones, and from the rigid bodies. */
carom_status carom_stage_finish_magnetic(const carom_model *model, carom_stage *stage, carom_error *err);
carom_status carom_stage_finish_bodies(carom_model *model, const carom_node *scene, carom_stage *stage,
                                       carom_error *err);
