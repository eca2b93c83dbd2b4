/* core/grid/stored_field.h: a field that lies in memory as plain numbers, or follows from those, with x running
 * fastest. It has all the cells that the rank holds. */
#pragma once

#include "core/tensor.h"

typedef enum {
    STORED_VALUE,
    STORED_DENSITY, /* of a complex number, whose imaginary part comes next; as is the phase */
    STORED_PHASE,
    STORED_COUNT, /* 64-bit integers, of which there may be several copies to add up */
    STORED_LOG_COUNT,
} carom_stored_form;

typedef struct {
    const void *data;
    carom_stored_form form;
    bool is_double;
    int stride, copies; /* the first in numbers, from one cell to the next */
    size_t copy_pitch;
    double unit; /* of a count */
} carom_stored_field;

/* Some cells of a field, into a packed tensor on its device. */
typedef struct {
    carom_stored_field field;
    const size_t *cells; /* on the device; or NULL for those from `first` on */
    size_t first, count;
    carom_tensor to;
} carom_stored_reading;

CAROM_BEGIN_C
void carom_stored_field_read(carom_device *dev, const carom_stored_reading *reading);
void carom_stored_field_read_gpu(carom_device *dev, const carom_stored_reading *reading);
CAROM_END_C

CAROM_INLINE double stored_number(const carom_stored_field *f, size_t index) {
    return f->is_double ? ((const double *)f->data)[index] : (double)((const float *)f->data)[index];
}

CAROM_SHARED double stored_value(const carom_stored_field *f, size_t cell) {
    if (f->form == STORED_COUNT || f->form == STORED_LOG_COUNT) {
        uint64_t count = 0;
        for (size_t k = 0; k < (size_t)f->copies; k++) count += ((const uint64_t *)f->data)[k * f->copy_pitch + cell];
        if (f->form == STORED_COUNT) return (double)count * f->unit;
        return count > 0 ? log10((double)count * f->unit) : (double)-FLT_MAX;
    }
    const double first = stored_number(f, cell * (size_t)f->stride);
    if (f->form == STORED_VALUE) return first;
    const double second = stored_number(f, cell * (size_t)f->stride + 1);
    return f->form == STORED_DENSITY ? first * first + second * second : atan2(second, first);
}

CAROM_INLINE void read_stored_cell(const carom_stored_reading *r, size_t k) {
    tensor_store(&r->to, k, stored_value(&r->field, r->cells ? r->cells[k] : r->first + k));
}
