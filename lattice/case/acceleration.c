#include "lattice/case/case.h"

/* Relative to the fields. A larger change that does not keep its direction is that of an unsteady flow. */
static const double LARGE_CHANGE = 0.03, MAX_JUMP = 0.1;

/* Rounding in `half`, thermal noise, sound that is meant, interfaces, moving walls and particles that push all make a
 * course that cannot be extrapolated. */
bool carom_stage_may_extrapolate(const carom_model *model, const carom_stage *stage) {
    const carom_lbm_stage *own = lbm_stage(stage);
    for (int wall = 0; wall < model->walls.count; wall++)
        if (carom_model_wall_moves(model, wall)) return false;
    return stage->steady > 0 && stage->accelerates && !model->grid.is_half && !model->grid.has_second_phase &&
           own->def.temperature == 0 && !own->has_true_sound && (!model_has_particles(model) || stage->is_passive);
}

/* Inner products. The residual is what the round's steps did; the change has the last extrapolation too. */
typedef struct {
    double residual, change, earlier_change, noise;
    double residual_along_change, change_along_earlier, change_along_course;
} products;

static double entry_of(const carom_sketch *sketch, int k) {
    return k < SKETCH_BUCKETS ? sketch->buckets[k] : sketch->mean;
}

static products take_round(carom_momentum *m, const carom_sketch *sketches, const double *scales, int fields) {
    products p = {0};
    for (int field = 0; field < fields; field++) {
        const double weight = scales[field] * scales[field];
        p.noise += weight * sketches[field].noise * sketches[field].noise;
        for (int k = 0; k <= SKETCH_BUCKETS; k++) {
            const double now = entry_of(&sketches[field], k), earlier = m->fields[field].change.values[k];
            const double change = now - m->fields[field].last.values[k], residual = change - m->share * earlier;
            p.residual += weight * residual * residual;
            p.change += weight * change * change;
            p.earlier_change += weight * earlier * earlier;
            p.residual_along_change += weight * residual * change;
            p.change_along_earlier += weight * change * earlier;
            p.change_along_course += weight * change * (now - m->fields[field].at_restart.values[k]);
            m->fields[field].last.values[k] = now;
            m->fields[field].change.values[k] = change;
        }
    }
    return p;
}

bool carom_momentum_update(carom_momentum *m, const carom_sketch *sketches, const double *scales, int fields) {
    if (++m->tests_waited < exp2(m->doublings)) return false;
    m->tests_waited = 0;
    const products p = take_round(m, sketches, scales, fields);
    const bool rings = m->rounds_since_restart > 1 && p.residual > 9 * fmax(m->least_residual, p.noise);
    const bool wanders = m->rounds > 1 && p.change > LARGE_CHANGE * LARGE_CHANGE &&
                         p.change_along_earlier < 0.9 * sqrt(p.change * p.earlier_change);
    const bool overshoots = p.residual_along_change < 0 || p.change_along_course < 0;
    m->doublings += rings || wanders;
    if (m->rounds++ == 0 || rings || wanders || overshoots) {
        m->rounds_since_restart = 0;
        m->least_residual = HUGE_VAL;
        for (int field = 0; field < fields; field++) m->fields[field].at_restart = m->fields[field].last;
    }
    m->least_residual = fmin(m->least_residual, p.residual);
    m->share = fmin(m->rounds_since_restart / (m->rounds_since_restart + 3), MAX_JUMP / sqrt(p.change));
    m->rounds_since_restart++;
    return true;
}
