/* The promises of carom.h. */
#include "tests/support.h"

#include <string.h>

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
    carom_simulation *sim = simulate("box: {size: [9, 9], periodic: false}\nwalls: {x_max: {absorb: true}}\n"
                                     "particles: [{positions: [[8, 2], [3, 4]], velocities: [[2, 0], [0, 0]]}]\n"
                                     "dynamics: {method: verlet, dt: 0.125}\nrun: [{steps: 8}]");
    double ids[2];
    CHECK_OK(carom_simulation_read(sim, "id", ids, 2, &failure));
    CHECK_NEAR(ids[0], 1, 0);
    CHECK_OK(carom_simulation_advance(sim, 8, &failure));
    CHECK_OK(carom_simulation_read(sim, "id", ids, 1, &failure));
    CHECK_NEAR(ids[0], 2, 0);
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
    carom_simulation_destroy(small), carom_simulation_destroy(large);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(advance_crosses_stages_and_stops_at_the_end),
        cmocka_unit_test(an_id_stays_with_its_particle_when_another_is_absorbed),
        cmocka_unit_test(a_bad_call_is_refused_and_does_no_harm),
        cmocka_unit_test(a_simulation_keeps_its_own_scene),
    };
    return RUN_TESTS(tests);
}
