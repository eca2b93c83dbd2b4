/* neighbour/list.h: for each particle, all others whose anchors lie within cutoff + skin of its own.
 * Each pair is listed from both sides, in a repeatable order, so a force sum needs no atomics. The list holds every
 * pair within the cutoff for as long as no particle is further than half the skin from its anchor.
 * An anchor is put ahead of its particle, along the velocity. A fast particle then crosses the whole ball around its
 * anchor and not just the radius, and the list lasts over half as long again. */
#pragma once

#include "core/clock.h"
#include "core/particles.h"
#include "core/sort.h"
#include "neighbour/grid.h"

/* Rows are padded to whole words, with the particle itself. */
enum { LIST_WORD_GPU = 4, LIST_WORD_CPU = 8 };

/* What a force kernel reads. On the CPU a particle's row is contiguous. On the GPU word k of all particles is. */
typedef struct {
    int *entries;
    int *lengths;  /* of each row, without the padding */
    int capacity;  /* of each row */
    size_t stride; /* between one particle's words, in words; GPU only */
    real leash2;   /* the square of how far a particle may be from its anchor */
} carom_rows;

/* What the kernels of a rebuild read. */
typedef struct {
    carom_clock *clock;
    carom_particles particles;
    carom_particles sorted; /* shares memory with the rows, as does most of `sort` */
    carom_sort sort;
    void *scan_scratch;
    carom_grid grid;
    carom_metric metric;
    carom_rows rows;
    real reach2;
    real step_length;   /* a step moves a particle by this times its velocity */
    real most_lead;     /* in steps */
    bool keeps_anchors; /* for a list that is being restored */
} carom_rebuild;

typedef struct {
    carom_box box;
    double unit;   /* of length in kernels */
    double cutoff; /* 0 when no particles interact: the rows are then empty, and never stale */
    double skin;   /* from neighbour/skin.h, which keeps it within what the box allows */
    double dt;     /* the time step */
    double memory; /* the time for which a particle keeps its velocity, as far as the thermostat goes */
} carom_list_def;

typedef struct {
    carom_device *device;
    carom_list_def def;
    carom_rebuild rebuild;
    carom_array entries, lengths, counts, starts, scan_scratch;
} carom_list;

CAROM_BEGIN_C

/* Sets a list up, or up anew; a zeroed list is a valid start. It borrows the particles and the clock, both on the
 * device. The rows are void until the next rebuild. */
carom_status carom_list_configure(carom_list *list, carom_device *dev, const carom_list_def *def,
                                  carom_particles particles, carom_clock *clock, carom_error *err);
/* Makes room for rows of the given length, after a rebuild has overflowed. The rebuild must then be repeated. */
carom_status carom_list_grow(carom_list *list, int longest_row, carom_error *err);
/* Queues a rebuild, which reorders the particles. It does nothing unless the clock wants it. */
void carom_list_rebuild(carom_list *list);
void carom_list_destroy(carom_list *list);
/* The device memory that a list is expected to take if the particles are spread evenly. */
double carom_list_bytes(const carom_list_def *def, double particles);

/* The back ends of carom_list_rebuild. */
void carom_list_sort_cpu(carom_device *dev, const carom_rebuild *rebuild);
void carom_list_search_baseline(carom_device *dev, const carom_rebuild *rebuild);
void carom_list_search_avx2(carom_device *dev, const carom_rebuild *rebuild);
void carom_list_rebuild_gpu(carom_device *dev, const carom_rebuild *rebuild);

CAROM_END_C

CAROM_INLINE size_t rows_index_gpu(const carom_rows *rows, int i, int k) {
    return ((size_t)(k / LIST_WORD_GPU) * rows->stride + (size_t)i) * LIST_WORD_GPU + (size_t)(k % LIST_WORD_GPU);
}

CAROM_INLINE int *rows_of_cpu(const carom_rows *rows, int i) {
    return rows->entries + (size_t)i * (size_t)rows->capacity;
}
