#include "coupling/coupling.h"

#include "core/device/scan.h"
#include "core/device/simd.h"
#include "coupling/lubrication.h"

double carom_coupling_gap(carom_coupling_method method, double spacing) {
    return method == COUPLING_RESOLVED ? LUBRICATED_GAP * spacing : 0;
}

/* A power of two that leaves most chains one deposit long, or else gives each cell its own. */
static size_t chains_for(const carom_grid *layout, double deposits) {
    return (size_t)1 << (int)fmin(30, ceil(log2(fmin(1.5 * deposits + 1, (double)grid_cells(layout)))));
}

double carom_coupling_bytes(carom_coupling_method method, const carom_grid *layout, double particles) {
    const double deposits = ldexp(particles, layout->box.dimensions);
    if (method == COUPLING_RESOLVED) return (double)grid_cells(layout) * sizeof(int);
    if (method == COUPLING_TRACER) return particles * sizeof(int);
    return deposits * sizeof(carom_deposit) + particles * sizeof(carom_vel4) +
           (double)chains_for(layout, deposits) * sizeof(int);
}

static size_t halo_cells(const carom_grid *layout) { return (size_t)layout->slab.halo * grid_layer_cells(layout); }

/* A rank's particles are those in its slab. */
static carom_status follow_slabs(carom_coupling *coupling, carom_error *err) {
    const carom_grid *layout = &coupling->fluid->layout;
    carom_device *dev = coupling->fluid->device;
    const int ranks = ranks_count(dev->ranks), layers = grid_layers(layout);
    TRY(carom_array_create(dev, CAROM_HOST, (size_t)ranks * sizeof(carom_domain_cut), &coupling->cuts, err));
    carom_domain_cut *cuts = coupling->cuts.data;
    for (int k = 1; k < ranks; k++)
        cuts[k - 1] =
            carom_cut_at(&layout->box, grid_axis(layout), (double)share_start((size_t)layers, ranks, k) / layers);
    return carom_array_create(dev, CAROM_DEVICE, 4 * halo_cells(layout) * sizeof(vec3), &coupling->spills, err);
}

carom_status carom_coupling_create(carom_coupling *coupling, carom_lbm *fluid, carom_coupling_method method,
                                   carom_wall_set walls, double largest_diameter, carom_error *err) {
    const double spacing = fluid->layout.spacing;
    const double reach = fmax(STENCIL_REACH * spacing,
                              method == COUPLING_RESOLVED ? largest_diameter / 2 + LUBRICATED_GAP * spacing : 0);
    coupling->fluid = fluid;
    TRY(carom_wall_table_fill(&coupling->walls, fluid->device, walls, &fluid->layout.box, reach, err));
    TRY(follow_slabs(coupling, err));
    return carom_array_create(fluid->device, CAROM_MAPPED, sizeof(double[OWED_SUMS]), &coupling->owed, err);
}

/* A lone sphere shares its cells with none. */
static bool needs_claims(const carom_coupling *coupling, int particles) {
    return coupling->def.method == COUPLING_RESOLVED && particles > 1;
}

static carom_status prepare_deposits(carom_coupling *coupling, int count, carom_error *err) {
    carom_device *dev = coupling->fluid->device;
    const int d = coupling->fluid->cells.dimensions;
    const size_t deposits = (size_t)count << d;
    if (deposits >= INT32_MAX)
        return carom_fail(err, CAROM_RUN_FAILED, "%d points are too many to couple to a fluid; use at most %d", count,
                          INT32_MAX >> d);
    TRY(carom_array_reserve(dev, deposits * sizeof(carom_deposit), &coupling->deposits, err));
    TRY(carom_array_reserve(dev, (size_t)count * sizeof(carom_vel4), &coupling->impulses, err));
    const size_t chains = chains_for(&coupling->fluid->layout, (double)deposits);
    return carom_array_reserve(dev, chains * sizeof(int), &coupling->chains, err);
}

/* A bin is about one line of memory long. */
static carom_status prepare_cell_order(carom_coupling *coupling, int count, int room, carom_error *err) {
    carom_device *dev = coupling->fluid->device;
    const carom_grid *layout = &coupling->fluid->layout;
    carom_cell_order t = {.count = count,
                          .pbc = carom_periodic_box_of(&layout->box),
                          .bins = {layout->size[0] / 16 + 1, layout->size[1] / 2 + 1, layout->size[2] / 2 + 1}};
    const int bins = cell_order_bins(&t) + 1;
    TRY(carom_array_reserve(dev, (size_t)bins * sizeof(int), &coupling->bin_counts, err));
    TRY(carom_array_reserve(dev, (size_t)bins * sizeof(int), &coupling->bin_starts, err));
    TRY(carom_array_reserve(dev, carom_scan_scratch_bytes(dev, bins), &coupling->scan_scratch, err));
    TRY(carom_array_reserve(dev, (size_t)room * sizeof(int), &coupling->order, err));
    t.counts = coupling->bin_counts.data;
    t.starts = coupling->bin_starts.data;
    t.scan_scratch = coupling->scan_scratch.data;
    t.order = coupling->order.data;
    coupling->cell_order = t;
    coupling->planned_at = -1;
    return CAROM_OK;
}

static carom_status prepare(void *context, const carom_md_step *step, carom_error *err) {
    enum { MIN_FOR_CELL_ORDER = 10000 };
    carom_coupling *coupling = context;
    const carom_lbm *fluid = coupling->fluid;
    const int count = step->particles.count, room = particles_room(&step->particles);
    const bool are_listed =
        coupling->def.method == COUPLING_RESOLVED || step->forces.pairs.lj.layers > 0 || step->forces.contacts.terms;
    coupling->cell_order.count = 0;
    if (count >= MIN_FOR_CELL_ORDER && !are_listed) TRY(prepare_cell_order(coupling, count, room, err));
    if (coupling->def.method == COUPLING_POINT) TRY(prepare_deposits(coupling, room, err));
    if (needs_claims(coupling, count))
        TRY(carom_array_reserve(fluid->device, grid_cells(&fluid->layout) * sizeof(int), &coupling->claims, err));
    return carom_array_reserve(fluid->device, (size_t)(chunks_of(room) + 1) * sizeof(double[OWED_SUMS]),
                               &coupling->partials, err);
}

/* Particles move by a few cells before it is planned again. */
static const int *order_at(carom_coupling *coupling, const carom_md_step *c, carom_substep at) {
    enum { LIFETIME = 50 };
    if (coupling->cell_order.count == 0) return NULL;
    if (coupling->planned_at < 0 || at.step >= coupling->planned_at + LIFETIME) {
        coupling->cell_order.sites = particles_at(c->particles, at.tick).pos;
        coupling->planned_at = at.step;
        carom_cell_order_build(coupling->fluid->device, &coupling->cell_order);
    }
    return coupling->cell_order.order;
}

static carom_interpolator interpolator_of(const carom_coupling *coupling, int64_t step, bool steps) {
    const carom_lbm *f = coupling->fluid;
    /* The cells just inside a moving wall have its velocity, and so serve as they are. */
    carom_cells cells = f->cells;
    if (f->moving.count > 0) cells.kinds = f->moving.still_kinds.data;
    return (carom_interpolator){.cells = cells,
                                .now = {.moments = f->moments[step % 2].data,
                                        .kick = steps ? carom_lbm_kick_before(f, step) : fluid_last_kick(f)},
                                .unit = f->collision.unit,
                                .pbc = carom_periodic_box_of(&f->layout.box),
                                .walls = coupling->walls.walls,
                                .drives = steps ? carom_lbm_walls_during(f, step) : carom_lbm_walls_at_present(f),
                                .per_spacing = 1 / f->layout.spacing,
                                .half_spacing = f->layout.spacing / 2};
}

static carom_coupling_args exchange_of(const carom_coupling *coupling, const carom_md_step *c, carom_substep at,
                                       carom_solvent_call call) {
    const carom_lbm *f = coupling->fluid;
    const double dx = f->layout.spacing, dt = f->def.dt * f->def.lead,
                 per_force = c->drift.dt / 2 / (double)c->half_kick;
    const double cell_mass = f->def.density * grid_cell_volume(&f->layout);
    const int count = c->particles.count;
    return (carom_coupling_args){.method = coupling->def.method,
                                 .call = call,
                                 .at = at,
                                 .interpolator = interpolator_of(coupling, at.step, call == SOLVENT_STEPS),
                                 .seed = f->def.seed,
                                 .substeps = coupling->substeps,
                                 .spacing = dx,
                                 .dt = dt,
                                 .velocity_unit = fluid_velocity_unit(f),
                                 .cell_mass = cell_mass,
                                 .thermal_speed = (real)sqrt(f->def.temperature / cell_mass),
                                 .observed_halves = coupling->def.observed_halves,
                                 .friction = (real)(coupling->def.drag * c->drift.dt / cell_mass),
                                 .diffusivity = coupling->def.diffusivity,
                                 .per_force = per_force,
                                 .per_torque = per_force * 2 * c->drift.radius_per_diameter,
                                 .viscosity = (real)(f->def.viscosity * dt / (dx * dx)),
                                 .claims = needs_claims(coupling, count) ? coupling->claims.data : NULL,
                                 .index_bits = 32 - __builtin_clz((unsigned)count | 1),
                                 .deposits = coupling->deposits.data,
                                 .impulses = coupling->impulses.data,
                                 .chains = coupling->chains.data,
                                 .chain_mask = (int)chains_for(&f->layout, ldexp(count, f->cells.dimensions)) - 1,
                                 .spills = coupling->spills.data,
                                 .halo = f->layout.slab.halo,
                                 .halo_cells = halo_cells(&f->layout),
                                 .partials = coupling->partials.data,
                                 .owed = coupling->owed.data};
}

/* What points gave the halos goes to the ranks that own those cells, and the cells then come back. */
static void share_spills(carom_lbm *f, const carom_coupling_args *x) {
    const size_t cells = x->halo_cells;
    carom_halo_begin_exchange(&f->halo, (void *const[]){x->spills, x->spills + cells},
                              (void *const[]){x->spills + 2 * cells, x->spills + 3 * cells}, cells * sizeof(vec3));
    carom_exchange_end(&f->halo.exchange);
    carom_clear(f->device, x->spills, 2 * cells * sizeof(vec3));
    for (int side = 0; side < 2; side++) {
#ifdef CAROM_WITH_CUDA
        if (f->device->is_gpu) carom_take_spills_gpu(f->device, x, side);
#endif
        if (!f->device->is_gpu) carom_take_spills_cpu(f->device, x, side);
    }
    carom_lbm_refresh_moments(f, x->interpolator.now.moments);
}

/* Tracers need the flow at both ends of the step, and never hold the fluid up. */
static void act(void *context, const carom_md_step *step, carom_substep at, carom_solvent_call call) {
    carom_coupling *coupling = context;
    carom_lbm *f = coupling->fluid;
    carom_coupling_args x = exchange_of(coupling, step, at, call);
    if (x.method == COUPLING_POINT && call == SOLVENT_CLOSES) return;
    if (call == SOLVENT_STEPS) x.order = order_at(coupling, step, at);
    if (x.method == COUPLING_TRACER && call == SOLVENT_STEPS) {
        carom_lbm_queue_step(f, at.step, NULL);
        x.later = (carom_fluid_state){.moments = f->moments[(at.step + 1) % 2].data,
                                      .kick = carom_lbm_kick_before(f, at.step + 1)};
    }
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) carom_coupling_kernel_gpu(f->device, &x, step);
#endif
    if (!f->device->is_gpu) carom_coupling_kernel_cpu(f->device, &x, step);
    if (f->device->ranks && x.method == COUPLING_POINT && call == SOLVENT_STEPS) share_spills(f, &x);
}

static void follow(void *context, int64_t step, const int *halt) {
    const carom_coupling *coupling = context;
    if (coupling->def.method != COUPLING_TRACER) carom_lbm_queue_step(coupling->fluid, step, halt);
}

void carom_coupling_configure(carom_coupling *coupling, carom_coupling_def def, carom_solvent *solvent) {
    coupling->def = def;
    coupling->substeps = solvent->substeps;
    solvent->cuts = coupling->cuts.data;
    solvent->leeway = 2 * coupling->fluid->layout.spacing;
    solvent->context = coupling;
    solvent->prepare = prepare;
    solvent->act = act;
    solvent->follow = follow;
}

static carom_status pace(void *md, int64_t end, carom_error *err) { return carom_md_advance(md, end, err); }

carom_status carom_coupling_advance(carom_coupling *coupling, carom_md *md, int64_t target, carom_lbm_forcing driver,
                                    carom_error *err) {
    driver.pace = pace;
    driver.pacer = md;
    driver.is_pushed = coupling->def.method != COUPLING_TRACER;
    TRY(carom_lbm_advance(coupling->fluid, target, driver, err));
    return coupling->fluid->has_fault ? CAROM_OK : carom_lbm_drive_present(coupling->fluid, driver, err);
}

carom_status carom_coupling_correct(const carom_coupling *coupling, carom_lbm_totals *totals, carom_error *err) {
    double owed[OWED_SUMS];
    memcpy(owed, coupling->owed.data, sizeof owed);
    TRY(carom_allreduce_sum(coupling->fluid->device->ranks, owed, OWED_SUMS, err));
    totals->mass += owed[OWED_MASS];
    totals->kinetic_energy = fmax(0, totals->kinetic_energy + owed[OWED_ENERGY]);
    for (int k = 0; k < 3; k++) totals->momentum[k] += owed[OWED_MOMENTUM + k];
    return CAROM_OK;
}

void carom_coupling_destroy(carom_coupling *coupling) {
    carom_wall_table_destroy(&coupling->walls);
    carom_array *const arrays[] = {&coupling->claims,     &coupling->deposits,   &coupling->impulses,
                                   &coupling->chains,     &coupling->partials,   &coupling->owed,
                                   &coupling->bin_counts, &coupling->bin_starts, &coupling->scan_scratch,
                                   &coupling->order,      &coupling->spills,     &coupling->cuts};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
