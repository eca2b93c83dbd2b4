/* Playing saved frames, of whatever kind. */
#include "viewer/viewer.h"

#include <string.h>

/* The pace takes the frames to be evenly spaced. */
static double time_of_frame(const viewer_replay *r) {
    return r->duration * (double)r->frame / fmax(1, (double)r->frame_count - 1);
}

static carom_status go_to(viewer *v, double frame, carom_error *err) {
    viewer_replay *r = &v->replay;
    const size_t index = (size_t)fmax(0, fmin(frame, (double)r->frame_count - 1));
    if (index == r->frame) return CAROM_OK;
    *v->trouble.message = '\0';
    r->frame = index;
    v->has_ended = index + 1 == r->frame_count;
    v->is_picture_stale = true;
    const carom_status status = r->format->read(v, index, err);
    if (status != CAROM_OK) v->is_paused = true;
    return status;
}

static carom_status advance(viewer *v, double until, double deadline, carom_error *err) {
    (void)deadline;
    const viewer_replay *r = &v->replay;
    const double frames = isinf(until) ? 1 : floor((until - v->time) / r->duration * ((double)r->frame_count - 1));
    const double ahead = until - v->time + time_of_frame(r);
    TRY(go_to(v, (double)r->frame + fmax(0, frames), err));
    v->due = v->time + ahead - time_of_frame(r);
    return CAROM_OK;
}

static carom_status jump(viewer *v, double frame, carom_error *err) {
    TRY(go_to(v, frame, err));
    v->due = v->time;
    return CAROM_OK;
}

static carom_status step(viewer *v, int steps, carom_error *err) {
    return jump(v, (double)v->replay.frame + steps, err);
}
static carom_status restart(viewer *v, carom_error *err) { return jump(v, 0, err); }

carom_status viewer_replay_seek(viewer *v, double fraction, carom_error *err) {
    v->is_paused = v->is_window_stale = true;
    return jump(v, round(fraction * ((double)v->replay.frame_count - 1)), err);
}

static carom_status lend(viewer *v, carom_error *err) {
    v->replay.format->lend(v);
    v->drawables.time = v->time;
    return carom_measures_take(&v->replay.renderer.measures, NULL, carom_view_colors_used(&v->view), &v->drawables,
                               err);
}

const viewer_show viewer_replay_show = {.advance = advance, .step = step, .restart = restart, .lend = lend};

bool viewer_replay_recognise(const char *path) { return carom_pvd_recognise(path) || carom_trajectory_recognise(path); }

carom_status viewer_replay_open(viewer *v, carom_error *err) {
    viewer_replay *r = &v->replay;
    const cli_options *options = v->options;
    v->show = &viewer_replay_show;
    r->format = carom_pvd_recognise(options->operands[0]) ? &viewer_field_format : &viewer_particle_format;
    if (options->folder || options->overwrite || options->resume || options->no_checkpoint ||
        strncmp(options->device, "gpu", 3) == 0)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "a replay runs nothing, and writes no results; leave out the options that are for those");
    TRY(carom_device_open("cpu", options->threads, &r->cpu, err));
    TRY(r->format->open(v, err));
    v->due = v->time;
    v->has_ended = r->frame_count == 1;
    v->is_picture_stale = true;
    return CAROM_OK;
}

carom_status viewer_replay_begin(viewer *v, carom_error *err) {
    viewer_replay *r = &v->replay;
    TRY(viewer_open(v, WINDOW_WIDTH, WINDOW_HEIGHT, err));
    v->renderer = &r->renderer;
    TRY(carom_renderer_create(v->renderer, &r->cpu, err));
    if (!v->options->quiet) {
        fprintf(stderr, "Playing frames 0 to %zu, with ", r->frame_count - 1);
        r->format->describe(v, stderr);
        fprintf(stderr, ".\nDrawing with %s.\n", r->renderer.route.description);
    }
    return lend(v, err);
}

void viewer_replay_close(viewer *v) {
    viewer_replay *r = &v->replay;
    carom_survey_destroy(&v->choice.survey);
    if (v->renderer) carom_renderer_destroy(v->renderer);
    r->format->close(v);
    carom_model_destroy(&r->model);
    carom_scene_destroy(r->scene);
}
