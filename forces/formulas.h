/* forces/formulas.h: the forces whose formulas are compiled at run time: those of place, pairs that use more than their
 * distance, and bonded groups. Each of the three has a kernel in forces/runtime, which adds to the loads. That of place
 * also serves magnetic fields, and then adds to the gyrations of forces/magnetic/magnetic.h. */
#pragma once

#include "forces/bonded/torsions.h"
#include "formula/kernel.h"
#include "neighbour/rows.h"

typedef enum {
    FORMULAS_OF_PLACE,
    FORMULAS_OF_PAIRS,
    FORMULAS_OF_GROUPS,
    FORMULAS_OF_GYRATION,
    FORMULA_KERNELS
} carom_formula_kernel;
enum { LOAD_KERNELS = FORMULAS_OF_GYRATION };

/* The slots of what each kernel gives its formulas, in the scene's units. A group's is its length or its angle. */
enum { PLACE_X, PLACE_DIAMETER = 3, PLACE_MASS, PLACE_CHARGE, PLACE_TYPE, PLACE_INPUTS };
enum { PAIR_R, PAIR_D1, PAIR_D2, PAIR_Q1, PAIR_Q2, PAIR_INPUTS };

typedef struct {
    carom_kernel_def defs[FORMULA_KERNELS]; /* one that is not needed has no path */
    carom_kernel kernels[FORMULA_KERNELS];  /* once the engine is prepared */
    int constant_count;                     /* what the host evaluates for each step */
} carom_formula_set;

/* Between two types. */
typedef struct {
    int form;     /* its case in the generated source, from 1; or 0 */
    int excluded; /* as in carom_pair_term */
    real cutoff2;
} carom_pair_form;

typedef struct {
    carom_force_args now;
    bool is_due;
} carom_formula_moment;

typedef struct {
    const carom_kernel *kernels; /* on the host; NULL if there are none */
    bool adds_loads;
    double *constants; /* [step % SETPOINT_STEPS][constant] */
    int constant_count, types;
    const carom_pair_form *pair_forms; /* [type][type] */
    const int *group_forms[GROUP_KINDS];
    const uint32_t *group_starts[GROUP_KINDS], *group_links[GROUP_KINDS];
    carom_formula_moment *moment; /* where a GPU's kernels find the step */
    carom_units units;
    dvec origin;
    uint64_t seed;
    uint32_t purpose;
} carom_formulas;

static inline bool formulas_act(const carom_formulas *f) { return f->adds_loads; }

/* One launch, for the particles from `begin` up to `end`. */
typedef struct {
    carom_formulas formulas;
    carom_bonds bonds;
    carom_rows rows;
    carom_periodic_box pbc;
    coord absorbed_tag;
    int begin, end;
    /* Of the first of those particles; and the reals from one to the next. The energy is followed by the virial, and is
     * NULL unless it is measured. */
    real *force, *energy;
    int force_stride, energy_stride;
} carom_formula_job;

static inline bool formula_set_has(const carom_formula_set *set, carom_formula_kernel kernel) {
    return set->defs[kernel].path;
}
