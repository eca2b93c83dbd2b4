/* The CPU's scheduler. Each particle has its earliest event in the event queue. One whose partner has since had another
 * event is found out when it comes up, and is then foretold again. */
#include "collisions/pair_rules.h"
#include "collisions/serial/event_queue.h"
#include "collisions/serial/local_lists.h"
#include "collisions/serial/predict_simd.h"
#include "collisions/single_rules.h"

#include <stdlib.h>

enum { AT_HALF_SKIN = -1, ON_ITS_OWN = -2 };
enum { LISTED_NEIGHBOURS = 12, EVENTS_BETWEEN_LOOKS = 4096 };

typedef struct {
    int partner;           /* or one of the two above */
    carom_event_kind kind; /* with a partner */
    double partner_since;  /* the start of the partner's flight, as foreseen */
} queued_event;

typedef struct {
    carom_epoch *epoch;
    carom_arena arena;
    carom_event_queue event_queue;
    carom_local_lists local_lists;
    queued_event *queued_events;
    double mean_reach;
    bool has_avx2;
    double moved_at;        /* when time was last seen to move */
    int64_t instant_events; /* since then */
} calendar;

/* A time up to which the particle stays within half the skin of its reference position. */
CAROM_INLINE double half_skin_time(const calendar *c, const carom_rules *r, int i, double now) {
    const carom_flight *f = &c->epoch->flights[i];
    const dvec offset = dvec_sub(flight_position(r, f, now), c->local_lists.ref_positions[i]);
    const dvec v = flight_velocity(r, f, now);
    double half_skin = c->local_lists.half_skin, longest = HUGE_VAL;
    /* A quarter of half the skin is kept for the fall. */
    if (r->has_gravity) {
        longest = sqrt(half_skin / (2 * dvec_length(r->gravity)));
        half_skin *= 0.75;
    }
    const double room = half_skin * half_skin - dvec_dot(offset, offset);
    return room <= 0 ? now : now + smaller(longest, first_closing(room, -2 * dvec_dot(offset, v), -dvec_dot(v, v)));
}

CAROM_INLINE void foretell(calendar *c, const carom_rules *r, int i, double now) {
    const carom_flight *flights = c->epoch->flights, me = flights[i];
    const int *row = local_list_row(&c->local_lists, i);
    for (int k = 1; k <= row[0]; k++) __builtin_prefetch(&flights[row[k]]);
    event_order first = order_of_time(half_skin_time(c, r, i, now));
    int soonest[LONGEST_SHORTLISTED_ROW + 1];
    if (c->has_avx2 && can_predict_simd(r, row)) {
        carom_predict_simd(&c->epoch->rules, flights, i, row, now, first.t, soonest);
        row = soonest;
    }
    queued_event next = {.partner = AT_HALF_SKIN};
    for (int k = 1; k <= row[0]; k++) {
        const carom_flight *other = &flights[row[k]];
        const encounter e = encounter_of(r, &me, other, now);
        const well_side side = well_side_of(r, e);
        if (pair_cannot_meet_by(r, e, first.t)) continue;
        const pair_event event =
            pair_next_event(r, e, side == ON_WELL_EDGE ? well_slot(r, me.id, other->id) > 0 : side == INSIDE_WELL);
        const event_order order = order_of(event.t, me.id, other->id);
        if (is_before(order, first)) {
            first = order;
            next = (queued_event){.partner = row[k], .kind = event.kind, .partner_since = other->t};
        }
    }
    const event_order own = order_of(own_next_event(r, &me, smaller(first.t, c->epoch->length)).t, me.id, NO_PARTNER);
    if (is_before(own, first)) {
        first = own;
        next.partner = ON_ITS_OWN;
    }
    c->queued_events[i] = next;
    carom_event_queue_set(&c->event_queue, i, first);
}

CAROM_INLINE void commit(calendar *c, const carom_rules *r, int i, carom_flight next) {
    tally_event(r, r->tally.rows, &c->epoch->flights[i], &next);
    well_record(r, &next);
    c->epoch->flights[i] = next;
}

/* Events come from all over the box, so most of their time would go in waiting for one array after another. */
CAROM_INLINE void prefetch_particle(const calendar *c, int i) {
    __builtin_prefetch(&c->queued_events[i]);
    __builtin_prefetch(&c->epoch->flights[i]);
    __builtin_prefetch(local_list_short_row(&c->local_lists, i));
    __builtin_prefetch(local_list_short_row(&c->local_lists, i) + LISTED_NEIGHBOURS);
    __builtin_prefetch(&c->local_lists.ref_positions[i]);
    __builtin_prefetch(&c->event_queue.entries[i]);
}

CAROM_INLINE carom_status process_event(calendar *c, const carom_rules *r, int i, double t, carom_error *err) {
    const carom_flight *flights = c->epoch->flights;
    prefetch_particle(c, i);
    const queued_event due = c->queued_events[i];
    if (due.partner >= 0) prefetch_particle(c, due.partner);
    for (int k = 1; k <= QUEUE_RUNNERS_UP && k < c->event_queue.heap_size; k++)
        prefetch_particle(c, c->event_queue.heap[k]);
    int changed[2] = {i, due.partner}, count = 1;
    if (due.partner == AT_HALF_SKIN) {
        TRY(carom_local_lists_move(&c->local_lists, i, flight_position(r, &flights[i], t), err));
    } else if (due.partner == ON_ITS_OWN) {
        commit(c, r, i, own_outcome(r, &flights[i], own_next_event(r, &flights[i], t)));
    } else if (flights[due.partner].t == due.partner_since) {
        const pair_event event = {.t = t, .kind = due.kind};
        const carom_flight own = pair_outcome(r, &flights[i], &flights[due.partner], event);
        commit(c, r, due.partner, pair_outcome(r, &flights[due.partner], &flights[i], event));
        commit(c, r, i, own);
        count = 2;
    }
    if (flight_is_over(r, &flights[i])) {
        carom_local_lists_remove(&c->local_lists, i);
        carom_event_queue_set(&c->event_queue, i, order_of_time(HUGE_VAL));
        count = 0;
    }
    for (int k = 0; k < count; k++) foretell(c, r, changed[k], t);
    return CAROM_OK;
}

/* Runs a batch of events. It ends only between two times, so that `now` divides what has happened from what has not. */
CAROM_INLINE carom_status run_batch(calendar *c, double target, bool is_general, carom_error *err) {
    const carom_rules r = rules_specialised(c->epoch->rules, is_general ? RULES_GENERAL : RULES_PLAIN);
    for (int events = 0;; events++) {
        const int i = carom_event_queue_first(&c->event_queue, target);
        const double t = i < 0 ? target : c->event_queue.entries[i].order.t;
        const bool is_over = i < 0 || (events >= EVENTS_BETWEEN_LOOKS && t > c->epoch->now);
        c->epoch->now = t;
        if (is_over) {
            c->instant_events += events;
            return CAROM_OK;
        }
        TRY(process_event(c, &r, i, t, err));
    }
}

static carom_status run_plain_batch(calendar *c, double target, carom_error *err) {
    return run_batch(c, target, false, err);
}
static carom_status run_general_batch(calendar *c, double target, carom_error *err) {
    return run_batch(c, target, true, err);
}

static carom_status fill(calendar *c, double skin, carom_error *err) {
    const carom_epoch *epoch = c->epoch;
    carom_local_lists_destroy(&c->local_lists);
    carom_arena_destroy(&c->arena);
    TRY(carom_local_lists_create(&c->local_lists, &c->arena, epoch, skin, err));
    TRY(carom_event_queue_create(&c->event_queue, &c->arena, epoch->count, epoch->crossing / (epoch->count + 1), err));
    TRY_TAKE(&c->arena, c->queued_events, epoch->count, err);
    c->event_queue.origin = epoch->now;
    for (int i = 0; i < epoch->count; i++)
        if (!flight_is_over(&epoch->rules, &epoch->flights[i])) foretell(c, &epoch->rules, i, epoch->now);
    return CAROM_OK;
}

/* Where the particles have gathered, the skin that suited their mean density lists far too many. */
static carom_status narrow_crowded_skin(calendar *c, carom_error *err) {
    enum { SAMPLES = 16 };
    const int count = c->epoch->count;
    int listed = 0;
    for (int k = 0; k < SAMPLES && count > 0; k++) {
        const int i = (int)((int64_t)count * k / SAMPLES);
        if (c->local_lists.members[i].level >= c->local_lists.bulk) listed += local_list_row(&c->local_lists, i)[0];
    }
    const double skin = 2 * c->local_lists.half_skin;
    return listed > 2 * SAMPLES * LISTED_NEIGHBOURS && skin > c->mean_reach / 2 ? fill(c, 0.6 * skin, err) : CAROM_OK;
}

static carom_status advance(void *self, double target, double deadline, carom_error *err) {
    calendar *c = self;
    carom_epoch *epoch = c->epoch;
    do {
        TRY((epoch->rules.is_general ? run_general_batch : run_plain_batch)(c, target, err));
        TRY(narrow_crowded_skin(c, err));
        if (epoch->now - c->moved_at > STUCK_SHARE * epoch->crossing) {
            c->moved_at = epoch->now;
            c->instant_events = 0;
        }
        epoch->is_stuck = c->instant_events > 1000000 + 100 * (int64_t)epoch->count;
    } while (epoch->now < target && !epoch->is_stuck && carom_host_seconds() < deadline);
    return CAROM_OK;
}

static carom_status create(carom_epoch *epoch, void **self, carom_error *err) {
    calendar *c = *self = calloc(1, sizeof *c);
    if (!c) return carom_out_of_memory(err);
    c->epoch = epoch;
    c->has_avx2 = carom_host_has_avx2();
    for (int i = 0; i < epoch->count; i++) c->mean_reach += epoch_reach_of(epoch, i) / epoch->count;
    const int neighbours = epoch->box.dimensions == 3 ? LISTED_NEIGHBOURS : LISTED_NEIGHBOURS / 2;
    return fill(c, carom_epoch_skin(epoch, c->mean_reach, neighbours), err);
}

static void destroy(void *self) {
    calendar *c = self;
    if (!c) return;
    carom_local_lists_destroy(&c->local_lists);
    carom_arena_destroy(&c->arena);
    free(c);
}

const carom_scheduler carom_calendar_scheduler = {.create = create, .advance = advance, .destroy = destroy};
