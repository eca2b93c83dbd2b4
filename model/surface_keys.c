#include "model/surface_keys.h"

#include "core/spelling.h"
#include "model/sections.h"
#include "model/walls/displacement.h"

#include <string.h>

const char *const carom_face_names[] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max", NULL};

static const carom_key WALL_KEYS[] = {
    {KEY(carom_wall_keys, velocity, KEY_LIST), .form = "vector",
     .doc =
         "Of its surface, which [slides in place](grains.md#moving-walls). Except under `events` it may use `t` and "
         "`t_stage`. To particles that "
         "it reflects, such a wall is "
         "rough: unless it is thermal, it reverses their tangential velocity relative to its own, and scales that by "
         "the restitution."},
    {KEY(carom_wall_keys, angular_velocity, KEY_OTHER), .form = "vector; a number in 2D",
     .doc =
         "Turns the wall, in radians per time, [among particles](grains.md#turning-walls) or [in a "
         "fluid](fluid.md#moving-walls). Under `events` only its surface turns, and each of its shapes must be round "
         "about that axis."},
    {KEY(carom_wall_keys, pivot, KEY_LIST), .form = "vector",
     .doc = "The point about which it turns. Default: each shape and copy turns about its own centre."},
    {KEY(carom_wall_keys, servo, KEY_MAP), .form = "[map](#servo)",
     .doc = "Moves the wall so that it [holds a load](grains.md#servo-walls)."},
    {KEY(carom_wall_keys, displacement, KEY_LIST), .form = "vector; may use `t`, `t_stage`",
     .doc =
         "Moves the wall itself, among time-stepped particles or in a fluid: a piston, a gate, a shaken floor. Without "
         "a fluid a face may move too, and out by up to 0.4 of the box. It must not jump; a stage that sets it to "
         "`null` holds the wall where it is."},
    {KEY(carom_wall_keys, restitution, KEY_NUMBER), .range = FRACTION, .group = 1,
     .doc = "For particles: of the normal velocity. Default: the contact's, or the dynamics'."},
    {KEY(carom_wall_keys, temperature, KEY_NUMBER), .range = POSITIVE, .group = 1,
     .doc = "A thermal wall: particles leave it as from a gas at this temperature that moves with its surface."},
    {KEY(carom_wall_keys, absorb, KEY_BOOLEAN), .group = 1,
     .doc = "Removes and counts the particles that touch it, as an open face does. On a grid it takes up waves."},
    {KEY(carom_wall_keys, slip, KEY_BOOLEAN), .group = 2,
     .doc = "The fluid slides along it freely. By default it sticks."},
    {KEY(carom_wall_keys, face, KEY_CHOICE), .choices = carom_face_names,
     .doc = "In place of a shape: makes the wall a [port](fluid.md#ports) on this face of the box."},
    {KEY(carom_wall_keys, within, KEY_MAP), .form = "[shape](#shapes)",
     .doc = "The port is the part of its face that lies in this."},
    {KEY(carom_wall_keys, inflow, KEY_LIST), .form = "vector, which may use `x`, `y`, `z`, `t` and `t_stage`",
     .group = 2, .doc = "On a face or a port: the fluid's velocity there."},
    {KEY(carom_wall_keys, flow_rate, KEY_OTHER), .form = "number, which may use `t` and `t_stage`", .group = 2,
     .doc =
         "On a face or a port: lets in this volume per time, with the developed profile. In 2D it is per unit depth."},
    {KEY(carom_wall_keys, ramp, KEY_OTHER), .form = "number, which may use `t` and `t_stage`",
     .doc = "A factor on the inflow or the flow rate, to start it gently or to make it pulsate. Default: 1."},
    {KEY(carom_wall_keys, pressure, KEY_OTHER), .form = "number, which may use `t` and `t_stage`", .group = 2,
     .doc = "On a face or a port: makes it [open](fluid.md#inflows-and-open-faces), at this pressure."},
    {KEY(carom_wall_keys, contact_angle, KEY_NUMBER),
     .doc = "In degrees, up to 180, measured through the [second phase](droplets.md#walls). Default: 90."},
    {KEY(carom_wall_keys, second, KEY_BOOLEAN),
     .doc = "On an opening: what comes in is the second phase. Default: an inflow brings the first, and an open face "
            "whichever is beside it."},
    {KEY(carom_wall_keys, scalars, KEY_MAP),
     .form = "map from names to formulas of place and time, or to `{flux: FORMULA}`",
     .doc = "Holds those [scalars](scalars.md#walls) at these values, or lets so much of them in for each area and "
            "time. By default none passes a solid, an inflow brings "
            "0, and an open face has no gradient."},
    {KEY(carom_wall_keys, diffusivity, KEY_OTHER), .form = "number; or a map from scalars' names to numbers",
     .doc = "The solid [conducts](scalars.md#solids-that-conduct) the scalars. For heat: its conductivity over the "
            "fluid's density and specific heat."},
    {KEY(carom_wall_keys, fields, KEY_MAP), .form = "map from names to formulas, or to `{flux: FORMULA}`",
     .doc =
         "On a grid: [holds those fields](grid.md#walls) at these values, or lets so much of them in for each area and "
         "time. By default nothing passes."},
    {KEY(carom_wall_keys, reflectance, KEY_NUMBER), .range = FRACTION,
     .doc = "The share of photons that it mirrors. It receives the others."},
};
static const carom_hint WALL_HINTS[] = {
    {"friction", "give it to a `contact` under `forces`, with `between: [TYPE, WALL]`"}, {0}};
const carom_section carom_wall_section = {
    .title = "walls",
    .noun = "a wall",
    .doc = "A map from names to walls. Each has the keys of a [shape](#shapes), and these. The faces of a non-periodic "
           "axis "
           "are walls already, named `x_min`, `x_max`, ... `z_max`: name one, with no "
           "shape, to give it these keys.",
    KEYS(WALL_KEYS),
    .beside = &carom_shape_section,
    .hints = WALL_HINTS};

typedef struct {
    carom_node *force;
    double max_speed;
} servo_keys;

static const carom_key SERVO_KEYS[] = {
    {KEY(servo_keys, force, KEY_LIST), .form = "vector; may use `t`, `t_stage`", .required = true,
     .doc = "What the wall exerts on the particles. It moves along this vector until it bears that load."},
    {KEY(servo_keys, max_speed, KEY_NUMBER), .range = POSITIVE,
     .doc = "Default: 1e-4 of the largest diameter in a step."},
};
const carom_section carom_servo_section = {.title = "servo", .noun = "a servo", .doc = NULL, KEYS(SERVO_KEYS)};

carom_status carom_wall_keys_read(const carom_model *model, carom_reader *reader, carom_node *node,
                                  carom_wall_keys *keys, carom_error *err) {
    if (!node) return CAROM_OK;
    TRY(carom_keys_read(reader, node, &carom_wall_section, keys, err));
    const bool has_fluid = carom_node_get(model->root, "fluid"), has_grid = carom_node_get(model->root, "grid");
    const bool has_particles = model_has_particles(model);
    const struct {
        const char *keys[12], *subject;
        bool is_there;
    } USES[] = {
        {{"restitution", "temperature", "servo"}, "particles", has_particles},
        {{"absorb"}, "particles or waves", has_particles || has_grid},
        {{"velocity", "angular_velocity", "displacement", "pivot"}, "particles or a fluid", has_particles || has_fluid},
        {{"slip", "inflow", "ramp", "pressure", "scalars", "flow_rate", "diffusivity", "face", "within",
          "contact_angle", "second"},
         "a fluid",
         has_fluid},
        {{"fields"}, "a grid", has_grid},
        {{"reflectance"}, "photons", carom_node_get(model->root, "photons")}};
    for (int k = 0; k < node->count; k++)
        for (size_t use = 0; use < COUNT_OF(USES); use++)
            if (!USES[use].is_there && carom_name_is_among(node->items[k]->key, USES[use].keys))
                return key_fail(err, node->items[k], "'%s' is for %s, and the scene has none; remove it%s",
                                node->items[k]->key, USES[use].subject,
                                has_grid ? ", or hold a field with `fields: {NAME: VALUE}`" : "");
    if (keys->servo && has_fluid)
        return key_fail(
            err, keys->servo,
            "a servo does not weigh a fluid; move the wall with a `displacement`, or give a face a `pressure`");
    return CAROM_OK;
}

carom_status carom_wall_motion_read(carom_reader *reader, carom_wall_keys keys, const char *const *variables,
                                    carom_wall_formulas *formulas, carom_error *err) {
    TRY(carom_read_formulas(reader, keys.velocity, "velocity", variables, formulas->velocity, err));
    TRY(carom_read_formulas(reader, keys.displacement, "displacement", variables, formulas->displacement, err));
    if (keys.angular_velocity && reader->dimensions == 2)
        return carom_formula_compile(&reader->scope, keys.angular_velocity, variables, &formulas->spin[2], err);
    return carom_read_formulas(reader, keys.angular_velocity, "angular_velocity", variables, formulas->spin, err);
}

carom_status carom_model_check_sliding(const carom_wall *wall, const carom_node *node, dvec velocity,
                                       carom_error *err) {
    if (carom_wall_slides_in_place(wall, (const double[3]){velocity.x, velocity.y, velocity.z}, (const double[3]){0}))
        return CAROM_OK;
    return key_fail(err, node,
                    "the surface of '%s' slides in place, and cannot move along its normal; give a `velocity` within "
                    "the plane, or move the wall with `displacement`",
                    wall->name);
}

static dvec constant_of(const carom_formula v[3]) { return dvec_of(v[0].constant, v[1].constant, v[2].constant); }

static carom_status read_servo_and_pivot(carom_model *model, carom_reader *reader, carom_wall_keys keys,
                                         carom_wall_formulas *formulas, carom_error *err) {
    if (keys.pivot) {
        double *pivot;
        TRY_TAKE(&model->arena, pivot, 3, err);
        TRY(carom_read_numbers(reader, keys.pivot, "pivot", ANY_VALUE, reader->dimensions, pivot, err));
        formulas->pivot = pivot;
    }
    if (!keys.servo) return CAROM_OK;
    servo_keys servo = {0};
    TRY(carom_keys_read(reader, keys.servo, &carom_servo_section, &servo, err));
    formulas->max_speed = servo.max_speed;
    return carom_read_formulas(reader, servo.force, "force", carom_time_variables, formulas->load, err);
}

static carom_status read_surface(carom_model *model, carom_reader *reader, carom_node *node, const carom_stage *stage,
                                 double restitution, int index, carom_wall *wall, carom_error *err) {
    carom_wall_formulas *formulas = &stage->wall_formulas[index];

    carom_wall_keys keys = {.restitution = restitution, .temperature = -1};
    TRY(carom_wall_keys_read(model, reader, node, &keys, err));
    if (keys.displacement && !stage->has_steps)
        return key_fail(
            err, keys.displacement,
            "a wall cannot be displaced under `events`, as in the stage '%s'; use `verlet`, or set this to null there",
            stage->name);
    const bool has_travel = keys.servo || (stage > model->stages && stage[-1].walls.each[index].surface.has_travel);
    if (has_travel && !stage->has_steps)
        return node_fail(err, stage->node,
                         "under `events` the wall '%s' must stand where the scene put it, and a servo moves it; use "
                         "`verlet` in the stage '%s'",
                         wall->name, stage->name);
    formulas->node = node;
    TRY(read_servo_and_pivot(model, reader, keys, formulas, err));
    TRY(carom_wall_motion_read(reader, keys, stage->has_steps ? carom_time_variables : NULL, formulas, err));
    const bool is_held = !keys.displacement && stage->has_steps && stage > model->stages &&
                         !model->keeps_1_0_defaults && !carom_stage_returns_wall(model, stage - 1, index);
    wall->surface =
        (carom_surface){.restitution = keys.restitution,
                        .temperature = keys.temperature,
                        .velocity = constant_of(formulas->velocity),
                        .spin = constant_of(formulas->spin),
                        /* In a fluid, it is that which drags particles along. */
                        .slides = (keys.angular_velocity || keys.velocity) && !stage->wets_walls,
                        .absorbs = keys.absorb,
                        .has_restitution = carom_node_get(node, "restitution") != NULL,
                        .is_displaced = keys.displacement || is_held || has_travel,
                        .has_servo = keys.servo != NULL,
                        .has_travel = has_travel,
                        .is_held = is_held,
                        .counts_in_pressure = !model->keeps_1_0_defaults,
                        .is_driven = keys.displacement || is_held || has_travel || wall_formulas_vary(formulas)};
    return node && !wall->surface.is_driven && (model_has_particles(model) || !stage->wets_walls)
               ? carom_model_check_sliding(wall, node, wall->surface.velocity, err)
               : CAROM_OK;
}

/* A search by name for each of many walls would take the square of their number. But every stage has them in the order
 * of the model, and only a face may be left out. That and a port may come anywhere. */
carom_node *carom_next_wall_node(const carom_node *named, const carom_wall *wall, int *cursor) {
    for (; named && !wall->is_face && !wall->within && *cursor < named->count; ++*cursor)
        if (strcmp(named->items[*cursor]->key, wall->name) == 0) return named->items[*cursor];
    return carom_node_get(named, wall->name);
}

carom_status carom_model_read_surfaces(carom_model *model, carom_reader *reader, const carom_node *named,
                                       double restitution, carom_stage *stage, carom_error *err) {
    carom_wall *walls;
    TRY_TAKE(&model->arena, walls, model->walls.count, err);
    TRY_TAKE(&model->arena, stage->wall_formulas, model->walls.count, err);
    TRY_TAKE(&model->arena, stage->wall_meetings, model->walls.count, err);
    for (int k = 0, cursor = 0; k < model->walls.count; k++) {
        walls[k] = model->walls.each[k];
        TRY(read_surface(model, reader, carom_next_wall_node(named, &walls[k], &cursor), stage, restitution, k,
                         &walls[k], err));
        stage->wall_meetings[k].reflects = !walls[k].surface.absorbs;
    }
    stage->walls.each = walls;
    return CAROM_OK;
}

bool carom_model_is_surface_path(const carom_model *model, const char *path) {
    const char *name = strchr(path, '.'), *key = name ? strchr(name + 1, '.') : NULL;
    bool is_wall = false, is_key = false;
    for (int k = 0; k < model->walls.count && key; k++)
        is_wall |= strlen(model->walls.each[k].name) == (size_t)(key - name - 1) &&
                   strncmp(name + 1, model->walls.each[k].name, (size_t)(key - name - 1)) == 0;
    for (size_t k = 0; k < COUNT_OF(WALL_KEYS) && key; k++)
        is_key |= strncmp(key + 1, WALL_KEYS[k].name, strlen(WALL_KEYS[k].name)) == 0;
    static const char *const FIXED[] = {".face", ".within", ".diffusivity", ".pivot"};
    for (size_t k = 0; k < COUNT_OF(FIXED) && key; k++) is_key &= strncmp(key, FIXED[k], strlen(FIXED[k])) != 0;
    return is_wall && is_key;
}
