/* Taking the fluid's steps, and measuring what a step gives the walls. */
#include "lattice/lbm.h"

/* With more cells than this, a launch costs nothing beside its kernel. */
enum { MAX_CELLS_FOR_GRAPHS = 1 << 24, CELLS_FOR_A_THREAD = 4096 };

static carom_status drive_walls(carom_lbm *f, carom_lbm_forcing driver, double step, int row, carom_error *err) {
    carom_wall_drive *drives = (carom_wall_drive *)f->host_wall_drives.data + (size_t)row * (size_t)f->wall_count;
    const double per_velocity = 1 / fluid_velocity_unit(f);
    for (int wall = 0; wall < f->wall_count; wall++) {
        const carom_lbm_surface surface = f->def.surfaces[wall];
        carom_wall_motion motion = {0};
        if (surface.moves || surface_is_opening(surface.kind))
            TRY(driver.wall(driver.context, step, wall, &motion, err));
        drives[wall] =
            (carom_wall_drive){.kind = surface.kind,
                               .face = surface.face_wall,
                               .velocity = vec3_from(motion.velocity, per_velocity),
                               .spin = vec3_from(motion.spin, per_velocity * f->layout.spacing),
                               .level = (real)(surface.kind == SURFACE_OPEN ? motion.level / fluid_pressure_unit(f)
                                                                            : motion.level * per_velocity)};
    }
    return CAROM_OK;
}

static void send_rows(carom_lbm *f, const carom_array *to, const carom_array *from, int first, int count) {
    const size_t row = from->width / (DRIVE_STEPS + 1), start = (size_t)first * row;
    carom_copy(f->device, (char *)to->data + start, (const char *)from->data + start, (size_t)count * row);
}

/* Populations meet the walls half way through a step, and collide at its end. */
static carom_status send_drives(carom_lbm *f, carom_lbm_forcing driver, int steps, carom_error *err) {
    const int first = (int)(f->step % DRIVE_STEPS), layer = f->cells.first_layer;
    const uint32_t offset = dither_offset(f->cells.dimensions == 3 ? cell_of(0, 0, layer) : cell_of(0, layer, 0));
    for (int k = 0; k < steps; k++) {
        const int64_t step = f->step + k;
        TRY(drive_walls(f, driver, (double)step + 0.5, first + k, err));
        TRY(driver.acceleration(driver.context, (double)step + 1, f->acceleration, err));
        ((carom_step_drive *)f->host_drives.data)[first + k] =
            (carom_step_drive){.acceleration = vec3_from(f->acceleration, f->def.dt / fluid_velocity_unit(f)),
                               .dither_key = (uint32_t)hash_mix((uint64_t)step + 1) + offset,
                               .is_first = step == f->linked_at,
                               .step = step};
    }
    send_rows(f, &f->drives, &f->host_drives, first, steps);
    send_rows(f, &f->wall_drives, &f->host_wall_drives, first, steps);
    carom_lbm_time_maps(f, driver, first, steps);
    return f->moving.count > 0 ? carom_moving_walls_drive(f, driver, first, steps, err) : CAROM_OK;
}

static carom_noise noise_of(const carom_lbm *f) {
    const double kept = (double)f->collision.kept;
    return (carom_noise){.amplitude = (real)(sqrt(3) * fluid_thermal_speed(&f->layout, &f->def)),
                         .stress_share = (real)(1 - sqrt(1 - kept * kept)),
                         .seed = f->def.seed};
}

static const carom_wall_drive *walls_in_row(const carom_lbm *f, int row) {
    return (const carom_wall_drive *)f->wall_drives.data + (size_t)row * (size_t)f->wall_count;
}

const carom_wall_drive *carom_lbm_walls_during(const carom_lbm *f, int64_t step) {
    return walls_in_row(f, (int)(step % DRIVE_STEPS));
}

const carom_wall_drive *carom_lbm_walls_at_present(const carom_lbm *f) { return walls_in_row(f, OBSERVING_ROW); }

vec3 carom_lbm_kick_before(const carom_lbm *f, int64_t step) {
    const carom_step_drive *drives = f->host_drives.data;
    return step == f->step ? f->first_kick : drives[(step - 1) % DRIVE_STEPS].acceleration;
}

carom_lbm_step_args carom_lbm_step_of(const carom_lbm *f, int order, int row) {
    return (carom_lbm_step_args){.cells = f->cells,
                                 .collision = f->collision,
                                 .from = f->moments[order % 2].data,
                                 .to = f->moments[1 - order % 2].data,
                                 .edges = row != OBSERVING_ROW && f->edges.width > 0 ? f->edges.data : NULL,
                                 .drive = (const carom_step_drive *)f->drives.data + row,
                                 .walls = walls_in_row(f, row),
                                 .mass_balance = f->mass_balance.data,
                                 .order = order,
                                 .noise = noise_of(f),
                                 .mixture = carom_lbm_mixture(f),
                                 .is_incremental = f->is_incremental};
}

int carom_lbm_useful_threads(const carom_lbm *f) {
    const size_t useful = (f->layout.is_sparse ? f->sparse.count : grid_own_cells(&f->layout)) / CELLS_FOR_A_THREAD + 1;
    return useful < (size_t)f->device->threads ? (int)useful : f->device->threads;
}

/* The GPU's boundary kernel keeps the mass balance, and so runs even where only other ranks have walls. */
static void queue_flow(carom_lbm *f, carom_lbm_step_args step, carom_boundaries boundaries) {
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_flow_gpu(f->device, step, f->has_boundaries ? &boundaries : NULL);
        return;
    }
#endif
    (f->has_avx2 ? carom_bulk_cpu_avx2 : carom_bulk_cpu_baseline)(&step, &boundaries, carom_lbm_useful_threads(f),
                                                                  f->scratch.data);
}

static void queue_sparse(carom_lbm *f, carom_lbm_step_args step) {
    carom_boundaries left = f->boundaries;
    left.cells = f->sparse.left_cells.data;
    left.count = f->sparse.left_count;
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) carom_sparse_gpu(f->device, step, left, f->sparse.step);
#endif
    if (!f->device->is_gpu)
        (f->has_avx2 ? carom_sparse_cpu_avx2 : carom_sparse_cpu_baseline)(&step, &left, &f->sparse.step,
                                                                          carom_lbm_useful_threads(f), f->scratch.data);
}

static void queue_part(carom_lbm *f, carom_lbm_step_args step, int part) {
    carom_boundaries boundaries = f->boundaries;
    boundaries.cells += f->part_cells[part];
    boundaries.count = f->part_cells[part + 1] - f->part_cells[part];
    step.cells.begin = f->part_layers[part];
    step.cells.end = f->part_layers[part + 1];
    if (step.cells.end > step.cells.begin) queue_flow(f, step, boundaries);
}

/* The layers that the neighbours need go first, and are on their way while the rest are stepped. */
static void queue_slab(carom_lbm *f, carom_lbm_step_args step) {
    queue_part(f, step, 0);
    queue_part(f, step, 2);
    carom_halo_send(&f->halo, step.to, fluid_layer_bytes(f), f->sent_layers);
    queue_part(f, step, 1);
    carom_exchange_end(&f->halo.exchange);
}

static double longest_arm(const carom_lbm *f) { return f->layout.size[0] + f->layout.size[1] + f->layout.size[2]; }

void carom_lbm_clear_loads(carom_lbm *f) {
    memset(f->host_loads.data, 0, f->host_loads.width);
    carom_array_copy(&f->loads, &f->host_loads);
}

static void queue_loads(carom_lbm *f, carom_lbm_step_args step) {
    const carom_loads loads = {
        .sums = f->loads.data, .copies = LOAD_COPIES, .walls = f->wall_count, .arm_scale = (real)(1 / longest_arm(f))};
    step.edges = NULL;
    if (f->moving.count > 0) carom_moving_walls_queue_loads(f, step, loads);
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_loads_gpu(f->device, step, f->boundaries, loads);
        return;
    }
#endif
    (f->has_avx2 ? carom_loads_cpu_avx2 : carom_loads_cpu_baseline)(&step, &f->boundaries, loads,
                                                                    carom_lbm_useful_threads(f));
}

static carom_status collect_loads(carom_lbm *f, double *loads, carom_error *err) {
    const int length = f->wall_count * LOADS;
    const double dx = f->layout.spacing, dt = f->def.dt;
    const double flow = grid_cell_volume(&f->layout) / dt / COUNTS_IN_ONE, force = flow * f->def.density * dx / dt;
    carom_array_copy(&f->host_loads, &f->loads);
    TRY(carom_device_wait(f->device, err));
    uint64_t *sums = f->host_loads.data;
    for (int k = length; k < LOAD_COPIES * length; k++) sums[k % length] += sums[k];
    TRY(carom_allreduce_sum_int(f->device->ranks, sums, (size_t)length, err));
    for (int k = 0; k < length; k++) {
        loads[k] = (double)(int64_t)sums[k] * (k % LOADS == LOAD_FLOW    ? flow
                                               : k % LOADS < LOAD_TORQUE ? force
                                                                         : force * longest_arm(f) * dx);
    }
    return CAROM_OK;
}

static void queue_forced_flow(carom_lbm *f, carom_lbm_step_args step, bool is_weighed) {
    carom_lbm_queue_maps(f, MAPS_OF_FLOW, step.order, step.order, 0);
    carom_lbm_queue_maps(f, MAPS_OF_INFLOWS, step.order, step.order, 0);
    carom_scalars_lift(f, &step, true);
    if (is_weighed) queue_loads(f, step);
    const bool overlaps = f->device->ranks && !f->layout.is_sparse && f->moving.count == 0;
    if (f->layout.has_second_phase) {
        carom_phases_queue_step(f, step);
    } else if (overlaps) {
        queue_slab(f, step);
    } else {
        f->layout.is_sparse ? queue_sparse(f, step) : queue_flow(f, step, f->boundaries);
        if (f->moving.count > 0) carom_moving_walls_queue_step(f, step);
        if (f->device->ranks) carom_lbm_refresh_moments(f, step.to);
    }
    if (f->device->ranks && f->has_boundaries) carom_lbm_share_mass_balance(f, step.order);
    carom_scalars_lift(f, &step, false);
}

void carom_lbm_queue_step(carom_lbm *f, int64_t number, const int *halt) {
    carom_lbm_step_args step = carom_lbm_step_of(f, (int)(number % DRIVE_STEPS), (int)(number % DRIVE_STEPS));
    step.halt = halt;
    if (!fluid_is_frozen(f)) queue_forced_flow(f, step, number == f->weighed_step);
    carom_scalars_pass(f, &step);
}

/* Returns the number of steps queued. */
static int queue_some(carom_lbm *f, int row, int end) {
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu && !f->device->ranks && fluid_slots(f) <= MAX_CELLS_FOR_GRAPHS && row % GRAPH_STEPS == 0 &&
        row + GRAPH_STEPS <= end) {
        carom_graph **graph = &f->graphs[row / GRAPH_STEPS];
        if (!*graph) {
            carom_graph_begin(f->device);
            for (int k = 0; k < GRAPH_STEPS; k++) carom_lbm_queue_step(f, row + k, NULL);
            *graph = carom_graph_end(f->device, NULL);
        }
        carom_graph_launch(f->device, *graph);
        return GRAPH_STEPS;
    }
#endif
    (void)end;
    carom_lbm_queue_step(f, row, NULL);
    return 1;
}

/* The earliest of any rank's, with its cell as numbered in the whole. */
static carom_status find_fault(carom_lbm *f, uint64_t *fault, carom_error *err) {
    const carom_mass_balance *seen = f->host_mass_balance.data;
    TRY(carom_download(f->device, f->host_mass_balance.data, f->mass_balance.data, sizeof *seen, err));
    const int64_t skipped = f->cells.first_layer * (int64_t)grid_layer_cells(&f->layout);
    int64_t earliness = seen->fault == NO_FAULT ? INT64_MIN : -((int64_t)seen->fault + skipped);
    TRY(carom_allreduce_max_int(f->device->ranks, &earliness, 1, err));
    f->has_fault = earliness != INT64_MIN;
    *fault = f->has_fault ? (uint64_t)-earliness : NO_FAULT;
    return CAROM_OK;
}

carom_status carom_lbm_advance(carom_lbm *f, int64_t target, carom_lbm_forcing driver, carom_error *err) {
    uint64_t fault = NO_FAULT;
    const bool weighs = driver.is_pushed && f->wall_count > 0 && target > f->step;
    f->weighed_step = weighs ? target - 1 : -1;
    f->has_last_loads |= weighs;
    if (weighs) carom_lbm_clear_loads(f);
    if (fluid_is_frozen(f) && !f->has_equal_buffers)
        carom_array_copy(&f->moments[1 - f->step % 2], &f->moments[f->step % 2]);
    f->has_equal_buffers = fluid_is_frozen(f);
    while (f->step < target && !f->has_fault) {
        const int first = (int)(f->step % DRIVE_STEPS);
        const int end = target - f->step < DRIVE_STEPS - first ? first + (int)(target - f->step) : DRIVE_STEPS;
        f->first_kick = fluid_last_kick(f);
        TRY(send_drives(f, driver, end - first, err));
        TRY(carom_ranks_agree(f->device->ranks, CAROM_OK, err));
        const carom_status paced = driver.pace ? driver.pace(driver.pacer, f->step + end - first, err) : CAROM_OK;
        for (int row = first; row < end && !driver.pace;) row += queue_some(f, row, end);
        TRY(find_fault(f, &fault, err));
        /* A fluid that has gone out of bounds makes its particles fail too. */
        if (!f->has_fault) TRY(paced);
        f->step += (f->has_fault ? (int)(fault >> FAULT_CELL_BITS) + 1 : end) - first;
        carom_moving_walls_arrive(f);
        if (!f->has_fault && !fluid_is_frozen(f)) TRY(carom_lbm_review_summation(f, err));
    }
    if (fault != NO_FAULT) f->fault_cell = cell_at_index(f->layout.size, fault % ((uint64_t)1 << FAULT_CELL_BITS));
    return weighs ? collect_loads(f, f->last_loads.data, err) : CAROM_OK;
}

carom_status carom_lbm_drive_present(carom_lbm *f, carom_lbm_forcing driver, carom_error *err) {
    /* A formula need not hold beyond the end of the run. */
    if (drive_walls(f, driver, (double)f->step + 0.5, OBSERVING_ROW, NULL) != CAROM_OK)
        TRY(drive_walls(f, driver, (double)f->step, OBSERVING_ROW, err));
    ((carom_step_drive *)f->host_drives.data)[OBSERVING_ROW] =
        (carom_step_drive){.acceleration = fluid_last_kick(f), .is_first = f->step == f->linked_at};
    send_rows(f, &f->drives, &f->host_drives, OBSERVING_ROW, 1);
    send_rows(f, &f->wall_drives, &f->host_wall_drives, OBSERVING_ROW, 1);
    carom_lbm_time_maps(f, driver, OBSERVING_ROW, 1);
    carom_lbm_queue_maps(f, MAPS_OF_INFLOWS, OBSERVING_ROW, 0, 0);
    carom_lbm_queue_maps(f, MAPS_OF_WALLS, OBSERVING_ROW, 0, 0);
    return f->moving.count > 0 ? carom_moving_walls_drive(f, driver, OBSERVING_ROW, 1, err) : CAROM_OK;
}

carom_status carom_lbm_loads(carom_lbm *f, carom_lbm_forcing driver, double *loads, carom_error *err) {
    if (f->wall_count == 0) return CAROM_OK;
    const carom_lbm_step_args present = carom_lbm_step_of(f, (int)(f->step % DRIVE_STEPS), OBSERVING_ROW);
    TRY(carom_lbm_drive_present(f, driver, err));
    if (f->has_last_loads) {
        memcpy(loads, f->last_loads.data, f->last_loads.width);
    } else {
        carom_lbm_clear_loads(f);
        queue_loads(f, present);
        TRY(collect_loads(f, loads, err));
    }
    return carom_scalars_fluxes(f, &present, loads, err);
}
