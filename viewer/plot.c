#include "viewer/plot.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_THERMO_ROWS = 1000 };
static const double SECONDS_BETWEEN_READS = 0.25;

static bool has_curve(const carom_output_run *output) { return output->def->writer->print_curve; }

/* Returns NULL on failure; free it. */
static char *print_curve(const carom_output_run *output) {
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) return NULL;
    const bool is_printed = output->def->writer->print_curve(stream, output);
    if (fclose(stream) == 0 && is_printed) return text;
    free(text);
    return NULL;
}

static carom_status refuse_curve(const carom_output_run *output, carom_error *err) {
    return carom_fail(err, CAROM_RUN_FAILED, "cannot plot %s, as memory has run out or the device has failed",
                      output->def->file);
}

static int count_letter(const char *text, size_t length, char letter) {
    int count = 0;
    for (size_t k = 0; k < length; k++) count += text[k] == letter;
    return count;
}

static int count_columns(const char *csv) { return 1 + count_letter(csv, strcspn(csv, "\n"), ','); }

/* A histogram's file says `value`, and a profile's `position`. */
static const char *abscissa_of(const carom_output *output, const char *heading) {
    const char *key = strcmp(heading, "value") == 0 ? "of" : strcmp(heading, "position") == 0 ? "axis" : NULL;
    const carom_node *named = key ? carom_node_get(output->node, key) : NULL;
    return named ? named->text : heading;
}

static carom_status add_series(viewer_plot *plot, viewer_series series, const char *title, carom_error *err) {
    if (!title) return carom_out_of_memory(err);
    plot->series[plot->count] = series;
    plot->titles[plot->count++] = title;
    return CAROM_OK;
}

static carom_status list_curve(viewer_plot *plot, const carom_output_run *output, char *heading, carom_error *err) {
    const char *file = output->def->file, *x_name = abscissa_of(output->def, strsep(&heading, ","));
    for (int column = 1; heading; column++) {
        const viewer_series series = {
            .output = output->index, .y = column, .x_name = x_name, .y_name = strsep(&heading, ",")};
        TRY(add_series(plot, series, carom_arena_print(&plot->arena, "%s: %s", file, series.y_name), err));
    }
    return CAROM_OK;
}

static carom_status list_series(viewer_plot *plot, const carom_outputs *outputs, carom_error *err) {
    const carom_columns *columns = &outputs->state->model->columns;
    char **headings;
    int count = columns->count;
    TRY_TAKE(&plot->arena, headings, outputs->count + 1, err);
    for (int k = 0; k < outputs->count; k++) {
        if (!has_curve(&outputs->each[k])) continue;
        char *text = print_curve(&outputs->each[k]);
        if (text) headings[k] = carom_arena_print(&plot->arena, "%.*s", (int)strcspn(text, "\n"), text);
        free(text);
        if (!headings[k]) return refuse_curve(&outputs->each[k], err);
        count += count_columns(headings[k]) - 1;
    }
    TRY_TAKE(&plot->arena, plot->series, count, err);
    TRY_TAKE(&plot->arena, plot->titles, count, err);
    for (int k = 0; k < columns->count; k++) {
        const viewer_series series = {.output = THERMO, .y = k, .y_name = columns->names[k]};
        TRY(add_series(plot, series, series.y_name, err));
    }
    for (int k = 0; k < outputs->count; k++)
        if (headings[k]) TRY(list_curve(plot, &outputs->each[k], headings[k], err));
    return CAROM_OK;
}

carom_status viewer_plot_begin(viewer_plot *plot, const carom_outputs *outputs, bool is_alike, carom_error *err) {
    const carom_columns *columns = &outputs->state->model->columns;
    viewer_plot earlier = *plot;
    *plot = (viewer_plot){.thermo.columns = columns->count, .curve_output = THERMO, .is_large = earlier.is_large};
    plot->thermo.rows = malloc(MAX_THERMO_ROWS * (size_t)columns->count * sizeof(double));
    const carom_status status = plot->thermo.rows ? list_series(plot, outputs, err) : carom_out_of_memory(err);
    if (status != CAROM_OK) {
        plot->count = 0;
    } else if (is_alike && earlier.count == plot->count) {
        plot->chosen = earlier.chosen;
        memcpy(plot->is_log, earlier.is_log, sizeof plot->is_log);
    } else {
        plot->chosen = columns->headline;
    }
    viewer_plot_destroy(&earlier);
    return status;
}

carom_status viewer_plot_add(viewer_plot *plot, const double *row, carom_error *err) {
    viewer_table *t = &plot->thermo;
    const size_t bytes = (size_t)t->columns * sizeof *row;
    if (!t->rows) return carom_out_of_memory(err);
    const int clock = t->count > 0 && row[COLUMN_TIME] == t->rows[COLUMN_TIME] ? COLUMN_STEP : COLUMN_TIME;
    if (clock != plot->clock) plot->spacing = 0;
    plot->clock = clock;
    if (t->count == MAX_THERMO_ROWS) {
        t->count /= 2;
        for (int k = 1; k < t->count; k++) memcpy(table_row(t, k), table_row(t, 2 * k), bytes);
        plot->spacing = (row[clock] - t->rows[clock]) / t->count;
    }
    if (t->count > 1 && table_row(t, t->count - 1)[clock] - table_row(t, t->count - 2)[clock] < plot->spacing)
        t->count--;
    memcpy(table_row(t, t->count++), row, bytes);
    return CAROM_OK;
}

/* The lags of these two grow geometrically. */
void viewer_plot_choose(viewer_plot *plot, const carom_outputs *outputs, int series) {
    const int output = plot->series[series].output;
    const carom_writer *writer = output == THERMO ? NULL : outputs->each[output].def->writer;
    plot->chosen = series;
    plot->is_log[0] = writer == &carom_msd_output || writer == &carom_scattering_output;
    plot->is_log[1] = writer == &carom_msd_output;
}

static carom_status read_table(const char *csv, viewer_table *table, carom_error *err) {
    char *separator = strchr(csv, '\n');
    const int rows = separator ? count_letter(separator + 1, strlen(separator + 1), '\n') : 0;
    free(table->rows);
    *table = (viewer_table){.columns = count_columns(csv)};
    const size_t cells = (size_t)rows * (size_t)table->columns;
    if (cells == 0) return CAROM_OK;
    table->rows = calloc(cells, sizeof *table->rows);
    if (!table->rows) return carom_out_of_memory(err);
    for (size_t k = 0; k < cells && *separator; k++) table->rows[k] = strtod(separator + 1, &separator);
    table->count = rows;
    return CAROM_OK;
}

carom_status viewer_plot_follow(viewer_plot *plot, const carom_outputs *outputs, bool is_at_rest, carom_error *err) {
    const int index = plot->count > 0 ? plot->series[plot->chosen].output : THERMO;
    const carom_moment now = outputs->state->now;
    const double began = carom_host_seconds();
    const bool is_stale = moments_differ(now, plot->curve_moment) && (is_at_rest || began >= plot->curve_due);
    if (index == THERMO || (index == plot->curve_output && !is_stale)) return CAROM_OK;
    plot->curve_output = index;
    plot->curve_moment = now;
    plot->curve.count = 0;
    char *text = print_curve(&outputs->each[index]);
    const carom_status status = text ? read_table(text, &plot->curve, err) : refuse_curve(&outputs->each[index], err);
    free(text);
    /* A long curve gets a fiftieth of the run's time. */
    plot->curve_due = began + fmax(SECONDS_BETWEEN_READS, 50 * (carom_host_seconds() - began));
    return status;
}

void viewer_plot_destroy(viewer_plot *plot) {
    free(plot->thermo.rows);
    free(plot->curve.rows);
    carom_arena_destroy(&plot->arena);
    *plot = (viewer_plot){0};
}
