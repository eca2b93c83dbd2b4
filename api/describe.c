/* What the programs tell their users of a simulation. */
#include "api/entry.h"
#include "geometry/mask/mask.h"
#include "model/init/first_frame.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_box(FILE *stream, const carom_box *box) {
    fprintf(stream, "box        ");
    for (int k = 0; k < box->dimensions; k++)
        fprintf(stream, "%s%.6g%s", k ? " x " : "", box->size[k], box->periodic[k] ? "" : " (bounded)");
    fprintf(stream, "%s; volume %.6g\n", carom_box_is_tilted(box) ? ", tilted" : "", carom_box_volume(box));
}

static void print_particles(FILE *stream, const carom_model *model, const carom_frame *frame) {
    size_t population[CAROM_MAX_TYPES] = {0};
    double filled = 0;
    for (size_t i = 0; i < frame->count; i++) {
        population[frame->type[i]]++;
        filled += carom_ball_volume(frame->box.dimensions, frame->diameter[i]);
    }
    carom_allreduce_sum_int(frame->ranks, population, CAROM_MAX_TYPES, NULL);
    carom_allreduce_sum(frame->ranks, &filled, 1, NULL);
    fprintf(stream, "particles  %zu", frame_total(frame));
    for (int type = 0; type < model->type_count; type++)
        fprintf(stream, "%s%s: %zu", type ? ", " : " (", model->type_names[type], population[type]);
    const double volume = carom_model_first_volume(model);
    const carom_groups *groups = model->topology.of;
    fprintf(stream, ")\n");
    for (int k = 0; k < model->source_count; k++)
        if (source_has(&model->sources[k], "rate"))
            fprintf(stream, "pouring    particles.%d adds more during the run, which the figures here leave out\n", k);
    if (!topology_is_empty(&model->topology)) {
        fprintf(stream, "bonds      %zu, and %zu angles", groups[BONDS].list.count, groups[ANGLES].list.count);
        for (int kind = DIHEDRALS; kind < GROUP_KINDS; kind++)
            if (groups[kind].list.count > 0)
                fprintf(stream, ", and %zu %ss", groups[kind].list.count, carom_group_kinds[kind].noun);
        fputc('\n', stream);
    }
    fprintf(stream, "density    %.6g particles a volume; packing %.6g\n", (double)frame_total(frame) / volume,
            filled / volume);
}

static void print_meshes(FILE *stream, const carom_model *model) {
    for (const carom_wall *wall = model->walls.each; wall < model->walls.each + model->walls.count; wall++) {
        const carom_mask *image = wall->shape.image;
        if (!wall->shape.mesh && !image) continue;
        char bounds[BOUNDS_TEXT];
        carom_shape_describe_bounds(&wall->shape, model->box.dimensions, bounds);
        if (image)
            fprintf(stream, "image      %s: %d x %d x %d voxels along x, y and z, within %s\n", wall->name,
                    image->size[0], image->size[1], image->size[2], bounds);
        else
            fprintf(stream, "mesh       %s: within %s\n", wall->name, bounds);
    }
}

static void print_stage(FILE *stream, const carom_state *state, const carom_stage *stage) {
    if (stage->engine->describe_stage) {
        stage->engine->describe_stage(part_of(state->engines, stage->engine), stage, stream);
        return;
    }
    carom_stage_describe_length(stage, stream);
    fputc('\n', stream);
}

static carom_status print_plan(FILE *stream, carom_simulation *sim, carom_error *err) {
    const carom_model *model = &sim->model;
    const carom_part *first = sim->state.engines;
    if (sim->state.stage > 0 || sim->state.stage_has_begun)
        return carom_fail(err, CAROM_BAD_INPUT, "the run has begun; ask for its plan before reading or advancing it");
    carom_memory_estimate needs = {0};
    if (first->engine->memory)
        needs = first->engine->memory(first->memory);
    else if (model_has_particles(model))
        needs = carom_particles_memory_of_rank(model, &sim->device);
    fprintf(stream, "%s is valid.\n", model->path);
    if (model_has_particles(model)) print_particles(stream, model, &sim->state.frame);
    if (model->box.dimensions > 0) print_box(stream, &model->box);
    for (int k = 0; k < model->walls.count; k++)
        fprintf(stream, "%s%s%s", k ? ", " : "walls      ", model->walls.each[k].name,
                k + 1 < model->walls.count ? "" : "\n");
    print_meshes(stream, model);
    if (first->engine->describe) first->engine->describe(first->memory, stream);
    for (int k = 0; k < model->stage_count; k++) print_stage(stream, &sim->state, &model->stages[k]);
    fputs("output     ", stream);
    for (int k = 0; k < model->output_count; k++) fprintf(stream, "%s, ", model->outputs[k].file);
    fprintf(stream, "summary.json, scene.yaml\ndevice     %s", carom_device_describe(&sim->device).message);
    if (sim->device.is_gpu)
        fprintf(stream, "\nmemory     about %.0f MB on the GPU, and %.0f MB on the host",
                ceil(1e-6 * needs.device_bytes), ceil(1e-6 * needs.host_bytes));
    else
        fprintf(stream, "\nmemory     about %.0f MB", ceil(1e-6 * (needs.device_bytes + needs.host_bytes)));
    fputs(sim->device.ranks ? ", on each rank\n" : "\n", stream);
    return CAROM_OK;
}

static void print_start(FILE *stream, const carom_simulation *sim) {
    const bool has_fluid = sim->model.has_grid, has_particles = model_has_particles(&sim->model);
    fputs("Running ", stream);
    if (has_particles) fprintf(stream, "%zu particles %s", sim->state.particle_count, has_fluid ? "in " : "");
    if (sim->model.has_photons) fprintf(stream, "photons %s", has_fluid ? "in " : "");
    if (has_fluid) fprintf(stream, "%zu cells ", grid_cells(&sim->model.grid));
    if (model_has_members(&sim->model))
        fprintf(stream, "%" PRId64 " member%s ", sim->model.members.count, sim->model.members.count > 1 ? "s" : "");
    fprintf(stream, "on %s.\n", carom_device_describe(&sim->device).message);
    if (sim->outputs.image_writer)
        fprintf(stream, "Drawing with %s.\n", carom_image_writer_describe(sim->outputs.image_writer));
    if (sim->outputs.recorder.folder) fprintf(stream, "Results go to %s\n", sim->outputs.recorder.folder);
    if (sim->was_resumed)
        fprintf(stream, "Going on from time %g, in %s\n", sim->state.now.time, present_stage(&sim->state)->name);
}

static carom_status print_report(FILE *stream, const carom_simulation *sim, int index, bool is_quiet,
                                 carom_error *err) {
    if (index < 0 || index >= sim->state.stage + (sim->state.outcome == RUN_FINISHED))
        return carom_fail(err, CAROM_BAD_INPUT, "stage %d has not ended; count them from 0, and advance first", index);
    const carom_stage *stage = &sim->model.stages[index];
    const carom_stage_record *record = &sim->state.records[index];
    if (stage->engine->report) {
        stage->engine->report(stage, record, is_quiet, stream);
    } else if (!is_quiet) {
        carom_stage_report_speed(stage, record, record->counts[stage->engine->work_count], stage->engine->work_unit,
                                 stream);
        fputc('\n', stream);
    }
    return CAROM_OK;
}

static carom_status print_summary(FILE *stream, carom_simulation *sim, carom_error *err) {
    uint64_t hash;
    const bool is_sound = sim->state.outcome != RUN_FAILED;
    TRY(carom_api_expect_between_steps(sim, err));
    if (is_sound) TRY(carom_simulation_fetch(sim, err));
    if (is_sound) TRY(carom_state_hash(&sim->state, &hash, err));
    return carom_summary_print(stream, &sim->state, is_sound ? &hash : NULL) ? CAROM_OK : carom_out_of_memory(err);
}

static carom_status print_topic(FILE *stream, carom_simulation *sim, carom_topic topic, int stage, carom_error *err) {
    switch (topic) {
    case CAROM_PLAN: return print_plan(stream, sim, err);
    case CAROM_START: print_start(stream, sim); return CAROM_OK;
    case CAROM_STAGE_REPORT:
    case CAROM_STAGE_ALERT: return print_report(stream, sim, stage, topic == CAROM_STAGE_ALERT, err);
    case CAROM_SUMMARY: return print_summary(stream, sim, err);
    }
    return carom_fail(err, CAROM_BAD_INPUT, "%d is no topic; give one such as CAROM_SUMMARY", (int)topic);
}

static carom_status describe(carom_simulation *sim, carom_topic topic, int stage, const char **text, carom_error *err) {
    char *printed = NULL;
    size_t length;
    FILE *stream = open_memstream(&printed, &length);
    if (!stream) return carom_out_of_memory(err);
    carom_status status = print_topic(stream, sim, topic, stage, err);
    if (fclose(stream) != 0 && status == CAROM_OK) status = carom_out_of_memory(err);
    free(sim->description);
    sim->description = printed;
    if (status == CAROM_OK) *text = printed;
    return status;
}

carom_status carom_simulation_describe(carom_simulation *simulation, carom_topic topic, int stage, const char **text,
                                       carom_error *error) {
    REFUSE_NULL(text, error);
    *text = "";
    REFUSE_NULL(simulation, error);
    RETURN_WITHIN(simulation, error, describe(simulation, topic, stage, text, error));
}
