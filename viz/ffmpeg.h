/* viz/ffmpeg.h: a video, encoded by the program ffmpeg as H.264. */
#pragma once

#include "core/error.h"

#include <stdio.h>
#include <sys/types.h>

/* A zeroed one is closed. */
typedef struct {
    pid_t process;
    int input;
    FILE *complaints;
    const char *path;
    size_t frame_bytes;
} carom_video;

/* Fails unless ffmpeg is there, and encodes a trial frame. */
carom_status carom_video_try(carom_error *err);
/* It borrows `path`. */
carom_status carom_video_open(carom_video *video, const char *path, const int size[2], double frame_rate,
                              carom_error *err);
/* Takes pixels as carom_picture_read gives them. After a failure the video is closed. */
carom_status carom_video_add(carom_video *video, const uint8_t *pixels, carom_error *err);
carom_status carom_video_close(carom_video *video, carom_error *err);
