/* lattice/boundary/flat_runs_cpu.h: the step of cells side by side along x whose links all bounce alike: half way, at
 * walls that do not turn. Most cells at walls are such, and the CPU takes them in vectors. */
#pragma once

#include "lattice/boundary/boundary_cpu.h"

enum { SHORTEST_RUN = 4 };

/* It lies within one group of the storage. */
typedef struct {
    carom_cell first;
    int length;
    uint32_t cut;
    real push[DIRECTIONS];
} flat_run;

CAROM_INLINE bool continues_run(const carom_boundaries *b, const carom_boundary_cell *cell) {
    const carom_boundary_cell *before = cell - 1;
    if (cell->at.x != before->at.x + 1 || cell->at.x % GROUP == 0 || cell->cut != before->cut) return false;
    const carom_link *own = b->links + cell->first_link, *theirs = b->links + before->first_link;
    if (own->is_sealed) return false;
    for (int k = count_bits(cell->cut) - 1; k >= 0; k--)
        if (own[k].wall != theirs[k].wall || own[k].direction != theirs[k].direction || own[k].value != 0) return false;
    return true;
}

/* Whether a run begins at listed cell `index`. The cells up to `end` are of one row. */
CAROM_INLINE bool find_run(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b, int index,
                           int end, flat_run *run) {
    const carom_boundary_cell *first = b->cells + index;
    if (end - index < SHORTEST_RUN || first[SHORTEST_RUN - 1].at.x != first->at.x + SHORTEST_RUN - 1) return false;
    const carom_link *links = b->links + first->first_link, *links_end = links + count_bits(first->cut);
    if (links->is_sealed) return false;
    for (const carom_link *link = links; link < links_end; link++) {
        const carom_wall_drive *wall = &step->walls[link->wall];
        if (link->value != 0 || wall->kind != SURFACE_NO_SLIP || vec3_dot(wall->spin, wall->spin) != 0) return false;
    }
    *run = (flat_run){.first = first->at, .length = 1, .cut = first->cut};
    while (index + run->length < end && continues_run(b, first + run->length)) run->length++;
    if (run->length < SHORTEST_RUN) return false;
    for (const carom_link *link = links; link < links_end; link++)
        run->push[link->direction] = push_of_wall(d, unit_of(half, step->collision), direction_vector(link->direction),
                                                  step->walls[link->wall].velocity);
    return true;
}

typedef real run_populations[DIRECTIONS][GROUP];

CAROM_INLINE void expand_lane(int d, bool half, real unit, const char *from, run_populations sent, int lane) {
    real m[MOMENTS] = {0}, f[DIRECTIONS];
    load_cell(d, half, from + (size_t)lane * word_bytes(half), m);
    expand(d, unit, m, f);
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) sent[i][lane] = f[i];
}

CAROM_INLINE void add_noise_to_lane(int d, carom_noise noise, int64_t step, size_t first, run_populations sent,
                                    int lane) {
    real f[DIRECTIONS] = {0};
    add_noise(d, noise, step, first + (size_t)lane, f);
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) sent[i][lane] += f[i];
}

CAROM_INLINE void find_sent(int d, bool half, const carom_lbm_step_args *step, const flat_run *run,
                            run_populations sent) {
    const char *from = step->from + dense_cell_offset(d, half, &step->cells, run->first);
    const real unit = unit_of(half, step->collision);
    const int length = run->length;
#pragma omp simd
    for (int lane = 0; lane < length; lane++) expand_lane(d, half, unit, from, sent, lane);
    if (!is_noisy_step(half, step)) return;
    const carom_noise noise = step->noise;
    const int64_t now = step->drive->step;
    const size_t first = whole_index(d, &step->cells, run->first);
#pragma omp simd
    for (int lane = 0; lane < length; lane++) add_noise_to_lane(d, noise, now, first, sent, lane);
}

/* Copies, which the compiler can see that a run's stores leave alone. */
typedef struct {
    const char *from;
    char *to;
    carom_collision rule;
    carom_step_drive drive;
    real repaid, lag;
    const real *arrived[DIRECTIONS];
} run_collision;

CAROM_INLINE int collide_lane(int d, bool half, bool is_incremental, carom_viscosity_model model,
                              const run_collision *c, int x, int y, int z, int lane) {
    const size_t offset = (size_t)lane * word_bytes(half);
    real f[DIRECTIONS], m[MOMENTS], before[MOMENTS] = {0};
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) f[i] = c->arrived[i][lane];
    load_cell(d, half, c->from + offset, before);
    if (is_incremental) subtract_own(d, c->from + offset, before, f);
    contract(d, f, m);
    return !finish_at_wall(d, half, is_incremental, model, c->rule, c->drive, cell_of(x + lane, y, z), before,
                           c->repaid, c->lag, m, c->to + offset);
}

CAROM_INLINE void collide_run(int d, bool half, bool is_incremental, carom_viscosity_model model,
                              const carom_lbm_step_args *step, const flat_run *run, const run_collision *c) {
    const int x = run->first.x, y = run->first.y, z = run->first.z, length = run->length;
    int failed[GROUP];
#pragma omp simd
    for (int lane = 0; lane < length; lane++)
        failed[lane] = collide_lane(d, half, is_incremental, model, c, x, y, z, lane);
    for (int lane = 0; lane < length; lane++)
        if (failed[lane]) report_fault(step, cell_of(x + lane, y, z));
}

CAROM_INLINE void step_run(int d, bool half, const carom_lbm_step_args *step, const carom_boundaries *b,
                           const flat_run *run, const row_arrivals *arrivals, mass_counts *sum) {
    const size_t offset = dense_cell_offset(d, half, &step->cells, run->first);
    run_collision c = {.from = step->from + offset,
                       .to = step->to + offset,
                       .rule = step->collision,
                       .drive = *step->drive,
                       .repaid = repaid_leak(step, b),
                       .lag = b->lag};
    run_populations sent, returned;
    real leaked[GROUP] = {0};
    find_sent(d, half, step, run, sent);
    for (int i = 0; i < directions_in(d); i++) {
        const bool is_cut = i > 0 && run->cut >> i & 1;
        c.arrived[i] = is_cut ? returned[i] : arrivals->along[i] + (run->first.x - arrivals->first_x);
        if (!is_cut) continue;
        const real *out = sent[direction_opposite(i)];
        for (int lane = 0; lane < run->length; lane++) {
            returned[i][lane] = out[lane] + run->push[i];
            leaked[lane] += returned[i][lane] - out[lane];
        }
    }
    for (int lane = 0; lane < run->length; lane++) sum->leaked += counts_of(leaked[lane], step);
    WITH_COLLISION(d, half, step, collide_run, step, run, &c);
}
