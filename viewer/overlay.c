/* What lies over the picture: the chosen particle or cell, notices and errors. */
#include "viewer/viewer.h"

#include <string.h>

static const carom_rgba PLATE = {0.12F, 0.13F, 0.16F, 0.92F}, ALARM = {0.55F, 0.1F, 0.1F, 0.95F}, TEXT = {1, 1, 1, 1},
                        MARK = {1, 0.2F, 0.55F, 1};

static void draw_choice(const viewer *v) {
    enum { SIDES = 48 };
    const viewer_choice *choice = &v->choice;
    const carom_projection *projection = &v->picture.projection;
    const int em = viewer_letter_size(v);
    double pixel[2], width = 0, lines = 0;
    const double depth = carom_projection_project(projection, choice->position, pixel);
    const double x = pixel[0] + viewer_panel_width(v), y = v->size[1] - pixel[1];
    const double radius = fmax(choice->radius / projection_pixel(projection, depth), 0.3 * em) + 0.15 * em;
    for (int k = 0; k < SIDES && depth > projection->near; k++) {
        const double from = 2 * CAROM_PI * k / SIDES, to = 2 * CAROM_PI * (k + 1) / SIDES;
        carom_canvas_line(v->canvas, (const double[2]){x + radius * cos(from), y + radius * sin(from)},
                          (const double[2]){x + radius * cos(to), y + radius * sin(to)}, 0.17 * em, MARK);
    }
    for (int k = 0; k < VALUE_LINES && *choice->lines[k]; k++, lines++)
        width = fmax(width, carom_canvas_measure(v->canvas, em, choice->lines[k], strlen(choice->lines[k])));
    /* Whole ems, so that the plate does not tremble with the digits. */
    const double left = v->size[0] - 4 * em * ceil((width + 3 * em) / (4 * em));
    const double top = v->size[1] - LABEL_ROWS * carom_label_size(v->picture.size) - (1.4 * lines + 1.5) * em;
    carom_canvas_fill(
        v->canvas,
        (carom_rectangle){.x = left, .y = top, .width = v->size[0] - em - left, .height = (1.4 * lines + 1) * em},
        PLATE);
    for (int k = 0; k < lines; k++)
        carom_canvas_text(v->canvas, left + em, top + (1.2 + 1.4 * k) * em,
                          (carom_lettering){.size = em, .align = 0, .color = TEXT}, "%s", choice->lines[k]);
}

/* The bytes of as many words as fit, and of one at least. */
static size_t fitting(const viewer *v, const char *text, double width) {
    size_t bytes = strcspn(text, " ");
    while (text[bytes]) {
        const size_t more = bytes + 1 + strcspn(text + bytes + 1, " ");
        if (carom_canvas_measure(v->canvas, viewer_letter_size(v), text, more) > width) break;
        bytes = more;
    }
    return bytes;
}

/* Returns the top for the next. */
static double draw_banner(const viewer *v, const char *text, double top, carom_rgba color) {
    const int em = viewer_letter_size(v);
    const double left = viewer_panel_width(v);
    const double width = v->size[0] - left;
    const double edge = round(0.5 * em);
    const double line = round(1.4 * em);
    for (bool is_first = true; *text; is_first = false) {
        const size_t bytes = fitting(v, text, width - 2 * em);
        const double above = is_first ? edge : 0, height = above + line + (text[bytes] ? 0 : edge);
        carom_canvas_fill(v->canvas, (carom_rectangle){.x = left, .y = top, .width = width, .height = height}, color);
        carom_canvas_text(v->canvas, left + em, top + above + line / 2,
                          (carom_lettering){.size = em, .align = 0, .color = TEXT}, "%.*s", (int)bytes, text);
        text += bytes + (text[bytes] == ' ');
        top += height;
    }
    return top;
}

void viewer_draw_overlay(const viewer *v) {
    if (v->choice.kind != CHOSEN_NOTHING) draw_choice(v);
    draw_banner(v, v->notice.message, draw_banner(v, v->trouble.message, viewer_plot_height(v), ALARM), PLATE);
}
