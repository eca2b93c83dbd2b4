#include "forces/magnetic/coil_set.h"

#include "core/arena.h"
#include "core/hash.h"

#include <string.h>

#ifdef CAROM_WITH_CUDA
#define ON_DEVICE(dev, pass) ((dev)->is_gpu ? pass##_gpu : carom_host_has_avx2() ? pass##_avx2 : pass##_baseline)
#else
#define ON_DEVICE(dev, pass) (carom_host_has_avx2() ? pass##_avx2 : pass##_baseline)
#endif

/* In segments. */
enum { LOOP_COST = 8, TABLE_COST = 100 };

static uint64_t hash_numbers(uint64_t hash, const double *numbers, size_t count) {
    for (size_t k = 0; k < count; k++) {
        uint64_t bits;
        memcpy(&bits, &numbers[k], sizeof bits);
        hash = hash_mix(hash ^ bits);
    }
    return hash;
}

static carom_coil coil_of(const carom_coils *coils, const carom_coil_def *def, carom_wire_segment *segments,
                          int *used) {
    carom_coil coil = {.start = coils_point(coils, dvec_from(def->points ? def->points : def->center)),
                       .axis = vec3_from(def->axis, 1),
                       .radius = (real)(def->radius * coils->per_unit),
                       .first = *used,
                       .current = def->current,
                       .strength = def->permeability / (4 * CAROM_PI) * coils->per_unit};
    vec3 start = coil.start;
    for (size_t k = 1; def->points && k < def->count; k++) {
        const vec3 end = coils_point(coils, dvec_from(def->points + 3 * k)), edge = vec3_add_scaled(end, start, -1);
        segments[(*used)++] = (carom_wire_segment){.end = end,
                                                   .length2 = vec3_dot(edge, edge),
                                                   .edge = edge,
                                                   .needs_care_below = (real)1.03 * real_sqrt(vec3_dot(edge, edge))};
        start = end;
    }
    coil.count = *used - coil.first;
    return coil;
}

static carom_status fill(carom_coil_set *set, carom_device *dev, const carom_coil_def *defs, carom_arena *scratch,
                         carom_error *err) {
    carom_coils *coils = &set->coils;
    size_t points = 0;
    for (int k = 0; k < coils->count; k++) points += defs[k].count;
    carom_coil *each;
    carom_wire_segment *segments;
    TRY_TAKE(scratch, each, coils->count, err);
    TRY_TAKE(scratch, segments, points, err);
    int used = 0;
    set->cost = 0;
    set->hash = 0;
    for (int k = 0; k < coils->count; k++) {
        const carom_coil_def *def = &defs[k];
        each[k] = coil_of(coils, def, segments, &used);
        set->cost += def->points ? each[k].count + 1 : LOOP_COST;
        set->hash = hash_numbers(hash_numbers(hash_numbers(set->hash, def->points, 3 * def->count), def->center, 3),
                                 def->axis, 3);
        set->hash = hash_numbers(set->hash, (const double[]){def->radius, def->permeability, def->current}, 3);
    }
    TRY(carom_array_upload(dev, &set->each, each, (size_t)coils->count * sizeof *each, err));
    TRY(carom_array_upload(dev, &set->segments, segments, (size_t)used * sizeof *segments, err));
    coils->each = set->each.data;
    coils->segments = set->segments.data;
    return CAROM_OK;
}

carom_status carom_coil_set_fill(carom_coil_set *set, carom_device *dev, const carom_coil_def *defs, int count,
                                 const carom_box *box, carom_error *err) {
    double middle[3] = {0.5, 0.5, box->dimensions == 3 ? 0.5 : 0};
    carom_box_from_fractions(box, middle, middle);
    set->coils =
        (carom_coils){.count = count, .middle = dvec_from(middle), .per_unit = exp2(-floor(log2(box->size[0])))};
    carom_arena scratch = {0};
    const carom_status status = fill(set, dev, defs, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}

carom_status carom_coil_set_sample(carom_coil_set *set, carom_device *dev, const dvec *currents, int count,
                                   carom_coil_samples samples, carom_error *err) {
    TRY(carom_array_upload(dev, &set->currents, currents, (size_t)count * sizeof *currents, err));
    samples.coils = set->coils;
    samples.currents = set->currents.data;
    ON_DEVICE(dev, carom_coils_sample)(dev, &samples);
    return CAROM_OK;
}

carom_status carom_coil_set_tabulate(carom_coil_set *set, carom_device *dev, const carom_box *box, const dvec *currents,
                                     int count, double accuracy, double evaluations, carom_error *err) {
    enum { FEWEST_CELLS = 48 * 48 * 48, MOST_CELLS = 128 * 128 * 128, USES_OF_A_NODE = 16 };
    const double cells = fmin(MOST_CELLS, evaluations / USES_OF_A_NODE), side = cbrt(carom_box_volume(box) / cells);
    set->table.nodes = NULL;
    if (accuracy == 0 || box->dimensions == 2 || set->cost < 2 * TABLE_COST || cells < FEWEST_CELLS) return CAROM_OK;
    carom_coil_samples samples = {.corner = dvec_from(box->origin), .count = 1};
    for (int axis = 0; axis < 3; axis++) {
        const double across = fmin(2048, ceil(box->size[axis] / side));
        double step[3] = {0};
        step[axis] = 1 / across;
        carom_box_from_edges(box, step, step);
        samples.steps[axis] = dvec_from(step);
        samples.corner = dvec_add_scaled(samples.corner, samples.steps[axis], -TABLE_MARGIN);
        set->table.size[axis] = samples.size[axis] = (int)across + 2 * TABLE_MARGIN + 1;
        samples.count *= (size_t)samples.size[axis];
    }
    uint64_t hash = hash_numbers(hash_numbers(set->hash, &samples.corner.x, 1), (const double[]){accuracy, side}, 2);
    for (int k = 0; k < count; k++) hash = hash_numbers(hash, &currents[k].x, 1);
    TRY(carom_array_reserve(dev, samples.count * sizeof *samples.nodes, &set->nodes, err));
    set->table.nodes = samples.nodes = set->nodes.data;
    set->table.accuracy = (real)accuracy;
    if (hash == set->table_hash) return CAROM_OK;
    set->table_hash = hash;
    TRY(carom_coil_set_sample(set, dev, currents, count, samples, err));
    ON_DEVICE(dev, carom_table_check)(dev, &set->table);
    return CAROM_OK;
}

void carom_gyrations_find(carom_device *dev, const carom_gyration_job *job) {
    ON_DEVICE(dev, carom_gyrations_find)(dev, job);
}

void carom_coil_set_destroy(carom_coil_set *set) {
    carom_array *const arrays[] = {&set->each, &set->segments, &set->currents, &set->nodes};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
