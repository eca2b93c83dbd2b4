#include "lattice/boundary/boundary_cpu.h"

#include "lattice/boundary/flat_runs_cpu.h"

#include <omp.h>

CAROM_INLINE void step_one(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b, int index,
                           const row_arrivals *arrivals, mass_counts *sum) {
    const bool is_noisy = is_noisy_step(half, step);
    boundary_state cell;
    boundary_load(d, half, step, b->cells[index], &cell);
    if (is_noisy) add_noise(d, step->noise, step->drive->step, whole_index(d, &step->cells, cell.listed.at), cell.sent);
    real f[DIRECTIONS];
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) f[i] = arrivals->along[i][cell.listed.at.x - arrivals->first_x];
    const mass_counts counts = finish_boundary_cell(d, half, step, b, &cell, f, is_noisy);
    sum->leaked += counts.leaked;
    sum->admitted += counts.admitted;
}

CAROM_INLINE void step_cells(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b, int first,
                             int end, const row_arrivals *arrivals, mass_counts *sum) {
    flat_run run;
    for (int index = first; index < end;)
        if (find_run(d, half, step, b, index, end, &run)) {
            step_run(d, half, step, b, &run, arrivals, sum);
            index += run.length;
        } else
            step_one(d, half, step, b, index++, arrivals, sum);
}

void SIMD_NAME(carom_boundary_cpu)(const carom_lbm_step_args *step, const carom_boundaries *boundaries, int first,
                                   int end, const row_arrivals *arrivals, mass_counts *sum) {
    for (int stop = first; first < end; first = ++stop) {
        if (!boundaries->may_be_swept) stop = end;
        while (stop < end && !is_left_to_moving_walls(step, boundaries, boundaries->cells[stop].at)) stop++;
        WITH_STORAGE(step->cells, step_cells, step, boundaries, first, stop, arrivals, sum);
    }
}

void SIMD_NAME(carom_loads_cpu)(const carom_lbm_step_args *step, const carom_boundaries *boundaries, carom_loads loads,
                                int threads) {
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int index = 0; index < boundaries->count; index++)
        WITH_STORAGE(step->cells, load_walls, step, boundaries, index, loads, omp_get_thread_num());
}
