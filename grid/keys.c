/* The keys of `grid`, and the choice of its method. */
#include "grid/system.h"

const char *const carom_grid_methods[] = {"euler", "rk3", "rk4", "verlet", NULL};
static const char *const PRECISIONS[] = {"float", "double", NULL};

const carom_key carom_grid_key = {.name = "grid", .kind = KEY_MAP, .doc = "See [grid](#grid). It takes no particles."};

typedef struct {
    carom_node *cells, *spacing, *fields, *define, *observe;
    int method, precision;
    double dt, tolerance;
} grid_keys;

static const carom_key GRID_KEYS[] = {
    {KEY(grid_keys, cells, KEY_LIST), .form = "vector of whole numbers", .group = 1, .required = true,
     .doc = "Along each axis. They must be cubes."},
    {KEY(grid_keys, spacing, KEY_OTHER), .form = "number", .range = POSITIVE, .group = 1, .required = true,
     .doc = "The side of a cell. Each side of the box must be a whole number of them."},
    {KEY(grid_keys, fields, KEY_MAP), .required = true, .doc = "From each name to a [field](#field)."},
    {KEY(grid_keys, define, KEY_MAP), .doc = "From a name to a formula, which the others may use."},
    {KEY(grid_keys, observe, KEY_MAP), .doc = "The same, and the integral of each is a thermo column."},
    {KEY(grid_keys, method, KEY_CHOICE), .choices = carom_grid_methods,
     .doc = "See [methods](grid.md#methods-and-the-step). Default: `rk3` for rates, and `verlet` for waves, or `rk4` "
            "where that cannot run them."},
    {KEY(grid_keys, dt, KEY_NUMBER), .range = POSITIVE, .group = 2,
     .doc = "The step. Without it Carom finds one as it goes, and a stage has a `time` but no `steps`."},
    {KEY(grid_keys, tolerance, KEY_NUMBER), .range = POSITIVE, .group = 2,
     .doc = "For a step that is found: its relative error. Default: 1e-5, or 1e-7 in `double`."},
    {KEY(grid_keys, precision, KEY_CHOICE), .choices = PRECISIONS, .fallback = "float",
     .doc = "Of the fields and the arithmetic."},
};
static const carom_hint GRID_HINTS[] = {
    {"parameters", "put them at the top level, or use `define`"},
    {"walls", "put them at the top level"},
    {"boundary", "make the box's `periodic` false, and give `walls` their `fields`"},
    {0}};
const carom_section carom_grid_section = {
    .title = "grid",
    .noun = "'grid'",
    .doc = "Field equations: see [the guide](grid.md). A stage may set the equations, the method and the step.",
    KEYS(GRID_KEYS),
    .hints = GRID_HINTS};

typedef struct {
    carom_node *rate, *acceleration, *next, *schrodinger, *initial, *initial_rate, *phase;
    double norm;
} field_keys;

#define EQUATION(member, kind) KEY(field_keys, member, kind), .group = 1, .required = true
#define INITIAL_FORM "formula of place, or an [array](files.md#arrays)"
#define NORM_KEY(type)                                                                           \
    KEY(type, norm, KEY_NUMBER), .range = POSITIVE,                                              \
        .doc = "At which imaginary time holds the integral of its density. It may stand in the " \
               "field or in its `schrodinger`. Default: 1."

static const carom_key FIELD_KEYS[] = {
    {EQUATION(rate, KEY_OTHER), .form = "formula",
     .doc = "Its derivative in time. Like the next two, it may use the fields, the place, `t`, `t_stage` and "
            "[operators](grid.md#operators). A field that only holds data has a rate of 0."},
    {EQUATION(acceleration, KEY_OTHER), .form = "formula", .doc = "Its second derivative. Its first is `NAME.rate`."},
    {EQUATION(next, KEY_OTHER), .form = "formula",
     .doc = "Its value after the next step of an automaton, which lasts 1."},
    {EQUATION(schrodinger, KEY_MAP), .doc = "It is a [wave function](#schrodinger)."},
    {KEY(field_keys, initial, KEY_OTHER), .form = INITIAL_FORM, .required = true,
     .doc = "Its value at the start, which may use other initial values, `random()` and `normal()`."},
    {KEY(field_keys, initial_rate, KEY_OTHER), .form = INITIAL_FORM, .only = 1U << FIELD_OF_ACCELERATION,
     .doc = "Default: 0."},
    {KEY(field_keys, phase, KEY_OTHER), .form = INITIAL_FORM, .only = 1U << FIELD_OF_SCHRODINGER,
     .doc = "In radians. It starts as `initial` times exp(i phase). Default: 0."},
    {NORM_KEY(field_keys), .only = 1U << FIELD_OF_SCHRODINGER},
};
static const char *const KINDS[] = {"rate", "acceleration", "next", "schrodinger", NULL};
const carom_section carom_field_section = {.title = "field", .noun = "a field", KEYS(FIELD_KEYS), .variants = KINDS};

typedef struct {
    double mass, hbar, rotation, norm;
    carom_node *potential;
    bool imaginary_time;
} schrodinger_keys;

static const carom_key SCHRODINGER_KEYS[] = {
    {KEY(schrodinger_keys, mass, KEY_NUMBER), .range = POSITIVE, .required = true, .doc = "Of the particle."},
    {KEY(schrodinger_keys, hbar, KEY_NUMBER), .range = POSITIVE, .required = true,
     .doc = "The reduced Planck constant in the scene's units; often 1."},
    {KEY(schrodinger_keys, potential, KEY_OTHER), .form = "formula", .fallback = "0",
     .doc = "An energy, which may use the place, the time and `abs2(NAME)`, the density of any wave function."},
    {KEY(schrodinger_keys, rotation, KEY_NUMBER),
     .doc = "The angular velocity of the frame, about z through the middle of the box. Default: none."},
    {KEY(schrodinger_keys, imaginary_time, KEY_BOOLEAN), .fallback = "false", .doc = "It relaxes to its ground state."},
    {NORM_KEY(schrodinger_keys)},
};
const carom_section carom_schrodinger_section = {
    .title = "schrodinger",
    .noun = "'schrodinger'",
    .doc = "The [Schrödinger or Gross-Pitaevskii equation](grid.md#wave-functions), in a periodic box.",
    KEYS(SCHRODINGER_KEYS)};

bool carom_pde_is_initial_key(const char *path) {
    static const char *const OF_GRID[] = {"cells", "spacing", "precision", "observe", NULL};
    static const char *const OF_FIELD[] = {"initial", "initial_rate", "phase", NULL};
    const bool is_of_field = strncmp(path, "fields", strlen("fields")) == 0;
    for (int k = 0; k < 2 && is_of_field; k++) {
        if (!strchr(path, '.')) return true;
        path = strchr(path, '.') + 1;
    }
    char key[16];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(path, "."), path);
    return carom_name_is_among(key, is_of_field ? OF_FIELD : OF_GRID);
}

static carom_status read_field(carom_reader *reader, carom_node *node, field_keys *keys, carom_equation_kind *kind,
                               carom_error *err) {
    for (int k = 0; node->kind == NODE_MAP && k < node->count; k++)
        if (strchr(node->items[k]->key, ')'))
            return key_fail(err, node->items[k], "a comma makes a key of '%.40s'; put the formula in quotes",
                            node->items[k]->key);
    *keys = (field_keys){0};
    TRY(carom_keys_read(reader, node, &carom_field_section, keys, err));
    *kind = keys->rate           ? FIELD_OF_RATE
            : keys->acceleration ? FIELD_OF_ACCELERATION
            : keys->next         ? FIELD_OF_AUTOMATON
                                 : FIELD_OF_SCHRODINGER;
    return CAROM_OK;
}

/* A wave function shows four quantities, and any other field its slots. */
static carom_status declare_field(carom_model *model, carom_pde *pde, const carom_node *node, carom_equation_kind kind,
                                  carom_error *err) {
    static const char *const ENDINGS[][5] = {{""}, {"", ".rate"}, {""}, {".density", ".phase", ".real", ".imag"}};
    const carom_pde_field *first = pde->fields;
    if (pde->field_count > 0 && kind != first->kind &&
        (kind >= FIELD_OF_AUTOMATON || first->kind >= FIELD_OF_AUTOMATON))
        return key_fail(err, node, "'%s' has `%s`, and '%s' has `%s`; only rates and accelerations can share a grid",
                        node->key, KINDS[kind], first->name, KINDS[first->kind]);
    for (const char *const *ending = ENDINGS[kind]; *ending; ending++) {
        if (model->field_count == MAX_SCALARS)
            return key_fail(err, node,
                            "a grid holds %d fields, among which a wave counts twice and a wave function four "
                            "times; use fewer",
                            MAX_SCALARS);
        const char *name = model->scalar_names[model->field_count] =
            carom_arena_print(&model->arena, "%s%s", node->key, *ending);
        if (!name) return carom_out_of_memory(err);
        model->fields[model->field_count++] =
            (carom_grid_field){.name = name, .components = 1, .is_double = pde->is_double};
    }
    model->grid.scalars = model->field_count;
    pde->fields[pde->field_count++] = (carom_pde_field){.name = node->key, .kind = kind, .slot = pde->slots};
    pde->slots += kind == FIELD_OF_ACCELERATION || kind == FIELD_OF_SCHRODINGER ? 2 : 1;
    pde->is_quantum = kind == FIELD_OF_SCHRODINGER;
    return CAROM_OK;
}

static carom_status check_size(const carom_model *model, const carom_pde *pde, const carom_node *at, carom_error *err) {
    const double cells = (double)grid_cells(&model->grid), most = pde->is_quantum ? INT32_MAX : UINT32_MAX;
    if (cells > most) return node_fail(err, at, "that is %.3g cells; use at most %.3g", cells, most);
    if (!pde->is_quantum || model->walls.count == 0) return CAROM_OK;
    return node_fail(
        err, pde->node,
        "a wave function needs a periodic box without walls; remove those, and hold it with its `potential`");
}

carom_status carom_pde_read_scene(carom_model *model, carom_reader *reader, carom_error *err) {
    carom_pde *pde = carom_part_add(&model->arena, &model->settings, &carom_grid_engine, sizeof *pde);
    if (!pde) return carom_out_of_memory(err);
    carom_node *node = carom_node_get(model->root, carom_grid_key.name);
    grid_keys keys = {0};
    reader->allows_line = true;
    TRY(carom_model_read_space(model, reader, node, err));
    TRY(carom_keys_read(reader, node, &carom_grid_section, &keys, err));
    TRY(carom_model_read_cells(model, reader, keys.cells, keys.spacing, err));
    *pde = (carom_pde){.node = node, .observe = keys.observe, .is_double = keys.precision == 1};
    if (keys.fields->count == 0)
        return node_fail(err, keys.fields,
                         "the grid has no field; add one, such as `u: {initial: x, rate: laplacian(u)}`");
    TRY_TAKE(&model->arena, model->fields, MAX_SCALARS, err);
    for (int k = 0; k < keys.fields->count; k++) {
        field_keys field;
        carom_equation_kind kind;
        TRY(read_field(reader, keys.fields->items[k], &field, &kind, err));
        TRY(declare_field(model, pde, keys.fields->items[k], kind, err));
    }
    TRY(check_size(model, pde, keys.cells ? keys.cells : keys.spacing, err));
    return carom_pde_read_initial(pde, model, reader, err);
}

static carom_status read_wave_function(carom_pde_system *s, carom_reader *reader, int index, field_keys field,
                                       carom_error *err) {
    schrodinger_keys keys = {0};
    TRY(carom_keys_read(reader, field.schrodinger, &carom_schrodinger_section, &keys, err));
    if (keys.norm > 0 && field.norm > 0)
        return key_fail(err, carom_node_get(field.schrodinger, "norm"), "the field gives 'norm' too; remove one");
    if (keys.rotation != 0 && pde_dimensions(s) == 1)
        return key_fail(err, carom_node_get(field.schrodinger, "rotation"), "a line cannot turn; remove 'rotation'");
    if (index > 0 && keys.imaginary_time != s->is_imaginary)
        return node_fail(err, field.schrodinger, "wave functions share their time; give all the same `imaginary_time`");
    s->is_imaginary = keys.imaginary_time;
    s->waves[index] = (carom_wave_function){.mass = keys.mass,
                                            .hbar = keys.hbar,
                                            .rotation = keys.rotation,
                                            .norm = keys.norm + field.norm > 0 ? keys.norm + field.norm : 1};
    return CAROM_OK;
}

static carom_status read_fields(carom_pde_system *s, carom_reader *reader, carom_node *fields, carom_error *err) {
    for (int k = 0; k < s->pde->field_count; k++) {
        field_keys keys;
        carom_equation_kind kind;
        TRY(read_field(reader, fields->items[k], &keys, &kind, err));
        if (kind != s->pde->fields[k].kind)
            return key_fail(err, fields->items[k], "a stage cannot change the kind of a field; keep its `%s`",
                            KINDS[s->pde->fields[k].kind]);
        if (keys.schrodinger) TRY(read_wave_function(s, reader, k, keys, err));
    }
    return CAROM_OK;
}

static carom_status refuse_key(const carom_pde_system *s, const char *key, const char *reason, carom_error *err) {
    const carom_node *node = carom_node_get(s->node, key);
    return node ? key_fail(err, node, "%s; remove '%s'", reason, key) : CAROM_OK;
}

static carom_status choose_method(carom_pde_system *s, int asked, carom_error *err) {
    const carom_node *at = carom_node_get(s->node, "method");
    bool has_waves = false;
    for (int k = 0; k < s->pde->field_count; k++) has_waves |= s->pde->fields[k].kind == FIELD_OF_ACCELERATION;
    if (s->pde->is_quantum) {
        s->method = BY_SPLIT_STEPS;
        return refuse_key(s, "method", "a wave function takes split steps", err);
    }
    if (s->pde->fields->kind == FIELD_OF_AUTOMATON) {
        s->method = BY_NEXT;
        s->dt = 1;
        for (const char *const *key = (const char *const[]){"method", "dt", "tolerance", NULL}; *key; key++)
            TRY(refuse_key(s, *key, "each step of an automaton is exact, and lasts 1", err));
        return CAROM_OK;
    }
    const bool suits_verlet = carom_pde_suits_verlet(s);
    s->method = at ? (carom_grid_method)asked : suits_verlet ? BY_VERLET : has_waves ? BY_RK4 : BY_RK3;
    if (s->method == BY_VERLET && !suits_verlet)
        return node_fail(err, at,
                         "`verlet` is for accelerations alone, each of which uses no rate but its own, and that "
                         "outside operators; use `rk4`");
    if (s->method == BY_EULER && has_waves) return node_fail(err, at, "`euler` makes every wave grow; remove 'method'");
    return s->method == BY_VERLET
               ? refuse_key(s, "tolerance", "the step of `verlet` follows from the speed of the waves", err)
               : CAROM_OK;
}

carom_status carom_pde_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                                  carom_error *err) {
    carom_pde_system *s = carom_part_add(&model->arena, &stage->settings, &carom_grid_engine, sizeof *s);
    if (!s) return carom_out_of_memory(err);
    carom_node *node = carom_node_get(scene, carom_grid_key.name);
    grid_keys keys = {.tolerance = pde_of(model)->is_double ? 1e-7 : 1e-5};
    TRY(carom_keys_read(reader, node, &carom_grid_section, &keys, err));
    *s = (carom_pde_system){.pde = pde_of(model),
                            .model = model,
                            .node = node,
                            .arena = &model->arena,
                            .dt = keys.dt,
                            .tolerance = keys.tolerance};
    const double finest = s->pde->is_double ? 1e-14 : 1e-6;
    if (s->tolerance < finest || s->tolerance > 0.1)
        return node_fail(err, carom_node_get(node, "tolerance"), "the tolerance is %g; give one from %g to 0.1%s",
                         s->tolerance, finest, s->pde->is_double ? "" : ", or use `precision: double`");
    TRY(read_fields(s, reader, keys.fields, err));
    TRY(carom_pde_read_equations(s, reader, scene, err));
    TRY(choose_method(s, keys.method, err));
    if (s->dt == 0 && stage->steps > 0)
        return key_fail(err, carom_node_get(stage->node, "steps"),
                        "without `grid.dt` the steps have no one length; give the stage a `time`, or the grid a `dt`");
    stage->has_steps = s->dt > 0;
    stage->dt = s->dt;
    stage->reconfigures = stage != model->stages;
    return carom_pde_write_kernels(s, err);
}

carom_status carom_pde_check_stages(const carom_model *model, carom_error *err) {
    const carom_node *fields = carom_node_get(pde_of(model)->node, "fields");
    bool is_imaginary = model_was_changed(model);
    for (int k = 0; k < model->stage_count; k++) is_imaginary |= pde_system_of(&model->stages[k])->is_imaginary;
    for (int k = 0; k < 2 * fields->count && !is_imaginary; k++) {
        const carom_node *field = fields->items[k / 2];
        const carom_node *norm = carom_node_get(k % 2 ? carom_node_get(field, "schrodinger") : field, "norm");
        if (norm) return key_fail(err, norm, "'norm' is for `imaginary_time`; remove it, and scale `initial`");
    }
    return CAROM_OK;
}
