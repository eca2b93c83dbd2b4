#include "simulation/plan.h"
#include "simulation/sections.h"

#include <string.h>

enum { DEFAULT_ROWS_A_STAGE = 100, MOST_A_DECADE = 100000 };

typedef struct {
    const char *thermo, *trajectory;
    carom_node *every;
    double interval;
} output_keys;

static const carom_key OUTPUT_KEYS[] = {
    {KEY(output_keys, thermo, KEY_TEXT), .form = "`NAME.csv`", .group = 1, .required = true,
     .doc = "The [thermo columns](#thermo-columns). The summary averages the rows of the first such file. If the scene "
            "names none, `thermo.csv` gets about 100 rows a stage."},
    {KEY(output_keys, trajectory, KEY_TEXT), .form = "`NAME.xyz`", .group = 1, .required = true,
     .doc = "Frames of [extended XYZ](files.md#trajectories)."},
    {KEY(output_keys, every, KEY_OTHER), .form = "whole number, or a [map](#every)", .group = 2,
     .doc = "In steps, counted from the start of the run."},
    {KEY(output_keys, interval, KEY_NUMBER), .range = POSITIVE, .group = 2,
     .doc = "In time; under `verlet`, rounded to a whole number of steps."},
};
const carom_section carom_output_section = {"output", "an output",
                                            "A list. Each is also written at the start and the end of the run, once; "
                                            "with neither `every` nor `interval`, only then. "
                                            "Output never changes the course of a run.",
                                            KEYS(OUTPUT_KEYS)};

static const carom_key EVERY_KEYS[] = {{.name = "log",
                                        .kind = KEY_INTEGER,
                                        .range = POSITIVE,
                                        .required = true,
                                        .doc = "So many outputs in each decade of steps."}};
const carom_section carom_every_section = {"every", "'every'", NULL, KEYS(EVERY_KEYS)};

static carom_status read_file_name(carom_plan *plan, const carom_node *node, carom_output_kind kind, carom_error *err) {
    const char *name = node->text, *ending = kind == OUTPUT_THERMO ? ".csv" : ".xyz", *dot = strrchr(name, '.');
    if (!dot || strcmp(dot, ending) != 0)
        return node_fail(err, node, "cannot write '%.80s' as %s; end its name with %s", name, node->key, ending);
    if (strchr(name, '/') || strlen(name) > 200)
        return node_fail(
            err, node, "an output lies in the folder of results; give a short file name here, and the folder with -o");
    for (int k = 0; k < plan->output_count; k++)
        if (strcmp(name, plan->outputs[k].file) == 0)
            return node_fail(err, node, "two outputs are named '%s'; rename one", name);
    plan->outputs[plan->output_count++] = (carom_output){kind, name};
    return CAROM_OK;
}

carom_status carom_plan_read_outputs(carom_plan *plan, carom_reader *reader, carom_error *err) {
    carom_node *outputs = carom_node_get(plan->root, "output");
    TRY_TAKE(&plan->arena, plan->outputs, (outputs ? outputs->count : 0) + 1, err);
    bool has_thermo = false;
    for (int k = 0; outputs && k < outputs->count; k++) {
        output_keys keys = {0};
        TRY(carom_keys_read(reader, outputs->items[k], &carom_output_section, &keys, err));
        const carom_output_kind kind = keys.thermo ? OUTPUT_THERMO : OUTPUT_TRAJECTORY;
        TRY(read_file_name(plan, carom_node_get(outputs->items[k], OUTPUT_KEYS[kind].name), kind, err));
        has_thermo |= kind == OUTPUT_THERMO;
    }
    if (!has_thermo) plan->outputs[plan->output_count++] = (carom_output){OUTPUT_THERMO, DEFAULT_THERMO_FILE};
    return CAROM_OK;
}

static carom_status read_schedule(carom_reader *reader, carom_node *node, const carom_stage *stage,
                                  carom_schedule *schedule, carom_error *err) {
    output_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_output_section, &keys, err));
    if (keys.interval > 0)
        *schedule =
            (carom_schedule){EVERY_OF_TIME, llround(fmin(fmax(1, keys.interval / stage->def.dt), 1e18)), keys.interval};
    if (keys.every && stage->method == METHOD_EVENTS)
        return key_fail(err, keys.every, "`every` counts steps, and the stage '%s' has none; use `interval`",
                        stage->name);
    if (!keys.every) return CAROM_OK;
    schedule->kind = keys.every->kind == NODE_MAP ? EVERY_LOG : EVERY_OF_RUN;
    if (schedule->kind == EVERY_OF_RUN)
        return carom_read_integer(reader, keys.every, "every", POSITIVE, &schedule->every, err);
    TRY(carom_keys_read(reader, keys.every, &carom_every_section, &schedule->every, err));
    return schedule->every <= MOST_A_DECADE
               ? CAROM_OK
               : node_fail(err, keys.every, "that is over %d a decade; give fewer", MOST_A_DECADE);
}

carom_status carom_plan_read_schedules(carom_plan *plan, carom_reader *reader, carom_node *outputs, carom_stage *stage,
                                       carom_error *err) {
    TRY_TAKE(&plan->arena, stage->schedules, plan->output_count + 1, err);
    const int named = outputs ? outputs->count : 0;
    /* An entry that a stage's `set` has added names no file, and so fails here. */
    for (int k = 0; k < named; k++) TRY(read_schedule(reader, outputs->items[k], stage, &stage->schedules[k], err));
    const int64_t every = (stage->steps + DEFAULT_ROWS_A_STAGE / 2) / DEFAULT_ROWS_A_STAGE;
    stage->schedules[named] = (carom_schedule){EVERY_OF_STAGE, every > 0 ? every : 1};
    return CAROM_OK;
}
