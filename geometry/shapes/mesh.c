/* The inside of a closed mesh. Particles meet only its triangles. */
#include "geometry/sdf/seams.h"
#include "geometry/shapes/type.h"

#include <stdlib.h>

static bool contains(const carom_shape *shape, dvec offset) {
    return shape->mesh->open_edges == 0 &&
           carom_mesh_contains(shape->mesh, (const double[3]){offset.x, offset.y, offset.z});
}

/* Replaces a triangle by one that stands on its section at z = 0. Returns false if it has none. */
static bool stand_on_section(dvec corners[3]) {
    dvec ends[2];
    int found = 0;
    for (int k = 0; k < 3; k++) {
        /* The two triangles at an edge must find the very same point, so both go upward along it. */
        const bool rises = corners[k].z < corners[(k + 1) % 3].z;
        const dvec a = corners[rises ? k : (k + 1) % 3];
        const dvec b = corners[rises ? (k + 1) % 3 : k];
        if ((a.z > 0) != (b.z > 0) && found < 2) ends[found++] = dvec_add_scaled(a, dvec_sub(b, a), a.z / (a.z - b.z));
    }
    if (found < 2) return false;
    ends[0].z = ends[1].z = 0;
    corners[0] = corners[2] = ends[0];
    corners[1] = ends[1];
    corners[2].z = dvec_length(dvec_sub(ends[1], ends[0]));
    return corners[2].z > 0;
}

/* A triangle's corners, turned, from the mesh's centre. Returns false if it has no part in two dimensions. */
static bool place_triangle(const carom_shape_node *placed, int triangle, dvec corners[3]) {
    const carom_triangle *own = &placed->shape->mesh->triangles[triangle];
    for (int k = 0; k < 3; k++) corners[k] = pose_turn(&placed->pose, dvec_from(own->corners[k]));
    return placed->def->box->dimensions == 3 || stand_on_section(corners);
}

static void link_triangles(carom_sdf_primitive *triangles, int count, const int *next_corners) {
    for (int corner = 0; corner < 3 * count; corner++) {
        const int next = next_corners[corner];
        triangles[corner / 3].corner_links[corner % 3] = 4 * (next / 3 - corner / 3) + (next % 3 - corner % 3 + 3) % 3;
    }
}

/* A section has other corners than its mesh. */
static carom_status link_section(carom_sdf_primitive *triangles, int count, carom_error *err) {
    carom_mesh section = {.triangles = calloc((size_t)count, sizeof *section.triangles), .count = count};
    if (!section.triangles) return carom_out_of_memory(err);
    for (int corner = 0; corner < 3 * count; corner++)
        dvec_store(corner_point(&triangles[corner / 3], corner % 3), section.triangles[corner / 3].corners[corner % 3]);
    const carom_status status = carom_mesh_link_corners(&section, err);
    if (status == CAROM_OK) link_triangles(triangles, count, section.next_corners);
    carom_mesh_destroy(&section);
    return status;
}

static carom_status add_sdf(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err) {
    const carom_mesh *mesh = placed->shape->mesh;
    const size_t first = list->count;
    for (int t = 0; t < mesh->count; t++) {
        dvec corners[3];
        if (!place_triangle(placed, t, corners)) continue;
        const dvec across = dvec_cross(dvec_sub(corners[1], corners[0]), dvec_sub(corners[2], corners[0]));
        const double area = dvec_length(across);
        const carom_sdf_primitive triangle = {.kind = SDF_TRIANGLE,
                                              .center = placed_center(placed),
                                              .first = corners[0],
                                              .second = corners[1],
                                              .axis = corners[2],
                                              .size = dvec_scale(across, area > 0 ? 1 / area : 0)};
        TRY(sdf_append(list, triangle, err));
    }
    const int count = (int)(list->count - first);
    if (count == 0 || !mesh->next_corners) return CAROM_OK;
    if (placed->def->box->dimensions == 2) return link_section(list->items + first, count, err);
    link_triangles(list->items + first, count, mesh->next_corners);
    return CAROM_OK;
}

/* The outermost samples lie near the corners, where a turning facet crosses most. */
static void sample_triangle(const carom_shape_node *placed, carom_sampler *s, const dvec corners[3], int divisions) {
    const bool is_flat = placed->def->box->dimensions == 2;
    const double inset = 0.05;
    const dvec u = dvec_sub(corners[1], corners[0]);
    const dvec v = dvec_sub(corners[2], corners[0]);
    const dvec across = dvec_cross(u, v);
    if (dvec_length(across) == 0) return;
    s->facet[0] = u;
    s->facet[1] = is_flat ? u : v;
    const double area = (is_flat ? dvec_length(u) : dvec_length(across) / (divisions + 2)) / (divisions + 1);
    for (int row = 0; row <= (is_flat ? 0 : divisions); row++)
        for (int k = 0; k <= divisions - row; k++) {
            dvec point = dvec_add_scaled(corners[0], u, (k + inset) / (divisions + 3 * inset));
            if (!is_flat) point = dvec_add_scaled(point, v, (row + inset) / (divisions + 3 * inset));
            s->take(s->context, dvec_add_scaled(placed_center(placed), point, 1), dvec_unit(across), area);
        }
}

static void sample(const carom_shape_node *placed, carom_sampler *sampler) {
    const carom_mesh *mesh = placed->shape->mesh;
    const int divisions = 1 + (int)(2 * sampler->along / sqrt(mesh->count));
    sampler->is_sheet = mesh->open_edges > 0;
    for (int t = 0; t < mesh->count; t++) {
        dvec corners[3];
        if (place_triangle(placed, t, corners)) sample_triangle(placed, sampler, corners, divisions);
    }
}

static void tessellate(const carom_csg_primitive *p, carom_tessellator *t) {
    for (const carom_triangle *own = p->mesh->triangles; own < p->mesh->triangles + p->mesh->count; own++) {
        const dvec normal = dvec_unit(triangle_normal(own));
        carom_corner c[3];
        for (int k = 0; k < 3; k++) c[k] = (carom_corner){.at = dvec_from(own->corners[k]), .normal = normal};
        t->add(t->context, c[0], c[1], c[2]);
    }
}

/* The distance is that of its bounds. The tree finds crossings and normals itself, from the triangles nearby. */
static const carom_csg_type CSG =
    CSG_TYPE(.surface = SURFACE_OF_BLOCK, .reach = carom_block_reach, .tessellate = tessellate);

const carom_shape_type carom_mesh_type =
    SHAPE_TYPE(.is_half_space = false, .may_be_shell = true, .contains = contains,
               .half_extent = carom_block_half_extent, .width = carom_block_width, .sdf = NULL, .add_sdf = add_sdf,
               .convex_bounds = NULL, .pieces = NULL, .csg_type = &CSG, .csg_parts = NULL, .sample = sample);
