#include "core/vector.h"
#include "io/xyz.h"
#include "io/xyz_header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(const char *text) { return !text[strspn(text, " \t")]; }

/* Reads the line that opens a frame. At the end of the file the count is -1. */
static carom_status read_count(carom_lines *lines, int64_t *count, carom_error *err) {
    *count = -1;
    do {
        if (!carom_lines_next(lines)) return CAROM_OK;
    } while (is_blank(lines->text));
    char *end;
    *count = strtoll(lines->text, &end, 10);
    if (end > lines->text && is_blank(end) && *count >= 0) return CAROM_OK;
    if (strncmp(lines->text, "\x1f\x8b", 2) == 0)
        return lines_fail(err, lines, NULL, "the file is compressed; unpack it with gunzip");
    return lines_fail(
        err, lines, NULL, "an XYZ frame opens with the number of its particles, and this line is not one; %s",
        lines->number == 1 ? "give a plain or extended XYZ file" : "see that the count above matches its rows");
}

/* Passes over frames, and counts on to at most `most`. */
static carom_status skip_frames(carom_lines *lines, int64_t most, int64_t *skipped, carom_error *err) {
    for (; *skipped < most; ++*skipped) {
        int64_t count;
        TRY(read_count(lines, &count, err));
        if (count < 0) break;
        for (int64_t row = -1; row < count; row++)
            if (!carom_lines_next(lines))
                return lines_fail(err, lines, NULL,
                                  "the file is cut off: frame %" PRId64 " ends after %" PRId64 " of its %" PRId64
                                  " particles; copy the file again%s",
                                  *skipped, row < 0 ? 0 : row, count,
                                  *skipped > 0 ? ", or choose an earlier `frame`, counting from 0" : "");
    }
    return CAROM_OK;
}

/* The first pass proves the frame whole, before anything is allocated for it. */
static carom_status seek_frame(carom_lines *lines, int64_t index, carom_error *err) {
    int64_t frames = 0;
    TRY(skip_frames(lines, index < 0 ? INT64_MAX : index + 1, &frames, err));
    if (frames == 0) return lines_fail(err, lines, NULL, "the file holds no frame; give a plain or extended XYZ file");
    if (index >= frames || index < -frames)
        return lines_fail(err, lines, NULL, "there is no frame %" PRId64 "; choose a `frame` from 0 to %" PRId64, index,
                          frames - 1);
    if (fseeko(lines->stream, 0, SEEK_SET) != 0)
        return lines_fail(err, lines, NULL, "cannot read it a second time; give a file, not a pipe");
    lines->number = 0;
    return skip_frames(lines, index < 0 ? frames + index : index, &(int64_t){0}, err);
}

static carom_status split_row(carom_lines *lines, const xyz_header *header, char **words, bool *has_more,
                              carom_error *err) {
    char *cursor = lines->text;
    int found = 0;
    while (found < header->columns && (words[found] = carom_lines_word(&cursor))) found++;
    if (found < header->columns)
        return lines_fail(err, lines, cursor, "the row has %d of its %d columns; %s", found, header->columns,
                          lines->has_newline ? "complete it" : "the file is cut off, so copy it again");
    *has_more |= !is_blank(cursor);
    if (header->is_plain || is_blank(cursor)) return CAROM_OK;
    return lines_fail(err, lines, cursor, "the row has more than its %d columns; name them all in Properties",
                      header->columns);
}

static carom_status read_type(const carom_lines *lines, const xyz_header *header, char **words,
                              carom_snapshot *snapshot, int32_t *type, carom_error *err) {
    const char *name = "A", *at = NULL;
    for (int quantity = XYZ_ATOMIC_NUMBER; quantity >= XYZ_SPECIES; quantity--)
        if (header->column_of[quantity] >= 0) name = at = words[header->column_of[quantity]];
    for (*type = 0; *type < snapshot->type_count; ++*type)
        if (strcmp(name, snapshot->type_names[*type]) == 0) return CAROM_OK;
    if (!carom_is_type_name(name))
        return lines_fail(err, lines, at, "'%.80s' cannot name a type; " TYPE_NAME_RULE, name);
    if (*type == CAROM_MOST_TYPES)
        return lines_fail(err, lines, at,
                          "the file has more than %d species; see that this column holds types, not ids",
                          CAROM_MOST_TYPES);
    snprintf(snapshot->type_names[snapshot->type_count++], TYPE_NAME_SIZE, "%s", name);
    return CAROM_OK;
}

/* Leaves the values if the file lacks the quantity. */
static carom_status read_values(const carom_lines *lines, const xyz_header *header, char **words, xyz_quantity quantity,
                                int width, double *values, carom_error *err) {
    for (int k = 0; k < width && header->column_of[quantity] >= 0; k++) {
        char *word = words[header->column_of[quantity] + k];
        if (!carom_lines_number(word, &values[k]))
            return lines_fail(err, lines, word,
                              "'%.40s' is not a finite number; write one, with a decimal point and no comma", word);
        const char *needed = NULL;
        if (quantity == XYZ_MASS && values[k] <= 0) needed = "a positive mass";
        if (quantity == XYZ_RADIUS && values[k] < 0) needed = "a radius of 0 or more";
        if (quantity == XYZ_IMAGE && (values[k] != rint(values[k]) || fabs(values[k]) > 1e9))
            needed = "a whole number of box edges";
        if (needed) return lines_fail(err, lines, word, "%g is out of range; give %s", values[k], needed);
    }
    return CAROM_OK;
}

typedef struct {
    double id;
    size_t row;
} numbered_row;

static carom_status read_row(carom_lines *lines, const xyz_header *header, carom_snapshot *snapshot,
                             numbered_row *number, carom_error *err) {
    carom_frame *frame = &snapshot->frame;
    const size_t i = number->row;
    char *words[XYZ_MOST_COLUMNS];
    double image[3] = {0}, radius = 0, *position = frame->position + 3 * i, *velocity = frame->velocity + 3 * i;
    TRY(split_row(lines, header, words, &snapshot->has_unnamed_columns, err));
    TRY(read_type(lines, header, words, snapshot, &frame->type[i], err));
    TRY(read_values(lines, header, words, XYZ_POSITION, 3, position, err));
    TRY(read_values(lines, header, words, snapshot->holds_momenta ? XYZ_MOMENTUM : XYZ_VELOCITY, 3, velocity, err));
    TRY(read_values(lines, header, words, XYZ_IMAGE, 3, image, err));
    TRY(read_values(lines, header, words, XYZ_MASS, 1, &frame->mass[i], err));
    TRY(read_values(lines, header, words, XYZ_RADIUS, 1, &radius, err));
    TRY(read_values(lines, header, words, XYZ_ID, 1, &number->id, err));
    for (size_t k = 0; k < 3; k++) frame->image[3 * i + k] = (int32_t)image[k];
    frame->diameter[i] = 2 * radius;
    if (snapshot->was_rotated) vector_project(header->axes, position), vector_project(header->axes, velocity);
    return CAROM_OK;
}

static int by_id(const void *a, const void *b) {
    const numbered_row *first = a, *second = b;
    if (first->id != second->id) return first->id < second->id ? -1 : 1;
    return first->row < second->row ? -1 : 1;
}

/* The present line is the frame's last. */
static carom_status order_by_id(carom_lines *lines, numbered_row *numbers, carom_frame *frame, carom_error *err) {
    qsort(numbers, frame->count, sizeof *numbers, by_id);
    for (size_t i = 1; i < frame->count; i++) {
        if (numbers[i].id != numbers[i - 1].id) continue;
        lines->number -= (int64_t)(frame->count - 1 - numbers[i].row);
        return lines_fail(err, lines, NULL, "the id %.0f is given twice; give each particle its own", numbers[i].id);
    }
    carom_frame given = *frame;
    *frame = (carom_frame){.box = given.box};
    const carom_status status = carom_frame_resize(frame, given.count, err);
    for (size_t i = 0; i < frame->count; i++) carom_frame_copy_particle(frame, i, &given, numbers[i].row);
    carom_frame_destroy(&given);
    return status;
}

static carom_status next_line(carom_lines *lines, carom_error *err) {
    return carom_lines_next(lines) ? CAROM_OK
                                   : lines_fail(err, lines, NULL, "the file shrank while it was read; try again");
}

static carom_status read_rows(carom_lines *lines, const xyz_header *header, carom_snapshot *snapshot,
                              numbered_row *numbers, carom_error *err) {
    for (size_t i = 0; i < snapshot->frame.count; i++) {
        numbers[i].row = i;
        TRY(next_line(lines, err));
        TRY(read_row(lines, header, snapshot, &numbers[i], err));
    }
    snapshot->lacks_final_newline = !lines->has_newline;
    return header->column_of[XYZ_ID] < 0 ? CAROM_OK : order_by_id(lines, numbers, &snapshot->frame, err);
}

static carom_status read_frame(carom_lines *lines, carom_snapshot *snapshot, carom_error *err) {
    int64_t count;
    xyz_header header;
    TRY(read_count(lines, &count, err));
    if (count < 0) return lines_fail(err, lines, NULL, "the file shrank while it was read; try again");
    TRY(next_line(lines, err));
    TRY(carom_xyz_read_header(lines, &header, snapshot, err));
    TRY(carom_frame_resize(&snapshot->frame, (size_t)count, err));
    numbered_row *numbers = calloc((size_t)count + 1, sizeof *numbers);
    if (!numbers) return carom_out_of_memory(err);
    const carom_status status = read_rows(lines, &header, snapshot, numbers, err);
    free(numbers);
    return status;
}

carom_status carom_xyz_read(FILE *stream, const char *path, int64_t index, carom_snapshot *snapshot, carom_error *err) {
    carom_lines lines = {.stream = stream, .path = path};
    carom_status status = seek_frame(&lines, index, err);
    if (status == CAROM_OK) status = read_frame(&lines, snapshot, err);
    free(lines.text);
    return status;
}

bool carom_xyz_recognise(const char *path) {
    carom_lines lines = {.stream = fopen(path, "re"), .path = path};
    if (!lines.stream) return false;
    int64_t count;
    const bool is_xyz = read_count(&lines, &count, NULL) == CAROM_OK && count >= 0;
    fclose(lines.stream), free(lines.text);
    return is_xyz;
}

carom_status carom_xyz_find_frames(FILE *stream, const char *path, carom_xyz_index *index, carom_error *err) {
    carom_lines lines = {.stream = stream, .path = path};
    carom_status status = CAROM_OK;
    for (int64_t tried = 0, found = 0; found == tried && status == CAROM_OK;) {
        const carom_xyz_mark mark = {ftello(stream), lines.number};
        status = skip_frames(&lines, ++tried, &found, err);
        if (found == tried && !APPEND(*index, mark)) status = carom_out_of_memory(err);
    }
    free(lines.text);
    return status;
}

carom_status carom_xyz_read_at(FILE *stream, const char *path, carom_xyz_mark mark, carom_snapshot *snapshot,
                               carom_error *err) {
    carom_lines lines = {.stream = stream, .path = path, .number = mark.lines_before};
    if (fseeko(stream, mark.offset, SEEK_SET) != 0)
        return lines_fail(err, &lines, NULL, "cannot read it a second time; give a file, not a pipe");
    TRY(carom_frame_resize(&snapshot->frame, 0, err));
    const carom_status status = read_frame(&lines, snapshot, err);
    free(lines.text);
    return status;
}
