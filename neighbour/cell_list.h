/* neighbour/cell_list.h: the cells in which neighbours are sought.
 * Space is cut into rows along x, at least half the reach wide in y and z, and each row into short cells. With the
 * particles sorted by cell, the candidates that one row offers a particle are one run of indices, and 5 x 5 rows hold
 * them all. An axis too short for that is left whole.
 * A box with far more cells than particles is sparse: its rows start at hashed places in a table sized by the number
 * of particles, and overlap there. A candidate then counts only if it belongs to the row that is being searched. */
#pragma once

#include "core/particles/coordinates.h"

typedef struct {
    uint32_t cells[3];  /* along each axis */
    int shift[3];       /* 1 on a reflecting axis, whose coordinates fill only half of their range */
    int span_y, span_z; /* rows searched on each side: 2, or 0 on an axis left whole */
    int table_size;
    uint32_t hashed_starts; /* the places at which a row can start; 0 unless sparse */
    /* For skipping what a row cannot offer. The widths are 0 in a tilted box, where nothing is skipped. */
    float row_width_y, row_width_z, reach2, keys_per_length;
    float rows_per_length_y, rows_per_length_z;
    /* For the same in a box that is only sheared: the true widths, and the keys in a length along x. Else 0. */
    float sheared_width_y, sheared_width_z, keys_along_x;
} carom_cell_list;

CAROM_BEGIN_C
/* `reach` is in the scene's units, and kernels measure lengths in `unit`. */
carom_cell_list carom_grid_plan(const carom_box *box, double unit, double reach, int particles);
/* For a box whose tilt of x along y will be at most what it has. */
carom_cell_list carom_grid_plan_sheared(const carom_box *box, double unit, double reach, int particles);
CAROM_END_C

/* A place, as 32-bit fractions of the box (keys), and the row that holds it. */
typedef struct {
    uint32_t key_x;
    int row_y, row_z;
    float across_y, across_z; /* from 0 to 1 within the row */
} cell_list_place;

/* The candidates that a row offers. Those past the periodic seam go on from the row's start. */
typedef struct {
    int begin, count, seam, jump;
    uint32_t row;
} cell_list_run;

CAROM_INLINE uint32_t cell_list_key(const carom_cell_list *grid, coord value, int axis) {
    return (uint32_t)((coord)(value << grid->shift[axis]) >> (COORD_BITS - 32));
}

CAROM_INLINE int cell_list_cell_along(const carom_cell_list *grid, uint32_t key, int axis) {
    return (int)((uint64_t)key * grid->cells[axis] >> 32);
}

CAROM_INLINE cell_list_place cell_list_locate(const carom_cell_list *grid, carom_pos_type pos) {
    uint32_t key_y = cell_list_key(grid, pos.y, 1), key_z = cell_list_key(grid, pos.z, 2);
    cell_list_place place = {.key_x = cell_list_key(grid, pos.x, 0),
                             .row_y = cell_list_cell_along(grid, key_y, 1),
                             .row_z = cell_list_cell_along(grid, key_z, 2),
                             .across_y = (float)(key_y * grid->cells[1]) * 0x1p-32F,
                             .across_z = (float)(key_z * grid->cells[2]) * 0x1p-32F};
    return place;
}

CAROM_INLINE int cell_list_wrap(int row, uint32_t rows) {
    return row < 0 ? row + (int)rows : row >= (int)rows ? row - (int)rows : row;
}

CAROM_INLINE uint32_t cell_list_row(const carom_cell_list *grid, cell_list_place place, int dy, int dz) {
    return (uint32_t)cell_list_wrap(place.row_z + dz, grid->cells[2]) * grid->cells[1] +
           (uint32_t)cell_list_wrap(place.row_y + dy, grid->cells[1]);
}

CAROM_INLINE int cell_list_row_start(const carom_cell_list *grid, uint32_t row) {
    if (!grid->hashed_starts) return (int)(row * grid->cells[0]);
    uint32_t hash = row * 0x9e3779b1U;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    return (int)((uint64_t)hash * grid->hashed_starts >> 32);
}

/* The run of a row between two keys of x. `starts` is the cell table. */
CAROM_INLINE cell_list_run cell_list_run_between(const carom_cell_list *grid, const int *starts, uint32_t row,
                                                 uint32_t low, uint32_t high) {
    const int *cell = starts + cell_list_row_start(grid, row);
    int from = cell_list_cell_along(grid, low, 0), to = cell_list_cell_along(grid, high, 0);
    cell_list_run run = {
        .begin = cell[from], .count = cell[to + 1] - cell[from], .seam = INT32_MAX, .jump = 0, .row = row};
    if (to < from) {
        run.seam = cell[grid->cells[0]];
        run.jump = run.seam - cell[0];
        run.count += run.jump;
    }
    return run;
}

/* Half the chord that a sphere of the reach cuts along x, in keys, given what is left of the squared reach. */
CAROM_INLINE uint32_t cell_list_half_chord(const carom_cell_list *grid, float reach2_left) {
    return (uint32_t)(sqrtf(reach2_left) * grid->keys_per_length) + 2;
}

/* In rows, from a place to the row so many from its own. */
CAROM_INLINE float cell_list_gap(int rows, float across) {
    const float ahead = (float)rows - across;
    const float behind = across - (float)(rows + 1);
    const float gap = ahead > behind ? ahead : behind;
    return gap > 0 ? gap : 0;
}

/* What the row at (dy, dz) from a place's own can offer within the reach of that place. */
CAROM_INLINE cell_list_run cell_list_run_near(const carom_cell_list *grid, const int *starts, cell_list_place place,
                                              int dy, int dz) {
    float gap_y = cell_list_gap(dy, place.across_y) * grid->row_width_y;
    float gap_z = cell_list_gap(dz, place.across_z) * grid->row_width_z;
    float left = grid->reach2 - gap_y * gap_y - gap_z * gap_z;
    if (left < 0) {
        cell_list_run none = {.begin = 0, .count = 0, .seam = INT32_MAX, .jump = 0, .row = 0};
        return none;
    }
    uint32_t half = cell_list_half_chord(grid, left);
    return cell_list_run_between(grid, starts, cell_list_row(grid, place, dy, dz), place.key_x - half,
                                 place.key_x + half);
}

/* The same in a box with that tilt, where the run shifts with the row's height, and is longer by its lean. */
CAROM_INLINE cell_list_run cell_list_run_sheared(const carom_cell_list *grid, const int *starts, cell_list_place place,
                                                 int dy, int dz, float tilt) {
    const float gap_y = cell_list_gap(dy, place.across_y) * grid->sheared_width_y;
    const float gap_z = cell_list_gap(dz, place.across_z) * grid->sheared_width_z;
    const float left = grid->reach2 - gap_y * gap_y - gap_z * gap_z, lean = tilt * grid->sheared_width_y;
    const cell_list_run none = {.begin = 0, .count = 0, .seam = INT32_MAX, .jump = 0, .row = 0};
    if (left < 0) return none;
    const uint32_t half = (uint32_t)((sqrtf(left) + fabsf(lean) / 2) * grid->keys_along_x) + 2;
    const uint32_t middle =
        place.key_x - (uint32_t)(int64_t)(lean * ((float)dy + 0.5F - place.across_y) * grid->keys_along_x);
    return cell_list_run_between(grid, starts, cell_list_row(grid, place, dy, dz), middle - half, middle + half);
}

CAROM_INLINE int cell_list_run_at(cell_list_run run, int k) {
    return run.begin + k - (run.begin + k >= run.seam ? run.jump : 0);
}

/* The rows within any reach of a place, where the functions above serve only the grid's own. */
typedef struct {
    cell_list_place place;
    int first_y, first_z, rows_y, rows_z; /* from the place's own row */
    float width_y, width_z, reach2;       /* a width is 0 where every row is taken */
} cell_list_window;

CAROM_INLINE void cell_list_window_along(uint32_t cells, int own, float across, float span, int *first, int *rows,
                                         float *width) {
    const bool is_whole = !(2 * span + 2 < (float)cells);
    *first = is_whole ? -own : (int)floorf(across - span);
    *rows = is_whole ? (int)cells : (int)floorf(across + span) - *first + 1;
    if (is_whole) *width = 0;
}

CAROM_INLINE cell_list_window cell_list_window_around(const carom_cell_list *grid, carom_pos_type pos, float reach) {
    reach *= 1.0001F;
    cell_list_window w = {.place = cell_list_locate(grid, pos),
                          .first_y = 0,
                          .first_z = 0,
                          .rows_y = 0,
                          .rows_z = 0,
                          .width_y = grid->row_width_y,
                          .width_z = grid->row_width_z,
                          .reach2 = reach * reach};
    cell_list_window_along(grid->cells[1], w.place.row_y, w.place.across_y, reach * grid->rows_per_length_y, &w.first_y,
                           &w.rows_y, &w.width_y);
    cell_list_window_along(grid->cells[2], w.place.row_z, w.place.across_z, reach * grid->rows_per_length_z, &w.first_z,
                           &w.rows_z, &w.width_z);
    return w;
}

/* `row` counts up to rows_y * rows_z. */
CAROM_INLINE cell_list_run cell_list_window_run(const carom_cell_list *grid, const int *starts,
                                                const cell_list_window *w, int row) {
    const int dy = w->first_y + row % w->rows_y, dz = w->first_z + row / w->rows_y;
    const float gap_y = cell_list_gap(dy, w->place.across_y) * w->width_y;
    const float gap_z = cell_list_gap(dz, w->place.across_z) * w->width_z;
    const float left = w->reach2 - gap_y * gap_y - gap_z * gap_z;
    const cell_list_run none = {.begin = 0, .count = 0, .seam = INT32_MAX, .jump = 0, .row = 0};
    if (left < 0) return none;
    /* A search must not come round to the cell in which it began. */
    const bool is_whole = sqrtf(left) * grid->keys_per_length * 0x1p-31F + 2.001F / (float)grid->cells[0] >= 1;
    const uint32_t half = is_whole ? 0 : cell_list_half_chord(grid, left), key = w->place.key_x;
    return cell_list_run_between(grid, starts, cell_list_row(grid, w->place, dy, dz), is_whole ? 0 : key - half,
                                 is_whole ? UINT32_MAX : key + half);
}
