/* The entries of `output`, as far as all writers read them alike. */
#include "io/records.h"
#include "model/sections.h"
#include "output/writer.h"

#define WRITER_ROW(name) &carom_##name##_output,
const carom_writer *const carom_writers[] = {CAROM_WRITERS(WRITER_ROW) NULL};
enum { WRITERS = COUNT_OF(carom_writers) - 1 };
_Static_assert(WRITERS <= 32, "a key has one bit for each writer");

static const carom_key STAGE_KEY = {KEY(carom_schedule_keys, stage, KEY_TEXT), .form = "name",
                                    .doc = "Narrows it to that stage."};
static const carom_key SCHEDULE_KEYS[] = {
    {KEY(carom_schedule_keys, every, KEY_OTHER), .form = "whole number, or a [map](#every)", .group = 2,
     .doc = "In steps, counted from the start of the run."},
    {KEY(carom_schedule_keys, interval, KEY_NUMBER), .range = POSITIVE, .group = 2,
     .doc = "In time; except under `events`, rounded to a whole number of steps."},
};

static void offer_key(carom_key key, int writer, carom_key *rows, size_t *count) {
    size_t k = 0;
    while (k < *count && strcmp(rows[k].name, key.name) != 0) k++;
    if (k == *count) rows[(*count)++] = key;
    rows[k].only |= 1U << writer;
}

carom_status carom_output_section(carom_arena *arena, carom_section *section, carom_error *err) {
    const size_t scratch = offsetof(carom_schedule_keys, scratch);
    size_t room = WRITERS + 1 + COUNT_OF(SCHEDULE_KEYS), count = 0;
    for (int k = 0; k < WRITERS; k++) room += carom_writers[k]->key_count;
    carom_key *rows;
    const char **names;
    TRY_TAKE(arena, rows, room, err);
    TRY_TAKE(arena, names, WRITERS + 1, err);
    for (int k = 0; k < WRITERS; k++) {
        const carom_writer *writer = carom_writers[k];
        names[k] = writer->name;
        rows[count++] = (carom_key){.name = writer->name,
                                    .offset = scratch,
                                    .kind = KEY_TEXT,
                                    .form = writer->form,
                                    .required = true,
                                    .group = 1,
                                    .doc = writer->doc};
    }
    for (int k = 0; k < WRITERS; k++)
        for (size_t row = 0; row < carom_writers[k]->key_count; row++) {
            carom_key key = carom_writers[k]->keys[row];
            key.offset = scratch;
            offer_key(key, k, rows, &count);
        }
    for (int k = 0; k < WRITERS; k++)
        if (carom_writers[k]->takes_stage) offer_key(STAGE_KEY, k, rows, &count);
    for (size_t k = 0; k < COUNT_OF(SCHEDULE_KEYS); k++) rows[count++] = SCHEDULE_KEYS[k];
    *section =
        (carom_section){.title = "output",
                        .noun = "an output",
                        .doc = "A list. Each is also written at the start and the end of the run, once; with neither "
                               "`every` nor `interval`, only then. Output never changes the course of a run.",
                        .keys = rows,
                        .count = count,
                        .variants = names};
    return CAROM_OK;
}

const carom_node *carom_output_file_node(const carom_node *entry, const carom_writer **writer) {
    for (int k = 0; k < WRITERS; k++) {
        *writer = carom_writers[k];
        if (carom_node_get(entry, (*writer)->name)) return carom_node_get(entry, (*writer)->name);
    }
    return NULL;
}

static bool first_matches(const char *pattern, const char *other) {
    char first[PATH_MAX];
    size_t number;
    carom_path_number(other, 0, first);
    return carom_name_matches(pattern, first, &number);
}

static bool may_share_file(carom_patterns ours, carom_patterns theirs) {
    for (int k = 0; k < ours.count; k++)
        for (int j = 0; j < theirs.count; j++)
            if (first_matches(ours.each[k], theirs.each[j]) || first_matches(theirs.each[j], ours.each[k])) return true;
    return false;
}

static carom_status check_subject(const carom_model *model, const carom_node *node, unsigned needs, carom_error *err) {
    const unsigned has = (model->has_photons ? NEEDS_PHOTONS : 0U) | (model->has_flow ? NEEDS_FLOW : 0U) |
                         (model_has_particles(model) ? NEEDS_PARTICLES : 0U) |
                         (model->field_count > 0 ? NEEDS_FIELDS : 0U) | (model_has_members(model) ? NEEDS_MEMBERS : 0U);
    if (!needs || needs & has) return CAROM_OK;
    if (needs & NEEDS_FIELDS && model->has_photons)
        return key_fail(err, node, "'%s' needs the fluence; give `photons` its `cells`", node->key);
    return key_fail(err, node, "'%s' is for %s, and the scene has none; write `%s` instead", node->key,
                    needs & NEEDS_PARTICLES ? "particles"
                    : needs & NEEDS_FIELDS  ? "a fluid or a grid"
                    : needs & NEEDS_FLOW    ? "a fluid"
                    : needs & NEEDS_PHOTONS ? "photons"
                                            : "an ensemble",
                    has & NEEDS_FIELDS      ? "fields"
                    : has & NEEDS_PARTICLES ? "trajectory"
                    : has & NEEDS_MEMBERS   ? "members"
                                            : "thermo");
}

static carom_status check_file_name(const carom_model *model, const carom_node *node, const carom_writer *writer,
                                    carom_error *err) {
    const char *name = node->text;
    if (writer->ending && !carom_name_ends_with(name, writer->ending))
        return node_fail(err, node, "cannot write '%.80s' as %s; end its name with %s", name, node->key,
                         writer->ending);
    for (const char *letter = name; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            return node_fail(err, node, "the name has a tab, a line break or the like; remove it");
    if (carom_is_own_checkpoint(name) && strcmp(name, CHECKPOINT_FILE) != 0)
        return node_fail(err, node, "the run's own checkpoints take that name; choose another");
    if (strchr(name, '/') || strlen(name) > 200)
        return node_fail(
            err, node, "an output lies in the folder of results; give a short file name here, and the folder with -o");
    const char *number = strstr(name, "{}");
    const bool is_numbered =
        writer->is_numbered || (writer->whole_ending && carom_name_ends_with(name, writer->whole_ending));
    if (number && (!is_numbered || strstr(number + 2, "{}")))
        return node_fail(
            err, node,
            "only images, checkpoints and data files are numbered, and only once; remove a `{}` from the name");
    for (int k = 0; k < model->output_count; k++) {
        const char *other = model->outputs[k].file;
        if (strcmp(name, other) == 0) return node_fail(err, node, "two outputs are named '%s'; rename one", name);
        if (!model->keeps_1_0_defaults &&
            may_share_file(writer_patterns(writer, name), writer_patterns(model->outputs[k].writer, other)))
            return node_fail(err, node, "'%s' and '%s' would write to the same file; rename one", other, name);
    }
    return CAROM_OK;
}

static carom_status read_output(carom_model *model, carom_reader *reader, carom_node *entry, carom_error *err) {
    carom_schedule_keys keys = {0};
    TRY(carom_keys_read(reader, entry, &model->output_section, &keys, err));
    const carom_writer *writer;
    const carom_node *file = carom_output_file_node(entry, &writer);
    TRY(check_subject(model, file, writer->needs, err));
    TRY(check_file_name(model, file, writer, err));
    carom_output *output = &model->outputs[model->output_count++];
    *output = (carom_output){.writer = writer,
                             .settings = carom_arena_take(&model->arena, 1, writer->settings_bytes + 1),
                             .node = entry,
                             .file = file->text,
                             .stage = keys.stage};
    if (!output->settings) return carom_out_of_memory(err);
    const carom_section own = {
        .noun = "an output", .keys = writer->keys, .count = writer->key_count, .beside = &model->output_section};
    TRY(carom_keys_read(reader, entry, &own, output->settings, err));
    return writer->read ? writer->read(model, reader, output, err) : CAROM_OK;
}

carom_status carom_model_read_outputs(carom_model *model, carom_reader *reader, carom_error *err) {
    carom_node *entries = carom_node_get(model->root, "output");
    TRY(carom_output_section(&model->arena, &model->output_section, err));
    TRY_TAKE(&model->arena, model->outputs, (entries ? entries->count : 0) + 1, err);
    for (int k = 0; entries && k < entries->count; k++) TRY(read_output(model, reader, entries->items[k], err));
    for (int k = 0; k < model->output_count; k++)
        if (model->outputs[k].writer == &carom_thermo_output) return CAROM_OK;
    for (const carom_output *output = model->outputs; output < model->outputs + model->output_count; output++)
        if (strcmp(output->file, DEFAULT_THERMO_FILE) == 0)
            return node_fail(err, carom_node_get(output->node, output->writer->name),
                             "the thermo columns go to that file; choose another name");
    model->outputs[model->output_count++] = (carom_output){.writer = &carom_thermo_output, .file = DEFAULT_THERMO_FILE};
    return CAROM_OK;
}
