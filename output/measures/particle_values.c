#include "output/measures/particle_values.h"

#include "output/measures/series.h"

enum { OF_LOADS = 1 << WITH_force | 1 << WITH_energy | 1 << WITH_stress };

#define NAME(name) #name,
static const char *const NAMES[] = {CAROM_PARTICLE_VALUES(NAME) NULL};

carom_status carom_particle_values_read(const carom_node *list, unsigned *wanted, carom_error *err) {
    *wanted = 0;
    for (int k = 0; k < list->count; k++) {
        int which;
        TRY(carom_read_choice(list->items[k], "with", NAMES, &which, err));
        if (*wanted >> which & 1)
            return node_fail(err, list->items[k], "'%s' is named twice; remove one", NAMES[which]);
        *wanted |= 1U << which;
    }
    return CAROM_OK;
}

carom_status carom_particle_values_check(const carom_model *model, const carom_output *output, unsigned wanted,
                                         carom_error *err) {
    const carom_node *list = carom_node_get(output->node, "with");
    bool may_overlap = false;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        if (!output_covers(output, stage)) continue;
        may_overlap |= !stage->has_hard_cores;
        if (stage->has_hard_cores && wanted & OF_LOADS)
            return node_fail(err, list,
                             "the hard particles of the stage '%s' have no %s at any one moment; remove it, or narrow "
                             "the trajectory with `stage`",
                             stage->name, NAMES[lowest_bit(wanted)]);
    }
    const bool links = wanted >> WITH_cluster & 1 || wanted >> WITH_coordination & 1;
    if (!links || may_overlap || carom_model_cluster_links(model).cutoff > 0) return CAROM_OK;
    return node_fail(
        err, list,
        "hard particles never overlap, so none would have a neighbour; add a `clusters` output with a `cutoff`");
}

/* A frame in the making. Values come by id, and a frame leaves out the absorbed. */
typedef struct {
    carom_workspace *workspace;
    const uint32_t *ids;
    carom_particle_values *values;
    carom_arena scratch;
} collector;

static carom_status add_column(collector *c, carom_measured_column column, const double *by_id, size_t stride,
                               carom_error *err) {
    carom_particle_values *values = c->values;
    const size_t width = (size_t)column.width;
    double *own;
    TRY_TAKE(&values->arena, own, values->particles * width, err);
    for (size_t i = 0; i < values->particles; i++)
        memcpy(own + i * width, by_id + c->ids[i] * stride, width * sizeof *own);
    column.values = own;
    values->columns[values->count++] = column;
    return CAROM_OK;
}

static carom_measured_column plain(const char *name, bool is_whole) {
    return (carom_measured_column){.name = name, .in_dump = name, .width = 1, .is_whole = is_whole};
}

static carom_status fetch(collector *c, const void *on_device, size_t bytes_each, void **by_id, carom_error *err) {
    const size_t count = (size_t)c->workspace->job.count;
    *by_id = carom_arena_take(&c->scratch, count, bytes_each);
    return *by_id ? carom_download(c->workspace->device, *by_id, on_device, count * bytes_each, err)
                  : carom_out_of_memory(err);
}

static carom_status add_loads(collector *c, unsigned wanted, carom_error *err) {
    static const struct {
        carom_measured_column column;
        size_t first; /* among a load's numbers */
    } LOADS[] = {[WITH_force] = {{.name = "force", .in_dump = "fx fy fz", .width = 3},
                                 offsetof(carom_particle_load, force) / sizeof(double)},
                 [WITH_energy] = {{.name = "energy", .in_dump = "energy", .width = 1},
                                  offsetof(carom_particle_load, energy) / sizeof(double)},
                 [WITH_stress] = {{.name = "stress",
                                   .in_dump = "c_stress[1] c_stress[2] c_stress[3] c_stress[4] c_stress[5] c_stress[6]",
                                   .width = 6},
                                  offsetof(carom_particle_load, stress) / sizeof(double)}};
    const carom_local_job *job = &c->workspace->job;
    if (!job->view.loads)
        return carom_fail(err, CAROM_RUN_FAILED,
                          "this stage's engine gives no particle's force, energy or stress; remove them from the "
                          "trajectory's `with`");
    void *loads;
    TRY(fetch(c, job->loads, sizeof *job->loads, &loads, err));
    for (size_t k = 0; k < COUNT_OF(LOADS); k++)
        if (wanted >> k & 1)
            TRY(add_column(c, LOADS[k].column, (const double *)loads + LOADS[k].first,
                           sizeof *job->loads / sizeof(double), err));
    return CAROM_OK;
}

static carom_status add_order(collector *c, carom_order_def def, carom_error *err) {
    void *orders;
    TRY(carom_order_measure(c->workspace, &def, &(carom_order_means){0}, err));
    TRY(fetch(c, c->workspace->job.orders, sizeof(double[2]), &orders, err));
    TRY(add_column(c, plain("order", false), orders, 2, err));
    return add_column(c, plain(c->workspace->box.dimensions == 2 ? "order_angle" : "order_w", false),
                      (const double *)orders + 1, 2, err);
}

static carom_status add_clusters(collector *c, carom_link_def def, carom_error *err) {
    double *numbers, *sizes;
    TRY_TAKE(&c->scratch, numbers, c->workspace->job.count, err);
    TRY_TAKE(&c->scratch, sizes, c->workspace->job.count, err);
    TRY(carom_clusters_find(c->workspace, &def, FIND_CLUSTERS, &(carom_cluster_counts){0}, err));
    TRY(carom_clusters_number(c->workspace, numbers, sizes, err));
    TRY(add_column(c, plain("cluster", true), numbers, 1, err));
    return add_column(c, plain("cluster_size", true), sizes, 1, err);
}

static carom_status add_coordination(collector *c, carom_link_def def, carom_error *err) {
    const carom_local_job *job = &c->workspace->job;
    void *degrees;
    double *widened;
    TRY_TAKE(&c->scratch, widened, job->count, err);
    TRY(carom_clusters_find(c->workspace, &def, FIND_DEGREES, &(carom_cluster_counts){0}, err));
    TRY(fetch(c, job->degrees, sizeof *job->degrees, &degrees, err));
    for (int id = 0; id < job->count; id++) widened[id] = ((const int *)degrees)[id];
    return add_column(c, plain("coordination", true), widened, 1, err);
}

static carom_status collect(collector *c, carom_output_run *output, unsigned wanted, carom_error *err) {
    const carom_model *model = output->state->model;
    TRY(carom_outputs_gather(output, wanted & OF_LOADS ? NEEDS_LOADS : NEEDS_PLACES_ALONE, err));
    TRY(carom_workspace_list_present(c->workspace, &c->scratch, &c->ids, &c->values->particles, err));
    if (wanted & OF_LOADS) TRY(add_loads(c, wanted, err));
    if (wanted >> WITH_order & 1) TRY(add_order(c, carom_model_order(model), err));
    if (wanted >> WITH_cluster & 1) TRY(add_clusters(c, carom_model_cluster_links(model), err));
    return wanted >> WITH_coordination & 1 ? add_coordination(c, carom_model_coordination_links(model), err) : CAROM_OK;
}

carom_status carom_particle_values_measure(carom_output_run *output, unsigned wanted, carom_particle_values *values,
                                           carom_error *err) {
    collector c = {.workspace = &output->all->workspace, .values = values};
    const carom_status status = wanted ? collect(&c, output, wanted, err) : CAROM_OK;
    carom_arena_destroy(&c.scratch);
    return status;
}
