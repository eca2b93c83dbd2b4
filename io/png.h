/* io/png.h: a PNG image as an array of its brightness, from 0 to 1. What is transparent is white. */
#pragma once

#include "core/arena.h"
#include "core/tensor.h"

#include <stdio.h>

/* The bottom row comes first. `tensor` brings the shape that is wanted, and its data goes into the arena. */
carom_status carom_png_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor, carom_error *err);
/* The same for an image of any size, in whole numbers: white is 65,535 in a file of 16 bits, and else 255. */
carom_status carom_png_read_levels(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor,
                                   carom_error *err);
