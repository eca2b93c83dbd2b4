/* geometry/turning.h: a shape as the rotors that turn, each about its own pivot. */
#pragma once

#include "core/quaternion.h"
#include "geometry/shape.h"

/* In a scene. Every particle looks at each. */
enum { MAX_ROTORS = 64 };

typedef struct {
    carom_shape shape;
    dvec shift; /* from where the shape is */
    dvec pivot;
} carom_rotor;

typedef struct {
    const carom_rotor *rotors;
    int count;
    int axis; /* the edge of the box to which its spin is always parallel, or -1 */
} carom_turning;

CAROM_BEGIN_C

/* Each shape and copy about its own centre; but the whole, if all have one centre. Returns how many there are, and
 * gives up at one more than the room. */
int carom_shape_rotors(const carom_shape *shape, carom_rotor *rotors, int room);
carom_rotor carom_rotor_turned(carom_rotor rotor, carom_quaternion turn);
/* How far it reaches from its pivot, along each axis. That may be infinite. */
dvec carom_rotor_reach(const carom_rotor *rotor);

CAROM_END_C
