#include "core/particles/frame.h"

#include "core/device/archive.h"
#include "core/hash.h"
#include "core/mpi/redistribute.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As statements, for the arrays of a frame `f`. */
#define EACH_ARRAY(DO) CAROM_FRAME_ARRAYS(DO) FOR_ATTRIBUTES(k, f->attributes) DO(attribute[k], double, 1, true)

size_t carom_frame_bytes_per_particle(void) {
    const carom_frame *f = &(carom_frame){0};
    size_t bytes = 0;
#define ADD(name, type, elements, is_used) bytes += (is_used) * sizeof(type) * (elements);
    CAROM_FRAME_ARRAYS(ADD)
#undef ADD
    return bytes;
}

/* A fresh block from calloc costs nothing until it is written, which the threads then do side by side. */
static bool grow(void **array, size_t kept_bytes, size_t bytes) {
    void *grown = calloc(bytes, 1);
    if (!grown) return false;
    if (*array) memcpy(grown, *array, kept_bytes);
    free(*array);
    *array = grown;
    return true;
}

carom_status carom_frame_reserve(carom_frame *f, size_t capacity, carom_error *err) {
    if (capacity <= f->capacity) return CAROM_OK;
#define GROW(name, type, elements, ...)                                                                       \
    if (!grow((void **)&f->name, f->count * (elements) * sizeof(type), capacity * (elements) * sizeof(type))) \
        return carom_out_of_memory(err);
    EACH_ARRAY(GROW)
#undef GROW
    f->capacity = capacity;
    return CAROM_OK;
}

static void fill_defaults(carom_frame *f, int k, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) f->attribute[k][i] = carom_attributes[k].fallback;
}

carom_status carom_frame_set_attributes(carom_frame *f, unsigned attributes, carom_error *err) {
    FOR_ATTRIBUTES(k, f->attributes ^ attributes) {
        const bool is_added = attributes >> k & 1;
        free(f->attribute[k]);
        f->attribute[k] = is_added ? calloc(f->capacity + 1, sizeof(double)) : NULL;
        if (is_added && !f->attribute[k]) return carom_out_of_memory(err);
        if (is_added) fill_defaults(f, k, 0, f->count);
        f->attributes ^= 1U << k;
    }
    return CAROM_OK;
}

carom_status carom_frame_resize(carom_frame *f, size_t count, carom_error *err) {
    const size_t grown = f->capacity * 3 / 2;
    if (count > f->capacity) TRY(carom_frame_reserve(f, count > grown ? count : grown, err));
    if (count < f->count) {
#define CLEAR(name, type, elements, ...) \
    memset(f->name + count * (elements), 0, (f->count - count) * (elements) * sizeof(type));
        CAROM_FRAME_ARRAYS(CLEAR)
#undef CLEAR
    }
    FOR_ATTRIBUTES(k, f->attributes) fill_defaults(f, k, f->count, count);
    f->count = count;
    return CAROM_OK;
}

static inline void copy_run(carom_frame *f, size_t i, const carom_frame *from, size_t j, size_t count) {
    f->has_spins |= from->has_spins;
#define COPY(name, type, elements, is_used) \
    if ((is_used) && from->name)            \
        memmove(f->name + i * (elements), from->name + j * (elements), count * (elements) * sizeof(type));
    EACH_ARRAY(COPY)
#undef COPY
}

void carom_frame_copy_particle(carom_frame *to, size_t i, const carom_frame *from, size_t j) {
    copy_run(to, i, from, j, 1);
}

carom_status carom_frame_append(carom_frame *to, const carom_frame *from, size_t j, carom_error *err) {
    TRY(carom_frame_set_attributes(to, to->attributes | from->attributes, err));
    TRY(carom_frame_resize(to, to->count + 1, err));
    carom_frame_copy_particle(to, to->count - 1, from, j);
    return CAROM_OK;
}

carom_status carom_frame_copy(carom_frame *to, const carom_frame *from, carom_error *err) {
    TRY(carom_frame_set_attributes(to, from->attributes, err));
    TRY(carom_frame_resize(to, from->count, err));
    to->box = from->box;
    to->has_serials = from->has_serials;
    if (from->count > 0) copy_run(to, 0, from, 0, from->count);
    to->has_spins = from->has_spins;
    return CAROM_OK;
}

void carom_frame_number(carom_frame *frame, size_t last) {
    frame->has_serials = true;
    for (size_t i = 0; i < frame->count; i++) frame->serial[i] = (uint32_t)(last + frame->before + i + 1);
}

carom_status carom_frame_drop_massless(carom_frame *frame, carom_error *err) {
    size_t kept = 0;
    for (size_t i = 0; i < frame->count; i++) {
        if (frame->mass[i] == 0) continue;
        if (kept < i) carom_frame_copy_particle(frame, kept, frame, i);
        kept++;
    }
    return carom_frame_resize(frame, kept, err);
}

double carom_frame_largest_diameter(const carom_frame *frame, size_t first, size_t end) {
    double largest = 0;
    for (size_t i = first; i < end; i++)
        if (frame->diameter[i] > largest) largest = frame->diameter[i];
    return largest;
}

carom_status carom_frame_make_slice(carom_frame *frame, carom_ranks *ranks, carom_error *err) {
    frame->ranks = ranks;
    return carom_exscan(ranks, frame->count, &frame->before, &frame->after, err);
}

static carom_status spread_into(carom_frame *f, const carom_frame *frame, carom_ranks *ranks, carom_arena *scratch,
                                carom_error *err) {
    uint32_t *ids;
    carom_redistribution redistribution;
    TRY_TAKE(scratch, ids, frame->count, err);
    for (size_t i = 0; i < frame->count; i++) ids[i] = (uint32_t)(frame->before + i);
    /* A rank has them all, or has no particles and none. */
    int64_t attributes = frame->attributes;
    TRY(carom_allreduce_max_int(ranks, &attributes, 1, err));
    TRY(carom_allreduce_any(ranks, &f->has_spins, err));
    f->attributes = (unsigned)attributes;
    TRY(carom_frame_resize(f, ranks_share(ranks, frame_total(frame)), err));
    TRY(carom_redistribution_create(&redistribution, ranks, ids, frame->count, f->count, scratch, err));
#define COLLECT(name, type, elements, is_used) \
    if (is_used)                               \
        TRY(carom_redistribution_collect(&redistribution, (elements) * sizeof(type), frame->name, f->name, err));
    EACH_ARRAY(COLLECT)
#undef COLLECT
    return carom_frame_make_slice(f, ranks, err);
}

carom_status carom_frame_scatter(carom_frame *frame, carom_ranks *ranks, carom_error *err) {
    if (!ranks) return CAROM_OK;
    TRY(carom_frame_make_slice(frame, ranks, err));
    carom_frame even = {.box = frame->box, .has_spins = frame->has_spins};
    carom_arena scratch = {0};
    const carom_status status = spread_into(&even, frame, ranks, &scratch, err);
    carom_arena_destroy(&scratch);
    carom_frame_destroy(frame);
    *frame = even;
    return status;
}

carom_status carom_frame_allgather(carom_frame *f, carom_ranks *ranks, carom_error *err) {
    if (!ranks) return CAROM_OK;
    TRY(carom_frame_make_slice(f, ranks, err));
#define JOIN(name, type, elements, ...) \
    TRY(carom_allgatherv(ranks, (void **)&f->name, &(size_t){f->count * (elements) * sizeof(type)}, err));
    EACH_ARRAY(JOIN)
#undef JOIN
    f->count = f->capacity = frame_total(f);
    f->before = f->after = 0;
    f->ranks = NULL;
    return carom_allreduce_any(ranks, &f->has_spins, err);
}

static void archive_slice(carom_archive *a, carom_ranks *ranks, const char *name, carom_item_type type, void *values,
                          size_t count) {
    if (ranks)
        carom_archive_on_device(a, name, type, &(carom_device){.ranks = ranks}, values, count * carom_item_bytes(type));
    else
        carom_archive_values(a, name, type, values, count);
}

#define NAMED(item) (snprintf(name, sizeof name, "%s.%s", prefix, item), name)

unsigned carom_frame_stored_attributes(carom_archive *a, const char *prefix) {
    char name[64];
    unsigned attributes = 0;
    for (int k = 0; k < ATTRIBUTES; k++)
        if (carom_archive_holds(a, NAMED(carom_attributes[k].stored), false)) attributes |= 1U << k;
    return attributes;
}

void carom_frame_archive(carom_archive *a, const char *prefix, carom_frame *f) {
    char name[64];
    carom_box *box = &f->box;
    ARCHIVE(a, NAMED("box.dimensions"), box->dimensions);
    ARCHIVE_SOME(a, NAMED("box.size"), box->size, 3);
    ARCHIVE_SOME(a, NAMED("box.origin"), box->origin, 3);
    ARCHIVE_SOME(a, NAMED("box.tilt"), box->tilt, 3);
    ARCHIVE_SOME(a, NAMED("box.periodic"), box->periodic, 3);
    carom_error err;
    if (a->is_loading && carom_archive_expect(a, box->dimensions == 2 || box->dimensions == 3, NAMED("box"))) {
        carom_archive_keep_error(a, carom_frame_set_attributes(f, carom_frame_stored_attributes(a, prefix), &err),
                                 &err);
        carom_archive_keep_error(a, carom_frame_resize(f, a->length_of(a, NAMED("type")), &err), &err);
    }
    f->has_spins = carom_archive_holds(a, NAMED("spin"), f->has_spins);
    f->has_serials = carom_archive_holds(a, NAMED("serial"), f->has_serials);
#define ITEM(array, type, elements, is_used) \
    if (is_used) archive_slice(a, f->ranks, NAMED(#array), ITEM_TYPE_OF(*f->array), f->array, f->count *(elements));
    CAROM_FRAME_ARRAYS(ITEM)
#undef ITEM
    FOR_ATTRIBUTES(k, f->attributes)
    archive_slice(a, f->ranks, NAMED(carom_attributes[k].stored), ITEM_DOUBLE, f->attribute[k], f->count);
}

void carom_frame_destroy(carom_frame *f) {
#define FREE(name, ...) free(f->name);
    EACH_ARRAY(FREE)
#undef FREE
    *f = (carom_frame){0};
}

static uint64_t hash_array(uint64_t row, const void *values, size_t first, size_t count, size_t size) {
    uint64_t sum = 0;
    for (size_t k = 0; k < count; k++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)values + k * size, size);
        sum += hash_entry(row, first + k, bits);
    }
    return sum;
}

uint64_t carom_frame_hash(const carom_frame *f) {
    enum { FIRST_ATTRIBUTE_ROW = 64 };
    uint64_t sum = 0, row = 0;
#define HASH(name, type, elements, is_used) \
    if (is_used) sum += hash_array(++row, f->name, f->before * (elements), f->count * (elements), sizeof(type));
    CAROM_STATE_FRAME_ARRAYS(HASH)
#undef HASH
    FOR_ATTRIBUTES(k, f->attributes)
    sum += hash_array(FIRST_ATTRIBUTE_ROW + (uint64_t)k, f->attribute[k], f->before, f->count, sizeof(double));
    return sum;
}

void carom_frame_add_flow(carom_frame *frame, double shear_rate) {
    for (size_t i = 0; i < frame->count && shear_rate != 0; i++)
        frame->velocity[3 * i] += shear_rate * (frame->position[3 * i + 1] - frame->box.origin[1]);
}
