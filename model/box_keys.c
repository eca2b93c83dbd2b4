#include "model/init/crystal.h"
#include "model/sections.h"

#include <string.h>

typedef struct {
    carom_node *size, *origin, *periodic, *tilt;
} box_keys;

static const carom_key BOX_KEYS[] = {
    {KEY(box_keys, size, KEY_LIST), .form = "vector",
     .doc = "Two entries make the scene two-dimensional, and a `grid` may have one. Without it, the first file that "
            "has a box supplies one, or "
            "the first "
            "lattice with `cells` and a `density`, `packing` or `spacing`."},
    {KEY(box_keys, origin, KEY_OTHER), .form = "vector, or one number",
     .doc = "The low corner. Default: that of the first file that has a box, or 0."},
    {KEY(box_keys, periodic, KEY_OTHER), .form = "switch, or one for each axis",
     .doc = "A face that is not periodic is a [wall](#walls). Default: that file's, or true."},
    {KEY(box_keys, tilt, KEY_LIST), .form = "`[xy, xz, yz]`; `[xy]` in 2D",
     .doc = "The edges are (Lx, 0, 0), (xy Ly, Ly, 0) and (xz Lz, yz Lz, Lz). For particles only; a lattice is sheared "
            "with them. Default: "
            "that file's, or 0."},
};
const carom_section carom_box_section = {.title = "box", .noun = "'box'", .doc = NULL, KEYS(BOX_KEYS)};

static bool supplies_box(const carom_source *source) {
    if (source->snapshot) return source->snapshot->file.has_box;
    return source_has(source, "lattice") && source_has(source, "cells") &&
           (source_has(source, "density") || source_has(source, "packing") || source_has(source, "spacing"));
}

static const carom_source *box_supplier(const carom_model *model) {
    for (int k = 0; k < model->source_count; k++)
        if (supplies_box(&model->sources[k])) return &model->sources[k];
    return NULL;
}

static int dimensions_of_source(const carom_source *source) {
    const carom_node *lattice = carom_node_get(source->node, "lattice");
    const carom_node *positions = carom_node_get(source->node, "positions");
    if (source->snapshot) return source->snapshot->frame.box.dimensions;
    if (lattice) return !strcmp(lattice->text, "square") || !strcmp(lattice->text, "hex") ? 2 : 3;
    return positions && positions->count > 0 && positions->items[0]->count == 2 ? 2 : 3;
}

static carom_status read_keys(carom_model *model, carom_reader *reader, box_keys *keys, carom_error *err) {
    carom_node *box = carom_node_put(&model->arena, model->root, "box", NODE_MAP, "");
    return box ? carom_keys_read(reader, box, &carom_box_section, keys, err) : carom_out_of_memory(err);
}

carom_status carom_model_find_dimensions(carom_model *model, carom_reader *reader, carom_error *err) {
    box_keys keys = {0};
    TRY(read_keys(model, reader, &keys, err));
    if (keys.size && keys.size->count != 2 && (keys.size->count != 1 || !reader->allows_line))
        TRY(carom_expect_list(keys.size, "size", 3, err));
    const carom_source *supplier = box_supplier(model);
    if (!supplier && model->source_count > 0) supplier = &model->sources[0];
    reader->dimensions = model->box.dimensions = keys.size  ? keys.size->count
                                                 : supplier ? dimensions_of_source(supplier)
                                                            : 3;
    return CAROM_OK;
}

static carom_status take_box_from_source(carom_model *model, carom_error *err) {
    const carom_source *supplier = box_supplier(model);
    if (!supplier)
        return node_fail(
            err, carom_node_get(model->root, "particles"),
            "nothing gives the box its size; add `box: {size: [...]}`, or give a lattice `cells` and a `density`");
    if (supplier->snapshot) {
        model->box = supplier->snapshot->frame.box;
        for (int k = 0; k < 3; k++) model->box.size[k] *= supplier->given.replicate[k];
        return CAROM_OK;
    }
    TRY(carom_crystal_cell(model, supplier, model->box.size, err));
    for (int k = 0; k < 3; k++) model->box.size[k] *= supplier->given.cells[k];
    return CAROM_OK;
}

static carom_status read_periodic(const carom_node *node, carom_box *box, carom_error *err) {
    if (node->kind == NODE_LIST) TRY(carom_expect_list(node, "periodic", box->dimensions, err));
    for (int k = 0; k < box->dimensions; k++)
        TRY(carom_read_boolean(node->kind == NODE_LIST ? node->items[k] : node, "periodic", &box->periodic[k], err));
    return CAROM_OK;
}

static carom_status read_origin(carom_reader *reader, const carom_node *node, carom_box *box, carom_error *err) {
    if (node->kind == NODE_LIST)
        return carom_read_numbers(reader, node, "origin", ANY_VALUE, box->dimensions, box->origin, err);
    for (int k = 0; k < box->dimensions; k++)
        TRY(carom_read_number(reader, node, "origin", ANY_VALUE, &box->origin[k], err));
    return CAROM_OK;
}

static carom_status read_tilt(carom_reader *reader, const carom_node *node, carom_box *box, carom_error *err) {
    const bool is_short = box->dimensions == 2 && node->count >= 1 && node->count < 3;
    TRY(carom_read_numbers(reader, node, "tilt", ANY_VALUE, is_short ? node->count : 3, box->tilt, err));
    if (box->dimensions == 2 && (box->tilt[1] != 0 || box->tilt[2] != 0))
        return node_fail(err, node, "a two-dimensional box tilts in xy only; write `tilt: [xy]`");
    for (int k = 0; k < 3; k++)
        if (fabs(box->tilt[k]) > 100)
            return node_fail(err, node, "a tilt of %g is too steep; give the ratio of shift to height, not a length",
                             box->tilt[k]);
    return CAROM_OK;
}

/* A scene that gives a size keeps the rest of a file's box. */
static void keep_all_but_size(carom_model *model) {
    const carom_source *supplier = box_supplier(model);
    if (!supplier || !supplier->snapshot || model->keeps_1_0_defaults) return;
    const carom_box *file = &supplier->snapshot->frame.box;
    carom_box *box = &model->box;
    const int axes = box->dimensions == 3 && file->dimensions == 3 ? 3 : 2;
    for (int k = 0; k < axes; k++) {
        box->origin[k] = file->origin[k];
        box->periodic[k] = file->periodic[k];
    }
    for (int k = 0; k < (axes == 3 ? 3 : 1) && !model->has_grid; k++) box->tilt[k] = file->tilt[k];
}

/* A low face is placed by the origin, and a high one by that and the size. */
static void note_faces_from_file(carom_model *model, box_keys keys) {
    const carom_source *supplier = box_supplier(model);
    if (!supplier || !supplier->snapshot) return;
    const bool *is_undisplaced = supplier->snapshot->file.is_undisplaced;
    bool *may_have_displaced = model->sources[supplier - model->sources].may_have_displaced;
    for (int low = 0; low < 6; low += 2) {
        may_have_displaced[low] = !keys.origin && !is_undisplaced[low];
        const bool keeps_origin = model->box.origin[low / 2] == supplier->snapshot->frame.box.origin[low / 2];
        const bool is_moved_by_low = (keys.size ? !keys.origin : !keeps_origin) && !is_undisplaced[low];
        may_have_displaced[low + 1] = is_moved_by_low || (!keys.size && !is_undisplaced[low + 1]);
    }
}

/* Writes a default into the scene, as a list of numbers or, without `numbers`, of switches. */
static bool fill_in(carom_model *model, const char *key, int count, const double *numbers) {
    carom_node *box = carom_node_get(model->root, "box");
    if (carom_node_get(box, key)) return true;
    carom_node *list = carom_node_put(&model->arena, box, key, NODE_LIST, "");
    for (int k = 0; k < count && list; k++) {
        const char *text = numbers                  ? carom_arena_print(&model->arena, "%.17g", numbers[k])
                           : model->box.periodic[k] ? "true"
                                                    : "false";
        if (!carom_node_append(&model->arena, list, carom_node_create(&model->arena, NODE_TEXT, text, box->place)))
            return false;
    }
    return list;
}

carom_status carom_model_read_box(carom_model *model, carom_reader *reader, carom_error *err) {
    box_keys keys = {0};
    TRY(read_keys(model, reader, &keys, err));
    carom_box *box = &model->box;
    const int d = reader->dimensions < 3 ? reader->dimensions : 3;
    *box = (carom_box){.dimensions = d, .size = {1, 1, 1}, .periodic = {true, d > 1, d == 3}};
    TRY(keys.size ? carom_read_numbers(reader, keys.size, "size", POSITIVE, d, box->size, err)
                  : take_box_from_source(model, err));
    if (keys.size) keep_all_but_size(model);
    if (keys.origin) TRY(read_origin(reader, keys.origin, box, err));
    note_faces_from_file(model, keys);
    if (keys.periodic) TRY(read_periodic(keys.periodic, box, err));
    if (keys.tilt) TRY(read_tilt(reader, keys.tilt, box, err));
    for (int k = 0; k < d; k++)
        if (fabs(box->origin[k]) > 1e9 * box->size[k])
            return node_fail(err, carom_node_get(model->root, "box"),
                             "the origin is so far out that positions would lose their digits; move it nearer to 0");
    const bool is_filled = fill_in(model, "origin", d, box->origin) && fill_in(model, "periodic", d, NULL) &&
                           (model->has_grid || fill_in(model, "tilt", d == 3 ? 3 : 1, box->tilt));
    return is_filled ? CAROM_OK : carom_out_of_memory(err);
}
