/* output/image.h: what draws a simulation's images and videos. viz/image_writer.c implements it, or image_stub.c
 * in a build without OpenGL, where none is ever made. It only reads the state. */
#pragma once

#include "core/device/archive.h"

typedef struct carom_image_writer carom_image_writer;
struct carom_outputs;
struct carom_view;

enum { SHORTEST_PICTURE_SIDE = 16, LONGEST_PICTURE_SIDE = 32000, LONGEST_VIDEO_SIDE = 8192 };

typedef struct {
    struct carom_node *size;
    int pixels[2];
    double frame_rate; /* 0 for an image */
} carom_picture_settings;

/* Gives the outputs an image writer if any needs one. It fails if they could not be drawn or encoded.
 */
carom_status carom_image_writer_provide(struct carom_outputs *run, carom_error *err);
/* Draws the present state into an output's file. The file is written while the run goes on. */
carom_status carom_image_writer_draw(carom_image_writer *p, int output, carom_error *err);
/* Draws it for a program, with a view as it was read, whether or not the outputs have pictures. For a rank alone. */
carom_status carom_image_draw(struct carom_outputs *run, const struct carom_view *view, const int size[2],
                              uint8_t *pixels, carom_error *err);
/* Whether pictures can be drawn without a display. `what` says what would draw them, or why nothing can. */
bool carom_image_can_draw(carom_device *dev, carom_error *what);
/* Trails need the state between pictures: this is the time of the next look, given that of the next picture. */
double carom_image_writer_next_trail_time(const carom_image_writer *p, double picture);
carom_status carom_image_writer_record_trails(carom_image_writer *p, carom_error *err);
/* Returns when all that has been drawn is on the disk. */
carom_status carom_image_writer_flush(carom_image_writer *p, carom_error *err);
/* What the colour bars have settled on. */
void carom_image_writer_archive(carom_image_writer *p, carom_archive *archive);
/* Leaves each video the frames that the recorder says it has. */
carom_status carom_image_writer_cut_back(carom_image_writer *p, carom_error *err);
/* Returns when every file is complete. */
carom_status carom_image_writer_finish(carom_image_writer *p, carom_error *err);
/* What draws, and how the state reaches it. */
const char *carom_image_writer_describe(const carom_image_writer *p);
void carom_image_writer_destroy(carom_image_writer *p); /* accepts NULL */

#define WITHOUT_OPENGL "this Carom was built without OpenGL; install what docs/building.md lists, and build it again"
