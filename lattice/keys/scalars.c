/* The `scalars` of a fluid, and their values at walls. */
#include "core/spelling.h"
#include "lattice/keys/settings.h"

typedef struct {
    double diffusivity, buoyancy[3], reference;
    carom_node *initial;
} scalar_keys;

static const carom_key SCALAR_KEYS[] = {
    {KEY(scalar_keys, diffusivity, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true,
     .doc = "An area per time. For heat, the conductivity over the density and the specific heat."},
    {KEY(scalar_keys, initial, KEY_OTHER),
     .form = "number, which may use `x`, `y` and `z`; or an [array](files.md#arrays)", .fallback = "0",
     .doc = "At the start."},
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

carom_status carom_model_read_scalar_stage(carom_model *model, carom_reader *reader, const carom_node *named,
                                           carom_lbm_stage *stage, carom_error *err) {
    enum { MAX_PASSES = 1000 };
    const carom_grid *layout = &model->grid;
    carom_scalar_def *defs;
    TRY_TAKE(&model->arena, defs, layout->scalars, err);
    stage->def.scalars = stage->scalars = defs;
    for (int k = 0; k < layout->scalars; k++) {
        carom_node *node = carom_node_get(named, model->scalar_names[k]);
        scalar_keys keys = {.reference = model->keeps_1_0_defaults ? 0 : (double)NAN};
        TRY(carom_keys_read(reader, node, &carom_scalar_section, &keys, err));
        defs[k] = (carom_scalar_def){.diffusivity = keys.diffusivity,
                                     .buoyancy = {keys.buoyancy[0], keys.buoyancy[1], keys.buoyancy[2]},
                                     .reference = keys.reference};
        if (stage == lbm_stage(model->stages) && carom_node_get(node, "reference") && !carom_node_get(node, "buoyancy"))
            return key_fail(err, carom_node_get(node, "reference"),
                            "'reference' is the value at which `buoyancy` is zero; give that too, or remove this");
        const double passes = scalar_passes(layout, stage->def.dt, keys.diffusivity);
        if (passes > MAX_PASSES)
            return node_fail(err, carom_node_get(node, "diffusivity"),
                             "'%s' diffuses so fast that it would take %.3g passes in each step; see that all values "
                             "are in one set of units, or give the fluid a `dt` of %.3g or less",
                             node->key, passes, stage->def.dt * MAX_PASSES / passes);
    }
    return CAROM_OK;
}

/* -1 if there is none. */
static int scalar_named(const carom_model *model, const char *name) {
    for (int k = 0; k < model->grid.scalars; k++)
        if (strcmp(name, model->scalar_names[k]) == 0) return k;
    return -1;
}

carom_status carom_model_read_held_scalars(carom_model *model, carom_reader *reader, const carom_node *named,
                                           carom_wall_formulas *wall, carom_error *err) {
    const char *const *names = model->scalar_names;
    if (model->grid.scalars == 0)
        return key_fail(err, named, "the fluid carries no scalar; declare one under `fluid.scalars`, or remove this");
    TRY_TAKE(&model->arena, wall->scalars, model->grid.scalars, err);
    for (int k = 0; k < named->count; k++) {
        const carom_node *item = named->items[k];
        const int scalar = scalar_named(model, item->key);
        carom_spelling spelling = {.word = item->key};
        carom_spelling_offer_all(&spelling, names);
        if (scalar < 0)
            return key_fail(err, item, "the fluid has no scalar '%.80s'; %s", item->key,
                            carom_spelling_advice(&spelling, ""));
        if (item->kind != NODE_NULL || !*item->text)
            TRY(carom_formula_compile(&reader->scope, item, carom_place_variables, &wall->scalars[scalar], err));
    }
    return CAROM_OK;
}
