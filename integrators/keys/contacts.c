/* The `contact` and `wall` entries of `forces`. */
#include "core/spelling.h"
#include "integrators/keys/forces.h"
#include "model/sections.h"

#include <string.h>

static const double MIN_RESTITUTION = 0.01;

typedef struct {
    carom_contact_def def;
    int contact;
    carom_node *between, *type, *cohesion;
} contact_keys;

enum { HERTZ, HOOKE };
static const char *const CONTACTS[] = {[HERTZ] = "hertz", [HOOKE] = "hooke", NULL};

static const carom_key CONTACT_KEYS[] = {
    {KEY(contact_keys, contact, KEY_CHOICE), .choices = CONTACTS, .required = true,
     .doc = "`hertz` is Hertz-Mindlin, and `hooke` a linear spring. See [grains](grains.md)."},
    {KEY(carom_contact_def, young, KEY_NUMBER), .range = POSITIVE, .required = true, .only = 1 << HERTZ,
     .doc = "Young's modulus of each body, walls too."},
    {KEY(carom_contact_def, poisson, KEY_NUMBER), .fallback = "0.3", .only = 1 << HERTZ,
     .doc = "Their Poisson's ratio, above -1 and up to 0.5."},
    {KEY(carom_contact_def, stiffness, KEY_NUMBER), .range = POSITIVE, .required = true, .only = 1 << HOOKE,
     .doc = "Along the normal. The tangential one is 2/7 of it."},
    {KEY(carom_contact_def, restitution, KEY_NUMBER), .range = FRACTION, .fallback = "1",
     .doc = "Of a head-on impact at any speed; at least 0.01. A wall's own replaces it."},
    {KEY(carom_contact_def, friction, KEY_NUMBER), .range = NOT_NEGATIVE, .fallback = "0",
     .doc = "Coulomb's coefficient."},
    {KEY(carom_contact_def, rolling_friction, KEY_NUMBER), .range = NOT_NEGATIVE, .fallback = "0",
     .doc = "The most torque against rolling, over the reduced radius and the normal force."},
    {KEY(carom_contact_def, twisting_friction, KEY_NUMBER), .range = NOT_NEGATIVE,
     .doc = "The same against twisting about the normal. Default: 0."},
    {KEY(contact_keys, cohesion, KEY_MAP), .form = "[map](#cohesion)",
     .doc = "What holds surfaces together once they have touched."},
    {KEY(contact_keys, between, KEY_LIST), .form = "`[A, B]` or `[A, WALL]`", .group = 1,
     .doc = "Narrows the entry to two types, or a type and a wall."},
    {KEY(contact_keys, type, KEY_OTHER), .form = "name", .group = 1,
     .doc = "Narrows it to one type, with all that it may touch."},
};
const carom_section carom_contact_section = {
    .title = "contact",
    .noun = "a contact",
    .doc = "An entry of `forces`. It acts between grains, and at every wall that is "
           "neither thermal nor absorbing. Of those that "
           "cover two bodies, the last holds.",
    KEYS(CONTACT_KEYS),
    .variants = CONTACTS};

typedef struct {
    carom_cohesion_def def;
    int method;
} cohesion_keys;

enum { JKR, LIQUID };
static const char *const COHESIONS[] = {[JKR] = "jkr", [LIQUID] = "liquid", NULL};

static const carom_key COHESION_KEYS[] = {
    {KEY(cohesion_keys, method, KEY_CHOICE), .choices = COHESIONS, .required = true,
     .doc = "Adhesion of dry `hertz` surfaces, or a bridge of liquid. See [cohesion](grains.md#cohesion)."},
    {KEY(carom_cohesion_def, surface_energy, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true, .only = 1 << JKR,
     .doc = "Of one surface, which is half the work of adhesion."},
    {KEY(carom_cohesion_def, surface_tension, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true, .only = 1 << LIQUID,
     .doc = "Of the liquid."},
    {KEY(carom_cohesion_def, volume, KEY_NUMBER), .range = POSITIVE, .required = true, .only = 1 << LIQUID,
     .doc = "Of each bridge."},
    {KEY(carom_cohesion_def, contact_angle, KEY_NUMBER), .range = NOT_NEGATIVE, .fallback = "0", .only = 1 << LIQUID,
     .doc = "In degrees, under 90."},
};
const carom_section carom_cohesion_section = {
    .title = "cohesion", .noun = "'cohesion'", .doc = NULL, KEYS(COHESION_KEYS), .variants = COHESIONS};

typedef struct {
    carom_wall_force_def def;
    carom_node *walls, *type;
} wall_force_keys;

static const char *const WALL_POTENTIAL_NAMES[] = {[WALL_WCA] = "wca", [WALL_LJ93] = "lj93", NULL};

static const carom_key WALL_FORCE_KEYS[] = {
    {.name = "wall",
     .offset = offsetof(carom_wall_force_def, potential),
     .kind = KEY_CHOICE,
     .choices = WALL_POTENTIAL_NAMES,
     .required = true,
     .doc = "Of the distance r from the wall to a particle's centre: `wca` as for pairs, and `lj93` is epsilon (2/15 "
            "(sigma/r)^9 - (sigma/r)^3)."},
    {KEY(carom_wall_force_def, epsilon, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true, .doc = "An energy."},
    {KEY(carom_wall_force_def, sigma, KEY_NUMBER), .range = POSITIVE, .required = true, .doc = "A length."},
    {KEY(carom_wall_force_def, cutoff, KEY_NUMBER), .range = POSITIVE,
     .doc = "`lj93` needs it. `wca` ends there or at its minimum, whichever comes first."},
    {KEY(carom_wall_force_def, shift, KEY_CHOICE), .choices = carom_shift_names, .fallback = "none",
     .only = 1 << WALL_LJ93, .doc = "As for pairs."},
    {KEY(wall_force_keys, walls, KEY_LIST), .form = "list of names",
     .doc = "Default: every wall that is neither thermal nor absorbing."},
    {KEY(wall_force_keys, type, KEY_OTHER), .form = "name", .doc = "Narrows the entry to one type."},
};
const carom_section carom_wall_force_section = {.title = "wall",
                                                .noun = "a wall force",
                                                .doc =
                                                    "An entry of `forces`. It replaces an earlier one of the same "
                                                    "potential. A wall does not reflect a particle that it holds back.",
                                                KEYS(WALL_FORCE_KEYS),
                                                .variants = WALL_POTENTIAL_NAMES};

static int wall_named(const carom_model *model, const char *name) {
    for (int k = 0; k < model->walls.count; k++)
        if (strcmp(name, model->walls.each[k].name) == 0) return k;
    return CAROM_NO_WALL;
}

static carom_status read_between(const carom_model *model, const carom_stage *stage, const carom_node *between,
                                 carom_contact_def *def, carom_error *err) {
    TRY(carom_expect_list(between, "between", 2, err));
    def->wall = CAROM_NO_WALL;
    for (int k = 0, types = 0; k < 2; k++) {
        const carom_node *item = between->items[k];
        const int wall = wall_named(model, item->text);
        if (wall != CAROM_NO_WALL && carom_model_read_type(model, item, &(int){0}, NULL) == CAROM_OK)
            return node_fail(err, item, "'%s' names both a wall and a type; rename one of them", item->text);
        if (wall == CAROM_NO_WALL || !def->is_of_grains) {
            TRY(carom_model_read_type(model, item, &def->between[types++], err));
            continue;
        }
        if (surface_acts_on_touch(&md_stage(stage)->def.walls.each[wall].surface))
            return node_fail(err, item,
                             "the wall '%s' is thermal or absorbs, so no grain can press on it; remove this entry",
                             item->text);
        def->wall = wall;
        def->is_of_grains = false;
    }
    return CAROM_OK;
}

static carom_status read_cohesion(carom_reader *reader, carom_node *node, carom_contact_def *def, carom_error *err) {
    cohesion_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_cohesion_section, &keys, err));
    if (keys.method == JKR && !def->is_hertz)
        return key_fail(err, node,
                        "JKR's adhesion is that of Hertz's spheres; write `contact: hertz`, or use `method: liquid`");
    if (keys.def.contact_angle >= 90)
        return node_fail(
            err, carom_node_get(node, "contact_angle"),
            "a liquid that does not wet the grains makes no bridge; give a contact angle under 90 degrees");
    def->cohesion = keys.def;
    def->cohesion.contact_angle *= CAROM_PI / 180;
    return CAROM_OK;
}

static carom_status read_contact(const carom_model *model, carom_reader *reader, const carom_stage *stage,
                                 carom_node *node, carom_contact_def *def, carom_error *err) {
    contact_keys keys = {
        .def = {.is_of_grains = true, .between = {CAROM_EVERY_TYPE, CAROM_EVERY_TYPE}, .wall = CAROM_EVERY_WALL}};
    TRY(carom_keys_read(reader, node, &carom_contact_section, &keys, err));
    *def = keys.def;
    def->is_hertz = keys.contact == HERTZ;
    if (!(def->poisson > -1 && def->poisson <= 0.5))
        return node_fail(err, carom_node_get(node, "poisson"), "Poisson's ratio is %g; give one above -1 and up to 0.5",
                         def->poisson);
    if (def->restitution < MIN_RESTITUTION)
        return node_fail(err, carom_node_get(node, "restitution"),
                         "a contact that never pulls cannot stop a grain dead; give a restitution of %g or more",
                         MIN_RESTITUTION);
    if (def->restitution < 1) TRY(carom_stage_expect_inertia(stage, node, "restitution", err));
    if (def->friction > 0) TRY(carom_stage_expect_inertia(stage, node, "friction", err));
    if (def->rolling_friction > 0) TRY(carom_stage_expect_inertia(stage, node, "rolling_friction", err));
    if (def->twisting_friction > 0) TRY(carom_stage_expect_inertia(stage, node, "twisting_friction", err));
    if (def->twisting_friction > 0 && model->box.dimensions == 2)
        return key_fail(err, carom_node_get(node, "twisting_friction"),
                        "discs cannot twist about a normal; remove `twisting_friction`");
    if (keys.cohesion) TRY(read_cohesion(reader, keys.cohesion, def, err));
    const double gap =
        carom_contact_gap((carom_contact_set){.entries = def, .count = 1}, model->census.largest_diameter);
    if (gap > 0) TRY(carom_stage_expect_inertia(stage, node, "cohesion", err));
    if (gap > model->census.largest_diameter)
        return key_fail(
            err, keys.cohesion,
            "this cohesion would hold across a gap of %.3g, which is wider than any grain; check the units of its %s",
            gap, def->cohesion.volume > 0 ? "`volume`" : "`surface_energy`, and of `young`");
    if (keys.type) TRY(carom_model_read_type(model, keys.type, &def->between[0], err));
    return keys.between ? read_between(model, stage, keys.between, def, err) : CAROM_OK;
}

/* Only the first few, as a run keeps only so many warnings. */
static void warn_of_uncovered(carom_model *model, const carom_node *forces, carom_contact_set contacts) {
    enum { MAX_NAMED = 4 };
    int uncovered = 0;
    for (int a = 0; a < model->type_count; a++)
        for (int b = a; b < model->type_count; b++) {
            const bool are_fixed = type_set_has(&model->fixed, a) && type_set_has(&model->fixed, b);
            if (!are_fixed && !carom_contact_between(contacts, a, b) && uncovered++ < MAX_NAMED)
                carom_model_warn(model, forces->items[0]->place,
                                 "no contact covers the types %s and %s, which pass through each other",
                                 model->type_names[a], model->type_names[b]);
        }
    if (uncovered > MAX_NAMED)
        carom_model_warn(model, forces->items[0]->place, "nor does any cover %d more pairs of types",
                         uncovered - MAX_NAMED);
}

static carom_status check_contacts(carom_model *model, const carom_node *forces, const carom_stage *stage,
                                   carom_error *err) {
    const carom_force_set *set = &md_stage(stage)->def.forces;
    const carom_wall_set *walls = &md_stage(stage)->def.walls;
    for (int wall = 0; wall < walls->count; wall++)
        for (int type = 0; type < model->type_count && walls->each[wall].surface.restitution < MIN_RESTITUTION; type++)
            if (carom_wall_contact_at(set->contacts, type, walls, wall))
                return node_fail(err, forces->items[0],
                                 "a contact that never pulls cannot stop a grain dead; give the wall '%s' a "
                                 "restitution of %g or more",
                                 walls->each[wall].name, MIN_RESTITUTION);
    if (!carom_forces_have_grain_contacts(set)) return CAROM_OK;
    if (2 * model->census.largest_diameter > carom_box_narrowest_period(&model->box))
        return node_fail(err, forces->items[0],
                         "a grain of diameter %g could touch another from both sides; enlarge the box to %g or more",
                         model->census.largest_diameter, 2 * model->census.largest_diameter);
    if (set->pairs.count == 0) warn_of_uncovered(model, forces, set->contacts);
    return CAROM_OK;
}

static carom_status read_contacts(carom_model *model, carom_reader *reader, const carom_node *forces,
                                  carom_stage *stage, carom_error *err) {
    carom_contact_def *entries;
    TRY_TAKE(&model->arena, entries, forces->count, err);
    for (int k = 0; k < forces->count; k++) TRY(read_contact(model, reader, stage, forces->items[k], &entries[k], err));
    carom_pair_index *index;
    TRY_TAKE(&model->arena, index, 1, err);
    for (int k = forces->count - 1; k >= 0; k--)
        if (entries[k].is_of_grains)
            TRY(carom_pair_index_add(index, &model->arena, model->type_count, entries[k].between, k, err));
    md_stage_to_fill(stage)->def.forces.contacts =
        (carom_contact_set){.entries = entries, .count = forces->count, .index = index};
    return check_contacts(model, forces, stage, err);
}

static carom_status read_walls(const carom_model *model, const carom_node *list, bool *covers, carom_error *err) {
    for (int k = 0; k < list->count; k++) {
        const int wall = wall_named(model, list->items[k]->text);
        carom_spelling spelling = {.word = list->items[k]->text};
        for (int other = 0; other < model->walls.count && wall < 0; other++)
            carom_spelling_offer(&spelling, model->walls.each[other].name);
        if (wall < 0)
            return node_fail(err, list->items[k], "there is no wall '%.80s'; %s", spelling.word,
                             carom_spelling_advice(&spelling, "add it under `walls`"));
        covers[wall] = true;
    }
    return CAROM_OK;
}

static carom_status read_wall_force(carom_model *model, carom_reader *reader, const carom_stage *stage,
                                    carom_node *node, carom_wall_force_def *def, carom_error *err) {
    wall_force_keys keys = {.def = {.type = CAROM_EVERY_TYPE, .cutoff = HUGE_VAL}};
    bool *covers, covers_any = false;
    TRY(carom_keys_read(reader, node, &carom_wall_force_section, &keys, err));
    TRY_TAKE(&model->arena, covers, model->walls.count, err);
    *def = keys.def;
    def->covers = covers;
    if (def->potential == WALL_WCA) def->cutoff = fmin(def->cutoff, pow(2, 1.0 / 6) * def->sigma);
    if (isinf(def->cutoff))
        return node_fail(err, node, "a wall force lacks 'cutoff'; add it: the distance beyond which it is 0");
    if (keys.type) TRY(carom_model_read_type(model, keys.type, &def->type, err));
    if (keys.walls) TRY(read_walls(model, keys.walls, covers, err));
    for (int wall = 0; wall < model->walls.count; wall++)
        covers_any |= covers[wall] |=
            !keys.walls && !surface_acts_on_touch(&md_stage(stage)->def.walls.each[wall].surface);
    return covers_any
               ? CAROM_OK
               : node_fail(err, node,
                           "the force has no wall to act at; add one under `walls`, or make an axis non-periodic");
}

static carom_status read_wall_forces(carom_model *model, carom_reader *reader, const carom_node *forces,
                                     carom_stage *stage, carom_error *err) {
    carom_wall_force_def *entries;
    TRY_TAKE(&model->arena, entries, forces->count, err);
    for (int k = 0; k < forces->count; k++)
        TRY(read_wall_force(model, reader, stage, forces->items[k], &entries[k], err));
    md_stage_to_fill(stage)->def.forces.at_walls = (carom_wall_force_set){.entries = entries, .count = forces->count};
    return CAROM_OK;
}

const carom_force_term carom_term_of_contacts = {
    .entries = {&carom_contact_section}, .read = read_contacts, .keeps_momentum = true};
const carom_force_term carom_term_of_at_walls = {.entries = {&carom_wall_force_section}, .read = read_wall_forces};
