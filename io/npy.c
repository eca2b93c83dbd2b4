#include "io/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, LONGEST_HEADER = 4096 };

/* What follows a key of the header's dictionary, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_header(FILE *stream, char header[LONGEST_HEADER]) {
    unsigned char start[MAGIC_BYTES + 2];
    uint32_t length = 0;
    if (fread(start, sizeof start, 1, stream) != 1 || memcmp(start, MAGIC, MAGIC_BYTES) != 0) return false;
    return fread(&length, start[MAGIC_BYTES] == 1 ? 2 : 4, 1, stream) == 1 && length < LONGEST_HEADER &&
           fread(header, 1, length, stream) == length;
}

bool carom_npy_find_type(int kind, size_t bytes, carom_number_type *type) {
    for (int k = 0; k < NUMBER_TYPES; k++) {
        *type = (carom_number_type)k;
        if (carom_number_formats[k].kind == kind && carom_number_formats[k].bytes == bytes) return true;
    }
    return false;
}

/* A byte of a file may be any, and a bool may not. */
static bool parse_type(const char *description, carom_number_type *type) {
    if (!*description || !strchr("<|", *description) || !description[1]) return false;
    return carom_npy_find_type(description[1] == 'b' ? 'u' : description[1], strtoul(description + 2, NULL, 10), type);
}

static bool parse_shape(const char *at, carom_tensor *tensor) {
    if (*at++ != '(') return false;
    while (isdigit((unsigned char)*at) && tensor->axes < CAROM_MAX_AXES) {
        char *end;
        tensor->shape[tensor->axes++] = strtoll(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    return *at == ')';
}

carom_status carom_npy_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor,
                            carom_error *err) {
    char header[LONGEST_HEADER] = "";
    *tensor = (carom_tensor){0};
    if (!read_header(stream, header) || !parse_shape(value_of(header, "shape"), tensor))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "%s is not a whole NPY file of up to %d axes; write one array with numpy.save", path,
                          CAROM_MAX_AXES);
    if (!parse_type(value_of(header, "descr"), &tensor->type))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "%s holds other than little-endian integers or floats of 4 or 8 bytes; save it with "
                          ".astype(float)",
                          path);
    double promised = (double)carom_number_formats[tensor->type].bytes;
    for (int axis = 0; axis < tensor->axes; axis++) promised *= (double)tensor->shape[axis];
    struct stat file;
    const double left = fstat(fileno(stream), &file) == 0 ? (double)(file.st_size - ftello(stream)) : -1;
    if (left != promised)
        return carom_fail(err, CAROM_BAD_INPUT, "%s is %s, with %.0f bytes of data in place of %.0f; save it again",
                          path, left < promised ? "cut off" : "too long", left, promised);

    const size_t bytes = carom_tensor_pack(tensor);
    for (int axis = 0; axis < tensor->axes && bytes > 0 && *value_of(header, "fortran_order") == 'T'; axis++)
        tensor->strides[axis] = axis == 0 ? 1 : tensor->strides[axis - 1] * tensor->shape[axis - 1];
    tensor->data = carom_arena_take(arena, bytes + 1, 1);
    if (!tensor->data) return carom_out_of_memory(err);
    if (fread(tensor->data, 1, bytes, stream) == bytes) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "cannot read %s to its end; copy it again", path);
}

bool carom_npy_write(FILE *stream, const carom_tensor *tensor) {
    /* With what comes before it, the header ends at a multiple of 64 bytes. */
    enum { HEADER_BYTES = 256 - MAGIC_BYTES - 4 };
    const carom_number_format format = carom_number_formats[tensor->type];
    char shape[SHAPE_TEXT], header[HEADER_BYTES];
    snprintf(header, sizeof header, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': %s, }",
             format.bytes > 1 ? '<' : '|', format.kind, format.bytes, carom_tensor_shape_text(tensor, shape));
    const size_t count = carom_tensor_count(tensor);
    return fprintf(stream, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1, header) > 0 &&
           (count == 0 || fwrite(tensor->data, format.bytes, count, stream) == count);
}
