/* The time, and the key to the colours, along the foot of a picture. */
#include "viz/draw/drawing.h"

#include <string.h>

enum { BAR_STEPS = 128 };

void carom_draw_plate(const carom_drawing *d, carom_rectangle area) {
    if (!d->picture->has_alpha) carom_canvas_fill(d->renderer->canvas, area, carom_background_of(d->view, 0.8));
}

static void draw_types(const carom_drawing *d, carom_lettering lettering, double left, double right, double y) {
    carom_canvas *canvas = d->renderer->canvas;
    const double em = lettering.size;
    const char *const *names = d->drawables->type_names;
    int shown = 0;
    double x = right + em;
    for (; shown < d->drawables->type_count; shown++) {
        const double width =
            carom_canvas_measure(canvas, lettering.size, names[shown], strlen(names[shown])) + 2.3 * em;
        if (x - width < left + em) break;
        x -= width;
    }
    for (int type = 0; type < shown; type++) {
        const carom_rectangle swatch = {.x = x, .y = y - 0.45 * em, .width = 0.9 * em, .height = 0.9 * em};
        /* In a fluid a type may have the colour of the background. */
        if (view_colors_fluid(d->view))
            carom_canvas_fill(
                canvas,
                (carom_rectangle){
                    .x = swatch.x - 1, .y = swatch.y - 1, .width = swatch.width + 2, .height = swatch.height + 2},
                lettering.color);
        carom_canvas_fill(canvas, swatch, carom_type_color_in(d->view, d->drawables->box.dimensions, type));
        x += carom_canvas_text(canvas, x + 1.3 * em, y, lettering, "%s", names[type]) + 2.3 * em;
    }
    if (shown < d->drawables->type_count) carom_canvas_text(canvas, x - em, y, lettering, "…");
}

static void draw_tick(const carom_drawing *d, carom_rectangle bar, double value, int digits) {
    const double *range = d->scale->range, stroke = picture_stroke(d->picture);
    const double share = range[1] > range[0] ? (value - range[0]) / (range[1] - range[0]) : 0;
    if (fabs(share - 0.5) > 0.5 + 1e-6) return;
    carom_lettering lettering = drawing_lettering(d, 0.8);
    lettering.align = 0.5;
    const double x = bar.x + share * (bar.width - stroke), foot = bar.y + bar.height;
    carom_canvas_fill(d->renderer->canvas,
                      (carom_rectangle){.x = x, .y = foot, .width = stroke, .height = fmax(2, 0.3 * lettering.size)},
                      lettering.color);
    carom_canvas_text(d->renderer->canvas, x, foot + 0.95 * lettering.size, lettering, "%.*g", digits, value);
}

/* Returns its left end. */
static double draw_bar(const carom_drawing *d, const char *title, double left, double right, double y) {
    carom_canvas *canvas = d->renderer->canvas;
    carom_lettering lettering = drawing_lettering(d, 1);
    const double em = lettering.size, *range = d->scale->range, length = round(fmin(17 * em, (right - left) / 2.4));
    const carom_rectangle bar = {
        .x = round(right - em - length), .y = y - 0.85 * em, .width = length, .height = 0.6 * em};
    for (int k = 0; k < BAR_STEPS; k++)
        carom_canvas_fill(
            canvas,
            (carom_rectangle){
                .x = bar.x + length * k / BAR_STEPS, .y = bar.y, .width = length / BAR_STEPS, .height = bar.height},
            carom_colormap_at(d->coloring.map, k / (BAR_STEPS - 1.0)));
    const carom_ticks ticks = carom_ticks_between(range[0], range[1], length / drawing_lettering(d, 0.8).size, 1);
    for (int k = 0; k < ticks.count && d->view->ticks.count == UNSAID; k++)
        draw_tick(d, bar, ticks_value(&ticks, k), ticks.digits);
    for (int k = 0; k < d->view->ticks.count; k++) draw_tick(d, bar, d->view->ticks.values[k] + 0.0, 10);
    lettering.align = 1;
    const double end = bar.x - 1.8 * em, width = carom_canvas_measure(canvas, lettering.size, title, strlen(title));
    /* A formula may be long. */
    if (width > end - left - em) lettering.size = (int)fmax(6, em * (end - left - em) / width);
    return end - carom_canvas_text(canvas, end, y, lettering, "%s", title);
}

void carom_draw_labels(const carom_drawing *d, const char *title) {
    carom_canvas *canvas = d->renderer->canvas;
    const int *size = d->picture->size;
    const carom_lettering lettering = drawing_lettering(d, 1);
    const double em = lettering.size, y = size[1] - LABEL_ROWS / 2 * em;
    carom_draw_plate(
        d, (carom_rectangle){.x = 0, .y = size[1] - LABEL_ROWS * em, .width = size[0], .height = LABEL_ROWS * em});
    const int digits =
        d->drawables->time >= 9999 && d->drawables->time < 1e6 ? (int)log10(d->drawables->time + 1) + 1 : 4;
    const double left = 1.2 * em + carom_canvas_text(canvas, 1.2 * em, y, lettering, "%s %.*g", d->drawables->clock,
                                                     digits, d->drawables->time);
    double right = size[0] - 1.2 * em;
    if (title) right = draw_bar(d, title, left, right, y) - 1.5 * em;
    const bool shows_types = d->coloring.color == COLOR_TYPE || (d->coloring.is_of_fluid && d->view->has_particles);
    if (shows_types && d->drawables->type_count > 1) draw_types(d, lettering, left, right, y);
}

void carom_draw_arrow_key(const carom_drawing *d) {
    const carom_view *view = d->view;
    if (d->arrows == 0) return;
    const char *const *scalars = d->drawables->scalar_names;
    const int last = view->vector[2] != UNSAID ? view->vector[2] : view->vector[1];
    char text[2 * VIEW_TEXT];
    if (last == UNSAID) {
        snprintf(text, sizeof text, "arrows: −∇ %s", view_color_title(view, scalars));
    } else {
        const char *name = carom_color_name((carom_color)last, view->dimensions, scalars), *ending = strrchr(name, '_');
        snprintf(text, sizeof text, "arrows: %.*s, up to %.2g", ending ? (int)(ending - name) : 6,
                 ending ? name : "vector", d->largest_vector);
    }
    carom_lettering lettering = drawing_lettering(d, 0.8);
    const double em = carom_label_size(d->picture->size), right = d->picture->size[0] - 1.2 * em;
    const double y = d->picture->size[1] - (LABEL_ROWS + 0.6) * em;
    const double width = carom_canvas_measure(d->renderer->canvas, lettering.size, text, strlen(text));
    carom_draw_plate(
        d, (carom_rectangle){
               .x = right - width - 0.4 * em, .y = y - 0.6 * em, .width = width + 0.8 * em, .height = 1.2 * em});
    lettering.align = 1;
    carom_canvas_text(d->renderer->canvas, right, y, lettering, "%s", text);
}
