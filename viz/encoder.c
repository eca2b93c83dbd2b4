#include "viz/encoder.h"

#include "io/records.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

static bool print_png(FILE *stream, const void *content) {
    const carom_encoding *e = content;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)e->size[0],
                       .height = (png_uint_32)e->size[1],
                       .format = e->has_alpha ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB};
    return png_image_write_to_stdio(&image, stream, false, e->pixels, 0, NULL);
}

static carom_status encode(void *context, carom_error *err) {
    carom_encoding *e = context;
    const carom_status status =
        e->video ? carom_video_add(e->video, e->pixels, err) : carom_file_replace(e->path, print_png, e, err);
    free(e->pixels);
    return status;
}

/* A failure is told once, as the viewer goes on after a picture that it could not save. */
static carom_status finish(carom_encoding *e, carom_error *err) {
    const carom_status status = carom_task_wait(&e->task, err);
    e->task = (carom_task){0};
    return status;
}

static carom_status begin(carom_encoder *encoder, const carom_picture *picture, const char *path, carom_video *video,
                          carom_error *err) {
    carom_encoding *next = &encoder->encodings[encoder->count++ % MAX_ENCODINGS];
    /* What goes to one file must go in order, and a picture in tiles is too large to keep several of. */
    for (carom_encoding *e = encoder->encodings; e < encoder->encodings + MAX_ENCODINGS; e++)
        if (e == next || picture_is_tiled(picture) || (video ? e->video == video : strcmp(e->path, path) == 0))
            TRY(finish(e, err));
    *next = (carom_encoding){.pixels = carom_picture_read(picture),
                             .size = {picture->size[0], picture->size[1]},
                             .has_alpha = picture->has_alpha,
                             .video = video};
    if (!next->pixels) return carom_out_of_memory(err);
    snprintf(next->path, sizeof next->path, "%s", path);
    if (carom_task_start(&next->task, encode, next, "write a picture", err) == CAROM_OK) return CAROM_OK;
    free(next->pixels);
    return finish(next, err);
}

carom_status carom_encoder_write_png(carom_encoder *encoder, const carom_picture *picture, const char *path,
                                     carom_error *err) {
    return begin(encoder, picture, path, NULL, err);
}

carom_status carom_encoder_add_to_video(carom_encoder *encoder, const carom_picture *picture, carom_video *video,
                                        carom_error *err) {
    return begin(encoder, picture, "", video, err);
}

carom_status carom_encoder_wait(carom_encoder *encoder, carom_error *err) {
    carom_status status = CAROM_OK;
    for (int k = 0; k < MAX_ENCODINGS; k++) {
        const carom_status own = finish(&encoder->encodings[k], status == CAROM_OK ? err : NULL);
        if (status == CAROM_OK) status = own;
    }
    return status;
}
