/* Lines: the box's edges, the trails, force chains, and coils with their field. */
#include "viz/draw/drawing.h"

#include <stdlib.h>

void carom_draw_lines(const carom_drawing *d, GLuint buffer, size_t vertices, carom_line_style style, double width,
                      carom_rgba tint) {
    if (vertices < 2) return;
    carom_programs_use(d->programs, PROGRAM_LINES);
    carom_programs_set_int(d->programs, "style", (int)style);
    SET_UNIFORM(d->programs, "width", width * picture_stroke(d->picture));
    SET_UNIFORM(d->programs, "tint", tint.r, tint.g, tint.b, tint.a);
    const int stride = style == LINE_CHAIN ? 2 : 1;
    glVertexArrayVertexBuffer(d->renderer->line_vertices, 0, buffer, 0, stride * (GLsizei)sizeof(carom_vertex));
    glBindVertexArray(d->renderer->line_vertices);
    glEnable(GL_CLIP_DISTANCE0);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, (GLsizei)((vertices - 2) / (size_t)stride + 1));
    glDisable(GL_CLIP_DISTANCE0);
}

static void draw_from_host(const carom_drawing *d, const carom_vertex *vertices, size_t count, carom_line_style style,
                           double width, carom_rgba tint) {
    glNamedBufferData(d->renderer->lines, (GLsizeiptr)(count * sizeof *vertices), vertices, GL_STREAM_DRAW);
    carom_draw_lines(d, d->renderer->lines, count, style, width, tint);
}

/* In two dimensions an edge that holds particles in is bold. One on a face that absorbs them is red. */
void carom_draw_box(const carom_drawing *d) {
    static const carom_rgba RED = {0.75F, 0.2F, 0.22F, 1};
    const carom_box *box = &d->drawables->box;
    for (int edge = 0; edge < 3 * 8; edge++) {
        const int axis = edge / 8, corner = edge % 8;
        if (corner >> axis & 1 || (corner | 1 << axis) >> box->dimensions) continue;
        bool absorbs = false;
        for (int k = 0; k < 3; k++) absorbs |= k != axis && d->drawables->absorbs[k][corner >> k & 1];
        const carom_vertex ends[] = {unit_vertex(d->gather.space, carom_box_corner(box, corner), 0),
                                     unit_vertex(d->gather.space, carom_box_corner(box, corner | 1 << axis), 0)};
        const bool is_bold = d->is_flat && !d->drawables->grid && !box->periodic[axis == 0];
        draw_from_host(d, ends, 2, LINE_INK, is_bold ? 2 : 1,
                       absorbs ? RED : carom_ink_on(d->view->background, is_bold ? 0.8 : 0.45));
    }
}

carom_status carom_draw_trails(const carom_drawing *d, carom_error *err) {
    carom_trails *trails = &d->renderer->trails;
    TRY(carom_trails_note(trails, d->drawables, err));
    carom_gather gather = d->gather;
    gather.job = GATHER_FOLLOWED;
    const carom_report *report = NULL;
    if (gather.hides) TRY(carom_survey_take(&d->renderer->survey, d->drawables->device, gather, &report, err));
    carom_polyline line = {0};
    bool has_memory = true;
    const int count = drawing_follows_points(d) ? TRAILED / 4 : TRAILED;
    for (int id = 0; id < count && trails->each && has_memory; id++) {
        if (report && report->is_hidden[id]) continue;
        const carom_trail *trail = &trails->each[id];
        line.count = 0;
        has_memory = carom_trail_trace(trail, d->drawables, d->view->trails.amount, &line);
        /* Among points of one type, each path has its own colour. */
        const bool is_by_type = d->drawables->type_count > 1 || !drawing_follows_points(d) || d->view->has_fields;
        draw_from_host(
            d, line.items, line.count, LINE_TRAIL, is_by_type ? 1.5 : 2.2,
            carom_type_color_in(d->view, d->drawables->box.dimensions, is_by_type ? trail->type : 1 + id % 4));
    }
    free(line.items);
    return has_memory ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status draw_points(const carom_drawing *d, const carom_line_points *points, double width, carom_rgba tint,
                                carom_error *err) {
    carom_vertex *vertices = calloc(points->count + 1, sizeof *vertices);
    if (!vertices) return carom_out_of_memory(err);
    for (size_t k = 0; k < points->count; k++)
        vertices[k] = isnan(points->items[k].x) ? (carom_vertex){.w = FLT_MAX}
                                                : unit_vertex(d->gather.space, points->items[k], 0);
    draw_from_host(d, vertices, points->count, LINE_WIRE, width, tint);
    free(vertices);
    return CAROM_OK;
}

carom_status carom_draw_coils(const carom_drawing *d, carom_error *err) {
    static const carom_rgba COPPER = {0.8F, 0.47F, 0.22F, 1}, STEEL = {0.42F, 0.56F, 0.76F, 1};
    const carom_feature wanted = d->view->streamlines;
    const carom_field_lines *lines;
    TRY(d->drawables->trace_lines(d->drawables->line_owner, wanted.is_shown ? (int)wanted.amount : 0, &lines, err));
    TRY(draw_points(d, &lines->lines, 1.3, STEEL, err));
    return draw_points(d, &lines->wires, 4.5, COPPER, err);
}

carom_status carom_gather_force_chains(const carom_drawing *d, carom_error *err) {
    carom_gather gather = d->gather;
    gather.job = GATHER_CONTACT_SAMPLES;
    TRY(carom_draw_follow(d, gather, &d->coloring, d->scale, err));
    if (gather.hides && gather.measures.contact_count > 0) TRY(carom_gather_places(d, &gather, err));
    gather.job = GATHER_CONTACTS;
    gather.count = gather.measures.contact_count;
    /* Their number wavers, and a new buffer is slow to share. */
    const size_t bytes = gather.count * sizeof(carom_vertex[2]), room = d->renderer->contacts.bytes;
    return gather.count == 0 ? CAROM_OK
                             : carom_gl_buffer_fill_buffer(&d->renderer->contacts, &d->renderer->route, gather,
                                                           bytes > room ? bytes + bytes / 4 : bytes, err);
}

/* Each is as wide as its force is large. */
void carom_draw_force_chains(const carom_drawing *d, double diameter) {
    const carom_rgba tint = carom_ink_on(d->view->background, d->view->color != COLOR_CONTACT_FORCE);
    carom_programs_use(d->programs, PROGRAM_LINES);
    SET_UNIFORM(d->programs, "chain", d->view->force_chains.amount * d->scale->mean * (1 - 1e-4), d->scale->range[1],
                0.36 * diameter / d->gather.space.radius);
    glEnable(GL_DEPTH_TEST);
    carom_draw_lines(d, d->renderer->contacts.name, 2 * d->gather.measures.contact_count, LINE_CHAIN, 1, tint);
    if (d->is_flat) glDisable(GL_DEPTH_TEST);
}
