/* io/rows.h: rows of a few numbers, as an editor or a spreadsheet saves them, with headings and comments. */
#pragma once

#include "io/lines.h"

enum { MAX_COLUMNS_OF_ROWS = 3 };

typedef struct {
    const char *names;                /* a letter for each of two or three columns */
    const char *listed, *why_no_more; /* for messages */
    /* `at` is the row's first word. */
    carom_status (*take)(void *context, const carom_lines *lines, const char *at, const double *row, carom_error *err);
} carom_row_format;

/* Reads to the end. Look at the lines' `fault` afterwards. */
carom_status carom_rows_read(carom_lines *lines, const carom_row_format *format, void *context, carom_error *err);
