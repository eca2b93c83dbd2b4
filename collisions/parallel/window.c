/* The host's side of the window scheduler: its memory, and its neighbour list. */
#include "collisions/parallel/passes.h"
#include "collisions/parallel/relax.h"

#include <stdlib.h>

enum { LISTED_NEIGHBOURS = 20, MAX_INSTANT_WINDOWS = 5000, MIN_TO_SCREEN = 200000 };
enum { SHORT_LIFE = 8, LONG_LIFE = 48 }; /* of a list, in windows */
/* Between two trips to the host. Screened windows are queued blind, and those after a halt are launched for nothing. */
enum { WHOLE_WINDOWS_A_TRIP = 64, SCREENED_WINDOWS_A_TRIP = 4 };

/* Where the particles fill the GPU many times over, the sweeps cost more than the waits between them, so shorter
 * windows pay. This follows the best shares on an H100. */
static double share_for(int count) { return fmax(0.24, fmin(0.45, 0.24 * pow(1e6 / count, 0.25))); }

typedef struct {
    carom_epoch *epoch;
    carom_window w;
    double skin, widest_skin; /* the second suits particles that are spread evenly */
    int built_at;             /* the count of windows at the last rebuild */
    carom_nlist list;
    window_state *state; /* the host's copy */
    carom_array rules, later, indices, drifts, near, stand_ins, device_state, host_state, device_clock, host_clock;
} windows;

static void run_pass(windows *s, window_pass pass) {
#ifdef CAROM_WITH_CUDA
    if (s->epoch->device->is_gpu) {
        carom_window_pass_gpu(s->epoch->device, &s->w, pass);
        return;
    }
#endif
    for (int k = 0, items = window_pass_items(&s->w, pass); k < items; k++) window_pass_item(&s->w, pass, k);
}

static void relax(windows *s) {
#ifdef CAROM_WITH_CUDA
    if (s->epoch->device->is_gpu) {
        carom_window_relax_gpu(s->epoch->device, &s->w);
        return;
    }
#endif
    window_relax(&s->w);
}

static void relax_screened(windows *s) {
    static const window_pass SWEEP[] = {WINDOW_OPEN, WINDOW_SCREEN, WINDOW_TRACE, WINDOW_PAIR, WINDOW_COMPARE};
    for (int window = 0; window < SCREENED_WINDOWS_A_TRIP; window++) {
        for (size_t k = 0; k < COUNT_OF(SWEEP); k++) run_pass(s, SWEEP[k]);
        relax(s);
    }
    run_pass(s, WINDOW_CLOSE);
}

static double reach_per_diameter(const carom_epoch *c) {
    const double largest = carom_levels_longest_cutoff(&c->levels);
    return largest > 0 ? c->reach / largest : 1;
}

static double least_reach(const carom_epoch *c) {
    return reach_per_diameter(c) * carom_levels_short_cutoff(&c->levels);
}

static int wanted_neighbours(const carom_epoch *c) {
    return c->box.dimensions == 3 ? LISTED_NEIGHBOURS : LISTED_NEIGHBOURS / 2;
}

static carom_status set_skin(windows *s, double skin, carom_error *err) {
    const carom_epoch *c = s->epoch;
    carom_window *w = &s->w;
    s->skin = fmin(skin, carom_epoch_widest_skin(c));
    w->unit = c->reach + s->skin;
    w->half_skin = s->skin / 2;
    w->slack = epoch_slack(&c->box, w->unit);
    const bool wells_are_alike = w->rules.well_range != 0 && !w->rules.bodies && w->rules.growth == 0;
    w->well_core = wells_are_alike ? (real)(w->rules.common.diameter / w->unit) : 0;
    w->well_edge = w->well_core * (real)w->rules.well_range;
    carom_levels levels = c->levels;
    levels.gap = 3 * w->slack;
    for (int k = 0; k < MAX_LEVELS * MAX_LEVELS; k++) levels.cutoff[k / MAX_LEVELS][k % MAX_LEVELS] += levels.gap;
    const carom_nlist_def def = {.box = c->box,
                                 .unit = w->unit,
                                 .levels = levels,
                                 .slack = reach_per_diameter(c),
                                 .shares_table = true,
                                 .skin = s->skin,
                                 .dt = 1};
    TRY(carom_nlist_configure(&s->list, c->device, &def, w->listed, s->device_clock.data, err));
    w->to_length = s->list.rebuild.metric.to_length;
    return CAROM_OK;
}

/* The mean density says little where the particles have gathered. So the skin shrinks while rows are long, or a list
 * lasts for many windows; and grows back if lists are short-lived. */
static double next_skin(const windows *s) {
    const carom_epoch *c = s->epoch;
    const int age = s->state->windows - s->built_at, listed = s->state->listed, wanted = wanted_neighbours(c);
    if (listed > 2 * wanted && s->skin > least_reach(c) / 2) return 0.7 * s->skin;
    if (age >= LONG_LIFE && 2 * listed > wanted && s->skin > least_reach(c) / 16) return 0.6 * s->skin;
    return s->state->is_stale && age <= SHORT_LIFE && listed < wanted ? fmin(s->widest_skin, 1.4 * s->skin) : s->skin;
}

static carom_status lay_out_rows(windows *s, carom_error *err) {
    carom_window *w = &s->w;
    w->rows = w->listed_rows = s->list.rebuild.level[0].rows;
    if (!w->is_screened) return CAROM_OK;
    const size_t entries = w->rows.stride * (size_t)w->rows.capacity;
    TRY(carom_array_reserve(s->epoch->device, (entries + (size_t)w->count) * sizeof(int), &s->near, err));
    w->rows.entries = s->near.data;
    w->rows.lengths = w->rows.entries + entries;
    return CAROM_OK;
}

static carom_status rebuild(windows *s, carom_error *err) {
    carom_clock *clock = s->host_clock.data;
    const double skin = s->list.device ? next_skin(s) : s->widest_skin;
    if (!s->list.device || skin != s->skin) TRY(set_skin(s, skin, err));
    s->built_at = s->state->windows;
    s->state->listed = 0;
    run_pass(s, WINDOW_LOCATE);
    for (;;) {
        *clock = (carom_clock){.tick = {{.built_at = -1}}, .failed_at = CAROM_NEVER, .paused_at = CAROM_NEVER};
        carom_array_copy(&s->device_clock, &s->host_clock);
        carom_nlist_rebuild(&s->list);
        carom_array_copy(&s->host_clock, &s->device_clock);
        TRY(carom_device_wait(s->epoch->device, err));
        if (!clock->is_overfull) break;
        TRY(carom_nlist_grow(&s->list, clock->longest_row, err));
    }
    TRY(lay_out_rows(s, err));
    run_pass(s, WINDOW_GATHER);
    run_pass(s, WINDOW_RETURN);
    s->state->is_stale = 0;
    return CAROM_OK;
}

static carom_status advance(void *self, double target, double deadline, carom_error *err) {
    windows *s = self;
    carom_epoch *c = s->epoch;
    do {
        if (s->state->is_stale || next_skin(s) < s->skin) TRY(rebuild(s, err));
        s->w.target = target;
        s->state->horizon[0] = s->state->horizon[1] = bits_of_double(HUGE_VAL);
        s->state->has_halted = s->state->now >= target;
        carom_array_copy(&s->device_state, &s->host_state);
        (s->w.is_screened ? relax_screened : relax)(s);
        carom_array_copy(&s->host_state, &s->device_state);
        TRY(carom_device_wait(c->device, err));
        c->now = s->state->now;
        c->is_stuck = s->state->instant_windows > MAX_INSTANT_WINDOWS;
    } while (c->now < target && !c->is_stuck && carom_host_seconds() < deadline);
    return CAROM_OK;
}

static int max_events_for(double count) { return count < 4e6 ? 12 : 6; }

double carom_window_bytes(double count) {
    carom_particles sample = {.count = 1 << 20};
    const double rows = (count >= MIN_TO_SCREEN ? 2 : 1) * 3.0 * LISTED_NEIGHBOURS * sizeof(int);
    const double stand_ins = (double)carom_particles_lay_out(&sample, NULL) / sample.count;
    return count * (2.0 * max_events_for(count) * sizeof(carom_flight) + 5 * sizeof(int) + sizeof(carom_vel4) +
                    stand_ins + rows);
}

static carom_status create(carom_epoch *c, void **self, carom_error *err) {
    windows *s = *self = calloc(1, sizeof *s);
    if (!s) return carom_out_of_memory(err);
    s->epoch = c;
    carom_window *w = &s->w;
    const size_t count = (size_t)c->count;
    *w = (carom_window){.rules = c->rules,
                        .count = c->count,
                        .max_events = max_events_for(c->count),
                        .first = c->flights,

                        .listed = {.count = c->count, .common_diameter = c->levels.grading.by_diameter ? -1 : 0},
                        .instant = STUCK_SHARE * c->crossing,
                        .share = share_for(c->count),
                        .max_windows = WHOLE_WINDOWS_A_TRIP,
                        .is_screened = c->count >= MIN_TO_SCREEN};
    TRY(carom_array_create(c->device, CAROM_DEVICE, 2 * (size_t)w->max_events * count * sizeof *w->later, &s->later,
                           err));
    TRY(carom_array_create(c->device, CAROM_DEVICE, 5 * count * sizeof(int), &s->indices, err));
    TRY(carom_array_create(c->device, CAROM_DEVICE, count * sizeof *w->drifts, &s->drifts, err));
    TRY(carom_array_create(c->device, CAROM_DEVICE, carom_particles_lay_out(&w->listed, NULL), &s->stand_ins, err));
    TRY(carom_array_create(c->device, CAROM_DEVICE, sizeof(window_state), &s->device_state, err));
    TRY(carom_array_create(c->device, CAROM_PINNED, sizeof(window_state), &s->host_state, err));
    TRY(carom_array_create(c->device, CAROM_DEVICE, sizeof(carom_clock), &s->device_clock, err));
    TRY(carom_array_create(c->device, CAROM_PINNED, sizeof(carom_clock), &s->host_clock, err));
    carom_particles_lay_out(&w->listed, s->stand_ins.data);
    TRY(carom_array_upload(c->device, &s->rules, &w->rules, sizeof w->rules, err));
    w->whole_rules = s->rules.data;
    w->later = s->later.data;
    w->balls = w->listed.next_pos;
    w->state = s->device_state.data;
    w->drifts = s->drifts.data;
    w->pairs = s->drifts.data;
    int **indices[] = {&w->path, &w->next, &w->setpoints, &w->active, &w->changed};
    for (size_t k = 0; k < COUNT_OF(indices); k++) *indices[k] = (int *)s->indices.data + k * count;
    s->widest_skin = carom_epoch_skin(c, least_reach(c), wanted_neighbours(c));
    s->state = s->host_state.data;
    *s->state = (window_state){.now = c->now, .length = c->crossing / 64, .margin = c->reach / 64, .is_stale = 1};
    return CAROM_OK;
}

void carom_window_detune(void *scheduler, double skin_factor, double share, bool screens) {
    windows *s = scheduler;
    s->widest_skin *= skin_factor;
    s->w.share = share;
    s->w.is_screened |= screens;
}

double carom_window_sweeps(const void *scheduler) {
    const window_state *state = ((const windows *)scheduler)->state;
    return (double)state->sweeps / state->windows;
}

static void destroy(void *self) {
    windows *s = self;
    if (!s) return;
    carom_array *arrays[] = {&s->rules,     &s->later,        &s->indices,    &s->drifts,       &s->near,
                             &s->stand_ins, &s->device_state, &s->host_state, &s->device_clock, &s->host_clock};
    for (size_t k = 0; k < COUNT_OF(arrays); k++) carom_array_destroy(arrays[k]);
    carom_nlist_destroy(&s->list);
    free(s);
}

const carom_scheduler carom_window_scheduler = {.create = create, .advance = advance, .destroy = destroy};
