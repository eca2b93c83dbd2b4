/* io/records.h: a text file that grows by whole records, such as rows or frames. A record that cannot be written in
 * full is taken back, so that what the file holds stays readable. */
#pragma once

#include "core/error.h"

#include <stdio.h>

typedef struct {
    FILE *stream; /* print a record here, and then commit it */
    const char *path;
    int64_t committed; /* bytes */
} carom_records;

/* Empties the file. It borrows `path`. */
carom_status carom_records_open(carom_records *file, const char *path, carom_error *err);
/* After a failure the file is closed. */
carom_status carom_records_commit(carom_records *file, carom_error *err);
void carom_records_close(carom_records *file); /* accepts a zeroed or closed one */

/* Makes a folder, and any that it lies in. */
carom_status carom_folder_create(const char *path, carom_error *err);
