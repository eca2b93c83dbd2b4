/* neighbour/verlet_list.h: for each particle, all others whose reference positions lie within cutoff + skin of its own.
 * Each pair is listed from both sides, in a repeatable order, so a force sum needs no atomics. The list holds every
 * pair within the cutoff for as long as no particle is further than half the skin from its reference position.
 * A reference position is put ahead of its particle, along the velocity. A fast particle then crosses the whole ball
 * around its reference position and not just the radius, and the list lasts over half as long again. The springs of
 * contacts lie beside the entries. They wait out a rebuild in the saved contact history, by their partners' ids. */
#pragma once

#include "core/device/sort.h"
#include "core/dynarray.h"
#include "core/particles/bodies.h"
#include "core/particles/topology.h"
#include "core/particles/turnover.h"
#include "neighbour/cell_list.h"
#include "neighbour/rows.h"
#include "neighbour/size_classes.h"

/* The pairs that some potential leaves out, on the device. */
typedef struct {
    const uint32_t *starts; /* by id, into `partners`; NULL if there are none */
    const int *partners;    /* ids, with their marks */
    int removed, marked;    /* a pair with one of the first marks is not listed; the second are put on its entry */
    carom_bodies bodies;    /* no pair within one is listed */
} carom_exclusions;

/* Some particles that each must have on its own rank, if only as ghosts: the first words of each of its links. */
typedef struct {
    const uint32_t *starts, *words; /* the first by id; NULL if there are none */
    int stride, partners;
    uint32_t id_mask;
} carom_partners;

enum { LINK_KINDS = GROUP_KINDS + 1 };

typedef struct {
    carom_box box;
    double unit; /* of length in kernels */
    /* Unless 0, the box is sheared by the clock's strain, and its tilt of x along y stays within this. */
    double steepest_tilt;
    /* With no cutoff above 0 no particles interact: the rows are then empty, and never stale. */
    carom_levels levels;
    double slack;  /* a factor on the cutoffs, for a box that may shrink */
    double skin;   /* from neighbour/skin.h, which keeps it within what the box allows */
    double dt;     /* the time step */
    double memory; /* the time for which a particle keeps its velocity, as far as the thermostat goes */
    int springs_each;
    bool shares_table; /* all levels' rows have one capacity, and those of level 0 reach every particle's */
    carom_exclusions exclusions;
    int *places; /* NULL, or room on the device for each id's index, which rebuilds keep up to date */
    /* Among ranks (see neighbour/ghosts.h), the levels' populations are those of all. The list then goes stale even
     * with no cutoff, so that particles migrate, and they are sorted by id. */
    int ranks;     /* 0 for one alone */
    double leeway; /* the widest skin that the ranks allow */
    carom_partners linked[LINK_KINDS];
} carom_nlist_def;

typedef struct {
    carom_cell_list grid;
    int first_cell;
    carom_rows rows;
    real reach[MAX_LEVELS]; /* to the particles of each level */
} carom_level;

/* What the kernels of a rebuild read. */
typedef struct {
    carom_clock *clock;
    carom_particles particles;
    carom_particles sorted; /* shares memory with the rows, as does most of `sort` */
    carom_sort sort;
    void *scan_scratch;
    int cells, levels;
    carom_level level[MAX_LEVELS];
    carom_size_classes grading;
    carom_metric metric;
    bool is_sheared;
    real step_length;         /* a step moves a particle by this times its velocity */
    real max_lead;            /* in steps */
    bool keeps_ref_positions; /* for a list that is being restored */
    /* By diameter, a pair is listed within the first, or within the second times its diameters plus the third. */
    real common_reach, reach_per_diameter, skin;
    carom_exclusions exclusions;
    int *places;
    carom_spring *saved_history;
    const int *ghost_starts; /* as sort.starts, for the ghosts; NULL for a rank alone */
    const uint8_t *rim;
    /* While the ghosts are sorted: the index of the first, and room for where each goes among them. */
    int first_place, *destinations;
} carom_rebuild;

/* What the search among the particles of one level reads. */
typedef struct {
    carom_clock *clock;
    const carom_pos_type *ref_pos;
    const int *starts;
    carom_cell_list grid;
    carom_metric metric;
    carom_rows rows;
    real reach2;
    bool is_sheared;
    int level;
    /* The CPU's search takes in the ghosts of its level too. */
    const int *ghost_starts;
    const uint8_t *rim;
    int first_ghost;
} carom_search;

typedef struct {
    carom_device *device;
    carom_nlist_def def;
    carom_rebuild rebuild;
    size_t saved_contacts; /* the contacts that the saved contact history has places for, as it was last filled */
    carom_array entries, lengths, counts, starts, scan_scratch, springs, saved_history;
} carom_nlist;

/* The springs of a contact as one of its particles has them, on the host. */
typedef struct {
    coord id, partner;
    real springs[2][3];
} carom_kept_contact;

typedef DYNARRAY(carom_kept_contact) carom_kept_contacts;

CAROM_BEGIN_C

/* Sets a list up, or up anew; a zeroed list is a valid start. It borrows the particles and the clock, both on the
 * device. The rows are void until the next rebuild, which takes its springs from the saved contact history. */
carom_status carom_nlist_configure(carom_nlist *list, carom_device *dev, const carom_nlist_def *def,
                                   carom_particles particles, carom_clock *clock, carom_error *err);
/* Makes room for rows of the given lengths, after a rebuild has overflowed. The rebuild must then be repeated. */
carom_status carom_nlist_grow(carom_nlist *list, const int longest_row[MAX_LEVELS], carom_error *err);
/* Queues a rebuild, which reorders the particles. It does nothing unless the clock wants it. */
void carom_nlist_rebuild(carom_nlist *list);
/* Its two halves. */
void carom_nlist_sort(carom_device *dev, const carom_rebuild *rebuild);
void carom_nlist_search(carom_nlist *list);
/* For particles that have migrated, with so many of each level unless that is NULL. It voids the rows. */
carom_status carom_nlist_refit(carom_nlist *list, carom_particles particles, const int *counts, carom_error *err);
/* The furthest apart that two listed reference positions can be. */
double carom_nlist_reach(const carom_nlist_def *def);
void carom_nlist_destroy(carom_nlist *list);
/* The device memory that a list is expected to take if the particles are spread evenly. */
double carom_nlist_bytes(const carom_nlist_def *def);

/* Queues a copy of the springs from valid rows to the saved contact history. */
void carom_nlist_save_history(carom_nlist *list);
/* Has the saved history follow a change to the particles: `p` are the new ones. The rows are then void. */
void carom_nlist_renumber_history(carom_nlist *list, carom_particles p, const carom_removed *removed);
/* Keeps what it holds. */
carom_status carom_nlist_widen_history(carom_nlist *list, size_t contacts, carom_error *err);
/* Appends what the saved history holds, in the order of the particles. */
carom_status carom_nlist_read_contacts(carom_nlist *list, carom_kept_contacts *kept, carom_error *err);
/* Fills the saved contact history of a list that has just been configured, from contacts in that order. */
carom_status carom_nlist_write_contacts(carom_nlist *list, const carom_kept_contacts *kept, carom_error *err);

/* The back ends of carom_nlist_rebuild and carom_nlist_save_history. */
void carom_nlist_save_history_cpu(carom_device *dev, const carom_rebuild *rebuild);
void carom_nlist_sort_cpu(carom_device *dev, const carom_rebuild *rebuild);
void carom_nlist_search_baseline(carom_device *dev, const carom_search *search);
void carom_nlist_search_avx2(carom_device *dev, const carom_search *search);
void carom_nlist_complete_cpu(carom_device *dev, const carom_rebuild *rebuild);
void carom_nlist_save_history_gpu(carom_device *dev, const carom_rebuild *rebuild, bool is_of_rebuild);
void carom_nlist_renumber_history_gpu(carom_device *dev, const carom_rebuild *rebuild, int each,
                                      const carom_removed *removed);
void carom_nlist_sort_gpu(carom_device *dev, const carom_rebuild *rebuild);
void carom_nlist_search_gpu(carom_device *dev, const carom_rebuild *rebuild);

CAROM_END_C

static inline double list_cutoff(const carom_nlist_def *def) {
    return def->slack * carom_levels_longest_cutoff(&def->levels);
}

/* As narrow as it may become. */
static inline carom_box list_narrowest_box(const carom_nlist_def *def) {
    carom_box box = def->box;
    if (def->steepest_tilt > 0) box.tilt[0] = def->steepest_tilt;
    return box;
}

/* As the box is while the list is built. */
CAROM_INLINE carom_metric rebuild_metric(const carom_rebuild *r) {
    carom_metric metric = r->metric;
    if (!r->is_sheared) return metric;
    metric.to_length = matrix_sheared(metric.to_length, (real)r->clock->strain);
    metric.to_coord = inverse_sheared(metric.to_coord, (real)r->clock->strain);
    return metric;
}

CAROM_INLINE carom_matrix search_to_length(const carom_search *r) {
    return r->is_sheared ? matrix_sheared(r->metric.to_length, (real)r->clock->strain) : r->metric.to_length;
}

static inline bool list_goes_stale(const carom_nlist_def *def) { return list_cutoff(def) > 0 || def->ranks > 0; }

static inline carom_search search_of_level(const carom_rebuild *r, int level) {
    const carom_level *own = &r->level[level];
    const carom_search search = {.clock = r->clock,
                                 .ref_pos = r->particles.ref_pos,
                                 .starts = r->sort.starts + own->first_cell,
                                 .grid = own->grid,
                                 .metric = r->metric,
                                 .rows = own->rows,
                                 .reach2 = own->reach[level] * own->reach[level],
                                 .is_sheared = r->is_sheared,
                                 .level = level,
                                 .ghost_starts = r->rim ? r->ghost_starts + own->first_cell : NULL,
                                 .rim = r->rim,
                                 .first_ghost = r->particles.count};
    return search;
}

/* Whether the searches leave anything for neighbour/finish_rows.h to do. */
static inline bool rebuild_needs_completing(const carom_rebuild *r) {
    return r->levels > 1 || r->grading.by_diameter || r->exclusions.starts || r->exclusions.bodies.count > 0 ||
           r->saved_history;
}
