#include "analysis/accumulator.h"

#include "analysis/binning.h"
#include "analysis/moments.h"
#include "core/device/scan.h"

#include <stdlib.h>

static int sums_of(const carom_analysis_def *def) {
    if (def->kind == ANALYSIS_MSD) return def->removes_drift ? drift_sum(MSD_LAGS, 0) : MSD_LAGS;
    return def->bins * (def->kind == ANALYSIS_PROFILE ? BIN_SUMS : 1);
}

/* On the CPU each thread has a row to itself. */
static carom_tally rows_of(const carom_accumulator *a, int particles) {
    enum { GPU_ROWS = 256, GPU_SUMS = 1 << 17, PARTICLES_A_ROW = 256 };
    const int most = (int)fmin(GPU_ROWS, (double)particles / PARTICLES_A_ROW);
    const int length = (int)fmax(sums_of(&a->def) + ROW_COUNTS + 8, MSD_LAGS);
    int rows = 1;
    while (a->device->is_gpu ? rows < most && rows * length < GPU_SUMS : rows < a->device->threads) rows *= 2;
    return (carom_tally){.rows = a->rows.data, .row_mask = rows - 1, .row_length = length};
}

static carom_status prepare(carom_accumulator *a, carom_error *err) {
    const carom_tally rows = rows_of(a, INT32_MAX);
    TRY(carom_array_reserve(a->device, (size_t)(rows.row_mask + 1) * (size_t)rows.row_length * sizeof(int64_t),
                            &a->rows, err));
    TRY(carom_array_reserve(a->device, sizeof(int[MSD_LAGS]), &a->exponents, err));
    return carom_array_reserve(a->device, (size_t)(sums_of(&a->def) + 1) * sizeof(double), &a->totals, err);
}

static carom_status sample_pairs(carom_accumulator *a, carom_sampling *s, const carom_box *box, carom_error *err) {
    carom_device *dev = a->device;
    size_t count = (size_t)s->particles.count;
    const double width = carom_box_narrowest_period(box), fitting = floor(a->def.bins * width / (2 * a->def.high));
    if (a->def.may_shorten && 2 * a->def.high > width * (1 + 1e-9) && fitting >= 1) {
        s->def.bins = (int)fitting;
        s->def.high *= fitting / a->def.bins;
    }
    const double range = s->def.high;
    if (2 * range > width * (1 + 1e-9))
        return carom_fail(
            err, CAROM_RUN_FAILED,
            "the box has shrunk to a width of %g, under twice the `r_max` of an rdf; give it %g or less, or "
            "narrow it with `stage`",
            width, width / 2);
    TRY(carom_array_reserve(dev, 2 * count * sizeof *s->sites, &a->sites, err));
    TRY(carom_array_reserve(dev, 2 * count * sizeof(int), &a->roles, err));
    s->sites = a->sites.data;
    s->roles = a->roles.data;
    carom_sampling_run(dev, s, PASS_PLACE, s->particles.count);
    TRY(carom_accumulator_invite(a, s, box, err));
    count = (size_t)s->particles.count;
    s->grid = carom_grid_plan(box, range, range, s->particles.count);
    const int cells = s->grid.table_size + 1;
    TRY(carom_array_reserve(dev, 2 * count * sizeof(int), &a->sort, err));
    TRY(carom_array_reserve(dev, (size_t)cells * sizeof(int), &a->counts, err));
    TRY(carom_array_reserve(dev, (size_t)cells * sizeof(int), &a->starts, err));
    TRY(carom_array_reserve(dev, carom_scan_scratch_bytes(dev, cells), &a->scan_scratch, err));
    s->sort = (carom_sort){.counts = a->counts.data,
                           .starts = a->starts.data,
                           .bucket = a->sort.data,
                           .arrival = (int *)a->sort.data + count};
    double per[3];
    for (int k = 0; k < 3; k++) per[k] = 1 / ((box->periodic[k] ? 4 : 2) * (double)COORD_QUARTER * range);
    const dmatrix m = s->particles.pbc.from_edges;
    s->to_length = (dmatrix){m.xx * per[0], m.yy * per[1], m.zz * per[2], m.xy * per[1], m.xz * per[2], m.yz * per[2]};
    carom_sampling_run(dev, s, PASS_COUNT, s->particles.count);
    carom_scan(dev, s->sort.counts, s->sort.starts, cells, a->scan_scratch.data);
    carom_sampling_run(dev, s, PASS_SCATTER, s->particles.count);
    return CAROM_OK;
}

carom_status carom_accumulator_add(carom_accumulator *a, carom_sampling *s, int items, int sums, carom_error *err) {
    if (a->def.kind == ANALYSIS_PROFILE || a->def.kind == ANALYSIS_MSD) {
        carom_sampling_run(a->device, s, PASS_SURVEY, items);
        TRY(carom_accumulator_share_exponents(a, err));
    }
    carom_sampling_run(a->device, s, PASS_BIN, items);
    TRY(carom_accumulator_share_rows(a, s, err));
    carom_sampling_run(a->device, s, PASS_FOLD, sums);
    return CAROM_OK;
}

carom_status carom_accumulator_sample(carom_accumulator *a, const carom_particle_view *particle_view,
                                      const carom_box *box, double time, carom_error *err) {
    TRY(prepare(a, err));
    const int total = particle_view->cuts ? particle_view->packed.total : particle_view->count;
    carom_sampling s = {.def = a->def,
                        .particles = *particle_view,
                        .volume = carom_box_volume(box) * share_between_faces(particle_view->insets),
                        .rows = rows_of(a, total),
                        .sums = sums_of(&a->def),
                        .exponents = a->exponents.data,
                        .spare_bits = 61 - ilogb(total + 1.0),
                        .totals = a->totals.data};
    carom_sampling_run(a->device, &s, PASS_CLEAR, (s.rows.row_mask + 1) * s.rows.row_length);
    if (a->def.kind == ANALYSIS_MSD) return carom_msd_sample(a, &s, time, err);
    if (a->def.kind == ANALYSIS_RDF) TRY(sample_pairs(a, &s, box, err));
    TRY(carom_accumulator_add(a, &s, s.particles.count, s.sums + 1, err));
    a->samples++;
    const int axis = a->def.axis;
    const double low_face = box->origin[axis] + box->size[axis] * dvec_along(particle_view->low_insets, axis);
    a->position_sum[0] += low_face;
    a->position_sum[1] += low_face + box->size[axis] * (1 - dvec_along(particle_view->insets, axis));
    return CAROM_OK;
}

static carom_status add_members(carom_accumulator *a, const carom_member_set *set, const carom_member_view *members,
                                uint64_t *counts, double *totals, carom_error *err) {
    const carom_analysis_def *def = &a->def;
    const carom_binning binning = {.size = {def->bins, 1},
                                   .count = 1,
                                   .quantities = {def->of},
                                   .low = {def->low},
                                   .per_span = {1 / (def->high - def->low)},
                                   .matrix = {{1}},
                                   .value = -1};
    carom_moments sound;
    TRY(carom_bins_fill(a->device, binning, members, &a->counts, counts, err));
    TRY(carom_moments_find(a->device, set, members, 0, 1, &a->sites, &sound, err));
    for (int bin = 0; bin < def->bins; bin++) totals[bin] += (double)counts[bin];
    totals[def->bins] += sound.count;
    a->samples++;
    return carom_array_upload(a->device, &a->totals, totals, (size_t)(def->bins + 1) * sizeof *totals, err);
}

carom_status carom_accumulator_sample_members(carom_accumulator *a, const carom_member_set *set,
                                              const carom_member_view *members, carom_error *err) {
    TRY(prepare(a, err));
    double *totals;
    uint64_t *counts = calloc((size_t)a->def.bins, sizeof *counts);
    carom_status status = carom_accumulator_fetch(a, &totals, err);
    if (status == CAROM_OK)
        status = counts ? add_members(a, set, members, counts, totals, err) : carom_out_of_memory(err);
    free(counts);
    free(totals);
    return status;
}

carom_status carom_accumulator_fetch(carom_accumulator *a, double **totals, carom_error *err) {
    *totals = calloc((size_t)sums_of(&a->def) + 1, sizeof **totals);
    if (!*totals) return carom_out_of_memory(err);
    carom_copy(a->device, *totals, a->totals.data, a->totals.width);
    return carom_device_wait(a->device, err);
}

/* The temperature is that of the motion about the bin's mean velocity over all samples, which takes one particle's
 * degrees of freedom. */
static void print_profile_bin(FILE *stream, const carom_accumulator *a, const double *sums, int bin, int dimensions) {
    const double samples = (double)a->samples, *ends = a->position_sum, mass = sums[BIN_MASS] > 0 ? sums[BIN_MASS] : 1;
    const dvec flow = dvec_scale(dvec_from(sums + BIN_MOMENTUM), 1 / mass);
    const double twice_heat = fmax(0, sums[BIN_ENERGY] - mass * dvec_dot(flow, flow));
    fprintf(stream, "%.15g,%.15g,%.15g,%.15g,%.15g,%.15g\n",
            (ends[0] + (ends[1] - ends[0]) * (bin + 0.5) / a->def.bins) / samples, sums[BIN_DENSITY] / samples, flow.x,
            flow.y, flow.z, sums[IN_BIN] > 1 ? twice_heat / (dimensions * (sums[IN_BIN] - 1)) : 0);
}

void carom_accumulator_print(FILE *stream, const carom_accumulator *a, const double *totals, int dimensions) {
    static const char *const HEADINGS[] = {"r,g\n", "msd\n", "value,density\n",
                                           "position,density,velocity_x,velocity_y,velocity_z,temperature\n"};
    const carom_analysis_def *def = &a->def;
    if (def->kind == ANALYSIS_MSD) fputs(def->counts_steps ? "step," : "time,", stream);
    fputs(def->wavenumber > 0 ? "fs\n" : HEADINGS[def->kind], stream);
    if (def->kind == ANALYSIS_MSD) carom_msd_print(stream, a, totals);
    for (int bin = 0; bin < def->bins && def->kind != ANALYSIS_MSD && a->samples > 0; bin++) {
        const double width = (def->high - def->low) / def->bins, from = def->low + bin * width;
        const double shell =
            carom_ball_volume(dimensions, 2 * (from + width)) - carom_ball_volume(dimensions, 2 * from);
        if (def->kind == ANALYSIS_PROFILE)
            print_profile_bin(stream, a, totals + (size_t)bin * BIN_SUMS, bin, dimensions);
        else if (totals[bin] < HUGE_VAL)
            fprintf(stream, "%.15g,%.15g\n", from + width / 2,
                    totals[bin] / (fmax(1, totals[def->bins]) * (def->kind == ANALYSIS_RDF ? shell : width)));
    }
}

static void archive_positions(carom_accumulator *a, carom_archive *archive, const char *name, carom_array *array,
                              size_t slots) {
    carom_error err;
    if (!carom_archive_holds(archive, name, array->data)) return;
    if (archive->is_loading) {
        const size_t own = ranks_share(a->device->ranks, archive->length_of(archive, name) / (3 * slots));
        carom_archive_keep_error(archive, carom_array_reserve(a->device, own * slots * sizeof(dvec), array, &err),
                                 &err);
    }
    if (array->data) carom_archive_parts(archive, name, ITEM_DOUBLE, array, slots);
}

void carom_accumulator_archive(carom_accumulator *a, carom_archive *archive, const char *prefix) {
    char name[96];
    carom_error err;
#define NAMED(item) (snprintf(name, sizeof name, "%s.%s", prefix, item), name)
    carom_archive_keep_error(archive, prepare(a, &err), &err);
    carom_archive_array(archive, NAMED("totals"), ITEM_DOUBLE, &a->totals);
    ARCHIVE(archive, NAMED("samples"), a->samples);
    ARCHIVE_SOME(archive, NAMED("ends"), a->position_sum, 2);
    if (a->def.kind != ANALYSIS_MSD) return;
    ARCHIVE(archive, NAMED("chain"), a->chain);
    ARCHIVE(archive, NAMED("first_time"), a->first_time);
    if (carom_archive_holds(archive, NAMED("first_size"), true)) ARCHIVE_SOME(archive, name, a->first_size, 3);
    ARCHIVE_SOME(archive, NAMED("origins"), a->origins, MSD_LAGS);
    ARCHIVE_LIST(archive, NAMED("points"), ITEM_DOUBLE, a->points);
    archive_positions(a, archive, NAMED("first"), &a->first, 1);
    for (int level = 0; level < MSD_LEVELS; level++) {
        snprintf(name, sizeof name, "%s.levels.%d", prefix, level);
        archive_positions(a, archive, name, &a->levels[level], MSD_SLOTS);
    }
}

void carom_accumulator_destroy(carom_accumulator *a) {
    carom_array *arrays[] = {&a->rows,   &a->exponents, &a->totals,       &a->sites,   &a->roles, &a->sort,
                             &a->counts, &a->starts,    &a->scan_scratch, &a->present, &a->first};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    for (int level = 0; level < MSD_LEVELS; level++) carom_array_destroy(&a->levels[level]);
    free(a->points.items);
}

double carom_accumulator_bytes(const carom_analysis_def *def, double particles, double duration) {
    const double levels = def->period > 0 ? fmin(MSD_LEVELS, ceil(log2(fmax(2, duration / def->period)))) : 0;
    if (def->kind == ANALYSIS_MSD) return particles * sizeof(dvec) * (2 + MSD_SLOTS * levels);
    return def->kind == ANALYSIS_RDF ? particles * (sizeof(carom_pos_type[2]) + sizeof(int[12])) : 0;
}
