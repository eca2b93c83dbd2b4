/* The second phase's memory and settings, and queueing its passes. */
#include "core/arena.h"
#include "lattice/lbm.h"
#include "lattice/phases/sweep.h"

#include <stdlib.h>

/* Much more, and the exchange between cells would overshoot. */
static const double MAX_MOBILITY = 0.12;

carom_status carom_phases_create(carom_lbm *f, carom_error *err) {
    carom_phases *p = &f->phases;
    TRY(carom_array_create(f->device, CAROM_DEVICE, fluid_slots(f) * sizeof(carom_phase_amounts), &p->amounts, err));
    TRY(carom_array_create(f->device, CAROM_DEVICE, fluid_slots(f) * sizeof(real), &p->logits, err));
    TRY(carom_array_create(f->device, CAROM_DEVICE, fluid_slots(f) * sizeof(carom_interface), &p->interfaces, err));
    return carom_array_create(f->device, CAROM_DEVICE, sizeof(uint64_t[PHASE_SUMS]), &p->sums, err);
}

/* For each opening: the places of the cells beside it, and their number. */
static carom_status sum_openings(const carom_lbm *f, const carom_voxels *o, int64_t (*sums)[4], carom_error *err) {
    for (const carom_boundary_cell *cell = o->cells + o->own_first; cell < o->cells + o->own_end; cell++)
        for (int side = 0; side < 2 * f->cells.dimensions; side++) {
            const carom_link *link = voxels_link_toward(o, cell, direction_straight(side / 2, side % 2));
            const carom_cell at = cell_in_whole(f->cells.dimensions, &f->cells, cell->at);
            for (int k = 0; k < 4 && link && link->wall < f->opening_count; k++)
                sums[link->wall][k] += (const int[]){at.x, at.y, at.z, 1}[k];
        }
    return carom_allreduce_sum_int(f->device->ranks, sums, 4 * (size_t)f->opening_count, err);
}

static carom_status describe_walls(carom_lbm *f, const carom_voxels *voxels, carom_arena *scratch, carom_error *err) {
    carom_wall_phases *walls;
    int64_t (*sums)[4];
    TRY_TAKE(scratch, walls, f->wall_count, err);
    TRY_TAKE(scratch, sums, f->wall_count, err);
    if (f->wall_count > 0) TRY(sum_openings(f, voxels, sums, err));
    for (int k = 0; k < f->wall_count; k++) {
        const carom_lbm_surface surface = f->def.surfaces[k];
        const double places[3] = {(double)sums[k][0], (double)sums[k][1], (double)sums[k][2]};
        double normal[3] = {0};
        if (k < f->opening_count) normal[surface.face / 2] = surface.face % 2 ? -1 : 1;
        walls[k] = (carom_wall_phases){.normal = vec3_from(normal, 1),
                                       .middle = vec3_from(places, 1 / fmax(1, (double)sums[k][3])),
                                       .cosine = (real)surface.wetting,
                                       .entering = (real)surface.entering,
                                       .sticks_at_rest = surface.kind == SURFACE_NO_SLIP && !surface.moves};
    }
    return carom_array_upload(f->device, &f->phases.walls, walls, (size_t)f->wall_count * sizeof *walls, err);
}

carom_status carom_phases_configure(carom_lbm *f, const carom_voxels *voxels, carom_error *err) {
    carom_arena scratch = {0};
    const carom_status status = describe_walls(f, voxels, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}

carom_mixture carom_lbm_mixture(const carom_lbm *f) {
    if (!f->layout.has_second_phase) return (carom_mixture){.density = 1};
    const double dt = f->def.dt;
    return (carom_mixture){.fractions = f->scalars[grid_solutes(&f->layout)].cells[0].data,
                           .interfaces = f->phases.interfaces.data,
                           .density = (real)(f->def.second.density / f->def.density),
                           .tension =
                               (real)(f->def.second.tension * dt * dt / (f->def.density * pow(f->layout.spacing, 3)))};
}

static carom_phases_args args_of(const carom_lbm *f, carom_lbm_step_args step) {
    const carom_lbm_def *def = &f->def;
    const double dx = f->layout.spacing, per_viscosity = def->dt / (dx * dx);
    return (carom_phases_args){
        .flow = step,
        .boundaries = f->boundaries,
        .walls = f->phases.walls.data,
        .places = f->sparse.step.places,
        .amounts = f->phases.amounts.data,
        .logits = f->phases.logits.data,
        .viscosities = {(real)(def->viscosity * per_viscosity),
                        (real)(def->second.viscosity * per_viscosity * def->second.density / def->density)},
        .mobility = (real)fmin(MAX_MOBILITY, def->second.speed * def->dt / dx),
        .steepness = (real)(0.5 / INTERFACE_THICKNESS)};
}

/* For the passes that leave the flow as it is. */
static carom_phases_args present_args(const carom_lbm *f) {
    carom_lbm_step_args step = carom_lbm_step_of(f, 0, OBSERVING_ROW);
    step.to = f->moments[f->step % 2].data;
    return args_of(f, step);
}

static void queue(carom_lbm *f, carom_phases_args args, carom_phases_job job) {
    args.job = job;
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_phases_gpu(f->device, args);
        return;
    }
#endif
    (f->has_avx2 ? carom_phases_cpu_avx2 : carom_phases_cpu_baseline)(&args, carom_lbm_useful_threads(f));
}

static void queue_interface(carom_lbm *f, carom_phases_args args) {
    carom_lbm_refresh_cells(f, args.logits, sizeof *args.logits);
    queue(f, args, PHASES_FIND_INTERFACE);
    carom_lbm_refresh_cells(f, args.flow.mixture.interfaces, sizeof(carom_interface));
    carom_lbm_refresh_cells(f, args.flow.mixture.fractions, sizeof(carom_scalar_cell));
}

void carom_phases_find_interface(carom_lbm *f) { queue_interface(f, present_args(f)); }

void carom_phases_queue_step(carom_lbm *f, carom_lbm_step_args step) {
    queue(f, args_of(f, step), PHASES_STEP);
    if (f->device->ranks) carom_lbm_refresh_moments(f, step.to);
    queue_interface(f, args_of(f, step));
}

static carom_phase_sweep sweep_of(const carom_lbm *f, carom_phase_sweep_job job) {
    const bool *periodic = f->layout.box.periodic;
    return (carom_phase_sweep){.job = job,
                               .phases = present_args(f),
                               .count = grid_own_cells(&f->layout),
                               .kick = fluid_last_kick(f),
                               .is_periodic = {periodic[0], periodic[1], periodic[2]},
                               .sums = f->phases.sums.data};
}

static void queue_sweep(carom_lbm *f, const carom_phase_sweep *s) {
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_phase_sweep_gpu(f->device, *s);
        return;
    }
#endif
    const size_t parts = (size_t)carom_lbm_useful_threads(f);
#pragma omp parallel for schedule(static) num_threads((int)parts)
    for (size_t part = 0; part < parts; part++) {
        uint64_t sums[PHASE_SUMS] = {0};
        sweep_phases(f->cells.dimensions == 2 ? 2 : 3, s, s->count * part / parts, s->count * (part + 1) / parts, 1,
                     sums);
        for (int k = 0; k < PHASE_SUMS; k++) atomic_add(s->sums + k, sums[k]);
    }
}

/* Steps of a fluid at rest with no tension, in the spare buffer: first to smooth the cells' edges away, and then to
 * sharpen what is left to the profile. Its walls are those of the observing row, which is cleared. */
static void give_profile(carom_lbm *f) {
    enum { SMOOTHING_STEPS = 4, STEPS = 64 };
    carom_array *spare = &f->moments[1 - f->step % 2];
    carom_phases_args args = present_args(f);
    carom_mass_balance *const kept = args.flow.mass_balance;
    carom_clear(f->device, spare->data, spare->rows > 1 ? spare->pitch * spare->rows : spare->width);
    carom_clear(f->device, (void *)args.flow.drive, sizeof *args.flow.drive);
    carom_clear(f->device, (void *)args.flow.walls, (size_t)f->wall_count * sizeof *args.flow.walls);
    carom_download(f->device, f->host_mass_balance.data, kept, sizeof *kept, NULL);
    args.flow.from = args.flow.to = spare->data;
    args.flow.mixture.tension = 0;
    args.mobility = (real)MAX_MOBILITY;
    carom_clear(f->device, f->memories.data, f->memories.width);
    for (int step = 0; step < STEPS; step++) {
        args.steepness = (real)(step < SMOOTHING_STEPS ? 0 : 0.5 / INTERFACE_THICKNESS);
        queue_interface(f, args);
        queue(f, args, PHASES_STEP);
    }
    queue_interface(f, args);
    carom_array_copy(&f->mass_balance, &f->host_mass_balance);
    f->linked_at = f->step;
    f->has_equal_buffers = f->has_last_loads = false;
}

static carom_status fill_through(carom_lbm *f, float *given, carom_phase_source source, void *context,
                                 carom_error *err) {
    carom_phase_sweep sweep = sweep_of(f, PHASE_SWEEP_FILL);
    const size_t cells = sweep.count, staged = fluid_staged_cells(f);
    sweep.fractions = f->staging.data;
    for (; sweep.first < cells; sweep.first += staged) {
        sweep.count = cells - sweep.first < staged ? cells - sweep.first : staged;
        TRY(source(context, grid_own_start(&f->layout) + sweep.first, sweep.count, given, err));
        carom_copy(f->device, f->staging.data, given, sweep.count * sizeof *given);
        queue_sweep(f, &sweep);
        TRY(carom_device_wait(f->device, err));
    }
    return CAROM_OK;
}

carom_status carom_phases_fill(carom_lbm *f, carom_phase_source source, void *context, carom_error *err) {
    float *given = malloc(fluid_staged_cells(f) * sizeof *given);
    const carom_status status = given ? fill_through(f, given, source, context, err) : carom_out_of_memory(err);
    free(given);
    TRY(carom_ranks_agree(f->device->ranks, status, err));
    give_profile(f);
    return carom_device_wait(f->device, err);
}

void carom_phases_add_pressure(carom_lbm *f, carom_resting_pressure p) {
    carom_phase_sweep sweep = sweep_of(f, PHASE_SWEEP_PRESSURE);
    const double per_pressure = 1 / (3 * fluid_pressure_unit(f));
    double first[3];
    grid_point(&f->layout, 0, 0, 0, first);
    sweep.about = vec3_of_dvec(dvec_scale(dvec_sub(dvec_from(p.point), dvec_from(first)), 1 / f->layout.spacing));
    sweep.gravity = vec3_from(p.gravity, f->def.dt / fluid_velocity_unit(f));
    sweep.pressure = (real)(p.base * per_pressure);
    sweep.jump = (real)(p.jump * per_pressure);
    queue_sweep(f, &sweep);
}

/* The flow through a porous medium has the pressure with which a free fluid would begin to move. This drag damps the
 * box's deepest sound critically. */
void carom_phases_settle_pressure(carom_lbm *f) {
    const int *size = f->layout.size;
    const double rate = CAROM_PI * SOUND_SPEED / fmax(8, fmax(size[0], fmax(size[1], size[2])));
    for (int step = 0; step < 2 * (int)(4 / rate); step++) {
        carom_phases_args args = args_of(f, carom_lbm_step_of(f, step % DRIVE_STEPS, OBSERVING_ROW));
        args.drag = (real)(1.5 * rate);
        args.boundaries.impedance = args.boundaries.sound_filter = 0;
        queue(f, args, PHASES_STEP);
        if (f->device->ranks) carom_lbm_refresh_moments(f, args.flow.to);
    }
    carom_array_copy(&f->mass_balance, &f->host_mass_balance);
}

static carom_status add_up(carom_lbm *f, const double about[3], bool wants_turns, double sums[PHASE_SUMS],
                           carom_error *err) {
    carom_phase_sweep sweep = sweep_of(f, PHASE_SWEEP_TOTALS);
    int64_t counts[PHASE_SUMS];
    sweep.about = vec3_from(about, 1);
    sweep.wants_turns = wants_turns;
    carom_clear(f->device, sweep.sums, sizeof counts);
    queue_sweep(f, &sweep);
    TRY(carom_download(f->device, counts, sweep.sums, sizeof counts, err));
    TRY(carom_allreduce_sum_int(f->device->ranks, counts, PHASE_SUMS, err));
    for (int k = 0; k < PHASE_SUMS; k++) sums[k] = (double)counts[k] / COUNTS_IN_CELL;
    return CAROM_OK;
}

/* Along a periodic axis, places are taken about the circular mean, so that a drop may straddle the faces. A layer that
 * spans the box has none. */
static carom_status find_middle(carom_lbm *f, double about[3], carom_error *err) {
    const bool *periodic = f->layout.box.periodic;
    double sums[PHASE_SUMS];
    about[0] = about[1] = about[2] = 0.5;
    if (!periodic[0] && !periodic[1] && !(periodic[2] && f->cells.dimensions == 3)) return CAROM_OK;
    TRY(add_up(f, about, true, sums, err));
    for (int k = 0; k < f->cells.dimensions; k++) {
        const double cosine = sums[SUM_OF_TURN + 2 * k], sine = sums[SUM_OF_TURN + 2 * k + 1];
        if (hypot(cosine, sine) > 1e-3 * sums[SUM_OF_SECOND]) about[k] += atan2(sine, cosine) / (2 * CAROM_PI);
    }
    return CAROM_OK;
}

carom_status carom_phases_total(carom_lbm *f, carom_phase_totals *totals, carom_error *err) {
    const carom_box *box = &f->layout.box;
    const double cell = grid_cell_volume(&f->layout);
    double about[3], sums[PHASE_SUMS];
    TRY(find_middle(f, about, err));
    TRY(add_up(f, about, false, sums, err));
    const double second = sums[SUM_OF_SECOND], interface = sums[SUM_OF_INTERFACE];
    *totals = (carom_phase_totals){.volumes = {cell * sums[SUM_OF_FIRST], cell * second},
                                   .room = cell * sums[SUM_OF_FRACTION],
                                   .has_interface = interface > 0.5};
    if (totals->has_interface) totals->curvature = sums[SUM_OF_CURVATURE] / (interface * f->layout.spacing);
    for (int k = 0; k < box->dimensions && second > 0; k++) {
        const double place = about[k] + sums[SUM_OF_PLACE + k] / second;
        totals->center[k] = box->origin[k] + box->size[k] * (place - (box->periodic[k] ? floor(place) : 0));
        totals->velocity[k] = fluid_velocity_unit(f) * sums[SUM_OF_VELOCITY + k] / (VELOCITY_COUNTS * second);
        if (totals->has_interface)
            totals->interface_center[k] =
                box->origin[k] + box->size[k] * (about[k] + sums[SUM_OF_INTERFACE_PLACE + k] / interface);
    }
    return CAROM_OK;
}

void carom_phases_archive(carom_lbm *f, carom_archive *a) {
    carom_lbm_archive_cells(f, a, "second.amounts", ITEM_UINT32, &f->phases.amounts, 1);
    carom_lbm_archive_cells(f, a, "second.logits", ITEM_TYPE_OF((real)0), &f->phases.logits, 1);
}

void carom_phases_destroy(carom_phases *p) {
    carom_array *const arrays[] = {&p->amounts, &p->logits, &p->interfaces, &p->walls, &p->sums};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
