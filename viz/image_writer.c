#include "viz/image_writer.h"

#include "viz/default_view.h"

#include <stdlib.h>

static const carom_picture_settings *settings_of(const carom_image_writer *p, int output) {
    return p->run->each[output].def->settings;
}

static carom_status create_pictures(carom_image_writer *p, carom_error *err) {
    const carom_model *model = p->run->state->model;
    TRY(carom_renderer_create(&p->renderer, p->run->state->device, err));
    carom_trails_keep(&p->renderer.trails, &p->view, &model->box, 0);
    for (int k = 0; k < model->output_count; k++) {
        if (!output_is_picture(&model->outputs[k])) continue;
        p->outputs[k].picture.has_alpha = p->view.is_transparent && settings_of(p, k)->frame_rate == 0;
        TRY(carom_picture_resize(&p->outputs[k].picture, settings_of(p, k)->pixels, err));
    }
    return CAROM_OK;
}

carom_status carom_image_writer_create(carom_outputs *run, bool is_offscreen, carom_error *err) {
    carom_state *state = run->state;
    const carom_model *model = state->model;
    if (!model->view.has_particles && !model->view.has_fields && !model->view.plot.is_shown)
        return node_fail(err, model->root, "the scene has no particles or fields to draw; use `carom run`");
    bool has_video = false;
    for (int k = 0; k < model->output_count; k++) has_video |= model->outputs[k].writer == &carom_video_output;
    const bool is_idle = !ranks_is_first(state->device->ranks);
    if (has_video && !is_idle) TRY(carom_video_try(err));
    carom_image_writer *p;
    TRY_TAKE(&state->arena, p, 1, err);
    TRY_TAKE(&state->arena, p->outputs, model->output_count, err);
    TRY_TAKE(&state->arena, p->standing_walls, model->walls.count + MAX_ROTORS, err);
    p->run = run;
    p->view = carom_default_view_of_run(state, model->view);
    if (is_idle) {
        carom_trails_keep(&p->renderer.trails, &p->view, &model->box, 0);
        p->is_idle = true;
        run->image_writer = p;
        return CAROM_OK;
    }
    if (is_offscreen) TRY(carom_offscreen_create(state->device, &p->offscreen, err));
    carom_status status = carom_offscreen_enter(&p->offscreen, err);
    if (status == CAROM_OK) {
        status = create_pictures(p, err);
        carom_offscreen_leave(&p->offscreen);
    }
    if (status == CAROM_OK)
        run->image_writer = p;
    else
        carom_image_writer_destroy(p);
    return status;
}

carom_status carom_image_writer_provide(carom_outputs *run, carom_error *err) {
    for (int k = 0; k < run->count && !run->image_writer; k++)
        if (output_is_picture(run->each[k].def)) return carom_image_writer_create(run, true, err);
    return CAROM_OK;
}

static carom_status lend(carom_image_writer *p, uint64_t colors, carom_drawables *drawables, carom_error *err) {
    carom_state *state = p->run->state;
    TRY(carom_drawables_of_run(state, p->standing_walls, colors & LOAD_COLORS ? NEEDS_LOADS : NEEDS_VELOCITIES,
                               drawables, err));
    TRY(carom_measures_take(&p->renderer.measures, state, colors, drawables, err));
    return carom_gathered_copy_take(&p->gathered_copy, drawables, err);
}

carom_status carom_image_writer_lend(carom_image_writer *p, const carom_view *view, carom_drawables *drawables,
                                     carom_error *err) {
    return lend(p, carom_view_colors_used(view), drawables, err);
}

static carom_status draw(carom_image_writer *p, int output, carom_drawables drawables, carom_error *err) {
    const carom_picture_settings *settings = settings_of(p, output);
    carom_picture_output *own = &p->outputs[output];
    carom_output_file *file = &p->run->recorder.files[output];
    const char *path = file->records.path;
    char numbered[PATH_MAX];
    /* A picture that stands alone owes nothing to the one that it replaces. */
    if (!carom_path_number(path, file->written, numbered) && settings->frame_rate == 0)
        own->picture.scale.is_set = false;
    TRY(carom_renderer_draw(&p->renderer, &drawables, &p->view, &own->picture, err));
    const bool is_first = file->written++ == 0;
    if (settings->frame_rate == 0) return carom_encoder_write_png(&p->encoder, &own->picture, numbered, err);
    if (is_first) TRY(carom_video_cut_back(path, 0, err));
    if (!own->is_encoding) TRY(carom_video_open(&own->video, path, settings->pixels, settings->frame_rate, err));
    own->is_encoding = true;
    own->unfinished = path;
    return carom_encoder_add_to_video(&p->encoder, &own->picture, &own->video, err);
}

carom_status carom_image_writer_draw(carom_image_writer *p, int output, carom_error *err) {
    carom_drawables drawables;
    TRY(carom_image_writer_lend(p, &p->view, &drawables, err));
    if (p->view.plot.is_shown)
        TRY(carom_member_plot_take(&p->renderer.members, p->run->state, &p->view, settings_of(p, output)->pixels, err));
    if (p->is_idle) return CAROM_OK;
    TRY(carom_offscreen_enter(&p->offscreen, err));
    const carom_status status = draw(p, output, drawables, err);
    carom_offscreen_leave(&p->offscreen);
    return status;
}

static carom_status draw_pixels(carom_image_writer *p, const carom_drawables *drawables, const carom_view *view,
                                const int size[2], uint8_t *pixels, carom_error *err) {
    carom_picture picture = {0};
    carom_status status = carom_picture_resize(&picture, size, err);
    if (status == CAROM_OK) status = carom_renderer_draw(&p->renderer, drawables, view, &picture, err);
    uint8_t *read = status == CAROM_OK ? carom_picture_read(&picture) : NULL;
    if (read) memcpy(pixels, read, 3 * (size_t)size[0] * (size_t)size[1]);
    if (!read && status == CAROM_OK) status = carom_out_of_memory(err);
    free(read);
    carom_picture_destroy(&picture);
    return status;
}

carom_status carom_image_draw(carom_outputs *run, const carom_view *view, const int size[2], uint8_t *pixels,
                              carom_error *err) {
    if (!run->image_writer) TRY(carom_image_writer_create(run, true, err));
    carom_image_writer *p = run->image_writer;
    const carom_view completed = carom_default_view_of_run(run->state, *view);
    carom_drawables drawables;
    TRY(carom_image_writer_lend(p, &completed, &drawables, err));
    if (completed.plot.is_shown) TRY(carom_member_plot_take(&p->renderer.members, run->state, &completed, size, err));
    TRY(carom_offscreen_enter(&p->offscreen, err));
    const carom_status status = draw_pixels(p, &drawables, &completed, size, pixels, err);
    carom_offscreen_leave(&p->offscreen);
    return status;
}

bool carom_image_can_draw(carom_device *dev, carom_error *what) {
    carom_offscreen offscreen = {0};
    const bool can = carom_offscreen_create(dev, &offscreen, what) == CAROM_OK &&
                     carom_offscreen_enter(&offscreen, what) == CAROM_OK;
    if (can) {
        carom_error_set(what, "%s", carom_route_from(dev).description);
        carom_offscreen_leave(&offscreen);
    }
    carom_offscreen_destroy(&offscreen);
    return can;
}

double carom_image_writer_next_trail_time(const carom_image_writer *p, double picture) {
    const carom_trails *trails = &p->renderer.trails;
    if (trails->duration == 0) return HUGE_VAL;
    return fmax(picture - trails->duration, p->run->state->now.time + trails->interval);
}

carom_status carom_image_writer_record_trails(carom_image_writer *p, carom_error *err) {
    if (p->renderer.trails.duration == 0) return CAROM_OK;
    carom_drawables drawables;
    TRY(lend(p, 0, &drawables, err));
    return p->is_idle ? CAROM_OK : carom_trails_note(&p->renderer.trails, &drawables, err);
}

carom_status carom_image_writer_flush(carom_image_writer *p, carom_error *err) {
    carom_status status = carom_encoder_wait(&p->encoder, err);
    for (int k = 0; k < p->run->count; k++) {
        const carom_status own = carom_video_close(&p->outputs[k].video, status == CAROM_OK ? err : NULL);
        if (status == CAROM_OK) status = own;
        p->outputs[k].is_encoding = false;
    }
    return status;
}

static void archive_scale(carom_archive *a, int output, const char *key, carom_scale *scale) {
    double values[] = {scale->is_set, scale->color, scale->range[0], scale->range[1], scale->swirl, scale->diameter};
    char name[64];
    snprintf(name, sizeof name, "outputs.%d.%s", output, key);
    ARCHIVE_SOME(a, name, values, COUNT_OF(values));
    *scale = (carom_scale){.is_set = values[0] != 0,
                           .color = (carom_color)values[1],
                           .range = {values[2], values[3]},
                           .swirl = values[4],
                           .diameter = values[5]};
}

void carom_image_writer_archive(carom_image_writer *p, carom_archive *archive) {
    for (int k = 0; k < p->run->count; k++) {
        if (!output_is_picture(p->run->each[k].def)) continue;
        carom_picture *picture = &p->outputs[k].picture;
        archive_scale(archive, k, "scale", &picture->scale);
        if (p->view.has_particles && p->view.has_fields)
            archive_scale(archive, k, "other_scale", &picture->other_scale);
    }
}

carom_status carom_image_writer_cut_back(carom_image_writer *p, carom_error *err) {
    for (int k = 0; k < p->run->count && !p->is_idle; k++) {
        const carom_output_file *file = &p->run->recorder.files[k];
        if (p->run->each[k].def->writer != &carom_video_output || file->written == 0) continue;
        TRY(carom_video_cut_back(file->records.path, file->written, err));
        p->outputs[k].unfinished = file->records.path;
    }
    return CAROM_OK;
}

carom_status carom_image_writer_finish(carom_image_writer *p, carom_error *err) {
    carom_status status = carom_image_writer_flush(p, err);
    for (int k = 0; k < p->run->count; k++) {
        if (!p->outputs[k].unfinished) continue;
        const carom_status own = carom_video_finish(p->outputs[k].unfinished, settings_of(p, k)->frame_rate,
                                                    status == CAROM_OK ? err : NULL);
        if (status == CAROM_OK) status = own;
        p->outputs[k].unfinished = NULL;
    }
    return status;
}

const char *carom_image_writer_describe(const carom_image_writer *p) { return p->renderer.route.description; }

void carom_image_writer_destroy(carom_image_writer *p) {
    if (!p) return;
    carom_gathered_copy_destroy(&p->gathered_copy);
    carom_member_plot_destroy(&p->renderer.members);
    carom_measures_destroy(&p->renderer.measures);
    if (p->is_idle) return;
    carom_image_writer_finish(p, NULL);
    if (carom_offscreen_enter(&p->offscreen, NULL) == CAROM_OK) {
        for (int k = 0; k < p->run->count; k++) carom_picture_destroy(&p->outputs[k].picture);
        carom_renderer_destroy(&p->renderer);
        carom_offscreen_leave(&p->offscreen);
    }
    carom_offscreen_destroy(&p->offscreen);
}
