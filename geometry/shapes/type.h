/* geometry/shapes/type.h: all that differs between the kinds of shape, and the parts that their files share. */
#pragma once

#include "geometry/csg/surfaces.h"
#include "geometry/piece.h"
#include "geometry/sdf/walls.h"

/* By their scene keys, in the order of the reference page. */
#define CAROM_SHAPES(X) X(plane) X(sphere) X(cylinder) X(cone) X(capsule) X(block) X(mesh) X(voxels) X(extrude)

enum { MAX_CONVEX_BOUNDS = 6, MAX_CSG_PARTS = 3 };

/* Takes points of a surface, each with its normal and the area that it stands for. */
typedef struct {
    void (*take)(void *context, dvec point, dvec normal, double area);
    void *context;
    int along;   /* each side of a face */
    double thin; /* a solid that is no deeper is a sheet */
    /* A kind sets these before its first sample, if they are not 0. */
    bool is_sheet;
    dvec facet[2]; /* two edges of the triangle that is being sampled */
} carom_sampler;

struct carom_shape_type {
    bool is_half_space; /* it does not wrap across periodic faces */
    bool may_be_shell;
    /* In its own frame, from its centre: whether it holds a point, and how far it reaches along an axis. */
    bool (*contains)(const carom_shape *shape, dvec offset);
    double (*half_extent)(const carom_shape *shape, int axis);
    double (*width)(const carom_shape *shape, bool is_hollow); /* see carom_shape_width */
    /* For particles: the primitive that it is when solid, and those that it is as the scene has it. */
    carom_sdf_primitive (*sdf)(const carom_shape_node *placed);
    carom_status (*add_sdf)(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err);
    /* It is all that lies in each of these, which have its centre and are moved out by `growth`. The flat ones come
     * first. Returns their number. It and `sdf` are NULL for a mesh, which particles cannot meet clipped. */
    int (*convex_bounds)(const carom_shape_node *placed, double growth, carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]);
    /* NULL if it is convex. Otherwise `sdf` and `convex_bounds` are those of its bounds, and this appends convex pieces
     * that make up its solid, or else the rest of its bounds. */
    carom_status (*pieces)(const carom_shape *shape, bool of_solid, carom_pieces *list, carom_error *err);
    /* For rays and pictures it is the union of `parts`. They are made from `base`, which has its place, axis, half size
     * and `csg_type`. `swell` moves a curved surface outwards. Returns their number. NULL if `base` is all. */
    const carom_csg_type *csg_type;
    int (*csg_parts)(const carom_shape_node *placed, carom_csg_primitive base, double swell,
                     carom_csg_primitive parts[MAX_CSG_PARTS]);
    void (*sample)(const carom_shape_node *placed, carom_sampler *sampler);
};

/* These take one named initialiser for each member, so a table that lacks one does not compile. */
#define SHAPE_TYPE(a, b, c, d, e, f, g, h, i, j, k, l) {a, b, c, d, e, f, g, h, i, j, k, l}
#define CSG_TYPE(a, b, c) {a, b, c}

#define DECLARE(name) extern const carom_shape_type carom_##name##_type;
CAROM_SHAPES(DECLARE)
#undef DECLARE

/* A unit vector across an axis. In two dimensions it lies in the plane. */
static inline dvec dvec_across(dvec axis) {
    return dvec_unit(dvec_cross(axis, fabs(axis.z) < 0.5 ? dvec_of(0, 0, 1) : dvec_of(1, 0, 0)));
}

static inline carom_status sdf_append(carom_sdf_primitives *list, carom_sdf_primitive primitive, carom_error *err) {
    return APPEND(*list, primitive) ? CAROM_OK : carom_out_of_memory(err);
}

/* common_flat.c */

typedef struct {
    double from, length;
} carom_interval;

/* What may lie in the box, of a stretch that reaches so far each way from a point. */
carom_interval carom_interval_in_box(const carom_box *box, dvec point, dvec along, double half_length);
/* In two dimensions the second side lies along z, and is left out. */
void carom_sample_rectangle(const carom_sampler *sampler, const carom_box *box, dvec center, const dvec sides[2],
                            const double half_sizes[2]);
/* A slab lies between a solid's two faces across `first`, `second` or `axis`, which are numbered from 0. */
void carom_slab_bounds(carom_sdf_primitive solid, int across, double growth, carom_sdf_primitive bounds[2]);
carom_status carom_slab_add_outside(carom_sdf_primitive solid, int across, carom_sdf_primitives *list,
                                    carom_error *err);

/* common_pieces.c */

/* Of a shape whose bounds are the block `whole`: the block that bounds a piece, and the half spaces that make it. */
carom_sdf_primitive carom_piece_block(carom_sdf_primitive whole, const carom_piece *piece);
void carom_piece_bounds(carom_sdf_primitive whole, const carom_piece *piece, double growth,
                        carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]);
/* Appends the shape as the scene has it, as clipped primitives that all have its centre. */
carom_status carom_pieces_add_clipped(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err);

/* common_round.c, for solids of revolution that are a rod or a frustum to particles */

/* A point of a meridian, with its normal away from the axis and along it. */
typedef struct {
    double radius, height, outward, along;
} carom_ring;

double carom_round_width(const carom_shape *shape, bool is_hollow);
carom_sdf_primitive carom_round_sdf(const carom_shape_node *placed, carom_sdf_kind kind);
carom_status carom_round_add_sdf(const carom_shape_node *placed, carom_sdf_primitives *list, carom_error *err);
int carom_round_bounds(const carom_shape_node *placed, double growth, carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]);
void carom_round_sample(const carom_shape_node *placed, carom_sampler *sampler);
int carom_tessellator_sides(const carom_tessellator *t, double radius);
void carom_tessellate_band(const carom_tessellator *t, dvec axis, int sides, carom_ring low, carom_ring high);

/* block.c, for whatever a block bounds */

double carom_block_half_extent(const carom_shape *shape, int axis);
double carom_block_width(const carom_shape *shape, bool is_hollow);
carom_sdf_primitive carom_block_sdf(const carom_shape_node *placed);
int carom_block_bounds(const carom_shape_node *placed, double growth, carom_sdf_primitive bounds[MAX_CONVEX_BOUNDS]);
double carom_block_reach(const carom_csg_primitive *primitive);
