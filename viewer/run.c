/* Showing a run: starting it, again too, and following its scene file. */
#include "simulation/checkpoint.h"
#include "viewer/viewer.h"
#include "viz/default_view.h"

#include <stdlib.h>
#include <string.h>

static const double SECONDS_BETWEEN_POLLS = 0.15;

carom_status viewer_run_until(carom_simulation *sim, double until, double deadline, double *steps_a_second,
                              carom_error *err) {
    sim->pause = until;
    while (sim->state.outcome == RUN_GOING && !carom_simulation_is_at_pause(sim)) {
        const double began = carom_host_seconds(), steps = floor(fmin((deadline - began) * *steps_a_second, 1e12));
        const int64_t from = sim->state.now.step;
        sim->patience = fmax(0, deadline - began);
        TRY(carom_simulation_run(sim, !present_stage(&sim->state)->has_steps ? STAGE_PARTS : (int64_t)fmax(1, steps),
                                 err));
        const double now = carom_host_seconds();
        if (sim->state.now.step > from) *steps_a_second = (double)(sim->state.now.step - from) / (now - began);
        /* Each call makes the GPU wait for the host, so a small remainder is not worth another. */
        if (deadline - now < 0.1 * (now - began)) break;
    }
    return CAROM_OK;
}

static carom_status note_progress(viewer *v, carom_error *err) {
    viewer_run *run = &v->run;
    carom_simulation *sim = run->sim;
    /* Photons and the minimiser take steps in which no time passes. */
    const bool has_moved = moments_differ(sim->state.now, run->shown) || v->plot.thermo.count == 0;
    run->shown = sim->state.now;
    v->time = sim->state.now.time;
    v->has_ended = sim->state.outcome != RUN_GOING;
    v->is_picture_stale |= has_moved || v->has_ended;
    cli_progress_update(&run->progress, sim);
    if (!has_moved) return CAROM_OK;
    TRY(carom_simulation_thermo(sim, err));
    return viewer_plot_add(&v->plot, sim->state.row, err);
}

static carom_status advance(viewer *v, double until, double deadline, carom_error *err) {
    TRY(viewer_run_until(v->run.sim, until, deadline, &v->run.steps_a_second, err));
    return note_progress(v, err);
}

/* Events have no steps, and go on by what a picture shows at the present pace. */
static carom_status step(viewer *v, int steps, carom_error *err) {
    carom_simulation *sim = v->run.sim;
    if (v->has_ended) return CAROM_OK;
    sim->patience = 1;
    sim->pause = !present_stage(&sim->state)->has_steps ? v->time + v->view.pace / 30 : HUGE_VAL;
    TRY(carom_simulation_run(sim, isinf(sim->pause) ? steps : STAGE_PARTS, err));
    return note_progress(v, err);
}

static carom_status lend(viewer *v, carom_error *err) {
    if (v->view.plot.is_shown)
        TRY(carom_member_plot_take(&v->renderer->members, &v->run.sim->state, &v->view, v->picture.size, err));
    const carom_view *chosen = &v->run.sim->outputs.image_writer->view;
    carom_trails_keep(&v->renderer->trails, &v->view, &v->run.sim->model.box,
                      chosen->trails.is_shown * chosen->trails.amount);
    return carom_image_writer_lend(v->run.sim->outputs.image_writer, &v->view, &v->drawables, err);
}

static carom_status restart(viewer *v, carom_error *err);
static const viewer_show RUN_SHOW = {.advance = advance, .step = step, .restart = restart, .lend = lend};

static bool show_the_same_things(const carom_view *a, const carom_view *b) {
    return a->has_particles == b->has_particles && a->has_fields == b->has_fields && a->scalars == b->scalars &&
           a->has_flow == b->has_flow && a->optional_colors == b->optional_colors;
}

carom_status viewer_run_adopt(viewer *v, carom_simulation *sim, bool keeps_view, carom_error *err) {
    const carom_box *box = &sim->model.box, *earlier = &v->drawables.box;
    bool is_alike =
        box->dimensions == earlier->dimensions && show_the_same_things(&sim->outputs.image_writer->view, &v->view);
    for (int k = 0; k < 3; k++) is_alike &= box->size[k] == earlier->size[k] && box->origin[k] == earlier->origin[k];
    if (sim->model.view.plot.is_shown)
        is_alike = v->view.plot.is_shown && v->run.quantities == sim->model.members.quantities &&
                   v->view.plot.is_map == sim->model.view.plot.is_map &&
                   memcmp(v->view.plot.axes, sim->model.view.plot.axes, sizeof v->view.plot.axes) == 0;
    v->run.quantities = sim->model.members.quantities;
    if (!keeps_view || !is_alike) v->view = sim->outputs.image_writer->view;

    v->show = &RUN_SHOW;
    v->run.sim = sim;
    v->run.steps_a_second = 0;
    v->renderer = &sim->outputs.image_writer->renderer;
    v->picture.scale.is_set = false;
    v->due = sim->state.now.time;
    v->run.changes++;
    v->panel.edit.phase = EDIT_NONE;
    *v->trouble.message = '\0';
    if (!viewer_parameters(v) || v->parameter >= viewer_parameters(v)->count) v->parameter = 0;
    TRY(viewer_plot_begin(&v->plot, &sim->outputs, keeps_view || is_alike, err));
    TRY(carom_simulation_run(sim, 0, err));
    TRY(note_progress(v, err));
    TRY(lend(v, err));
    /* The run may fail at once, and its state cannot be drawn after that. */
    return viewer_draw_picture(v, err);
}

int viewer_run_end(viewer *v, carom_error *err) {
    carom_simulation *sim = v->run.sim;
    if (!sim) return carom_fail(err, CAROM_BAD_INPUT, "%s", v->trouble.message);
    int status = sim->state.outcome == RUN_FINISHED ? CAROM_OK : (int)carom_simulation_halt(sim, err);
    cli_progress_clear(&v->run.progress);
    if (sim->state.outcome == RUN_STOPPED) status = cli_tell_stopped(sim, err);
    carom_device_enter(&sim->device);
    carom_survey_destroy(&v->choice.survey);
    v->choice = (viewer_choice){0};
    carom_simulation_destroy(sim);
    v->run.sim = NULL;
    v->renderer = NULL;
    v->has_ended = true;
    return status;
}

static void drop_run(viewer *v) {
    carom_error why;
    if (!v->run.sim) return;
    const bool was_sound = v->run.sim->state.outcome != RUN_FAILED;
    if (viewer_run_end(v, &why) == CAROM_RUN_FAILED && was_sound) fprintf(stderr, "%s\n", why.message);
}

static carom_status read_view(const carom_scene *scene, carom_view *view, carom_error *err) {
    carom_model model = {0};
    const carom_status status = carom_model_read(&model, scene, &(carom_warnings){0}, err);
    *view = model.view;
    carom_model_destroy(&model);
    return status;
}

static carom_status prepare(viewer *v, const carom_scene *scene, carom_simulation **sim, carom_error *err) {
    carom_simulation *earlier = v->run.sim;
    /* The run that is shown goes on until the next is sure to start, unless there is no room for both. */
    if (earlier && earlier->device.peak_bytes > carom_device_free_bytes(&earlier->device) / 2) {
        TRY(read_view(scene, &(carom_view){0}, err));
        drop_run(v);
    }
    TRY(carom_simulation_prepare(scene, v->options->device, v->options->threads, sim, err));
    if (!v->window) TRY(viewer_open(v, WINDOW_WIDTH, WINDOW_HEIGHT, err));
    return carom_image_writer_create(&(*sim)->outputs, false, err);
}

/* It can be had only before the run begins. */
static void keep_plan(viewer_run *run, carom_simulation *sim) {
    const char *plan;
    free(run->plan);
    run->plan = carom_simulation_describe(sim, CAROM_PLAN, 0, &plan, NULL) == CAROM_OK ? strdup(plan) : NULL;
}

carom_status viewer_run_start(viewer *v, const carom_scene *scene, bool keeps_view, carom_error *err) {
    carom_simulation *sim = NULL;
    const bool is_repeat = v->window;
    carom_scene to_run = *scene;
    char folder[PATH_MAX];
    cli_name_folder(v->options, folder);
    const carom_options options = cli_run_options(v->options, folder, is_repeat);
    to_run.keeps_1_0_defaults = options.resumes && carom_folder_keeps_1_0_defaults(folder);
    carom_status status = prepare(v, &to_run, &sim, err);
    if (status == CAROM_OK) {
        drop_run(v);
        keep_plan(&v->run, sim);
        carom_device_enter(&sim->device);
        status = carom_simulation_record_as(sim, &options, err);
    }
    if (status != CAROM_OK) {
        carom_simulation_destroy(sim);
        return status;
    }
    snprintf(v->run.folder, sizeof v->run.folder, "%s", sim->outputs.recorder.folder);
    if (!is_repeat) cli_warn_of_later_run(v->options);
    v->run.progress = cli_progress_begin(sim, v->options->quiet);
    v->run.progress.is_watched = true;
    return viewer_run_adopt(v, sim, keeps_view, err);
}

static carom_status restart(viewer *v, carom_error *err) {
    TRY(viewer_run_start(v, v->run.scene, true, err));
    viewer_tell(v, "Started again, into %s", v->run.folder);
    return CAROM_OK;
}

carom_status viewer_run_begin(viewer *v, carom_error *err) {
    stat(v->options->operands[0], &v->run.read_file);
    TRY(cli_open_scene(v->options, &v->run.scene, err));
    v->run.as_read = v->run.scene->root;
    return viewer_run_start(v, v->run.scene, false, err);
}

/* Leaves out a key of the two maps themselves. */
static bool are_same(const carom_node *a, const carom_node *b, const char *but_for) {
    if (!a || !b) return a == b;
    if (a->kind != b->kind || strcmp(a->text, b->text) != 0) return false;
    if (a->count - (carom_node_get(a, but_for) != NULL) != b->count - (carom_node_get(b, but_for) != NULL))
        return false;
    for (int k = 0; k < a->count; k++) {
        const carom_node *item = a->items[k];
        if (a->kind == NODE_MAP && strcmp(item->key, but_for) == 0) continue;
        if (!are_same(item, a->kind == NODE_MAP ? carom_node_get(b, item->key) : b->items[k], "")) return false;
    }
    return true;
}

static carom_status keep_values_set_by_hand(const viewer_run *run, carom_scene *scene, carom_error *err) {
    const carom_node *set = carom_node_get(run->scene->root, "parameters");
    const carom_node *read = carom_node_get(run->as_read, "parameters");
    for (int k = 0; set && k < set->count; k++) {
        char assignment[256];
        snprintf(assignment, sizeof assignment, "%s=%s", set->items[k]->key, set->items[k]->text);
        if (set->items[k] != carom_node_get(read, set->items[k]->key)) TRY(carom_scene_set(scene, assignment, err));
    }
    return CAROM_OK;
}

static carom_status take_scene(viewer *v, carom_scene *scene, carom_error *err) {
    const carom_simulation *sim = v->run.sim;
    const carom_node *earlier = v->run.as_read;
    const bool is_same_view = are_same(carom_node_get(earlier, "view"), carom_node_get(scene->root, "view"), "");
    bool goes_on = v->renderer && are_same(earlier, scene->root, "view");
    /* A run's pictures must be those that its saved scene gives. */
    for (int k = 0; goes_on && !is_same_view && k < sim->model.output_count; k++)
        goes_on = !output_is_picture(&sim->model.outputs[k]);
    if (!goes_on) {
        TRY(viewer_run_start(v, scene, is_same_view, err));
        viewer_tell(v, "The scene has changed, and starts again, into %s", v->run.folder);
        return CAROM_OK;
    }
    carom_view view;
    TRY(keep_values_set_by_hand(&v->run, scene, err));
    scene->keeps_1_0_defaults = sim->model.keeps_1_0_defaults;
    TRY(read_view(scene, &view, err));
    if (!is_same_view) {
        v->view = carom_default_view_of_run(&sim->state, view);
        v->picture.scale.is_set = false;
    }
    *v->trouble.message = '\0';
    v->is_picture_stale = true;
    viewer_tell(v, "%s, and the run goes on", is_same_view ? "The scene is as it was" : "The view has changed");
    return CAROM_OK;
}

static bool is_same_version(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* A file counts as saved once two looks agree, so one that an editor is still writing is left alone. */
carom_status viewer_run_watch_file(viewer *v, carom_error *err) {
    viewer_run *run = &v->run;
    struct stat file;
    if (v->clock < run->polled_at + SECONDS_BETWEEN_POLLS || stat(v->options->operands[0], &file) != 0 ||
        !S_ISREG(file.st_mode))
        return CAROM_OK;
    const bool is_saved = is_same_version(&file, &run->polled_file) && !is_same_version(&file, &run->read_file);
    run->polled_file = file;
    run->polled_at = v->clock;
    if (!is_saved) return CAROM_OK;
    run->read_file = file;
    carom_scene *scene;
    TRY(cli_open_scene(v->options, &scene, err));
    const carom_node *as_read = scene->root;
    const carom_status status = take_scene(v, scene, err);
    carom_scene_destroy(status == CAROM_BAD_INPUT ? scene : run->scene);
    if (status != CAROM_BAD_INPUT) {
        run->scene = scene;
        run->as_read = as_read;
    }
    return status;
}
