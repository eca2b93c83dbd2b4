/* core/tensor.h: reading and converting the tensors of carom.h, on the host or the device. */
#pragma once

#include "core/device/array.h"

/* Each carom_number_type, its type in C, and the letter by which NumPy knows its kind. */
#define CAROM_NUMBER_TYPES(X)      \
    X(CAROM_FLOAT64, double, 'f')  \
    X(CAROM_FLOAT32, float, 'f')   \
    X(CAROM_INT64, int64_t, 'i')   \
    X(CAROM_INT32, int32_t, 'i')   \
    X(CAROM_INT16, int16_t, 'i')   \
    X(CAROM_INT8, int8_t, 'i')     \
    X(CAROM_UINT64, uint64_t, 'u') \
    X(CAROM_UINT32, uint32_t, 'u') \
    X(CAROM_UINT16, uint16_t, 'u') \
    X(CAROM_UINT8, uint8_t, 'u')   \
    X(CAROM_BOOL, bool, 'b')

enum { NUMBER_TYPES = CAROM_BOOL + 1, SHAPE_TEXT = 128 };

typedef struct {
    size_t bytes;
    char kind;
} carom_number_format;

/* Both tensors lie on one side. */
typedef struct {
    carom_tensor to, from; /* the first is packed */
    size_t count;
    bool adds;
    double limit;
    int *has_excess; /* set if a result is NaN, or of a size above the limit; or NULL */
} carom_conversion;

/* Room for carom_tensor_take. A zeroed one is a valid start. */
typedef struct {
    carom_array staging, flag;
} carom_tensor_intake;

CAROM_BEGIN_C

extern const carom_number_format carom_number_formats[NUMBER_TYPES];

size_t carom_tensor_count(const carom_tensor *tensor);
bool carom_tensor_is_packed(const carom_tensor *tensor);
/* A packed one without data. `shape` has a length for each axis. */
carom_tensor carom_tensor_of(carom_number_type type, int axes, const int64_t *shape);
/* As Python prints one: "(100, 3)". */
const char *carom_tensor_shape_text(const carom_tensor *tensor, char text[SHAPE_TEXT]);
/* Refuses a caller's tensor that is malformed, that lies on a GPU which `dev` (it may be NULL) is not, or, unless
 * `like` is NULL, whose shape is not that one's. `name` is for the message. */
carom_status carom_tensor_check(const carom_device *dev, const carom_tensor *tensor, const carom_tensor *like,
                                const char *name, carom_error *err);
/* Queued on a GPU, if the tensors lie there. */
void carom_tensor_convert(carom_device *dev, const carom_conversion *conversion);
void carom_tensor_convert_gpu(carom_device *dev, const carom_conversion *conversion);
/* Into a packed one of the same shape, whatever their types and sides. It waits. */
carom_status carom_tensor_copy(carom_device *dev, const carom_tensor *to, const carom_tensor *from, carom_error *err);
/* A conversion into the device's memory, from either side, which is given only `to`, `from`, `adds` and `limit`. It
 * waits, and gives CAROM_BAD_INPUT without a message if a result is past the limit. */
carom_status carom_tensor_take(carom_device *dev, carom_conversion c, carom_tensor_intake *intake, carom_error *err);
void carom_tensor_intake_destroy(carom_tensor_intake *intake);

CAROM_END_C

/* `offset` is from its data, in numbers. */
CAROM_INLINE double tensor_load(const carom_tensor *tensor, int64_t offset) {
#define LOAD(name, type, kind) \
    case name: return (double)((const type *)tensor->data)[offset];
    switch (tensor->type) { CAROM_NUMBER_TYPES(LOAD) }
#undef LOAD
    return 0;
}

CAROM_INLINE void tensor_store(const carom_tensor *tensor, size_t offset, double value) {
#define STORE(name, type, kind) \
    case name: ((type *)tensor->data)[offset] = (type)value; break;
    switch (tensor->type) { CAROM_NUMBER_TYPES(STORE) }
#undef STORE
}

/* The number that would come at this index if the tensor were packed. */
CAROM_INLINE double tensor_value(const carom_tensor *tensor, size_t index) {
    int64_t offset = 0;
    for (int axis = tensor->axes - 1; axis > 0; axis--) {
        offset += (int64_t)(index % (size_t)tensor->shape[axis]) * tensor->strides[axis];
        index /= (size_t)tensor->shape[axis];
    }
    return tensor_load(tensor, tensor->axes > 0 ? offset + (int64_t)index * tensor->strides[0] : 0);
}

CAROM_INLINE void convert_number(const carom_conversion *c, size_t index) {
    const double value = tensor_value(&c->from, index) + (c->adds ? tensor_load(&c->to, (int64_t)index) : 0);
    if (c->has_excess && !(fabs(value) <= c->limit)) atomic_raise(c->has_excess, 1);
    tensor_store(&c->to, index, value);
}
