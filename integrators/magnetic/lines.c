/* Coils as lines, and the lines of their field, by the midpoint rule. All lines take each step together. */
#include "integrators/magnetic/map.h"
#include "model/view_choices.h"

enum { LOOP_POINTS = 96, MAX_STEPS = 500, STEPS_A_SIDE = 128 };
static const dvec PARTING = {NAN, NAN, NAN};

/* From 0 to 1 along it. */
static dvec wire_point(const carom_coil_def *coil, double along) {
    if (coil->points) return dvec_from(coil->points + 3 * (size_t)round(along * (double)(coil->count - 1)));
    const dvec axis = dvec_from(coil->axis), across = dvec_cross(axis, dvec_axis(fabs(axis.y) < 0.9));
    const dvec spoke = dvec_scale(across, coil->radius / dvec_length(across));
    return dvec_add_scaled(dvec_from(coil->center),
                           quaternion_rotate(quaternion_of_turn(dvec_scale(axis, 2 * CAROM_PI * along)), spoke), 1);
}

static size_t wire_points(const carom_coil_def *coil) { return coil->points ? coil->count : LOOP_POINTS + 1; }

static bool list_wires(carom_line_points *wires, const carom_gyration_set *set) {
    for (const carom_coil_def *coil = set->coils; coil < set->coils + set->coil_count; coil++)
        for (size_t k = 0; k <= wire_points(coil); k++) {
            dvec point =
                k < wire_points(coil) ? wire_point(coil, (double)k / (double)(wire_points(coil) - 1)) : PARTING;
            if (!APPEND(*wires, point)) return false;
        }
    return true;
}

static bool is_in_box(const carom_box *box, dvec point) {
    double fractions[3] = {point.x, point.y, point.z};
    carom_box_to_fractions(box, fractions, fractions);
    return fabs(fractions[0] - 0.5) <= 0.5 && fabs(fractions[1] - 0.5) <= 0.5 &&
           (box->dimensions == 2 || fabs(fractions[2] - 0.5) <= 0.5);
}

/* Lines start evenly over the area that each coil spans; or over the box, where that has none, or lies outside. */
static dvec seed_of(const carom_gyration_set *set, const carom_box *box, int line, int count) {
    const double golden = fmod(0.6180339887 * line, 1), share = (line + 0.5) / count;
    double fractions[3] = {golden, fmod(0.7548776662 * line + 0.5, 1), box->dimensions == 3 ? share : 0};
    carom_box_from_fractions(box, fractions, fractions);
    if (set->coil_count == 0 || box->dimensions == 2) return dvec_from(fractions);
    const carom_coil_def *coil = &set->coils[line % set->coil_count];
    dvec middle = {0};
    for (int k = 0; k < LOOP_POINTS; k++)
        middle = dvec_add_scaled(middle, wire_point(coil, (k + 0.5) / LOOP_POINTS), 1.0 / LOOP_POINTS);
    const dvec seed = dvec_add_scaled(middle, dvec_sub(wire_point(coil, golden), middle), 0.8 * sqrt(share));
    return (coil->points && coil->count < 4) || !is_in_box(box, seed) ? dvec_from(fractions) : seed;
}

/* Each line is two halves, which leave its seed in opposite ways. */
typedef struct {
    size_t halves;
    dvec *points; /* [step][half] */
    int *lengths;
    dvec *midway, *fields;
} tracing;

static dvec stepped(dvec from, dvec field, double step) {
    return dvec_add_scaled(from, field, step / dvec_length(field));
}

/* A line ends where it leaves the box, or where its halves meet. */
static carom_status take_step(const tracing *t, carom_magnetic_field *field, const carom_box *box, int step,
                              bool *goes_on, carom_error *err) {
    const double length = box_longest_side(box) / STEPS_A_SIDE;
    const dvec *now = t->points + (size_t)step * t->halves;
    dvec *next = t->points + (size_t)(step + 1) * t->halves;
    TRY(carom_magnetic_field_at(field, now, t->halves, t->fields, err));
    for (size_t k = 0; k < t->halves; k++)
        t->midway[k] = stepped(now[k], t->fields[k], k % 2 ? -length / 2 : length / 2);
    TRY(carom_magnetic_field_at(field, t->midway, t->halves, t->fields, err));
    *goes_on = false;
    for (size_t k = 0; k < t->halves; k++) {
        next[k] =
            stepped(now[k], dvec_times(t->fields[k], dvec_of(1, 1, box->dimensions == 3)), k % 2 ? -length : length);
        const bool has_met = step > 4 && dvec_length(dvec_sub(now[k], now[k ^ 1])) < length * (k % 2 ? 1.5 : 0.5);
        if (t->lengths[k] == step && !has_met && is_in_box(box, next[k]))
            t->lengths[k]++;
        else
            next[k] = now[k];
        *goes_on |= t->lengths[k] > step;
    }
    return CAROM_OK;
}

static carom_status trace(carom_line_points *lines, carom_magnetic_field *field, const carom_box *box, int count,
                          carom_arena *scratch, carom_error *err) {
    tracing t = {.halves = 2 * (size_t)count};
    TRY_TAKE(scratch, t.points, (MAX_STEPS + 1) * t.halves, err);
    TRY_TAKE(scratch, t.lengths, t.halves, err);
    TRY_TAKE(scratch, t.midway, t.halves, err);
    TRY_TAKE(scratch, t.fields, t.halves, err);
    for (int k = 0; k < 2 * count; k++)
        t.points[k] = seed_of(&md_stage(field->stage)->def.forces.gyrations, box, k / 2, count);
    bool goes_on = true;
    for (int step = 0; step < MAX_STEPS && goes_on; step++) TRY(take_step(&t, field, box, step, &goes_on, err));
    for (size_t k = 0; k < t.halves; k++)
        for (int step = 0; step <= t.lengths[k] + 1; step++) {
            dvec point = step <= t.lengths[k] ? t.points[(size_t)step * t.halves + k] : PARTING;
            if (!APPEND(*lines, point)) return carom_out_of_memory(err);
        }
    return CAROM_OK;
}

carom_status carom_field_lines_trace(carom_field_lines *lines, carom_magnetic_field *field, const carom_box *box,
                                     int count, carom_error *err) {
    lines->wires.count = lines->lines.count = 0;
    if (!list_wires(&lines->wires, &md_stage(field->stage)->def.forces.gyrations)) return carom_out_of_memory(err);
    carom_arena scratch = {0};
    const carom_status status = trace(&lines->lines, field, box, count, &scratch, err);
    carom_arena_destroy(&scratch);
    return status;
}
