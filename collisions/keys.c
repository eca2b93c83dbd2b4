/* What a scene asks of `events`, and what those ask of the scene. */
#include "collisions/engine.h"
#include "collisions/overlap.h"
#include "model/dynamics_keys.h"
#include "model/init/properties.h"
#include "model/surface_keys.h"

bool carom_edmd_claims(const carom_node *scene) {
    const carom_node *method = carom_node_get(carom_node_get(scene, "dynamics"), "method");
    return carom_node_get(scene, "particles") && method && strcmp(method->text, "events") == 0;
}

static carom_status read_well(carom_reader *reader, carom_node *node, carom_edmd_def *def, carom_error *err) {
    carom_dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_well_section, &keys, err));
    def->well_range = keys.range;
    def->well_depth = keys.depth;
    if (keys.range > 1.00001) return CAROM_OK;
    return node_fail(err, carom_node_get(node, "range"),
                     "the range is %g contact distances, so the well lies inside the particle; give more than 1",
                     keys.range);
}

static carom_status read_dynamics(const carom_model *model, carom_reader *reader, carom_node *dynamics,
                                  const carom_stage *stage, carom_edmd_def *def, carom_error *err) {
    carom_dynamics_keys keys = {0};
    TRY(carom_keys_read(reader, dynamics, &carom_dynamics_section, &keys, err));
    if (model->fixed.has_any)
        return node_fail(err, carom_node_get(dynamics, "method"),
                         "`events` cannot hold a type fixed; make those particles a wall of spheres, give the type "
                         "`fixed: false`, or use `verlet`");
    *def = (carom_edmd_def){.restitution = keys.restitution,
                            .contact_time = keys.contact_time,
                            .growth = keys.growth,
                            .seed = model->seed,
                            .keeps_1_0_defaults = model->keeps_1_0_defaults};
    if (keys.well) TRY(read_well(reader, keys.well, def, err));
    if (!keys.thermostat) return CAROM_OK;
    carom_dynamics_keys bath = {0};
    TRY(carom_thermostat_read(reader, keys.thermostat, stage, &bath, err));
    def->bath_tau = bath.tau;
    return carom_read_number(reader, bath.temperature, "temperature", POSITIVE, &def->bath_temperature, err);
}

/* The other forces wait for a stage with steps. */
static carom_status read_gravity(carom_reader *reader, const carom_node *forces, double gravity[3], carom_error *err) {
    if (forces && forces->kind != NODE_LIST)
        return node_fail(err, forces, "'forces' is %s; give a list", carom_node_describe(forces));
    for (int k = 0; forces && k < forces->count; k++) {
        if (!carom_node_get(forces->items[k], "gravity")) continue;
        carom_external_keys keys = {0};
        carom_formula vector[3] = {0};
        TRY(carom_keys_read(reader, forces->items[k], &carom_gravity_section, &keys, err));
        if (keys.type)
            return key_fail(err, keys.type, "under `events` all particles fall alike; remove `type`, or use `verlet`");
        TRY(carom_read_formulas(reader, keys.gravity, "gravity", NULL, vector, err));
        for (int axis = 0; axis < 3; axis++) gravity[axis] += vector[axis].constant;
    }
    return CAROM_OK;
}

carom_status carom_edmd_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene,
                                   carom_stage *stage, carom_error *err) {
    carom_edmd_def *def = carom_part_add(&model->arena, &stage->settings, &carom_edmd_engine, sizeof *def);
    if (!def) return carom_out_of_memory(err);
    stage->has_steps = false;
    stage->has_hard_cores = stage->reconfigures = stage->restarts_means = true;
    TRY(read_dynamics(model, reader, carom_node_get(scene, "dynamics"), stage, def, err));
    TRY(carom_model_read_surfaces(model, reader, carom_node_get(scene, "walls"), def->restitution, stage, err));
    TRY(read_gravity(reader, carom_node_get(scene, "forces"), stage->gravity, err));
    memcpy(def->gravity, stage->gravity, sizeof def->gravity);
    def->walls = stage->walls;
    stage->may_jam = def->growth > 0;
    if (1 + def->growth * stage->duration <= 0)
        return node_fail(err, stage->node, "the diameters would shrink to nothing; shorten the stage");
    for (int k = 0; k < def->walls.count && def->well_range > 0; k++)
        if (def->walls.each[k].surface.absorbs)
            return node_fail(err, stage->node,
                             "the wall '%s' cannot absorb particles out of their wells; remove `absorb` or `well`",
                             def->walls.each[k].name);
    return CAROM_OK;
}

carom_status carom_edmd_check_stages(const carom_model *model, carom_error *err) {
    for (int k = 0; k < model->stage_count; k++)
        if (edmd_stage(&model->stages[k])) carom_stage_warn_of_endless_fall(model, &model->stages[k]);
    if (model->census.count < CAROM_MAX_FLIGHTS) return CAROM_OK;
    return node_fail(err, carom_node_get(model->root, "particles"),
                     "the scene has %.3g particles, and `events` takes under %d; use fewer", model->census.count,
                     CAROM_MAX_FLIGHTS);
}

carom_status carom_edmd_check_ranks(const carom_model *model, const carom_stage *stage, carom_error *err) {
    (void)model;
    return node_fail(err, stage->node,
                     "'%s' is run by `events`, whose collisions must come in one order, and so cannot be shared "
                     "among ranks; run it on one, or spread many such runs with `carom sweep`",
                     stage->name);
}

carom_status carom_edmd_check_frame(const carom_model *model, const carom_frame *frame, int threads, carom_error *err) {
    const carom_node *at = carom_node_get(model->root, "particles");
    const double width = carom_box_narrowest_period(&model->box);
    const double largest = carom_frame_largest_diameter(frame, 0, frame->count);
    for (int k = 0; k < model->stage_count; k++) {
        const carom_edmd_def *def = edmd_stage(&model->stages[k]);
        const double reach = def ? largest * fmax(1, def->well_range) : 0;
        if (2.02 * reach > width)
            return node_fail(err, at, "particles meet at %g, and the box is only %g wide; enlarge it to %g or more",
                             reach, width, 2.02 * reach);
    }
    if (!edmd_stage(model->stages)) return CAROM_OK;
    const carom_status status = carom_overlap_refuse(frame, model->walls, threads, NULL, err);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(at->place, err);
    return status;
}

const char *carom_edmd_prefers_cpu(const carom_model *model) {
    enum { MIN_FOR_GPU = 500, MIN_AMONG_WALLS = 2000 };
    return model->census.count < (model->walls.count > 0 ? MIN_AMONG_WALLS : MIN_FOR_GPU)
               ? "one core is faster for so few hard particles"
               : NULL;
}

/* The host keeps a second frame, and room for the flights. */
carom_memory_estimate carom_edmd_particle_memory(const carom_model *model, const carom_stage *stage, bool is_gpu) {
    (void)stage;
    const double count = model->census.count;
    bool are_points = true;
    for (int k = 0; k < model->source_count; k++)
        are_points &= model->sources[k].shares && !model->sources[k].given.diameters &&
                      carom_source_largest_diameter(model, &model->sources[k]) == 0;
    return (carom_memory_estimate){.host_bytes =
                                       count * (double)(carom_frame_bytes_per_particle() + sizeof(carom_flight)),
                                   .device_bytes = carom_edmd_bytes(is_gpu, are_points, count)};
}
