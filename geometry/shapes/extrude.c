/* An extruded polygon, which is a mesh to all but particles that meet it clipped. An extruded mask is of `voxels`. */
#include "geometry/prism.h"
#include "geometry/shapes/type.h"

static carom_shape as_mesh(const carom_shape *shape) {
    carom_shape mesh = *shape;
    mesh.type = &carom_mesh_type;
    mesh.mesh = &shape->prism->mesh;
    return mesh;
}

static carom_shape_node placed_as(const carom_shape_node *placed, const carom_shape *shape) {
    carom_shape_node node = *placed;
    node.shape = shape;
    return node;
}

static bool contains(const carom_shape *shape, dvec offset) {
    const carom_shape mesh = as_mesh(shape);
    return carom_mesh_type.contains(&mesh, offset);
}

static carom_status pieces(const carom_shape *shape, bool of_solid, carom_pieces *list, carom_error *err) {
    const carom_pieces *own = of_solid ? &shape->prism->solid : &shape->prism->gaps;
    for (size_t k = 0; k < own->count; k++)
        if (!APPEND(*list, own->items[k])) return carom_out_of_memory(err);
    return CAROM_OK;
}

static carom_status add_sdf(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err) {
    /* The mesh would close a channel at a periodic face, where it goes on in its image. */
    if (placed->shape->is_hollow) return carom_pieces_add_clipped(placed, list, err);
    const carom_shape mesh = as_mesh(placed->shape);
    const carom_shape_node node = placed_as(placed, &mesh);
    return carom_mesh_type.add_sdf(&node, list, err);
}

static int csg_parts(const carom_shape_node *placed, carom_csg_primitive base, double swell,
                     carom_csg_primitive parts[MAX_CSG_PARTS]) {
    (void)swell;
    base.type = carom_mesh_type.csg_type;
    base.mesh = &placed->shape->prism->mesh;
    parts[0] = base;
    return 1;
}

static void sample(const carom_shape_node *placed, carom_sampler *sampler) {
    const carom_shape mesh = as_mesh(placed->shape);
    const carom_shape_node node = placed_as(placed, &mesh);
    carom_mesh_type.sample(&node, sampler);
}

const carom_shape_type carom_extrude_type =
    SHAPE_TYPE(.is_half_space = false, .may_be_shell = false, .contains = contains,
               .half_extent = carom_block_half_extent, .width = carom_block_width, .sdf = carom_block_sdf,
               .add_sdf = add_sdf, .convex_bounds = carom_block_bounds, .pieces = pieces, .csg_type = NULL,
               .csg_parts = csg_parts, .sample = sample);
