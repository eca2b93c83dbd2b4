/* io/xyz.h: plain and extended XYZ files. docs/files.md says which keys and columns count. */
#pragma once

#include "core/growing.h"
#include "io/snapshot.h"

#include <stdio.h>

/* Reads frame `index`, counted from 0, or from the end if negative, into a zeroed snapshot. The caller destroys its
 * frame, after a failure too. `path` names the stream in messages. */
carom_status carom_xyz_read(FILE *stream, const char *path, int64_t index, carom_snapshot *snapshot, carom_error *err);

/* Where a frame starts. */
typedef struct {
    int64_t offset, lines_before;
} carom_xyz_mark;

typedef GROWING(carom_xyz_mark) carom_xyz_index;

/* Whether a file begins as XYZ does. */
bool carom_xyz_recognise(const char *path);
/* Fills a zeroed index. After a failure it holds the whole frames before the fault. */
carom_status carom_xyz_find_frames(FILE *stream, const char *path, carom_xyz_index *index, carom_error *err);
/* The snapshot may hold an earlier frame, whose types then keep their numbers. */
carom_status carom_xyz_read_at(FILE *stream, const char *path, carom_xyz_mark mark, carom_snapshot *snapshot,
                               carom_error *err);

void carom_xyz_write(FILE *stream, const carom_frame *frame, const char *const *type_names, int64_t step, double time);
