/* How far a flow is from its steady state. docs/fluid.md states the rule. */
#include "lattice/case/case.h"

enum { VELOCITY, PRESSURE, FIRST_SCALAR };
/* No run gets closer than its rounding lets it, so that is overlooked, up to this many tolerances. */
static const double MAX_NOISE = 4;

static int fields_of(const carom_lbm_case *flow) { return FIRST_SCALAR + flow->model->grid.scalars; }

static carom_status clear_histories(carom_lbm_case *flow, carom_error *err) {
    if (!flow->histories) TRY_TAKE(&flow->state->arena, flow->histories, fields_of(flow), err);
    memset(flow->histories, 0, (size_t)fields_of(flow) * sizeof *flow->histories);
    flow->distance = HUGE_VAL;
    if (!flow->momentum) TRY_TAKE(&flow->state->arena, flow->momentum, 1, err);
    memset(flow->momentum, 0, sizeof *flow->momentum);
    return CAROM_OK;
}

carom_status carom_lbm_case_begin_histories(carom_lbm_case *flow, carom_error *err) {
    carom_sketch velocity, pressure;
    TRY(clear_histories(flow, err));
    if (!flow->fluid->def.is_frozen) carom_lbm_unsettle(flow->fluid);
    TRY(carom_lbm_sketch(flow->fluid, &velocity, &pressure, err));
    flow->histories[VELOCITY].peak = velocity.size;
    return CAROM_OK;
}

void carom_lbm_case_archive_histories(carom_lbm_case *flow, carom_archive *a) {
    carom_error err;
    if (a->is_loading || !flow->histories) carom_archive_keep_error(a, clear_histories(flow, &err), &err);
    if (a->status != CAROM_OK || !carom_archive_holds(a, "fluid.histories", true)) return;
    carom_archive_values(a, "fluid.histories", ITEM_DOUBLE, flow->histories,
                         (size_t)fields_of(flow) * sizeof *flow->histories / sizeof(double));
    ARCHIVE(a, "fluid.distance", flow->distance);
    for (int k = 0; k < fields_of(flow); k++)
        carom_archive_expect(a, flow->histories[k].samples >= 0 && flow->histories[k].samples < 1e15, "history");
    if (!carom_archive_holds(a, "fluid.momentum", flow->momentum->rounds > 0)) return;
    carom_archive_values(a, "fluid.momentum", ITEM_DOUBLE, flow->momentum,
                         (offsetof(carom_momentum, fields) + (size_t)fields_of(flow) * sizeof *flow->momentum->fields) /
                             sizeof(double));
}

static double share_of(double part, double whole) { return part > 0 ? part / whole : 0; }
static double beyond(double scatter, double noise) { return sqrt(fmax(0, scatter * scatter - noise * noise)); }

/* A drift that dies away faster than the stage has so far lasted has less than its rate times that time still to go.
 * Of any slower one nothing can be said. The rate is read from the last span, or through noise from the last half.
 * The earlier change counts too, as a drift may be just turning round. */
static double distance_of(carom_trend trend, double size, double noise, double tolerance) {
    const bool dies_away = trend.persistence < 1 - 1.6 / trend.spans;
    if (!dies_away && trend.change > (double)REAL_EPSILON * size) return HUGE_VAL;
    const double drift = fmin(trend.spans * fmax(trend.change, trend.earlier_change / 3),
                              2 * fmax(trend.change_in_half, fmax(trend.change, trend.earlier_change)));
    return share_of(fmax(drift, beyond(trend.scatter, fmin(noise, MAX_NOISE * tolerance * size))), size);
}

/* A drift of the pressure shows in the velocity. Sound does too, but in a slow flow far less than in the pressure. */
static double distance_of_pressure(const carom_lbm_case *flow, carom_trend trend, const carom_sketch *pressure,
                                   double speed) {
    const carom_lbm_stage *stage = lbm_stage(flow->stage);
    const double width = flow->scales[flow->stage - flow->model->stages].width;
    const double stress = flow->settings->density * speed * (speed + stage->def.viscosity / width);
    const double swing = fmax(trend.bend, beyond(trend.scatter, trend.change / sqrt(12)));
    return share_of(beyond(swing, pressure->noise), fmax(pressure->size, stress));
}

static double distance_of_flow(const carom_lbm_case *flow, const carom_trend *trends, const carom_sketch *sketches) {
    const bool is_driven = flow->scales[flow->stage - flow->model->stages].is_driven;
    const carom_sketch *velocity = &sketches[VELOCITY];
    const double peak = flow->histories[VELOCITY].peak;
    /* In `half`, a flow that is lost in the rounding may be just beginning, unless it has been far faster. */
    const bool may_be_beginning = flow->model->grid.is_half && is_driven && peak <= 100 * velocity->size;
    if (velocity->size <= fmax(velocity->noise, (double)FLT_EPSILON * peak)) return may_be_beginning ? HUGE_VAL : 0;
    const double speed = is_driven ? velocity->size : peak;
    return fmax(distance_of(trends[VELOCITY], speed, velocity->noise, flow->stage->steady),
                distance_of_pressure(flow, trends[PRESSURE], &sketches[PRESSURE], speed));
}

static double distance_of_all(const carom_lbm_case *flow, const carom_trend *trends, const carom_sketch *sketches) {
    const double stirring = share_of(sketches[VELOCITY].noise, sketches[VELOCITY].size);
    double distance = distance_of_flow(flow, trends, sketches);
    for (int k = FIRST_SCALAR; k < fields_of(flow); k++) {
        const double noise = fmax(sketches[k].noise, stirring * sketches[k].size);
        distance = fmax(distance, distance_of(trends[k], sketches[k].size, noise, flow->stage->steady));
    }
    return distance;
}

/* One whose total is conserved would lose some of it where the bounds cut an extrapolation short. */
static unsigned scalars_to_extrapolate(const carom_lbm_case *flow) {
    const carom_lbm_stage *stage = lbm_stage(flow->stage);
    unsigned set = 0;
    for (int k = 0; k < flow->model->grid.scalars; k++) {
        bool is_held = !carom_lbm_is_closed(flow->fluid) || stage->def.scalars[k].is_unbounded;
        for (int wall = 0; wall < flow->model->walls.count; wall++)
            is_held |= wall_holds_scalar(&stage->walls[wall], k);
        set |= (unsigned)is_held << k;
    }
    return set;
}

/* Scalars that do not act on the flow wait for it. The flow's size is that of its energy, in which sound neither grows
 * nor shrinks. */
static carom_status extrapolate(carom_lbm_case *flow, const carom_sketch *sketches, carom_error *err) {
    carom_lbm *fluid = flow->fluid;
    const bool has_scalars = fluid_is_frozen(fluid) || carom_lbm_scalars_act(flow->model, lbm_stage(flow->stage));
    const unsigned scalars = has_scalars ? scalars_to_extrapolate(flow) : 0;
    const double impedance = fluid->def.density * SOUND_SPEED * fluid->layout.spacing / fluid->def.dt;
    double scales[MAX_SKETCHED_FIELDS] = {0};
    if (!fluid_is_frozen(fluid))
        scales[VELOCITY] =
            share_of(1, fmax(DBL_MIN, hypot(sketches[VELOCITY].size, sketches[PRESSURE].size / impedance)));
    if (!(scales[VELOCITY] < 1e100)) scales[VELOCITY] = 0;
    scales[PRESSURE] = scales[VELOCITY] / impedance;
    for (int k = FIRST_SCALAR; k < fields_of(flow); k++)
        if (scalars >> (k - FIRST_SCALAR) & 1 && sketches[k].size > 0) scales[k] = 1 / sketches[k].size;
    if (!carom_momentum_update(flow->momentum, sketches, scales, fields_of(flow))) return CAROM_OK;
    return carom_lbm_extrapolate(fluid, flow->momentum->share, scalars, err);
}

static carom_status find_carrying_step(carom_lbm_case *flow, double least_speed, double *step, carom_error *err) {
    static const double LONGEST_LEAD = 1e12;
    carom_lbm *fluid = flow->fluid;
    carom_lbm_totals totals;
    TRY(carom_lbm_total(fluid, &totals, err));
    *step = fmin(MAX_LATTICE_SPEED * fluid->layout.spacing / fmax(least_speed, totals.max_speed),
                 LONGEST_LEAD * fluid->def.dt);
    return CAROM_OK;
}

/* From here on only the scalars change, so what they did before says nothing of how they will end. */
static carom_status settle(carom_lbm_case *flow, carom_error *err) {
    double step;
    TRY(find_carrying_step(flow, 0, &step, err));
    carom_lbm_settle(flow->fluid, step);
    return clear_histories(flow, err);
}

/* A viscosity only shapes a flow, where buoyancy would drive one that the scalars could outrun. */
static bool scalars_may_lead(const carom_model *model, const carom_stage *stage) {
    const carom_lbm_stage *own = lbm_stage(stage);
    return carom_stage_may_extrapolate(model, stage) && own->viscosity.tree &&
           carom_lbm_scalars_act(model, own) == own->viscosity.node;
}

/* The step leaves room for a flow that is still gaining speed, and is only ever shortened. */
static carom_status let_scalars_lead(carom_lbm_case *flow, carom_error *err) {
    double step;
    TRY(find_carrying_step(flow, flow->scales[flow->stage - flow->model->stages].expected, &step, err));
    if (flow->fluid->scalar_step == 0 || flow->fluid->scalar_step > step)
        carom_lbm_let_scalars_lead(flow->fluid, step / 2);
    return CAROM_OK;
}

static bool may_settle(const carom_lbm_case *flow, const carom_trend *trends, const carom_sketch *sketches,
                       double since) {
    return flow->model->grid.scalars > 0 && !flow->model->grid.has_second_phase && flow->part_count == 0 &&
           flow->stage->accelerates && !fluid_is_frozen(flow->fluid) && flow->fluid->def.temperature == 0 &&
           (!model_has_particles(flow->model) || flow->stage->is_passive) &&
           !carom_lbm_scalars_act(flow->model, lbm_stage(flow->stage)) &&
           distance_of_flow(flow, trends, sketches) < flow->stage->steady / 2 &&
           carom_drives_change(flow->model, flow->stage, flow_spans(flow), flow->start.time, since) <
               flow->stage->steady;
}

carom_status carom_lbm_case_estimate_distance(carom_lbm_case *flow, carom_error *err) {
    carom_sketch sketches[MAX_SKETCHED_FIELDS];
    carom_trend trends[MAX_SKETCHED_FIELDS] = {0};
    TRY(carom_lbm_sketch(flow->fluid, &sketches[VELOCITY], &sketches[PRESSURE], err));
    for (int k = FIRST_SCALAR; k < fields_of(flow); k++)
        TRY(carom_lbm_sketch_scalar(flow->fluid, k - FIRST_SCALAR, &sketches[k], err));
    bool has_trends = true;
    for (int k = 0; k < fields_of(flow); k++) {
        carom_history_add(&flow->histories[k], &sketches[k]);
        has_trends &= carom_history_trend(&flow->histories[k], &trends[k]);
    }
    if (has_trends) {
        /* The last two spans must have seen the drives as they will stay. */
        const double since =
            (double)(flow->fluid->step - flow->start.step) * flow->stage->dt * (1 - 2 / trends[VELOCITY].spans);
        flow->distance = distance_of_all(flow, trends, sketches);
        if (flow->distance < flow->stage->steady)
            flow->distance = fmax(flow->distance, carom_drives_change(flow->model, flow->stage, flow_spans(flow),
                                                                      flow->start.time, since));
        if (flow->distance < flow->stage->steady) return CAROM_OK;
        if (may_settle(flow, trends, sketches, since)) return settle(flow, err);
    }
    if (scalars_may_lead(flow->model, flow->stage)) TRY(let_scalars_lead(flow, err));
    return carom_stage_may_extrapolate(flow->model, flow->stage) ? extrapolate(flow, sketches, err) : CAROM_OK;
}

/* Of a mode that decays by e in so many steps. With momentum, it takes about the geometric mean of that and a round. */
static double steps_for_mode(const carom_lbm_case *flow, const carom_stage *stage, double slow, double ringing) {
    const double round = fmax((double)stage->test_period, 2 * ringing);
    return (2 + fmax(0, -log(stage->steady))) *
           (carom_stage_may_extrapolate(flow->model, stage) ? fmin(slow, 2 * sqrt(slow * round)) : slow);
}

/* The slowest modes are the viscous one across the way, the filling of the box, and a scalar's way through it. */
double carom_lbm_case_steps_to_steady(const carom_lbm_case *flow, int index) {
    const carom_stage *stage = &flow->model->stages[index];
    const carom_lbm_def *def = &lbm_stage(stage)->def;
    const carom_grid *layout = &flow->model->grid;
    const carom_flow_scales *scales = &flow->scales[index];
    const carom_passage *passage = &flow->passages[index];
    const double dx = layout->spacing, sound = SOUND_SPEED * dx / def->dt,
                 length = fmax(passage->length, scales->length);
    const double pores = 4 * dx * (double)flow->voxels.fluid_cells / fmax(1, (double)flow->voxels.cells_at_solids);
    const double across = pow(fmin(scales->width, pores) / CAROM_PI, 2) / (def->viscosity * def->dt);
    const double filling = passage->filling * def->viscosity / (sound * sound * def->dt);
    double flow_steps = def->is_frozen ? 0 : steps_for_mode(flow, stage, fmax(2 * across, filling), 2 * across),
           scalar_steps = 0;
    const bool settles = stage->accelerates && !carom_lbm_scalars_act(flow->model, lbm_stage(stage));
    for (int k = 0; k < layout->scalars; k++) {
        const double pass = settles || scalars_may_lead(flow->model, stage)
                                ? fmax(def->dt, fmin(scalar_shared_pass(layout, def->scalars, k),
                                                     MAX_LATTICE_SPEED * dx / scales->expected))
                                : stage->dt;
        const double diffusing = pow(2 * length / CAROM_PI, 2) / def->scalars[k].diffusivity / pass;
        const double flushing = scales->drives_openings ? 2 * length / (scales->expected * pass) : HUGE_VAL;
        scalar_steps = fmax(scalar_steps, fmin(steps_for_mode(flow, stage, diffusing, 0), 6 * flushing));
    }
    /* These bounds are generous: the shipped scenes take from an eighth to a half of them. */
    const double bound = settles ? flow_steps + scalar_steps : fmax(flow_steps, scalar_steps);
    return fmax(5 * (double)stage->test_period, bound / 3);
}
