/* Timing pictures of the melt and of a vortex, and what they cost the run. docs/performance.md gives the method. */
#include "bench/bench.h"
#include "embedded_vortex_scene.h"
#include "viewer/viewer.h"

#include <stdlib.h>

static const int FULL_HD[2] = {1920, 1080};
enum { WARM_UP_STEPS = 500 };

typedef struct {
    carom_simulation *sim;
    viewer *viewer; /* NULL offscreen */
    carom_picture picture;
    double seconds; /* of a sample */
    double frames, steps_a_second, drawing_seconds;
} render_loop;

static carom_status draw(render_loop *b, carom_error *err) {
    carom_image_writer *image_writer = b->sim->outputs.image_writer;
    carom_drawables drawables;
    TRY(carom_image_writer_lend(image_writer, &image_writer->view, &drawables, err));
    TRY(carom_renderer_draw(&image_writer->renderer, &drawables, &image_writer->view, &b->picture, err));
    glFinish();
    b->frames++;
    return CAROM_OK;
}

static carom_status run_unseen(render_loop *b, carom_error *err) {
    return viewer_run_until(b->sim, HUGE_VAL, carom_host_seconds() + 0.1, &b->steps_a_second, err);
}

static carom_status run_and_draw(render_loop *b, carom_error *err) {
    if (b->viewer) {
        viewer_turn(b->viewer);
        b->frames = b->viewer->frames;
        return *b->viewer->trouble.message ? carom_fail(err, CAROM_RUN_FAILED, "%s", b->viewer->trouble.message)
                                           : CAROM_OK;
    }
    TRY(viewer_run_until(b->sim, HUGE_VAL, carom_host_seconds() + 1.0 / 30 - b->drawing_seconds, &b->steps_a_second,
                         err));
    const double began = carom_host_seconds();
    TRY(carom_simulation_thermo(b->sim, err));
    TRY(draw(b, err));
    b->drawing_seconds = carom_host_seconds() - began;
    return CAROM_OK;
}

/* Gives steps and frames a second. */
static carom_status time_sample(render_loop *b, carom_status (*turn)(render_loop *, carom_error *), double *steps,
                                double *frames, carom_error *err) {
    const double began = carom_host_seconds(), first_frame = b->frames;
    const int64_t first_step = b->sim->state.now.step;
    while (carom_host_seconds() < began + b->seconds) TRY(turn(b, err));
    const double seconds = carom_host_seconds() - began;
    *steps = (double)(b->sim->state.now.step - first_step) / seconds;
    *frames = (b->frames - first_frame) / seconds;
    return CAROM_OK;
}

/* The spheres must fill the outline of the box. Its area is half the sum of those of its faces, as they are seen.
 */
static carom_status check_picture(const carom_picture *picture, const carom_box *box, double *filled,
                                  carom_error *err) {
    double outline = 0, covered = 0;
    for (int face = 0; face < 6; face++) {
        const int base = face / 3 << face % 3, a = 1 << (face + 1) % 3, b = 1 << (face + 2) % 3;
        const int corners[4] = {base, base | a, base | a | b, base | b};
        double p[4][2];
        for (int k = 0; k < 4; k++)
            carom_projection_project(&picture->projection, carom_box_corner(box, corners[k]), p[k]);
        outline += fabs((p[2][0] - p[0][0]) * (p[3][1] - p[1][1]) - (p[2][1] - p[0][1]) * (p[3][0] - p[1][0])) / 4;
    }
    uint8_t *pixels = carom_picture_read(picture);
    if (!pixels) return carom_out_of_memory(err);
    for (size_t k = 0; k < (size_t)picture->size[0] * (size_t)picture->size[1]; k++) covered += pixels[3 * k + 2] < 200;
    free(pixels);
    *filled = covered / outline;
    return CAROM_OK;
}

static carom_status measure(render_loop *b, bench_run *run, carom_error *err) {
    const bool runs = run->spec->rendering != RENDER_ALONE;
    double frames[REPEATS], shares[REPEATS], unseen = 1, unused, covered;
    carom_status (*const turn)(render_loop *, carom_error *) = runs ? run_and_draw : draw;
    TRY(carom_simulation_run(b->sim, WARM_UP_STEPS, err));
    TRY(time_sample(b, turn, &unused, &unused, err));
    for (int k = 0; k < REPEATS; k++) {
        if (runs) TRY(time_sample(b, run_unseen, &unseen, &unused, err));
        TRY(time_sample(b, turn, &shares[k], &frames[k], err));
        shares[k] /= unseen;
    }
    TRY(check_picture(b->viewer ? &b->viewer->picture : &b->picture, &b->sim->model.box, &covered, err));
    /* Spheres reach out of the box by their radius, and the labels add a little. Fields cover a part of it. */
    if (!(covered > (run->spec->view ? 0.1 : 0.98) && covered < 1.1))
        return carom_fail(
            err, CAROM_RUN_FAILED,
            "%s failed its check, as the picture covers %.3g of the box, so its rate is withheld; run the tests",
            run->spec->name, covered);
    bench_record(run, "{ss sI so sf}", "drawn_with", carom_image_writer_describe(b->sim->outputs.image_writer),
                 run->spec->view ? "cells" : "particles",
                 (json_int_t)(run->spec->view ? grid_cells(&b->sim->model.grid) : b->sim->state.particle_count),
                 "frames_per_second", bench_rate_json(bench_rate_of(frames)), "box_covered", covered);
    if (runs) bench_record(run, "{so}", "share_of_speed", bench_rate_json(bench_rate_of(shares)));
    return CAROM_OK;
}

static carom_status time_offscreen(render_loop *b, bench_run *run, carom_error *err) {
    TRY(carom_image_writer_create(&b->sim->outputs, true, err));
    TRY(carom_offscreen_enter(&b->sim->outputs.image_writer->offscreen, err));
    carom_status status = carom_picture_resize(&b->picture, FULL_HD, err);
    if (status == CAROM_OK) status = measure(b, run, err);
    carom_picture_destroy(&b->picture);
    carom_offscreen_leave(&b->sim->outputs.image_writer->offscreen);
    return status;
}

static carom_status time_in_window(render_loop *b, bench_run *run, carom_error *err) {
    b->viewer->options = &(const cli_options){.operands = (const char *[]){"the benchmark"}, .quiet = true};
    b->viewer->run.progress.is_quiet = true;
    TRY(viewer_find_display(err));
    TRY(viewer_open(b->viewer, FULL_HD[0], FULL_HD[1], err));
    TRY(carom_image_writer_create(&b->sim->outputs, false, err));
    TRY(viewer_run_adopt(b->viewer, b->sim, false, err));
    return measure(b, run, err);
}

carom_status bench_render(bench_run *run, carom_error *err) {
    /* The vortex is slow, so that it keeps its shape however long it is timed. */
    TRY(run->spec->view
            ? bench_create(run, err, VORTEX_SCENE,
                           "cells=%d;fluid.speed=1000;fluid.smagorinsky=0;run=[{steps: 1e12}];output=[];view=%s",
                           run->spec->size[0], run->spec->view)
            : bench_create_melt(run, SHIFTED_LJ, err));
    run->sim->model.view.pace = HUGE_VAL;
    render_loop b = {.seconds = run->seconds, .sim = run->sim};
    if (run->spec->rendering != RENDER_IN_WINDOW) return time_offscreen(&b, run, err);
    b.viewer = calloc(1, sizeof *b.viewer);
    if (!b.viewer) return carom_out_of_memory(err);
    const carom_status status = time_in_window(&b, run, err);
    /* The simulation draws in the window's context, so it goes first. */
    bench_release(run);
    viewer_close(b.viewer);
    free(b.viewer);
    return status;
}
