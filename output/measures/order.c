/* The output `order`. */
#include "output/measures/series.h"
#include "output/measures/shared_keys.h"

typedef struct {
    carom_order_def def;
    int64_t l, neighbours;
    double cutoff;
    carom_node *type;
} settings;

static const carom_key KEYS[] = {{KEY(settings, l, KEY_INTEGER), .range = POSITIVE, .fallback = "6",
                                  .doc = "The symmetry that is measured; at most 12."},
                                 CUTOFF_KEY(settings),
                                 {KEY(settings, neighbours, KEY_INTEGER), .range = POSITIVE, .group = 5,
                                  .doc = "So many nearest ones; at most 32. Default: 12, or in two dimensions `l`."},
                                 TYPE_KEY(settings)};

static carom_order_def by_nearest(const carom_model *model, int l) {
    return (carom_order_def){.l = l, .type = CAROM_EVERY_TYPE, .nearest = model->box.dimensions == 2 ? l : 12};
}

carom_order_def carom_model_order(const carom_model *model) {
    for (int k = 0; k < model->output_count; k++)
        if (model->outputs[k].writer == &carom_order_output) return ((const settings *)model->outputs[k].settings)->def;
    return by_nearest(model, 6);
}

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    settings *s = output->settings;
    if (s->l > MAX_ORDER_L)
        return node_fail(err, carom_node_get(output->node, "l"), "'l' is %g; give %d or less", (double)s->l,
                         MAX_ORDER_L);
    if (s->neighbours > MAX_NEAREST)
        return node_fail(err, carom_node_get(output->node, "neighbours"),
                         "that is over %d neighbours; give fewer, or a `cutoff`", MAX_NEAREST);
    int types[2];
    TRY(carom_output_read_types(model, s->type, NULL, types, err));
    s->def = by_nearest(model, (int)s->l);
    s->def.type = types[0];
    s->def.cutoff = s->cutoff;
    if (s->cutoff > 0 || s->neighbours > 0) s->def.nearest = (int)s->neighbours;
    carom_output_count_workspace(model, output);
    return carom_output_check_cutoff(model, output, s->cutoff, err);
}

static carom_status write_heading(carom_output_run *output, carom_error *err) {
    const int l = ((const settings *)output->def->settings)->def.l;
    char names[64];
    if (output->state->model->box.dimensions == 2)
        snprintf(names, sizeof names, "psi%d,psi%d_global", l, l);
    else
        snprintf(names, sizeof names, "q%d,q%d_global,w%d", l, l, l);
    return carom_series_write_heading(output, names, err);
}

static carom_status write_row(carom_output_run *output, carom_error *err) {
    carom_order_means means;
    TRY(carom_outputs_gather(output, NEEDS_PLACES_ALONE, err));
    TRY(carom_order_measure(&output->all->workspace, &((const settings *)output->def->settings)->def, &means, err));
    return carom_series_write_row(output, (const double[]){means.magnitude, means.global, means.w},
                                  output->state->model->box.dimensions == 2 ? 2 : 3, err);
}

const carom_writer carom_order_output = {
    SERIES_WRITER(order),
    .doc = "[Bond order](analysis.md#bond-order) in time: `step,time,q6,q6_global,w6`, or in two dimensions "
           "`step,time,psi6,psi6_global`.",
    WRITER_KEYS(KEYS, settings),
    .read = read_keys,
    .open = write_heading,
    .write = write_row};
