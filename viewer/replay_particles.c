/* The replay of a trajectory. */
#include "model/sections.h"
#include "viewer/viewer.h"
#include "viz/default_view.h"

#include <errno.h>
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
    viewer_saved_particles *p = &v->replay.particles;
    carom_snapshot *snapshot = &p->snapshot;
    carom_frame *frame = &snapshot->frame;
    const carom_status status = carom_trajectory_read(&p->file, index, snapshot, err);
    if (status != CAROM_OK) {
        carom_snapshot_clear(snapshot);
        frame->box = p->box;
    }
    for (size_t i = 0; i < frame->count; i++) {
        if (!snapshot->file.has_diameters) frame->diameter[i] = 1;
        if (!snapshot->file.has_masses) frame->mass[i] = 1;
        for (size_t k = 0; k < 3 && snapshot->file.holds_momenta; k++) frame->velocity[3 * i + k] /= frame->mass[i];
    }
    if (p->box.dimensions == 0 && status == CAROM_OK) p->box = snapshot->file.has_box ? frame->box : box_around(frame);
    if (!snapshot->file.has_box) widen(&p->box, box_around(frame));
    if (!snapshot->file.has_box || frame->box.dimensions != p->box.dimensions) frame->box = p->box;
    v->time = snapshot->file.has_time ? snapshot->file.time : (double)index;
    return status;
}

static void lend(viewer *v) {
    viewer_replay *r = &v->replay;
    viewer_saved_particles *p = &r->particles;
    v->drawables = carom_drawables_of_frame(&r->cpu, &p->snapshot.frame);
    v->drawables.type_names = p->type_names;
    v->drawables.type_count = p->snapshot.type_count;
    v->drawables.bonds = &p->snapshot.topology.of[BONDS];
    v->drawables.clock = p->snapshot.file.has_time ? "time" : "frame";
    if (r->has_model) carom_drawables_set_walls(&v->drawables, &r->model);
    carom_trails_keep(&r->renderer.trails, &v->view, &p->box, 0);
}

static void remove_key(carom_node *map, const char *key) {
    const int index = carom_node_find(map, key);
    if (index >= 0) carom_node_remove(map, index);
}

/* A trajectory holds no fluid, so what the scene says of one goes. That takes in a speed that coloured it. */
static void drain_fluid(viewer *v) {
    carom_node *root = v->replay.scene->root, *walls = carom_node_get(root, "walls");
    const carom_node *color = carom_node_get(carom_node_get(root, "view"), "color");
    bool colors_fluid = !color;
    for (int k = COLOR_SPEED; k <= COLOR_VELOCITY_Z && color; k++)
        colors_fluid |= strcmp(color->text, carom_color_names[k]) == 0;
    if (colors_fluid) viewer_replay_drop_view_key(v, "color");
    remove_key(root, "fluid");
    for (int wall = 0; walls && wall < walls->count; wall++)
        for (const carom_key *key = carom_wall_section.keys; key < carom_wall_section.keys + carom_wall_section.count;
             key++)
            if (strcmp(key->name, "absorb") != 0) remove_key(walls->items[wall], key->name);
}

/* All but the walls is taken out of the scene, as the files that it read may be gone. */
static carom_status read_walls(viewer *v, carom_error *err) {
    const carom_box *box = &v->replay.particles.box;
    char size[128];
    snprintf(size, sizeof size, box->dimensions == 2 ? "box.size=[%.17g, %.17g]" : "box.size=[%.17g, %.17g, %.17g]",
             box->size[0], box->size[1], box->size[2]);
    const char *const changes[] = {
        size, "particles=[]", "types={}", "forces=[]", "dynamics={method: events}", "run=[{time: 0}]", "output=[]",
        NULL};
    if (carom_node_get(v->replay.scene->root, "fluid")) drain_fluid(v);
    return viewer_replay_read_model(v, changes, err);
}

static carom_status read_view(viewer *v, carom_error *err) {
    const viewer_replay *r = &v->replay;
    const viewer_saved_particles *p = &r->particles;
    carom_view asked;
    const carom_frame *frame = &p->snapshot.frame;
    const bool has_bonds = p->snapshot.topology.of[BONDS].list.count > 0;
    const viewer_replay_content content = {
        .box = &p->box,
        .type_names = p->type_names,
        .optional_colors = (uint64_t)frame->attributes << COLOR_ATTRIBUTE | color_bit(COLOR_ID) |
                           (has_bonds ? color_bit(COLOR_MOLECULE) : 0) | (frame->has_spins ? SPIN_COLORS : 0)};
    TRY(viewer_replay_read_view(v, content, &asked, err));
    if (carom_view_colors_used(&asked) & VELOCITY_COLORS && !p->snapshot.file.has_velocities &&
        p->file.format != FORMAT_GSD)
        return node_fail(err, carom_node_get(r->scene->root, "view"),
                         "the file has no velocities; colour by type or diameter");
    v->view = carom_default_view_of_frame(frame, p->snapshot.type_count, r->duration, asked);
    return CAROM_OK;
}

static carom_status survey_frames(viewer *v, const carom_node *types, carom_error *err) {
    viewer_replay *r = &v->replay;
    carom_snapshot *snapshot = &r->particles.snapshot;
    for (int k = 0; k < CAROM_MAX_TYPES; k++) r->particles.type_names[k] = snapshot->type_names[k];
    for (int k = 0; types && types->kind == NODE_MAP && k < types->count && k < CAROM_MAX_TYPES; k++)
        snprintf(snapshot->type_names[snapshot->type_count++], TYPE_NAME_SIZE, "%s", types->items[k]->key);
    TRY(read_frame(v, 0, err));
    const double first = v->time;
    const bool knows_last = read_frame(v, r->frame_count - 1, NULL) == CAROM_OK && v->time > first;
    r->duration = knows_last ? v->time - first : fmax(1, (double)r->frame_count - 1);
    return read_frame(v, 0, err);
}

static carom_status open_file(viewer *v, carom_error *err) {
    viewer_replay *r = &v->replay;
    carom_trajectory *file = &r->particles.file;
    const char *path = v->options->operands[0];
    FILE *stream = fopen(path, "re");
    if (!stream)
        return carom_fail(err, CAROM_BAD_INPUT, "%s: cannot read it: %s; check the path", path, strerror(errno));
    TRY(carom_trajectory_open(file, stream, path, SIZE_MAX, err));
    r->frame_count = file->frame_count;
    if (file->is_cut_off)
        fprintf(stderr, "warning: playing only the %zu frames before %s\n", file->frame_count, file->cut.message);
    bool has_scene;
    TRY(viewer_replay_open_scene(v, "trajectory", &has_scene, err));
    TRY(survey_frames(v, file->format == FORMAT_DUMP ? NULL : carom_node_get(r->scene->root, "types"), err));
    if (has_scene) TRY(read_walls(v, err));
    return read_view(v, err);
}

static void describe(const viewer *v, FILE *stream) {
    fprintf(stream, "%zu particles", v->replay.particles.snapshot.frame.count);
}

static void close_file(viewer *v) {
    carom_trajectory_close(&v->replay.particles.file);
    carom_snapshot_destroy(&v->replay.particles.snapshot);
}

const viewer_replay_format viewer_particle_format = {
    .open = open_file, .read = read_frame, .lend = lend, .describe = describe, .close = close_file};
