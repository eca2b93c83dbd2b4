#include "core/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FORMAT(name, type, letter) [name] = {.bytes = sizeof(type), .kind = (letter)},
const carom_number_format carom_number_formats[NUMBER_TYPES] = {CAROM_NUMBER_TYPES(FORMAT)};

static bool has_known_layout(const carom_tensor *tensor) {
    return (unsigned)tensor->type < NUMBER_TYPES && (unsigned)tensor->axes <= CAROM_MAX_AXES;
}

size_t carom_tensor_count(const carom_tensor *tensor) {
    size_t count = 1;
    for (int axis = 0; axis < tensor->axes; axis++) count *= (size_t)tensor->shape[axis];
    return count;
}

size_t carom_tensor_pack(carom_tensor *tensor) {
    if (!tensor || !has_known_layout(tensor)) return 0;
    size_t stride = 1;
    for (int axis = tensor->axes - 1; axis >= 0; axis--) {
        tensor->strides[axis] = (int64_t)stride;
        stride *= (size_t)tensor->shape[axis];
    }
    return stride * carom_number_formats[tensor->type].bytes;
}

bool carom_tensor_is_packed(const carom_tensor *tensor) {
    carom_tensor packed = *tensor;
    if (carom_tensor_pack(&packed) == 0) return true;
    for (int axis = 0; axis < tensor->axes; axis++)
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != packed.strides[axis]) return false;
    return true;
}

carom_tensor carom_tensor_of(carom_number_type type, int axes, const int64_t *shape) {
    carom_tensor tensor = {.type = type, .axes = axes};
    for (int axis = 0; axis < axes; axis++) tensor.shape[axis] = shape[axis];
    carom_tensor_pack(&tensor);
    return tensor;
}

const char *carom_tensor_shape_text(const carom_tensor *tensor, char text[SHAPE_TEXT]) {
    int length = snprintf(text, SHAPE_TEXT, "(");
    for (int axis = 0; axis < tensor->axes; axis++)
        length +=
            snprintf(text + length, (size_t)(SHAPE_TEXT - length), "%s%" PRId64, axis ? ", " : "", tensor->shape[axis]);
    snprintf(text + length, (size_t)(SHAPE_TEXT - length), tensor->axes == 1 ? ",)" : ")");
    return text;
}

carom_status carom_tensor_check(const carom_device *dev, const carom_tensor *tensor, const carom_tensor *like,
                                const char *name, carom_error *err) {
    bool is_sound = has_known_layout(tensor);
    for (int axis = 0; is_sound && axis < tensor->axes; axis++) is_sound = tensor->shape[axis] >= 0;
    if (!is_sound || (!tensor->data && carom_tensor_count(tensor) > 0))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "the tensor for '%.80s' is malformed; give it data, a type, and up to %d axes", name,
                          CAROM_MAX_AXES);
    if (tensor->is_on_gpu && !(dev && dev->is_gpu))
        return carom_fail(err, CAROM_BAD_INPUT, "the array for '%.80s' is on a GPU; copy it to the host first", name);
    if (!like || (tensor->axes == like->axes &&
                  memcmp(tensor->shape, like->shape, (size_t)like->axes * sizeof *like->shape) == 0))
        return CAROM_OK;
    char given[SHAPE_TEXT], wanted[SHAPE_TEXT];
    return carom_fail(err, CAROM_BAD_INPUT, "the array for '%.80s' has the shape %s; give one of %s", name,
                      carom_tensor_shape_text(tensor, given), carom_tensor_shape_text(like, wanted));
}

void carom_tensor_convert(carom_device *dev, const carom_conversion *conversion) {
    enum { MIN_FOR_THREADS = 1 << 16 };
    carom_conversion c = *conversion;
    /* One axis spares a division for each number. */
    if (carom_tensor_is_packed(&c.from)) {
        c.from.axes = 1;
        c.from.strides[0] = 1;
    }
#ifdef CAROM_WITH_CUDA
    if (c.to.is_on_gpu) {
        carom_tensor_convert_gpu(dev, &c);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(dev->threads) if (c.count >= MIN_FOR_THREADS)
    for (size_t index = 0; index < c.count; index++) convert_number(&c, index);
}

carom_status carom_tensor_copy(carom_device *dev, const carom_tensor *to, const carom_tensor *from, carom_error *err) {
    carom_conversion c = {.to = *to, .from = *from, .count = carom_tensor_count(to)};
    const size_t bytes = carom_tensor_pack(&c.to);
    const bool is_alike = from->type == to->type && carom_tensor_is_packed(from);
    if (bytes == 0) return CAROM_OK;
    carom_array converted = {0};
    if (!is_alike && !from->is_on_gpu != !to->is_on_gpu) {
        TRY(carom_array_create(dev, from->is_on_gpu ? CAROM_DEVICE : CAROM_HOST, bytes, &converted, err));
        c.to.data = converted.data;
        c.to.is_on_gpu = from->is_on_gpu;
    }
    if (!is_alike) carom_tensor_convert(dev, &c);
    if (is_alike || converted.data) carom_copy(dev, to->data, is_alike ? from->data : converted.data, bytes);
    const carom_status status = carom_device_wait(dev, err);
    carom_array_destroy(&converted);
    return status;
}

carom_status carom_tensor_take(carom_device *dev, carom_conversion c, carom_tensor_intake *intake, carom_error *err) {
    c.count = carom_tensor_count(&c.to);
    c.to.is_on_gpu = dev->is_gpu;
    if (dev->is_gpu && !c.from.is_on_gpu) {
        const carom_tensor on_host = c.from;
        c.from = c.to;
        TRY(carom_array_reserve(dev, carom_tensor_pack(&c.from) + 1, &intake->staging, err));
        c.from.data = intake->staging.data;
        TRY(carom_tensor_copy(dev, &c.from, &on_host, err));
    }
    if (!intake->flag.data) TRY(carom_array_create(dev, CAROM_MAPPED, sizeof *c.has_excess, &intake->flag, err));
    c.has_excess = intake->flag.data;
    *c.has_excess = 0;
    carom_tensor_convert(dev, &c);
    TRY(carom_device_wait(dev, err));
    return *c.has_excess ? CAROM_BAD_INPUT : CAROM_OK;
}

void carom_tensor_intake_destroy(carom_tensor_intake *intake) {
    carom_array_destroy(&intake->staging);
    carom_array_destroy(&intake->flag);
}
