#include "model/init/labels.h"

#include <stdlib.h>

/* A molecule id of 0 or less stands for none. */
static bool names_something(int k, double value) { return k == ATTRIBUTE_user_id || value > 0; }

void carom_labels_strides(const carom_frame *file, double strides[ATTRIBUTES]) {
    FOR_ATTRIBUTES(k, file->attributes) {
        double least = 1, largest = 0;
        for (size_t i = 0; i < file->count && carom_attributes[k].offset_key; i++) {
            const double value = file->attribute[k][i];
            if (names_something(k, value)) least = fmin(least, value);
            largest = fmax(largest, value);
        }
        strides[k] = largest - least + 1;
    }
}

void carom_labels_shift(carom_frame *frame, size_t i, const double offsets[ATTRIBUTES], double times) {
    FOR_ATTRIBUTES(k, frame->attributes) {
        if (names_something(k, frame->attribute[k][i])) frame->attribute[k][i] += times * offsets[k];
    }
}

/* `own` has the source's values, sorted. */
static carom_status check_ids(const carom_model *model, const carom_source *source, const double *own, size_t count,
                              double offset, carom_error *err) {
    /* Only the readers that sort by id have seen to this. */
    for (size_t i = 1; i < count; i++)
        if (own[i] == own[i - 1])
            return node_fail(err, source->node, "the id %.0f is given twice; give each particle its own", own[i]);
    for (int k = 0; k < model->output_count && own[0] + offset < 1; k++)
        if (model->outputs[k].format == FORMAT_DATA)
            return node_fail(err, source->node, "%s cannot hold an id below 1; give this source `id_offset: %.0f`",
                             model->outputs[k].file, 1 - own[0]);
    return CAROM_OK;
}

/* `own` has room for the source's values. */
static carom_status admit(carom_model *model, const carom_source *source, int k, carom_frame *frame, size_t first,
                          double *own, double *largest, carom_error *err) {
    const char *name = carom_attributes[k].name, *key = carom_attributes[k].offset_key;
    const bool is_id = k == ATTRIBUTE_user_id, is_given = source_has(source, key);
    const size_t count = frame->count - first;
    const double *values = frame->attribute[k];
    double offsets[ATTRIBUTES] = {0};
    offsets[k] = (double)source->given.offset[k];
    memcpy(own, values + first, count * sizeof *own);
    qsort(own, count, sizeof *own, compare_doubles);
    if (is_id) TRY(check_ids(model, source, own, count, offsets[k], err));
    /* With its offset given, a molecule may be meant to span two sources. */
    for (size_t i = 0; i < first && own[0] <= *largest && (is_id || !is_given); i++) {
        const double unshifted = values[i] - offsets[k];
        if (isnan(unshifted) || !names_something(k, values[i]) ||
            !bsearch(&unshifted, own, count, sizeof *own, compare_doubles))
            continue;
        const bool only_count_rows = own[0] >= 1 && own[count - 1] <= source->expected;
        if (is_id && (is_given || !only_count_rows))
            return node_fail(err, source->node,
                             "an earlier source has the id %.0f too; give this one `id_offset: %.0f`", values[i],
                             *largest + 1 - fmin(1, own[0]));
        offsets[k] = *largest;
        carom_model_warn(
            model, source->node->place,
            "an earlier source has the %s %.0f too, so this one is given `%s: %.0f`; if that is meant, add it", name,
            values[i], key, *largest);
        break;
    }
    for (size_t i = first; i < frame->count; i++) carom_labels_shift(frame, i, offsets, 1);
    *largest = fmax(*largest, own[count - 1] + offsets[k]);
    if (*largest <= LARGEST_WHOLE) return CAROM_OK;
    return node_fail(err, source->node, "this makes the %s %.0f; keep to %g, with smaller ones in the file", name,
                     *largest, LARGEST_WHOLE);
}

/* Each copy of a template is a molecule, and so is a rigid source that has none of its own. */
static bool number_molecules(const carom_source *source, carom_frame *frame, size_t first, double *largest) {
    const carom_snapshot *given = source->snapshot;
    const bool has_own =
        source->kind == SOURCE_CHAINS ||
        (given && (given->frame.attributes & ATTRIBUTE_BIT(molecule) || given->topology.of[BONDS].list.count > 0));
    if (source->kind != SOURCE_MOLECULES && (has_own || !source->given.rigid)) return false;
    const size_t size = source->kind == SOURCE_MOLECULES && given ? given->frame.count : frame->count - first;
    for (size_t i = first; i < frame->count; i++) {
        if ((i - first) % size == 0) ++*largest;
        frame->attribute[ATTRIBUTE_molecule][i] = *largest;
    }
    return true;
}

carom_status carom_labels_admit(carom_model *model, const carom_source *source, carom_frame *frame, size_t first,
                                double largest[ATTRIBUTES], carom_error *err) {
    for (int k = 0; k < ATTRIBUTES; k++) {
        const char *key = carom_attributes[k].offset_key;
        if (!key || first == frame->count) continue;
        if (k == ATTRIBUTE_molecule && number_molecules(source, frame, first, &largest[k])) continue;
        if (source->snapshot && source->snapshot->frame.attributes >> k & 1) {
            double *own = malloc((frame->count - first) * sizeof *own);
            const carom_status status =
                own ? admit(model, source, k, frame, first, own, &largest[k], err) : carom_out_of_memory(err);
            free(own);
            TRY(status);
        } else if (source_has(source, key)) {
            return key_fail(err, carom_node_get(source->node, key), "the file gives no %s; remove `%s`",
                            carom_attributes[k].name, key);
        } else {
            /* This marks them for carom_labels_complete. */
            for (size_t i = first; i < frame->count && frame->attributes >> k & 1; i++) frame->attribute[k][i] = NAN;
        }
    }
    return CAROM_OK;
}

carom_status carom_labels_complete(const carom_model *model, carom_frame *frame, const double largest[ATTRIBUTES],
                                   carom_error *err) {
    double *molecules = frame->attribute[ATTRIBUTE_molecule], *ids = frame->attribute[ATTRIBUTE_user_id];
    if (molecules) {
        uint32_t *sets = malloc((frame->count + 1) * sizeof *sets), of_files = 0, seen = 0;
        if (!sets) return carom_out_of_memory(err);
        carom_topology_molecules(&model->topology, frame->count, sets);
        const bool is_bonded = !topology_is_empty(&model->topology);
        for (size_t i = 0; i < frame->count; i++) {
            if (sets[i] > seen) {
                seen = sets[i];
                if (!isnan(molecules[i])) of_files++;
            }
            if (isnan(molecules[i])) molecules[i] = is_bonded ? largest[ATTRIBUTE_molecule] + sets[i] - of_files : 0;
        }
        free(sets);
    }
    double last = largest[ATTRIBUTE_user_id];
    bool only_count_rows = true;
    for (size_t i = 0; i < frame->count && ids; i++) {
        if (isnan(ids[i])) ids[i] = ++last;
        only_count_rows &= ids[i] == (double)(i + 1);
    }
    return only_count_rows ? carom_frame_set_attributes(frame, frame->attributes & ~ATTRIBUTE_BIT(user_id), err)
                           : CAROM_OK;
}
