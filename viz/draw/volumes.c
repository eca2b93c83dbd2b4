/* Fields of three dimensions, through which rays are marched: vortices, an interface, isosurfaces and a fog. */
#include "model/view_choices.h"
#include "viz/draw/drawing.h"

#include <stdlib.h>

/* Larger fields are drawn from every second cell, or every third. */
enum { LONGEST_VOLUME = 1024, LARGEST_VOLUME = 1 << 24 };

int carom_volume_stride(const carom_grid *grid) {
    if (grid->box.dimensions < 3) return 1;
    const double longest = fmax(grid->size[0], fmax(grid->size[1], grid->size[2]));
    return (int)ceil(fmax(cbrt((double)grid_cells(grid) / LARGEST_VOLUME), longest / LONGEST_VOLUME) - 1e-9);
}

static carom_grid_part cells_of_volume(const carom_drawing *d) {
    return carom_cells_every(d, carom_volume_stride(d->drawables->grid), false);
}

static double vortex_threshold(const carom_drawing *d) {
    const carom_feature vortices = d->view->vortices;
    return !vortices.is_shown ? 0 : vortices.amount > 0 ? vortices.amount : d->scale->swirl;
}

static bool has_interface(const carom_view *view) { return view->has_second_phase && view->shows_interface; }

static carom_status gather_volume(const carom_drawing *d, int volume, carom_gather_job job, carom_error *err) {
    carom_gather gather = d->gather;
    gather.job = job;
    gather.part = cells_of_volume(d);
    return carom_gl_buffer_fill_texture(&d->renderer->volumes[volume], &d->renderer->route, gather, GL_TEXTURE_3D,
                                        gather.part.size, err);
}

static carom_status follow_levels(const carom_drawing *d, carom_error *err) {
    carom_gather gather = d->gather;
    carom_scale *scale = &d->picture->level_scale;
    if (gather.level_color == COLORS) {
        *scale = *d->scale;
        return CAROM_OK;
    }
    *scale = (carom_scale){0};
    gather.color = gather.level_color;
    if (gather.formulas) gather.formulas += FORMULA_OF_LEVEL - FORMULA_OF_COLOR;
    return carom_draw_follow(d, gather, &(carom_coloring){.color = gather.color, .is_of_fluid = true}, scale, err);
}

carom_status carom_gather_volumes(const carom_drawing *d, carom_error *err) {
    const carom_view *view = d->view;
    if (view->isosurface.is_shown) TRY(follow_levels(d, err));
    if (vortex_threshold(d) > 0) TRY(gather_volume(d, VOLUME_OF_VORTICES, GATHER_VORTICES, err));
    if (has_interface(view)) TRY(gather_volume(d, VOLUME_OF_INTERFACE, GATHER_INTERFACE, err));
    for (int k = 0; k < 2 && drawing_paints_shear(d); k++)
        TRY(gather_volume(d, VOLUME_OF_VELOCITY + k, k ? GATHER_VELOCITY_Z : GATHER_VELOCITY_XY, err));
    const bool has_levels = view->isosurface.is_shown || view->volume.is_shown || view->surface;
    return has_levels ? gather_volume(d, VOLUME_OF_LEVELS, GATHER_LEVELS, err) : CAROM_OK;
}

void carom_draw_bind_volume(const carom_drawing *d, int volume) {
    const carom_grid *grid = d->drawables->grid;
    const carom_grid_part part = cells_of_volume(d);
    const double half = part.stride / 2.0, texel = part.stride * grid->spacing / d->gather.space.radius;
    double low[3];
    grid_point(grid, part.first.x - half, part.first.y - half, part.first.z - half, low);
    carom_draw_set_point(d, "volume_low", dvec_from(low));
    SET_UNIFORM(d->programs, "volume_size", texel * part.size[0], texel * part.size[1], texel * part.size[2]);
    SET_UNIFORM(d->programs, "texel", texel);
    glBindTextureUnit(3, d->renderer->volumes[volume].name);
}

/* With the program in use. */
static void march(const carom_drawing *d, int volume) {
    carom_draw_bind_volume(d, volume);
    carom_draw_set_point(d, "box_low", carom_box_corner(&d->drawables->grid->box, 0));
    carom_draw_set_point(d, "box_high", carom_box_corner(&d->drawables->grid->box, 7));
    glBindTextureUnit(2, d->picture->sample_depths);
    carom_gl_each_pixel(d->picture->tile[0], d->picture->tile[1]);
    carom_draw_layer(d, 1);
}

/* What lies above a threshold, with a soft edge. */
static void draw_above(const carom_drawing *d, int volume, double threshold) {
    carom_programs_use(d->programs, PROGRAM_VORTICES);
    SET_UNIFORM(d->programs, "threshold", threshold);
    march(d, volume);
}

static void draw_isosurface(const carom_drawing *d) {
    const carom_view *view = d->view;
    const double *range = d->picture->level_scale.range;
    double levels[MAX_ISOVALUES];
    for (int k = 0; k < MAX_ISOVALUES; k++)
        levels[k] = k < view->isosurface.count ? view->isosurface.levels[k] : (double)FLT_MAX;
    if (view->isosurface.count == 0) levels[0] = (range[0] + range[1]) / 2;
    qsort(levels, MAX_ISOVALUES, sizeof *levels, compare_doubles);
    carom_programs_use(d->programs, PROGRAM_ISOSURFACE);
    carom_programs_set(d->programs, "low_levels", 4, levels);
    carom_programs_set(d->programs, "high_levels", 4, levels + 4);
    SET_UNIFORM(d->programs, "opacity", view->isosurface.opacity);
    march(d, VOLUME_OF_LEVELS);
}

static void draw_fog(const carom_drawing *d) {
    carom_programs_use(d->programs, PROGRAM_VOLUME);
    SET_UNIFORM(d->programs, "absorption",
                d->view->volume.amount * d->gather.space.radius / box_longest_side(&d->drawables->box));
    carom_programs_set_int(d->programs, "diverges", d->coloring.map == MAP_COOLWARM);
    march(d, VOLUME_OF_LEVELS);
}

void carom_draw_volumes(const carom_drawing *d, bool translucent) {
    const carom_view *view = d->view;
    if (!view->has_fields) return;
    if (!translucent && vortex_threshold(d) > 0) draw_above(d, VOLUME_OF_VORTICES, vortex_threshold(d));
    if (!translucent && has_interface(view)) draw_above(d, VOLUME_OF_INTERFACE, 1);
    if (view->isosurface.is_shown && translucent == (view->isosurface.opacity < 1)) draw_isosurface(d);
    if (translucent && view->volume.is_shown) draw_fog(d);
}
