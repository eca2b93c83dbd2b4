/* lattice/scalars/transport.h: one pass of a scalar's advection and diffusion, by finite volumes, in cells and passes.
 * A face takes the value of the cell upstream, corrected to third order within Koren's limiter. In time the method is
 * Adams and Bashforth's of second order, which at such short steps keeps the bounds that the limiter gives Euler's
 * (Hundsdorfer, Ruuth and Spiteri, SIAM J. Numer. Anal. 41, 605). */
#pragma once

#include "core/device/device.h"
#include "core/grid/scalar_field.h"
#include "lattice/storage.h"

/* A cell's barriers have four bits for each axis, one for each of the four nearest faces that a wall closes. */
enum { BARRIERS_AN_AXIS = 4, BARRIER_LOW = 2, BARRIER_HIGH = 4, BARRIER_SOLID = 1 << 15 };

/* A face of a cell at which a wall holds the scalar, gives it a flux, or lets fluid through. */
typedef struct {
    carom_cell at;
    real value;       /* the wall's, or its flux */
    real conductance; /* 1 over the distance to the wall; 0 unless that holds the scalar */
    real area;        /* of the wall, in squares of a cell; 0 unless that gives a flux */
    real diffusivity; /* of a cell of a solid, in the scene's units; else 0 */
    real offset;      /* of the wall from the cell's centre, along the axis */
    uint16_t wall;
    int8_t axis, inward; /* the sign of the way into the fluid; 0 where none passes */
    uint8_t in_cell;     /* at a cell's first face, how many it has; else 0 */
} carom_scalar_face;

/* In sparse storage each slot knows the next along each side of each axis, with this bit if no fluid passes between.
 * Where nothing at all does, the next is the slot itself. */
#define NO_FLOW 0x80000000U

/* For each wall: what has left by advection and diffusion in a pass, in spans of the bounds; and the fluid that has.
 * Then the same for advection either way, whose ratio is the mean value that the fluid carries there. */
enum { PASSED_SCALAR, PASSED_FLUID, CROSSED_SCALAR, CROSSED_FLUID, PASSED_SUMS };

typedef enum { TRANSPORT_PASS, TRANSPORT_LIFT, TRANSPORT_FLUXES } carom_transport_job;

typedef struct {
    carom_transport_job job;
    carom_cells cells;
    char *moments;
    const vec3 *kick; /* of the last collision */
    real courant;     /* the cells that a moment of 1 moves in a pass */
    real diffusivity;
    carom_scalar_field field;
    carom_scalar_cell *to;
    const uint16_t *barriers; /* for dense storage; NULL without walls */
    /* For sparse storage. The first two have a row for each side, and the last a row for each axis. */
    const uint32_t *beside;
    const real *face_diffusivities; /* in the scene's units; NULL unless a solid conducts the scalar */
    const real *sources;            /* the same; or NULL */
    const carom_cell *places;
    const real *pushes; /* or NULL; they take the place of `lift` */
    uint32_t slot_count;
    real per_diffusivity, per_flux, per_source; /* take the scene's units to a pass */
    real per_span;                              /* of the fluxes' counts */
    const carom_scalar_face *faces;
    int face_count;
    bool is_closed;
    bool is_shared; /* the host settles the account, once it has that of every rank */
    vec3 lift;      /* half a step's, for each unit above the reference, in the units of the moments */
    real reference;
    const uint32_t *dither_key;
    uint32_t occasion; /* tells a step's lifts apart */
    uint64_t *passed;  /* PASSED_SUMS for each wall, in GAIN_COUNTS */
    const int *halt;   /* see carom_lbm_step_args */
} carom_transport;

CAROM_BEGIN_C
void carom_transport_cpu_baseline(const carom_transport *t, int threads);
void carom_transport_cpu_avx2(const carom_transport *t, int threads);
void carom_transport_gpu(carom_device *dev, carom_transport t);
CAROM_END_C

/* From the cell upstream to the face. `behind` and `ahead` are the differences toward it and across it. */
CAROM_INLINE real face_correction(real behind, real ahead) {
    const real wanted = ahead * (real)(1.0 / 3) + behind * (real)(1.0 / 6), steepest = 2 * behind;
    const real least = real_min(0, real_max(ahead, steepest)), most = real_max(0, real_min(ahead, steepest));
    return real_min(most, real_max(least, wanted));
}

/* Five cells along an axis, about the one that changes. */
typedef struct {
    real value[5];
    real velocity[3]; /* of the middle three, in cells a pass */
} scalar_line;

CAROM_INLINE real change_along(const scalar_line *line, unsigned barriers, real diffusivity) {
    real rise[4];
    UNROLLED
    for (int k = 0; k < 4; k++) rise[k] = barriers >> k & 1 ? 0 : line->value[k + 1] - line->value[k];
    const real low = barriers & BARRIER_LOW ? 0 : (line->velocity[0] + line->velocity[1]) / 2;
    const real high = barriers & BARRIER_HIGH ? 0 : (line->velocity[1] + line->velocity[2]) / 2;
    const real at_low =
        face_correction(low > 0 ? rise[0] : -rise[2], low > 0 ? rise[1] : -rise[1]) - (low > 0 ? rise[1] : 0);
    const real at_high =
        face_correction(high > 0 ? rise[1] : -rise[3], high > 0 ? rise[2] : -rise[2]) + (high > 0 ? 0 : rise[2]);
    return low * at_low - high * at_high + diffusivity * (rise[2] - rise[1]);
}

typedef struct {
    real gain, room;
} scalar_sums;

/* The bounds hold without the clamp, unless the flow is too fast for the lattice anyway. */
CAROM_INLINE carom_scalar_cell scalar_changed(const carom_scalar_field *f, carom_scalar_cell cell, real change,
                                              real repayment, scalar_sums *sums) {
    const real carried = lengthened(cell.carry), wanted = change + repayment * scalar_room(f, cell.value) + carried;
    const real taken = real_min(f->high - cell.value, real_max(f->low - cell.value, wanted));
    const real value = real_min(f->high, real_max(f->low, cell.value + taken)), made = value - cell.value;
    const carom_scalar_cell next = {.value = value, .trend = cell.trend, .carry = shortened(taken - made)};
    sums->gain += made + (lengthened(next.carry) - carried);
    sums->room += scalar_room(f, value);
    return next;
}

/* Both trends are the shortened ones, so that their rounding cancels from pass to pass. */
CAROM_INLINE carom_scalar_cell scalar_passed(const carom_scalar_field *f, carom_scalar_cell cell, real change,
                                             real repayment, scalar_sums *sums) {
    const uint16_t trend = shortened(change);
    const real ahead = (lengthened(trend) - lengthened(cell.trend == NO_TREND ? trend : cell.trend)) / 2;
    cell.trend = trend;
    return scalar_changed(f, cell, change + ahead, repayment, sums);
}

CAROM_INLINE real transport_velocity(int d, bool half, const carom_transport *t, vec3 kick, carom_cell at, int axis) {
    const real j = load_value(half, t->moments + cell_offset(d, half, &t->cells, at), momentum_along(axis));
    return (j - vec3_along(kick, axis) / 2) * t->courant;
}

CAROM_INLINE uint64_t scalar_counts(const carom_scalar_field *f, real amount, double counts_in_one) {
    return (uint64_t)real_round(amount * f->per_span * (real)counts_in_one);
}

CAROM_INLINE real inflow_at(int d, bool half, const carom_transport *t, const carom_scalar_face *face) {
    return face->inward ? (real)face->inward * transport_velocity(d, half, t, *t->kick, face->at, face->axis) : 0;
}

CAROM_INLINE real diffusivity_at(const carom_transport *t, const carom_scalar_face *face) {
    return face->diffusivity > 0 ? face->diffusivity * t->per_diffusivity : t->diffusivity;
}

/* By a moving wall. */
CAROM_INLINE bool face_is_covered(const carom_transport *t, const carom_scalar_face *face) {
    return face->diffusivity == 0 && cell_kind(&t->cells, face->at) == CELL_SOLID;
}

/* It follows the pass. The step is implicit, as a wall may lie as near to a cell's centre as it likes. */
CAROM_INLINE void hold_at_faces(int d, bool half, const carom_transport *t, int first) {
    const carom_scalar_face *faces = t->faces + first;
    if (faces->in_cell == 0 || face_is_covered(t, faces)) return;
    carom_scalar_cell *cell = t->to + cell_slot(&t->cells, faces->at);
    real pull = 0, weight = 1;
    for (const carom_scalar_face *face = faces; face < faces + faces->in_cell; face++) {
        if (face->area > 0) pull += face->value * t->per_flux * face->area;
        if (face->conductance == 0) continue;
        const real rate = diffusivity_at(t, face) * face->conductance + real_max(0, inflow_at(d, half, t, face));
        pull += rate * (face->value - cell->value - lengthened(cell->carry));
        weight += rate;
    }
    scalar_sums unused = {.gain = 0, .room = 0};
    *cell = scalar_changed(&t->field, *cell, pull / weight, 0, &unused);
}

/* One thread calls it after each pass. */
CAROM_INLINE void settle_account(const carom_transport *t, carom_scalar_account *account) {
    const double room = (double)account->room / ROOM_COUNTS;
    const double debt = t->is_closed ? account->debt - (double)(int64_t)account->gain / GAIN_COUNTS : 0;
    const carom_scalar_account next = {
        .gain = 0, .room = 0, .debt = debt, .repayment = room > 0 ? fmax(-0.5, fmin(0.5, debt / room)) : 0};
    *account = next;
}

CAROM_INLINE void count_flux(int d, bool half, const carom_transport *t, int index) {
    const carom_scalar_face *face = t->faces + index;
    if (face_is_covered(t, face)) return;
    const real own = t->field.cells[cell_slot(&t->cells, face->at)].value, inflow = inflow_at(d, half, t, face);
    const real carried = inflow > 0 && face->conductance > 0 ? face->value : own;
    const real passed = face->area > 0
                            ? -face->value * t->per_flux * face->area
                            : diffusivity_at(t, face) * face->conductance * (own - face->value) - inflow * carried;
    uint64_t *sums = t->passed + (size_t)face->wall * PASSED_SUMS;
    atomic_add(sums + PASSED_SCALAR, (uint64_t)real_round(passed * t->per_span * (real)GAIN_COUNTS));
    if (inflow == 0) return;
    atomic_add(sums + PASSED_FLUID, (uint64_t)real_round(-inflow * (real)GAIN_COUNTS));
    atomic_add(sums + CROSSED_SCALAR,
               (uint64_t)real_round(real_abs(inflow) * carried * t->per_span * (real)GAIN_COUNTS));
    atomic_add(sums + CROSSED_FLUID, (uint64_t)real_round(real_abs(inflow) * (real)GAIN_COUNTS));
}

/* Half of a step's buoyancy, or of an acceleration that varies from place to place, comes before the step, and half
 * after, so the stored momentum is the velocity. */
CAROM_INLINE void lift_cell(int d, bool half, const carom_transport *t, carom_cell at) {
    const carom_cell whole = cell_in_whole(d, &t->cells, at);
    const carom_cell keyed =
        d == 3 ? cell_of(at.x, at.y, whole.z - t->cells.first_layer) : cell_of(at.x, whole.y - t->cells.first_layer, 0);
    const size_t slot = cell_slot(&t->cells, at), row = t->slot_count;
    const vec3 push = t->pushes
                          ? vec3_of(t->pushes[slot], t->pushes[row + slot], d == 3 ? t->pushes[2 * row + slot] : 0)
                          : vec3_scale(t->lift, t->field.cells[slot].value - t->reference);
    push_cell(d, half, t->moments + cell_offset(d, half, &t->cells, at), push,
              dither_of(*t->dither_key + t->occasion * 0x632be5abU, keyed));
}

CAROM_INLINE real change_in_slot(int d, bool half, const carom_transport *t, vec3 kick, bool conducts, uint32_t slot,
                                 int axis) {
    const uint32_t *below = t->beside + (size_t)(2 * axis) * t->slot_count, *above = below + t->slot_count;
    const uint32_t low = below[slot], high = above[slot];
    const uint32_t line[5] = {below[low & ~NO_FLOW], low, slot, high, above[high & ~NO_FLOW]};
    scalar_line along;
    UNROLLED
    for (int k = 0; k < 5; k++) along.value[k] = t->field.cells[line[k] & ~NO_FLOW].value;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const char *cell = t->moments + sparse_cell_offset(d, half, line[k + 1] & ~NO_FLOW);
        along.velocity[k] = (load_value(half, cell, momentum_along(axis)) - vec3_along(kick, axis) / 2) * t->courant;
    }
    const unsigned barriers = line[0] >> 31 | line[1] >> 31 << 1 | line[3] >> 31 << 2 | line[4] >> 31 << 3;
    if (!conducts) return change_along(&along, barriers, t->diffusivity);
    const real *diffusivities = t->face_diffusivities + (size_t)(2 * axis) * t->slot_count + slot;
    return change_along(&along, barriers, 0) +
           t->per_diffusivity * (diffusivities[0] * (along.value[1] - along.value[2]) +
                                 diffusivities[t->slot_count] * (along.value[3] - along.value[2]));
}

/* It follows change_in_slot on each axis. Returns what the slot adds to the account of a closed box. */
CAROM_INLINE scalar_sums finish_slot(const carom_transport *t, real repayment, uint32_t slot, real change) {
    scalar_sums sums = {.gain = 0, .room = 0};
    const carom_scalar_cell *cell = t->field.cells + slot;
    const carom_scalar_cell own = {.value = cell->value, .trend = cell->trend, .carry = cell->carry};
    const carom_scalar_cell next = scalar_passed(&t->field, own, change, repayment, &sums);
    t->to[slot].value = next.value;
    t->to[slot].trend = next.trend;
    t->to[slot].carry = next.carry;
    return sums;
}

CAROM_INLINE real source_in_slot(const carom_transport *t, uint32_t slot) {
    return t->sources ? t->sources[slot] * t->per_source : 0;
}
