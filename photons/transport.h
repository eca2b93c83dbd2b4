/* photons/transport.h: the life of a photon, by the Monte Carlo method (Wang, Jacques and Zheng, Comput. Methods
 * Programs Biomed. 47, 131, 1995). Its weight falls by Beer's law along its path. Once that is small it stays, and the
 * photon is absorbed whole at a depth drawn by the same law; unlike roulette, this conserves the light exactly. */
#pragma once

#include "core/device/device.h"
#include "core/random.h"
#include "engine/arrival.h"
#include "photons/space.h"

/* Photons are dealt to the batches in turn, and the spread of those gives each error. */
enum { BATCHES = 256, TALLY_LOST = 0, FIRST_MEDIUM_TALLY };
enum { WEIGHT_UNITS = 1 << 26, FLUENCE_UNITS = 1 << 18 };
/* A photon that needs more has no end: of surfaces in a row, and of all its flights. */
enum { MOST_CROSSINGS = 1000000, MOST_FLIGHTS = 100000000 };
enum { PHOTONS_END, PHOTON_IS_TRAPPED, PHOTON_WANDERS };
#define LAST_WEIGHTED_DEPTH ((real)7)
#define LAST_WEIGHT ((real)9.118819655545162e-4)

typedef struct {
    real absorption, scattering, anisotropy, index;
    real free_path;    /* between scatterings, on average; it is finite */
    real transmission; /* over one cell of the fluence */
} carom_medium;

typedef struct {
    double low[3], extent[3]; /* of a point, or of what bounds a region */
    int root;                 /* of the region's tree, or 0 */
    vec3 direction;
    real spread;  /* 1 less the cosine of the widest angle from that */
    double share; /* of it and those before it */
} carom_photon_source;

typedef struct {
    real reflectance;
    bool is_recorded;
} carom_photon_wall;

typedef struct {
    carom_photon_space space;
    bool has_parts;
    const carom_medium *media;
    const carom_photon_source *sources;
    const carom_photon_wall *walls;
    int medium_count, source_count, tally_count;
    int faces[6];       /* the wall at each, or -1 */
    real outside_index; /* 0 if the faces do not refract */
    real longest_path, diagonal;
    uint64_t seed;
    int64_t first;
    int count;

    uint64_t *tallies; /* of each batch */
    uint64_t *fluence; /* or NULL */
    int cells[3], copies;
    size_t copy_pitch;
    real spacing, per_spacing, last_cells[3];
    carom_arrival *arrivals;
    int *counters; /* of those, and then PHOTONS_END or why one has no end */
} carom_photon_job;

CAROM_BEGIN_C
void carom_photons_run_baseline(carom_device *dev, const carom_photon_job *job);
void carom_photons_run_avx2(carom_device *dev, const carom_photon_job *job);
void carom_photons_run_gpu(carom_device *dev, const carom_photon_job *job);
CAROM_END_C

typedef struct {
    int64_t id;
    uint32_t draws, spare; /* the latter is a random word for the next surface, or 0 */
    dvec position;
    vec3 direction;
    carom_space_cell cell;
    int medium, crossings;
    real to_scattering;     /* in mean free paths */
    real depth, last_depth; /* of absorption: so far, and at which it ends */
    real path, to_sample, clearance;
    uint32_t weight; /* as last tallied */
} photon;

/* Where a thread adds to the fluence. */
typedef struct {
    uint64_t *counts;
    bool is_shared;
} fluence_copy;

#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
#define QUICK(name) __##name##f
#else
#define QUICK(name) REAL_FUNCTION(name)
#endif

CAROM_INLINE random_bits photon_draw(const carom_photon_job *job, photon *p) {
    carom_random stream = random_stream(job->seed, RANDOM_PHOTON, p->id, p->draws++);
    return random_draw(&stream);
}

/* In (0, 1]. */
CAROM_INLINE real uniform_of_word(uint32_t word) { return (real)word * (real)0x1p-32 + (real)0x1p-33; }
CAROM_INLINE real weight_at(real depth) { return QUICK(exp)(-real_min(depth, LAST_WEIGHTED_DEPTH)); }
CAROM_INLINE vec3 vec3_unit(vec3 v) { return vec3_scale(v, real_inverse_sqrt(vec3_dot(v, v))); }

/* Of an angle that is uniform in a random word. The C library would branch on its size. */
CAROM_INLINE void azimuth_of(uint32_t word, real *cosine, real *sine) {
#if defined(__CUDACC__) || defined(CAROM_DOUBLE)
    const real angle = (real)(int32_t)word * (real)(CAROM_PI * 0x1p-31);
    *cosine = QUICK(cos)(angle);
    *sine = QUICK(sin)(angle);
#else
    const float half = (float)(int32_t)word * (float)(CAROM_PI * 0x1p-32), x = half * half;
    const float s =
        half * (1 + x * (-1 / 6.F + x * (1 / 120.F + x * (-1 / 5040.F + x * (1 / 362880.F - x * (1 / 39916800.F))))));
    const float c = 1 + x * (-0.5F + x * (1 / 24.F + x * (-1 / 720.F + x * (1 / 40320.F - x * (1 / 3628800.F)))));
    *cosine = 1 - 2 * s * s;
    *sine = 2 * s * c;
#endif
}

/* By the basis of Duff et al., J. Comput. Graph. Tech. 6, 1 (2017), which has no special direction. The versine is 1
 * less the cosine. One step of Newton's keeps the result a unit vector. */
CAROM_INLINE vec3 deflected(vec3 d, real versine, uint32_t word) {
    const real cosine = 1 - versine, sine = real_rough_sqrt(real_abs(versine * (2 - versine)));
    real first, second;
    azimuth_of(word, &first, &second);
    first *= sine;
    second *= sine;
    const real sign = REAL_FUNCTION(copysign)((real)1, d.z), a = -real_inverse(sign + d.z), b = d.x * d.y * a;
    const vec3 turned =
        vec3_add_scaled(vec3_scale(d, cosine), vec3_of(1 + sign * d.x * d.x * a, sign * b, -sign * d.x), first);
    const vec3 whole = vec3_add_scaled(turned, vec3_of(b, sign + d.y * d.y * a, -d.y), second);
    return vec3_scale(whole, (real)1.5 - vec3_dot(whole, whole) / 2);
}

/* Henyey and Greenstein's distribution, inverted in a form that holds at g = 0. */
CAROM_INLINE void scatter(const carom_photon_job *job, real g, photon *p) {
    const random_bits bits = photon_draw(job, p);
    const real w = (real)(int32_t)bits.word[0] * (real)0x1p-31, per = real_inverse(1 + g * w);
    p->direction =
        deflected(p->direction, per * (1 - g) * (1 - w) * (1 - per * g * (1 + g) * (1 + w) / 2), bits.word[1]);
    p->to_scattering = real_abs(QUICK(log)(uniform_of_word(bits.word[2])));
    p->spare = bits.word[3];
    p->crossings = 0;
}

CAROM_INLINE bool happens(const carom_photon_job *job, photon *p, real chance) {
    if (chance <= 0 || chance >= 1) return chance >= 1;
    const uint32_t word = p->spare ? p->spare : photon_draw(job, p).word[0];
    p->spare = 0;
    return uniform_of_word(word) <= chance;
}

CAROM_INLINE void tally(const carom_photon_job *job, const photon *p, int index, uint32_t weight) {
    atomic_add(&job->tallies[(size_t)(p->id % BATCHES) * (size_t)job->tally_count + (size_t)index], weight);
}

/* What its medium has taken since the last time. */
CAROM_INLINE void settle(const carom_photon_job *job, photon *p) {
    const uint32_t left = (uint32_t)(weight_at(p->depth) * (real)WEIGHT_UNITS + (real)0.5);
    if (left >= p->weight) return;
    tally(job, p, FIRST_MEDIUM_TALLY + p->medium, p->weight - left);
    p->weight = left;
}

CAROM_INLINE void arrive(const carom_photon_job *job, photon *p, int wall) {
    settle(job, p);
    tally(job, p, FIRST_MEDIUM_TALLY + job->medium_count + wall, p->weight);
    if (!job->walls[wall].is_recorded) return;
    const carom_arrival arrival = {.photon = p->id,
                                   .wall = wall,
                                   .weight = (float)p->weight / (float)WEIGHT_UNITS,
                                   .position = {p->position.x, p->position.y, p->position.z},
                                   .direction = {(float)p->direction.x, (float)p->direction.y, (float)p->direction.z},
                                   .path = (float)p->path};
    job->arrivals[atomic_increment(&job->counters[0])] = arrival;
}

/* For unpolarised light. `normal` is a unit vector on the side that the photon is going to. If it is not reflected, its
 * direction is refracted. */
CAROM_INLINE bool fresnel_reflects(const carom_photon_job *job, photon *p, vec3 normal, real from, real to) {
    if (from == to) return false;
    const real ratio = from / to, in = real_min(1, vec3_dot(p->direction, normal));
    const real square = 1 - ratio * ratio * (1 - in) * (1 + in);
    if (square <= 0) return true;
    const real out = real_sqrt(square), s = (ratio * in - out) / (ratio * in + out),
               t = (ratio * out - in) / (ratio * out + in);
    if (happens(job, p, (s * s + t * t) / 2)) return true;
    p->direction = vec3_unit(vec3_add_scaled(vec3_scale(p->direction, ratio), normal, out - ratio * in));
    return false;
}

/* Of a number from 0 to 2^23. A GPU adds far faster than it converts. */
CAROM_INLINE uint32_t whole_part(real value) {
#if defined(__CUDACC__) && !defined(CAROM_DOUBLE)
    return __float_as_uint(__fadd_rd(value, 0x1p23F)) - 0x4b000000U;
#else
    return (uint32_t)(int32_t)value;
#endif
}

/* The track-length estimate of the fluence, from a sample after each length of one cell. */
CAROM_INLINE void sample_path(const carom_photon_job *job, fluence_copy fluence, photon *p, const carom_medium *m,
                              real length) {
    const vec3 start = vec3_of_dvec(dvec_sub(p->position, dvec_from(job->space.low)));
    vec3 at = vec3_scale(vec3_add_scaled(start, p->direction, p->to_sample), job->per_spacing);
    real weight = QUICK(exp)(-p->depth - m->absorption * p->to_sample);
    for (; p->to_sample < length; p->to_sample += job->spacing) {
        uint32_t index = 0;
        UNROLLED
        for (int axis = 2; axis >= 0; axis--)
            index = index * (uint32_t)job->cells[axis] +
                    whole_part(real_min(real_abs(vec3_along(at, axis)), job->last_cells[axis]));
        const uint32_t count = whole_part(real_max(weight, LAST_WEIGHT) * FLUENCE_UNITS + (real)0.5);
#ifdef __CUDACC__
        atomicAdd((unsigned long long *)&fluence.counts[index], count);
#else
        if (fluence.is_shared)
            atomic_add(&fluence.counts[index], count);
        else
            fluence.counts[index] += count;
#endif
        at = vec3_add_scaled(at, p->direction, 1);
        weight *= m->transmission;
    }
    p->to_sample -= length;
}

/* Where a flight ends short. */
typedef struct {
    double distance;
    dvec normal;
    int axis; /* of the side of the cell, or -1 for a surface */
} boundary;

/* Without parts the cell is the box, which a kernel need not keep for each photon. */
CAROM_INLINE carom_space_cell cell_of_photon(const carom_photon_job *job, bool has_parts, const photon *p) {
    carom_space_cell box;
    locate(&job->space, false, p->position, &box);
    return has_parts ? p->cell : box;
}

CAROM_INLINE bool is_outside(const carom_space_cell *cell, dvec point) {
    bool holds = false;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        holds |= (dvec_along(point, axis) < cell->low[axis]) | (dvec_along(point, axis) > cell->high[axis]);
    return holds;
}

CAROM_INLINE bool leaves_cell(const carom_space_cell *cell, dvec start, dvec direction, boundary *b) {
    if (!is_outside(cell, dvec_add_scaled(start, direction, b->distance))) return false;
    b->axis = -1;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const double along = dvec_along(direction, axis),
                     gap = (along > 0 ? cell->high[axis] : cell->low[axis]) - dvec_along(start, axis);
        if (along == 0 || (along > 0 ? gap : -gap) > fabs(along) * b->distance) continue;
        b->distance = larger(0, gap / along);
        b->axis = axis;
    }
    b->normal = dvec_of(b->axis == 0, b->axis == 1, b->axis == 2);
    return b->axis >= 0;
}

/* A surface that lies on the side of a cell gives its own normal. */
CAROM_INLINE bool find_boundary(const carom_photon_job *job, bool has_parts, photon *p, boundary *b) {
    const dvec direction = dvec_of_vec3(p->direction);
    const carom_space_cell cell = cell_of_photon(job, has_parts, p);
    const bool leaves = leaves_cell(&cell, p->position, direction, b);
    if (!has_parts || b->distance + 4 * job->space.nudge < (double)p->clearance) return leaves;
    const carom_leaf *leaf = &job->space.leaves[p->cell.leaf];
    p->clearance = FLT_MAX;
    if (leaf->solid_count == 0) return leaves;
    const carom_surface_hit hit =
        meet_surface(&job->space, leaf, p->position, direction, b->distance + leaves * 2 * job->space.nudge);
    p->clearance = (real)smaller(0.999 * hit.clearance, FLT_MAX);
    if (dvec_dot(hit.normal, hit.normal) == 0) return leaves;
    b->distance = hit.distance;
    b->normal = dvec_unit(hit.normal);
    b->axis = -1;
    return true;
}

/* Wraps a point across the periodic faces. Returns a closed one that it lies beyond, or -1. */
CAROM_INLINE int face_passed(const carom_photon_job *job, double point[3]) {
    int face = -1;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const double low = job->space.low[axis], high = job->space.high[axis];
        if (point[axis] >= low && point[axis] <= high) continue;
        if (job->faces[2 * (size_t)axis] >= 0)
            face = 2 * axis + (point[axis] > high);
        else
            point[axis] -= (high - low) * floor((point[axis] - low) / (high - low));
    }
    return face;
}

CAROM_INLINE vec3 axis_of_face(int face) {
    return vec3_of((real)(face / 2 == 0), (real)(face / 2 == 1), (real)(face / 2 == 2));
}

/* The photon lies on the boundary, after a flight of that length. What lies a little further along its ray decides its
 * fate; if it is reflected, it goes on from a little way back. Returns whether it lives. */
CAROM_INLINE bool cross(const carom_photon_job *job, bool has_parts, photon *p, boundary b) {
    const carom_photon_space *space = &job->space;
    const dvec direction = dvec_of_vec3(p->direction);
    carom_space_cell cell = cell_of_photon(job, has_parts, p);
    double beyond[3];
    dvec_store(dvec_add_scaled(p->position, direction, space->nudge), beyond);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        if (axis == b.axis)
            beyond[axis] =
                dvec_along(direction, axis) > 0 ? cell.high[axis] + space->nudge : cell.low[axis] - space->nudge;
    const int face = face_passed(job, beyond);
    const int content = face >= 0 ? FIRST_WALL - job->faces[face] : locate(space, has_parts, dvec_from(beyond), &cell);
    vec3 normal = face >= 0 ? axis_of_face(face) : vec3_of_dvec(b.normal);
    if (vec3_dot(normal, p->direction) < 0) normal = vec3_scale(normal, -1);
    const real own = job->media[p->medium].index;
    const real next = content >= 0                          ? job->media[content].index
                      : face >= 0 && job->outside_index > 0 ? job->outside_index
                                                            : own;
    const vec3 coming = p->direction;
    p->clearance = 0;
    if ((content < 0 && happens(job, p, job->walls[FIRST_WALL - content].reflectance)) ||
        fresnel_reflects(job, p, normal, own, next)) {
        /* Rounding must not leave it running along the surface. */
        const real toward = vec3_dot(coming, normal);
        p->direction = vec3_unit(vec3_add_scaled(coming, normal, -toward - real_max(toward, (real)1e-5)));
        p->position = dvec_add_scaled(p->position, direction, -smaller(space->nudge, b.distance));
        return true;
    }
    if (content < 0) {
        p->direction = coming;
        arrive(job, p, FIRST_WALL - content);
        return false;
    }
    if (content != p->medium) settle(job, p);
    p->position = dvec_from(beyond);
    p->medium = content;
    p->cell = cell;
    if (has_parts && space->leaves[cell.leaf].solid_count == 0) p->clearance = FLT_MAX;
    return true;
}

CAROM_INLINE void move_photon(const carom_photon_job *job, fluence_copy fluence, photon *p, const carom_medium *m,
                              real length, dvec end) {
    if (fluence.counts) sample_path(job, fluence, p, m, length);
    p->position = end;
    p->depth += m->absorption * length;
    p->path += m->index * length;
    p->clearance -= length;
}

/* Most flights meet nothing, and then the caller scatters the photon. For any other it does nothing and returns false.
 */
CAROM_INLINE bool fly_freely(const carom_photon_job *job, bool has_parts, fluence_copy fluence, photon *p,
                             const carom_medium *m) {
    const real length = p->to_scattering * m->free_path;
    const dvec end = dvec_add_scaled(p->position, dvec_of_vec3(p->direction), (double)length);
    const carom_space_cell cell = cell_of_photon(job, has_parts, p);
    if (is_outside(&cell, end) | (has_parts && length >= p->clearance) |
        (p->depth + m->absorption * length >= p->last_depth) | (p->path + m->index * length >= job->longest_path) |
        (p->draws > MOST_FLIGHTS) | (m->scattering == 0))
        return false;
    move_photon(job, fluence, p, m, length, end);
    return true;
}

typedef enum { MEETS_BOUNDARY, SCATTERS, IS_ABSORBED, RUNS_OUT_OF_TIME } flight_end;

typedef struct {
    flight_end end;
    boundary boundary;
} flight;

/* To the next event of any kind. */
CAROM_INLINE flight fly(const carom_photon_job *job, bool has_parts, fluence_copy fluence, photon *p,
                        const carom_medium *m) {
    const real to_scattering = m->scattering > 0 ? p->to_scattering * m->free_path : (real)FLT_MAX;
    const real to_absorption =
        m->absorption > 0 ? (p->last_depth - p->depth) * real_inverse(m->absorption) : (real)FLT_MAX;
    const real to_end = real_max(0, real_min(to_absorption, (job->longest_path - p->path) * real_inverse(m->index)));
    boundary b = {.distance = (double)real_min(real_min(to_scattering, to_end), 2 * job->diagonal),
                  .normal = {0, 0, 0},
                  .axis = -1};
    const bool is_cut_short = find_boundary(job, has_parts, p, &b);
    const real length = (real)b.distance;
    p->to_scattering = real_max(0, p->to_scattering - m->scattering * length);
    move_photon(job, fluence, p, m, length, dvec_add_scaled(p->position, dvec_of_vec3(p->direction), b.distance));
    const flight taken = {.end = is_cut_short              ? MEETS_BOUNDARY
                                 : to_scattering < to_end  ? SCATTERS
                                 : to_absorption <= to_end ? IS_ABSORBED
                                                           : RUNS_OUT_OF_TIME,
                          .boundary = b};
    return taken;
}

/* Returns whether the photon lives. */
CAROM_INLINE bool end_flight(const carom_photon_job *job, bool has_parts, photon *p, const carom_medium *m, flight f) {
    if (p->crossings > MOST_CROSSINGS || p->draws > MOST_FLIGHTS) {
        atomic_raise(&job->counters[1], p->draws > MOST_FLIGHTS ? PHOTON_WANDERS : PHOTON_IS_TRAPPED);
        return false;
    }
    if (f.end == MEETS_BOUNDARY) {
        p->crossings++;
        return cross(job, has_parts, p, f.boundary);
    }
    if (f.end == SCATTERS) {
        scatter(job, m->anisotropy, p);
        return true;
    }
    settle(job, p);
    tally(job, p, f.end == IS_ABSORBED ? FIRST_MEDIUM_TALLY + p->medium : TALLY_LOST, p->weight);
    return false;
}

CAROM_INLINE dvec point_in_bounds(const carom_photon_source *source, random_bits bits) {
    const dvec shares =
        dvec_of(random_uniform(bits.word[0]), random_uniform(bits.word[1]), random_uniform(bits.word[2]));
    return dvec_add_scaled(dvec_from(source->low), dvec_times(shares, dvec_from(source->extent)), 1);
}

CAROM_INLINE bool region_holds(const carom_photon_space *space, int root, dvec point) {
    carom_space_cell cell;
    find_leaf(space, root, point, &cell);
    return content_in_leaf(space, &space->leaves[cell.leaf], point) != UNFILLED;
}

/* Moves a point along a ray to the box. Returns the face that it enters by; -1 if it was in the box; or -2 if it
 * misses. */
CAROM_INLINE int enter_box(const carom_photon_job *job, dvec direction, double point[3], double *distance) {
    const carom_photon_space *s = &job->space;
    int face = -1;
    *distance = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const double along = dvec_along(direction, axis), below = s->low[axis] - point[axis],
                     above = point[axis] - s->high[axis];
        if (job->faces[2 * (size_t)axis] < 0 || larger(below, above) <= s->nudge) continue;
        const double way = (below > 0 ? along : -along) > 0 ? larger(below, above) / fabs(along) : DBL_MAX;
        if (way > *distance) face = 2 * axis + (above > 0);
        *distance = larger(*distance, way);
    }
    if (*distance == DBL_MAX) return -2;
    dvec_store(dvec_add_scaled(dvec_from(point), direction, *distance + s->nudge), point);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        if (job->faces[2 * (size_t)axis] < 0) continue;
        if (point[axis] < s->low[axis] - 4 * s->nudge || point[axis] > s->high[axis] + 4 * s->nudge) return -2;
        point[axis] = larger(s->low[axis] + s->nudge, smaller(point[axis], s->high[axis] - s->nudge));
    }
    face_passed(job, point);
    return face;
}

CAROM_INLINE const carom_photon_source *choose_source(const carom_photon_job *job, photon *p) {
    int low = 0;
    const double share = job->source_count > 1 ? random_uniform(photon_draw(job, p).word[0]) : 0;
    for (int high = job->source_count - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (share < job->sources[middle].share)
            high = middle;
        else
            low = middle + 1;
    }
    return &job->sources[low];
}

/* Returns whether the photon comes to be in a medium. */
CAROM_INLINE bool launch_photon(const carom_photon_job *job, bool has_parts, int64_t id, photon *p) {
    p->id = id;
    p->draws = p->spare = 0;
    p->medium = p->crossings = 0;
    p->depth = p->clearance = 0;
    p->weight = WEIGHT_UNITS;
    const carom_photon_source *source = choose_source(job, p);
    double point[3], distance;
    dvec_store(dvec_from(source->low), point);
    for (bool is_placed = source->root == 0; !is_placed;
         is_placed = region_holds(&job->space, source->root, dvec_from(point)))
        dvec_store(point_in_bounds(source, photon_draw(job, p)), point);
    p->direction = source->direction;
    if (source->spread > 0) {
        const random_bits bits = photon_draw(job, p);
        p->direction = deflected(p->direction, source->spread * uniform_of_word(bits.word[0]), bits.word[1]);
    }
    const random_bits bits = photon_draw(job, p);
    p->to_scattering = real_max(0, -QUICK(log)(uniform_of_word(bits.word[0])));
    p->last_depth = LAST_WEIGHTED_DEPTH - QUICK(log)(uniform_of_word(bits.word[1]));
    p->to_sample = job->spacing * (1 - uniform_of_word(bits.word[2]));
    p->spare = bits.word[3];
    const int face = enter_box(job, dvec_of_vec3(p->direction), point, &distance);
    p->position = dvec_from(point);
    const int content = face < -1 ? 0 : locate(&job->space, has_parts, p->position, &p->cell);
    const real inside = job->media[content < 0 ? 0 : content].index,
               outside = job->outside_index > 0 ? job->outside_index : inside;
    p->path = face < 0 ? 0 : outside * (real)distance;
    const vec3 inward = vec3_scale(axis_of_face(face), face % 2 ? -1 : 1);
    if (face < -1 || p->path > job->longest_path ||
        (face >= 0 && (happens(job, p, job->walls[job->faces[face]].reflectance) ||
                       (content >= 0 && fresnel_reflects(job, p, inward, outside, inside))))) {
        tally(job, p, TALLY_LOST, p->weight);
        return false;
    }
    if (content < 0) arrive(job, p, FIRST_WALL - content);
    p->medium = content;
    return content >= 0;
}
