/* The particles of a file, or of `positions`. */
#include "model/init/file_topology.h"
#include "model/init/labels.h"
#include "model/init/placer.h"
#include "model/init/properties.h"

/* Particle j of those that are given. */
static carom_status place_one(carom_placer *p, size_t j, const double shift[3], uint32_t *places, carom_error *err) {
    carom_frame *frame = p->frame;
    const size_t i = frame->count;
    TRY(carom_frame_append(frame, &p->source->snapshot->frame, j, err));
    double *point = frame->position + 3 * i;
    if (frame->box.dimensions == 2 && (point[2] != 0 || frame->velocity[3 * i + 2] != 0))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "particle %zu of the file leaves the plane z = 0; give the box three sizes", j);
    for (int k = 0; k < 3; k++) point[k] += shift[k];
    TRY(carom_obstacles_wrap(&frame->box, point, frame->image + 3 * i, j, err));
    const bool is_kept = carom_placer_is_in_region(p, point);
    if (places) places[j] = is_kept ? (uint32_t)i : LEFT_OUT;
    if (!is_kept) return carom_frame_resize(frame, i, err);
    return carom_obstacles_check_centre(p->shapes, &p->walls, &frame->box, point, j,
                                        ", or leave it out with a `region`", err);
}

static carom_status place_copy(carom_placer *p, const double shift[3], uint32_t *places, carom_error *err) {
    const carom_node *listed = p->source->given.positions;
    for (size_t j = 0; j < p->source->snapshot->frame.count; j++) {
        const carom_status status = place_one(p, j, shift, places, err);
        if (status == CAROM_BAD_INPUT)
            carom_place_prefix((listed && listed->kind == NODE_LIST ? listed->items[j] : p->source->node)->place, err);
        TRY(status);
    }
    return CAROM_OK;
}

/* Images count the file's own box, so a molecule is made whole before it is copied into a larger one. */
static void unwrap(carom_frame *frame) {
    for (size_t i = 0; i < frame->count; i++) {
        int32_t *image = frame->image + 3 * i;
        double shift[3] = {image[0], image[1], image[2]};
        carom_box_from_edges(&frame->box, shift, shift);
        for (size_t k = 0; k < 3; k++) {
            frame->position[3 * i + k] += shift[k];
            image[k] = 0;
        }
    }
}

typedef struct {
    double least, largest;
} diameter_range;

/* A scene that goes on from another's state often copies its `types`, while the particles may have grown since. Those
 * that a type gave their size are then still of one size. */
static carom_status check_resizing(const carom_placer *p, int type, diameter_range in_file, carom_error *err) {
    static const double ROUNDING_IN_FILES = 1e-5;
    const double given = p->model->types[type].diameter, slack = ROUNDING_IN_FILES * given;
    if (given < 0 || (in_file.least >= given - slack && in_file.largest <= given + slack)) return CAROM_OK;
    const carom_node *node = carom_node_get(p->model->types[type].node, "diameter");
    if (in_file.largest - in_file.least <= slack)
        return node_fail(err, node,
                         "the type '%s' has a diameter of %g, and each particle of it in %.200s has %g; to keep the "
                         "file's, remove this `diameter`; to replace it, give that source `resize: true`",
                         p->model->type_names[type], given, p->source->given.file, in_file.least);
    carom_model_warn(p->model, node->place,
                     "this replaces the diameters of %g to %g that '%s' has in %.200s; to keep those, remove it; if it "
                     "is meant, give that source `resize: true`",
                     in_file.least, in_file.largest, p->model->type_names[type], p->source->given.file);
    return CAROM_OK;
}

static carom_status assign_attributes(carom_placer *p, carom_error *err) {
    const carom_source *source = p->source;
    const carom_frame *frame = p->frame;
    if (source->snapshot->file.has_diameters && !source->given.diameter && !source->given.resize &&
        !p->model->keeps_1_0_defaults) {
        diameter_range ranges[CAROM_MAX_TYPES];
        for (int type = 0; type < CAROM_MAX_TYPES; type++)
            ranges[type] = (diameter_range){.least = HUGE_VAL, .largest = -HUGE_VAL};
        for (size_t i = p->first; i < frame->count; i++) {
            diameter_range *range = &ranges[frame->type[i]];
            *range = (diameter_range){.least = fmin(range->least, frame->diameter[i]),
                                      .largest = fmax(range->largest, frame->diameter[i])};
        }
        for (int type = 0; type < p->model->type_count; type++) TRY(check_resizing(p, type, ranges[type], err));
    }
    carom_properties_assign(p->model, p->index, p->frame, p->first);
    return CAROM_OK;
}

carom_status carom_place_given(carom_placer *p, carom_error *err) {
    const double *copies = p->source->given.replicate;
    carom_snapshot *snapshot = p->source->snapshot;
    uint32_t *places = NULL;
    size_t placed = 0;
    if (!topology_is_empty(&snapshot->topology) || snapshot->history.pairs.count + snapshot->history.walls.count > 0)
        TRY_TAKE(&p->scratch, places, p->source->expected, err);
    double strides[ATTRIBUTES] = {0}, copy = 0;
    carom_labels_strides(&snapshot->frame, strides);
    if (copies[0] * copies[1] * copies[2] > 1) unwrap(&snapshot->frame);
    for (int64_t z = 0; (double)z < copies[2] && p->source->expected > 0; z++)
        for (int64_t y = 0; (double)y < copies[1]; y++)
            for (int64_t x = 0; (double)x < copies[0]; x++) {
                double shift[3] = {(double)x, (double)y, (double)z};
                carom_box_from_edges(&p->source->snapshot->frame.box, shift, shift);
                const size_t first = p->frame->count;
                TRY(place_copy(p, shift, places ? places + placed : NULL, err));
                for (size_t i = first; i < p->frame->count; i++) carom_labels_shift(p->frame, i, strides, copy);
                copy++;
                placed += snapshot->frame.count;
            }
    if (places) TRY(carom_source_add_topology(p->unfinished, p->source, places, err));
    return assign_attributes(p, err);
}
