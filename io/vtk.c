#include "io/vtk.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void name_frame(const char *path, size_t frame, const char *ending, char name[PATH_MAX]) {
    snprintf(name, PATH_MAX, "%.*s_%06zu%s", (int)(strlen(path) - strlen(".pvd")), path, frame, ending);
}

void carom_vtk_declare_array(FILE *stream, const char *type, const char *name, int components, size_t offset) {
    fprintf(stream, "<DataArray type=\"%s\" Name=\"%s\"", type, name);
    if (components > 1) fprintf(stream, " NumberOfComponents=\"%d\"", components);
    fprintf(stream, " format=\"appended\" offset=\"%zu\"/>\n", offset);
}

/* ParaView shows these at first. */
static const char *first_field_of(const carom_vtk_image *image, int components) {
    for (int k = 0; k < image->field_count; k++)
        if (image->fields[k].components == components) return image->fields[k].name;
    return "";
}

static void print_heading(FILE *stream, const carom_vtk_image *image) {
    const carom_grid *grid = image->grid;
    const double *origin = grid->box.origin;
    char extent[64];
    snprintf(extent, sizeof extent, "0 %d 0 %d 0 %d", grid->size[0], grid->box.dimensions > 1 ? grid->size[1] : 0,
             grid->box.dimensions == 3 ? grid->size[2] : 0);
    fprintf(
        stream,
        VTK_BEGIN_FILE(
            "ImageData") "<ImageData WholeExtent=\"%s\" Origin=\"%.17g %.17g %.17g\" Spacing=\"%.17g %.17g %.17g\">\n"
                         "<FieldData>" VTK_TIME_VALUE "</FieldData>\n"
                         "<Piece Extent=\"%s\"><CellData Scalars=\"%s\" Vectors=\"%s\">\n",
        extent, origin[0], origin[1], origin[2], grid->spacing, grid->spacing, grid->spacing, image->time, extent,
        first_field_of(image, 1), first_field_of(image, 3));
    size_t offset = 0;
    for (const carom_grid_field *field = image->fields; field < image->fields + image->field_count; field++) {
        carom_vtk_declare_array(stream, "Float32", field->name, field->components, offset);
        offset += sizeof(uint64_t) + grid_cells(grid) * (size_t)field->components * sizeof(float);
    }
    carom_vtk_declare_array(stream, "UInt8", "solid", 1, offset);
    fputs("</CellData></Piece>\n</ImageData>\n" VTK_BEGIN_DATA, stream);
}

static void begin_block(FILE *stream, carom_ordered_write *ordered_write, uint64_t bytes) {
    fwrite(&bytes, sizeof bytes, 1, stream);
    carom_ordered_write_begin(ordered_write);
}

static bool print_frame(FILE *stream, const void *content) {
    const carom_vtk_series *series = content;
    const carom_vtk_image *image = &series->image;
    const size_t cells = grid_cells(image->grid), own = grid_own_cells(image->grid);
    const float *values = image->values;
    print_heading(stream, image);
    for (int k = 0; k < image->field_count; k++) {
        const size_t components = (size_t)image->fields[k].components;
        begin_block(stream, series->ordered_write, cells * components * sizeof *values);
        fwrite(values, components * sizeof *values, own, stream);
        carom_ordered_write_end(series->ordered_write, stream);
        values += components * own;
    }
    begin_block(stream, series->ordered_write, cells);
    for (size_t k = 0; k < own; k++) putc_unlocked(image->kinds && image->kinds[k] == CELL_SOLID, stream);
    carom_ordered_write_end(series->ordered_write, stream);
    return fputs(VTK_END_FILE, stream) >= 0 && ordered_write_is_sound(series->ordered_write);
}

static const char CLOSING[] = "</Collection>\n</VTKFile>\n";

static void print_entry(FILE *stream, const carom_vtk_series *series, size_t frame) {
    const char *slash = strrchr(series->path, '/');
    char name[PATH_MAX];
    name_frame(slash ? slash + 1 : series->path, frame, series->frame_ending, name);
    fprintf(stream, "<DataSet timestep=\"%.15g\" part=\"0\" file=\"", series->times.items[frame]);
    for (const char *letter = name; *letter; letter++)
        if (strchr("&<>\"", *letter))
            fprintf(stream, "&#%d;", *letter);
        else
            fputc(*letter, stream);
    fputs("\"/>\n", stream);
}

static bool print_collection(FILE *stream, const void *content) {
    const carom_vtk_series *series = content;
    fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n", stream);
    for (size_t frame = 0; frame < series->times.count; frame++) print_entry(stream, series, frame);
    return fputs(CLOSING, stream) >= 0;
}

/* The entry and the closing tags go in one write, in place of the old tags. If that fails, those are put back. */
static carom_status list_last_frame(carom_vtk_series *series, carom_error *err) {
    carom_records *collection = &series->collection;
    const off_t end_of_entries = collection->committed - (off_t)strlen(CLOSING);
    if (fseeko(collection->stream, end_of_entries, SEEK_SET) != 0) return carom_file_failure(series->path, errno, err);
    print_entry(collection->stream, series, series->times.count - 1);
    fputs(CLOSING, collection->stream);
    const carom_status status = carom_records_commit(collection, err);
    if (status != CAROM_OK && carom_records_open(collection, series->path, end_of_entries, NULL) == CAROM_OK) {
        fputs(CLOSING, collection->stream);
        carom_records_commit(collection, NULL);
    }
    return status;
}

static carom_status print_last_frame(carom_vtk_series *series, bool (*print)(FILE *, const void *), const void *content,
                                     carom_error *err) {
    char name[PATH_MAX];
    name_frame(series->path, series->times.count - 1, series->frame_ending, name);
    TRY(carom_file_replace(name, print, content, err));
    return list_last_frame(series, err);
}

static carom_status write_last_frame(void *series, carom_error *err) {
    return print_last_frame(series, print_frame, series, err);
}

carom_status carom_vtk_add_frame(carom_vtk_series *series, double time, bool (*print)(FILE *, const void *),
                                 const void *content, carom_error *err) {
    return APPEND(series->times, time) ? print_last_frame(series, print, content, err) : carom_out_of_memory(err);
}

carom_status carom_vtk_open(carom_vtk_series *series, const char *path, const char *frame_ending, carom_error *err) {
    series->path = path;
    series->frame_ending = frame_ending;
    TRY(carom_file_replace(path, print_collection, series, err));
    struct stat written;
    if (stat(path, &written) != 0) return carom_file_failure(path, errno, err);
    return carom_records_open(&series->collection, path, written.st_size, err);
}

static carom_status write_among_ranks(carom_vtk_series *series, carom_error *err) {
    carom_ordered_write ordered_write;
    TRY(carom_ordered_write_open(&ordered_write, series->image.ranks, err));
    series->ordered_write = &ordered_write;
    if (ordered_write.stream) print_frame(ordered_write.stream, series);
    const carom_status status = ordered_write.stream ? CAROM_OK : write_last_frame(series, err);
    series->ordered_write = NULL;
    return carom_ordered_write_close(&ordered_write, status, err);
}

carom_status carom_vtk_write(carom_vtk_series *series, const carom_vtk_image *image, carom_error *err) {
    series->image = *image;
    if (!APPEND(series->times, image->time)) return carom_out_of_memory(err);
    if (image->ranks) return write_among_ranks(series, err);
    return carom_task_start(&series->writer, write_last_frame, series, "write fields", err);
}

carom_status carom_vtk_wait(carom_vtk_series *series, carom_error *err) {
    return carom_task_wait(&series->writer, err);
}

void carom_vtk_close(carom_vtk_series *series) {
    carom_vtk_wait(series, NULL);
    carom_records_close(&series->collection);
    free(series->times.items);
    *series = (carom_vtk_series){0};
}
