/* viz/gather/gather.h: the passes that turn the state into what OpenGL draws. They run on the device that holds it.
 * Drawn positions are in the unit space, in which the box lies within 1 of the point 0. */
#pragma once

#include "core/particles/topology.h"
#include "engine/field_view.h"
#include "engine/particle_view.h"
#include "formula/bytecode.h"
#include "model/colors.h"

enum { SAMPLES = 2048, TRAILED = 64, STREAMLINE_POINTS = 128 };
/* A plane is searched for eddies in so many tiles each way. The first so many that are found get rings of lines. */
enum { EDDY_TILES = 16, MAX_EDDIES = 24, EDDY_RINGS = 3 };
/* Categories take the first colours of a palette in turn, and what belongs to none takes the last. */
enum { PALETTE_SIZE = 256, CATEGORIES = 24, NO_CATEGORY = PALETTE_SIZE - 1 };
/* It stands for the logarithm of nothing. */
#define LEAST_TEXEL (-1e30F)
/* As a vertex's value, it breaks a line; as a sample, it is none. */
#define NO_VALUE FLT_MAX

typedef struct CAROM_ALIGNED {
    float x, y, z, w;
} carom_vertex;

typedef struct {
    float value, weight;
} carom_texel;

typedef struct {
    dvec center;
    double radius;
} carom_unit_space;

/* All that goes back to the host, whatever the size of the state. */
typedef struct {
    carom_texel samples[SAMPLES];                /* values, with the swirl for a weight */
    carom_particle_sample followed[TRAILED + 1]; /* by id, and then the chosen one */
    int64_t followed_at[TRAILED + 1];            /* the serial number of the pass that last found each */
    uint64_t picked;                             /* the bits of a depth, above an id */
    real cell[COLORS];
    bool cell_is_fluid, is_hidden[TRAILED];
} carom_report;

#define CAROM_GATHER_JOBS(X)                                                                                        \
    /* A vertex with the radius for each particle and bead of a stick; then their values, and any orientations */   \
    X(GATHER_SPHERES)                                                                                               \
    X(GATHER_PLACES) /* the index of each id, for the sticks */                                                     \
    X(GATHER_FOLLOWED)                                                                                              \
    X(GATHER_PICKED)                                                                                                \
    X(GATHER_SAMPLES)         /* of the fields, or without those of the particles */                                \
    X(GATHER_CONTACT_SAMPLES) /* into samples that are empty */                                                     \
    X(GATHER_ARROW_SAMPLES)                                                                                         \
    X(GATHER_CONTACTS)    /* two vertices each, with the force */                                                   \
    X(GATHER_ARROWS)      /* the same: the place with the magnitude, and the direction */                           \
    X(GATHER_SHEET)       /* the value, times a weight that is 1 in the fluid */                                    \
    X(GATHER_VORTICES)    /* the value, and the swirl */                                                            \
    X(GATHER_INTERFACE)   /* the value, and a weight that passes 1 into the second phase */                         \
    X(GATHER_LEVELS)      /* the value, and that of the isosurface */                                               \
    X(GATHER_VELOCITY_XY) /* 0 in solids */                                                                         \
    X(GATHER_VELOCITY_Z)  /* with the colour's value for a slope of 1 a cell */                                     \
    X(GATHER_EDDIES) /* for each tile of a cleared array: a cell of the part, counted from 1, at which one turns */ \
    X(GATHER_STREAMLINES)                                                                                           \
    X(GATHER_CELL)
#define ENUMERATE(job) job,
typedef enum { CAROM_GATHER_JOBS(ENUMERATE) } carom_gather_job;
#undef ENUMERATE

enum { FORMULA_OF_COLOR, FORMULA_OF_HIDING, FORMULA_OF_LEVEL, VIEW_FORMULAS };

/* What has been measured of the particles, by id. Each is NULL unless the view uses it. */
typedef struct {
    const carom_particle_load *loads;
    const double *orders;
    const int *cluster_roots, *cluster_sizes, *degrees;
    const uint32_t *molecules; /* that bonds make, for the first so many ids */
    uint32_t bonded_ids;
    const carom_contact_load *contacts; /* in any order */
    size_t contact_count;
} carom_particle_measures;

/* Cells at even steps, which may span fewer axes than the fluid. */
typedef struct {
    carom_cell first;
    int size[3], stride;
} carom_grid_part;

/* A bond is drawn as a row of small spheres, half of them from each end, so that it may cross a periodic face. */
typedef struct {
    const carom_group *bonds; /* NULL if none is drawn */
    int *places;
    int beads; /* from each end */
} carom_sticks;

/* A particle is hit within its radius, or `reach + widening * depth`, of the line. */
typedef struct {
    dvec start, direction;
    double reach, widening;
    dvec clip_point, clip_normal; /* the normal is 0 without a plane */
} carom_pointer;

typedef struct {
    carom_gather_job job;
    size_t count;
    carom_particle_view particles;
    carom_sticks sticks;
    carom_field_view fields;
    carom_particle_measures measures;
    carom_color color, level_color; /* the second is COLORS if it is the first */
    int vector[3];                  /* as in carom_view */
    const carom_bytecode *formulas; /* on the device */
    bool hides, has_orientations;
    bool samples_walls; /* and no other cells */
    bool samples_shear; /* on those, which are at rest */
    double time;
    dvec first_center; /* of the cells, in the scene */
    double spacing;
    size_t arrows, arrow_stride; /* the second counts ids; it is 0 for arrows on the part's cells */
    carom_unit_space space;
    vec3 first_cell; /* in that space */
    real cell_size;
    carom_grid_part part;
    int plane_axis;   /* across the part, in which eddies are sought */
    bool seeds_plane; /* or else the whole box */
    size_t seeds;     /* before those of the eddies */
    const int *eddies;
    carom_pointer pointer;
    uint32_t chosen;
    int64_t serial;
    void *out; /* the report, or what is drawn */
} carom_gather;

CAROM_BEGIN_C
void carom_gather_run(carom_device *dev, const carom_gather *gather);
void carom_gather_run_gpu(carom_device *dev, const carom_gather *gather);
CAROM_END_C

CAROM_INLINE carom_vertex unit_vertex(carom_unit_space space, dvec point, double w) {
    const dvec at = dvec_scale(dvec_sub(point, space.center), 1 / space.radius);
    const carom_vertex vertex = {.x = (float)at.x, .y = (float)at.y, .z = (float)at.z, .w = (float)w};
    return vertex;
}

CAROM_INLINE real value_of_velocity(carom_color color, vec3 v) {
    return color == COLOR_SPEED        ? real_sqrt(vec3_dot(v, v))
           : color == COLOR_VELOCITY_X ? v.x
           : color == COLOR_VELOCITY_Y ? v.y
                                       : v.z;
}

CAROM_INLINE carom_texel texel_of(real value, real weight) {
    const carom_texel texel = {(float)value, (float)weight};
    return texel;
}
