/* core/particles/census.h: what the particles will be like, before any is placed. */
#pragma once

#include "core/particles/topology.h"
#include "core/particles/types.h"

enum { CENSUS_SAMPLES = 256 };

typedef struct {
    int64_t population[CAROM_MAX_TYPES + 1];
    double count, groups[GROUP_KINDS], all_groups;
    unsigned attributes;              /* that a key or a file gives */
    double diameters[CENSUS_SAMPLES]; /* of an even sample */
    double largest_diameter, largest_charge;
} carom_census;
