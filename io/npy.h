/* io/npy.h: NumPy's file of one array, in versions 1 to 3 (NEP 1), with little-endian numbers. */
#pragma once

#include "core/arena.h"
#include "core/tensor.h"

#include <stdio.h>

/* The data goes into the arena. `path` is for messages. */
carom_status carom_npy_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *tensor, carom_error *err);
/* By NumPy's letter for its kind, and its size. Returns false if there is none. */
bool carom_npy_find_type(int kind, size_t bytes, carom_number_type *type);
/* Of a packed tensor on the host. Returns false if it could not. */
bool carom_npy_write(FILE *stream, const carom_tensor *tensor);
