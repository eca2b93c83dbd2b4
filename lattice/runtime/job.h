/* lattice/runtime/job.h: what the kernel of one formula reads and writes, for each of a run of slots or points. */
#pragma once

#include "core/portable.h"

enum { MAX_MAP_INPUTS = 24 };

/* An item's value is a `real`, times the scale, plus the offset. */
typedef struct {
    const char *data;
    size_t stride;
    real scale, offset;
} carom_map_input;

typedef struct {
    carom_map_input inputs[MAX_MAP_INPUTS];
    const double *constants;
    /* The result is scaled, and perhaps weighted; and then has the offset added, or what is there already. */
    char *results;
    size_t stride;
    real scale, offset;
    const real *weights;     /* or NULL */
    const uint32_t *targets; /* of the items among the results; or NULL */
    bool adds, is_float;     /* the results may be that even where `real` is not */
    uint32_t count, each;    /* of items: in all, and for each thread */
} carom_map_job;
