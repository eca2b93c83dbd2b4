#include "io/table.h"

#include "io/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static carom_status read_row(carom_lines *lines, carom_table_rows *rows, carom_error *err) {
    char *words[2];
    carom_spline_point row = {0};
    TRY(carom_lines_split(lines, 2, words, err));
    TRY(carom_lines_value(lines, words[0], &row.x, err));
    TRY(carom_lines_value(lines, words[1], &row.y, err));
    if (!carom_lines_is_blank(lines->rest))
        return lines_fail(err, lines, lines->rest,
                          "the row has more than r and U; remove the rest, as the force is found from the energy");
    if (row.x < 0) return lines_fail(err, lines, words[0], "r is %g; give distances of 0 or more", row.x);
    if (rows->count > 0 && !(row.x > rows->items[rows->count - 1].x))
        return lines_fail(err, lines, words[0],
                          "the table is out of order, as r = %g follows %g; sort its rows by rising r, each once",
                          row.x, rows->items[rows->count - 1].x);
    return APPEND(*rows, row) ? CAROM_OK : carom_out_of_memory(err);
}

/* A spreadsheet's mark for a cell in error, such as #DIV/0!, would pass for a comment, and its row be lost. */
static bool is_cell_error(const char *hash) {
    const size_t length = strspn(hash, "#/0ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return length > 1 && (hash[length] == '!' || hash[length] == '?' || strncmp(hash, "#N/A", 4) == 0);
}

static carom_status read_rows(carom_lines *lines, carom_table_rows *rows, carom_error *err) {
    for (bool is_first = true; carom_lines_next(lines);) {
        char *comment = lines->text + strcspn(lines->text, "#");
        if (is_cell_error(comment))
            return lines_fail(err, lines, comment, "the cell holds a spreadsheet's error; put a number in its place");
        *comment = '\0';
        for (char *separator = lines->text; (separator = strpbrk(separator, ",;"));) *separator = ' ';
        if (carom_lines_is_blank(lines->text)) continue;
        if (!is_first || !isalpha((unsigned char)lines->text[strspn(lines->text, " \t\"")]))
            TRY(read_row(lines, rows, err));
        is_first = false;
    }
    if (lines->fault) return lines_fail(err, lines, NULL, "%s; give a text file with rows of r and U", lines->fault);
    return rows->count >= 2
               ? CAROM_OK
               : carom_fail(err, CAROM_BAD_INPUT, "%s has under two rows; give rows of r and U", lines->path);
}

carom_status carom_table_read(FILE *stream, const char *path, carom_table_rows *rows, carom_error *err) {
    carom_lines lines = {stream, path};
    const carom_status status = read_rows(&lines, rows, err);
    free(lines.text);
    return status;
}
