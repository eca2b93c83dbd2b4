#include "photons/run.h"

#include "core/grid/halo.h"
#include "core/hash.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_AT_ONCE = 1 << 28, MOST_RECORDED_AT_ONCE = 1 << 20 };

/* Threads that add to one cell wait for each other, as they do near a source. On a GPU all copies must fit its cache.
 */
static int fluence_copies(const carom_model *model, const carom_device *dev) {
    const double room = dev->is_gpu ? 1 << 24 : 1 << 28, bytes = (double)grid_cells(&model->grid) * sizeof(uint64_t);
    return (int)fmax(1, fmin(dev->is_gpu ? 32 : dev->threads, floor(room / fmax(1, bytes))));
}

carom_memory_estimate carom_photon_run_memory(const void *self) {
    const carom_state *state = ((const carom_photon_run *)self)->state;
    const carom_model *model = state->model;
    const int *voxels = optics_of(model)->voxels.size;
    const double cells = (double)grid_cells(&model->grid),
                 copies = fluence_copies(model, state->device) + (state->device->ranks != NULL);
    return (carom_memory_estimate){.count = cells,
                                   .host_bytes = cells * (sizeof(uint64_t) + sizeof(float)),
                                   .device_bytes =
                                       cells * copies * sizeof(uint64_t) + 2.0 * voxels[0] * voxels[1] * voxels[2]};
}

static void warn_of_missed_box(const carom_photon_run *run, carom_model *model, const carom_photon_stage *s,
                               int source) {
    const carom_photon_source *beam = &s->sources[source];
    const dvec direction = dvec_of_vec3(beam->direction);
    double point[3], distance;
    dvec_store(dvec_add_scaled(dvec_from(beam->low), direction, 2 * run->job.space.nudge), point);
    if (beam->spread == 0 && enter_box(&run->job, direction, point, &distance) < -1)
        carom_model_warn(model, source_node(s->node, source)->place,
                         "this beam does not enter the box; see to its `position` and `direction`");
}

/* A source in a wall would have all its light received at once. */
carom_status carom_photon_run_check_sources(void *self, carom_model *model, carom_error *err) {
    const carom_photon_run *run = self;
    const carom_photon_space *space = &run->space.on_host;
    for (int stage = 0; stage < model->stage_count; stage++)
        for (int k = 0; k < run->job.source_count; k++) {
            const carom_photon_stage *s = photon_stage_of(&model->stages[stage]);
            double point[3];
            dvec_store(
                dvec_add_scaled(dvec_from(s->sources[k].low), dvec_of_vec3(s->sources[k].direction), space->nudge),
                point);
            if (run->space.regions[k].root > 0) continue;
            if (face_passed(&run->job, point) >= 0) {
                warn_of_missed_box(run, model, s, k);
                continue;
            }
            const int content = locate(space, true, dvec_from(point), &(carom_space_cell){0});
            if (content <= FIRST_WALL)
                return node_fail(err, source_node(s->node, k),
                                 "the source lies inside the wall '%s'; move it out, or make that wall `hollow`",
                                 model->walls.each[FIRST_WALL - content].name);
        }
    return CAROM_OK;
}

static void lay_out_job(carom_photon_run *run) {
    const carom_model *model = run->state->model;
    const carom_optics *optics = optics_of(model);
    carom_photon_job *job = &run->job;
    *job = (carom_photon_job){.space = run->space.on_device,
                              .has_parts = optics->medium_count > 1 || model->walls.count > model->face_count,
                              .medium_count = optics->medium_count,
                              .source_count = optics->source_count,
                              .tally_count = FIRST_MEDIUM_TALLY + optics->medium_count + model->walls.count,
                              .faces = {-1, -1, -1, -1, -1, -1},
                              .diagonal = (real)dvec_length(dvec_from(model->box.size)),
                              .seed = model->seed,
                              .cells = {model->grid.size[0], model->grid.size[1], model->grid.size[2]},
                              .copies = fluence_copies(model, run->state->device),
                              .copy_pitch = grid_cells(&model->grid),
                              .spacing = (real)model->grid.spacing,
                              .per_spacing = (real)(1 / model->grid.spacing)};
    for (int axis = 0; axis < 3; axis++) job->last_cells[axis] = (real)(job->cells[axis] - 1);
    for (int k = 0; k < model->face_count; k++) job->faces[model->walls.each[k].face] = k;
}

carom_status carom_photon_run_prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    carom_photon_run *run = self;
    carom_device *dev = state->device;
    run->state = run->fields.state = state;
    if (model->has_grid) {
        state->fields = &carom_photon_fields;
        state->field_owner = run;
        /* Each rank holds all cells, and writes its own slab of them. */
        if (dev->ranks) carom_grid_divide(&model->grid, dev->ranks, (carom_halo_depth){0});
    }
    TRY(carom_memory_check(carom_photon_run_memory(run), dev, optics_of(model)->node, "cells", "", err));
    TRY(carom_space_build(&run->space, model, dev, err));
    lay_out_job(run);
    return carom_photon_run_check_sources(run, model, err);
}

static carom_status upload_stage(carom_photon_run *run, carom_arena *scratch, carom_error *err) {
    const carom_model *model = run->state->model;
    const carom_stage *stage = present_stage(run->state);
    const carom_photon_stage *s = photon_stage_of(stage);
    carom_device *dev = run->state->device;
    carom_photon_source *sources;
    carom_photon_wall *walls;
    TRY_TAKE(scratch, sources, run->job.source_count, err);
    TRY_TAKE(scratch, walls, model->walls.count + 1, err);
    for (int k = 0; k < run->job.source_count; k++) {
        sources[k] = run->space.regions[k].root > 0 ? run->space.regions[k] : s->sources[k];
        sources[k].direction = s->sources[k].direction;
        sources[k].spread = s->sources[k].spread;
        sources[k].share = s->sources[k].share;
    }
    for (int k = 0; k < model->walls.count; k++) {
        walls[k] = s->walls[k];
        for (const carom_output *output = model->outputs; output < model->outputs + model->output_count; output++)
            walls[k].is_recorded |= output->recorded_walls && output->recorded_walls[k] && output_covers(output, stage);
        if (walls[k].is_recorded)
            TRY(carom_array_reserve(dev, MOST_RECORDED_AT_ONCE * sizeof(carom_arrival), &run->arrivals, err));
    }
    TRY(carom_array_upload(dev, &run->media, s->media, (size_t)run->job.medium_count * sizeof *s->media, err));
    TRY(carom_array_upload(dev, &run->sources, sources, (size_t)run->job.source_count * sizeof *sources, err));
    return carom_array_upload(dev, &run->walls, walls, (size_t)(model->walls.count + 1) * sizeof *walls, err);
}

static carom_status configure(carom_photon_run *run, carom_error *err) {
    const carom_photon_stage *s = photon_stage_of(present_stage(run->state));
    carom_device *dev = run->state->device;
    carom_photon_job *job = &run->job;
    carom_arena scratch = {0};
    const carom_status status = upload_stage(run, &scratch, err);
    carom_arena_destroy(&scratch);
    TRY(status);
    const size_t bytes = (size_t)job->tally_count * BATCHES * sizeof(uint64_t);
    TRY(carom_array_reserve(dev, bytes, &run->tallies, err));
    if (!run->totals.data) TRY(carom_array_create(dev, CAROM_PINNED, bytes, &run->totals, err));
    TRY(carom_array_reserve(dev, 2 * sizeof(int), &run->counters, err));
    if (job->copy_pitch > 0)
        TRY(carom_array_reserve(dev, job->copy_pitch * (size_t)job->copies * sizeof(uint64_t), &run->fluence, err));
    job->media = run->media.data;
    job->sources = run->sources.data;
    job->walls = run->walls.data;
    job->tallies = run->tallies.data;
    job->fluence = run->fluence.data;
    job->counters = run->counters.data;
    job->arrivals = run->arrivals.data;
    job->outside_index = (real)s->outside_index;
    job->longest_path = (real)(s->max_time > 0 ? fmin(s->max_time * s->speed, 1e37) : 1e37);
    return CAROM_OK;
}

carom_status carom_photon_run_restart(void *self, carom_error *err) {
    carom_photon_run *run = self;
    TRY(configure(run, err));
    carom_clear(run->state->device, run->tallies.data, run->tallies.width);
    if (run->fluence.data) carom_clear(run->state->device, run->fluence.data, run->fluence.width);
    run->first = run->next;
    run->has_whole_fluence = false;
    return CAROM_OK;
}

/* Light from before a change says nothing of what comes after it. */
carom_status carom_photon_run_begin_stage(void *self, carom_error *err) {
    carom_photon_run *run = self;
    return present_stage(run->state)->reconfigures ? carom_photon_run_restart(run, err) : configure(run, err);
}

static carom_status report_arrivals(carom_photon_run *run, size_t count, size_t launched, carom_error *err) {
    carom_state *state = run->state;
    size_t bytes = count * sizeof(carom_arrival);
    TRY(carom_array_fit(state->device, CAROM_PINNED, bytes + 1, &run->received, err));
    TRY(carom_download(state->device, run->received.data, run->arrivals.data, bytes, err));
    void *of_all = state->device->ranks ? malloc(bytes + 1) : NULL;
    if (state->device->ranks && !of_all) return carom_out_of_memory(err);
    if (of_all) memcpy(of_all, run->received.data, bytes);
    carom_status status = of_all ? carom_allgatherv(state->device->ranks, &of_all, &bytes, err) : CAROM_OK;
    const carom_arrivals arrivals = {.each = of_all ? of_all : run->received.data,
                                     .count = bytes / sizeof(carom_arrival),
                                     .launched = launched,
                                     .speed = photon_stage_of(present_stage(state))->speed};
    if (status == CAROM_OK) status = state->take_arrivals(state->arrival_taker, arrivals, err);
    free(of_all);
    return status;
}

static carom_status refuse_endless(const carom_photon_run *run, int reason, carom_error *err) {
    if (reason == PHOTON_IS_TRAPPED)
        carom_error_set(
            err,
            "a photon has met %d surfaces without scattering, and will never end: mirrors, total reflection or "
            "periodic faces trap it in a clear medium; give that an `absorption`, or give a `max_time`",
            MOST_CROSSINGS);
    else
        carom_error_set(
            err,
            "a photon has scattered %d times, and may never end; give its medium an `absorption`, or give a `max_time`",
            MOST_FLIGHTS);
    carom_place_prefix(photon_stage_of(present_stage(run->state))->node->place, err);
    return CAROM_RUN_FAILED;
}

static void follow_photons(carom_device *dev, const carom_photon_job *job) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_photons_run_gpu(dev, job);
        return;
    }
#endif
    (carom_host_has_avx2() ? carom_photons_run_avx2 : carom_photons_run_baseline)(dev, job);
}

carom_status carom_photon_run_advance(void *self, carom_progress *progress, carom_error *err) {
    carom_photon_run *run = self;
    carom_device *dev = run->state->device;
    const int64_t target = run->state->start.step + (int64_t)progress->target;
    while (run->next < target) {
        const size_t count =
            (size_t)fmin((double)(target - run->next), run->arrivals.data ? MOST_RECORDED_AT_ONCE : MOST_AT_ONCE);
        int counters[2];
        run->job.first = run->next + (int64_t)share_start(count, ranks_count(dev->ranks), ranks_own(dev->ranks));
        run->job.count = (int)ranks_share(dev->ranks, count);
        run->has_whole_fluence = false;
        carom_clear(dev, run->counters.data, sizeof counters);
        follow_photons(dev, &run->job);
        TRY(carom_download(dev, counters, run->counters.data, sizeof counters, err));
        TRY(carom_ranks_agree(dev->ranks, counters[1] == PHOTONS_END ? CAROM_OK : refuse_endless(run, counters[1], err),
                              err));
        if (run->arrivals.data) TRY(report_arrivals(run, (size_t)counters[0], count, err));
        run->next += (int64_t)count;
        present_record(run->state)->counts[COUNT_PHOTONS] += (double)count;
        progress->reached = (double)(run->next - run->state->start.step);
    }
    return CAROM_OK;
}

carom_status carom_photon_run_total(carom_photon_run *run, carom_error *err) {
    TRY(carom_download(run->state->device, run->totals.data, run->tallies.data, run->totals.width, err));
    return carom_allreduce_sum_int(run->state->device->ranks, run->totals.data, run->totals.width / sizeof(uint64_t),
                                   err);
}

/* Of all copies and ranks, into a new array on the host. Destroy that after a failure too. */
static carom_status total_fluence(const carom_photon_run *run, carom_array *total, carom_error *err) {
    carom_device *dev = run->state->device;
    const size_t cells = run->job.copy_pitch, all = cells * (size_t)run->job.copies;
    *total = (carom_array){0};
    if (cells == 0) return CAROM_OK;
    TRY(carom_array_create(dev, CAROM_HOST, all * sizeof(uint64_t), total, err));
    TRY(carom_download(dev, total->data, run->fluence.data, total->width, err));
    uint64_t *counts = total->data;
    for (size_t first = cells; first < all; first += cells)
        for (size_t k = 0; k < cells; k++) counts[k] += counts[first + k];
    return carom_allreduce_sum_int(dev->ranks, counts, cells, err);
}

/* The first rank takes up what is loaded. */
void carom_photon_run_archive(void *self, carom_archive *a) {
    carom_photon_run *run = self;
    carom_device *dev = run->state->device;
    const size_t cells = run->job.copy_pitch;
    carom_array fluence = {0};
    carom_error err;
    carom_status status = a->is_loading ? configure(run, &err) : carom_photon_run_total(run, &err);
    if (status == CAROM_OK) status = total_fluence(run, &fluence, &err);
    carom_archive_keep_error(a, status, &err);
    ARCHIVE(a, "photons.first", run->first);
    ARCHIVE(a, "photons.next", run->next);
    if (status == CAROM_OK)
        carom_archive_values(a, "photons.tallies", ITEM_UINT64, run->totals.data, run->totals.width / sizeof(uint64_t));
    if (status == CAROM_OK && cells > 0) carom_archive_values(a, "photons.fluence", ITEM_UINT64, fluence.data, cells);
    if (a->is_loading && a->status == CAROM_OK && ranks_is_first(dev->ranks)) {
        carom_copy(dev, run->tallies.data, run->totals.data, run->totals.width);
        if (cells > 0) carom_copy(dev, run->fluence.data, fluence.data, cells * sizeof(uint64_t));
        carom_archive_keep_error(a, carom_device_wait(dev, &err), &err);
    }
    carom_array_destroy(&fluence);
}

carom_status carom_photon_run_hash(void *self, uint64_t *hash, carom_error *err) {
    carom_photon_run *run = self;
    carom_array fluence;
    TRY(carom_photon_run_total(run, err));
    const carom_status status = total_fluence(run, &fluence, err);
    const size_t counts[] = {run->totals.width / sizeof(uint64_t), status == CAROM_OK ? run->job.copy_pitch : 0};
    *hash = 0;
    for (size_t array = 0; array < 2; array++)
        for (size_t k = 0; k < counts[array]; k++)
            *hash += hash_entry(array, k, ((const uint64_t *)(array ? fluence : run->totals).data)[k]);
    carom_array_destroy(&fluence);
    return status;
}

/* A failure among ranks comes back from their next call. */
static void gather_fluence(carom_photon_run *run) {
    carom_device *dev = run->state->device;
    carom_array total;
    carom_error err;
    carom_status status = total_fluence(run, &total, &err);
    if (status == CAROM_OK)
        status = carom_array_upload(dev, &run->whole_fluence, total.data, run->job.copy_pitch * sizeof(uint64_t), &err);
    run->has_whole_fluence = carom_ranks_agree(dev->ranks, status, &err) == CAROM_OK;
    carom_array_destroy(&total);
}

static void view(void *self, carom_field_view *view) {
    carom_photon_run *run = self;
    const carom_grid *grid = &run->state->model->grid;
    const bool *periodic = grid->box.periodic;
    if (run->state->device->ranks && !run->has_whole_fluence) gather_fluence(run);
    *view = (carom_field_view){.cells = grid_held(grid),
                               .is_periodic = {periodic[0], periodic[1], periodic[2]},
                               .scalar_count = grid->scalars};
    for (int k = 0; k < grid->scalars; k++)
        view->stored[k] = (carom_stored_field){
            .data = run->has_whole_fluence ? run->whole_fluence.data : run->fluence.data,
            .form = k == 0 ? STORED_COUNT : STORED_LOG_COUNT,
            .copies = run->has_whole_fluence ? 1 : run->job.copies,
            .copy_pitch = run->job.copy_pitch,
            .unit = 1 / (FLUENCE_UNITS * grid->spacing * grid->spacing * fmax(1, (double)(run->next - run->first)))};
}

/* The slice holds the first source, and its beam. */
static void choose_view(void *self, carom_view *view) {
    const carom_photon_run *run = self;
    const carom_model *model = run->state->model;
    const carom_photon_source *beam = photon_stage_of(model->stages)->sources,
                              *place = run->space.regions->root > 0 ? run->space.regions : beam;
    if (view->color == UNSAID) view->color = COLOR_SCALAR + 1;
    if (view->colormap == UNSAID) view->colormap = MAP_INFERNO;
    if (view->slice.axis == UNSAID)
        view->slice.axis = real_abs(beam->direction.y) > real_abs(beam->direction.x) ? 0 : 1;
    carom_stored_fields_choose_view(self, view);
    const int axis = view->slice.axis;
    const double middle = place->low[axis] + place->extent[axis] / 2;
    if (!view->slice.has_position)
        view->slice.position = fmax(run->job.space.low[axis], fmin(middle, run->job.space.high[axis]));
    view->pace = HUGE_VAL;
}

const carom_field_access carom_photon_fields = {.view = view,
                                                .read = carom_stored_fields_read,
                                                .probe = carom_stored_fields_probe,
                                                .probed = carom_stored_fields_probed,
                                                .choose_view = choose_view};

void carom_photon_run_destroy(void *self) {
    carom_photon_run *run = self;
    carom_array *const arrays[] = {&run->media,    &run->sources,  &run->walls,  &run->tallies,  &run->fluence,
                                   &run->counters, &run->arrivals, &run->totals, &run->received, &run->whole_fluence};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    carom_stored_fields_destroy(&run->fields);
    carom_space_destroy(&run->space);
}
