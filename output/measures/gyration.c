/* The output `gyration`. */
#include "analysis/local/gyration.h"
#include "output/measures/series.h"
#include "output/measures/shared_keys.h"

typedef struct {
    carom_node *type;
    int types[2];
} settings;

static const carom_key KEYS[] = {TYPE_KEY(settings)};

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    settings *s = output->settings;
    carom_output_count_workspace(model, output);
    return carom_output_read_types(model, s->type, NULL, s->types, err);
}

static carom_status write_heading(carom_output_run *output, carom_error *err) {
    return carom_series_write_heading(output, "molecules,radius_of_gyration,end_to_end", err);
}

static carom_status write_row(carom_output_run *output, carom_error *err) {
    const carom_model *model = output->state->model;
    const settings *s = output->def->settings;
    carom_molecule_table *table = output->own;
    carom_workspace *w = &output->all->workspace;
    const bool has_turnover = model_inserts(model) || model_absorbs(model);
    TRY(carom_outputs_gather(output, NEEDS_PLACES_ALONE, err));
    if (table->count == 0 || has_turnover) TRY(carom_molecule_table_fill(table, w, &model->topology, s->types[0], err));
    if (table->count == 0 && !has_turnover)
        return node_fail(err, output->def->node,
                         "`gyration` finds no molecule%s; give the particles bonds or molecule ids, or remove it",
                         s->type ? " with that type" : "");
    double row[3] = {table->count};
    TRY(carom_gyration_measure(table, w, row + 1, err));
    return carom_series_write_row(output, row, 3, err);
}

static void destroy(carom_output_run *output) { carom_molecule_table_destroy(output->own); }

const carom_writer carom_gyration_output = {SERIES_WRITER(gyration),
                                            .doc = "The [sizes of molecules](analysis.md#sizes-of-molecules) in time: "
                                                   "`step,time,molecules,radius_of_gyration,end_to_end`.",
                                            WRITER_KEYS(KEYS, settings),
                                            .own_bytes = sizeof(carom_molecule_table),
                                            .read = read_keys,
                                            .open = write_heading,
                                            .write = write_row,
                                            .destroy = destroy};
