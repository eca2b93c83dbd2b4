#include "forces/contact/contact_sum_cpu.h"
#include "forces/pair/coulomb_sum_cpu.h"
#include "forces/pair/mixed_sum_cpu.h"
#include "forces/wall/wall_sum.h"
#include "integrators/methods/move_cpu.h"
#include "integrators/methods/sums.h"

/* Some particles of one level, and their loads. */
typedef struct {
    const carom_md_step *c;
    carom_rows rows;
    carom_force_args now;
    int begin, end;
    bool observes;
    carom_force_sum loads[CHUNK];
} chunk_loads;

CAROM_INLINE void sum_pairs(chunk_loads *k, carom_pair_kind kind, bool measures) {
    /* Private copies, which the compiler knows that no store can change. */
    const carom_pairs pairs = k->c->forces.pairs;
    const carom_rows rows = k->rows;
    const carom_force_args now = k->now;
    for (int i = k->begin; i < k->end; i++)
        k->loads[i - k->begin] = PAIRS_ARE_LJ(kind)
                                     ? lj_sum_cpu(&pairs.lj, &rows, now.to_length, now.particles.pos, i, kind, measures)
                                     : mixed_sum_cpu(&pairs, &rows, &now, i, kind == PAIRS_TABULATED, measures);
}

CAROM_INLINE void add_pairs(chunk_loads *k, bool measures) {
#define SUM_KIND(KIND) \
    case KIND: sum_pairs(k, KIND, measures); break;
    const carom_pairs *pairs = &k->c->forces.pairs;
    if (pairs->lj.layers > 0) switch (pairs->lj.kind) {
            CAROM_PAIR_KINDS(SUM_KIND)
        }
    if (!pairs_are_charged(pairs)) return;
    const carom_coulomb_term term = pairs->coulomb;
    const carom_rows rows = k->rows;
    for (int i = k->begin; i < k->end; i++) {
        const carom_force_sum net = coulomb_sum_cpu(&term, &rows, k->now.to_length, i, measures);
        force_sum_add(&k->loads[i - k->begin], &net);
    }
}

CAROM_INLINE void add_contacts(chunk_loads *k, bool measures) {
    const carom_contacts *contacts = &k->c->forces.contacts;
#define SUM_IF(each)                     \
    if (contacts->scales.form == (each)) \
    contact_sum_cpu(contacts, &k->rows, &k->now, k->begin, k->end, k->loads, !k->observes, measures, each)
    SUM_IF(CONTACT_SLIDES);
    SUM_IF(CONTACT_ROLLS);
    SUM_IF(CONTACT_FULL);
#undef SUM_IF
}

/* It is large, and the same whether or not it measures. */
CAROM_SELDOM void add_at_walls(chunk_loads *k, bool measures) {
    (void)measures;
    const carom_wall_groups walls = k->c->confinement.walls;
    for (int i = k->begin; i < k->end; i++) {
        if (!walls_are_near(&walls, k->now.step, k->now.particles.pos[i])) continue;
        const carom_force_sum net =
            wall_load(&k->c->forces.at_walls, &k->c->confinement.walls, &k->now, i, k->observes);
        force_sum_add(&k->loads[i - k->begin], &net);
    }
}

static void add_formulas(chunk_loads *k, bool measures) {
    carom_formula_moment moment = {.now = k->now, .is_due = true};
    carom_formula_job job = step_formula_job(k->c);
    job.formulas.moment = &moment;
    job.rows = k->rows;
    job.begin = k->begin;
    job.end = k->end;
    job.force = (real *)k->loads;
    job.energy = measures ? job.force + offsetof(carom_force_sum, energy) / sizeof(real) : NULL;
    job.force_stride = job.energy_stride = sizeof *k->loads / sizeof(real);
    for (int kernel = 0; kernel < LOAD_KERNELS; kernel++)
        if (job.formulas.kernels[kernel].function) carom_kernel_call(&job.formulas.kernels[kernel], &job, 0);
}

#define DEFINE_PASS(member)                                                        \
    static void add_##member(chunk_loads *k, bool measures) {                      \
        for (int i = k->begin; i < k->end; i++) {                                  \
            carom_force_sum net = force_sum_zero();                                \
            carom_force_target on = step_target(k->c, &k->now, i, measures, &net); \
            sum_##member(&k->c->forces.member, &on);                               \
            force_sum_add(&k->loads[i - k->begin], &net);                          \
        }                                                                          \
    }
CAROM_PLAIN_PASSES(DEFINE_PASS)

CAROM_INLINE void sum_particles(chunk_loads *k, bool measures) {
    const carom_forces *forces = &k->c->forces;
    if (forces->pairs.lj.layers == 0) memset(k->loads, 0, sizeof k->loads);
#define ADD_PASS(name, member) \
    if (name##s_act(&forces->member)) add_##member(k, measures);
    CAROM_FORCE_TERMS(ADD_PASS, SKIP_TERM, SKIP_TERM)
}

static void sum_forces(chunk_loads *k) { sum_particles(k, false); }
static void sum_measures(chunk_loads *k) { sum_particles(k, true); }

CAROM_INLINE void move_loaded(const chunk_loads *k, const carom_integrator_state *state, carom_step_form form) {
    const carom_md_step c = *k->c;
    const int64_t step = k->now.step;
    const carom_particles p = particles_at(c.particles, step);
    const bool takes_lanes = form != FORM_CONFINED && step_moves_in_lanes(&c);
    for (int first = k->begin, end = k->end; first < end; first += LANES) {
        const carom_force_sum *loads = &k->loads[first - k->begin];
        if (takes_lanes && end - first >= LANES &&
            (step_shears(&c, form) ? move_in_lanes(&c, state, step, first, loads, true)
                                   : move_in_lanes(&c, state, step, first, loads, false)))
            continue;
        for (int i = first; i < first + LANES && i < end; i++)
            step_move(&c, form, state, step, i, step_start_of(&p, i), &k->loads[i - k->begin]);
    }
}

static void move_plain(const chunk_loads *k, const carom_integrator_state *s) { move_loaded(k, s, FORM_PLAIN); }
static void move_general(const chunk_loads *k, const carom_integrator_state *s) { move_loaded(k, s, FORM_GENERAL); }
static void move_confined(const chunk_loads *k, const carom_integrator_state *s) { move_loaded(k, s, FORM_CONFINED); }

/* `sums` is the chunk's own. */
static void end_chunk(const chunk_loads *k, carom_step_end end, double sums[ALL_SUMS]) {
    static void (*const MOVES[])(const chunk_loads *, const carom_integrator_state *) = {
        [FORM_PLAIN] = move_plain, [FORM_GENERAL] = move_general, [FORM_CONFINED] = move_confined};
    const carom_md_step *c = k->c;
    if (end == END_MOVE) {
        MOVES[step_form_of(c)](k, c->integrator_state);
        return;
    }
    const bool has_piston = c->barostat.has_piston, measures = end == END_STORE && (k->observes || has_piston);
    double own[ALL_SUMS] = {0};
    for (int i = k->begin; i < k->end && end != END_OBSERVE; i++)
        step_store(c, i, &k->loads[i - k->begin], measures, true);
    for (int i = k->begin; i < k->end && end == END_SUM; i++)
        step_sum(c, FORM_GENERAL, &k->now, i, &k->loads[i - k->begin], has_piston, own);
    for (int i = k->begin; i < k->end && end == END_OBSERVE; i++)
        step_observe(c, &k->now, i, &k->loads[i - k->begin], own);
    if (end != END_STORE) memcpy(sums, own, sizeof own);
}

/* What a pass does to each chunk. One that does not sum the forces recalls them. */
typedef struct {
    bool sums_forces, observes;
    carom_step_end end;
} pass;

static void pass_over_chunk(const carom_md_step *c, pass at, int level, int chunk, double *sums) {
    const bool measures = at.observes || (c->barostat.has_piston && at.end != END_MOVE);
    chunk_loads k;
    k.c = c;
    k.rows = c->rows[level];
    k.now = step_force_args(c, FORM_GENERAL, c->clock->tick[0].step);
    k.observes = at.observes;
    k.begin = k.rows.first + chunk * CHUNK;
    k.end = k.rows.first + chunk_end(chunk, k.rows.count);
    if (step_skips(c, k.begin, k.end - k.begin)) return;
    if (at.sums_forces) (measures ? sum_measures : sum_forces)(&k);
    for (int i = k.begin; i < k.end && !at.sums_forces; i++) k.loads[i - k.begin] = step_recall(c, i, measures, true);
    const bool adds = at.sums_forces && step_needs_last_terms(c);
    for (int i = k.begin; i < k.end && adds; i++) step_add_last_terms(c, &k.now, i, measures, &k.loads[i - k.begin]);
    end_chunk(&k, at.end, sums);
}

static int chunks_before(const carom_md_step *c, int level) {
    int chunks = 0;
    for (int k = 0; k < level; k++) chunks += chunks_of(c->rows[k].count);
    return chunks;
}

static void run_pass(carom_device *dev, const carom_md_step *c, pass at) {
#pragma omp parallel num_threads(threads_for(dev, c->particles.count))
    for (int level = 0; level < c->levels; level++) {
        double *partials = c->partials + (size_t)chunks_before(c, level) * ALL_SUMS;
#pragma omp for schedule(guided) nowait
        for (int chunk = 0; chunk < chunks_of(c->rows[level].count); chunk++)
            pass_over_chunk(c, at, level, chunk, partials + (size_t)chunk * ALL_SUMS);
    }
}

static void total_partials(const carom_md_step *c, double sums[ALL_SUMS]) {
    memset(sums, 0, sizeof(double[ALL_SUMS]));
    for (size_t chunk = 0; chunk < (size_t)chunks_before(c, c->levels); chunk++)
        for (size_t k = 0; k < ALL_SUMS; k++) sums[k] += c->partials[chunk * ALL_SUMS + k];
}

static void make_sites(const carom_device *dev, const carom_md_step *c) {
    const carom_coulomb_term term = c->forces.pairs.coulomb;
    const carom_particles p = particles_at(c->particles, c->clock->tick[0].step);
#pragma omp parallel for schedule(static) num_threads(threads_for(dev, p.count))
    for (int i = 0; i < particles_room(&p); i++) term.sites[i] = coulomb_site(&term, &p, i, c->absorbed_tag);
}

void SIMD_NAME(carom_md_step_forces)(carom_device *dev, const carom_md_step *c, bool observes) {
    if (pairs_are_charged(&c->forces.pairs)) make_sites(dev, c);
    run_pass(dev, c, (pass){.sums_forces = true, .observes = observes, .end = step_end_of(c, observes)});
}

void SIMD_NAME(carom_md_step_move)(carom_device *dev, const carom_md_step *c) {
    carom_tick *tick = &c->clock->tick[0];
    const carom_step_end reached = step_end_of(c, false);
    if (step_needs_sums(c)) {
        double sums[ALL_SUMS];
        if (reached != END_SUM) run_pass(dev, c, (pass){.end = END_SUM});
        total_partials(c, sums);
        carom_allreduce_sum(dev->ranks, sums, STEP_SUMS, NULL);
        update_thermostat(c, tick->step, sums, &c->integrator_state->scaling);
        update_box(c, tick->step, sums, &c->integrator_state->cell);
        update_minimiser(c, tick->step, sums, &c->integrator_state->fire);
    }
    if (step_has_bodies(c)) carom_bodies_pass_cpu(dev, c, step_body_phases(c), 0);
    if (reached != END_MOVE) run_pass(dev, c, (pass){.end = END_MOVE});
    tick->step++;
}

void SIMD_NAME(carom_md_step_observe)(carom_device *dev, const carom_md_step *c, double *sums) {
    if (step_end_of(c, true) != END_OBSERVE) run_pass(dev, c, (pass){.observes = true, .end = END_OBSERVE});
    total_partials(c, sums);
}
