/* The window scheduler against the calendar: the same bits, whatever its window and skin. Without a GPU, the windows
 * run on one thread of the CPU. */
#include "collisions/parallel/window.h"
#include "tests/draws.h"
#include "tests/support.h"

typedef struct {
    double skin_factor, busy_share;
    bool screens;
} tuning;

static tuning detuning;

static carom_status create_detuned(carom_epoch *epoch, void **self, carom_error *err) {
    TRY(carom_window_scheduler.create(epoch, self, err));
    carom_window_detune(*self, detuning.skin_factor, detuning.busy_share, detuning.screens);
    return CAROM_OK;
}

static uint64_t final_hash(const char *scene, const char *request, const carom_scheduler *scheduler,
                           double min_collisions) {
    const char *usual = device_request;
    device_request = request;
    carom_simulation *sim = simulate("%s", scene);
    device_request = usual;
    choose_scheduler(sim, scheduler);
    const double collisions = 2 * measure(finish(sim), "collisions") + measure(sim, "wall_collisions");
    if (!(collisions >= min_collisions * (double)sim->state.particle_count))
        fail_msg("only %g collisions a particle", collisions / (double)sim->state.particle_count);
    const uint64_t hash = carom_frame_hash(present_frame(sim));
    carom_simulation_destroy(sim);
    return hash;
}

static void compare_over(double min_collisions, const char *scene, const char *dynamics, double time) {
    char text[2048];
    snprintf(text, sizeof text, "%s\ndynamics: {method: events, %s}\nrun: [{time: %g}]\noutput: [{thermo: t.csv}]",
             scene, dynamics, is_brief() ? time / 50 : time);
    const uint64_t hash = final_hash(text, "cpu", &carom_calendar_scheduler, is_brief() ? 0 : min_collisions);
    carom_scheduler detuned = carom_window_scheduler;
    detuned.create = create_detuned;
    const tuning settings[] = {{1, 0.4, true}, {0.3, 0.05, false}, {1.5, 0.95, true}};
    for (size_t k = 0; k < (is_brief() ? 1 : COUNT_OF(settings)); k++) {
        detuning = settings[k];
        assert_int_equal(final_hash(text, device_request, &detuned, 0), hash);
    }
}

static void compare(const char *scene, const char *dynamics, double time) { compare_over(100, scene, dynamics, time); }

#define SPHERES "particles: [{lattice: fcc, cells: [5, 5, 5], packing: 0.4, temperature: 1}]"
#define CLOSED_GAS "box: {size: [14, 14, 14], periodic: false}\nparticles: [{random: 200, temperature: 1}]\n"
#define OPEN_GAS "box: {size: [12, 12, 12]}\nparticles: [{random: 250, temperature: 1}]\n"

TEST(spheres_through_several_epochs) {
    compare("particles: [{lattice: fcc, cells: [3, 3, 3], packing: 0.3, temperature: 1}]", "", 150);
}
TEST(spheres_in_a_tilted_box) { compare("box: {tilt: [0.05, -0.1, 0.1]}\n" SPHERES, "", 6); }
TEST(disks) { compare("particles: [{lattice: hex, cells: [20, 12], packing: 0.65, temperature: 1}]", "", 8); }

TEST(a_mixture_of_ten_to_one) {
    compare("box: {size: [22, 22, 22]}\ntypes: {small: {density: 1}, large: {diameter: 10, density: 1}}\n"
            "particles: [{random: 3, type: large, temperature: 1}, {random: 700, temperature: 1}]",
            "", 130);
}

/* The calendar then has cells for each size, hashed ones if the box is thinly filled; the windows have one grid. */
TEST(three_sizes_in_random_boxes) {
    for (int seed = 0; seed < (is_brief() ? 2 : 6); seed++) {
        seed_draws(seed);
        const int d = 2 + seed % 2, counts[] = {2, 30, 1500};
        const double sizes[] = {between(7, 11), between(2.2, 4), 1}, packing = seed % 3 ? 0.2 : 0.03;
        double filled = 0;
        for (int k = 0; k < 3; k++) filled += counts[k] * carom_ball_volume(d, sizes[k]);
        const double side = fmax(pow(filled / packing, 1.0 / d), 2.4 * sizes[0]);
        char scene[1024];
        FILE *text = fmemopen(scene, sizeof scene, "w");
        fputs("box: {size: ", text);
        print_point(text, d, side, 1.2 * side);
        fputs(seed % 4 < 2 ? ", periodic: false}" : d == 3 ? ", tilt: [0.2, -0.1, 0.1]}" : "}", text);
        fputs("\nparticles:", text);
        for (int k = 0; k < 3; k++)
            fprintf(text, "\n  - {random: %d, diameter: %g, temperature: 1}", counts[k], sizes[k]);
        fclose(text);
        compare_over(3, scene, "", 1.5 / packing);
    }
}

/* Only then are a GPU's teams small enough to put off their comparisons; the CPU's one thread always does. */
TEST(more_spheres_than_threads) {
    if (!device.is_gpu) skip();
    compare_over(10, "particles: [{lattice: fcc, cells: [34, 34, 34], packing: 0.45, temperature: 1}]", "", 0.6);
    compare_over(3,
                 "box: {periodic: [true, false]}\nparticles: [{lattice: hex, cells: [300, 200], packing: 0.6, "
                 "diameter: {uniform: [0.9, 1.1]}, temperature: 1}]",
                 "restitution: 0.9", 0.8);
    compare_over(
        3,
        "particles: [{lattice: hex, cells: [300, 200], packing: 0.6, diameter: {uniform: [0.9, 1.1]}, temperature: 1}]",
        "restitution: 0.9", 0.8);
}

TEST(a_dilute_gas) { compare("box: {size: [30, 30, 30]}\nparticles: [{random: 100, temperature: 1}]", "", 4200); }

TEST(solid_walls) {
    compare(OPEN_GAS "walls: {a: {sphere: {center: [0, 0, 0], radius: 2}}, b: {block: {min: [4, 4, 4], max: [7, 6, "
                     "8]}, rotate: {axis: [1, 2, 3], angle: 30}},\n"
                     "  c: {cylinder: {center: [9, 2, 6], axis: [0, 0, 1], radius: 1}}, d: {capsule: {from: [2, 8, 2], "
                     "to: [3, 11, 5], radius: 0.7}}}",
            "", 75);
    compare(CLOSED_GAS "walls: {a: {cone: {center: [4, 4, 7], axis: [0, 1, 2], radii: [3, 0], length: 6}}, b: {plane: "
                       "{point: [14, 14, 7], normal: [-1, -1, -1]}},\n"
                       "  c: {cylinder: {center: [10, 4, 5], axis: [1, 1, 0], radius: 2, length: 3}}, d: {sphere: "
                       "{center: [2, 11, 2], radius: 0.2}, repeat: {count: [4, 1, 5], step: [2, 0, 2.5]}}}",
            "", 120);
}

TEST(hollow_walls_and_shells) {
    const char *const shapes[] = {
        "sphere: {center: [7, 7, 7], radius: 6}, hollow: true",
        "capsule: {from: [5, 7, 7], to: [9, 7, 7], radius: 5}, hollow: true",
        "cylinder: {center: [7, 7, 7], axis: [1, 0, 1], radius: 5, length: 9}, hollow: true",
        "cone: {center: [7, 7, 7], axis: [0, 0, 1], radii: [0, 8], length: 13}, hollow: true",
        "block: {min: [2, 2, 2], max: [12, 12, 11]}, rotate: {axis: [1, 1, 0], angle: 20}, hollow: true",
        "cone: {center: [7, 7, 7], axis: [0, 0, 1], radii: [1, 5], length: 6}, shell: true"};
    for (size_t k = 0; k < COUNT_OF(shapes); k++) {
        char scene[512];
        snprintf(scene, sizeof scene, CLOSED_GAS "walls: {w: {%s}}", shapes[k]);
        compare(scene, "", k + 1 < COUNT_OF(shapes) ? 45 : 120);
    }
}

TEST(gravity) {
    compare(CLOSED_GAS
            "forces: [{gravity: [0.1, 0, -1]}]\nwalls: {bowl: {sphere: {center: [7, 7, 8], radius: 8}, hollow: true}}",
            "", 50);
}
TEST(inelastic_grains) {
    compare("particles: [{lattice: fcc, cells: [4, 4, 4], packing: 0.5, temperature: 1}]", "restitution: 0.5", 1e7);
}
TEST(square_wells) { compare(SPHERES, "well: {range: 1.5, depth: 0.5}", 4); }

/* Pairs that chase each other's outdated crossings of the edge take a dozen sweeps a window, and far shorter windows.
 */
TEST(windows_with_wells_settle_in_a_few_sweeps) {
    carom_simulation *sim = simulate("particles: [{lattice: fcc, cells: [10, 10, 10], packing: 0.3, temperature: 1}]\n"
                                     "dynamics: {method: events, well: {range: 1.5, depth: 0.5}}\nrun: [{time: 2}]");
    choose_scheduler(sim, &carom_window_scheduler);
    const carom_edmd_run *run = part_of(finish(sim)->state.engines, &carom_edmd_engine);
    assert_true(carom_window_sweeps(run->edmd->scheduling) < 7);
    carom_simulation_destroy(sim);
}

/* Screening must pass on every event of a particle's own, and every crossing of a well's edge. */
TEST(random_mixes_of_walls_gravity_wells_and_sizes) {
    for (int seed = 0; seed < (is_brief() ? 4 : 16); seed++) {
        seed_draws(100 + seed);
        const int d = seed % 3 ? 3 : 2;
        const double side = d == 3 ? between(11, 15) : between(30, 40);
        char scene[1024], dynamics[128];
        FILE *text = fmemopen(scene, sizeof scene, "w");
        fputs("box: {size: ", text);
        print_point(text, d, side, 1.3 * side);
        fprintf(text, ", periodic: [%s, false%s]}\n", seed & 1 ? "true" : "false", d == 3 ? ", true" : "");
        fprintf(text, "particles: [{random: 3, diameter: %g, temperature: 1}, {random: 350, temperature: 1}]\n",
                seed & 2 ? between(2, 3) : 1);
        if (seed % 6 == 0)
            fprintf(text, "walls: {dish: {sphere: {center: [%g, %g], radius: %g}, hollow: true}}\n", 0.55 * side,
                    0.5 * side, 0.53 * side);
        if (seed & 4) fprintf(text, "forces: [{gravity: [0, %g%s]}]\n", between(-2, -0.1), d == 3 ? ", 0" : "");
        fclose(text);
        snprintf(dynamics, sizeof dynamics, seed & 8 ? "well: {range: %g, depth: %g}" : "restitution: 0.95",
                 between(1.1, 1.6), between(-0.5, 1));
        compare_over(5, scene, dynamics, 20);
    }
}

TEST(growth_and_a_thermostat) {
    compare(SPHERES, "growth: 0.03, thermostat: {method: andersen, temperature: 1, tau: 0.3}", 4);
}

TEST(thermal_sliding_and_absorbing_walls) {
    compare(
        CLOSED_GAS
        "walls: {x_min: {temperature: 3}, x_max: {temperature: 1, velocity: [0, 1, 0]}, y_min: {velocity: [0, 0, 1]},\n"
        "  z_min: {restitution: 0.5}, drain: {sphere: {center: [7, 7, 7], radius: 0.05}, absorb: true}}",
        "", 100);
}

TEST(lattices_full_of_ties) {
    compare("particles: [{lattice: sc, cells: [6, 6, 6], spacing: 1.25, velocity: ['sign(sin(pi*x/1.25))', "
            "'sign(sin(pi*y/1.25))', 'sign(sin(pi*z/1.25))']}]",
            "", 10);
    compare("box: {size: [16, 16], periodic: false}\nparticles: [{lattice: square, spacing: 1, region: {block: {min: "
            "[0, 0], max: [14, 14]}}, velocity: [x < 2, y < 3]}]",
            "", 90);
    compare("particles: [{lattice: square, cells: [8, 8], spacing: 1.5, velocity: ['sign(sin(pi*x/1.5))', "
            "'sign(sin(pi*y/3))']}]",
            "well: {range: 1.5, depth: 0.25}", 30);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spheres_through_several_epochs),
        cmocka_unit_test(spheres_in_a_tilted_box),
        cmocka_unit_test(disks),
        cmocka_unit_test(a_mixture_of_ten_to_one),
        cmocka_unit_test(three_sizes_in_random_boxes),
        cmocka_unit_test(more_spheres_than_threads),
        cmocka_unit_test(a_dilute_gas),
        cmocka_unit_test(solid_walls),
        cmocka_unit_test(hollow_walls_and_shells),
        cmocka_unit_test(gravity),
        cmocka_unit_test(inelastic_grains),
        cmocka_unit_test(square_wells),
        cmocka_unit_test(windows_with_wells_settle_in_a_few_sweeps),
        cmocka_unit_test(random_mixes_of_walls_gravity_wells_and_sizes),
        cmocka_unit_test(growth_and_a_thermostat),
        cmocka_unit_test(thermal_sliding_and_absorbing_walls),
        cmocka_unit_test(lattices_full_of_ties),
    };
    return RUN_TESTS(tests);
}
