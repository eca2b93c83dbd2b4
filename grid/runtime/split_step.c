/* What split steps do between their Fourier transforms. A warp, or a thread of the CPU, takes a span of one row. */
#include "grid/runtime/wave_function.h"

#ifdef __CUDACC__
enum { SPAN = GPU_SPLIT_SPAN, AT_ONCE = SPAN / GROUP };
#else
enum { SPAN = CPU_SPLIT_SPAN, AT_ONCE = 1 };
#endif

CAROM_INLINE void load_piece(const carom_grid_job *grid, const void *state, piece p, number y[SLOTS]) {
    UNROLLED
    for (size_t k = 0; k < FUNCTIONS; k++) {
        const complex_cell *cells = (const complex_cell *)state + k * grid->cells + p.row;
        y[2 * k] = y[2 * k + 1] = N(0);
        EACH_LANE (lane) {
            if (p.at[0] + lane >= grid->size[0]) break;
            const complex_cell value = cells[p.at[0] + lane];
            LANE(y[2 * k], lane) = value.real;
            LANE(y[2 * k + 1], lane) = value.imaginary;
        }
    }
}

CAROM_INLINE void store_piece(const carom_grid_job *grid, piece p, const number y[SLOTS]) {
    UNROLLED
    for (size_t k = 0; k < FUNCTIONS; k++)
        EACH_LANE (lane) {
            if (p.at[0] + lane >= grid->size[0]) break;
            const complex_cell value = {LANE(y[2 * k], lane), LANE(y[2 * k + 1], lane)};
            ((complex_cell *)grid->to)[k * grid->cells + p.row + (size_t)(p.at[0] + lane)] = value;
            if (!(SCALAR_FUNCTION(fabs)(value.real) <= SCALAR_MAX)) atomic_raise(&grid->verdict->has_blown_up, 1);
        }
}

CAROM_INLINE void apply_potentials(const carom_split_job *job, piece p, number y[SLOTS]) {
    number frequencies[FUNCTIONS], base[SLOTS];
    if (IS_IMAGINARY) load_piece(&job->grid, job->grid.base, p, base);
    find_potentials(job, p, IS_IMAGINARY ? base : y, frequencies);
    UNROLLED
    for (size_t k = 0; k < FUNCTIONS; k++)
        evolve(frequencies[k], job->grid.h, job->scales[k], &y[2 * k], &y[2 * k + 1]);
}

CAROM_INLINE void apply_kinetic(const carom_split_job *job, piece p, number y[SLOTS]) {
    number square = N(0), turning = N(0);
    UNROLLED
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        if (axis < job->first_axis || axis >= job->end_axis) continue;
        const number k = wavenumber_of(job, p, axis);
        square += k * k;
        if (job->end_axis - job->first_axis < DIMENSIONS) turning += turning_of(&job->grid, p, axis, k);
    }
    UNROLLED
    for (size_t k = 0; k < FUNCTIONS; k++) {
        const number kinetic = (scalar)job->dispersions[k] * square;
        if (job->part == SPLIT_KINETIC) {
            evolve(kinetic - (scalar)job->rotations[k] * turning, job->grid.h, job->scales[k], &y[2 * k],
                   &y[2 * k + 1]);
            continue;
        }
        const number real_part = y[2 * k] * (scalar)job->scales[k],
                     imaginary_part = y[2 * k + 1] * (scalar)job->scales[k];
        const number density = real_part * real_part + imaginary_part * imaginary_part;
        y[2 * k] = density * kinetic;
        y[2 * k + 1] = density * turning;
    }
}

CAROM_INLINE void subtract_base(const carom_grid_job *grid, piece p, number y[SLOTS]) {
    number base[SLOTS];
    load_piece(grid, grid->base, p, base);
    UNROLLED
    for (int slot = 0; slot < SLOTS; slot++) y[slot] -= base[slot];
}

KERNEL(carom_split_job, job, thread) {
    const carom_grid_job *grid = &job->grid;
    const int width = GROUP / LANES;
    const uint32_t forward = (uint32_t)thread / width;
    if (forward >= job->spans) return;
    const uint32_t span = job->runs_backward ? job->spans - 1 - forward : forward, row = span / job->spans_a_row;
    const int first = (int)(span % job->spans_a_row) * SPAN + thread % width;
    piece p = {.row = (size_t)row * (size_t)grid->size[0],
               .at = {0, (int)(row % (uint32_t)grid->size[1]), (int)(row / (uint32_t)grid->size[1])}};
    for (int x = first; x < first + SPAN && x < grid->size[0]; x += AT_ONCE * GROUP) {
        number y[AT_ONCE][SLOTS];
        UNROLLED
        for (int k = 0; k < AT_ONCE; k++) {
            p.at[0] = x + k * GROUP;
            load_piece(grid, grid->from, p, y[k]);
        }
        UNROLLED
        for (int k = 0; k < AT_ONCE; k++) {
            p.at[0] = x + k * GROUP;
            if (job->part == SPLIT_POTENTIAL)
                apply_potentials(job, p, y[k]);
            else if (job->part == SPLIT_DIFFERENCE)
                subtract_base(grid, p, y[k]);
            else
                apply_kinetic(job, p, y[k]);
            store_piece(grid, p, y[k]);
        }
    }
}
