/* io/gzip.h: a gzip file, read as if it were unpacked. Seeking backward starts again from the beginning. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* What has gone wrong so far. The stream then ends. */
typedef struct {
    bool is_cut_off, is_damaged;
} carom_gzip_faults;

/* The new stream is independent of the packed one. Returns NULL if there is no memory. */
FILE *carom_gzip_open(FILE *packed, carom_gzip_faults *faults);
