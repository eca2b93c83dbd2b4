/* The memory of a grid: making it, measuring it, and saving it. */
#include "grid/run.h"

#include "core/hash.h"

#include <assert.h>
#include <stdlib.h>

static int copies_of(const carom_pde_system *s, const carom_device *dev) {
    assert(s);
    if (s->pde->is_quantum) return s->dt > 0 ? 2 : 3;
    return carom_tiling_choose(s, &s->stepping, dev).steps > 0 ? 2 : 3;
}

static size_t copy_bytes(const carom_grid_run *run) {
    return grid_held_cells(&run->state->model->grid) * (size_t)run->pde->slots * pde_number_bytes(run->pde);
}

carom_memory_estimate carom_grid_run_memory(const void *self) {
    const carom_grid_run *run = self;
    const carom_model *model = run->state->model;
    const double cells = (double)grid_held_cells(&model->grid);
    const bool has_shapes = model->walls.count > model->face_count;
    double copies = 0, host_bytes = has_shapes;
    for (int k = 0; k < model->stage_count; k++) {
        const carom_pde_system *s = pde_system_of(&model->stages[k]);
        const int count = copies_of(s, run->state->device);
        copies = fmax(copies, count + (count == 3 && s->method == BY_RK4));
    }
    for (int k = 0; k < model->output_count; k++) host_bytes += model->outputs[k].host_bytes_a_cell;
    const double of_walls =
        (model->walls.count > 0) * (double)sizeof(carom_wall_chunk) / CELLS_A_CHUNK + has_shapes * 0.25;
    return (carom_memory_estimate){.count = cells,
                                   .host_bytes = cells * host_bytes,
                                   .device_bytes = copies * (double)copy_bytes(run) + cells * of_walls};
}

/* A deep halo lets a pass take several steps between two exchanges. Probes read two layers of it. */
static carom_status divide_among_ranks(carom_model *model, const carom_ranks *ranks, carom_error *err) {
    int least = 2;
    for (int k = 0; k < model->stage_count; k++) {
        const carom_pde_system *s = pde_system_of(&model->stages[k]);
        least = (int)fmax(least, fmax(s->stepping.depth, s->observing.depth));
    }
    for (int depth = model->box.dimensions < 3 ? 8 : least; depth >= least; depth--) {
        if (!carom_grid_can_divide(&model->grid, ranks->count, (carom_halo_depth){depth, depth})) continue;
        carom_grid_divide(&model->grid, ranks, (carom_halo_depth){depth, depth});
        return CAROM_OK;
    }
    return node_fail(err, pde_of(model)->node, "%d layers along %c are too few for %d ranks; give each at least %d",
                     grid_layers(&model->grid), "xyz"[grid_axis(&model->grid)], ranks->count, 2 * least);
}

static carom_status provide_kernels(carom_grid_run *run, carom_kinetic_passes *passes, const carom_pde_system *s,
                                    carom_grid_kernel *const kernels[3], carom_error *err) {
    const carom_grid_source *const sources[] = {&s->stepping, &s->observing, &s->reviewing};
    carom_device *dev = run->state->device;
    for (int k = 0; k < 3; k++)
        TRY(carom_grid_kernel_provide(kernels[k], s, sources[k], &run->state->kernels, dev, err));
    return carom_kinetic_passes_provide(passes, s, &run->state->kernels, dev, err);
}

/* Every stage is compiled before the run, so that none can fail for want of a compiler. */
carom_status carom_grid_run_compile(void *self, carom_model *model, carom_error *err) {
    carom_grid_kernel unused;
    for (int k = 0; k < model->stage_count; k++)
        TRY(provide_kernels(self, &(carom_kinetic_passes){0}, pde_system_of(&model->stages[k]),
                            (carom_grid_kernel *const[]){&unused, &unused, &unused}, err));
    return CAROM_OK;
}

static carom_status upload_piece(carom_grid_run *run, size_t first, size_t count, const double *values, void *staging,
                                 carom_error *err) {
    const carom_pde *pde = run->pde;
    const size_t cells = grid_held_cells(&run->state->model->grid), slots = (size_t)pde->slots,
                 size = pde_number_bytes(pde);
    const int width = pde->is_quantum ? 2 : 1;
    for (int slot = 0; slot < pde->slots; slot++)
        for (size_t k = 0, at = pde_offset(pde, count, slot, 0); k < count; k++, at += (size_t)width) {
            if (pde->is_double)
                ((double *)staging)[at] = values[k * slots + (size_t)slot];
            else
                ((float *)staging)[at] = (float)values[k * slots + (size_t)slot];
        }
    for (int slot = 0; slot < pde->slots; slot += width)
        carom_copy(run->state->device, (char *)run->copies->data + pde_offset(pde, cells, slot, first) * size,
                   (char *)staging + pde_offset(pde, count, slot, 0) * size, count * (size_t)width * size);
    return carom_device_wait(run->state->device, err);
}

static carom_status fill_first_copy(carom_grid_run *run, carom_arena *scratch, carom_error *err) {
    enum { LONGEST_PIECE = 1 << 19 };
    const carom_model *model = run->state->model;
    const size_t cells = grid_held_cells(&model->grid), piece = cells < LONGEST_PIECE ? cells : LONGEST_PIECE;
    double *values, *staging;
    TRY_TAKE(scratch, values, piece * (size_t)run->pde->slots, err);
    TRY_TAKE(scratch, staging, piece * (size_t)run->pde->slots, err);
    TRY(carom_array_create(run->state->device, CAROM_DEVICE, copy_bytes(run), run->copies, err));
    for (size_t first = 0; first < cells; first += piece) {
        const size_t count = cells - first < piece ? cells - first : piece;
        TRY(carom_pde_initial_values(model, run->links.kinds, first, count, run->state->device->threads, values, err));
        TRY(upload_piece(run, first, count, values, staging, err));
    }
    return CAROM_OK;
}

carom_status carom_grid_run_prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    carom_grid_run *run = self;
    carom_device *dev = state->device;
    run->state = run->fields.state = state;
    run->pde = pde_of(model);
    state->fields = &carom_grid_fields;
    state->field_owner = run;
    if (dev->ranks) TRY(divide_among_ranks(model, dev->ranks, err));
    TRY(carom_memory_check(carom_grid_run_memory(run), dev, run->pde->node, "cells", "", err));
    TRY(carom_grid_links_create(&run->links, model, dev, err));
    if (run->links.kinds) run->fields.solid = &run->links.solid;
    TRY(carom_halo_create(&run->halo, dev, &model->grid, grid_layer_cells(&model->grid) * pde_number_bytes(run->pde),
                          err));
    const carom_status status = run->pde->is_quantum ? carom_fft_create(&run->fft, dev, model->box.dimensions,
                                                                        model->grid.size, run->pde->is_double, err)
                                                     : CAROM_OK;
    if (status == CAROM_BAD_INPUT) carom_place_prefix(run->pde->node->place, err);
    TRY(status);
    TRY(carom_grid_run_compile(run, model, err));
    carom_arena scratch = {0};
    const carom_status filled = fill_first_copy(run, &scratch, err);
    carom_arena_destroy(&scratch);
    return filled;
}

/* Gives the present stage its kernels and their memory. */
static carom_status configure(carom_grid_run *run, carom_error *err) {
    carom_device *dev = run->state->device;
    const carom_pde_system *s = run->system = pde_system_of(present_stage(run->state));
    carom_grid_kernel *const kernels[] = {&run->stepping, &run->observing, &run->reviewing};
    TRY(provide_kernels(run, &run->passes, s, kernels, err));
    const int copies = copies_of(s, dev);
    for (int k = 0; k < copies; k++) TRY(carom_array_reserve(dev, copy_bytes(run), &run->copies[k], err));
    if (copies == 3 && s->method == BY_RK4) TRY(carom_array_reserve(dev, copy_bytes(run), &run->sums, err));
    TRY(carom_array_reserve(dev, 2 * job_tiles(&run->stepping.job) * sizeof(uint32_t), &run->stamps, err));
    TRY(carom_array_reserve(dev, sizeof(carom_grid_verdict), &run->verdict, err));
    for (int k = 0; k < 3; k++) {
        const size_t results = k > 0 ? (size_t)kernels[k]->source->results * sizeof(double) : 0;
        TRY(carom_array_reserve(dev, carom_grid_kernel_scratch(kernels[k], dev), &run->scratch, err));
        TRY(carom_array_fit(dev, CAROM_MAPPED, results * (size_t)kernels[k]->job.blocks + 1, &run->partials, err));
        TRY(carom_array_fit(dev, CAROM_HOST, results + 1, &run->results, err));
    }
    for (int k = 0; k < 3; k++) {
        carom_grid_job *job = &kernels[k]->job;
        job->chunks = run->links.chunks.data;
        job->wall_cells = run->links.wall_cells.data;
        job->scratch = run->scratch.data;
        job->sums = run->sums.data;
        job->verdict = run->verdict.data;
        job->partials = run->partials.data;
        job->start = run->state->start.time;
    }
    run->stamped_h = 0;
    return CAROM_OK;
}

/* A step that was found may well suit the new state, and is tried first. */
void carom_grid_run_commit(carom_grid_run *run) {
    const carom_state *state = run->state;
    const carom_stage *stage = present_stage(state);
    run->committed = run->shown;
    run->clock = (carom_step_clock){.since = stage->has_steps ? 0 : present_record(state)->time,
                                    .h = stage->has_steps ? stage->dt : run->clock.h,
                                    .taken = stage->has_steps ? state->now.step - state->start.step : 0};
    run->stamped_h = 0;
}

carom_status carom_grid_run_begin_stage(void *self, carom_error *err) {
    carom_grid_run *run = self;
    TRY(configure(run, err));
    if (present_record(run->state)->time == 0) run->clock.h = 0;
    carom_grid_run_commit(run);
    return run->system->is_imaginary ? carom_split_normalise(run, err) : CAROM_OK;
}

void carom_grid_run_refresh(carom_grid_run *run, int copy) {
    const carom_grid *grid = &run->state->model->grid;
    const size_t size = pde_number_bytes(run->pde);
    for (size_t slot = 0; slot < (size_t)run->pde->slots && run->state->device->ranks; slot++)
        carom_halo_refresh(&run->halo, (char *)run->copies[copy].data + slot * grid_held_cells(grid) * size,
                           grid_layer_cells(grid) * size);
}

carom_status carom_grid_run_measure(carom_grid_run *run, carom_grid_kernel *kernel, int copy, double time,
                                    const double **results, carom_error *err) {
    carom_device *dev = run->state->device;
    const size_t count = (size_t)kernel->source->results, sums = (size_t)kernel->source->sums;
    kernel->job.from = run->copies[copy].data;
    kernel->job.since = time;
    kernel->job.step = run->state->start.step + (run->system->dt > 0 ? run->clock.taken : 0);
    carom_grid_kernel_launch(kernel, dev);
    TRY(carom_device_wait(dev, err));
    double *totals = run->results.data;
    const double *partials = run->partials.data;
    memcpy(totals, partials, count * sizeof *totals);
    for (size_t block = 1; block < (size_t)kernel->job.blocks; block++)
        for (size_t k = 0; k < count; k++)
            totals[k] =
                k < sums ? totals[k] + partials[block * count + k] : larger(totals[k], partials[block * count + k]);
    for (size_t k = 0; k < sums; k++) totals[k] *= grid_cell_volume(&run->state->model->grid);
    *results = totals;
    TRY(carom_allreduce_sum(dev->ranks, totals, sums, err));
    return carom_allreduce_max(dev->ranks, totals + sums, count - sums, err);
}

carom_status carom_grid_run_judge(carom_grid_run *run, carom_grid_verdict *verdict, carom_error *err) {
    carom_device *dev = run->state->device;
    TRY(carom_download(dev, verdict, run->verdict.data, sizeof *verdict, err));
    carom_clear(dev, run->verdict.data, sizeof *verdict);
    int64_t words[MAX_SLOTS + 1] = {[MAX_SLOTS] = verdict->has_blown_up};
    for (int k = 0; k < MAX_SLOTS; k++) words[k] = verdict->errors[k];
    TRY(carom_allreduce_max_int(dev->ranks, words, COUNT_OF(words), err));
    for (int k = 0; k < MAX_SLOTS; k++) verdict->errors[k] = (int)words[k];
    verdict->has_blown_up = (int)words[MAX_SLOTS];
    return CAROM_OK;
}

/* The rank's own cells of a field, or of one slot of a wave. */
static char *own_part(const carom_grid_run *run, int copy, int slot, size_t *bytes) {
    const carom_grid *grid = &run->state->model->grid;
    const size_t size = pde_number_bytes(run->pde), first = grid_held_index(grid, grid_own_start(grid));
    *bytes = grid_own_cells(grid) * size * (run->pde->is_quantum ? 2 : 1);
    return (char *)run->copies[copy].data + pde_offset(run->pde, grid_held_cells(grid), slot, first) * size;
}

void carom_grid_run_archive(void *self, carom_archive *a) {
    carom_grid_run *run = self;
    carom_step_clock *c = &run->clock;
    carom_error err;
    if (a->is_loading) carom_archive_keep_error(a, configure(run, &err), &err);
    ARCHIVE(a, "grid.since", c->since);
    ARCHIVE(a, "grid.h", c->h);
    ARCHIVE(a, "grid.taken", c->taken);
    ARCHIVE(a, "grid.until_review", c->until_review);
    ARCHIVE(a, "grid.longest", c->longest);
    ARCHIVE_SOME(a, "grid.scales", c->scales, run->pde->slots);
    ARCHIVE(a, "grid.is_creeping", c->is_creeping);
    ARCHIVE(a, "grid.is_reviewed", c->is_reviewed);
    ARCHIVE(a, "grid.pending", c->pending);
    ARCHIVE(a, "grid.ahead", c->ahead);
    for (int slot = 0; slot < run->pde->slots && a->status == CAROM_OK; slot += run->pde->is_quantum ? 2 : 1) {
        char name[64];
        size_t bytes;
        char *part = own_part(run, run->committed, slot, &bytes);
        carom_archive_on_device(a, carom_item_name(name, "grid.slots", slot, "values"),
                                run->pde->is_double ? ITEM_DOUBLE : ITEM_FLOAT, run->state->device, part, bytes);
    }
    if (!a->is_loading || a->status != CAROM_OK) return;
    carom_grid_run_refresh(run, run->committed);
    carom_archive_keep_error(a, carom_grid_run_show(run, &err), &err);
}

carom_status carom_grid_run_hash(void *self, uint64_t *hash, carom_error *err) {
    enum { PIECE = 1 << 22 };
    carom_grid_run *run = self;
    carom_device *dev = run->state->device;
    carom_array piece;
    uint64_t sum = 0;
    TRY(carom_array_create(dev, CAROM_HOST, PIECE, &piece, err));
    carom_status status = CAROM_OK;
    for (int slot = 0; slot < run->pde->slots; slot += run->pde->is_quantum ? 2 : 1) {
        size_t bytes;
        const char *part = own_part(run, run->shown, slot, &bytes);
        const size_t start = grid_own_start(&run->state->model->grid) * pde_number_bytes(run->pde);
        for (size_t first = 0; first < bytes && status == CAROM_OK; first += PIECE) {
            const size_t length = bytes - first < PIECE ? bytes - first : PIECE;
            const uint32_t *words = piece.data;
            status = carom_download(dev, piece.data, part + first, length, err);
#pragma omp parallel for reduction(+ : sum) num_threads(dev->threads)
            for (size_t k = 0; k < length / sizeof *words; k++)
                sum += hash_entry((uint64_t)slot, (start + first) / sizeof *words + k, words[k]);
        }
    }
    carom_array_destroy(&piece);
    TRY(status);
    *hash = sum;
    return carom_allreduce_sum_int(dev->ranks, hash, 1, err);
}

void carom_grid_run_destroy(void *self) {
    carom_grid_run *run = self;
    carom_stored_fields_destroy(&run->fields);
    carom_grid_links_destroy(&run->links);
    carom_exchange_destroy(&run->halo.exchange);
    carom_fft_destroy(&run->fft);
    carom_array *const arrays[] = {&run->sums,     &run->scratch, &run->verdict,
                                   &run->partials, &run->stamps,  &run->results};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    for (int k = 0; k < MOST_COPIES; k++) carom_array_destroy(&run->copies[k]);
}
