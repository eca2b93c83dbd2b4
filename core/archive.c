#include "core/archive.h"

#include <stdlib.h>
#include <string.h>

enum { STAGED_BYTES = 1 << 26 };

size_t carom_item_bytes(carom_item_type type) {
    return type == ITEM_BYTE ? 1 : type == ITEM_INT32 || type == ITEM_UINT32 || type == ITEM_FLOAT ? 4 : 8;
}

void carom_archive_mind(carom_archive *a, carom_status status, const carom_error *err) {
    if (a->status == CAROM_OK && status != CAROM_OK) a->status = status, a->error = *err;
}

bool carom_archive_expect(carom_archive *a, bool holds, const char *what) {
    if (a->status == CAROM_OK && !holds)
        a->status = carom_fail(&a->error, CAROM_BAD_INPUT, "its %s is not what it should be", what);
    return a->status == CAROM_OK;
}

carom_status carom_archive_status(const carom_archive *a, carom_error *err) {
    return a->status == CAROM_OK ? CAROM_OK : carom_fail(err, a->status, "%s", a->error.message);
}

bool carom_archive_holds(carom_archive *a, const char *name, bool is_needed) {
    return a->is_loading ? a->status == CAROM_OK && a->has(a, name) : is_needed;
}

void carom_archive_values(carom_archive *a, const char *name, carom_item_type type, void *values, size_t count) {
    if (a->status == CAROM_OK) a->move(a, name, type, count, 0, count, values);
}

/* A part is some whole rows, or a stretch of the only one. */
static void move_part(carom_archive *a, const char *name, carom_item_type type, const carom_array *array, size_t first,
                      size_t bytes, void *staged) {
    carom_array part = *array;
    if (array->rows > 1)
        part.data = (char *)array->data + first / array->width * array->pitch, part.rows = bytes / array->width;
    else
        part.data = (char *)array->data + first, part.width = part.pitch = bytes;
    const carom_array on_host = {staged, part.width, part.rows, part.width, CAROM_HOST, array->device};
    const size_t size = carom_item_bytes(type);
    carom_error err;
    if (!a->is_loading)
        carom_array_copy(&on_host, &part), carom_archive_mind(a, carom_device_wait(array->device, &err), &err);
    if (a->status == CAROM_OK)
        a->move(a, name, type, array->width * array->rows / size, first / size, bytes / size, staged);
    if (a->is_loading)
        carom_array_copy(&part, &on_host), carom_archive_mind(a, carom_device_wait(array->device, &err), &err);
}

void carom_archive_array(carom_archive *a, const char *name, carom_item_type type, const carom_array *array) {
    const size_t total = array->width * array->rows;
    if (a->status != CAROM_OK || total == 0) return;
    const size_t most = array->rows > 1 ? (STAGED_BYTES / array->width + 1) * array->width : STAGED_BYTES;
    void *staged = malloc(total < most ? total : most);
    if (!staged) a->status = carom_out_of_memory(&a->error);
    for (size_t first = 0; first < total && a->status == CAROM_OK; first += most)
        move_part(a, name, type, array, first, total - first < most ? total - first : most, staged);
    free(staged);
}

void carom_archive_on_device(carom_archive *a, const char *name, carom_item_type type, carom_device *dev, void *values,
                             size_t bytes) {
    carom_archive_array(a, name, type, &(carom_array){values, bytes, 1, bytes, CAROM_DEVICE, dev});
}

void carom_archive_list(carom_archive *a, const char *name, carom_item_type type, void *items, size_t *count,
                        size_t *capacity, size_t item_bytes) {
    const size_t each = item_bytes / carom_item_bytes(type);
    void *values;
    memcpy((void *)&values, items, sizeof values);
    if (a->is_loading && a->status == CAROM_OK) {
        free(values);
        *count = *capacity = a->length_of(a, name) / each;
        values = calloc(*count + 1, item_bytes);
        memcpy(items, (const void *)&values, sizeof values);
        if (!values) *count = *capacity = 0, a->status = carom_out_of_memory(&a->error);
    }
    carom_archive_values(a, name, type, values, *count * each);
}
