/* The mean square displacement, by the order-n scheme (Frenkel and Smit, section 4.4.2). The lags are 1, 2, 3 and 4
 * periods, and then 3 and 4 times each power of two; the origins of those lie that power apart. */
#include "analysis/accumulator.h"

static int lag_at(int level, int apart) { return 2 * level + apart - 1; }

static double periods_of_lag(int lag) { return lag < 2 ? lag + 1 : ldexp(3 + lag % 2, lag / 2 - 1); }

static dvec *slot_of(const carom_accumulator *a, int level, int64_t entry) {
    return (dvec *)a->levels[level].data + (size_t)(entry % MSD_SLOTS) * (a->first.width / sizeof(dvec));
}

static carom_status sum_lags(carom_accumulator *a, carom_sampling *s, carom_error *err) {
    enum { BUSY_THREADS = 1 << 17 };
    s->ids = (int)(a->first.width / sizeof(dvec));
    s->stride = a->device->is_gpu && s->ids > BUSY_THREADS ? BUSY_THREADS : s->ids;
    return carom_accumulator_add(a, s, s->stride, s->lags, err);
}

static carom_status extend_chain(carom_accumulator *a, carom_sampling *s, carom_error *err) {
    const int64_t n = a->chain++;
    const size_t bytes = a->first.width;
    int levels = 0;
    for (; levels < MSD_LEVELS && n % ((int64_t)1 << levels) == 0; levels++) {
        const int64_t entry = n >> levels;
        if (entry == 1) {
            TRY(carom_array_reserve(a->device, MSD_SLOTS * bytes, &a->levels[levels], err));
            carom_copy(a->device, slot_of(a, levels, 0), a->first.data, bytes);
        }
        for (int apart = levels == 0 ? 1 : 3; apart <= MSD_SLOTS && apart <= entry; apart++) {
            s->lags = lag_at(levels, apart) + 1;
            s->origin[s->lags - 1] = slot_of(a, levels, entry - apart);
            a->origins[s->lags - 1]++;
        }
    }
    TRY(sum_lags(a, s, err));
    for (int level = 0; level < levels; level++)
        carom_copy(a->device, slot_of(a, level, n >> level), s->present, bytes);
    return CAROM_OK;
}

static carom_status add_point(carom_accumulator *a, carom_sampling *s, double time, carom_error *err) {
    carom_msd_point point = {.time = time - a->first_time, .msd = 0};
    s->lags = 1;
    s->origin[0] = a->first.data;
    carom_copy(a->device, s->totals, &point.msd, sizeof point.msd);
    TRY(sum_lags(a, s, err));
    carom_copy(a->device, &point.msd, s->totals, sizeof point.msd);
    TRY(carom_device_wait(a->device, err));
    return APPEND(a->points, point) ? CAROM_OK : carom_out_of_memory(err);
}

/* A box that changes carries each image with it, the further the more faces a particle has ever crossed. So positions
 * are kept as in the first box, and their differences are stretched and sheared to the present one. */
static void follow_box(carom_accumulator *a, carom_sampling *s) {
    const dmatrix edges = s->particles.pbc.from_edges;
    const dvec size = dvec_of(edges.xx, edges.yy, edges.zz);
    if (a->chain == 0) dvec_store(size, a->first_size);
    const dvec first = a->first_size[0] > 0 ? dvec_from(a->first_size) : size;
    s->stretch = dvec_of(size.x / first.x, size.y / first.y, size.z / first.z);
    s->shrink = dvec_of(first.x / size.x, first.y / size.y, first.z / size.z);
    /* A flip only renames the images, so the shear goes on through it. Stretching may change the lean by rounding. */
    const double lean = edges.xy / edges.xx + (double)s->particles.flips - a->def.first_lean;
    s->strain = fabs(lean) > 1e-12 ? lean * edges.xx / edges.yy : 0;
}

/* The samples at the start and at the end need not be on the schedule. Such a start gives way to the next sample, and
 * such an end is left out. */
carom_status carom_msd_sample(carom_accumulator *a, carom_sampling *s, double time, carom_error *err) {
    const double period = a->def.period, late = period > 0 ? (time - a->first_time) / period - (double)a->chain : 0;
    const bool is_on_time = fabs(late) < 1e-6 + 1e-14 * (period > 0 ? time / period : 0);
    if (!is_on_time && late < 0 && a->chain > 1) return CAROM_OK;
    const size_t count = (size_t)s->particles.count;
    const size_t bytes =
        (s->particles.cuts ? ranks_share(a->device->ranks, (size_t)s->particles.packed.total) : count) * sizeof(dvec);
    TRY(carom_array_reserve(a->device, count * sizeof(dvec), &a->present, err));
    s->present = a->present.data;
    follow_box(a, s);
    carom_sampling_run(a->device, s, PASS_PLACE, s->particles.count);
    TRY(carom_accumulator_slice(a, s, err));
    s->present = a->present.data;
    a->samples++;
    if (a->chain > 0 && is_on_time) return period > 0 ? extend_chain(a, s, err) : add_point(a, s, time, err);
    TRY(carom_array_reserve(a->device, bytes, &a->first, err));
    carom_copy(a->device, a->first.data, s->present, bytes);
    a->chain = 1;
    a->first_time = time;
    return CAROM_OK;
}

void carom_msd_print(FILE *stream, const carom_accumulator *a, const double *totals) {
    for (size_t k = 0; k < a->points.count; k++)
        fprintf(stream, "%.15g,%.15g\n", a->points.items[k].time, a->points.items[k].msd);
    for (int lag = 0; lag < MSD_LAGS; lag++)
        if (a->origins[lag] > 0)
            fprintf(stream, "%.15g,%.15g\n", periods_of_lag(lag) * a->def.period,
                    totals[lag] / (double)a->origins[lag]);
}
