/* viz/image_writer.h: what the window and the benchmark need of an image writer, beyond output/image.h. */
#pragma once

#include "output/outputs.h"
#include "viz/encoder.h"
#include "viz/gl/offscreen.h"
#include "viz/mpi_gather.h"
#include "viz/renderer.h"

typedef struct {
    carom_picture picture;
    carom_video video;
    bool is_encoding;
    const char *unfinished; /* the path of a video that has a stream */
} carom_picture_output;

struct carom_image_writer {
    carom_outputs *run;
    carom_wall *standing_walls; /* room for carom_drawables_of_run */
    carom_offscreen offscreen;  /* zeroed if it draws in its owner's context */
    carom_renderer renderer;
    carom_view view; /* the scene's, completed */
    carom_encoder encoder;
    bool is_idle; /* on every rank but the first: it draws nothing, and only lends its part */
    carom_gathered_copy gathered_copy;
    carom_picture_output *outputs; /* one for each of the model's */
};

/* Gives the outputs of a run that has not begun an image writer, whether or not it has pictures. One that is not
 * offscreen uses the current context, which must stay so for its life. */
carom_status carom_image_writer_create(carom_outputs *run, bool is_offscreen, carom_error *err);
/* Lends the present state, with what a view needs measured. All ranks call it; the first gets the whole. */
carom_status carom_image_writer_lend(carom_image_writer *p, const carom_view *view, carom_drawables *drawables,
                                     carom_error *err);
