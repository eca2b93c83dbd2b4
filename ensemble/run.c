#include "ensemble/run.h"

#include "core/device/scan.h"
#include "core/exact_random.h"
#include "core/hash.h"
#include "ensemble/running_list.h"

#include <stdlib.h>

_Static_assert((int)MEMBER_STOPPED == STATUS_STOPPED && (int)MEMBER_BLEW_UP == STATUS_BLEW_UP &&
                   (int)MEMBER_OUT_OF_STEPS == STATUS_OUT_OF_STEPS,
               "kernels write the statuses that outputs read");

enum { RESIDENT = 2048 }; /* the most threads on a multiprocessor */

static const carom_member_set *set_of(const carom_ensemble_run *run) { return &run->state->model->members; }
static size_t number_bytes(const carom_ensemble_run *run) { return ensemble_of(run->state->model)->is_double ? 8 : 4; }
static int rows_of(const carom_member_set *set) { return set->quantities + set->exponents * set->variables; }
static double *row_of(const carom_ensemble_run *run, int row) { return run->job.table + (size_t)row * run->job.pitch; }

static size_t record_bytes(const carom_ensemble_run *run) {
    const carom_member_set *set = set_of(run);
    return (size_t)RECORD_WORDS(set->variables, set->exponents, number_bytes(run) < sizeof(double)) * number_bytes(run);
}

static size_t workspace_bytes(const carom_ensemble_run *run, const carom_system *s) {
    return 2 * (size_t)s->leaves * number_bytes(run);
}

/* Enough to fill a GPU, in whole blocks. Each takes members until none is left. */
static size_t threads_for(const carom_ensemble_run *run, const carom_system *s) {
    enum { BLOCK = 128, LARGEST_WORKSPACE = 1 << 30 };
    const carom_device *dev = run->state->device;
    if (!dev->is_gpu) return (size_t)fmax(1, fmin(dev->threads, run->count));
    const double room = LARGEST_WORKSPACE / fmax(1, (double)workspace_bytes(run, s));
    return BLOCK * (size_t)ceil(fmax(1, fmin(fmin(run->count, room), RESIDENT * dev->multiprocessors)) / BLOCK);
}

carom_memory_estimate carom_ensemble_memory(const void *self) {
    const carom_ensemble_run *run = self;
    const carom_model *model = run->state->model;
    const carom_device *dev = run->state->device;
    const double each = (double)((size_t)rows_of(set_of(run)) * sizeof(double) + record_bytes(run) + sizeof(int[4]));
    double workspace = 0;
    for (int k = 0; k < model->stage_count; k++) {
        const carom_system *s = system_of(&model->stages[k]);
        const double local = dev->is_gpu ? system_local_bytes(s) * RESIDENT * dev->multiprocessors : 0;
        workspace = fmax(workspace, (double)(threads_for(run, s) * workspace_bytes(run, s)) + local);
    }
    return (carom_memory_estimate){.count = (double)model->members.count,
                                   .device_bytes = each * run->count + workspace};
}

static carom_status allocate(carom_ensemble_run *run, carom_error *err) {
    carom_device *dev = run->state->device;
    const carom_ensemble *ensemble = ensemble_of(run->state->model);
    const carom_member_set *set = set_of(run);
    /* An odd number of lines, or the rows would compete for the same sets of a cache. */
    const size_t count = (size_t)run->count, pitch = ((count + 15) / 16 | 1) * 16;
    TRY(carom_array_reserve(dev, (size_t)rows_of(set) * pitch * sizeof(double), &run->table, err));
    TRY(carom_array_reserve(dev, (count + 1) * record_bytes(run), &run->records, err));
    TRY(carom_array_reserve(dev, (count + 1) * sizeof(int32_t), &run->steps, err));
    TRY(carom_array_reserve(dev, sizeof(carom_member_tally), &run->tally, err));
    TRY(carom_array_upload(dev, &run->axis_counts, ensemble->axis_counts, (size_t)(set->varied + 1) * sizeof(int32_t),
                           err));
    TRY(carom_array_upload(dev, &run->axis_values, ensemble->axis_values,
                           (ensemble->axis_value_count + 1) * sizeof(double), err));
    run->job = (carom_member_job){
        .table = run->table.data,
        .pitch = pitch,
        .records = run->records.data,
        .steps = run->steps.data,
        .tally = run->tally.data,
        .count = run->count,
        .first_member = (int32_t)share_start((size_t)set->count, ranks_count(dev->ranks), ranks_own(dev->ranks)),
        .copies = set->copies,
        .axis_counts = run->axis_counts.data,
        .axis_values = run->axis_values.data,
        .seed = run->state->model->seed,
        .purpose = RANDOM_FORMULA};
    for (int status = 0; status < MEMBER_STATUSES; status++) run->first[status] = INT64_MAX;
    return CAROM_OK;
}

static carom_status upload_constants(carom_ensemble_run *run, const carom_system *s, carom_error *err) {
    carom_device *dev = run->state->device;
    const size_t count = s->constant_count + 1;
    if (s->is_double) return carom_array_upload(dev, &run->constants, s->constants, count * sizeof(double), err);
    float *rounded = malloc(count * sizeof *rounded);
    if (!rounded) return carom_out_of_memory(err);
    for (size_t k = 0; k < count; k++) rounded[k] = (float)s->constants[k];
    const carom_status status = carom_array_upload(dev, &run->constants, rounded, count * sizeof *rounded, err);
    free(rounded);
    return status;
}

/* Gives the job the present stage's system. */
static carom_status adopt_system(carom_ensemble_run *run, carom_error *err) {
    carom_device *dev = run->state->device;
    const carom_stage *stage = present_stage(run->state);
    const carom_system *s = run->system = system_of(stage);
    if (!run->table.data) TRY(allocate(run, err));
    TRY(carom_kernel_provide(&run->state->kernels, dev, s->kernel, &run->kernel, err));
    TRY(upload_constants(run, s, err));
    run->threads = threads_for(run, s);
    if (s->links) TRY(carom_array_upload(dev, &run->links, s->links, s->link_count * sizeof *s->links, err));
    if (s->rows) TRY(carom_array_upload(dev, &run->rows, s->rows, (size_t)s->reaction_count * sizeof *s->rows, err));
    if (s->rows) TRY(carom_array_reserve(dev, run->threads * workspace_bytes(run, s), &run->workspace, err));
    const size_t lu_bytes = (size_t)(s->eliminations + s->factors) * sizeof *s->lu_steps;
    if (s->lu_steps) TRY(carom_array_upload(dev, &run->lu_steps, s->lu_steps, lu_bytes, err));
    carom_member_job *job = &run->job;
    job->lu_steps = run->lu_steps.data;
    job->constants = run->constants.data;
    job->links = run->links.data;
    job->reactions = run->rows.data;
    job->workspace = run->workspace.data;
    job->start = run->state->start.time;
    job->duration = stage->duration;
    job->dt = s->keys.dt;
    job->longest_step = s->keys.max_dt;
    job->max_steps = (int32_t)s->keys.max_steps;
    job->tolerance = s->keys.tolerance;
    job->absolute_tolerance = s->keys.absolute_tolerance;
    job->least_scale = fmin(1, 100 * (s->is_double ? DBL_EPSILON : (double)FLT_EPSILON) / job->tolerance);
    job->scales_tolerance = !carom_node_get(s->node, "absolute_tolerance");
    run->slice = stage->duration * 0x1p-12;
    return CAROM_OK;
}

static carom_status list_running(carom_ensemble_run *run, carom_error *err) {
    carom_device *dev = run->state->device;
    const size_t room = (size_t)run->count + 1;
    TRY(carom_array_reserve(dev, room * sizeof(int), &run->listed, err));
    TRY(carom_array_reserve(dev, 2 * room * sizeof(int), &run->flags, err));
    TRY(carom_array_reserve(dev, carom_scan_scratch_bytes(dev, (int)room), &run->scan_scratch, err));
    const carom_running_list list = {.status = row_of(run, set_of(run)->quantities - 1),
                                     .count = run->count,
                                     .flags = run->flags.data,
                                     .places = (int *)run->flags.data + room,
                                     .listed = run->listed.data,
                                     .scan_scratch = run->scan_scratch.data};
    carom_running_list_make(dev, list);
    run->job.listed = list.listed;
    run->ended_since_listing = 0;
    return carom_download(dev, &run->job.count, list.places + run->count, sizeof(int), err);
}

static carom_status add_tally(carom_ensemble_run *run, carom_member_tally tally, carom_error *err) {
    carom_ranks *ranks = run->state->device->ranks;
    if (tally.ended[MEMBER_FAULTED] > 0) return carom_ensemble_explain_fault(run, tally.first[MEMBER_FAULTED], err);
    int64_t negated[MEMBER_STATUSES];
    for (int status = 0; status < MEMBER_STATUSES; status++) {
        run->ended_since_listing += (int32_t)tally.ended[status];
        negated[status] =
            -(int64_t)(tally.first[status] < run->first[status] ? tally.first[status] : run->first[status]);
    }
    TRY(carom_allreduce_sum_int(ranks, &tally, offsetof(carom_member_tally, first) / sizeof(uint64_t), err));
    TRY(carom_allreduce_max_int(ranks, negated, MEMBER_STATUSES, err));
    run->work += tally.steps;
    for (int status = 0; status < MEMBER_STATUSES; status++) {
        run->ended[status] += tally.ended[status];
        run->first[status] = (uint64_t)-negated[status];
    }
    return CAROM_OK;
}

static void fill_record(const carom_ensemble_run *run) {
    double *counts = present_record(run->state)->counts;
    counts[COUNT_STEPS] = (double)run->work;
    counts[COUNT_STOPPED] = (double)run->ended[MEMBER_STOPPED];
    counts[COUNT_FAILED] = (double)ensemble_failed(run);
}

static carom_status launch(carom_ensemble_run *run, carom_member_action action, double time, carom_error *err) {
    enum { CLAIMS_A_THREAD = 16, LARGEST_CLAIM = 256 };
    carom_device *dev = run->state->device;
    carom_member_job *job = &run->job;
    if (run->ended_since_listing > job->count / 16) TRY(list_running(run, err));
    job->action = action;
    job->target = time;
    job->target_step = method_has_steps(run->system->method) ? (int32_t)llround(time / job->dt) : 0;
    job->claim = (int32_t)fmax(1, fmin(LARGEST_CLAIM, job->count / (double)(CLAIMS_A_THREAD * run->threads)));
    carom_member_tally tally = {0};
    for (int status = 0; status < MEMBER_STATUSES; status++) tally.first[status] = INT64_MAX;
    carom_copy(dev, job->tally, &tally, sizeof tally);
    if (job->count > 0) carom_kernel_launch(dev, &run->kernel, (size_t)fmin((double)run->threads, job->count), job);
    TRY(carom_download(dev, &tally, job->tally, sizeof tally, err));
    TRY(add_tally(run, tally, err));
    fill_record(run);
    return CAROM_OK;
}

static carom_status catch_up(carom_ensemble_run *run, carom_error *err) {
    return run->wanted > run->job.target ? launch(run, MEMBERS_ADVANCE, run->wanted, err) : CAROM_OK;
}

/* The members start afresh from their values at the present time. */
static carom_status restart(carom_ensemble_run *run, double time, carom_error *err) {
    const bool exists = run->table.data;
    TRY(adopt_system(run, err));
    run->job.restarts += exists;
    run->job.restarted_at = run->wanted = time;
    return launch(run, exists ? MEMBERS_RESTART : MEMBERS_CREATE, time, err);
}

carom_status carom_ensemble_begin_stage(void *self, carom_error *err) {
    carom_ensemble_run *run = self;
    run->work = 0;
    return restart(run, 0, err);
}

carom_status carom_ensemble_reconfigure(void *self, carom_error *err) {
    carom_ensemble_run *run = self;
    TRY(catch_up(run, err));
    return restart(run, run->state->now.time - run->state->start.time, err);
}

static carom_status write_running(carom_ensemble_run *run, int quantity, const double *values, carom_arena *scratch,
                                  carom_error *err) {
    carom_device *dev = run->state->device;
    const size_t count = (size_t)run->count;
    const bool counts = run->system->method == METHOD_GILLESPIE;
    const double largest = counts                   ? (run->system->is_double ? 0x1p53 : 0x1p24)
                           : run->system->is_double ? DBL_MAX
                                                    : (double)FLT_MAX;
    double *row, *status;
    TRY_TAKE(scratch, row, count, err);
    TRY_TAKE(scratch, status, count, err);
    TRY(carom_download(dev, row, row_of(run, quantity), count * sizeof *row, err));
    TRY(carom_download(dev, status, row_of(run, set_of(run)->quantities - 1), count * sizeof *status, err));
    for (size_t k = 0; k < count; k++) {
        if (status[k] != MEMBER_RUNNING) continue;
        row[k] = values[k];
        if (fabs(row[k]) > largest || (counts && (row[k] < 0 || row[k] != rint(row[k]))))
            return carom_fail(err, CAROM_BAD_INPUT, "member %zu is given %g for '%s'; give %s up to %g", k, row[k],
                              set_of(run)->names[quantity], counts ? "a whole number from 0" : "a size", largest);
    }
    carom_copy(dev, row_of(run, quantity), row, count * sizeof *row);
    return carom_ensemble_reconfigure(run, err);
}

carom_status carom_ensemble_write(void *self, int quantity, const double *values, carom_error *err) {
    TRY(catch_up(self, err));
    carom_arena scratch = {0};
    const carom_status status = write_running(self, quantity, values, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}

/* A slice aims to end by the deadline, but must give each member enough steps to be worth loading it. Only the launches
 * follow from this, and no result. */
static carom_status take_slice(carom_ensemble_run *run, double end, double deadline, bool *is_late, carom_error *err) {
    enum { FEWEST_STEPS = 100, FASTEST_GROWTH = 16 };
    const double span = end - run->job.target, began = carom_host_seconds(), work = (double)run->work;
    const double running = (double)ensemble_running(run);
    TRY(launch(run, MEMBERS_ADVANCE, end, err));
    const double now = carom_host_seconds();
    double agreed[] = {(now - began) / fmax(0.005, fmin(0.2, deadline - began)), now > deadline};
    TRY(carom_allreduce_max(run->state->device->ranks, agreed, COUNT_OF(agreed), err));
    const double growth = fmax(1 / agreed[0], FEWEST_STEPS * running / fmax(1, (double)run->work - work));
    run->slice = span * fmax(0.25, fmin(FASTEST_GROWTH, growth));
    *is_late = agreed[1] > 0;
    return CAROM_OK;
}

carom_status carom_ensemble_advance(void *self, carom_progress *progress, carom_error *err) {
    carom_ensemble_run *run = self;
    const carom_stage *stage = present_stage(run->state);
    const double target = progress->target * (stage->has_steps ? stage->dt : 1);
    const bool is_sliced = !stage->has_steps && isfinite(progress->deadline);
    for (bool is_late = false; is_sliced && target - run->job.target > run->slice;) {
        const double end = fmax(run->job.target + run->slice, nextafter(run->job.target, HUGE_VAL));
        TRY(take_slice(run, fmin(end, target), progress->deadline, &is_late, err));
        if (!is_late || run->job.target <= progress->reached) continue;
        progress->reached = run->wanted = run->job.target;
        return CAROM_OK;
    }
    run->wanted = target;
    if (stage->has_steps || target == stage->duration) TRY(catch_up(run, err));
    progress->reached = progress->target;
    return CAROM_OK;
}

carom_status carom_ensemble_view(void *self, carom_member_view *view, carom_error *err) {
    carom_ensemble_run *run = self;
    TRY(catch_up(run, err));
    *view = (carom_member_view){.values = run->job.table,
                                .status = row_of(run, set_of(run)->quantities - 1),
                                .pitch = run->job.pitch,
                                .count = run->count,
                                .first = run->job.first_member};
    return CAROM_OK;
}

void carom_ensemble_archive(void *self, carom_archive *a) {
    carom_ensemble_run *run = self;
    carom_device *dev = run->state->device;
    carom_member_job *job = &run->job;
    const size_t count = (size_t)run->count;
    carom_error err;
    carom_archive_keep_error(a, a->is_loading ? adopt_system(run, &err) : catch_up(run, &err), &err);
    if (!run->records.data || !job->table) return;
    ARCHIVE(a, "ensemble.time", job->target);
    ARCHIVE(a, "ensemble.restarted_at", job->restarted_at);
    ARCHIVE(a, "ensemble.restarts", job->restarts);
    ARCHIVE(a, "ensemble.work", run->work);
    ARCHIVE_SOME(a, "ensemble.ended", run->ended, MEMBER_STATUSES);
    ARCHIVE_SOME(a, "ensemble.first", run->first, MEMBER_STATUSES);
    ARCHIVE_SOME(a, "ensemble.told", run->told, MEMBER_STATUSES);
    carom_archive_on_device(a, "ensemble.steps", ITEM_INT32, dev, job->steps, count * sizeof *job->steps);
    carom_archive_on_device(a, "ensemble.records", number_bytes(run) == sizeof(double) ? ITEM_DOUBLE : ITEM_FLOAT, dev,
                            job->records, count * record_bytes(run));
    for (int row = 0; row < rows_of(set_of(run)); row++) {
        char name[64];
        carom_archive_on_device(a, carom_item_name(name, "ensemble.table", row, "values"), ITEM_DOUBLE, dev,
                                row_of(run, row), count * sizeof(double));
    }
    if (!a->is_loading) return;
    run->wanted = job->target;
    run->ended_since_listing = ensemble_running(run) < set_of(run)->count ? run->count : 0;
    fill_record(run);
}

/* Of the table. What is not a number has many bit patterns, and counts as one. */
carom_status carom_ensemble_hash(void *self, uint64_t *hash, carom_error *err) {
    enum { PIECE = 1 << 13 };
    carom_ensemble_run *run = self;
    carom_device *dev = run->state->device;
    TRY(catch_up(run, err));
    *hash = 0;
    for (int row = members_first_variable(set_of(run)); row < rows_of(set_of(run)); row++)
        for (int64_t first = 0; first < run->count; first += PIECE) {
            double values[PIECE];
            const size_t count = (size_t)fmin(PIECE, (double)(run->count - first));
            const uint64_t start = ((uint64_t)row << 32) + (uint64_t)(run->job.first_member + first);
            TRY(carom_download(dev, values, row_of(run, row) + first, count * sizeof *values, err));
            for (size_t k = 0; k < count; k++)
                *hash += hash_entry(0, start + k, isnan(values[k]) ? 1 : bits_of_double(values[k]));
        }
    return carom_allreduce_sum_int(dev->ranks, hash, 1, err);
}

void carom_ensemble_destroy(void *self) {
    carom_ensemble_run *run = self;
    carom_array *const arrays[] = {&run->table,        &run->records,     &run->steps,     &run->tally,
                                   &run->axis_counts,  &run->axis_values, &run->constants, &run->links,
                                   &run->rows,         &run->workspace,   &run->listed,    &run->flags,
                                   &run->scan_scratch, &run->partials,    &run->lu_steps};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
