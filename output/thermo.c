/* Thermo rows, and the stages' averages of them. */
#include "analysis/respacing.h"
#include "output/measures/shared_keys.h"
#include "output/outputs.h"

#include <inttypes.h>

typedef struct {
    carom_node *columns;
    carom_column_choice chosen;
} settings;

static const carom_key KEYS[] = {{KEY(settings, columns, KEY_LIST), .form = "list of names",
                                  .doc = "The file holds only these, in this order. The summary still has all."}};

static carom_status check_stages(const carom_model *model, carom_output *output, carom_error *err) {
    return carom_column_choice_find(model, &((const settings *)output->settings)->chosen, err);
}

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    settings *s = output->settings;
    if (!s->columns) return CAROM_OK;
    output->check_stages = check_stages;
    return carom_column_choice_read(model, s->columns, &s->chosen, err);
}

/* NULL if the file has all. The default output has no settings. */
static const carom_column_choice *choice_of(const carom_output_run *output) {
    const settings *s = output->def->settings;
    return s && s->columns ? &s->chosen : NULL;
}

int carom_outputs_first_thermo(const carom_model *model) {
    int output = 0;
    while (model->outputs[output].writer != &carom_thermo_output) output++;
    return output;
}

static carom_status write_heading(carom_output_run *output, carom_error *err) {
    const carom_columns *columns = &output->state->model->columns;
    carom_records *records = &output->file->records;
    if (records->committed > 0) return CAROM_OK;
    const carom_column_choice *choice = choice_of(output);
    const int count = choice ? choice->count : columns->count;
    for (int k = 0; k < count; k++) {
        carom_csv_print_text(records->stream, columns->names[choice ? choice->places[k] : k]);
        fputc(k + 1 < count ? ',' : '\n', records->stream);
    }
    return carom_records_commit(records, err);
}

/* The averages need its rows, whether or not they are written. */
static bool never(const carom_output_run *output) {
    (void)output;
    return false;
}

/* The way to a steady state, a minimum or a jam is no result, nor is the mean of a count. */
static bool reports_last_value(const carom_state *state, int column) {
    const carom_stage *stage = present_stage(state);
    return stage->minimizes || stage->steady > 0 || present_record(state)->has_jammed ||
           state->model->columns.each[column].is_count;
}

static void add_to_average(carom_state *state, int column) {
    carom_average *average = &present_record(state)->averages[column];
    if (reports_last_value(state, column)) *average = (carom_average){0};
    carom_average_add(average, state->row[column]);
}

/* Where a row lies in its stage, in spacings of the default schedule. */
typedef struct {
    int64_t number; /* from 1; or 0 off that schedule */
    double gap;     /* since the row before */
} row_place;

static row_place place_row(const carom_state *state, int output, double since) {
    const carom_stage *stage = present_stage(state);
    const carom_schedule schedule = stage->schedules[output];
    if (schedule.kind != EVERY_OF_STAGE || stage->duration == 0) return (row_place){0};
    const double spacing = !stage->has_steps ? stage->duration / STAGE_PARTS : (double)schedule.every * stage->dt;
    const double number = present_record(state)->time / spacing;
    if (fabs(number - round(number)) > 1e-9) return (row_place){0};
    return (row_place){.number = llround(number),
                       .gap = since > state->start.time ? (state->now.time - since) / spacing : 1};
}

/* The default spacing follows the stage's length, which may change on resuming. The rows so far must then weigh as much
 * as the time that they cover. Their count may be off by one at any spacing, as a first row may be left out. */
static void average_row(carom_state *state, int column, row_place place) {
    carom_average *average = &present_record(state)->averages[column];
    const bool is_even = fabs(place.gap - 1) < 1e-3 && imaxabs(average_count(average) + 1 - place.number) <= 1;
    if (place.number == 0 || is_even || reports_last_value(state, column))
        add_to_average(state, column);
    else
        carom_average_add_respaced(average, state->row[column], place.gap / (double)place.number, place.number);
}

static carom_status print_row(carom_output_run *output, carom_error *err) {
    carom_state *state = output->state;
    const carom_column_choice *choice = choice_of(output);
    double **chosen = output->own;
    if (choice && !*chosen) TRY_TAKE(&state->arena, *chosen, choice->count, err);
    for (int k = 0; choice && k < choice->count; k++) (*chosen)[k] = state->row[choice->places[k]];
    carom_recorder_print_row(output->file->records.stream, choice ? *chosen : state->row,
                             choice ? choice->count : state->model->columns.count);
    return carom_records_commit(&output->file->records, err);
}

/* A row at the stage's start holds an earlier state, and so does a mean over a time that began before it. */
static carom_status write_row(carom_output_run *output, carom_error *err) {
    carom_state *state = output->state;
    const carom_columns *columns = &state->model->columns;
    const double since = state->marks[output->index].last.time;
    const bool spans_own_time = since >= state->start.time && since < state->now.time;
    const bool is_averaged =
        output->index == carom_outputs_first_thermo(state->model) && record_has_advanced(present_record(state));
    const row_place place = place_row(state, output->index, since);
    TRY(carom_state_measure(state, output->index, true, err));
    for (int column = 0; column < columns->count && is_averaged; column++) {
        const bool is_mean =
            columns->each[column].is_mean || columns->each[column].mean_under == state->running->engine;
        if (spans_own_time || !is_mean) average_row(state, column, place);
    }
    return output->file && output->file->records.stream ? print_row(output, err) : CAROM_OK;
}

/* Gives the stage's averages the present value of every column for which they have none, or want the last. */
static carom_status complete_averages(carom_output_run *output, bool shows_all, carom_error *err) {
    (void)shows_all;
    carom_state *state = output->state;
    if (output->index != carom_outputs_first_thermo(state->model)) return CAROM_OK;
    bool is_measured = false;
    for (int column = 0; column < state->model->columns.count; column++) {
        const int64_t count = average_count(&present_record(state)->averages[column]);
        if (reports_last_value(state, column) ? count == 1 && output->is_current : count > 0) continue;
        if (!is_measured) TRY(carom_state_measure(state, output->index, false, err));
        is_measured = true;
        add_to_average(state, column);
    }
    return CAROM_OK;
}

static void archive_marks(carom_output_run *output, carom_archive *a) {
    carom_state_archive_marks(output->state, output->index, a);
}

const carom_writer carom_thermo_output = {
    .name = "thermo",
    .form = "`NAME.csv`",
    .doc = "The [thermo columns](#thermo-columns). The summary averages the rows of the first such file. If the scene "
           "names none, `thermo.csv` gets about 100 rows a stage; in one of 1e12 steps or more, a row every 1,000.",
    .ending = ".csv",
    .grows = true,
    WRITER_KEYS(KEYS, settings),
    .own_bytes = sizeof(double *),
    .read = read_keys,
    .open = write_heading,
    .skips = never,
    .write = write_row,
    .end_stage = complete_averages,
    .archive = archive_marks};
