#include "tests/all_pairs.h"

#include "core/vector.h"
#include "tests/support.h"

#include <string.h>

static const double FORCE_TOLERANCE = 1e-4;
/* Within this share of the cutoff, single precision may put a pair on either side. */
static const double DOUBT = 2e-6;

static double distance(const carom_frame *frame, size_t i, size_t j, double d[3]) {
    const carom_box *box = &frame->box;
    vector_difference(frame->position + 3 * i, frame->position + 3 * j, d);
    const double edges[3][3] = {{box->size[0], 0, 0},
                                {box->tilt[0] * box->size[1], box->size[1], 0},
                                {box->tilt[1] * box->size[2], box->tilt[2] * box->size[2], box->size[2]}};
    /* Whatever lies within half a width is found edge by edge, from the last. */
    for (int axis = 2; axis >= 0; axis--) {
        double sheared = d[axis];
        if (axis == 1) sheared -= box->tilt[2] * d[2];
        if (axis == 0) sheared -= box->tilt[0] * (d[1] - box->tilt[2] * d[2]) + box->tilt[1] * d[2];
        const double turns = box->periodic[axis] ? rint(sheared / box->size[axis]) : 0;
        for (int k = 0; k < 3; k++) d[k] -= turns * edges[axis][k];
    }
    return vector_length(d);
}

static void *fetch(carom_arena *arena, const carom_md *md, const void *from, size_t bytes) {
    void *copy = carom_arena_take(arena, bytes + 1, 1);
    carom_copy(md->device, copy, from, bytes);
    CHECK_OK(carom_device_wait(md->device, &failure));
    return copy;
}

/* A quick way out for most pairs. */
static bool are_far_apart(const double *a, const double *b, const double limits[3]) {
    bool far = false;
    for (int k = 0; k < 3; k++) far |= fabs(fabs(a[k] - b[k]) - 0.5) < 0.5 - limits[k];
    return far;
}

void check_list_holds_every_pair(carom_md *md, const carom_frame *frame, carom_pair_set pairs) {
    carom_arena arena = {0};
    const size_t count = frame->count;
    carom_rows rows = md->step.rows[0];
    const uint32_t *id = fetch(&arena, md, md->step.particles.id, count * sizeof *id);
    const int *lengths = fetch(&arena, md, rows.lengths, count * sizeof *lengths);
    rows.entries = fetch(&arena, md, rows.entries, md->list.entries.width);
    bool *is_listed = carom_arena_take(&arena, count + 1, sizeof *is_listed);
    const double cutoff = carom_pair_longest_cutoff(pairs);
    double *fractions = carom_arena_take(&arena, 3 * count + 1, sizeof *fractions), limits[3];
    for (size_t i = 0; i < count; i++) carom_box_to_fractions(&frame->box, frame->position + 3 * i, fractions + 3 * i);
    for (int k = 0; k < 3; k++) limits[k] = 1.01 * cutoff / carom_box_width(&frame->box, k);
    for (int i = 0; i < (int)count; i++) {
        memset(is_listed, 0, count * sizeof *is_listed);
        assert_in_range(lengths[i], 0, rows.capacity);
        for (int k = 0; k < lengths[i]; k++) {
            const int j = md->device->is_gpu ? rows.entries[rows_index_gpu(&rows, i, k)] : rows_of_cpu(&rows, i)[k];
            if (j < 0 || j >= (int)count || j == i || is_listed[id[j]])
                fail_msg("row %d holds %d twice, or wrongly", i, j);
            is_listed[id[j]] = true;
        }
        double d[3];
        for (size_t j = 0; j < count; j++)
            if (!are_far_apart(fractions + 3 * (size_t)id[i], fractions + 3 * j, limits) && j != id[i] &&
                !is_listed[j] && !(distance(frame, id[i], j, d) >= cutoff))
                fail_msg("at step %d the list lacks the pair %u, %zu", (int)md_step(md), id[i], j);
    }
    carom_arena_destroy(&arena);
}

/* Each sum is kept beside the error that it may have. */
typedef struct {
    double force[3], force_error, energy, energy_error, virial[6], virial_error;
} judged;

static double lj_energy(const carom_pair_def *p, double r) {
    return 4 * p->epsilon * (pow(p->sigma / r, 12) - pow(p->sigma / r, 6));
}

static double lj_force(const carom_pair_def *p, double r) {
    return 24 * p->epsilon * (2 * pow(p->sigma / r, 12) - pow(p->sigma / r, 6)) / r;
}

static void judge_pair(judged *sum, const carom_pair_def *p, const double d[3], double r) {
    const double cutoff = p->potential == CAROM_WCA ? exp2(1.0 / 6) * p->sigma : p->cutoff;
    if (r > cutoff * (1 + DOUBT)) return;
    double force = lj_force(p, r), energy = lj_energy(p, r);
    if (p->shift != CAROM_SHIFT_NONE || p->potential == CAROM_WCA) energy -= lj_energy(p, cutoff);
    if (p->shift == CAROM_SHIFT_FORCE) {
        force -= lj_force(p, cutoff);
        energy += (r - cutoff) * lj_force(p, cutoff);
    }
    const double tolerance = r > cutoff * (1 - DOUBT) ? 1 : FORCE_TOLERANCE;
    /* Where repulsion and attraction cancel, what is left cannot be better than the rounding of either. */
    const double rounding = 8 * (double)REAL_EPSILON * 24 * p->epsilon * pow(p->sigma / r, 6);
    sum->force_error += tolerance * fabs(force) + rounding / r;
    sum->energy_error += (tolerance * fabs(energy) + rounding) / 2;
    sum->virial_error += (tolerance * fabs(force) * r + rounding) / 2;
    static const int FIRST[] = {0, 1, 2, 0, 0, 1}, SECOND[] = {0, 1, 2, 1, 2, 2};
    for (int k = 0; k < 3; k++) sum->force[k] += force * d[k] / r;
    for (int k = 0; k < 6; k++) sum->virial[k] += force * d[FIRST[k]] * d[SECOND[k]] / r / 2;
    sum->energy += energy / 2;
}

static void judge_particle(judged *sum, const carom_frame *frame, carom_pair_set pairs, size_t i) {
    sum->force[0] = sum->force[1] = sum->force[2] = sum->force_error = 0;
    for (size_t j = 0; j < frame->count; j++) {
        double d[3];
        const double r = distance(frame, i, j, d);
        for (int potential = 0; potential < CAROM_POTENTIALS && j != i; potential++) {
            const carom_pair_def *pair = carom_pair_between(pairs, potential, frame->type[i], frame->type[j]);
            if (pair) judge_pair(sum, pair, d, r);
        }
    }
}

void check_forces(carom_md *md, carom_frame *frame, carom_pair_set pairs) {
    for (size_t k = 0; k < 3 * frame->count; k++) frame->velocity[k] = 0;
    carom_totals totals;
    carom_frame kicked = {.box = frame->box};
    CHECK_OK(carom_md_set_velocities(md, frame, &failure));
    CHECK_OK(carom_md_observe(md, &totals, &failure));
    /* After a step from rest, the stored velocity is the opening kick alone. */
    CHECK_OK(carom_md_advance(md, md_step(md) + 1, &failure));
    CHECK_OK(carom_particles_download(md->device, md->step.particles, &kicked, &failure));
    judged sum = {0};
    for (size_t i = 0; i < frame->count; i++) {
        judge_particle(&sum, frame, pairs, i);
        for (size_t k = 0; k < 3; k++)
            CHECK_NEAR(kicked.velocity[3 * i + k] * 2 * frame->mass[i] / md->def.dt, sum.force[k], sum.force_error);
    }
    CHECK_NEAR(totals.potential_energy, sum.energy, sum.energy_error);
    for (int k = 0; k < 6; k++)
        CHECK_NEAR(totals.pressure[k] * carom_box_volume(&frame->box), sum.virial[k], sum.virial_error);
    carom_frame_destroy(&kicked);
}
