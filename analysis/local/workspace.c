#include "analysis/local/workspace.h"

#include "core/device/scan.h"

#include <stdlib.h>
#include <string.h>

/* Each rank has filled in its own particles, and left the others 0. */
static carom_status join_ranks(carom_device *dev, void *by_id, size_t bytes, carom_error *err) {
    void *words = malloc(bytes);
    if (!words) return carom_out_of_memory(err);
    carom_status status = carom_download(dev, words, by_id, bytes, err);
    if (status == CAROM_OK) status = carom_allreduce_sum_int(dev->ranks, words, bytes / sizeof(int64_t), err);
    if (status == CAROM_OK) {
        carom_copy(dev, by_id, words, bytes);
        status = carom_device_wait(dev, err);
    }
    free(words);
    return status;
}

static void set_unit(carom_workspace *w, double unit) {
    double per[3];
    for (int k = 0; k < 3; k++) per[k] = 1 / ((w->box.periodic[k] ? 4 : 2) * (double)COORD_QUARTER * unit);
    const dmatrix m = w->job.view.pbc.from_edges;
    w->job.unit = unit;
    w->job.to_length =
        (dmatrix){m.xx * per[0], m.yy * per[1], m.zz * per[2], m.xy * per[1], m.xz * per[2], m.yz * per[2]};
}

carom_status carom_workspace_gather(carom_workspace *w, carom_device *dev, const carom_particle_view *view,
                                    const carom_box *box, carom_error *err) {
    const int count = view->cuts ? view->packed.total : view->count;
    const size_t room = (size_t)count + 1;
    const size_t bytes = room * sizeof(carom_local_particle), load_bytes = view->loads ? room * sizeof *view->loads : 0;
    w->device = dev;
    w->box = *box;
    TRY(carom_array_fit(dev, CAROM_DEVICE, bytes, &w->particles, err));
    if (view->loads) TRY(carom_array_fit(dev, CAROM_DEVICE, load_bytes, &w->loads, err));
    w->job = (carom_local_job){.view = *view, .count = count, .particles = w->particles.data, .loads = w->loads.data};
    set_unit(w, 1);
    if (view->cuts) carom_clear(dev, w->particles.data, bytes);
    if (view->cuts && view->loads) carom_clear(dev, w->loads.data, load_bytes);
    carom_local_run(dev, &w->job, PASS_local_gather, view->count);
    if (!view->cuts) return CAROM_OK;
    TRY(join_ranks(dev, w->particles.data, bytes, err));
    return view->loads ? join_ranks(dev, w->loads.data, load_bytes, err) : CAROM_OK;
}

carom_status carom_workspace_list_present(const carom_workspace *w, carom_arena *arena, const uint32_t **ids,
                                          size_t *count, carom_error *err) {
    const size_t all = (size_t)w->job.count;
    carom_local_particle *particles;
    uint32_t *present;
    TRY_TAKE(arena, particles, all, err);
    TRY_TAKE(arena, present, all, err);
    TRY(carom_download(w->device, particles, w->job.particles, all * sizeof *particles, err));
    *ids = present;
    *count = 0;
    for (uint32_t id = 0; id < all; id++)
        if (particles[id].is_present) present[(*count)++] = id;
    return CAROM_OK;
}

carom_status carom_workspace_sort(carom_workspace *w, int type, double reach, carom_error *err) {
    carom_device *dev = w->device;
    carom_local_job *job = &w->job;
    const size_t room = (size_t)job->count + 1;
    set_unit(w, reach);
    job->type = type;
    job->grid = carom_grid_plan(&w->box, reach, reach, job->count);
    const int cells = job->grid.table_size + 1;
    TRY(carom_array_fit(dev, CAROM_DEVICE, (size_t)cells * sizeof(int), &w->counts, err));
    TRY(carom_array_fit(dev, CAROM_DEVICE, (size_t)cells * sizeof(int), &w->starts, err));
    TRY(carom_array_reserve(dev, carom_scan_scratch_bytes(dev, cells), &w->scan_scratch, err));
    TRY(carom_array_fit(dev, CAROM_DEVICE, room * sizeof(int[4]), &w->sort, err));
    TRY(carom_array_fit(dev, CAROM_DEVICE, room * sizeof *job->sites, &w->sites, err));
    TRY(carom_array_fit(dev, CAROM_DEVICE, room * sizeof *job->diameters, &w->diameters, err));
    job->sort = (carom_sort){.counts = w->counts.data,
                             .starts = w->starts.data,
                             .bucket = w->sort.data,
                             .arrival = (int *)w->sort.data + room,
                             .members = (uint32_t *)w->sort.data + 2 * room};
    job->ids = (uint32_t *)w->sort.data + 3 * room;
    job->sites = w->sites.data;
    job->diameters = w->diameters.data;
    carom_local_run(dev, job, PASS_local_count, job->count);
    carom_scan(dev, job->sort.counts, job->sort.starts, cells, w->scan_scratch.data);
    carom_local_run(dev, job, PASS_local_enter, job->count);
    carom_local_run(dev, job, PASS_local_scatter, job->count);
    return CAROM_OK;
}

carom_status carom_workspace_check_cutoff(const carom_workspace *w, double cutoff, carom_error *err) {
    const double width = carom_box_narrowest_period(&w->box);
    if (2 * cutoff <= width * (1 + 1e-9)) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED,
                      "the box has shrunk to a width of %g, under twice the `cutoff` of an output; give it %g or less, "
                      "or narrow it with `stage`",
                      width, width / 2);
}

static size_t words_in_rows(const carom_workspace *w) { return (size_t)(w->job.rows.row_mask + 1) * LOCAL_SUMS; }

/* On the CPU each thread has a row to itself. */
carom_status carom_workspace_clear_sums(carom_workspace *w, carom_error *err) {
    enum { GPU_ROWS = 128 };
    int rows = 1;
    while (rows < (w->device->is_gpu ? GPU_ROWS : w->device->threads)) rows *= 2;
    w->job.rows = (carom_tally){.row_mask = rows - 1, .row_length = LOCAL_SUMS};
    const size_t bytes = (words_in_rows(w) + 1) * sizeof(int64_t);
    TRY(carom_array_reserve(w->device, bytes, &w->rows, err));
    TRY(carom_array_fit(w->device, CAROM_PINNED, bytes, &w->fetched, err));
    w->job.rows.rows = w->rows.data;
    w->job.largest = (int *)(w->job.rows.rows + words_in_rows(w));
    carom_clear(w->device, w->rows.data, bytes);
    return CAROM_OK;
}

carom_status carom_workspace_fetch_sums(carom_workspace *w, int64_t sums[LOCAL_SUMS], int *largest, carom_error *err) {
    const size_t words = words_in_rows(w);
    int64_t *rows = w->fetched.data;
    TRY(carom_download(w->device, rows, w->rows.data, (words + 1) * sizeof *rows, err));
    memset(sums, 0, sizeof(int64_t[LOCAL_SUMS]));
    for (size_t k = 0; k < words; k++) sums[k % LOCAL_SUMS] += rows[k];
    memcpy(largest, rows + words, sizeof *largest);
    return CAROM_OK;
}

void carom_workspace_destroy(carom_workspace *w) {
    carom_array *arrays[] = {&w->particles, &w->loads,        &w->rows,    &w->fetched,    &w->counts,      &w->starts,
                             &w->sort,      &w->scan_scratch, &w->sites,   &w->diameters,  &w->order_table, &w->orders,
                             &w->parents,   &w->sizes,        &w->degrees, &w->size_counts};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}

double carom_workspace_bytes(double particles) {
    return particles * (sizeof(carom_local_particle) + sizeof(carom_pos_type) + sizeof(double[3]) + sizeof(int[16]));
}
