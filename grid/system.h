/* grid/system.h: the fields of a grid and their equations, as a scene gives them and as kernels take them. */
#pragma once

#include "formula/kernel.h"
#include "formula/rewrite.h"
#include "grid/runtime/job.h"
#include "model/model.h"
#include "model/yaml/symbols.h"

extern const carom_engine carom_grid_engine;
extern const carom_key carom_grid_key;
extern const carom_section carom_grid_section, carom_field_section, carom_schrodinger_section;

typedef enum { FIELD_OF_RATE, FIELD_OF_ACCELERATION, FIELD_OF_AUTOMATON, FIELD_OF_SCHRODINGER } carom_equation_kind;
/* A scene names the first four. The others follow from its fields. */
typedef enum { BY_EULER, BY_RK3, BY_RK4, BY_VERLET, BY_NEXT, BY_SPLIT_STEPS } carom_grid_method;
extern const char *const carom_grid_methods[];

/* The groups of a tree's inputs. Kernels know those before IN_OPERATOR, and the others are replaced by them. */
enum {
    IN_SLOT,
    IN_PLACE,
    IN_TIME, /* t, and t_stage */
    IN_STEP,
    IN_NEAR,
    IN_LINK,
    IN_OPERATOR,
    IN_DENSITY,       /* of a wave function */
    IN_WAVE_FUNCTION, /* which only abs2 takes */
    IN_ARRAY,         /* of initial values */
};

typedef struct {
    const char *name;
    carom_equation_kind kind;
    int slot; /* the first; a wave and a wave function have two */
} carom_pde_field;

/* What no stage changes. */
typedef struct {
    const carom_node *node, *observe;
    carom_pde_field fields[MAX_SLOTS];
    int field_count, slots;
    bool is_double, is_quantum;
    carom_tree *initial_tree;
    carom_term initial[MAX_SLOTS];
    carom_tensor arrays[MAX_SLOTS];
    int array_count;
} carom_pde;

typedef enum { OPERATOR_DERIVATIVE, OPERATOR_DIFFUSION, OPERATOR_AROUND } carom_operator_kind;
enum { EVERY_AXIS = -1, DEEPEST_OPERATORS = 4, MAX_OPERATORS = 200, MAX_WALLS_WITH_CONDITIONS = 64 };

typedef struct {
    carom_operator_kind kind;
    int axis;
    carom_term operand, coefficient;
    int level;         /* of its result; what uses no operator has 0 */
    int divergence_of; /* the field whose flux its operand is, or -1 */
} carom_operator;

/* What a wall does to one field, or to a name that the scene defines. */
typedef struct {
    const carom_node *node;
    carom_term subject, value;
    bool is_flux;
} carom_condition;

typedef struct {
    int wall;
    bool is_face;
    const carom_node *absorb; /* or NULL */
    carom_condition *conditions;
    int count;
} carom_grid_wall;

/* The formulas of one kernel, as source. */
typedef struct {
    const char *path, *text;
    double *constants;
    int constant_count;
    int results, sums, planes, depth, operations;
    unsigned uses; /* the groups of inputs */
} carom_grid_source;

enum { WAVE_SUMS = 3 };

typedef struct {
    double mass, hbar, rotation, norm;
} carom_wave_function;

/* Where the review of a stage has a bound on how fast one slot answers to another: see grid/stiffness.c. */
typedef struct {
    int of, to;
    bool is_local;
} carom_coupling;

/* One stage's. */
typedef struct {
    const carom_pde *pde;
    const carom_model *model;
    const carom_node *node;
    carom_arena *arena;
    carom_symbols *symbols;
    carom_tree *tree;
    carom_operators grammar;
    carom_term per_spacing;
    carom_operator *operators;
    int operator_count;
    carom_grid_wall *walls; /* those with conditions */
    int wall_count;
    carom_term equations[MAX_SLOTS]; /* of each field: its rate, acceleration, next value or potential */
    carom_term sources[MAX_SLOTS];   /* what walls add to those */
    carom_wave_function waves[MAX_WAVE_FUNCTIONS];
    bool is_imaginary, is_timed;

    carom_grid_method method;
    double dt, tolerance; /* the first is 0 if the step is to be found */
    carom_coupling *couplings;
    int coupling_count;
    int stiffness_results; /* of the review; the sizes of the slots and of their rates follow */
    bool stiffness_varies;
    /* The columns are the sums of `observing`, and then its largest values. `reviewing` serves the choice of the step.
     */
    carom_grid_source stepping, observing, reviewing;
} carom_pde_system;

/* keys.c */
carom_status carom_pde_read_scene(carom_model *model, carom_reader *reader, carom_error *err);
carom_status carom_pde_read_stage(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                                  carom_error *err);
bool carom_pde_is_initial_key(const char *path);
carom_status carom_pde_check_stages(const carom_model *model, carom_error *err);

/* initial.c */
carom_status carom_pde_read_initial(carom_pde *pde, carom_model *model, carom_reader *reader, carom_error *err);
/* Of some cells that the rank holds, slot by slot within each. Solid cells get 0. `kinds` may be NULL. */
carom_status carom_pde_initial_values(const carom_model *model, const uint8_t *kinds, size_t first, size_t count,
                                      int threads, double *values, carom_error *err);

/* equations.c */
carom_status carom_pde_offer_places(carom_symbols *symbols, int dimensions, carom_error *err);
carom_status carom_pde_read_equations(carom_pde_system *s, carom_reader *reader, const carom_node *scene,
                                      carom_error *err);
carom_status carom_pde_read_formula(carom_pde_system *s, const carom_node *node, carom_term *term, carom_error *err);
bool carom_pde_suits_verlet(carom_pde_system *s);
/* Once the method is known. */
carom_status carom_pde_write_kernels(carom_pde_system *s, carom_error *err);

/* operators.c */
extern const char *const carom_operator_names[];
carom_status carom_operator_apply(void *system, int name, int count, const carom_term *arguments, carom_term *term,
                                  carom_error *err);
int carom_operator_level(carom_pde_system *s, carom_term term);
/* Marks those that some terms use at any depth, and leaves all that those read in the tree's order. */
void carom_operators_list(carom_pde_system *s, int count, const carom_term *terms, bool used[MAX_OPERATORS]);
/* Whether it has ddx, ddy or ddz outside any other operator. */
bool carom_term_has_derivative(carom_pde_system *s, carom_term term);
/* A bit for each slot that a term reads, through operators too. */
unsigned carom_slots_read(carom_pde_system *s, carom_term term);
void carom_operators_find_divergences(carom_pde_system *s);

/* stencils.c. `planes` lists the terms whose values the neighbours hold. */
carom_term carom_stencil_in_bulk(carom_pde_system *s, const carom_operator *op, carom_slots planes);
carom_term carom_stencil_at_wall(carom_pde_system *s, const carom_operator *op, carom_slots planes);

/* conditions.c */
carom_status carom_pde_read_walls(carom_pde_system *s, carom_reader *reader, const carom_node *named, carom_error *err);
/* 1 if a link ends at that wall, and else 0. */
carom_term carom_link_meets(carom_pde_system *s, int link, const carom_grid_wall *wall);
/* What a wall holds a formula at where the link meets it, or NO_TERM. */
carom_term carom_wall_value_of(carom_pde_system *s, const carom_grid_wall *wall, int link, carom_term term);
/* A bit for each slot that it holds. */
unsigned carom_wall_slots(const carom_pde_system *s, const carom_grid_wall *wall);
/* Those of the waves that it takes up. */
unsigned carom_wall_absorbed_slots(const carom_pde_system *s, const carom_grid_wall *wall);

/* stiffness.c */
/* Lists the terms of the review. Each is to be made largest. */
carom_status carom_stiffness_terms(carom_pde_system *s, carom_terms *terms, carom_error *err);
/* From the values of those. For a step that is found: the longest that is stable, and for Verlet's method, accurate. */
double carom_stiffness_longest_step(const carom_pde_system *s, const double *review);
/* For a step that is given: one that is stable if that is certainly not, and else 0. */
double carom_stiffness_refuses(const carom_pde_system *s, const double *review);

/* source.c */
/* `at_walls` are the same results in a cell at a wall. The first `sums` of them are summed by a measurement. */
carom_status carom_grid_source_write(carom_pde_system *s, int count, const carom_term *results,
                                     const carom_term *at_walls, carom_grid_source *source, carom_error *err);
carom_status carom_grid_source_write_potentials(carom_pde_system *s, const carom_term *frequencies,
                                                carom_grid_source *source, carom_error *err);

static inline carom_pde *pde_of(const carom_model *model) { return part_of(model->settings, &carom_grid_engine); }
static inline carom_pde_system *pde_system_of(const carom_stage *stage) {
    return part_of(stage->settings, &carom_grid_engine);
}
static inline int pde_observables(const carom_pde *pde) { return pde->observe ? pde->observe->count : 0; }
static inline size_t pde_number_bytes(const carom_pde *pde) { return pde->is_double ? sizeof(double) : sizeof(float); }
static inline int pde_dimensions(const carom_pde_system *s) { return s->model->box.dimensions; }

/* Its step is found by an estimate of the error of each. */
static inline bool pde_is_checked(const carom_pde_system *s) { return s->dt == 0 && s->method < BY_VERLET; }

static inline int pde_stages(const carom_pde_system *s) {
    return s->method == BY_RK3 ? 3 : s->method == BY_RK4 ? 4 : 1 + pde_is_checked(s);
}

static inline void pde_list_term(carom_pde_system *s, carom_terms *terms, carom_term term) {
    s->tree->is_full |= !APPEND(*terms, term);
}

static inline carom_term link_input(const carom_pde_system *s, int link, int number) {
    return carom_input(s->tree, IN_LINK, link * LINK_NUMBERS + number);
}

static inline bool term_uses_group(const carom_tree *tree, carom_term term, int group) {
    return term_uses(tree, term) >> group & 1;
}

static inline bool pde_holds_data(const carom_pde_system *s, int field) {
    return s->pde->fields[field].kind == FIELD_OF_RATE && !term_varies(s->tree, s->equations[field]) &&
           term_operation(s->tree, s->equations[field]).value == 0;
}
