#include "neighbour/cell_list.h"

/* A row is named by a 32-bit number. */
enum { MAX_ROWS_ALONG = 65535 };
/* Shorter cells offer fewer needless candidates, but make the table longer. */
enum { CELLS_PER_REACH = 6, CELLS_PER_PARTICLE = 4, SPARE_CELLS = 16384 };
/* Covers the single-precision rounding of the search's bounds. */
static const double SEARCH_MARGIN = 1 + 1e-4;

static uint32_t rows_across(double width, double reach) {
    double rows = floor(2 * width / reach);
    return rows < 5 ? 1 : (uint32_t)fmin(rows, MAX_ROWS_ALONG);
}

/* A search must not come round to the cell in which it began. */
static uint32_t cells_along(double width, double reach, double cells_per_reach, double most) {
    double cells = floor(fmin(cells_per_reach * width / reach, most));
    return cells >= 1 && 2 * reach + 2 * width / cells < width ? (uint32_t)cells : 1;
}

carom_cell_list carom_grid_plan(const carom_box *box, double unit, double reach, int particles) {
    const double width[3] = {carom_box_width(box, 0), carom_box_width(box, 1), carom_box_width(box, 2)};
    const double budget = fmin((double)CELLS_PER_PARTICLE * particles + SPARE_CELLS, 1e9);
    reach *= SEARCH_MARGIN;
    carom_cell_list grid = {.reach2 = (float)(reach * reach / (unit * unit))};
    for (int axis = 0; axis < 3; axis++) grid.shift[axis] = !box->periodic[axis];
    grid.cells[1] = rows_across(width[1], reach);
    grid.cells[2] = box->dimensions == 3 ? rows_across(width[2], reach) : 1;
    grid.span_y = grid.cells[1] > 1 ? 2 : 0;
    grid.span_z = grid.cells[2] > 1 ? 2 : 0;

    /* A dilute box first gives up short cells, and only then the order of its rows in memory. */
    const double rows = (double)grid.cells[1] * grid.cells[2];
    const bool sparse = rows * cells_along(width[0], reach, 1, INFINITY) > budget;
    grid.cells[0] = cells_along(width[0], reach, CELLS_PER_REACH, sparse ? budget : budget / rows);
    grid.hashed_starts = sparse ? (uint32_t)budget : 0;
    grid.table_size = (int)(sparse ? budget + grid.cells[0] : rows * grid.cells[0]);

    if (grid.cells[0] > 1) grid.keys_per_length = (float)(0x1p32 * unit / width[0]);
    grid.rows_per_length_y = (float)(grid.cells[1] * unit / width[1]);
    grid.rows_per_length_z = grid.span_z ? (float)(grid.cells[2] * unit / width[2]) : 0;
    if (!carom_box_is_tilted(box)) {
        grid.row_width_y = grid.span_y ? (float)(width[1] / unit / grid.cells[1]) : 0;
        grid.row_width_z = grid.span_z ? (float)(width[2] / unit / grid.cells[2]) : 0;
    }
    return grid;
}

carom_cell_list carom_grid_plan_sheared(const carom_box *box, double unit, double reach, int particles) {
    carom_cell_list grid = carom_grid_plan(box, unit, reach, particles);
    const double width_y = box->size[1] / grid.cells[1], length = box->size[0];
    const double longest_run = 2 * reach * SEARCH_MARGIN + fabs(box->tilt[0]) * width_y;
    if (box->tilt[1] != 0 || !grid.span_y || !(longest_run + 2 * length / grid.cells[0] < length)) return grid;
    grid.sheared_width_y = (float)(width_y / unit);
    grid.sheared_width_z = grid.span_z ? (float)(box->size[2] / unit / grid.cells[2]) : 0;
    grid.keys_along_x = (float)(0x1p32 * unit / length);
    return grid;
}
