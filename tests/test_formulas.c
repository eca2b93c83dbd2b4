/* Formulas: the grammar, derivatives, and compiled kernels against the interpreter. */
#include "core/random.h"
#include "ensemble/system.h"
#include "formula/parser.h"
#include "grid/kinetic_passes.h"
#include "grid/tiling.h"
#include "integrators/keys/stage.h"
#include "tests/draws.h"
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

static carom_status find_name(void *tree, const char *name, carom_term *term, carom_error *err) {
    if (strcmp(name, "x") != 0) return carom_fail(err, CAROM_BAD_INPUT, "unknown name %s", name);
    *term = carom_input(tree, 0, 0);
    return CAROM_OK;
}

static void locate(__attribute__((unused)) void *tree, __attribute__((unused)) carom_error *err) {}

static carom_status parse(carom_tree *tree, const char *text, carom_term *term) {
    const carom_parser parser = {.tree = tree, .find_name = find_name, .locate = locate, .context = tree};
    return carom_parse(&parser, text, term, &failure);
}

typedef enum { AS_PARSED, WITH_POWERS_EXPANDED, DIFFERENTIATED } form;

static double value_of(const char *text, form how, double x) {
    carom_tree tree = {0};
    carom_term term;
    CHECK_OK(parse(&tree, text, &term));
    if (how == WITH_POWERS_EXPANDED) carom_expand_powers(&tree, 1, &term, &term);
    if (how == DIFFERENTIATED) term = term_derivative(&tree, term, carom_input(&tree, 0, 0));
    double values[term + 1];
    carom_tree_evaluate(&tree, (size_t)term + 1, (const double *[INPUT_GROUPS]){&x}, values);
    carom_tree_destroy(&tree);
    return values[term];
}

TEST(operators_bind_as_in_mathematics) {
    static const struct {
        const char *text;
        double at_three;
    } CASES[] = {{"-x^2", -9},
                 {"2^x^2", 512},
                 {"2^-x", 0.125},
                 {"12/x/2", 2},
                 {"1 - x - 1", -3},
                 {"1 + 2*x < 8", 1},
                 {"x > 4 || x >= 3 && x != 3", 0},
                 {"x < 1 ? 1 : x < 4 ? 2 : 3", 2},
                 {"(x < 4) < 2", 1},
                 {"mod(-x, 2)", 1},
                 {"sign(-x) + sign(0)", -1},
                 {"max(1, x, 2) - min(x)", 0},
                 {"round(x - .5) + 1E1", 13}};
    for (size_t k = 0; k < COUNT_OF(CASES); k++)
        CHECK_NEAR(value_of(CASES[k].text, AS_PARSED, 3), CASES[k].at_three, 0);
}

TEST(a_bad_formula_is_refused_with_a_remedy) {
    static const char *const CASES[][2] = {{"0 < x < 1", "a < b && b < c"},
                                           {"x**2", "with '^'"},
                                           {"1,5", "with a point"},
                                           {"(x", "do not match"},
                                           {"x = 1", "'=='"},
                                           {"sinn(x)", "'sin'"},
                                           {"atan2(x)", "two arguments"},
                                           {"0x10", "cannot read"},
                                           {"x; exit(1)", "cannot read"},
                                           {"", "its end"},
                                           {"x % 2", "mod(a, b)"},
                                           {"x > 1 or x < 0", "||"},
                                           {"2x", "'*'"},
                                           {"if(x, 1, 0)", "c ? a : b"}};
    carom_tree tree = {0};
    carom_term term;
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        assert_int_equal(parse(&tree, CASES[k][0], &term), CAROM_BAD_INPUT);
        assert_non_null(strstr(failure.message, CASES[k][1]));
    }
    char deep[DEEPEST_NESTING + 2] = "";
    memset(deep, '-', DEEPEST_NESTING);
    deep[DEEPEST_NESTING] = 'x';
    CHECK_OK(parse(&tree, deep + 1, &term));
    assert_int_equal(parse(&tree, deep, &term), CAROM_BAD_INPUT);
    carom_tree_destroy(&tree);
}

#define FUNCTION_ROW(name) {#name, name},
static const struct {
    const char *name;
    double (*of)(double);
} FUNCTIONS[] = {CAROM_FUNCTIONS(FUNCTION_ROW){"abs", fabs}, {"ln", log}};

/* Prints a random formula, and returns its value as C finds it: not a number if any part is not a modest one. */
static double print_formula(FILE *text, int depth, double x) {
    const int kind = depth == 0 ? -1 : (int)between(0, 10);
    if (kind < 0) {
        const double number = round(between(1, 12)) / 4;
        const bool is_x = between(0, 1) < 0.6;
        fprintf(text, is_x ? "x" : "%g", number);
        return is_x ? x : number;
    }
    const size_t known = COUNT_OF(FUNCTIONS), function = (size_t)between(0, (double)known);
    fprintf(text, "%s(", kind > 6 ? FUNCTIONS[function].name : kind == 6 ? "min" : kind == 5 ? "atan2" : "");
    const double a = print_formula(text, depth - 1, x);
    if (kind <= 6) fputc("+-*/^,,"[kind], text);
    const double b = kind <= 6 ? print_formula(text, (int)between(0, depth), x) : 0;
    fputc(')', text);
    const double results[] = {a + b,     a - b,       a * b,      a / b,
                              pow(a, b), atan2(a, b), fmin(a, b), FUNCTIONS[function].of(a)};
    const double result = results[kind <= 6 ? kind : 7];
    return isnan(a + b) || fabs(result) > 100 || fabs(result) < 0.01 ? (double)NAN : result;
}

static double draw_formula(int seed, double x, char text[1024]) {
    seed_draws(seed);
    FILE *stream = fmemopen(text, 1024, "w");
    const double value = print_formula(stream, 1 + seed % 4, x);
    fclose(stream);
    return value;
}

/* A formula that is not smooth at the point, as its differences show, has no derivative to check. */
TEST(random_formulas_have_the_values_of_c_and_the_slopes_of_its_differences) {
    const double x = 0.6180339, h = 1e-5;
    int checked = 0;
    for (int seed = 0; seed < 20000; seed++) {
        char text[1024];
        double f[5];
        for (int k = 0; k < 5; k++) f[k] = draw_formula(seed, x + (k - 2) * h, text);
        if (isnan(f[2])) continue;
        CHECK_NEAR(value_of(text, AS_PARSED, x), f[2], 0);
        const double near = (f[3] - f[1]) / (2 * h), far = (f[4] - f[0]) / (4 * h), size = 1 + fabs(near);
        if (!(fabs(near - far) < 1e-6 * size && fabs(f[3] - 2 * f[2] + f[1]) < 1e-3 * h * size)) continue;
        CHECK_NEAR(value_of(text, WITH_POWERS_EXPANDED, x), f[2], 1e-11 * size);
        CHECK_NEAR(value_of(text, DIFFERENTIATED, x), near, 1e-5 * size);
        checked++;
    }
    assert_true(checked > 10000);
}

TEST(equal_parts_are_one_term) {
    carom_tree tree = {0};
    carom_term term;
    CHECK_OK(parse(&tree, "exp(2*x)/(1 + exp((1 + 1)*x))", &term));
    int exponentials = 0;
    for (size_t k = 0; k < tree.terms.count; k++) exponentials += tree.terms.items[k].op == OP_exp;
    assert_int_equal(exponentials, 1);
    carom_tree_destroy(&tree);
}

static const char *const PRECISIONS[] = {"double", "float"};

/* The vector functions and CUDA's are good to four units in the last place, and erfc to five. */
TEST(every_function_compiles_to_what_the_interpreter_gives) {
    static const char *const OTHERS[] = {
        "x^x",         "x^-2.5",    "atan2(x,-1)",  "mod(-5,x)",          "sign(-x)",
        "max(x,1,-x)", "x<1&&x>=1", "x==1||x!=0.5", "x<=0.75?acosh(2):0", "acosh(1+x)"};
    char texts[COUNT_OF(FUNCTIONS) + COUNT_OF(OTHERS)][32], observed[2048] = "";
    size_t count = 0;
    for (size_t k = 0; k < COUNT_OF(FUNCTIONS); k++)
        if (FUNCTIONS[k].of != acosh) snprintf(texts[count++], sizeof *texts, "%s(x)", FUNCTIONS[k].name);
    for (size_t k = 0; k < COUNT_OF(OTHERS); k++) snprintf(texts[count++], sizeof *texts, "%s", OTHERS[k]);
    for (size_t k = 0, length = 0; k < count; k++)
        length += (size_t)snprintf(observed + length, sizeof observed - length, "f%zu: \"%s\", ", k, texts[k]);
    for (int is_float = 0; is_float < 2; is_float++) {
        carom_simulation *sim =
            finish(simulate("ensemble: {variables: {x: 0.75}, rates: {x: 0}, observe: {%s}, precision: %s}\n"
                            "run: [{time: 1}]",
                            observed, PRECISIONS[is_float]));
        for (size_t k = 0; k < count; k++) {
            char column[32];
            snprintf(column, sizeof column, "f%zu.mean", k);
            const double want = value_of(texts[k], AS_PARSED, 0.75);
            CHECK_NEAR(measure(sim, column), want, 5 * (is_float ? (double)FLT_EPSILON : DBL_EPSILON) * fabs(want));
        }
        carom_simulation_destroy(sim);
    }
}

TEST(lanes_draw_the_numbers_of_random123) {
    enum { COPIES = 37 };
    for (int is_float = 0; is_float < 2; is_float++) {
        carom_simulation *sim = simulate("seed: 123456789012\nrun: [{time: 1}]\nensemble: {copies: %d, precision: %s, "
                                         "variables: {u: random()}, rates: {u: 0}}",
                                         COPIES, PRECISIONS[is_float]);
        carom_member_view view;
        double found[COPIES];
        CHECK_OK(finish(sim)->state.view_members(sim->state.member_owner, &view, &failure));
        CHECK_OK(carom_download(&sim->device, found, view.values + ROW_OF_VARIABLES(0) * view.pitch, sizeof found,
                                &failure));
        for (uint32_t id = 0; id < COPIES; id++) {
            carom_random stream = random_stream(123456789012, RANDOM_FORMULA, 0, id);
            CHECK_NEAR(found[id], random_uniform(random_draw(&stream).word[0]), is_float ? 0x1p-24 : 0);
        }
        carom_simulation_destroy(sim);
    }
}

static void compile_for_gpus(carom_kernel_def def) {
    char *source = carom_kernel_source(def, true, "");
    carom_binary cubin = {0};
    const carom_status status = carom_nvrtc_compile(source, 75, def, &cubin, &failure);
    free(source);
    free(cubin.bytes);
    if (status != CAROM_OK && strstr(failure.message, "cannot be loaded")) skip();
    CHECK_OK(status);
    assert_true(cubin.size > 0);
}

static void compile_ensemble(carom_simulation *sim) {
    compile_for_gpus(system_of(sim->model.stages)->kernel);
    carom_simulation_destroy(sim);
}

/* NVRTC needs no GPU. Many reactions or variables take other code than a few. */
TEST(every_kernel_compiles_for_a_gpu) {
    enum { MANY = 130 };
    static const char *const SYSTEMS[] = {"rates: {x: -erf(x)*(t < 1)}, lyapunov: 1",
                                          "rates: {x: -cbrt(x)}, method: stiff",
                                          "rates: {x: -x^a}, method: rk4, dt: 0.1", "noise: {x: sin(x)}, dt: 0.1",
                                          "reactions: [{reaction: x ->, rate: a}]"};
    if (getenv("CAROM_NO_AVX2") || is_brief()) skip();
    char reactions[4 * MANY], variables[10 * MANY];
    for (int k = 0; k < MANY; k++) {
        snprintf(reactions + 3 * (size_t)k, 4, ",*r");
        snprintf(variables + 9 * (size_t)k, 10, "v%03d: 1, ", k);
    }
    for (size_t k = 0; k < 2 * COUNT_OF(SYSTEMS); k++)
        compile_ensemble(simulate("run: [{time: 1}]\nensemble: {vary: {a: [1, 2]}, stop: x < 1, observe: {o: x*t}, "
                                  "variables: {x: 5, y: normal() + random()}, precision: %s, %s}",
                                  PRECISIONS[k % 2], SYSTEMS[k / 2]));
    compile_ensemble(simulate(
        "run: [{time: 1}]\nensemble: {variables: {x: 5}, reactions: [&r {reaction: x ->, rate: 1 + t}%s]}", reactions));
    compile_ensemble(
        simulate("run: [{time: 1}]\nensemble: {variables: {%s x: 1}, rates: {x: -x}, method: stiff}", variables));
    carom_simulation *sim = simulate(
        "box: {size: [9, 9, 9]}\nparticles: [{chains: 2, length: 4}]\nrun: [{steps: 0}]\n"
        "dynamics: {method: verlet, dt: 0.001}\n"
        "forces: [{force: [mass*normal(), charge*y, diameter*t]}, {bond: formula, energy: (r - 1)^2},\n"
        "  {dihedral: formula, energy: cos(phi)}, {magnetic: [0, x, t]},\n"
        "  {angle: formula, energy: cos(theta)}, {pair: formula, cutoff: 2, energy: q1*q2*exp(-r/(d1 + d2))}]");
    for (carom_formula_kernel k = 0; k < FORMULA_KERNELS; k++)
        compile_for_gpus(md_stage(sim->model.stages)->def.forces.formulas.defs[k]);
    carom_simulation_destroy(sim);
}

TEST(every_kernel_of_a_grid_compiles_for_a_gpu) {
    static const char *const GRIDS[] = {
        "box: {size: [9, 9], periodic: false}\nwalls: {x_min: {fields: {u: t}}}\n"
        "grid: {spacing: 1, fields: {u: {initial: 0, rate: \"diffuse(u, u) + ddy(u^2)\"}}}",
        "box: {size: [9, 9, 9]}\ngrid: {spacing: 1, precision: double, method: rk4, dt: 1,\n"
        "  fields: {u: {initial: 0, acceleration: laplacian(laplacian(u)) + normal()}}}",
        "box: {size: [512]}\ngrid: {spacing: 1, fields: {u: {initial: 0, schrodinger: {mass: 1, hbar: 1}}}}"};
    const carom_device gpu = {.is_gpu = true, .multiprocessors = 40, .shared_bytes = 1 << 16};
    if (getenv("CAROM_NO_AVX2") || is_brief()) skip();
    for (size_t k = 0; k < COUNT_OF(GRIDS); k++) {
        carom_simulation *sim = simulate("run: [{time: 1}]\n%s", GRIDS[k]);
        const carom_pde_system *s = pde_system_of(sim->model.stages);
        carom_grid_kernel kernel;
        compile_for_gpus(carom_grid_kernel_define(&kernel, s, &s->stepping, &gpu, &sim->model.arena));
        compile_for_gpus(carom_grid_kernel_define(&kernel, s, &s->reviewing, &gpu, &sim->model.arena));
        if (carom_kinetic_passes_suit(s, &gpu)) compile_for_gpus(carom_kinetic_pass_define(s, 0, &sim->model.arena));
        carom_simulation_destroy(sim);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_mathematics),
        cmocka_unit_test(a_bad_formula_is_refused_with_a_remedy),
        cmocka_unit_test(random_formulas_have_the_values_of_c_and_the_slopes_of_its_differences),
        cmocka_unit_test(equal_parts_are_one_term),
        cmocka_unit_test(every_function_compiles_to_what_the_interpreter_gives),
        cmocka_unit_test(lanes_draw_the_numbers_of_random123),
        cmocka_unit_test(every_kernel_compiles_for_a_gpu),
        cmocka_unit_test(every_kernel_of_a_grid_compiles_for_a_gpu),
    };
    return RUN_TESTS(tests);
}
