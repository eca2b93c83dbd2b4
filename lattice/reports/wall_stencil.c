#include "lattice/reports/wall_stencil.h"

#include "lattice/reports/quadratic_fit.h"

/* In cells. The radius holds the three layers that a quadratic needs, and the weights are a Gaussian of that width. */
static const double RADIUS = 3.5, WIDTH = 1.2;
/* Bounce-back leaves a slip that depends on the relaxation time. A fit that was held to 0 at the wall would take that
 * for shear, so the wall's data count for little, and decide only where the cells are too few. */
static const double WALL_WEIGHT = 0.1;
/* Beyond it, the bent terms of the fit grow too like the linear ones to be told from them. */
static const double MAX_CURVATURE = 0.2;

typedef struct {
    carom_wall_stencil *stencil;
    const carom_wall_vertex *vertex;
    bool is_seen[MAX_STENCIL_CELLS];
} search;

static void visit(search *s, carom_cell at) {
    enum { N = STENCIL_REACH };
    if (dvec_length(dvec_sub(cell_center(at), s->vertex->place)) > RADIUS) return;
    const carom_cell corner = s->vertex->corner;
    const carom_cell own = cell_of(at.x - corner.x + N, at.y - corner.y + N, at.z - corner.z + N);
    bool *is_seen = &s->is_seen[cell_index((const int[]){2 * N, 2 * N, 2 * N}, own)];
    if (!*is_seen) s->stencil->cells[s->stencil->count++] = at;
    *is_seen = true;
}

/* A breadth-first search along whole links. It never turns back toward the corner, and so not round a plate's rim. */
void carom_wall_stencil_find(carom_wall_stencil *stencil, const carom_crossings *crossings,
                             const carom_wall_vertex *vertex) {
    const int dimensions = crossings->def.layout->box.dimensions;
    search s = {.stencil = stencil, .vertex = vertex};
    stencil->count = 0;
    for (int k = 0; k < 1 << dimensions; k++)
        if (vertex->wet >> k & 1) visit(&s, corner_cell(dimensions, vertex->corner, k));
    const dvec middle = dvec_sub(cell_center(vertex->corner), dvec_of(0.5, 0.5, 0.5));
    for (int k = 0; k < stencil->count; k++) {
        const dvec center = cell_center(stencil->cells[k]);
        const carom_crossing_range range = carom_crossings_of(crossings, stencil->cells[k]);
        for (int side = 0; side < 2 * dimensions; side++) {
            const double outward = dvec_dot(side_vector(side), dvec_sub(center, middle));
            if (outward < -1 || outward > STENCIL_REACH - 1 || crossing_on_side(range, side)) continue;
            const dvec next = dvec_add_scaled(center, side_vector(side), 1);
            visit(&s, cell_of((int)next.x, (int)next.y, (int)next.z));
        }
    }
}

static double weight_at(dvec offset) { return exp(-dvec_dot(offset, offset) / (2 * WIDTH * WIDTH)); }

/* The wall's mean curvature, from a paraboloid through its crossings. It is positive round a body. */
static double find_curvature(const carom_wall_stencil *s, const carom_crossings *crossings,
                             const carom_wall_vertex *vertex) {
    double fall = 0, spread = DBL_MIN;
    for (int k = 0; k < s->count; k++) {
        const carom_crossing_range range = carom_crossings_of(crossings, s->cells[k]);
        for (const carom_crossing *c = range.first; c < range.end; c++) {
            if (c->wall != vertex->wall || dvec_dot(c->normal, vertex->normal) <= 0) continue;
            const dvec offset = dvec_sub(crossing_place(c, s->cells[k]), vertex->place);
            const double square = dvec_dot(offset, offset), weight = weight_at(offset) * square;
            fall -= weight * 2 * dvec_dot(offset, vertex->normal);
            spread += weight * square;
        }
    }
    return fall / spread;
}

/* Round a body a flow falls off as powers of 1 / r, which a plain quadratic follows poorly: it finds a fifth too little
 * drag on a sphere 12 cells across. So the quadratic terms are taken after the Moebius map that flattens the osculating
 * sphere, and has a slope of 1 at the vertex. Linear fields are still fitted exactly. */
static carom_fit_point fit_point_at(const carom_wall_vertex *vertex, double curvature, dvec place) {
    const dvec offset = dvec_sub(place, vertex->place), bend = dvec_scale(vertex->normal, curvature / 2);
    const double square = dvec_dot(offset, offset);
    const double scale = 1 / (1 + 2 * dvec_dot(bend, offset) + dvec_dot(bend, bend) * square);
    return (carom_fit_point){
        .place = offset, .bent = dvec_scale(dvec_add_scaled(offset, bend, square), scale), .weight = weight_at(offset)};
}

static bool is_at_rest(carom_lbm_surface surface) { return surface.kind == SURFACE_NO_SLIP && !surface.moves; }

/* Where the fluid sticks to this wall, or to one that moves alike, its relative velocity is a datum of 0. */
static void add_walls(carom_quadratic_fit *fit, const carom_crossings *crossings, const carom_wall_vertex *vertex,
                      double curvature, carom_cell at) {
    const carom_lbm_surface *surfaces = crossings->def.surfaces;
    const carom_crossing_range range = carom_crossings_of(crossings, at);
    for (const carom_crossing *c = range.first; c < range.end; c++) {
        if (c->wall != vertex->wall && !(is_at_rest(surfaces[c->wall]) && is_at_rest(surfaces[vertex->wall]))) continue;
        carom_fit_point point = fit_point_at(vertex, curvature, crossing_place(c, at));
        point.weight *= WALL_WEIGHT;
        carom_fit_add(fit, point);
    }
}

void carom_wall_stencil_fit(carom_wall_stencil *s, const carom_crossings *crossings, const carom_wall_vertex *vertex) {
    const double curvature = fmax(0, fmin(MAX_CURVATURE, find_curvature(s, crossings, vertex)));
    carom_fit_point points[MAX_STENCIL_CELLS];
    carom_quadratic_fit fit = {0};
    for (int k = 0; k < s->count; k++) {
        points[k] = fit_point_at(vertex, curvature, cell_center(s->cells[k]));
        carom_fit_add(&fit, points[k]);
    }
    carom_fit_factors(&fit, 1, dvec_of(0, 0, 0), points, s->count, s->value_factors);
    for (int k = 0; k < s->count; k++) add_walls(&fit, crossings, vertex, curvature, s->cells[k]);
    carom_fit_factors(&fit, 0, vertex->normal, points, s->count, s->slope_factors);
}
