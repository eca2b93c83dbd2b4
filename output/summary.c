#include "output/summary.h"

#include "output/outputs.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

const char *const carom_outcome_names[] = {
    [RUN_GOING] = "going", [RUN_FINISHED] = "finished", [RUN_STOPPED] = "stopped", [RUN_FAILED] = "failed"};

static json_t *number_or_null(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *averages_of(const carom_columns *columns, const carom_stage_record *record) {
    json_t *averages = json_object();
    for (int column = 0; column < columns->count; column++) {
        const carom_average *average = &record->averages[column];
        if (average_count(average) == 0) continue;
        json_object_set_new(averages, columns->names[column],
                            json_pack("{so so}", "mean", number_or_null(average_mean(average)), "error",
                                      number_or_null(carom_average_error(average))));
    }
    return averages;
}

static json_t *stages_of(const carom_state *state) {
    json_t *stages = json_array();
    for (int k = 0; k < state->stage + state->stage_has_begun; k++) {
        const carom_stage_record *record = &state->records[k];
        json_t *stage =
            json_pack("{ss sI sf sf}", "name", state->model->stages[k].name, "steps", (json_int_t)record->steps, "time",
                      record->time, "wall_seconds", record->wall_seconds);
        const carom_engine *engine = state->model->stages[k].engine;
        if (engine->summarise) engine->summarise(&state->model->stages[k], record, stage);
        json_object_set_new(stage, "averages", averages_of(&state->model->columns, record));
        json_array_append_new(stages, stage);
    }
    return stages;
}

static json_t *changes_of(const carom_state *state) {
    json_t *changes = json_array();
    for (size_t k = 0; k < state->changes.count; k++) {
        const carom_change *change = &state->changes.items[k];
        json_array_append_new(
            changes, json_pack("{ss sf sf}", "change", change->what, "time", change->time, "until", change->until));
    }
    return changes;
}

json_t *carom_json_text(const char *text) {
    json_t *whole = json_string(text);
    if (whole) return whole;
    carom_error plain;
    carom_error_set(&plain, "%s", text);
    for (char *letter = plain.message; *letter; letter++)
        if ((unsigned char)*letter > 127) *letter = '?';
    return json_string(plain.message);
}

static bool print_json(FILE *stream, const void *json) {
    return json_dumpf(json, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0 && fputc('\n', stream) != EOF;
}

carom_summary carom_summary_read(const char *path) {
    json_t *json = carom_file_begins_with(path, "{") ? json_load_file(path, 0, NULL) : NULL;
    const char *status = json_string_value(json_object_get(json, "status"));
    const carom_summary summary = {.exists = status && json_object_get(json, "state_hash"),
                                   .has_failed = status && strcmp(status, carom_outcome_names[RUN_FAILED]) == 0,
                                   .stages = (int)json_array_size(json_object_get(json, "stages"))};
    json_decref(json);
    return summary;
}

/* These exceed what each part takes, but for the names in it. The first has room for the warnings of the run. */
carom_status carom_summary_reserve(const carom_outputs *outputs, carom_error *err) {
    enum { BYTES_OF_RUN = 16384, BYTES_OF_STAGE = 512, BYTES_OF_COLUMN = 128 };
    const carom_model *model = outputs->state->model;
    size_t bytes = BYTES_OF_RUN, of_columns = 0;
    for (int k = 0; k < model->columns.count; k++) of_columns += BYTES_OF_COLUMN + strlen(model->columns.names[k]);
    for (int k = 0; k < model->stage_count; k++) bytes += BYTES_OF_STAGE + strlen(model->stages[k].name) + of_columns;
    for (int k = 0; k < model->warnings->count; k++) bytes += strlen(model->warnings->each[k].message);
    return carom_file_reserve(outputs->recorder.summary_path, bytes, err);
}

static json_t *summary_of(const carom_state *state, const uint64_t *state_hash) {
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, state_hash ? *state_hash : 0);
    json_t *summary = json_pack("{ss ss ss si sI ss? so}", "status", carom_outcome_names[state->outcome], "version",
                                CAROM_VERSION, "device", state->device->name, "ranks",
                                ranks_count(state->device->ranks), "seed", (json_int_t)state->model->given_seed,
                                "state_hash", state_hash ? hash : NULL, "stages", stages_of(state));
    if (!summary) return NULL;
    if (state->outcome == RUN_FAILED) json_object_set_new(summary, "error", carom_json_text(state->failure.message));
    json_object_set_new(summary, "changed_by_hand", changes_of(state));
    json_t *warnings = json_array();
    for (int k = 0; k < state->model->warnings->count; k++)
        json_array_append_new(warnings, carom_json_text(state->model->warnings->each[k].message));
    json_object_set_new(summary, "warnings", warnings);
    return summary;
}

bool carom_summary_print(FILE *stream, const carom_state *state, const uint64_t *state_hash) {
    json_t *summary = summary_of(state, state_hash);
    const bool is_printed = summary && print_json(stream, summary);
    json_decref(summary);
    return is_printed;
}

carom_status carom_summary_write(const carom_outputs *outputs, const uint64_t *state_hash, carom_error *err) {
    if (outputs->recorder.is_idle) return CAROM_OK;
    json_t *summary = summary_of(outputs->state, state_hash);
    if (!summary) return carom_out_of_memory(err);
    const carom_status status = carom_file_fill(outputs->recorder.summary_path, print_json, summary, err);
    json_decref(summary);
    return status;
}
