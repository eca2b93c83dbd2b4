/* forces/pairs.h: which pair potentials act between which types, and the table that kernels read. */
#pragma once

#include "core/array.h"
#include "core/box.h"
#include "forces/lj.h"

typedef enum { CAROM_LJ, CAROM_WCA, CAROM_POTENTIALS } carom_potential;
typedef enum { CAROM_SHIFT_NONE, CAROM_SHIFT_ENERGY, CAROM_SHIFT_FORCE } carom_shift;
enum { CAROM_EVERY_TYPE = -1, CAROM_MOST_TYPES = 256 };

typedef struct {
    int potential; /* a carom_potential */
    int shift;     /* a carom_shift */
    int between[2];
    double epsilon, sigma, cutoff; /* WCA has a cutoff of its own */
    bool tail;
} carom_pair_def;

/* Entries of different potentials add up. Of those with the same potential, the last to cover a pair holds. */
typedef struct {
    const carom_pair_def *entries;
    int count, types;
    bool last_is_inert; /* no force acts on the last type */
} carom_pair_set;

/* Kernels are specialised for these, from the fastest to the most general. */
typedef enum {
    PAIRS_PLAIN,   /* one term for all pairs, with no force shift, in a box with no tilt */
    PAIRS_UNIFORM, /* one term for all pairs */
    PAIRS_TABLE,
} carom_pair_kind;

/* Lengths and energies here are in the units of carom_pair_table. */
typedef struct {
    carom_pair_kind kind;
    carom_lj only;         /* unless the kind is PAIRS_TABLE */
    const carom_lj *terms; /* [layer][type][type] */
    int layers, types;
} carom_pairs;

typedef struct {
    carom_pairs pairs;
    double length_unit, energy_unit; /* powers of two, so that scaling by them is exact */
    double tail_energy, tail_pressure;
    carom_array storage;
} carom_pair_table;

CAROM_BEGIN_C

double carom_pair_cutoff(const carom_pair_def *pair);
/* The entry of a potential that holds between two types, or NULL. */
const carom_pair_def *carom_pair_between(carom_pair_set set, int potential, int a, int b);
/* The longest among the entries that hold and have any strength; 0 if there is none. */
double carom_pair_longest_cutoff(carom_pair_set set);
/* The units that a table of these pairs would have. */
void carom_pair_units(carom_pair_set set, const carom_box *box, double *length, double *energy);

/* Fills a table, or fills it anew; a zeroed table is a valid start. `population` counts the particles of each type. */
carom_status carom_pair_table_fill(carom_pair_table *table, carom_device *dev, carom_pair_set set, const carom_box *box,
                                   const int64_t *population, carom_error *err);

CAROM_END_C

/* What all its neighbours do to one particle. Energy and virial count each pair whole, so their totals count it twice.
 */
typedef struct {
    vec3 force;
    real energy;
    real virial[6]; /* xx, yy, zz, xy, xz, yz */
} pair_sum;
