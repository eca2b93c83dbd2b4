/* The formulas that take the place of grid/runtime/example_equations.h and example_potential.h. */
#include "formula/source.h"
#include "grid/system.h"

#include <stdlib.h>

enum { MAX_PLANES = 2 * MAX_OPERATORS };

typedef struct {
    carom_pde_system *s;
    carom_source_writer writer;
    char *text;
    size_t length;
    unsigned uses;
    carom_term planes[MAX_PLANES];
    int first_plane[DEEPEST_OPERATORS + 2], depth; /* the former of each level */
    bool is_used[MAX_OPERATORS];
} generation;

static carom_status begin(generation *g, carom_error *err) {
    g->writer.tree = g->s->tree;
    g->writer.fuses = true;
    g->writer.stream = open_memstream(&g->text, &g->length);
    return g->writer.stream ? CAROM_OK : carom_out_of_memory(err);
}

/* Puts what kernels know in the place of densities, and of anything else that has replacements. */
static void lower(generation *g, carom_slots replacements[INPUT_GROUPS], int count, const carom_term *terms,
                  carom_term *out) {
    carom_tree *t = g->s->tree;
    carom_term densities[MAX_WAVE_FUNCTIONS];
    for (int k = 0; k < MAX_WAVE_FUNCTIONS; k++) {
        const carom_term real_part = carom_input(t, IN_SLOT, 2 * k),
                         imaginary_part = carom_input(t, IN_SLOT, 2 * k + 1);
        densities[k] =
            carom_sum(t, carom_product(t, real_part, real_part), carom_product(t, imaginary_part, imaginary_part));
    }
    replacements[IN_DENSITY] = (carom_slots){densities, MAX_WAVE_FUNCTIONS};
    carom_substitute(t, replacements, count, terms, out);
    carom_join_factors(t, count, out, out);
    replacements[IN_DENSITY] = (carom_slots){0};
    for (int k = 0; k < count; k++) g->uses |= term_uses(t, out[k]);
}

static carom_status keep_constants(const generation *g, carom_grid_source *source, carom_error *err) {
    carom_pde_system *s = g->s;
    source->constant_count = (int)g->writer.constants.count;
    if (source->constant_count > MAX_GRID_CONSTANTS)
        return node_fail(err, s->node, "the formulas hold over %d values of parameters; write some out as numbers",
                         MAX_GRID_CONSTANTS);
    TRY_TAKE(s->arena, source->constants, source->constant_count + 1, err);
    for (int k = 0; k < source->constant_count; k++) {
        const double size = fabs(source->constants[k] = term_operation(s->tree, g->writer.constants.items[k]).value);
        if (!s->pde->is_double && isfinite(size) && size > 0 && (size < (double)FLT_MIN || size > (double)FLT_MAX))
            return node_fail(err, s->node,
                             "the formulas come to hold the number %g, which `float` cannot; use `precision: double`",
                             source->constants[k]);
    }
    return CAROM_OK;
}

static carom_status finish(generation *g, carom_grid_source *source, carom_error *err) {
    carom_status status =
        fclose(g->writer.stream) == 0 ? carom_tree_check_room(g->s->tree, g->s->node, err) : carom_out_of_memory(err);
    if (status == CAROM_OK) status = keep_constants(g, source, err);
    if (status == CAROM_OK) source->text = carom_arena_print(g->s->arena, "%s", g->text);
    source->uses = g->uses;
    free(g->text);
    carom_source_writer_free(&g->writer);
    return status == CAROM_OK && !source->text ? carom_out_of_memory(err) : status;
}

static void define_state(const generation *g) {
    const carom_pde *pde = g->s->pde;
    fprintf(g->writer.stream, "%s#define DIMENSIONS %d\n#define SLOTS %d\n",
            pde->is_double ? "#define LANES_OF_DOUBLE\n" : "", pde_dimensions(g->s), pde->slots);
}

carom_status carom_grid_source_write_potentials(carom_pde_system *s, const carom_term *frequencies,
                                                carom_grid_source *source, carom_error *err) {
    generation g = {.s = s,
                    .writer = {.inputs = {[IN_SLOT] = "y[%d]", [IN_PLACE] = "place[%d]", [IN_TIME] = "spread(t[%d])"}}};
    carom_term lowered[MAX_WAVE_FUNCTIONS];
    TRY(begin(&g, err));
    define_state(&g);
    fprintf(g.writer.stream, "#define IS_IMAGINARY %d\n#include \"formula/runtime/functions.h\"\n", s->is_imaginary);
    lower(&g, (carom_slots[INPUT_GROUPS]){0}, s->pde->field_count, frequencies, lowered);
    carom_source_write_function(
        &g.writer,
        "potentials(const number *y, const number *place, const scalar *t, const scalar *constants, number *out)",
        s->pde->field_count, lowered);
    source->path = "grid/runtime/split_step.c";
    return finish(&g, source, err);
}

static void add_plane(generation *g, int level, carom_term term) {
    int *end = &g->first_plane[level + 1];
    for (int k = 0; k < *end; k++)
        if (g->planes[k] == term) return;
    if (carom_operator_level(g->s, term) == level) g->planes[(*end)++] = term;
}

static void list_planes(generation *g) {
    const carom_pde_system *s = g->s;
    for (int k = 0; k < s->operator_count; k++)
        if (g->is_used[k] && s->operators[k].level > g->depth) g->depth = s->operators[k].level;
    for (int level = 0; level < g->depth; level++) {
        g->first_plane[level + 1] = g->first_plane[level];
        for (int k = 0; k < s->operator_count; k++) {
            if (g->is_used[k]) add_plane(g, level, s->operators[k].operand);
            if (g->is_used[k] && s->operators[k].coefficient != ONE) add_plane(g, level, s->operators[k].coefficient);
        }
    }
}

/* Gives the planes and then the results, as differences. */
static void expand(generation *g, bool is_at_wall, int count, const carom_term *results, carom_term *out) {
    carom_pde_system *s = g->s;
    const carom_slots planes = {g->planes, g->first_plane[g->depth]};
    carom_term stencils[MAX_OPERATORS] = {0}, open_links[MAX_LINKS * LINK_NUMBERS] = {0};
    for (int k = 0; k < s->operator_count; k++)
        if (g->is_used[k])
            stencils[k] = (is_at_wall ? carom_stencil_at_wall : carom_stencil_in_bulk)(s, &s->operators[k], planes);
    carom_slots replacements[INPUT_GROUPS] = {[IN_OPERATOR] = {stencils, s->operator_count},
                                              [IN_LINK] = {open_links, is_at_wall ? 0 : (int)COUNT_OF(open_links)}};
    lower(g, replacements, planes.count, planes.terms, out);
    lower(g, replacements, count, results, out + planes.count);
}

static void write_levels(generation *g, const char *name, int first_level, int count, const carom_term *terms) {
    FILE *stream = g->writer.stream;
    fprintf(stream, "CAROM_INLINE void CELL_FORMULAS(%s) {\n", name);
    for (int level = first_level; level <= g->depth; level++) {
        const int first = g->first_plane[level];
        fprintf(stream, "if (level == %d) {\n", level);
        carom_source_write_body(&g->writer, level < g->depth ? g->first_plane[level + 1] - first : count,
                                terms + first);
        fputs("}\n", stream);
    }
    fputs("}\n", stream);
}

static void write_cell_formulas(generation *g, const carom_grid_source *source, carom_term *in_bulk,
                                carom_term *at_wall) {
    FILE *stream = g->writer.stream;
    int first = 0, wall_level = 0;
    while (first < source->planes + source->results && in_bulk[first] == at_wall[first]) first++;
    while (wall_level < g->depth && first >= g->first_plane[wall_level + 1]) wall_level++;
    wall_level += first == source->planes + source->results;
    define_state(g);
    fprintf(stream,
            "#define IS_COMPLEX %d\n#define HAS_WALLS %d\n#define PLANES %d\n#define DEPTH %d\n#define "
            "FIRST_WALL_LEVEL %d\n"
            "#define RESULTS %d\n#define SUMS %d\n#define EACH_LEVEL(X)",
            g->s->pde->is_quantum, g->s->model->walls.count > 0, source->planes, g->depth, wall_level, source->results,
            source->sums);
    for (int level = 0; level < g->depth; level++)
        fprintf(stream, " X(%d, %d, %d)", level, g->first_plane[level],
                g->first_plane[level + 1] - g->first_plane[level]);
    fputs("\n#include \"grid/runtime/cell.h\"\n", stream);
    write_levels(g, "in_bulk", 0, source->results, in_bulk);
    write_levels(g, "at_wall", wall_level, source->results, at_wall);
}

carom_status carom_grid_source_write(carom_pde_system *s, int count, const carom_term *results,
                                     const carom_term *at_walls, carom_grid_source *source, carom_error *err) {
    TRY(carom_tree_check_room(s->tree, s->node, err));
    generation g = {.s = s,
                    .writer = {.inputs = {[IN_SLOT] = "c->y[%d]",
                                          [IN_PLACE] = "place(c, %d)",
                                          [IN_TIME] = "spread(c->t[%d])",
                                          [IN_STEP] = "spread(c->h)",
                                          [IN_NEAR] = "near(c, %d)",
                                          [IN_LINK] = "c->links[%d]",
                                          [UNIFORM_DRAWS] = "uniform_in(c, %d)",
                                          [NORMAL_DRAWS] = "normal_in(c, %d)"}}};
    carom_operators_list(s, count, at_walls, g.is_used);
    list_planes(&g);
    source->results = count;
    source->depth = g.depth;
    source->planes = g.first_plane[g.depth];
    carom_term *in_bulk, *at_wall;
    TRY_TAKE(s->arena, in_bulk, source->planes + count, err);
    TRY_TAKE(s->arena, at_wall, source->planes + count, err);
    expand(&g, false, count, results, in_bulk);
    carom_pass_begin(s->tree);
    for (int k = 0; k < source->planes + count; k++) carom_pass_add(s->tree, in_bulk[k], USES_INPUTS);
    source->operations = (int)s->tree->order.count;
    if (s->model->walls.count > 0) expand(&g, true, count, at_walls, at_wall);
    TRY(begin(&g, err));
    write_cell_formulas(&g, source, in_bulk, s->model->walls.count > 0 ? at_wall : in_bulk);
    return finish(&g, source, err);
}
