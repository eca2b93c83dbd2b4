#include "model/init/crystal.h"
#include "model/init/molecules/chains.h"
#include "model/init/molecules/molecules.h"
#include "model/sections.h"

enum {
    LATTICE = 1 << SOURCE_LATTICE,
    POSITIONS = 1 << SOURCE_POSITIONS,
    FROM_FILE = 1 << SOURCE_FILE,
    RANDOM = 1 << SOURCE_RANDOM,
    CHAINS = 1 << SOURCE_CHAINS,
    MOLECULES = 1 << SOURCE_MOLECULES
};
#define SOURCE_KEY(member, kind) KEY(carom_source_keys, member, kind)

static const char *const ARRANGEMENTS[] = {[AT_RANDOM] = "random", [ON_LATTICE] = "lattice", NULL};

/* The key of a kind of source has that kind's place. */
static const carom_key SOURCE_KEYS[] = {
    [SOURCE_LATTICE] =
        {SOURCE_KEY(lattice, KEY_CHOICE), .choices = carom_crystal_names, .group = 1, .required = true,
         .doc =
             "A crystal, with its sites centred in their cells. A `hex` cell is a rectangle with two sites. Sites that "
             "would overlap a wall or an earlier source's particle stay empty."},
    [SOURCE_RANDOM] =
        {SOURCE_KEY(random, KEY_INTEGER), .range = NOT_NEGATIVE, .group = 1, .required = true,
         .doc =
             "So many particles at random, with no overlap of diameters. It can fill about 0.33 of a volume, or 0.5 of "
             "an area."},
    [SOURCE_POSITIONS] = {SOURCE_KEY(positions, KEY_OTHER), .form = "[array](files.md#arrays) of vectors", .group = 1,
                          .required = true, .doc = "A particle at each."},
    [SOURCE_FILE] =
        {SOURCE_KEY(file, KEY_TEXT), .group = 1, .required = true,
         .doc = "[GSD, LAMMPS data or dump, XYZ or a checkpoint](files.md#reading-particles), relative to the scene."},
    [SOURCE_CHAINS] =
        {SOURCE_KEY(chains, KEY_INTEGER), .range = NOT_NEGATIVE, .group = 1, .required = true,
         .doc = "So many [polymers](molecules.md#chains), as random walks that may overlap, with bonds and angles."},
    [SOURCE_MOLECULES] = {SOURCE_KEY(molecules, KEY_INTEGER), .range = NOT_NEGATIVE, .group = 1, .required = true,
                          .doc = "So many [copies of a template](molecules.md#copies-of-a-molecule), turned at random, "
                                 "with no overlap of diameters between them."},
    {.name = "template",
     .offset = offsetof(carom_source_keys, pattern),
     .kind = KEY_OTHER,
     .form = "[map](#template), or a file's name",
     .required = true,
     .only = MOLECULES,
     .doc = "One molecule. With `molecules`, `file` means the same."},
    {SOURCE_KEY(arrange, KEY_CHOICE), .choices = ARRANGEMENTS, .only = MOLECULES,
     .doc = "Where their centres go. A lattice reaches the density of a liquid. Default: `random`."},
    {SOURCE_KEY(overlap, KEY_BOOLEAN), .only = RANDOM | MOLECULES,
     .doc = "Lets them overlap any particle, as those of an ideal gas do."},
    {SOURCE_KEY(rigid, KEY_BOOLEAN), .doc = "Makes each of its molecules a [rigid body](molecules.md#rigid-bodies). A "
                                            "source with neither bonds nor molecules is then one body."},
    {SOURCE_KEY(ring, KEY_BOOLEAN), .group = 8, .only = CHAINS, .doc = "Joins each chain's ends."},
    {SOURCE_KEY(arms, KEY_INTEGER), .range = POSITIVE, .group = 8, .only = CHAINS,
     .doc = "Makes each a star: a core of the first bead's type, and so many arms of that length or sequence."},
    {SOURCE_KEY(graft, KEY_TEXT), .only = CHAINS,
     .doc = "The name of a wall or a face, on which each first bead is put. That bead's type must be `fixed`."},
    {SOURCE_KEY(length, KEY_INTEGER), .range = POSITIVE, .group = 4, .only = CHAINS, .doc = "In beads."},
    {SOURCE_KEY(sequence, KEY_LIST), .form = "such as `[[A, 5], [B, 5]]`", .group = 4, .only = CHAINS,
     .doc = "Blocks of beads, each with a type and a length."},
    {SOURCE_KEY(bond_length, KEY_NUMBER), .range = POSITIVE, .fallback = "1", .only = CHAINS,
     .doc = "The step of the walks."},
    {SOURCE_KEY(rate, KEY_NUMBER), .range = NOT_NEGATIVE, .only = RANDOM,
     .doc = "[Adds](grains.md#pouring) so many more in a unit of time. A stage may set it, as `particles.0.rate`."},
    {SOURCE_KEY(cells, KEY_COUNTS), .range = POSITIVE, .only = LATTICE,
     .doc = "Alone, they stretch to the box. Without them the lattice fills the box or the region from its low corner, "
            "and leaves a gap at periodic faces rather than an overlap."},
    {SOURCE_KEY(density, KEY_NUMBER), .range = POSITIVE, .group = 2, .only = LATTICE, .doc = "Particles per volume."},
    {SOURCE_KEY(packing, KEY_NUMBER), .range = POSITIVE, .group = 2, .only = LATTICE,
     .doc = "The share of the volume that the particles fill."},
    {SOURCE_KEY(spacing, KEY_NUMBER), .range = POSITIVE, .group = 2, .only = LATTICE,
     .doc = "Between nearest neighbours."},
    {SOURCE_KEY(frame, KEY_INTEGER), .fallback = "-1", .only = FROM_FILE,
     .doc = "Counted from 0, or from the end if negative."},
    {SOURCE_KEY(style, KEY_CHOICE), .choices = carom_atom_styles, .only = FROM_FILE,
     .doc = "The atom style of a LAMMPS data file, where the file does not settle it."},
    {SOURCE_KEY(substyles, KEY_LIST), .form = "such as `[sphere, bond]`", .only = FROM_FILE,
     .doc =
         "Those of LAMMPS's `atom_style hybrid`, in its order. Without them, a hybrid gives only types and positions."},
    {SOURCE_KEY(replicate, KEY_COUNTS), .range = POSITIVE, .only = FROM_FILE,
     .doc = "Copies along the edges of the file's box."},
    {SOURCE_KEY(region, KEY_MAP), .doc = "A [shape](#shapes). Only particles whose centres lie in it are made."},
    {SOURCE_KEY(type, KEY_OTHER), .form = "name, or shares as `{A: 0.8, B: 0.2}`", .group = 5,
     .doc = "Shares give exact counts, shuffled. Default: the file's, or the first type."},
    {SOURCE_KEY(diameter, KEY_OTHER), .form = "number, or a [map](#diameter)", .group = 6,
     .doc = "Replaces the type's, and the file's."},
    {.name = "charge",
     .offset = offsetof(carom_source_keys, attribute[ATTRIBUTE_charge]),
     .kind = KEY_NUMBER,
     .group = 7,
     .doc = "Replaces the type's, and the file's."},
    {.name = "id_offset",
     .offset = offsetof(carom_source_keys, offset[ATTRIBUTE_user_id]),
     .kind = KEY_INTEGER,
     .range = NOT_NEGATIVE,
     .only = FROM_FILE,
     .doc = "Added to the file's [ids](files.md#ids-molecules-and-charges)."},
    {.name = "molecule_offset",
     .offset = offsetof(carom_source_keys, offset[ATTRIBUTE_molecule]),
     .kind = KEY_INTEGER,
     .range = NOT_NEGATIVE,
     .only = FROM_FILE,
     .doc = "Added to its molecule ids, but for 0, which stands for none."},
    {SOURCE_KEY(resize, KEY_BOOLEAN), .only = FROM_FILE,
     .doc = "Lets a `diameter` under `types` replace the file's, with no warning or refusal."},
    {SOURCE_KEY(temperature, KEY_NUMBER), .range = NOT_NEGATIVE, .group = 3,
     .doc = "Maxwell velocities with no net momentum, scaled to this temperature exactly. A lone particle moves "
            "only where momentum is not conserved."},
    {SOURCE_KEY(speed, KEY_NUMBER), .range = NOT_NEGATIVE, .group = 3, .doc = "This speed, in random directions."},
    {SOURCE_KEY(velocities, KEY_OTHER), .form = "array of vectors", .group = 3, .only = POSITIONS,
     .doc = "One for each position, as in the next four."},
    {SOURCE_KEY(types, KEY_OTHER), .form = "list of names, or array of indices into `types`", .group = 5,
     .only = POSITIONS, .doc = "Indices count from 0."},
    {SOURCE_KEY(masses, KEY_OTHER), .form = "array", .only = POSITIONS, .doc = "Replace the types'."},
    {SOURCE_KEY(diameters, KEY_OTHER), .form = "array", .group = 6, .only = POSITIONS, .doc = "Replace the types'."},
    {SOURCE_KEY(charges, KEY_OTHER), .form = "array", .group = 7, .only = POSITIONS, .doc = "Replace the types'."},
    {.name = "bonds",
     .offset = offsetof(carom_source_keys, groups[BONDS]),
     .kind = KEY_OTHER,
     .form = "array of pairs of indices; or a map from names of types to such",
     .only = POSITIONS,
     .doc = "Indices count the positions from 0. Without a name, their type is `bond`."},
    {.name = "angles",
     .offset = offsetof(carom_source_keys, groups[ANGLES]),
     .kind = KEY_OTHER,
     .form = "the same, of triples",
     .only = POSITIONS,
     .doc = "The vertex is in the middle. Without a name, their type is `angle`."},
    {.name = "dihedrals",
     .offset = offsetof(carom_source_keys, groups[DIHEDRALS]),
     .kind = KEY_OTHER,
     .form = "the same, of fours",
     .only = POSITIONS,
     .doc = "In their order along the bonds. Without a name, their type is `dihedral`."},
    {.name = "impropers",
     .offset = offsetof(carom_source_keys, groups[IMPROPERS]),
     .kind = KEY_OTHER,
     .form = "the same",
     .only = POSITIONS,
     .doc = "Without a name, their type is `improper`."},
    {SOURCE_KEY(velocity, KEY_LIST), .form = "vector; may use `x`, `y`, `z`",
     .doc = "Added to the velocities above, or to the file's."},
    {SOURCE_KEY(angular_velocity, KEY_OTHER), .form = "vector; a number in 2D",
     .doc = "Each particle's spin, or each rigid body's, in radians per time; added to the file's."},
};
static const char *const SOURCE_NAMES[] = {
    [SOURCE_LATTICE] = "lattice", [SOURCE_RANDOM] = "random", [SOURCE_POSITIONS] = "positions",
    [SOURCE_FILE] = "file",       [SOURCE_CHAINS] = "chains", [SOURCE_MOLECULES] = "molecules",
    [SOURCE_KINDS] = NULL};
static const carom_hint SOURCE_HINTS[] = {
    {"density", "remove it, or if it is the density of the material, move it to `types: {A: {density: ...}}`"},
    {"rate", "remove it, as only `random` particles can be poured"},
    {"mass", "give it to the type, as `types: {A: {mass: ...}}`; `positions` take `masses`"},
    {0}};
const carom_section carom_source_section = {
    .title = "particles",
    .noun = "a source of particles",
    .doc = "A list of sources. Every output keeps their order, and within a text file the order of its ids.",
    KEYS(SOURCE_KEYS),
    .variants = SOURCE_NAMES,
    .hints = SOURCE_HINTS};

static carom_status read_shares(carom_model *model, carom_reader *reader, carom_source *source, carom_error *err) {
    const carom_node *node = source->given.type;
    if (!node) node = carom_node_put(&model->arena, source->node, "type", NODE_TEXT, model->type_names[0]);
    if (!node) return carom_out_of_memory(err);
    if (node->kind == NODE_LIST)
        return node_fail(err, node,
                         "'type' is a list; give a name, or shares as {A: 0.8, B: 0.2}; `positions` take `types`");
    TRY_TAKE(&model->arena, source->shares, model->type_count, err);
    const bool is_name = node->kind == NODE_TEXT;
    double total = 0;
    for (int k = 0; k < (is_name ? 1 : node->count); k++) {
        const carom_node *item = is_name ? node : node->items[k];
        int type;
        TRY(carom_model_find_type(model, is_name ? item->text : item->key, is_name ? item->place : item->key_place,
                                  &type, err));
        source->shares[type] = 1;
        if (!is_name) TRY(carom_read_number(reader, item, item->key, NOT_NEGATIVE, &source->shares[type], err));
        total += source->shares[type];
        model->types[type].is_used = true;
    }
    if (total == 0) return node_fail(err, node, "the shares add up to 0; give one that is positive");
    bool are_fractions = true;
    for (int type = 0; type < model->type_count; type++) {
        are_fractions &= source->shares[type] < 1;
        source->shares[type] /= total;
    }
    if (are_fractions && fabs(total - 1) > 1e-3)
        carom_model_warn(model, node->place, "the shares add up to %g, and are scaled to 1", total);
    return CAROM_OK;
}

static carom_status name_links_of_file(carom_model *model, const carom_source *source, carom_error *err) {
    for (int kind = 0; kind < GROUP_KINDS && source->snapshot; kind++) {
        const carom_groups *given = &source->snapshot->topology.of[kind];
        for (size_t k = 0; k < given->types.count && given->list.count > 0; k++)
            TRY(carom_groups_find_type(&model->topology.of[kind], given->types.items[k].text, &(uint32_t){0}, err));
    }
    return CAROM_OK;
}

static carom_status read_source(carom_model *model, carom_reader *reader, carom_source *source, carom_error *err) {
    carom_source_keys *given = &source->given;
    *given = (carom_source_keys){.replicate = {1, 1, 1}};
    TRY(carom_keys_read(reader, source->node, &carom_source_section, given, err));
    source->attributes = attributes_given(source->node);
    while (!source_has(source, SOURCE_NAMES[source->kind])) source->kind++;
    given->attribute[ATTRIBUTE_rigid] = given->rigid;
    if (given->rigid || source->kind == SOURCE_MOLECULES) source->needs_molecule_ids = true;
    if (given->overlap && source_has(source, "rate"))
        return key_fail(err, carom_node_get(source->node, "overlap"),
                        "particles that are poured cannot overlap; remove `overlap`, or `rate`");
    if (source->kind == SOURCE_MOLECULES) TRY(carom_molecules_read_template(model, reader, source, err));
    if (source->kind == SOURCE_LATTICE) TRY(carom_crystal_check(source, reader->dimensions, err));
    if (source->kind == SOURCE_POSITIONS) TRY(carom_source_read_positions(model, reader, source, err));
    if (source_has(source, "replicate") && !source->snapshot->file.has_box)
        return key_fail(err, carom_node_get(source->node, "replicate"),
                        "the file has no box to replicate; add a Lattice to its second line");
    if (source->kind == SOURCE_CHAINS) TRY(carom_chains_read_sequence(model, reader, source, err));
    if (!source->type_of_species && !source->shares) TRY(read_shares(model, reader, source, err));
    TRY(source->kind == SOURCE_CHAINS ? carom_chains_name_links(model, source, err)
                                      : name_links_of_file(model, source, err));
    if (given->angular_velocity)
        TRY(reader->dimensions == 2 ? carom_read_number(reader, given->angular_velocity, "angular_velocity", ANY_VALUE,
                                                        &source->spin[2], err)
                                    : carom_read_numbers(reader, given->angular_velocity, "angular_velocity", ANY_VALUE,
                                                         3, source->spin, err));
    if (given->diameter) TRY(carom_sizes_read(reader, &model->arena, given->diameter, &source->sizes, err));
    if (given->velocity)
        TRY(carom_read_formulas(reader, source->given.velocity, "velocity", carom_initial_variables, source->flow,
                                err));
    if (!given->region) return CAROM_OK;
    carom_shape *region;
    TRY_TAKE(&model->arena, region, 1, err);
    source->region = region;
    return carom_model_read_shape(reader, given->region, region, err);
}

carom_status carom_model_read_sources(carom_model *model, carom_reader *reader, carom_error *err) {
    for (int k = 0; k < model->source_count; k++) TRY(read_source(model, reader, &model->sources[k], err));
    return CAROM_OK;
}
