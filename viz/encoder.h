/* viz/encoder.h: writing pictures, each on a thread of its own, while the run goes on. */
#pragma once

#include "core/task.h"
#include "viz/ffmpeg.h"
#include "viz/gl/framebuffer.h"

#include <limits.h>

typedef struct {
    carom_task task;
    uint8_t *pixels;
    int size[2];
    bool has_alpha;
    char path[PATH_MAX];
    carom_video *video;
} carom_encoding;

enum { MAX_ENCODINGS = 8 };

/* A zeroed one is a valid start. */
typedef struct {
    carom_encoding encodings[MAX_ENCODINGS]; /* a ring */
    size_t count;                            /* of the pictures so far */
} carom_encoder;

/* Both read the picture, and fail if an earlier one could not be written. A PNG file appears whole, or not at all. */
carom_status carom_encoder_write_png(carom_encoder *encoder, const carom_picture *picture, const char *path,
                                     carom_error *err);
carom_status carom_encoder_add_to_video(carom_encoder *encoder, const carom_picture *picture, carom_video *video,
                                        carom_error *err);
/* Returns when all are written. */
carom_status carom_encoder_wait(carom_encoder *encoder, carom_error *err);
