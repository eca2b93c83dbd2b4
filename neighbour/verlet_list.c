#include "neighbour/verlet_list.h"

#include "core/device/scan.h"

/* Beyond this many steps a rebuild costs too little to matter, and a velocity foretells too little. */
enum { MAX_LEAD = 14 };
/* Rows of the GPU's table start on whole cache lines. */
enum { STRIDE_MULTIPLE = 32 };

static int whole_words(double entries) { return LIST_WORD_CPU * (int)ceil(entries / LIST_WORD_CPU); }

/* The margin covers the rounding of the three distances that the list's promise adds up. */
static double with_margin(double length) { return length * (1 + 64 * (double)REAL_EPSILON); }

static double reach_between(const carom_nlist_def *def, int a, int b) {
    return with_margin(def->slack * def->levels.cutoff[a][b] + def->skin);
}

double carom_nlist_reach(const carom_nlist_def *def) {
    return list_cutoff(def) > 0 ? with_margin(list_cutoff(def) + def->skin) : 0;
}

static int expected_capacity(const carom_nlist_def *def, int level) {
    double mean = 0, all = 0;
    for (int other = 0; other < def->levels.count; other++) {
        const double ball = carom_ball_volume(def->box.dimensions, 2 * reach_between(def, level, other));
        mean += def->levels.population[other] * ball / carom_box_volume(&def->box);
        all += def->levels.population[other];
    }
    return whole_words(fmin(all, mean + 2 * sqrt(mean)) + 1);
}

/* Cells much finer than the skin would only slow the searches of larger particles. A rank's cells span the whole box,
 * so it is allowed a few more than its share. */
static carom_cell_list cell_list_of(const carom_nlist_def *def, int level) {
    const double least = def->slack * carom_levels_short_cutoff(&def->levels) / 2;
    const carom_box box = list_narrowest_box(def);
    return (def->steepest_tilt > 0 ? carom_grid_plan_sheared : carom_grid_plan)(
        &box, def->unit, fmax(reach_between(def, level, level), least),
        (int)fmin(def->levels.population[level] / fmax(1, def->ranks / 2.0), 1e9));
}

double carom_nlist_bytes(const carom_nlist_def *def) {
    const double while_sorting = 6 * sizeof(carom_pos_type) + 3 * sizeof(int);
    double bytes = 0;
    for (int level = 0; level < def->levels.count; level++) {
        const double particles = def->levels.population[level];
        bytes += particles * sizeof(int);
        if (list_cutoff(def) == 0) continue;
        const double capacity = expected_capacity(def, level);
        bytes += particles * (fmax(capacity * sizeof(int), while_sorting) +
                              2 * capacity * def->springs_each * (double)sizeof(carom_spring)) +
                 2.0 * cell_list_of(def, level).table_size * sizeof(int);
    }
    return bytes;
}

static size_t spring_bytes(const carom_nlist *list, size_t contacts) {
    return (contacts + 1) * (size_t)list->def.springs_each * sizeof(carom_spring);
}

carom_status carom_nlist_widen_history(carom_nlist *list, size_t contacts, carom_error *err) {
    const size_t bytes = spring_bytes(list, contacts);
    if (list->saved_history.width < bytes) {
        carom_array wider;
        TRY(carom_array_create(list->device, CAROM_DEVICE, bytes + (list->def.ranks > 0) * bytes / 16, &wider, err));
        carom_copy(list->device, wider.data, list->saved_history.data, list->saved_history.width);
        const carom_status status = carom_device_wait(list->device, err);
        carom_array_destroy(&list->saved_history);
        list->saved_history = wider;
        TRY(status);
    }
    list->rebuild.saved_history = list->saved_history.data;
    return CAROM_OK;
}

/* What the saved contact history holds is still to be restored, and so is kept. */
static carom_status allocate_springs(carom_nlist *list, size_t entries, carom_error *err) {
    if (list->def.springs_each == 0) return CAROM_OK;
    TRY(carom_array_reserve(list->device, spring_bytes(list, entries), &list->springs, err));
    return carom_nlist_widen_history(list, entries, err);
}

/* Makes each level's rows a part of one table, and returns its entries. */
static size_t share_table(carom_nlist *list) {
    carom_rebuild *r = &list->rebuild;
    const size_t stride = ((size_t)r->particles.count / STRIDE_MULTIPLE + 1) * STRIDE_MULTIPLE;
    int capacity = 0;
    for (int level = 0; level < r->levels; level++) capacity = (int)fmax(capacity, r->level[level].rows.capacity);
    for (int level = 0; level < r->levels; level++) {
        carom_rows *rows = &r->level[level].rows;
        rows->capacity = capacity;
        rows->stride = stride;
        rows->entries_before = (size_t)rows->first * (size_t)(list->device->is_gpu ? LIST_WORD_GPU : capacity);
    }
    return stride * (size_t)capacity;
}

/* For the capacities that the levels' rows have. */
static carom_status allocate_rows(carom_nlist *list, carom_error *err) {
    carom_rebuild *r = &list->rebuild;
    const size_t count = (size_t)particles_room(&r->particles);
    size_t entries = 0;
    for (int level = 0; level < r->levels; level++) {
        carom_rows *rows = &r->level[level].rows;
        const size_t room = (size_t)rows->count + (size_t)(list->def.ranks > 0 ? rows->count / 16 : 0);
        if (rows->stride <= (size_t)rows->count) rows->stride = (room / STRIDE_MULTIPLE + 1) * STRIDE_MULTIPLE;
        rows->entries_before = entries;
        entries += rows->stride * (size_t)rows->capacity;
    }
    if (list->def.shares_table) entries = share_table(list);
    r->sorted = r->particles;
    const size_t sorted_bytes = carom_particles_lay_out(&r->sorted, NULL);
    const size_t sort_bytes = sorted_bytes + 3 * count * sizeof(int), row_bytes = entries * sizeof(int);
    TRY(carom_array_reserve(list->device, row_bytes > sort_bytes ? row_bytes : sort_bytes, &list->entries, err));
    TRY(allocate_springs(list, entries, err));
    for (int level = 0; level < r->levels; level++) {
        carom_rows *rows = &r->level[level].rows;
        rows->entries = (int *)list->entries.data + rows->entries_before;
        if (r->saved_history)
            rows->springs = (carom_spring *)list->springs.data + rows->entries_before * (size_t)rows->springs_each;
    }
    carom_particles_lay_out(&r->sorted, list->entries.data);
    r->sort.bucket = (void *)((char *)list->entries.data + sorted_bytes);
    r->sort.arrival = r->sort.bucket + count;
    r->sort.members = (uint32_t *)(r->sort.arrival + count);
    return CAROM_OK;
}

static carom_status allocate_cells(carom_nlist *list, carom_error *err) {
    carom_rebuild *r = &list->rebuild;
    const int cells = r->cells + 1;
    TRY(carom_array_reserve(list->device, (size_t)cells * sizeof(int), &list->counts, err));
    TRY(carom_array_reserve(list->device, (size_t)cells * sizeof(int), &list->starts, err));
    TRY(carom_array_reserve(list->device, carom_scan_scratch_bytes(list->device, cells), &list->scan_scratch, err));
    r->sort.counts = list->counts.data;
    r->sort.starts = list->starts.data;
    r->scan_scratch = list->scan_scratch.data;
    return CAROM_OK;
}

static void plan_levels(carom_nlist *list) {
    const carom_nlist_def *def = &list->def;
    carom_rebuild *r = &list->rebuild;
    const double half_skin = def->skin / 2 / def->unit;
    r->levels = def->levels.count;
    r->grading = def->levels.grading;
    for (int level = 0, first = 0; level < r->levels; level++) {
        carom_level *own = &r->level[level];
        own->rows = (carom_rows){.lengths = list->lengths.data,
                                 .first = first,
                                 .count = def->ranks > 0 ? 0 : (int)def->levels.population[level],
                                 .index_mask = def->exclusions.marked ? ENTRY_INDEX : -1,
                                 .half_skin2 = INFINITY};
        first += own->rows.count;
        if (list_goes_stale(def)) own->rows.half_skin2 = (real)(half_skin * half_skin);
        if (list_cutoff(def) == 0) continue;
        own->rows.capacity = expected_capacity(def, level);
        own->rows.springs_each = def->springs_each;
        own->grid = cell_list_of(def, level);
        own->first_cell = r->cells;
        r->cells += own->grid.table_size;
        for (int other = 0; other < r->levels; other++)
            own->reach[other] = (real)(reach_between(def, level, other) / def->unit);
    }
    if (r->cells == 0 && def->ranks > 0) r->cells = r->particles.total / def->ranks + 1;
}

carom_status carom_nlist_configure(carom_nlist *list, carom_device *dev, const carom_nlist_def *def,
                                   carom_particles particles, carom_clock *clock, carom_error *err) {
    if (list_cutoff(def) == 0) carom_nlist_destroy(list);
    list->device = dev;
    list->def = *def;
    carom_rebuild *r = &list->rebuild;
    *r = (carom_rebuild){.clock = clock, .particles = particles, .metric = carom_metric_of(&def->box, def->unit)};
    r->is_sheared = def->steepest_tilt > 0;
    r->metric.tilted |= r->is_sheared;
    TRY(carom_array_reserve(dev, (size_t)particles_room(&particles) * sizeof(int), &list->lengths, err));
    plan_levels(list);
    if (!list_goes_stale(def)) return CAROM_OK;
    r->step_length = (real)(def->dt / def->unit);
    r->max_lead = list_cutoff(def) > 0 ? (real)fmin(MAX_LEAD, def->memory / def->dt / 2) : 0;
    r->skin = (real)(with_margin(def->skin + def->levels.gap) / def->unit);
    r->common_reach = (real)(with_margin(def->slack * def->levels.common_cutoff + def->skin) / def->unit);
    r->reach_per_diameter = (real)(with_margin(def->slack / 2) / def->unit);
    r->exclusions = def->exclusions;
    r->places = def->places;
    TRY(allocate_cells(list, err));
    return allocate_rows(list, err);
}

carom_status carom_nlist_refit(carom_nlist *list, carom_particles particles, const int *counts, carom_error *err) {
    carom_rebuild *r = &list->rebuild;
    r->particles = particles;
    TRY(carom_array_reserve(list->device, (size_t)particles_room(&particles) * sizeof(int), &list->lengths, err));
    /* A kernel with no particles still reads the first row. */
    carom_clear(list->device, list->lengths.data, sizeof(int));
    for (int level = 0, first = 0; level < r->levels; first += r->level[level++].rows.count) {
        carom_rows *rows = &r->level[level].rows;
        rows->lengths = list->lengths.data;
        rows->first = first;
        if (counts) rows->count = counts[level];
    }
    return allocate_rows(list, err);
}

carom_status carom_nlist_grow(carom_nlist *list, const int longest_row[MAX_LEVELS], carom_error *err) {
    int longest = 0;
    for (int level = 0; level < list->rebuild.levels; level++) {
        carom_rows *rows = &list->rebuild.level[level].rows;
        if (longest_row[level] > rows->capacity) rows->capacity = whole_words(1.04 * longest_row[level]);
        if (longest_row[level] > longest) longest = longest_row[level];
    }
    const carom_status status = allocate_rows(list, err);
    if (status != CAROM_OK) carom_error_prefix(err, "a particle has %d neighbours, and ", longest);
    return status;
}

void carom_nlist_sort(carom_device *dev, const carom_rebuild *rebuild) {
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu) carom_nlist_sort_gpu(dev, rebuild);
#endif
    if (!dev->is_gpu) carom_nlist_sort_cpu(dev, rebuild);
}

void carom_nlist_search(carom_nlist *list) {
    const carom_rebuild *r = &list->rebuild;
    if (list_cutoff(&list->def) == 0) return;
#ifdef CAROM_WITH_CUDA
    if (list->device->is_gpu) {
        carom_nlist_search_gpu(list->device, r);
        return;
    }
#endif
    for (int level = 0; level < r->levels; level++) {
        const carom_search search = search_of_level(r, level);
        (carom_host_has_avx2() ? carom_nlist_search_avx2 : carom_nlist_search_baseline)(list->device, &search);
    }
    if (rebuild_needs_completing(r)) carom_nlist_complete_cpu(list->device, r);
}

void carom_nlist_rebuild(carom_nlist *list) {
    const carom_rebuild *r = &list->rebuild;
    carom_device *dev = list->device;
    if (r->cells == 0 || (!dev->is_gpu && !clock_wants_rebuild(r->clock, r->clock->tick[0]))) return;
#ifdef CAROM_WITH_CUDA
    if (dev->is_gpu && r->saved_history) carom_nlist_save_history_gpu(dev, r, true);
#endif
    if (!dev->is_gpu && r->saved_history && clock_wants_history_saved(r->clock)) carom_nlist_save_history_cpu(dev, r);
    carom_nlist_sort(dev, r);
    carom_nlist_search(list);
}

void carom_nlist_destroy(carom_nlist *list) {
    carom_array *arrays[] = {&list->entries,      &list->lengths, &list->counts,       &list->starts,
                             &list->scan_scratch, &list->springs, &list->saved_history};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
