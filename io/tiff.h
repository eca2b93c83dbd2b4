/* io/tiff.h: a TIFF image or stack as an array of the numbers that it stores, with the rows in the file's order.
 * A palette, or white for 0, says only how they are shown. Colours give their brightness, from 0 to 255. */
#pragma once

#include "core/arena.h"
#include "core/tensor.h"

#include <stdio.h>

/* One page gives two axes, and more give three. The data goes into the arena. `path` is for messages. */
carom_status carom_tiff_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor,
                             carom_error *err);
