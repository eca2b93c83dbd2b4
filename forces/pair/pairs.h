/* forces/pair/pairs.h: which pair potentials act between which types, and the table that kernels read. */
#pragma once

#include "core/particles/types.h"
#include "forces/force_sum.h"
#include "forces/pair/coulomb.h"

#include "forces/pair_index.h"

/* Entries of different potentials add up. Of those with the same potential, the last to cover a pair holds. */
typedef struct {
    const carom_pair_def *entries;
    int count, types;
    bool last_is_inert;              /* no force acts on the last type */
    const carom_pair_index *indices; /* one for each potential; NULL without entries */
    carom_coulomb_def coulomb;
} carom_pair_set;

/* The CPU's kernels are specialised for these. UNIFORM has one term for all pairs, and PLAIN has no force shift or tilt
 * either. TABULATED is one formula or table for all pairs, in a box with no tilt. */
#define CAROM_LJ_KINDS(X) X(PAIRS_PLAIN) X(PAIRS_UNIFORM) X(PAIRS_BY_TYPE)
#define CAROM_PAIR_KINDS(X) CAROM_LJ_KINDS(X) X(PAIRS_TABULATED) X(PAIRS_MIXED)
#define PAIR_KIND(KIND) KIND,
typedef enum { CAROM_PAIR_KINDS(PAIR_KIND) } carom_pair_kind;
#define PAIRS_ARE_LJ(kind) ((kind) == PAIRS_PLAIN || (kind) == PAIRS_UNIFORM || (kind) == PAIRS_BY_TYPE)

typedef struct {
    carom_pair_kind kind;
    int layers, types;
    carom_lj only;            /* for PAIRS_PLAIN and PAIRS_UNIFORM */
    const carom_lj *lj_terms; /* for PAIRS_BY_TYPE: [layer][type][type] */
} carom_lj_pairs;

typedef struct {
    carom_lj_pairs lj;
    bool has_friction;            /* a layer is of DPD */
    bool are_alike;               /* all types have the same terms, and no entry has a mark */
    bool is_plain_lj;             /* one layer of LJ, with no mark or force shift, and no tilt but that of shear */
    const carom_pair_term *terms; /* [layer][type][type] */
    carom_potential potential[CAROM_POTENTIALS];     /* the family of each layer */
    carom_pair_term of_first_type[CAROM_POTENTIALS]; /* with itself, in each layer */
    carom_knots knots;
    uint64_t seed;
    carom_coulomb_term coulomb;
} carom_pairs;

static inline bool pair_set_is_empty(const carom_pair_set *set) {
    return set->count == 0 && !coulomb_acts(&set->coulomb);
}
static inline bool pairs_are_charged(const carom_pairs *pairs) { return pairs->coulomb.cutoff2 > 0; }
static inline bool pairs_act(const carom_pairs *pairs) { return pairs->lj.layers > 0 || pairs_are_charged(pairs); }

CAROM_BEGIN_C

double carom_pair_cutoff(const carom_pair_def *pair);
/* The energy and the length that are typical of it. The energy is 0 if it does nothing. */
carom_units carom_pair_scales(const carom_pair_def *pair);
/* Its term's a, b and c, in the kernels' units, unless it is a table. `dt` is 0 where only conservative forces act. */
void carom_pair_coefficients(const carom_pair_def *pair, carom_units units, double dt, double abc[3]);
/* The entry of a potential that holds between two types, or NULL. */
const carom_pair_def *carom_pair_between(carom_pair_set set, int potential, int a, int b);
/* The same, if it has any strength. */
const carom_pair_def *carom_pair_acting(carom_pair_set set, int potential, int a, int b);
/* The longest among the entries that act; 0 if there is none. */
double carom_pair_cutoff_between(carom_pair_set set, int a, int b);
double carom_pair_longest_cutoff(carom_pair_set set);
/* The largest scales among those entries. */
carom_units carom_pair_largest_scales(carom_pair_set set);

CAROM_END_C

CAROM_INLINE const carom_pair_term *pairs_terms_of(const carom_pairs *pairs, int layer, coord type) {
    return pairs->terms + ((size_t)layer * (size_t)pairs->lj.types + type) * (size_t)pairs->lj.types;
}

CAROM_INLINE uint32_t dpd_word(const carom_pairs *pairs, int64_t step, uint32_t id, uint32_t other) {
    carom_random stream = random_pair_stream(pairs->seed, RANDOM_DPD, step, id, other);
    return random_draw(&stream).word[0];
}
