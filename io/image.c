#include "io/image.h"

#include "io/npy.h"
#include "io/png.h"
#include "io/tiff.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ALONG = 1000000, SIGNATURE_BYTES = 4 };
static const double MAX_VOXELS = 2e10;

typedef struct {
    const char *name;
    char signature[SIGNATURE_BYTES + 1];
    carom_status (*read)(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor, carom_error *err);
} image_format;

/* Those with a plus are BigTIFF. */
static const image_format FORMATS[] = {
    {"a TIFF", "II*\0", carom_tiff_read},        {"a TIFF", "MM\0*", carom_tiff_read},
    {"a TIFF", "II+\0", carom_tiff_read},        {"a TIFF", "MM\0+", carom_tiff_read},
    {"a PNG", "\x89PNG", carom_png_read_levels}, {"an NPY", "\x93NUM", carom_npy_read}};

/* Or NULL. It leaves the stream where it is. */
static const image_format *format_of(FILE *stream) {
    char start[SIGNATURE_BYTES];
    if (pread(fileno(stream), start, sizeof start, 0) != sizeof start) return NULL;
    for (size_t k = 0; k < COUNT_OF(FORMATS); k++)
        if (memcmp(start, FORMATS[k].signature, sizeof start) == 0) return &FORMATS[k];
    return NULL;
}

static double voxels_in(const carom_tensor *image) {
    double count = 1;
    for (int axis = 0; axis < image->axes; axis++) count *= (double)image->shape[axis];
    return count;
}

carom_status carom_image_check_size(const char *path, const carom_tensor *image, carom_error *err) {
    bool fits = voxels_in(image) >= 1 && voxels_in(image) <= MAX_VOXELS;
    for (int axis = 0; axis < image->axes; axis++) fits &= image->shape[axis] >= 1 && image->shape[axis] <= MAX_ALONG;
    if (fits) return CAROM_OK;
    char shape[SHAPE_TEXT];
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s has the shape %s; give it from 1 to %d voxels along each axis, and at most %g in all", path,
                      carom_tensor_shape_text(image, shape), MAX_ALONG, MAX_VOXELS);
}

carom_status carom_image_allocate(const char *path, carom_arena *arena, carom_tensor *image, carom_error *err) {
    TRY(carom_image_check_size(path, image, err));
    image->data = carom_arena_take(arena, carom_tensor_pack(image), 1);
    return image->data ? CAROM_OK : carom_out_of_memory(err);
}

void carom_image_swap_bytes(const carom_tensor *image) {
    const size_t bytes = carom_number_formats[image->type].bytes;
    uint8_t *number = image->data;
    for (size_t left = carom_tensor_count(image); left > 0; left--, number += bytes)
        for (size_t k = 0; k < bytes / 2; k++) {
            const uint8_t low = number[k];
            number[k] = number[bytes - 1 - k];
            number[bytes - 1 - k] = low;
        }
}

carom_status carom_image_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *image,
                              carom_error *err) {
    const image_format *format = format_of(stream);
    if (format) return format->read(stream, path, arena, image, err);
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "%s is not a TIFF, PNG or NPY file; save it as one, or if it is raw, give its `shape` and `dtype`", path);
}

carom_status carom_image_read_raw(FILE *stream, const char *path, bool is_big_endian, carom_arena *arena,
                                  carom_tensor *image, carom_error *err) {
    const size_t bytes = carom_number_formats[image->type].bytes;
    struct stat file;
    const double size = fstat(fileno(stream), &file) == 0 ? (double)file.st_size : 0;
    const double promised = voxels_in(image) * (double)bytes;
    const image_format *format = size == promised ? NULL : format_of(stream);
    if (format)
        return carom_fail(err, CAROM_BAD_INPUT, "%s is %s file, and not raw; remove `shape` and `dtype`", path,
                          format->name);
    char shape[SHAPE_TEXT];
    if (size != promised)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "%s has %.0f bytes, and a shape of %s with %zu for each voxel needs %.0f; correct `shape` or "
                          "`dtype`, or %s",
                          path, size, carom_tensor_shape_text(image, shape), bytes, promised,
                          size < promised ? "copy it again if it is cut off" : "remove its header if it has one");
    TRY(carom_image_allocate(path, arena, image, err));
    if (fread(image->data, bytes, carom_tensor_count(image), stream) != carom_tensor_count(image))
        return carom_fail(err, CAROM_BAD_INPUT, "cannot read %s to its end; copy it again", path);
    if (is_big_endian) carom_image_swap_bytes(image);
    return CAROM_OK;
}
