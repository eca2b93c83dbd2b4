/* Short runs with exact answers, and what makes a run repeatable. */
#include "tests/support.h"

#include <omp.h>
#include <string.h>

#define LJ "forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]\n"
#define LIQUID "particles: [{lattice: fcc, cells: [7, 7, 7], density: 0.8442, temperature: 1.44}]\n" LJ

static const char *const THERMOSTATS[] = {"null", "{method: langevin, temperature: 1+t/10, tau: 0.5}",
                                          "{method: bussi, temperature: 1, tau: 0.5}",
                                          "{method: nose_hoover, temperature: 1, tau: 0.5}"};

TEST(the_melt_starts_as_in_the_log_of_lammps) {
    carom_simulation *sim =
        simulate("particles: [{lattice: fcc, cells: [20, 20, 20], density: 0.8442, temperature: 1.44}]\n" LJ
                 "dynamics: {method: verlet, dt: 0.005}\nrun: [{steps: 0}]");
    CHECK_NEAR(measure(sim, "temperature"), 1.44, 1e-7);
    CHECK_FIGURE(measure(sim, "potential_energy") / 32000, -6.7733681, ABSOLUTE(1e-5), "LAMMPS's log",
                 "The melt at step 0: energy");
    CHECK_NEAR(measure(sim, "total_energy") / 32000, -4.6134356, 1e-5);
    CHECK_FIGURE(measure(sim, "pressure"), -5.0197073, ABSOLUTE(1e-4), "LAMMPS's log", "The melt at step 0: pressure");
    carom_simulation_destroy(sim);
}

TEST(tail_corrections_of_a_mixture_match_the_integral) {
    /* Two particles out of range leave only the correction. Each ordered pair of types adds, over 2 V, the integral of
     * U from the cutoff: 16 pi e s^3 (x^9 / 9 - x^3 / 3) in 3D and 8 pi e s^2 (x^10 / 10 - x^4 / 4) in 2D, x = s / rc.
     */
    const char *scene =
        "box: {size: [%s]}\ntypes: {A: , B: }\nparticles: [{positions: [[%s]]}, {positions: [[%s]], type: B}]\n"
        "forces: [{pair: lj, epsilon: 3, sigma: 1, cutoff: 2}, {pair: lj, between: [A, B], epsilon: 2, sigma: 1.5, "
        "cutoff: 3, tail: true}]\n"
        "dynamics: {method: verlet, dt: 1}\nrun: [{steps: 0}]";
    carom_simulation *sim = simulate(scene, "10, 10, 10", "1, 1, 1", "5, 5, 5");
    CHECK_NEAR(measure(sim, "potential_energy"), 16 * CAROM_PI * 2 * 3.375 * (pow(0.5, 9) / 9 - 0.125 / 3) / 1e3,
               1e-15);
    CHECK_NEAR(measure(sim, "pressure"), 16 * CAROM_PI * 2 * 3.375 * (4 * pow(0.5, 9) / 9 - 2 * 0.125 / 3) / 1e6,
               1e-18);
    carom_simulation_destroy(sim);
    sim = simulate(scene, "10, 10", "1, 1", "5, 5");
    CHECK_NEAR(measure(sim, "potential_energy"), 8 * CAROM_PI * 2 * 2.25 * (pow(0.5, 10) / 10 - 0.0625 / 4) / 1e2,
               1e-15);
    CHECK_NEAR(measure(sim, "pressure"), 8 * CAROM_PI * 2 * 2.25 * (6 * pow(0.5, 10) / 10 - 3 * 0.0625 / 4) / 1e4,
               1e-17);
    carom_simulation_destroy(sim);
}

TEST(free_flight_wraps_and_counts_its_images) {
    carom_simulation *sim =
        finish(simulate("box: {size: [4, 8, 2]}\nparticles: [{positions: [[1, 1, 1]], velocities: [[3, -2.5, 1e-6]]}]\n"
                        "dynamics: {method: verlet, dt: 0.015625}\nrun: [{time: 10}]"));
    const carom_frame *frame = present_frame(sim);
    CHECK_NEAR(frame->position[0] + 4 * frame->image[0], 31, 1e-9);
    CHECK_NEAR(frame->position[1] + 8 * frame->image[1], -24, 1e-9);
    /* In single precision a step of 1.6e-8 would be lost beside a position of 1. */
    CHECK_NEAR(frame->position[2], 1.00001, 1e-9);
    carom_simulation_destroy(sim);
}

TEST(a_face_reflects_the_surface_of_a_particle) {
    carom_simulation *sim = finish(simulate("box: {size: [10, 10], periodic: false}\n"
                                            "particles: [{positions: [[5, 5]], velocities: [[1.5, -1]], diameter: 2}]\n"
                                            "dynamics: {method: verlet, dt: 0.3}\nrun: [{time: 9}]"));
    /* The centre runs between 1 and 9: in x up 4, down 8 and up 1.5; in y down 4 and up 5. */
    const carom_frame *frame = present_frame(sim);
    CHECK_NEAR(frame->position[0], 2.5, 1e-5);
    CHECK_NEAR(frame->position[1], 6, 1e-5);
    CHECK_NEAR(frame->velocity[0], 1.5, 0);
    CHECK_NEAR(frame->velocity[1], 1, 0);
    carom_simulation_destroy(sim);
}

TEST(a_gas_stays_within_a_tilted_closed_box) {
    carom_simulation *sim = simulate("box: {size: [6, 5, 4], tilt: [0.7, -0.4, 0.5], periodic: false}\n"
                                     "particles: [{random: 100, diameter: 0.3, speed: 5}]\ndynamics: {method: verlet, "
                                     "dt: 0.02}\nrun: [{steps: 300}]");
    while (!carom_simulation_ended(sim)) {
        CHECK_OK(carom_simulation_advance(sim, 10, &failure));
        const carom_frame *frame = present_frame(sim);
        for (size_t i = 0; i < frame->count; i++)
            assert_true(carom_box_clearance(&frame->box, frame->position + 3 * i) >= 0.15 - 1e-5);
    }
    CHECK_NEAR(measure(sim, "kinetic_energy"), 1250, 1e-2);
    carom_simulation_destroy(sim);
}

TEST(reflecting_faces_do_not_heat_a_fluid) {
    carom_simulation *sim = simulate(
        "box: {size: [8, 8, 8], periodic: false}\nparticles: [{random: 200, temperature: 2}]\n"
        "forces: [{pair: wca, epsilon: 1, sigma: 1}]\ndynamics: {method: verlet, dt: 0.005}\nrun: [{steps: 3000}]");
    const double energy = measure(sim, "total_energy");
    /* A periodic box strays by 1e-3, and a plain mirror by over 1e-2. */
    CHECK_NEAR(measure(finish(sim), "total_energy"), energy, 2e-3 * energy);
    carom_simulation_destroy(sim);
}

TEST(a_container_under_gravity_keeps_the_energy_and_bears_the_weight) {
    const char *const walls[] = {"", "bowl: {sphere: {center: [4, 4, 4], radius: 4}, hollow: true}"};
    for (size_t k = 0; k < COUNT_OF(walls); k++) {
        carom_simulation *sim =
            simulate("box: {size: [8, 8, 8], periodic: false}\nwalls: {%s}\nparticles: [{random: 90, temperature: 2}]\n"
                     "forces: [{pair: wca, epsilon: 1, sigma: 1}, {gravity: [0, 0, -0.5]}]\ndynamics: {method: verlet, "
                     "dt: 0.005}\nrun: [{time: 8}]\noutput: [{thermo: t.csv}]",
                     walls[k]);
        const double energy = measure(sim, "total_energy");
        CHECK_NEAR(measure(finish(sim), "total_energy"), energy, 2e-3 * energy);
        const double force =
            measure(sim, "z_min.force_z") + measure(sim, "z_max.force_z") + (k ? measure(sim, "bowl.force_z") : 0);
        CHECK_NEAR(force, -45 - measure(sim, "momentum_z") / 8, 0.05);
        carom_simulation_destroy(sim);
    }
}

TEST(walls_reflect_and_absorb_stepped_particles) {
    /* The first glances off the disk as in test_events.c. The second is absorbed, and so never meets the third. */
    carom_simulation *sim = finish(simulate("box: {size: [20, 20]}\nparticles: [{positions: [[2, 5.6], [5, 15], [11, "
                                            "15]], velocities: [[1, 0], [3, 0], [0, 0]]}]\n"
                                            "walls: {disk: {sphere: {center: [5.4, 5], radius: 0.5}}, sink: {block: "
                                            "{min: [7, 14], max: [8, 16]}, absorb: true}}\n"
                                            "forces: [{pair: wca, epsilon: 1, sigma: 1}]\ndynamics: {method: verlet, "
                                            "dt: 0.03}\nrun: [{time: 2.1}, {time: 0.9}]"));
    const carom_frame *frame = present_frame(sim);
    assert_int_equal(frame->count, 2);
    CHECK_NEAR(frame->velocity[1], 0.96, 1e-5);
    CHECK_NEAR(frame->position[0], 4.6 - 0.4 * 0.28, 1e-5);
    CHECK_NEAR(frame->position[3], 11, 1e-6);
    CHECK_NEAR(measure(sim, "sink.absorbed"), 1, 0);
    CHECK_NEAR(measure(sim, "kinetic_energy"), 0.5, 1e-6);
    carom_simulation_destroy(sim);
}

TEST(thermostats_that_scale_keep_the_momentum) {
    for (size_t k = 2; k < COUNT_OF(THERMOSTATS); k++) {
        carom_simulation *sim = finish(
            simulate("particles: [{lattice: fcc, cells: [4, 4, 4], density: 0.8, temperature: 0.5, velocity: [0.01, "
                     "0, 0]}]\n" LJ "dynamics: {method: verlet, dt: 0.005, thermostat: %s}\nrun: [{steps: 1000}]",
                     THERMOSTATS[k]));
        CHECK_NEAR(measure(sim, "momentum_x"), 2.56, 1e-3);
        CHECK_NEAR(measure(sim, "temperature"), 1, 0.5);
        carom_simulation_destroy(sim);
    }
}

TEST(a_dimer_of_unequal_masses_swings_with_its_period) {
    /* About the minimum the stiffness is 72 / 2^(1/3), and the reduced mass is 3/4. Half a period reverses the motion.
     */
    const double half_period = CAROM_PI * sqrt(0.75 * cbrt(2) / 72);
    carom_simulation *sim =
        finish(simulate("box: {size: [9, 9, 9]}\ntypes: {A: {mass: 1}, B: {mass: 3}}\nparticles:\n"
                        "- {positions: [[8.5, 1, 1]], velocities: [[-0.003, 0, 0]]}\n"
                        "- {positions: [[2^(1/6) - 0.5, 1, 1]], velocities: [[0.001, 0, 0]], type: B}\n" LJ
                        "dynamics: {method: verlet, dt: %.17g}\nrun: [{steps: 200}]",
                        half_period / 200));
    CHECK_NEAR(present_frame(sim)->velocity[0], 0.003, 3e-6);
    CHECK_NEAR(present_frame(sim)->velocity[3], -0.001, 1e-6);
    carom_simulation_destroy(sim);
}

TEST(reversed_velocities_retrace_the_run) {
    carom_simulation *sim = finish(simulate(
        LIQUID "dynamics: {method: verlet, dt: 0.005}\nrun: [{steps: 61}, {steps: 61, scale_velocities: -1}]"));
    CHECK_NEAR(measure(sim, "potential_energy") / 1372, -6.7733681, 1e-5);
    CHECK_NEAR(measure(sim, "temperature"), 1.44, 1e-5);
    carom_simulation_destroy(sim);
}

TEST(langevin_friction_is_mass_over_tau) {
    carom_simulation *sim = finish(simulate(
        "box: {size: [9, 9]}\ntypes: {A: {mass: 5}}\nparticles: [{positions: [[1, 1]], velocities: [[2, 0]]}]\n"
        "dynamics: {method: verlet, dt: 0.01, thermostat: {method: langevin, temperature: 0, tau: 2}}\nrun: [{time: "
        "3}]"));
    CHECK_NEAR(present_frame(sim)->velocity[0], 2 * exp(-1.5), 1e-5);
    carom_simulation_destroy(sim);
}

TEST(the_device_draws_the_random_numbers_of_the_host) {
    carom_simulation *sim = finish(simulate("seed: 12345678901\nbox: {size: [9, 9, 9]}\nparticles: [{random: 40}]\n"
                                            "dynamics: {method: verlet, dt: 0.1, thermostat: {method: langevin, "
                                            "temperature: 1, tau: 1e-3}}\nrun: [{steps: 3}]"));
    const carom_frame *frame = present_frame(sim);
    for (size_t i = 0; i < frame->count; i++) {
        carom_random stream = random_stream(12345678901, RANDOM_LANGEVIN, 2, (uint32_t)i);
        const vec3 drawn = random_normal_vector(&stream, 3);
        CHECK_NEAR(frame->velocity[3 * i], drawn.x, 1e-5);
        CHECK_NEAR(frame->velocity[3 * i + 2], drawn.z, 1e-5);
    }
    carom_simulation_destroy(sim);
}

static uint64_t final_hash(const char *thermostat, const char *output, int threads, int64_t slice) {
    const int usual = omp_get_max_threads();
    omp_set_num_threads(threads);
    carom_simulation *sim =
        simulate(LIQUID "dynamics: {method: verlet, dt: 0.005, thermostat: %s}\n"
                        "run: [{steps: 231}, {steps: 40, set: {dynamics.dt: 0.004}}]\noutput: [{thermo: t.csv%s}]",
                 thermostat, output);
    omp_set_num_threads(usual);
    while (!carom_simulation_ended(sim)) {
        CHECK_OK(carom_simulation_advance(sim, slice, &failure));
        present_frame(sim);
    }
    const uint64_t hash = carom_frame_hash(&sim->state.frame);
    carom_simulation_destroy(sim);
    return hash;
}

TEST(threads_outputs_and_slices_do_not_change_a_run) {
    for (size_t k = 0; k < COUNT_OF(THERMOSTATS); k++) {
        const uint64_t hash = final_hash(THERMOSTATS[k], "", 1, 1000);
        assert_int_equal(final_hash(THERMOSTATS[k], "", 2, 1000), hash);
        assert_int_equal(final_hash(THERMOSTATS[k], ", every: 7", 3, 45), hash);
    }
}

/* On a GPU that it shares, a small system takes many steps in one launch. */
TEST(sharing_the_device_does_not_change_a_run) {
#define SMALL "particles: [{lattice: sc, cells: [11, 9, 8], density: 0.8, temperature: 1.4, type: {A: 1, B: 1}}]\n"
    const char *const scenes[] = {
        SMALL LJ,
        SMALL "forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}, {pair: lj, between: [A, B], epsilon: 2, sigma: "
              "0.9, cutoff: 2}, {force: [0.1, 0, 0], type: A}]\n",
        SMALL "forces: [{pair: wca, epsilon: 1, sigma: 1}, {pair: yukawa, epsilon: 1, kappa: 2, cutoff: 2.5}]\n",
        SMALL "forces: [{pair: wca, epsilon: 1, sigma: 1}, {pair: morse, between: [A, B], depth: 1, alpha: 4, r0: 1.2, "
              "cutoff: 2.5}]\n",
        "box: {size: [16, 16, 16], periodic: [true, true, false]}\nparticles: [{chains: 300, length: 10, bond_length: "
        "1, temperature: 1}]\nforces: [{pair: morse, depth: 0.1, alpha: 1, r0: 1.5, cutoff: 2}, {bond: harmonic, k: "
        "50, r0: 1}]\n"};
    for (size_t k = 0; k < COUNT_OF(scenes) * 2; k++) {
        uint64_t hashes[2];
        for (int is_shared = 0; is_shared < 2; is_shared++) {
            carom_simulation *sim =
                simulate("types: {A: {}, B: {}}\n%sdynamics: {method: verlet, dt: 0.004, thermostat: "
                         "%s}\nrun: [{steps: %d}]",
                         scenes[k / 2], THERMOSTATS[k % 2], is_brief() ? 41 : 251);
            sim->device.is_shared = is_shared;
            hashes[is_shared] = carom_frame_hash(present_frame(finish(sim)));
            carom_simulation_destroy(sim);
        }
        assert_int_equal(hashes[0], hashes[1]);
    }
}

TEST(a_blow_up_names_its_step_and_particle) {
    /* In two steps of free flight the last two particles come to one point. */
    carom_simulation *sim =
        simulate("box: {size: [64, 64]}\nparticles: [{positions: [[40, 40], [2, 2], [18, 2]], velocities: [[0, 0], [4, "
                 "0], [-4, 0]]}]\n" LJ "dynamics: {method: verlet, dt: 1}\nrun: [{steps: 1000}]");
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_int_equal(carom_simulation_advance(sim, 1000, &failure), CAROM_RUN_FAILED);
        assert_non_null(strstr(failure.message, "step 3: particle 2"));
    }
    assert_true(carom_simulation_ended(sim));
    carom_simulation_destroy(sim);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_melt_starts_as_in_the_log_of_lammps),
        cmocka_unit_test(tail_corrections_of_a_mixture_match_the_integral),
        cmocka_unit_test(free_flight_wraps_and_counts_its_images),
        cmocka_unit_test(a_face_reflects_the_surface_of_a_particle),
        cmocka_unit_test(a_gas_stays_within_a_tilted_closed_box),
        cmocka_unit_test(reflecting_faces_do_not_heat_a_fluid),
        cmocka_unit_test(a_container_under_gravity_keeps_the_energy_and_bears_the_weight),
        cmocka_unit_test(walls_reflect_and_absorb_stepped_particles),
        cmocka_unit_test(thermostats_that_scale_keep_the_momentum),
        cmocka_unit_test(a_dimer_of_unequal_masses_swings_with_its_period),
        cmocka_unit_test(reversed_velocities_retrace_the_run),
        cmocka_unit_test(langevin_friction_is_mass_over_tau),
        cmocka_unit_test(the_device_draws_the_random_numbers_of_the_host),
        cmocka_unit_test(threads_outputs_and_slices_do_not_change_a_run),
        cmocka_unit_test(sharing_the_device_does_not_change_a_run),
        cmocka_unit_test(a_blow_up_names_its_step_and_particle),
    };
    return RUN_TESTS(tests);
}
