/* io/hdf5.h: an archive in an HDF5 file, whose every item is a flat dataset with checksums. */
#pragma once

#include "core/arena.h"
#include "core/device/archive.h"
#include "core/tensor.h"

#include <stdio.h>

/* The highest that this release reads, and the one that it writes. */
enum { CHECKPOINT_FORMAT = 2 };

typedef void (*carom_archivist)(carom_archive *archive, void *context);

/* The file appears whole and synced, or not at all. With an `earlier` path, what it replaces is moved there. */
carom_status carom_hdf5_save(const char *path, const char *earlier, carom_archivist save, void *context,
                             carom_error *err);
/* Reads everything, and fails with the reason if some of it is damaged. */
carom_status carom_hdf5_verify(const char *path, carom_error *err);
/* Messages name the file. */
carom_status carom_hdf5_load(const char *path, carom_archivist load, void *context, carom_error *err);

/* A table is such a file too, with a dataset of doubles for each column. The first adds items to the columns after so
 * many rows, or begins the file if those are 0. The second leaves it so many rows. */
carom_status carom_hdf5_append(const char *path, size_t rows_before, carom_archivist add, void *context,
                               carom_error *err);
carom_status carom_hdf5_cut_back(const char *path, size_t rows, carom_error *err);

/* A dataset of a user's file, which must have the shape that `tensor` brings. Without a name it is the file's only one.
 * The data goes into the arena. `path` is for messages. */
carom_status carom_hdf5_read_array(FILE *stream, const char *path, const char *name, carom_arena *arena,
                                   carom_tensor *tensor, carom_error *err);
