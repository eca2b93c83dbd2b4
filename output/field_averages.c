/* `fields` with `average`: a frame of time means and fluctuations for each stage. A sample stands for the time since
 * the last, so they cover the stage evenly on any schedule. */
#include "analysis/field_average.h"
#include "output/fields.h"

/* In so many steps the fastest fluid crosses two or three cells, and a sample takes about as long as three of them. It
 * is odd, so that a mode which alternates from step to step averages out. */
enum { STEPS_A_SAMPLE = 25 };

typedef struct {
    carom_field_average average;
    double sampled_at; /* the time of the last sample, or of the stage's start */
    carom_array frame;
} averaging;

static carom_average_shape shape_of(const carom_model *model) {
    const int axes = model->has_flow ? model->box.dimensions : 0;
    return (carom_average_shape){.axes = axes, .values = model->field_count + (axes > 0 ? axes - 1 : 0)};
}

static averaging *averaging_of(const carom_output_run *output) {
    averaging *own = output->own;
    own->average.device = output->state->device;
    own->average.grid = &output->state->model->grid;
    own->average.shape = shape_of(output->state->model);
    return own;
}

static carom_field_view view_of(const carom_state *state) {
    carom_field_view view;
    state->fields->view(state->field_owner, &view);
    return view;
}

static carom_status take_sample(carom_output_run *output, carom_error *err) {
    averaging *own = averaging_of(output);
    const carom_field_view view = view_of(output->state);
    const double duration = output->state->now.time - own->sampled_at;
    own->sampled_at = output->state->now.time;
    return carom_field_average_sample(&own->average, &view, duration, err);
}

static carom_status sample_if_later(carom_output_run *output, carom_error *err) {
    return output->state->now.time > averaging_of(output)->sampled_at ? take_sample(output, err) : CAROM_OK;
}

static carom_status write_frame(carom_output_run *output, carom_error *err) {
    averaging *own = averaging_of(output);
    const carom_field_view view = view_of(output->state);
    TRY(carom_fields_ready_buffer(output, &own->frame, err));
    TRY(carom_field_average_take(&own->average, &view, own->frame.data, err));
    return carom_fields_write_frame(output, &own->frame, NULL, err);
}

static carom_status end_stage(carom_output_run *output, bool shows_all, carom_error *err) {
    (void)shows_all;
    averaging *own = averaging_of(output);
    if (!output->file || !output_covers(output->def, present_stage(output->state))) {
        own->sampled_at = output->state->now.time;
        return CAROM_OK;
    }
    /* A stage of no length has its one state for a mean. */
    TRY(own->average.duration > 0 ? sample_if_later(output, err) : take_sample(output, err));
    return write_frame(output, err);
}

/* A run that is stopped shows what it has so far. */
static carom_status finish(carom_output_run *output, carom_error *err) {
    if (output->state->outcome != RUN_STOPPED || averaging_of(output)->average.duration == 0) return CAROM_OK;
    TRY(write_frame(output, err));
    return carom_vtk_wait(&output->file->series, err);
}

static void archive(carom_output_run *output, carom_archive *a) {
    char name[64];
    averaging *own = averaging_of(output);
    ARCHIVE(a, carom_item_name(name, "outputs", output->index, "sampled_at"), own->sampled_at);
    carom_field_average_archive(&own->average, a, output->index);
}

static void destroy(carom_output_run *output) {
    averaging *own = output->own;
    carom_field_average_destroy(&own->average);
    carom_array_destroy(&own->frame);
}

static carom_status fill_schedules(const carom_model *model, carom_output *output, carom_error *err) {
    (void)err;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        carom_schedule *schedule = &stage->schedules[output - model->outputs];
        if (output_covers(output, stage) && schedule->kind == AT_ENDS_ONLY)
            *schedule = (carom_schedule){.kind = EVERY_OF_STAGE, .every = STEPS_A_SAMPLE};
    }
    return CAROM_OK;
}

/* In the order of carom_field_average_take. */
static carom_status name_fields(carom_model *model, carom_fields_settings *settings, carom_error *err) {
    const int count = model->field_count;
    carom_grid_field *fields;
    TRY_TAKE(&model->arena, fields, 2 * count + 1, err);
    for (int k = 0; k < count; k++) {
        fields[k] = fields[count + k] = model->fields[k];
        fields[count + k].name = carom_arena_print(&model->arena, "%s.rms", fields[k].name);
        if (!fields[count + k].name) return carom_out_of_memory(err);
    }
    settings->fields = fields;
    settings->field_count = 2 * count;
    if (model->has_flow)
        fields[settings->field_count++] =
            (carom_grid_field){.name = "reynolds_stress", .components = TENSOR_COMPONENTS};
    return CAROM_OK;
}

carom_status carom_field_averages_read(carom_model *model, carom_output *output, carom_error *err) {
    if (!model->has_flow && (model->has_photons || model->has_magnetic_field))
        return key_fail(err, carom_node_get(output->node, "average"),
                        "only the fields of a fluid or a grid can be averaged over time; remove 'average'");
    carom_writer *writer;
    TRY_TAKE(&model->arena, writer, 1, err);
    *writer = *output->writer;
    writer->own_bytes = sizeof(averaging);
    writer->write = sample_if_later;
    writer->end_stage = end_stage;
    writer->finish = finish;
    writer->archive = archive;
    writer->destroy = destroy;
    output->writer = writer;
    output->check_stages = fill_schedules;
    output->device_bytes = carom_field_average_bytes(shape_of(model), &model->grid);
    return name_fields(model, output->settings, err);
}
