#include "grid/tiling.h"

#include "core/grid/denormals.h"

#include <omp.h>
#include <stdlib.h>

static size_t tile_cells(const carom_tiling *t) { return (size_t)t->tile[0] * (size_t)t->tile[1] * (size_t)t->tile[2]; }

/* These two give the widest halo that pays. A tile of the CPU fits its second cache. */
static int shape_for_cpu(int dimensions, carom_tiling *t) {
    static const int TILES[3][3] = {{2048, 1, 1}, {208, 64, 1}, {80, 24, 24}}, HALOS[] = {32, 8, 4};
    memcpy(t->tile, TILES[dimensions - 1], sizeof t->tile);
    return HALOS[dimensions - 1];
}

/* A thread keeps so many words of each of its cells in registers. */
static int shape_for_gpu(const carom_pde_system *s, int words, int depth, const carom_device *dev, carom_tiling *t) {
    enum { FEW_WORDS = 5, MANY_WORDS = 12 };
    const int d = pde_dimensions(s);
    t->threads = d == 3 && depth > 1 ? 1024 : 512;
    t->blocks_at_once = t->threads == 512 && (words <= FEW_WORDS || d == 1) ? 2 : 1;
    t->tile[0] = d == 1 ? 512 : d == 2 ? 64 : 32;
    t->tile[1] = d == 1 ? 1 : d == 3 ? 16 : words > MANY_WORDS ? 32 : 64;
    t->tile[2] = d < 3 ? 1 : depth > 1 ? 16 : 8;
    /* On a small grid a pass costs its launch, and the halo is free. */
    const bool is_small = grid_own_cells(&s->model->grid) < (size_t)dev->multiprocessors * tile_cells(t);
    /* More blocks hide more of the wait for their tiles. */
    if (d == 2 && words < FEW_WORDS && !is_small && s->model->walls.count == 0) {
        t->threads = 256;
        t->blocks_at_once = 3;
    }
    return d == 1 ? 64 : d == 3 ? 1 : t->tile[1] < 64 ? 4 : is_small ? 8 : 6;
}

/* As runtime/cell.h and the kernels lay them out, with some to spare. */
static size_t scratch_of(const carom_pde_system *s, const carom_grid_source *source, const carom_tiling *t,
                         bool is_gpu) {
    const size_t size = pde_number_bytes(s->pde), row = (size_t)t->tile[0];
    const size_t margin = 64 + (pde_dimensions(s) > 1) * row + (pde_dimensions(s) > 2) * row * (size_t)t->tile[1];
    const size_t sides = row + (size_t)t->tile[1] + (size_t)t->tile[2], array = tile_cells(t) + (is_gpu ? 0 : 64);
    const size_t arrays = (size_t)source->planes + (is_gpu ? 0 : 3 * (size_t)s->pde->slots + 1);
    return ((arrays * array + 2 * margin) * size + sides * (size + 2 * sizeof(int32_t)) + 255) / 128 * 128;
}

static void divide(const carom_tiling *t, int dimensions, carom_grid_job *job) {
    for (int axis = 0; axis < 3; axis++) {
        const int most = t->tile[axis] - (axis < dimensions ? 2 * t->halo : 0);
        job->tiles[axis] = (job->count[axis] + most - 1) / most;
        job->core[axis] = job->count[axis] / job->tiles[axis];
        job->wider[axis] = job->count[axis] % job->tiles[axis];
    }
}

carom_tiling carom_tiling_choose(const carom_pde_system *s, const carom_grid_source *source, const carom_device *dev) {
    /* Beyond so many, arithmetic and not memory bounds a step, and a halo only adds to it. */
    enum { CHEAP_OPERATIONS = 80, MOST_STEPS = 32, RESERVED_BYTES = 2048 };
    const bool is_step = source == &s->stepping;
    const int copies = !is_step ? 1 : s->method == BY_RK4 ? 3 : pde_stages(s) > 1 ? 2 : 1;
    const int words = (copies * s->pde->slots + source->planes) * (1 + s->pde->is_double) + (s->model->walls.count > 0);
    const int reach = source->depth * (is_step ? pde_stages(s) : 1);
    carom_tiling t = {0};
    int widest = dev->is_gpu ? shape_for_gpu(s, words, source->depth, dev, &t) : shape_for_cpu(pde_dimensions(s), &t);
    if (dev->ranks && s->model->grid.slab.halo < widest) widest = s->model->grid.slab.halo;
    const int paying = source->operations > CHEAP_OPERATIONS ? widest / 2 : widest;
    t.steps = reach > widest && reach > source->depth ? 0
              : !is_step || pde_is_checked(s)         ? 1
              : reach == 0                            ? MOST_STEPS
                                                      : (int)fmax(1, fmin(MOST_STEPS, floor((double)paying / reach)));
    t.halo = t.steps > 0 ? t.steps * reach : source->depth;
    t.skips = is_step && t.steps > 0 && !(source->uses & (1U << IN_TIME | USES_DRAWS)) &&
              !carom_host_has_switch("CAROM_NO_SKIPPING");
    t.scratch_bytes = scratch_of(s, source, &t, dev->is_gpu);
    t.is_in_shared_memory = dev->is_gpu && t.scratch_bytes + RESERVED_BYTES <= dev->shared_bytes;
    return t;
}

static void lay_out_job(const carom_pde_system *s, const carom_grid_source *source, carom_grid_job *job) {
    const carom_grid *grid = &s->model->grid;
    const carom_cells held = grid_held(grid);
    *job = (carom_grid_job){.cells = grid_held_cells(grid),
                            .spacing = grid->spacing,
                            .seed = s->model->seed,
                            .purpose = RANDOM_GRID,
                            .has_neighbours = grid->slab.halo > 0};
    for (int axis = 0; axis < 3; axis++) {
        const bool is_divided = axis == grid_axis(grid) && job->has_neighbours;
        job->size[axis] = held.size[axis];
        job->whole_size[axis] = grid->size[axis];
        job->first[axis] = is_divided ? held.begin : 0;
        job->count[axis] = is_divided ? held.end - held.begin : held.size[axis];
        job->shift[axis] = is_divided ? held.first_layer : 0;
        job->wraps[axis] = grid->box.periodic[axis] && !is_divided;
        job->origin[axis] = grid->box.origin[axis];
    }
    for (int k = 0; k < source->constant_count; k++) {
        if (s->pde->is_double)
            job->constants.of_double[k] = source->constants[k];
        else
            job->constants.of_float[k] = (float)source->constants[k];
    }
}

/* A measurement has as many blocks whatever the threads, as each sums its own tiles. */
static void lay_out_tiles(const carom_pde_system *s, carom_grid_kernel *k, const carom_device *dev) {
    enum { BLOCKS_OF_CPU = 256, ROUNDS_OF_GPU = 16 };
    divide(&k->tiling, pde_dimensions(s), &k->job);
    for (int axis = 0; axis < pde_dimensions(s); axis++)
        k->tiling.skips &=
            k->job.core[axis] >= 2 * k->tiling.halo || (k->job.tiles[axis] <= 2 && !k->job.has_neighbours);
    const int rounds = k->source == &s->stepping && k->tiling.is_in_shared_memory ? ROUNDS_OF_GPU : 1;
    const int most = dev->is_gpu ? dev->multiprocessors * k->tiling.blocks_at_once * rounds : BLOCKS_OF_CPU;
    k->job.blocks = job_tiles(&k->job) < (size_t)most ? (int)job_tiles(&k->job) : most;
}

carom_kernel_def carom_grid_kernel_define(carom_grid_kernel *k, const carom_pde_system *s,
                                          const carom_grid_source *source, const carom_device *dev,
                                          carom_arena *arena) {
    static const char *const METHODS[] = {"EULER", "RK3", "RK4", "VERLET", "NEXT"};
    const bool is_step = source == &s->stepping;
    const carom_tiling *t = &k->tiling;
    *k = (carom_grid_kernel){.source = source};
    lay_out_job(s, source, &k->job);
    carom_kernel_def def = {.path = source->path,
                            .example = "grid/runtime/example_potential.h",
                            .generated = source->text,
                            .is_uncontracted = true};
    if (is_step && s->pde->is_quantum) return def;
    k->tiling = carom_tiling_choose(s, source, dev);
    lay_out_tiles(s, k, dev);
    def.example = "grid/runtime/example_equations.h";
    def.block = t->threads;
    def.shared_bytes = t->is_in_shared_memory ? t->scratch_bytes : 0;
    def.generated = carom_arena_print(
        arena,
        "#define TILE_X %d\n#define TILE_Y %d\n#define TILE_Z %d\n#define HALO %d\n#define THREADS %d\n"
        "#define LAUNCH_BOUNDS __launch_bounds__(THREADS, %d)\n#define SCRATCH_BYTES %zu\n"
        "#define IS_IN_SHARED_MEMORY %d\n#define METHOD_%s\n#define IS_CHECKED %d\n#define IS_FUSED %d\n"
        "#define SKIPS %d\n%s",
        t->tile[0], t->tile[1], t->tile[2], t->halo, t->threads, t->blocks_at_once, t->scratch_bytes,
        t->is_in_shared_memory, METHODS[is_step ? s->method : BY_NEXT], is_step && pde_is_checked(s), t->steps > 0,
        t->skips, source->text);
    return def;
}

carom_status carom_grid_kernel_provide(carom_grid_kernel *k, const carom_pde_system *s, const carom_grid_source *source,
                                       carom_kernels *kernels, carom_device *dev, carom_error *err) {
    *k = (carom_grid_kernel){.source = source};
    if (!source->text) return CAROM_OK;
    carom_arena scratch = {0};
    const carom_kernel_def def = carom_grid_kernel_define(k, s, source, dev, &scratch);
    const carom_status status =
        def.generated ? carom_kernel_provide(kernels, dev, def, &k->kernel, err) : carom_out_of_memory(err);
    carom_arena_destroy(&scratch);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(s->node->place, err);
    return status;
}

size_t carom_grid_kernel_scratch(const carom_grid_kernel *k, const carom_device *dev) {
    return k->tiling.is_in_shared_memory
               ? 0
               : k->tiling.scratch_bytes * (size_t)(dev->is_gpu ? k->job.blocks : dev->threads);
}

void carom_grid_kernel_launch(const carom_grid_kernel *k, carom_device *dev) {
    if (dev->is_gpu) {
        carom_kernel_launch(dev, &k->kernel, (size_t)k->job.blocks * (size_t)k->tiling.threads, &k->job);
        return;
    }
#pragma omp parallel num_threads(dev->threads) if (k -> job.blocks > 1)
    {
        carom_grid_job job = k->job;
        job.scratch += (size_t)omp_get_thread_num() * k->tiling.scratch_bytes;
        const unsigned mode = denormals_flush();
#pragma omp for schedule(dynamic) nowait
        for (int block = 0; block < job.blocks; block++) carom_kernel_call(&k->kernel, &job, block);
        denormals_restore(mode);
    }
}
