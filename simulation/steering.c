#include "simulation/steering.h"

#include <string.h>

/* A loop may make millions of changes. So one without a value that is made again is listed once, from its first time to
 * its last; and so is a key with its last value, once the list is long. */
static carom_change *change_to_extend(const carom_state *state, const char *what) {
    enum { MAX_LISTED = 100 };
    const size_t subject = strcspn(what, "=") + 1;
    if (strchr(what, '=') && state->changes.count < MAX_LISTED) return NULL;
    for (size_t k = state->changes.count; k > 0; k--)
        if (strncmp(state->changes.items[k - 1].what, what, subject) == 0) return &state->changes.items[k - 1];
    return NULL;
}

carom_status carom_simulation_note_change(carom_simulation *sim, const char *what, carom_error *err) {
    carom_state *state = &sim->state;
    carom_change *earlier = change_to_extend(state, what);
    const bool is_same = earlier && strcmp(earlier->what, what) == 0;
    const carom_change change = {.time = earlier ? earlier->time : state->now.time,
                                 .until = state->now.time,
                                 .what = is_same ? earlier->what : carom_arena_print(&state->arena, "%s", what)};
    carom_outputs_outdate(&sim->outputs);
    if (!change.what || (!earlier && !APPEND(state->changes, change))) return carom_out_of_memory(err);
    if (earlier) *earlier = change;
    return CAROM_OK;
}

static carom_status stir_engine(carom_simulation *sim, carom_stir stir, carom_error *err) {
    const carom_part *running = sim->state.running;
    if (!running->engine->stir) return CAROM_OK;
    TRY(running->engine->stir(running->memory, stir, err));
    return carom_simulation_note_change(sim, "stirred", err);
}

carom_status carom_simulation_expect_going(carom_simulation *sim, carom_error *err) {
    TRY(carom_simulation_ready(sim, err));
    return sim->state.outcome == RUN_GOING ? CAROM_OK
                                           : carom_fail(err, CAROM_BAD_INPUT, "the run has ended; start it again");
}

carom_status carom_simulation_stir(carom_simulation *sim, carom_stir stir, carom_error *err) {
    TRY(carom_simulation_expect_going(sim, err));
    return carom_simulation_settle(sim, stir_engine(sim, stir, &sim->state.failure), err);
}

double carom_simulation_parameter(const carom_simulation *sim, int parameter) {
    double value;
    return carom_scope_parameter(present_stage(&sim->state)->scope, parameter, &value, NULL) == CAROM_OK ? value
                                                                                                         : (double)NAN;
}

bool carom_simulation_can_change(const carom_simulation *sim, int parameter) {
    return sim->state.outcome == RUN_GOING && sim->model.last_use[parameter] > sim->state.stage;
}

/* Replaces an item by a shallow copy, and returns that. */
static carom_node *copy_item(carom_arena *arena, carom_node *parent, int index) {
    return parent->items[index] = carom_node_copy(arena, parent->items[index], false);
}

/* Gives a stage, in a copy of the model's list, a `set` of its own; and returns that, or NULL if memory runs out. */
static carom_node *own_set(carom_arena *arena, carom_node *run, int index) {
    carom_node *stage = run ? copy_item(arena, run, index) : NULL;
    if (!stage || !carom_node_put(arena, stage, "set", NODE_MAP, "")) return NULL;
    return copy_item(arena, stage, carom_node_find(stage, "set"));
}

static bool are_same_columns(const carom_columns *a, const carom_columns *b) {
    bool are_same = a->count == b->count;
    for (int k = 0; k < a->count && are_same; k++) are_same = strcmp(a->names[k], b->names[k]) == 0;
    return are_same;
}

static carom_status revise(carom_simulation *sim, carom_node *run, carom_error *err) {
    carom_model *model = &sim->model;
    const carom_columns columns = model->columns;
    const carom_stage *earlier = model->stages;
    TRY(carom_model_read_stages(model, run, err));
    for (int k = sim->state.stage; k < model->stage_count; k++) {
        const carom_stage *stage = &model->stages[k];
        if (stage->engine != earlier[k].engine || stage->has_steps != earlier[k].has_steps ||
            stage->minimizes != earlier[k].minimizes || stage->is_passive != earlier[k].is_passive)
            return carom_fail(err, CAROM_BAD_INPUT,
                              "that would change how '%s' advances; give the scene a stage with that in its `set`",
                              stage->name);
    }
    if (!are_same_columns(&columns, &model->columns))
        return carom_fail(err, CAROM_BAD_INPUT, "that would change the thermo columns; set it in the scene instead");
    for (const carom_part *part = sim->state.engines; part; part = part->next)
        if (part->engine->revise) TRY(part->engine->revise(part->memory, model, err));
    return CAROM_OK;
}

carom_status carom_simulation_restore_changes(carom_simulation *sim, const carom_node *changed, carom_error *err) {
    carom_arena *arena = &sim->model.arena;
    carom_node *run = carom_node_copy(arena, sim->model.run, false);
    for (int k = 0; k <= sim->state.stage && k < changed->count; k++) {
        const carom_node *given = carom_node_get(changed->items[k], "set");
        if (!given) continue;
        carom_node *set = own_set(arena, run, k);
        if (!set) return carom_out_of_memory(err);
        *set = *given;
    }
    return run ? revise(sim, run, err) : carom_out_of_memory(err);
}

/* Finds the present in a stage whose length or time step has changed. */
static void find_place(carom_simulation *sim) {
    carom_stage *stage = &sim->model.stages[sim->state.stage];
    const double elapsed = sim->state.records[sim->state.stage].time;
    if (!stage->has_steps) {
        stage->duration = fmax(stage->duration, elapsed * (1 + 1e-9));
        sim->position = carom_stage_parts_at(stage->duration, elapsed);
        return;
    }
    if (!carom_node_get(stage->node, "steps")) sim->position = llround(elapsed / stage->dt);
    if (stage->steps < sim->position) stage->steps = sim->position;
    sim->state.start = (carom_moment){.step = sim->state.now.step - sim->position,
                                      .time = sim->state.now.time - (double)sim->position * stage->dt};
}

static carom_status adopt_stage(carom_simulation *sim, const char *const *assignments, int count, carom_error *err) {
    if (sim->state.stage_has_begun) {
        find_place(sim);
        sim->owes_outputs &= sim->position > 0;
        TRY(carom_recorder_wait(&sim->outputs.recorder, err));
        const carom_part *running = sim->state.running;
        if (running->engine->reconfigure) TRY(running->engine->reconfigure(running->memory, err));
    }
    for (int k = 0; k < count; k++) TRY(carom_simulation_note_change(sim, assignments[k], err));
    return CAROM_OK;
}

/* The present stage sets them last of all. */
static carom_status revise_with(carom_simulation *sim, const char *const *assignments, int count, carom_error *err) {
    carom_arena *arena = &sim->model.arena;
    carom_node *run = carom_node_copy(arena, sim->model.run, false), *set = own_set(arena, run, sim->state.stage);
    if (!set) return carom_out_of_memory(err);
    for (int k = 0; k < count; k++) {
        carom_node *value;
        TRY(carom_assignment_parse(arena, assignments[k], &value, err));
        if (carom_node_get(set, value->key)) carom_node_remove(set, carom_node_find(set, value->key));
        if (!carom_node_append(arena, set, value)) return carom_out_of_memory(err);
    }
    return revise(sim, run, err);
}

carom_status carom_simulation_change(carom_simulation *sim, const char *const *assignments, int count,
                                     carom_error *err) {
    TRY(carom_simulation_expect_going(sim, err));
    carom_model earlier = sim->model;
    const int warnings = sim->warnings.count;
    const carom_status status = revise_with(sim, assignments, count, err);
    if (status == CAROM_OK)
        return carom_simulation_settle(sim, adopt_stage(sim, assignments, count, &sim->state.failure), err);
    earlier.arena = sim->model.arena;
    sim->model = earlier;
    sim->warnings.count = warnings;
    return status;
}
