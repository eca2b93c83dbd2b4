/* The walls of a scene that move through the fluid: their shapes' tables, their speeds, and what they do not go with.
 */
#include "core/vector.h"
#include "lattice/case/case.h"
#include "lattice/moving/shapes.h"

enum { SAMPLED_TIMES = 1024 };

static double start_of(const carom_model *model, const carom_stage *stage) {
    double start = 0;
    for (const carom_stage *earlier = model->stages; earlier < stage; earlier++) start += earlier->duration;
    return start;
}

/* Returns false where a formula does not hold. Sample 0 is the start, and sample 1 the end. */
static bool sample_motion(const carom_model *model, const carom_stage *stage, int wall, int sample, double later,
                          carom_wall_motion *motion) {
    const double elapsed = fmax(0, stage->duration - stage->dt) * (sample == 1 ? 1 : spread_share(sample, 0)) + later;
    return carom_lbm_wall_motion(lbm_stage(stage), model->walls, wall,
                                 (const double[]){start_of(model, stage) + elapsed, elapsed}, motion, NULL) == CAROM_OK;
}

/* The range of a wall's displacement along each axis. */
static void find_travel(const carom_model *model, int wall, double low[3], double high[3]) {
    for (int k = 0; k < 3; k++) low[k] = high[k] = 0;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        for (int sample = 0; sample < SAMPLED_TIMES; sample++) {
            carom_wall_motion motion;
            if (!sample_motion(model, stage, wall, sample, 0, &motion)) continue;
            for (int k = 0; k < 3; k++) {
                low[k] = fmin(low[k], motion.displacement[k]);
                high[k] = fmax(high[k], motion.displacement[k]);
            }
        }
}

/* A table holds the part of its shape that the box can come to see. Where the shape is endless, what lies over a box's
 * length away is taken to go on as it does there. */
static carom_distances_def define_table(const carom_model *model, int wall, carom_rotor rotor, int axis, bool turns) {
    const carom_box *box = &model->box;
    carom_distances_def def = {.rotor = rotor, .box = *box, .spacing = model->grid.spacing};
    double least[3], most[3], radius = 0;
    find_travel(model, wall, least, most);
    for (int k = 0; k < box->dimensions; k++) {
        const double corner = box->origin[k] - dvec_along(rotor.pivot, k);
        const double limit = isinf(dvec_along(carom_rotor_reach(&rotor), k)) ? box->size[k] : HUGE_VAL;
        const double slack = 0.1 * (fmin(limit, most[k]) + fmin(limit, -least[k])) + 2 * def.spacing;
        def.low[k] = box->periodic[k] ? -box->size[k] / 2 : corner - fmin(limit, most[k]) - slack;
        def.high[k] = box->periodic[k] ? box->size[k] / 2 : corner + box->size[k] + fmin(limit, -least[k]) + slack;
        if (k != axis) radius = hypot(radius, fmax(-def.low[k], def.high[k]));
    }
    for (int k = 0; k < box->dimensions && turns; k++) {
        if (k == axis) continue;
        def.box.periodic[k] = false;
        def.low[k] = -(def.high[k] = radius);
    }
    return def;
}

static const carom_node *motion_key(const carom_model *model, int wall) {
    const carom_node *key = NULL;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count && !key; stage++) {
        key = carom_node_get(lbm_stage(stage)->walls[wall].node, "displacement");
        if (!key) key = carom_node_get(lbm_stage(stage)->walls[wall].node, "angular_velocity");
    }
    return key;
}

static carom_status check_wall(const carom_model *model, int wall, carom_error *err) {
    static const char *const OF_STILL[] = {"slip", "scalars", "diffusivity"};
    const carom_node *key = motion_key(model, wall);
    if (wall < model->opening_count)
        return key_fail(err, key,
                        "a face of a fluid's box stays in place; give a `block` or a `plane` a name of its "
                        "own, and move that");
    for (const carom_output *output = model->outputs; output < model->outputs + model->output_count; output++) {
        const carom_node *surface = carom_node_get(output->node, "surface");
        if (surface && (!output->recorded_walls || output->recorded_walls[wall]))
            return key_fail(err, surface,
                            "a surface is of walls that stay in place, and '%s' moves; list the others under `walls`",
                            model->walls.each[wall].name);
    }
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        const carom_lbm_stage *own = lbm_stage(stage);
        for (size_t k = 0; k < COUNT_OF(OF_STILL); k++) {
            const carom_node *given = carom_node_get(own->walls[wall].node, OF_STILL[k]);
            if (given && (k > 0 || own->def.surfaces[wall].kind == SURFACE_SLIP))
                return key_fail(err, given,
                                "a wall that moves through the fluid sticks to it, and lets no scalar "
                                "through; remove '%s', or `%s`",
                                given->key, key->key);
        }
        bool conducts = false;
        for (int other = 0; other < model->walls.count; other++) conducts |= own->def.surfaces[other].conducts;
        const char *beside = model->grid.has_second_phase ? "a second phase"
                             : own->def.temperature > 0   ? "`kT`"
                             : own->def.is_frozen         ? "a frozen flow"
                             : conducts                   ? "solids that conduct"
                                                          : NULL;
        if (beside)
            return key_fail(err, key, "a wall cannot move through the fluid of a scene with %s; remove one of them",
                            beside);
    }
    return CAROM_OK;
}

static bool table_covers(const carom_distances *held, const carom_distances *wanted) {
    bool covers = held->samples != NULL;
    for (int k = 0; k < 3; k++)
        covers &= held->low[k] <= wanted->low[k] && held->low[k] + held->size[k] >= wanted->low[k] + wanted->size[k];
    return covers;
}

static carom_status shape_part(carom_lbm_case *flow, const carom_model *model, int wall, carom_rotor rotor,
                               carom_moving_part *part, carom_error *err) {
    const carom_wall *own = &model->stages->walls.each[wall];
    const carom_distances_def def = define_table(model, wall, rotor, own->turning.axis, own->surface.is_turned);
    carom_distances wanted;
    const double samples = carom_distances_plan(&def, &wanted);
    part->wall = wall;
    part->name = own->name;
    part->pivot = rotor.pivot;
    part->turns = own->surface.is_turned;
    if (table_covers(&part->table.table, &wanted)) return CAROM_OK;
    const carom_memory_estimate needs = {.count = samples, .host_bytes = 3 * samples, .device_bytes = samples};
    TRY(carom_memory_check(needs, flow->device, motion_key(model, wall), "samples of this wall's shape", "", err));
    carom_distance_table table;
    const carom_status status = carom_distance_table_create(&def, flow->device->threads, &table, err);
    carom_distance_table_destroy(status == CAROM_OK ? &part->table : &table);
    if (status == CAROM_OK) part->table = table;
    return status;
}

static carom_rotor whole_wall(const carom_wall *wall) {
    double low[3], high[3], pivot[3];
    carom_shape_bounds(&wall->shape, low, high);
    for (int k = 0; k < 3; k++)
        pivot[k] = !wall->shape.type && isfinite(high[k] - low[k]) ? (low[k] + high[k]) / 2 : wall->shape.center[k];
    return (carom_rotor){.shape = wall->shape, .pivot = dvec_from(pivot)};
}

static carom_status leave_out_moving(carom_lbm_case *flow, const carom_model *model, carom_error *err) {
    carom_wall *still;
    TRY_TAKE(&flow->state->arena, still, model->walls.count, err);
    TRY_TAKE(&flow->state->arena, flow->parts, MAX_MOVING_SHAPES, err);
    for (int wall = 0; wall < model->walls.count; wall++) {
        still[wall] = model->walls.each[wall];
        still[wall].is_left_out = carom_model_wall_moves(model, wall);
    }
    flow->still_walls = (carom_wall_set){.each = still, .count = model->walls.count};
    return CAROM_OK;
}

carom_status carom_lbm_case_shape_parts(carom_lbm_case *flow, const carom_model *model, carom_error *err) {
    if (!flow->parts) TRY(leave_out_moving(flow, model, err));
    int count = 0;
    for (int wall = 0; wall < model->walls.count; wall++) {
        const carom_wall *own = &model->stages->walls.each[wall];
        const bool sweeps = carom_model_wall_moves(model, wall),
                   was_left_out = flow->still_walls.each[wall].is_left_out;
        if (sweeps && !was_left_out)
            return carom_fail(err, CAROM_BAD_INPUT,
                              "'%s' was built into the fluid's cells, and cannot begin to move; give it a "
                              "`displacement` or a `pivot` in the scene, with no motion at first",
                              own->name);
        if (sweeps) TRY(check_wall(model, wall, err));
        for (int k = 0; was_left_out && k < (own->surface.is_turned ? own->turning.count : 1); k++, count++) {
            if (count == MAX_MOVING_SHAPES)
                return key_fail(err, motion_key(model, wall),
                                "over %d shapes would move through the fluid, each in "
                                "its own way; join those that move alike in a `union`",
                                MAX_MOVING_SHAPES);
            if (flow->fluid && (count >= flow->part_count || flow->parts[count].turns != own->surface.is_turned))
                return carom_fail(err, CAROM_BAD_INPUT,
                                  "that would change whether '%s' turns; give it a `pivot` and an "
                                  "`angular_velocity` in the scene, which may be 0",
                                  own->name);
            TRY(shape_part(flow, model, wall, own->surface.is_turned ? own->turning.rotors[k] : whole_wall(own),
                           &flow->parts[count], err));
            if (count == flow->part_count) flow->part_count++;
        }
    }
    return CAROM_OK;
}

double carom_lbm_case_part_speed(const carom_lbm_case *flow, const carom_stage *stage, int wall) {
    double top = 0;
    for (int sample = 0; sample < SAMPLED_TIMES; sample++) {
        carom_wall_motion now, next;
        if (!sample_motion(flow->model, stage, wall, sample, 0, &now) ||
            !sample_motion(flow->model, stage, wall, sample, stage->dt, &next))
            continue;
        double way[3];
        vector_difference(next.displacement, now.displacement, way);
        carom_box_nearest_image(&flow->model->box, way);
        for (const carom_moving_part *part = flow->parts; part < flow->parts + flow->part_count; part++)
            if (part->wall == wall)
                top = fmax(top, vector_length(way) / stage->dt + moving_part_tip_speed(part, now.spin));
    }
    return top;
}

bool carom_lbm_case_part_pumps(const carom_lbm_case *flow, const carom_stage *stage, int wall) {
    const carom_box *box = &flow->model->box;
    double low[3], high[3];
    carom_shape_bounds(&flow->model->walls.each[wall].shape, low, high);
    bool pumps = false;
    for (int k = 0; k < box->dimensions; k++)
        pumps |= !box->periodic[k] && formulas_vary(&lbm_stage(stage)->walls[wall].displacement[k], 1) &&
                 (low[k] <= box->origin[k] || high[k] >= box->origin[k] + box->size[k]);
    return pumps;
}

carom_status carom_lbm_case_check_part_speeds(const carom_lbm_case *flow, carom_error *err) {
    const carom_model *model = flow->model;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        for (int wall = 0; wall < model->walls.count; wall++) {
            if (!flow->still_walls.each[wall].is_left_out || !flow->scales[stage - model->stages].is_certain) continue;
            const double speed = carom_lbm_case_part_speed(flow, stage, wall),
                         cells = speed * stage->dt / model->grid.spacing;
            if (cells > MAX_WALL_SPEED && stage->steps > 0)
                return node_fail(err, lbm_stage(stage)->pace,
                                 "the wall '%s' reaches a speed of %.3g in '%s', and would cross %.3g cells in a step, "
                                 "where it may cross %g; give `speed: %.3g`, or a `dt` of %.2g or less",
                                 model->walls.each[wall].name, speed, stage->name, cells, MAX_WALL_SPEED, speed,
                                 USUAL_LATTICE_SPEED * model->grid.spacing / speed);
        }
    return CAROM_OK;
}
