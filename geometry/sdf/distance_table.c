#include "geometry/sdf/distance_table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_STEP = SAMPLE_PARTS / SAMPLES_A_CELL };

/* Around a shape lie its band of distances, and bricks that are near it, and then some that are not. */
static const double MARGIN = 11;

double carom_distances_plan(const carom_distances_def *def, carom_distances *t) {
    const double brick = def->spacing * BRICK_SAMPLES / SAMPLES_A_CELL;
    carom_shape filled = def->rotor.shape;
    filled.is_hollow = false;
    double low[3], high[3], count = 1;
    carom_shape_bounds(&filled, low, high);
    *t = (carom_distances){.size = {1, 1, 1}};
    for (int k = 0; k < def->box.dimensions; k++) {
        const double offset = dvec_along(dvec_sub(def->rotor.shift, def->rotor.pivot), k);
        double from = low[k] + offset - MARGIN * def->spacing, to = high[k] + offset + MARGIN * def->spacing;
        if (def->box.periodic[k] && (from < def->low[k] || to > def->high[k])) from = -(to = HUGE_VAL);
        from = floor(fmax(from, def->low[k] - def->spacing) / brick);
        to = fmax(from + 1, ceil(fmin(to, def->high[k] + def->spacing) / brick));
        count *= (to - from) * BRICK_SAMPLES;
        t->low[k] = (int)fmax(-1e8, fmin(1e8, from)) * BRICK_SAMPLES;
        t->size[k] = (int)fmin(1e8, to - from) * BRICK_SAMPLES;
    }
    return count;
}

static void sample_point(const carom_distances_def *def, const carom_distances *t, const int at[3], double point[3]) {
    for (int k = 0; k < 3; k++)
        point[k] = k < def->box.dimensions
                       ? dvec_along(def->rotor.pivot, k) + (t->low[k] + at[k]) * def->spacing / SAMPLES_A_CELL
                       : 0;
}

/* The side can change only where the surface is within a step. A mesh's primitives do not tell it. */
static void sample_row(const carom_distances_def *def, const carom_distances *t, const carom_walls *walls,
                       const carom_box *box, int y, int z, int8_t *row) {
    double clearance = 0;
    bool is_inside = false;
    for (int x = 0; x < t->size[0]; x++) {
        double point[3], unshifted[3];
        sample_point(def, t, (const int[]){x, y, z}, point);
        dvec_store(dvec_sub(dvec_from(point), def->rotor.shift), unshifted);
        if (clearance <= 1.01 * SAMPLE_STEP) is_inside = carom_shape_contains(&def->rotor.shape, box, unshifted);
        clearance =
            fmin(FAR_SAMPLE, fabs(carom_walls_clearance(walls, box, point, NULL)) / def->spacing * SAMPLE_PARTS);
        row[x] = (int8_t)round(is_inside ? -clearance : clearance);
    }
}

static carom_status sample_shape(const carom_distances_def *def, const carom_distances *t, int threads, int8_t *samples,
                                 carom_error *err) {
    carom_box box = def->box;
    double first[3];
    sample_point(def, t, (const int[3]){0}, first);
    for (int k = 0; k < box.dimensions; k++) {
        if (box.periodic[k]) continue;
        box.origin[k] = first[k];
        box.size[k] = t->size[k] * def->spacing / SAMPLES_A_CELL;
    }
    const carom_wall wall = {.name = "", .shape = def->rotor.shape, .shift = def->rotor.shift};
    carom_device host = {.threads = threads};
    carom_wall_table table = {0};
    const carom_status status = carom_wall_table_fill(&table, &host, (carom_wall_set){.each = &wall, .count = 1}, &box,
                                                      (double)FAR_DISTANCE * def->spacing, err);
    const int rows = status == CAROM_OK ? t->size[1] * t->size[2] : 0;
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads)
    for (int row = 0; row < rows; row++)
        sample_row(def, t, &table.walls, &box, row % t->size[1], row / t->size[1],
                   samples + (size_t)row * (size_t)t->size[0]);
    carom_wall_table_destroy(&table);
    return status;
}

static size_t index_of(const int size[3], const int at[3]) {
    return ((size_t)at[2] * (size_t)size[1] + (size_t)at[1]) * (size_t)size[0] + (size_t)at[0];
}

/* Of 27 offsets. Returns false if the neighbour lies outside. */
static bool find_neighbour(const int size[3], size_t index, int offset, size_t *neighbour) {
    assert(size[0] > 0 && size[1] > 0);
    const size_t row = index / (size_t)size[0];
    const int at[3] = {(int)(index % (size_t)size[0]) + offset % 3 - 1,
                       (int)(row % (size_t)size[1]) + offset / 3 % 3 - 1,
                       (int)(row / (size_t)size[1]) + offset / 9 - 1};
    for (int k = 0; k < 3; k++)
        if (at[k] < 0 || at[k] >= size[k]) return false;
    *neighbour = index_of(size, at);
    return true;
}

/* Polygons and images are cut into pieces, whose seams are no surface. So a depth gives way to the chamfer distance
 * from the samples outside, where that is greater by more than its own error. */
static void bury_seams(const carom_distances *t, int8_t *samples, int8_t *depths) {
    static const int STEPS[] = {0, SAMPLE_STEP, SAMPLE_STEP * 1414 / 1000, SAMPLE_STEP * 1732 / 1000};
    const size_t count = distances_samples(t);
    for (size_t k = 0; k < count; k++) depths[k] = (int8_t)(samples[k] > 0 ? -samples[k] : FAR_SAMPLE);
    for (size_t n = 0; n < 2 * count; n++) {
        const size_t k = n < count ? n : 2 * count - 1 - n;
        for (int offset = 0; offset < 27 && samples[k] <= 0 && samples[k] > -FAR_SAMPLE; offset++) {
            const int step = STEPS[(offset % 3 != 1) + (offset / 3 % 3 != 1) + (offset / 9 != 1)];
            size_t other;
            if (find_neighbour(t->size, k, offset, &other) && depths[other] + step < depths[k])
                depths[k] = (int8_t)(depths[other] + step);
        }
    }
    for (size_t k = 0; k < count; k++)
        if (samples[k] <= 0 && 6 * depths[k] > 24 - 7 * samples[k]) samples[k] = (int8_t)-depths[k];
}

static void take_least_along(const int size[3], int axis, int reach, int threads, const int8_t *from, int8_t *to) {
    const size_t stride = index_of(size, (const int[]){axis == 0, axis == 1, axis == 2});
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int row = 0; row < size[1] * size[2]; row++) {
        const size_t start = (size_t)row * (size_t)size[0];
        const int place = axis == 1 ? row % size[1] : row / size[1];
        memcpy(to + start, from + start, (size_t)size[0]);
        for (int offset = -reach; offset <= reach; offset++) {
            if (axis > 0 && (place + offset < 0 || place + offset >= size[axis])) continue;
            const int8_t *other = from + start + offset * (ptrdiff_t)stride;
            const int first = axis == 0 && offset < 0 ? -offset : 0,
                      end = size[0] - (axis == 0 && offset > 0 ? offset : 0);
            for (int x = first; x < end; x++)
                to[start + (size_t)x] = (int8_t)(other[x] < to[start + (size_t)x] ? other[x] : to[start + (size_t)x]);
        }
    }
}

/* The surface moves out by as much as the deepest sample near it lacks of half a cell. */
static void thicken(const carom_distances *t, int threads, int8_t *samples, int8_t *spare[2]) {
    enum { REACH = 5, HALF_CELL = SAMPLE_PARTS / 2 };
    take_least_along(t->size, 0, REACH, threads, samples, spare[0]);
    take_least_along(t->size, 1, REACH, threads, spare[0], spare[1]);
    take_least_along(t->size, 2, REACH, threads, spare[1], spare[0]);
    for (size_t k = 0; k < distances_samples(t); k++) {
        const int lack = HALF_CELL + spare[0][k];
        if (lack > 0 && samples[k] < FAR_SAMPLE)
            samples[k] = (int8_t)(samples[k] - (lack < HALF_CELL ? lack : HALF_CELL));
    }
}

static void survey_surface(const carom_distances_def *def, carom_distance_table *table, uint8_t *holds,
                           uint8_t *is_near) {
    const carom_distances *t = &table->table;
    const int bricks[3] = {t->size[0] / BRICK_SAMPLES, t->size[1] / BRICK_SAMPLES,
                           (t->size[2] + BRICK_SAMPLES - 1) / BRICK_SAMPLES};
    const int8_t *sample = t->samples;
    const size_t count = distances_bricks(t);
    memset(holds, 0, count);
    for (int z = 0; z < t->size[2]; z++)
        for (int y = 0; y < t->size[1]; y++)
            for (int x = 0; x < t->size[0]; x++, sample++) {
                if (abs(*sample) == FAR_SAMPLE) continue;
                holds[index_of(bricks, (const int[]){x / BRICK_SAMPLES, y / BRICK_SAMPLES, z / BRICK_SAMPLES})] = 1;
                const double arm[3] = {t->low[0] + x, t->low[1] + y, t->low[2] + z};
                for (int k = 0; k < 3 && *sample <= 0; k++)
                    table->radii[k] = fmax(table->radii[k],
                                           hypot(arm[(k + 1) % 3], arm[(k + 2) % 3]) * def->spacing / SAMPLES_A_CELL);
            }
    for (size_t k = 0, other; k < count; k++)
        for (int offset = 0; offset < 27 && holds[k]; offset++)
            if (find_neighbour(bricks, k, offset, &other)) is_near[other] = 1;
}

carom_status carom_distance_table_create(const carom_distances_def *def, int threads, carom_distance_table *table,
                                         carom_error *err) {
    *table = (carom_distance_table){0};
    carom_distances *t = &table->table;
    carom_distances_plan(def, t);
    assert(distances_samples(t) > 0 && distances_bricks(t) > 0);
    int8_t *samples = malloc(distances_samples(t)),
           *spare[2] = {malloc(distances_samples(t)), malloc(distances_samples(t))};
    uint8_t *is_near = calloc(distances_bricks(t), 1);
    t->samples = samples;
    t->is_near = is_near;
    const bool has_memory = samples && is_near && spare[0] && spare[1];
    const carom_status status = has_memory ? sample_shape(def, t, threads, samples, err) : carom_out_of_memory(err);
    if (has_memory && status == CAROM_OK) {
        bury_seams(t, samples, spare[0]);
        thicken(t, threads, samples, spare);
        survey_surface(def, table, (uint8_t *)spare[0], is_near);
    }
    free(spare[0]);
    free(spare[1]);
    return status;
}

void carom_distance_table_destroy(carom_distance_table *table) {
    free((void *)table->table.samples);
    free((void *)table->table.is_near);
    *table = (carom_distance_table){0};
}
