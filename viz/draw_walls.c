/* The walls, which are made into triangles when they are first drawn, and whenever they have moved. */
#include "core/exact_random.h"
#include "viz/renderer.h"
#include "viz/wall_mesh.h"

#include <stdlib.h>

enum { CLIP_PLANES = 7 };

static carom_status load(carom_renderer *r, const carom_drawables *drawables, carom_error *err) {
    carom_wall_mesh mesh = {0};
    const carom_status status = carom_wall_mesh_create(drawables->shapes, &drawables->box, &mesh, err);
    r->has_walls = status == CAROM_OK;
    r->obstacles_hide = mesh.obstacles_hide;
    r->obstacle_vertices = (GLsizei)mesh.obstacle_vertices;
    r->container_vertices = (GLsizei)(mesh.vertices.count - mesh.obstacle_vertices);
    glNamedBufferData(r->walls, (GLsizeiptr)(mesh.vertices.count * sizeof(carom_wall_vertex)), mesh.vertices.items,
                      GL_STATIC_DRAW);
    r->outline_vertices = mesh.outline.count;
    glNamedBufferData(r->outline, (GLsizeiptr)(mesh.outline.count * sizeof(carom_vertex)), mesh.outline.items,
                      GL_STATIC_DRAW);
    free(mesh.vertices.items);
    free(mesh.outline.items);
    glVertexArrayVertexBuffer(r->wall_vertices, 0, r->walls, 0, sizeof(carom_wall_vertex));
    carom_gl_attribute(r->wall_vertices, 0, 3, 0);
    carom_gl_attribute(r->wall_vertices, 1, 4, offsetof(carom_wall_vertex, normal));
    return status;
}

static uint64_t hash_place(const carom_drawables *drawables) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        hash = hash_mix(hash + bits_of_double(drawables->box.size[axis]));
        for (int k = 0; k < drawables->shapes.count; k++)
            hash = hash_mix(hash + 1 + bits_of_double(dvec_along(drawables->shapes.each[k].shift, axis)));
    }
    for (int k = 0; k < drawables->shapes.count; k++)
        hash = hash_mix(hash + bits_of_double(drawables->shapes.each[k].shape.rotation_angle));
    return hash;
}

static bool is_glass(const carom_drawing *d, bool is_container) {
    if (d->view->walls != WALLS_AUTO) return d->view->walls == WALLS_GLASS;
    return !d->is_flat && (is_container || d->renderer->obstacles_hide);
}

carom_status carom_draw_walls(const carom_drawing *d, bool glass, carom_error *err) {
    carom_renderer *r = d->renderer;
    if (d->drawables->shapes.count == 0 || d->view->walls == WALLS_HIDDEN) return CAROM_OK;
    const uint64_t place = hash_place(d->drawables);
    if (!r->has_walls || r->walls_place != place) TRY(load(r, d->drawables, err));
    r->walls_place = place;
    const dmatrix m = d->gather.particles.pbc.to_edges;
    const double radius = d->gather.space.radius;
    carom_programs_use(d->programs, PROGRAM_WALLS);
    SET_UNIFORM(d->programs, "x_fraction", m.xx * radius, m.xy * radius, m.xz * radius, 0.5);
    SET_UNIFORM(d->programs, "y_fraction", 0, m.yy * radius, m.yz * radius, 0.5);
    SET_UNIFORM(d->programs, "z_fraction", 0, 0, m.zz * radius, 0.5);
    carom_programs_set_int(d->programs, "is_flat", d->is_flat);
    carom_programs_set_int(d->programs, "is_glass", glass);
    glBindVertexArray(r->wall_vertices);
    for (GLenum k = 0; k < CLIP_PLANES; k++) glEnable(GL_CLIP_DISTANCE0 + k);
    if (is_glass(d, false) == glass) glDrawArrays(GL_TRIANGLES, 0, r->obstacle_vertices);
    if (is_glass(d, true) == glass) glDrawArrays(GL_TRIANGLES, r->obstacle_vertices, r->container_vertices);
    for (GLenum k = 0; k < CLIP_PLANES; k++) glDisable(GL_CLIP_DISTANCE0 + k);
    if (!glass)
        carom_draw_lines(d, r->outline, r->outline_vertices, LINE_INK, 1.3, carom_ink_on(d->view->background, 0.85));
    return CAROM_OK;
}
