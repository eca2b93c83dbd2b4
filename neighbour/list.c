#include "neighbour/list.h"

#include "core/scan.h"

/* Beyond this many steps a rebuild costs too little to matter, and a velocity foretells too little. */
enum { MOST_LEAD = 14 };
/* Rows of the GPU's table start on whole cache lines. */
enum { STRIDE_MULTIPLE = 32 };

static int whole_words(double entries) { return LIST_WORD_CPU * (int)ceil(entries / LIST_WORD_CPU); }

static int expected_capacity(const carom_list_def *def, double particles) {
    if (def->cutoff == 0) return 0;
    double ball = carom_ball_volume(def->box.dimensions, 2 * (def->cutoff + def->skin));
    double mean = particles * ball / carom_box_volume(&def->box);
    return whole_words(fmin(particles, mean + 2 * sqrt(mean)) + 1);
}

double carom_list_bytes(const carom_list_def *def, double particles) {
    if (def->cutoff == 0) return particles * sizeof(int);
    const double while_sorting = 6 * sizeof(carom_site) + 3 * sizeof(int);
    int table = carom_grid_plan(&def->box, def->unit, def->cutoff + def->skin, (int)fmin(particles, 1e9)).table_size;
    return particles * (fmax((double)expected_capacity(def, particles) * sizeof(int), while_sorting) + sizeof(int)) +
           2.0 * table * sizeof(int);
}

static carom_status allocate_rows(carom_list *list, int capacity, carom_error *err) {
    carom_rebuild *r = &list->rebuild;
    const size_t count = (size_t)r->particles.count;
    r->sorted = r->particles;
    r->rows.capacity = capacity;
    r->rows.stride = (count / STRIDE_MULTIPLE + 1) * STRIDE_MULTIPLE;
    size_t sorted_bytes = carom_particles_lay_out(&r->sorted, NULL);
    size_t sort_bytes = sorted_bytes + 3 * count * sizeof(int);
    size_t row_bytes = r->rows.stride * (size_t)capacity * sizeof(int);
    TRY(carom_array_reserve(list->device, row_bytes > sort_bytes ? row_bytes : sort_bytes, &list->entries, err));
    r->rows.entries = list->entries.data;
    carom_particles_lay_out(&r->sorted, list->entries.data);
    r->sort.bucket = (void *)((char *)list->entries.data + sorted_bytes);
    r->sort.arrival = r->sort.bucket + count;
    r->sort.members = (uint32_t *)(r->sort.arrival + count);
    return CAROM_OK;
}

static carom_status allocate_cells(carom_list *list, carom_error *err) {
    carom_rebuild *r = &list->rebuild;
    const int cells = r->grid.table_size + 1;
    TRY(carom_array_reserve(list->device, (size_t)cells * sizeof(int), &list->counts, err));
    TRY(carom_array_reserve(list->device, (size_t)cells * sizeof(int), &list->starts, err));
    TRY(carom_array_reserve(list->device, carom_scan_scratch_bytes(list->device, cells), &list->scan_scratch, err));
    r->sort.counts = list->counts.data;
    r->sort.starts = list->starts.data;
    r->scan_scratch = list->scan_scratch.data;
    return CAROM_OK;
}

carom_status carom_list_configure(carom_list *list, carom_device *dev, const carom_list_def *def,
                                  carom_particles particles, carom_clock *clock, carom_error *err) {
    if (def->cutoff == 0) carom_list_destroy(list);
    list->device = dev;
    list->def = *def;
    carom_rebuild *r = &list->rebuild;
    *r = (carom_rebuild){.clock = clock, .particles = particles, .metric = carom_metric_of(&def->box, def->unit)};
    TRY(carom_array_reserve(dev, (size_t)particles.count * sizeof(int), &list->lengths, err));
    r->rows.lengths = list->lengths.data;
    r->rows.leash2 = INFINITY;
    if (def->cutoff == 0) return CAROM_OK;

    /* The margin covers the rounding of the three distances that the list's promise adds up. */
    const double reach = (def->cutoff + def->skin) * (1 + 64 * (double)REAL_EPSILON), leash = def->skin / 2 / def->unit;
    r->grid = carom_grid_plan(&def->box, def->unit, reach, particles.count);
    r->reach2 = (real)(reach * reach / (def->unit * def->unit));
    r->rows.leash2 = (real)(leash * leash);
    r->step_length = (real)(def->dt / def->unit);
    r->most_lead = (real)fmin(MOST_LEAD, def->memory / def->dt / 2);
    TRY(allocate_cells(list, err));
    return allocate_rows(list, expected_capacity(def, particles.count), err);
}

carom_status carom_list_grow(carom_list *list, int longest_row, carom_error *err) {
    carom_status status = allocate_rows(list, whole_words(1.04 * longest_row), err);
    if (status != CAROM_OK) carom_error_prefix(err, "a particle has %d neighbours, and ", longest_row);
    return status;
}

void carom_list_rebuild(carom_list *list) {
    const carom_rebuild *r = &list->rebuild;
    if (list->def.cutoff == 0) return;
#ifdef CAROM_WITH_CUDA
    if (list->device->is_gpu) {
        carom_list_rebuild_gpu(list->device, r);
        return;
    }
#endif
    if (!clock_wants_rebuild(r->clock, r->clock->tick[0])) return;
    carom_list_sort_cpu(list->device, r);
    (carom_host_has_avx2() ? carom_list_search_avx2 : carom_list_search_baseline)(list->device, r);
}

void carom_list_destroy(carom_list *list) {
    carom_array *arrays[] = {&list->entries, &list->lengths, &list->counts, &list->starts, &list->scan_scratch};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
