/* The `coefficients` entry of `forces`, which stands for the entries that say what a data file's rows say. */
#include "core/spelling.h"
#include "integrators/keys/forces.h"

#define KIND_NOUN(kind, members, noun, title) noun,
static const char *const KINDS[] = {CAROM_GROUP_KINDS(KIND_NOUN) "pair", NULL};

typedef struct {
    int kind;
    const char *style;
    carom_node *file, *passed_on;
} coefficient_keys;

#define PASSED_ON(key, key_form)                                                                           \
    .name = (key), .offset = offsetof(coefficient_keys, passed_on), .kind = KEY_OTHER, .form = (key_form), \
    .only = 1 << PAIR_COEFFICIENTS

static const carom_key COEFFICIENT_KEYS[] = {
    {.name = "coefficients",
     .kind = KEY_CHOICE,
     .choices = KINDS,
     .required = true,
     .doc = "The section that is taken, from each source that has it."},
    {KEY(coefficient_keys, style, KEY_TEXT), .doc = "[LAMMPS's name](molecules.md#coefficients-from-a-data-file) for "
                                                    "it. Default: the comment after the section's name."},
    {KEY(coefficient_keys, file, KEY_OTHER), .form = "name",
     .doc = "A data file that gives the section in place of the sources, as when they are a checkpoint."},
    {PASSED_ON("cutoff", "number"),
     .doc = "As in a pair force, as are the next four. Required, unless the rows have it."},
    {PASSED_ON("shift", "name"), .doc = "Default: `none`."},
    {PASSED_ON("tail", "`true` or `false`"), .doc = "Default: false."},
    {PASSED_ON("exclude", "list"), .doc = "LAMMPS's default is `[bonds, angles, dihedrals]`, and Carom's is none."},
    {PASSED_ON("scale_14", "number"), .doc = "Default: 1."},
};
const carom_section carom_coefficients_section = {.title = "coefficients",
                                                  .noun = "a `coefficients` entry",
                                                  .doc = "An entry of `forces`, which stands for one for each row of a "
                                                         "LAMMPS data file's section. Later entries may replace those.",
                                                  KEYS(COEFFICIENT_KEYS),
                                                  .variants = KINDS};

typedef struct {
    carom_model *model;
    const carom_node *entry;
    const carom_coefficients *row;
    carom_node *list;
    bool lacks_memory;
} expansion;

static carom_node *put(expansion *e, carom_node *map, const char *key, carom_node_kind kind, const char *text) {
    carom_node *node = map && text ? carom_node_create(&e->model->arena, kind, text, e->entry->place) : NULL;
    e->lacks_memory |= !node || !carom_node_append(&e->model->arena, map, node);
    if (e->lacks_memory) return NULL;
    node->key = key;
    node->key_place = e->entry->place;
    return node;
}

/* `names` ends with NULL, and `values` has a number for each. */
static carom_node *add_entry(expansion *e, const char *potential, const char *const *names, const double *values) {
    carom_node *entry = put(e, e->list, NULL, NODE_MAP, "");
    put(e, entry, KINDS[e->row->kind], NODE_TEXT, potential);
    for (int k = 0; names[k]; k++)
        put(e, entry, names[k], NODE_TEXT, carom_arena_print(&e->model->arena, "%.17g", values[k]));
    if (entry) entry->is_default = true;
    if (e->row->kind != PAIR_COEFFICIENTS) put(e, entry, "type", NODE_TEXT, e->row->types[0]);
    return entry;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define VALUES(...) ((const double[]){__VA_ARGS__})

/* A cutoff may follow the row's other numbers. */
static void add_pair(expansion *e, const char *potential, const char *const *names, const double *values, int own) {
    carom_node *entry = add_entry(e, potential, names, values), *between = put(e, entry, "between", NODE_LIST, "");
    for (int k = 0; k < 2; k++) put(e, between, NULL, NODE_TEXT, e->row->types[k]);
    if (e->row->count > own)
        put(e, entry, "cutoff", NODE_TEXT, carom_arena_print(&e->model->arena, "%.17g", e->row->values[own]));
    for (int k = 0; k < e->entry->count && entry; k++) {
        carom_node *given = e->entry->items[k];
        if (!carom_name_is_among(given->key, NAMES("coefficients", "style", "file")) &&
            !carom_node_get(entry, given->key))
            e->lacks_memory |= !carom_node_append(&e->model->arena, entry, given);
    }
}

/* Hydrogens often have neither an epsilon nor a sigma. */
static void add_lj(expansion *e, const double *v) {
    add_pair(e, "lj", NAMES("epsilon", "sigma"), VALUES(v[0], v[0] == 0 && v[1] == 0 ? 1e-9 : v[1]), 2);
}
static void add_morse(expansion *e, const double *v) { add_pair(e, "morse", NAMES("depth", "alpha", "r0"), v, 3); }

/* LAMMPS's harmonic constants include the half. */
static void add_harmonic(expansion *e, const double *v) {
    add_entry(e, "harmonic",
              NAMES("k", e->row->kind == BONDS    ? "r0"
                         : e->row->kind == ANGLES ? "theta0"
                                                  : "chi0"),
              VALUES(2 * v[0], v[1]));
}

/* LAMMPS's bond has a repulsion of its own. */
static void add_fene(expansion *e, const double *v) {
    add_entry(e, "fene", NAMES("k", "r_max"), v);
    if (v[2] == 0) return;
    carom_node *core = add_entry(e, "formula", (const char *const[]){NULL}, NULL);
    put(e, core, "energy", NODE_TEXT,
        carom_arena_print(&e->model->arena, "%.17g*(2*min(r/%.17g, 2^(1/6))^(-6) - 1)^2", v[2], v[3]));
}

static void add_cosine(expansion *e, const double *v) { add_entry(e, "cosine", NAMES("k"), v); }

/* Terms of one multiplicity add up to one, and a constant, which the term of multiplicity 0 takes. */
typedef struct {
    double constant, cosine[HIGHEST_MULTIPLICITY + 2], sine[HIGHEST_MULTIPLICITY + 2];
} series;

static void add_term(series *s, double k, double n, double phase) {
    const int place = n >= 0 && n <= HIGHEST_MULTIPLICITY && n == rint(n) ? (int)n : HIGHEST_MULTIPLICITY + 1;
    s->constant += k;
    s->cosine[place] += k * cos(phase * CAROM_PI / 180);
    s->sine[place] += k * sin(phase * CAROM_PI / 180);
}

static void add_series(expansion *e, const series *s) {
    double constant = s->constant + s->cosine[0];
    for (int n = 1; n <= HIGHEST_MULTIPLICITY + 1; n++) {
        const double k = hypot(s->cosine[n], s->sine[n]);
        if (k > 0)
            add_entry(e, "periodic", NAMES("k", "n", "phase"),
                      VALUES(k, n, atan2(s->sine[n], s->cosine[n]) * 180 / CAROM_PI));
        constant -= k;
    }
    add_entry(e, "periodic", NAMES("k", "n"), VALUES(constant / 2, 0));
}

/* Each three numbers are k, n and the phase. */
static void add_terms(expansion *e, const double *terms, int count) {
    series s = {0};
    for (const double *term = terms; term < terms + 3 * (ptrdiff_t)count; term += 3)
        add_term(&s, term[0], term[1], term[2]);
    add_series(e, &s);
}

static void add_signed(expansion *e, const double *v) { add_terms(e, VALUES(v[0], v[2], v[1] < 0 ? 180 : 0), 1); }
static void add_charmm(expansion *e, const double *v) { add_terms(e, v, 1); }
static void add_fourier(expansion *e, const double *v) { add_terms(e, v + 1, (e->row->count - 1) / 3); }
static void add_opls(expansion *e, const double *v) {
    add_terms(e, VALUES(v[0] / 2, 1, 0, v[1] / 2, 2, 180, v[2] / 2, 3, 0, v[3] / 2, 4, 180), 4);
}

/* The powers of the cosine, as cosines of multiples. */
static void add_powers(expansion *e, const double *v) {
    add_series(e, &(series){.constant = v[0] + v[2] / 2 + 3 * v[4] / 8,
                            .cosine = {0, v[1] + 3 * v[3] / 4, (v[2] + v[4]) / 2, v[3] / 4, v[4] / 8}});
}

static const struct style {
    const char *name; /* with a closing slash, any that begins so */
    void (*add)(expansion *e, const double *values);
    int kind, fewest, most; /* numbers in a row */
} STYLES[] = {{"lj/cut", add_lj, PAIR_COEFFICIENTS, 2, 3},
              {"lj/cut/coul/", add_lj, PAIR_COEFFICIENTS, 2, 3},
              {"morse", add_morse, PAIR_COEFFICIENTS, 3, 4},
              {"harmonic", add_harmonic, BONDS, 2, 2},
              {"fene", add_fene, BONDS, 4, 4},
              {"harmonic", add_harmonic, ANGLES, 2, 2},
              {"cosine", add_cosine, ANGLES, 1, 1},
              {"harmonic", add_signed, DIHEDRALS, 3, 3},
              {"charmm", add_charmm, DIHEDRALS, 4, 4},
              {"opls", add_opls, DIHEDRALS, 4, 4},
              {"fourier", add_fourier, DIHEDRALS, 4, MAX_COEFFICIENTS},
              {"multi/harmonic", add_powers, DIHEDRALS, 5, 5},
              {"harmonic", add_harmonic, IMPROPERS, 2, 2},
              {"cvff", add_signed, IMPROPERS, 3, 3}};

/* LAMMPS adds the suffix of its accelerator to the name that it writes. */
static bool is_style(const char *name, const char *known) {
    const size_t length = strlen(known);
    return strncmp(name, known, length) == 0 &&
           (known[length - 1] == '/' ||
            carom_name_is_among(name + length, NAMES("", "/omp", "/opt", "/kk", "/gpu", "/intel")));
}

static carom_status expand_row(expansion *e, const char *name, carom_error *err) {
    const carom_coefficients *row = e->row;
    carom_spelling known = {.word = ""};
    for (const struct style *style = STYLES; style < STYLES + COUNT_OF(STYLES); style++) {
        if (style->kind != row->kind) continue;
        carom_spelling_offer(&known, style->name);
        if (!is_style(name, style->name)) continue;
        if (row->count < style->fewest || row->count > style->most ||
            (style->add == add_fourier && row->count != 1 + 3 * row->values[0]))
            return node_fail(err, e->entry,
                             "the file gives the %s type %s %d coefficients, which is not what the style %s has; give "
                             "the right `style`",
                             KINDS[row->kind], row->types[0], row->count, name);
        if (style->add == add_charmm && row->values[3] != 0)
            return node_fail(err, e->entry,
                             "the dihedral type %s weighs its own 1-4 pair, which Carom cannot; set that weight to 0, "
                             "and give the pair forces `scale_14`",
                             row->types[0]);
        style->add(e, row->values);
        return e->lacks_memory ? carom_out_of_memory(err) : CAROM_OK;
    }
    if (!*name)
        return node_fail(err, e->entry, "the file does not name its %s style; add `style`, as one of %s",
                         KINDS[row->kind], known.known);
    return node_fail(err, e->entry, "Carom lacks LAMMPS's %s style '%s', and has %s; write that force as a `formula`",
                     KINDS[row->kind], name, known.known);
}

/* Types of one name are one type, whichever files they come from. */
static carom_status check_agrees(const expansion *e, const carom_coefficient_set *earlier, carom_error *err) {
    const carom_coefficients *row = e->row;
    for (size_t k = 0; k < earlier->rows.count; k++) {
        const carom_coefficients *other = &earlier->rows.items[k];
        if (other->kind != row->kind || strcmp(other->types[0], row->types[0]) != 0 ||
            strcmp(other->types[1], row->types[1]) != 0)
            continue;
        bool agrees = other->count == row->count && strcmp(other->style, row->style) == 0;
        for (int c = 0; c < row->count; c++) agrees &= other->values[c] == row->values[c];
        if (!agrees)
            return node_fail(err, e->entry,
                             "two files give the %s type %s different coefficients; number their types apart, or give "
                             "them type labels",
                             KINDS[row->kind], row->types[0]);
    }
    return CAROM_OK;
}

carom_status carom_model_expand_coefficients(carom_model *model, carom_reader *reader, carom_node *entry,
                                             carom_node *list, carom_error *err) {
    coefficient_keys keys = {0};
    TRY(carom_keys_read(reader, entry, &carom_coefficients_section, &keys, err));
    expansion e = {.model = model, .entry = entry, .list = list};
    carom_source named = {0};
    if (keys.file) TRY(carom_model_read_coefficients(model, keys.file, &named, err));
    const carom_source *sources = keys.file ? &named : model->sources;
    for (const carom_source *source = sources; source < sources + (keys.file ? 1 : model->source_count); source++)
        for (size_t k = 0; k < source->coefficients.rows.count; k++) {
            if (source->coefficients.rows.items[k].kind != keys.kind) continue;
            e.row = &source->coefficients.rows.items[k];
            for (const carom_source *earlier = sources; earlier < source; earlier++)
                TRY(check_agrees(&e, &earlier->coefficients, err));
            const bool is_idle = keys.kind != PAIR_COEFFICIENTS && model->topology.of[keys.kind].types.count == 0;
            if (!is_idle) TRY(expand_row(&e, keys.style ? keys.style : e.row->style, err));
        }
    if (e.row) return CAROM_OK;
    return keys.file
               ? node_fail(err, keys.file, "the file has no %s coefficients; name a data file that has",
                           KINDS[keys.kind])
               : node_fail(
                     err, entry,
                     "no source is a data file with %s coefficients; name one as its `file`, or give those forces here",
                     KINDS[keys.kind]);
}
