/* Pictures whose pixels are known from geometry. */
#include "tests/support.h"
#include "viz/image_writer.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 200, RED = 0, GREEN = 1, BLUE = 2 };
static const double HALF_VIEW = 0.2679491924311227; /* tan 15 degrees */

#define AT_REST "dynamics: {method: verlet, dt: 0.001}\nrun: [{steps: 0}]\n"
#define CUBE "box: {size: [100, 100, 100], origin: -50}\n"
/* From the front, with x to the right, z up and y away. The box's edges lie outside the picture. */
#define FRONT(projection) \
    "camera: {center: [0, 0, 0], height: 10, azimuth: 0, elevation: 0, projection: " projection "}"

static uint8_t pixels[HEIGHT][WIDTH][3];

static carom_simulation *with_image_writer(carom_simulation *sim) {
    CHECK_OK(carom_image_writer_create(&sim->outputs, true, &failure));
    CHECK_OK(carom_simulation_run(sim, 0, &failure));
    return sim;
}

static void draw(carom_simulation *sim) {
    carom_image_writer *image_writer = sim->outputs.image_writer;
    carom_picture picture = {0};
    carom_drawables drawables;
    CHECK_OK(carom_offscreen_enter(&image_writer->offscreen, &failure));
    CHECK_OK(carom_picture_resize(&picture, (const int[2]){WIDTH, HEIGHT}, &failure));
    CHECK_OK(carom_image_writer_lend(image_writer, &image_writer->view, &drawables, &failure));
    CHECK_OK(carom_renderer_draw(&image_writer->renderer, &drawables, &image_writer->view, &picture, &failure));
    uint8_t *read = carom_picture_read(&picture);
    memcpy(pixels, read, sizeof pixels);
    free(read);
    carom_picture_destroy(&picture);
    carom_offscreen_leave(&image_writer->offscreen);
}

static void draw_end_of(carom_simulation *sim) {
    draw(finish(with_image_writer(sim)));
    carom_simulation_destroy(sim);
}

#define DRAW(...) draw_end_of(simulate(__VA_ARGS__))

/* For a camera with a height of 10 about the point 0. */
static const uint8_t *pixel_at(double right, double up) {
    return pixels[(int)floor(HEIGHT / 2.0 - up * HEIGHT / 10)][(int)floor(WIDTH / 2.0 + right * HEIGHT / 10)];
}

static bool is_white(const uint8_t *pixel) { return pixel[RED] == 255 && pixel[GREEN] == 255 && pixel[BLUE] == 255; }

/* In pixels from the middle, with y up. */
typedef struct {
    double area, x, y;
    int edge_pixels;
} patch;

/* What a picture on black lacks of the same on white is the background's share of each pixel, whatever the light. */
static patch measure_cover(carom_simulation *sim) {
    static uint8_t on_white[HEIGHT][WIDTH][3];
    draw(finish(with_image_writer(sim)));
    memcpy(on_white, pixels, sizeof pixels);
    memset(sim->outputs.image_writer->view.background, 0, sizeof(double[3]));
    draw(sim);
    carom_simulation_destroy(sim);
    patch p = {0};
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++) {
            const double cover = 1 - (on_white[row][column][GREEN] - pixels[row][column][GREEN]) / 255.0;
            p.area += cover;
            p.x += cover * (column + 0.5 - WIDTH / 2.0);
            p.y += cover * (HEIGHT / 2.0 - row - 0.5);
            p.edge_pixels += cover > 0.1 && cover < 0.9;
        }
    p.x /= p.area;
    p.y /= p.area;
    return p;
}

/* Four rays a pixel place an edge to about a fifth of a pixel, and the errors cancel as the root of its length. */
static void check_ellipse(patch p, double x, double y, double mean_radius) {
    const double tolerance = 0.2 / sqrt(mean_radius);
    CHECK_NEAR(p.x, x, tolerance);
    CHECK_NEAR(p.y, y, tolerance);
    CHECK_NEAR(sqrt(p.area / CAROM_PI), mean_radius, tolerance);
    assert_true(p.edge_pixels > 3 * mean_radius);
}

TEST(a_sphere_has_its_place_and_radius_under_each_engine_and_in_any_units) {
    const char *const dynamics[] = {"{method: verlet, dt: 0.001*u}", "{method: events}"};
    const double radii[] = {0.2, 1.5}, units[] = {1, 1e-9};
    for (int k = 0; k < 4; k++)
        check_ellipse(measure_cover(simulate(
                          "parameters: {u: %g}\nbox: {size: [100*u, 100*u, 100*u], origin: -50*u}\n"
                          "particles: [{positions: [[1*u, 7*u, -1*u]], velocity: [1.13, 0, -0.5], diameter: %g*u}]\n"
                          "dynamics: %s\nrun: [{time: 2*u}]\n"
                          "view: {labels: false, camera: {center: [0, 0, 0], height: 10*u, azimuth: 0, "
                          "elevation: 0, projection: orthographic}}",
                          units[k == 1 || k == 2], 2 * radii[k % 2], dynamics[k / 2])),
                      20 * 3.26, 20 * -2, 20 * radii[k % 2]);
}

TEST(in_perspective_a_sphere_off_the_axis_is_the_ellipse_of_its_tangent_cone) {
    const double x = 4, y = -3, r = 1.5, z = 5 / HALF_VIEW + y, focus = HEIGHT / 2.0 / HALF_VIEW;
    const double long_half = focus * r * sqrt(x * x + z * z - r * r) / (z * z - r * r);
    const double short_half = focus * r / sqrt(z * z - r * r);
    check_ellipse(measure_cover(simulate(CUBE AT_REST "particles: [{positions: [[%g, %g, 0]], diameter: %g}]\n"
                                                      "view: {labels: false, " FRONT("perspective") "}",
                                         x, y, 2 * r)),
                  focus * x * z / (z * z - r * r), 0, sqrt(long_half * short_half));
}

TEST(a_disk_that_has_crossed_a_tilted_periodic_face_is_drawn_inside_the_box) {
    /* It moves by one edge, (50, 100), and by (2, 1) more. */
    check_ellipse(measure_cover(simulate("box: {size: [100, 100], origin: [-75, -50], tilt: [0.5, 0, 0]}\n"
                                         "particles: [{positions: [[0, 0]], velocity: [52, 101], diameter: 2}]\n"
                                         "dynamics: {method: events}\nrun: [{time: 1}]\n"
                                         "view: {labels: false, trails: false, camera: {center: [0, 0], height: 10}}")),
                  40, 20, 20);
}

/* The first type is blue, and the second orange. */
static bool shows_first_type(const uint8_t *pixel) { return pixel[BLUE] > pixel[RED]; }

TEST(the_nearer_surface_of_two_overlapping_spheres_wins_whichever_comes_first) {
    const char *const sources[] = {"{positions: [[-1, -0.5, 0]], type: A}", "{positions: [[1, 0, 0]], type: B}"};
    for (int first = 0; first < 2; first++) {
        DRAW(CUBE AT_REST "types: {A: {diameter: 4}, B: {diameter: 4}}\nparticles: [%s, %s]\n"
                          "view: {labels: false, " FRONT("orthographic") "}",
             sources[first], sources[1 - first]);
        /* They meet where 0.5 + sqrt(4 - (x + 1)^2) = sqrt(4 - (x - 1)^2), at x = 0.4163. */
        for (int column = -55; column < 55; column++)
            if (column != 8) assert_int_equal(shows_first_type(pixel_at((column + 0.5) / 20, 0.01)), column < 8);
    }
}

TEST(a_sphere_that_fills_the_picture_is_whole) {
    const char *const cases[] = {"[0, 20, 0]], diameter: 40", "[0, 1, 0]], diameter: 38", "[12, -5, 0]], diameter: 35"};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        const patch p = measure_cover(simulate(
            CUBE AT_REST "particles: [{positions: [%s}]\nview: {labels: false, " FRONT("perspective") "}", cases[k]));
        CHECK_NEAR(p.area, WIDTH * HEIGHT, 0);
    }
}

TEST(every_sphere_of_a_large_lattice_is_drawn_and_a_plane_clips_whole_ones) {
    /* Three layers of 72 by 44, one behind the other, of spheres too small for tiles and then large enough for them.
     * The small ones are not a whole number of pixels apart, or each would have the same error. */
    for (int zoom = 1; zoom <= 4; zoom += 3) {
        const patch p = measure_cover(simulate("box: {size: [200, 200, 200], origin: -100}\n" AT_REST
                                               "particles: [{lattice: sc, spacing: 1, diameter: 0.8, region: {block: "
                                               "{min: [-36.2, -1.7, -22.2], max: [35.7, 1.2, 21.7]}}}]\n"
                                               "view: {labels: false, clip: {normal: [1, 0, 0], point: [-0.2, 0, 0]}, "
                                               "camera: {center: [-0.013, 0, 0.007], height: %g, "
                                               "azimuth: 0, elevation: 0, projection: orthographic}}",
                                               zoom == 1 ? HEIGHT / 5.125 : 10));
        CHECK_NEAR(p.area / (WIDTH * HEIGHT / 2.0 * CAROM_PI * 0.16), 1, 0.03);
        CHECK_NEAR(p.x, -WIDTH / 4.0, 2.5 * zoom);
    }
}

/* The published ends and middle of viridis; the tolerance is for the palette's eight bits and its samples. */
static void check_viridis(const uint8_t *pixel, int half) {
    static const int COLORS_AT[3][3] = {{68, 1, 84}, {33, 145, 140}, {253, 231, 37}};
    for (int k = 0; k < 3; k++) CHECK_NEAR(pixel[k], COLORS_AT[half][k], 2);
}

#define SQUARE "box: {size: [8, 8], origin: -4}\nrun: [{steps: 0}]\n"
#define SQUARE_VIEW \
    "view: {labels: false, streamlines: false, colormap: viridis, camera: {center: [0, 0], height: 10}, "

TEST(a_known_field_has_the_known_colours) {
    const struct {
        const char *field, *view;
    } cases[] = {{"velocity: [(y + 4)/100, 0]", "color: speed, range: [0.02, 0.06]"},
                 {"velocity: [0, -y/100], storage: half", "color: velocity_y, range: [-0.02, 0.02]"},
                 {"pressure: 3*y, density: 900", "color: pressure, range: [-6, 6]"},
                 {"velocity: [-y^2/200, 0]", "color: vorticity, range: [-0.02, 0.02]"}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        DRAW(SQUARE "fluid: {spacing: 0.25, kinematic_viscosity: 0.01, speed: 0.1, %s}\n" SQUARE_VIEW "%s}",
             cases[k].field, cases[k].view);
        uint8_t middle[3];
        for (int c = 0; c < 3; c++) middle[c] = (uint8_t)((pixel_at(1, 0.01)[c] + pixel_at(1, -0.01)[c]) / 2);
        check_viridis(pixel_at(-3, -2.5), k == 1 ? 2 : 0);
        check_viridis(middle, 1);
        check_viridis(pixel_at(3, 2.5), k == 1 ? 0 : 2);
        assert_true(is_white(pixel_at(4.2, 0)));
    }
}

#define FLUID_CUBE "box: {size: [8, 8, 8], origin: -4}\nrun: [{steps: 0}]\n"

TEST(a_slice_shows_its_own_plane) {
    for (int k = 0; k < 3; k++) {
        DRAW(
            FLUID_CUBE
            "fluid: {spacing: 0.5, kinematic_viscosity: 0.01, speed: 0.1, pressure: \"x > 0 && z > 2 ? 1e-3*y : "
            "-1e-2\"}\n"
            "view: {labels: false, streamlines: false, colormap: viridis, color: pressure, range: [-1.75e-3, 2.25e-3], "
            "slice: {axis: y, position: %g}, " FRONT("orthographic") "}",
            -1.75 + 2 * k);
        check_viridis(pixel_at(2, 3), k);
        check_viridis(pixel_at(-2, 3), 0);
        check_viridis(pixel_at(2, 1), 0);
    }
}

TEST(the_default_slice_finds_a_channel_that_is_off_the_middle) {
    carom_simulation *sim = with_image_writer(
        simulate(FLUID_CUBE "fluid: {spacing: 0.5, kinematic_viscosity: 0.01, speed: 0.1}\n"
                            "walls: {chip: {block: {min: [-5, 2, -1], max: [5, 3.5, 1]}, hollow: true}}"));
    assert_int_equal(sim->outputs.image_writer->view.slice.axis, 1);
    CHECK_NEAR(sim->outputs.image_writer->view.slice.position, 2.75, 0.05);
    carom_simulation_destroy(sim);
}

/* Turning at the rate w(r) = w0 exp(-r^2 / a^2), a fluid has Q = w^2 (1 - 2 r^2 / a^2). */
#define VORTEX                                                        \
    "fluid: {spacing: 0.125, kinematic_viscosity: 0.01, speed: 0.1, " \
    "velocity: [-0.05*y*exp(-((x - 0.5)^2 + y^2)/4), 0.05*(x - 0.5)*exp(-((x - 0.5)^2 + y^2)/4), 0]}\n"

TEST(a_vortex_is_a_tube_as_wide_as_its_threshold_says) {
    const double threshold = 0.05 * exp(-0.25) * sqrt(0.5); /* at r = 1 */
    DRAW(FLUID_CUBE VORTEX "view: {labels: false, vortices: %.9g, streamlines: false, " FRONT("orthographic") "}",
         threshold);
    /* Opacity sets in at 0.85 of the threshold, which is at r = 1.095. */
    for (int side = -1; side <= 1; side += 2) {
        assert_false(is_white(pixel_at(0.5 + side * 1.0, 1)));
        assert_true(is_white(pixel_at(0.5 + side * 1.15, 1)));
    }
    assert_true(pixel_at(0.5, 1)[RED] < 200);
}

TEST(a_streamline_of_a_vortex_is_a_circle) {
    /* The first seed is at a third and a half of the way between the outermost cells. */
    const double radius = 0.5 - (-4 + 0.0625 + 7.875 / 3);
    DRAW(FLUID_CUBE VORTEX
         "view: {labels: false, vortices: false, slice: false, streamlines: 1, camera: {center: [0, 0, 0], height: 10, "
         "azimuth: 0, elevation: 90, projection: orthographic}}");
    for (int k = 0; k < 36; k++) {
        const double c = cos(k * CAROM_PI / 18), s = sin(k * CAROM_PI / 18);
        assert_false(is_white(pixel_at(0.5 + radius * c, radius * s)));
        assert_true(is_white(pixel_at(0.5 + (radius + 0.13) * c, (radius + 0.13) * s)));
        assert_true(is_white(pixel_at(0.5 + (radius - 0.13) * c, (radius - 0.13) * s)));
    }
}

TEST(a_wall_is_drawn_with_its_cuts) {
    const patch p = measure_cover(simulate("box: {size: [12, 12, 12], origin: -6}\nrun: [{steps: 0}]\n"
                                           "walls: {bead: {block: {min: [-3, -1, -2], max: [3, 1, 2]}, minus: "
                                           "[{cylinder: {center: [1, 0, 0], axis: [0, 1, 0], radius: 1.5}}]}}\n"
                                           "fluid: {spacing: 0.5, kinematic_viscosity: 0.01, speed: 0.1}\n"
                                           "view: {labels: false, slice: false, streamlines: false, walls: solid, "
                                           "camera: {center: [0, 0, 0], height: 6.25, azimuth: 0, "
                                           "elevation: 0, projection: orthographic}}"));
    /* Facets stray from the bore by up to a hundredth of its area. */
    const double bore = CAROM_PI * 1.5 * 1.5;
    CHECK_NEAR(p.area / (32 * 32), 24 - bore, 0.01 * bore);
    CHECK_NEAR(p.x / 32, -bore / (24 - bore), 0.01);
}

TEST(a_container_is_glass_and_an_obstacle_hides_what_is_behind_it) {
    const char *const scene = CUBE AT_REST "particles: [{positions: [[-2, 2, 0], [2, 2, 0]], diameter: 1.5}]\n"
                                           "walls: {jar: {sphere: {center: [0, 0, 0], radius: 4.5}, hollow: true}, "
                                           "ball: {sphere: {center: [2, -1, 0], radius: 1}}}\n"
                                           "view: {labels: false, " FRONT("orthographic") "}";
    DRAW("%s", scene);
    assert_true(pixel_at(-2, 0)[BLUE] > pixel_at(-2, 0)[RED] + 60);
    assert_true(pixel_at(2, 0)[BLUE] < pixel_at(2, 0)[RED] + 30);
    assert_false(is_white(pixel_at(0, 4.3)));
    assert_true(is_white(pixel_at(0, 4.7)));
}

TEST(a_trail_turns_where_the_particle_did) {
    DRAW("box: {size: [8, 8], origin: -4, periodic: [true, false]}\n"
         "particles: [{positions: [[0, 1]], velocity: [1, 1], diameter: 0}]\ndynamics: {method: events}\nrun: [{time: "
         "7}]\n"
         "view: {labels: false, trails: 20, camera: {center: [0, 0], height: 10}}");
    const double on[][2] = {{1, 2}, {2.8, 3.8}, {3.2, 3.8}, {3.8, 3.2}, {-3.8, 2.8}, {-2, 1}};
    const double off[][2] = {{3, 3.7}, {0, 3}, {4.3, 2.7}, {-0.5, -0.5}};
    for (size_t k = 0; k < COUNT_OF(on); k++) assert_false(is_white(pixel_at(on[k][0], on[k][1])));
    for (size_t k = 0; k < COUNT_OF(off); k++) assert_true(is_white(pixel_at(off[k][0], off[k][1])));
}

static const char *const BUSY_SCENES[] = {
    "particles: [{lattice: fcc, cells: [8, 8, 8], density: 0.8442, temperature: 1.44}]\n"
    "forces: [{pair: lj, epsilon: 1, sigma: 1, cutoff: 2.5}]\n"
    "dynamics: {method: verlet, dt: 0.005, thermostat: {method: langevin, temperature: 1, tau: 1}}\n"
    "run: [{steps: 60}]\nview: {trails: 0.2}",
    "particles: [{lattice: fcc, cells: [6, 6, 6], packing: 0.3, temperature: 1}]\ndynamics: {method: events}\n"
    "run: [{time: 1}]\nview: {trails: 0.5}",
    "box: {size: [24, 20, 16], periodic: [true, true, false]}\nwalls: {ball: {sphere: {center: [9, 9, 8], radius: "
    "4}}}\n"
    "fluid: {spacing: 1, kinematic_viscosity: 0.02, dt: 1, velocity: [0.05*sin(y), 0.04*sin(x), 0], storage: half}\n"
    "run: [{steps: 60}]\nview: {vortices: true, slice: true, streamlines: true, color: vorticity}"};

static uint64_t hash_of(carom_simulation *sim) {
    uint64_t hash = carom_frame_hash(present_frame(sim));
    if (sim->state.fields) CHECK_OK(carom_lbm_hash(lbm_case_of(&sim->state)->fluid, &hash, &failure));
    carom_simulation_destroy(sim);
    return hash;
}

TEST(drawing_a_run_at_odd_times_leaves_its_state_as_it_was) {
    for (size_t k = 0; k < COUNT_OF(BUSY_SCENES); k++) {
        carom_simulation *sim = with_image_writer(simulate("%s", BUSY_SCENES[k]));
        while (sim->state.outcome == RUN_GOING) {
            sim->pause = sim->state.now.time + 0.277 * present_stage(&sim->state)->duration;
            CHECK_OK(carom_simulation_run(sim, INT64_MAX, &failure));
            draw(sim);
        }
        assert_int_equal(hash_of(sim), hash_of(finish(simulate("%s", BUSY_SCENES[k]))));
    }
}

TEST(sharing_with_the_gpu_gives_the_picture_that_a_copy_does) {
    static uint8_t shared[HEIGHT][WIDTH][3];
    if (!device.is_gpu) skip();
    for (size_t k = 0; k < COUNT_OF(BUSY_SCENES); k++) {
        for (int copies = 0; copies < 2; copies++) {
            if (copies) setenv("CAROM_NO_INTEROP", "1", true);
            carom_simulation *sim = finish(with_image_writer(simulate("%s", BUSY_SCENES[k])));
            unsetenv("CAROM_NO_INTEROP");
            assert_int_equal(sim->outputs.image_writer->renderer.route.shares, !copies);
            draw(sim);
            carom_simulation_destroy(sim);
            if (!copies) memcpy(shared, pixels, sizeof pixels);
        }
        assert_false(is_white(pixels[HEIGHT / 2][WIDTH / 2]));
        assert_memory_equal(shared, pixels, sizeof pixels);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sphere_has_its_place_and_radius_under_each_engine_and_in_any_units),
        cmocka_unit_test(in_perspective_a_sphere_off_the_axis_is_the_ellipse_of_its_tangent_cone),
        cmocka_unit_test(a_disk_that_has_crossed_a_tilted_periodic_face_is_drawn_inside_the_box),
        cmocka_unit_test(the_nearer_surface_of_two_overlapping_spheres_wins_whichever_comes_first),
        cmocka_unit_test(a_sphere_that_fills_the_picture_is_whole),
        cmocka_unit_test(every_sphere_of_a_large_lattice_is_drawn_and_a_plane_clips_whole_ones),
        cmocka_unit_test(a_known_field_has_the_known_colours),
        cmocka_unit_test(a_slice_shows_its_own_plane),
        cmocka_unit_test(the_default_slice_finds_a_channel_that_is_off_the_middle),
        cmocka_unit_test(a_vortex_is_a_tube_as_wide_as_its_threshold_says),
        cmocka_unit_test(a_streamline_of_a_vortex_is_a_circle),
        cmocka_unit_test(a_wall_is_drawn_with_its_cuts),
        cmocka_unit_test(a_container_is_glass_and_an_obstacle_hides_what_is_behind_it),
        cmocka_unit_test(a_trail_turns_where_the_particle_did),
        cmocka_unit_test(drawing_a_run_at_odd_times_leaves_its_state_as_it_was),
        cmocka_unit_test(sharing_with_the_gpu_gives_the_picture_that_a_copy_does),
    };
    return RUN_TESTS(tests);
}
