/* The replay of what a `fields` output wrote. */
#include "model/view_choices.h"
#include "viewer/viewer.h"

#include <string.h>

static carom_status read_cells(viewer *v, size_t frame, carom_error *err) {
    viewer_saved_fields *f = &v->replay.fields;
    carom_vti image;
    carom_status status = carom_pvd_open_frame(&f->series, frame, &image, err);
    if (status == CAROM_OK) status = replay_cells_read(&f->cells, &image, err);
    carom_vti_close(&image);
    /* Photons are counted, and take no time. */
    f->has_time = image.has_time && !(f->cells.has_fluence && image.time == 0);
    v->time = f->has_time ? image.time : (double)frame;
    if (status != CAROM_OK) replay_cells_clear(&f->cells);
    return status;
}

/* On a plane the solid cells show as they are. */
static carom_status read_frame(viewer *v, size_t frame, carom_error *err) {
    viewer_replay *r = &v->replay;
    viewer_saved_fields *f = &r->fields;
    TRY(read_cells(v, frame, err));
    if (f->walls.durations) return replay_walls_place(&f->walls, &r->model, v->time, err);
    if (r->has_model || f->cells.grid.box.dimensions < 3 || f->walls_version == f->cells.solid_version) return CAROM_OK;
    f->walls_version = f->cells.solid_version;
    for (int k = 0; k < WALL_MESHES; k++) r->renderer.walls[k].key = 0;
    return replay_walls_fill_cells(&f->walls, &f->cells.grid, f->cells.kinds.data, err);
}

static void lend(viewer *v) {
    viewer_replay *r = &v->replay;
    viewer_saved_fields *f = &r->fields;
    const carom_grid *grid = &f->cells.grid;
    carom_drawables *drawables = &v->drawables;
    *drawables = carom_drawables_of_frame(&r->cpu, &(carom_frame){.box = grid->box});
    drawables->clock = f->has_time ? "time" : "frame";
    carom_drawables_set_grid(drawables, grid, f->cells.scalar_names);
    if (r->has_model) carom_drawables_set_walls(drawables, &r->model);
    if (f->walls.placed.each) drawables->shapes = f->walls.placed;
    drawables->gather.fields = replay_cells_view(&f->cells);
}

static carom_status check_cells_agree(const viewer_replay *r, carom_error *err) {
    const carom_grid *saved = &r->fields.cells.grid, *grid = &r->model.grid;
    if (grid->box.dimensions == saved->box.dimensions && memcmp(grid->size, saved->size, sizeof grid->size) == 0 &&
        fabs(grid->spacing / saved->spacing - 1) < 1e-9)
        return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "%s: its cells are not those of the frames", r->model.path);
}

/* A fluid's first state may come from large files, which may be gone, and has no bearing on its walls. */
static carom_status read_walls(viewer *v, carom_error *err) {
    static const char *const AT_REST[] = {"fluid.from=null", "fluid.velocity=null", "fluid.pressure=null", NULL};
    static const char *const AS_IT_IS[] = {NULL};
    viewer_replay *r = &v->replay;
    carom_error why;
    r->has_model = viewer_replay_read_model(v, r->fields.cells.has_flow ? AT_REST : AS_IT_IS, &why) == CAROM_OK &&
                   check_cells_agree(r, &why) == CAROM_OK;
    if (!r->has_model) {
        fprintf(stderr, "warning: showing the solid cells, and not the scene's walls, because of %s\n", why.message);
        return CAROM_OK;
    }
    memcpy(r->fields.cells.grid.box.periodic, r->model.box.periodic, sizeof r->model.box.periodic);
    return replay_walls_open(&r->fields.walls, &r->model, err);
}

static bool has_scalar(const replay_cells *cells, const char *stem, const char *ending) {
    char name[2 * VTI_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", stem, ending);
    return carom_name_is_among(name, cells->scalar_names);
}

/* A wave and its rate have a sign, as has all of a wave function but its density. */
static bool is_signed(const replay_cells *cells, int scalar) {
    static const char *const ENDINGS[] = {".rate", ".phase", ".real", ".imag", NULL};
    const char *name = cells->scalar_names[scalar], *ending = strrchr(name, '.');
    return ending ? carom_name_is_among(ending, ENDINGS) : has_scalar(cells, name, ".rate");
}

/* What the run's engine does not choose follows from the arrays. */
static void complete_view(const viewer_replay *r, carom_view *view) {
    enum { STREAMLINES = 40 };
    const replay_cells *cells = &r->fields.cells;
    const carom_box *box = &cells->grid.box;
    for (int k = 0; k < view->scalars; k++) view->is_signed[k] = is_signed(cells, k);
    view_choose(&view->shows_interface, view->has_second_phase && box->dimensions == 3);
    if (cells->has_fluence) view_choose(&view->colormap, MAP_INFERNO);
    if (!cells->has_flow || cells->carried > 0) view_choose(&view->color, COLOR_SCALAR + cells->has_fluence);
    if (view->has_second_phase && !view->shows_interface)
        view_choose(&view->color, COLOR_SCALAR + grid_solutes(&cells->grid));
    const carom_engine *engine = r->has_model ? r->model.stages->engine : NULL;
    const bool is_chosen = cells->has_flow && engine && engine->choose_saved_view;
    if (is_chosen) engine->choose_saved_view(&r->model, cells->kinds.data, cells->top_speed, view);
    view_choose(&view->color, COLOR_SPEED);
    view_choose(&view->vortices.is_shown, false);
    view_choose(&view->slice.is_shown, !view->shows_interface && !view->vortices.is_shown);
    view_choose(&view->slice.axis, 1);
    if (!view->slice.has_position && !is_chosen)
        view->slice.position = box->origin[view->slice.axis] + box->size[view->slice.axis] / 2;
    view_choose_feature(&view->streamlines, false, STREAMLINES);
    view_choose_feature(&view->trails, false, r->duration);
    view_choose(&view->camera.up, 2);
    view_choose_pace(view, box, r->duration, 0, false);
}

static carom_status read_view(viewer *v, carom_error *err) {
    const replay_cells *cells = &v->replay.fields.cells;
    const viewer_replay_content content = {.box = &cells->grid.box,
                                           .has_flow = cells->has_flow,
                                           .has_second_phase = cells->grid.has_second_phase,
                                           .scalar_names = cells->scalar_names};
    /* Particles in a magnetic field take the colours for themselves. */
    if (v->replay.has_model && !v->replay.model.has_grid) viewer_replay_drop_view_key(v, "color");
    TRY(viewer_replay_read_view(v, content, &v->view, err));
    complete_view(&v->replay, &v->view);
    return CAROM_OK;
}

static carom_status open_series(viewer *v, carom_error *err) {
    viewer_replay *r = &v->replay;
    const carom_pvd *series = &r->fields.series;
    replay_cells *cells = &r->fields.cells;
    TRY(carom_pvd_open(&r->fields.series, v->options->operands[0], err));
    r->frame_count = series->frames.count;
    const double span = series->frames.items[r->frame_count - 1].time - series->frames.items[0].time;
    r->duration = span > 0 ? span : fmax(1, (double)r->frame_count - 1);
    if (series->is_cut_off)
        fprintf(stderr, "warning: playing only the %zu frames before %s\n", r->frame_count, series->cut.message);
    TRY(replay_cells_create(cells, &r->cpu, &series->layout, err));
    if (cells->left_out > 0)
        fprintf(stderr, "warning: a view has %d scalars, so %d are left out; ParaView shows them all\n", MAX_SCALARS,
                cells->left_out);
    bool has_scene;
    TRY(viewer_replay_open_scene(v, "fields", &has_scene, err));
    if (has_scene) TRY(read_walls(v, err));
    /* The view of a flow suits its last speeds and scalars too. */
    if (cells->has_flow && r->frame_count > 1) read_cells(v, r->frame_count - 1, NULL);
    TRY(read_frame(v, 0, err));
    return read_view(v, err);
}

static void describe(const viewer *v, FILE *stream) {
    const carom_grid *grid = &v->replay.fields.cells.grid;
    for (int k = 0; k < grid->box.dimensions; k++) fprintf(stream, "%s%d", k ? " x " : "", grid->size[k]);
    fputs(" cells", stream);
}

static void close_series(viewer *v) {
    replay_walls_destroy(&v->replay.fields.walls);
    replay_cells_destroy(&v->replay.fields.cells);
    carom_pvd_close(&v->replay.fields.series);
}

const viewer_replay_format viewer_field_format = {
    .open = open_series, .read = read_frame, .lend = lend, .describe = describe, .close = close_series};
