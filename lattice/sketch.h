/* lattice/sketch.h: a count sketch of a field (Charikar, Chen and Farach-Colton, Theor. Comput. Sci. 312, 3).
 * Each value is added to one of a few buckets, with a random sign. That is linear, and keeps the L2 distance between
 * any two states to within about 5%, so a run can remember many states with no memory for each cell. */
#pragma once

#include "core/device/device.h"
#include "core/grid/scalar_field.h"
#include "core/hash.h"
#include "lattice/storage.h"

enum { SKETCH_BUCKETS = 256, SKETCH_PARTS = 512 };
/* What a bucket adds up. The field is the velocity or a scalar, and the signs are those that the density gets. */
enum {
    SKETCHED_FIELD,
    SKETCHED_DENSITY,
    SKETCHED_SIGNS,
    SUMMED_FIELD_SQUARES,
    SUMMED_DENSITY,
    SUMMED_DENSITY_SQUARES,
    SKETCH_SUMS
};

typedef struct {
    carom_cells cells;
    const char *moments;
    vec3 acceleration;         /* of the last collision, whose second half the momentum holds */
    carom_scalar_field scalar; /* if it has cells, it is sketched instead */
    double span;               /* of that scalar */
    size_t first, end;         /* the rank's own cells, as numbered in the whole */
    size_t first_held;         /* and the first, among those that are held */
    int parts;
    double *partials; /* for each sum of each bucket, those of the parts */
    double *sums;     /* SKETCH_SUMS for each bucket */
} carom_sketching;

CAROM_BEGIN_C
void carom_sketch_cpu(const carom_sketching *sketching, int threads);
void carom_sketch_gpu(carom_device *dev, carom_sketching sketching);
CAROM_END_C

/* A run of SKETCH_BUCKETS cells gives one to each bucket, beginning with this one. */
CAROM_INLINE size_t first_bucket_of_run(size_t run) { return hash_mix(~(uint64_t)run) % SKETCH_BUCKETS; }

CAROM_INLINE size_t first_run_of_part(const carom_sketching *s, int part) {
    const size_t first = s->first / SKETCH_BUCKETS, end = (s->end + SKETCH_BUCKETS - 1) / SKETCH_BUCKETS;
    return first + (end - first) * (size_t)part / (size_t)s->parts;
}

CAROM_INLINE double sign_of_bit(uint64_t bits, int bit) { return 1 - 2 * (double)(int)(bits >> bit & 1); }

CAROM_INLINE void sketch_scalar(const carom_scalar_field *scalar, double span, size_t held, uint64_t signs,
                                double sums[SKETCH_SUMS]) {
    const carom_scalar_cell cell = scalar->cells[held];
    const double repaid = scalar->account->repayment * (double)scalar_room(scalar, cell.value);
    const double value = (double)cell.value + (double)lengthened(cell.carry) + repaid;
    /* Against a value far from 0, such as a temperature in kelvin, any change would look small. */
    const double size = fmin(fabs(scalar->offset + value), span);
    sums[SKETCHED_FIELD] += sign_of_bit(signs, 0) * value;
    sums[SUMMED_FIELD_SQUARES] += size * size;
}

/* `whole` is the cell's index in the whole, so that the sketch does not depend on how ranks share the cells. */
CAROM_INLINE void sketch_cell(int d, bool half, const carom_sketching *s, size_t whole, carom_cell at,
                              double sums[SKETCH_SUMS]) {
    if (s->scalar.cells && s->cells.slots ? sparse_slot(&s->cells, at) == 0 : cell_kind(&s->cells, at) == CELL_SOLID)
        return;
    const uint64_t signs = hash_mix(whole + 1);
    if (s->scalar.cells) {
        sketch_scalar(&s->scalar, s->span, cell_slot(&s->cells, at), signs, sums);
        return;
    }
    const char *cell = s->moments + cell_offset(d, half, &s->cells, at);
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const double along =
            (double)load_value(half, cell, momentum_along(axis)) - (double)vec3_along(s->acceleration, axis) / 2;
        sums[SKETCHED_FIELD] += sign_of_bit(signs, axis) * along;
        sums[SUMMED_FIELD_SQUARES] += along * along;
    }
    const double density = (double)load_value(half, cell, RHO);
    sums[SKETCHED_DENSITY] += sign_of_bit(signs, 3) * density;
    sums[SKETCHED_SIGNS] += sign_of_bit(signs, 3);
    sums[SUMMED_DENSITY] += density;
    sums[SUMMED_DENSITY_SQUARES] += density * density;
}
