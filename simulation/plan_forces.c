#include "simulation/plan.h"
#include "simulation/sections.h"

typedef struct {
    int pair, shift;
    double epsilon, sigma, cutoff;
    bool tail;
    carom_node *between;
} force_keys;

static const char *const POTENTIALS[] = {"lj", "wca", NULL}, *const SHIFTS[] = {"none", "energy", "force", NULL};

static const carom_key FORCE_KEYS[] = {
    {KEY(force_keys, pair, KEY_CHOICE), .choices = POTENTIALS, .required = true,
     .doc = "`lj` is 4 epsilon ((sigma/r)^12 - (sigma/r)^6). `wca` is that, cut at its minimum and raised by epsilon."},
    {KEY(force_keys, epsilon, KEY_NUMBER), .range = NOT_NEGATIVE, .required = true,
     .doc = "The depth of the well. With 0 the pair does not interact."},
    {KEY(force_keys, sigma, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "The distance at which the uncut potential is 0."},
    {KEY(force_keys, cutoff, KEY_NUMBER), .range = POSITIVE, .required = true, .only = 1 << CAROM_LJ,
     .doc = "A length, often 2.5 sigma; at most half the box's width across a periodic axis."},
    {KEY(force_keys, shift, KEY_CHOICE), .choices = SHIFTS, .fallback = "none",
     .doc = "Brings the energy, or the force as well, to 0 at the cutoff. `wca` has both already."},
    {KEY(force_keys, tail, KEY_BOOLEAN), .fallback = "false", .only = 1 << CAROM_LJ,
     .doc = "Adds the energy and pressure of a uniform fluid beyond the cutoff. Not with a shift."},
    {KEY(force_keys, between, KEY_LIST), .form = "`[A, B]`",
     .doc = "Narrows the entry to one pair of types, where it replaces an earlier entry of the same potential."},
};
const carom_section carom_force_section = {
    "forces",
    "a force",
    "A list. Different potentials add up. Nothing is mixed: every pair of types needs an entry that covers it.",
    KEYS(FORCE_KEYS),
    POTENTIALS,
    .beside = &carom_gravity_section};

static const carom_key GRAVITY_KEYS[] = {
    {.name = "gravity", .kind = KEY_VECTOR, .required = true, .doc = "An acceleration of every particle."}};
const carom_section carom_gravity_section = {
    "gravity", "'gravity'", "An entry of `forces`, and the only one that acts under `events`.", KEYS(GRAVITY_KEYS)};

static carom_status read_entry(carom_plan *plan, carom_reader *reader, carom_node *node, carom_pair_def *pair,
                               carom_error *err) {
    force_keys keys = {0};
    TRY(carom_keys_read(reader, node, &carom_force_section, &keys, err));
    *pair = (carom_pair_def){keys.pair,   keys.shift, {CAROM_EVERY_TYPE, CAROM_EVERY_TYPE}, keys.epsilon, keys.sigma,
                             keys.cutoff, keys.tail};
    if (keys.tail && keys.shift != CAROM_SHIFT_NONE)
        return key_fail(
            err, carom_node_get(node, "tail"),
            "the tail correction restores the full potential, which a shift has changed; remove one of the two");
    if (keys.pair == CAROM_LJ && keys.cutoff < keys.sigma)
        carom_plan_warn(plan, carom_node_get(node, "cutoff")->place,
                        "the cutoff is below sigma; it is a length, and not a multiple of sigma");
    if (!keys.between) return CAROM_OK;
    TRY(carom_expect_list(keys.between, "between", 2, err));
    for (int k = 0; k < 2; k++)
        TRY(carom_plan_find_type(plan, keys.between->items[k]->text, keys.between->items[k]->place, &pair->between[k],
                                 err));
    return CAROM_OK;
}

static carom_status check_fits_box(carom_plan *plan, const carom_node *node, const carom_pair_def *pair,
                                   carom_error *err) {
    /* How many sigma an edge may hold before a position's last digit is 1e-5 sigma, and before it is useless. */
    const double fine = 1e-5 * 4 * (double)COORD_QUARTER, coarse = 25 * fine;
    const double cutoff = carom_pair_cutoff(pair);
    const carom_box *box = &plan->box;
    const carom_node *sigma = carom_node_get(node, "sigma");
    for (int axis = 0; axis < box->dimensions && pair->epsilon > 0; axis++) {
        const double width = carom_box_width(box, axis),
                     sigmas = box->size[axis] / pair->sigma * (box->periodic[axis] ? 1 : 2);
        if (box->periodic[axis] && 2 * cutoff > width * (1 + 1e-12))
            return node_fail(err, pair->potential == CAROM_LJ ? carom_node_get(node, "cutoff") : sigma,
                             "the cutoff is %g, over half the box's width along %c (%g); enlarge the box to %g or "
                             "more, or shorten the cutoff",
                             cutoff, "xyz"[axis], width, 2 * cutoff);
        if (sigmas > coarse)
            return node_fail(err, sigma,
                             "the box is %.3g sigma long, too long to resolve the potential; check the units, or build "
                             "with -DCAROM_DOUBLE=ON",
                             box->size[axis] / pair->sigma);
        if (sigmas > fine)
            carom_plan_warn(plan, sigma->place,
                            "in so long a box, distances are good to less than 1e-5 sigma; a build with "
                            "-DCAROM_DOUBLE=ON does better");
    }
    return CAROM_OK;
}

/* Marks the entries that hold for some pair of types. */
static carom_status check_coverage(const carom_plan *plan, const carom_node *forces, carom_pair_set set, bool *holds,
                                   carom_error *err) {
    for (int a = 0; a < set.types; a++)
        for (int b = a; b < set.types; b++) {
            bool is_covered = false;
            for (int potential = 0; potential < CAROM_POTENTIALS; potential++) {
                const carom_pair_def *pair = carom_pair_between(set, potential, a, b);
                if (pair) is_covered = holds[pair - set.entries] = true;
            }
            if (!is_covered)
                return node_fail(err, forces,
                                 "no pair entry covers the types %s and %s; add one with `between: [%s, %s]`, and "
                                 "`epsilon: 0` if they do not interact",
                                 plan->type_names[a], plan->type_names[b], plan->type_names[a], plan->type_names[b]);
        }
    return CAROM_OK;
}

static void warn_of_unequal_cutoffs(carom_plan *plan, const carom_node *forces, carom_pair_set set, const bool *holds) {
    for (int k = 0; k < set.count; k++)
        if (holds[k] && set.entries[k].epsilon > 0 &&
            carom_pair_longest_cutoff(set) > 4 * carom_pair_cutoff(&set.entries[k]))
            carom_plan_warn(plan, forces->place,
                            "the cutoffs differ widely, and every pair costs as much as one with the longest");
}

static carom_status read_pairs(carom_plan *plan, carom_reader *reader, carom_node *forces, carom_pair_set *pairs,
                               carom_error *err) {
    carom_pair_def *entries;
    bool *holds;
    TRY_TAKE(&plan->arena, entries, forces->count, err);
    TRY_TAKE(&plan->arena, holds, forces->count, err);
    for (int k = 0; k < forces->count; k++) TRY(read_entry(plan, reader, forces->items[k], &entries[k], err));
    pairs->entries = entries, pairs->count = forces->count;
    TRY(check_coverage(plan, forces, *pairs, holds, err));
    warn_of_unequal_cutoffs(plan, forces, *pairs, holds);
    for (int k = 0; k < forces->count; k++) {
        if (holds[k])
            TRY(check_fits_box(plan, forces->items[k], &entries[k], err));
        else
            carom_plan_warn(plan, forces->items[k]->place, "later entries replace this one for every pair of types");
    }
    return CAROM_OK;
}

carom_status carom_plan_read_forces(carom_plan *plan, carom_reader *reader, carom_node *forces, carom_stage *stage,
                                    carom_error *err) {
    stage->def.pairs = (carom_pair_set){.types = plan->type_count};
    if (!forces) return CAROM_OK;
    if (forces->kind != NODE_LIST)
        return node_fail(err, forces, "'forces' is %s; give a list", carom_node_describe(forces));
    carom_node pairs = {.kind = NODE_LIST, .place = forces->place};
    for (int k = 0; k < forces->count; k++) {
        double gravity[3] = {0};
        if (carom_node_get(forces->items[k], "gravity"))
            TRY(carom_keys_read(reader, forces->items[k], &carom_gravity_section, gravity, err));
        else if (!carom_node_append(&plan->arena, &pairs, forces->items[k]))
            return carom_out_of_memory(err);
        for (int axis = 0; axis < 3; axis++) stage->events.gravity[axis] += gravity[axis];
    }
    return pairs.count > 0 && stage->method == METHOD_VERLET ? read_pairs(plan, reader, &pairs, &stage->def.pairs, err)
                                                             : CAROM_OK;
}
