/* An ensemble's bins as pixels, with their axes. */
#include "viz/draw/drawing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint8_t channel[4];
} pixel;

static pixel pixel_of(carom_rgba color) {
    return (pixel){
        {(uint8_t)lroundf(255 * color.r), (uint8_t)lroundf(255 * color.g), (uint8_t)lroundf(255 * color.b), 255}};
}

static pixel empty_pixel(const carom_drawing *d) {
    return d->picture->has_alpha ? (pixel){{0}} : pixel_of(carom_background_of(d->view, 1));
}

/* Without a colour, a cloud's bins go by the logarithm of their counts, and the fullest stand out most. */
static void color_bins(const carom_drawing *d, const carom_member_plot *p, pixel *colors) {
    const size_t count = (size_t)p->binning.size[0] * (size_t)p->binning.size[1];
    const double *background = d->view->background;
    double filled = 0, logarithms = 0;
    for (size_t k = 0; k < count; k++) {
        filled += p->bins[k] > 0;
        logarithms += p->bins[k] > 1 ? log((double)p->bins[k]) : 0;
    }
    const double full = log(4) + 2 * logarithms / fmax(1, filled);
    const bool is_light = carom_ink_on(background, 1).g < 0.5F;
    for (size_t k = 0; k < count; k++) {
        const double members = (double)p->bins[k], fullness = members > 1 ? fmin(1, log(members) / full) : 0;
        const double share = p->binning.value >= 0 ? (double)p->bins[count + k] / fmax(1, members) / VALUE_STEPS
                             : is_light            ? 0.7 * (1 - fullness)
                                                   : 0.3 + 0.7 * fullness;
        colors[k] = members > 0 ? pixel_of(carom_colormap_at(d->coloring.map, share)) : empty_pixel(d);
    }
}

/* The bin under a pixel of the area, or -1. */
static int bin_under(const carom_member_plot *p, int axis, int at) {
    double share = (at + 0.5) / (axis ? p->area.height : p->area.width);
    if (p->plot.is_map)
        share = (p->span[axis][0] + share * (p->span[axis][1] - p->span[axis][0]) - p->extent[axis][0]) /
                (p->extent[axis][1] - p->extent[axis][0]);
    return share >= 0 && share < 1 ? (int)(share * p->binning.size[axis]) : -1;
}

static carom_status paint(const carom_drawing *d, const carom_member_plot *p, carom_arena *scratch, carom_error *err) {
    const carom_picture *picture = d->picture;
    /* The area's bottom left corner in the tile, and the part of it that lies there. */
    const int left = (int)p->area.x - picture->origin[0];
    const int bottom = picture->size[1] - (int)p->area.y - (int)p->area.height - picture->origin[1];
    const int x0 = (int)fmax(0, left), width = (int)fmin(picture->tile[0], left + (int)p->area.width) - x0;
    const int y0 = (int)fmax(0, bottom), height = (int)fmin(picture->tile[1], bottom + (int)p->area.height) - y0;
    if (width <= 0 || height <= 0) return CAROM_OK;
    pixel *colors, *image;
    int *columns;
    TRY_TAKE(scratch, colors, binning_words(&p->binning), err);
    TRY_TAKE(scratch, image, (size_t)width * (size_t)height, err);
    TRY_TAKE(scratch, columns, width, err);
    color_bins(d, p, colors);
    const pixel empty = empty_pixel(d);
    for (int x = 0; x < width; x++) columns[x] = bin_under(p, 0, x0 - left + x);
    for (int y = 0; y < height; y++)
        for (int x = 0, row = bin_under(p, 1, y0 - bottom + y); x < width; x++)
            image[y * width + x] = row < 0 || columns[x] < 0 ? empty : colors[row * p->binning.size[0] + columns[x]];
    glTextureSubImage2D(picture->colors, 0, x0, y0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, image);
    return CAROM_OK;
}

static void draw_frame(const carom_drawing *d, const carom_member_plot *p) {
    const carom_rgba ink = carom_ink_on(d->view->background, p->plot.count == 3 ? 0.35 : 1);
    for (int corner = 0; corner < 1 << p->plot.count; corner++)
        for (int axis = 0; axis < p->plot.count; axis++) {
            double shares[3] = {corner & 1, corner >> 1 & 1, corner >> 2}, ends[2][2];
            if (shares[axis] == 1) continue;
            carom_plot_place(p, shares, ends[0]);
            shares[axis] = 1;
            carom_plot_place(p, shares, ends[1]);
            carom_canvas_line(d->renderer->canvas, ends[0], ends[1], picture_stroke(d->picture), ink);
        }
}

/* Deep in a zoom, the ticks give only what is added to the first. */
static void draw_ticks(const carom_drawing *d, const carom_member_plot *p, int axis, carom_lettering lettering) {
    carom_canvas *canvas = d->renderer->canvas;
    const double em = lettering.size, low = p->span[axis][0], span = p->span[axis][1] - low;
    const bool is_plain = !plot_is_log(p, axis) && !plot_is_by_index(p, axis);
    double step = carom_round_step(span, fmax(2, axis ? p->area.height / (3 * em) : p->area.width / (5 * em)));
    if (plot_is_by_index(p, axis) || (plot_is_log(p, axis) && span > 2)) step = fmax(1, step);
    const double first = ceil(low / step) * step, offset = is_plain && fabs(first) > 1e3 * span ? first : 0;
    for (int k = 0; first + k * step <= low + span + 1e-6 * step && k < 100; k++) {
        const double at = fabs(first + k * step) < step / 2 ? 0 : first + k * step;
        double shares[3] = {0}, place[2];
        shares[axis] = (at - low) / span;
        carom_plot_place(p, shares, place);
        const double end[2] = {place[0] - 0.3 * em * axis, place[1] + 0.3 * em * !axis};
        carom_canvas_line(canvas, place, end, picture_stroke(d->picture), lettering.color);
        lettering.align = axis ? 1 : 0.5;
        carom_canvas_text(canvas, end[0] - 0.25 * em * axis, end[1] + 0.65 * em * !axis, lettering, "%.*g",
                          is_plain && offset == 0 ? 5 : 3, offset != 0 ? k * step : carom_plot_value(p, axis, at));
    }
    char less[48] = "";
    if (offset != 0) snprintf(less, sizeof less, " %s %.14g", offset > 0 ? "−" : "+", fabs(offset));
    lettering.align = axis ? 0 : 0.5;
    carom_canvas_text(canvas, axis ? p->area.x : p->area.x + p->area.width / 2,
                      axis ? p->area.y - em : p->area.y + p->area.height + 2 * em, lettering, "%s%s",
                      p->set->names[p->plot.axes[axis]], less);
}

static void draw_axes(const carom_drawing *d, const carom_member_plot *p) {
    carom_lettering lettering = drawing_lettering(d, 1);
    lettering.align = 0.5;
    draw_frame(d, p);
    for (int axis = 0; axis < 2 && p->plot.count == 2; axis++) draw_ticks(d, p, axis, lettering);
    for (int axis = 0; axis < 3 && p->plot.count == 3; axis++) {
        double shares[3] = {-0.12, -0.12, -0.05}, place[2];
        shares[axis] = 0.5;
        carom_plot_place(p, shares, place);
        carom_canvas_text(d->renderer->canvas, place[0], place[1], lettering, "%s: %.4g to %.4g",
                          p->set->names[p->plot.axes[axis]], carom_plot_value(p, axis, p->span[axis][0]),
                          carom_plot_value(p, axis, p->span[axis][1]));
    }
}

carom_status carom_draw_members(carom_drawing d, carom_error *err) {
    const carom_member_plot *p = &d.renderer->members;
    d.coloring = (carom_coloring){.color = COLOR_SCALAR, .map = carom_colormap_of(d.view, 2)};
    d.scale = &d.picture->scale;
    memcpy(d.scale->range, p->binning.range, sizeof d.scale->range);
    carom_arena scratch = {0};
    const carom_status status = paint(&d, p, &scratch, err);
    carom_arena_destroy(&scratch);
    if (!d.view->labels) return status;
    draw_axes(&d, p);
    carom_draw_labels(&d, p->plot.color != UNSAID ? p->set->names[p->plot.color] : NULL);
    return status;
}
