/* viz/gather.h: the passes that turn the state into what OpenGL draws. They run on the device that holds it.
 * Drawn positions are in the unit space, in which the box lies within 1 of the point 0. */
#pragma once

#include "core/hash.h"
#include "core/particles/topology.h"
#include "engine/field_view.h"
#include "engine/particle_view.h"
#include "model/colors.h"

enum { SAMPLES = 2048, TRAILED = 64, STREAMLINE_POINTS = 128 };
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
    bool cell_is_fluid;
} carom_report;

typedef enum {
    GATHER_SPHERES, /* a vertex with the radius for each particle and each bead of a stick, and after them their values
                     */
    GATHER_PLACES,  /* the index of each id, for the sticks */
    GATHER_FOLLOWED,
    GATHER_PICKED,
    GATHER_SAMPLES,   /* of the fluid, or without one of the particles */
    GATHER_SHEET,     /* the value, times a weight that is 1 in the fluid */
    GATHER_VOLUME,    /* the value, and the swirl */
    GATHER_INTERFACE, /* the value, and a weight that passes 1 into the second phase */
    GATHER_STREAMLINES,
    GATHER_CELL,
} carom_gather_job;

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
    carom_color color;
    carom_unit_space space;
    vec3 first_cell; /* in that space */
    real cell_size;
    carom_grid_part part;
    int seed_axis, seed_cell; /* the plane in which streamlines start; the axis is negative for the whole box */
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

CAROM_INLINE float value_of_particle(carom_color color, const carom_particle_sample *seen) {
    if (color == COLOR_TYPE) return (float)seen->type;
    if (color == COLOR_DIAMETER) return (float)seen->diameter;
    return (float)value_of_velocity(color, vec3_of_dvec(seen->velocity));
}

CAROM_INLINE real value_of_fluid(const carom_field_view *s, carom_color color, carom_cell at, field_point point) {
    if (color_is_scalar(color)) return field_scalar(s, (int)color - COLOR_SCALAR, at);
    if (color == COLOR_VORTICITY) return field_turning_at(s, at, point.velocity, 1).vorticity;
    return color == COLOR_PRESSURE ? point.pressure * s->pressure_unit
                                   : value_of_velocity(color, point.velocity) * s->velocity_unit;
}

CAROM_INLINE carom_texel texel_of(real value, real weight) {
    const carom_texel texel = {(float)value, (float)weight};
    return texel;
}

CAROM_INLINE carom_texel volume_texel(const carom_gather *g, carom_cell at, real value_in_solid) {
    const field_point point = field_at(&g->fields, at);
    if (!point.is_fluid) return texel_of(value_in_solid, 0);
    if (!g->fields.values) return texel_of(value_of_fluid(&g->fields, g->color, at, point), 0);
    const field_turning turning = field_turning_at(&g->fields, at, point.velocity, g->part.stride);
    const bool is_at_hand = g->color == COLOR_VORTICITY && g->part.stride == 1;
    /* The cells on a wall turn with its every bend, and would hide it. */
    return texel_of(is_at_hand ? turning.vorticity : value_of_fluid(&g->fields, g->color, at, point),
                    cell_kind(&g->fields.cells, at) == CELL_BULK ? turning.swirl : 0);
}

/* The fraction's logit is a distance, and so is blended between cells without ripples. */
CAROM_INLINE carom_texel interface_texel(const carom_gather *g, carom_cell at) {
    const field_point point = field_at(&g->fields, at);
    const real farthest = 8, fraction = point.is_fluid ? field_second_fraction(&g->fields, at) : (real)0.2;
    const real logit = REAL_FUNCTION(log)((fraction + (real)1e-6) / (1 - fraction + (real)1e-6));
    return texel_of(point.is_fluid ? value_of_fluid(&g->fields, g->color, at, point) : 0,
                    1 + real_max(-farthest, real_min(farthest, logit)));
}

CAROM_INLINE carom_cell cell_of_part(const carom_grid_part *part, size_t k) {
    const carom_cell at = cell_at_index(part->size, k), first = part->first;
    return cell_of(first.x + at.x * part->stride, first.y + at.y * part->stride, first.z + at.z * part->stride);
}

CAROM_INLINE void gather_sample(const carom_gather *g, size_t k, carom_texel *sample) {
    const int *size = g->fields.cells.size;
    const int dimensions = g->fields.cells.dimensions;
    const size_t all =
        dimensions > 0 ? (size_t)size[0] * (size_t)size[1] * (size_t)size[2] : (size_t)g->particles.count;
    const size_t index = all <= SAMPLES ? k : dimensions == 1 ? (2 * k + 1) * all / SAMPLES / 2 : hash_mix(k + 1) % all;
    *sample = texel_of(NO_VALUE, 0);
    if (index >= all) return;
    if (dimensions > 0) {
        *sample = volume_texel(g, cell_at_index(size, index), NO_VALUE);
        return;
    }
    const carom_particle_sample seen = particle_view_sample_with_flow(&g->particles, index);
    if (!seen.is_absorbed) {
        sample->value = value_of_particle(g->color, &seen);
        sample->weight = (float)seen.diameter;
    }
}

CAROM_INLINE void gather_pick(const carom_pointer *p, const carom_particle_sample *seen, uint64_t *picked) {
    if (seen->is_absorbed || dvec_dot(dvec_sub(seen->position, p->clip_point), p->clip_normal) > 0) return;
    const dvec offset = dvec_sub(seen->position, p->start), across = dvec_cross(offset, p->direction);
    const double depth = dvec_dot(offset, p->direction);
    const double radius = larger(seen->diameter / 2, p->reach + p->widening * depth);
    const double within = radius * radius - dvec_dot(across, across);
    if (within >= 0 && depth > sqrt(within))
        atomic_lower(picked, (uint64_t)bits_of_float((float)(depth - sqrt(within))) << 32 | seen->id);
}

/* Halton's sequence, which spreads any number of points evenly. */
CAROM_INLINE real halton(size_t index, size_t base) {
    real sum = 0;
    for (size_t place = base; index > 0; index /= base, place *= base) sum += (real)(index % base) / (real)place;
    return sum;
}

CAROM_INLINE vec3 seed_of(const carom_gather *g, size_t index) {
    real at[3];
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const size_t base = k == 0 ? 3 : k == 1 || g->seed_axis == 1 ? 2 : 5;
        at[k] = k == g->seed_axis ? (real)g->seed_cell : halton(index, base) * (real)(g->fields.cells.size[k] - 1);
    }
    return vec3_of(at[0], at[1], at[2]);
}

CAROM_INLINE vec3 heading_of(field_point point) {
    const real speed = real_sqrt(vec3_dot(point.velocity, point.velocity));
    return vec3_scale(point.velocity, speed > 0 ? 1 / speed : 0);
}

CAROM_INLINE real value_on_streamline(const carom_gather *g, vec3 at, field_point point) {
    return color_is_scalar(g->color) ? field_scalar_between(&g->fields, (int)g->color - COLOR_SCALAR, at)
                                     : value_of_fluid(&g->fields, g->color, field_cell_of(at), point);
}

/* Each seed has two halves of a line, upstream and down, which follow the flow by the midpoint rule. */
CAROM_INLINE void gather_streamline(const carom_gather *g, size_t half, carom_vertex *line) {
    const carom_field_view *s = &g->fields;
    const vec3 size = vec3_of((real)s->cells.size[0], (real)s->cells.size[1], (real)s->cells.size[2]);
    const real length = real_max(size.x, real_max(size.y, size.z)) / STREAMLINE_POINTS;
    const int substeps = length > 8 ? 4 : (int)(length / 2) + 1;
    const real step = (half % 2 ? length : -length) / (real)substeps;
    vec3 at = seed_of(g, half / 2 + 1);
    field_point point = field_between(s, at);
    for (int k = 0; k < STREAMLINE_POINTS; k++) {
        const bool goes_on = point.is_fluid && k + 1 < STREAMLINE_POINTS && real_abs(2 * at.x + 1 - size.x) <= size.x &&
                             real_abs(2 * at.y + 1 - size.y) <= size.y && real_abs(2 * at.z + 1 - size.z) <= size.z;
        const vec3 drawn = vec3_add_scaled(g->first_cell, at, g->cell_size);
        const carom_vertex vertex = {.x = (float)drawn.x,
                                     .y = (float)drawn.y,
                                     .z = (float)drawn.z,
                                     .w = goes_on ? (float)value_on_streamline(g, at, point) : NO_VALUE};
        line[k] = vertex;
        for (int substep = 0; substep < substeps && goes_on && point.is_fluid; substep++) {
            at = vec3_add_scaled(at, heading_of(field_between(s, vec3_add_scaled(at, heading_of(point), step / 2))),
                                 step);
            point = field_between(s, at);
        }
    }
}

CAROM_INLINE carom_particle_sample sample_bead(const carom_gather *g, size_t bead) {
    const carom_sticks *s = &g->sticks;
    const size_t half = bead / (size_t)s->beads;
    const uint32_t *ends = s->bonds[half / 2].member;
    carom_particle_sample seen = particle_view_sample_with_flow(&g->particles, (size_t)s->places[ends[half % 2]]);
    const carom_particle_sample other = particle_view_sample(&g->particles, (size_t)s->places[ends[1 - half % 2]]);
    dvec way = dvec_sub(other.position, seen.position);
    way = dvec_sub(way, minimum_image_shift(&g->particles.pbc, way));
    const double length = dvec_length(way), hidden = length > 0 ? smaller(0.4, 0.15 * seen.diameter / length) : 0;
    seen.position = dvec_add_scaled(seen.position, way,
                                    hidden + (0.5 - hidden) * ((double)(bead % (size_t)s->beads) + 0.5) / s->beads);
    seen.diameter = 0.5 * smaller(seen.diameter, other.diameter);
    return seen;
}

CAROM_INLINE void gather_particle(const carom_gather *g, carom_gather_job job, size_t k) {
    const size_t count = (size_t)g->particles.count;
    const carom_particle_sample seen = job == GATHER_SPHERES && g->sticks.bonds && k >= count
                                           ? sample_bead(g, k - count)
                                           : particle_view_sample_with_flow(&g->particles, k);
    if (job == GATHER_PLACES) g->sticks.places[seen.id] = (int)k;
    carom_report *report = (carom_report *)g->out;
    if (job == GATHER_PICKED) gather_pick(&g->pointer, &seen, &report->picked);
    if (job == GATHER_FOLLOWED && !seen.is_absorbed) {
        if (seen.id < TRAILED) {
            report->followed[seen.id] = seen;
            report->followed_at[seen.id] = g->serial;
        }
        if (seen.id == g->chosen) {
            report->followed[TRAILED] = seen;
            report->followed_at[TRAILED] = g->serial;
        }
    }
    if (job != GATHER_SPHERES) return;
    carom_vertex *spheres = (carom_vertex *)g->out;
    spheres[k] =
        unit_vertex(g->space, seen.position,
                    seen.is_absorbed ? -1 : seen.diameter * ((g->sticks.bonds ? 0.25 : 0.5) / g->space.radius));
    ((float *)(spheres + g->count))[k] = value_of_particle(g->color, &seen);
}

/* Pass the job as a constant. */
CAROM_INLINE void gather_item(const carom_gather *g, carom_gather_job job, size_t k) {
    carom_report *report = (carom_report *)g->out;
    if (job == GATHER_SPHERES || job == GATHER_PLACES || job == GATHER_FOLLOWED || job == GATHER_PICKED)
        gather_particle(g, job, k);
    if (job == GATHER_SAMPLES) gather_sample(g, k, &report->samples[k]);
    if (job == GATHER_VOLUME) ((carom_texel *)g->out)[k] = volume_texel(g, cell_of_part(&g->part, k), 0);
    if (job == GATHER_INTERFACE) ((carom_texel *)g->out)[k] = interface_texel(g, cell_of_part(&g->part, k));
    if (job == GATHER_STREAMLINES) gather_streamline(g, k, (carom_vertex *)g->out + k * STREAMLINE_POINTS);
    if (job != GATHER_SHEET && job != GATHER_CELL) return;
    const carom_cell at = job == GATHER_CELL ? g->part.first : cell_of_part(&g->part, k);
    const field_point point = field_at(&g->fields, at);
    const carom_color color = job == GATHER_CELL ? (carom_color)k : g->color;
    const real value = point.is_fluid ? value_of_fluid(&g->fields, color, at, point) : 0;
    /* The logarithm of nothing must stay finite when it is blended. */
    if (job == GATHER_SHEET) ((carom_texel *)g->out)[k] = texel_of(real_max(value, (real)-1e30), point.is_fluid);
    if (job == GATHER_CELL) report->cell[k] = value;
    if (job == GATHER_CELL && k == 0) report->cell_is_fluid = point.is_fluid;
}

#define CAROM_GATHER_JOBS(X) \
    X(GATHER_SPHERES)        \
    X(GATHER_PLACES)         \
    X(GATHER_FOLLOWED)       \
    X(GATHER_PICKED)         \
    X(GATHER_SAMPLES) X(GATHER_SHEET) X(GATHER_VOLUME) X(GATHER_INTERFACE) X(GATHER_STREAMLINES) X(GATHER_CELL)
