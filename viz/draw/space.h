/* viz/draw/space.h: a picture of a box of two or three dimensions, with its parts in their order. */
#pragma once

#include "viz/draw/drawing.h"

/* It points into itself. */
typedef struct {
    carom_drawing fields, particles, contacts;
    carom_scale spare_scales[2]; /* for those that the picture need not remember */
} carom_space_drawing;

/* Gathers from the state, and does what all tiles share. */
carom_status carom_space_prepare(carom_space_drawing *space, carom_drawing d, carom_error *err);
/* The picture's present tile, but for the canvas. */
carom_status carom_space_draw(const carom_space_drawing *space, carom_error *err);
