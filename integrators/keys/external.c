/* The `gravity`, `force`, `potential`, `trap`, `electric` and `active` entries of `forces`. */
#include "integrators/keys/forces.h"
#include "integrators/keys/formulas.h"
#include "model/dynamics_keys.h"
#include "model/sections.h"

static const carom_key FORCE_KEYS[] = {
    {KEY(carom_external_keys, force, KEY_LIST), .form = VARYING_VECTOR, .required = true,
     .doc = "On each particle. It [may also use](forces.md#forces-of-place) the particle's `x`, `y`, `z`, `diameter`, "
            "`mass` and `charge`, `random()` and `normal()`."},
    {DEFINE_KEY(carom_external_keys)},
    EXTERNAL_TYPE_KEY};
const carom_section carom_force_section = {
    .title = "force", .noun = "'force'", .doc = "An entry of `forces`.", KEYS(FORCE_KEYS)};

static const carom_key POTENTIAL_KEYS[] = {{KEY(carom_external_keys, potential, KEY_OTHER), .form = "formula",
                                            .required = true,
                                            .doc = "The energy of each particle, whose force is found for you. It may "
                                                   "use what a [force](#force) may, but for random numbers."},
                                           {DEFINE_KEY(carom_external_keys)},
                                           EXTERNAL_TYPE_KEY};
const carom_section carom_potential_section = {
    .title = "potential", .noun = "'potential'", .doc = "An entry of `forces`.", KEYS(POTENTIAL_KEYS)};

static const carom_key TRAP_ENTRY_KEYS[] = {
    {KEY(carom_external_keys, trap, KEY_MAP), .required = true, .doc = "A [spring](#spring) on each particle."},
    EXTERNAL_TYPE_KEY};
const carom_section carom_trap_entry_section = {
    .title = "trap", .noun = "a trap", .doc = "An entry of `forces`.", KEYS(TRAP_ENTRY_KEYS)};

static const carom_key TRAP_KEYS[] = {{KEY(carom_external_keys, k, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true,
                                       .doc = "The energy is k d^2 / 2."},
                                      {KEY(carom_external_keys, center, KEY_LIST), .form = VARYING_VECTOR,
                                       .required = true, .doc = "The distance d is to its nearest image."}};
const carom_section carom_trap_section = {.title = "spring", .noun = "'trap'", .doc = NULL, KEYS(TRAP_KEYS)};

static const carom_key ELECTRIC_KEYS[] = {
    {KEY(carom_external_keys, electric, KEY_LIST), .form = "vector; may use `x`, `y`, `z`, `t`, `t_stage`",
     .required = true,
     .doc = "The force on a particle is its charge times [this field](charges.md#electric-and-magnetic-fields)."},
    {DEFINE_KEY(carom_external_keys)}};
const carom_section carom_electric_section = {
    .title = "electric", .noun = "'electric'", .doc = "An entry of `forces`.", KEYS(ELECTRIC_KEYS)};

static const carom_key ACTIVE_ENTRY_KEYS[] = {{KEY(carom_external_keys, active, KEY_MAP), .required = true,
                                               .doc = "A [push](#push) along each particle's orientation."},
                                              EXTERNAL_TYPE_KEY};
const carom_section carom_active_entry_section = {
    .title = "active",
    .noun = "an active force",
    .doc = "An entry of `forces`. See [active particles](forces.md#active-particles).",
    KEYS(ACTIVE_ENTRY_KEYS)};

static const carom_key ACTIVE_KEYS[] = {
    {KEY(carom_external_keys, force, KEY_OTHER), .form = "number; may use `t`, `t_stage`", .required = true,
     .doc = "Over the drag, it is the speed of a lone particle."},
    {KEY(carom_external_keys, rotational_diffusivity, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true,
     .doc = "The orientation decays at d - 1 times this rate, in d dimensions."}};
const carom_section carom_active_section = {.title = "push", .noun = "'active'", .doc = NULL, KEYS(ACTIVE_KEYS)};

static carom_status read_active(carom_reader *reader, const carom_stage *stage, carom_external_keys keys,
                                carom_field *field, carom_formula *force, carom_error *err) {
    static const double LARGEST_TURN = 0.05;
    TRY(carom_keys_read(reader, keys.active, &carom_active_section, &keys, err));
    field->k = keys.rotational_diffusivity;
    if (md_stage(stage)->def.method == STEP_SYMPLECTIC4)
        return node_fail(err, keys.active,
                         "`symplectic4` steps backward too, which diffusion cannot; use `verlet` or `brownian`");
    if (field->k * stage->dt > LARGEST_TURN)
        return node_fail(err, carom_node_get(keys.active, "rotational_diffusivity"),
                         "the orientation would be lost within a few steps; give a dt of %.3g or less",
                         LARGEST_TURN / field->k);
    return carom_formula_compile(&reader->scope, keys.force, carom_time_variables, force, err);
}

static carom_status read_field(const carom_model *model, carom_reader *reader, const carom_stage *stage,
                               carom_node *node, carom_field *field, carom_formula vector[3], carom_error *err) {
    const carom_field_kind kind = carom_node_get(node, "gravity")    ? FIELD_GRAVITY
                                  : carom_node_get(node, "force")    ? FIELD_FORCE
                                  : carom_node_get(node, "electric") ? FIELD_ELECTRIC
                                  : carom_node_get(node, "active")   ? FIELD_ACTIVE
                                                                     : FIELD_TRAP;
    const carom_section *section = carom_term_of_fields.entries[kind];
    carom_external_keys keys = {0};
    TRY(carom_keys_read(reader, node, section, &keys, err));
    if (keys.trap) TRY(carom_keys_read(reader, keys.trap, &carom_trap_section, &keys, err));
    *field = (carom_field){.kind = kind, .type = CAROM_EVERY_TYPE, .k = keys.k};

    if (keys.type) TRY(carom_model_read_type(model, keys.type, &field->type, err));
    if (keys.active) return read_active(reader, stage, keys, field, vector, err);
    const carom_node *given = keys.trap       ? keys.center
                              : keys.force    ? keys.force
                              : keys.electric ? keys.electric
                                              : keys.gravity;
    return carom_read_formulas(reader, given, keys.trap ? "center" : section->title, carom_time_variables, vector, err);
}

static bool is_of_place(const carom_reader *reader, const carom_node *entry) {
    static const char *const OF_PARTICLE[] = {"x", "y", "z", "diameter", "mass", "charge", "random", "normal", NULL};
    const carom_node *force = carom_node_get(entry, carom_node_get(entry, "force") ? "force" : "electric");
    return force ? carom_entry_needs_compiling(reader, entry, force, OF_PARTICLE)
                 : carom_node_get(entry, "potential") != NULL;
}

static carom_status read_of_place(carom_model *model, carom_reader *reader, carom_node *entry, carom_stage *stage,
                                  carom_error *err) {
    carom_external_keys keys = {0};
    int type = CAROM_EVERY_TYPE;
    TRY(carom_keys_read(reader, entry,
                        carom_node_get(entry, "force")      ? &carom_force_section
                        : carom_node_get(entry, "electric") ? &carom_electric_section
                                                            : &carom_potential_section,
                        &keys, err));
    if (keys.type) TRY(carom_model_read_type(model, keys.type, &type, err));
    return carom_stage_add_of_place(model, reader, entry, type, stage, err);
}

/* Steady gravity on all types needs no pass of its own, where it is only an acceleration. */
static bool is_plain_gravity(const carom_stage *stage, const carom_field *field, const carom_formula vector[3]) {
    const carom_md_def *def = &md_stage(stage)->def;
    return field->kind == FIELD_GRAVITY && field->type == CAROM_EVERY_TYPE && !formulas_vary(vector, 3) &&
           def->method == STEP_VERLET && !def->caps_force && !md_changes_box(def) && !def->shears &&
           def->solvent.gap == 0;
}

static carom_status read_fields(carom_model *model, carom_reader *reader, const carom_node *forces, carom_stage *stage,
                                carom_error *err) {
    carom_field *fields;
    int count = 0, of_place = 0;
    TRY_TAKE(&model->arena, fields, forces->count, err);
    TRY_TAKE(&model->arena, md_stage_to_fill(stage)->fields, forces->count, err);
    TRY_TAKE(&model->arena, md_stage_to_fill(stage)->coils, forces->count, err);
    for (int k = 0; k < forces->count; k++) {
        if (carom_node_get(forces->items[k], "electric") && model->census.largest_charge == 0)
            carom_model_warn(model, forces->items[k]->place,
                             "the field acts on charges, and all are 0; give a type or a source its `charge`");
        if (carom_node_get(forces->items[k], "magnetic") || carom_node_get(forces->items[k], "coil")) {
            bool is_field = true;
            TRY(carom_stage_read_magnetic(model, reader, forces->items[k], stage, count, &fields[count], &is_field,
                                          err));
            count += is_field;
            of_place++;
            continue;
        }
        if (is_of_place(reader, forces->items[k])) {
            TRY(read_of_place(model, reader, forces->items[k], stage, err));
            of_place++;
            continue;
        }
        carom_formula *vector = md_stage(stage)->fields[count];
        TRY(read_field(model, reader, stage, forces->items[k], &fields[count], vector, err));
        const bool is_plain = is_plain_gravity(stage, &fields[count], vector);
        for (int axis = 0; axis < 3 && is_plain; axis++)
            md_stage_to_fill(stage)->def.gravity[axis] = stage->gravity[axis] += vector[axis].constant;
        count += !is_plain;
    }
    /* Plain gravity alone leaves this term, which has just been listed, nothing to do. */
    if (count + of_place == 0) md_stage_to_fill(stage)->def.term_count--;
    const double displaced = md_stage(stage)->solvent_density * carom_ball_volume(model->box.dimensions, 1);
    md_stage_to_fill(stage)->def.forces.fields = (carom_field_set){
        .each = fields, .count = count, .displaced = md_stage(stage)->def.solvent.gap > 0 ? displaced : 0};
    return CAROM_OK;
}

const carom_force_term carom_term_of_fields = {.entries = {[FIELD_GRAVITY] = &carom_gravity_section,
                                                           [FIELD_FORCE] = &carom_force_section,
                                                           [FIELD_TRAP] = &carom_trap_entry_section,
                                                           [FIELD_ELECTRIC] = &carom_electric_section,
                                                           [FIELD_ACTIVE] = &carom_active_entry_section,
                                                           [FIELD_MAGNETIC] = &carom_magnetic_section,
                                                           [FIELD_CURRENT] = &carom_coil_entry_section,
                                                           &carom_potential_section},
                                               .read = read_fields};
