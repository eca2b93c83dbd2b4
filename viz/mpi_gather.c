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
    carom_particles all = {
        .count = own.total, .total = own.total, .common_mass = own.common_mass, .common_diameter = own.common_diameter};
    TRY(make_room(dev, CAROM_DEVICE, carom_particles_lay_out(&all, NULL), &l->particles, err));
    carom_particles_lay_out(&all, l->particles.data);
    const size_t count = (size_t)own.count;
    TRY(gather(dev, own.pos, count * sizeof *own.pos, all.pos, err));
    TRY(gather(dev, own.vel, count * sizeof *own.vel, all.vel, err));
    TRY(gather(dev, own.id, count * sizeof *own.id, all.id, err));
    if (own.mass) TRY(gather(dev, own.mass, count * sizeof *own.mass, all.mass, err));
    if (own.diameter) TRY(gather(dev, own.diameter, count * sizeof *own.diameter, all.diameter, err));
    particle_view->packed = all;
    particle_view->count = all.count;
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

static carom_status take_flow(carom_gathered_copy *l, carom_device *dev, const carom_grid *grid, carom_field_view *view,
                              carom_error *err) {
    const carom_cells own = view->cells;
    const size_t layer = own.pitch * (size_t)(own.dimensions == 3 ? own.size[1] : 1);
    TRY(make_room(dev, CAROM_DEVICE, (size_t)grid_layers(grid) * layer, &l->values, err));
    TRY(gather(dev, view->values + (size_t)own.begin * layer, (size_t)grid_own_layers(grid) * layer, l->values.data,
               err));
    for (int k = 0; k < view->scalar_count; k++) {
        carom_scalar_cell **cells = &view->scalars[k].cells;
        TRY(make_room(dev, CAROM_DEVICE, grid_cells(grid) * sizeof **cells, &l->scalars[k], err));
        TRY(gather(dev, *cells + (size_t)own.begin * grid_layer_cells(grid), grid_own_cells(grid) * sizeof **cells,
                   l->scalars[k].data, err));
        *cells = l->scalars[k].data;
    }
    view->values = l->values.data;
    return CAROM_OK;
}

static carom_status take_fields(carom_gathered_copy *l, carom_device *dev, const carom_grid *grid,
                                carom_field_view *view, carom_error *err) {
    TRY((view->values ? take_flow : take_stored)(l, dev, grid, view, err));
    if (view->host_kinds && !l->kinds.data) TRY(take_kinds(l, dev, grid, view->host_kinds, err));
    const size_t pitch = view->cells.pitch;
    carom_grid whole = *grid;
    whole.slab = (carom_slab){0};
    view->cells = grid_held(&whole);
    view->cells.pitch = pitch;
    view->cells.kinds = l->kinds.data;
    return CAROM_OK;
}

carom_status carom_gathered_copy_take(carom_gathered_copy *l, carom_drawables *drawables, carom_error *err) {
    if (!drawables->device->ranks) return CAROM_OK;
    if (drawables->gather.particles.packed.total > 0)
        TRY(take_particles(l, drawables->device, &drawables->gather.particles, err));
    return drawables->grid ? take_fields(l, drawables->device, drawables->grid, &drawables->gather.fields, err)
                           : CAROM_OK;
}

void carom_gathered_copy_destroy(carom_gathered_copy *l) {
    carom_array_destroy(&l->particles);
    carom_array_destroy(&l->values);
    carom_array_destroy(&l->kinds);
    for (int k = 0; k < MAX_SCALARS; k++) carom_array_destroy(&l->scalars[k]);
}
