#include "lattice/reports/section.h"

#include "geometry/csg/block_traversal.h"
#include "geometry/probe_stencil.h"

#include <stdlib.h>

/* Each column of cells is sampled on a rank-1 lattice. No two of its points share a coordinate, so it places a flat
 * wall to one part in SAMPLES, where a square grid would to one in their root. */
enum { SAMPLES = 64, GENERATOR = 27 };
/* In cells. A sample keeps so far within its cell, and so off the end of a pipe that stops at a face of the box. */
static const double INSET = 1e-4;

typedef struct {
    size_t cell; /* among those that are held */
    carom_section_weight weight;
} term;

/* Places are in cells, and whole numbers give their centres. The plane is a height along the axis nearest its normal.
 */
typedef struct {
    const carom_grid *layout;
    const carom_voxels *voxels;
    const carom_lbm_surface *surfaces;
    const carom_cross_section *section;
    int axis, across[2];
    double height, slopes[2];
    double sample_area, area;
    DYNARRAY(term) terms;
} survey;

typedef struct {
    double point[3];
    double rise; /* above its cell's centre */
    bool is_fluid, is_within;
} sample;

static survey survey_of(const carom_lbm *fluid, const carom_voxels *voxels, const carom_cross_section *section) {
    const carom_grid *layout = &fluid->layout;
    const double *normal = section->normal;
    survey s = {.layout = layout, .voxels = voxels, .surfaces = fluid->def.surfaces, .section = section};
    for (int k = 1; k < 3; k++)
        if (fabs(normal[k]) > fabs(normal[s.axis])) s.axis = k;
    double first[3];
    grid_point(layout, 0, 0, 0, first);
    for (int k = 0; k < 3; k++)
        s.height += normal[k] / normal[s.axis] * (section->point[k] - first[k]) / layout->spacing;
    for (int k = 0; k < 2; k++) {
        s.across[k] = (s.axis + 1 + k) % 3;
        s.slopes[k] = -normal[s.across[k]] / normal[s.axis];
    }
    s.sample_area = 1 / (SAMPLES * fabs(normal[s.axis]));
    return s;
}

/* A face of the box belongs to the cell beside it, whatever the rounding. */
static double layer_at(const survey *s, double height) {
    const double last = s->layout->size[s->axis] - 1;
    return fabs(height - last / 2) < last / 2 + 0.5 + INSET ? fmax(0, fmin(last, floor(height + 0.5))) : round(height);
}

/* Those of its column's samples that lie in a cell. */
static int find_samples(const survey *s, const carom_csg_tree *tree, const int at[3], sample samples[SAMPLES]) {
    int count = 0;
    for (int k = 0; k < SAMPLES; k++) {
        const double offsets[2] = {(k + 0.5) / SAMPLES - 0.5, (k * GENERATOR % SAMPLES + 0.5) / SAMPLES - 0.5};
        double place[3], height = s->height;
        for (int j = 0; j < 2; j++) {
            place[s->across[j]] = at[s->across[j]] + offsets[j];
            height += s->slopes[j] * place[s->across[j]];
        }
        if (layer_at(s, height) != at[s->axis]) continue;
        sample *found = &samples[count++];
        found->rise = height - at[s->axis];
        place[s->axis] = at[s->axis] + fmax(INSET - 0.5, fmin(0.5 - INSET, found->rise));
        grid_point(s->layout, place[0], place[1], place[2], found->point);
        found->is_fluid = !carom_csg_tree_contains(tree, found->point);
        found->is_within =
            !s->section->within || carom_shape_contains(s->section->within, &s->layout->box, found->point);
    }
    return count;
}

static bool add_term(survey *s, size_t cell, carom_section_weight weight) {
    const term added = {.cell = cell, .weight = weight};
    return APPEND(s->terms, added);
}

static bool add_velocity(survey *s, size_t cell, dvec weight) {
    return add_term(s, cell, (carom_section_weight){.velocity = weight});
}

/* A cell's velocity is half the sum of the flows along all its links c, which are 6 w (c . u) c at their middles. Those
 * that a wall cuts carry nothing on, so we take them out. Their middles lie q - 1/2 from the wall, and the velocity
 * there follows from the slope toward the cell behind. */
static bool add_cell(survey *s, size_t index, double area) {
    const carom_cells held = grid_held(s->layout);
    const dvec normal = dvec_from(s->section->normal);
    const carom_cell at = cell_at_index(held.size, index);
    const carom_boundary_cell *cell = s->voxels->cell_count > 0 ? carom_voxels_find(s->voxels, at) : NULL;
    dvec own = dvec_scale(normal, area);
    for (int k = 0; cell && k < count_bits(cell->cut); k++) {
        const carom_link link = s->voxels->links[cell->first_link + (size_t)k];
        const int out = direction_opposite(link.direction);
        if (s->surfaces[link.wall].kind != SURFACE_NO_SLIP || link.value == 0 || cell->cut >> out & 1) continue;
        const vec3 direction = direction_vector(out);
        const dvec c = dvec_of_vec3(direction);
        const double middle = -(double)link.value / (1 + (double)link.value);
        const double w = (double)direction_weight(held.dimensions, direction);
        const dvec lost = dvec_scale(c, 3 * w * dvec_dot(c, normal) * middle * area);
        own = dvec_add_scaled(own, lost, 1);
        if (!add_velocity(s, cell_index(held.size, cell_beside(held.size, at, link.direction)), dvec_scale(lost, -1)))
            return false;
    }
    return add_velocity(s, index, own);
}

/* `shares` are of the cell below, this one, and that above. Beyond a closed face, the last cell's flow goes on. */
static bool add_flow(survey *s, const int at[3], const double shares[3]) {
    const carom_grid *layout = s->layout;
    const int size = layout->size[s->axis];
    for (int k = 0; k < 3; k++) {
        int cell[3] = {at[0], at[1], at[2]};
        const int layer = at[s->axis] + k - 1;
        if (layout->box.periodic[s->axis] || (layer >= 0 && layer < size)) cell[s->axis] = wrapped(layer, size);
        const size_t index = cell_index(layout->size, cell_of(cell[0], cell[1], cell[2]));
        if (shares[k] == 0 || voxels_is_solid(s->voxels, layout, index)) continue;
        if (!add_cell(s, grid_held_index(layout, index), shares[k] * s->sample_area)) return false;
    }
    return true;
}

static bool add_area(survey *s, dvec centroid, double area) {
    double point[3];
    dvec_store(centroid, point);
    carom_probe_stencil stencil;
    carom_probe_stencil_find(s->layout, NULL, s->voxels->kinds, point, &stencil);
    s->area += area;
    for (int k = 0; k < stencil.count; k++)
        if (!add_term(s, stencil.cells[k], (carom_section_weight){.pressure = stencil.weights[k] * area})) return false;
    return true;
}

static bool cut_cell(survey *s, const carom_csg_tree *tree, const int at[3]) {
    sample samples[SAMPLES];
    const int count = find_samples(s, tree, at, samples);
    int wet = 0, taken = 0;
    dvec sum = dvec_of(0, 0, 0);
    for (const sample *each = samples; each < samples + count; each++) {
        wet += each->is_fluid;
        if (!each->is_fluid || !each->is_within) continue;
        taken++;
        sum = dvec_add_scaled(sum, dvec_from(each->point), 1);
    }
    double shares[3] = {0, 0, 0};
    for (const sample *each = samples; each < samples + count; each++) {
        /* The part behind a wall goes with the fluid beside it, so that `within` may be the very shape of a pipe. */
        const double share = each->is_fluid || wet == 0 ? each->is_within : (double)taken / wet;
        shares[1] += share * (1 - fabs(each->rise));
        shares[each->rise < 0 ? 0 : 2] += share * fabs(each->rise);
    }
    return add_flow(s, at, shares) && (taken == 0 || add_area(s, dvec_scale(sum, 1.0 / taken), taken * s->sample_area));
}

static bool cut_block(void *context, const carom_csg_tree *tree, carom_cell_block block) {
    survey *s = context;
    const int u = s->across[0], v = s->across[1];
    const double reach = (fabs(s->slopes[0]) + fabs(s->slopes[1])) / 2 + 0.5 + INSET;
    int at[3];
    for (at[v] = block.low[v]; at[v] < block.end[v] && tree->state != CSG_FULL; at[v]++)
        for (at[u] = block.low[u]; at[u] < block.end[u]; at[u]++) {
            const double height = s->height + s->slopes[0] * at[u] + s->slopes[1] * at[v];
            const double first = fmin(block.end[s->axis], fmax(block.low[s->axis], ceil(height - reach)));
            for (at[s->axis] = (int)first; at[s->axis] < block.end[s->axis] && at[s->axis] <= height + reach;
                 at[s->axis]++)
                if (grid_owns(s->layout, cell_index(s->layout->size, cell_of(at[0], at[1], at[2]))) &&
                    !cut_cell(s, tree, at))
                    return false;
        }
    return true;
}

static carom_status merge_terms(const survey *s, const carom_lbm *fluid, carom_cell_set *cells, carom_section_sum *sum,
                                carom_error *err) {
    TRY(carom_cell_set_create(cells, grid_held_cells(s->layout), err));
    for (size_t k = 0; k < s->terms.count; k++) cell_set_add(cells, s->terms.items[k].cell);
    carom_cell_set_number(cells);
    sum->weights = calloc(cells->count + 1, sizeof *sum->weights);
    if (!sum->weights) return carom_out_of_memory(err);
    for (size_t k = 0; k < s->terms.count; k++) {
        const term *each = &s->terms.items[k];
        carom_section_weight *weight = &sum->weights[cell_set_place(cells, each->cell)];
        weight->velocity = dvec_add_scaled(weight->velocity, each->weight.velocity, 1);
        weight->pressure += each->weight.pressure;
    }
    return carom_cell_reader_create(&sum->reader, fluid, cells, err);
}

carom_status carom_section_sum_create(carom_section_sum *sum, const carom_lbm *fluid, const carom_csg *solid,
                                      const carom_voxels *voxels, const carom_cross_section *section,
                                      carom_error *err) {
    survey s = survey_of(fluid, voxels, section);
    carom_cell_set cells = {0};
    /* One thread keeps the terms in a fixed order. */
    const carom_status status = carom_traverse_blocks(s.layout, &solid->whole, 1, cut_block, &s)
                                    ? merge_terms(&s, fluid, &cells, sum, err)
                                    : carom_out_of_memory(err);
    sum->area = s.area;
    carom_cell_set_destroy(&cells);
    free(s.terms.items);
    return status;
}

carom_status carom_section_sum_take(carom_section_sum *sum, carom_lbm *fluid, carom_section_flux *flux,
                                    carom_error *err) {
    enum { AREA, PROBED_AREA, PRESSURE, FLOW, FIRST_SCALAR };
    const carom_cell_reader *reader = &sum->reader;
    const int scalars = fluid->layout.scalars;
    TRY(carom_lbm_refresh_halos(fluid, err));
    TRY(carom_cell_reader_fetch(&sum->reader, fluid, err));
    double totals[FIRST_SCALAR + MAX_SCALARS] = {[AREA] = sum->area};
    for (size_t cell = 0; cell < reader->count; cell++) {
        const carom_section_weight weight = sum->weights[cell];
        double flow = 0;
        for (int k = 0; k < 3; k++) flow += dvec_along(weight.velocity, k) * (double)cell_reader_value(reader, cell, k);
        totals[PROBED_AREA] += weight.pressure;
        totals[PRESSURE] += weight.pressure * (double)cell_reader_value(reader, cell, VALUE_OF_PRESSURE);
        totals[FLOW] += flow;
        for (int k = 0; k < scalars; k++)
            totals[FIRST_SCALAR + k] += flow * (double)cell_reader_value(reader, cell, VALUE_OF_FIRST_SCALAR + k);
    }
    TRY(carom_allreduce_sum(fluid->device->ranks, totals, COUNT_OF(totals), err));
    const double side = grid_cell_volume(&fluid->layout) / fluid->layout.spacing;
    *flux = (carom_section_flux){.area = totals[PROBED_AREA] > 0 ? totals[AREA] * side : 0,
                                 .flow_rate = totals[FLOW] * side,
                                 .pressure = totals[PRESSURE] / totals[PROBED_AREA]};
    for (int k = 0; k < scalars; k++) flux->scalar_fluxes[k] = totals[FIRST_SCALAR + k] * side;
    return CAROM_OK;
}

void carom_section_sum_destroy(carom_section_sum *sum) {
    free(sum->weights);
    carom_cell_reader_destroy(&sum->reader);
    *sum = (carom_section_sum){0};
}
