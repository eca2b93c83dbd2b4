#include "simulation/engines.h"

#include "collisions/overlap.h"
#include "simulation/velocities.h"

#include <string.h>

double carom_stage_degrees(const carom_stage *stage, const carom_box *box, double particles) {
    return stage->method == METHOD_EVENTS ? carom_events_degrees(&stage->events, box, particles)
                                          : carom_stepper_degrees(box, &stage->def, particles);
}

carom_status carom_engines_fetch(carom_engines *e, carom_error *err) {
    if (e->events) return carom_events_read(e->events, &e->frame, err);
    return e->stepper ? carom_stepper_read(e->stepper, &e->frame, err) : CAROM_OK;
}

carom_status carom_engines_observe(carom_engines *e, carom_reading *reading, carom_error *err) {
    *reading =
        (carom_reading){e->now.step, e->now.time, e->events != NULL, &e->frame.box, .tallies = e->tallies.totals};
    return e->events ? carom_events_observe(e->events, &reading->totals, err)
                     : carom_stepper_observe(e->stepper, &reading->totals, err);
}

static void change_velocities(carom_engines *e, const carom_plan *plan, int index) {
    const carom_stage *stage = &plan->stages[index];
    carom_frame *frame = &e->frame;
    const carom_draw draw = {0, frame->count, plan->seed, RANDOM_REDRAWN_VELOCITY, index, e->device->threads};
    if (stage->redraws_velocities)
        carom_velocities_thermal(
            frame, draw, carom_stage_degrees(stage, &frame->box, (double)frame->count) * stage->redrawn_temperature);
    for (size_t k = 0; k < 3 * frame->count && stage->scales_velocities; k++)
        frame->velocity[k] *= stage->velocity_scale;
}

static void drop_engine(carom_engines *e) {
    carom_stepper_destroy(e->stepper), e->stepper = NULL;
    carom_events_destroy(e->events), e->events = NULL;
}

static carom_status begin_events(carom_engines *e, const carom_plan *plan, int index, double start, carom_error *err) {
    const carom_stage *stage = &plan->stages[index];
    carom_events_def def = stage->events;
    if (e->stepper && carom_overlap_refuse(&e->frame, def.walls, e->device->threads, err) != CAROM_OK) {
        carom_error_prefix(err, "the stage '%s' cannot begin: ", stage->name);
        return CAROM_RUN_FAILED;
    }
    drop_engine(e);
    def.start = e->now.time - start;
    def.growth_age = start - e->growth_since;
    def.occasion = index + e->retunings * plan->stage_count;
    return carom_events_create(e->device, &e->frame, &def, &e->tallies, e->scheduler, &e->events, err);
}

static void note_growth(carom_engines *e, const carom_stage *stage) {
    if (stage->events.growth != e->growth) e->growth = stage->events.growth, e->growth_since = e->now.time;
}

carom_status carom_engines_begin_stage(carom_engines *e, const carom_plan *plan, int index, carom_error *err) {
    const carom_stage *stage = &plan->stages[index];
    if (stage->method == METHOD_FLUID) return carom_flow_begin_stage(&e->flow, index, e->now, err);
    const bool changes_velocities = stage->scales_velocities || stage->redraws_velocities;
    note_growth(e, stage);
    if (!e->tallies.totals) TRY(carom_tallies_create(&e->tallies, e->device, plan->walls.count, plan->type_count, err));
    /* A stepper carries those that it has absorbed, so a new one takes over from it. */
    const bool keeps_stepper = stage->method == METHOD_VERLET && e->stepper && !stage[-1].def.pairs.last_is_inert;
    if (!keeps_stepper || changes_velocities) TRY(carom_engines_fetch(e, err));
    change_velocities(e, plan, index);
    if (stage->method == METHOD_EVENTS) return begin_events(e, plan, index, e->now.time, err);
    if (!keeps_stepper) {
        drop_engine(e);
        TRY(carom_stepper_create(e->device, &e->frame, e->now.step, &e->tallies, &e->stepper, err));
    } else if (changes_velocities) {
        TRY(carom_stepper_set_velocities(e->stepper, &e->frame, err));
    }
    return stage->reconfigures || !keeps_stepper ? carom_stepper_configure(e->stepper, &stage->def, err) : CAROM_OK;
}

carom_status carom_engines_retune(carom_engines *e, const carom_plan *plan, int index, carom_moment start,
                                  carom_error *err) {
    if (e->flow.fluid) return carom_flow_retune(&e->flow, index, start, err);
    if (e->stepper) return carom_stepper_configure(e->stepper, &plan->stages[index].def, err);
    e->retunings++;
    note_growth(e, &plan->stages[index]);
    TRY(carom_engines_fetch(e, err));
    return begin_events(e, plan, index, start.time, err);
}

carom_status carom_engines_capture(carom_engines *e, carom_capture *capture, carom_error *err) {
    capture->is_raw = false;
    if (e->events) return carom_events_read(e->events, &capture->frame, err);
    carom_particles particles;
    TRY(carom_stepper_expose(e->stepper, &particles, err));
    capture->frame.box = e->stepper->box, capture->absorbed_tag = e->stepper->verlet.absorbed_tag;
    return carom_particles_capture(e->device, particles, capture, err);
}

static void archive_clock(carom_engines *e, carom_archive *a) {
    ARCHIVE(a, "step", e->now.step), ARCHIVE(a, "time", e->now.time);
    ARCHIVE(a, "growth", e->growth), ARCHIVE(a, "growth_since", e->growth_since);
}

void carom_engines_save(carom_engines *e, const carom_plan *plan, carom_archive *a) {
    archive_clock(e, a);
    if (e->flow.fluid) {
        carom_fluid_archive(e->flow.fluid, a);
        return;
    }
    const carom_portrait portrait = carom_plan_portrait(plan, &e->frame, e->now);
    carom_portrait_save(a, &portrait);
    if (e->stepper) carom_stepper_save(e->stepper, a);
    if (e->events) carom_events_save(e->events, a);
    carom_tallies_archive(&e->tallies, a);
}

/* The scene is as it was, but a file that it reads may not be. */
static void check_same_start(carom_engines *e, const carom_plan *plan, carom_archive *a) {
    double size[3] = {0};
    ARCHIVE_SOME(a, "particles.box.size", size, 3);
    bool is_same = a->length_of(a, "particles.type_names") == (size_t)plan->type_count * TYPE_NAME_SIZE &&
                   a->length_of(a, "particles.type") <= e->frame.count;
    for (int k = 0; k < 3; k++) is_same &= fabs(size[k] / plan->box.size[k] - 1) < 1e-12;
    if (a->status == CAROM_OK && !is_same)
        a->status =
            carom_fail(&a->error, CAROM_BAD_INPUT,
                       "a file that the scene reads has another box, or other particles, than it had; put it back");
    /* Another machine's cube root may differ in its last digit. */
    memcpy(e->frame.box.size, size, sizeof size);
}

void carom_engines_load(carom_engines *e, const carom_plan *plan, int index, carom_moment start, carom_archive *a) {
    const carom_stage *stage = &plan->stages[index];
    carom_error err;
    archive_clock(e, a);
    if (stage->method == METHOD_FLUID) {
        carom_archive_mind(a, carom_flow_load(&e->flow, index, start, a, &err), &err);
        return;
    }
    check_same_start(e, plan, a);
    carom_archive_mind(a, carom_tallies_create(&e->tallies, e->device, plan->walls.count, plan->type_count, &err),
                       &err);
    if (a->status != CAROM_OK) return;
    if (stage->method == METHOD_EVENTS)
        e->events = carom_events_load(e->device, &stage->events, &e->tallies, e->scheduler, a);
    else
        e->stepper = carom_stepper_load(e->device, &e->frame.box, &stage->def, &e->tallies, a);
    carom_tallies_archive(&e->tallies, a);
}

void carom_engines_destroy(carom_engines *e) {
    drop_engine(e);
    carom_flow_destroy(&e->flow);
    carom_tallies_destroy(&e->tallies);
    carom_frame_destroy(&e->frame);
}
