/* The engine of a scene that has a magnetic field and no particles. Only time passes, and outputs read the field. */
#include "integrators/keys/controls.h"
#include "integrators/keys/forces.h"
#include "integrators/magnetic/map.h"

extern const carom_engine carom_magnetostatic_engine;

static bool claims(const carom_node *scene) {
    const carom_node *forces = carom_node_get(scene, "forces"), *particles = carom_node_get(scene, "particles");
    return (!particles || particles->count == 0) &&
           (carom_node_has_key(forces, "coil") || carom_node_has_key(forces, "magnetic"));
}

static carom_status read_scene(carom_model *model, carom_reader *reader, carom_error *err) {
    const carom_node *walls = carom_node_get(model->root, "walls");
    if (walls)
        return key_fail(err, walls,
                        "a magnetic field passes through walls, and the scene has no particles; remove 'walls'");
    TRY(carom_model_read_space(model, reader, carom_node_get(model->root, "forces"), err));
    return carom_field_map_read(model, reader, err);
}

/* A stage of steps counts each as a unit of time. */
static carom_status read_stage(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                               carom_error *err) {
    carom_node *forces = carom_node_get(scene, "forces");
    for (int k = 0; k < forces->count; k++)
        if (!carom_node_get(forces->items[k], "coil") && !carom_node_get(forces->items[k], "magnetic"))
            return node_fail(err, forces->items[k],
                             "this force is for particles, and the scene has none; remove it, or add `particles`");
    stage->has_steps = carom_node_get(stage->node, "steps");
    stage->dt = stage->has_steps;
    TRY(carom_md_add_stage(model, stage, err));
    return carom_model_read_forces(model, reader, forces, stage, err);
}

static void declare_columns(const carom_model *model, carom_column_list *columns) {
    (void)model;
    (void)columns;
}

static carom_status prepare(void *self, carom_state *state, carom_model *model, carom_error *err) {
    (void)model;
    (void)err;
    carom_field_map_lend(self, state);
    return CAROM_OK;
}

static carom_status advance(void *self, carom_progress *progress, carom_error *err) {
    (void)self;
    (void)err;
    progress->reached = progress->target;
    return CAROM_OK;
}

static carom_status observe(void *self, const carom_mark *since, carom_error *err) {
    (void)self;
    (void)since;
    (void)err;
    return CAROM_OK;
}

static void archive(void *self, carom_archive *archive) {
    (void)self;
    (void)archive;
}

static carom_memory_estimate memory(const void *self) {
    const double cells = (double)grid_cells(&((const carom_field_map *)self)->state->model->grid);
    return (carom_memory_estimate){.count = cells, .device_bytes = cells * sizeof(float[4])};
}

static void report(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream) {
    if (!is_quiet) fprintf(stream, "%s: mapped the field, to a time of %g\n", stage->name, record->time);
}

static void destroy(void *self) { carom_field_map_destroy(self); }

const carom_engine carom_magnetostatic_engine = {.name = "magnetostatic",
                                                 .work_unit = "steps",
                                                 .key = &carom_field_map_key,
                                                 .has_grid = true,
                                                 .takes_forces = true,
                                                 .self_bytes = sizeof(carom_field_map),
                                                 .claims = claims,
                                                 .read_scene = read_scene,
                                                 .read_stage = read_stage,
                                                 .declare_columns = declare_columns,
                                                 .check_stages = carom_model_check_controls,
                                                 .prepare = prepare,
                                                 .advance = advance,
                                                 .observe = observe,
                                                 .archive = archive,
                                                 .memory = memory,
                                                 .report = report,
                                                 .destroy = destroy};
