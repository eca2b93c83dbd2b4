/* What a fluid carries through a plane. */
#include "core/vector.h"
#include "output/outputs.h"

typedef struct {
    carom_node *plane, *within;
    carom_cross_section section;
    carom_shape shape;
} flux_settings;

static const carom_key FLUX_KEYS[] = {
    {KEY(flux_settings, plane, KEY_MAP), .form = "`{point, normal}`", .required = true,
     .doc = "The cross-section. Flow along its normal is positive."},
    {KEY(flux_settings, within, KEY_MAP), .form = "[shape](#shapes)",
     .doc = "Narrows it to the part of the plane in that shape, such as one branch."},
};

static const carom_key PLANE_KEYS[] = {
    {KEY(carom_cross_section, point, KEY_VECTOR), .required = true, .doc = "Any point of the plane."},
    {KEY(carom_cross_section, normal, KEY_VECTOR), .required = true, .doc = "Flow along it is positive."}};
static const carom_section PLANE_SECTION = {.noun = "a plane", KEYS(PLANE_KEYS)};

static bool meets_box(const carom_cross_section *section, const carom_box *box) {
    double distance = 0, reach = 0; /* of the box's middle, and of its corners from that, along the normal */
    for (int k = 0; k < box->dimensions; k++) {
        distance += section->normal[k] * (box->origin[k] + box->size[k] / 2 - section->point[k]);
        reach += fabs(section->normal[k]) * box->size[k] / 2;
    }
    return fabs(distance) <= reach * (1 + 1e-9);
}

static carom_status read_flux(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    flux_settings *s = output->settings;
    TRY(carom_keys_read(reader, s->plane, &PLANE_SECTION, &s->section, err));
    if (!vector_normalise(s->section.normal))
        return node_fail(err, carom_node_get(s->plane, "normal"),
                         "'normal' has no direction; give a vector that is not zero");
    if (!meets_box(&s->section, &model->box))
        return node_fail(err, carom_node_get(s->plane, "point"), "the plane misses the box; give a point inside that");
    if (!s->within) return CAROM_OK;
    s->section.within = &s->shape;
    return carom_model_read_shape(reader, s->within, &s->shape, err);
}

static carom_status write_heading(carom_output_run *output, carom_error *err) {
    const carom_model *model = output->state->model;
    carom_records *records = &output->file->records;
    if (records->committed > 0) return CAROM_OK;
    fputs("time,area,flow_rate,pressure", records->stream);
    for (int k = 0; k < model->grid.scalars; k++)
        fprintf(records->stream, ",%s.flux,%s.mean", model->scalar_names[k], model->scalar_names[k]);
    fputc('\n', records->stream);
    return carom_records_commit(records, err);
}

static carom_status write_row(carom_output_run *output, carom_error *err) {
    const carom_state *state = output->state;
    const flux_settings *s = output->def->settings;
    carom_records *records = &output->file->records;
    carom_section_flux flux;
    TRY(state->fields->flux(state->field_owner, output->index, &s->section, &flux, err));
    if (flux.area == 0)
        return node_fail(err, s->plane, "the plane cuts no fluid%s",
                         s->within ? " within that shape; move one of them" : "; move it out of the walls");
    if (!records->stream) return CAROM_OK;
    double row[4 + 2 * MAX_SCALARS] = {state->now.time, flux.area, flux.flow_rate, flux.pressure};
    int columns = 4;
    for (int k = 0; k < state->model->grid.scalars; k++) {
        row[columns++] = flux.scalar_fluxes[k];
        row[columns++] = flux.flow_rate != 0 ? flux.scalar_fluxes[k] / flux.flow_rate : (double)NAN;
    }
    carom_recorder_print_row(records->stream, row, columns);
    return carom_records_commit(records, err);
}

const carom_writer carom_flux_output = {
    .name = "flux",
    .form = "`NAME.csv`",
    .doc = "A fluid's flow rate, pressure and scalars [through a plane](results.md#flux-through-a-plane).",
    .ending = ".csv",
    .needs = NEEDS_FLOW,
    .grows = true,
    .takes_stage = true,
    WRITER_KEYS(FLUX_KEYS, flux_settings),
    .read = read_flux,
    .open = write_heading,
    .write = write_row,
    .end_stage = carom_output_end_own_stage};
