/* The scalars' memory and settings, and queueing their passes. */
#include "core/vector.h"
#include "lattice/lbm.h"

#include <stdio.h>
#include <stdlib.h>

static int buffer_at(const carom_scalar *s, int64_t step) { return s->is_phase ? 0 : (int)(step & s->passes & 1); }

static carom_scalar_field field_in(const carom_lbm *f, int scalar, int buffer) {
    const carom_scalar *s = &f->scalars[scalar];
    const bool is_bounded = !f->def.scalars[scalar].is_unbounded;
    const double span = s->high - s->low;
    return (carom_scalar_field){.cells = s->cells[buffer].data,
                                .account = s->account.data,
                                .low = (real)(is_bounded ? s->low : -LARGEST_FLUID_VALUE),
                                .high = (real)(is_bounded ? s->high : LARGEST_FLUID_VALUE),
                                .per_span = (real)(is_bounded && span > 1e-36 ? 1 / span : 0),
                                .offset = s->offset};
}

carom_scalar_field carom_lbm_scalar(const carom_lbm *f, int scalar) {
    return field_in(f, scalar, buffer_at(&f->scalars[scalar], f->step));
}

const carom_scalar_cell *carom_scalar_in_pass(const carom_lbm *f, int scalar, int order, int pass) {
    const carom_scalar *s = &f->scalars[scalar];
    return s->cells[s->is_phase ? 0 : (buffer_at(s, order) + pass) % 2].data;
}

carom_status carom_scalars_create(carom_lbm *f, carom_error *err) {
    for (carom_scalar *s = f->scalars; s < f->scalars + f->layout.scalars; s++) {
        s->is_phase = s - f->scalars == grid_solutes(&f->layout);
        for (int k = 0; k < 2 - s->is_phase; k++)
            TRY(carom_array_create(f->device, CAROM_DEVICE, fluid_slots(f) * sizeof(carom_scalar_cell), &s->cells[k],
                                   err));
        TRY(carom_array_create(f->device, CAROM_DEVICE, sizeof(carom_scalar_account), &s->account, err));
        s->passes = 1;
        s->lead = 1;
        s->low = s->is_phase ? 0 : HUGE_VAL;
        s->high = s->is_phase ? 1 : -HUGE_VAL;
    }
    return CAROM_OK;
}

void carom_scalars_configure(carom_lbm *f) {
    for (int k = 0; k < grid_solutes(&f->layout); k++) {
        carom_scalar *s = &f->scalars[k];
        const int before = buffer_at(s, f->step);
        const double own = fmin(scalar_shared_pass(&f->layout, f->def.scalars, k) * (1 - 1e-9), f->scalar_step);
        s->lead = f->scalar_step > 0 ? fmax(1, own / f->def.dt) : f->def.lead;
        s->passes = (int)scalar_passes(&f->layout, f->def.scalars, k, s->lead * f->def.dt);
        const carom_array present = s->cells[before], spare = s->cells[1 - before];
        s->cells[buffer_at(s, f->step)] = present;
        s->cells[1 - buffer_at(s, f->step)] = spare;
    }
}

static void widen(carom_scalar *s, real value) {
    s->low = fmin(s->low, value);
    s->high = fmax(s->high, value);
}

/* Dense storage is sent a run of cells at a time, and sparse storage all at once. */
static carom_status fill(carom_lbm *f, int scalar, const carom_scalar_setting *setting, double *values,
                         carom_scalar_cell *cells, carom_error *err) {
    carom_scalar *s = &f->scalars[scalar];
    const carom_cells *sparse = f->layout.is_sparse ? &f->sparse.host_cells : NULL;
    carom_scalar_cell *to = carom_lbm_scalar(f, scalar).cells;
    const size_t end = grid_own_start(&f->layout) + grid_own_cells(&f->layout);
    for (size_t first = grid_own_start(&f->layout); first < end; first += STAGED_CELLS) {
        const size_t count = end - first < STAGED_CELLS ? end - first : STAGED_CELLS;
        const size_t held = grid_held_index(&f->layout, first);
        TRY(setting->source.initial(setting->source.context, scalar, first, count, values, err));
        for (size_t k = 0; k < count; k++) {
            const bool is_stored = voxels_stores(setting->voxels, held + k);
            if (sparse && !is_stored) continue;
            carom_scalar_cell *cell = cells + (sparse ? sparse_slot(sparse, cell_at_index(sparse->size, held + k)) : k);
            *cell = (carom_scalar_cell){.value = is_stored ? (real)(values[k] - s->offset) : 0, .trend = NO_TREND};
            if (is_stored) widen(s, cell->value);
        }
        if (!sparse) carom_copy(f->device, to + held, cells, count * sizeof *cells);
        TRY(carom_device_wait(f->device, err));
    }
    if (sparse) carom_copy(f->device, to, cells, fluid_slots(f) * sizeof *cells);
    TRY(carom_device_wait(f->device, err));
    return carom_allreduce_minmax(f->device->ranks, &s->low, &s->high, err);
}

carom_status carom_lbm_set_scalar(carom_lbm *f, int scalar, const carom_scalar_setting *setting, carom_error *err) {
    double *values = malloc(STAGED_CELLS * sizeof *values);
    carom_scalar_cell *cells = calloc(f->layout.is_sparse ? fluid_slots(f) : STAGED_CELLS, sizeof *cells);
    const carom_status status =
        values && cells ? fill(f, scalar, setting, values, cells, err) : carom_out_of_memory(err);
    free(values);
    free(cells);
    carom_clear(f->device, f->scalars[scalar].account.data, sizeof(carom_scalar_account));
    carom_lbm_drop_graphs(f);
    return status;
}

carom_status carom_lbm_fill_scalars(carom_lbm *f, const carom_scalar_setting *setting, const double *offsets,
                                    carom_error *err) {
    for (int k = 0; k < grid_solutes(&f->layout); k++) {
        f->scalars[k].offset = offsets[k];
        TRY(carom_lbm_set_scalar(f, k, setting, err));
    }
    return CAROM_OK;
}

static carom_status hold(carom_lbm *f, int scalar, const carom_scalar_setting *setting, carom_error *err) {
    carom_scalar *s = &f->scalars[scalar];
    carom_scalar_faces faces = {0};
    carom_status status = carom_scalar_faces_find(setting, scalar, s->offset, &faces, err);
    if (status == CAROM_OK)
        status = carom_array_upload(f->device, &s->faces, faces.items, faces.count * sizeof *faces.items, err);
    s->largest_flux = 0;
    for (const carom_scalar_face *face = faces.items; face < faces.items + faces.count; face++) {
        if (face->conductance > 0) widen(s, face->value);
        if (face->area > 0) s->largest_flux = fmax(s->largest_flux, fabs((double)face->value));
    }
    s->face_count = (int)faces.count;
    free(faces.items);
    TRY(status);
    TRY(carom_allreduce_max(f->device->ranks, &s->largest_flux, 1, err));
    return carom_allreduce_minmax(f->device->ranks, &s->low, &s->high, err);
}

static carom_status find_barriers(carom_lbm *f, const carom_scalar_setting *setting, carom_arena *scratch,
                                  carom_error *err) {
    uint16_t *barriers;
    TRY_TAKE(scratch, barriers, fluid_slots(f), err);
    carom_scalar_barriers(setting, barriers);
    return carom_array_upload(f->device, &f->barriers, barriers, fluid_slots(f) * sizeof *barriers, err);
}

static carom_status find_neighbours(carom_lbm *f, const carom_scalar_setting *setting, carom_arena *scratch,
                                    carom_error *err) {
    const carom_sparse *sparse = &f->sparse;
    const size_t sides = 2 * (size_t)f->cells.dimensions * sparse->count;
    uint32_t *beside;
    TRY_TAKE(scratch, beside, sides, err);
    carom_scalar_neighbours(setting, &sparse->host_cells, sparse->host_places.data, sparse->count, beside);
    for (int k = 0; k < f->layout.scalars; k++) {
        if (!f->def.scalars[k].wall_diffusivities) continue;
        real *diffusivities;
        TRY_TAKE(scratch, diffusivities, sides, err);
        carom_scalar_face_diffusivities(setting, k, sparse->host_places.data, sparse->count, beside, diffusivities);
        TRY(carom_array_upload(f->device, &f->scalars[k].face_diffusivities, diffusivities, sides * sizeof(real), err));
    }
    return carom_array_upload(f->device, &f->beside, beside, sides * sizeof *beside, err);
}

carom_status carom_lbm_hold_scalars(carom_lbm *f, const carom_scalar_setting *setting, carom_error *err) {
    if (f->layout.scalars == 0 || (f->wall_count == 0 && !f->layout.is_sparse)) return CAROM_OK;
    carom_arena scratch = {0};
    const carom_status status =
        grid_solutes(&f->layout) == 0
            ? CAROM_OK
            : (f->layout.is_sparse ? find_neighbours : find_barriers)(f, setting, &scratch, err);
    carom_arena_destroy(&scratch);
    TRY(status);
    TRY(carom_moving_walls_note_barriers(f, err));
    carom_lbm_drop_graphs(f);
    for (int k = 0; k < f->layout.scalars; k++) TRY(hold(f, k, setting, err));
    return CAROM_OK;
}

bool carom_lbm_is_closed(const carom_lbm *f) {
    bool is_closed = true;
    for (int wall = 0; wall < f->opening_count; wall++) is_closed &= !surface_is_opening(f->def.surfaces[wall].kind);
    return is_closed;
}

/* What a job needs to know of the fluid alone. */
static carom_transport transport_in(const carom_lbm *f, carom_transport_job job, const carom_lbm_step_args *step) {
    return (carom_transport){.job = job,
                             .cells = f->cells,
                             .moments = step->to,
                             .kick = &step->drive->acceleration,
                             .places = f->sparse.step.places,
                             .slot_count = f->sparse.count,
                             .dither_key = &step->drive->dither_key,
                             .halt = step->halt};
}

static carom_transport transport_of(const carom_lbm *f, int scalar, carom_transport_job job,
                                    const carom_lbm_step_args *step, int buffer) {
    const carom_scalar *s = &f->scalars[scalar];
    const carom_scalar_def *def = &f->def.scalars[scalar];
    const double dx = f->layout.spacing, dt = f->def.dt * s->lead;
    carom_transport t = transport_in(f, job, step);
    t.courant = (real)((double)f->collision.unit * s->lead / s->passes);
    t.diffusivity = (real)(def->diffusivity * dt / (dx * dx * s->passes));
    t.per_diffusivity = (real)(dt / (dx * dx * s->passes));
    t.per_flux = (real)(dt / (dx * s->passes));
    t.per_source = (real)(dt / s->passes);
    t.field = field_in(f, scalar, buffer);
    t.to = s->cells[1 - buffer].data;
    t.barriers = f->barriers.data;
    t.beside = f->beside.data;
    t.face_diffusivities = def->wall_diffusivities ? s->face_diffusivities.data : NULL;
    t.sources = def->source ? s->sources.data : NULL;
    t.faces = s->faces.data;
    t.face_count = s->face_count;
    t.is_closed = carom_lbm_is_closed(f) && !def->is_unbounded;
    t.is_shared = t.is_closed && f->device->ranks;
    t.lift = vec3_from(def->buoyancy, f->def.dt / 2 / fluid_velocity_unit(f));
    t.reference = (real)(def->reference - s->offset);
    t.passed = f->loads.data;
    return t;
}

static void queue(carom_lbm *f, const carom_transport *t) {
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_transport_gpu(f->device, *t);
        return;
    }
#endif
    (f->has_avx2 ? carom_transport_cpu_avx2 : carom_transport_cpu_baseline)(t, carom_lbm_useful_threads(f));
}

/* The halos get what their own ranks give them, which saves an exchange. */
static void queue_lift(carom_lbm *f, carom_transport t, int order, int number, bool is_before) {
    if (is_before) t.moments = f->moments[order % 2].data;
    t.cells.begin = 0;
    t.cells.end = t.cells.size[t.cells.dimensions - 1];
    t.cells.slot_begin = 0;
    t.cells.slot_end = f->sparse.count;
    t.occasion = (uint32_t)(2 * number + 1 + is_before);
    queue(f, &t);
}

void carom_scalars_lift(carom_lbm *f, const carom_lbm_step_args *step, bool is_before) {
    for (int k = 0; k < f->layout.scalars; k++)
        if (vector_length(f->def.scalars[k].buoyancy) > 0)
            queue_lift(f, transport_of(f, k, TRANSPORT_LIFT, step, buffer_at(&f->scalars[k], step->order)), step->order,
                       k, is_before);
    if (!f->def.acceleration_field) return;
    carom_transport t = transport_in(f, TRANSPORT_LIFT, step);
    t.pushes = f->maps.pushes.data;
    queue_lift(f, t, step->order, MAX_SCALARS, is_before);
}

static void share_pass(carom_lbm *f, const carom_transport *t) {
    carom_lbm_refresh_cells(f, t->to, sizeof *t->to);
    if (!t->is_shared) return;
    carom_scalar_account account;
    carom_download(f->device, &account, t->field.account, sizeof account, NULL);
    uint64_t sums[] = {account.gain, account.room};
    carom_allreduce_sum_int(f->device->ranks, sums, COUNT_OF(sums), NULL);
    account.gain = sums[0];
    account.room = sums[1];
    settle_account(t, &account);
    carom_copy(f->device, t->field.account, &account, sizeof account);
    carom_device_wait(f->device, NULL);
}

void carom_scalars_pass(carom_lbm *f, const carom_lbm_step_args *step) {
    int passes = 0;
    for (int k = 0; k < grid_solutes(&f->layout); k++)
        passes = f->scalars[k].passes > passes ? f->scalars[k].passes : passes;
    carom_lbm_queue_maps(f, MAPS_OF_WALLS, step->order, step->order, 0);
    for (int pass = 0; pass < passes; pass++) {
        carom_lbm_queue_maps(f, MAPS_OF_SOURCES, step->order, step->order, pass);
        for (int k = 0; k < grid_solutes(&f->layout); k++) {
            if (pass >= f->scalars[k].passes) continue;
            const int buffer = (buffer_at(&f->scalars[k], step->order) + pass) % 2;
            const carom_transport t = transport_of(f, k, TRANSPORT_PASS, step, buffer);
            queue(f, &t);
            if (f->device->ranks) share_pass(f, &t);
        }
    }
}

/* In which the fluxes are counted. It is 0 if the scalar has one value everywhere. */
static carom_status find_span(carom_lbm *f, int scalar, const carom_transport *t, double *span, carom_error *err) {
    const carom_scalar *s = &f->scalars[scalar];
    *span = t->field.per_span > 0 ? s->high - s->low : 0;
    if (!f->def.scalars[scalar].is_unbounded) return CAROM_OK;
    carom_scalar_totals now;
    TRY(carom_lbm_total_scalar(f, scalar, &now, err));
    *span = fmax(fmax(fmax(-s->low, s->high), fmax(-now.low, now.high)), s->largest_flux * (double)t->per_flux);
    if (!(*span > 1e-30)) *span = 1;
    return CAROM_OK;
}

/* The cells' centres lie half a cell within an opening, where a flow that turns has already lost some of its rate. The
 * rest of the true rate carries the same mean value. */
static double flux_of(const int64_t sums[PASSED_SUMS], double unit, double span, double uncounted, double flow_rate) {
    const double missed = flow_rate - unit * (double)sums[PASSED_FLUID];
    const double mean = sums[CROSSED_FLUID] > 0 ? span * (double)sums[CROSSED_SCALAR] / (double)sums[CROSSED_FLUID] : 0;
    return unit * (double)sums[PASSED_SCALAR] * span + missed * mean + flow_rate * uncounted;
}

carom_status carom_scalars_fluxes(carom_lbm *f, const carom_lbm_step_args *step, double *loads, carom_error *err) {
    double *fluxes = loads + (size_t)f->wall_count * LOADS;
    for (int k = 0; k < f->layout.scalars; k++) {
        const carom_scalar *s = &f->scalars[k];
        carom_transport t = transport_of(f, k, TRANSPORT_FLUXES, step, buffer_at(s, f->step));
        double span;
        TRY(find_span(f, k, &t, &span, err));
        t.per_span = (real)(span > 0 ? 1 / span : 0);
        t.moments = f->moments[f->step % 2].data;
        carom_lbm_clear_loads(f);
        queue(f, &t);
        carom_array_copy(&f->host_loads, &f->loads);
        TRY(carom_device_wait(f->device, err));
        TRY(carom_allreduce_sum_int(f->device->ranks, f->host_loads.data, (size_t)f->wall_count * PASSED_SUMS, err));
        const double unit = grid_cell_volume(&f->layout) * s->passes / (f->def.dt * s->lead) / GAIN_COUNTS;
        /* A scalar with no span is not counted, and has its one value everywhere. */
        const double uncounted = s->offset + (span > 0 ? 0 : s->low);
        for (int wall = 0; wall < f->wall_count; wall++) {
            const int64_t *sums = (const int64_t *)f->host_loads.data + (size_t)wall * PASSED_SUMS;
            const bool is_open = surface_is_opening(f->def.surfaces[wall].kind);
            fluxes[wall * f->layout.scalars + k] =
                flux_of(sums, unit, span, uncounted, is_open ? loads[wall * LOADS + LOAD_FLOW] : 0);
        }
    }
    return CAROM_OK;
}

void carom_scalars_archive(carom_lbm *f, carom_archive *a) {
    for (int k = 0; k < f->layout.scalars; k++) {
        carom_scalar *s = &f->scalars[k];
        char name[64];
        double range[] = {s->offset, s->low, s->high};
        snprintf(name, sizeof name, "scalars.%d.range", k);
        ARCHIVE_SOME(a, name, range, COUNT_OF(range));
        s->offset = range[0];
        s->low = range[1];
        s->high = range[2];
        snprintf(name, sizeof name, "scalars.%d.cells", k);
        carom_lbm_archive_cells(f, a, name, ITEM_UINT32, &s->cells[buffer_at(s, f->step)], 1);
        snprintf(name, sizeof name, "scalars.%d.account", k);
        carom_archive_array(a, name, ITEM_UINT64, &s->account);
    }
}

void carom_scalars_destroy(carom_lbm *f) {
    for (carom_scalar *s = f->scalars; s < f->scalars + f->layout.scalars; s++) {
        carom_array *const arrays[] = {&s->cells[0],           &s->cells[1], &s->account, &s->faces,
                                       &s->face_diffusivities, &s->sources,  &s->earlier};
        for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    }
    carom_array_destroy(&f->barriers);
    carom_array_destroy(&f->beside);
}
