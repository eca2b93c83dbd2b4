/* The `bond`, `angle`, `dihedral` and `improper` entries of `forces`. */
#include "core/spelling.h"
#include "integrators/keys/forces.h"
#include "integrators/keys/formulas.h"
#include "model/sections.h"

#include <string.h>

typedef struct {
    carom_bonded_potential def;
    int potential;
    int64_t n;
    const char *type;
    carom_node *energy, *define;
} link_keys;
#define POTENTIAL_KEY(head) \
    .name = (head), .offset = offsetof(link_keys, potential), .kind = KEY_CHOICE, .required = true
enum { BONDED_FORMULA = 2, FORMULA = 1 << BONDED_FORMULA, BUILT_IN = FORMULA - 1 };
enum { FIRST_CHOICE = 1, SECOND_CHOICE = 2 };
#define PARAMETER(member) KEY(carom_bonded_potential, member, KEY_NUMBER), .required = true

static const char *const BOND_POTENTIALS[] = {
    [BOND_HARMONIC] = "harmonic", [BOND_FENE] = "fene", [BONDED_FORMULA] = "formula", NULL};
static const char *const ANGLE_POTENTIALS[] = {
    [ANGLE_HARMONIC] = "harmonic", [ANGLE_COSINE] = "cosine", [BONDED_FORMULA] = "formula", NULL};

static const carom_key BOND_KEYS[] = {
    {POTENTIAL_KEY("bond"), .choices = BOND_POTENTIALS,
     .doc = "`harmonic` is k (r - r0)^2 / 2. `fene` is -k r_max^2 log(1 - (r / r_max)^2) / 2 alone; a pair force keeps "
            "its beads apart."},
    {PARAMETER(k), .range = NOT_NEGATIVE, .only = BUILT_IN, .doc = "The stiffness."},
    {KEY(link_keys, energy, KEY_OTHER), .form = "formula of `r`, `t` and `t_stage`", .required = true, .only = FORMULA,
     .doc = "Its force is found for you."},
    {DEFINE_KEY(link_keys), .only = FORMULA},
    {PARAMETER(r0), .range = NOT_NEGATIVE, .only = 1 << BOND_HARMONIC, .doc = "The length at rest."},
    {PARAMETER(r_max), .range = POSITIVE, .only = 1 << BOND_FENE, .doc = "A bond that reaches it ends the run."},
    {KEY(link_keys, type, KEY_TEXT), .doc = "Narrows the entry to one type of bond: a file's, or in `chains` the "
                                            "beads' types, as `A-B`, in the order of `types`."},
};
const carom_section carom_bond_section = {.title = "bond",
                                          .noun = "a bond force",
                                          .doc =
                                              "An entry of `forces`. It replaces an earlier one of the same potential.",
                                          KEYS(BOND_KEYS),
                                          .variants = BOND_POTENTIALS};

static const carom_key ANGLE_KEYS[] = {
    {POTENTIAL_KEY("angle"), .choices = ANGLE_POTENTIALS,
     .doc = "`harmonic` is k (theta - theta0)^2 / 2, in radians. `cosine` is k (1 + cos theta). A straight chain has a "
            "theta of 180 degrees."},
    {PARAMETER(k), .range = NOT_NEGATIVE, .only = BUILT_IN, .doc = "An energy."},
    {KEY(link_keys, energy, KEY_OTHER), .form = "formula of `theta`, `t` and `t_stage`", .required = true,
     .only = FORMULA, .doc = "Here theta is in radians."},
    {DEFINE_KEY(link_keys), .only = FORMULA},
    {PARAMETER(theta0), .range = NOT_NEGATIVE, .only = 1 << ANGLE_HARMONIC, .doc = "In degrees, up to 180."},
    {KEY(link_keys, type, KEY_TEXT),
     .doc = "Narrows the entry to one type of angle: a file's, or in `chains` as `A-A-B`."},
};
const carom_section carom_angle_section = {
    .title = "angle",
    .noun = "an angle force",
    .doc = "An entry of `forces`. It replaces an earlier one of the same potential.",
    KEYS(ANGLE_KEYS),
    .variants = ANGLE_POTENTIALS};

#define PERIODIC_KEYS(variant)                                                                   \
    {KEY(link_keys, n, KEY_INTEGER), .range = NOT_NEGATIVE, .required = true, .only = (variant), \
     .doc = "The multiplicity, up to 8. Entries that differ in it add up."},                     \
        {KEY(carom_bonded_potential, phase, KEY_NUMBER), .fallback = "0", .only = (variant), .doc = "In degrees."}

static const char *const DIHEDRAL_POTENTIALS[] = {"periodic", "formula", NULL};
static const carom_key DIHEDRAL_KEYS[] = {
    {POTENTIAL_KEY("dihedral"), .choices = DIHEDRAL_POTENTIALS,
     .doc = "`periodic` is k (1 + cos(n phi - phase)). Trans has a phi of 180 degrees."},
    {PARAMETER(k), .only = FIRST_CHOICE, .doc = "An energy, of either sign."},
    PERIODIC_KEYS(FIRST_CHOICE),
    {KEY(link_keys, energy, KEY_OTHER), .form = "formula of `phi`, `t` and `t_stage`", .required = true,
     .only = SECOND_CHOICE, .doc = "Here phi runs from -pi to pi."},
    {DEFINE_KEY(link_keys), .only = SECOND_CHOICE},
    {KEY(link_keys, type, KEY_TEXT), .doc = "Narrows the entry to one type of dihedral: a file's, or as `A-B-B-A`."},
};
const carom_section carom_dihedral_section = {
    .title = "dihedral",
    .noun = "a dihedral force",
    .doc = "An entry of `forces`. It replaces an earlier one of the same potential and multiplicity.",
    KEYS(DIHEDRAL_KEYS),
    .variants = DIHEDRAL_POTENTIALS};

static const char *const IMPROPER_POTENTIALS[] = {"harmonic", "periodic", NULL};
static const carom_key IMPROPER_KEYS[] = {
    {POTENTIAL_KEY("improper"), .choices = IMPROPER_POTENTIALS,
     .doc = "`harmonic` is k (chi - chi0)^2 / 2, in radians, where chi is the size of the dihedral angle of the four. "
            "`periodic` is as for a dihedral."},
    {PARAMETER(k), .doc = "An energy."},
    {PARAMETER(chi0), .range = NOT_NEGATIVE, .only = FIRST_CHOICE, .doc = "In degrees, up to 180."},
    PERIODIC_KEYS(SECOND_CHOICE),
    {KEY(link_keys, type, KEY_TEXT), .doc = "Narrows the entry to one type of improper."},
};
const carom_section carom_improper_section = {
    .title = "improper",
    .noun = "an improper force",
    .doc = "An entry of `forces`. It replaces an earlier one of the same potential and multiplicity.",
    KEYS(IMPROPER_KEYS),
    .variants = IMPROPER_POTENTIALS};

static const carom_section *const *const SECTIONS = carom_term_of_bonds.entries; /* by kind */

/* Whether one name has the other's beads from last to first, as B-A and A-B. */
static bool is_reverse(const char *name, const char *other) {
    size_t left = strlen(other);
    if (strlen(name) != left) return false;
    for (size_t bead;; name += bead + 1, left -= bead + 1) {
        bead = strcspn(name, "-");
        if (strncmp(name, other + left - bead, bead) != 0) return false;
        if (bead == left) return true;
        if (other[left - bead - 1] != '-') return false;
    }
}

/* `from` and `end` get the types that the entry covers. */
static carom_status read_entry(const carom_model *model, carom_reader *reader, carom_node *entry, int kind,
                               link_keys *keys, size_t *from, size_t *end, carom_error *err) {
    const carom_groups *groups = &model->topology.of[kind];
    TRY(carom_keys_read(reader, entry, SECTIONS[kind], keys, err));
    if (groups->types.count == 0)
        return node_fail(err, entry,
                         "the particles have no %ss; make them with %s, read them from a file, or remove this force",
                         SECTIONS[kind]->title, kind == IMPROPERS ? "`molecules`" : "`chains` or `molecules`");
    *from = 0;
    *end = groups->types.count;
    if (!keys->type) return CAROM_OK;
    while (*from < *end && strcmp(keys->type, groups->types.items[*from].text) != 0) ++*from;
    if (*from < *end) {
        *end = *from + 1;
        return CAROM_OK;
    }
    carom_spelling spelling = {.word = keys->type};
    const char *reverse = NULL;
    for (size_t type = 0; type < groups->types.count; type++) {
        const char *known = groups->types.items[type].text;
        if (is_reverse(keys->type, known)) reverse = known;
        carom_spelling_offer(&spelling, known);
    }
    if (reverse) spelling.closest = reverse;
    return node_fail(err, carom_node_get(entry, "type"), "there is no type of %s '%.80s'; %s", SECTIONS[kind]->title,
                     keys->type, carom_spelling_advice(&spelling, ""));
}

/* One warning for all, as a data file may have hundreds of types, and a run keeps only so many warnings. */
static void warn_of_bare(carom_model *model, const carom_node *first, int kind, const bool *is_covered) {
    carom_spelling bare = {.word = ""};
    for (size_t type = 0; type < model->topology.of[kind].types.count; type++)
        if (!is_covered[type]) carom_spelling_offer(&bare, model->topology.of[kind].types.items[type].text);
    if (bare.offered > 0)
        carom_model_warn(model, first->place,
                         "no force acts on the %ss of type %.200s%s; an entry with `k: 0` says that none should",
                         SECTIONS[kind]->title, bare.known, strlen(bare.known) > 200 ? "..." : "");
}

/* Each is listed at every member, and those lists are indexed by 32 bits. */
static carom_status check_count(const carom_model *model, const carom_node *first, int kind, carom_error *err) {
    const double most = fmin(2e9, 4.2e9 / members_of(kind)), count = model->census.groups[kind];
    if (count <= most) return CAROM_OK;
    return node_fail(err, first, "the scene has %.3g %ss; use at most %.0f", count, SECTIONS[kind]->title, most);
}

static carom_status check_potential(const carom_model *model, const carom_node *entry, carom_bonded_potential p,
                                    carom_error *err) {
    if (2 * (p.r0 + p.r_max) > carom_box_narrowest_period(&model->box))
        return node_fail(err, entry, "a bond of length %g would reach over half way round the box; enlarge the box",
                         p.r0 + p.r_max);
    const char *angle = p.chi0 > 0 ? "chi0" : "theta0";
    if (p.theta0 + p.chi0 > 180)
        return node_fail(err, carom_node_get(entry, angle), "%s is %g; give degrees, from 0 to 180", angle,
                         p.theta0 + p.chi0);
    return CAROM_OK;
}

/* Its place in a carom_bonded_def. */
static carom_status find_place(const carom_node *entry, int kind, const link_keys *keys, int *place, carom_error *err) {
    const carom_node *n = carom_node_get(entry, "n");
    *place = kind < DIHEDRALS ? keys->potential : n ? (int)keys->n : TORSION_HARMONIC;
    if (keys->n <= HIGHEST_MULTIPLICITY) return CAROM_OK;
    return node_fail(err, n, "the multiplicity is up to %d; for a higher one, use `dihedral: formula`",
                     HIGHEST_MULTIPLICITY);
}

static carom_status read_kind(carom_model *model, carom_reader *reader, const carom_node *forces, int kind,
                              carom_stage *stage, carom_error *err) {
    carom_bonded_def *defs;
    bool *is_covered;
    TRY_TAKE(&model->arena, defs, model->topology.of[kind].types.count, err);
    TRY_TAKE(&model->arena, is_covered, model->topology.of[kind].types.count, err);
    const carom_node *first = NULL;
    for (int k = 0; k < forces->count; k++) {
        carom_node *entry = forces->items[k];
        if (!carom_node_get(entry, SECTIONS[kind]->keys->name)) continue;
        if (!first) first = entry;
        link_keys keys = {0};
        size_t type, end;
        TRY(read_entry(model, reader, entry, kind, &keys, &type, &end, err));
        TRY(check_potential(model, entry, keys.def, err));
        int form = 0, place;
        TRY(find_place(entry, kind, &keys, &place, err));
        if (keys.energy) TRY(carom_stage_add_of_group(model, reader, entry, kind, &form, stage, err));
        for (; type < end; type++) {
            is_covered[type] = true;
            if (form)
                defs[type].form = form;
            else
                defs[type].of[place] = keys.def;
        }
    }
    if (!first) return CAROM_OK;
    TRY(check_count(model, first, kind, err));
    warn_of_bare(model, first, kind, is_covered);
    md_stage_to_fill(stage)->def.forces.bonds.defs[kind] = defs;
    return CAROM_OK;
}

static carom_status read_bonded(carom_model *model, carom_reader *reader, const carom_node *forces, carom_stage *stage,
                                carom_error *err) {
    for (int kind = 0; kind < GROUP_KINDS; kind++) TRY(read_kind(model, reader, forces, kind, stage, err));
    carom_force_set *set = &md_stage_to_fill(stage)->def.forces;
    set->torsions.acts = set->bonds.defs[DIHEDRALS] || set->bonds.defs[IMPROPERS];
    carom_bending *bending;
    TRY_TAKE(&model->arena, bending, bond_set_types(&set->bonds, ANGLES), err);
    for (size_t type = 0; type < bond_set_types(&set->bonds, ANGLES); type++) {
        const carom_bonded_potential *of = set->bonds.defs[ANGLES][type].of;
        bending[type] = (carom_bending){.cosine_k = of[ANGLE_COSINE].k,
                                        .harmonic_k = of[ANGLE_HARMONIC].k,
                                        .theta0 = of[ANGLE_HARMONIC].theta0 * CAROM_PI / 180};
        if (bending[type].cosine_k + bending[type].harmonic_k > 0) stage->bending = bending;
    }
    return CAROM_OK;
}

/* Without a force, bonds may still be listed as exclusions. */
static double bytes(const carom_force_set *set, const carom_census *census) {
    double words = (census->groups[BONDS] > 0) * census->count * 3;
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        if (kind == BONDS || set->bonds.defs[kind]) words += census->groups[kind] * members_of(kind) * link_words(kind);
    return words * sizeof(uint32_t);
}

const carom_force_term carom_term_of_bonds = {.entries = {[BONDS] = &carom_bond_section,
                                                          [ANGLES] = &carom_angle_section,
                                                          [DIHEDRALS] = &carom_dihedral_section,
                                                          [IMPROPERS] = &carom_improper_section},
                                              .read = read_bonded,
                                              .keeps_momentum = true,
                                              .bytes = bytes};
