#include "model/schedule.h"

#include "model/model.h"
#include "model/sections.h"

enum { DEFAULT_ROWS_A_STAGE = 100, OPEN_ENDED_PERIOD = 1000, MAX_A_DECADE = 100000 };

typedef struct {
    int64_t log;
    int from;
} every_keys;

enum { FROM_RUN, FROM_STAGE };
static const char *const ORIGINS[] = {"run", "stage", NULL};

static const carom_key EVERY_KEYS[] = {{KEY(every_keys, log, KEY_INTEGER), .range = POSITIVE, .required = true,
                                        .doc = "So many outputs in each decade of steps."},
                                       {KEY(every_keys, from, KEY_CHOICE), .choices = ORIGINS,
                                        .doc = "Whose start the steps count from: the run's, or each stage's anew. "
                                               "Default: `stage` if the output has a `stage`, and else `run`."}};
const carom_section carom_every_section = {.title = "every", .noun = "'every'", .doc = NULL, KEYS(EVERY_KEYS)};

static double stage_part_time(double duration, int64_t parts) {
    return parts < STAGE_PARTS ? duration * (double)parts / STAGE_PARTS : duration;
}

static int64_t next_in_decades(int64_t per_decade, int64_t step) {
    for (int64_t k = (int64_t)((double)per_decade * log10(fmax(1, (double)step)));; k++) {
        const int64_t due = llround(pow(10, (double)k / (double)per_decade));
        if (due > step) return due;
    }
}

static int64_t next_step(carom_schedule schedule, carom_moment start, double dt, int64_t step) {

    const int64_t origin = schedule.is_of_stage ? start.step : 0;
    if (schedule.kind == EVERY_LOG) return origin + next_in_decades(schedule.every, step - origin);
    int64_t counted = schedule.kind == EVERY_OF_RUN ? step : step - start.step;
    /* Counting as if dt had always been the present one keeps the outputs at multiples of the interval. */
    if (schedule.kind == EVERY_OF_TIME) counted += llround(fmod(start.time / dt, (double)schedule.every));
    return step + schedule.every - counted % schedule.every;
}

static double next_time(carom_schedule schedule, carom_moment start, double duration, double time) {
    if (duration == 0) return HUGE_VAL;
    if (schedule.kind == EVERY_OF_STAGE) {
        int64_t parts = (int64_t)(time / duration * STAGE_PARTS);
        while (parts < STAGE_PARTS && stage_part_time(duration, parts) <= time) parts++;
        return stage_part_time(duration, parts);
    }
    /* What rounding has put just past the present, or just beside the end, belongs to them. */
    const double rounding = 1e-9 * schedule.interval + 1e-14 * (start.time + time);
    const double due = (floor((start.time + time + rounding) / schedule.interval) + 1) * schedule.interval - start.time;
    return fabs(due - duration) < rounding ? duration : due;
}

double carom_schedule_next(carom_schedule schedule, const carom_stage *stage, carom_moment start, double elapsed) {
    if (schedule.kind == AT_ENDS_ONLY) return HUGE_VAL;
    if (!stage->has_steps) return next_time(schedule, start, stage->duration, elapsed);
    return (double)(next_step(schedule, start, stage->dt, start.step + (int64_t)elapsed) - start.step);
}

int64_t carom_stage_parts_at(double duration, double elapsed) {
    int64_t parts = 0;
    while (parts + 1 < STAGE_PARTS && stage_part_time(duration, parts + 1) <= elapsed) parts++;
    return parts;
}

static carom_status read_schedule(carom_reader *reader, const carom_section *section, carom_node *node,
                                  const carom_stage *stage, carom_schedule *schedule, carom_error *err) {
    carom_schedule_keys keys = {0};
    /* Of an output's keys, only those of its schedule follow the stage's parameters. */
    carom_reader aside = *reader;
    TRY(carom_scope_fork(&reader->scope, &aside.scope, err));
    TRY(carom_keys_read(&aside, node, section, &keys, err));
    if (keys.stage && strcmp(keys.stage, stage->name) != 0) return CAROM_OK;
    if (keys.interval > 0)
        TRY(carom_formula_number(&reader->scope, carom_node_get(node, "interval"), &keys.interval, err));
    if (keys.interval > 0 && (stage->dt > 0 || !stage->has_steps))
        *schedule = (carom_schedule){.kind = EVERY_OF_TIME,
                                     .every = llround(fmin(fmax(1, keys.interval / stage->dt), 1e18)),
                                     .interval = keys.interval};
    if (keys.every && !stage->has_steps)
        return key_fail(err, keys.every, "`every` counts steps, and the stage '%s' has none; use `interval`",
                        stage->name);
    if (!keys.every) return CAROM_OK;
    schedule->kind = keys.every->kind == NODE_MAP ? EVERY_LOG : EVERY_OF_RUN;
    if (schedule->kind == EVERY_OF_RUN)
        return carom_read_integer(reader, keys.every, "every", POSITIVE, &schedule->every, err);
    every_keys every = {.from = keys.stage ? FROM_STAGE : FROM_RUN};
    TRY(carom_keys_read(reader, keys.every, &carom_every_section, &every, err));
    schedule->every = every.log;
    schedule->is_of_stage = every.from == FROM_STAGE;
    return schedule->every <= MAX_A_DECADE
               ? CAROM_OK
               : node_fail(err, keys.every, "that is over %d a decade; give fewer", MAX_A_DECADE);
}

carom_status carom_model_read_schedules(carom_model *model, carom_reader *reader, carom_node *outputs,
                                        carom_stage *stage, carom_error *err) {
    TRY_TAKE(&model->arena, stage->schedules, model->output_count + 1, err);
    const int named = outputs ? outputs->count : 0;
    /* An entry that a stage's `set` has added names no file, and so fails here. */
    for (int k = 0; k < named; k++)
        TRY(read_schedule(reader, &model->output_section, outputs->items[k], stage, &stage->schedules[k], err));
    const bool is_open_ended = (double)stage->steps >= 1e12 && !model->keeps_1_0_defaults;
    const int64_t every =
        is_open_ended ? OPEN_ENDED_PERIOD : (stage->steps + DEFAULT_ROWS_A_STAGE / 2) / DEFAULT_ROWS_A_STAGE;
    stage->schedules[named] = (carom_schedule){
        .kind = EVERY_OF_STAGE, .every = (int64_t)fmax(1, fmax((double)every, (double)stage->least_row_period))};
    return CAROM_OK;
}
