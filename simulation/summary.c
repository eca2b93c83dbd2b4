#include "simulation/simulation.h"

#include <inttypes.h>
#include <jansson.h>

static json_t *number_or_null(double value) { return isfinite(value) ? json_real(value) : json_null(); }

static json_t *averages_of(const carom_stage_record *record) {
    json_t *averages = json_object();
    for (int column = 0; column < THERMO_COLUMNS; column++) {
        const carom_average *average = &record->averages[column];
        if (average_count(average) == 0) continue;
        json_object_set_new(averages, carom_thermo_names[column],
                            json_pack("{so so}", "mean", number_or_null(average_mean(average)), "error",
                                      number_or_null(carom_average_error(average))));
    }
    return averages;
}

static json_t *stages_of(const carom_simulation *sim) {
    json_t *stages = json_array();
    for (int k = 0; k < sim->stage + sim->stage_has_begun; k++) {
        const carom_stage *stage = &sim->plan.stages[k];
        const carom_stage_record *record = &sim->records[k];
        const double steps = (double)record->steps,
                     rate = steps > 0 ? steps * (double)sim->particles / record->wall_seconds : 0;
        json_array_append_new(stages, json_pack("{ss sI sf sf so so}", "name", stage->name, "steps",
                                                (json_int_t)record->steps, "time", steps * stage->def.dt,
                                                "wall_seconds", record->wall_seconds, "particle_steps_per_second",
                                                number_or_null(rate), "averages", averages_of(record)));
    }
    return stages;
}

carom_status carom_summary_write(const carom_simulation *sim, const uint64_t *state_hash, carom_error *err) {
    static const char *const STATUSES[] = {
        [RUN_FINISHED] = "finished", [RUN_STOPPED] = "stopped", [RUN_FAILED] = "failed"};
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, state_hash ? *state_hash : 0);
    json_t *summary = json_pack("{ss ss ss si sI ss? so}", "status", STATUSES[sim->outcome], "version", CAROM_VERSION,
                                "device", sim->device.name, "ranks", 1, "seed", (json_int_t)sim->plan.seed,
                                "state_hash", state_hash ? hash : NULL, "stages", stages_of(sim));
    if (!summary) return carom_out_of_memory(err);
    if (sim->outcome == RUN_FAILED) json_object_set_new(summary, "error", json_string(sim->failure.message));
    carom_records file;
    carom_status status = carom_records_open(&file, sim->recorder.summary_path, err);
    if (status == CAROM_OK) {
        json_dumpf(summary, file.stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        fputc('\n', file.stream);
        status = carom_records_commit(&file, err);
    }
    carom_records_close(&file);
    json_decref(summary);
    return status;
}
