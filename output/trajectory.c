/* Frames of the particles. */
#include "output/measures/series.h"
#include "output/trajectory_queue.h"

#define BAD_ENDING "cannot write '%.80s' as trajectory; end its name with .gsd, .xyz, .lammpstrj or .data"

typedef struct {
    carom_node *with;
    unsigned wanted;
} settings;

static const carom_key KEYS[] = {{KEY(settings, with, KEY_LIST),
                                  .form = "list of `force`, `energy`, `stress`, `order`, `cluster` and `coordination`",
                                  .doc = "[More columns](files.md#values-of-each-particle) for each particle."}};

static carom_format format_of(const char *name) {
    static const struct {
        const char *ending;
        carom_format format;
    } FORMATS[] = {{".gsd", FORMAT_GSD}, {".xyz", FORMAT_XYZ}, {".lammpstrj", FORMAT_DUMP}, {".data", FORMAT_DATA}};
    for (size_t k = 0; k < COUNT_OF(FORMATS); k++)
        if (carom_name_ends_with(name, FORMATS[k].ending)) return FORMATS[k].format;
    return FORMAT_UNKNOWN;
}

static carom_status check_stages(const carom_model *model, carom_output *output, carom_error *err) {
    return carom_particle_values_check(model, output, ((const settings *)output->settings)->wanted, err);
}

static carom_status read_keys(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    (void)reader;
    settings *s = output->settings;
    /* Two buffers, each with the device's arrays and a frame. */
    output->host_bytes_a_particle = 4 * (double)carom_frame_bytes_per_particle();
    output->format = format_of(output->file);
    if (output->format == FORMAT_UNKNOWN)
        return node_fail(err, carom_node_get(output->node, "trajectory"), BAD_ENDING, output->file);
    if (!s->with) return CAROM_OK;
    if (output->format == FORMAT_DATA)
        return key_fail(err, s->with,
                        "a data file has no room for more columns; write .gsd, .xyz or .lammpstrj, or remove 'with'");
    output->host_bytes_a_particle += sizeof(carom_local_particle) + 3 * sizeof(carom_particle_load);
    output->check_stages = check_stages;
    carom_output_count_workspace(model, output);
    return carom_particle_values_read(s->with, &s->wanted, err);
}

static carom_status save_into(carom_state *state, carom_format format, carom_output_file *file,
                              carom_trajectory_queue **queue, carom_error *err) {
    if (format != FORMAT_DATA) TRY(carom_records_open(&file->records, file->records.path, 0, err));
    if (format == FORMAT_GSD) TRY(carom_gsd_begin(&file->records, &file->gsd, err));
    carom_particle_values none = {0};
    const carom_status status = carom_trajectory_queue_write(queue, state, format, file, &none, err);
    carom_arena_destroy(&none.arena);
    return status == CAROM_OK ? carom_trajectory_queue_wait(*queue, err) : status;
}

carom_status carom_trajectory_save_frame(carom_state *state, const char *path, carom_error *err) {
    if (format_of(path) == FORMAT_UNKNOWN) return carom_fail(err, CAROM_BAD_INPUT, BAD_ENDING, path);
    carom_output_file file = {.records.path = path};
    carom_trajectory_queue *queue = NULL;
    const carom_status status = save_into(state, format_of(path), &file, &queue, err);
    carom_trajectory_queue_destroy(queue);
    carom_records_close(&file.records);
    return status;
}

static carom_status begin_file(carom_output_run *output, carom_error *err) {
    if (output->def->format != FORMAT_GSD) return CAROM_OK;
    return carom_gsd_begin(&output->file->records, &output->file->gsd, err);
}

static carom_status write_frame(carom_output_run *output, carom_error *err) {
    carom_particle_values values = {0};
    carom_status status =
        carom_particle_values_measure(output, ((const settings *)output->def->settings)->wanted, &values, err);
    if (status == CAROM_OK)
        status = carom_trajectory_queue_write(&output->all->recorder.trajectory_queue, output->state,
                                              output->def->format, output->file, &values, err);
    carom_arena_destroy(&values.arena);
    return status;
}

/* Text takes about this long a particle to reach a slow disk. */
static double seconds(const carom_output_run *output) { return 4e-6 * (double)output->state->particle_count; }

const carom_writer carom_trajectory_output = {
    .name = "trajectory",
    .form = "`NAME.gsd`, `.xyz`, `.lammpstrj` or `.data`",
    .doc =
        "[Frames](files.md#trajectories) of the particles. A data file holds the last one, unless its name has `{}`.",
    .needs = NEEDS_PARTICLES,
    .grows = true,
    .whole_ending = ".data",
    .takes_stage = true,
    WRITER_KEYS(KEYS, settings),
    .read = read_keys,
    .open = begin_file,
    .write = write_frame,
    .end_stage = carom_output_end_own_stage,
    .seconds = seconds};
