/* viz/ffmpeg.h: a video, encoded by the program ffmpeg as H.264.
 * While a run goes on, NAME.mp4 is a bare stream, NAME.mp4.h264. That can be added to, and cut after any frame. */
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
/* Adds to the stream. It borrows `path`. */
carom_status carom_video_open(carom_video *video, const char *path, const int size[2], double frame_rate,
                              carom_error *err);
/* Takes pixels as carom_picture_read gives them. After a failure the video is closed. */
carom_status carom_video_add(carom_video *video, const uint8_t *pixels, carom_error *err);
carom_status carom_video_close(carom_video *video, carom_error *err);
/* Leaves a stream of the first frames of the stream, or else of the finished video. */
carom_status carom_video_cut_back(const char *path, size_t frames, carom_error *err);
/* Turns the stream into the video. */
carom_status carom_video_finish(const char *path, double frame_rate, carom_error *err);
