/* The error of the cutoff is Kolafa and Perram's (Mol. Simul. 9, 351, 1992). That of the mesh is Hockney and Eastwood's
 * sum over aliases, as an integral and one axis at a time, with the force of a charge on itself (Ballenegger, Cerda and
 * Holm, Comput. Phys. Commun. 182, 1919, 2011). Both take the charges' surroundings from a survey. Errors are forces
 * over the strength. */
#include "forces/coulomb/choice.h"

#include "forces/coulomb/mesh.h"

enum { WAVES = 96, SMALLEST_SIZE = 8 };
static const double HIGHEST_WAVE = 9, MOST_NODES = 1 << 30;

/* For a step, in units of one listed pair: estimated from a molten salt's profile. */
typedef struct {
    double per_stencil_row, per_node;
} cost_model;
static const cost_model CPU_COSTS = {.per_stencil_row = 3.5, .per_node = 7},
                        GPU_COSTS = {.per_stencil_row = 4.5, .per_node = 8};

typedef struct {
    const carom_box *box;
    const carom_charge_totals *totals;
    carom_ewald_request request;
    carom_charge_surroundings around;
    double target;
    int closed_axis;
    /* With alpha 1, integrals across an axis of the potential's transform, its square, and that times k^2. */
    double plain[WAVES], square[WAVES], steep[WAVES];
} problem;

int carom_box_closed_axis(const carom_box *box) {
    for (int axis = 0; axis < 3; axis++)
        if (!box->periodic[axis]) return axis;
    return NO_CLOSED_AXIS;
}

static double wave_at(int k) { return (k + 0.5) * HIGHEST_WAVE / WAVES; }

static void integrate_across(problem *p) {
    enum { STEPS = 40 };
    for (int k = 0; k < WAVES; k++) {
        const double least = wave_at(k) * wave_at(k), range = log(1 + 40 / least);
        for (int step = 0; step < STEPS; step++) {
            const double k2 = least * exp((step + 0.5) * range / STEPS), phi = 4 * CAROM_PI / k2 * exp(-k2 / 4);
            const double weight = CAROM_PI * k2 * range / STEPS * 2 * HIGHEST_WAVE / WAVES / pow(2 * CAROM_PI, 3);
            p->plain[k] += weight * phi;
            p->square[k] += weight * phi * phi;
            p->steep[k] += weight * phi * phi * k2;
        }
    }
}

/* The square of the error that a mesh has along one axis. */
static double axis_error2(const problem *p, int order, double alpha, double spacing) {
    const double g = 2 * CAROM_PI / (alpha * spacing);
    double between = 0, own = 0;
    for (int k = 0; k < WAVES; k++) {
        const double wave = wave_at(k);
        if (2 * wave > g) between += p->steep[k];
        for (int side = -1; side <= 1 && 2 * wave <= g; side += 2) {
            double alias = 1;
            for (int power = 0; power < order; power++) alias *= wave / (wave + side * g);
            between += alias * alias * (2 * p->steep[k] + (g * g + 2 * side * g * wave) * p->square[k]);
            own += alias * p->plain[k];
        }
    }
    return p->around.crowding * alpha * between +
           p->totals->fourths / p->totals->count * pow(alpha * alpha * own * g, 2) / 2;
}

static double cutoff_error(const problem *p, double alpha, double cutoff) {
    return 2 * sqrt(p->around.crowding / cutoff) * exp(-pow(alpha * cutoff, 2));
}

static double edge_length(const problem *p, const carom_ewald_choice *c, int axis) {
    double edge[3] = {axis == 0, axis == 1, axis == 2};
    carom_box_from_edges(p->box, edge, edge);
    return dvec_length(dvec_from(edge)) * (axis == p->closed_axis ? c->thickness : 1);
}

static double error_of(const problem *p, const carom_ewald_choice *c) {
    double error2 = pow(cutoff_error(p, c->alpha, c->cutoff), 2);
    for (int axis = 0; axis < 3; axis++)
        error2 += axis_error2(p, (int)c->order, c->alpha, edge_length(p, c, axis) / c->size[axis]);
    return sqrt(error2) / p->target;
}

/* Even, and with no prime factor above 7. A power of two is the fastest. */
static double transform_size(double least) {
    const double power_of_two = exp2(ceil(log2(least)));
    if (least >= SMALLEST_SIZE && power_of_two < 1.05 * least) return power_of_two;
    for (int64_t size = 2 * (int64_t)ceil(fmin(fmax(least, SMALLEST_SIZE), MOST_NODES) / 2);; size += 2) {
        int64_t rest = size;
        for (int prime = 2; prime <= 7; prime++)
            while (rest % prime == 0) rest /= prime;
        if (rest == 1 || size > 1 << 16) return (double)size;
    }
}

/* A slab's mesh is twice as thick as the charges with their Gaussians. */
static double thickness_for(const problem *p, double cutoff) {
    if (p->closed_axis == NO_CLOSED_AXIS) return 0;
    const double filled = p->box->dimensions == 2 ? 0 : p->request.may_leave_box || p->totals->leaves_box ? 2 : 1;
    return 2 * (filled + cutoff / carom_box_width(p->box, p->closed_axis));
}

/* The cutoff and the mesh each get half the square of the error. */
static carom_ewald_choice choice_for(const problem *p, double cutoff, int order) {
    const double allowed = p->target / sqrt(2);
    carom_ewald_choice c = {.accuracy = p->request.accuracy,
                            .other_cutoff = p->request.other_cutoff,
                            .alpha = sqrt(fmax(4, log(cutoff_error(p, 0, cutoff) / allowed))) / cutoff,
                            .cutoff = cutoff,
                            .order = order,
                            .thickness = thickness_for(p, cutoff)};
    double fine = 1e-3, coarse = 1;
    for (int halving = 0; halving < 10; halving++) {
        const double middle = sqrt(fine * coarse);
        *(3 * axis_error2(p, order, c.alpha, middle / c.alpha) <= allowed * allowed ? &fine : &coarse) = middle;
    }
    for (int axis = 0; axis < 3; axis++) c.size[axis] = transform_size(edge_length(p, &c, axis) * c.alpha / fine);
    return c;
}

static double nodes_of(const carom_ewald_choice *c) { return c->size[0] * c->size[1] * c->size[2]; }

static double cost_of(const problem *p, const carom_ewald_choice *c, int ranks) {
    const cost_model costs = p->request.is_gpu ? GPU_COSTS : CPU_COSTS;
    const double reach = 1.12 * fmax(c->cutoff, c->other_cutoff), count = p->totals->count;
    const double pairs = fmin(count, p->around.density * carom_ball_volume(3, 2 * reach));
    return count * (pairs + costs.per_stencil_row * c->order * c->order) + costs.per_node * nodes_of(c) * ranks;
}

/* It leaves room for a skin, and for a box that shrinks. */
static double longest_cutoff(const problem *p) {
    const double width = carom_box_narrowest_period(p->box);
    return fmin(width / 2, fmax(p->request.other_cutoff, (p->request.changes_box ? 0.42 : 0.45) * width));
}

static carom_ewald_choice cheapest(const problem *p, int ranks) {
    enum { RUNGS = 60 };
    const double spacing = cbrt(carom_box_volume(p->box) / p->totals->count);
    const double top =
        fmin(longest_cutoff(p), p->box->dimensions == 3 && p->closed_axis == NO_CLOSED_AXIS ? 16 * spacing : HUGE_VAL);
    const double bottom = fmin(top, cbrt(1 / p->around.density));
    carom_ewald_choice best = {0};
    double least = HUGE_VAL;
    for (int rung = -1; rung <= RUNGS; rung++) {
        const double cutoff =
            rung < 0 ? fmin(p->request.other_cutoff, longest_cutoff(p)) : top * pow(bottom / top, (double)rung / RUNGS);
        for (int order = LOWEST_ORDER;
             order <= HIGHEST_ORDER && cutoff > 0 && (rung < 0 || cutoff > p->request.other_cutoff); order++) {
            const carom_ewald_choice c = choice_for(p, cutoff, order);
            const double cost = cost_of(p, &c, ranks) * (nodes_of(&c) > MOST_NODES ? 1e9 : 1);
            if (cost < least) best = c;
            least = fmin(least, cost);
        }
    }
    return best;
}

/* Errors come from neighbours within a few 1 / alpha, and cells of one size would miss clusters of another. */
static carom_status survey_for(problem *p, const carom_charge_sample *sample, double alpha, carom_error *err) {
    carom_charge_surroundings wide;
    TRY(carom_charges_survey(sample, p->totals, 1.2 / alpha, &p->around, err));
    TRY(carom_charges_survey(sample, p->totals, 2.4 / alpha, &wide, err));
    p->around.crowding = fmax(p->around.crowding, wide.crowding);
    p->around.density = wide.density;
    return CAROM_OK;
}

/* A node gets less than 0.6 of the peak, and mostly far less. Where the accuracy can spare some bits, they are more
 * room for the charges to gather before the next survey. */
static double finest_counts(const problem *p) {
    const double spare = fmax(1, fmin(16, p->request.accuracy / 1e-5));
    return exp2(floor(log2((double)COORD_QUARTER / (0.6 * spare * p->around.peak))));
}

static bool still_suits(const problem *p, const carom_ewald_choice *c) {
    const double error = error_of(p, c);
    return error <= 1.3 && error >= 0.4 * c->error &&
           c->cutoff <= fmax(longest_cutoff(p), 0.48 * carom_box_narrowest_period(p->box)) &&
           c->thickness >= 0.99 * thickness_for(p, c->cutoff) && c->counts_per_charge <= 2 * finest_counts(p);
}

carom_status carom_ewald_choose(const carom_charge_sample *sample, const carom_charge_totals *totals,
                                carom_ewald_request request, carom_ewald_choice *choice, carom_error *err) {
    enum { ROUNDS = 4 };
    const carom_box *box = &sample->box;
    const double spacing = pow(carom_box_volume(box) / totals->count, 1.0 / box->dimensions);
    problem p = {.box = box,
                 .totals = totals,
                 .request = request,
                 .target = request.accuracy * totals->squares / totals->count / (spacing * spacing),
                 .closed_axis = carom_box_closed_axis(box)};
    integrate_across(&p);
    bool is_made = choice->accuracy == request.accuracy && choice->other_cutoff == request.other_cutoff;
    /* The survey's cells follow the choice, and the choice the survey. */
    for (int round = 0; round < ROUNDS; round++) {
        TRY(survey_for(&p, sample, is_made ? choice->alpha : 1 / spacing, err));
        if (is_made && still_suits(&p, choice) && (round == 0 || error_of(&p, choice) <= 1.1)) break;
        *choice = cheapest(&p, ranks_count(sample->ranks));
        choice->error = error_of(&p, choice);
        choice->counts_per_charge = finest_counts(&p);
        is_made = true;
    }
    if (nodes_of(choice) <= MOST_NODES) return CAROM_OK;
    return carom_fail(
        err, CAROM_RUN_FAILED,
        "the Coulomb sum would need a mesh of %.3g nodes, and %.3g is the most; ask for less `accuracy`, or "
        "leave less of the box empty",
        nodes_of(choice), MOST_NODES);
}
