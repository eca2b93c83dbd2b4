/* io/xyz.h: plain and extended XYZ files. docs/files.md says which keys and columns count. */
#pragma once

#include "io/snapshot.h"

#include <stdio.h>

/* Reads frame `index`, counted from 0, or from the end if negative, into a zeroed snapshot. The caller destroys its
 * frame, after a failure too. `path` names the stream in messages. */
carom_status carom_xyz_read(FILE *stream, const char *path, int64_t index, carom_snapshot *snapshot, carom_error *err);
void carom_xyz_write(FILE *stream, const carom_frame *frame, const char *const *type_names, int64_t step, double time);
