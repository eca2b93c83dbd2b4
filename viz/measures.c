#include "viz/measures.h"

#include "output/measures/series.h"

#include <assert.h>
#include <stdlib.h>

static uint32_t root_of(uint32_t *parents, uint32_t id) {
    while (parents[id] != id) id = parents[id] = parents[parents[id]];
    return id;
}

/* They count from 1, by their lowest ids. A particle without a bond has 0. */
static void number_molecules(const carom_group *bonds, size_t count, size_t ids, uint32_t *parents, uint32_t *numbers) {
    for (uint32_t id = 0; id < ids; id++) parents[id] = id;
    for (size_t k = 0; k < count; k++) {
        assert(bonds[k].member[0] < ids && bonds[k].member[1] < ids);
        const uint32_t a = root_of(parents, bonds[k].member[0]), b = root_of(parents, bonds[k].member[1]);
        parents[a > b ? a : b] = a > b ? b : a;
        numbers[a] = numbers[b] = 1;
    }
    for (uint32_t id = 0, last = 0; id < ids; id++)
        if (numbers[id]) numbers[id] = parents[id] == id ? ++last : numbers[root_of(parents, id)];
}

static carom_status find_molecules(carom_measures *room, carom_device *dev, const carom_groups *groups,
                                   carom_error *err) {
    const carom_group *bonds = groups->list.items;
    size_t ids = 0;
    for (size_t k = 0; k < 2 * groups->list.count; k++)
        if (bonds[k / 2].member[k % 2] >= ids) ids = (size_t)bonds[k / 2].member[k % 2] + 1;
    uint32_t *numbers = calloc(2 * ids + 1, sizeof *numbers);
    if (!numbers) return carom_out_of_memory(err);
    number_molecules(bonds, groups->list.count, ids, numbers + ids, numbers);
    const carom_status status = carom_array_upload(dev, &room->molecules, numbers, ids * sizeof *numbers, err);
    free(numbers);
    room->molecules_from = status == CAROM_OK ? bonds : NULL;
    room->bonded_ids = (uint32_t)ids;
    return status;
}

static carom_status gather_by_id(carom_workspace *w, const carom_state *state, carom_particle_view view,
                                 bool with_loads, carom_error *err) {
    if (!with_loads) view.loads = NULL;
    return carom_workspace_gather(w, state->device, &view, &state->frame.box, err);
}

static carom_status measure_neighbours(carom_measures *room, const carom_state *state, uint64_t colors,
                                       carom_gather *gather, carom_error *err) {
    const uint64_t of_clusters = color_bit(COLOR_CLUSTER) | color_bit(COLOR_CLUSTER_SIZE);
    const carom_order_def order = carom_model_order(state->model);
    const carom_link_def links = carom_model_cluster_links(state->model),
                         neighbours = carom_model_coordination_links(state->model);
    carom_workspace *w = &room->workspace;
    if (colors & (LOAD_COLORS | ORDER_COLORS | of_clusters))
        TRY(gather_by_id(w, state, gather->particles, colors & LOAD_COLORS, err));
    if (colors & ORDER_COLORS) TRY(carom_order_measure(w, &order, &(carom_order_means){0}, err));
    if (colors & of_clusters) TRY(carom_clusters_find(w, &links, FIND_CLUSTERS, &(carom_cluster_counts){0}, err));
    if (colors & color_bit(COLOR_COORDINATION)) {
        TRY(gather_by_id(&room->coordination, state, gather->particles, false, err));
        TRY(carom_clusters_find(&room->coordination, &neighbours, FIND_DEGREES, &(carom_cluster_counts){0}, err));
    }
    gather->measures = (carom_particle_measures){.loads = w->job.loads,
                                                 .orders = w->job.orders,
                                                 .cluster_roots = w->job.parents,
                                                 .cluster_sizes = w->job.sizes,
                                                 .degrees = room->coordination.job.degrees};
    return CAROM_OK;
}

carom_status carom_measures_take(carom_measures *room, carom_state *state, uint64_t colors, carom_drawables *drawables,
                                 carom_error *err) {
    carom_particle_measures *lent = &drawables->gather.measures;
    const carom_groups *bonds = drawables->bonds;
    if (state && !state->particles) return CAROM_OK;
    const bool lacks_loads =
        colors & LOAD_COLORS && !drawables->gather.particles.loads && drawables->gather.particles.count > 0;
    if (lacks_loads || (state && colors & color_bit(COLOR_CONTACT_FORCE) && !state->particles->list_contacts))
        return carom_fail(err, CAROM_RUN_FAILED, "this stage's engine gives no forces to draw; choose another `color`");
    if (state && colors & (LOAD_COLORS | ORDER_COLORS | LINK_COLORS))
        TRY(measure_neighbours(room, state, colors, &drawables->gather, err));
    if (state && colors & color_bit(COLOR_CONTACT_FORCE)) {
        TRY(state->particles->list_contacts(state->particle_owner, &room->contacts, &lent->contact_count, err));
        lent->contacts = room->contacts.data;
    }
    if (!(colors & color_bit(COLOR_MOLECULE)) || !bonds || bonds->list.count == 0) return CAROM_OK;
    if (!state || room->molecules_from != bonds->list.items) TRY(find_molecules(room, drawables->device, bonds, err));
    lent->molecules = room->molecules.data;
    lent->bonded_ids = room->bonded_ids;
    return CAROM_OK;
}

void carom_measures_destroy(carom_measures *room) {
    carom_workspace_destroy(&room->workspace);
    carom_workspace_destroy(&room->coordination);
    carom_array_destroy(&room->contacts);
    carom_array_destroy(&room->molecules);
    *room = (carom_measures){0};
}
