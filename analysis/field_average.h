/* analysis/field_average.h: the time means of the fields in each cell, with their variances, and the covariances of the
 * velocity. They follow Welford's recurrence with weights, in double precision. Unlike sums of squares, that does not
 * cancel where a fluctuation is small beside its mean. */
#pragma once

#include "core/device/archive.h"
#include "engine/field_view.h"

/* A cell's values are the velocity along each axis, the pressure and the scalars; or the scalars alone. */
typedef struct {
    int axes, values; /* the first is 0 without a flow */
} carom_average_shape;

/* A zeroed one with these three members has no sample. */
typedef struct {
    carom_device *device;
    const carom_grid *grid;
    carom_average_shape shape;
    double duration;  /* for which its samples stand */
    carom_array rows; /* of each value's mean, each one's variance, and the covariances xy, yz and xz */
} carom_field_average;

/* Over the rank's own cells. */
typedef struct {
    carom_field_view view;
    carom_average_shape shape;
    size_t first, count; /* among the cells that are held */
    double *rows;
    double share; /* that the new sample has of the whole */
    float *frame; /* unless NULL, the pass fills this, and takes no sample */
} carom_average_pass;

enum { TENSOR_COMPONENTS = 6 };

CAROM_BEGIN_C

double carom_field_average_bytes(carom_average_shape shape, const carom_grid *grid);
/* Queues a sample that stands for some time, which only the first may leave 0. */
carom_status carom_field_average_sample(carom_field_average *average, const carom_field_view *view, double duration,
                                        carom_error *err);
/* Needs a sample, and leaves none. `frame` is memory that the device can write. It gets, for the rank's own cells, the
 * mean of each field in turn, then the RMS fluctuation of each, and for a flow the Reynolds stress in VTK's order: xx,
 * yy, zz, xy, yz, xz. A velocity has three components. Solids that do not conduct are left as they are. */
carom_status carom_field_average_take(carom_field_average *average, const carom_field_view *view, float *frame,
                                      carom_error *err);
void carom_field_average_archive(carom_field_average *average, carom_archive *archive, int output);
void carom_field_average_destroy(carom_field_average *average);
void carom_field_average_gpu(carom_device *dev, const carom_average_pass *pass);

CAROM_END_C

CAROM_INLINE int average_covariances(carom_average_shape shape) { return shape.axes * (shape.axes - 1) / 2; }

/* `own` counts the rank's cells. */
CAROM_INLINE double *average_entry(const carom_average_pass *p, int row, size_t own) {
    return p->rows + (size_t)row * p->count + own;
}

CAROM_INLINE void add_product(const carom_average_pass *p, int row, size_t own, double product) {
    double *moment = average_entry(p, row, own);
    *moment = (1 - p->share) * (*moment + p->share * product);
}

/* Returns how far it lay from the mean of the earlier samples. */
CAROM_INLINE double add_value(const carom_average_pass *p, int value, size_t own, double sample) {
    double *mean = average_entry(p, value, own);
    const double deviation = sample - *mean;
    *mean += p->share * deviation;
    add_product(p, p->shape.values + value, own, deviation * deviation);
    return deviation;
}

CAROM_INLINE void sample_cell(const carom_average_pass *p, carom_cell at, size_t own) {
    const carom_field_view *view = &p->view;
    const int axes = p->shape.axes, first_scalar = p->shape.values - view->scalar_count;
    for (int k = 0; k < view->scalar_count; k++) add_value(p, first_scalar + k, own, (double)field_scalar(view, k, at));
    if (axes == 0) return;
    const field_point point = field_at(view, at);
    double deviations[3] = {0, 0, 0};
    UNROLLED
    for (int k = 0; k < 3; k++)
        if (k < axes)
            deviations[k] = add_value(p, k, own, (double)vec3_along(point.velocity, k) * (double)view->velocity_unit);
    add_value(p, axes, own, (double)point.pressure * (double)view->pressure_unit);
    UNROLLED
    for (int k = 0; k < 3; k++)
        if (k < average_covariances(p->shape))
            add_product(p, 2 * p->shape.values + k, own, deviations[k] * deviations[(k + 1) % 3]);
}

CAROM_INLINE void report_cell(const carom_average_pass *p, size_t own) {
    const int axes = p->shape.axes, values = p->shape.values;
    float *field = p->frame;
    for (int order = 0; order < 2; order++) {
        for (int k = 0; k < values; k++) {
            const double moment = *average_entry(p, order * values + k, own);
            field[k < axes ? 3 * own + (size_t)k : own] = (float)(order == 0 ? moment : sqrt(moment));
            if (k + 1 >= axes) field += (k < axes ? 3 : 1) * p->count;
        }
    }
    for (int k = 0; k < axes; k++)
        field[TENSOR_COMPONENTS * own + (size_t)k] = (float)*average_entry(p, values + k, own);
    for (int k = 0; k < average_covariances(p->shape); k++)
        field[TENSOR_COMPONENTS * own + 3 + (size_t)k] = (float)*average_entry(p, 2 * values + k, own);
}

CAROM_INLINE void average_cell(const carom_average_pass *p, size_t own) {
    const carom_cell at = cell_at_index(p->view.cells.size, p->first + own);
    /* A solid that conducts has a slot in sparse storage, and scalars. */
    if (p->view.cells.slots ? cell_slot(&p->view.cells, at) == 0 : cell_kind(&p->view.cells, at) == CELL_SOLID) return;
    if (p->frame)
        report_cell(p, own);
    else
        sample_cell(p, at, own);
}
