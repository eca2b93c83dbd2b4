#include "io/png.h"

#include <inttypes.h>
#include <png.h>

static carom_status read_pixels(png_image *image, const char *path, carom_arena *arena, carom_tensor *tensor,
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
    /* Each depth is read in its own encoding, which leaves the numbers as they are. */
    const bool is_deep = image->format & PNG_FORMAT_FLAG_LINEAR;
    const size_t count = (size_t)(width * height);
    image->format = is_deep ? PNG_FORMAT_LINEAR_Y_ALPHA : PNG_FORMAT_GA;
    uint16_t *pixels;
    double *values;
    TRY_TAKE(arena, pixels, count * (is_deep ? 2 : 1), err);
    TRY_TAKE(arena, values, count, err);
    if (!png_image_finish_read(image, NULL, pixels, -2 * (png_int_32)width, NULL))
        return carom_fail(err, CAROM_BAD_INPUT, "%s is damaged (%s); save it again", path, image->message);
    for (size_t k = 0; k < count; k++) {
        const uint8_t *bytes = (const uint8_t *)pixels + 2 * k;
        const double alpha = is_deep ? pixels[2 * k + 1] / 65535.0 : bytes[1] / 255.0;
        values[k] = (is_deep ? pixels[2 * k] / 65535.0 : alpha * bytes[0] / 255) + (1 - alpha);
    }
    *tensor = carom_tensor_of(CAROM_FLOAT64, tensor->axes, tensor->shape);
    tensor->data = values;
    return CAROM_OK;
}

carom_status carom_png_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor,
                            carom_error *err) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_stdio(&image, stream))
        return carom_fail(err, CAROM_BAD_INPUT, "%s is no PNG image (%s); save it as one", path, image.message);
    const carom_status status = read_pixels(&image, path, arena, tensor, err);
    png_image_free(&image);
    return status;
}
