/* integrators/keys/formulas.h: the entries of `forces` whose formulas are compiled. The readers of their terms add them
 * to the stage, and the source is written once all are read. */
#pragma once

#include "integrators/keys/stage.h"

#define DEFINE_KEY(keys) \
    KEY(keys, define, KEY_MAP), .doc = "From a name to a formula, which the entry's others may use."

/* Whether an entry has a `define`, or a node's formulas have one of some names that no parameter has. */
bool carom_entry_needs_compiling(const carom_reader *reader, const carom_node *entry, const carom_node *node,
                                 const char *const *names);
/* A component of a `magnetic` field that is NULL is 0. */
carom_status carom_stage_add_of_gyration(carom_model *model, carom_reader *reader, const carom_node *entry,
                                         const carom_node *const components[3], carom_stage *stage, carom_error *err);
/* A `force`, an `electric` field or a `potential`, on one type or on CAROM_EVERY_TYPE. */
carom_status carom_stage_add_of_place(carom_model *model, carom_reader *reader, const carom_node *entry, int type,
                                      carom_stage *stage, carom_error *err);
/* Completes a pair whose other keys have been read. `r_min` is negative unless the entry gives it. */
carom_status carom_stage_add_of_pair(carom_model *model, carom_reader *reader, const carom_node *entry, double r_min,
                                     carom_pair_def *pair, carom_stage *stage, carom_error *err);
carom_status carom_stage_add_of_group(carom_model *model, carom_reader *reader, const carom_node *entry, int kind,
                                      int *form, carom_stage *stage, carom_error *err);
carom_status carom_stage_write_formulas(carom_model *model, carom_stage *stage, carom_error *err);

/* The kernels' constants at a time, of `t` and `t_stage`. */
void carom_stage_formula_constants(const carom_stage *stage, const double times[2], double *constants);
/* The compiled magnetic fields at some points, on the host. It adds to `fields`. */
void carom_stage_add_compiled_field(const carom_stage *stage, const double times[2], const dvec *points, size_t count,
                                    dvec *fields);
bool carom_stage_formulas_vary(const carom_stage *stage);
/* Gives every stage its kernels. As `revise` in carom_engine. */
carom_status carom_stages_compile_formulas(carom_model *model, carom_kernels *kernels, carom_device *dev,
                                           carom_error *err);
