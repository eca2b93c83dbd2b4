/* viz/gl/canvas.h: text and flat shapes over a picture, in pixels from its top left corner. */
#pragma once

#include "viz/colormap.h"
#include "viz/gl/gl.h"

typedef struct carom_canvas carom_canvas;

typedef struct {
    double x, y, width, height;
} carom_rectangle;

typedef struct {
    int size;     /* of the letters, in pixels */
    double align; /* the share of the text that lies left of its place */
    carom_rgba color;
} carom_lettering;

/* Destroy it after a failure too. */
carom_status carom_canvas_create(carom_canvas **canvas, carom_error *err);
void carom_canvas_fill(carom_canvas *canvas, carom_rectangle area, carom_rgba color);
void carom_canvas_line(carom_canvas *canvas, const double from[2], const double to[2], double width, carom_rgba color);
/* `y` is the middle of the line. The text is UTF-8. Returns its width. */
double carom_canvas_text(carom_canvas *canvas, double x, double y, carom_lettering lettering, const char *format, ...)
    CAROM_PRINTF(5, 6);
double carom_canvas_measure(carom_canvas *canvas, int size, const char *text, size_t bytes);
/* For a framebuffer whose top left corner lies at that place. */
void carom_canvas_set_corner(carom_canvas *canvas, int x, int y);
/* Draws all that has been added, into the bound framebuffer. */
carom_status carom_canvas_flush(carom_canvas *canvas, carom_programs *programs, const int size[2], carom_error *err);
void carom_canvas_destroy(carom_canvas *canvas); /* accepts NULL */
