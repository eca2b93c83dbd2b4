#include "model/init/placing.h"

#include "model/init/molecules/chains.h"
#include "model/init/molecules/molecules.h"
#include "model/init/properties.h"

carom_status carom_placer_prepare_for(carom_placer *p, double diameter, carom_error *err) {
    const carom_source *source = p->source;
    /* An anchor is found within a layer a little beyond its own radius. */
    const double reach = fmax(source->given.bond_length, diameter) * (source->given.graft ? 1.2 : 1);
    TRY(carom_obstacles_lend_walls(p->obstacles, &p->frame->box, reach, &p->walls, err));
    const bool may_overlap = source->given.overlap || source->kind == SOURCE_CHAINS ||
                             (source->snapshot && source->kind != SOURCE_MOLECULES);
    return may_overlap ? CAROM_OK : carom_placed_lend(&p->obstacles->placed, p->frame, diameter, err);
}

carom_status carom_placer_create(carom_placer *p, carom_obstacles *obstacles, carom_error *err) {
    const carom_source *source = p->source;
    p->span = carom_span_of_region(&p->frame->box, source->region);
    p->obstacles = obstacles;
    p->shapes = obstacles->shapes;
    p->earlier = &obstacles->placed;
    return carom_placer_prepare_for(p, source->snapshot ? 0 : carom_source_largest_diameter(p->model, source), err);
}

void carom_placer_destroy(carom_placer *p) { carom_arena_destroy(&p->scratch); }

bool carom_placer_is_in_region(const carom_placer *p, const double point[3]) {
    return !p->source->region || carom_shape_contains(p->source->region, &p->frame->box, point);
}

bool carom_placer_clears_faces(const carom_placer *p, const double point[3], double diameter) {
    return carom_box_clearance(&p->frame->box, point) >= diameter / 2 * (1 - 1e-9);
}

bool carom_placer_clears_walls(const carom_placer *p, const double point[3], double diameter) {
    return carom_walls_clearance(&p->walls.walls, &p->frame->box, point, NULL) >=
               fmax(diameter / 2 * (1 - 1e-9), p->walls.walls.min_radius) &&
           carom_walls_enclosing_mesh(p->shapes, &p->frame->box, point) < 0;
}

bool carom_placer_allows(const carom_placer *p, const double point[3], double diameter) {
    return carom_placer_is_in_region(p, point) && carom_placer_clears_faces(p, point, diameter) &&
           carom_placer_clears_walls(p, point, diameter);
}

bool carom_placer_clears_earlier(const carom_placer *p, const double point[3], double diameter) {
    for (size_t k = 0; k < p->earlier->lent.count; k++)
        if (carom_occupancy_overlaps(&p->earlier->lent.items[k], p->frame, point, diameter)) return false;
    return true;
}

static carom_status place(carom_placer *p, carom_obstacles *obstacles, carom_error *err) {
    TRY(carom_placer_create(p, obstacles, err));
    if (p->source->kind == SOURCE_MOLECULES) return carom_place_molecules(p, err);
    if (p->source->snapshot) return carom_place_given(p, err);
    if (p->source->kind == SOURCE_CHAINS) return carom_place_chains(p, err);
    return p->source->kind == SOURCE_LATTICE ? carom_place_lattice(p, err) : carom_place_at_random(p, err);
}

carom_status carom_source_place(carom_model *model, int index, carom_obstacles *obstacles, carom_ranks *ranks,
                                carom_frame *frame, carom_error *err) {
    carom_placer p = {.model = model,
                      .unfinished = model,
                      .source = &model->sources[index],
                      .index = index,
                      .frame = frame,
                      .first = frame->count,
                      .ranks = ranks};
    const carom_status status = place(&p, obstacles, err);
    carom_placer_destroy(&p);
    return status == CAROM_OK ? carom_placed_add(&obstacles->placed, frame, p.first, frame->count, err) : status;
}
