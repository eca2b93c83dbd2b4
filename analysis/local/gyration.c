#include "analysis/local/gyration.h"

#include "analysis/local/gyration_passes.h"
#include "core/arena.h"

#include <stdlib.h>

/* The particles as a graph, whose edges are bonds, or join the unbonded of one molecule id in the order of their ids.
 */
typedef struct {
    int count;
    carom_local_particle *particles;
    size_t *starts; /* of each particle's partners */
    uint32_t *partners;
    bool *is_listed;
} graph;

typedef struct {
    uint32_t ends[2];
} edge;

typedef struct {
    int64_t molecule;
    uint32_t id;
} label;

static int by_molecule(const void *first, const void *second) {
    const label *a = first, *b = second;
    return a->molecule != b->molecule ? (a->molecule > b->molecule) - (a->molecule < b->molecule)
                                      : (a->id > b->id) - (a->id < b->id);
}

static carom_status list_edges(const graph *g, const carom_groups *bonds, carom_arena *scratch, edge **edges,
                               size_t *count, carom_error *err) {
    bool *is_bonded;
    label *labels;
    size_t labelled = 0;
    TRY_TAKE(scratch, *edges, bonds->list.count + (size_t)g->count, err);
    TRY_TAKE(scratch, is_bonded, g->count, err);
    TRY_TAKE(scratch, labels, g->count, err);
    *count = 0;
    for (size_t k = 0; k < bonds->list.count; k++) {
        const uint32_t *pair = bonds->list.items[k].member;
        is_bonded[pair[0]] = is_bonded[pair[1]] = true;
        (*edges)[(*count)++] = (edge){{pair[0], pair[1]}};
    }
    for (int id = 0; id < g->count; id++)
        if (!is_bonded[id] && g->particles[id].is_present && g->particles[id].molecule != 0)
            labels[labelled++] = (label){.molecule = g->particles[id].molecule, .id = (uint32_t)id};
    qsort(labels, labelled, sizeof *labels, by_molecule);
    for (size_t k = 1; k < labelled; k++)
        if (labels[k].molecule == labels[k - 1].molecule)
            (*edges)[(*count)++] = (edge){{labels[k - 1].id, labels[k].id}};
    return CAROM_OK;
}

static carom_status build_graph(graph *g, carom_workspace *w, const carom_groups *bonds, carom_arena *scratch,
                                carom_error *err) {
    edge *edges;
    size_t edge_count;
    g->count = w->job.count;
    TRY_TAKE(scratch, g->particles, g->count, err);
    TRY_TAKE(scratch, g->starts, g->count + 1, err);
    TRY_TAKE(scratch, g->is_listed, g->count, err);
    TRY(carom_download(w->device, g->particles, w->job.particles, (size_t)g->count * sizeof *g->particles, err));
    TRY(list_edges(g, bonds, scratch, &edges, &edge_count, err));
    TRY_TAKE(scratch, g->partners, 2 * edge_count, err);
    for (size_t k = 0; k < 2 * edge_count; k++) g->starts[edges[k / 2].ends[k % 2]]++;
    for (int id = 0; id < g->count; id++) g->starts[id + 1] += g->starts[id];
    for (size_t k = 0; k < 2 * edge_count; k++)
        g->partners[--g->starts[edges[k / 2].ends[k % 2]]] = edges[k / 2].ends[1 - k % 2];
    return CAROM_OK;
}

/* Lists a molecule from its lowest id, breadth first, and returns where its members end. */
static int list_members(const graph *g, uint32_t root, carom_molecule_member *members, int first) {
    int end = first;
    members[end++] = (carom_molecule_member){.id = root, .parent = first};
    g->is_listed[root] = true;
    for (int k = first; k < end; k++)
        for (size_t at = g->starts[members[k].id]; at < g->starts[members[k].id + 1]; at++) {
            const uint32_t partner = g->partners[at];
            if (!g->is_listed[partner]) members[end++] = (carom_molecule_member){.id = partner, .parent = k};
            g->is_listed[partner] = true;
        }
    return end;
}

/* The ends are its two particles with one bond; or, unless there are just two such, its first and its last. */
static void find_ends(const graph *g, const carom_molecule_member *members, carom_molecule *molecule) {
    int tips = 0, last = molecule->first;
    for (int k = molecule->first; k < molecule->end; k++) {
        if (members[k].id > members[last].id) last = k;
        if (g->starts[members[k].id + 1] - g->starts[members[k].id] == 1) molecule->ends[tips++ % 2] = k;
    }
    if (tips == 2) return;
    molecule->ends[0] = molecule->first;
    molecule->ends[1] = last;
}

static bool is_wanted(const graph *g, const carom_molecule_member *members, carom_molecule molecule, int type) {
    bool is_whole = true, has_type = false;
    for (int k = molecule.first; k < molecule.end; k++) {
        is_whole &= g->particles[members[k].id].is_present != 0;
        has_type |= type_is_among(type, (int)g->particles[members[k].id].pos.tag);
    }
    return molecule.end - molecule.first > 1 && is_whole && has_type;
}

static carom_status fill(carom_molecule_table *table, carom_workspace *w, const carom_topology *topology, int type,
                         carom_arena *scratch, carom_error *err) {
    graph g;
    carom_molecule *molecules;
    carom_molecule_member *members;
    TRY(build_graph(&g, w, &topology->of[BONDS], scratch, err));
    TRY_TAKE(scratch, molecules, g.count / 2 + 1, err);
    TRY_TAKE(scratch, members, g.count + 1, err);
    int listed = 0;
    table->count = 0;
    for (int id = 0; id < g.count; id++) {
        if (g.is_listed[id]) continue;
        carom_molecule molecule = {.first = listed, .end = list_members(&g, (uint32_t)id, members, listed)};
        if (!is_wanted(&g, members, molecule, type)) continue;
        find_ends(&g, members, &molecule);
        molecules[table->count++] = molecule;
        listed = molecule.end;
    }
    const size_t count = (size_t)table->count + 1, member_count = (size_t)listed + 1;
    TRY(carom_array_upload(w->device, &table->molecules, molecules, count * sizeof *molecules, err));
    TRY(carom_array_upload(w->device, &table->members, members, member_count * sizeof *members, err));
    TRY(carom_array_reserve(w->device, member_count * sizeof(dvec), &table->unfolded, err));
    TRY(carom_array_reserve(w->device, count * sizeof(double[2]), &table->extents, err));
    return carom_array_reserve(w->device, (count / MOLECULES_A_RUN + 1) * sizeof(double[2]), &table->extent_sums, err);
}

carom_status carom_molecule_table_fill(carom_molecule_table *table, carom_workspace *w, const carom_topology *topology,
                                       int type, carom_error *err) {
    carom_arena scratch = {0};
    const carom_status status = fill(table, w, topology, type, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}

carom_status carom_gyration_measure(carom_molecule_table *table, carom_workspace *w, double extents[2],
                                    carom_error *err) {
    carom_local_job *job = &w->job;
    const int runs = table->count / MOLECULES_A_RUN + 1;
    job->molecules = table->molecules.data;
    job->members = table->members.data;
    job->unfolded = table->unfolded.data;
    job->molecule_count = table->count;
    job->extents = table->extents.data;
    job->extent_sums = table->extent_sums.data;
    carom_local_run(w->device, job, PASS_gyration_measure, table->count);
    carom_local_run(w->device, job, PASS_gyration_sum, runs);
    double (*sums)[2] = calloc((size_t)runs, sizeof *sums);
    if (!sums) return carom_out_of_memory(err);
    const carom_status status = carom_download(w->device, sums, job->extent_sums, (size_t)runs * sizeof *sums, err);
    for (int k = 0; k < 2; k++) {
        double total = 0;
        for (int run = 0; run < runs; run++) total += sums[run][k];
        extents[k] = job->unit * sqrt(total / fmax(1, table->count));
    }
    free(sums);
    return status;
}

void carom_molecule_table_destroy(carom_molecule_table *table) {
    carom_array *arrays[] = {&table->molecules, &table->members, &table->unfolded, &table->extents,
                             &table->extent_sums};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
}
