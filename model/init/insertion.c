#include "model/init/insertion.h"

#include "model/init/nearby.h"
#include "model/init/placer.h"
#include "model/init/properties.h"
#include "model/init/velocities.h"

static double earned_by(const carom_insertion *insertion, double time) {
    return insertion->earned + insertion->rate * (time - insertion->since);
}

static double whole_earned_by(const carom_insertion *insertion, double time) {
    return floor(earned_by(insertion, time) * (1 + 1e-12) + 1e-9);
}

/* How many it should have added by then, and has not. */
static size_t owed_by(const carom_insertion *insertion, double time) {
    return insertion->rate > 0
               ? (size_t)fmax(0, fmin(CAROM_MAX_PARTICLES, whole_earned_by(insertion, time) - insertion->added))
               : 0;
}

void carom_insertion_set_rate(carom_insertion *insertion, double rate, double time) {
    insertion->earned = earned_by(insertion, time);
    insertion->since = time;
    insertion->rate = rate;
}

void carom_insertion_schedule_batch(carom_insertion *insertion, const carom_source *source, double time,
                                    double particles, double dt) {
    enum { PRESENT_A_NEWCOMER = 200, PLACES_A_NEWCOMER = 50, LONGEST_WAIT = 1000, RETRY_STEPS = 100 };
    double batch = fmin(particles / PRESENT_A_NEWCOMER, source->room / PLACES_A_NEWCOMER);
    if (dt > 0) batch = fmin(batch, insertion->rate * dt * LONGEST_WAIT);
    /* A region that was full takes a while to clear. */
    if (owed_by(insertion, time) > 0) batch = fmax(batch, insertion->rate * dt * RETRY_STEPS);
    insertion->next = whole_earned_by(insertion, time) + fmax(1, floor(batch));
}

double carom_insertion_next_time(const carom_insertion *insertion) {
    return insertion->rate > 0 ? insertion->since + (insertion->next - insertion->earned) / insertion->rate : HUGE_VAL;
}

static bool is_due(const carom_insertion_pass *pass, int index) {
    const carom_insertion *insertion = &pass->insertions[index];
    return owed_by(insertion, pass->time) > 0 &&
           (pass->ends_stage || whole_earned_by(insertion, pass->time) >= insertion->next);
}

bool carom_insertion_pass_is_due(const carom_insertion_pass *pass) {
    for (int k = 0; k < pass->model->source_count; k++)
        if (is_due(pass, k)) return true;
    return false;
}

static int slab_at(const carom_box *box, int axis, double slabs) {
    return (int)(box->periodic[axis] ? slabs - SLABS * floor(slabs / SLABS) : fmax(0, fmin(slabs, SLABS - 1)));
}

static void mark_span(const carom_box *box, carom_span span, double radius, carom_slabs *near) {
    for (int axis = 0; axis < 3; axis++) {
        const double margin = fmin(1, radius / carom_box_width(box, axis));
        const int last = (int)floor((span.high[axis] + margin) * SLABS);
        for (int slab = (int)floor((span.low[axis] - margin) * SLABS); slab <= last; slab++)
            near->along[axis][slab_at(box, axis, slab)] = true;
    }
}

/* One pass serves all the sources that are due. All ranks then place the same newcomers. */
static carom_status gather_near(const carom_insertion_pass *pass, carom_frame *near, size_t *present,
                                carom_error *err) {
    carom_slabs slabs = {0};
    for (int k = 0; k < pass->model->source_count; k++) {
        const carom_source *source = &pass->model->sources[k];
        if (is_due(pass, k))
            mark_span(&near->box, carom_span_of_region(&near->box, source->region),
                      carom_source_largest_diameter(pass->model, source) / 2, &slabs);
    }
    return carom_nearby_gather(pass->device, &pass->present, &slabs, near, present, err);
}

static carom_status place_batch(carom_insertion *insertion, carom_placer *p, size_t owed, carom_frame *newcomers,
                                carom_error *err) {
    enum { TRIES = 200 };
    carom_frame *near = p->frame;
    const int64_t occasion = (int64_t)++insertion->batches * p->model->source_count + p->index;
    carom_occupancy own;
    TRY(carom_occupancy_create(&p->scratch, &near->box, p->first, owed,
                               carom_source_largest_diameter(p->model, p->source), &own, err));
    for (size_t k = 0; k < owed; k++) {
        TRY(carom_frame_resize(near, p->first + k + 1, err));
        carom_properties_assign_next(p->model, p->source, insertion->added, near, p->first + k);
        if (!carom_placer_find_room(p, &own, p->first + k,
                                    random_stream(p->model->seed, RANDOM_POSITION, occasion, (uint32_t)k), TRIES)) {
            TRY(carom_frame_resize(near, p->first + k, err));
            break;
        }
        carom_occupancy_add(&own, near, p->first + k);
        insertion->added++;
    }
    const carom_draw draw = {.first = p->first,
                             .end = near->count,
                             .seed = p->model->seed,
                             .purpose = RANDOM_VELOCITY,
                             .occasion = occasion,
                             .threads = 1,
                             .fixed = p->model->fixed};
    if (source_has(p->source, "temperature")) carom_velocities_maxwell(near, draw, p->source->given.temperature);
    TRY(carom_source_set_motion(p->source, draw, near, err));
    for (size_t i = p->first; i < near->count; i++) TRY(carom_frame_append(newcomers, near, i, err));
    return CAROM_OK;
}

static carom_status insert_from_source(const carom_insertion_pass *pass, carom_placer *p, carom_obstacles *obstacles,
                                       size_t present, carom_frame *newcomers, carom_error *err) {
    carom_insertion *insertion = &pass->insertions[p->index];
    const carom_stage *stage = pass->stage->stage;
    TRY(carom_placer_create(p, obstacles, err));
    const double most = fmin(p->source->room + 1, CAROM_MAX_PARTICLES - (double)(present + newcomers->count));
    TRY(place_batch(insertion, p, (size_t)fmin((double)owed_by(insertion, pass->time), most), newcomers, err));
    carom_insertion_schedule_batch(insertion, p->source, pass->time, (double)present, stage->dt);
    if (pass->ends_stage && owed_by(insertion, pass->time) > 0)
        carom_model_warn(pass->model, p->source->node->place,
                         "by the end of '%s' the region had no room for %zu of its particles; enlarge it, give them "
                         "a `velocity` out of it, or lower the `rate`",
                         stage->name, owed_by(insertion, pass->time));
    return carom_placed_add(&obstacles->placed, p->frame, p->first, p->frame->count, err);
}

static carom_status place(const carom_insertion_pass *pass, carom_frame *near, carom_obstacles *obstacles,
                          carom_frame *newcomers, carom_error *err) {
    size_t present;
    TRY(gather_near(pass, near, &present, err));
    TRY(carom_placed_add(&obstacles->placed, near, 0, near->count, err));
    for (int k = 0; k < pass->model->source_count; k++) {
        if (!is_due(pass, k)) continue;
        carom_placer p = {
            .model = pass->model, .source = &pass->model->sources[k], .index = k, .frame = near, .first = near->count};
        const carom_status status = insert_from_source(pass, &p, obstacles, present, newcomers, err);
        carom_placer_destroy(&p);
        TRY(status);
    }
    return CAROM_OK;
}

carom_status carom_insertion_pass_place(const carom_insertion_pass *pass, carom_frame *newcomers, carom_error *err) {
    carom_frame near = {.box = newcomers->box, .attributes = newcomers->attributes};
    carom_obstacles obstacles;
    carom_status status =
        carom_obstacles_create(&obstacles, pass->model, pass->stage, pass->time - pass->stage->start.time, err);
    if (status == CAROM_OK) status = place(pass, &near, &obstacles, newcomers, err);
    carom_obstacles_destroy(&obstacles);
    carom_frame_destroy(&near);
    return status == CAROM_OK ? CAROM_OK : CAROM_RUN_FAILED;
}
