#include "lattice/earlier_flow.h"

#include "io/hdf5.h"

#include <stdlib.h>

enum { PRESSURE = 3, FIRST_SCALAR };

/* It is archived as doubles. */
typedef struct {
    double dimensions, size[3], origin[3], periodic[3], spacing;
    double is_half, is_double, scalars, velocity_unit, pressure_unit, kick[3];
} description;

static size_t words_in_row(const carom_grid *grid) { return (size_t)(grid->size[0] + SLOT_WORD - 1) / SLOT_WORD; }
static size_t values_in_cell(const carom_earlier_flow *flow) { return FIRST_SCALAR + (size_t)flow->grid.scalars; }

static void save_mask(const carom_lbm *f, const carom_voxels *voxels, bool has_conductors, const char *name,
                      carom_archive *a) {
    const carom_grid *grid = &f->layout;
    const size_t length = (size_t)grid->size[0], rows = grid_own_cells(grid) / length,
                 first = grid_held_index(grid, grid_own_start(grid));
    carom_array mask = {0};
    carom_error err;
    const carom_status status =
        carom_array_create(f->device, CAROM_HOST, rows * words_in_row(grid) * sizeof(uint32_t), &mask, &err);
    carom_archive_keep_error(a, carom_ranks_agree(f->device->ranks, status, &err), &err);
#pragma omp parallel for schedule(static) num_threads(f->device->threads)
    for (size_t row = 0; row < rows; row++)
        for (size_t x = 0; x < length && mask.data; x++) {
            const size_t held = first + row * length + x;
            const bool is_set = has_conductors ? voxels_stores(voxels, held) : voxels->kinds[held] != CELL_SOLID;
            ((uint32_t *)mask.data)[row * words_in_row(grid) + x / SLOT_WORD] |= (uint32_t)is_set << x % SLOT_WORD;
        }
    if (mask.data) carom_archive_parts(a, name, ITEM_UINT32, &mask, 1);
    carom_array_destroy(&mask);
}

void carom_lbm_archive_grid(const carom_lbm *f, const carom_voxels *voxels, const char *const *scalar_names,
                            carom_archive *a) {
    const carom_grid *grid = &f->layout;
    description d = {.dimensions = grid->box.dimensions,
                     .spacing = grid->spacing,
                     .is_half = grid->is_half,
                     .is_double = sizeof(real) == sizeof(double),
                     .scalars = grid->scalars,
                     .velocity_unit = fluid_velocity_unit(f),
                     .pressure_unit = fluid_pressure_unit(f)};
    for (int k = 0; k < 3; k++) {
        d.size[k] = grid->size[k];
        d.origin[k] = grid->box.origin[k];
        d.periodic[k] = grid->box.periodic[k];
        d.kick[k] = (double)vec3_along(fluid_last_kick(f), k);
    }
    carom_archive_values(a, "fluid.grid", ITEM_DOUBLE, &d, sizeof d / sizeof(double));
    char names[MAX_SCALARS][SCALAR_NAME_BYTES] = {{0}};
    for (int k = 0; k < grid->scalars; k++) snprintf(names[k], sizeof *names, "%s", scalar_names[k]);
    carom_archive_values(a, "fluid.scalar_names", ITEM_BYTE, names, (size_t)grid->scalars * sizeof *names);
    if (f->fluid_cells < grid_cells(grid)) save_mask(f, voxels, false, "fluid.is_fluid", a);
    double density = (double)carom_lbm_mixture(f).density;
    if (grid->has_second_phase) ARCHIVE(a, "second.density_ratio", density);
    if (voxels->solids) save_mask(f, voxels, true, "fluid.is_stored", a);
}

typedef struct {
    carom_earlier_flow *flow;
    description d;
    size_t words, count; /* of an index, and the cells that have values */
    carom_arena scratch;
} loading;

static void *allocated(carom_archive *a, void *memory) {
    carom_error err;
    if (!memory) carom_archive_keep_error(a, carom_out_of_memory(&err), &err);
    return a->status == CAROM_OK ? memory : NULL;
}

static bool load_description(loading *l, carom_archive *a) {
    const description *d = &l->d;
    carom_grid *grid = &l->flow->grid;
    carom_archive_values(a, "fluid.grid", ITEM_DOUBLE, &l->d, sizeof l->d / sizeof(double));
    bool holds = (d->dimensions == 2 || d->dimensions == 3) && d->scalars >= 0 && d->scalars <= MAX_SCALARS &&
                 d->spacing > 0 && d->size[0] * d->size[1] * d->size[2] < 1e11;
    for (int k = 0; k < 3; k++) holds &= d->size[k] >= 1 && d->size[k] < 1e9;
    if (!carom_archive_expect(a, holds, "grid")) return false;
    *grid = (carom_grid){.box = {.dimensions = (int)d->dimensions},
                         .spacing = d->spacing,
                         .is_half = d->is_half != 0,
                         .is_sparse = a->has(a, "fluid.sparse_moments"),
                         .scalars = (int)d->scalars};
    for (int k = 0; k < 3; k++) {
        grid->size[k] = (int)d->size[k];
        grid->box.origin[k] = d->origin[k];
        grid->box.size[k] = d->size[k] * d->spacing;
        grid->box.periodic[k] = d->periodic[k] != 0;
    }
    carom_archive_values(a, "fluid.scalar_names", ITEM_BYTE, l->flow->scalar_names,
                         (size_t)grid->scalars * SCALAR_NAME_BYTES);
    for (int k = 0; k < grid->scalars; k++) l->flow->scalar_names[k][SCALAR_NAME_BYTES - 1] = '\0';
    l->words = grid_cells(grid) / (size_t)grid->size[0] * words_in_row(grid);
    return a->status == CAROM_OK;
}

/* Without that item it has every cell. */
static void load_index(loading *l, carom_archive *a, const char *name, carom_slot_word **index) {
    const carom_grid *grid = &l->flow->grid;
    uint32_t *mask = allocated(a, carom_arena_take(&l->scratch, l->words, sizeof *mask));
    *index = calloc(l->words, sizeof **index);
    if (!mask || !allocated(a, *index)) return;
    memset(mask, 0xff, l->words * sizeof *mask);
    if (a->has(a, name)) ARCHIVE_SOME(a, name, mask, l->words);
    l->count = 0;
    for (size_t k = 0; k < l->words; k++) {
        const size_t left = (size_t)grid->size[0] - k % words_in_row(grid) * SLOT_WORD;
        (*index)[k] = (carom_slot_word){.is_stored = mask[k] & (left < SLOT_WORD ? (1U << left) - 1 : UINT32_MAX),
                                        .first = (uint32_t)l->count + 1};
        l->count += (size_t)count_bits((*index)[k].is_stored);
    }
    carom_archive_expect(a, l->count > 0 && l->count < UINT32_MAX, "count of cells");
}

/* From 1, and 0 for a cell that the index lacks. */
static size_t number_in(const carom_earlier_flow *flow, const carom_slot_word *index, carom_cell at) {
    carom_cells cells = grid_held(&flow->grid);
    cells.slots = index;
    return sparse_slot(&cells, at);
}

/* Word k of a cell's, whose first lies at `first` and whose next are `stride` apart, as a moment. */
static double moment_of(const loading *l, const void *words, size_t first, size_t stride, int k) {
    if (l->flow->grid.is_half)
        return (double)(((const uint32_t *)words)[first + (size_t)k / 2 * stride] >> k % 2 * 16 & 0xffff) - HALF_RANGE;
    return l->d.is_double != 0 ? ((const double *)words)[first + (size_t)k * stride]
                               : (double)((const float *)words)[first + (size_t)k * stride];
}

static void load_moments(loading *l, carom_archive *a) {
    const carom_earlier_flow *flow = l->flow;
    const carom_grid *grid = &flow->grid;
    const carom_item_type type = grid->is_half ? ITEM_UINT32 : l->d.is_double != 0 ? ITEM_DOUBLE : ITEM_FLOAT;
    const size_t each = (size_t)words_in(grid->box.dimensions, grid->is_half),
                 length = (grid->is_sparse ? l->count : l->words * GROUP) * each;
    void *words = allocated(a, carom_arena_take(&l->scratch, length, carom_item_bytes(type)));
    if (words) carom_archive_values(a, grid->is_sparse ? "fluid.sparse_moments" : "fluid.moments", type, words, length);
    for (size_t k = 0; k < l->words && a->status == CAROM_OK; k++)
        for (uint32_t bits = flow->stored[k].is_stored, number = flow->stored[k].first - 1; bits;
             bits &= bits - 1, number++) {
            if (!(flow->fluid[k].is_stored >> lowest_bit(bits) & 1)) continue;
            const size_t first = grid->is_sparse ? number * each : k * GROUP * each + (size_t)lowest_bit(bits),
                         stride = grid->is_sparse ? 1 : GROUP;
            float *values = flow->values + number * values_in_cell(flow);
            for (int axis = 0; axis < grid->box.dimensions; axis++)
                values[axis] =
                    (float)((moment_of(l, words, first, stride, momentum_along(axis)) - l->d.kick[axis] / 2) *
                            l->d.velocity_unit);
            values[PRESSURE] = (float)(moment_of(l, words, first, stride, RHO) * l->d.pressure_unit);
        }
}

static void load_scalars(loading *l, carom_archive *a) {
    const carom_earlier_flow *flow = l->flow;
    const carom_grid *grid = &flow->grid;
    const size_t each = l->d.is_double != 0 ? 4 : 2, length = (grid->is_sparse ? l->count : grid_cells(grid)) * each;
    char name[64],
        *cells = grid->scalars > 0 ? allocated(a, carom_arena_take(&l->scratch, length, sizeof(uint32_t))) : NULL;
    for (int scalar = 0; scalar < grid->scalars && cells; scalar++) {
        double range[3];
        ARCHIVE_SOME(a, carom_item_name(name, "scalars", scalar, "range"), range, COUNT_OF(range));
        carom_archive_values(a, carom_item_name(name, "scalars", scalar, "cells"), ITEM_UINT32, cells, length);
        for (size_t index = 0; index < grid_cells(grid) && a->status == CAROM_OK; index++) {
            const size_t number = number_in(flow, flow->stored, cell_at_index(grid->size, index));
            if (number == 0) continue;
            const void *cell = cells + (grid->is_sparse ? number - 1 : index) * each * sizeof(uint32_t);
            flow->values[(number - 1) * values_in_cell(flow) + FIRST_SCALAR + (size_t)scalar] =
                (float)(range[0] + (l->d.is_double != 0 ? *(const double *)cell : (double)*(const float *)cell));
        }
    }
}

/* The moments of two phases are for each unit of a cell's own density. */
static void weigh_pressures(loading *l, carom_archive *a) {
    const size_t each = values_in_cell(l->flow);
    double density = 1;
    ARCHIVE(a, "second.density_ratio", density);
    for (float *cell = l->flow->values; cell < l->flow->values + l->count * each; cell += each)
        cell[FIRST_SCALAR - 1] *= (float)mixture_density((real)density, mixture_share((real)cell[each - 1]));
}

static void load(carom_archive *a, void *context) {
    loading *l = context;
    carom_error err;
    if (!a->has(a, "fluid.grid"))
        carom_archive_keep_error(a,
                                 carom_fail(&err, CAROM_BAD_INPUT,
                                            a->has(a, "fluid.moments")
                                                ? "it is of release 1.0, which did not record the grid; make that run "
                                                  "a step longer with --resume, and use the new checkpoint"
                                                : "it holds no fluid; name the checkpoint of a run that has one"),
                                 &err);
    if (!load_description(l, a)) return;
    load_index(l, a, "fluid.is_fluid", &l->flow->fluid);
    load_index(l, a, a->has(a, "fluid.is_stored") ? "fluid.is_stored" : "fluid.is_fluid", &l->flow->stored);
    if (a->status == CAROM_OK) l->flow->values = calloc(l->count, values_in_cell(l->flow) * sizeof(float));
    if (!allocated(a, l->flow->values)) return;
    load_moments(l, a);
    load_scalars(l, a);
    if (a->has(a, "second.density_ratio")) weigh_pressures(l, a);
}

carom_status carom_earlier_flow_load(const char *path, carom_earlier_flow *flow, carom_error *err) {
    loading l = {.flow = flow};
    const carom_status status = carom_hdf5_load(path, load, &l, err);
    carom_arena_destroy(&l.scratch);
    return status;
}

static double value_of(const carom_earlier_flow *flow, size_t number, int value) {
    return (double)flow->values[(number - 1) * values_in_cell(flow) + (size_t)value];
}

/* The words of an index count the cells before them, so this needs no search. */
static double value_near(const carom_earlier_flow *flow, carom_cell at, int value) {
    const carom_grid *grid = &flow->grid;
    const carom_slot_word word =
        flow->stored[((size_t)at.z * (size_t)grid->size[1] + (size_t)at.y) * words_in_row(grid) +
                     (size_t)at.x / SLOT_WORD];
    const size_t before = word.first - 1 + (size_t)count_bits(word.is_stored & ((1U << at.x % SLOT_WORD) - 1));
    return value_of(flow, before > 0 ? before : 1, value);
}

/* A solid is at rest, and has no say in the other values. */
double carom_earlier_flow_at(const carom_earlier_flow *flow, int value, const double point[3]) {
    const carom_grid *grid = &flow->grid;
    double sum = 0, weights = 0;
    int at[3] = {0};
    for (int corner = 0; corner < 1 << grid->box.dimensions; corner++) {
        double weight = 1;
        for (int k = 0; k < grid->box.dimensions; k++) {
            const double place = (point[k] - grid->box.origin[k]) / grid->spacing - 0.5;
            const int cell = (int)floor(place) + (corner >> k & 1);
            weight *= 1 - fabs(place - cell);
            at[k] = grid->box.periodic[k]  ? wrapped(cell, grid->size[k])
                    : cell < 0             ? 0
                    : cell < grid->size[k] ? cell
                                           : cell - 1;
        }
        const carom_cell cell = cell_of(at[0], at[1], at[2]);
        const size_t number = number_in(flow, flow->stored, cell);
        const bool counts = value < FIRST_SCALAR ? number_in(flow, flow->fluid, cell) > 0 : number > 0;
        sum += counts ? weight * value_of(flow, number, value) : 0;
        weights += counts ? weight : 0;
    }
    return value < PRESSURE ? sum
           : weights > 1e-9 ? sum / weights
                            : value_near(flow, cell_of(at[0], at[1], at[2]), value);
}

void carom_earlier_flow_destroy(carom_earlier_flow *flow) {
    free(flow->fluid);
    free(flow->stored);
    free(flow->values);
}
