/* The pass with which an MD engine finds how far a magnetic field turns each charge. */
#include "core/device/simd.h"
#include "integrators/md_internal.h"

carom_status carom_md_adopt_coils(carom_md *md, carom_error *err) {
    enum { TYPICAL_STEPS = 4096 }; /* and not the stage's own, or a longer run would take another course */
    const carom_gyration_set *set = &md->def.forces.gyrations;
    if (!md->step.forces.gyrations.is_used) return CAROM_OK;
    TRY(carom_coil_set_fill(&md->coils, md->device, set->coils, set->coil_count, &md->box, err));
    const int count = md->def.forces.fields.count;
    const dvec *currents = (const dvec *)md->setpoints.fields.data + md_tick(md) % SETPOINT_STEPS * count;
    return carom_coil_set_tabulate(&md->coils, md->device, &md->box, currents, count,
                                   md_changes_box(&md->def) ? 0 : set->accuracy,
                                   (double)md->step.particles.total * TYPICAL_STEPS, err);
}

/* Its kernel takes the place of a force's, and so gets units that turn a field times charge over mass into a tangent.
 */
static void add_compiled_field(const carom_md *md, const carom_kernel *kernel) {
    const carom_md_step *c = &md->step;
    const int count = c->particles.count;
    carom_formula_job job = step_formula_job(c);
    job.formulas.units = (carom_units){.length = md->def.dt / 2, .energy = 1};
    job.end = count;
    job.force = (real *)c->forces.gyrations.tangents;
    job.force_stride = sizeof(carom_vel4) / sizeof(real);
    if (md->device->is_gpu) {
        if (count > 0) carom_kernel_launch(md->device, kernel, (size_t)count, &job);
        return;
    }
#pragma omp parallel for schedule(static) firstprivate(job) num_threads(threads_for(md->device, count))
    for (int chunk = 0; chunk < chunks_of(count); chunk++) {
        job.begin = chunk * CHUNK;
        job.end = chunk_end(chunk, count);
        job.force = (real *)(c->forces.gyrations.tangents + job.begin);
        carom_kernel_call(kernel, &job, 0);
    }
}

static void find_gyrations(const carom_md *md, carom_hook_call call) {
    const carom_md_step *c = &md->step;
    if (!c->forces.gyrations.is_used) return;
    const bool is_compiled = formula_set_has(&md->def.forces.formulas, FORMULAS_OF_GYRATION);
    const carom_gyration_job job = {.now = {.particles = c->particles, .to_length = c->to_length, .clock = c->clock},
                                    .turn = call.turn,
                                    .stretch = c->integrator_state->cell.stretch,
                                    .pbc = c->confinement.walls.pbc,
                                    .origin = c->origin,
                                    .dt = md->def.dt,
                                    .fields = c->forces.fields,
                                    .coils = md->coils.coils,
                                    .table = md->coils.table,
                                    .tangents = c->forces.gyrations.tangents,
                                    .moment = is_compiled ? c->forces.formulas.moment : NULL};
    carom_gyrations_find(md->device, &job);
    if (is_compiled) add_compiled_field(md, &c->forces.formulas.kernels[FORMULAS_OF_GYRATION]);
}

const carom_force_term carom_term_of_gyrations = {.hooks = {[BEFORE_FORCES] = find_gyrations}};
