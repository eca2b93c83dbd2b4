#include "lattice/case/forcing.h"
#include "core/hash.h"

enum { MAX_SAMPLES = 1 << 16, SETTLING_SAMPLES = 1 << 10, PULSE_SAMPLES = 1 << 20, BANDS = 32 };

/* A formula over part of a stage. */
typedef struct {
    carom_signal signal;
    double start, from, length;
    int samples;
} signal_samples;

static signal_samples signal_samples_of(carom_signal signal, const carom_stage *stage, double start, double from,
                                        double to, double max_samples) {
    return (signal_samples){.signal = signal,
                            .start = start,
                            .from = from,
                            .length = to - from,
                            .samples = (int)fmax(1, fmin(max_samples, (to - from) / stage->dt))};
}

/* Samples run from 0 to `samples`. The inner ones are jittered, so that no period can hide between them. */
static double value_at(signal_samples *c, int sample) {
    const double jitter = sample > 0 && sample < c->samples ? (double)(hash_mix((uint64_t)sample) % 1024) / 1024 : 0.5;
    const double time = c->from + c->length * (sample + jitter - 0.5) / c->samples;
    c->signal.values[VARIABLE_TIME] = c->start + time;
    c->signal.values[VARIABLE_TIME + 1] = time;
    return carom_formula_evaluate(c->signal.formula, c->signal.values);
}

/* What is not finite is left for the run to find. */
typedef struct {
    double low, high, variation;
} extent;

static extent extent_of(signal_samples c) {
    extent e = {.low = HUGE_VAL, .high = -HUGE_VAL, .variation = 0};
    double last = (double)NAN;
    for (int sample = 0; sample <= c.samples; sample++) {
        const double value = value_at(&c, sample);
        if (!isfinite(value)) continue;
        e.low = fmin(e.low, value);
        e.high = fmax(e.high, value);
        e.variation += isnan(last) ? 0 : fabs(value - last);
        last = value;
    }
    return e;
}

static double size_of(extent e) { return fmax(-e.low, e.high); }

static bool goes_to_and_fro(extent e) { return e.variation > 1.5 * (e.high - e.low); }

bool carom_level_pulsates(carom_signal level, const carom_stage *stage, double start) {
    return goes_to_and_fro(extent_of(signal_samples_of(level, stage, start, 0, stage->duration, MAX_SAMPLES)));
}

double carom_level_pace(carom_signal level, const carom_stage *stage, double start) {
    if (!formulas_vary(level.formula, 1) || stage->steps == 0) return 0;
    const double end = stage->duration, closely = fmin(end, MAX_SAMPLES * 16 * stage->dt);
    const extent whole = extent_of(signal_samples_of(level, stage, start, 0, end, MAX_SAMPLES));
    const bool pulsates = goes_to_and_fro(whole);
    const bool must_start_in_time = lbm_stage(stage)->speed > 0 && carom_node_get(stage->node, "time");
    if (!(whole.variation > 0) || !(pulsates || must_start_in_time)) return 0;
    double rate = extent_of(signal_samples_of(level, stage, start, end / 2, end, MAX_SAMPLES)).variation / (end / 2);
    if (pulsates) rate = fmax(rate, whole.variation / end);
    /* The samples of a very long stage lie too far apart to count its periods. */
    if (closely < end && whole.variation > (whole.high - whole.low) * MAX_SAMPLES / 16)
        rate =
            fmax(rate, extent_of(signal_samples_of(level, stage, start, 0, closely, MAX_SAMPLES)).variation / closely);
    return CAROM_PI * rate / fmax(whole.high - whole.low, 0.01 * size_of(whole));
}

/* A stay on one side of the edge between two bands of a level's range. */
typedef struct {
    int since, depth; /* the sample that began it, and the most whole bands by which it has left the edge */
} excursion;

/* The greatest height over duration of a pulse, in half ranges for each sample. A jump has no slope to go by, but a
 * pulse between two jumps has a duration. A run that begins away from rest is taken to begin in the middle of one. */
static double sharpest_pulse(signal_samples c, extent e) {
    excursion excursions[BANDS] = {{0}};
    const double width = (e.high - e.low) / BANDS;
    double sharpest = 0;
    for (int sample = 0, last = -1; sample <= c.samples; sample++) {
        const double value = value_at(&c, sample);
        if (!isfinite(value)) continue;
        const int band = (int)fmin(BANDS - 1, (value - e.low) / width);
        for (int edge = 1; edge < BANDS && band != last; edge++) {
            excursion *x = &excursions[edge];
            if (last >= 0 && (band >= edge) != (last >= edge)) {
                const bool is_first = x->since == 0, was_outward = (last >= edge) == (e.low + edge * width > 0);
                const double duration = (is_first ? 2 : 1) * (sample - x->since + 1);
                if (!is_first || (c.start == 0 && was_outward))
                    sharpest = fmax(sharpest, fmin(1, 2.0 * x->depth / BANDS) / duration);
                *x = (excursion){.since = sample};
            }
            const int depth = band >= edge ? band - edge : edge - 1 - band;
            if (depth > x->depth) x->depth = depth;
        }
        last = band;
    }
    return sharpest;
}

static void find_pulses(signal_samples c, carom_pulses *pulses) {
    const extent e = extent_of(c);
    if (!(e.high > e.low) || size_of(e) > LARGEST_FLUID_VALUE) return;
    pulses->low = fmin(pulses->low, e.low);
    pulses->high = fmax(pulses->high, e.high);
    const double share = (e.high - e.low) / fmax(pulses->high - pulses->low, 0.01 * size_of(e));
    pulses->pace = fmax(pulses->pace, CAROM_PI * share * sharpest_pulse(c, e) * c.samples / c.length);
}

carom_pulses carom_level_pulses(carom_signal level, const carom_stage *stage, double start) {
    carom_pulses pulses = {.low = HUGE_VAL, .high = -HUGE_VAL};
    if (!formulas_vary(level.formula, 1) || stage->steps == 0) return pulses;
    find_pulses(signal_samples_of(level, stage, start, 0, stage->duration, PULSE_SAMPLES), &pulses);
    /* A stage that is too long for that is most likely meant to end early. */
    const double closely = 16.0 * PULSE_SAMPLES * stage->dt;
    if (closely < stage->duration)
        find_pulses(signal_samples_of(level, stage, start, 0, closely, PULSE_SAMPLES), &pulses);
    return pulses;
}

bool carom_level_is_sound(const carom_formula *level, const carom_stage *stage, double start, double crossing) {
    if (!formulas_vary(level, 1)) return false;
    signal_samples c = signal_samples_of(signal_of(level), stage, start, 0, stage->duration, MAX_SAMPLES);
    const double pace = -expm1(-c.length / c.samples / crossing);
    double smoothed = value_at(&c, 0), low = smoothed, high = smoothed;
    for (int sample = 1; sample <= c.samples; sample++) {
        smoothed += pace * (value_at(&c, sample) - smoothed);
        low = fmin(low, smoothed);
        high = fmax(high, smoothed);
    }
    const extent whole = extent_of(c);
    return high - low < sqrt(0.5) * (whole.high - whole.low);
}

carom_signal carom_sample_point(const carom_model *model, const carom_stage *stage, double start,
                                const carom_scalar_span *spans, int sample) {
    carom_signal point = {0};
    const int *size = model->grid.size;
    point.values[VARIABLE_TIME + 1] = stage->duration * spread_share(sample, VARIABLE_TIME);
    point.values[VARIABLE_TIME] = start + point.values[VARIABLE_TIME + 1];
    grid_point(&model->grid, floor(size[0] * spread_share(sample, VARIABLE_PLACE)),
               floor(size[1] * spread_share(sample, VARIABLE_PLACE + 1)),
               floor(size[2] * spread_share(sample, VARIABLE_PLACE + 2)), point.values + VARIABLE_PLACE);
    point.values[VARIABLE_SHEAR_RATE] = lbm_stage(stage)->shear_rate;
    for (int k = 0; k < model->grid.scalars; k++) {
        const double share = fmax(0, fmin(1, 2 * spread_share(sample, VARIABLE_SCALARS + k) - 0.5));
        point.values[VARIABLE_SCALARS + k] = spans[k][0] + share * (spans[k][1] - spans[k][0]);
    }
    return point;
}

typedef struct {
    const carom_model *model;
    const carom_stage *stage;
    const carom_scalar_span *spans;
    double start, from;
} later_part;

static double change_of(const later_part *p, const carom_formula *formulas, int count) {
    enum { POINTS = 32 };
    const unsigned used = fluid_formulas_use(formulas, count);
    if (!(used & USES_TIME)) return 0;
    double change = 0, size = 0;
    for (int sample = 0; sample < (used & ~(unsigned)USES_TIME ? POINTS : 1) * count; sample++) {
        carom_signal signal = carom_sample_point(p->model, p->stage, p->start, p->spans, sample / count);
        signal.formula = &formulas[sample % count];
        const extent later =
            extent_of(signal_samples_of(signal, p->stage, p->start, p->from, p->stage->duration, SETTLING_SAMPLES));
        const extent earlier = extent_of(signal_samples_of(signal, p->stage, p->start, 0, p->from, SETTLING_SAMPLES));
        change = fmax(change, later.high - later.low);
        size = fmax(size, fmax(size_of(earlier), size_of(later)));
    }
    return change > 0 ? change / size : 0;
}

double carom_flow_drives_change(const carom_model *model, const carom_stage *stage, const carom_scalar_span *spans,
                                double start, double from) {
    const later_part p = {.model = model, .stage = stage, .spans = spans, .start = start, .from = from};
    const carom_lbm_stage *own = lbm_stage(stage);
    double change = fmax(change_of(&p, own->acceleration, 3), change_of(&p, own->acceleration_field, 3));
    change = fmax(change, change_of(&p, &own->viscosity, 1));
    for (const carom_wall_formulas *wall = own->walls; wall < own->walls + model->walls.count; wall++) {
        change = fmax(change, fmax(change_of(&p, &wall->level, 1), change_of(&p, wall->inflow, 3)));
        change = fmax(change, change_of(&p, wall->displacement, 3));
        change = fmax(change, fmax(change_of(&p, wall->velocity, 3), change_of(&p, wall->spin, 3)));
    }
    return change;
}

double carom_drives_change(const carom_model *model, const carom_stage *stage, const carom_scalar_span *spans,
                           double start, double from) {
    const later_part p = {.model = model, .stage = stage, .spans = spans, .start = start, .from = from};
    const carom_lbm_stage *own = lbm_stage(stage);
    double change = carom_flow_drives_change(model, stage, spans, start, from);
    for (int k = 0; k < model->grid.scalars; k++) {
        if (own->def.scalars[k].source) change = fmax(change, change_of(&p, own->def.scalars[k].source, 1));
        for (const carom_wall_formulas *wall = own->walls; wall < own->walls + model->walls.count; wall++)
            if (wall_holds_scalar(wall, k)) change = fmax(change, change_of(&p, &wall->scalars[k], 1));
    }
    return change;
}
