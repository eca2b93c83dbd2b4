/* The `scalars` of a fluid, and their values at walls. */
#include "core/spelling.h"
#include "lattice/keys/settings.h"

typedef struct {
    double diffusivity, buoyancy[3], reference;
    carom_node *initial, *source;
} scalar_keys;

static const carom_key SCALAR_KEYS[] = {
    {KEY(scalar_keys, diffusivity, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true,
     .doc = "An area per time. For heat, the conductivity over the density and the specific heat."},
    {KEY(scalar_keys, initial, KEY_OTHER),
     .form = "number, which may use `x`, `y` and `z`; or an [array](files.md#arrays)", .fallback = "0",
     .doc = "At the start."},
    {KEY(scalar_keys, source, KEY_OTHER), .form = "number, which may use the scalars, place and time",
     .doc = "What [reactions or heating](scalars.md#reactions) add to it in a unit of time."},
    {KEY(scalar_keys, buoyancy, KEY_VECTOR), .doc = "The fluid's acceleration for each unit above the reference."},
    {KEY(scalar_keys, reference, KEY_NUMBER), .doc = "At which there is no buoyancy. Default: the mean at the start."},
};
const carom_section carom_scalar_section = {
    .title = "scalars",
    .noun = "a scalar",
    .doc = "A map from names to the heat or solutes that the fluid carries: see [the guide](scalars.md).",
    KEYS(SCALAR_KEYS)};

static carom_status check_name(const carom_node *node, carom_error *err) {
    static const char *const TAKEN[] = {"time", "x", "y", "z", "velocity", "solid"};
    bool is_taken = false;
    for (size_t k = 0; k < COUNT_OF(TAKEN); k++) is_taken |= strcmp(node->key, TAKEN[k]) == 0;
    for (const char *const *name = carom_color_names; *name; name++) is_taken |= strcmp(node->key, *name) == 0;
    if (is_taken)
        return key_fail(err, node, "outputs already use the name '%s'; call the scalar something else", node->key);
    if (carom_is_identifier(node->key)) return CAROM_OK;
    return key_fail(
        err, node,
        "'%.80s' cannot name a scalar, as it heads columns; use a letter, and then up to 63 letters, digits and '_'",
        node->key);
}

carom_status carom_model_read_scalars(carom_model *model, carom_reader *reader, const carom_node *named,
                                      carom_error *err) {
    carom_lbm_settings *fluid = lbm_settings(model);
    if (named->count > MAX_SCALARS) return key_fail(err, named, "there are over %d scalars; use fewer", MAX_SCALARS);
    for (int k = 0; k < named->count; k++) {
        scalar_keys keys = {0};
        if (named->items[k]->kind == NODE_NULL && *named->items[k]->text) continue;
        TRY(check_name(named->items[k], err));
        TRY(carom_keys_read(reader, named->items[k], &carom_scalar_section, &keys, err));
        const int scalar = model->grid.scalars++;
        model->scalar_names[scalar] = named->items[k]->key;
        TRY(carom_model_read_initial_field(model, reader, keys.initial, false, &fluid->initial_scalars[scalar], err));
    }
    return CAROM_OK;
}

static carom_status read_source(carom_model *model, carom_reader *reader, const carom_node *node, carom_scalar_def *def,
                                carom_error *err) {
    carom_formula *source;
    TRY_TAKE(&model->arena, source, 1, err);
    TRY(carom_model_read_cell_formula(model, reader, node, source, err));
    if (fluid_formulas_use(source, 1) & USES_SHEAR_RATE)
        return node_fail(err, node, "a source cannot depend on 'shear_rate'; use the scalars, place and time");
    if (source->tree || source->constant != 0) def->source = source;
    def->is_unbounded = def->source;
    return CAROM_OK;
}

carom_status carom_model_read_scalar_stage(carom_model *model, carom_reader *reader, const carom_node *named,
                                           carom_lbm_stage *stage, carom_error *err) {
    const carom_grid *layout = &model->grid;
    carom_scalar_def *defs;
    TRY_TAKE(&model->arena, defs, layout->scalars, err);
    stage->def.scalars = stage->scalars = defs;
    for (int k = 0; k < grid_solutes(layout); k++) {
        carom_node *node = carom_node_get(named, model->scalar_names[k]);
        scalar_keys keys = {.reference = model->keeps_1_0_defaults ? 0 : (double)NAN};
        TRY(carom_keys_read(reader, node, &carom_scalar_section, &keys, err));
        defs[k] = (carom_scalar_def){.diffusivity = keys.diffusivity,
                                     .highest_diffusivity = keys.diffusivity,
                                     .buoyancy = {keys.buoyancy[0], keys.buoyancy[1], keys.buoyancy[2]},
                                     .reference = keys.reference};
        if (stage == lbm_stage(model->stages) && carom_node_get(node, "reference") && !carom_node_get(node, "buoyancy"))
            return key_fail(err, carom_node_get(node, "reference"),
                            "'reference' is the value at which `buoyancy` is zero; give that too, or remove this");
        if (keys.source) TRY(read_source(model, reader, keys.source, &defs[k], err));
        if (keys.source) stage->needs_sparse = keys.source;
    }
    return CAROM_OK;
}

carom_status carom_model_check_passes(const carom_model *model, const carom_stage *stage, carom_error *err) {
    enum { MAX_PASSES = 1000 };
    for (int k = 0; k < model->grid.scalars; k++) {
        const carom_scalar_def *def = &lbm_stage(stage)->def.scalars[k];
        const double passes = ceil(stage->dt / scalar_longest_pass(&model->grid, def));
        const bool reacts = stage->dt * def->reaction_rate > MAX_PASSES * MAX_REACTED;
        if (passes > MAX_PASSES)
            return node_fail(
                err, carom_node_get(lbm_scalar_node(model, lbm_stage(stage), k), reacts ? "source" : "diffusivity"),
                "'%s' %s so fast that it would take %.3g passes in each step; see that all values "
                "are in one set of units, or give the fluid a `dt` of %.3g or less",
                model->scalar_names[k], reacts ? "reacts" : "diffuses", passes, stage->dt * MAX_PASSES / passes);
    }
    return CAROM_OK;
}

static carom_status find_scalar(const carom_model *model, const carom_node *item, int *scalar, carom_error *err) {
    for (*scalar = 0; *scalar < grid_solutes(&model->grid); ++*scalar)
        if (strcmp(item->key, model->scalar_names[*scalar]) == 0) return CAROM_OK;
    if (model->grid.has_second_phase && strcmp(item->key, "second") == 0)
        return key_fail(err, item, "the second phase is no scalar; to let it in, give the wall `second: true`");
    carom_spelling spelling = {.word = item->key};
    carom_spelling_offer_all(&spelling, model->scalar_names);
    return key_fail(err, item, "the fluid has no scalar '%.80s'; %s", item->key, carom_spelling_advice(&spelling, ""));
}

static carom_status expect_scalars(const carom_model *model, const carom_node *key, carom_error *err) {
    if (grid_solutes(&model->grid) > 0) return CAROM_OK;
    return key_fail(err, key, "the fluid carries no scalar; declare one under `fluid.scalars`, or remove this");
}

carom_status carom_model_read_held_scalars(carom_model *model, carom_reader *reader, const carom_node *named,
                                           carom_wall_formulas *wall, carom_error *err) {
    TRY(expect_scalars(model, named, err));
    TRY_TAKE(&model->arena, wall->scalars, model->grid.scalars, err);
    for (int k = 0, scalar; k < named->count; k++) {
        const carom_node *item = named->items[k], *flux = carom_node_get(item, "flux");
        TRY(find_scalar(model, item, &scalar, err));
        if (item->kind == NODE_NULL && *item->text) continue;
        if (item->kind == NODE_MAP && (!flux || item->count > 1))
            return node_fail(err, item,
                             "a wall gives a scalar a value or a flux; write `%s: VALUE` or `%s: {flux: VALUE}`",
                             item->key, item->key);
        TRY(carom_formula_compile(&reader->scope, flux ? flux : item, carom_place_and_time_variables,
                                  &wall->scalars[scalar], err));
        wall->fluxes |= (unsigned)(flux != NULL) << scalar;
    }
    return CAROM_OK;
}

static carom_status conduct(carom_model *model, carom_reader *reader, const carom_node *given, int wall, int scalar,
                            carom_lbm_stage *stage, carom_error *err) {
    carom_scalar_def *def = &stage->scalars[scalar];
    if (wall_holds_scalar(&stage->walls[wall], scalar))
        return key_fail(err, given,
                        "'%s' cannot both conduct '%s' and be given it; remove one. To heat the solid, give that to a "
                        "wall or a face "
                        "that it touches, or use a `source`",
                        model->walls.each[wall].name, model->scalar_names[scalar]);
    double *of_walls = def->wall_diffusivities;
    TRY(carom_read_number(reader, given, "diffusivity", NOT_NEGATIVE, &of_walls[wall], err));
    def->highest_diffusivity = fmax(def->highest_diffusivity, of_walls[wall]);
    return CAROM_OK;
}

carom_status carom_model_read_conduction(carom_model *model, carom_reader *reader, const carom_node *given, int wall,
                                         carom_lbm_stage *stage, carom_error *err) {
    TRY(expect_scalars(model, given, err));
    if (wall < model->opening_count)
        return key_fail(err, given,
                        "only a wall with a shape can conduct; widen the box, and fill the room with a `block`");
    if (given->kind != NODE_MAP && grid_solutes(&model->grid) > 1)
        return node_fail(err, given,
                         "the fluid has several scalars; say which the wall conducts, as in `diffusivity: {%s: %s}`",
                         model->scalar_names[0], given->text);
    stage->needs_sparse = given;
    /* The solid's cells are stored for every scalar, and those that it does not conduct must keep out of them. */
    for (carom_scalar_def *def = stage->scalars; def < stage->scalars + model->grid.scalars; def++)
        if (!def->wall_diffusivities) TRY_TAKE(&model->arena, def->wall_diffusivities, model->walls.count, err);
    for (int k = 0, scalar; given->kind == NODE_MAP && k < given->count; k++) {
        TRY(find_scalar(model, given->items[k], &scalar, err));
        TRY(conduct(model, reader, given->items[k], wall, scalar, stage, err));
    }
    return given->kind == NODE_MAP ? CAROM_OK : conduct(model, reader, given, wall, 0, stage, err);
}
