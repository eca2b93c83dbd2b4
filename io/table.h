/* io/table.h: reading a potential's table: rows of r and U, apart by spaces or a comma, with `#` before a comment. A
 * first row of words is a heading. */
#pragma once

#include "core/growing.h"
#include "forces/spline.h"

#include <stdio.h>

typedef GROWING(carom_spline_point) carom_table_rows;

/* Fills a zeroed list with two rows or more, in order. Free it after a failure too. `path` is for messages. */
carom_status carom_table_read(FILE *stream, const char *path, carom_table_rows *rows, carom_error *err);
