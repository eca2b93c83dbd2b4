/* Reading a scene into a model: what engines share, the engine's own keys, the outputs and the stages. */
#include "simulation/read_model.h"

#include "model/fixed_types.h"
#include "model/init/placing.h"
#include "output/measures/series.h"
#include "simulation/engines.h"
#include "simulation/stage_repeats.h"
#include "state/particle_columns.h"

#include <assert.h>
#include <ctype.h>
#include <fcntl.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

typedef struct {
    int64_t carom, seed;
    carom_node *parameters, *box, *types, *particles, *walls, *forces, *dynamics, *run, *output, *view, *of_engine;
} scene_keys;

static const carom_key SCENE_KEYS[] = {
    {KEY(scene_keys, carom, KEY_INTEGER), .required = true, .doc = "The version of the scene format, 1."},
    {KEY(scene_keys, seed, KEY_INTEGER), .range = NOT_NEGATIVE, .fallback = "1",
     .doc = "Decides every random number, together with the particles of any `file` or `positions`."},
    {KEY(scene_keys, parameters, KEY_MAP),
     .doc = "Named numbers, for formulas and `--set`. One may be a formula of others."},
    {KEY(scene_keys, box, KEY_MAP), .doc = "See [box](#box)."},
    {KEY(scene_keys, types, KEY_MAP),
     .doc = "From each name to a [type](#types). Without it there is one, `A`, or a file's own."},
    {KEY(scene_keys, particles, KEY_LIST), .doc = "The [sources](#particles) of the particles."},
    {KEY(scene_keys, walls, KEY_MAP), .doc = "See [walls](#walls)."},
    {KEY(scene_keys, forces, KEY_LIST), .doc = "See [forces](#forces). Without it the particles fly free."},
    {KEY(scene_keys, dynamics, KEY_MAP),
     .doc = "See [dynamics](#dynamics). Particles need it in every stage, unless they are tracers."},
    {KEY(scene_keys, run, KEY_LIST), .required = true, .doc = "The [stages](#run), such as `[{steps: 1000}]`."},
    {KEY(scene_keys, output, KEY_LIST), .doc = "See [output](#output)."},
    {KEY(scene_keys, view, KEY_MAP), .doc = "See [view](#view)."},
};

carom_section carom_scene_section(carom_key rows[MAX_SCENE_KEYS]) {
    size_t count = 0;
    for (const carom_key *row = SCENE_KEYS; row < SCENE_KEYS + COUNT_OF(SCENE_KEYS); row++) {
        for (size_t k = 0; carom_engines[k] && strcmp(row->name, "run") == 0; k++) {
            const carom_key *key = carom_engines[k]->key;
            /* Engines that share a key stand together in the list. */
            if (!key || (k > 0 && key == carom_engines[k - 1]->key)) continue;
            assert(count + COUNT_OF(SCENE_KEYS) < MAX_SCENE_KEYS);
            rows[count] = *key;
            rows[count++].offset = offsetof(scene_keys, of_engine);
        }
        rows[count++] = *row;
    }
    return (carom_section){.title = "The top level", .noun = "the scene", .keys = rows, .count = count};
}

/* What format 1 keeps for variables, top-level keys and columns. The list must not grow, or a scene that has such a
 * parameter would be refused. */
#define NAME(name, doc) #name,
/* clang-format off */
static const char *const RESERVED_NAMES[] = {
    "t", "t_stage", "x", "y", "z", "r", "pi",
    "carom", "seed", "parameters", "box", "types", "particles", "walls", "forces", "dynamics", "fluid", "run", "output", "view",
    "fluid_mass", "fluid_kinetic_energy", "fluid_momentum_x", "fluid_momentum_y", "fluid_momentum_z", "fluid_max_speed",
    CAROM_THERMO_COLUMNS(NAME) CAROM_GRAIN_COLUMNS(NAME) CAROM_EVENT_COLUMNS(NAME) NULL};
/* clang-format on */

/* Without space, the names of places and of its columns are free. */
static const char *const RESERVED_WITHOUT_SPACE[] = {"t",          "t_stage", "pi",     "carom", "seed",
                                                     "parameters", "run",     "output", "view",  NULL};

static carom_status check_parameter_name(const carom_engine *engine, const carom_node *parameter, carom_error *err) {
    const char *name = parameter->key;
    if (!carom_is_identifier(name))
        return key_fail(err, parameter,
                        "'%.80s' cannot name a parameter; use a letter, and then up to 63 letters, digits and '_'%s",
                        name, isdigit((unsigned char)*name) ? ", and write decimals with a point, as 1.5" : "");
    const bool has_space = !engine || engine->has_particles || engine->has_grid;
    if (!carom_name_is_among(name, has_space ? RESERVED_NAMES : RESERVED_WITHOUT_SPACE)) return CAROM_OK;
    return key_fail(
        err, parameter,
        "'%s' is the name of a variable, a top-level key or a thermo column; call the parameter something else", name);
}

static carom_status check_parameters(carom_model *model, const carom_node *parameters, carom_error *err) {
    carom_scope scope;
    TRY(carom_scope_create(&model->arena, parameters, model->keeps_1_0_defaults, &scope, err));
    double value;
    for (int k = 0; parameters && k < parameters->count; k++)
        TRY(check_parameter_name(carom_model_engine_for(model, model->root), parameters->items[k], err));
    for (int k = 0; parameters && k < parameters->count; k++) TRY(carom_scope_parameter(&scope, k, &value, err));
    return CAROM_OK;
}

/* A scene of a later format gets this error, and not one about a key that we do not know. */
static carom_status check_version(const carom_node *root, carom_error *err) {
    const carom_node *version = carom_node_get(root, "carom");
    if (!version)
        return node_fail(err, root, "the scene does not give its format; begin it with `carom: %d`", FORMAT_VERSION);
    if (version->kind != NODE_TEXT || strcmp(version->text, "1") != 0)
        return node_fail(err, version,
                         "this Carom reads scenes of format %d, not '%.20s'; write `carom: %d`, or upgrade Carom",
                         FORMAT_VERSION, version->text, FORMAT_VERSION);
    return CAROM_OK;
}

static carom_status read_particles(carom_model *model, carom_reader *reader, carom_node *particles, carom_error *err) {
    TRY(carom_model_open_sources(model, reader, particles, err));
    TRY(carom_model_find_dimensions(model, reader, err));
    TRY(carom_model_read_types(model, reader, err));
    TRY(carom_model_read_sources(model, reader, err));
    TRY(carom_model_check_types(model, err));
    TRY(carom_model_inherit_fixed_types(model, err));
    TRY(carom_model_read_box(model, reader, err));
    TRY(carom_model_read_walls(model, reader, err));
    for (int k = 0; k < model->source_count; k++) TRY(carom_source_lay_out(model, &model->sources[k], err));
    carom_model_take_census(model);
    return CAROM_OK;
}

static carom_status refuse_nothing_to_run(const carom_model *model, carom_error *err) {
    char keys[256] = "`particles`";
    for (size_t k = 0; carom_engines[k]; k++) {
        const carom_key *key = carom_engines[k]->key;
        if (key && !carom_engines[k]->has_particles && !carom_engines[k]->takes_forces && !strstr(keys, key->name))
            snprintf(keys + strlen(keys), sizeof keys - strlen(keys), " or `%s`", key->name);
    }
    return node_fail(err, model->root, "the scene has nothing to simulate; add %s", keys);
}

static carom_status refuse_idle_keys(const carom_model *model, const carom_engine *engine, carom_error *err) {
    static const char *const OF_ALL[] = {"carom", "seed", "parameters", "run", "output", "view", NULL};
    static const char *const OF_SPACE[] = {"box", "walls", NULL};
    static const char *const OF_PARTICLES[] = {"particles", "types", "forces", "dynamics", NULL};
    for (int k = 0; k < model->root->count; k++) {
        const carom_node *node = model->root->items[k];
        const bool is_of_particles = carom_name_is_among(node->key, OF_PARTICLES);
        if (carom_name_is_among(node->key, OF_ALL) || (engine->key && strcmp(node->key, engine->key->name) == 0) ||
            (is_of_particles && engine->has_particles) || (engine->takes_forces && strcmp(node->key, "forces") == 0) ||
            (strcmp(node->key, "particles") == 0 && node->count == 0) ||
            (carom_name_is_among(node->key, OF_SPACE) && (engine->has_particles || engine->has_grid)))
            continue;
        if (!is_of_particles || strcmp(node->key, "particles") == 0)
            return key_fail(err, node, "'%s' has no use with `%s`; remove one of them", node->key,
                            engine->key ? engine->key->name : "particles");
        return key_fail(err, node, "'%s' is for particles, and the scene has none; remove it%s", node->key,
                        strcmp(node->key, "forces") == 0 && carom_node_get(model->root, "fluid")
                            ? ", and drive the fluid with `fluid.acceleration`"
                            : "");
    }
    return CAROM_OK;
}

static carom_status read_system(carom_model *model, carom_reader *reader, scene_keys keys, carom_error *err) {
    const carom_engine *engine = carom_model_engine_for(model, model->root);
    if (!engine) return refuse_nothing_to_run(model, err);
    TRY(refuse_idle_keys(model, engine, err));
    model->has_grid = reader->needs_closed_meshes = engine->has_grid;
    reader->has_particles = engine->has_particles;
    if (engine->has_particles) TRY(read_particles(model, reader, keys.particles, err));
    if (engine->read_scene) TRY(engine->read_scene(model, reader, err));
    return carom_model_read_outputs(model, reader, err);
}

carom_status carom_model_read(carom_model *model, const carom_scene *scene, carom_warnings *warnings,
                              carom_error *err) {
    model->warnings = warnings;
    model->engines = carom_engines;
    model->path = carom_arena_print(&model->arena, "%s", scene->path);
    model->root = carom_node_copy(&model->arena, scene->root, true);
    if (!model->path || !model->root || !carom_node_own_strings(&model->arena, model->root, scene->path, model->path))
        return carom_out_of_memory(err);
    TRY(check_version(model->root, err));
    model->keeps_1_0_defaults = scene->keeps_1_0_defaults;
    const carom_node *parameters = carom_node_get(model->root, "parameters");
    if (parameters && parameters->kind != NODE_MAP) parameters = NULL;
    TRY(check_parameters(model, parameters, err));
    carom_reader reader = {0};
    TRY(carom_scope_create(&model->arena, parameters, model->keeps_1_0_defaults, &reader.scope, err));
    scene_keys keys = {0};
    carom_key *rows;
    TRY_TAKE(&model->arena, rows, MAX_SCENE_KEYS, err);
    model->scene_section = carom_scene_section(rows);
    TRY(carom_keys_read(&reader, model->root, &model->scene_section, &keys, err));
    model->given_seed = keys.seed;
    model->seed = (uint64_t)keys.seed;
    const char *absolute_path = carom_arena_print(&model->arena, "%s", scene->absolute_path);
    if (!absolute_path) return carom_out_of_memory(err);
    model->inputs =
        (carom_inputs){.arena = &model->arena, .scene_path = model->path, .absolute_scene_path = absolute_path};
    for (const carom_held_file *held = scene->held; held; held = held->next)
        TRY(carom_held_file_add(&model->arena, &model->inputs.held, held->name,
                                fcntl(held->descriptor, F_DUPFD_CLOEXEC, 0), err));
    reader.inputs = &model->inputs;
    TRY(carom_run_expand(&model->arena, &reader, keys.run, err));
    TRY(read_system(model, &reader, keys, err));
    TRY(carom_model_read_stages(model, keys.run, err));
    TRY(carom_model_read_view(model, &reader, keys.view, &model->view, err));
    for (int k = 0; parameters && k < parameters->count; k++)
        if (!model->last_use[k] && reader.scope.of[k].state == PARAMETER_UNUSED)
            carom_model_warn(model, parameters->items[k]->key_place, "nothing uses the parameter '%s'",
                             parameters->items[k]->key);
    return CAROM_OK;
}

static uint64_t optional_colors_of_particles(const carom_model *model) {
    bool is_hard = false, absorbs = false;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        is_hard |= stage->has_hard_cores;
        for (int k = 0; k < stage->walls.count; k++) absorbs |= stage->walls.each[k].surface.absorbs;
    }
    const unsigned attributes =
        model->census.attributes | (model->census.groups[BONDS] > 0 ? ATTRIBUTE_BIT(molecule) : 0);
    uint64_t colors = ORDER_COLORS;
    if (!is_hard) colors |= LOAD_COLORS | (uint64_t)attributes << COLOR_ATTRIBUTE;
    if (!is_hard && model_has_force(model, "contact")) colors |= SPIN_COLORS | color_bit(COLOR_CONTACT_FORCE);
    if (!is_hard || carom_model_cluster_links(model).cutoff > 0) colors |= LINK_COLORS;
    /* Otherwise only the host knows the particles' numbers. */
    if (!absorbs && !(is_hard && attributes & ATTRIBUTE_BIT(user_id))) colors |= color_bit(COLOR_ID);
    return colors;
}

carom_status carom_model_read_view(const carom_model *model, carom_reader *reader, carom_node *node, carom_view *view,
                                   carom_error *err) {
    if (model_has_members(model)) return carom_plot_read(reader, node, &model->members, view, err);
    if (!reader->has_particles && !model->has_grid)
        return node ? key_fail(err, node, "the scene has nothing to draw; remove 'view'") : CAROM_OK;
    reader->has_magnetic_field = model->has_magnetic_field;
    reader->has_second_phase = model->grid.has_second_phase;
    reader->type_names = model->type_names;
    reader->optional_colors = (reader->has_particles ? optional_colors_of_particles(model) : 0) |
                              (model->has_flow && !model->has_viscosity_formula ? color_bit(COLOR_SHEAR_STRESS) : 0);
    const carom_node *surface = carom_node_get(node, "surface");
    if (surface && model->has_grid && model->walls.count == model->face_count && strcmp(surface->text, "false") != 0)
        return key_fail(err, surface,
                        "'surface' paints walls that are shapes, and the scene has none; use a `slice` near a face");
    return carom_view_read(reader, node, &model->box, reader->has_particles, model->has_flow,
                           model->has_grid ? model->scalar_names : NULL, view, err);
}
