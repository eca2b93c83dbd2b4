#include "analysis/wave_vectors.h"

#include <stdlib.h>

/* The reciprocal lattice, as rows along the last periodic axis. With fewer than three, the first have no extent. */
typedef struct {
    int axis[3];
    dvec step[3];
    double waves_per_q[3];
} reciprocal;

static dvec reciprocal_edge(const carom_periodic_box *pbc, int axis) {
    const dmatrix m = pbc->to_edges;
    const dvec rows[3] = {{m.xx, m.xy, m.xz}, {0, m.yy, m.yz}, {0, 0, m.zz}};
    return dvec_scale(rows[axis], 2 * CAROM_PI);
}

double carom_wave_vector_length(const carom_periodic_box *pbc, carom_wave_vector vector) {
    dvec q = {0, 0, 0};
    for (int k = 0; k < 3; k++) q = dvec_add_scaled(q, reciprocal_edge(pbc, k), vector.waves[k]);
    return dvec_length(q);
}

double carom_wave_vectors_shortest(const carom_periodic_box *pbc) {
    double shortest = HUGE_VAL;
    for (int k = 0; k < 3; k++)
        if (dvec_along(pbc->wraps, k) != 0) shortest = fmin(shortest, dvec_length(reciprocal_edge(pbc, k)));
    return shortest;
}

static reciprocal reciprocal_of(const carom_periodic_box *pbc) {
    reciprocal r = {0};
    for (int axis = 2, slot = 2; axis >= 0; axis--) {
        if (dvec_along(pbc->wraps, axis) == 0) continue;
        r.axis[slot] = axis;
        r.step[slot] = reciprocal_edge(pbc, axis);
        const dvec edge = dmatrix_apply(pbc->from_edges, dvec_of(axis == 0, axis == 1, axis == 2));
        r.waves_per_q[slot--] = dvec_length(edge) / (2 * CAROM_PI);
    }
    return r;
}

typedef struct {
    int64_t first, end;
} span;

/* Of the row through `base`, the points from `least` on that are shorter than `radius`. An empty span lies within
 * those of all larger radii. */
static span span_within(dvec base, dvec step, double radius, int64_t least) {
    const double step2 = dvec_dot(step, step), middle = -dvec_dot(base, step) / step2;
    const double half = sqrt(fmax(0, (radius * radius - dvec_dot(base, base)) / step2 + middle * middle));
    const double first = fmax(floor(middle - half) + 1, (double)least);
    return (span){.first = (int64_t)first, .end = (int64_t)fmax(first, ceil(middle + half))};
}

/* A walk through a shell, which takes `wanted` of its `size` vectors at even intervals. */
typedef struct {
    int64_t size, wanted, seen, taken;
    carom_wave_vector *into;
} walk;

static void walk_span(const reciprocal *r, int u, int v, span along, walk *w) {
    const int64_t before = w->seen;
    w->seen += along.end - along.first;
    for (; w->taken < w->wanted; w->taken++) {
        const int64_t next = (int64_t)(((double)w->taken + 0.5) * (double)w->size / (double)w->wanted);
        if (next >= w->seen) return;
        int32_t *waves = w->into[w->taken].waves;
        waves[r->axis[0]] += u;
        waves[r->axis[1]] += v;
        waves[r->axis[2]] += (int32_t)(along.first + next - before);
    }
}

static void walk_shell(const reciprocal *r, double low, double high, walk *w) {
    const int most_u = (int)(high * r->waves_per_q[0]), most_v = (int)(high * r->waves_per_q[1]);
    for (int u = 0; u <= most_u; u++)
        for (int v = u > 0 ? -most_v : 0; v <= most_v; v++) {
            const dvec base = dvec_add_scaled(dvec_scale(r->step[0], u), r->step[1], v);
            const int64_t least = u == 0 && v == 0 ? 1 : INT32_MIN;
            const span outer = span_within(base, r->step[2], high, least);
            if (outer.first == outer.end) continue;
            const span inner = span_within(base, r->step[2], low, least);
            const bool is_hollow = inner.first < inner.end;
            walk_span(r, u, v, (span){outer.first, is_hollow ? inner.first : outer.end}, w);
            if (is_hollow) walk_span(r, u, v, (span){inner.end, outer.end}, w);
        }
}

static int64_t taken_with_quota(const int64_t *sizes, int shells, int64_t quota) {
    int64_t total = 0;
    for (int k = 0; k < shells; k++) total += sizes[k] < quota ? sizes[k] : quota;
    return total;
}

static int64_t largest_quota(const int64_t *sizes, int shells, int most) {
    int64_t fits = 0;
    for (int64_t fails = most + 1; fails - fits > 1;) {
        const int64_t middle = (fits + fails) / 2;
        *(taken_with_quota(sizes, shells, middle) <= most ? &fits : &fails) = middle;
    }
    return fits;
}

carom_status carom_wave_vectors_choose(const carom_periodic_box *pbc, double q_max, int shells, int most,
                                       carom_wave_vectors *chosen, carom_error *err) {
    const reciprocal r = reciprocal_of(pbc);
    const double width = q_max / shells;
    free(chosen->items);
    *chosen = (carom_wave_vectors){.items = calloc((size_t)most, sizeof *chosen->items), .capacity = (size_t)most};
    int64_t *sizes = chosen->items ? calloc((size_t)shells, sizeof *sizes) : NULL;
    if (!sizes) return carom_out_of_memory(err);
    for (int k = 0; k < shells; k++) {
        walk counting = {0};
        walk_shell(&r, k * width, (k + 1) * width, &counting);
        sizes[k] = counting.seen;
    }
    const int64_t quota = largest_quota(sizes, shells, most);
    for (int k = 0; k < shells; k++) {
        walk w = {
            .size = sizes[k], .wanted = sizes[k] < quota ? sizes[k] : quota, .into = chosen->items + chosen->count};
        walk_shell(&r, k * width, (k + 1) * width, &w);
        chosen->count += (size_t)w.taken;
    }
    free(sizes);
    return CAROM_OK;
}
