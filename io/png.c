#include "io/png.h"

#include "io/image.h"

#include <inttypes.h>
#include <png.h>

/* Of grey and alpha, from the bottom row. */
typedef struct {
    uint16_t *samples;
    bool is_deep; /* or else each sample is a byte */
} pixels;

static carom_status refuse_damage(const png_image *image, const char *path, carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT, "%s is cut off or damaged (%s); copy or save it again", path,
                      image->message);
}

static carom_status read_pixels(png_image *image, const char *path, carom_arena *arena, pixels *p, carom_error *err) {
    /* Each depth is read in its own encoding, which leaves the numbers as they are. */
    p->is_deep = image->format & PNG_FORMAT_FLAG_LINEAR;
    image->format = p->is_deep ? PNG_FORMAT_LINEAR_Y_ALPHA : PNG_FORMAT_GA;
    TRY_TAKE(arena, p->samples, (size_t)image->width * image->height * (p->is_deep ? 2 : 1), err);
    return png_image_finish_read(image, NULL, p->samples, -2 * (png_int_32)image->width, NULL)
               ? CAROM_OK
               : refuse_damage(image, path, err);
}

static double brightness_of(pixels p, size_t k) {
    const uint8_t *bytes = (const uint8_t *)p.samples + 2 * k;
    const double alpha = p.is_deep ? p.samples[2 * k + 1] / 65535.0 : bytes[1] / 255.0;
    return (p.is_deep ? p.samples[2 * k] / 65535.0 : alpha * bytes[0] / 255) + (1 - alpha);
}

static carom_status read_field(png_image *image, const char *path, carom_arena *arena, carom_tensor *tensor,
                               carom_error *err) {
    const int64_t width = tensor->shape[tensor->axes - 1], height = tensor->axes == 2 ? tensor->shape[0] : 1;
    if (tensor->axes > 2)
        return carom_fail(err, CAROM_BAD_INPUT, "%s is an image, and the grid has three dimensions; give an NPY file",
                          path);
    if (image->width != width || image->height != height)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "%s is %u by %u pixels, and the grid %" PRId64 " by %" PRId64
                          " cells; give it `cells: [%u, %u]`, or resize the image",
                          path, image->width, image->height, width, height, image->width, image->height);
    const size_t count = (size_t)(width * height);
    pixels p;
    double *values;
    TRY(read_pixels(image, path, arena, &p, err));
    TRY_TAKE(arena, values, count, err);
    for (size_t k = 0; k < count; k++) values[k] = brightness_of(p, k);
    *tensor = carom_tensor_of(CAROM_FLOAT64, tensor->axes, tensor->shape);
    tensor->data = values;
    return CAROM_OK;
}

carom_status carom_png_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor,
                            carom_error *err) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_stdio(&image, stream))
        return carom_fail(err, CAROM_BAD_INPUT, "%s is no PNG image (%s); save it as one", path, image.message);
    const carom_status status = read_field(&image, path, arena, tensor, err);
    png_image_free(&image);
    return status;
}

static carom_status read_levels(png_image *image, const char *path, carom_arena *arena, carom_tensor *tensor,
                                carom_error *err) {
    *tensor = carom_tensor_of(CAROM_UINT16, 2, (int64_t[]){image->height, image->width});
    pixels p;
    TRY(carom_image_allocate(path, arena, tensor, err));
    TRY(read_pixels(image, path, arena, &p, err));
    uint16_t *levels = tensor->data;
    for (size_t k = 0; k < (size_t)image->width * image->height; k++)
        levels[k] = (uint16_t)lrint(brightness_of(p, k) * (p.is_deep ? UINT16_MAX : UINT8_MAX));
    return CAROM_OK;
}

carom_status carom_png_read_levels(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor,
                                   carom_error *err) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_stdio(&image, stream)) return refuse_damage(&image, path, err);
    const carom_status status = read_levels(&image, path, arena, tensor, err);
    png_image_free(&image);
    return status;
}
