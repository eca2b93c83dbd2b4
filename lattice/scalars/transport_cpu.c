/* The CPU's passes over a scalar. A thread takes a span of a row, and first copies out what the span needs along each
 * axis, so that the arithmetic runs in plain vectors. */
#include "core/device/simd.h"
#include "core/grid/denormals.h"
#include "lattice/scalars/transport.h"

enum { SPAN = 4 * GROUP, MARGIN = 2 };

typedef struct {
    carom_cell first;
    int width;
} span;

/* What the cells of a span see along one axis: five rows of the scalar and three of velocity. */
typedef struct {
    const carom_scalar_cell *cells[5];
    const real *velocity[3];
} span_lines;

CAROM_INLINE void copy_velocities(int d, bool half, const carom_transport *t, span s, int axis, real *to) {
    const real resting = vec3_along(*t->kick, axis) / 2, courant = t->courant;
    for (int x = 0; x < s.width; x += GROUP) {
        const char *group =
            t->moments + dense_cell_offset(d, half, &t->cells, cell_of(s.first.x + x, s.first.y, s.first.z));
#pragma omp simd
        for (int lane = 0; lane < GROUP; lane++)
            to[x + lane] =
                (load_value(half, group + (size_t)lane * word_bytes(half), momentum_along(axis)) - resting) * courant;
    }
}

CAROM_INLINE real change_at(const span_lines *from, int x, unsigned barriers, real diffusivity) {
    scalar_line line;
    UNROLLED
    for (int k = 0; k < 5; k++) line.value[k] = from->cells[k][x].value;
    UNROLLED
    for (int k = 0; k < 3; k++) line.velocity[k] = from->velocity[k][x];
    return change_along(&line, barriers, diffusivity);
}

static void add_changes(span_lines from, int width, const uint16_t *barriers, int axis, real diffusivity,
                        real *restrict changes) {
#pragma omp simd
    for (int x = 0; x < width; x++)
        changes[x] += change_at(&from, x, (unsigned)barriers[x] >> BARRIERS_AN_AXIS * axis, diffusivity);
}

CAROM_INLINE void find_changes(int d, bool half, const carom_transport *t, span s, const uint16_t *barriers,
                               real changes[SPAN]) {
    const int *size = t->cells.size;
    carom_scalar_cell row[MARGIN + SPAN + MARGIN];
    real velocities[3][1 + SPAN + 1];
    memcpy(row + MARGIN, t->field.cells + cell_index(size, s.first), (size_t)s.width * sizeof *row);
    copy_velocities(d, half, t, s, 0, velocities[0] + 1);
    const carom_cell last = cell_of(s.first.x + s.width - 1, s.first.y, s.first.z);
    for (int k = 1; k <= MARGIN; k++) {
        row[MARGIN - k] = t->field.cells[cell_index(size, cell_along(size, s.first, 0, -k))];
        row[MARGIN + s.width - 1 + k] = t->field.cells[cell_index(size, cell_along(size, last, 0, k))];
    }
    velocities[0][0] = transport_velocity(d, half, t, *t->kick, cell_along(size, s.first, 0, -1), 0);
    velocities[0][s.width + 1] = transport_velocity(d, half, t, *t->kick, cell_along(size, last, 0, 1), 0);
    span_lines lines = {.cells = {row, row + 1, row + 2, row + 3, row + 4},
                        .velocity = {velocities[0], velocities[0] + 1, velocities[0] + 2}};
    add_changes(lines, s.width, barriers, 0, t->diffusivity, changes);
    UNROLLED
    for (int axis = 1; axis < d; axis++) {
        for (int k = 0; k < 5; k++)
            lines.cells[k] = t->field.cells + cell_index(size, cell_along(size, s.first, axis, k - 2));
        for (int k = 0; k < 3; k++) {
            copy_velocities(d, half, t, (span){.first = cell_along(size, s.first, axis, k - 1), .width = s.width}, axis,
                            velocities[k]);
            lines.velocity[k] = velocities[k];
        }
        add_changes(lines, s.width, barriers, axis, t->diffusivity, changes);
    }
}

CAROM_INLINE void change_cell(const carom_scalar_field *field, size_t index, bool is_solid, real change, real repayment,
                              carom_scalar_cell *to, real *gain, real *room) {
    scalar_sums sums = {.gain = 0, .room = 0};
    const carom_scalar_cell cell = {
        .value = field->cells[index].value, .trend = field->cells[index].trend, .carry = field->cells[index].carry};
    const carom_scalar_cell next = scalar_passed(field, cell, change, repayment, &sums);
    to[index].value = next.value;
    to[index].trend = next.trend;
    to[index].carry = next.carry;
    *gain = is_solid ? 0 : sums.gain;
    *room = is_solid ? 0 : sums.room;
}

CAROM_INLINE scalar_sums pass_span(int d, bool half, const carom_transport *t, span s) {
    static const uint16_t NO_BARRIERS[SPAN];
    const size_t first = cell_index(t->cells.size, s.first);
    const uint16_t *barriers = t->barriers ? t->barriers + first : NO_BARRIERS;
    const carom_scalar_field field = t->field;
    const real repayment = (real)field.account->repayment;
    carom_scalar_cell *to = t->to;
    real changes[SPAN] = {0}, gains[SPAN], rooms[SPAN], gain = 0, room = 0;
    find_changes(d, half, t, s, barriers, changes);
#pragma omp simd
    for (int x = 0; x < s.width; x++)
        change_cell(&field, first + (size_t)x, barriers[x] & BARRIER_SOLID, changes[x], repayment, to, gains + x,
                    rooms + x);
#pragma omp simd reduction(+ : gain, room)
    for (int x = 0; x < s.width; x++) {
        gain += gains[x];
        room += rooms[x];
    }
    return (scalar_sums){.gain = gain, .room = room};
}

CAROM_INLINE scalar_sums visit_span(int d, bool half, const carom_transport *t, span s) {
    if (t->job == TRANSPORT_PASS) return pass_span(d, half, t, s);
    for (int x = 0; x < s.width; x++) lift_cell(d, half, t, cell_of(s.first.x + x, s.first.y, s.first.z));
    return (scalar_sums){.gain = 0, .room = 0};
}

CAROM_INLINE void finish_lane(const carom_transport *t, real repayment, uint32_t slot, real change, real *gain,
                              real *room) {
    const scalar_sums sums = finish_slot(t, repayment, slot, change);
    *gain = sums.gain;
    *room = sums.room;
}

/* Each slot is counted by itself, so that the sums do not depend on how ranks number them. */
CAROM_INLINE void visit_group(int d, bool half, const carom_transport *given, uint32_t first, uint64_t *gain,
                              uint64_t *room) {
    const carom_transport own = *given, *t = &own;
    for (uint32_t slot = first; slot < first + GROUP && t->job == TRANSPORT_LIFT; slot++)
        if (t->places[slot].x >= 0) lift_cell(d, half, t, t->places[slot]);
    if (t->job != TRANSPORT_PASS) return;
    const vec3 kick = *t->kick;
    const real repayment = (real)t->field.account->repayment;
    real changes[GROUP], gains[GROUP], rooms[GROUP];
    for (uint32_t lane = 0; lane < GROUP; lane++) changes[lane] = source_in_slot(t, first + lane);
    UNROLLED
    for (int axis = 0; axis < d; axis++) {
        const bool conducts = t->face_diffusivities;
#pragma omp simd
        for (uint32_t lane = 0; lane < GROUP; lane++)
            changes[lane] += change_in_slot(d, half, t, kick, conducts, first + lane, axis);
    }
#pragma omp simd
    for (uint32_t lane = 0; lane < GROUP; lane++)
        finish_lane(t, repayment, first + lane, changes[lane], gains + lane, rooms + lane);
    for (uint32_t lane = 0; lane < GROUP && t->is_closed; lane++) {
        if (t->places[first + lane].x < 0) continue;
        *gain += scalar_counts(&t->field, gains[lane], GAIN_COUNTS);
        *room += scalar_counts(&t->field, rooms[lane], ROOM_COUNTS);
    }
}

CAROM_INLINE void visit_face(int d, bool half, const carom_transport *t, int index) {
    if (t->job == TRANSPORT_PASS) hold_at_faces(d, half, t, index);
    if (t->job == TRANSPORT_FLUXES) count_flux(d, half, t, index);
}

void SIMD_NAME(carom_transport_cpu)(const carom_transport *t, int threads) {
    const int *size = t->cells.size, rows_a_layer = t->cells.dimensions == 3 ? size[1] : 1;
    const int first = t->cells.begin * rows_a_layer;
    const int end = t->job == TRANSPORT_FLUXES || t->cells.slots ? first : t->cells.end * rows_a_layer;
    uint64_t gain = 0, room = 0;
#pragma omp parallel num_threads(threads) reduction(+ : gain, room)
    {
        const unsigned mode = denormals_flush();
#pragma omp for schedule(static) nowait
        for (uint32_t slot = t->cells.slot_begin; slot < t->cells.slot_end; slot += GROUP)
            WITH_STORAGE(t->cells, visit_group, t, slot, &gain, &room);
#pragma omp for collapse(2) schedule(static)
        for (int row = first; row < end; row++)
            for (int x = 0; x < size[0]; x += SPAN) {
                const span s = {.first = {x, row % size[1], row / size[1]},
                                .width = size[0] - x < SPAN ? size[0] - x : SPAN};
                const scalar_sums sums = WITH_STORAGE(t->cells, visit_span, t, s);
                gain += scalar_counts(&t->field, sums.gain, GAIN_COUNTS);
                room += scalar_counts(&t->field, sums.room, ROOM_COUNTS);
            }
#pragma omp for schedule(static) nowait
        for (int index = 0; index < t->face_count; index++) WITH_STORAGE(t->cells, visit_face, t, index);
        denormals_restore(mode);
    }
    if (t->job != TRANSPORT_PASS) return;
    t->field.account->gain += gain;
    t->field.account->room = room;
    if (!t->is_shared) settle_account(t, t->field.account);
}
