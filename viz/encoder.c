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
                       .format = PNG_FORMAT_RGB};
    return png_image_write_to_stdio(&image, stream, false, e->pixels, 0, NULL);
}

static void *encode(void *context) {
    carom_encoding *e = context;
    e->status = e->video ? carom_video_add(e->video, e->pixels, &e->error)
                         : carom_file_replace(e->path, print_png, e, &e->error);
    free(e->pixels);
    return NULL;
}

static carom_status finish(carom_encoding *e, carom_error *err) {
    if (!e->is_running) return CAROM_OK;
    pthread_join(e->thread, NULL);
    e->is_running = false;
    return e->status == CAROM_OK ? CAROM_OK : carom_fail(err, e->status, "%s", e->error.message);
}

static carom_status begin(carom_encoder *encoder, const carom_picture *picture, const char *path, carom_video *video,
                          carom_error *err) {
    carom_encoding *next = &encoder->encodings[encoder->count++ % MOST_ENCODINGS];
    /* What goes to one file must go in order. */
    for (carom_encoding *e = encoder->encodings; e < encoder->encodings + MOST_ENCODINGS; e++)
        if (e == next || (video ? e->video == video : strcmp(e->path, path) == 0)) TRY(finish(e, err));
    *next = (carom_encoding){
        .pixels = carom_picture_read(picture), .size = {picture->size[0], picture->size[1]}, .video = video};
    if (!next->pixels) return carom_out_of_memory(err);
    snprintf(next->path, sizeof next->path, "%s", path);
    next->is_running = pthread_create(&next->thread, NULL, encode, next) == 0;
    if (next->is_running) return CAROM_OK;
    free(next->pixels);
    return carom_fail(err, CAROM_RUN_FAILED, "cannot start a thread to write a picture; use fewer --threads");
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
    for (int k = 0; k < MOST_ENCODINGS; k++) {
        const carom_status own = finish(&encoder->encodings[k], status == CAROM_OK ? err : NULL);
        if (status == CAROM_OK) status = own;
    }
    return status;
}
