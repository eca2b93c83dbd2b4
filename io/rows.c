#include "io/rows.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* The first line with each kind of decimal mark, or 0. */
typedef struct {
    int64_t point, comma;
} decimal_marks;

/* Whether the first word may be one number, and more words follow. */
static bool is_parted_by_spaces(const char *text) {
    int marks = 0;
    for (text += strspn(text, " \t"); *text && !isblank((unsigned char)*text); text++)
        marks += *text == ',' || *text == '.';
    return marks <= 1 && !carom_lines_is_blank(text);
}

/* Whether commas alone part it into so many words; or into more, beside a decimal point. */
static bool is_parted_by_commas(const char *text, int columns) {
    if (strpbrk(text, ";\"")) return false;
    const bool has_point = strchr(text, '.');
    for (text += strspn(text, ", \t"); *text; text += strspn(text, ", \t"), columns--) {
        text += strcspn(text, ", \t");
        text += strspn(text, " \t");
        if (*text && *text != ',') return false;
    }
    return columns == 0 || (columns < 0 && has_point);
}

/* Leaves spaces between the cells, and points in the numbers. A comma between two digits is a decimal mark if something
 * else parts the cells. Returns whether there is such a comma. */
static bool normalise(char *text, int columns) {
    const bool commas_part = is_parted_by_commas(text, columns);
    for (char *at = text; (at = strpbrk(at, ",;\"")); at++)
        if (commas_part || *at != ',' || at == text || !isdigit((unsigned char)at[-1]) ||
            !isdigit((unsigned char)at[1]))
            *at = ' ';
    const bool has_decimal_comma = strchr(text, ',') && is_parted_by_spaces(text);
    for (char *at = text; (at = strchr(at, ','));) *at = has_decimal_comma ? '.' : ' ';
    return has_decimal_comma;
}

static carom_status read_row(carom_lines *lines, const carom_row_format *format, decimal_marks *marks, void *context,
                             carom_error *err) {
    const int columns = (int)strlen(format->names);
    if (!marks->point && strchr(lines->text, '.')) marks->point = lines->number;
    if (normalise(lines->text, columns) && !marks->comma) marks->comma = lines->number;
    if (marks->point && marks->comma)
        return lines_fail(err, lines, NULL,
                          "the numbers have both points (line %" PRId64 ") and commas (line %" PRId64
                          "), so one may group thousands; write them with a decimal point and no grouping",
                          marks->point, marks->comma);
    char *words[MAX_COLUMNS_OF_ROWS];
    double row[MAX_COLUMNS_OF_ROWS];
    TRY(carom_lines_split(lines, columns, words, err));
    for (int k = 0; k < columns; k++) TRY(carom_lines_value(lines, words[k], &row[k], err));
    if (!carom_lines_is_blank(lines->rest))
        return lines_fail(err, lines, lines->rest, "the row has more than %s; remove the rest%s", format->listed,
                          format->why_no_more);
    return format->take(context, lines, words[0], row, err);
}

/* A spreadsheet's mark for a cell in error, such as #DIV/0!, would pass for a comment, and its row be lost. */
static bool is_cell_error(const char *hash) {
    const size_t length = strspn(hash, "#/0ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return length > 1 && (hash[length] == '!' || hash[length] == '?' || strncmp(hash, "#N/A", 4) == 0);
}

static bool opens_with_number(const char *text) { return isdigit((unsigned char)text[strspn(text, "+-.")]); }

/* A line of words above the rows. `doubt` gets what is wrong with it if it should be the last of them. */
static void read_heading(carom_lines *lines, const carom_row_format *format, bool is_first, carom_error *doubt) {
    const int columns = (int)strlen(format->names);
    char *words[MAX_COLUMNS_OF_ROWS + 1];
    *doubt->message = '\0';
    normalise(lines->text, columns);
    if (carom_lines_words(lines->text, columns + 1, words) != columns) return;
    if (!is_first && opens_with_number(words[1])) carom_lines_value(lines, words[0], &(double){0}, doubt);
    for (int k = 1; k < columns && k < MAX_COLUMNS_OF_ROWS && !words[0][1]; k++)
        if (!words[k][1] && words[k][0] != format->names[k] && strchr(format->names, words[k][0]))
            (void)lines_fail(doubt, lines, words[k], "%s heads the %s column; give %s in that order", words[k],
                             k == 1 ? "second" : "third", format->listed);
}

carom_status carom_rows_read(carom_lines *lines, const carom_row_format *format, void *context, carom_error *err) {
    decimal_marks marks = {0};
    carom_error doubt = {""};
    bool has_rows = false;
    for (int headings = 0; carom_lines_next(lines);) {
        char *comment = lines->text + strcspn(lines->text, "#");
        if (is_cell_error(comment))
            return lines_fail(err, lines, comment, "the cell holds a spreadsheet's error; put a number in its place");
        *comment = '\0';
        const char *first = lines->text + strspn(lines->text, " \t\",;");
        if (!*first) continue;
        if (!has_rows && !opens_with_number(first)) {
            read_heading(lines, format, headings++ == 0, &doubt);
            continue;
        }
        if (*doubt.message) return carom_fail(err, CAROM_BAD_INPUT, "%s", doubt.message);
        TRY(read_row(lines, format, &marks, context, err));
        has_rows = true;
    }
    return CAROM_OK;
}
