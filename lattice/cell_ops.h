/* lattice/cell_ops.h: the passes over the cells that are not steps: filling, rescaling, stirring, extrapolating,
 * summing and reading them. */
#pragma once

#include "core/device/device.h"
#include "core/grid/scalar_field.h"
#include "core/hash.h"
#include "core/stir.h"
#include "lattice/increment.h"
#include "lattice/scalars/transport.h"

typedef enum {
    SWEEP_FILL,
    SWEEP_SET_VELOCITY,
    SWEEP_SET_PRESSURE,
    SWEEP_RESCALE,
    SWEEP_STIR,
    SWEEP_EXTRAPOLATE,
    SWEEP_READ,
    SWEEP_TOTALS,
    SWEEP_HASH
} carom_sweep_job;

/* What SWEEP_TOTALS adds up, in the units of the moments. The hash of a scalar comes with its sum and its cells. */
enum {
    SWEPT_SCALAR = 0,
    SWEPT_CELLS = 1,
    SWEPT_SQUARES = 0,
    SWEPT_DENSITY,
    SWEPT_MOMENTUM,
    SWEPT_SUMS = SWEPT_MOMENTUM + 3
};
/* The cells are summed in this many fixed parts, whatever the threads. */
enum { SWEEP_PARTS = 2048 };

typedef struct {
    double sums[SWEPT_SUMS];
    uint64_t hash;
    int top_speed2;  /* the bits of a float, which rise with it */
    int extremes[2]; /* of a scalar and of its negative, as ordered_bits */
} carom_sweep_result;

/* How the moments change with the time step and the unit. */
typedef struct {
    real density, velocity, viscous_stress;
    real earlier_unit;
} carom_rescaling;

typedef struct {
    carom_sweep_job job;
    carom_cells cells;
    char *moments;
    carom_mixture mixture;
    real unit;
    vec3 acceleration;    /* of the last collision, whose second half the momentum holds */
    size_t first, count;  /* a run of the rank's own cells; or with `listed`, of its entries */
    const size_t *listed; /* indices of cells that are held */
    /* Three and one for each cell of the run, in the scene's units. */
    float *velocity, *pressure;
    double velocity_unit, pressure_unit;
    carom_scalar_field scalar; /* if it has cells, it is swept instead, and read by way of `pressure` */
    int scalar_number;
    bool has_conductors; /* so that solid cells with a slot have values */
    carom_rescaling rescaling;
    carom_stir stir; /* in cells, and the units of the moments */
    char *earlier;   /* for SWEEP_EXTRAPOLATE, laid out as the moments or the scalar */
    real share;
    uint32_t dither_key;
    carom_sweep_result *result; /* empty at first */
    double *partials;           /* SWEPT_SUMS * SWEEP_PARTS */
} carom_sweep;

CAROM_BEGIN_C
void carom_sweep_cpu(const carom_sweep *sweep, int threads);
void carom_sweep_gpu(carom_device *dev, carom_sweep sweep);
CAROM_END_C

CAROM_INLINE carom_sweep_result sweep_result_empty(void) {
    const carom_sweep_result result = {.sums = {0}, .hash = 0, .top_speed2 = 0, .extremes = {INT32_MIN, INT32_MIN}};
    return result;
}

/* Adds all but the sums of a thread's own result. */
CAROM_INLINE void sweep_result_add(carom_sweep_result *all, const carom_sweep_result *own) {
    atomic_add(&all->hash, own->hash);
    atomic_raise(&all->top_speed2, own->top_speed2);
    for (int side = 0; side < 2; side++) atomic_raise(&all->extremes[side], own->extremes[side]);
}

/* Stores a cell from its density, its velocity, and a viscous stress in its second moments. */
CAROM_INLINE void store_flow(int d, bool half, const carom_sweep *s, carom_cell at, vec3 j, real stress_scale,
                             real m[MOMENTS]) {
    m[JX] = j.x;
    m[JY] = j.y;
    m[JZ] = j.z;
    add_product(d, stress_scale, j, vec3_scale(j, s->unit), m);
    store_cell(d, half, s->moments + cell_offset(d, half, &s->cells, at), m,
               dither_of(0, cell_in_whole(d, &s->cells, at)));
}

/* As momentum. */
CAROM_INLINE vec3 given_velocity(const carom_sweep *s, size_t k) {
    const float *given = s->velocity + 3 * k;
    const vec3 u = vec3_scale(vec3_of((real)given[0], (real)given[1], (real)given[2]), (real)(1 / s->velocity_unit));
    return vec3_add_scaled(u, s->acceleration, (real)0.5);
}

/* As the moment, which is for each unit of the cell's density. */
CAROM_INLINE real given_pressure(const carom_sweep *s, carom_cell at, size_t k) {
    return (real)((double)s->pressure[k] / s->pressure_unit) / density_of_cell(&s->mixture, &s->cells, at);
}

CAROM_INLINE void fill_cell(int d, bool half, const carom_sweep *s, carom_cell at, size_t k) {
    real m[MOMENTS] = {given_pressure(s, at, k)};
    store_flow(d, half, s, at, given_velocity(s, k), 0, m);
}

/* The viscous stress stays, so that a field that is read and given back leaves the flow as it was. */
CAROM_INLINE void set_cell(int d, bool half, const carom_sweep *s, carom_cell at, size_t k, real m[MOMENTS]) {
    const vec3 j = momentum_of(d, m);
    add_product(d, 1, j, vec3_scale(j, -s->unit), m);
    if (s->job == SWEEP_SET_PRESSURE) m[RHO] = given_pressure(s, at, k);
    store_flow(d, half, s, at, s->job == SWEEP_SET_VELOCITY ? given_velocity(s, k) : j, 1, m);
}

CAROM_INLINE void rescale_cell(int d, bool half, const carom_sweep *s, carom_cell at, real m[MOMENTS]) {
    const vec3 j = momentum_of(d, m);
    add_product(d, 1, j, vec3_scale(j, -s->rescaling.earlier_unit), m);
    m[RHO] *= s->rescaling.density;
    store_flow(d, half, s, at, vec3_scale(j, s->rescaling.velocity), s->rescaling.viscous_stress, m);
}

CAROM_INLINE void stir_cell(int d, bool half, const carom_sweep *s, carom_cell at, real m[MOMENTS]) {
    const real share = (real)stir_share(&s->stir, dvec_of(at.x, at.y, at.z));
    if (share == 0) return;
    const vec3 j = momentum_of(d, m);
    const vec3 rod = vec3_of((real)s->stir.velocity.x, (real)s->stir.velocity.y, (real)s->stir.velocity.z);
    add_product(d, 1, j, vec3_scale(j, -s->unit), m);
    store_flow(d, half, s, at, vec3_add_scaled(vec3_scale(j, 1 - share), rod, share), 1, m);
}

enum { FIRST_ARRAY = 128 }; /* in a hash; those of the particles count from 1 */

CAROM_INLINE uint64_t hash_cell(int d, size_t index, const real m[MOMENTS]) {
    uint64_t sum = 0;
    UNROLLED
    for (int k = 0; k < moments_in(d); k++) {
        uint64_t bits = 0;
        memcpy(&bits, &m[k], sizeof(real));
        sum += hash_entry((uint64_t)FIRST_ARRAY + (uint64_t)k, index, bits);
    }
    return sum;
}

/* The change is often a few roundings, so its share is added without bias. */
CAROM_INLINE void extrapolate_cell(int d, const carom_sweep *s, carom_cell at, real m[MOMENTS]) {
    const size_t offset = cell_offset(d, false, &s->cells, at);
    const float dither = dither_of(s->dither_key, cell_in_whole(d, &s->cells, at));
    real earlier[MOMENTS] = {0};
    load_cell(d, false, s->earlier + offset, earlier);
    store_cell(d, false, s->earlier + offset, m, 0);
    if (s->share == 0) return;
    UNROLLED
    for (int k = 0; k < moments_in(d); k++) m[k] = add_without_bias(m[k], s->share * (m[k] - earlier[k]), dither);
    store_cell(d, false, s->moments + offset, m, 0);
}

CAROM_INLINE void extrapolate_scalar(const carom_sweep *s, size_t slot) {
    carom_scalar_cell *earlier = (carom_scalar_cell *)s->earlier + slot;
    const carom_scalar_cell now = s->scalar.cells[slot];
    const real change = (now.value - earlier->value) + (lengthened(now.carry) - lengthened(earlier->carry));
    scalar_sums unused = {.gain = 0, .room = 0};
    *earlier = now;
    if (s->share == 0) return;
    /* A source may have a pole just beyond 0, so a value goes at most half way there. Plain steps can still cross. */
    const real value = now.value + (real)s->scalar.offset, wanted = s->share * change;
    const bool is_held_back =
        s->scalar.per_span == 0 && (wanted < 0) == (value >= 0) && 2 * real_abs(wanted) > real_abs(value);
    s->scalar.cells[slot] = scalar_changed(&s->scalar, now, is_held_back ? -value / 2 : wanted, 0, &unused);
}

/* They rise with the number, and are their own inverse. */
CAROM_INLINE int ordered_bits(int bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

CAROM_INLINE void sweep_scalar(int d, const carom_sweep *s, size_t k, carom_cell at, carom_sweep_result *own) {
    const size_t slot = cell_slot(&s->cells, at);
    const bool is_stored = s->has_conductors ? slot > 0 : cell_kind(&s->cells, at) != CELL_SOLID;
    const double value = is_stored ? scalar_value(&s->scalar, slot) : 0;
    if (s->job == SWEEP_READ) s->pressure[k] = (float)value;
    if (is_stored && s->job == SWEEP_EXTRAPOLATE) extrapolate_scalar(s, slot);
    if (!is_stored || s->job != SWEEP_HASH) return;
    own->sums[SWEPT_SCALAR] += value;
    own->sums[SWEPT_CELLS]++;
    UNROLLED
    for (int side = 0; side < 2; side++) {
        const int extreme = ordered_bits((int)bits_of_float((float)(value - s->scalar.offset) * (side ? -1.0F : 1.0F)));
        if (extreme > own->extremes[side]) own->extremes[side] = extreme;
    }
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    own->hash +=
        hash_entry((uint64_t)FIRST_ARRAY + MOMENTS + (uint64_t)s->scalar_number, whole_index(d, &s->cells, at), bits);
}

/* Does the job for entry k of the run, and adds to a thread's own result. */
CAROM_INLINE void sweep_cell(int d, bool half, carom_sweep_job job, const carom_sweep *s, size_t k, carom_cell at,
                             carom_sweep_result *own) {
    if (job == SWEEP_FILL) {
        if (!s->cells.slots || sparse_slot(&s->cells, at) > 0) fill_cell(d, half, s, at, k);
        return;
    }
    if (job != SWEEP_TOTALS && s->scalar.cells) {
        sweep_scalar(d, s, k, at, own);
        return;
    }
    real m[MOMENTS] = {0};
    const bool is_fluid = cell_kind(&s->cells, at) != CELL_SOLID;
    if (!is_fluid && job != SWEEP_READ && (job != SWEEP_RESCALE || s->cells.slots)) return;
    if (is_fluid) load_cell(d, half, s->moments + cell_offset(d, half, &s->cells, at), m);
    const vec3 u = vec3_add_scaled(momentum_of(d, m), s->acceleration, is_fluid ? (real)-0.5 : 0);
    const double along[3] = {(double)u.x, (double)u.y, (double)u.z};
    const double square = along[0] * along[0] + along[1] * along[1] + along[2] * along[2];
    const double density = is_fluid ? (double)density_of_cell(&s->mixture, &s->cells, at) : 1;
    own->sums[SWEPT_SQUARES] += density * square;
    if (job == SWEEP_RESCALE) rescale_cell(d, half, s, at, m);
    if (job == SWEEP_SET_VELOCITY || job == SWEEP_SET_PRESSURE) set_cell(d, half, s, at, k, m);
    if (job == SWEEP_EXTRAPOLATE && !half) extrapolate_cell(d, s, at, m);
    if (job == SWEEP_STIR) stir_cell(d, half, s, at, m);
    if (job == SWEEP_HASH) own->hash += hash_cell(d, whole_index(d, &s->cells, at), m);
    if (job == SWEEP_READ) s->pressure[k] = (float)((double)m[RHO] * s->pressure_unit * density);
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        if (job == SWEEP_READ) s->velocity[3 * k + axis] = (float)(along[axis] * s->velocity_unit);
        if (job == SWEEP_TOTALS) own->sums[SWEPT_MOMENTUM + axis] += density * along[axis];
    }
    if (job != SWEEP_TOTALS) return;
    own->sums[SWEPT_DENSITY] += (double)m[RHO];
    const int bits = (int)bits_of_float((float)square);
    if (bits > own->top_speed2) own->top_speed2 = bits;
}

/* Takes entries `begin`, `begin + stride`, ... below `end`. */
CAROM_INLINE void sweep_part(int d, bool half, carom_sweep_job job, const carom_sweep *s, size_t begin, size_t end,
                             int stride, carom_sweep_result *own) {
    const int *size = s->cells.size;
    carom_cell at = cell_at_index(size, s->first + begin);
    *(d == 3 ? &at.z : &at.y) += s->cells.begin;
    for (size_t k = begin; k < end; k += (size_t)stride) {
        sweep_cell(d, half, job, s, k, s->listed ? cell_at_index(size, s->listed[s->first + k]) : at, own);
        for (at.x += stride; at.x >= size[0]; at.x -= size[0])
            if (++at.y == size[1]) {
                at.y = 0;
                at.z++;
            }
    }
}

CAROM_INLINE size_t sweep_part_start(const carom_sweep *s, int parts, int part) {
    return s->count * (size_t)part / (size_t)parts;
}
