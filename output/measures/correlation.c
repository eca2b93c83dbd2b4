/* The output `correlation`: time correlations of thermo columns, and their running integrals. */
#include "analysis/correlator.h"
#include "output/measures/curve_file.h"
#include "output/measures/shared_keys.h"

#include <stdlib.h>

enum { MOST_COLUMNS = 64 };

typedef struct {
    carom_node *of;
    bool subtract_mean;
    carom_column_choice columns;
    double period;
} settings;

typedef struct {
    carom_correlator *each;
    double offsets[MOST_COLUMNS]; /* the first values, taken from all so that a large mean cancels no digits */
    double period, last_time, written_at;
} run;

static const carom_key KEYS[] = {
    {KEY(settings, of, KEY_OTHER), .form = "thermo columns", .doc = "Each is correlated with itself. Required."},
    {KEY(settings, subtract_mean, KEY_BOOLEAN), .fallback = "false",
     .doc = "Correlates the fluctuations about the mean."}};

static carom_status check_stages(const carom_model *model, carom_output *output, carom_error *err) {
    settings *s = output->settings;
    TRY(carom_column_choice_find(model, &s->columns, err));
    TRY(carom_output_find_period(model, output, "a correlation", &s->period, err));
    bool moves = false;
    for (int k = 0; k < model->stage_count; k++)
        moves |= output_covers(output, &model->stages[k]) && !stage_is_empty(&model->stages[k]);
    if (s->period > 0 || !moves) return CAROM_OK;
    return node_fail(err, output->node,
                     "a correlation needs samples that are evenly spaced in time; give it an `interval`, or a number "
                     "for `every`, in a stage whose time passes");
}

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    settings *s = output->settings;
    if (!s->of)
        return node_fail(err, output->node,
                         "the correlation lacks 'of'; add it, as in `of: [pressure_xy, pressure_xz, pressure_yz]`");
    if (s->of->count > MOST_COLUMNS)
        return node_fail(err, s->of, "that is over %d columns; share them among several outputs", MOST_COLUMNS);
    output->check_stages = check_stages;
    return carom_column_choice_read(model, s->of, &s->columns, err);
}

static carom_status provide_correlators(const carom_output_run *output, carom_error *err) {
    run *r = output->own;
    if (!r->each) r->each = calloc((size_t)((const settings *)output->def->settings)->columns.count, sizeof *r->each);
    return r->each ? CAROM_OK : carom_out_of_memory(err);
}

/* The start of a stage is no sample, but a column that is a mean over time runs from there. An end that comes before
 * the next sample is due is left out, and a longer wait, between stages of one name, is a gap. */
static carom_status sample(carom_output_run *output, carom_error *err) {
    const settings *s = output->def->settings;
    carom_state *state = output->state;
    run *r = output->own;
    TRY(provide_correlators(output, err));
    if (!(s->period > 0)) return CAROM_OK;
    /* A change by hand to the step or the schedule gives other lags, so the curve begins again. */
    if (fabs(r->period - s->period) > 1e-9 * s->period) memset(r->each, 0, (size_t)s->columns.count * sizeof *r->each);
    r->period = s->period;
    const bool is_first = r->each[0].sums[0].pairs == 0;
    const double late = (state->now.time - r->last_time) / s->period - 1,
                 slack = 1e-6 + 1e-14 * state->now.time / s->period;
    if (!is_first && late < -slack) return CAROM_OK;
    TRY(carom_state_measure(state, output->index, true, err));
    if (!record_has_advanced(present_record(state))) return CAROM_OK;
    for (int k = 0; k < s->columns.count; k++) {
        const double value = state->row[s->columns.places[k]];
        if (is_first && s->subtract_mean) r->offsets[k] = value;
        if (late > slack) correlator_break(&r->each[k]);
        carom_correlator_add(&r->each[k], value - r->offsets[k]);
    }
    r->last_time = state->now.time;
    return carom_curve_refresh(output, &r->written_at, err);
}

static void print_heading(FILE *stream, const carom_model *model, const settings *s) {
    fputs("time,correlation,integral", stream);
    for (int k = 0; k < 2 * s->columns.count; k++) {
        char name[512];
        snprintf(name, sizeof name, "%s%s", model->columns.names[s->columns.places[k / 2]], k % 2 ? ".integral" : "");
        fputc(',', stream);
        carom_csv_print_text(stream, name);
    }
    fputc('\n', stream);
}

static bool print(FILE *stream, const void *content) {
    const carom_output_run *output = content;
    const settings *s = output->def->settings;
    const carom_correlator *each = ((const run *)output->own)->each;
    const int count = s->columns.count;
    double values[MOST_COLUMNS] = {0}, integrals[MOST_COLUMNS] = {0}, last_time = 0;
    print_heading(stream, output->state->model, s);
    for (int lag = 0; each && lag < CORRELATOR_LAGS && each[0].sums[lag].pairs > 0; lag++) {
        const double time = carom_correlator_lag(lag) * s->period;
        double value_sum = 0, integral_sum = 0;
        for (int k = 0; k < count; k++) {
            const double value = carom_correlator_value(&each[k], lag, s->subtract_mean);
            integrals[k] += (values[k] + value) / 2 * (time - last_time);
            values[k] = value;
            value_sum += value;
            integral_sum += integrals[k];
        }
        last_time = time;
        fprintf(stream, "%.15g,%.15g,%.15g", time, value_sum / count, integral_sum / count);
        for (int k = 0; k < count; k++) fprintf(stream, ",%.15g,%.15g", values[k], integrals[k]);
        fputc('\n', stream);
    }
    return !ferror(stream);
}

static void archive(carom_output_run *output, carom_archive *a) {
    const int count = ((const settings *)output->def->settings)->columns.count;
    run *r = output->own;
    char name[64];
    carom_error err;
    carom_archive_keep_error(a, provide_correlators(output, &err), &err);
    if (!r->each) return;
    carom_archive_values(a, carom_item_name(name, "outputs", output->index, "correlators"), ITEM_DOUBLE, r->each,
                         (size_t)count * (sizeof *r->each / sizeof(double)));
    ARCHIVE_SOME(a, carom_item_name(name, "outputs", output->index, "offsets"), r->offsets, count);
    ARCHIVE(a, carom_item_name(name, "outputs", output->index, "period"), r->period);
    ARCHIVE(a, carom_item_name(name, "outputs", output->index, "last_time"), r->last_time);
    carom_state_archive_marks(output->state, output->index, a);
}

static void destroy(carom_output_run *output) { free(((run *)output->own)->each); }

const carom_writer carom_correlation_output = {
    .name = "correlation",
    .form = "`NAME.csv`",
    .doc = "[Time correlations](analysis.md#time-correlations) of thermo columns: `time,correlation,integral`, and the "
           "same for each column.",
    .ending = ".csv",
    .takes_stage = true,
    WRITER_KEYS(KEYS, settings),
    .own_bytes = sizeof(run),
    .read = read_keys,
    .write = sample,
    .finish = carom_curve_write,
    .print_curve = print,
    .archive = archive,
    .destroy = destroy};
