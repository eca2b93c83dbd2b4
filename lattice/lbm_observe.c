/* Filling, summing and reading the fluid's cells. */
#include "lattice/lbm.h"

static carom_sweep sweep_of(const carom_lbm *f, carom_sweep_job job) {
    return (carom_sweep){.job = job,
                         .cells = f->cells,
                         .moments = f->moments[f->step % 2].data,
                         .mixture = carom_lbm_mixture(f),
                         .unit = f->collision.unit,
                         .acceleration = fluid_last_kick(f),
                         .count = grid_own_cells(&f->layout),
                         .velocity = f->staging.data,
                         .pressure = (float *)f->staging.data + 3 * fluid_staged_cells(f),
                         .velocity_unit = fluid_velocity_unit(f),
                         .pressure_unit = fluid_pressure_unit(f),
                         .result = f->result.data,
                         .partials = f->partials.data};
}

static carom_sweep scalar_sweep_of(const carom_lbm *f, int scalar, carom_sweep_job job) {
    carom_sweep sweep = sweep_of(f, job);
    sweep.scalar = carom_lbm_scalar(f, scalar);
    sweep.scalar_number = scalar;
    sweep.has_conductors = f->def.scalars[scalar].wall_diffusivities;
    return sweep;
}

static void queue_sweep(carom_lbm *f, const carom_sweep *sweep) {
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_sweep_gpu(f->device, *sweep);
        return;
    }
#endif
    carom_sweep_cpu(sweep, f->device->threads);
}

static carom_status sum_cells(carom_lbm *f, const carom_sweep *sweep, carom_sweep_result *result, carom_error *err) {
    *(carom_sweep_result *)f->host_result.data = sweep_result_empty();
    carom_array_copy(&f->result, &f->host_result);
    queue_sweep(f, sweep);
    carom_array_copy(&f->host_result, &f->result);
    TRY(carom_device_wait(f->device, err));
    memcpy(result, f->host_result.data, sizeof *result);
    int64_t tops[] = {result->top_speed2, result->extremes[0], result->extremes[1]};
    TRY(carom_allreduce_sum(f->device->ranks, result->sums, SWEPT_SUMS, err));
    TRY(carom_allreduce_sum_int(f->device->ranks, &result->hash, 1, err));
    TRY(carom_allreduce_max_int(f->device->ranks, tops, COUNT_OF(tops), err));
    result->top_speed2 = (int)tops[0];
    for (int side = 0; side < 2; side++) result->extremes[side] = (int)tops[1 + side];
    return CAROM_OK;
}

/* Moves a sweep on to the next run of cells that the staging array holds. Returns false after the last. */
static bool stage_next(const carom_lbm *f, carom_sweep *sweep, size_t total) {
    sweep->first += sweep->count;
    sweep->count = total - sweep->first < fluid_staged_cells(f) ? total - sweep->first : fluid_staged_cells(f);
    return sweep->count > 0;
}

static carom_status fill_through(carom_lbm *f, carom_sweep_job job, const carom_array *given, carom_lbm_source source,
                                 void *context, carom_error *err) {
    carom_sweep sweep = sweep_of(f, job);
    for (sweep.count = 0; stage_next(f, &sweep, grid_own_cells(&f->layout));) {
        TRY(source(context, grid_own_start(&f->layout) + sweep.first, sweep.count, given->data,
                   (float *)given->data + 3 * fluid_staged_cells(f), err));
        carom_array_copy(&f->staging, given);
        queue_sweep(f, &sweep);
        TRY(carom_device_wait(f->device, err));
    }
    return CAROM_OK;
}

static carom_status give_cells(carom_lbm *f, carom_sweep_job job, carom_lbm_source source, void *context,
                               carom_error *err) {
    carom_array given;
    TRY(carom_array_create(f->device, CAROM_PINNED, f->staging.width, &given, err));
    const carom_status status = fill_through(f, job, &given, source, context, err);
    carom_array_destroy(&given);
    return status;
}

carom_status carom_lbm_fill(carom_lbm *f, carom_lbm_forcing driver, carom_lbm_source source, void *context,
                            carom_error *err) {
    TRY(driver.acceleration(driver.context, (double)f->step, f->acceleration, err));
    return give_cells(f, SWEEP_FILL, source, context, err);
}

carom_status carom_lbm_set(carom_lbm *f, bool is_velocity, carom_lbm_source source, void *context, carom_error *err) {
    /* What the links remember, and the loads of the last step, are of the flow that has gone. */
    f->linked_at = f->step;
    f->has_last_loads = f->has_equal_buffers = false;
    return give_cells(f, is_velocity ? SWEEP_SET_VELOCITY : SWEEP_SET_PRESSURE, source, context, err);
}

void carom_lbm_rescale(carom_lbm *f, carom_rescaling rescaling) {
    carom_sweep sweep = sweep_of(f, SWEEP_RESCALE);
    sweep.rescaling = rescaling;
    f->has_equal_buffers = false;
    queue_sweep(f, &sweep);
}

void carom_lbm_queue_extrapolation(carom_lbm *f, int scalar, void *earlier, double share) {
    carom_sweep sweep = scalar < 0 ? sweep_of(f, SWEEP_EXTRAPOLATE) : scalar_sweep_of(f, scalar, SWEEP_EXTRAPOLATE);
    sweep.earlier = earlier;
    sweep.share = (real)share;
    sweep.dither_key = (uint32_t)hash_mix(~(uint64_t)f->step);
    queue_sweep(f, &sweep);
}

void carom_lbm_stir(carom_lbm *f, carom_stir stir) {
    carom_sweep sweep = sweep_of(f, SWEEP_STIR);
    double first[3];
    f->has_equal_buffers = false;
    grid_point(&f->layout, 0, 0, 0, first);
    /* A rod that the cells do not resolve would make a thin fluid unstable. */
    sweep.stir = (carom_stir){.point = dvec_scale(dvec_sub(stir.point, dvec_from(first)), 1 / f->layout.spacing),
                              .axis = stir.axis,
                              .radius = fmax(6, stir.radius / f->layout.spacing),
                              .velocity = dvec_scale(stir.velocity, 1 / sweep.velocity_unit)};
    queue_sweep(f, &sweep);
}

carom_status carom_lbm_total(carom_lbm *f, carom_lbm_totals *totals, carom_error *err) {
    const carom_sweep sweep = sweep_of(f, SWEEP_TOTALS);
    carom_sweep_result result;
    TRY(sum_cells(f, &sweep, &result, err));
    const double mass = f->def.density * grid_cell_volume(&f->layout), unit = fluid_velocity_unit(f);
    TRY(carom_moving_walls_volume(f, &totals->cells, err));
    totals->mass = mass * (totals->cells + result.sums[SWEPT_DENSITY] * (double)f->collision.unit);
    totals->kinetic_energy = mass * unit * unit * result.sums[SWEPT_SQUARES] / 2;
    for (int k = 0; k < 3; k++) totals->momentum[k] = mass * unit * result.sums[SWEPT_MOMENTUM + k];
    totals->max_speed = unit * sqrt((double)float_of_bits((uint32_t)result.top_speed2));
    return CAROM_OK;
}

carom_status carom_lbm_total_scalar(carom_lbm *f, int scalar, carom_scalar_totals *totals, carom_error *err) {
    const carom_sweep sweep = scalar_sweep_of(f, scalar, SWEEP_HASH);
    carom_sweep_result result;
    TRY(sum_cells(f, &sweep, &result, err));
    double cells = result.sums[SWEPT_CELLS];
    if (f->moving.is_placed) TRY(carom_moving_walls_volume(f, &cells, err));
    *totals = (carom_scalar_totals){.amount = result.sums[SWEPT_SCALAR] * (cells / fmax(1, result.sums[SWEPT_CELLS])) *
                                              grid_cell_volume(&f->layout),
                                    .low = -(double)float_of_bits((uint32_t)ordered_bits(result.extremes[1])),
                                    .high = (double)float_of_bits((uint32_t)ordered_bits(result.extremes[0]))};
    return CAROM_OK;
}

carom_status carom_lbm_read(carom_lbm *f, const size_t *listed, size_t count, float *velocity, float *pressure,
                            carom_error *err) {
    carom_sweep sweep = sweep_of(f, SWEEP_READ);
    sweep.listed = listed;
    for (sweep.count = 0; stage_next(f, &sweep, count);) {
        queue_sweep(f, &sweep);
        carom_copy(f->device, velocity + 3 * sweep.first, sweep.velocity, sweep.count * sizeof(float[3]));
        carom_copy(f->device, pressure + sweep.first, sweep.pressure, sweep.count * sizeof(float));
    }
    for (int k = 0; k < f->layout.scalars; k++) {
        sweep = scalar_sweep_of(f, k, SWEEP_READ);
        sweep.listed = listed;
        for (sweep.count = 0; stage_next(f, &sweep, count);) {
            queue_sweep(f, &sweep);
            carom_copy(f->device, pressure + (size_t)(k + 1) * count + sweep.first, sweep.pressure,
                       sweep.count * sizeof(float));
        }
    }
    return carom_device_wait(f->device, err);
}

carom_status carom_lbm_hash(carom_lbm *f, uint64_t *hash, carom_error *err) {
    *hash = 0;
    for (int k = -1; k < f->layout.scalars; k++) {
        const carom_sweep sweep = k < 0 ? sweep_of(f, SWEEP_HASH) : scalar_sweep_of(f, k, SWEEP_HASH);
        carom_sweep_result result;
        TRY(sum_cells(f, &sweep, &result, err));
        *hash += result.hash;
    }
    return CAROM_OK;
}
