/* The `second` phase of a fluid, and what walls do to it. */
#include "lattice/keys/settings.h"

/* Beyond these the scheme has not been tried, and the light phase needs a very short step. */
static const double MAX_DENSITY_RATIO = 2000, MAX_VISCOSITY_RATIO = 10000;

typedef struct {
    carom_node *density, *initial;
    double kinematic_viscosity, surface_tension;
} second_keys;

static const carom_key SECOND_KEYS[] = {
    {KEY(second_keys, density, KEY_OTHER), .form = "number", .range = POSITIVE,
     .doc = "Within a factor of 2,000 of the fluid's. Default: the same."},
    {KEY(second_keys, kinematic_viscosity, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "Its dynamic viscosity, which must be within a factor of 10,000 of the fluid's, over its own density."},
    {KEY(second_keys, surface_tension, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true,
     .doc = "A force per length; 0.072 for water and air in SI units."},
    {KEY(second_keys, initial, KEY_OTHER),
     .form = "[shape](#shapes); a condition on `x`, `y` and `z`; or an [array](files.md#arrays) of fractions",
     .doc = "Where it is at the start. Default: nowhere."},
};
const carom_section carom_second_section = {
    .title = "second",
    .noun = "'second'",
    .doc = "A second phase, which does not mix with the fluid: see [the guide](droplets.md).",
    KEYS(SECOND_KEYS)};

static carom_status read_initial(carom_model *model, carom_reader *reader, carom_node *node, carom_error *err) {
    carom_lbm_settings *fluid = lbm_settings(model);
    fluid->second_node = node;
    if (!node || node->kind != NODE_MAP || node_is_array_file(node))
        return carom_model_read_initial_field(model, reader, node, false, &fluid->second_field, err);
    TRY_TAKE(&model->arena, fluid->second_shape, 1, err);
    return carom_model_read_shape(reader, node, fluid->second_shape, err);
}

static carom_status refuse_beside(const carom_node *key, const char *reason, carom_error *err) {
    return key_fail(err, key, "this does not go with a second phase, %s; remove it, or `fluid.second`", reason);
}

carom_status carom_model_read_second(carom_model *model, carom_reader *reader, carom_node *node, carom_error *err) {
    carom_lbm_settings *fluid = lbm_settings(model);
    second_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_second_section, &keys, err));
    if (model->grid.is_half)
        return refuse_beside(carom_node_get(fluid->node, "storage"), "whose pressures need all the digits", err);
    const carom_node *scalars = carom_node_get(fluid->node, "scalars"), *namesake = carom_node_get(scalars, node->key);
    if (!namesake) namesake = carom_node_get(carom_node_get(model->root, "walls"), node->key);
    if (namesake) return key_fail(err, namesake, "'second' names the second phase; call this something else");
    if (model->grid.scalars == MAX_SCALARS)
        return key_fail(err, scalars, "beside a second phase there may be %d scalars; use fewer", MAX_SCALARS - 1);
    if (keys.density && carom_node_get(fluid->node, "density")->is_default)
        return key_fail(err, keys.density,
                        "the first phase needs a density too; give `fluid.density`, in the same units");
    fluid->second_density = fluid->density;
    if (keys.density) TRY(carom_read_number(reader, keys.density, "density", POSITIVE, &fluid->second_density, err));
    const double ratio = fmax(fluid->second_density / fluid->density, fluid->density / fluid->second_density);
    if (keys.density && ratio > MAX_DENSITY_RATIO)
        return node_fail(err, keys.density,
                         "the phases' densities are %g and %g, which differ by over %g times; give both in the same "
                         "units, or make the lighter one heavier, as it has next to no inertia anyway",
                         fluid->density, fluid->second_density, MAX_DENSITY_RATIO);
    model->grid.has_second_phase = true;
    model->scalar_names[model->grid.scalars++] = "second";
    return read_initial(model, reader, keys.initial, err);
}

carom_status carom_model_read_second_stage(carom_model *model, carom_reader *reader, carom_node *node,
                                           carom_lbm_stage *stage, carom_error *err) {
    if (!node || !model->grid.has_second_phase)
        return key_fail(err, node ? node : stage->node,
                        "a stage cannot add or remove the second phase; give `fluid.second` from the start");
    second_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_second_section, &keys, err));
    carom_lbm_def *def = &stage->def;
    def->second = (carom_second_phase){.density = lbm_settings(model)->second_density,
                                       .viscosity = keys.kinematic_viscosity,
                                       .tension = keys.surface_tension};
    if (stage->viscosity.tree) return refuse_beside(stage->viscosity.node, "as each phase has one viscosity", err);
    if (def->temperature > 0) return refuse_beside(carom_node_get(stage->node, "kT"), "which does not fluctuate", err);
    const carom_node *method = carom_node_get(carom_node_get(stage->node, "coupling"), "method");
    if (method && strcmp(method->text, "tracer") != 0)
        return refuse_beside(method, "whose interface only tracers can pass", err);
    const double first = def->density * def->viscosity, second = def->second.density * def->second.viscosity;
    if (fmax(first / second, second / first) <= MAX_VISCOSITY_RATIO * (1 + 1e-9)) return CAROM_OK;
    return node_fail(err, carom_node_get(node, "kinematic_viscosity"),
                     "the phases' dynamic viscosities come to %g and %g, which differ by over %g times; see that each "
                     "is given over its own density, or make the thinner one thicker",
                     first, second, MAX_VISCOSITY_RATIO);
}

carom_status carom_model_read_wetting(carom_model *model, carom_wall_keys keys, carom_wall_formulas *formulas,
                                      carom_lbm_surface *surface, carom_error *err) {
    const carom_node *angle = carom_node_get(formulas->node, "contact_angle"),
                     *second = carom_node_get(formulas->node, "second"), *given = angle ? angle : second;
    if (!model->grid.has_second_phase)
        return given ? key_fail(err, given, "'%s' is for a second phase; add `fluid.second`, or remove it", given->key)
                     : CAROM_OK;
    const bool is_opening = surface_is_opening(surface->kind);
    if (angle && is_opening)
        return key_fail(err, angle, "an opening has no contact angle; give that to the walls beside it");
    if (angle && keys.contact_angle != 0 && !(keys.contact_angle >= 5 && keys.contact_angle <= 180))
        return node_fail(err, angle, "the contact angle is %g; give it in degrees, from 5 to 180, or 0",
                         keys.contact_angle);
    if (second && !is_opening)
        return key_fail(err, second,
                        "'second' says what comes in; give the wall an `inflow`, a `flow_rate` or a "
                        "`pressure`, or remove it");
    surface->is_wetted_by_two = true;
    surface->wetting = angle ? sin((90 - keys.contact_angle) * CAROM_PI / 180) : 0;
    surface->entering = second || surface->kind == SURFACE_INFLOW ? keys.second : -1;
    if (!second) return CAROM_OK;
    if (!formulas->scalars) TRY_TAKE(&model->arena, formulas->scalars, model->grid.scalars, err);
    formulas->scalars[grid_solutes(&model->grid)] = (carom_formula){.constant = keys.second, .node = second};
    return CAROM_OK;
}
