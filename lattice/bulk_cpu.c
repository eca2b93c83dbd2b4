/* The CPU's step. A thread marches a tile through the layers: planes of z, or in two dimensions rows of y. It
 * expands each row once into populations, which wait in its cache until the rows around them have come. */
#include "core/grid/denormals.h"
#include "lattice/boundary/boundary_cpu.h"

#include <omp.h>

enum { SPAN = 128, ROWS = 32, MARGIN = LANES, SLOTS = 3, CACHE_LINE = 64 };

/* Cell x of the tile is at MARGIN + x. */
typedef real population_row[DIRECTIONS][MARGIN + SPAN + MARGIN];
typedef population_row population_layer[ROWS + 2];

typedef struct {
    int x, width, row, rows, layer, layers;
} tile;

/* The rows that hold the populations bound for the layer before, for the same one, and for the next. */
typedef struct {
    population_row *bound[3];
} row_slots;

#ifndef CAROM_AVX2_VARIANT
size_t carom_bulk_scratch_bytes(void) { return SLOTS * sizeof(population_layer); }
#endif

CAROM_INLINE int climb(int d, int i) { return direction_along(i, d - 1); }

/* Those that climb wait two layers, and those that sink wait for none, so they can share less of the cache. */
CAROM_INLINE population_row *slot_of(population_layer *scratch, int climbing, int count, int row) {
    return &scratch[count % (climbing + 2)][row];
}

/* A row is read in strides that the processor does not foresee, so each few lanes ask for their share of the next. */
CAROM_INLINE void prefetch_share(int d, bool half, const char *next_row, int x) {
    const size_t cell_bytes = (size_t)words_in(d, half) * word_bytes(half);
    UNROLLED
    for (size_t line = 0; line < LANES * cell_bytes; line += CACHE_LINE)
        __builtin_prefetch(next_row + (size_t)x * cell_bytes + line, 0, 2);
}

CAROM_INLINE void expand_cell(int d, bool half, real unit, const char *from, row_slots slots, int place) {
    real m[MOMENTS] = {0}, f[DIRECTIONS];
    load_cell(d, half, from, m);
    expand(d, unit, m, f);
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) (*slots.bound[climb(d, i) + 1])[i][place] = f[i];
}

CAROM_INLINE void expand_row(int d, bool half, const carom_lbm_step_args *step, tile t, carom_cell first,
                             row_slots slots) {
    const char *row = step->from + dense_cell_offset(d, half, &step->cells, first);
    const real unit = unit_of(half, step->collision);
    for (int x = 0; x < t.width; x += LANES) {
        const char *from = row + column_offset(d, half, t.x + x);
        prefetch_share(d, half, row + step->cells.pitch, t.x + x);
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            expand_cell(d, half, unit, from + (size_t)lane * word_bytes(half), slots, MARGIN + x + lane);
    }
    for (int x = -1; x <= t.width; x += t.width + 1)
        expand_cell(d, half, unit, row + column_offset(d, half, wrapped(t.x + x, step->cells.size[0])), slots,
                    MARGIN + x);
}

CAROM_INLINE void add_noise_at(int d, carom_noise noise, int64_t step, size_t cell, row_slots slots, int place) {
    real f[DIRECTIONS] = {0};
    add_noise(d, noise, step, cell, f);
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) (*slots.bound[climb(d, i) + 1])[i][place] += f[i];
}

CAROM_INLINE void add_noise_to_row(int d, const carom_lbm_step_args *step, tile t, carom_cell first, row_slots slots) {
    const carom_noise noise = step->noise;
    const int64_t now = step->drive->step;
    const size_t row = whole_index(d, &step->cells, first);
    const int length = step->cells.size[0];
#pragma omp simd
    for (int x = -1; x < t.width + 1; x++)
        add_noise_at(d, noise, now, row + (size_t)wrapped(t.x + x, length), slots, MARGIN + x);
}

CAROM_INLINE const real *arriving_along(int d, row_slots slots, int i) {
    return slots.bound[climb(d, i) + 1][d == 3 ? -direction_along(i, 1) : 0][i] + MARGIN - direction_along(i, 0);
}

CAROM_INLINE int gather_cell(int d, bool half, bool is_incremental, carom_viscosity_model model, carom_collision rule,
                             carom_step_drive drive, row_slots slots, int place, int x, int y, int z, const char *from,
                             char *to) {
    real f[DIRECTIONS], m[MOMENTS], before[MOMENTS] = {0};
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) f[i] = arriving_along(d, slots, i)[place];
    if (is_incremental) subtract_own(d, from, before, f);
    contract(d, f, m);
    return is_incremental ? !finish_increment(d, model, rule, drive, cell_of(x, y, z), before, m, to)
                          : !finish_cell(d, half, model, rule, drive, cell_of(x, y, z), m, to);
}

CAROM_INLINE void gather_row(int d, bool half, bool is_incremental, carom_viscosity_model model,
                             const carom_lbm_step_args *step, tile t, carom_cell first, row_slots slots) {
    char *row = step->to + dense_cell_offset(d, half, &step->cells, first);
    const carom_collision rule = step->collision;
    const carom_step_drive drive = *step->drive;
    int failed[SPAN], any_failed = 0;
    for (int x = 0; x < t.width; x += LANES) {
        char *to = row + column_offset(d, half, t.x + x);
        const char *from = step->from + (to - step->to);
        prefetch_share(d, half, row + step->cells.pitch, t.x + x);
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            failed[x + lane] =
                gather_cell(d, half, is_incremental, model, rule, drive, slots, x + lane, t.x + x + lane, first.y,
                            first.z, from + (size_t)lane * word_bytes(half), to + (size_t)lane * word_bytes(half));
    }
    for (int x = 0; x < t.width; x++) any_failed |= failed[x];
    for (int x = 0; x < t.width && any_failed; x++)
        if (failed[x])
            abandon_cell(d, half, step, cell_of(t.x + x, first.y, first.z), row + column_offset(d, half, t.x + x));
}

/* A march's way through the cells at walls, which are listed in the order in which it meets them. */
typedef struct {
    const carom_boundaries *list;
    int next;
    mass_counts sum;
} wall_walk;

CAROM_INLINE void redo_walls_of_row(int d, const carom_lbm_step_args *step, tile t, carom_cell row, row_slots slots,
                                    wall_walk *walk) {
    const int first = first_listed(walk->list, step->cells.size, walk->next, cell_of(t.x, row.y, row.z));
    walk->next = first_listed(walk->list, step->cells.size, first, cell_of(t.x + t.width, row.y, row.z));
    if (walk->next == first) return;
    row_arrivals arrivals = {.first_x = t.x};
    UNROLLED
    for (int i = 0; i < directions_in(d); i++) arrivals.along[i] = arriving_along(d, slots, i);
    SIMD_NAME(carom_boundary_cpu)(step, walk->list, first, walk->next, &arrivals, &walk->sum);
}

CAROM_INLINE carom_cell first_of_row(int d, const int size[3], int row, int layer) {
    return d == 3 ? cell_of(0, wrapped(row, size[1]), wrapped(layer, size[2])) : cell_of(0, wrapped(layer, size[1]), 0);
}

CAROM_INLINE void march(int d, bool half, const carom_lbm_step_args *step, tile t, population_layer *scratch,
                        wall_walk *walk) {
    const int ring = d == 3;
    walk->next = 0;
    for (int count = 0; count < t.layers + 2; count++)
        for (int row = 0; row < t.rows + 2 * ring; row++) {
            const row_slots sent = {.bound = {slot_of(scratch, -1, count, row), slot_of(scratch, 0, count, row),
                                              slot_of(scratch, 1, count, row)}};
            const carom_cell source = first_of_row(d, step->cells.size, t.row + row - ring, t.layer + count - 1);
            expand_row(d, half, step, t, source, sent);
            if (is_noisy_step(half, step)) add_noise_to_row(d, step, t, source, sent);
            if (count < 2 || row < 2 * ring) continue;
            const row_slots arriving = {.bound = {slot_of(scratch, -1, count, row - ring),
                                                  slot_of(scratch, 0, count - 1, row - ring),
                                                  slot_of(scratch, 1, count - 2, row - ring)}};
            const carom_cell first = first_of_row(d, step->cells.size, t.row + row - 2 * ring, t.layer + count - 2);
            WITH_COLLISION(d, half, step, gather_row, step, t, first, arriving);
            if (walk->next < walk->list->count) redo_walls_of_row(d, step, t, first, arriving, walk);
        }
}

/* Where part `k` begins, of `parts` that are as even as can be. */
static int part_start(int length, int parts, int k) { return (int)((int64_t)length * k / parts); }

/* In the time of a cell in the bulk. One at a wall takes a few times that in a flat run, and about 20 elsewhere. */
static int64_t work_below(const carom_cells *cells, const carom_boundaries *boundaries, int layer) {
    enum { WORK_AT_A_WALL = 6 };
    const carom_cell first = cells->dimensions == 3 ? cell_of(0, 0, layer) : cell_of(0, layer, 0);
    return (int64_t)cell_index(cells->size, first) +
           (int64_t)WORK_AT_A_WALL * first_listed(boundaries, cells->size, 0, first);
}

/* The first layer of slab `k`, of `slabs` that take about the same time. */
static int slab_start(const carom_cells *cells, const carom_boundaries *boundaries, int slabs, int k) {
    int low = cells->begin, high = cells->end;
    if (k == 0 || k == slabs) return k == 0 ? low : high;
    const int64_t wanted =
        (work_below(cells, boundaries, low) * (slabs - k) + work_below(cells, boundaries, high) * k) / slabs;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (work_below(cells, boundaries, middle) <= wanted)
            low = middle;
        else
            high = middle;
    }
    return work_below(cells, boundaries, low) + work_below(cells, boundaries, high) < 2 * wanted ? high : low;
}

void SIMD_NAME(carom_bulk_cpu)(const carom_lbm_step_args *step, const carom_boundaries *boundaries, int threads,
                               void *scratch) {
    const int *size = step->cells.size, d = step->cells.dimensions, rows = d == 3 ? size[1] : 1;
    const int layers = step->cells.end - step->cells.begin;
    const int spans = (size[0] + SPAN - 1) / SPAN, bands = (rows + ROWS - 1) / ROWS;
    const int slabs = threads < layers ? threads : layers;
    mass_balance_prepare_next(step);
#pragma omp parallel num_threads(threads)
    {
        const unsigned mode = denormals_flush();
        population_layer *own = (population_layer *)scratch + (size_t)omp_get_thread_num() * SLOTS;
        wall_walk walk = {.list = boundaries};
#pragma omp for collapse(3) schedule(static) nowait
        for (int slab = 0; slab < slabs; slab++)
            for (int band = 0; band < bands; band++)
                for (int span = 0; span < spans; span++) {
                    const int x = span * SPAN, row = part_start(rows, bands, band);
                    const int layer = slab_start(&step->cells, boundaries, slabs, slab);
                    const tile t = {.x = x,
                                    .width = size[0] - x < SPAN ? size[0] - x : SPAN,
                                    .row = row,
                                    .rows = part_start(rows, bands, band + 1) - row,
                                    .layer = layer,
                                    .layers = slab_start(&step->cells, boundaries, slabs, slab + 1) - layer};
                    if (t.layers > 0) WITH_STORAGE(step->cells, march, step, t, own, &walk);
                }
        mass_balance_add(step, walk.sum);
        denormals_restore(mode);
    }
}
