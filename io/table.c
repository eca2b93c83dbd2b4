#include "io/table.h"

#include "io/rows.h"

#include <stdlib.h>

carom_status carom_table_add_row(carom_table *table, const carom_lines *lines, const char *at, double r, double energy,
                                 carom_error *err) {
    if (r < 0) return lines_fail(err, lines, at, "r is %g; give distances of 0 or more", r);
    if (table->rows.count > 0 && !(r > table->end))
        return lines_fail(err, lines, at,
                          "the table is out of order, as r = %g follows %g; sort its rows by rising r, each once", r,
                          table->end);
    const carom_spline_point row = {.x = r, .y = energy};
    table->end = r;
    return APPEND(table->rows, row) ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status take_row(void *table, const carom_lines *lines, const char *at, const double *row,
                             carom_error *err) {
    return carom_table_add_row(table, lines, at, row[0], row[1], err);
}

static const carom_row_format ROWS_OF_ENERGY = {
    .names = "rU", .listed = "r and U", .why_no_more = ", as the force is found from the energy", .take = take_row};

static carom_status read_either(carom_lines *lines, const char *section, carom_table *table, carom_error *err) {
    const bool is_of_lammps = carom_lammps_table_recognise(lines);
    if (lines->fault) return CAROM_BAD_INPUT;
    if (!carom_lines_go_to(lines, (carom_line_mark){0}))
        return lines_fail(err, lines, NULL, "cannot read it a second time; give a file, not a pipe");
    if (is_of_lammps) return carom_lammps_table_read(lines, section, table, err);
    if (section)
        return carom_fail(err, CAROM_BAD_INPUT, "%s is not in LAMMPS's format, and has no sections; remove `section`",
                          lines->path);
    TRY(carom_rows_read(lines, &ROWS_OF_ENERGY, table, err));
    if (table->rows.count >= 2) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "%s has under two rows; give rows of r and U", lines->path);
}

carom_status carom_table_read(FILE *stream, const char *path, const char *section, carom_table *table,
                              carom_error *err) {
    carom_lines lines = {.stream = stream, .path = path};
    carom_status status = read_either(&lines, section, table, err);
    if (lines.fault) status = lines_fail(err, &lines, NULL, "%s; give a text file with rows of r and U", lines.fault);
    free(lines.text);
    return status;
}
