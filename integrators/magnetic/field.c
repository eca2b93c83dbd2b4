#include "integrators/magnetic/field.h"

#include "integrators/keys/formulas.h"

static int vector_count(const carom_magnetic_field *f) { return md_stage(f->stage)->def.forces.fields.count; }

static bool is_compiled(const carom_stage *stage) {
    return formula_set_has(&md_stage(stage)->def.forces.formulas, FORMULAS_OF_GYRATION);
}

bool carom_stage_field_varies(const carom_stage *stage) {
    const carom_md_stage *md = md_stage(stage);
    bool varies = is_compiled(stage) && carom_stage_formulas_vary(stage);
    for (int k = 0; k < md->def.forces.fields.count; k++)
        varies |= md->def.forces.fields.each[k].kind >= FIELD_MAGNETIC && formulas_vary(md->fields[k], 3);
    return varies;
}

carom_status carom_magnetic_field_set(carom_magnetic_field *f, carom_device *dev, const carom_box *box,
                                      const carom_stage *stage, const double times[2], carom_error *err) {
    const carom_md_stage *md = md_stage(stage);
    const carom_gyration_set *set = &md->def.forces.gyrations;
    if (!f->device || f->defs != set->coils)
        TRY(carom_coil_set_fill(&f->set, dev, set->coils, set->coil_count, box, err));
    f->device = dev;
    f->defs = set->coils;
    f->stage = stage;
    memcpy(f->times, times, sizeof f->times);
    TRY(carom_array_fit(dev, CAROM_HOST, (size_t)vector_count(f) * sizeof(dvec), &f->currents, err));
    dvec *vectors = f->currents.data;
    f->uniform = dvec_of(0, 0, 0);
    for (int k = 0; k < vector_count(f); k++) {
        double values[3];
        for (int axis = 0; axis < 3; axis++) values[axis] = carom_formula_evaluate(&md->fields[k][axis], times);
        vectors[k] = dvec_from(values);
        if (md->def.forces.fields.each[k].kind == FIELD_MAGNETIC)
            f->uniform = dvec_add_scaled(f->uniform, vectors[k], 1);
    }
    return CAROM_OK;
}

carom_status carom_magnetic_field_at(carom_magnetic_field *f, const dvec *points, size_t count, dvec *vectors,
                                     carom_error *err) {
    if (count == 0) return CAROM_OK;
    TRY(carom_array_upload(f->device, &f->points, points, count * sizeof *points, err));
    TRY(carom_array_fit(f->device, CAROM_MAPPED, count * sizeof(carom_vel4), &f->results, err));
    const carom_coil_samples samples = {.points = f->points.data, .count = count, .nodes = f->results.data};
    TRY(carom_coil_set_sample(&f->set, f->device, f->currents.data, vector_count(f), samples, err));
    TRY(carom_device_wait(f->device, err));
    for (size_t k = 0; k < count; k++)
        vectors[k] = dvec_add_scaled(f->uniform, dvec_of_vec3(vel4_xyz(samples.nodes[k])), 1);
    carom_stage_add_compiled_field(f->stage, f->times, points, count, vectors);
    return CAROM_OK;
}

static carom_status evaluate_formulas(carom_magnetic_field *f, const carom_grid *grid, carom_arena *scratch,
                                      carom_error *err) {
    dvec *added;
    TRY_TAKE(scratch, added, grid_cells(grid), err);
    dvec *at = added;
    for (int z = 0; z < grid->size[2]; z++)
        for (int y = 0; y < grid->size[1]; y++)
            for (int x = 0; x < grid->size[0]; x++) {
                double point[3];
                grid_point(grid, x, y, z, point);
                carom_stage_add_compiled_field(f->stage, f->times, &(dvec){point[0], point[1], point[2]}, 1, at++);
            }
    return carom_array_upload(f->device, &f->added, added, grid_cells(grid) * sizeof *added, err);
}

carom_status carom_magnetic_field_map(carom_magnetic_field *f, const carom_grid *grid, float *vectors, float *sizes,
                                      carom_error *err) {
    carom_arena scratch = {0};
    const carom_status status = is_compiled(f->stage) ? evaluate_formulas(f, grid, &scratch, err) : CAROM_OK;
    carom_arena_destroy(&scratch);
    TRY(status);
    double corner[3];
    grid_point(grid, 0, 0, 0, corner);
    const double h = grid->spacing;
    const carom_coil_samples samples = {.corner = dvec_from(corner),
                                        .steps = {{h, 0, 0}, {0, h, 0}, {0, 0, h}},
                                        .size = {grid->size[0], grid->size[1], grid->size[2]},
                                        .count = grid_cells(grid),
                                        .vectors = vectors,
                                        .sizes = sizes,
                                        .uniform = f->uniform,
                                        .added = is_compiled(f->stage) ? f->added.data : NULL};
    return carom_coil_set_sample(&f->set, f->device, f->currents.data, vector_count(f), samples, err);
}

void carom_magnetic_field_destroy(carom_magnetic_field *f) {
    carom_array *const arrays[] = {&f->currents, &f->points, &f->added, &f->results};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    carom_coil_set_destroy(&f->set);
    *f = (carom_magnetic_field){0};
}

enum { CHECKED = 512 };

/* A few charges may start beside a wire, where no step would do. */
static carom_status check_stage(const carom_model *model, carom_magnetic_field *f, const carom_frame *frame,
                                carom_error *err) {
    const double *charges = frame->attribute[ATTRIBUTE_charge], dt = md_stage(f->stage)->def.dt;
    dvec points[CHECKED] = {0}, fields[CHECKED];
    double ratios[CHECKED], counts[3] = {0}, fastest = 0;
    size_t charged = 0, count = 0;
    for (size_t i = 0; i < frame->count; i++) charged += charges[i] != 0;
    for (size_t i = 0, seen = 0; i < frame->count; i++) {
        if (charges[i] == 0 || seen++ % (charged / CHECKED + 1) != 0) continue;
        points[count] = dvec_from(frame->position + 3 * i);
        ratios[count++] = fabs(charges[i]) / frame->mass[i];
    }
    TRY(carom_magnetic_field_at(f, points, count, fields, err));
    for (size_t k = 0; k < count; k++) {
        const double rate = ratios[k] * (frame->box.dimensions == 2 ? fabs(fields[k].z) : dvec_length(fields[k]));
        counts[0]++;
        counts[1] += rate * dt > LARGEST_GYRATION / 2;
        counts[2] += rate * dt > LARGEST_GYRATION;
        fastest = fmax(fastest, rate);
    }
    TRY(carom_allreduce_sum(frame->ranks, counts, COUNT_OF(counts), err));
    TRY(carom_allreduce_max(frame->ranks, &fastest, 1, err));
    const carom_node *at = md_stage(f->stage)->first_magnetic;
    if (counts[2] > 0.1 * counts[0])
        return node_fail(err, at,
                         "a step of %g is too long for the gyration: in '%s' it would turn charges by up to %.3g "
                         "radians, and %g is the most; lower dt to about %.2g",
                         dt, f->stage->name, fastest * dt, LARGEST_GYRATION, 0.2 / fastest);
    if (counts[1] > 0.1 * counts[0])
        carom_model_warn(model, at->place,
                         "a step of %g is long for the gyration: it turns charges by up to %.2g radians, so their "
                         "phases lag by over 2%%; %.2g would do",
                         dt, fastest * dt, 0.2 / fastest);
    return CAROM_OK;
}

carom_status carom_model_check_gyration(const carom_model *model, const carom_frame *frame, int threads,
                                        carom_error *err) {
    carom_device cpu = {.threads = threads};
    carom_magnetic_field field = {0};
    carom_status status = CAROM_OK;
    double start = 0;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count && status == CAROM_OK;
         start += stage++->duration) {
        if (md_stage(stage)->def.forces.gyrations.dt == 0 || stage_is_empty(stage) ||
            !frame->attribute[ATTRIBUTE_charge])
            continue;
        status = carom_magnetic_field_set(&field, &cpu, &frame->box, stage, (const double[]){start, 0}, err);
        if (status == CAROM_OK) status = check_stage(model, &field, frame, err);
    }
    carom_magnetic_field_destroy(&field);
    return status;
}
