/* core/grid/grid.h: a regular grid of cubic cells that fills the box, and a rank's slab of it. */
#pragma once

#include "core/box.h"
#include "core/device/array.h"
#include "core/grid/cells.h"

enum { MAX_SCALARS = 16, MAX_FIELD_VALUES = 4 + MAX_SCALARS }; /* of a cell */

/* A rank's part: whole layers across the last axis. A zeroed one is everything. */
typedef struct {
    int below, above;               /* the layers of other ranks */
    int margin_below, margin_above; /* of those, how many it holds beside its own */
    int halo;                       /* and how many on each side it may read */
    bool has_particles;
} carom_slab;

typedef struct {
    carom_box box;
    int size[3];
    double spacing;
    bool is_half, is_sparse;
    int scalars;           /* that each cell has */
    bool has_second_phase; /* whose fraction is the last of those */
    carom_slab slab;
} carom_grid;

/* A named quantity in each cell. */
typedef struct {
    const char *name;
    int components; /* 1 or 3 */
    bool is_double;
} carom_grid_field;

CAROM_BEGIN_C
/* Packs a byte for each cell's kind as carom_cells has them. */
carom_status carom_kinds_upload(carom_device *dev, const uint8_t *kinds, size_t cells, carom_array *array,
                                carom_error *err);
/* The other way. */
carom_status carom_kinds_download(carom_device *dev, const uint8_t *packed, size_t cells, uint8_t *kinds,
                                  carom_error *err);
CAROM_END_C

/* The scalars that are not the second phase. */
static inline int grid_solutes(const carom_grid *grid) { return grid->scalars - grid->has_second_phase; }

static inline size_t grid_cells(const carom_grid *grid) {
    return (size_t)grid->size[0] * (size_t)grid->size[1] * (size_t)grid->size[2];
}

static inline int grid_axis(const carom_grid *l) { return l->box.dimensions > 2 ? 2 : l->box.dimensions > 1; }
static inline int grid_layers(const carom_grid *l) { return l->size[grid_axis(l)]; }
static inline size_t grid_layer_cells(const carom_grid *l) { return grid_cells(l) / (size_t)grid_layers(l); }

static inline int grid_own_layers(const carom_grid *l) { return grid_layers(l) - l->slab.below - l->slab.above; }
static inline size_t grid_own_cells(const carom_grid *l) { return (size_t)grid_own_layers(l) * grid_layer_cells(l); }
/* The index of the rank's first own cell, among all cells. */
static inline size_t grid_own_start(const carom_grid *l) { return (size_t)l->slab.below * grid_layer_cells(l); }
static inline bool grid_owns(const carom_grid *l, size_t index) {
    return index - grid_own_start(l) < grid_own_cells(l);
}

/* The cells that a rank holds are numbered as a grid of their own. This gives that, without its memory. */
static inline carom_cells grid_held(const carom_grid *l) {
    const int begin = l->slab.margin_below, end = begin + grid_own_layers(l);
    carom_cells held = {.dimensions = l->box.dimensions,
                        .size = {l->size[0], l->size[1], l->size[2]},
                        .is_half = l->is_half,
                        .pitch = 0,
                        .kinds = NULL,
                        .first_layer = l->slab.below - begin,
                        .all_layers = grid_layers(l),
                        .begin = begin,
                        .end = end,
                        .slots = NULL,
                        .slot_begin = 0,
                        .slot_end = 0};
    held.size[grid_axis(l)] = end + l->slab.margin_above;
    return held;
}

static inline size_t grid_held_cells(const carom_grid *l) {
    return grid_own_cells(l) + (size_t)(l->slab.margin_below + l->slab.margin_above) * grid_layer_cells(l);
}

/* For a cell of the whole: its index among those held, or if it is not held, one beyond them. */
static inline size_t grid_held_index(const carom_grid *l, size_t index) {
    if (l->slab.halo == 0) return index;
    const size_t cells = grid_cells(l);
    return (index + cells + (size_t)l->slab.margin_below * grid_layer_cells(l) - grid_own_start(l)) % cells;
}

static inline size_t grid_slot_words(const carom_cells *held) {
    return (size_t)held->size[2] * (size_t)held->size[1] * (size_t)((held->size[0] + SLOT_WORD - 1) / SLOT_WORD);
}

/* Whether a layer of the whole is within so many of the rank's own. */
static inline bool grid_is_near(const carom_grid *l, int layer, int reach) {
    const int layers = grid_layers(l), past = layer - l->slab.below + reach;
    const int way = l->box.periodic[grid_axis(l)] ? (past % layers + layers) % layers : past;
    return way >= 0 && way < grid_own_layers(l) + 2 * reach;
}

static inline bool grid_holds(const carom_grid *l, int layer) {
    return grid_held_index(l, (size_t)layer * grid_layer_cells(l)) < grid_held_cells(l);
}

static inline double grid_cell_volume(const carom_grid *grid) { return pow(grid->spacing, grid->box.dimensions); }

/* Whole numbers give the centre of a cell. In two dimensions z is 0. */
static inline void grid_point(const carom_grid *grid, double x, double y, double z, double point[3]) {
    const double at[3] = {x, y, z};
    for (int k = 0; k < 3; k++)
        point[k] = k < grid->box.dimensions ? grid->box.origin[k] + (at[k] + 0.5) * grid->spacing : 0;
}
