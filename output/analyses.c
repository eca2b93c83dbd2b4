#include "output/analyses.h"

#include "output/measures/curve_file.h"

#include <stdlib.h>

typedef struct {
    const carom_accumulator *accumulator;
    double *totals;
    int dimensions;
} curve;

static bool print_curve(FILE *stream, const void *content) {
    const curve *c = content;
    carom_accumulator_print(stream, c->accumulator, c->totals, c->dimensions);
    return !ferror(stream);
}

static void warn_if_out_of_range(const carom_model *model, const carom_output *output, const double *totals) {
    const carom_analysis_def *def = analysis_of(output);
    for (int bin = 0; bin < def->bins; bin++)
        if (totals[bin] > 0) return;
    if (totals[def->bins] > 0)
        carom_model_warn(model, output->node->place,
                         "no value fell between %g and %g, so the histogram is empty; give another `range`", def->low,
                         def->high);
}

static carom_accumulator *accumulator_of(const carom_output_run *output) {
    carom_accumulator *accumulator = &((carom_analysis_run *)output->own)->accumulator;
    accumulator->device = output->state->device;
    accumulator->def = *analysis_of(output->def);
    return accumulator;
}

static carom_status write_curve(carom_output_run *output, bool is_last, carom_error *err) {
    const carom_model *model = output->state->model;
    if (!ranks_is_first(output->state->device->ranks)) return CAROM_OK;
    carom_accumulator *accumulator = accumulator_of(output);
    curve c = {.accumulator = accumulator, .dimensions = model->box.dimensions};
    carom_status status = carom_accumulator_fetch(accumulator, &c.totals, err);
    if (status == CAROM_OK) status = carom_file_replace(output->file->records.path, print_curve, &c, err);
    if (status == CAROM_OK && is_last && accumulator->samples > 0 && accumulator->def.kind == ANALYSIS_HISTOGRAM)
        warn_if_out_of_range(model, output->def, c.totals);
    free(c.totals);
    ((carom_analysis_run *)output->own)->written_at = carom_host_seconds();
    return status;
}

/* Only an msd takes the state at the start of a stage, or on the way to a minimum. */
bool carom_analysis_skips(const carom_output_run *output) {
    return analysis_of(output->def)->kind == ANALYSIS_MSD ? !output->file : carom_curve_skips(output);
}

carom_status carom_analysis_sample(carom_output_run *output, carom_error *err) {
    carom_state *state = output->state;
    carom_accumulator *accumulator = accumulator_of(output);
    if (state->view_members) {
        carom_member_view view;
        TRY(state->view_members(state->member_owner, &view, err));
        TRY(carom_accumulator_sample_members(accumulator, &state->model->members, &view, err));
    } else {
        carom_particle_view view;
        const carom_analysis_kind kind = accumulator->def.kind;
        const carom_view_need need = kind == ANALYSIS_MSD   ? NEEDS_UNWRAPPED
                                     : kind == ANALYSIS_RDF ? NEEDS_PLACES_ALONE
                                                            : NEEDS_VELOCITIES;
        TRY(state->particles->view(state->particle_owner, need, &view, err));
        const double moment = accumulator->def.counts_steps ? (double)state->now.step : state->now.time;
        TRY(carom_accumulator_sample(accumulator, &view, &state->frame.box, moment, err));
    }
    const bool is_stale =
        carom_host_seconds() >= ((carom_analysis_run *)output->own)->written_at + SECONDS_BETWEEN_WRITES;
    return is_stale ? write_curve(output, false, err) : CAROM_OK;
}

carom_status carom_analysis_finish(carom_output_run *output, carom_error *err) {
    return write_curve(output, true, err);
}

bool carom_analysis_print(FILE *stream, const void *output) {
    carom_accumulator *accumulator = accumulator_of(output);
    curve c = {.accumulator = accumulator,
               .dimensions = ((const carom_output_run *)output)->state->model->box.dimensions};
    const bool is_printed =
        carom_accumulator_fetch(accumulator, &c.totals, NULL) == CAROM_OK && print_curve(stream, &c);
    free(c.totals);
    return is_printed;
}

void carom_analysis_archive(carom_output_run *output, carom_archive *a) {
    char name[64];
    carom_accumulator_archive(accumulator_of(output), a, carom_item_name(name, "outputs", output->index, "curve"));
}

void carom_analysis_destroy(carom_output_run *output) {
    carom_accumulator_destroy(&((carom_analysis_run *)output->own)->accumulator);
}
