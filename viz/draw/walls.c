/* The walls, which are made into triangles when they are first drawn, and whenever they have moved. */
#include "core/exact_random.h"
#include "core/hash.h"
#include "viz/draw/drawing.h"
#include "viz/wall_mesh.h"

#include <stdlib.h>

enum { CLIP_PLANES = 8 };

/* `section` is NULL for the surfaces. */
static carom_status load(carom_wall_buffers *b, const carom_drawables *drawables, const carom_wall_section_def *section,
                         uint64_t key, carom_error *err) {
    if (b->key == key) return CAROM_OK;
    carom_wall_mesh mesh = {0};
    const carom_status status = carom_wall_mesh_create(drawables, section, &mesh, err);
    b->key = status == CAROM_OK ? key : 0;
    b->obstacles_hide = mesh.obstacles_hide;
    b->obstacle_vertices = (GLsizei)mesh.obstacle_vertices;
    b->container_vertices = (GLsizei)(mesh.vertices.count - mesh.obstacle_vertices);
    glNamedBufferData(b->triangles, (GLsizeiptr)(mesh.vertices.count * sizeof(carom_wall_vertex)), mesh.vertices.items,
                      GL_STATIC_DRAW);
    b->outline_vertices = mesh.outline.count;
    glNamedBufferData(b->outline, (GLsizeiptr)(mesh.outline.count * sizeof(carom_vertex)), mesh.outline.items,
                      GL_STATIC_DRAW);
    free(mesh.vertices.items);
    free(mesh.outline.items);
    return status;
}

static uint64_t hash_place(const carom_drawables *drawables) {
    uint64_t hash = drawables->stage && drawables->stage->holds_fluid_still ? (uintptr_t)drawables->stage : 0;
    for (int axis = 0; axis < 3; axis++) {
        hash = hash_mix(hash + bits_of_double(drawables->box.size[axis]));
        for (int k = 0; k < drawables->shapes.count; k++)
            hash = hash_mix(hash + 1 + bits_of_double(dvec_along(drawables->shapes.each[k].shift, axis)));
    }
    for (int k = 0; k < drawables->shapes.count; k++)
        hash = hash_mix(hash + bits_of_double(drawables->shapes.each[k].shape.rotation_angle));
    return hash;
}

/* Fields can be seen in walls that are opened up, but particles call for glass. */
static carom_wall_style style_of(const carom_drawing *d, bool is_container) {
    const carom_view *view = d->view;
    const bool has_slice = !d->is_flat && drawing_has_sheet(d);
    if (view->walls != WALLS_AUTO)
        return view->walls == WALLS_CUT && !has_slice ? WALLS_SOLID : (carom_wall_style)view->walls;
    if (d->is_flat || !(is_container || d->renderer->walls[WALL_SURFACES].obstacles_hide)) return WALLS_SOLID;
    if (view->has_particles && !view->surface) return WALLS_GLASS;
    return has_slice ? WALLS_CUT : view->surface || view->clip.is_on ? WALLS_SOLID : WALLS_GLASS;
}

static carom_wall_section_def section_of(const carom_drawing *d, int mesh) {
    const carom_view *view = d->view;
    const bool is_at_slice = mesh == SECTION_AT_SLICE;
    carom_wall_section_def def = {0};
    if (d->is_flat || !drawing_has_walls(d) || !(is_at_slice ? drawing_has_sheet(d) : view->clip.is_on)) return def;
    def.point = is_at_slice ? carom_sheet_corner(d) : dvec_from(view->clip.point);
    def.normal =
        is_at_slice ? dvec_scale(d->eye_side, dvec_dot(d->eye_side, dvec_of(1, 1, 1))) : dvec_from(view->clip.normal);
    for (int k = 0; k < 2; k++) def.cuts[k] = style_of(d, k) != (is_at_slice ? WALLS_SOLID : WALLS_GLASS);
    return def;
}

carom_status carom_mesh_walls(const carom_drawing *d, carom_error *err) {
    carom_wall_buffers *meshes = d->renderer->walls;
    if (!drawing_has_walls(d)) return CAROM_OK;
    const uint64_t place = hash_place(d->drawables);
    TRY(load(&meshes[WALL_SURFACES], d->drawables, NULL, place, err));
    for (int mesh = SECTION_AT_SLICE; mesh < WALL_MESHES; mesh++) {
        const carom_wall_section_def def = section_of(d, mesh);
        uint64_t key = hash_mix(place + def.cuts[0] + 2 * (uint64_t)def.cuts[1]);
        for (int k = 0; k < 6; k++)
            key = hash_mix(key + bits_of_double(dvec_along(k < 3 ? def.point : def.normal, k % 3)));
        TRY(load(&meshes[mesh], d->drawables, &def, key, err));
    }
    return CAROM_OK;
}

static void use_walls(const carom_drawing *d, const carom_wall_buffers *b, bool is_section, bool glass) {
    const GLuint vertex_array = d->renderer->wall_vertices;
    const dmatrix m = d->gather.particles.pbc.to_edges;
    const double radius = d->gather.space.radius;
    carom_programs_use(d->programs, PROGRAM_WALLS);
    SET_UNIFORM(d->programs, "x_fraction", m.xx * radius, m.xy * radius, m.xz * radius, 0.5);
    SET_UNIFORM(d->programs, "y_fraction", 0, m.yy * radius, m.yz * radius, 0.5);
    SET_UNIFORM(d->programs, "z_fraction", 0, 0, m.zz * radius, 0.5);
    carom_programs_set_int(d->programs, "is_flat", is_section);
    carom_programs_set_int(d->programs, "is_hatched", is_section && (d->view->has_fields || !d->is_flat));
    carom_programs_set_int(d->programs, "is_glass", glass);
    carom_programs_set_int(d->programs, "is_painted", d->view->surface && !is_section);
    carom_programs_set_int(d->programs, "shows_shear", drawing_paints_shear(d));
    if (d->view->surface) carom_draw_bind_volume(d, VOLUME_OF_LEVELS);
    for (int k = 0; k < 2 && drawing_paints_shear(d); k++)
        glBindTextureUnit(4 + (GLuint)k, d->renderer->volumes[VOLUME_OF_VELOCITY + k].name);
    glVertexArrayVertexBuffer(vertex_array, 0, b->triangles, 0, sizeof(carom_wall_vertex));
    carom_gl_attribute(vertex_array, 0, 3, 0);
    carom_gl_attribute(vertex_array, 1, 4, offsetof(carom_wall_vertex, normal));
    glBindVertexArray(vertex_array);
}

static void draw_part(const carom_drawing *d, const carom_wall_buffers *b, bool is_container, bool is_cut) {
    if (is_cut)
        carom_draw_set_plane(d, "cut", carom_sheet_corner(d), d->eye_side);
    else
        SET_UNIFORM(d->programs, "cut", 0, 0, 0, 1);
    for (GLenum k = 0; k < CLIP_PLANES; k++) glEnable(GL_CLIP_DISTANCE0 + k);
    glDrawArrays(GL_TRIANGLES, is_container ? b->obstacle_vertices : 0,
                 is_container ? b->container_vertices : b->obstacle_vertices);
    for (GLenum k = 0; k < CLIP_PLANES; k++) glDisable(GL_CLIP_DISTANCE0 + k);
}

static void draw_outline(const carom_drawing *d, const carom_wall_buffers *b) {
    carom_draw_lines(d, b->outline, b->outline_vertices, d->is_flat ? LINE_INK : LINE_OUTLINE, 1.3,
                     carom_ink_on(d->view->background, 0.85));
}

void carom_draw_walls(const carom_drawing *d, bool glass) {
    const carom_wall_buffers *b = &d->renderer->walls[WALL_SURFACES];
    if (!drawing_has_walls(d)) return;
    use_walls(d, b, d->is_flat, glass);
    for (int k = 0; k < 2; k++)
        if ((style_of(d, k) == WALLS_GLASS) == glass) draw_part(d, b, k, style_of(d, k) == WALLS_CUT);
    if (!glass) draw_outline(d, b);
}

void carom_draw_wall_sections(const carom_drawing *d) {
    for (int mesh = SECTION_AT_SLICE; mesh < WALL_MESHES && drawing_has_walls(d) && !d->is_flat; mesh++) {
        const carom_wall_buffers *b = &d->renderer->walls[mesh];
        use_walls(d, b, true, false);
        /* A section at the slice lies in its plane. */
        glEnable(GL_POLYGON_OFFSET_FILL);
        glPolygonOffset(-1, -64);
        for (int k = 0; k < 2; k++) draw_part(d, b, k, mesh == SECTION_AT_CLIP && style_of(d, k) == WALLS_CUT);
        glDisable(GL_POLYGON_OFFSET_FILL);
        glDepthMask(GL_FALSE);
        draw_outline(d, b);
        glDepthMask(GL_TRUE);
    }
}
