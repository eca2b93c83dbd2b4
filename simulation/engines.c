#include "simulation/engines.h"

#include "collisions/overlap.h"
#include "simulation/velocities.h"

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

void carom_engines_destroy(carom_engines *e) {
    drop_engine(e);
    carom_flow_destroy(&e->flow);
    carom_tallies_destroy(&e->tallies);
    carom_frame_destroy(&e->frame);
}
