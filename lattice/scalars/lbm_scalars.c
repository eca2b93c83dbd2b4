/* The scalars' memory and settings, and queueing their passes. */
#include "core/vector.h"
#include "lattice/lbm.h"

#include <stdio.h>
#include <stdlib.h>

static int buffer_at(const carom_scalar *s, int64_t step) { return (int)(step & s->passes & 1); }

static carom_scalar_field field_in(const carom_scalar *s, int buffer) {
    const double span = s->high - s->low;
    return (carom_scalar_field){.cells = s->cells[buffer].data,
                                .account = s->account.data,
                                .low = (real)s->low,
                                .high = (real)s->high,
                                .per_span = (real)(span > 1e-36 ? 1 / span : 0),
                                .offset = s->offset};
}

carom_scalar_field carom_lbm_scalar(const carom_lbm *f, int scalar) {
    return field_in(&f->scalars[scalar], buffer_at(&f->scalars[scalar], f->step));
}

carom_status carom_scalars_create(carom_lbm *f, carom_error *err) {
    for (carom_scalar *s = f->scalars; s < f->scalars + f->layout.scalars; s++) {
        for (int k = 0; k < 2; k++)
            TRY(carom_array_create(f->device, CAROM_DEVICE, grid_held_cells(&f->layout) * sizeof(carom_scalar_cell),
                                   &s->cells[k], err));
        TRY(carom_array_create(f->device, CAROM_DEVICE, sizeof(carom_scalar_account), &s->account, err));
        s->passes = 1;
        s->low = HUGE_VAL;
        s->high = -HUGE_VAL;
    }
    return CAROM_OK;
}

void carom_scalars_configure(carom_lbm *f) {
    for (int k = 0; k < f->layout.scalars; k++) {
        carom_scalar *s = &f->scalars[k];
        const int before = buffer_at(s, f->step);
        s->passes = (int)scalar_passes(&f->layout, f->def.dt, f->def.scalars[k].diffusivity);
        const carom_array present = s->cells[before], spare = s->cells[1 - before];
        s->cells[buffer_at(s, f->step)] = present;
        s->cells[1 - buffer_at(s, f->step)] = spare;
    }
}

static void widen(carom_scalar *s, real value) {
    s->low = fmin(s->low, value);
    s->high = fmax(s->high, value);
}

static carom_status fill(carom_lbm *f, int scalar, const carom_scalar_setting *setting, double *values,
                         carom_scalar_cell *cells, carom_error *err) {
    carom_scalar *s = &f->scalars[scalar];
    const size_t end = grid_own_start(&f->layout) + grid_own_cells(&f->layout);
    for (size_t first = grid_own_start(&f->layout); first < end; first += STAGED_CELLS) {
        const size_t count = end - first < STAGED_CELLS ? end - first : STAGED_CELLS;
        const size_t held = grid_held_index(&f->layout, first);
        TRY(setting->source.initial(setting->source.context, scalar, first, count, values, err));
        for (size_t k = 0; k < count; k++) {
            const bool is_solid = setting->voxels->kinds && setting->voxels->kinds[held + k] == CELL_SOLID;
            cells[k] = (carom_scalar_cell){.value = is_solid ? 0 : (real)(values[k] - s->offset), .trend = NO_TREND};
            if (!is_solid) widen(s, cells[k].value);
        }
        carom_copy(f->device, carom_lbm_scalar(f, scalar).cells + held, cells, count * sizeof *cells);
        TRY(carom_device_wait(f->device, err));
    }
    return carom_allreduce_minmax(f->device->ranks, &s->low, &s->high, err);
}

carom_status carom_lbm_set_scalar(carom_lbm *f, int scalar, const carom_scalar_setting *setting, carom_error *err) {
    double *values = malloc(STAGED_CELLS * sizeof *values);
    carom_scalar_cell *cells = malloc(STAGED_CELLS * sizeof *cells);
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
    for (int k = 0; k < f->layout.scalars; k++) {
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
    for (size_t k = 0; k < faces.count; k++)
        if (faces.items[k].conductance > 0) widen(s, faces.items[k].value);
    s->face_count = (int)faces.count;
    free(faces.items);
    return status == CAROM_OK ? carom_allreduce_minmax(f->device->ranks, &s->low, &s->high, err) : status;
}

carom_status carom_lbm_hold_scalars(carom_lbm *f, const carom_scalar_setting *setting, carom_error *err) {
    if (f->layout.scalars == 0 || f->wall_count == 0) return CAROM_OK;
    const size_t cells = grid_held_cells(&f->layout);
    uint16_t *barriers = calloc(cells, sizeof *barriers);
    if (!barriers) return carom_out_of_memory(err);
    carom_scalar_barriers(setting, barriers);
    const carom_status status = carom_array_upload(f->device, &f->barriers, barriers, cells * sizeof *barriers, err);
    free(barriers);
    TRY(status);
    carom_lbm_drop_graphs(f);
    for (int k = 0; k < f->layout.scalars; k++) TRY(hold(f, k, setting, err));
    return CAROM_OK;
}

static carom_transport transport_of(const carom_lbm *f, int scalar, carom_transport_job job,
                                    const carom_lbm_step_args *step, int buffer) {
    const carom_scalar *s = &f->scalars[scalar];
    const carom_scalar_def *def = &f->def.scalars[scalar];
    const double dx = f->layout.spacing, dt = f->def.dt;
    bool is_closed = true;
    for (int wall = 0; wall < f->wall_count && wall < 6; wall++)
        is_closed &= !surface_is_opening(f->def.surfaces[wall].kind);
    return (carom_transport){.job = job,
                             .cells = f->cells,
                             .moments = step->to,
                             .kick = &step->drive->acceleration,
                             .courant = (real)((double)f->collision.unit / s->passes),
                             .diffusivity = (real)(def->diffusivity * dt / (dx * dx * s->passes)),
                             .field = field_in(s, buffer),
                             .to = s->cells[1 - buffer].data,
                             .barriers = f->barriers.data,
                             .faces = s->faces.data,
                             .face_count = s->face_count,
                             .is_closed = is_closed,
                             .is_shared = is_closed && f->device->ranks,
                             .lift = vec3_from(def->buoyancy, dt / 2 / fluid_velocity_unit(f)),
                             .reference = (real)(def->reference - s->offset),
                             .dither_key = &step->drive->dither_key,
                             .passed = f->loads.data,
                             .halt = step->halt};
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

void carom_scalars_lift(carom_lbm *f, const carom_lbm_step_args *step, bool is_before) {
    for (int k = 0; k < f->layout.scalars; k++) {
        if (vector_length(f->def.scalars[k].buoyancy) == 0) continue;
        carom_transport t = transport_of(f, k, TRANSPORT_LIFT, step, buffer_at(&f->scalars[k], step->order));
        if (is_before) t.moments = f->moments[step->order % 2].data;
        /* The halos get what their own ranks give them, which saves an exchange. */
        t.cells.begin = 0;
        t.cells.end = t.cells.size[t.cells.dimensions - 1];
        t.occasion = (uint32_t)(2 * k + 1 + is_before);
        queue(f, &t);
    }
}

static void share_pass(carom_lbm *f, const carom_transport *t) {
    carom_halo_refresh(&f->halo, t->to, grid_layer_cells(&f->layout) * sizeof *t->to);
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
    for (int k = 0; k < f->layout.scalars; k++)
        for (int pass = 0; pass < f->scalars[k].passes; pass++) {
            const int buffer = (buffer_at(&f->scalars[k], step->order) + pass) % 2;
            const carom_transport t = transport_of(f, k, TRANSPORT_PASS, step, buffer);
            queue(f, &t);
            if (f->device->ranks) share_pass(f, &t);
        }
}

carom_status carom_scalars_fluxes(carom_lbm *f, const carom_lbm_step_args *step, double *fluxes, carom_error *err) {
    for (int k = 0; k < f->layout.scalars; k++) {
        const carom_scalar *s = &f->scalars[k];
        carom_transport t = transport_of(f, k, TRANSPORT_FLUXES, step, buffer_at(s, f->step));
        t.moments = f->moments[f->step % 2].data;
        carom_lbm_clear_loads(f);
        queue(f, &t);
        carom_array_copy(&f->host_loads, &f->loads);
        TRY(carom_device_wait(f->device, err));
        TRY(carom_allreduce_sum_int(f->device->ranks, f->host_loads.data, (size_t)f->wall_count * PASSED_SUMS, err));
        const double unit = grid_cell_volume(&f->layout) * s->passes / f->def.dt / GAIN_COUNTS;
        /* A scalar with no span is not counted, and has its one value everywhere. */
        const double uncounted = s->offset + (t.field.per_span > 0 ? 0 : s->low);
        for (int wall = 0; wall < f->wall_count; wall++) {
            const int64_t *sums = (const int64_t *)f->host_loads.data + (size_t)wall * PASSED_SUMS;
            fluxes[wall * f->layout.scalars + k] =
                unit * ((double)sums[PASSED_SCALAR] * (s->high - s->low) + (double)sums[PASSED_FLUID] * uncounted);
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
        const carom_array own = carom_lbm_own_part(f, &s->cells[buffer_at(s, f->step)]);
        carom_archive_parts(a, name, ITEM_UINT32, &own, 1);
        snprintf(name, sizeof name, "scalars.%d.account", k);
        carom_archive_array(a, name, ITEM_UINT64, &s->account);
    }
}

void carom_scalars_destroy(carom_lbm *f) {
    for (carom_scalar *s = f->scalars; s < f->scalars + f->layout.scalars; s++) {
        carom_array *const arrays[] = {&s->cells[0], &s->cells[1], &s->account, &s->faces};
        for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    }
    carom_array_destroy(&f->barriers);
}
