/* The `mix` entry of `forces`. */
#include "integrators/keys/forces.h"

enum { ARITHMETIC, GEOMETRIC };
static const char *const RULES[] = {[ARITHMETIC] = "arithmetic", [GEOMETRIC] = "geometric", NULL};

static const carom_key MIX_KEYS[] = {{.name = "mix",
                                      .kind = KEY_CHOICE,
                                      .choices = RULES,
                                      .required = true,
                                      .doc = "The mean that gives sigma and the cutoff. That of epsilon is always "
                                             "geometric, so `arithmetic` is the rule of Lorentz and Berthelot."}};
const carom_section carom_mix_section = {.title = "mix",
                                         .noun = "a mixing rule",
                                         .doc = "An entry of `forces`. It gives `lj` and `wca` to each two types that "
                                                "no `between` names, from what each has with itself.",
                                         KEYS(MIX_KEYS)};

/* The last entry that names the two, or if `takes_any`, that covers them. */
static const carom_pair_def *entry_for(const carom_pair_def *entries, int count, carom_potential potential, int a,
                                       int b, bool takes_any) {
    for (const carom_pair_def *e = entries + count; e-- > entries;) {
        const bool is_named = (e->between[0] == a && e->between[1] == b) || (e->between[0] == b && e->between[1] == a);
        if (e->potential == potential && (is_named || e->between[0] == CAROM_EVERY_TYPE))
            return is_named || takes_any ? e : NULL;
    }
    return NULL;
}

static double mean_of(int rule, double a, double b) { return rule == ARITHMETIC ? (a + b) / 2 : sqrt(a * b); }

static carom_status mix_potential(const carom_model *model, const carom_node *entry, int rule,
                                  carom_potential potential, carom_pair_def *entries, int given, int *count,
                                  carom_error *err) {
    const carom_pair_def *own[CAROM_MAX_TYPES];
    for (int a = 0; a < model->type_count; a++) own[a] = entry_for(entries, given, potential, a, a, true);
    for (int a = 0; a < model->type_count; a++)
        for (int b = 0; b < a && own[a]; b++) {
            if (!own[b] || entry_for(entries, given, potential, a, b, false)) continue;
            carom_pair_def mixed = *own[a];
            mixed.between[0] = b;
            mixed.between[1] = a;
            mixed.epsilon = sqrt(own[a]->epsilon * own[b]->epsilon);
            mixed.sigma = mean_of(rule, own[a]->sigma, own[b]->sigma);
            mixed.cutoff = mean_of(rule, own[a]->cutoff, own[b]->cutoff);
            if (mixed.epsilon > 0 && (mixed.shift != own[b]->shift || mixed.tail != own[b]->tail ||
                                      mixed.excluded != own[b]->excluded || mixed.scale_14 != own[b]->scale_14))
                return node_fail(err, entry,
                                 "the entries of %s and %s differ in `shift`, `tail`, `exclude` or `scale_14`, which "
                                 "cannot be mixed; make them alike, or give that pair its own",
                                 model->type_names[b], model->type_names[a]);
            entries[(*count)++] = mixed;
        }
    return CAROM_OK;
}

carom_status carom_pairs_mix(carom_model *model, carom_reader *reader, carom_node *entry, carom_pair_def *entries,
                             int *count, carom_error *err) {
    const int given = *count;
    int rule;
    TRY(carom_keys_read(reader, entry, &carom_mix_section, &rule, err));
    bool has_any = false;
    for (int k = 0; k < given; k++) has_any |= potential_family(entries[k].potential) == CAROM_LJ;
    if (!has_any)
        return node_fail(err, entry, "only `lj` and `wca` are mixed, and the forces have neither; remove this entry");
    TRY(mix_potential(model, entry, rule, CAROM_LJ, entries, given, count, err));
    return mix_potential(model, entry, rule, CAROM_WCA, entries, given, count, err);
}
