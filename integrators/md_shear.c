/* An MD engine's sheared box: its flips, and the quasistatic steps of the minimiser. */
#include "integrators/flipping.h"
#include "integrators/md_internal.h"

/* A step may take the tilt beyond where it flips. */
double carom_md_steepest_tilt(const carom_box *box) { return box->size[0] / box->size[1] / 2 + LARGEST_STEP_STRAIN; }

static double edges_tilted(const carom_box *box, double strain) {
    return (box->tilt[0] + strain) * box->size[1] / box->size[0];
}

bool carom_md_is_overtilted(const carom_md *md, double strain) {
    return md_tilts_box(&md->def) && fabs(edges_tilted(&md->box, strain)) > 0.5 + 1e-12;
}

void carom_md_flip(carom_md *md) {
    if (!carom_md_is_overtilted(md, 0)) return;
    const carom_flipping flipping = {.particles = particles_at(md->step.particles, md_tick(md)),
                                     .bodies = md->step.rigid.bodies,
                                     .flips = (int)rint(edges_tilted(&md->box, 0))};
    md->box.tilt[0] -= flipping.flips * md->box.size[0] / md->box.size[1];
    md->shear.flips += flipping.flips;
#ifdef CAROM_WITH_CUDA
    if (md->device->is_gpu) {
        carom_flipping_run_gpu(md->device, &flipping);
        return;
    }
#endif
#pragma omp parallel for schedule(static) num_threads(md->device->threads)
    for (int i = 0; i < flipping_threads(&flipping); i++) flip_particle(&flipping, i);
}

static carom_status minimise(carom_md *md, carom_error *err) {
    enum { MAX_ITERATIONS = 1000000 };
    md->has_converged = false;
    md->integrator_state->fire = (carom_fire){0};
    md->called_at = -1;
    TRY(carom_md_refit(md, err));
    return carom_md_tick_to(md, md_tick(md) + MAX_ITERATIONS, err);
}

carom_status carom_md_shear_quasistatically(carom_md *md, int64_t target, carom_error *err) {
    for (; md_step(md) < target; md->shear.increments++) {
        /* A body keeps its shape, and the minimiser puts its members back in their places with its first move. */
        md->shear.strain = md->def.shear_step;
        TRY(minimise(md, err));
        md->shear.shortfalls += !md->has_converged;
    }
    return CAROM_OK;
}

void carom_md_archive_shear(carom_md *md, carom_archive *a) {
    carom_md_shear *s = &md->shear;
    if (!carom_archive_holds(a, "stepper.shear.strain", md_tilts_box(&md->def) || s->earlier != 0 || s->flips != 0))
        return;
    ARCHIVE(a, "stepper.shear.strain", s->strain);
    ARCHIVE(a, "stepper.shear.earlier", s->earlier);
    ARCHIVE(a, "stepper.shear.built_strain", md->clock->built_strain);
    ARCHIVE(a, "stepper.shear.flips", s->flips);
    ARCHIVE(a, "stepper.shear.increments", s->increments);
    ARCHIVE(a, "stepper.shear.shortfalls", s->shortfalls);
}
