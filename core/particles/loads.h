/* core/particles/loads.h: what forces do to each particle and at each contact, as users see it, in the scene's units.
 */
#pragma once

#include "core/dynarray.h"
#include "core/periodic.h"

/* Over all particles, the energies add up to the potential energy, and the stresses to the pressure tensor times the
 * volume. Those run xx, yy, zz, xy, xz, yz. */
typedef struct {
    dvec force;
    double energy, stress[6];
} carom_particle_load;

typedef struct {
    uint32_t id, other; /* as in a view; the first is the lower */
    dvec position;      /* of the first grain, from the box's origin */
    dvec branch;        /* from its centre to the other's nearest image */
    dvec force;         /* on the first */
    double overlap;     /* negative where only cohesion holds them */
} carom_contact_load;

typedef DYNARRAY(carom_contact_load) carom_contact_loads;
