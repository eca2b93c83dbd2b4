/* Playing a trajectory. */
#include "model/sections.h"
#include "viewer/viewer.h"
#include "viz/default_view.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static carom_box box_around(const carom_frame *frame) {
    carom_box box = {.dimensions = frame->box.dimensions, .size = {1, 1, 1}};
    const double margin = carom_frame_largest_diameter(frame, 0, frame->count);
    for (size_t k = 0; k < (size_t)box.dimensions && frame->count > 0; k++) {
        double low = HUGE_VAL, high = -HUGE_VAL;
        for (size_t i = 0; i < frame->count; i++) {
            low = fmin(low, frame->position[3 * i + k]);
            high = fmax(high, frame->position[3 * i + k]);
        }
        box.origin[k] = low - margin / 2;
        box.size[k] = high - low + margin > 0 ? high - low + margin : 1;
    }
    return box;
}

static void widen(carom_box *box, carom_box by) {
    for (int k = 0; k < 3; k++) {
        const double high = fmax(box->origin[k] + box->size[k], by.origin[k] + by.size[k]);
        box->origin[k] = fmin(box->origin[k], by.origin[k]);
        box->size[k] = high - box->origin[k];
    }
}

static carom_status read_frame(viewer *v, size_t index, carom_error *err) {
    viewer_replay *r = &v->replay;
    carom_snapshot *snapshot = &r->snapshot;
    carom_frame *frame = &snapshot->frame;
    r->frame = index;
    const carom_status status = carom_trajectory_read(&r->file, index, snapshot, err);
    if (status != CAROM_OK) {
        carom_snapshot_clear(snapshot);
        frame->box = r->box;
        v->is_paused = true;
    }
    for (size_t i = 0; i < frame->count; i++) {
        if (!snapshot->file.has_diameters) frame->diameter[i] = 1;
        if (!snapshot->file.has_masses) frame->mass[i] = 1;
        for (size_t k = 0; k < 3 && snapshot->file.holds_momenta; k++) frame->velocity[3 * i + k] /= frame->mass[i];
    }
    if (r->box.dimensions == 0 && status == CAROM_OK) r->box = snapshot->file.has_box ? frame->box : box_around(frame);
    if (!snapshot->file.has_box) widen(&r->box, box_around(frame));
    if (!snapshot->file.has_box || frame->box.dimensions != r->box.dimensions) frame->box = r->box;
    v->time = snapshot->file.has_time ? snapshot->file.time : (double)index;
    v->has_ended = index + 1 == r->file.frame_count;
    v->is_picture_stale = true;
    return status;
}

/* The pace takes the frames to be evenly spaced. */
static double time_of_frame(const viewer_replay *r) {
    return r->duration * (double)r->frame / fmax(1, (double)r->file.frame_count - 1);
}

static carom_status go_to(viewer *v, double frame, carom_error *err) {
    const size_t index = (size_t)fmax(0, fmin(frame, (double)v->replay.file.frame_count - 1));
    if (index == v->replay.frame) return CAROM_OK;
    *v->trouble.message = '\0';
    return read_frame(v, index, err);
}

static carom_status advance(viewer *v, double until, double deadline, carom_error *err) {
    (void)deadline;
    const viewer_replay *r = &v->replay;
    const double frames = isinf(until) ? 1 : floor((until - v->time) / r->duration * ((double)r->file.frame_count - 1));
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
    return jump(v, round(fraction * ((double)v->replay.file.frame_count - 1)), err);
}

static carom_status lend(viewer *v, carom_error *err) {
    (void)err;
    viewer_replay *r = &v->replay;
    v->drawables = carom_drawables_of_frame(&r->cpu, &r->snapshot.frame);
    v->drawables.type_names = r->type_names;
    v->drawables.type_count = r->snapshot.type_count;
    v->drawables.bonds = &r->snapshot.topology.of[BONDS];
    v->drawables.time = v->time;
    v->drawables.clock = r->snapshot.file.has_time ? "time" : "frame";
    if (r->has_plan) carom_drawables_set_walls(&v->drawables, &r->model);
    carom_trails_keep(&r->renderer.trails, &v->view, &r->box, 0);
    return CAROM_OK;
}

const viewer_show viewer_replay_show = {.advance = advance, .step = step, .restart = restart, .lend = lend};

static void remove_key(carom_node *map, const char *key) {
    const int index = carom_node_find(map, key);
    if (index >= 0) carom_node_remove(map, index);
}

/* A trajectory holds no fluid, so what the scene says of one goes. */
static void drain_fluid(carom_node *root) {
    static const char *const OF_VIEW[] = {"slice", "streamlines", "vortices", "interface"};
    static const char *const OF_COLOR[] = {"color", "colormap", "range"};
    carom_node *view = carom_node_get(root, "view"), *walls = carom_node_get(root, "walls");
    const carom_node *color = carom_node_get(view, "color");
    const bool colors_particles = color && (strcmp(color->text, carom_color_names[COLOR_TYPE]) == 0 ||
                                            strcmp(color->text, carom_color_names[COLOR_DIAMETER]) == 0);
    remove_key(root, "fluid");
    for (size_t k = 0; k < COUNT_OF(OF_VIEW); k++) remove_key(view, OF_VIEW[k]);
    for (size_t k = 0; k < COUNT_OF(OF_COLOR) && !colors_particles; k++) remove_key(view, OF_COLOR[k]);
    for (int wall = 0; walls && wall < walls->count; wall++)
        for (const carom_key *key = carom_wall_section.keys; key < carom_wall_section.keys + carom_wall_section.count;
             key++)
            if (strcmp(key->name, "absorb") != 0) remove_key(walls->items[wall], key->name);
}

/* All but the walls and the view is taken out of the scene, as the files that it read may be gone. */
static carom_status read_walls(viewer_replay *r, carom_scene *scene, carom_error *err) {
    char size[128];
    const double *sides = r->box.size;
    snprintf(size, sizeof size, r->box.dimensions == 2 ? "box.size=[%.17g, %.17g]" : "box.size=[%.17g, %.17g, %.17g]",
             sides[0], sides[1], sides[2]);
    const char *const changes[] = {
        size, "particles=[]", "types={}", "forces=[]", "dynamics={method: events}", "run=[{time: 0}]", "output=[]"};
    if (carom_node_get(scene->root, "fluid")) drain_fluid(scene->root);
    for (size_t k = 0; k < COUNT_OF(changes); k++) TRY(carom_scene_set(scene, changes[k], err));
    return carom_model_read(&r->model, scene, &r->warnings, err);
}

/* A run saves its scene beside its trajectories. */
static carom_status open_scene(viewer *v, carom_scene **scene, carom_error *err) {
    const char *path = v->options->operands[0], *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*sscene.yaml", (int)(name - path), path);
    const carom_node *outputs =
        carom_scene_open(beside, scene, NULL) == CAROM_OK ? carom_node_get((*scene)->root, "output") : NULL;
    for (int k = 0; outputs && k < outputs->count; k++) {
        const carom_node *file = carom_node_get(outputs->items[k], "trajectory");
        v->replay.has_plan |= file && strcmp(file->text, name) == 0;
    }
    if (v->replay.has_plan) return CAROM_OK;
    carom_scene_destroy(*scene);
    return carom_scene_parse("{}", 2, path, scene, err);
}

static carom_status read_view(viewer *v, carom_scene *scene, carom_error *err) {
    viewer_replay *r = &v->replay;
    for (int k = 0; k < v->options->assignment_count; k++) {
        const char *assignment = v->options->assignments[k];
        if (strcspn(assignment, ".=") != strlen("view") || strncmp(assignment, "view", strlen("view")) != 0)
            return carom_fail(err, CAROM_BAD_INPUT,
                              "--set %.200s: a replay has only a view; set a path like view.color", assignment);
        TRY(carom_scene_set(scene, assignment, err));
    }
    carom_reader reader = {.dimensions = r->box.dimensions};
    TRY(carom_scope_create(&scene->arena, carom_node_get(scene->root, "parameters"), true, &reader.scope, err));
    carom_view asked;
    TRY(carom_view_read(&reader, carom_node_get(scene->root, "view"), &r->box, true, false, NULL, &asked, err));
    if (asked.color != UNSAID && !color_needs_particles(asked.color) && !r->snapshot.file.has_velocities &&
        r->file.format != FORMAT_GSD)
        return node_fail(err, carom_node_get(scene->root, "view"),
                         "the file has no velocities; colour by type or diameter");
    const double frames = fmax(1, (double)r->file.frame_count - 1);
    if (asked.pace == UNSAID) asked.pace = fmax(2, fmin(frames / 12, 30)) * r->duration / frames;
    v->view = carom_default_view_of_frame(&r->snapshot.frame, r->snapshot.type_count, r->duration, asked);
    return CAROM_OK;
}

static carom_status survey_frames(viewer *v, const carom_node *types, carom_error *err) {
    viewer_replay *r = &v->replay;
    for (int k = 0; k < CAROM_MAX_TYPES; k++) r->type_names[k] = r->snapshot.type_names[k];
    for (int k = 0; types && types->kind == NODE_MAP && k < types->count && k < CAROM_MAX_TYPES; k++)
        snprintf(r->snapshot.type_names[r->snapshot.type_count++], TYPE_NAME_SIZE, "%s", types->items[k]->key);
    TRY(read_frame(v, 0, err));
    const double first = v->time;
    const bool knows_last = read_frame(v, r->file.frame_count - 1, NULL) == CAROM_OK && v->time > first;
    r->duration = knows_last ? v->time - first : fmax(1, (double)r->file.frame_count - 1);
    v->due = first;
    v->is_paused = false;
    return read_frame(v, 0, err);
}

carom_status viewer_replay_open(viewer *v, carom_error *err) {
    viewer_replay *r = &v->replay;
    const cli_options *options = v->options;
    const char *path = options->operands[0];
    v->show = &viewer_replay_show;
    if (options->folder || options->overwrite || options->resume || options->no_checkpoint ||
        strncmp(options->device, "gpu", 3) == 0)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "a replay runs nothing, and writes no results; leave out the options that are for those");
    TRY(carom_device_open("cpu", options->threads, &r->cpu, err));
    FILE *stream = fopen(path, "re");
    if (!stream)
        return carom_fail(err, CAROM_BAD_INPUT, "%s: cannot read it: %s; check the path", path, strerror(errno));
    TRY(carom_trajectory_open(&r->file, stream, path, SIZE_MAX, err));
    r->frame_count = r->file.frame_count;
    if (r->file.is_cut_off)
        fprintf(stderr, "warning: playing only the %zu frames before %s\n", r->file.frame_count, r->file.cut.message);
    carom_scene *scene;
    TRY(open_scene(v, &scene, err));
    carom_status status =
        survey_frames(v, r->file.format == FORMAT_DUMP ? NULL : carom_node_get(scene->root, "types"), err);
    if (status == CAROM_OK && r->has_plan) status = read_walls(r, scene, err);
    if (status == CAROM_OK) status = read_view(v, scene, err);
    carom_scene_destroy(scene);
    return status;
}

carom_status viewer_replay_begin(viewer *v, carom_error *err) {
    viewer_replay *r = &v->replay;
    TRY(viewer_open(v, WINDOW_WIDTH, WINDOW_HEIGHT, err));
    v->renderer = &r->renderer;
    TRY(carom_renderer_create(v->renderer, &r->cpu, err));
    if (!v->options->quiet)
        fprintf(stderr, "Playing frames 0 to %zu, with %zu particles.\nDrawing with %s.\n", r->file.frame_count - 1,
                r->snapshot.frame.count, r->renderer.route.description);
    return lend(v, err);
}

void viewer_replay_close(viewer *v) {
    viewer_replay *r = &v->replay;
    carom_survey_destroy(&v->choice.survey);
    if (v->renderer) carom_renderer_destroy(v->renderer);
    carom_trajectory_close(&r->file);
    carom_snapshot_destroy(&r->snapshot);
    carom_model_destroy(&r->model);
}
