/* Sketching the fluid's fields. */
#include "lattice/lbm.h"

/* A part has at least so many cells, so that storing its sums costs little. */
enum { MIN_IN_PART = 32 * SKETCH_BUCKETS, ALL_SUMS = SKETCH_BUCKETS * SKETCH_SUMS };

static void queue(carom_lbm *f, const carom_sketching *sketching) {
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_sketch_gpu(f->device, *sketching);
        return;
    }
#endif
    carom_sketch_cpu(sketching, f->device->threads);
}

static carom_status add_up(carom_lbm *f, carom_scalar_field scalar, double span,
                           double sums[SKETCH_BUCKETS][SKETCH_SUMS], carom_error *err) {
    const size_t first = grid_own_start(&f->layout), cells = grid_own_cells(&f->layout);
    const size_t useful = cells / MIN_IN_PART + 1, parts = useful < SKETCH_PARTS ? useful : SKETCH_PARTS;
    TRY(carom_array_reserve(f->device, (parts + 1) * sizeof(double[ALL_SUMS]), &f->sketching, err));
    const carom_sketching sketching = {.cells = f->cells,
                                       .moments = f->moments[f->step % 2].data,
                                       .acceleration = fluid_last_kick(f),
                                       .scalar = scalar,
                                       .span = span,
                                       .first = first,
                                       .end = first + cells,
                                       .first_held = grid_held_index(&f->layout, first),
                                       .parts = (int)parts,
                                       .partials = (double *)f->sketching.data + ALL_SUMS,
                                       .sums = f->sketching.data};
    queue(f, &sketching);
    TRY(carom_download(f->device, sums, sketching.sums, sizeof(double[ALL_SUMS]), err));
    return carom_allreduce_sum(f->device->ranks, (double *)sums, ALL_SUMS, err);
}

static double mean_over_cells(const carom_lbm *f, double sums[SKETCH_BUCKETS][SKETCH_SUMS], int sum) {
    double total = 0;
    for (int bucket = 0; bucket < SKETCH_BUCKETS; bucket++) total += sums[bucket][sum];
    return total / (double)f->fluid_cells;
}

static void take_field(const carom_lbm *f, double sums[SKETCH_BUCKETS][SKETCH_SUMS], double unit,
                       carom_sketch *sketch) {
    const double scale = unit / sqrt((double)f->fluid_cells);
    for (int bucket = 0; bucket < SKETCH_BUCKETS; bucket++)
        sketch->buckets[bucket] = scale * sums[bucket][SKETCHED_FIELD];
    sketch->mean = 0;
    sketch->size = unit * sqrt(mean_over_cells(f, sums, SUMMED_FIELD_SQUARES));
}

carom_status carom_lbm_sketch(carom_lbm *f, carom_sketch *velocity, carom_sketch *pressure, carom_error *err) {
    double sums[SKETCH_BUCKETS][SKETCH_SUMS];
    TRY(add_up(f, (carom_scalar_field){0}, 0, sums, err));
    take_field(f, sums, fluid_velocity_unit(f), velocity);
    const double mean = mean_over_cells(f, sums, SUMMED_DENSITY);
    const double squares = mean_over_cells(f, sums, SUMMED_DENSITY_SQUARES);
    const double scale = fluid_pressure_unit(f) / sqrt((double)f->fluid_cells);
    for (int bucket = 0; bucket < SKETCH_BUCKETS; bucket++)
        pressure->buckets[bucket] = scale * (sums[bucket][SKETCHED_DENSITY] - mean * sums[bucket][SKETCHED_SIGNS]);
    pressure->mean = fluid_pressure_unit(f) * mean;
    pressure->size = fluid_pressure_unit(f) * sqrt(fmax(0, squares - mean * mean));
    /* Each step passes the rounding of any moment to the others, and only viscosity takes it away again. */
    const double largest = sqrt(squares + mean_over_cells(f, sums, SUMMED_FIELD_SQUARES));
    const double rounding = f->layout.is_half ? 1 : (double)REAL_EPSILON * largest;
    const double noise = rounding * fmax(4, 2 / sqrt((fluid_relaxation_time(&f->layout, &f->def) - 0.5) / 3));
    velocity->noise = noise * fluid_velocity_unit(f);
    pressure->noise = noise * fluid_pressure_unit(f);
    return CAROM_OK;
}

carom_status carom_lbm_sketch_scalar(carom_lbm *f, int scalar, carom_sketch *sketch, carom_error *err) {
    double sums[SKETCH_BUCKETS][SKETCH_SUMS];
    const carom_scalar_field field = carom_lbm_scalar(f, scalar);
    double span = f->scalars[scalar].high - f->scalars[scalar].low;
    if (f->def.scalars[scalar].is_unbounded) {
        carom_scalar_totals now;
        TRY(carom_lbm_total_scalar(f, scalar, &now, err));
        span = fmax(f->scalars[scalar].high, now.high) - fmin(f->scalars[scalar].low, now.low);
    }
    TRY(add_up(f, field, span, sums, err));
    take_field(f, sums, 1, sketch);
    /* One that is washed out loses the same share of itself for ever. */
    sketch->size = fmax(sketch->size, (double)FLT_EPSILON * span);
    sketch->noise = 4 * (double)REAL_EPSILON * sketch->size;
    return CAROM_OK;
}
