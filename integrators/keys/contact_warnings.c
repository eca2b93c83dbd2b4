#include "integrators/keys/contact_warnings.h"

#include "core/vector.h"
#include "model/init/properties.h"
#include "model/walls/displacement.h"

typedef struct {
    double mass, radius;
} grain;

static void note_grain(const carom_frame *frame, size_t i, grain *lightest) {
    grain *own = &lightest[frame->type[i]];
    if (frame->diameter[i] > 0 && (own->mass == 0 || frame->mass[i] < own->mass))
        *own = (grain){.mass = frame->mass[i], .radius = frame->diameter[i] / 2};
}

/* Each rank offers its lightest, and of those that tie, the largest is taken. */
static void share_lightest(carom_ranks *ranks, int types, grain *lightest) {
    double lightness[CAROM_MAX_TYPES], radii[CAROM_MAX_TYPES];
    for (int k = 0; k < types; k++) lightness[k] = lightest[k].mass > 0 ? -lightest[k].mass : -HUGE_VAL;
    carom_allreduce_max(ranks, lightness, (size_t)types, NULL);
    for (int k = 0; k < types; k++) radii[k] = lightest[k].mass == -lightness[k] ? lightest[k].radius : 0;
    carom_allreduce_max(ranks, radii, (size_t)types, NULL);
    for (int k = 0; k < types; k++) lightest[k] = (grain){.mass = radii[k] > 0 ? -lightness[k] : 0, .radius = radii[k]};
}

/* Returns the highest speed that a grain starts with. */
static double find_lightest(const carom_model *model, const carom_frame *frame, grain *lightest) {
    enum { SAMPLES = 64 };
    double speed = 0;
    for (size_t i = 0; i < frame->count; i++) {
        note_grain(frame, i, lightest);
        speed = fmax(speed, vector_length(frame->velocity + 3 * i));
    }
    share_lightest(frame->ranks, model->type_count, lightest);
    carom_allreduce_max(frame->ranks, &speed, 1, NULL);
    for (const carom_source *source = model->sources; source < model->sources + model->source_count; source++)
        for (int k = 0; k < SAMPLES && source_has(source, "rate"); k++) {
            int32_t type;
            double mass, diameter, flow[3];
            carom_frame one = {.box = model->box, .type = &type, .mass = &mass, .diameter = &diameter};
            carom_properties_assign_next(model, source, k, &one, 0);
            note_grain(&one, 0, lightest);
            for (int axis = 0; axis < 3; axis++)
                flow[axis] = carom_formula_evaluate(&source->flow[axis], model->box.origin);
            speed = fmax(speed, vector_length(flow) + source->given.speed + 4 * sqrt(source->given.temperature / mass));
        }
    return speed;
}

static void consider(carom_contact_resolution *advice, const carom_contact_def *def, double restitution, grain reduced,
                     double speed, double dt) {
    /* With nothing to go by, an impact that is over in a thousand steps at an overlap of 1% of the radius. */
    if (!(speed > 0)) speed = 0.01 * reduced.radius / (1000 * dt);
    const double time = carom_contact_time(def, reduced.mass, reduced.radius, speed);
    if (time / dt < advice->steps) {
        advice->speed = speed;
        advice->contact_time = time;
        advice->steps = time / dt;
    }
    const double error = carom_contact_restitution_error(def, restitution, time / dt);
    if (error >= advice->error) {
        advice->error = error;
        advice->restitution = restitution;
    }
}

/* By either law, the deepest overlap is within 7% of a third of the way that the grain would fly during the contact. */
static double sinking_of(const carom_contact_def *def, grain g, double speed) {
    return speed > 0 ? speed * carom_contact_time(def, g.mass, g.radius, speed) / (3 * g.radius) : 0;
}

carom_contact_resolution carom_contact_resolution_of(const carom_model *model, const carom_stage *stage,
                                                     const carom_frame *frame) {
    enum { MAX_TYPES_TRIED = 8 };
    const carom_md_def *def = &md_stage(stage)->def;
    carom_contact_resolution advice = {.steps = HUGE_VAL};
    if (def->forces.contacts.count == 0 || (def->method != STEP_VERLET && def->method != STEP_SYMPLECTIC4))
        return advice;
    grain lightest[CAROM_MAX_TYPES] = {0};
    double fall = 0;
    for (int k = 0; k < 3; k++) fall += fabs(def->gravity[k]) * model->box.size[k];
    const double start = find_lightest(model, frame, lightest);
    const double speed =
        fmax(md_stage(stage)->solvent_speed, sqrt(start * start + 2 * fall)) + carom_stage_top_wall_speed(model, stage);
    for (int a = 0; a < model->type_count; a++) {
        if (lightest[a].mass == 0 || type_set_has(&model->fixed, a)) continue;
        for (int b = 0; b < model->type_count; b++) {
            const carom_contact_def *contact = carom_contact_between(def->forces.contacts, a, b);
            if (!contact || lightest[b].mass == 0 || (b != a && model->type_count > MAX_TYPES_TRIED)) continue;
            const double other = type_set_has(&model->fixed, b) ? 0 : 1 / lightest[b].mass;
            const grain reduced = {.mass = 1 / (1 / lightest[a].mass + other),
                                   .radius = 1 / (1 / lightest[a].radius + 1 / lightest[b].radius)};
            consider(&advice, contact, contact->restitution, reduced, fmax(speed, 2 * start), def->dt);
        }
        for (int wall = 0; wall < def->walls.count; wall++) {
            const carom_contact_def *contact = carom_wall_contact_at(def->forces.contacts, a, &def->walls, wall);
            const carom_surface *surface = &def->walls.each[wall].surface;
            if (!contact) continue;
            consider(&advice, contact, surface->has_restitution ? surface->restitution : contact->restitution,
                     lightest[a], speed, def->dt);
            advice.sinking = fmax(advice.sinking, sinking_of(contact, lightest[a], speed));
        }
    }
    return advice;
}

void carom_model_warn_of_contacts(const carom_model *model, const carom_frame *frame) {
    enum { MIN_STEPS = 15, GOOD_STEPS = 50 };
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        const carom_contact_resolution advice = carom_contact_resolution_of(model, stage, frame);
        if (advice.steps < MIN_STEPS && stage->steps > 0)
            carom_model_warn(
                model, stage->node->place,
                "a contact lasts a time of %.3g, only %.2g steps, too few to follow it; give a dt of about "
                "%.2g, or soften the grains",
                advice.contact_time, advice.steps, advice.contact_time / GOOD_STEPS);
        const bool falls_freely =
            !md_is_immersed(&md_stage(stage)->def) && md_stage(stage)->def.drag == 0 && !md_stage(stage)->bath.node;
        if (advice.sinking > 1 && stage->steps > 0 && falls_freely)
            carom_model_warn(
                model, stage->node->place,
                "a grain that strikes a wall may sink %.2g radii into it, and so pass through; stiffen the "
                "contact, or check the grains' mass, which is 1 unless their type has a `density`",
                advice.sinking);
    }
}
