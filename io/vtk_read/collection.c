#include "io/vtk_read/collection.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    carom_pvd *series;
    const char *path;
} listing;

static bool ends_with(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

bool carom_pvd_recognise(const char *path) {
    return ends_with(path, ".pvd") || ends_with(path, ".vti") || ends_with(path, ".vtp");
}

static carom_status check_is_image(const char *name, carom_error *err) {
    if (ends_with(name, ".vti")) return CAROM_OK;
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "'%.200s' is %s, and only fields (.vti) can be played; give what a `fields` output wrote, or open "
        "this in ParaView",
        name, ends_with(name, ".vtp") ? "a surface" : "no ImageData");
}

static carom_status add_frame(carom_pvd *series, carom_pvd_entry entry, carom_error *err) {
    return entry.path && APPEND(series->frames, entry) ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status read_entry(const listing *l, carom_xml_element element, carom_error *err) {
    carom_pvd *series = l->series;
    const char *name = carom_xml_attribute(element, "file", ""), *time = carom_xml_attribute(element, "timestep", "");
    const char *slash = *name == '/' ? NULL : strrchr(l->path, '/');
    carom_pvd_entry entry;
    TRY(check_is_image(name, err));
    if (!carom_xml_numbers(time, 1, &entry.time) || fabs(entry.time) > 1e300)
        return carom_fail(err, CAROM_BAD_INPUT, "the timestep of %.200s is '%.40s'; give its time, like 1.5", name,
                          time);
    if (strcmp(carom_xml_attribute(element, "part", "0"), "0") != 0)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "%.200s is one of several parts of a frame; open the series in ParaView", name);
    entry.path = carom_arena_print(&series->arena, "%.*s%s", slash ? (int)(slash + 1 - l->path) : 0, l->path, name);
    return add_frame(series, entry, err);
}

static carom_status open_element(void *context, carom_xml_element element, carom_error *err) {
    if (strcmp(element.name, "DataSet") == 0) return read_entry(context, element, err);
    const char *type = carom_xml_attribute(element, "type", "");
    if (strcmp(element.name, "VTKFile") != 0 || strcmp(type, "Collection") == 0) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "it holds '%.40s', and not a collection; give the .pvd of a `fields` output", type);
}

static carom_status read_list(carom_pvd *series, const char *path, carom_error *err) {
    FILE *stream;
    TRY(carom_xml_open(path, &stream, err));
    carom_xml_reader reader = {.context = &(listing){.series = series, .path = path}, .open = open_element};
    const carom_status status = carom_xml_read(&reader, stream, path, err);
    fclose(stream);
    series->is_cut_off = reader.is_cut_off;
    carom_error_set(&series->cut, "%s: the list of frames is cut off; copy it again", path);
    if (status != CAROM_OK || series->frames.count > 0) return status;
    if (series->is_cut_off) return carom_fail(err, CAROM_BAD_INPUT, "%s", series->cut.message);
    return carom_fail(err, CAROM_BAD_INPUT,
                      "%s: it lists no frame; wait for the run to write one, or give its `fields` an `interval`", path);
}

static carom_status open_listed(const carom_pvd *series, size_t frame, carom_vti *image, carom_error *err) {
    const carom_pvd_entry *entry = &series->frames.items[frame];
    const carom_status status = carom_vti_open(image, entry->path, err);
    if (isnan(entry->time)) return status;
    if (status != CAROM_OK && access(entry->path, F_OK) != 0)
        return carom_fail(err, CAROM_BAD_INPUT, "%s: the frame is missing; keep the frames beside their .pvd",
                          entry->path);
    image->time = entry->time;
    image->has_time = true;
    return status;
}

static void drop_broken_end(carom_pvd *series) {
    for (; series->frames.count > 1; series->frames.count--) {
        carom_vti image;
        carom_error why;
        const carom_status status = carom_pvd_open_frame(series, series->frames.count - 1, &image, &why);
        carom_vti_close(&image);
        if (status == CAROM_OK) return;
        series->is_cut_off = true;
        series->cut = why;
    }
}

carom_status carom_pvd_open(carom_pvd *series, const char *path, carom_error *err) {
    if (ends_with(path, ".pvd")) {
        TRY(read_list(series, path, err));
    } else {
        TRY(check_is_image(path, err));
        TRY(add_frame(series, (carom_pvd_entry){.path = carom_arena_print(&series->arena, "%s", path), .time = NAN},
                      err));
    }
    carom_vti first;
    const carom_status status = open_listed(series, 0, &first, err);
    series->layout = first.layout;
    carom_vti_close(&first);
    if (status == CAROM_OK) drop_broken_end(series);
    return status;
}

carom_status carom_pvd_open_frame(const carom_pvd *series, size_t frame, carom_vti *image, carom_error *err) {
    TRY(open_listed(series, frame, image, err));
    return carom_vti_check_like(image, &series->layout, err);
}

void carom_pvd_close(carom_pvd *series) {
    free(series->frames.items);
    carom_arena_destroy(&series->arena);
    *series = (carom_pvd){0};
}
