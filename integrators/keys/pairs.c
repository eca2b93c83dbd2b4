/* The `pair` entries of `forces`. */
#include "integrators/keys/forces.h"
#include "integrators/keys/formulas.h"
#include "model/sections.h"

#include <string.h>

typedef struct {
    carom_pair_def def;
    double r_min, strength, accuracy;
    const char *file, *section;
    carom_node *between, *exclude, *energy, *define;
} pair_keys;

#define POTENTIAL_NAME(NAME, name) #name,
static const char *const POTENTIALS[] = {CAROM_ALL_POTENTIALS(POTENTIAL_NAME) "coulomb", NULL};
const char *const carom_shift_names[] = {
    [CAROM_SHIFT_NONE] = "none", [CAROM_SHIFT_ENERGY] = "energy", [CAROM_SHIFT_FORCE] = "force", NULL};

#define POTENTIAL_BIT(NAME, name) NAME = 1 << CAROM_##NAME,
enum { CAROM_ALL_POTENTIALS(POTENTIAL_BIT) COULOMB = 1 << CAROM_POTENTIALS, SHORT_RANGED = COULOMB - 1 };
#define NEEDED(member, potentials) KEY(carom_pair_def, member, KEY_NUMBER), .required = true, .only = (potentials)

static const carom_key PAIR_KEYS[] = {
    {.name = "pair",
     .offset = offsetof(carom_pair_def, potential),
     .kind = KEY_CHOICE,
     .choices = POTENTIALS,
     .required = true,
     .doc = "The [potential](forces.md#pairs)."},
    {NEEDED(epsilon, LJ | WCA | YUKAWA), .doc = "The depth of the well, or Yukawa's energy times length, which may be "
                                                "negative. With 0 the pair does not interact."},
    {NEEDED(sigma, LJ | WCA), .range = POSITIVE, .doc = "The distance at which the uncut potential is 0."},
    {NEEDED(kappa, YUKAWA), .range = NOT_NEGATIVE, .doc = "The inverse of the screening length."},
    {NEEDED(depth, MORSE), .range = NOT_NEGATIVE, .doc = "Of the well."},
    {NEEDED(alpha, MORSE), .range = POSITIVE, .doc = "The inverse of its width."},
    {NEEDED(r0, MORSE), .range = NOT_NEGATIVE, .doc = "The distance of its bottom."},
    {NEEDED(a, DPD), .doc = "The force at a distance of 0."},
    {NEEDED(gamma, DPD), .range = NOT_NEGATIVE, .doc = "The friction there, a force per velocity."},
    {NEEDED(temperature, DPD), .range = NOT_NEGATIVE, .doc = "Which friction and noise hold."},
    {KEY(pair_keys, strength, KEY_NUMBER), .range = POSITIVE, .required = true, .only = COULOMB,
     .doc = "The energy of two charges is this times q1 q2 / r, at [any distance](charges.md#the-coulomb-force)."},
    {KEY(pair_keys, accuracy, KEY_NUMBER), .range = POSITIVE, .fallback = "1e-4", .only = COULOMB,
     .doc = "The rms error of the force, over the strength times the mean q^2 over the mean spacing squared. From "
            "1e-10 to 0.1."},
    {KEY(pair_keys, energy, KEY_OTHER), .form = "formula of `r`", .required = true, .only = FORMULA,
     .doc = "Its force is found for you. It [may also use](forces.md#formulas-and-tables) the two particles' diameters "
            "`d1` and `d2`, their charges `q1` and `q2`, `t` and `t_stage`."},
    {DEFINE_KEY(pair_keys), .only = FORMULA},
    {KEY(pair_keys, file, KEY_TEXT), .required = true, .only = TABLE,
     .doc = "[Rows of r and U, or a table of LAMMPS](files.md#tables), from the scene's folder."},
    {KEY(pair_keys, section, KEY_TEXT), .only = TABLE,
     .doc = "The keyword of a table in LAMMPS's format. Required if the file has several."},
    {KEY(pair_keys, r_min, KEY_NUMBER), .range = NOT_NEGATIVE, .only = FORMULA | TABLE,
     .doc = "A pair that comes closer ends the run. Default: a table's first row with an energy in range; for a "
            "formula 0, or a hundredth of "
            "the cutoff if it is not finite at 0."},
    {KEY(carom_pair_def, cutoff, KEY_NUMBER), .range = POSITIVE, .only = SHORT_RANGED & ~WCA,
     .doc = "A length, at most half the box's width across a periodic axis. Required, but a table's default is its "
            "last row. A table's closing zeros shorten it."},
    {KEY(carom_pair_def, shift, KEY_CHOICE), .choices = carom_shift_names, .fallback = "none", .only = SHORT_RANGED,
     .doc = "Brings the energy, or the force as well, to 0 at the cutoff. `wca` and `dpd` have both already."},
    {KEY(carom_pair_def, tail, KEY_BOOLEAN), .fallback = "false", .only = LJ,
     .doc = "Adds the energy and pressure of a uniform fluid beyond the cutoff. Not with a shift."},
    {KEY(pair_keys, between, KEY_LIST), .form = "`[A, B]`", .only = SHORT_RANGED,
     .doc = "Narrows the entry to one pair of types, where it replaces an earlier entry of the same potential."},
    {KEY(pair_keys, exclude, KEY_LIST), .form = "any of `[bonds, angles, dihedrals]`",
     .doc = "Leaves out the pairs that a bond joins, and the two ends of each angle or dihedral."},
    {KEY(carom_pair_def, scale_14, KEY_NUMBER), .range = FRACTION, .only = (SHORT_RANGED & ~DPD) | COULOMB,
     .doc = "A factor on the force between the two ends of a dihedral, unless a bond or an angle joins them too. "
            "Default: 1."},
};
const carom_section carom_pair_section = {
    .title = "forces",
    .noun = "a pair force",
    .doc = "A list. An entry is a pair force, with the keys below, or a rule to [mix](#mix) those; a [bond](#bond), an "
           "[angle](#angle), a "
           "[dihedral](#dihedral) or an [improper](#improper); a data file's [coefficients](#coefficients); a "
           "[contact](#contact) or "
           "a [wall](#wall) force; [gravity](#gravity), a [force](#force), a [potential](#potential) or a "
           "[trap](#trap); an [electric](#electric) or a [magnetic](#magnetic) field, or a [coil](#coil). Different "
           "potentials add up. "
           "Where there are pair entries, every pair of types needs one that covers it.",
    KEYS(PAIR_KEYS),
    .variants = POTENTIALS};

static carom_status read_exclusions(carom_model *model, const carom_node *list, int *excluded, carom_error *err) {
    for (int k = 0; k < list->count; k++) {
        const carom_node *item = list->items[k];
        int kind = 0;
        for (char plural[16]; kind < PATH_KINDS; kind++) {
            snprintf(plural, sizeof plural, "%ss", carom_group_kinds[kind].noun);
            if (strcmp(item->text, plural) == 0) break;
        }
        if (kind == PATH_KINDS)
            return node_fail(err, item, "'%.40s' cannot be excluded; use any of `bonds`, `angles` and `dihedrals`",
                             item->text);
        *excluded |= 1 << kind;
        if (model->topology.of[kind].types.count == 0)
            carom_model_warn(model, item->place, "the particles have no %s to exclude", item->text);
    }
    return CAROM_OK;
}

/* Scaled pairs are left out of the neighbour list too, and summed apart. */
static carom_status read_special_pairs(carom_model *model, const carom_node *entry, const carom_node *list,
                                       carom_pair_def *pair, carom_error *err) {
    const carom_node *scale = carom_node_get(entry, "scale_14");
    if (list) TRY(read_exclusions(model, list, &pair->excluded, err));
    if (scale && pair->excluded >> DIHEDRALS & 1)
        return key_fail(
            err, scale,
            "the 1-4 pairs are both scaled and excluded; remove `dihedrals` from `exclude`, or remove `scale_14`");
    if (scale && model->topology.of[DIHEDRALS].types.count == 0)
        carom_model_warn(model, scale->place, "the particles have no dihedrals, and so no 1-4 pairs to scale");
    if (scale && pair->scale_14 < 1) pair->excluded |= 1 << DIHEDRALS;
    if (pair->scale_14 == 1) pair->scale_14 = 0;
    if (pair->excluded && model->census.count > ENTRY_INDEX)
        return node_fail(err, list ? list : entry, "exclusions serve up to %d particles; use fewer", ENTRY_INDEX);
    if (pair->excluded && model->census.all_groups > CAROM_MAX_PARTICLES)
        return node_fail(err, list ? list : entry, "exclusions serve up to %d bonds and angles; use fewer",
                         CAROM_MAX_PARTICLES);
    return CAROM_OK;
}

static carom_status check_coulomb(carom_model *model, const carom_node *node, double accuracy, carom_error *err) {
    enum { MAX_DIRECT = 1000000 };
    const carom_box *box = &model->box;
    const int periodic = box->periodic[0] + box->periodic[1] + box->periodic[2];
    if (accuracy < 1e-10 || accuracy > 0.1)
        return node_fail(err, carom_node_get(node, "accuracy"),
                         "the accuracy is %g; give one from 1e-10 to 0.1, such as 1e-4", accuracy);
    if (accuracy < 8 * (double)REAL_EPSILON && periodic > 0)
        carom_model_warn(model, carom_node_get(node, "accuracy")->place,
                         "single precision reaches about 1e-6; a build with -DCAROM_DOUBLE=ON does better");
    if (periodic == 1)
        return node_fail(err, node,
                         "`coulomb` needs two periodic axes or three, or none, and the box has one; close that one, or "
                         "make another periodic");
    if (periodic == 0 && model->census.count > MAX_DIRECT)
        return node_fail(
            err, node, "in a closed box all pairs are summed, which serves up to %d particles; make two axes periodic",
            MAX_DIRECT);
    if (model->census.largest_charge == 0)
        carom_model_warn(model, node->place,
                         "`coulomb` acts on charges, and all are 0; give a type or a source its `charge`");
    return CAROM_OK;
}

static carom_status read_coulomb(carom_model *model, carom_reader *reader, carom_node *node, carom_stage *stage,
                                 carom_error *err) {
    carom_md_stage *md = md_stage_to_fill(stage);
    if (md->coulomb)
        return node_fail(err, node, "there is a `coulomb` entry already, which covers all types; remove one");
    pair_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_pair_section, &keys, err));
    TRY(check_coulomb(model, node, keys.accuracy, err));
    TRY(read_special_pairs(model, node, keys.exclude, &keys.def, err));
    md->coulomb = node;
    md->def.forces.long_range.acts = true;
    md->def.forces.special_pairs.acts |= keys.def.excluded != 0;
    md->def.forces.pairs.coulomb = (carom_coulomb_def){
        .strength = keys.strength,
        .accuracy = keys.accuracy,
        .scale_14 = keys.def.scale_14,
        .excluded = keys.def.excluded,
        .spacing = pow(carom_box_volume(&model->box) / fmax(1, model->census.count), 1.0 / model->box.dimensions),
        .largest_charge = model->census.largest_charge};
    return CAROM_OK;
}

static carom_status read_entry(carom_model *model, carom_reader *reader, carom_node *node, carom_pair_def *pair,
                               carom_stage *stage, carom_error *err) {
    static const char *const OF_PARTICLES[] = {"d1", "d2", "q1", "q2", "t", "t_stage", NULL};
    pair_keys keys = {.def = {.between = {CAROM_EVERY_TYPE, CAROM_EVERY_TYPE}}, .r_min = -1};
    TRY(carom_keys_read(reader, node, &carom_pair_section, &keys, err));
    *pair = keys.def;
    if (pair->cutoff == 0 && pair->potential != CAROM_WCA && pair->potential != CAROM_TABLE)
        return node_fail(err, node, "a pair force lacks 'cutoff'; add it: the distance beyond which it is 0");
    if (potential_family(pair->potential) == CAROM_LJ)
        TRY(carom_read_number(reader, carom_node_get(node, "epsilon"), "epsilon", NOT_NEGATIVE, &pair->epsilon, err));
    if (pair->tail && pair->shift != CAROM_SHIFT_NONE)
        return key_fail(
            err, carom_node_get(node, "tail"),
            "the tail correction restores the full potential, which a shift has changed; remove one of the two");
    if (pair->potential == CAROM_LJ && pair->cutoff < pair->sigma)
        carom_model_warn(model, carom_node_get(node, "cutoff")->place,
                         "the cutoff is below sigma; it is a length, and not a multiple of sigma");
    TRY(read_special_pairs(model, node, keys.exclude, pair, err));
    md_stage_to_fill(stage)->def.forces.special_pairs.acts |= pair->scale_14 > 0;
    if (keys.between) TRY(carom_expect_list(keys.between, "between", 2, err));
    for (int k = 0; k < 2 && keys.between; k++)
        TRY(carom_model_read_type(model, keys.between->items[k], &pair->between[k], err));
    const bool is_compiled = keys.energy && carom_entry_needs_compiling(reader, node, keys.energy, OF_PARTICLES);
    if (is_compiled && pair->scale_14 > 0)
        return key_fail(
            err, carom_node_get(node, "scale_14"),
            "only a formula of `r` alone, without `define`, can scale its 1-4 pairs; write it so, or exclude them");
    if (is_compiled) return carom_stage_add_of_pair(model, reader, node, keys.r_min, pair, stage, err);
    if (potential_family(pair->potential) != CAROM_FORMULA) return CAROM_OK;
    return carom_model_read_tabulated(model, reader, node, keys.r_min, pair, err);
}

static carom_status check_fits_box(carom_model *model, const carom_node *node, const carom_pair_def *pair,
                                   carom_error *err) {
    /* How many sigma an edge may hold before a position's last digit is 1e-5 sigma, and before it is useless. */
    const double fine = 1e-5 * 4 * (double)COORD_QUARTER, coarse = 25 * fine;
    const double cutoff = carom_pair_cutoff(pair);
    const carom_units scales = carom_pair_scales(pair);
    const carom_box *box = &model->box;
    const carom_node *given = carom_node_get(node, "cutoff"), *sigma = carom_node_get(node, "sigma");
    const carom_node *range = given ? given : sigma ? sigma : node, *size = sigma ? sigma : range;
    const char *length = sigma ? "sigma" : "half cutoffs";
    for (int axis = 0; axis < box->dimensions && scales.energy > 0; axis++) {
        const double width = carom_box_width(box, axis);
        const double sigmas = box->size[axis] / scales.length * (box->periodic[axis] ? 1 : 2);
        if (box->periodic[axis] && 2 * cutoff > width * (1 + 1e-12))
            return node_fail(err, range,
                             "the cutoff is %g, over half the box's width along %c (%g); enlarge the box to %g or "
                             "more, or shorten the cutoff",
                             cutoff, "xyz"[axis], width, 2 * cutoff);
        if (sigmas > coarse)
            return node_fail(err, size,
                             "the box is %.3g %s long, too long to resolve the potential; check the units, or build "
                             "with -DCAROM_DOUBLE=ON",
                             box->size[axis] / scales.length, length);
        if (sigmas > fine)
            carom_model_warn(model, size->place,
                             "in so long a box, distances are good to less than 1e-5 %s; a build with "
                             "-DCAROM_DOUBLE=ON does better",
                             length);
    }
    return CAROM_OK;
}

static bool has_entry(carom_pair_set set, int a, int b) {
    for (int potential = 0; potential < CAROM_POTENTIALS; potential++)
        if (carom_pair_between(set, potential, a, b)) return true;
    return false;
}

/* Marks the entries that hold for some pair of types. */
static carom_status check_coverage(const carom_model *model, const carom_node *forces, carom_pair_set set, bool *holds,
                                   carom_error *err) {
    for (int a = 0; a < set.types; a++)
        for (int b = a; b < set.types; b++) {
            /* A bare charge, as water's hydrogen, needs no more. Two types that each have a core do. */
            bool is_covered = coulomb_acts(&set.coulomb) && !(has_entry(set, a, a) && has_entry(set, b, b));
            for (int potential = 0; potential < CAROM_POTENTIALS; potential++) {
                const carom_pair_def *pair = carom_pair_between(set, potential, a, b);
                if (pair) is_covered = holds[pair - set.entries] = true;
            }
            if (!is_covered)
                return node_fail(err, forces,
                                 "no pair entry covers the types %s and %s; add one with `between: [%s, %s]`, and "
                                 "`epsilon: 0` if they do not interact; or add a rule, as {mix: arithmetic}",
                                 model->type_names[a], model->type_names[b], model->type_names[a],
                                 model->type_names[b]);
        }
    return CAROM_OK;
}

static bool is_coulomb(const carom_node *entry) {
    const carom_node *potential = carom_node_get(entry, "pair");
    return potential && strcmp(potential->text, "coulomb") == 0;
}

/* Leaves in `forces` the entries of short range, which the first of the set's entries follow. */
static carom_status read_entries(carom_model *model, carom_reader *reader, const carom_node *all, carom_node *forces,
                                 carom_stage *stage, carom_error *err) {
    carom_pair_set *pairs = &md_stage_to_fill(stage)->def.forces.pairs;
    carom_node *mix = NULL;
    for (int k = 0; k < all->count; k++) {
        carom_node *entry = all->items[k];
        if (is_coulomb(entry))
            TRY(read_coulomb(model, reader, entry, stage, err));
        else if (carom_node_get(entry, "pair") && !carom_node_append(&model->arena, forces, entry))
            return carom_out_of_memory(err);
        if (carom_node_get(entry, "pair")) continue;
        if (mix) return node_fail(err, entry, "there is a mixing rule already; remove one");
        mix = entry;
    }
    carom_pair_def *entries;
    TRY_TAKE(&model->arena, entries, forces->count + (mix ? pairs->types * pairs->types : 0), err);
    for (int k = 0; k < forces->count; k++) TRY(read_entry(model, reader, forces->items[k], &entries[k], stage, err));
    pairs->count = forces->count;
    pairs->entries = entries;
    return mix ? carom_pairs_mix(model, reader, mix, entries, &pairs->count, err) : CAROM_OK;
}

/* A force field excludes the same pairs throughout, but an entry's default is none. */
static void warn_of_forgotten_exclusions(carom_model *model, const carom_node *entries) {
    bool is_from_file = false, excludes = false;
    for (int k = 0; k < entries->count; k++) {
        is_from_file |= entries->items[k]->is_default;
        excludes |= carom_node_get(entries->items[k], "exclude") != NULL;
    }
    for (int k = 0; k < entries->count && model->topology.of[BONDS].types.count > 0; k++) {
        const carom_node *entry = entries->items[k];
        if (!carom_node_get(entry, "pair") || carom_node_get(entry, "exclude")) continue;
        if (!is_from_file && !(excludes && is_coulomb(entry))) continue;
        carom_model_warn(
            model, entry->place,
            "this acts between bonded particles too, unlike LAMMPS's default; say `exclude: [bonds, angles, "
            "dihedrals]` or less of that, or `exclude: []` if it is meant");
        return;
    }
}

static carom_status read_pairs(carom_model *model, carom_reader *reader, const carom_node *all, carom_stage *stage,
                               carom_error *err) {
    carom_pair_set *pairs = &md_stage_to_fill(stage)->def.forces.pairs;
    carom_node given = {.kind = NODE_LIST, .place = all->place}, *forces = &given;
    TRY(read_entries(model, reader, all, forces, stage, err));
    warn_of_forgotten_exclusions(model, all);
    const carom_pair_def *entries = pairs->entries;
    bool *holds;
    carom_pair_index *indices;
    TRY_TAKE(&model->arena, holds, pairs->count, err);
    TRY_TAKE(&model->arena, indices, CAROM_POTENTIALS, err);
    for (int k = pairs->count - 1; k >= 0; k--)
        TRY(carom_pair_index_add(&indices[entries[k].potential], &model->arena, pairs->types, entries[k].between, k,
                                 err));
    pairs->indices = indices;
    TRY(check_coverage(model, forces, *pairs, holds, err));
    for (int k = 0; k < forces->count; k++) {
        if (holds[k])
            TRY(check_fits_box(model, forces->items[k], &entries[k], err));
        else if (!forces->items[k]->is_default)
            carom_model_warn(model, forces->items[k]->place, "later entries replace this one for every pair of types");
        if (holds[k] && entries[k].gamma > 0)
            md_stage_to_fill(stage)->def.pair_temperature =
                fmax(md_stage(stage)->def.pair_temperature, entries[k].temperature);
        if (holds[k] && entries[k].gamma > 0) TRY(carom_stage_expect_inertia(stage, forces->items[k], "gamma", err));
    }
    return CAROM_OK;
}

const carom_force_term carom_term_of_pairs = {
    .entries = {&carom_pair_section, &carom_mix_section}, .read = read_pairs, .keeps_momentum = true};
