#include "model/init/file_topology.h"
#include "model/init/molecules/molecules.h"
#include "model/init/properties.h"

typedef struct {
    carom_placer *p;
    size_t size; /* of one molecule */
    dvec *offsets;
    carom_occupancy own;
} copier;

static carom_status centre_template(copier *c, carom_error *err) {
    const carom_frame *pattern = &c->p->source->snapshot->frame;
    TRY_TAKE(&c->p->scratch, c->offsets, c->size, err);
    dvec centre = {0};
    for (size_t k = 0; k < c->size; k++)
        centre = dvec_add_scaled(centre, dvec_from(pattern->position + 3 * k), 1 / (double)c->size);
    size_t furthest = 0;
    for (size_t k = 0; k < c->size; k++) {
        c->offsets[k] = dvec_sub(dvec_from(pattern->position + 3 * k), centre);
        if (c->p->frame->box.dimensions == 2) c->offsets[k].z = 0;
        if (dvec_length(c->offsets[k]) > dvec_length(c->offsets[furthest])) furthest = k;
    }
    /* Once it is wrapped into the box, a wider body could pass for a narrower one. */
    const double period = carom_box_narrowest_period(&c->p->frame->box);
    for (size_t k = 0; k < c->size && c->p->model->stages->rigidity.which != RIGID_NONE; k++) {
        const double width = dvec_length(dvec_sub(c->offsets[k], c->offsets[furthest]));
        if (2 * width >= period &&
            (c->p->source->given.rigid || c->p->model->stages->rigidity.which == RIGID_MOLECULES))
            return node_fail(err, c->p->source->given.pattern,
                             "the rigid body is %g wide, which is over half the box (%g); enlarge the box to over %g",
                             width, period, 2 * width);
    }
    return CAROM_OK;
}

static carom_quaternion draw_orientation(int dimensions, carom_random *stream) {
    const vec3 a = random_normal_vector(stream, 3), b = random_normal_vector(stream, 2);
    return quaternion_normalised(
        (carom_quaternion){.w = (double)b.x, .v = dvec_of_vec3(dimensions == 3 ? a : vec3_of(0, 0, a.z))});
}

static bool try_at(const copier *c, size_t first, const double centre[3], carom_random *stream) {
    const carom_placer *p = c->p;
    carom_frame *frame = p->frame;
    const carom_quaternion orientation = draw_orientation(frame->box.dimensions, stream);
    for (size_t i = first; i < first + c->size; i++) {
        double *point = frame->position + 3 * i;
        const double diameter = frame->diameter[i];
        dvec_store(dvec_add_scaled(dvec_from(centre), quaternion_rotate(orientation, c->offsets[i - first]), 1), point);
        memset(frame->image + 3 * i, 0, sizeof(int32_t[3]));
        carom_box_wrap(&frame->box, point, frame->image + 3 * i);
        if (!carom_placer_allows(p, point, diameter)) return false;
        if (!p->source->given.overlap && (carom_occupancy_overlaps(&c->own, frame, point, diameter) ||
                                          !carom_placer_clears_earlier(p, point, diameter)))
            return false;
    }
    return true;
}

/* The sites of a simple cubic lattice over the span, of about so many. */
typedef struct {
    double cells[3];
    size_t count;
} site_lattice;

static site_lattice lattice_of(const carom_placer *p, double wanted) {
    const carom_box *box = &p->frame->box;
    double lengths[3] = {1, 1, 1}, volume = 1;
    for (int k = 0; k < box->dimensions; k++) volume *= lengths[k] = box->size[k] * (p->span.high[k] - p->span.low[k]);
    site_lattice l = {.cells = {1, 1, 1}, .count = 1};
    for (int k = 0; k < box->dimensions; k++) {
        l.cells[k] = fmax(1, ceil(lengths[k] * pow(wanted / volume, 1.0 / box->dimensions) - 1e-6));
        l.count *= (size_t)l.cells[k];
    }
    return l;
}

static void site_at(const carom_placer *p, const site_lattice *l, size_t site, double point[3]) {
    for (int k = 0; k < 3; site /= (size_t)l->cells[k++])
        point[k] = p->span.low[k] +
                   (p->span.high[k] - p->span.low[k]) * ((double)(site % (size_t)l->cells[k]) + 0.5) / l->cells[k];
    carom_span_point(&p->frame->box, point);
}

/* Takes sites in an order that spreads the vacancies evenly, and passes those that have no room. */
static size_t fill_lattice(copier *c, const site_lattice *l, size_t count) {
    enum { TURNS = 200 };
    const carom_placer *p = c->p;
    size_t stride = (size_t)(0.6180339887 * (double)l->count) + 1, placed = 0;
    for (size_t a = 0, b; a != 1; stride += a != 1)
        for (a = stride, b = l->count; b > 0;) {
            const size_t rest = a % b;
            a = b;
            b = rest;
        }
    for (size_t k = 0, site = 0; k < l->count && placed < count; k++, site = (site + stride) % l->count) {
        carom_random stream = random_stream(p->model->seed, RANDOM_POSITION, p->index, (uint32_t)site);
        const size_t first = p->first + placed * c->size;
        double centre[3];
        site_at(p, l, site, centre);
        int turns = carom_placer_allows(p, centre, 0) ? 0 : TURNS;
        while (turns < TURNS && !try_at(c, first, centre, &stream)) turns++;
        for (size_t i = first; i < first + c->size && turns < TURNS; i++) carom_occupancy_add(&c->own, p->frame, i);
        placed += turns < TURNS;
    }
    return placed;
}

static size_t fill_at_random(copier *c, size_t count) {
    enum { TRIES = 100000 };
    const carom_placer *p = c->p;
    for (size_t placed = 0; placed < count; placed++) {
        carom_random stream = random_stream(p->model->seed, RANDOM_POSITION, p->index, (uint32_t)placed);
        const size_t first = p->first + placed * c->size;
        double centre[3];
        int tries = 0;
        do {
            if (tries++ == TRIES) return placed;
            carom_span_draw(&p->frame->box, p->span, &stream, centre);
        } while (!try_at(c, first, centre, &stream));
        for (size_t i = first; i < first + c->size; i++) carom_occupancy_add(&c->own, p->frame, i);
    }
    return count;
}

/* A lattice is made finer until walls, the region and earlier particles leave it enough sites. */
static carom_status place_all(copier *c, size_t count, carom_error *err) {
    enum { REFINEMENTS = 6 };
    carom_placer *p = c->p;
    const bool is_lattice = p->source->given.arrange == ON_LATTICE;
    const double diameter = carom_frame_largest_diameter(p->frame, p->first, p->frame->count);
    TRY(carom_placer_prepare_for(p, diameter, err));
    size_t placed = 0;
    double wanted = (double)count;
    for (int round = 0; round < (is_lattice ? REFINEMENTS : 1) && placed < count && wanted < 1e3 * (double)count;
         round++) {
        TRY(carom_occupancy_create(&p->scratch, &p->frame->box, p->first, count * c->size, diameter, &c->own, err));
        const site_lattice lattice = lattice_of(p, wanted);
        placed = is_lattice ? fill_lattice(c, &lattice, count) : fill_at_random(c, count);
        wanted = 1.02 * (double)lattice.count * fmin(8, (double)count / fmax(1, (double)placed));
    }
    if (placed == count) return CAROM_OK;
    return node_fail(err, carom_node_get(p->source->node, "molecules"),
                     "there is room for only %zu of the %zu molecules; use fewer, more space, smaller diameters, %sor "
                     "`overlap: true`",
                     placed, count, is_lattice ? "" : "`arrange: lattice`, ");
}

carom_status carom_place_molecules(carom_placer *p, carom_error *err) {
    const carom_frame *pattern = &p->source->snapshot->frame;
    const size_t count = (size_t)p->source->given.molecules;
    copier c = {.p = p, .size = pattern->count};
    if (count == 0) return CAROM_OK;
    TRY(centre_template(&c, err));
    uint32_t *places;
    TRY_TAKE(&p->scratch, places, count * c.size, err);
    for (size_t k = 0; k < count * c.size; k++) {
        places[k] = (uint32_t)p->frame->count;
        TRY(carom_frame_append(p->frame, pattern, k % c.size, err));
    }
    carom_properties_assign(p->model, p->index, p->frame, p->first);
    TRY(place_all(&c, count, err));
    return carom_source_add_topology(p->unfinished, p->source, places, err);
}
