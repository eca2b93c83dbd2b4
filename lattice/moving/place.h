/* lattice/moving/place.h: bringing the cells' kinds, and the scalars, to the shapes' next poses. */
#pragma once

#include "lattice/moving/shapes.h"

CAROM_INLINE size_t blocks_along(const carom_cells *cells, int axis) {
    return (size_t)(cells->size[axis] + BLOCK_SIDE - 1) / BLOCK_SIDE;
}

CAROM_INLINE size_t count_blocks(const carom_cells *cells) {
    return blocks_along(cells, 0) * blocks_along(cells, 1) * blocks_along(cells, 2);
}

/* One thread calls it after each step, once all ranks' sums are in. */
CAROM_INLINE void settle_moving_balance(carom_moving_balance *b) {
    const double most = 1e-3;
    b->debt += (double)(int64_t)b->leaked / COUNTS_IN_ONE;
    b->displaced += (double)(int64_t)b->pushed / COUNTS_IN_ONE;
    b->repayment = b->swept > 0 ? fmax(-most, fmin(most, b->debt / (double)b->swept)) : 0;
    b->leaked = b->pushed = b->swept = 0;
}

CAROM_INLINE void list_block(int d, const carom_moving_args *a, carom_cell first) {
    const real middle = (real)(BLOCK_SIDE - 1) / 2;
    const vec3 point = vec3_add_scaled(centre_of_cell(d, a, first), vec3_of(1, 1, (real)(d == 3)), middle);
    carom_near_block block = {.first = first, .shapes = 0};
    for (int k = 0; k < a->shape_count; k++)
        if (a->lists_all || distances_are_near(d, &a->shapes[k].distances, point_in_shape(d, a, &a->next[k], point)))
            block.shapes |= (uint64_t)1 << k;
    if (block.shapes) a->blocks[atomic_increment(&a->block_counts[a->turn])] = block;
}

/* Cells share words, and each has one thread. */
CAROM_INLINE void set_kind(const carom_moving_args *a, carom_cell at, carom_cell_kind kind) {
    enum { KINDS_IN_WORD = KINDS_IN_BYTE * sizeof(uint32_t) };
    const size_t index = cell_index(a->flow.cells.size, at);
    uint32_t *word = (uint32_t *)a->kinds + index / KINDS_IN_WORD;
    const unsigned shift = index % KINDS_IN_WORD * 2, change = (atomic_read(word) >> shift & 3) ^ (unsigned)kind;
    if (change) atomic_toggle(word, change << shift);
}

/* A bit for each of the four nearest faces along an axis that a shape closes, as a cell's barriers have them. */
CAROM_INLINE unsigned faces_closed(int d, const carom_moving_args *a, uint64_t shapes, vec3 centre, int axis) {
    const vec3 way = direction_vector(direction_straight(axis, true));
    unsigned closed = 0;
    for (int side = -1; side <= 1; side += 2)
        for (int halves = 1; halves <= 4;) {
            const real distance =
                nearest_among(d, a, a->next, shapes, vec3_add_scaled(centre, way, (real)(side * halves) / 2)).distance;
            if (distance <= 0) {
                closed |= side < 0 ? (halves <= 2 ? 3U : 1U) : (halves <= 2 ? 12U : 8U);
                break;
            }
            halves += distance > (real)1.2 ? 3 : distance > (real)0.7 ? 2 : 1;
        }
    return closed;
}

CAROM_INLINE void place_barriers(int d, const carom_moving_args *a, uint64_t shapes, carom_cell at, real distance) {
    const size_t slot = cell_slot(&a->flow.cells, at);
    unsigned closed = distance <= 0 ? UINT16_MAX : 0;
    for (int axis = 0; axis < d && distance > 0 && distance < 2; axis++)
        closed |= faces_closed(d, a, shapes, centre_of_cell(d, a, at), axis) << BARRIERS_AN_AXIS * axis;
    if (a->barriers) a->barriers[slot] = (uint16_t)(a->still_barriers[slot] | closed);
    for (int side = 0; side < 2 * d && a->beside; side++) {
        const size_t entry = (size_t)side * a->slot_count + slot;
        const bool is_closed = closed >> BARRIERS_AN_AXIS * (side / 2) & (side % 2 ? BARRIER_HIGH : BARRIER_LOW);
        a->beside[entry] = is_closed ? (uint32_t)slot | NO_FLOW : a->still_beside[entry];
    }
}

/* Returns whether it is one of the rank's own that is covered. */
CAROM_INLINE bool place_cell(int d, const carom_moving_args *a, uint64_t shapes, carom_cell at) {
    const carom_cell_kind still = still_kind(a, at);
    if (still == CELL_SOLID) return false;
    const real distance = nearest_among(d, a, a->next, shapes, centre_of_cell(d, a, at)).distance;
    set_kind(a, at, distance <= 0 ? CELL_SOLID : distance < SWEPT_DISTANCE ? CELL_SWEPT : still);
    if (a->barriers || a->beside) place_barriers(d, a, shapes, at, distance);
    return distance <= 0 && cell_is_own(d, &a->flow.cells, at);
}

/* How much a covered cell takes after its neighbour in a direction: by how fast the way there leaves the shape, so that
 * the far side of a thin one counts for nothing. */
CAROM_SHARED real weight_of_neighbour(int d, const carom_moving_args *a, uint64_t shapes, carom_boundary_cell cell,
                                      real own, int i) {
    if (cell.cut >> direction_opposite(i) & 1) return 0;
    const vec3 centre = centre_of_cell(d, a, cell.at), c = direction_vector(i);
    const real rise = nearest_among(d, a, a->now, shapes, vec3_add_scaled(centre, c, (real)0.5)).distance - own;
    const bool is_fluid = rise > 0 && nearest_among(d, a, a->now, shapes, vec3_add_scaled(centre, c, 1)).distance > 0;
    return is_fluid ? direction_weight(d, c) * rise : 0;
}

CAROM_INLINE real value_of_fresh_cell(int d, const carom_moving_args *a, uint64_t shapes, carom_cell at, real own) {
    const carom_boundary_cell cell = find_listed(a, at);
    const carom_scalar_field *field = &a->scalar.field;
    real sum = 0, total = 0;
    for (int i = 1; i < directions_in(d); i++) {
        const real weight = weight_of_neighbour(d, a, shapes, cell, own, i);
        const carom_cell other = cell_beside(a->flow.cells.size, at, i);
        /* One that is being covered is being written too. */
        if (weight == 0 || nearest_among(d, a, a->next, shapes, centre_of_cell(d, a, other)).distance <= 0) continue;
        sum += weight * field->cells[cell_slot(&a->flow.cells, other)].value;
        total += weight;
    }
    return real_max(field->low, real_min(field->high, total > 0 ? sum / total : a->scalar.mean));
}

/* It comes before the cells are placed. The number of cells of fluid wavers about the true volume, so what a cell takes
 * or brings is counted from the mean. A covered one gets the bound at which it has no room to repay. Returns the
 * counts that the scalar gains. */
CAROM_INLINE uint64_t refill_cell(int d, const carom_moving_args *a, uint64_t shapes, carom_cell at) {
    const carom_cell_kind kind = cell_kind(&a->flow.cells, at);
    const bool may_change = kind == CELL_SWEPT || kind == CELL_SOLID || a->lists_all;
    if (!may_change || !cell_is_own(d, &a->flow.cells, at) || still_kind(a, at) == CELL_SOLID) return 0;
    const vec3 centre = centre_of_cell(d, a, at);
    const bool is_covered = nearest_among(d, a, a->next, shapes, centre).distance <= 0;
    if (is_covered == (kind == CELL_SOLID) && !(is_covered && a->lists_all)) return 0;
    const carom_scalar_field *field = &a->scalar.field;
    carom_scalar_cell *cell = &field->cells[cell_slot(&a->flow.cells, at)];
    const real before = nearest_among(d, a, a->now, shapes, centre).distance;
    const real value = !is_covered           ? value_of_fresh_cell(d, a, shapes, at, before)
                       : field->per_span > 0 ? field->low
                                             : a->scalar.mean;
    const real gain = !is_covered ? value - a->scalar.mean : before > 0 ? a->scalar.mean - cell->value : 0;
    const carom_scalar_cell refilled = {.value = value, .trend = NO_TREND, .carry = 0};
    *cell = refilled;
    return scalar_counts(field, gain, GAIN_COUNTS);
}
