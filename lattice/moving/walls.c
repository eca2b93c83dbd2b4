/* The moving walls' memory, and queueing their passes. */
#include "lattice/moving/place.h"
#include "lattice/moving/poses.h"

double carom_moving_walls_bytes(const carom_grid *layout, const carom_moving_part *parts, int count) {
    const carom_cells held = grid_held(layout);
    const double of_scalars = layout->is_sparse ? 2.0 * held.dimensions * sizeof(uint32_t) : sizeof(uint16_t);
    double bytes = (double)(count_blocks(&held) * sizeof(carom_near_block)) +
                   (double)grid_held_cells(layout) * (1.0 / KINDS_IN_BYTE + (layout->scalars > 0) * of_scalars);
    for (int k = 0; k < count; k++) bytes += (double)distances_samples(&parts[k].table.table);
    return count > 0 ? bytes : 0;
}

static carom_status create_arrays(carom_lbm *f, carom_error *err) {
    carom_moving_walls *w = &f->moving;
    const size_t count = (size_t)w->count, poses = (size_t)(DRIVE_STEPS + 1) * 2 * count * sizeof(carom_shape_pose);
    TRY(carom_array_create(f->device, CAROM_HOST, count * sizeof(carom_part_place), &w->places, err));
    TRY(carom_array_create(f->device, CAROM_HOST, count * sizeof(carom_part_place), &w->coming, err));
    for (size_t k = 0; k < count; k++) ((carom_part_place *)w->places.data)[k].turn.w = 1;
    TRY(carom_array_create(f->device, CAROM_PINNED, poses, &w->host_poses, err));
    TRY(carom_array_create(f->device, CAROM_DEVICE, poses, &w->poses, err));
    TRY(carom_array_create(f->device, CAROM_DEVICE, count_blocks(&f->cells) * sizeof(carom_near_block), &w->blocks,
                           err));
    TRY(carom_array_create(f->device, CAROM_DEVICE, sizeof(int[2]), &w->block_counts, err));
    return carom_array_create(f->device, CAROM_DEVICE, sizeof(carom_moving_balance), &w->balance, err);
}

carom_status carom_moving_walls_set(carom_lbm *f, const carom_moving_part *parts, int count, carom_error *err) {
    carom_moving_walls *w = &f->moving;
    w->parts = parts;
    w->count = count;
    if (count == 0) return CAROM_OK;
    if (!w->places.data) TRY(create_arrays(f, err));
    size_t bytes = 0;
    for (int k = 0; k < count; k++)
        bytes += distances_samples(&parts[k].table.table) + distances_bricks(&parts[k].table.table);
    TRY(carom_array_reserve(f->device, bytes, &w->samples, err));
    carom_moving_shape shapes[MAX_MOVING_SHAPES];
    int8_t *next = w->samples.data;
    for (int k = 0; k < count; k++) {
        const carom_distances *t = &parts[k].table.table;
        shapes[k] = (carom_moving_shape){.distances = *t, .wall = parts[k].wall};
        shapes[k].distances.samples = next;
        carom_copy(f->device, next, t->samples, distances_samples(t));
        next += distances_samples(t);
        shapes[k].distances.is_near = (const uint8_t *)next;
        carom_copy(f->device, next, t->is_near, distances_bricks(t));
        next += distances_bricks(t);
    }
    carom_lbm_drop_graphs(f);
    return carom_array_upload(f->device, &w->shapes, shapes, (size_t)count * sizeof *shapes, err);
}

static carom_moving_args args_of(const carom_lbm *f, carom_lbm_step_args step, int row) {
    const carom_moving_walls *w = &f->moving;
    const carom_shape_pose *poses = (const carom_shape_pose *)w->poses.data + poses_before_row(f, row);
    double periods[3] = {0};
    for (int k = 0; k < f->cells.dimensions; k++) periods[k] = f->layout.box.periodic[k] ? f->layout.size[k] : 0;
    step.edges = NULL;
    return (carom_moving_args){.flow = step,
                               .boundaries = f->boundaries,
                               .shapes = w->shapes.data,
                               .now = poses,
                               .next = poses + w->count,
                               .shape_count = w->count,
                               .periods = vec3_from(periods, 1),
                               .is_closed = carom_lbm_is_closed(f),
                               .blocks = w->blocks.data,
                               .block_counts = w->block_counts.data,
                               .turn = step.order % 2,
                               .balance = w->balance.data,
                               .still_kinds = w->still_kinds.data,
                               .kinds = f->kinds.data,
                               .still_barriers = w->still_barriers.data,
                               .barriers = f->barriers.data,
                               .still_beside = w->still_beside.data,
                               .beside = f->beside.data,
                               .slot_count = f->sparse.count};
}

static void queue(carom_lbm *f, carom_moving_args args, carom_moving_job job) {
    args.job = job;
#ifdef CAROM_WITH_CUDA
    if (f->device->is_gpu) {
        carom_moving_gpu(f->device, args);
        return;
    }
#endif
    (f->has_avx2 ? carom_moving_cpu_avx2 : carom_moving_cpu_baseline)(&args, carom_lbm_useful_threads(f));
}

static void queue_placing(carom_lbm *f, carom_moving_args args, int order) {
    queue(f, args, MOVING_LIST);
    for (int k = 0; k < f->layout.scalars; k++) {
        args.scalar = (carom_swept_scalar){.field = carom_lbm_scalar(f, k), .mean = (real)f->moving.means[k]};
        args.scalar.field.cells = (carom_scalar_cell *)carom_scalar_in_pass(f, k, order, 0);
        queue(f, args, MOVING_REFILL);
        carom_lbm_refresh_cells(f, args.scalar.field.cells, sizeof(carom_scalar_cell));
    }
    queue(f, args, MOVING_PLACE);
}

static void share_balance(carom_lbm *f) {
    carom_moving_balance balance;
    carom_download(f->device, &balance, f->moving.balance.data, sizeof balance, NULL);
    uint64_t sums[] = {balance.leaked, balance.pushed, balance.swept};
    carom_allreduce_sum_int(f->device->ranks, sums, COUNT_OF(sums), NULL);
    balance.leaked = sums[0];
    balance.pushed = sums[1];
    balance.swept = sums[2];
    carom_copy(f->device, f->moving.balance.data, &balance, sizeof balance);
    carom_device_wait(f->device, NULL);
}

void carom_moving_walls_queue_step(carom_lbm *f, carom_lbm_step_args step) {
    carom_moving_args args = args_of(f, step, step.order);
    queue(f, args, MOVING_STEP);
    if (f->device->ranks) share_balance(f);
    args.turn = 1 - args.turn;
    queue_placing(f, args, step.order);
}

void carom_moving_walls_queue_loads(carom_lbm *f, carom_lbm_step_args step, carom_loads loads) {
    carom_moving_args args = args_of(f, step, (int)(step.drive - (const carom_step_drive *)f->drives.data));
    args.loads = loads;
    queue(f, args, MOVING_LOADS);
}

static carom_status keep_copy(const carom_array *array, carom_array *copy, carom_error *err) {
    if (!array->data) return CAROM_OK;
    TRY(carom_array_reserve(array->device, array->width, copy, err));
    carom_copy(array->device, copy->data, array->data, array->width);
    return CAROM_OK;
}

carom_status carom_moving_walls_note_kinds(carom_lbm *f, carom_error *err) {
    return f->moving.count > 0 ? keep_copy(&f->kinds, &f->moving.still_kinds, err) : CAROM_OK;
}

carom_status carom_moving_walls_note_barriers(carom_lbm *f, carom_error *err) {
    if (f->moving.count == 0) return CAROM_OK;
    TRY(keep_copy(&f->barriers, &f->moving.still_barriers, err));
    return keep_copy(&f->beside, &f->moving.still_beside, err);
}

/* Brings all cells from one place of the parts to another, and leaves the list of blocks that the next step needs. */
static carom_status place_all(carom_lbm *f, const carom_part_place *from, const carom_part_place *to, bool refills,
                              carom_error *err) {
    carom_moving_walls *w = &f->moving;
    carom_moving_walls_send_places(f, from, to);
    const int order = (int)(f->step % DRIVE_STEPS);
    carom_moving_args args = args_of(f, carom_lbm_step_of(f, order, OBSERVING_ROW), OBSERVING_ROW);
    carom_clear(f->device, args.block_counts, sizeof(int[2]));
    carom_clear(f->device, &args.balance->covered, sizeof args.balance->covered);
    args.lists_all = true;
    args.turn = 1 - args.turn;
    if (refills) {
        queue_placing(f, args, order);
    } else {
        queue(f, args, MOVING_LIST);
        queue(f, args, MOVING_PLACE);
    }
    /* Outside a step the balance has nothing to settle, and must keep its repayment. */
    carom_moving_balance balance;
    TRY(carom_download(f->device, &balance, args.balance, sizeof balance, err));
    args.lists_all = false;
    args.turn = 1 - args.turn;
    queue(f, args, MOVING_LIST);
    TRY(carom_allreduce_sum_int(f->device->ranks, &balance.covered, 1, err));
    if (!w->is_placed) w->first_cells = (double)f->fluid_cells - (double)balance.covered;
    carom_copy(f->device, args.balance, &balance, sizeof balance);
    return carom_device_wait(f->device, err);
}

carom_status carom_moving_walls_place(carom_lbm *f, carom_lbm_forcing driver, carom_error *err) {
    carom_moving_walls *w = &f->moving;
    if (w->count == 0) return CAROM_OK;
    carom_part_place *places = w->places.data, *coming = w->coming.data;
    for (int k = 0; k < w->count; k++) {
        coming[k] = places[k];
        TRY(carom_moving_wall_shift(driver, (double)f->step, w->parts[k].wall, &coming[k].shift, err));
        if (!w->is_placed) places[k] = coming[k];
    }
    TRY(place_all(f, places, places, false, err));
    const bool is_first = !w->is_placed;
    w->is_placed = true;
    for (int k = 0; k < f->layout.scalars && is_first; k++) TRY(carom_moving_walls_note_scalar(f, k, err));
    TRY(place_all(f, places, coming, true, err));
    carom_moving_walls_arrive(f);
    return CAROM_OK;
}

carom_status carom_moving_walls_volume(carom_lbm *f, double *cells, carom_error *err) {
    carom_moving_balance balance = {0};
    *cells = (double)f->fluid_cells;
    if (f->moving.count == 0) return CAROM_OK;
    TRY(carom_download(f->device, &balance, f->moving.balance.data, sizeof balance, err));
    *cells = f->moving.first_cells - balance.displaced;
    return CAROM_OK;
}

carom_status carom_moving_walls_note_scalar(carom_lbm *f, int scalar, carom_error *err) {
    carom_scalar_totals totals;
    double cells;
    TRY(carom_lbm_total_scalar(f, scalar, &totals, err));
    TRY(carom_moving_walls_volume(f, &cells, err));
    /* It is rounded, so that the ranks' shares cannot matter. */
    f->moving.means[scalar] =
        (double)(float)(totals.amount / (fmax(1, cells) * grid_cell_volume(&f->layout)) - f->scalars[scalar].offset);
    carom_lbm_drop_graphs(f);
    return CAROM_OK;
}

void carom_moving_walls_archive(carom_lbm *f, carom_archive *a) {
    carom_moving_walls *w = &f->moving;
    carom_archive_expect(a, carom_archive_holds(a, "moving_walls.places", w->count > 0) == (w->count > 0),
                         "moving walls");
    if (w->count == 0) return;
    carom_archive_values(a, "moving_walls.places", ITEM_DOUBLE, w->places.data, w->places.width / sizeof(double));
    carom_archive_array(a, "moving_walls.balance", ITEM_UINT64, &w->balance);
    ARCHIVE(a, "moving_walls.first_cells", w->first_cells);
    ARCHIVE_SOME(a, "moving_walls.means", w->means, MAX_SCALARS);
    w->is_placed = true;
}

void carom_moving_walls_destroy(carom_moving_walls *w) {
    carom_array *const arrays[] = {&w->places,  &w->coming,      &w->samples,        &w->shapes,
                                   &w->poses,   &w->host_poses,  &w->blocks,         &w->block_counts,
                                   &w->balance, &w->still_kinds, &w->still_barriers, &w->still_beside};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
