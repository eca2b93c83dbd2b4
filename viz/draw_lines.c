/* Lines: the box's edges, and the trails. */
#include "viz/renderer.h"

#include <stdlib.h>

void carom_draw_lines(const carom_drawing *d, GLuint buffer, size_t vertices, carom_line_style style, double width,
                      carom_rgba tint) {
    if (vertices < 2) return;
    carom_programs_use(d->programs, PROGRAM_LINES);
    carom_programs_set_int(d->programs, "style", (int)style);
    SET_UNIFORM(d->programs, "width", width * picture_stroke(d->picture));
    SET_UNIFORM(d->programs, "tint", tint.r, tint.g, tint.b, tint.a);
    glVertexArrayVertexBuffer(d->renderer->line_vertices, 0, buffer, 0, sizeof(carom_vertex));
    glBindVertexArray(d->renderer->line_vertices);
    glEnable(GL_CLIP_DISTANCE0);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, (GLsizei)vertices - 1);
    glDisable(GL_CLIP_DISTANCE0);
}

static void draw_from_host(const carom_drawing *d, const carom_vertex *vertices, size_t count, carom_line_style style,
                           double width, carom_rgba tint) {
    glNamedBufferData(d->renderer->lines, (GLsizeiptr)(count * sizeof *vertices), vertices, GL_STREAM_DRAW);
    carom_draw_lines(d, d->renderer->lines, count, style, width, tint);
}

/* In two dimensions an edge that holds particles in is bold. */
void carom_draw_box(const carom_drawing *d) {
    const carom_box *box = &d->subject->box;
    for (int axis = 0; axis < box->dimensions; axis++) {
        carom_vertex vertices[12];
        size_t count = 0;
        for (int corner = 0; corner < 1 << box->dimensions; corner++) {
            if (corner >> axis & 1) continue;
            vertices[count++] = unit_vertex(d->gather.space, carom_box_corner(box, corner), 0);
            vertices[count++] = unit_vertex(d->gather.space, carom_box_corner(box, corner | 1 << axis), 0);
            vertices[count++] = (carom_vertex){.w = NO_VALUE};
        }
        const bool is_bold = d->is_flat && !d->subject->layout && !box->periodic[axis == 0];
        draw_from_host(d, vertices, count, LINE_INK, is_bold ? 2 : 1,
                       carom_ink_on(d->view->background, is_bold ? 0.8 : 0.45));
    }
}

carom_status carom_draw_trails(const carom_drawing *d, carom_error *err) {
    carom_trails *trails = &d->renderer->trails;
    TRY(carom_trails_note(trails, d->subject, err));
    carom_polyline line = {0};
    bool has_memory = true;
    const int count = drawing_follows_points(d) ? TRAILED / 4 : TRAILED;
    for (int id = 0; id < count && trails->each && has_memory; id++) {
        const carom_trail *trail = &trails->each[id];
        line.count = 0;
        has_memory = carom_trail_trace(trail, d->subject, d->view->trails.amount, &line);
        /* Among points of one type, each path has its own colour. */
        const bool is_by_type = d->subject->type_count > 1 || !drawing_follows_points(d);
        draw_from_host(d, line.items, line.count, LINE_TRAIL, is_by_type ? 1.5 : 2.2,
                       carom_type_color(is_by_type ? trail->type : 1 + id % 4));
    }
    free(line.items);
    return has_memory ? CAROM_OK : carom_out_of_memory(err);
}
