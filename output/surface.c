/* The walls that a fluid touches, with its pressure and shear stress on them, for ParaView. */
#include "io/vtk_polydata.h"
#include "output/outputs.h"
#include "output/wall_names.h"

#define SURFACE_ENDING ".vtp"

typedef struct {
    carom_node *walls;
    const char **wall_names; /* of all */
} surface_settings;

static const carom_key SURFACE_KEYS[] = {WALLS_KEY(surface_settings)};

static carom_status read_surface(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    surface_settings *settings = output->settings;
    const carom_node *file = carom_node_get(output->node, "surface");
    if (!carom_name_ends_with(output->file, SURFACE_ENDING) && !writer_lists_frames(output->writer, output->file))
        return node_fail(err, file, "cannot write '%.80s' as a surface; end its name with %s, or with %s for a series",
                         output->file, SURFACE_ENDING, COLLECTION_ENDING);
    if (model->walls.count == 0)
        return key_fail(err, file, "the scene has no wall; add one under `walls`, or give the box `periodic: false`");
    if (settings->walls && settings->walls->count == 0)
        return node_fail(err, settings->walls, "the list is empty; name a wall, or remove the key");
    TRY_TAKE(&model->arena, settings->wall_names, model->walls.count, err);
    for (int k = 0; k < model->walls.count; k++) settings->wall_names[k] = model->walls.each[k].name;
    return settings->walls ? carom_output_read_walls(model, settings->walls, output, err) : CAROM_OK;
}

static carom_status print_surface(carom_output_run *output, const carom_wall_surface *s, carom_error *err) {
    const carom_state *state = output->state;
    const carom_vtk_array arrays[] = {
        {.name = "pressure", .type = "Float32", .components = 1, .values = s->pressures},
        {.name = "shear_stress", .type = "Float32", .components = 3, .values = s->shear_stresses},
        {.name = "shear_stress.magnitude", .type = "Float32", .components = 1, .values = s->shear_magnitudes},
        {.name = "normal", .type = "Float32", .components = 3, .values = s->normals},
        {.name = "wall", .type = "Int32", .components = 1, .values = s->walls}};
    const carom_vtk_polydata mesh = {.time = state->now.time,
                                     .point_count = s->vertex_count,
                                     .cell_count = s->polygon_count,
                                     .points = s->points,
                                     .corners = s->corners,
                                     .cells = s->polygons,
                                     .arrays = arrays,
                                     .array_count = COUNT_OF(arrays),
                                     .scalars = "pressure",
                                     .vectors = "shear_stress",
                                     .normals = "normal",
                                     .list = "wall_names",
                                     .names = ((const surface_settings *)output->def->settings)->wall_names,
                                     .name_count = state->model->walls.count};
    return writer_lists_frames(output->def->writer, output->def->file)
               ? carom_vtk_add_frame(&output->file->series, mesh.time, carom_vtk_print_polydata, &mesh, err)
               : carom_file_replace(output->file->records.path, carom_vtk_print_polydata, &mesh, err);
}

static carom_status write_surface(carom_output_run *output, carom_error *err) {
    const carom_state *state = output->state;
    const bool *walls = output->def->recorded_walls;
    carom_wall_surface surface;
    TRY(state->fields->surface(state->field_owner, output->index, walls, &surface, err));
    if (!ranks_is_first(state->device->ranks)) return CAROM_OK;
    if (surface.polygon_count > 0) return print_surface(output, &surface, err);
    return node_fail(err, output->def->node, "the surface is empty, as the fluid touches %s",
                     walls ? "none of those `walls`; name others"
                           : "only openings and faces that slip; name some in `walls`, or remove the output");
}

const carom_writer carom_surface_output = {
    .name = "surface",
    .form = "`NAME.vtp` or `NAME.pvd`",
    .doc = "The walls that a fluid touches, with their [pressure and shear stress](results.md#surfaces).",
    .frame_ending = SURFACE_ENDING,
    .needs = NEEDS_FLOW,
    .takes_stage = true,
    WRITER_KEYS(SURFACE_KEYS, surface_settings),
    .read = read_surface,
    .write = write_surface,
    .end_stage = carom_output_end_own_stage};
