/* Each sphere keeps what lies in its power cell, which planes bound. What it loses is integrated exactly along rays
 * from its centre, and taken off the whole sphere's moments. */
#include "core/particles/clump.h"

#include "core/box.h"

#include <stdlib.h>

/* In the clump's own axes, and in units of its largest radius. */
typedef struct {
    dvec centre;
    double radius;
} ball;

struct carom_known_clump {
    uint32_t count;
    carom_clump clump;
    ball balls[]; /* and then the shares */
};

typedef struct {
    dvec origin, axes[3];
    double unit;
} clump_axes;

/* They follow from the members' order, and so are the same in every copy, however it lies. */
static clump_axes axes_of(const carom_body_member *members, uint32_t count, int dimensions) {
    clump_axes own = {.origin = members->offset};
    for (uint32_t k = 0; k < count; k++) own.unit = fmax(own.unit, members[k].radius);
    int found = 0;
    for (uint32_t k = 1; k < count + 3 && found < dimensions - 1; k++) {
        dvec toward =
            k < count ? dvec_scale(dvec_sub(members[k].offset, own.origin), 1 / own.unit) : dvec_axis((int)(k - count));
        if (found > 0) toward = dvec_add_scaled(toward, own.axes[0], -dvec_dot(toward, own.axes[0]));
        if (dvec_length(toward) > 0.0123) own.axes[found++] = dvec_scale(toward, 1 / dvec_length(toward));
    }
    if (dimensions == 2) own.axes[1] = dvec_cross(dvec_axis(2), own.axes[0]);
    own.axes[2] = dvec_cross(own.axes[0], own.axes[1]);
    return own;
}

static ball ball_of(const clump_axes *own, const carom_body_member *member) {
    const dvec r = dvec_scale(dvec_sub(member->offset, own->origin), 1 / own->unit);
    return (ball){.centre = dvec_of(dvec_dot(r, own->axes[0]), dvec_dot(r, own->axes[1]), dvec_dot(r, own->axes[2])),
                  .radius = member->radius / own->unit};
}

/* Files round their positions, so spheres that were made to touch may overlap by a little. */
static bool overlap(ball a, ball b) {
    return a.radius > 0 && b.radius > 0 &&
           dvec_length(dvec_sub(a.centre, b.centre)) < (1 - 1e-4) * (a.radius + b.radius);
}

typedef struct {
    double volume, second[3][3];
    dvec first;
} moments;

/* `along` has the integrals of 1, r and r^2 over a ray. */
static void add_ray(moments *m, dvec centre, dvec ray, const double along[3]) {
    m->volume += along[0];
    m->first = dvec_add_scaled(dvec_add_scaled(m->first, centre, along[0]), ray, along[1]);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            const double ci = dvec_along(centre, i), cj = dvec_along(centre, j), ri = dvec_along(ray, i),
                         rj = dvec_along(ray, j);
            m->second[i][j] += along[0] * ci * cj + along[1] * (ci * rj + ri * cj) + along[2] * ri * rj;
        }
}

/* Evenly round a circle, or along Fibonacci's spiral on a sphere. */
static dvec ray_of(int k, int rays, int dimensions) {
    const double z = dimensions == 2 ? 0 : 1 - (2 * k + 1.0) / rays, across = sqrt(1 - z * z);
    const double angle = 2 * CAROM_PI * (dimensions == 2 ? (k + 0.5) / rays : k * 0.6180339887498949);
    return dvec_of(across * cos(angle), across * sin(angle), z);
}

enum { RAYS = 2048 };

/* Returns the volume of the ball's part. `near` has room for all. */
static double add_cell(moments *m, const ball *balls, uint32_t count, uint32_t i, int d, const dvec *rays,
                       uint32_t *near) {
    const ball me = balls[i];
    const double before = m->volume, whole = carom_ball_volume(d, 2 * me.radius),
                 angle = d * carom_ball_volume(d, 2) / RAYS;
    add_ray(m, me.centre, me.centre, (double[3]){whole, 0, 0});
    for (int k = 0; k < d; k++) m->second[k][k] += whole * me.radius * me.radius / (d + 2);
    uint32_t neighbours = 0;
    for (uint32_t j = 0; j < count; j++)
        if (j != i && overlap(me, balls[j])) near[neighbours++] = j;
    for (int k = 0; k < RAYS && neighbours > 0; k++) {
        double from = 0, to = me.radius;
        for (uint32_t n = 0; n < neighbours; n++) {
            const ball other = balls[near[n]];
            const dvec apart = dvec_sub(other.centre, me.centre);
            const double level = (dvec_dot(apart, apart) + me.radius * me.radius - other.radius * other.radius) / 2;
            const double rate = dvec_dot(rays[k], apart);
            if (rate > 0) to = smaller(to, level / rate);
            if (rate < 0) from = larger(from, level / rate);
            if (rate == 0 && (level < 0 || (level == 0 && near[n] < i))) to = 0;
        }
        if (to <= from) from = to = 0;
        if (to - from == me.radius) continue;
        double lost[3], powers[3] = {to, from, me.radius};
        for (int power = 2; power < d + 3; power++) {
            powers[0] *= to;
            powers[1] *= from;
            powers[2] *= me.radius;
            if (power >= d) lost[power - d] = angle * (powers[0] - powers[1] - powers[2]) / power;
        }
        add_ray(m, me.centre, rays[k], lost);
    }
    return m->volume - before;
}

/* A cell's centroid is not its sphere's centre. So the shares are tilted by exp(l . r), which keeps them positive, and
 * l is found by Newton's method. */
static void match_centroid(const ball *balls, uint32_t count, dvec centroid, double *shares) {
    enum { ROUNDS = 24 };
    dvec tilt = {0};
    for (int round = 0; round < ROUNDS; round++) {
        double total = 0;
        dvec mean = {0}, spread[3] = {{1e-3, 0, 0}, {0, 1e-3, 0}, {0, 0, 1e-3}};
        for (uint32_t k = 0; k < count; k++)
            total += shares[k] *= exp(dvec_dot(tilt, dvec_sub(balls[k].centre, centroid)));
        for (uint32_t k = 0; k < count; k++) {
            const dvec r = dvec_sub(balls[k].centre, centroid);
            mean = dvec_add_scaled(mean, r, shares[k] /= total);
            for (int i = 0; i < 3; i++) spread[i] = dvec_add_scaled(spread[i], r, shares[k] * dvec_along(r, i));
        }
        const dvec across[3] = {dvec_cross(spread[1], spread[2]), dvec_cross(spread[2], spread[0]),
                                dvec_cross(spread[0], spread[1])};
        tilt = dvec_scale(dvec_of(dvec_dot(across[0], mean), dvec_dot(across[1], mean), dvec_dot(across[2], mean)),
                          -1 / dvec_dot(across[0], spread[0]));
    }
}

static carom_status integrate(carom_known_clump *known, int dimensions, carom_arena *scratch, carom_error *err) {
    const uint32_t count = known->count;
    bool overlaps = false;
    for (uint32_t i = 0; i < count && !overlaps; i++)
        for (uint32_t j = 0; j < i && !overlaps; j++) overlaps = overlap(known->balls[i], known->balls[j]);
    if (!overlaps) return CAROM_OK;
    double *shares = (double *)(known->balls + count);
    uint32_t *near;
    dvec *rays;
    TRY_TAKE(scratch, near, count, err);
    TRY_TAKE(scratch, rays, RAYS, err);
    for (int k = 0; k < RAYS; k++) rays[k] = ray_of(k, RAYS, dimensions);
    moments m = {0};
    /* A sphere that is buried in others needs a mass too. */
    for (uint32_t k = 0; k < count; k++)
        shares[k] = fmax(1e-3, add_cell(&m, known->balls, count, k, dimensions, rays, near));
    const dvec centroid = dvec_scale(m.first, 1 / m.volume);
    match_centroid(known->balls, count, centroid, shares);
    known->clump = (carom_clump){.volume = m.volume, .shares = shares};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            known->clump.second_moments[i][j] =
                m.second[i][j] / m.volume - dvec_along(centroid, i) * dvec_along(centroid, j);
    return CAROM_OK;
}

static bool is_copy(const carom_known_clump *known, const clump_axes *own, const carom_body_member *members,
                    uint32_t count) {
    if (!known || known->count != count) return false;
    for (uint32_t k = 0; k < count; k++) {
        const ball b = ball_of(own, &members[k]);
        if (dvec_length(dvec_sub(b.centre, known->balls[k].centre)) + fabs(b.radius - known->balls[k].radius) > 2e-4)
            return false;
    }
    return true;
}

carom_status carom_clump_measure(carom_clump_cache *cache, const carom_body_member *members, uint32_t count,
                                 int dimensions, carom_clump *clump, carom_error *err) {
    *clump = (carom_clump){0};
    bool has_volume = false;
    for (uint32_t k = 0; k < count; k++) has_volume |= members[k].radius > 0;
    if (!has_volume) return CAROM_OK;
    const clump_axes own = axes_of(members, count, dimensions);
    size_t place = 0;
    while (place < COUNT_OF(cache->known) && !is_copy(cache->known[place], &own, members, count)) place++;
    if (place == COUNT_OF(cache->known)) {
        place = cache->met++ % COUNT_OF(cache->known);
        free(cache->known[place]);
        carom_known_clump *fresh = cache->known[place] =
            calloc(1, sizeof *fresh + count * (sizeof(ball) + sizeof(double)));
        if (!fresh) return carom_out_of_memory(err);
        fresh->count = count;
        for (uint32_t k = 0; k < count; k++) fresh->balls[k] = ball_of(&own, &members[k]);
        carom_arena scratch = {0};
        const carom_status status = integrate(fresh, dimensions, &scratch, err);
        carom_arena_destroy(&scratch);
        TRY(status);
    }
    const carom_clump *known = &cache->known[place]->clump;
    clump->volume = known->volume * pow(own.unit, dimensions);
    clump->shares = known->shares;
    for (int pair = 0; pair < 9 && known->shares; pair++) {
        const dvec row =
            dvec_scale(own.axes[pair / 3], known->second_moments[pair / 3][pair % 3] * own.unit * own.unit);
        for (int k = 0; k < 9; k++)
            clump->second_moments[k / 3][k % 3] += dvec_along(row, k / 3) * dvec_along(own.axes[pair % 3], k % 3);
    }
    return CAROM_OK;
}

void carom_clump_cache_destroy(carom_clump_cache *cache) {
    for (size_t k = 0; k < COUNT_OF(cache->known); k++) free(cache->known[k]);
}
