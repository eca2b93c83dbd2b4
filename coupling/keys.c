#include "coupling/keys.h"

#include "model/surface_keys.h"

typedef struct {
    int method;
    double diffusivity, drag;
} coupling_keys;

const char *const carom_coupling_names[] = {
    [COUPLING_TRACER] = "tracer", [COUPLING_POINT] = "point", [COUPLING_RESOLVED] = "resolved", NULL};

static const carom_key COUPLING_KEYS[] = {
    {KEY(coupling_keys, method, KEY_CHOICE), .choices = carom_coupling_names, .required = true,
     .doc = "The flow carries a `tracer`, and does not feel it. A `point` and the fluid drag each other. The fluid "
            "flows around a `resolved` sphere. The last two need `dynamics: {method: verlet}`."},
    {KEY(coupling_keys, diffusivity, KEY_NUMBER), .range = NOT_NEGATIVE, .fallback = "0", .only = 1 << COUPLING_TRACER,
     .doc = "Adds a random walk."},
    {KEY(coupling_keys, drag, KEY_NUMBER), .range = POSITIVE, .required = true, .only = 1 << COUPLING_POINT,
     .doc = "A force per velocity, relative to the fluid at the particle. In 2D it is per unit depth. In 3D, `carom "
            "check` gives the mobility that results."},
};
const carom_section carom_coupling_section = {.title = "coupling",
                                              .noun = "'coupling'",
                                              .doc = "How particles meet the fluid: see [the guide](coupling.md).",
                                              KEYS(COUPLING_KEYS),
                                              .variants = carom_coupling_names};

static carom_status read_coupling(const carom_model *model, carom_reader *reader, carom_node *node,
                                  carom_coupling_def *def, carom_error *err) {
    if (!node)
        return key_fail(err, lbm_settings(model)->node,
                        "nothing says how the particles meet the fluid; give it `coupling: {method: tracer}`, "
                        "`{method: point, drag: ...}` or `{method: resolved}`");
    coupling_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_coupling_section, &keys, err));
    *def = (carom_coupling_def){.method = (carom_coupling_method)keys.method,
                                .drag = keys.drag,
                                .diffusivity = keys.diffusivity,
                                .observed_halves = model->keeps_1_0_defaults};
    return CAROM_OK;
}

static carom_status refuse_for_tracers(const carom_node *map, const char *const *keys, carom_error *err) {
    for (; *keys; keys++) {
        const carom_node *node = carom_node_get(map, *keys);
        if (node && node->kind != NODE_NULL)
            return key_fail(err, node,
                            "tracers only go with the flow, and have no use for '%s'; remove it, or use "
                            "`coupling: {method: point, drag: ...}`",
                            node->key);
    }
    return CAROM_OK;
}

static carom_status check_tracers(const carom_model *model, const carom_node *root, const carom_stage *stage,
                                  carom_error *err) {
    static const char *const OF_SCENE[] = {"dynamics", "forces", NULL};
    static const char *const OF_WALLS[] = {"restitution", "temperature", NULL};
    static const char *const OF_MOTION[] = {"temperature", "scale_velocities", "speed", "velocity",
                                            "velocities",  "angular_velocity", NULL};
    TRY(refuse_for_tracers(root, OF_SCENE, err));
    TRY(refuse_for_tracers(stage->node, OF_MOTION, err));
    for (int k = 0; k < model->source_count && !model->fixed.has_any; k++)
        TRY(refuse_for_tracers(model->sources[k].node, OF_MOTION, err));
    for (int k = 0; k < model->walls.count; k++)
        TRY(refuse_for_tracers(lbm_stage(stage)->walls[k].node, OF_WALLS, err));
    return CAROM_OK;
}

static carom_status check_dynamics(const carom_node *dynamics, const carom_stage *stage, carom_error *err) {
    static const char *const REFUSED[][2] = {
        {"thermostat", "the fluid is the particles' bath; remove it, and give `fluid.kT`"},
        {"barostat", "a fluid's box cannot change; remove it"},
        {"scale_box", "a fluid's box cannot change; remove it"}};
    if (!dynamics)
        return node_fail(err, stage->node,
                         "particles that the fluid pushes need dynamics; add `dynamics: {method: verlet, dt: %.3g}`",
                         stage->dt);
    const carom_node *method = carom_node_get(dynamics, "method");
    if (method && strcmp(method->text, "verlet") != 0)
        return node_fail(
            err, method,
            "in a fluid, particles move by `verlet` alone; use that, with `max_force` if they start overlapping");
    for (size_t k = 0; k < COUNT_OF(REFUSED); k++) {
        const carom_node *node = carom_node_get(dynamics, REFUSED[k][0]);
        if (node && node->kind != NODE_NULL)
            return key_fail(err, node, "'%s' cannot act: %s", node->key, REFUSED[k][1]);
    }
    return CAROM_OK;
}

/* The particles' step is the longest that divides the fluid's, and is no longer than they ask. */
static carom_status read_substeps(carom_model *model, carom_reader *reader, carom_node *dynamics, carom_stage *stage,
                                  carom_error *err) {
    static const double MAX_SUBSTEPS = 1e5, ROUNDING = 1e-6;
    const double of_fluid = stage->dt;
    TRY(check_dynamics(dynamics, stage, err));
    TRY(carom_md_read_dynamics(model, reader, dynamics, stage, err));
    const double asked = md_stage(stage)->def.dt, substeps = fmax(1, ceil(of_fluid / asked * (1 - ROUNDING)));
    if (substeps > MAX_SUBSTEPS)
        return node_fail(err, carom_node_get(dynamics, "dt"),
                         "the particles would take %.3g steps to one of the fluid, which is %.3g; see that both are in "
                         "the same units, or give the fluid a shorter `dt`",
                         substeps, of_fluid);
    if (asked > of_fluid * (1 + ROUNDING) && lbm_stage(stage)->speed == 0)
        carom_model_warn(model, carom_node_get(dynamics, "dt")->place,
                         "particles cannot take a longer step than the fluid, and so take its %.6g", of_fluid);

    stage->dt = of_fluid;
    md_stage_to_fill(stage)->def.dt = of_fluid / substeps;
    md_stage_to_fill(stage)->def.solvent.substeps = (int)substeps;
    return CAROM_OK;
}

/* Whether particles leave by a wall: an open face, or an inflow that points outwards in its middle. */
static bool lets_out(const carom_lbm_stage *stage, const carom_box *box, const carom_wall *wall, int index) {
    const carom_surface_kind kind = stage->def.surfaces[index].kind;
    if (kind != SURFACE_INFLOW) return kind == SURFACE_OPEN;
    double middle[3] = {0.5, 0.5, box->dimensions == 3 ? 0.5 : 0};
    middle[wall->face / 2] = wall->face % 2;
    carom_box_from_fractions(box, middle, middle);
    for (int k = 0; k < 3 && wall->within; k++)
        if (k != wall->face / 2) middle[k] = wall->within->center[k];
    const carom_wall_formulas *given = &stage->walls[index];
    const carom_lbm_surface surface = stage->def.surfaces[index];
    const bool is_reversed = surface.is_developed ? surface.is_reversed : given->level.constant < 0;
    const double along = fluid_formula_at(&given->inflow[wall->face / 2], NULL, middle) * (is_reversed ? -1 : 1);
    return wall->face % 2 ? along > 0 : along < 0;
}

static carom_status open_outlets(carom_model *model, carom_stage *stage, carom_error *err) {
    carom_wall *walls = (carom_wall *)stage->walls.each;
    for (int k = 0; k < model->walls.count; k++) {
        if (!lets_out(lbm_stage(stage), &model->box, &walls[k], k)) continue;
        const carom_node *absorb = carom_node_get(stage->wall_formulas[k].node, "absorb");
        if (absorb && !walls[k].surface.absorbs)
            return key_fail(err, absorb, "particles leave through '%s' with the fluid; remove `absorb`", walls[k].name);
        walls[k].surface.absorbs = true;
    }
    for (int port = model->face_count; port < model->opening_count; port++)
        for (int face = 0; face < model->face_count; face++)
            if (walls[face].face == walls[port].face && walls[face].surface.absorbs != walls[port].surface.absorbs)
                TRY(carom_model_cover_port(model, stage->wall_formulas[port].node, &walls[port], err));
    return CAROM_OK;
}

carom_status carom_coupled_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene,
                                      carom_stage *stage, carom_error *err) {
    TRY(carom_lbm_read_stage(model, reader, scene, stage, err));
    TRY(carom_md_add_stage(model, stage, err));
    carom_coupling_stage *own = carom_part_add(&model->arena, &stage->settings, &carom_coupled_engine, sizeof *own);
    if (!own) return carom_out_of_memory(err);
    carom_node *node = carom_node_get(carom_node_get(scene, "fluid"), "coupling"),
               *dynamics = carom_node_get(scene, "dynamics");
    own->node = node;
    TRY(read_coupling(model, reader, node, &own->def, err));
    carom_md_stage *md = md_stage_to_fill(stage);
    md->def.solvent = (carom_solvent){.substeps = 1, .gap = carom_coupling_gap(own->def.method, model->grid.spacing)};
    md->solvent_density = lbm_settings(model)->density;
    md->solvent_speed = lbm_stage(stage)->speed;
    stage->is_passive = own->def.method == COUPLING_TRACER;
    if (stage->is_passive) {
        md->def.method = STEP_CARRIED;
        md->def.dt = stage->dt;
    }
    TRY(stage->is_passive ? check_tracers(model, scene, stage, err)
                          : read_substeps(model, reader, dynamics, stage, err));
    TRY(carom_model_read_surfaces(model, reader, carom_node_get(scene, "walls"), 1, stage, err));
    TRY(open_outlets(model, stage, err));
    return carom_md_finish_stage(model, reader, scene,
                                 dynamics ? carom_node_get(dynamics, "dt") : lbm_stage(stage)->pace, stage, err);
}
