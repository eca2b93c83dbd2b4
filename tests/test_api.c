/* The promises of carom.h. */
#include "tests/support.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char PAIR[] =
    "box: {size: [9, 9]}\nparticles: [{positions: [[1, 2], [3, 4]], velocities: [[1, 0], [0, -1]]}]\n"
    "dynamics: {method: verlet, dt: 0.125}\nrun: [{steps: 4}, {steps: 4, scale_velocities: 2}, {steps: 0}]";

TEST(advance_crosses_stages_and_stops_at_the_end) {
    carom_simulation *sim = simulate("%s", PAIR);
    CHECK_OK(carom_simulation_advance(sim, 6, &failure));
    assert_false(carom_simulation_ended(sim));
    double values[6];
    const double positions[] = {2, 2, 0, 3, 3, 0}, velocities[] = {2, 0, 0, 0, -2, 0};
    CHECK_OK(carom_simulation_read(sim, "position", values, 6, &failure));
    for (int k = 0; k < 6; k++) CHECK_NEAR(values[k], positions[k], 1e-6);
    CHECK_OK(carom_simulation_read(sim, "velocity", values, 6, &failure));
    for (int k = 0; k < 6; k++) CHECK_NEAR(values[k], velocities[k], 0);
    CHECK_OK(carom_simulation_advance(sim, 2, &failure));
    assert_true(carom_simulation_ended(sim));
    CHECK_OK(carom_simulation_advance(sim, 5, &failure));
    CHECK_NEAR(measure(sim, "time"), 1, 0);
    carom_simulation_destroy(sim);
}

TEST(an_id_stays_with_its_particle_when_another_is_absorbed) {
    carom_simulation *sim =
        simulate("box: {size: [9, 9], periodic: false}\nwalls: {x_max: {absorb: true}}\n"
                 "particles: [{positions: [[8, 2], [3, 4]], velocities: [[2, 0], [0, 0]], charge: -2}]\n"
                 "dynamics: {method: verlet, dt: 0.125}\nrun: [{steps: 8}]");
    double ids[2];
    CHECK_OK(carom_simulation_read(sim, "id", ids, 2, &failure));
    CHECK_NEAR(ids[0], 1, 0);
    CHECK_OK(carom_simulation_advance(sim, 8, &failure));
    CHECK_OK(carom_simulation_read(sim, "id", ids, 1, &failure));
    CHECK_NEAR(ids[0], 2, 0);
    double charge = 0, molecule = 1;
    CHECK_OK(carom_simulation_read(sim, "charge", &charge, 1, &failure));
    CHECK_OK(carom_simulation_read(sim, "molecule", &molecule, 1, &failure));
    CHECK_NEAR(charge, -2, 0);
    CHECK_NEAR(molecule, 0, 0);
    carom_simulation_destroy(sim);
}

TEST(a_bad_call_is_refused_and_does_no_harm) {
    carom_simulation *sim = simulate("%s", PAIR);
    double values[6];
    assert_int_equal(carom_simulation_read(sim, "position", values, 5, NULL), CAROM_BAD_INPUT);
    assert_int_equal(carom_simulation_read(sim, "force", values, 6, NULL), CAROM_BAD_INPUT);
    assert_int_equal(carom_simulation_advance(sim, -1, NULL), CAROM_BAD_INPUT);
    assert_int_equal(carom_simulation_measure(sim, "presure", values, &failure), CAROM_BAD_INPUT);
    assert_non_null(strstr(failure.message, "did you mean 'pressure'"));
    CHECK_NEAR(measure(finish(sim), "step"), 8, 0);
    assert_int_equal(carom_simulation_record(sim, "too-late", NULL), CAROM_BAD_INPUT);
    carom_simulation_destroy(sim);
}

TEST(a_simulation_keeps_its_own_scene) {
    carom_scene *scene;
    carom_simulation *small, *large, *refused;
    CHECK_OK(carom_scene_open("scenes/melt.yaml", &scene, &failure));
    CHECK_OK(carom_scene_set(scene, "cells=4", &failure));
    CHECK_OK(carom_simulation_create(scene, device_request, &small, &failure));
    CHECK_OK(carom_scene_set(scene, "cells=5", &failure));
    assert_int_equal(carom_scene_set(scene, "cels=6", NULL), CAROM_BAD_INPUT);
    CHECK_OK(carom_simulation_create(scene, device_request, &large, &failure));
    assert_int_equal(carom_simulation_create(scene, "tpu", &refused, NULL), CAROM_BAD_INPUT);
    assert_null(refused);
    carom_scene_destroy(scene);
    CHECK_NEAR(measure(small, "particles"), 256, 0);
    CHECK_NEAR(measure(large, "particles"), 500, 0);
    carom_simulation_destroy(small);
    carom_simulation_destroy(large);
}

TEST(null_is_refused_by_every_function) {
    carom_scene *scene;
    carom_simulation *sim = simulate("%s", PAIR), *made = sim;
    double values[6];
    CHECK_OK(carom_scene_open("scenes/melt.yaml", &scene, &failure));
    const carom_status statuses[] = {
        carom_scene_open(NULL, &(carom_scene *){NULL}, NULL),
        carom_scene_open("scenes/melt.yaml", NULL, NULL),
        carom_scene_set(NULL, "cells=4", NULL),
        carom_scene_set(scene, NULL, NULL),
        carom_simulation_create(NULL, device_request, &made, NULL),
        carom_simulation_create(scene, device_request, NULL, NULL),
        carom_simulation_record(NULL, "unused", NULL),
        carom_simulation_record(sim, NULL, NULL),
        carom_simulation_advance(NULL, 1, NULL),
        carom_simulation_stop(NULL, NULL),
        carom_simulation_measure(NULL, "time", values, NULL),
        carom_simulation_measure(sim, NULL, values, NULL),
        carom_simulation_measure(sim, "time", NULL, NULL),
        carom_simulation_read(NULL, "position", values, 6, NULL),
        carom_simulation_read(sim, NULL, values, 6, NULL),
        carom_simulation_read(sim, "position", NULL, 6, &failure),
    };
    for (size_t k = 0; k < COUNT_OF(statuses); k++) assert_int_equal(statuses[k], CAROM_BAD_INPUT);
    assert_non_null(strstr(failure.message, "`values` is NULL"));
    assert_null(made);
    assert_true(carom_simulation_ended(NULL));
    carom_scene_destroy(scene);
    carom_simulation_destroy(sim);
}

static carom_tensor matrix(void *data, carom_number_type type, int rows, int columns) {
    carom_tensor tensor = {.data = data, .type = type, .axes = 2, .shape = {rows, columns}};
    carom_tensor_pack(&tensor);
    return tensor;
}

static void read_pair(carom_simulation *sim, const char *name, double values[4]) {
    carom_tensor tensor;
    CHECK_OK(carom_simulation_array_shape(sim, CAROM_PARTICLES, name, &tensor, &failure));
    assert_int_equal(carom_tensor_pack(&tensor), sizeof(double[4]));
    tensor.data = values;
    CHECK_OK(carom_simulation_read_array(sim, CAROM_PARTICLES, name, &tensor, &failure));
}

TEST(a_scene_from_memory_takes_arrays_and_its_run_is_steered) {
    static const char TEXT[] = "{carom: 1, box: {size: [9, 9]}, particles: [{positions: {file: input.x.npy}}],"
                               " dynamics: {method: verlet, dt: 0.125}, run: [{steps: 100}]}";
    carom_scene *scene;
    carom_simulation *sim;
    const carom_tensor positions = matrix((float[]){1, 2, 3, 4}, CAROM_FLOAT32, 2, 2);
    CHECK_OK(carom_scene_parse(TEXT, sizeof TEXT - 1, NULL, &scene, &failure));
    CHECK_OK(carom_scene_add_array(scene, "input.x.npy", &positions, &failure));
    CHECK_OK(carom_simulation_open(scene, &(carom_options){.device = device_request}, &sim, &failure));
    carom_scene_destroy(scene);
    carom_tensor by_columns = matrix((int8_t[]){1, 0, 2, -1}, CAROM_INT8, 2, 2);
    by_columns.strides[0] = 1;
    by_columns.strides[1] = 2;
    CHECK_OK(carom_simulation_write_array(sim, CAROM_PARTICLES, "velocity", &by_columns, &failure));
    CHECK_OK(carom_simulation_set(sim, (const char *[]){"dynamics.dt=0.25"}, 1, &failure));
    CHECK_OK(carom_simulation_advance_watched(sim, INT64_MAX, 1, NULL, NULL, &failure));
    assert_int_equal(carom_simulation_info(sim).step, 4);
    double reached[4];
    read_pair(sim, "position", reached);
    for (int k = 0; k < 4; k++) CHECK_NEAR(reached[k], ((double[]){2, 4, 3, 3})[k], 1e-6);
    carom_simulation_destroy(sim);
}

static carom_status push(carom_simulation *sim, void *fails, carom_error *err) {
    const carom_tensor forces = matrix((double[]){2, 0, 0, 4}, CAROM_FLOAT64, 2, 2);
    return *(bool *)fails ? CAROM_RUN_FAILED : carom_simulation_give_force(sim, &forces, 7, NULL, err);
}

TEST(a_given_force_accelerates_and_its_failure_only_halts_the_run) {
    carom_simulation *sim = simulate("%s", PAIR);
    bool fails = false;
    CHECK_OK(carom_simulation_add_force(sim, &(carom_force_callback){.function = push, .context = &fails}, &failure));
    CHECK_NEAR(measure(sim, "potential_energy"), 7, 0);
    fails = true;
    assert_int_equal(carom_simulation_advance(sim, 3, NULL), CAROM_FORCE_FAILED);
    fails = false;
    CHECK_OK(carom_simulation_advance(sim, 3 - carom_simulation_info(sim).step, &failure));
    double velocities[4];
    read_pair(sim, "velocity", velocities);
    for (int k = 0; k < 4; k++) CHECK_NEAR(velocities[k], ((double[]){1.75, 0, 0, 0.5})[k], 0);
    CHECK_OK(carom_simulation_remove_force(sim, &fails, &failure));
    CHECK_NEAR(measure(sim, "potential_energy"), 0, 0);
    carom_simulation_destroy(sim);
}

static int interrupt(const carom_simulation *sim, void *step) {
    *(int64_t *)step = carom_simulation_info(sim).step;
    return 1;
}

TEST(a_watcher_interrupts_a_run_that_can_then_go_on) {
    carom_simulation *sim = simulate("%s", PAIR);
    int64_t seen = -1;
    CHECK_OK(carom_simulation_advance_watched(sim, INT64_MAX, HUGE_VAL, interrupt, &seen, &failure));
    assert_in_range(seen, 1, 7);
    assert_int_equal(carom_simulation_info(sim).step, seen);
    CHECK_NEAR(measure(finish(sim), "step"), 8, 0);
    carom_simulation_destroy(sim);
}

TEST(null_is_refused_by_the_functions_that_steer) {
    carom_simulation *sim = simulate("%s", PAIR);
    carom_tensor tensor = matrix(NULL, CAROM_FLOAT64, 2, 2);
    const carom_status statuses[] = {
        carom_scene_parse(NULL, 1, NULL, &(carom_scene *){NULL}, NULL),
        carom_scene_add_array(NULL, "input.npy", &tensor, NULL),
        carom_scene_add_file(NULL, "input.xyz", "", 0, NULL),
        carom_simulation_open(NULL, &(carom_options){0}, &(carom_simulation *){NULL}, NULL),
        carom_simulation_describe(sim, CAROM_SUMMARY, 0, NULL, NULL),
        carom_simulation_measure_all(sim, NULL, 100, NULL),
        carom_simulation_array_shape(sim, CAROM_PARTICLES, NULL, &tensor, NULL),
        carom_simulation_read_array(sim, CAROM_PARTICLES, "position", &tensor, NULL),
        carom_simulation_write_array(sim, CAROM_PARTICLES, "velocity", &tensor, NULL),
        carom_simulation_write_array(sim, CAROM_PARTICLES, "velocity", NULL, NULL),
        carom_simulation_save_particles(sim, NULL, NULL),
        carom_simulation_draw(sim, NULL, 8, 8, NULL, NULL),
        carom_simulation_set(sim, NULL, 1, NULL),
        carom_simulation_set(sim, (const char *[]){NULL}, 1, NULL),
        carom_simulation_add_force(sim, &(carom_force_callback){0}, NULL),
        carom_simulation_remove_force(sim, NULL, NULL),
        carom_simulation_give_force(sim, NULL, 0, NULL, NULL),
        carom_sweep_run(NULL, NULL, NULL, NULL),
    };
    for (size_t k = 0; k < COUNT_OF(statuses); k++) assert_int_equal(statuses[k], CAROM_BAD_INPUT);
    assert_null(carom_simulation_array_name(NULL, CAROM_PARTICLES, 0));
    carom_simulation_destroy(sim);
}

static void write_file(const char *path, const char *text) {
    FILE *stream = fopen(path, "we");
    if (stream) fputs(text, stream);
    assert_true(stream && fclose(stream) == 0);
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *walk) {
    return remove(path);
}

TEST(a_path_outlasts_a_change_of_the_working_directory) {
    char root[PATH_MAX], folder[] = "/tmp/carom-api-XXXXXX";
    assert_true(getcwd(root, sizeof root) && mkdtemp(folder) && chdir(folder) == 0 && mkdir("inner", 0777) == 0);
    write_file("s.yaml", "carom: 1\nbox: {size: [9, 9, 9]}\nparticles: [{file: p.xyz}]\n"
                         "dynamics: {method: verlet, dt: 0.1}\nrun: [{steps: 4}]\n");
    write_file("p.xyz", "1\n\nA 1 1 1\n");
    write_file("inner/p.xyz", "2\n\nA 1 1 1\nA 3 3 3\n");
    carom_scene *scene;
    carom_simulation *sim;
    CHECK_OK(carom_scene_open("s.yaml", &scene, &failure));
    assert_int_equal(chdir("inner"), 0);
    CHECK_OK(carom_simulation_create(scene, device_request, &sim, &failure));
    CHECK_OK(carom_simulation_record(sim, "out", &failure));
    assert_int_equal(chdir(".."), 0);
    CHECK_NEAR(measure(finish(sim), "particles"), 1, 0);
    carom_simulation_destroy(sim);
    carom_scene_destroy(scene);
    assert_int_equal(access("inner/out/checkpoint.h5", F_OK), 0);
    assert_int_equal(access("inner/out/summary.json", F_OK), 0);
    assert_int_equal(chdir(root), 0);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advance_crosses_stages_and_stops_at_the_end),
        cmocka_unit_test(an_id_stays_with_its_particle_when_another_is_absorbed),
        cmocka_unit_test(a_bad_call_is_refused_and_does_no_harm),
        cmocka_unit_test(a_simulation_keeps_its_own_scene),
        cmocka_unit_test(null_is_refused_by_every_function),
        cmocka_unit_test(a_scene_from_memory_takes_arrays_and_its_run_is_steered),
        cmocka_unit_test(a_given_force_accelerates_and_its_failure_only_halts_the_run),
        cmocka_unit_test(a_watcher_interrupts_a_run_that_can_then_go_on),
        cmocka_unit_test(null_is_refused_by_the_functions_that_steer),
        cmocka_unit_test(a_path_outlasts_a_change_of_the_working_directory),
    };
    return RUN_TESTS(tests);
}
