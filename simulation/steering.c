#include "simulation/steering.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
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
    carom_change change = earlier ? *earlier : (carom_change){.time = state->now.time};
    change.until = state->now.time;
    if (strlen(what) >= change.room) {
        change.room = 2 * strlen(what) + 1;
        change.what = carom_arena_take(&state->arena, change.room, 1);
    }
    carom_outputs_outdate(&sim->outputs);
    if (!change.what) return carom_out_of_memory(err);
    snprintf((char *)change.what, change.room, "%s", what);
    if (!earlier && !APPEND(state->changes, change)) return carom_out_of_memory(err);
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
    /* A change begins the first stage, if nothing else has. */
    const bool has_begun = sim->state.stage_has_begun || sim->state.stage == 0;
    const int *last_use = has_begun ? sim->model.last_live_use : sim->model.last_use;
    return sim->state.outcome == RUN_GOING && last_use[parameter] > sim->state.stage;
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

/* Since the stage truly began. */
static double time_in_stage(const carom_simulation *sim) {
    return sim->state.now.time - sim->state.start.time + sim->start_shift;
}

/* In steps of the present stage, whose time step may have changed. */
static double place_in(const carom_simulation *sim) {
    const carom_stage *stage = present_stage(&sim->state);
    return carom_node_get(stage->node, "steps") || stage->dt == 0 ? (double)sim->position
                                                                  : round(time_in_stage(sim) / stage->dt);
}

/* `changes` are those of the present stage's `set` that are new, or NULL. */
static carom_status revise(carom_simulation *sim, carom_node *run, const carom_node *changes, bool walls_may_jump,
                           carom_error *err) {
    carom_model *model = &sim->model;
    const carom_columns columns = model->columns;
    const carom_stage *earlier = model->stages;
    TRY(carom_model_read_stages(model, run, err));
    if (sim->state.stage_has_begun) TRY(carom_model_check_live_changes(model, changes, sim->state.stage, err));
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
    model->columns = columns;
    if (!walls_may_jump && sim->state.stage_has_begun && sim->state.stage_time.stage)
        TRY(carom_stage_time_check_change(&sim->state.stage_time, model, present_stage(&sim->state), sim->state.now,
                                          place_in(sim) * present_stage(&sim->state)->dt, err));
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
    return run ? revise(sim, run, NULL, true, err) : carom_out_of_memory(err);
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
    sim->position = (int64_t)place_in(sim);
    sim->start_shift = time_in_stage(sim) - (double)sim->position * stage->dt;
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

/* A wall whose displacement is removed stays where it is, as it does between two stages. */
static carom_status hold_wall(carom_simulation *sim, carom_node **value, carom_error *err) {
    const carom_stage_time *time = &sim->state.stage_time;
    for (int k = 0; (*value)->kind == NODE_NULL && time->stage && k < time->stage->walls.count; k++) {
        const carom_wall *wall = &time->stage->walls.each[k];
        char text[256];
        size_t length = (size_t)snprintf(text, sizeof text, "walls.%s.displacement", wall->name);
        if (!wall->surface.is_displaced || strcmp(text, (*value)->key) != 0) continue;
        const dvec shift = carom_stage_wall_displacement(time, k, sim->state.now.time - time->start.time);
        snprintf(text + length, sizeof text - length,
                 sim->model.box.dimensions == 3 ? "=[%.17g, %.17g, %.17g]" : "=[%.17g, %.17g]", shift.x, shift.y,
                 shift.z);
        const char *kept = carom_arena_print(&sim->model.arena, "%s", text);
        return kept ? carom_assignment_parse(&sim->model.arena, kept, value, err) : carom_out_of_memory(err);
    }
    return CAROM_OK;
}

/* The present stage sets them last of all. Its list shares nothing with the last one, which is soon freed. */
static carom_status revise_with(carom_simulation *sim, const char *const *assignments, int count, bool walls_may_jump,
                                carom_error *err) {
    carom_model *model = &sim->model;
    carom_arena *arena = &model->arena;
    carom_node *run = carom_node_copy(arena, model->run, true), *set = own_set(arena, run, sim->state.stage);
    carom_node *changes = carom_node_create(arena, NODE_MAP, "", model->run->place);
    if (!set || !changes || !carom_node_own_strings(arena, run, model->path, model->path))
        return carom_out_of_memory(err);
    for (int k = 0; k < count; k++) {
        carom_node *value;
        TRY(carom_assignment_parse(arena, assignments[k], &value, err));
        TRY(hold_wall(sim, &value, err));
        if (carom_node_get(set, value->key)) carom_node_remove(set, carom_node_find(set, value->key));
        if (!carom_node_append(arena, set, value) || !carom_node_append(arena, changes, value))
            return carom_out_of_memory(err);
    }
    return revise(sim, run, changes, walls_may_jump, err);
}

/* An engine lets go of the stages that it had once it is reconfigured. Those of an earlier stage must stay. */
static void keep_revision(carom_simulation *sim, carom_arena revision) {
    carom_revisions *r = &sim->revisions;
    const int stage = sim->state.stage_has_begun ? sim->state.stage + 1 : 0;
    if (stage == 0 || stage != r->stage) {
        carom_arena_merge(&sim->model.arena, &r->before);
        carom_arena_merge(&sim->model.arena, &r->present);
    }
    carom_arena_destroy(&r->before);
    *r = (carom_revisions){.present = revision, .before = r->present, .stage = stage};
}

/* Passes over a number, unless it is part of a name, or a line or a column. */
static const char *past_quantity(const char *text, const char *at) {
    const bool is_attached = at > text && (isalnum((unsigned char)at[-1]) || at[-1] == '_' || at[-1] == ':');
    if (is_attached || !isdigit((unsigned char)at[*at == '-'])) return at;
    char *end;
    (void)strtod(at, &end);
    return end;
}

static bool differ_only_in_quantities(const char *first, const char *second) {
    for (const char *a = first, *b = second;; a++, b++) {
        a = past_quantity(first, a);
        b = past_quantity(second, b);
        if (*a != *b || !*a) return *a == *b;
    }
}

/* Each step of a dragged slider earns the same warning, with other numbers in it. */
static void drop_repeated_warnings(carom_warnings *warnings, int first_new) {
    int kept = first_new;
    for (int k = first_new; k < warnings->count; k++) {
        bool is_repeated = false;
        for (int earlier = 0; earlier < kept && !is_repeated; earlier++)
            is_repeated = differ_only_in_quantities(warnings->each[earlier].message, warnings->each[k].message);
        if (!is_repeated) warnings->each[kept++] = warnings->each[k];
    }
    warnings->count = kept;
}

carom_status carom_simulation_change(carom_simulation *sim, const char *const *assignments, int count,
                                     bool walls_may_jump, carom_error *err) {
    TRY(carom_simulation_expect_going(sim, err));
    const carom_model earlier = sim->model;
    const int warnings = sim->warnings.count;
    sim->model.arena = (carom_arena){0};
    const carom_status status = revise_with(sim, assignments, count, walls_may_jump, err);
    carom_arena revision = sim->model.arena;
    sim->model.arena = earlier.arena;
    if (status == CAROM_OK) {
        keep_revision(sim, revision);
        const carom_status adopted = adopt_stage(sim, assignments, count, &sim->state.failure);
        drop_repeated_warnings(&sim->warnings, warnings);
        return carom_simulation_settle(sim, adopted, err);
    }
    carom_arena_destroy(&revision);
    sim->model = earlier;
    sim->warnings.count = warnings;
    return status;
}
