/* Changing a run while it goes on. */
#include "simulation/steering.h"
#include "tests/support.h"

#include <string.h>

static carom_simulation *run_to(carom_simulation *sim, double time) {
    sim->pause = time;
    CHECK_OK(carom_simulation_run(sim, INT64_MAX, &failure));
    sim->pause = HUGE_VAL;
    CHECK_NEAR(sim->state.now.time, time, 1e-12);
    return sim;
}

TEST(a_change_of_gravity_bends_a_path_from_then_on_under_each_engine) {
    const char *const dynamics[] = {"{method: verlet, dt: 0.01/g}", "{method: events}"};
    for (size_t k = 0; k < COUNT_OF(dynamics); k++) {
        carom_simulation *sim = simulate("parameters: {g: 1, top: 90}\nbox: {size: [10, 100], periodic: false}\n"
                                         "particles: [{positions: [[5, top]]}]\nforces: [{gravity: [0, -g]}]\n"
                                         "dynamics: %s\nrun: [{time: 1}, {time: 2}, {time: 1}]",
                                         dynamics[k]);
        assert_true(carom_simulation_can_change(sim, 0));
        assert_false(carom_simulation_can_change(sim, 1));
        CHECK_OK(carom_simulation_set(run_to(sim, 1.5), &(const char *){"g=4"}, 1, &failure));
        CHECK_NEAR(carom_simulation_parameter(sim, 0), 4, 0);
        const carom_frame *frame = present_frame(finish(sim));
        /* Verlet is exact in a uniform field, which leaves the rounding of 1,150 steps in single precision. */
        CHECK_NEAR(sim->state.now.time, 4, 1e-12);
        CHECK_NEAR(frame->velocity[1], -1.5 - 4 * 2.5, 1e-3);
        CHECK_NEAR(frame->position[1], 90 - 1.5 * 1.5 / 2 - 1.5 * 2.5 - 2 * 2.5 * 2.5, 1e-3);
        assert_int_equal(sim->state.now.step, k == 0 ? 150 + 1000 : 0);
        assert_int_equal(sim->state.records[1].steps, k == 0 ? 50 + 600 : 0);
        assert_string_equal(sim->state.changes.items[0].what, "g=4");
        carom_simulation_destroy(sim);
    }
}

TEST(growth_goes_on_smoothly_through_a_change) {
    carom_simulation *sim =
        simulate("parameters: {e: 1}\nbox: {size: [20, 20]}\nparticles: [{random: 20, temperature: 1}]\n"
                 "dynamics: {method: events, growth: 0.1, restitution: e}\nrun: [{time: 5}]");
    CHECK_OK(carom_simulation_set(run_to(sim, 2.013), &(const char *){"e=0.9"}, 1, &failure));
    CHECK_NEAR(present_frame(finish(sim))->diameter[7], 1.5, 1e-12);
    carom_simulation_destroy(sim);
}

TEST(a_value_that_the_scene_cannot_take_leaves_the_run_as_it_was) {
    const char *const scene = "parameters: {T: 1}\nparticles: [{lattice: sc, cells: [4, 4, 4], density: 0.5}]\n"
                              "dynamics: {method: verlet, dt: 0.01, thermostat: {method: langevin, temperature: T, "
                              "tau: 1}}\nrun: [{steps: 20}]";
    carom_simulation *sim = run_to(simulate("%s", scene), 0.1), *untouched = finish(simulate("%s", scene));
    assert_int_equal(carom_simulation_set(sim, &(const char *){"T=-1"}, 1, &failure), CAROM_BAD_INPUT);
    assert_non_null(strstr(failure.message, "temperature"));
    assert_int_equal(carom_frame_hash(present_frame(finish(sim))), carom_frame_hash(present_frame(untouched)));
    assert_int_equal(sim->state.changes.count, 0);
    carom_simulation_destroy(sim);
    carom_simulation_destroy(untouched);
}

TEST(a_channel_takes_up_a_new_inflow_and_time_step) {
    const char *const storages[] = {"float", "half"};
    for (size_t k = 0; k < COUNT_OF(storages); k++) {
        carom_simulation *sim = simulate(
            "parameters: {U: 1}\nbox: {size: [2, 1], periodic: [false, true]}\n"
            "walls: {x_min: {inflow: [U, 0]}, x_max: {pressure: 0}}\n"
            "fluid: {spacing: 0.125, kinematic_viscosity: 0.02, speed: 1.25*U, velocity: [U, 0], storage: %s}\n"
            "run: [{time: 40}]",
            storages[k]);
        CHECK_OK(carom_simulation_set(run_to(sim, 1), &(const char *){"U=0.5"}, 1, &failure));
        /* What is left of the sound of the change. */
        CHECK_NEAR(measure(finish(sim), "fluid_momentum_x"), 2 * 0.5, 2e-3);
        CHECK_NEAR(sim->state.now.time, 40, 1e-12);
        assert_int_equal(sim->state.now.step, 100 + 1950);
        carom_simulation_destroy(sim);
    }
}

/* The stages of earlier changes are freed, so the sanitizers would see an engine that still reads them. */
TEST(only_the_last_of_many_changes_counts_under_each_engine) {
    const char *const scenes[] = {
        "box: {size: [9, 9], periodic: false}\nwalls: {y_min: {displacement: [0, 0.1*t]}}\n"
        "particles: [{random: 9, temperature: 1}]\nforces: [{gravity: [0, -g]}, {potential: g*x^2}, "
        "{pair: formula, energy: g*exp(-r), cutoff: 2}]\ndynamics: {method: verlet, dt: 0.01}",
        "box: {size: [9, 9], periodic: false}\nparticles: [{random: 9, temperature: 1}]\n"
        "forces: [{gravity: [0, -g]}]\ndynamics: {method: events}",
        "box: {size: [4, 4], periodic: [true, false]}\nfluid: {spacing: 0.5, kinematic_viscosity: 1, speed: 2, "
        "acceleration: [g*sin(t), 0], scalars: {c: {diffusivity: g, initial: x}}}",
        "ensemble: {variables: {v: 1}, rates: {v: -g*v}}"};
    for (size_t k = 0; k < COUNT_OF(scenes); k++) {
        carom_simulation *sim = simulate("parameters: {g: 1}\n%s\nrun: [{time: 0.5}, {time: 0.5}]", scenes[k]);
        int changes = 0;
        for (; sim->state.outcome == RUN_GOING; changes++) {
            char assignment[32];
            snprintf(assignment, sizeof assignment, "g=%d/1000", 1000 - changes);
            assert_int_equal(carom_simulation_set(sim, &(const char *){"g=["}, 1, &failure), CAROM_BAD_INPUT);
            CHECK_OK(carom_simulation_set(sim, &(const char *){assignment}, 1, &failure));
            CHECK_OK(carom_simulation_run(sim, 2, &failure));
        }
        assert_true(changes > 8);
        CHECK_NEAR(carom_simulation_parameter(sim, 0), (1001 - changes) / 1000.0, 0);
        carom_simulation_destroy(sim);
    }
}

TEST(stirring_takes_along_the_particles_near_the_rod_and_no_others) {
    const char *const dynamics[] = {"{method: verlet, dt: 0.01}", "{method: events}"};
    for (size_t k = 0; k < COUNT_OF(dynamics); k++) {
        carom_simulation *sim = simulate("box: {size: [40, 40, 40], origin: [-10, -20, -30]}\n"
                                         "particles: [{positions: [[1, 2, 5], [1, 3.5, -9], [1, 5.5, 0]]}]\n"
                                         "dynamics: %s\nrun: [{time: 3}]",
                                         dynamics[k]);
        CHECK_OK(carom_simulation_stir(
            run_to(sim, 1.01), (carom_stir){.point = {1, 2, 0}, .axis = {0, 0, 1}, .radius = 3, .velocity = {2, 0, 0}},
            &failure));
        const carom_frame *frame = present_frame(finish(sim));
        const double speeds[] = {1, 0.75 * 0.75, 0};
        for (size_t i = 0; i < COUNT_OF(speeds); i++) CHECK_NEAR(frame->position[3 * i], 1 + 1.99 * speeds[i], 1e-5);
        assert_string_equal(sim->state.changes.items[0].what, "stirred");
        carom_simulation_destroy(sim);
    }
}

TEST(stirring_gives_a_fluid_momentum_at_a_speed_that_it_can_bear) {
    carom_simulation *sim = simulate(
        "box: {size: [32, 32]}\nfluid: {spacing: 0.5, kinematic_viscosity: 0.01, dt: 0.25}\nrun: [{steps: 200}]");
    CHECK_OK(carom_simulation_stir(
        run_to(sim, 1), (carom_stir){.point = {12, 20, 0}, .axis = {0, 0, 1}, .radius = 6, .velocity = {0, 1e6, 0}},
        &failure));
    /* The rod is held to a tenth of a cell a step, and its shares add up to a sixth of its area. */
    CHECK_NEAR(measure(finish(sim), "fluid_momentum_y"), 0.2 * CAROM_PI * 36 / 6, 2e-3);
    CHECK_NEAR(measure(sim, "fluid_mass"), 32 * 32, 1e-3);
    carom_simulation_destroy(sim);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_of_gravity_bends_a_path_from_then_on_under_each_engine),
        cmocka_unit_test(growth_goes_on_smoothly_through_a_change),
        cmocka_unit_test(a_value_that_the_scene_cannot_take_leaves_the_run_as_it_was),
        cmocka_unit_test(a_channel_takes_up_a_new_inflow_and_time_step),
        cmocka_unit_test(only_the_last_of_many_changes_counts_under_each_engine),
        cmocka_unit_test(stirring_takes_along_the_particles_near_the_rod_and_no_others),
        cmocka_unit_test(stirring_gives_a_fluid_momentum_at_a_speed_that_it_can_bear),
    };
    return RUN_TESTS(tests);
}
