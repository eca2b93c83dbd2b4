/* forces/wall/wall_forces.h: what walls do to the particles that they hold back, by a potential or by contact. */
#pragma once

#include "core/particles/totals.h"
#include "forces/contact/contacts.h"
#include "forces/pair/pairs.h"
#include "geometry/sdf/moving_walls.h"

typedef enum { WALL_WCA, WALL_LJ93 } carom_wall_potential;

typedef struct {
    int potential, shift, type;
    double epsilon, sigma, cutoff;
    const bool *covers; /* each wall */
} carom_wall_force_def;

/* Entries of different potentials add up. Of those with the same potential, the last to cover a type at a wall holds.
 */
typedef struct {
    const carom_wall_force_def *entries;
    int count;
} carom_wall_force_set;

/* Of one wall on one type. */
typedef struct {
    carom_contact_term contact; /* with no stiffness if there is none */
    carom_contact_extra extra;
    carom_lj wca;
    real sigma, epsilon, cutoff, force_shift, energy_shift; /* of lj93 */
    real range;                                             /* of either potential */
    bool is_in_virial;
} carom_wall_term;

/* The force and the torque on each wall, and the stiffness of what presses on it, are summed in integers, so that their
 * order cannot matter. Each takes two: the whole counts, and the rest in parts of 2^-32. */
enum { WALL_WEIGHINGS = WALL_LOAD_SUMS + 1, WALL_LOAD_WORDS = 2 * WALL_WEIGHINGS };

typedef struct {
    const carom_wall_term *terms; /* [type][wall]; NULL if no wall holds any particle */
    carom_grain_scales scales;
    bool keeps_springs;
    uint64_t *loads; /* WALL_LOAD_WORDS for each wall */
    bool has_contacts, has_potentials;
    bool sees_drifts; /* a particle's velocity is that of its last move, as under Verlet */
} carom_wall_forces;

static inline bool wall_forces_act(const carom_wall_forces *w) { return w->terms; }

/* In the kernels' units. */
#define WALL_LOAD_COUNT 0x1p-16

CAROM_BEGIN_C

/* Gives NULL where there is none. No force acts on a fixed type: that is for the caller to see to. */
const carom_contact_def *carom_wall_contact_at(carom_contact_set set, int type, const carom_wall_set *walls, int wall);
/* Whether a contact or a potential keeps the type off the wall, which then does not reflect it. */
bool carom_wall_holds(carom_wall_force_set forces, carom_contact_set contacts, int type, const carom_wall_set *walls,
                      int wall);
carom_wall_term carom_wall_term_of(carom_wall_force_set forces, carom_contact_set contacts, int type,
                                   const carom_wall_set *walls, int wall, carom_units units);

CAROM_END_C
