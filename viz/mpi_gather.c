#include "viz/mpi_gather.h"

typedef struct {
    carom_device *device;
    const char *own;
    char *whole;
} gathering;

static void give(void *context, size_t first, size_t bytes, void *piece) {
    const gathering *g = context;
    carom_download(g->device, piece, g->own + first, bytes, NULL);
}

static void take(void *context, size_t first, size_t bytes, void *piece) {
    const gathering *g = context;
    carom_copy(g->device, g->whole + first, piece, bytes);
    carom_device_wait(g->device, NULL);
}

static carom_status gather(carom_device *dev, const void *own, size_t bytes, void *whole, carom_error *err) {
    enum { PIECE = 1 << 24 };
    return carom_gather_stream(dev->ranks,
                               (carom_rank_stream){.bytes = bytes,
                                                   .piece = PIECE,
                                                   .give = give,
                                                   .take = take,
                                                   .context = &(gathering){.device = dev, .own = own, .whole = whole}},
                               err);
}

static carom_status make_room(carom_device *dev, carom_space space, size_t bytes, carom_array *array,
                              carom_error *err) {
    if (!ranks_is_first(dev->ranks) || carom_array_fit(dev, space, bytes, array, NULL) == CAROM_OK) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED,
                      "the first rank draws the whole system, and has no room for %.3g GB more; write a trajectory or "
                      "fields in place of images and videos",
                      1e-9 * (double)bytes);
}

static carom_status take_particles(carom_gathered_copy *l, carom_device *dev, carom_particle_view *particle_view,
                                   carom_error *err) {
    const carom_particles own = particle_view->packed;
    carom_particles all = {.count = own.total,
                           .total = own.total,
                           .common_mass = own.common_mass,
                           .common_diameter = own.common_diameter,
                           .has = {.spins = own.has.spins},
                           .attributes = own.attributes};
    TRY(make_room(dev, CAROM_DEVICE, carom_particles_lay_out(&all, NULL), &l->particles, err));
    carom_particles_lay_out(&all, l->particles.data);
    const size_t count = (size_t)own.count;
    TRY(gather(dev, own.pos, count * sizeof *own.pos, all.pos, err));
    TRY(gather(dev, own.vel, count * sizeof *own.vel, all.vel, err));
    TRY(gather(dev, own.id, count * sizeof *own.id, all.id, err));
    if (own.mass) TRY(gather(dev, own.mass, count * sizeof *own.mass, all.mass, err));
    if (own.diameter) TRY(gather(dev, own.diameter, count * sizeof *own.diameter, all.diameter, err));
    if (own.has.spins) TRY(gather(dev, own.spin, count * sizeof *own.spin, all.spin, err));
#define GATHER(X, name, ...) \
    if (own.attributes & ATTRIBUTE_BIT(name)) TRY(gather(dev, own.name, count * sizeof *own.name, all.name, err));
    CAROM_ATTRIBUTES(GATHER, )
#undef GATHER
    particle_view->packed = all;
    particle_view->count = all.count;
    return CAROM_OK;
}

static carom_status take_contacts(carom_gathered_copy *l, carom_device *dev, carom_particle_measures *measures,
                                  carom_error *err) {
    const size_t own = measures->contact_count, bytes = sizeof *measures->contacts;
    size_t before, after;
    TRY(carom_exscan(dev->ranks, own, &before, &after, err));
    measures->contact_count = before + own + after;
    if (measures->contact_count == 0) return CAROM_OK;
    TRY(make_room(dev, CAROM_DEVICE, measures->contact_count * bytes, &l->contacts, err));
    TRY(gather(dev, measures->contacts, own * bytes, l->contacts.data, err));
    measures->contacts = l->contacts.data;
    return CAROM_OK;
}

static carom_status take_kinds(carom_gathered_copy *l, carom_device *dev, const carom_grid *grid, const uint8_t *held,
                               carom_error *err) {
    carom_array kinds = {0};
    TRY(make_room(dev, CAROM_HOST, grid_cells(grid), &kinds, err));
    carom_status status =
        gather(dev, held + grid_held_index(grid, grid_own_start(grid)), grid_own_cells(grid), kinds.data, err);
    if (status == CAROM_OK)
        status = carom_kinds_upload(dev, kinds.data, kinds.data ? grid_cells(grid) : 0, &l->kinds, err);
    carom_array_destroy(&kinds);
    return status;
}

static carom_status take_stored(carom_gathered_copy *l, carom_device *dev, const carom_grid *grid,
                                carom_field_view *view, carom_error *err) {
    const size_t own = grid_own_cells(grid);
    TRY(carom_array_reserve(dev, own * sizeof(float), &l->values, err));
    for (int k = 0; k < view->scalar_count; k++) {
        carom_stored_field_read(dev, &(carom_stored_reading){.field = view->stored[k],
                                                             .first = grid_held_index(grid, grid_own_start(grid)),
                                                             .count = own,
                                                             .to = {.data = l->values.data, .type = CAROM_FLOAT32}});
        TRY(make_room(dev, CAROM_DEVICE, grid_cells(grid) * sizeof(float), &l->scalars[k], err));
        TRY(gather(dev, l->values.data, own * sizeof(float), l->scalars[k].data, err));
        view->stored[k] = (carom_stored_field){.data = l->scalars[k].data, .stride = 1};
    }
    return CAROM_OK;
}

/* The ranks' slots are put one after another, behind the spare ones. */
static carom_status take_slots(carom_gathered_copy *l, carom_device *dev, const carom_grid *grid,
                               const carom_cells *own, size_t before, carom_error *err) {
    const size_t in_layer = grid_slot_words(own) / (size_t)own->size[grid_axis(grid)];
    carom_array words;
    TRY(make_room(dev, CAROM_DEVICE, in_layer * (size_t)grid_layers(grid) * sizeof *own->slots, &l->slots, err));
    TRY(carom_array_create(dev, CAROM_HOST, in_layer * (size_t)grid_own_layers(grid) * sizeof *own->slots, &words,
                           err));
    carom_status status = carom_download(dev, words.data, own->slots + in_layer * (size_t)own->begin, words.width, err);
    for (size_t k = 0; k < words.width / sizeof *own->slots; k++)
        ((carom_slot_word *)words.data)[k].first += (uint32_t)before + SLOT_WORD - own->slot_begin;
    if (status == CAROM_OK) status = gather(dev, words.data, words.width, l->slots.data, err);
    carom_array_destroy(&words);
    return status;
}

/* Of an array whose items are layers, or slots. */
typedef struct {
    size_t first, own, spare, all;
} item_share;

static carom_status take_items(carom_device *dev, item_share share, const void *items, size_t bytes, carom_array *whole,
                               carom_error *err) {
    TRY(make_room(dev, CAROM_DEVICE, (share.spare + share.all) * bytes, whole, err));
    return gather(dev, (const char *)items + share.first * bytes, share.own * bytes,
                  whole->data ? (char *)whole->data + share.spare * bytes : NULL, err);
}

static carom_status take_flow(carom_gathered_copy *l, carom_device *dev, const carom_grid *grid, carom_field_view *view,
                              carom_error *err) {
    const carom_cells own = view->cells;
    item_share share = {
        .first = (size_t)own.begin, .own = (size_t)grid_own_layers(grid), .all = (size_t)grid_layers(grid)};
    size_t bytes = own.pitch * (size_t)(own.dimensions == 3 ? own.size[1] : 1), cells = grid_layer_cells(grid);
    if (own.slots) {
        size_t before, after;
        share = (item_share){.first = own.slot_begin, .own = own.slot_end - own.slot_begin, .spare = SLOT_WORD};
        TRY(carom_exscan(dev->ranks, share.own, &before, &after, err));
        share.all = before + share.own + after;
        bytes = (size_t)view->words * word_bytes(own.is_half);
        cells = 1;
        TRY(take_slots(l, dev, grid, &own, before, err));
    }
    TRY(take_items(dev, share, view->values, bytes, &l->values, err));
    for (int k = 0; k < view->scalar_count; k++) {
        TRY(take_items(dev, share, view->scalars[k].cells, cells * sizeof(carom_scalar_cell), &l->scalars[k], err));
        if (view->second == view->scalars[k].cells) view->second = l->scalars[k].data;
        view->scalars[k].cells = l->scalars[k].data;
    }
    view->values = l->values.data;
    return CAROM_OK;
}

static carom_status take_fields(carom_gathered_copy *l, carom_device *dev, const carom_grid *grid,
                                carom_field_view *view, carom_error *err) {
    TRY((view->values ? take_flow : take_stored)(l, dev, grid, view, err));
    const uint8_t *kinds;
    TRY(field_present_kinds(view, dev, &l->own_kinds, &kinds, err));
    if (kinds && (!l->kinds.data || view->has_moving_walls)) TRY(take_kinds(l, dev, grid, kinds, err));
    const size_t pitch = view->cells.pitch;
    carom_grid whole = *grid;
    whole.slab = (carom_slab){0};
    view->cells = grid_held(&whole);
    view->cells.pitch = pitch;
    view->cells.kinds = l->kinds.data;
    view->cells.slots = l->slots.data;
    return CAROM_OK;
}

carom_status carom_gathered_copy_take(carom_gathered_copy *l, carom_drawables *drawables, carom_error *err) {
    if (!drawables->device->ranks) return CAROM_OK;
    if (drawables->gather.particles.packed.total > 0)
        TRY(take_particles(l, drawables->device, &drawables->gather.particles, err));
    TRY(take_contacts(l, drawables->device, &drawables->gather.measures, err));
    return drawables->grid ? take_fields(l, drawables->device, drawables->grid, &drawables->gather.fields, err)
                           : CAROM_OK;
}

void carom_gathered_copy_destroy(carom_gathered_copy *l) {
    carom_array_destroy(&l->own_kinds);
    carom_array_destroy(&l->particles);
    carom_array_destroy(&l->contacts);
    carom_array_destroy(&l->values);
    carom_array_destroy(&l->kinds);
    carom_array_destroy(&l->slots);
    for (int k = 0; k < MAX_SCALARS; k++) carom_array_destroy(&l->scalars[k]);
}
