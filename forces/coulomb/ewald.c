#include "forces/coulomb/ewald.h"

#include "core/arena.h"
#include "core/device/simd.h"

#include <stdlib.h>

static carom_status review(carom_ewald *e, carom_charge_sample *sample, carom_ewald_request request, bool keeps_choice,
                           carom_coulomb_def *def, carom_error *err) {
    carom_charge_totals totals;
    TRY(carom_charges_total(sample, &totals, err));
    def->charge_unit = totals.largest > 0 ? exp2(ceil(log2(totals.largest * (1 + 1e-6)))) : 1;
    def->charged = totals.charged;
    if (totals.largest == 0 || coulomb_is_direct(&sample->box))
        e->choice = (carom_ewald_choice){0};
    else if (!keeps_choice)
        TRY(carom_ewald_choose(sample, &totals, request, &e->choice, err));
    def->alpha = e->choice.alpha;
    def->cutoff = e->choice.cutoff;
    return CAROM_OK;
}

carom_status carom_ewald_review(carom_ewald *e, carom_device *dev, const carom_particles *p, coord absorbed_tag,
                                const carom_box *box, carom_ewald_request request, bool keeps_choice,
                                carom_coulomb_def *def, carom_error *err) {
    const size_t count = p->charge ? (size_t)p->count : 0;
    TRY(carom_array_fit(dev, CAROM_PINNED, count * (sizeof *p->pos + sizeof *p->charge), &e->staging, err));
    carom_pos_type *pos = e->staging.data;
    double *charges = (double *)(pos + count);
    carom_copy(dev, pos, p->pos, count * sizeof *pos);
    TRY(carom_download(dev, charges, p->charge, count * sizeof *charges, err));
    carom_charge_sample sample = {
        .box = *box, .ranks = dev->ranks, .count = count, .pos = pos, .charges = charges, .absorbed_tag = absorbed_tag};
    return review(e, &sample, request, keeps_choice, def, err);
}

/* The square of the splines' transform, over the square of its sum over all aliases. This makes the energy's error
 * least (Ballenegger, Cerda and Holm, J. Chem. Theory Comput. 8, 936, 2012). The wave at the mesh's limit has no
 * direction. */
static double influence_of(int wave, int size, int order) {
    enum { ALIASES = 8 };
    if (wave == 0 || 2 * wave == size) return wave == 0;
    const double turns = (double)signed_wave(wave, size) / size;
    double aliases = 0;
    for (int k = -ALIASES; k <= ALIASES; k++) aliases += pow(turns / (turns + k), 2 * order);
    return pow(CAROM_PI * turns / sin(CAROM_PI * turns), 2 * order) / (aliases * aliases);
}

static carom_status upload_tables(carom_ewald *e, carom_device *dev, carom_error *err) {
    carom_mesh_job *m = &e->job;
    const size_t length = 2 * (size_t)m->size[0] + (size_t)m->size[1] + (size_t)m->size[2];
    real *tables = calloc(length, sizeof *tables), *at = tables;
    if (!tables) return carom_out_of_memory(err);
    for (int x = 0; x < m->size[0] / 2; x++) {
        *at++ = (real)cos(2 * CAROM_PI * x / m->size[0]);
        *at++ = (real)-sin(2 * CAROM_PI * x / m->size[0]);
    }
    for (int axis = 0; axis < 3; axis++)
        for (int wave = 0; wave < m->size[axis]; wave++) *at++ = (real)influence_of(wave, m->size[axis], m->order);
    const carom_status status = carom_array_upload(dev, &e->tables, tables, length * sizeof *tables, err);
    free(tables);
    TRY(status);
    m->twiddles = e->tables.data;
    m->influence[0] = (const real *)e->tables.data + m->size[0];
    for (int axis = 1; axis < 3; axis++) m->influence[axis] = m->influence[axis - 1] + m->size[axis - 1];
    return CAROM_OK;
}

/* A first transform makes the plan, which cannot be made while a graph is recorded. */
static carom_status make_mesh(carom_ewald *e, carom_device *dev, carom_error *err) {
    carom_mesh_job *m = &e->job;
    carom_fft_destroy(&e->fft);
    carom_array_destroy(&e->counts);
    carom_array_destroy(&e->values);
    carom_array_destroy(&e->tiles);
    TRY(carom_array_create(dev, CAROM_DEVICE, mesh_nodes(m) * sizeof *m->counts, &e->counts, err));
    TRY(carom_array_create(dev, CAROM_DEVICE, mesh_nodes(m) * sizeof *m->values, &e->values, err));
    const int size[3] = {m->size[0] / 2, m->size[1], m->size[2]};
    TRY(carom_fft_create(&e->fft, dev, 3, size, sizeof(real) == sizeof(double), err));
    TRY(carom_fft_run(&e->fft, FFT_ALL_AXES, false, e->values.data, err));
    return upload_tables(e, dev, err);
}

carom_status carom_ewald_fit_box(carom_ewald *e, carom_device *dev, const carom_box *box, double unit,
                                 double charge_unit, carom_error *err) {
    const carom_ewald_choice *c = &e->choice;
    carom_mesh_job *m = &e->job;
    bool is_new = m->order != (int)c->order;
    m->order = (int)c->order;
    m->dimensions = box->dimensions;
    m->to_length = carom_metric_of(box, unit).to_length;
    if (m->order == 0) return CAROM_OK;
    m->closed_axis = carom_box_closed_axis(box);
    double per[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool is_closed = axis == m->closed_axis;
        is_new |= m->size[axis] != (int)c->size[axis];
        m->size[axis] = (int)c->size[axis];
        m->nodes_per_coord[axis] =
            axis < box->dimensions ? c->size[axis] / (4 * (double)COORD_QUARTER) * (is_closed ? 2 / c->thickness : 1)
                                   : 0;
        per[axis] = is_closed ? unit / c->thickness : unit;
    }
    const dmatrix t = carom_periodic_box_of(box).to_edges;
    m->to_cell = (dmatrix){t.xx * per[0], t.yy * per[1], t.zz * per[2], t.xy * per[0], t.xz * per[0], t.yz * per[1]};
    m->counts_per_charge = (real)(c->counts_per_charge * charge_unit);
    if (is_new) TRY(make_mesh(e, dev, err));
    m->counts = e->counts.data;
    m->values = e->values.data;
    return CAROM_OK;
}

/* A bin that overflows is slower, and no less right. */
static carom_status fit_tiles(carom_ewald *e, carom_device *dev, size_t particles, carom_error *err) {
    enum { LEAST_CAPACITY = TILE_SIDE * TILE_SIDE * TILE_DEPTH / TILE_BINS };
    carom_mesh_job *m = &e->job;
    size_t bins = TILE_BINS;
    for (int axis = 0; axis < 3; axis++) {
        m->tiles[axis] = (m->size[axis] - 1) / (axis < 2 ? TILE_SIDE : TILE_DEPTH) + 1;
        bins *= (size_t)m->tiles[axis];
    }
    const size_t capacity = LEAST_CAPACITY + 2 * particles / bins;
    TRY(carom_array_reserve(dev, (1 + bins * (1 + capacity)) * sizeof(int), &e->tiles, err));
    m->has_overflow = e->tiles.data;
    m->bin_lengths = m->has_overflow + 1;
    m->bin_members = m->bin_lengths + bins;
    m->bin_capacity = (int)capacity;
    return CAROM_OK;
}

carom_status carom_ewald_fit_count(carom_ewald *e, carom_device *dev, const carom_particles *p, carom_error *err) {
    carom_mesh_job *m = &e->job;
    const size_t room = (size_t)particles_room(p), groups = room / CHUNK + MAX_WAVE_BLOCKS + (size_t)m->size[2];
    TRY(carom_array_reserve(dev, ((m->order > 0 ? room : (size_t)p->total) + 1) * sizeof *m->by_id, &e->sites, err));
    TRY(carom_array_reserve(dev, room * sizeof *m->loads, &e->loads, err));
    TRY(carom_array_reserve(dev, groups * sizeof(double[LONG_RANGE_TOTALS]), &e->partials, err));
    TRY(carom_array_reserve(dev, sizeof(double[LONG_RANGE_TOTALS]), &e->totals, err));
    if (dev->is_gpu && m->order > 0) TRY(fit_tiles(e, dev, room, err));
    m->by_id = e->sites.data;
    m->loads = e->loads.data;
    m->partials = e->partials.data;
    m->totals = e->totals.data;
    const size_t shared = m->order > 0 ? e->counts.width : e->sites.width;
    return dev->ranks ? carom_array_fit(dev, CAROM_PINNED, shared, &e->staging, err) : CAROM_OK;
}

static void run(carom_ewald *e, carom_device *dev, carom_mesh_pass pass) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) carom_mesh_run_gpu(dev, &e->job, pass);
#endif
    if (!dev->is_gpu) (carom_host_has_avx2() ? carom_mesh_run_avx2 : carom_mesh_run_baseline)(dev, &e->job, pass);
}

/* Ranks add words of 64 bits. Two signed counts make one, if the upper pays for the sign of the lower. */
static void carry_signs(int64_t *words, size_t count, int64_t sign) {
    for (size_t k = 0; k < count && sizeof(coord) < sizeof *words; k++)
        if ((uint64_t)words[k] >> 31 & 1) words[k] = (int64_t)((uint64_t)words[k] + ((uint64_t)sign << 32));
}

static void add_up_ranks(carom_ewald *e, carom_device *dev, void *coords, size_t bytes) {
    if (!dev->ranks) return;
    int64_t *words = e->staging.data;
    carom_download(dev, words, coords, bytes, NULL);
    carry_signs(words, bytes / sizeof *words, -1);
    carom_allreduce_sum_int(dev->ranks, words, bytes / sizeof *words, NULL);
    carry_signs(words, bytes / sizeof *words, 1);
    carom_download(dev, coords, words, bytes, NULL);
}

static void transform(carom_ewald *e, carom_device *dev, bool is_inverse) {
    if (carom_fft_run(&e->fft, FFT_ALL_AXES, is_inverse, e->job.values, NULL) != CAROM_OK && !dev->fault)
        dev->fault = "a Fourier transform failed";
}

void carom_ewald_sum(carom_ewald *e, carom_device *dev) {
    if (e->job.order == 0) {
        const size_t bytes = (size_t)e->job.particles.total * sizeof *e->job.by_id;
        if (dev->ranks) carom_clear(dev, e->job.by_id, bytes);
        run(e, dev, DIRECT_LIST);
        add_up_ranks(e, dev, e->job.by_id, bytes);
        run(e, dev, DIRECT_SUM);
        return;
    }
    run(e, dev, MESH_SPREAD);
    add_up_ranks(e, dev, e->job.counts, e->counts.width);
    run(e, dev, MESH_CONVERT);
    transform(e, dev, false);
    run(e, dev, MESH_CONVOLVE);
    transform(e, dev, true);
    run(e, dev, MESH_GATHER);
}

void carom_ewald_destroy(carom_ewald *e) {
    carom_array *const arrays[] = {&e->sites,  &e->loads,  &e->partials, &e->totals, &e->counts,
                                   &e->values, &e->tables, &e->tiles,    &e->staging};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    carom_fft_destroy(&e->fft);
}
