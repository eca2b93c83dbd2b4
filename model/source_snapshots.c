/* The sources whose particles are given one by one: in a file, or as `positions`. */
#include "core/hash.h"
#include "core/vector.h"
#include "model/model.h"

#include <inttypes.h>
#include <string.h>

static void release_snapshot(void *snapshot) { carom_snapshot_destroy(snapshot); }

static carom_status create_snapshot(carom_model *model, carom_source *source, carom_error *err) {
    source->snapshot = carom_arena_take_object(&model->arena, sizeof *source->snapshot, release_snapshot);
    return source->snapshot ? CAROM_OK : carom_out_of_memory(err);
}

static void tell_of_file(carom_model *model, const carom_node *file, const char *shown,
                         const carom_snapshot_facts *facts) {
    if (facts->was_rotated)
        carom_model_warn(model, file->place,
                         "%s was turned, so that its box's first edge lies along x and its second in the xy plane",
                         shown);
    if (facts->has_unnamed_columns)
        carom_model_warn(model, file->place,
                         "%s has more than four columns, and is read as species, x, y and z; name them with Properties "
                         "in its second line",
                         shown);
    if (facts->lacks_final_newline)
        carom_model_warn(model, file->place, "%s ends without a newline; see that it is not cut off", shown);
    if (*facts->unused)
        carom_model_warn(model, file->place, "Carom does not use these from %s: %s", shown, facts->unused);
    if (facts->seems_flat && !carom_node_get(carom_node_get(model->root, "box"), "size"))
        carom_model_warn(model, file->place,
                         "%s is flat, and is taken to have two dimensions; a `size` of the box settles that", shown);
}

static carom_status read_substyles(const carom_node *list, carom_atom_style *style, carom_error *err) {
    if (list->kind != NODE_LIST)
        return node_fail(err, list, "'substyles' is %s; give a list, as [sphere, bond]", carom_node_describe(list));
    if (style->name != STYLE_UNSAID && style->name != STYLE_HYBRID)
        return key_fail(err, list, "'substyles' is for the style hybrid; remove it, or `style`");
    style->name = STYLE_HYBRID;
    for (int k = 0; k < list->count; k++)
        if (!carom_atom_style_add(style, list->items[k]->text))
            return node_fail(err, list->items[k],
                             "Carom lacks that sub-style; use atomic, charge, bond, angle, molecular, full, sphere or "
                             "dipole, or leave out `substyles` to read only types and positions");
    return CAROM_OK;
}

/* The file is read before the source's other keys, as it may settle the dimensions. */
static carom_status read_style(const carom_model *model, const carom_source *source, carom_trajectory *t,
                               carom_error *err) {
    const carom_node *style = carom_node_get(source->node, "style");
    const carom_node *substyles = carom_node_get(source->node, "substyles");
    if (style && style->kind == NODE_NULL) style = NULL;
    if (substyles && substyles->kind == NODE_NULL) substyles = NULL;
    const carom_node *given = style ? style : substyles;
    if (given && t->format != FORMAT_DATA)
        return key_fail(err, given, "'%s' is for LAMMPS data files, and %s is none; remove it", given->key,
                        t->lines.path);
    t->style.takes_8_columns_as_atomic = model->keeps_1_0_defaults;
    for (int k = 0; style && carom_atom_styles[k]; k++)
        if (strcmp(style->text, carom_atom_styles[k]) == 0) t->style.name = k;
    if (style && t->style.name == STYLE_UNSAID)
        return node_fail(err, style,
                         "Carom lacks that style; use atomic, charge, bond, angle, molecular, full, sphere or hybrid");
    return substyles ? read_substyles(substyles, &t->style, err) : CAROM_OK;
}

static carom_status read_frame(carom_model *model, carom_source *source, carom_trajectory *t, int64_t index,
                               carom_error *err) {
    const int64_t frames = (int64_t)t->frame_count;
    TRY(read_style(model, source, t, err));
    if (index >= frames && t->is_cut_off) return carom_fail(err, CAROM_BAD_INPUT, "%s", t->cut.message);
    if (index >= frames || index < -frames)
        return node_fail(err, carom_node_get(source->node, "frame"),
                         "there is no frame %" PRId64 " in %s; choose one from 0 to %" PRId64, index, t->lines.path,
                         frames - 1);
    if (index < 0 && t->is_cut_off)
        carom_model_warn(model, source->node->place, "counting back from the last whole frame, as %s", t->cut.message);
    return carom_trajectory_read(t, (size_t)(index < 0 ? frames + index : index), source->snapshot, err);
}

/* It closes the stream. */
static carom_status read_stream(carom_model *model, carom_source *source, FILE *stream, const char *shown,
                                int64_t index, carom_error *err) {
    carom_trajectory trajectory;
    carom_status status =
        carom_trajectory_open(&trajectory, stream, shown, index < 0 ? SIZE_MAX : (size_t)index + 1, err);
    if (status == CAROM_OK) status = read_frame(model, source, &trajectory, index, err);
    carom_trajectory_close(&trajectory);
    return status;
}

static bool uses_charges(const carom_model *model) {
    static const char *const NAMES[] = {"charge", "q1", "q2", "coulomb", NULL};
    const carom_node *scene = model->root, *parameters = carom_node_get(scene, "parameters");
    return carom_formula_mentions(parameters, carom_node_get(scene, "forces"), NAMES) ||
           carom_formula_mentions(parameters, carom_node_get(scene, "run"), NAMES) ||
           model_has_force(model, "electric") || model_has_force(model, "magnetic") || model_has_force(model, "coil");
}

static carom_status keep_coefficients(carom_model *model, carom_source *source, carom_error *err) {
    const carom_snapshot *snapshot = source->snapshot;
    carom_coefficient_set *kept = &source->coefficients;
    *kept = snapshot->coefficients;
    TRY_TAKE(&model->arena, kept->rows.items, kept->rows.count, err);
    for (size_t k = 0; k < kept->rows.count; k++) kept->rows.items[k] = snapshot->coefficients.rows.items[k];
    return CAROM_OK;
}

carom_status carom_model_read_coefficients(carom_model *model, carom_node *file, carom_source *source,
                                           carom_error *err) {
    const char *shown;
    FILE *stream;
    source->node = file;
    TRY(create_snapshot(model, source, err));
    source->snapshot->takes_coefficients = true;
    TRY(carom_inputs_open(&model->inputs, file, &shown, &stream, err));
    TRY(read_stream(model, source, stream, shown, -1, err));
    TRY(keep_coefficients(model, source, err));
    carom_snapshot_destroy(source->snapshot);
    return CAROM_OK;
}

/* A molecule is made whole along its order in the file, and leaves its box, its ids and its motion behind. */
static carom_status make_template(carom_snapshot *snapshot, carom_error *err) {
    carom_frame *frame = &snapshot->frame;
    for (size_t i = 1; i < frame->count && snapshot->file.has_box; i++) {
        double *point = frame->position + 3 * i, step[3];
        vector_difference(point, point - 3, step);
        carom_box_nearest_image(&frame->box, step);
        for (int k = 0; k < 3; k++) point[k] = point[k - 3] + step[k];
    }
    for (size_t k = 0; k < 3 * frame->count; k++) frame->velocity[k] = frame->spin[k] = 0;
    frame->box = (carom_box){.dimensions = frame->box.dimensions, .size = {1, 1, 1}};
    snapshot->file.has_box = frame->has_spins = false;
    carom_contact_history_destroy(&snapshot->history);
    return carom_frame_set_attributes(frame, frame->attributes & (ATTRIBUTE_BIT(charge) | ATTRIBUTE_BIT(rigid)), err);
}

/* The node that names a source's file, if it has one. */
static carom_node *file_of(carom_node *source) {
    carom_node *file = carom_node_get(source, "file"), *pattern = carom_node_get(source, "template");
    if (!carom_node_get(source, "molecules")) return file;
    if (pattern) return pattern->count == 1 && carom_node_get(pattern, "file") ? pattern->items[0] : pattern;
    if (file) file->key = "template";
    return file;
}

static carom_status load_file(carom_model *model, carom_reader *reader, carom_source *source, carom_node *file,
                              carom_error *err) {
    const carom_node *frame = carom_node_get(source->node, "frame");
    int64_t index = -1;
    if (frame && frame->kind != NODE_NULL) TRY(carom_read_integer(reader, frame, "frame", ANY_VALUE, &index, err));
    TRY(create_snapshot(model, source, err));
    source->snapshot->takes_coefficients = model_has_force(model, "coefficients");
    source->snapshot->takes_only_ids = model->keeps_1_0_defaults;
    const char *shown;
    FILE *stream;
    TRY(carom_inputs_open(&model->inputs, file, &shown, &stream, err));
    const carom_status status = read_stream(model, source, stream, shown, index, err);
    if (model->keeps_1_0_defaults) carom_frame_set_attributes(&source->snapshot->frame, 0, NULL);
    tell_of_file(model, file, shown, &source->snapshot->file);
    if (source->snapshot->frame.attributes & ATTRIBUTE_BIT(charge) && !uses_charges(model))
        carom_model_warn(model, file->place,
                         "the charges of %s are kept and written, but no force uses them; for electrostatics, add "
                         "{pair: coulomb, strength: ...} to `forces`",
                         shown);
    TRY(status);
    if (carom_node_get(source->node, "molecules")) TRY(make_template(source->snapshot, err));
    return keep_coefficients(model, source, err);
}

/* Random numbers are keyed by step and id, and a run counts its steps from 0. With the seed alone, one that went on
 * from another's state would repeat that one's noise. */
static void mix_state_into_seed(carom_model *model, const carom_snapshot *snapshot) {
    if (!model->keeps_1_0_defaults) model->seed = hash_mix(hash_mix(model->seed) ^ carom_snapshot_hash(snapshot));
}

carom_status carom_model_open_sources(carom_model *model, carom_reader *reader, carom_node *particles,
                                      carom_error *err) {
    TRY_TAKE(&model->arena, model->sources, particles->count, err);
    model->source_count = particles->count;
    for (int k = 0; k < particles->count; k++) {
        model->sources[k].node = particles->items[k];
        carom_node *file = file_of(particles->items[k]);
        if (!file || file->kind != NODE_TEXT) continue;
        TRY(load_file(model, reader, &model->sources[k], file, err));
        mix_state_into_seed(model, model->sources[k].snapshot);
    }
    return CAROM_OK;
}

carom_status carom_source_read_positions(carom_model *model, carom_reader *reader, carom_source *source,
                                         carom_error *err) {
    TRY(create_snapshot(model, source, err));
    carom_arena scratch = {0};
    const carom_status status = carom_source_read_arrays(model, reader, source, &scratch, err);
    carom_arena_destroy(&scratch);
    if (status == CAROM_OK) mix_state_into_seed(model, source->snapshot);
    return status;
}
