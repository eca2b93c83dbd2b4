/* The `magnetic` and `coil` entries of `forces`. */
#include "core/dynarray.h"
#include "core/vector.h"
#include "integrators/keys/forces.h"
#include "integrators/keys/formulas.h"
#include "model/dynamics_keys.h"
#include "model/yaml/arrays.h"

#include <stdlib.h>
#include <string.h>

static const carom_key MAGNETIC_KEYS[] = {
    {KEY(carom_external_keys, magnetic, KEY_OTHER), .form = "vector; may use `x`, `y`, `z`, `t`, `t_stage`",
     .required = true,
     .doc = "The force on a particle is its charge times v x [this field](charges.md#electric-and-magnetic-fields). In "
            "two dimensions, its z component alone will do."},
    {DEFINE_KEY(carom_external_keys)}};
const carom_section carom_magnetic_section = {
    .title = "magnetic", .noun = "'magnetic'", .doc = "An entry of `forces`.", KEYS(MAGNETIC_KEYS)};

static const carom_key COIL_ENTRY_KEYS[] = {{KEY(carom_external_keys, coil, KEY_MAP), .required = true,
                                             .doc = "A [wire](#wire), whose field adds to any other."}};
const carom_section carom_coil_entry_section = {
    .title = "coil",
    .noun = "a coil's entry",
    .doc = "An entry of `forces`.",
    KEYS(COIL_ENTRY_KEYS),
    .hints = (const carom_hint[]){{"current", "put it within `coil`"}, {"permeability", "put it within `coil`"}, {0}}};

typedef struct {
    carom_node *points, *file, *loop, *current, *center, *axis;
    double permeability, accuracy, radius;
    bool closed;
} coil_keys;

static const carom_key COIL_KEYS[] = {
    {KEY(coil_keys, points, KEY_OTHER), .form = "[array](files.md#arrays) of vectors of three", .group = 1,
     .required = true, .doc = "Straight segments join them, and the current runs from the first to the last."},
    {KEY(coil_keys, file, KEY_OTHER), .form = "name", .group = 1, .required = true,
     .doc = "The same, from a text file with rows of x, y and z."},
    {KEY(coil_keys, loop, KEY_MAP), .group = 1, .required = true, .doc = "An exact [circle](#loop)."},
    {KEY(coil_keys, closed, KEY_BOOLEAN), .doc = "Whether a segment joins the last point to the first. Default: false, "
                                                 "with a warning unless they are the same."},
    {KEY(coil_keys, current, KEY_OTHER), .form = "number; may use `t`, `t_stage`", .required = true,
     .doc = "Times the number of turns."},
    {KEY(coil_keys, permeability, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "Of the vacuum, in the scene's units: 4e-7*pi in SI."},
    {KEY(coil_keys, accuracy, KEY_NUMBER), .range = FRACTION, .fallback = "1e-4",
     .doc = "The relative error that particles may meet in a [table](charges.md#coils) of the field. With 0 there is "
            "none. The least of all coils holds."}};
const carom_section carom_coil_section = {.title = "wire", .noun = "'coil'", .doc = NULL, KEYS(COIL_KEYS)};

static const carom_key LOOP_KEYS[] = {
    {KEY(coil_keys, center, KEY_LIST), .form = "vector of three", .required = true,
     .doc = "It may lie outside the box."},
    {KEY(coil_keys, axis, KEY_LIST), .form = "vector of three", .required = true,
     .doc = "A positive current's field points along it at the centre."},
    {KEY(coil_keys, radius, KEY_NUMBER), .range = POSITIVE, .required = true, .doc = "A length."}};
const carom_section carom_loop_section = {.title = "loop", .noun = "'loop'", .doc = NULL, KEYS(LOOP_KEYS)};

static carom_status read_loop(carom_reader *reader, coil_keys keys, carom_coil_def *coil, carom_error *err) {
    TRY(carom_keys_read(reader, keys.loop, &carom_loop_section, &keys, err));
    TRY(carom_read_numbers(reader, keys.center, "center", ANY_VALUE, 3, coil->center, err));
    TRY(carom_read_numbers(reader, keys.axis, "axis", ANY_VALUE, 3, coil->axis, err));
    coil->radius = keys.radius;
    return vector_normalise(coil->axis)
               ? CAROM_OK
               : node_fail(err, keys.axis, "the axis has no direction; give one, like [0, 0, 1]");
}

static carom_status read_path(carom_model *model, carom_reader *reader, const carom_node *node, coil_keys keys,
                              carom_coil_def *coil, carom_error *err) {
    enum { MAX_POINTS = 10000000 };
    static const carom_point_table TABLE = {.names = "xyz",
                                            .listed = "x, y and z",
                                            .why_no_more = ", and give the current in the scene",
                                            .otherwise = "`points: {file: NAME.npy}`"};
    carom_tensor given = {.axes = 2, .shape = {ANY_LENGTH, 3}};
    TRY(keys.file ? carom_read_point_table(reader, keys.file, &TABLE, &model->arena, &given, err)
                  : carom_read_array(reader, keys.points, "points", &model->arena, &given, err));
    const size_t count = (size_t)given.shape[0];
    if (count < 2 || count > MAX_POINTS)
        return node_fail(err, node, "the coil has %zu points; give from 2 to %d", count, MAX_POINTS);
    double *points, gap[3], first_step[3];
    coil->count = count + keys.closed;
    TRY_TAKE(&model->arena, points, 3 * coil->count, err);
    for (size_t k = 0; k < 3 * coil->count; k++) points[k] = tensor_value(&given, k % (3 * count));
    coil->points = points;
    vector_difference(points, points + 3 * (count - 1), gap);
    vector_difference(points, points + 3, first_step);
    if (!carom_node_get(node, "closed") && vector_length(gap) > 1e-3 * vector_length(first_step))
        carom_model_warn(model, node->place,
                         "the coil's ends are %g apart, and no current flows between them; say `closed: true`, or "
                         "`closed: false` if that is meant",
                         vector_length(gap));
    return CAROM_OK;
}

static carom_status read_coil(carom_model *model, carom_reader *reader, carom_node *node, carom_stage *stage, int place,
                              carom_error *err) {
    carom_md_stage *md = md_stage_to_fill(stage);
    carom_gyration_set *set = &md->def.forces.gyrations;
    coil_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_coil_section, &keys, err));
    if (keys.loop && carom_node_get(node, "closed"))
        return key_fail(err, carom_node_get(node, "closed"), "a loop is always closed; remove `closed`");
    carom_coil_def *coil = &md->coils[set->coil_count];
    *coil = (carom_coil_def){.permeability = keys.permeability, .current = place};
    TRY(keys.loop ? read_loop(reader, keys, coil, err) : read_path(model, reader, node, keys, coil, err));
    TRY(carom_formula_compile(&reader->scope, keys.current, carom_time_variables, md->fields[place], err));
    const double accuracy = formulas_vary(md->fields[place], 1) ? 0 : keys.accuracy;
    set->accuracy = set->coil_count++ > 0 ? fmin(set->accuracy, accuracy) : accuracy;
    set->coils = md->coils;
    return CAROM_OK;
}

carom_status carom_stage_read_magnetic(carom_model *model, carom_reader *reader, carom_node *entry, carom_stage *stage,
                                       int place, carom_field *field, bool *is_field, carom_error *err) {
    static const char *const OF_PLACE[] = {"x", "y", "z", NULL};
    carom_md_stage *md = md_stage_to_fill(stage);
    carom_external_keys keys = {0};
    TRY(carom_keys_read(reader, entry,
                        carom_node_get(entry, "coil") ? &carom_coil_entry_section : &carom_magnetic_section, &keys,
                        err));
    if (!md->first_magnetic) md->first_magnetic = entry;
    *field = (carom_field){.kind = keys.coil ? FIELD_CURRENT : FIELD_MAGNETIC, .type = CAROM_EVERY_TYPE};
    if (keys.coil) return read_coil(model, reader, keys.coil, stage, place, err);
    const carom_node *components[3] = {NULL, NULL, keys.magnetic};
    if (reader->dimensions == 3 || keys.magnetic->kind != NODE_TEXT)
        TRY(carom_expect_list(keys.magnetic, "magnetic", 3, err));
    for (int k = 0; k < keys.magnetic->count; k++) components[k] = keys.magnetic->items[k];
    *is_field = !carom_entry_needs_compiling(reader, entry, keys.magnetic, OF_PLACE);
    if (!*is_field) return carom_stage_add_of_gyration(model, reader, entry, components, stage, err);
    for (int k = 0; k < 3; k++)
        if (components[k])
            TRY(carom_formula_compile(&reader->scope, components[k], carom_time_variables, &md->fields[place][k], err));
    return CAROM_OK;
}

carom_status carom_stage_finish_magnetic(const carom_model *model, carom_stage *stage, carom_error *err) {
    carom_md_def *def = &md_stage_to_fill(stage)->def;
    const carom_node *first = md_stage(stage)->first_magnetic;
    if (!first || !model_has_particles(model)) return CAROM_OK;
    if (def->method == STEP_BROWNIAN || def->method == STEP_CARRIED || def->solvent.gap > 0)
        return node_fail(err, first,
                         "a magnetic field acts on velocities, which '%s' does not follow freely; use `verlet` there, "
                         "without resolved spheres",
                         stage->name);
    if (model->census.largest_charge == 0)
        carom_model_warn(model, first->place,
                         "the field acts on charges, and all are 0; give a type or a source its `charge`");
    def->forces.gyrations.acts = true;
    def->forces.gyrations.dt = def->dt;
    def->terms[def->term_count++] = &carom_term_of_gyrations;
    return CAROM_OK;
}
