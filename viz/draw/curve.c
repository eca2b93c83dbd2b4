/* A field on a line, as a curve between axes. */
#include "viz/draw/drawing.h"

typedef struct {
    const carom_drawing *d;
    carom_rectangle area;
    double span[2][2];
    carom_lettering lettering;
} chart;

static void place_of(const chart *c, double x, double y, double place[2]) {
    const double up = (y - c->span[1][0]) / (c->span[1][1] - c->span[1][0]);
    place[0] = c->area.x + c->area.width * (x - c->span[0][0]) / (c->span[0][1] - c->span[0][0]);
    place[1] = c->area.y + c->area.height * (1 - fmax(0, fmin(1, up)));
}

static void draw_axis(const chart *c, int axis) {
    carom_canvas *canvas = c->d->renderer->canvas;
    const double em = c->lettering.size, *span = c->span[axis];
    const carom_ticks ticks =
        carom_ticks_between(span[0], span[1], (axis ? c->area.height : c->area.width) / em, !axis);
    const carom_rgba faint = carom_ink_on(c->d->view->background, 0.18);
    carom_lettering lettering = c->lettering;
    lettering.align = axis ? 1 : 0.5;
    for (int k = 0; k < ticks.count; k++) {
        const double at = ticks_value(&ticks, k);
        double ends[2][2];
        for (int end = 0; end < 2; end++)
            place_of(c, axis ? c->span[0][end] : at, axis ? at : c->span[1][end], ends[end]);
        carom_canvas_line(canvas, ends[0], ends[1], picture_stroke(c->d->picture), faint);
        carom_canvas_text(canvas, ends[0][0] - 0.5 * em * axis, ends[0][1] + 0.9 * em * !axis, lettering, "%.*g",
                          ticks.digits, at);
    }
}

void carom_draw_curve(const carom_drawing *d, const carom_texel samples[SAMPLES]) {
    const carom_box *box = &d->drawables->box;
    const int *size = d->picture->size, cells = d->drawables->grid->size[0], count = cells < SAMPLES ? cells : SAMPLES;
    const double em = carom_label_size(size), *range = d->scale->range;
    const double margin = range[1] > range[0] ? 0.05 * (range[1] - range[0]) : 1;
    const chart c = {.d = d,
                     .area = {.x = 5 * em, .y = 2.5 * em, .width = size[0] - 7 * em, .height = size[1] - 5 * em},
                     .span = {{box->origin[0], box->origin[0] + box->size[0]}, {range[0] - margin, range[1] + margin}},
                     .lettering = {.size = (int)em, .align = 0, .color = carom_ink_on(d->view->background, 1)}};
    for (int axis = 0; axis < 2 && d->view->labels; axis++) draw_axis(&c, axis);
    for (int k = 1; k < count; k++) {
        double ends[2][2];
        for (int end = 0; end < 2; end++)
            place_of(&c, box->origin[0] + box->size[0] * (k + end - 0.5) / count, (double)samples[k + end - 1].value,
                     ends[end]);
        carom_canvas_line(d->renderer->canvas, ends[0], ends[1], 2 * picture_stroke(d->picture),
                          carom_colormap_at(d->coloring.map, 0.25));
    }
    if (d->view->labels)
        carom_canvas_text(d->renderer->canvas, c.area.x, 1.3 * em, c.lettering, "%s at time %.4g",
                          view_color_title(d->view, d->drawables->scalar_names), d->drawables->time);
}
