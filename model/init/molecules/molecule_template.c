#include "model/init/molecules/molecules.h"
#include "model/init/molecules/paths.h"
#include "model/sections.h"

#define TEMPLATE_KEY(member) KEY(carom_source_keys, member, KEY_OTHER)
#define GROUP_KEY(key, which) .name = (key), .offset = offsetof(carom_source_keys, groups[which]), .kind = KEY_OTHER

static const carom_key TEMPLATE_KEYS[] = {
    {TEMPLATE_KEY(positions), .form = "array of vectors", .required = true, .doc = "About any point."},
    {TEMPLATE_KEY(types), .form = "list of names",
     .doc = "One for each position, as in the next three. Default: the source's `type`."},
    {TEMPLATE_KEY(masses), .form = "array", .doc = "Replace the types'."},
    {TEMPLATE_KEY(diameters), .form = "array", .doc = "Replace the types'."},
    {TEMPLATE_KEY(charges), .form = "array", .doc = "Replace the types'."},
    {GROUP_KEY("bonds", BONDS), .form = "array of pairs of indices; or a map from names of types to such",
     .doc = "Indices count from 0. Without a name, their types are named by their beads, as `A-B`; so too in the next "
            "three."},
    {GROUP_KEY("angles", ANGLES), .form = "the same, of triples", .doc = "Default: every two bonds that meet."},
    {GROUP_KEY("dihedrals", DIHEDRALS), .form = "the same, of fours",
     .doc = "Default: every three bonds in a row, if a force has a use for them."},
    {GROUP_KEY("impropers", IMPROPERS), .form = "the same", .doc = "Default: none."},
};
const carom_section carom_template_section = {
    .title = "template", .noun = "a template", .doc = NULL, KEYS(TEMPLATE_KEYS)};

static carom_status give_one_type(carom_model *model, carom_source *source, carom_error *err) {
    int type = 0;
    if (source->given.type) TRY(carom_model_read_type(model, source->given.type, &type, err));
    TRY_TAKE(&model->arena, source->type_of_species, CAROM_MAX_TYPES, err);
    for (int k = 0; k < CAROM_MAX_TYPES; k++) source->type_of_species[k] = type;
    model->types[type].is_used = true;
    return CAROM_OK;
}

static carom_status complete_groups(carom_model *model, carom_source *source, carom_arena *scratch, carom_error *err) {
    carom_topology *topology = &source->snapshot->topology;
    const carom_frame *frame = &source->snapshot->frame;
    int32_t *beads;
    TRY_TAKE(scratch, beads, frame->count, err);
    for (size_t i = 0; i < frame->count; i++) beads[i] = source->type_of_species[frame->type[i]];
    for (int kind = 0; kind < GROUP_KINDS; kind++) {
        const carom_node *given = source->given.groups[kind];
        carom_groups *groups = &topology->of[kind];
        if (!given && kind > BONDS && kind < carom_path_kinds_of(model))
            TRY(carom_paths_add(topology, frame->count, kind, err));
        if (given && given->kind == NODE_MAP && !carom_node_get(given, "file")) continue;
        groups->types.count = 0;
        TRY(carom_paths_name(model, source, kind, beads, groups->list.items, groups->list.count, groups, err));
    }
    return CAROM_OK;
}

static carom_status read_map(carom_model *model, carom_reader *reader, carom_source *source, carom_error *err) {
    carom_source_keys *given = &source->given;
    TRY(carom_keys_read(reader, given->pattern, &carom_template_section, given, err));
    if (given->type && given->types) return key_fail(err, given->type, "the template gives the types; remove `type`");
    TRY(carom_source_read_positions(model, reader, source, err));
    if (!given->types) TRY(give_one_type(model, source, err));
    carom_arena scratch = {0};
    const carom_status status = complete_groups(model, source, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}

carom_status carom_molecules_read_template(carom_model *model, carom_reader *reader, carom_source *source,
                                           carom_error *err) {
    const bool is_of_file = source->snapshot;
    if (!is_of_file) TRY(read_map(model, reader, source, err));
    if (is_of_file && source->given.type) TRY(give_one_type(model, source, err));
    const carom_frame *frame = &source->snapshot->frame;
    if (frame->count == 0) return node_fail(err, source->given.pattern, "the template has no particle; give it one");
    for (size_t i = 0; i < frame->count && reader->dimensions == 2; i++)
        if (frame->position[3 * i + 2] != frame->position[2])
            return node_fail(err, source->given.pattern, "the template leaves the plane; give the box three sizes");
    if (source->given.rigid && frame->count > 1 && source->given.diameter && source->given.diameter->kind == NODE_MAP)
        return key_fail(err, source->given.diameter,
                        "a distribution would size each sphere of a clump by itself, and change its shape; give a "
                        "source for each size of clump, with the template's own `diameters`");
    source->given.replicate[0] = (double)source->given.molecules;
    return CAROM_OK;
}
