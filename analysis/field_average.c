#include "analysis/field_average.h"

static size_t count_rows(carom_average_shape shape) {
    return 2 * (size_t)shape.values + (size_t)average_covariances(shape);
}

double carom_field_average_bytes(carom_average_shape shape, const carom_grid *grid) {
    return (double)(count_rows(shape) * grid_own_cells(grid) * sizeof(double));
}

static carom_status reserve_rows(carom_field_average *a, carom_error *err) {
    return carom_array_reserve(a->device, (size_t)carom_field_average_bytes(a->shape, a->grid), &a->rows, err);
}

static carom_average_pass pass_over(const carom_field_average *a, const carom_field_view *view) {
    return (carom_average_pass){.view = *view,
                                .shape = a->shape,
                                .first = grid_held_index(a->grid, grid_own_start(a->grid)),
                                .count = grid_own_cells(a->grid),
                                .rows = a->rows.data};
}

static void queue_pass(carom_device *dev, const carom_average_pass *pass) {
    enum { MIN_FOR_THREADS = 1 << 14 };
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) {
        carom_field_average_gpu(dev, pass);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (pass->count >= MIN_FOR_THREADS)
    for (size_t k = 0; k < pass->count; k++) average_cell(pass, k);
}

carom_status carom_field_average_sample(carom_field_average *a, const carom_field_view *view, double duration,
                                        carom_error *err) {
    TRY(reserve_rows(a, err));
    carom_average_pass pass = pass_over(a, view);
    pass.share = a->duration > 0 ? duration / (a->duration + duration) : 1;
    a->duration += duration;
    queue_pass(a->device, &pass);
    return CAROM_OK;
}

carom_status carom_field_average_take(carom_field_average *a, const carom_field_view *view, float *frame,
                                      carom_error *err) {
    carom_average_pass pass = pass_over(a, view);
    pass.frame = frame;
    queue_pass(a->device, &pass);
    TRY(carom_device_wait(a->device, err));
    carom_array_destroy(&a->rows);
    a->duration = 0;
    return CAROM_OK;
}

void carom_field_average_archive(carom_field_average *a, carom_archive *archive, int output) {
    char name[64];
    carom_error err;
    ARCHIVE(archive, carom_item_name(name, "outputs", output, "duration"), a->duration);
    if (a->duration == 0) return;
    carom_archive_keep_error(archive, reserve_rows(a, &err), &err);
    if (a->rows.data)
        carom_archive_parts(archive, carom_item_name(name, "outputs", output, "moments"), ITEM_DOUBLE, &a->rows,
                            count_rows(a->shape));
}

void carom_field_average_destroy(carom_field_average *a) { carom_array_destroy(&a->rows); }
