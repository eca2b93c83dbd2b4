/* engine/arrival.h: a photon that a wall has received. */
#pragma once

#include "core/portable.h"

typedef struct {
    int64_t photon;
    int32_t wall;
    float weight; /* what is left of the photon */
    double position[3];
    float direction[3]; /* as it comes */
    float path;         /* its length, times the index along it */
} carom_arrival;

/* Those of some photons, on all ranks. */
typedef struct {
    carom_arrival *each;
    size_t count;
    size_t launched; /* the photons of which they are */
    double speed;    /* of light in a vacuum, or 0 */
} carom_arrivals;
