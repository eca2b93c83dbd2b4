/* io/image.h: images and stacks of them, as arrays that are indexed [z, y, x] or [y, x]. */
#pragma once

#include "core/arena.h"
#include "core/tensor.h"

#include <stdio.h>

/* A TIFF, PNG or NPY file, which is told by its content. The data goes into the arena. `path` is for messages. */
carom_status carom_image_read(FILE *stream, const char *path, carom_arena *arena, carom_tensor *image,
                              carom_error *err);
/* A file of nothing but numbers. `image` brings their type and its shape. */
carom_status carom_image_read_raw(FILE *stream, const char *path, bool is_big_endian, carom_arena *arena,
                                  carom_tensor *image, carom_error *err);

/* Refuses an image that has no voxel, or too many. */
carom_status carom_image_check_size(const char *path, const carom_tensor *image, carom_error *err);
/* For the readers. The first checks the size of an image, packs it, and gives it room. */
carom_status carom_image_allocate(const char *path, carom_arena *arena, carom_tensor *image, carom_error *err);
void carom_image_swap_bytes(const carom_tensor *image);
