/* Long event-driven runs against published values and exact results. docs/validation.md quotes what they print. */
#include "collisions/overlap.h"
#include "tests/support.h"

#include <stdlib.h>

static double compressibility(carom_simulation *sim) {
    return average_mean(last_average(sim, THERMO_pressure)) * measure(sim, "volume") / (double)sim->particles;
}

static void check_pressures(const char *path, const char *lattice, int dimensions, int expected_rows) {
    FILE *table = open_reference(path);
    char line[256], *row[3];
    int rows = 0;
    for (; next_reference_row(table, line, row, 3); rows++) {
        /* Enskog's relation, exact for equal hard particles. The times give 100 collisions a particle, and then 1,000.
         */
        const double z = strtod(row[2], NULL), rate = 2 * dimensions * (z - 1) / sqrt(CAROM_PI);
        carom_simulation *sim = finish(simulate(
            "particles: [{%s, packing: %s, temperature: 1}]\ndynamics: {method: events}\nrun: [{time: %g}, {time: %g}]",
            lattice, row[0], (z > 8 ? 600 : 100) / rate, 1000 / rate));
        const double measured_rate = 2 * sim->records[1].collisions / (double)sim->particles / sim->records[1].time;
        print_message("%dD, packing %s: Z %.4f (%+.3f%%), collision rate %+.3f%%\n", dimensions, row[0],
                      compressibility(sim), 100 * (compressibility(sim) / z - 1), 100 * (measured_rate / rate - 1));
        CHECK_NEAR(compressibility(sim) / z, 1, 0.002);
        CHECK_NEAR(measured_rate / rate, 1, 0.002);
        carom_simulation_destroy(sim);
    }
    fclose(table);
    assert_int_equal(rows, expected_rows);
}

TEST(pressure_of_spheres) {
    check_pressures("tests/reference/hard-sphere-pressure.csv", "lattice: fcc, cells: [10, 10, 10]", 3, 6);
}
TEST(pressure_of_disks) {
    check_pressures("tests/reference/hard-disk-pressure.csv", "lattice: square, cells: [64, 64]", 2, 4);
}

TEST(pressure_of_a_mixture) {
    FILE *table = open_reference("tests/reference/hard-sphere-mixture.csv");
    char line[256], *row[5];
    int rows = 0;
    for (; next_reference_row(table, line, row, 5); rows++) {
        carom_simulation *sim =
            finish(simulate("parameters: {L: (4000/%s)^(1/3)}\nbox: {size: [L, L, L]}\ntypes: {large: {diameter: 0.8}, "
                            "small: {diameter: 0.4}}\n"
                            "particles: [{random: 4000, type: {large: 1, small: 1}}]\ndynamics: {method: events}\n"
                            "run: [{time: 2.5, temperature: 1, set: {dynamics.growth: 0.1}}, {time: 3, temperature: 1, "
                            "set: {dynamics.growth: 0}}, {time: 12}]",
                            row[3]));
        print_message("mixture, packing %s: Z %.4f (%+.2f%%)\n", row[0], compressibility(sim),
                      100 * (compressibility(sim) / strtod(row[4], NULL) - 1));
        CHECK_NEAR(measure(sim, "packing"), strtod(row[0], NULL), 1e-6);
        CHECK_NEAR(compressibility(sim) / strtod(row[4], NULL), 1, 0.01);
        carom_simulation_destroy(sim);
    }
    fclose(table);
    assert_int_equal(rows, 4);
}

TEST(square_well_fluid) {
    /* The large-N limit of the etomica project's values. */
    carom_simulation *sim =
        finish(simulate("particles: [{lattice: fcc, cells: [10, 10, 10], density: 0.668482, temperature: 1}]\n"
                        "dynamics: {method: events, well: {range: 1.5, depth: 0.5}, thermostat: {method: andersen, "
                        "temperature: 1, tau: 0.2}}\n"
                        "run: [{time: 5}, {time: 100}, {time: 3, set: {dynamics.thermostat: null}}]"));
    const carom_average *averages = sim->records[1].averages, *energy = last_average(sim, THERMO_total_energy);
    const double pressure = average_mean(&averages[THERMO_pressure]),
                 potential = average_mean(&averages[THERMO_potential_energy]) / 4000;
    print_message("square well: P %.4f +- %.4f, U %.4f\n", pressure, carom_average_error(&averages[THERMO_pressure]),
                  potential);
    CHECK_NEAR(pressure / 1.8072, 1, 0.005);
    CHECK_NEAR(potential / -2.4729, 1, 0.005);
    CHECK_NEAR(measure(sim, "total_energy"), average_mean(energy), 1e-8);
    carom_simulation_destroy(sim);
}

TEST(haffs_law) {
    FILE *table = open_reference("tests/reference/granular-cooling.csv");
    char line[256], *row[4];
    int rows = 0;
    for (; next_reference_row(table, line, row, 4); rows++) {
        carom_simulation *sim = finish(simulate("particles: [{lattice: fcc, cells: [16, 16, 16], packing: %s, "
                                                "temperature: 1}]\ndynamics: {method: events}\n"
                                                "run: [{time: 10}, {time: %s / 2, set: {dynamics.restitution: %s}}]",
                                                row[0], row[3], row[1]));
        print_message("Haff, packing %s, e %s: %+.2f%%\n", row[0], row[1],
                      100 * (measure(sim, "temperature") * 2.25 - 1));
        CHECK_NEAR(measure(sim, "temperature") * 2.25, 1, 0.02);
        carom_simulation_destroy(sim);
    }
    fclose(table);
    assert_int_equal(rows, 8);
}

TEST(barometric_profile_over_a_thermal_floor) {
    enum { COUNT = 50000, BINS = 4 };
    carom_simulation *sim = finish(simulate(
        "box: {size: [5, 5, 60], periodic: [true, true, false]}\ntypes: {A: {mass: 2, diameter: 0}}\nforces: "
        "[{gravity: [0, 0, -0.5]}]\n"
        "particles: [{random: %d, region: {plane: {point: [0, 0, 5], normal: [0, 0, 1]}}}]\n"
        "walls: {z_min: {temperature: 1.5, velocity: [0.7, 0, 0]}}\ndynamics: {method: events}\nrun: [{time: 100}]",
        COUNT));
    double below[BINS] = {0};
    const carom_frame *frame = present_frame(sim);
    for (size_t i = 0; i < COUNT; i++)
        for (int k = 0; k < BINS; k++) below[k] += frame->position[3 * i + 2] < 1.5 * (k + 1) / 2;
    /* Each to four standard errors. */
    for (int k = 0; k < BINS; k++) CHECK_NEAR(below[k] / COUNT, 1 - exp(-(k + 1) / 2.0), 2 / sqrt(COUNT));
    CHECK_NEAR(measure(sim, "momentum_x") / (2 * COUNT), 0.7, 4 * sqrt(0.75 / COUNT));
    CHECK_NEAR(measure(sim, "kinetic_energy") / COUNT, 1.5 * 1.5 + 0.49, 10 / sqrt(COUNT));
    carom_simulation_destroy(sim);
}

TEST(mean_free_paths_of_billiards) {
    /* Exact: pi times the area over the perimeter, or in three dimensions four times the volume over the surface. */
    const struct {
        const char *size, *wall;
        double path;
    } cases[] = {{"1, 1", "sphere: {center: [0.9, 0.5], radius: 0.3}", (1 - CAROM_PI * 0.09) / 0.6},
                 {"40, 40", "sphere: {center: [0.9, 0.5], radius: 0.3}, repeat: {count: [40, 40], step: [1, 1]}",
                  (1 - CAROM_PI * 0.09) / 0.6},
                 {"5, 3", "capsule: {from: [1, 1], to: [3, 1], radius: 1}, hollow: true",
                  CAROM_PI * (CAROM_PI + 4) / (2 * CAROM_PI + 4)},
                 {"7, 7, 7", "cone: {center: [0, 0, 3], axis: [0, 0, 1], radii: [3, 0], length: 4}, hollow: true",
                  4.0 * 12 / 24}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        carom_simulation *sim = finish(
            simulate("box: {size: [%s]}\nparticles: [{random: 100000, diameter: 0, speed: 1}]\nwalls: {w: {%s}}\n"
                     "dynamics: {method: events}\nrun: [{time: 20}]\noutput: [{thermo: t.csv}]",
                     cases[k].size, cases[k].wall));
        const double path = 2e6 / measure(sim, "wall_collisions");
        print_message("billiard %zu: mean free path %.5f (%+.3f%%)\n", k, path, 100 * (path / cases[k].path - 1));
        CHECK_NEAR(path / cases[k].path, 1, 0.005);
        carom_simulation_destroy(sim);
    }
}

TEST(growing_spheres_jam_at_random_close_packing) {
    carom_simulation *sim =
        finish(simulate("box: {size: [10, 10, 10]}\nparticles: [{random: 500, temperature: 1}]\n"
                        "dynamics: {method: events, growth: 0.02, restitution: 0.99}\nrun: [{time: 100}]"));
    print_message("jammed at %.4f\n", measure(sim, "packing"));
    assert_true(sim->records[0].has_jammed);
    CHECK_NEAR(measure(sim, "packing"), 0.645, 0.015);
    carom_simulation_destroy(sim);
}

TEST(a_billion_collisions_keep_energy_and_distance) {
    /* The CPU takes a thousandth as many. */
    carom_simulation *sim =
        simulate("particles: [{lattice: fcc, cells: [%s], packing: 0.45, temperature: 1}]\ndynamics: {method: events}\n"
                 "run: [{time: 150}]\noutput: [{thermo: t.csv}]",
                 device.is_gpu ? "50, 50, 50" : "5, 5, 5");
    const double energy = measure(sim, "total_energy"), change = measure(finish(sim), "total_energy") / energy - 1;
    carom_overlap overlap;
    CHECK_OK(carom_overlap_find(present_frame(sim), (carom_wall_set){0}, device.threads, &overlap, &failure));
    print_message("after %.3g collisions the energy has changed by %.2g, and the deepest overlap is %.2g\n",
                  measure(sim, "collisions"), change, overlap.depth);
    assert_true(measure(sim, "collisions") > (device.is_gpu ? 1e9 : 1e6));
    CHECK_NEAR(change, 0, 1e-10);
    CHECK_NEAR(overlap.depth, 0, 1e-9);
    carom_simulation_destroy(sim);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pressure_of_spheres),
        cmocka_unit_test(pressure_of_disks),
        cmocka_unit_test(pressure_of_a_mixture),
        cmocka_unit_test(square_well_fluid),
        cmocka_unit_test(haffs_law),
        cmocka_unit_test(barometric_profile_over_a_thermal_floor),
        cmocka_unit_test(mean_free_paths_of_billiards),
        cmocka_unit_test(growing_spheres_jam_at_random_close_packing),
        cmocka_unit_test(a_billion_collisions_keep_energy_and_distance),
    };
    return RUN_TESTS(tests);
}
