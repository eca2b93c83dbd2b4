/* The solid voxels of an image. Particles meet them merged into blocks, and pictures show their exposed faces. */
#include "geometry/mask/mask.h"
#include "geometry/shapes/type.h"

#include <stdlib.h>

static bool contains(const carom_shape *shape, dvec offset) {
    return carom_mask_contains(shape->image, offset, 1e-9 * shape->image->spacing[0]);
}

static carom_status pieces(const carom_shape *shape, bool of_solid, carom_pieces *list, carom_error *err) {
    return carom_mask_blocks(shape->image, of_solid, list, err);
}

static carom_status add_sdf(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err) {
    enum { MAX_PRIMITIVES = 20000000 };
    /* The surface of a plain block would turn about that block's centre. */
    if (placed->shape->is_hollow || placed->def->turns) return carom_pieces_add_clipped(placed, list, err);
    const carom_sdf_primitive whole = carom_block_sdf(placed);
    carom_pieces blocks = {0};
    carom_status status = pieces(placed->shape, true, &blocks, err);
    if (status == CAROM_OK && list->count + blocks.count > MAX_PRIMITIVES)
        status = carom_fail(err, CAROM_BAD_INPUT, "the copies of the image have over %d blocks of voxels; use fewer",
                            MAX_PRIMITIVES);
    for (size_t k = 0; k < blocks.count && status == CAROM_OK; k++)
        status = sdf_append(list, carom_piece_block(whole, &blocks.items[k]), err);
    free(blocks.items);
    return status;
}

typedef struct {
    const carom_shape_node *placed;
    const carom_sampler *sampler;
} face_sampler;

static void sample_face(void *context, dvec middle, dvec half_first, dvec half_second) {
    const face_sampler *s = context;
    const carom_pose *pose = &s->placed->pose;
    /* A side along z must be the second. */
    const dvec halves[2] = {half_first.z != 0 ? half_second : half_first, half_first.z != 0 ? half_first : half_second};
    carom_sample_rectangle(s->sampler, s->placed->def->box,
                           dvec_add_scaled(placed_center(s->placed), pose_turn(pose, middle), 1),
                           (dvec[]){pose_turn(pose, dvec_unit(halves[0])), pose_turn(pose, dvec_unit(halves[1]))},
                           (double[]){dvec_length(halves[0]), dvec_length(halves[1])});
}

/* The faces are many, so each gets few samples. */
static void sample(const carom_shape_node *placed, carom_sampler *sampler) {
    carom_sampler sparse = *sampler;
    sparse.along = 2;
    carom_mask_visit_surface(placed->shape->image, placed->def->box->dimensions, sample_face,
                             &(face_sampler){.placed = placed, .sampler = &sparse});
}

static void tessellate(const carom_csg_primitive *p, carom_tessellator *t) { carom_mask_tessellate(p->image, t); }

/* The distance is that of its bounds. The tree asks the image itself for crossings and normals. */
static const carom_csg_type CSG =
    CSG_TYPE(.surface = SURFACE_OF_BLOCK, .reach = carom_block_reach, .tessellate = tessellate);

const carom_shape_type carom_voxels_type =
    SHAPE_TYPE(.is_half_space = false, .may_be_shell = false, .contains = contains,
               .half_extent = carom_block_half_extent, .width = carom_block_width, .sdf = carom_block_sdf,
               .add_sdf = add_sdf, .convex_bounds = carom_block_bounds, .pieces = pieces, .csg_type = &CSG,
               .csg_parts = NULL, .sample = sample);
