#include "forces/coulomb/survey.h"

#include "core/arena.h"

static double charge_of(const carom_charge_sample *s, size_t i) {
    return s->pos[i].tag == s->absorbed_tag ? 0 : s->charges[i];
}

carom_status carom_charges_total(const carom_charge_sample *s, carom_charge_totals *totals, carom_error *err) {
    enum { COUNT, NET, SQUARES, FOURTHS, OUTSIDE, SUMS };
    double sums[SUMS] = {0}, largest[CAROM_MAX_TYPES] = {0};
    const carom_periodic_box pbc = carom_periodic_box_of(&s->box);
    const bool is_periodic = carom_box_is_periodic(&s->box) && s->box.dimensions == 3;
    for (size_t i = 0; i < s->count; i++) {
        const double q = charge_of(s, i);
        sums[COUNT] += s->pos[i].tag != s->absorbed_tag;
        if (q == 0) continue;
        sums[NET] += q;
        sums[SQUARES] += q * q;
        sums[FOURTHS] += q * q * q * q;
        largest[s->pos[i].tag] = larger(largest[s->pos[i].tag], fabs(q));
        for (int axis = 0; axis < s->box.dimensions && !is_periodic; axis++)
            sums[OUTSIDE] += fabs(dvec_along(pos_fractions(&pbc, s->pos[i], 0), axis) - 0.5) > 0.501;
    }
    TRY(carom_allreduce_sum(s->ranks, sums, SUMS, err));
    TRY(carom_allreduce_max(s->ranks, largest, CAROM_MAX_TYPES, err));
    *totals = (carom_charge_totals){.count = sums[COUNT],
                                    .net = sums[NET],
                                    .squares = sums[SQUARES],
                                    .fourths = sums[FOURTHS],
                                    .leaves_box = sums[OUTSIDE] > 0};
    for (int type = 0; type < CAROM_MAX_TYPES; type++) {
        if (largest[type] > 0) type_set_add(&totals->charged, type);
        totals->largest = fmax(totals->largest, largest[type]);
    }
    return CAROM_OK;
}

typedef struct {
    double count, net, squares, cubes, sizes;
} cell_sums;

/* Cells cover the whole range of the coordinates, which along a closed axis is twice the box. */
typedef struct {
    uint64_t size[3];
    double volume, share; /* of one cell, and its share of the box */
} cell_grid;

static cell_grid grid_of(const carom_box *box, double side, double particles) {
    const double most = fmin(1 << 24, fmax(1 << 20, 8 * particles));
    for (;; side *= 1.1) {
        cell_grid grid = {.volume = 1, .share = 1};
        double cells = 1;
        for (int axis = 0; axis < 3; axis++) {
            const double width = axis < box->dimensions ? carom_box_width(box, axis) : side,
                         spans = box->periodic[axis] ? 1 : 2;
            const double across = axis < box->dimensions ? fmax(1, floor(spans * width / side)) : 1;
            const double length = spans * (axis < box->dimensions ? box->size[axis] : side) / across;
            grid.size[axis] = (uint64_t)fmin(across, 2 * most);
            grid.volume *= box->periodic[axis] ? length : across > 1 ? length : side;
            grid.share *= fmin(1, spans / across);
            cells *= across;
        }
        if (cells <= most) return grid;
    }
}

static uint64_t cell_along(coord at, uint64_t size) { return (uint64_t)(at >> (COORD_BITS - 32)) * size >> 32; }

static size_t cell_of(const cell_grid *g, carom_pos_type pos) {
    return (cell_along(pos.z, g->size[2]) * g->size[1] + cell_along(pos.y, g->size[1])) * g->size[0] +
           cell_along(pos.x, g->size[0]);
}

static carom_status survey(const carom_charge_sample *s, const carom_charge_totals *totals, const cell_grid *grid,
                           carom_arena *scratch, carom_charge_surroundings *found, carom_error *err) {
    const size_t count = grid->size[0] * grid->size[1] * grid->size[2];
    cell_sums *cells;
    TRY_TAKE(scratch, cells, count, err);
    for (size_t i = 0; i < s->count; i++) {
        const double q = charge_of(s, i);
        cell_sums *cell = &cells[cell_of(grid, s->pos[i])];
        *cell = (cell_sums){cell->count + 1, cell->net + q, cell->squares + q * q, cell->cubes + q * q * q,
                            cell->sizes + fabs(q)};
    }
    TRY(carom_allreduce_sum(s->ranks, (double *)cells, count * sizeof *cells / sizeof(double), err));
    enum { AT_RANDOM, IN_STEP, NEIGHBOURS, SUMS };
    const double background =
        totals->net * grid->share * (s->box.periodic[0] && s->box.periodic[1] && s->box.periodic[2]);
    /* Over the charges: q^2 times the others' squares, q^2 times the square of the others' sum, and their number. */
    double sums[SUMS] = {[AT_RANDOM] = -totals->fourths, [IN_STEP] = totals->fourths}, peak = 0;
    for (const cell_sums *cell = cells; cell < cells + count; cell++) {
        const double net = cell->net - background;
        sums[AT_RANDOM] += cell->squares * cell->squares;
        sums[IN_STEP] += net * (net * cell->squares - 2 * cell->cubes);
        sums[NEIGHBOURS] += cell->count * (cell->count - 1);
        peak = larger(peak, cell->sizes);
    }
    const double per = 1 / (totals->count * grid->volume);
    const double uniform = totals->squares * totals->squares * grid->share;
    *found = (carom_charge_surroundings){.crowding = fmax(uniform, fmax(sums[AT_RANDOM], sums[IN_STEP])) * per,
                                         .density =
                                             fmax(totals->count * totals->count * grid->share, sums[NEIGHBOURS]) * per,
                                         .peak = peak};
    return CAROM_OK;
}

carom_status carom_charges_survey(const carom_charge_sample *sample, const carom_charge_totals *totals, double side,
                                  carom_charge_surroundings *found, carom_error *err) {
    const cell_grid grid = grid_of(&sample->box, side, totals->count);
    carom_arena scratch = {0};
    const carom_status status = survey(sample, totals, &grid, &scratch, found, err);
    carom_arena_destroy(&scratch);
    return status;
}
