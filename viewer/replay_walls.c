#include "viewer/replay_walls.h"

#include "geometry/shapes/type.h"
#include "model/walls/displacement.h"
#include "output/folder/result_names.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>

/* A stage may end early. Until the run has written its summary, each is taken to last as long as it was to. */
static void read_durations(const carom_model *model, double *durations) {
    const char *slash = strrchr(model->path, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s" SUMMARY_FILE, slash ? (int)(slash + 1 - model->path) : 0, model->path);
    json_t *summary = json_load_file(path, 0, NULL);
    const json_t *stages = json_object_get(summary, "stages");
    for (size_t k = 0; k < (size_t)model->stage_count; k++) {
        const json_t *time = json_object_get(json_array_get(stages, k), "time");
        const bool has_ended = k + 1 < json_array_size(stages) && json_is_number(time);
        durations[k] = has_ended ? json_number_value(time) : model->stages[k].duration;
    }
    json_decref(summary);
}

carom_status replay_walls_open(replay_walls *walls, const carom_model *model, carom_error *err) {
    bool moves = false;
    for (int k = 0; k < model->walls.count; k++) moves |= carom_model_wall_moves(model, k);
    if (!moves) return CAROM_OK;
    walls->room = calloc((size_t)model->walls.count + MAX_ROTORS, sizeof *walls->room);
    walls->durations = calloc((size_t)model->stage_count, sizeof *walls->durations);
    if (!walls->room || !walls->durations) return carom_out_of_memory(err);
    read_durations(model, walls->durations);
    return CAROM_OK;
}

/* By the midpoint rule, as a run does, but in a bounded number of steps. */
static void turn_wall(const carom_stage_time *time, int wall, double elapsed) {
    enum { MAX_STEPS = 1 << 14 };
    const carom_formula *spin = time->stage->wall_formulas[wall].spin;
    const int steps = formulas_vary(spin, 3) ? (int)fmax(1, fmin(round(elapsed / time->stage->dt), MAX_STEPS)) : 1;
    const double dt = elapsed / steps;
    carom_quaternion *turn = &time->states[wall].turn;
    for (int step = 0; step < steps; step++) {
        const double times[2] = {time->start.time + (step + 0.5) * dt, (step + 0.5) * dt};
        double angles[3];
        for (int k = 0; k < 3; k++) angles[k] = carom_formula_evaluate(&spin[k], times) * dt;
        *turn = quaternion_normalised(quaternion_product(quaternion_of_turn(dvec_from(angles)), *turn));
    }
}

/* Takes the walls through the stages, up to a time. */
static carom_status follow_stages(const replay_walls *walls, const carom_model *model, double until,
                                  carom_stage_time *time, carom_error *err) {
    double start = 0;
    for (int k = 0; k < model->stage_count && (k == 0 || start < until); k++) {
        const carom_stage *stage = &model->stages[k];
        TRY(carom_stage_time_provide_states(time, stage, err));
        /* A wall may seem to jump, where a stage's length is not known. */
        if (carom_stage_time_begin(time, model, k, (carom_moment){.time = start}, NULL) != CAROM_OK) {
            time->stage = stage;
            time->start.time = start;
        }
        const double elapsed = k + 1 < model->stage_count ? fmin(walls->durations[k], until - start) : until - start;
        for (int wall = 0; wall < stage->walls.count; wall++)
            if (stage->walls.each[wall].surface.is_turned) turn_wall(time, wall, elapsed);
        start += walls->durations[k];
    }
    return CAROM_OK;
}

static bool stands_somewhere(const carom_wall *wall) {
    return isfinite(dvec_length(wall->shift) + wall->shape.rotation_angle);
}

carom_status replay_walls_place(replay_walls *walls, const carom_model *model, double time, carom_error *err) {
    carom_stage_time now = {0};
    walls->placed = (carom_wall_set){0};
    const carom_status status = follow_stages(walls, model, time, &now, err);
    const int count = status == CAROM_OK ? carom_stage_place_walls(&now, time - now.start.time, walls->room).count : 0;
    carom_stage_time_destroy(&now);
    walls->placed.each = walls->room;
    for (int k = 0; k < count; k++)
        if (stands_somewhere(&walls->room[k])) walls->room[walls->placed.count++] = walls->room[k];
    return status;
}

carom_status replay_walls_fill_cells(replay_walls *walls, const carom_grid *grid, const uint8_t *kinds,
                                     carom_error *err) {
    carom_mask *mask = &walls->mask;
    const int *size = grid->size;
    walls->placed = (carom_wall_set){0};
    if (!memchr(kinds, CELL_SOLID, grid_cells(grid))) return CAROM_OK;
    carom_mask_destroy(mask);
    *mask = (carom_mask){.size = {size[0], size[1], size[2]}, .spacing = {grid->spacing, grid->spacing, grid->spacing}};
    TRY(carom_mask_allocate(mask, err));
    for (int z = 0; z < size[2]; z++)
        for (int y = 0; y < size[1]; y++)
            for (int x = 0; x < size[0]; x++)
                mask_row(mask, y, z)[x / VOXELS_IN_WORD] |= (uint64_t)(*kinds++ == CELL_SOLID) << x % VOXELS_IN_WORD;
    walls->of_mask = (carom_wall){.name = "solid", .shape = {.type = &carom_voxels_type, .image = mask}};
    for (int k = 0; k < 3; k++) {
        walls->of_mask.shape.half_size[k] = grid->box.size[k] / 2;
        walls->of_mask.shape.center[k] = grid->box.origin[k] + grid->box.size[k] / 2;
    }
    walls->placed = (carom_wall_set){.each = &walls->of_mask, .count = 1};
    return CAROM_OK;
}

void replay_walls_destroy(replay_walls *walls) {
    free(walls->room);
    free(walls->durations);
    carom_mask_destroy(&walls->mask);
}
