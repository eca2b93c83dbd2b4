/* analysis/local/job.h: what the passes of this folder work on, and how they find a particle's neighbours. */
#pragma once

#include "core/device/sort.h"
#include "core/device/tally.h"
#include "core/particles/types.h"
#include "engine/particle_view.h"
#include "neighbour/cell_list.h"

enum { MAX_ORDER_L = 12, MAX_NEAREST = 32, LOCAL_SUMS = 32 };

/* It has no padding, as ranks add their copies word by word. */
typedef struct {
    carom_pos_type pos; /* with the type for a tag */
    double diameter, mass;
    int64_t molecule;
    int32_t is_present, is_rigid;
} carom_local_particle;

typedef struct {
    int l, type;
    int nearest; /* so many neighbours; or if 0, those within the cutoff */
    double cutoff;
} carom_order_def;

/* The harmonic of each m is (x + i y)^m times a polynomial in z, which is odd or even. */
typedef struct {
    double terms[MAX_ORDER_L + 1][MAX_ORDER_L / 2 + 1];      /* from the highest power down, in steps of two */
    double wigner[2 * MAX_ORDER_L + 1][2 * MAX_ORDER_L + 1]; /* the 3j symbols, by m1 + l and m2 + l */
} carom_order_table;

/* Of a molecule, which has them in an order in which each follows the one that it is measured from. */
typedef struct {
    uint32_t id;
    int parent; /* its place among all members */
} carom_molecule_member;

typedef struct {
    int first, end, ends[2]; /* places among the members */
} carom_molecule;

typedef struct {
    carom_particle_view view;
    int count;                       /* of ids, on all ranks */
    carom_local_particle *particles; /* by id, as is each array that does not say otherwise */
    carom_particle_load *loads;
    dmatrix to_length; /* from a difference of coordinates, in the job's unit */
    double unit;
    carom_tally rows; /* only its rows are used */
    int *largest;     /* follows them */

    int type;
    carom_cell_list grid;
    carom_sort sort;
    carom_pos_type *sites; /* these three are sorted by cell, and then by id */
    uint32_t *ids;
    double *diameters;

    carom_order_def order;
    const carom_order_table *table;
    float farthest; /* that two particles can be apart */
    double *orders; /* two each: the magnitude, and w or in two dimensions the angle */

    bool links_touching; /* or else those within a unit */
    int *parents;        /* NULL if only the degrees are wanted. In the end, the lowest id of the cluster */
    int *sizes, *degrees;
    int *size_counts; /* by size; or NULL */

    const carom_molecule *molecules;
    const carom_molecule_member *members;
    dvec *unfolded; /* by member */
    int molecule_count;
    double *extents, *extent_sums; /* two for each molecule, and for each run of them */
} carom_local_job;

/* clang-format off */
#define CAROM_LOCAL_PASSES(X) \
    X(local_gather) X(local_survey) X(local_count) X(local_enter) X(local_scatter) X(order_measure) \
    X(clusters_begin) X(clusters_link) X(clusters_size) X(clusters_tally) X(gyration_measure) X(gyration_sum)
/* clang-format on */
#define ENUMERATE(name) PASS_##name,
typedef enum { CAROM_LOCAL_PASSES(ENUMERATE) } carom_local_pass;
#undef ENUMERATE

CAROM_BEGIN_C
/* Calls the function of that name for each item. */
void carom_local_run(carom_device *dev, const carom_local_job *job, carom_local_pass pass, int count);
void carom_local_run_gpu(carom_device *dev, const carom_local_job *job, carom_local_pass pass, int count);
CAROM_END_C

/* From a to the nearest image of b. */
CAROM_INLINE dvec local_separation(const carom_local_job *job, carom_pos_type a, carom_pos_type b) {
    return dmatrix_apply(job->to_length, dvec_of((double)(coord_delta)(b.x - a.x), (double)(coord_delta)(b.y - a.y),
                                                 (double)(coord_delta)(b.z - a.z)));
}

CAROM_INLINE int local_site_count(const carom_local_job *job) { return job->sort.starts[job->grid.table_size]; }

/* A walk over the other sites within a reach of one. */
typedef struct {
    carom_pos_type centre;
    cell_list_window window;
    cell_list_run run;
    int own, row, next;
    double reach2;
    int other; /* these three are of the one that was last found */
    dvec separation;
    double distance2;
} carom_site_walk;

CAROM_INLINE void site_walk_begin(const carom_local_job *job, int site, double reach, carom_site_walk *walk) {
    walk->centre = job->sites[site];
    walk->window = cell_list_window_around(&job->grid, walk->centre, (float)reach);
    walk->run = cell_list_window_run(&job->grid, job->sort.starts, &walk->window, 0);
    walk->own = site;
    walk->row = walk->next = 0;
    walk->reach2 = reach * reach;
}

CAROM_INLINE bool site_walk_next(const carom_local_job *job, carom_site_walk *walk) {
    for (;;) {
        while (walk->next >= walk->run.count) {
            if (++walk->row >= walk->window.rows_y * walk->window.rows_z) return false;
            walk->run = cell_list_window_run(&job->grid, job->sort.starts, &walk->window, walk->row);
            walk->next = 0;
        }
        walk->other = cell_list_run_at(walk->run, walk->next++);
        const carom_pos_type other = pos_load(job->sites + walk->other);
        walk->separation = local_separation(job, walk->centre, other);
        walk->distance2 = dvec_dot(walk->separation, walk->separation);
        if (walk->other != walk->own && other.tag == walk->run.row && walk->distance2 < walk->reach2) return true;
    }
}
