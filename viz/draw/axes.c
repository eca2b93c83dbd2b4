/* What gives a picture its scale: numbers along the box's edges, and a bar. */
#include "viz/draw/drawing.h"

#include <string.h>

/* On the canvas. Returns false for a point behind the eye. */
static bool place_of(const carom_drawing *d, dvec point, double place[2]) {
    const double depth = carom_projection_project(&d->picture->projection, point, place);
    place[1] = d->picture->size[1] - place[1];
    return depth > d->picture->projection.near;
}

typedef struct {
    dvec from, along;
    double middle[2], outward[2], length; /* on the canvas */
} edge;

/* Of those along an axis, the one that lies furthest out: below the box, or left of it if it is steep. */
static edge outer_edge(const carom_drawing *d, int axis) {
    const carom_box *box = &d->drawables->box;
    edge best = {0};
    double center[2], furthest = -HUGE_VAL;
    place_of(d, d->gather.space.center, center);
    for (int corner = 0; corner < 1 << box->dimensions; corner++) {
        const dvec from = carom_box_corner(box, corner), to = carom_box_corner(box, corner | 1 << axis);
        double a[2], b[2];
        if (corner >> axis & 1 || !place_of(d, from, a) || !place_of(d, to, b)) continue;
        edge own = {.from = from, .along = dvec_sub(to, from), .length = hypot(b[0] - a[0], b[1] - a[1])};
        const double normal[2] = {(a[1] - b[1]) / own.length, (b[0] - a[0]) / own.length};
        const double side = fabs(normal[1]) > 0.3 ? copysign(1, normal[1]) : -copysign(1, normal[0]);
        double out = 0;
        for (int k = 0; k < 2; k++) {
            own.middle[k] = (a[k] + b[k]) / 2;
            own.outward[k] = side * normal[k];
            out += own.outward[k] * (own.middle[k] - center[k]);
        }
        if (!(out > furthest)) continue;
        furthest = out;
        best = own;
    }
    return best;
}

/* Those that have been written. */
typedef struct {
    carom_rectangle areas[48];
    size_t count;
} label_list;

static bool take_room(label_list *labels, carom_rectangle area) {
    for (const carom_rectangle *other = labels->areas; other < labels->areas + labels->count; other++)
        if (area.x < other->x + other->width && other->x < area.x + area.width && area.y < other->y + other->height &&
            other->y < area.y + area.height)
            return false;
    if (labels->count < COUNT_OF(labels->areas)) labels->areas[labels->count++] = area;
    return true;
}

/* Beyond a place by a gap, on the edge's outer side, unless another is there. Returns how far out the text reaches. */
static double write_outside(const carom_drawing *d, label_list *labels, const edge *e, const double place[2],
                            double gap, carom_lettering lettering, const char *text) {
    const double half[2] = {carom_canvas_measure(d->renderer->canvas, lettering.size, text, strlen(text)) / 2,
                            lettering.size / 2.0};
    const double reach = fabs(e->outward[0]) * half[0] + fabs(e->outward[1]) * half[1];
    lettering.align = 0.5;
    const double x = place[0] + (gap + reach) * e->outward[0], y = place[1] + (gap + reach) * e->outward[1];
    const double wide = half[0] + 0.3 * lettering.size, high = 0.8 * half[1];
    if (take_room(labels, (carom_rectangle){.x = x - wide, .y = y - high, .width = 2 * wide, .height = 2 * high}))
        carom_canvas_text(d->renderer->canvas, x, y, lettering, "%s", text);
    return gap + 2 * reach;
}

static void draw_axis(const carom_drawing *d, label_list *labels, int axis) {
    const carom_lettering lettering = drawing_lettering(d, 0.72);
    const edge e = outer_edge(d, axis);
    const double em = lettering.size, low = d->drawables->box.origin[axis], size = d->drawables->box.size[axis];
    if (e.length < 1.5 * em) return;
    const carom_ticks ticks = carom_ticks_between(low, low + size, e.length / em, fabs(e.outward[1]));
    double reach = 0;
    for (int k = 0; k < ticks.count; k++) {
        const double share = (ticks_value(&ticks, k) - low) / size;
        double place[2];
        char text[32];
        place_of(d, dvec_add_scaled(e.from, e.along, share), place);
        const double end[2] = {place[0] + 0.35 * em * e.outward[0], place[1] + 0.35 * em * e.outward[1]};
        carom_canvas_line(d->renderer->canvas, place, end, picture_stroke(d->picture), lettering.color);
        snprintf(text, sizeof text, "%.*g", ticks.digits, ticks_value(&ticks, k));
        reach = fmax(reach, write_outside(d, labels, &e, place, 0.6 * em, lettering, text));
    }
    write_outside(d, labels, &e, e.middle, reach + (0.25 + 0.6 * fabs(e.outward[0])) * em, drawing_lettering(d, 0.9),
                  carom_axis_names[axis]);
}

void carom_draw_axes(const carom_drawing *d) {
    label_list labels = {0};
    for (int axis = 0; axis < d->drawables->box.dimensions; axis++) draw_axis(d, &labels, axis);
}

void carom_draw_scale_bar(const carom_drawing *d) {
    const carom_view *view = d->view;
    const carom_projection *projection = &d->picture->projection;
    carom_canvas *canvas = d->renderer->canvas;
    carom_lettering lettering = drawing_lettering(d, 1);
    const int *size = d->picture->size;
    const double em = lettering.size, pixel = projection_pixel(projection, projection->distance);
    const double length = view->scale_bar.amount > 0 ? view->scale_bar.amount : carom_round_step(size[0] * pixel, 13);
    char text[VIEW_TEXT];
    snprintf(text, sizeof text, "%g", length);
    const char *label = *view->scale_bar_label ? view->scale_bar_label : text;
    const double bar = fmin(length / pixel, 2.0 * size[0]), left = round(1.2 * em);
    const double width = fmax(bar, carom_canvas_measure(canvas, lettering.size, label, strlen(label)));
    const double foot = size[1] - (view->labels ? LABEL_ROWS + 0.4 : 1) * em;
    carom_draw_plate(d, (carom_rectangle){
                            .x = left - 0.4 * em, .y = foot - 1.8 * em, .width = width + 0.8 * em, .height = 2.2 * em});
    carom_canvas_fill(
        canvas,
        (carom_rectangle){
            .x = round(left + (width - bar) / 2), .y = foot - 0.28 * em, .width = bar, .height = 0.28 * em},
        lettering.color);
    lettering.align = 0.5;
    carom_canvas_text(canvas, left + fmin(width, size[0] - 2 * left) / 2, foot - em, lettering, "%s", label);
}
