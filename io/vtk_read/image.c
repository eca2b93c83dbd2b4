#include "io/vtk_read/image.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define AS_WRITTEN "give a frame as a `fields` output wrote it, or open this one in ParaView"
#define refuse(err, format, ...) carom_fail(err, CAROM_BAD_INPUT, format "; " AS_WRITTEN, __VA_ARGS__)

typedef struct {
    carom_vti *image;
    double extent[6];
    enum { IN_OTHER, IN_FIELD_DATA, IN_CELL_DATA, IN_POINT_DATA } section;
    int pieces;
    bool is_in_time;
} heading;

static carom_status expect(carom_xml_element element, const char *name, const char *otherwise, const char *wanted,
                           carom_error *err) {
    const char *value = carom_xml_attribute(element, name, otherwise);
    if (strcmp(value, wanted) == 0) return CAROM_OK;
    return refuse(err, "the %s of its %s is '%.40s', and only '%s' can be played", name, element.name, value, wanted);
}

static carom_status read_numbers(carom_xml_element element, const char *name, const char *otherwise, int count,
                                 double *numbers, carom_error *err) {
    const char *text = carom_xml_attribute(element, name, otherwise);
    if (carom_xml_numbers(text, count, numbers)) return CAROM_OK;
    return refuse(err, "its %s is '%.80s', and not %d finite number%s", name, text, count, count > 1 ? "s" : "");
}

static bool is_whole_within(double number, double low, double high) {
    return number >= low && number <= high && number == rint(number);
}

static carom_status check_file(carom_xml_element element, carom_error *err) {
    TRY(expect(element, "type", "", "ImageData", err));
    const char *compressor = carom_xml_attribute(element, "compressor", "");
    if (*compressor) return refuse(err, "it is compressed, by %.40s", compressor);
    TRY(expect(element, "byte_order", "", "LittleEndian", err));
    return expect(element, "header_type", "UInt32", "UInt64", err);
}

static carom_status read_extent(heading *h, carom_xml_element element, carom_grid *grid, carom_error *err) {
    enum { LONGEST_SIDE = 1 << 24 };
    const double *extent = h->extent;
    TRY(read_numbers(element, "WholeExtent", "", 6, h->extent, err));
    grid->box.dimensions = extent[5] != 0 ? 3 : extent[3] != 0 ? 2 : 1;
    for (size_t k = 0; k < 3; k++) {
        if (extent[2 * k] != 0 || !is_whole_within(extent[2 * k + 1], (int)k < grid->box.dimensions, LONGEST_SIDE))
            return refuse(err, "its extent along %c is from %g to %g, and not from 0 to between 1 and %d", "xyz"[k],
                          extent[2 * k], extent[2 * k + 1], LONGEST_SIDE);
        grid->size[k] = (int)fmax(1, extent[2 * k + 1]);
    }
    if ((double)grid->size[1] * grid->size[2] <= INT32_MAX) return CAROM_OK;
    return refuse(err, "its extent comes to %.3g cells", (double)grid->size[0] * grid->size[1] * grid->size[2]);
}

static carom_status read_grid(heading *h, carom_xml_element element, carom_error *err) {
    carom_grid *grid = &h->image->layout.grid;
    double spacing[3], direction[9];
    TRY(read_extent(h, element, grid, err));
    TRY(read_numbers(element, "Origin", "0 0 0", 3, grid->box.origin, err));
    TRY(read_numbers(element, "Spacing", "1 1 1", 3, spacing, err));
    TRY(read_numbers(element, "Direction", "1 0 0 0 1 0 0 0 1", 9, direction, err));
    for (int k = 0; k < 9; k++)
        if (direction[k] != (k % 4 == 0)) return refuse(err, "its %s turns the cells", "Direction");
    grid->spacing = spacing[0];
    for (int k = 0; k < 3; k++) {
        const bool is_spanned = k < grid->box.dimensions;
        grid->box.size[k] = is_spanned ? grid->size[k] * grid->spacing : 1;
        if (!is_spanned) grid->box.origin[k] = 0;
        if (is_spanned && (spacing[k] != spacing[0] || spacing[k] < 1e-37 || spacing[k] > 1e37))
            return refuse(err, "its cells are %g by %g by %g, and not cubes with a side from 1e-37 to 1e37", spacing[0],
                          spacing[1], spacing[2]);
        if (fabs(grid->box.origin[k]) > 1e9 * grid->box.size[k])
            return refuse(err, "its origin, at %g, is so far out that the cells would merge", grid->box.origin[k]);
    }
    return CAROM_OK;
}

static carom_status check_piece(heading *h, carom_xml_element element, carom_error *err) {
    double extent[6];
    TRY(read_numbers(element, "Extent", "", 6, extent, err));
    bool is_all = h->pieces++ == 0;
    for (int k = 0; k < 6; k++) is_all &= extent[k] == h->extent[k];
    return is_all ? CAROM_OK
                  : refuse(err, "a piece of '%.80s' is not the whole", carom_xml_attribute(element, "Extent", ""));
}

static carom_status add_array(carom_vti_layout *layout, carom_xml_element element, carom_error *err) {
    const char *name = carom_xml_attribute(element, "Name", "");
    const bool is_solid = strcmp(name, "solid") == 0 && strcmp(carom_xml_attribute(element, "type", ""), "UInt8") == 0;
    double components, offset;
    TRY(expect(element, "format", "", "appended", err));
    if (!is_solid) TRY(expect(element, "type", "", "Float32", err));
    TRY(read_numbers(element, "NumberOfComponents", "1", 1, &components, err));
    TRY(read_numbers(element, "offset", "", 1, &offset, err));
    if (!*name || strlen(name) >= VTI_NAME_SIZE) return refuse(err, "an array's name has %zu bytes", strlen(name));
    if (components != 1 && (is_solid || (components != 3 && components != 6)))
        return refuse(err, "the array '%s' has %g components", name, components);
    if (!is_whole_within(offset, 0, 0x1p53)) return refuse(err, "the array '%s' has an offset of %g", name, offset);
    if (!is_solid && layout->array_count == MAX_VTI_ARRAYS) return refuse(err, "it has over %d arrays", MAX_VTI_ARRAYS);
    carom_vti_array *array = is_solid ? &layout->solid : &layout->arrays[layout->array_count++];
    *array = (carom_vti_array){.components = (int)components,
                               .cell_bytes = is_solid ? 1 : (size_t)components * sizeof(float),
                               .offset = (off_t)offset};
    snprintf(array->name, sizeof array->name, "%s", name);
    return CAROM_OK;
}

static carom_status open_array(heading *h, carom_xml_element element, carom_error *err) {
    const char *name = carom_xml_attribute(element, "Name", "");
    h->is_in_time = h->section == IN_FIELD_DATA && strcmp(name, "TimeValue") == 0 &&
                    strcmp(carom_xml_attribute(element, "format", ""), "ascii") == 0;
    if (h->section == IN_POINT_DATA) return refuse(err, "'%.80s' is point data, and not of the cells", name);
    return h->section == IN_CELL_DATA ? add_array(&h->image->layout, element, err) : CAROM_OK;
}

static carom_status open_element(void *context, carom_xml_element element, carom_error *err) {
    heading *h = context;
    if (strcmp(element.name, "VTKFile") == 0) return check_file(element, err);
    if (strcmp(element.name, "ImageData") == 0) return read_grid(h, element, err);
    if (strcmp(element.name, "Piece") == 0) return check_piece(h, element, err);
    if (strcmp(element.name, "DataArray") == 0) return open_array(h, element, err);
    if (strcmp(element.name, "AppendedData") == 0) return expect(element, "encoding", "", "raw", err);
    if (strcmp(element.name, "FieldData") == 0) h->section = IN_FIELD_DATA;
    if (strcmp(element.name, "CellData") == 0) h->section = IN_CELL_DATA;
    if (strcmp(element.name, "PointData") == 0) h->section = IN_POINT_DATA;
    return CAROM_OK;
}

static carom_status close_element(void *context, const char *name, const char *text, carom_error *err) {
    heading *h = context;
    if (!h->is_in_time || strcmp(name, "DataArray") != 0) return CAROM_OK;
    h->is_in_time = false;
    h->image->has_time = carom_xml_numbers(text, 1, &h->image->time);
    return h->image->has_time ? CAROM_OK : refuse(err, "its time is '%s', and not a number", text);
}

static carom_status refuse_cut_off(const carom_vti *image, const char *where, carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT, "%s: the file is cut off in %s; copy it again", image->path, where);
}

static bool read_at(const carom_vti *image, off_t offset, void *to, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t got = pread(fileno(image->stream), (char *)to + done, bytes - done, offset + (off_t)done);
        if (got <= 0) return false;
        done += (size_t)got;
    }
    return true;
}

/* Turns its offset into the place of its first value in the file. */
static carom_status locate_array(const carom_vti *image, off_t data, off_t file_bytes, carom_vti_array *array,
                                 carom_error *err) {
    char where[VTI_NAME_SIZE + 16];
    snprintf(where, sizeof where, "the array '%s'", array->name);
    const uint64_t wanted = grid_cells(&image->layout.grid) * array->cell_bytes;
    uint64_t bytes;
    if (!read_at(image, data + array->offset, &bytes, sizeof bytes)) return refuse_cut_off(image, where, err);
    array->offset += data + (off_t)sizeof bytes;
    if (bytes != wanted)
        return refuse(err, "%s: %s has %ju bytes, and the extent needs %ju", image->path, where, (uintmax_t)bytes,
                      (uintmax_t)wanted);
    return array->offset + (off_t)bytes <= file_bytes ? CAROM_OK : refuse_cut_off(image, where, err);
}

/* The data follow an underscore. */
static carom_status locate_arrays(carom_vti *image, off_t rest, carom_error *err) {
    carom_vti_layout *layout = &image->layout;
    struct stat file;
    char mark;
    do
        if (!read_at(image, rest++, &mark, 1) || fstat(fileno(image->stream), &file) != 0)
            return refuse_cut_off(image, "its heading", err);
    while (mark && strchr(" \t\r\n", mark));
    if (mark != '_') return refuse(err, "%s: its data do not begin with '_'", image->path);
    for (int k = 0; k < layout->array_count; k++) TRY(locate_array(image, rest, file.st_size, &layout->arrays[k], err));
    return layout->solid.components > 0 ? locate_array(image, rest, file.st_size, &layout->solid, err) : CAROM_OK;
}

carom_status carom_vti_open(carom_vti *image, const char *path, carom_error *err) {
    *image = (carom_vti){0};
    snprintf(image->path, sizeof image->path, "%s", path);
    TRY(carom_xml_open(path, &image->stream, err));
    heading h = {.image = image};
    carom_xml_reader reader = {.context = &h, .open = open_element, .close = close_element, .last = "AppendedData"};
    TRY(carom_xml_read(&reader, image->stream, path, err));
    if (reader.is_cut_off) return refuse_cut_off(image, "its heading", err);
    if (image->layout.grid.box.dimensions == 0 || image->layout.array_count == 0 || reader.rest == 0)
        return refuse(err, "%s: it holds no fields on a grid", path);
    return locate_arrays(image, reader.rest, err);
}

carom_status carom_vti_check_like(const carom_vti *image, const carom_vti_layout *first, carom_error *err) {
    const carom_vti_layout *own = &image->layout;
    bool has_cells = own->grid.spacing == first->grid.spacing && own->grid.box.dimensions == first->grid.box.dimensions;
    for (int k = 0; k < 3; k++)
        has_cells &= own->grid.size[k] == first->grid.size[k] && own->grid.box.origin[k] == first->grid.box.origin[k];
    bool has_arrays = own->array_count == first->array_count;
    for (int k = 0; k < own->array_count && has_arrays; k++)
        has_arrays = own->arrays[k].components == first->arrays[k].components &&
                     strcmp(own->arrays[k].name, first->arrays[k].name) == 0;
    if (has_cells && has_arrays) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s: its %s are not those of the first frame; keep the frames of each run apart, or view this "
                      "one alone",
                      image->path, has_cells ? "arrays" : "cells");
}

carom_status carom_vti_read(const carom_vti *image, const carom_vti_array *array, void *values, carom_error *err) {
    const size_t bytes = grid_cells(&image->layout.grid) * array->cell_bytes;
    return read_at(image, array->offset, values, bytes) ? CAROM_OK : refuse_cut_off(image, "its data", err);
}

void carom_vti_close(carom_vti *image) {
    if (image->stream) fclose(image->stream);
    image->stream = NULL;
}
