#include "neighbour/ghosts.h"

#include <string.h>

static size_t counter_bytes(const carom_ghosts *g) { return (size_t)(g->routing.ranks + SPARE_COUNTERS) * sizeof(int); }

carom_status carom_ghosts_create(carom_ghosts *g, carom_device *dev, carom_error *err) {
    const int ranks = dev->ranks->count;
    g->device = dev;
    g->routing = (carom_routing){.own = dev->ranks->own, .ranks = ranks};
    TRY_TAKE(&g->arena, g->cuts, ranks, err);
    TRY_TAKE(&g->arena, g->to_each, ranks, err);
    TRY_TAKE(&g->arena, g->from_each, ranks, err);
    TRY_TAKE(&g->arena, g->counters, ranks + SPARE_COUNTERS, err);
    TRY_TAKE(&g->arena, g->peers, ranks, err);
    TRY_TAKE(&g->arena, g->messages, 2 * ranks, err);
    return CAROM_OK;
}

carom_status carom_ghosts_count(carom_ghosts *g, carom_routing_pass pass, carom_error *err) {
    memset(g->counters, 0, counter_bytes(g));
    TRY(carom_array_upload(g->device, &g->device_counters, g->counters, counter_bytes(g), err));
    g->routing.counters = g->device_counters.data;
    carom_routing_run(g->device, &g->routing, pass, 0, g->routing.rebuild.particles.count);
    return carom_download(g->device, g->counters, g->routing.counters, counter_bytes(g), err);
}

carom_status carom_ghosts_list(carom_ghosts *g, carom_routing_pass pass, int *sent, int *received, carom_error *err) {
    int64_t out = 0, in = 0;
    for (int k = 0; k < g->routing.ranks; k++) {
        g->to_each[k] = g->counters[k];
        g->counters[k] = (int)out;
        out += g->to_each[k];
    }
    TRY(carom_alltoall(g->device->ranks, g->to_each, g->from_each, err));
    for (int k = 0; k < g->routing.ranks; k++) in += g->from_each[k];
    if (out > CAROM_MAX_PARTICLES)
        return carom_fail(err, CAROM_RUN_FAILED, "a rank's particles have %.3g ghosts; use fewer ranks", (double)out);
    *sent = (int)out;
    *received = (int)in;
    TRY(carom_array_fit(g->device, CAROM_DEVICE, (size_t)(out > in ? out : in) * sizeof(int), &g->listed, err));
    TRY(carom_array_upload(g->device, &g->device_counters, g->counters, counter_bytes(g), err));
    g->routing.listed = g->listed.data;
    if (out > 0) carom_routing_run(g->device, &g->routing, pass, 0, g->routing.rebuild.particles.count);
    return CAROM_OK;
}

carom_status carom_ghosts_reserve(carom_ghosts *g, size_t bytes, int sent, int received, carom_error *err) {
    TRY(carom_array_fit(g->device, CAROM_DEVICE, (size_t)sent * bytes, &g->out, err));
    TRY(carom_array_fit(g->device, CAROM_DEVICE, (size_t)received * bytes, &g->in, err));
    TRY(carom_exchange_reserve(&g->exchange, g->device, ((size_t)sent + (size_t)received) * bytes, err));
    return carom_ranks_agree(g->device->ranks, CAROM_OK, err);
}

void carom_ghosts_begin_exchange(carom_ghosts *g, size_t bytes, void *to) {
    carom_message out = {.is_sent = true, .data = g->out.data}, in = {.data = to};
    int count = 0;
    for (int k = 0; k < g->routing.ranks; k++) {
        out.peer = in.peer = k;
        out.data = (char *)out.data + out.bytes;
        out.bytes = (size_t)g->to_each[k] * bytes;
        in.data = (char *)in.data + in.bytes;
        in.bytes = (size_t)g->from_each[k] * bytes;
        if (in.bytes > 0) g->messages[count++] = in;
        if (out.bytes > 0) g->messages[count++] = out;
    }
    carom_exchange_begin(&g->exchange, g->messages, count);
}

static carom_particles as_ghosts(carom_particles p) { return carom_particles_for(p, FOR_GHOSTS); }

static carom_particles changing(carom_particles p, bool moving) {
    return (carom_particles){.count = p.count,
                             .pos = p.pos,
                             .vel = moving ? p.vel : NULL,
                             .spin = moving ? p.spin : NULL,
                             .diameter = p.has.growing_diameters ? p.diameter : NULL};
}

static void send_arrays(carom_ghosts *g, carom_particles p) {
    carom_pack pack = carom_pack_of(&p);
    pack.records = g->out.data;
    pack.places = g->listed.data;
    pack.count = g->sent;
    carom_pack_move(g->device, &pack);
    carom_ghosts_begin_exchange(g, pack_record_bytes(&pack), g->in.data);
}

static void receive_arrays(carom_ghosts *g, carom_particles p, const int *places) {
    const carom_particles ghosts = carom_particles_from(p, p.count, g->ghosts);
    carom_pack pack = carom_pack_of(&ghosts);
    pack.records = g->in.data;
    pack.places = places;
    pack.count = g->ghosts;
    pack.unpacks = true;
    carom_exchange_end(&g->exchange);
    carom_pack_move(g->device, &pack);
}

void carom_ghosts_send(carom_ghosts *g, carom_particles present, bool moving) {
    send_arrays(g, changing(present, moving));
}

void carom_ghosts_receive(carom_ghosts *g, carom_particles present, bool moving) {
    receive_arrays(g, changing(present, moving), g->places.data);
}

static carom_status find_peers(carom_ghosts *g, const carom_box *box, double reach, carom_error *err) {
    carom_routing *t = &g->routing;
    const carom_subdomain own = carom_subdomain_of(g->cuts, t->ranks, t->own);
    t->peer_count = 0;
    for (int k = 0; k < t->ranks && reach > 0; k++) {
        const carom_peer peer = {
            .subdomain = carom_subdomain_widened(carom_subdomain_of(g->cuts, t->ranks, k), box, reach), .rank = k};
        if (k != t->own && carom_subdomains_meet(own, peer.subdomain)) g->peers[t->peer_count++] = peer;
    }
    TRY(carom_array_upload(g->device, &g->device_peers, g->peers, (size_t)t->peer_count * sizeof *g->peers, err));
    t->peers = g->device_peers.data;
    return CAROM_OK;
}

/* The first migration may have moved most particles, and its buffers are then let go. */
static void shrink(carom_array *array, size_t needed) {
    enum { SMALL = 1 << 20 };
    if (array->width > 4 * needed + SMALL) carom_array_destroy(array);
}

static carom_status list_ghosts(carom_ghosts *g, const carom_nlist *list, carom_error *err) {
    const size_t groups = (size_t)list->rebuild.particles.count / RIM_GROUP + 2;
    g->routing.rebuild = list->rebuild;
    const carom_box box = list_narrowest_box(&list->def);
    TRY(find_peers(g, &box, fmax(carom_nlist_reach(&list->def), g->link_reach), err));
    TRY(carom_array_fit(g->device, CAROM_DEVICE, groups, &g->rim, err));
    carom_clear(g->device, g->rim.data, groups);
    g->routing.rim = g->rim.data;
    TRY(carom_ghosts_count(g, ROUTE_COUNT_GHOSTS, err));
    return carom_ghosts_list(g, ROUTE_LIST_GHOSTS, &g->sent, &g->ghosts, err);
}

static carom_status fetch_ghosts(carom_ghosts *g, carom_holding h, const int counts[MAX_LEVELS], carom_error *err) {
    carom_rebuild *r = &h.list->rebuild;
    const size_t ghosts = (size_t)g->ghosts;
    TRY(carom_particles_make_room(g->device, (int64_t)h.particles->count + g->ghosts, h.particles, h.storage, err));
    TRY(carom_nlist_refit(h.list, *h.particles, counts, err));
    TRY(carom_array_fit(g->device, CAROM_DEVICE, ghosts * sizeof(int), &g->places, err));
    TRY(carom_array_reserve(g->device, (size_t)(r->cells + 1) * sizeof(int), &g->starts, err));
    const carom_particles present = as_ghosts(particles_at(*h.particles, h.step));
    const carom_pack pack = carom_pack_of(&present);
    const size_t bytes = pack_record_bytes(&pack);
    shrink(&g->out, bytes * (size_t)g->sent);
    shrink(&g->in, bytes * ghosts);
    shrink(&g->exchange.staging, bytes * ((size_t)g->sent + ghosts));
    TRY(carom_ghosts_reserve(g, bytes, g->sent, g->ghosts, err));
    send_arrays(g, present);
    receive_arrays(g, present, NULL);
    carom_rebuild of_ghosts = *r;
    of_ghosts.particles = carom_particles_from(as_ghosts(r->particles), r->particles.count, g->ghosts);
    of_ghosts.sorted = as_ghosts(r->sorted);
    of_ghosts.sort.starts = g->starts.data;
    of_ghosts.keeps_ref_positions = true;
    of_ghosts.first_place = r->particles.count;
    of_ghosts.destinations = g->places.data;
    carom_nlist_sort(g->device, &of_ghosts);
    r->ghost_starts = g->starts.data;
    r->rim = g->rim.data;
    return CAROM_OK;
}

/* A bond may be of any length, so the ghosts reach as far as it takes. */
static carom_status check_reach(carom_ghosts *g, const carom_nlist *list, bool *is_short, carom_error *err) {
    *is_short = false;
    if (!list->rebuild.places) return CAROM_OK;
    g->routing.rebuild = list->rebuild;
    g->routing.ghosts = g->ghosts;
    memcpy(g->routing.linked, list->def.linked, sizeof list->def.linked);
    TRY(carom_ghosts_count(g, ROUTE_CHECK_LINKS, err));
    *is_short = g->counters[g->routing.ranks + LACKS_PARTNER] != 0;
    TRY(carom_allreduce_any(g->device->ranks, is_short, err));
    if (!*is_short) return CAROM_OK;
    const double *size = list->def.box.size;
    g->link_reach = 1.25 * fmax(g->link_reach, fmax(carom_nlist_reach(&list->def), 1e-3 * fmin(size[0], size[1])));
    if (g->link_reach < 2 * (size[0] + size[1] + size[2])) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED, "a bonded particle was lost between ranks; please report this");
}

carom_status carom_ghosts_rebuild(carom_ghosts *g, carom_holding h, carom_error *err) {
    TRY(carom_ghosts_migrate(g, h, err));
    TRY(carom_nlist_refit(h.list, *h.particles, NULL, err));
    carom_rebuild own = h.list->rebuild;
    own.keeps_ref_positions = true;
    carom_nlist_sort(g->device, &own);
    int starts[MAX_LEVELS + 1] = {0}, counts[MAX_LEVELS] = {0};
    for (int k = 1; k < own.levels; k++)
        TRY(carom_download(g->device, &starts[k], own.sort.starts + own.level[k].first_cell, sizeof(int), err));
    starts[own.levels] = own.particles.count;
    for (int k = 0; k < own.levels; k++) counts[k] = starts[k + 1] - starts[k];
    for (bool is_short = true; is_short;) {
        TRY(list_ghosts(g, h.list, err));
        TRY(fetch_ghosts(g, h, counts, err));
        TRY(check_reach(g, h.list, &is_short, err));
    }
    return CAROM_OK;
}

void carom_ghosts_destroy(carom_ghosts *g) {
    carom_array *const arrays[] = {&g->device_cuts, &g->device_peers, &g->device_counters, &g->listed, &g->holes,
                                   &g->places,      &g->rim,          &g->starts,          &g->out,    &g->in};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    carom_exchange_destroy(&g->exchange);
    carom_arena_destroy(&g->arena);
}
