/* forces/forces.h: all the forces of a stage, and the tables that kernels read them from. */
#pragma once

#include "forces/bonded/special_pairs.h"
#include "forces/callbacks.h"
#include "forces/coulomb/long_range.h"
#include "forces/external.h"
#include "forces/formulas.h"
#include "forces/magnetic/magnetic.h"
#include "forces/wall/wall_forces.h"
#include "neighbour/verlet_list.h"

/* The force terms. A row (name, member) has a carom_name_set, which the scene gives; carom_names, which kernels read
 * and carom_fill_member makes; and a carom_term_of_member (integrators/force_terms.h). Its macro says how it is summed:
 * - OWN_PASS: if names_act, by add_member in step_cpu.c and carom_launch_member in own_passes_gpu.cu, which are in
 *   integrators/methods.
 * - LAST_PASS: after all those, if names_act, by an inline add_member for both back ends.
 * - NO_PASS: by its hooks alone.
 * Terms are read, filled and summed from the top down. The pairs come first, as they begin the CPU's sums. */
#define CAROM_FORCE_TERMS(OWN_PASS, LAST_PASS, NO_PASS) \
    OWN_PASS(pair, pairs)                               \
    LAST_PASS(bond, bonds)                              \
    OWN_PASS(torsion, torsions)                         \
    OWN_PASS(special_pair, special_pairs)               \
    LAST_PASS(long_range, long_range)                   \
    OWN_PASS(contact, contacts)                         \
    OWN_PASS(wall_force, at_walls)                      \
    OWN_PASS(formula, formulas)                         \
    OWN_PASS(callback, callbacks)                       \
    LAST_PASS(field, fields)                            \
    NO_PASS(gyration, gyrations)
#define EVERY_FORCE_TERM(X) CAROM_FORCE_TERMS(X, X, X)
#define SKIP_TERM(name, member)

enum { FORCE_TERMS = EVERY_FORCE_TERM(PLUS_ONE), MAX_FORCE_ARRAYS = 64 };

#define TERM_SET(name, member) carom_##name##_set member;
typedef struct {
    EVERY_FORCE_TERM(TERM_SET) /* the pairs count the types for them all */
} carom_force_set;

#define TERM_ARGS(name, member) carom_##name##s member;
typedef struct {
    EVERY_FORCE_TERM(TERM_ARGS)
} carom_forces;

typedef struct {
    double tail_energy, tail_pressure; /* times the volume, and its square */
} carom_tails;

/* What the terms tell the host, and each other. */
typedef struct {
    carom_tails pairs;
    int marks[GROUP_KINDS]; /* of the pairs that each kind excludes: see neighbour/rows.h */
    const real *scales_14;  /* on the device, as the pair terms; NULL if all are 0 */
    carom_exclusions exclusions;
    carom_partners linked[LINK_KINDS];
} carom_force_tables;

/* Those of the entries that a term leaves out, given a bit for each kind of group that it excludes. */
static inline int carom_force_marks(const carom_force_tables *tables, int excluded) {
    int marks = 0;
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        if (excluded >> kind & 1) marks |= tables->marks[kind];
    return marks & ENTRY_MARKS;
}

/* What a term's tables depend on, and where they go. */
typedef struct {
    carom_device *device;
    const carom_force_set *set;
    carom_units units;
    const carom_box *box;
    carom_wall_set walls;
    const carom_particles *particles;
    const int64_t *population; /* of each type */
    carom_type_set fixed;
    double dt; /* 0 where only conservative forces act */
    uint64_t seed;
    bool is_sheared;         /* the tilt of x along y changes */
    bool is_capped;          /* a table goes on straight below its r_min; otherwise the force there is not a number */
    bool guards_bond_images; /* see BOND_MARGIN */
    const int *body_of;      /* by id, on the host, and negative outside the rigid bodies; or NULL */
    const double *masses_by_id; /* see carom_grain_scales */
    double largest_diameter;
    const carom_forces *filled; /* so far */
    carom_force_tables *tables;
    carom_array *arrays; /* MAX_FORCE_ARRAYS, which the caller owns, and keeps for the next fill */
    int arrays_used;
    carom_arena scratch;
} carom_force_setting;

/* Points `to` at `count` items on the device, which last until the next fill. They are copied unless `from` is NULL. */
#define TRY_UPLOAD(setting, to, from, count, err)                                    \
    do {                                                                             \
        TRY(carom_force_upload(setting, from, (size_t)(count) * sizeof *(to), err)); \
        (to) = (setting)->arrays[(setting)->arrays_used++].data;                     \
    } while (0)

CAROM_BEGIN_C

carom_units carom_force_units(const carom_force_set *set, const carom_box *box, double largest_diameter);
/* Whether grains touch each other, and not only walls. */
bool carom_forces_have_grain_contacts(const carom_force_set *set);
/* How far from a wall a potential acts. */
double carom_forces_wall_range(const carom_force_set *set);

/* Makes what the kernels read, or makes it anew. The fields' vectors are the caller's to fill. */
carom_status carom_forces_fill(carom_force_setting *setting, carom_forces *forces, carom_error *err);
carom_status carom_force_upload(const carom_force_setting *setting, const void *from, size_t bytes, carom_error *err);
/* Each is called whether or not the scene has entries for it, and finds `out` zeroed. */
#define DECLARE_FILL(name, member)                                                                         \
    carom_status carom_fill_##member(carom_force_setting *s, carom_##name##_set set, carom_##name##s *out, \
                                     carom_error *err);
EVERY_FORCE_TERM(DECLARE_FILL)

CAROM_END_C
