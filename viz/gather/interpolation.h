/* viz/gather/interpolation.h: fields between the centres of their cells. */
#pragma once

#include "engine/field_view.h"

CAROM_INLINE carom_cell field_cell_of(vec3 at) {
    return cell_of((int)real_round(at.x), (int)real_round(at.y), (int)real_round(at.z));
}

/* Of the cells around a point, the one at the low end of each axis. */
CAROM_INLINE carom_cell field_cell_below(const carom_field_view *s, vec3 at) {
    return field_cell_of(vec3_add_scaled(at, vec3_of(1, 1, (real)(s->cells.dimensions == 3)), (real)-0.5));
}

CAROM_INLINE real field_corner_weight(carom_cell low, int k, vec3 at) {
    const vec3 f = vec3_of(at.x - (real)low.x, at.y - (real)low.y, at.z - (real)low.z);
    return (k & 1 ? f.x : 1 - f.x) * (k & 2 ? f.y : 1 - f.y) * (k & 4 ? f.z : 1 - f.z);
}

/* Whole numbers give the centres of cells. It interpolates the velocity between those that are fluid. A streamline
 * waits for each call, so all the cells are found, and then all are read, with no branch to keep a GPU's loads from
 * overlapping. */
CAROM_SHARED field_point field_between(const carom_field_view *s, vec3 at) {
    const carom_cell low = field_cell_below(s, at);
    carom_cell corners[8];
    real weights[8], total = 0;
    UNROLLED
    for (int k = 0; k < 8; k++) {
        carom_cell *corner = &corners[k];
        *corner = field_corner(low, k);
        const int held = field_holds(s, 0, &corner->x) + field_holds(s, 1, &corner->y) + field_holds(s, 2, &corner->z);
        weights[k] = held == 3 ? field_corner_weight(low, k, at) : 0;
    }
    if (s->cells.kinds) {
        UNROLLED
        for (int k = 0; k < 8; k++) weights[k] = cell_kind(&s->cells, corners[k]) == CELL_SOLID ? 0 : weights[k];
    }
    UNROLLED
    for (int k = 0; k < 8; k++) total += weights[k];
    field_point sum = {.velocity = {0, 0, 0}, .pressure = 0, .is_fluid = total > (real)0.5};
    if (!sum.is_fluid || !s->values) return sum;
    const bool half = s->cells.is_half;
    const int last = s->cells.dimensions - 1;
    const char *cells[8];
    real parts[3][8];
    UNROLLED
    for (int k = 0; k < 8; k++) cells[k] = s->values + stored_offset(s->words, half, &s->cells, corners[k]);
    if (half) {
        UNROLLED
        for (int k = 0; k < 24; k++)
            parts[k % 3][k / 3] = load_value(true, cells[k / 3], s->velocity_at[k % 3 < 2 ? k % 3 : last]);
    } else {
        UNROLLED
        for (int k = 0; k < 24; k++)
            parts[k % 3][k / 3] = load_value(false, cells[k / 3], s->velocity_at[k % 3 < 2 ? k % 3 : last]);
    }
    sum.velocity = s->velocity_offset;
    UNROLLED
    for (int k = 0; k < 8; k++) {
        const vec3 own = vec3_of(parts[0][k], parts[1][k], last == 2 ? parts[2][k] : 0);
        sum.velocity = vec3_add_scaled(sum.velocity, weights[k] != 0 ? own : vec3_of(0, 0, 0), weights[k] / total);
    }
    return sum;
}

/* At a point where field_between finds fluid. */
CAROM_SHARED real field_scalar_between(const carom_field_view *s, int scalar, vec3 at) {
    const carom_cell low = field_cell_below(s, at);
    real sum = 0, total = 0;
    for (int k = 0; k < 1 << s->cells.dimensions; k++) {
        carom_cell corner = field_corner(low, k);
        if (!field_finds_fluid(s, &corner)) continue;
        const real weight = field_corner_weight(low, k, at);
        sum += weight * field_scalar(s, scalar, corner);
        total += weight;
    }
    return sum / total;
}
