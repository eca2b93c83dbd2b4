/* A labelled image, and its media. */
#include "model/yaml/arrays.h"
#include "photons/settings.h"

#include <stdlib.h>

enum { LABELS = 1 << 16 };

typedef struct {
    carom_node *file, *labels, *media;
    double spacing, origin[3];
} voxel_keys;

static const carom_key VOXEL_KEYS[] = {
    {KEY(voxel_keys, file, KEY_OTHER), .form = "file", .group = 1, .required = true,
     .doc = "An NPY file of labels, of the shape (nz, ny, nx). They are whole numbers from 0 to 65,535."},
    {KEY(voxel_keys, labels, KEY_OTHER), .form = "[array](files.md#arrays)", .group = 1, .required = true,
     .doc = "The same."},
    {KEY(voxel_keys, media, KEY_MAP), .required = true,
     .doc = "From each label to a [medium](#medium), whose columns begin `label_N`. Label 0 may be left to the box's."},
    {KEY(voxel_keys, spacing, KEY_NUMBER), .range = POSITIVE,
     .doc = "The side of a voxel. Default: the image fills the box."},
    {KEY(voxel_keys, origin, KEY_VECTOR), .doc = "The image's low corner. Default: the box's."},
};
const carom_section carom_labelled_image_section = {.title = "Labelled image", .noun = "'voxels'", KEYS(VOXEL_KEYS)};

/* Gives each label its medium, or leaves 0. */
static carom_status list_media(carom_model *model, const carom_node *media, uint16_t *of_label, carom_optics *optics,
                               carom_error *err) {
    for (int k = 0; k < media->count; k++) {
        const carom_node *node = media->items[k];
        char *end;
        const long label = strtol(node->key, &end, 10);
        if (*end || end == node->key || label < 0 || label >= LABELS || of_label[label])
            return key_fail(err, node, "'%.40s' is no label, or is given twice; use a whole number from 0 to %d",
                            node->key, LABELS - 1);
        of_label[label] = (uint16_t)optics->medium_count;
        const char *name = optics->names[optics->medium_count++] = carom_arena_print(&model->arena, "label_%ld", label);
        if (!name) return carom_out_of_memory(err);
    }
    return CAROM_OK;
}

static carom_status place_image(const carom_box *box, const carom_node *node, voxel_keys keys, carom_voxel_image *image,
                                carom_error *err) {
    image->spacing = keys.spacing > 0 ? keys.spacing : box->size[0] / image->size[0];
    for (int axis = 0; axis < 3; axis++) {
        image->origin[axis] = carom_node_get(node, "origin") ? keys.origin[axis] : box->origin[axis];
        if (keys.spacing == 0 && fabs(image->size[axis] * image->spacing / box->size[axis] - 1) > 1e-6)
            return node_fail(
                err, node,
                "the image is %d by %d by %d voxels along x, y and z, which are not the proportions of the "
                "box; see that its array is indexed [z, y, x], or give its `spacing`",
                image->size[0], image->size[1], image->size[2]);
    }
    return CAROM_OK;
}

static carom_status read_image(carom_model *model, carom_reader *reader, carom_node *node, carom_arena *scratch,
                               carom_optics *optics, carom_error *err) {
    voxel_keys keys = {0};
    uint16_t *of_label, *media;
    TRY(carom_keys_read(reader, node, &carom_labelled_image_section, &keys, err));
    TRY_TAKE(scratch, of_label, LABELS, err);
    TRY(list_media(model, keys.media, of_label, optics, err));
    carom_node *array = keys.labels ? keys.labels : carom_node_create(&model->arena, NODE_MAP, "", keys.file->place);
    if (!array || (keys.file && !carom_node_append(&model->arena, array, keys.file))) return carom_out_of_memory(err);
    carom_tensor labels = {.axes = 3, .shape = {ANY_LENGTH, ANY_LENGTH, ANY_LENGTH}};
    TRY(carom_read_indices(reader, array, "voxels", LABELS, "labels", scratch, &labels, err));
    const size_t count = carom_tensor_count(&labels);
    if (count == 0 || count > UINT32_MAX)
        return node_fail(err, array, "the image has %zu voxels; give from 1 to 4e9", count);
    TRY_TAKE(&model->arena, media, count, err);
    for (size_t k = 0; k < count; k++) {
        const int label = (int)tensor_value(&labels, k);
        media[k] = of_label[label];
        if (label > 0 && media[k] == 0)
            return key_fail(err, keys.media, "the image has the label %d; give it a medium", label);
    }
    optics->voxels =
        (carom_voxel_image){.media = media, .size = {(int)labels.shape[2], (int)labels.shape[1], (int)labels.shape[0]}};
    return place_image(&model->box, node, keys, &optics->voxels, err);
}

carom_status carom_photons_read_voxels(carom_model *model, carom_reader *reader, carom_node *node, carom_optics *optics,
                                       carom_error *err) {
    carom_arena scratch = {0};
    const carom_status status = read_image(model, reader, node, &scratch, optics, err);
    carom_arena_destroy(&scratch);
    return status;
}
