/* viz/gather/fields.h: the passes of viz/gather/gather.h that read the values of cells. */
#pragma once

#include "core/grid/mixture.h"
#include "viz/gather/gather.h"

CAROM_INLINE carom_cell cell_of_part(const carom_grid_part *part, size_t k) {
    const carom_cell at = cell_at_index(part->size, k), first = part->first;
    return cell_of(first.x + at.x * part->stride, first.y + at.y * part->stride, first.z + at.z * part->stride);
}

CAROM_INLINE real viscosity_in(const carom_field_view *s, carom_cell at) {
    const real share = s->second ? mixture_share(field_second_fraction(s, at)) : 0;
    return s->viscosity + share * (s->second_viscosity - s->viscosity);
}

/* For a cell of fluid, and a colour that is no formula. */
CAROM_INLINE real field_quantity(const carom_field_view *s, int color, carom_cell at, field_point point) {
    if (color_is_scalar(color)) return field_scalar(s, color - COLOR_SCALAR, at);
    if (color == COLOR_PRESSURE) return point.pressure * s->pressure_unit;
    if (color < COLOR_PRESSURE) return value_of_velocity((carom_color)color, point.velocity) * s->velocity_unit;
    const field_turning turning = field_turning_at(s, at, point.velocity, 1);
    return color == COLOR_VORTICITY ? turning.vorticity
                                    : turning.shear_rate * (color == COLOR_SHEAR_STRESS ? viscosity_in(s, at) : 1);
}

CAROM_SELDOM real field_formula(const carom_gather *g, int formula, carom_cell at) {
    const carom_bytecode *code = &g->formulas[formula];
    const field_point point = field_at(&g->fields, at);
    const dvec place = dvec_add_scaled(g->first_center, dvec_of(at.x, at.y, at.z), g->spacing);
    double inputs[VIEW_INPUTS];
    for (int k = 0; k < code->count; k++) {
        const int slot = code->each[k].of[0];
        if (code->each[k].op != OP_INPUT) continue;
        inputs[slot] = slot == VIEW_INPUT_TIME ? g->time
                       : slot >= VIEW_INPUT_X  ? dvec_along(place, slot - VIEW_INPUT_X)
                                               : (double)field_quantity(&g->fields, slot, at, point);
    }
    const double value = bytecode_value(code, inputs);
    return (real)(value < (double)LEAST_TEXEL    ? (double)-FLT_MAX
                  : value > -(double)LEAST_TEXEL ? -(double)LEAST_TEXEL
                                                 : value);
}

CAROM_INLINE real field_color(const carom_gather *g, carom_color color, int formula, carom_cell at, field_point point) {
    return color == COLOR_FIELD_FORMULA ? field_formula(g, formula, at)
                                        : field_quantity(&g->fields, (int)color, at, point);
}

CAROM_INLINE real value_of_fluid(const carom_gather *g, carom_cell at, field_point point) {
    return field_color(g, g->color, FORMULA_OF_COLOR, at, point);
}

/* The logarithm of nothing must stay finite when it is blended. */
CAROM_INLINE real kept_finite(real value) { return value < (real)LEAST_TEXEL ? (real)LEAST_TEXEL : value; }

CAROM_INLINE carom_texel vortex_texel(const carom_gather *g, carom_cell at, real value_in_solid) {
    const field_point point = field_at(&g->fields, at);
    if (!point.is_fluid) return texel_of(value_in_solid, 0);
    if (!g->fields.values) return texel_of(value_of_fluid(g, at, point), 0);
    const field_turning turning = field_turning_at(&g->fields, at, point.velocity, g->part.stride);
    const bool is_at_hand = g->color == COLOR_VORTICITY && g->part.stride == 1;
    /* The cells on a wall turn with its every bend, and would hide it. */
    return texel_of(is_at_hand ? turning.vorticity : value_of_fluid(g, at, point),
                    cell_kind(&g->fields.cells, at) == CELL_BULK ? turning.swirl : 0);
}

/* The fraction's logit is a distance, and so is blended between cells without ripples. */
CAROM_INLINE real interface_weight(real fraction) {
    const real farthest = 8, logit = REAL_FUNCTION(log)((fraction + (real)1e-6) / (1 - fraction + (real)1e-6));
    return 1 + real_max(-farthest, real_min(farthest, logit));
}

/* A solid cell takes the mean of the fluid around it, so that surfaces run on smoothly into the true wall. Deeper ones
 * have no number, as blending would turn any into false levels. */
CAROM_INLINE carom_texel surface_texel(const carom_gather *g, carom_gather_job job, carom_cell at) {
    enum { AROUND = 27, OWN = 13 };
    const bool is_solid = cell_kind(&g->fields.cells, at) == CELL_SOLID;
    const int step = g->part.stride;
    real values = 0, weights = 0, count = 0;
    for (int k = is_solid ? 0 : OWN; k < (is_solid ? AROUND : OWN + 1); k++) {
        carom_cell near = cell_of(at.x + (k % 3 - 1) * step, at.y + (k / 3 % 3 - 1) * step, at.z + (k / 9 - 1) * step);
        if (!field_finds_fluid(&g->fields, &near)) continue;
        const field_point point = field_at(&g->fields, near);
        const real value = kept_finite(value_of_fluid(g, near, point));
        values += value;
        weights += job == GATHER_INTERFACE ? interface_weight(field_second_fraction(&g->fields, near))
                   : g->level_color == COLORS
                       ? value
                       : kept_finite(field_color(g, g->level_color, FORMULA_OF_LEVEL, near, point));
        count++;
    }
    if (count > 0) return texel_of(values / count, weights / count);
    return job == GATHER_INTERFACE ? texel_of(0, interface_weight(0)) : texel_of((real)NAN, (real)NAN);
}

CAROM_INLINE real shear_a_slope(const carom_gather *g, carom_cell at, bool is_fluid) {
    const real viscosity = is_fluid ? viscosity_in(&g->fields, at) : g->fields.viscosity;
    return g->fields.rate_unit * (g->color == COLOR_SHEAR_STRESS ? viscosity : 1);
}

CAROM_INLINE carom_texel velocity_texel(const carom_gather *g, carom_gather_job job, carom_cell at) {
    const field_point point = field_at(&g->fields, at);
    return job == GATHER_VELOCITY_XY
               ? texel_of(point.velocity.x, point.velocity.y)
               : texel_of(point.velocity.z, shear_a_slope(g, at, point.is_fluid) / (real)g->part.stride);
}

/* Goes along x from a cell to the next one of fluid that has a solid beside it in that row. */
CAROM_INLINE bool find_wall(const carom_cells *cells, carom_cell *at) {
    for (int k = 0; k < cells->size[0]; k++) {
        const carom_cell next = cell_of(at->x + 1 < cells->size[0] ? at->x + 1 : 0, at->y, at->z);
        const bool is_solid = cell_kind(cells, *at) == CELL_SOLID;
        const bool is_wall = next.x > 0 && is_solid != (cell_kind(cells, next) == CELL_SOLID);
        if (!is_wall || is_solid) *at = next;
        if (is_wall) return true;
    }
    return false;
}

/* A straight pipe has no wall along x, but its rows that graze one are all of boundary cells. */
CAROM_INLINE carom_texel field_sample_texel(const carom_gather *g, size_t index) {
    const carom_cells *cells = &g->fields.cells;
    const carom_cell first = cell_at_index(cells->size, index);
    carom_cell at = first;
    if (g->samples_walls && !find_wall(cells, &at) && cell_kind(cells, first) != CELL_BOUNDARY)
        return texel_of(NO_VALUE, NO_VALUE);
    const field_point point = field_at(&g->fields, at);
    /* The cells that are furthest from the wall, at about a cell, set the range. */
    if (g->samples_shear && point.is_fluid)
        return texel_of(value_of_velocity(COLOR_SPEED, point.velocity) * shear_a_slope(g, at, true), 0);
    return vortex_texel(g, at, NO_VALUE);
}

CAROM_INLINE carom_texel sheet_texel(const carom_gather *g, carom_cell at) {
    const field_point point = field_at(&g->fields, at);
    return texel_of(point.is_fluid ? kept_finite(value_of_fluid(g, at, point)) : 0, point.is_fluid);
}

CAROM_INLINE void gather_cell(const carom_gather *g, int color, carom_report *report) {
    const field_point point = field_at(&g->fields, g->part.first);
    const bool has_it = point.is_fluid && (color_is_scalar(color) || (g->fields.values && color >= COLOR_SPEED));
    report->cell[color] = has_it ? field_quantity(&g->fields, color, g->part.first, point) : 0;
    if (color == 0) report->cell_is_fluid = point.is_fluid;
}
