#include "sweep/table.h"

#include "output/summary.h"

#include <stdlib.h>
#include <string.h>

carom_status carom_sweep_table_create(carom_sweep_table *table, const carom_sweep_points *points, carom_error *err) {
    *table = (carom_sweep_table){
        .points = points, .rows = calloc((size_t)points->count, sizeof *table->rows), .columns = json_object()};
    return table->rows && table->columns ? CAROM_OK : carom_out_of_memory(err);
}

static void enter_number(carom_sweep_table *table, int point, const char *name, const char *ending, double value) {
    char column[512];
    snprintf(column, sizeof column, "%s%s", name, ending);
    json_object_set_new(table->columns, column, json_null());
    if (isfinite(value)) json_object_set_new(table->rows[point].cells, column, json_real(value));
}

void carom_sweep_table_enter(carom_sweep_table *table, int point, const carom_simulation *sim, const char *failure) {
    carom_sweep_row *row = &table->rows[point];
    *row = (carom_sweep_row){.outcome = failure ? RUN_FAILED : sim->state.outcome, .cells = json_object()};
    if (failure) json_object_set_new(row->cells, "message", carom_json_text(failure));
    for (int column = 0; row->outcome == RUN_FINISHED && column < sim->model.columns.count; column++) {
        const carom_average *average = &sim->state.records[sim->state.stage].averages[column];
        if (average_count(average) == 0) continue;
        const char *name = sim->model.columns.names[column];
        enter_number(table, point, name, "", average_mean(average));
        enter_number(table, point, name, ".error", carom_average_error(average));
    }
}

/* Takes what a rank has: its columns, and for each point that it has ended, the point, its outcome and its cells. */
static void take_rows(carom_sweep_table *table, const json_t *of_rank) {
    json_object_update(table->columns, json_array_get(of_rank, 0));
    for (size_t k = 1; k < json_array_size(of_rank); k++) {
        const json_t *entry = json_array_get(of_rank, k);
        carom_sweep_row *row = &table->rows[json_integer_value(json_array_get(entry, 0))];
        json_decref(row->cells);
        *row = (carom_sweep_row){.outcome = (carom_outcome)json_integer_value(json_array_get(entry, 1)),
                                 .cells = json_incref(json_array_get(entry, 2))};
    }
}

carom_status carom_sweep_table_merge(carom_sweep_table *table, carom_ranks *ranks, carom_error *err) {
    if (!ranks) return CAROM_OK;
    json_t *own = json_pack("[O]", table->columns);
    for (int point = 0; point < table->points->count; point++)
        if (table->rows[point].cells)
            json_array_append_new(own, json_pack("[iiO]", point, table->rows[point].outcome, table->rows[point].cells));
    char *texts = json_dumps(own, JSON_COMPACT);
    json_decref(own);
    if (!texts) return carom_out_of_memory(err);
    size_t bytes = strlen(texts) + 1;
    carom_status status = carom_allgatherv(ranks, (void **)&texts, &bytes, err);
    for (const char *text = texts; text < texts + bytes && status == CAROM_OK; text += strlen(text) + 1) {
        json_t *of_rank = json_loads(text, 0, NULL);
        if (of_rank) take_rows(table, of_rank);
        status = of_rank ? CAROM_OK : carom_out_of_memory(err);
        json_decref(of_rank);
    }
    free(texts);
    return status;
}

int carom_sweep_table_count(const carom_sweep_table *table, carom_outcome outcome) {
    int count = 0;
    for (int point = 0; point < table->points->count; point++) count += table->rows[point].outcome == outcome;
    return count;
}

static void print_cell(FILE *stream, const char *text) {
    carom_csv_print_text(stream, text);
    fputc(',', stream);
}

static void print_row(FILE *stream, const carom_sweep_table *table, int point) {
    const carom_sweep_row *row = &table->rows[point];
    char folder[PATH_MAX];
    carom_sweep_point_name(table->points, point, folder);
    for (int k = 0; k < table->points->axis_count; k++) print_cell(stream, axis_value(&table->points->axes[k], point));
    print_cell(stream, row->outcome == RUN_GOING ? "waiting" : carom_outcome_names[row->outcome]);
    for (void *at = json_object_iter(table->columns); at; at = json_object_iter_next(table->columns, at)) {
        const json_t *number = json_object_get(row->cells, json_object_iter_key(at));
        if (number) fprintf(stream, "%.15g", json_real_value(number));
        fputc(',', stream);
    }
    print_cell(stream, folder);
    const char *message = json_string_value(json_object_get(row->cells, "message"));
    if (message) carom_csv_print_text(stream, message);
    fputc('\n', stream);
}

static bool print_table(FILE *stream, const void *content) {
    const carom_sweep_table *table = content;
    for (int k = 0; k < table->points->axis_count; k++) print_cell(stream, table->points->axes[k].key);
    print_cell(stream, "status");
    for (void *at = json_object_iter(table->columns); at; at = json_object_iter_next(table->columns, at))
        print_cell(stream, json_object_iter_key(at));
    fputs("folder,message\n", stream);
    for (int point = 0; point < table->points->count; point++) print_row(stream, table, point);
    return !ferror(stream);
}

bool carom_sweep_table_recognise(const char *path) {
    struct stat found;
    FILE *stream = stat(path, &found) == 0 && S_ISREG(found.st_mode) ? fopen(path, "re") : NULL;
    if (!stream) return false;
    char *heading = NULL;
    const bool is_table = getline(&heading, &(size_t){0}, stream) > 0 && strstr(heading, ",status,") &&
                          carom_name_ends_with(heading, ",folder,message\n");
    free(heading);
    fclose(stream);
    return is_table;
}

carom_status carom_sweep_table_write(const carom_sweep_table *table, const char *path, carom_error *err) {
    return carom_file_replace(path, print_table, table, err);
}

void carom_sweep_table_destroy(carom_sweep_table *table) {
    for (int point = 0; table->rows && point < table->points->count; point++) json_decref(table->rows[point].cells);
    free(table->rows);
    json_decref(table->columns);
}
