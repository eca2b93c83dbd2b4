#include "model/init/body_start.h"

#include "core/particles/clump.h"

bool carom_model_has_bodies(const carom_model *model) {
    bool has_any = false;
    for (int k = 0; k < model->stage_count; k++) has_any |= model->stages[k].rigidity.which != RIGID_NONE;
    return has_any;
}

carom_status carom_stage_list_bodies(const carom_stage *stage, const carom_frame *frame, carom_body_list *list,
                                     carom_error *err) {
    carom_rigidity rigidity = stage->rigidity;
    rigidity.is_overdamped = false;
    const carom_status status = carom_body_list_fill(list, frame, rigidity, err);
    if (status == CAROM_BAD_INPUT) carom_place_prefix(stage->rigidity_place, err);
    return status;
}

static carom_status check_stage(const carom_model *model, const carom_stage *stage, const carom_body_list *list,
                                carom_error *err) {
    const carom_bodies *b = &list->bodies;
    if (b->count == 0 && stage->rigidity.which == RIGID_MOLECULES)
        return place_fail(
            err, stage->rigidity_place,
            "no molecule has two particles, so nothing would be rigid; make them with `molecules`, give them bonds or "
            "molecule ids, or give a source `rigid: true` to make it one body");
    if (b->count == 0)
        carom_model_warn(model, stage->rigidity_place,
                         "no molecule has two particles that are `rigid`, so there is no rigid body");
    for (const carom_body_member *m = b->members; m < b->members + list->member_count; m++) {
        if (type_set_has(&model->fixed, (int)m->type))
            return place_fail(
                err, stage->rigidity_place,
                "particle %u (counting from 0) is in a rigid body, and its type '%s' is `fixed`; remove one of the two",
                m->id, model->type_names[m->type]);
        if (stage->unfit_for_bodies && type_set_has(stage->unfit_for_bodies, (int)m->type))
            return place_fail(err, stage->rigidity_place,
                              "rigid bodies bounce only off faces of the box that are smooth, elastic and at rest, and "
                              "in '%s' another wall would "
                              "reflect or absorb the type '%s'; hold it back with a `wall` force or a `contact`",
                              stage->name, model->type_names[m->type]);
    }
    return CAROM_OK;
}

carom_status carom_model_check_bodies(const carom_model *model, const carom_frame *frame, carom_error *err) {
    bool is_marked = false;
    for (size_t i = 0; i < frame->count && frame->attributes & ATTRIBUTE_BIT(rigid); i++)
        is_marked |= frame->attribute[ATTRIBUTE_rigid][i] != 0;
    carom_body_list list = {0};
    carom_rigid_choice listed = RIGID_NONE;
    carom_status status = CAROM_OK;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count && status == CAROM_OK;
         stage++) {
        if (is_marked && stage->has_hard_cores && !stage_is_empty(stage))
            status = node_fail(err, stage->node,
                               "there are no rigid bodies under `events`; use `verlet` with a `contact`, or give the "
                               "source `rigid: false`");
        if (stage->rigidity.which == RIGID_NONE || (stage->rigidity.which == RIGID_MARKED && !is_marked)) continue;
        if (listed != stage->rigidity.which) {
            carom_body_list_destroy(&list);
            status = carom_stage_list_bodies(stage, frame, &list, err);
            listed = stage->rigidity.which;
        }
        if (status == CAROM_OK) status = check_stage(model, stage, &list, err);
    }
    carom_body_list_destroy(&list);
    return status;
}

/* The density that gave all its members their masses, or 0. */
static double density_of(const carom_model *model, const carom_frame *frame, const carom_body_member *members,
                         uint32_t count) {
    const double density = model->types[members->type].density;
    for (uint32_t k = 0; k < count; k++)
        if (frame->mass[members[k].id] !=
            density * carom_ball_volume(model->box.dimensions, frame->diameter[members[k].id]))
            return 0;
    return density;
}

carom_status carom_model_weigh_clumps(const carom_model *model, carom_frame *frame, carom_error *err) {
    const carom_stage *stage = model->stages, *end = stage + model->stage_count;
    while (stage < end && (stage->rigidity.which == RIGID_NONE || !stage->rigidity.has_spheres)) stage++;
    if (stage == end) return CAROM_OK;
    carom_body_list list = {0};
    carom_clump_cache cache = {0};
    carom_status status = carom_stage_list_bodies(stage, frame, &list, err);
    for (int body = 0; body < list.bodies.count && status == CAROM_OK; body++) {
        const carom_body_shape *shape = &list.bodies.shapes[body];
        const carom_body_member *members = list.bodies.members + shape->first;
        const double density = density_of(model, frame, members, shape->count);
        carom_clump clump = {0};
        if (density > 0)
            status = carom_clump_measure(&cache, members, shape->count, model->box.dimensions, &clump, err);
        for (uint32_t k = 0; k < shape->count && clump.shares; k++)
            frame->mass[members[k].id] = density * clump.volume * clump.shares[k];
    }
    carom_clump_cache_destroy(&cache);
    carom_body_list_destroy(&list);
    return status;
}

static bool is_drawn(const carom_bodies *b, int body, carom_draw draw) {
    const uint32_t id = b->members[b->shapes[body].first].id;
    return id >= draw.first && id < draw.end;
}

/* Keeps each body's momentum, and returns the degrees of freedom that it takes away. */
static double draw_turning(const carom_bodies *b, int body, bool has_spheres, carom_frame *frame, carom_draw draw,
                           double temperature) {
    const carom_body_shape *shape = &b->shapes[body];
    const carom_body_member *members = b->members + shape->first;
    carom_random stream =
        random_stream(draw.seed, RANDOM_BODY, -1 - 2 * draw.occasion - (draw.purpose == RANDOM_VELOCITY), members->id);
    const dvec inverse = shape->inverse_moments, spread = dvec_of(sqrt(inverse.x), sqrt(inverse.y), sqrt(inverse.z));
    const dvec own = dvec_scale(dvec_times(spread, dvec_of_vec3(random_normal_vector(&stream, 3))), sqrt(temperature));
    const dvec spin = quaternion_rotate(b->states[body].orientation, own);
    dvec velocity = {0};
    for (uint32_t k = 0; k < shape->count; k++)
        velocity = dvec_add_scaled(velocity, dvec_from(frame->velocity + 3 * (size_t)members[k].id),
                                   frame->mass[members[k].id] / shape->mass);
    for (uint32_t k = 0; k < shape->count; k++) {
        const size_t at = 3 * (size_t)members[k].id;
        dvec_store(dvec_add_scaled(velocity, dvec_cross(spin, carom_body_arm(b, body, shape->first + k)), 1),
                   frame->velocity + at);
        if (has_spheres) dvec_store(spin, frame->spin + at);
    }
    return frame->box.dimensions * (double)(shape->count - 1) - carom_body_rotations(shape);
}

void carom_bodies_thermalise(const carom_body_list *list, bool has_spheres, carom_frame *frame, carom_draw draw,
                             double degrees, double temperature) {
    const carom_bodies *b = &list->bodies;
    double constraints = 0, twice_kinetic = 0;
    for (int body = 0; body < b->count; body++)
        if (is_drawn(b, body, draw)) constraints += draw_turning(b, body, has_spheres, frame, draw, temperature);
    if (constraints == 0) return;
    for (size_t i = draw.first; i < draw.end; i++) {
        const dvec v = dvec_from(frame->velocity + 3 * i), spin = dvec_from(frame->spin + 3 * i);
        if (!type_set_has(&draw.fixed, frame->type[i])) twice_kinetic += frame->mass[i] * dvec_dot(v, v);
        if (has_spheres && b->body_of[i] != NO_BODY) twice_kinetic += frame_inertia(frame, i) * dvec_dot(spin, spin);
    }
    for (int body = 0; body < b->count && has_spheres; body++) {
        const dvec spin = dvec_from(frame->spin + 3 * (size_t)b->members[b->shapes[body].first].id);
        if (is_drawn(b, body, draw))
            twice_kinetic += dvec_dot(spin, body_excess(b->shapes[body].excess, b->states[body].orientation, spin));
    }
    const double factor = twice_kinetic > 0 ? sqrt(fmax(0, degrees - constraints) * temperature / twice_kinetic) : 0;
    carom_velocities_scale(frame, draw, factor);
    for (size_t k = 3 * draw.first; k < 3 * draw.end && has_spheres; k++)
        frame->spin[k] *= b->body_of[k / 3] != NO_BODY ? factor : 1;
    frame->has_spins |= has_spheres;
}

void carom_bodies_set_motion(const carom_body_list *list, bool has_spheres, const carom_source *source, carom_draw draw,
                             carom_frame *frame) {
    const carom_bodies *b = &list->bodies;
    const dvec spin = dvec_from(source->spin);
    for (int body = 0; body < b->count; body++) {
        if (!is_drawn(b, body, draw)) continue;
        const carom_body_shape *shape = &b->shapes[body];
        const dvec of_first = dvec_from(frame->velocity + 3 * (size_t)b->members[shape->first].id);
        for (uint32_t k = shape->first; k < shape->first + shape->count; k++) {
            const size_t at = 3 * (size_t)b->members[k].id;
            const dvec velocity = source_has(source, "speed") ? of_first : dvec_from(frame->velocity + at);
            dvec_store(dvec_add_scaled(velocity, dvec_cross(spin, carom_body_arm(b, body, k)), 1),
                       frame->velocity + at);
            if (!has_spheres) dvec_store(dvec_sub(dvec_from(frame->spin + at), spin), frame->spin + at);
        }
    }
}

carom_status carom_stage_thermalise_bodies(const carom_stage *stage, carom_frame *frame, carom_draw draw,
                                           double degrees, double temperature, carom_error *err) {
    if (stage->rigidity.which == RIGID_NONE) return CAROM_OK;
    carom_frame whole = {0};
    carom_body_list list = {0};
    carom_status status = carom_frame_copy(&whole, frame, err);
    if (status == CAROM_OK) status = carom_frame_allgather(&whole, frame->ranks, err);
    if (status == CAROM_OK) status = carom_stage_list_bodies(stage, &whole, &list, err);
    if (status == CAROM_OK) {
        draw.end = whole.count;
        carom_bodies_thermalise(&list, stage->rigidity.has_spheres, &whole, draw, degrees, temperature);
        memcpy(frame->velocity, whole.velocity + 3 * frame->before, frame->count * sizeof(double[3]));
        memcpy(frame->spin, whole.spin + 3 * frame->before, frame->count * sizeof(double[3]));
    }
    carom_body_list_destroy(&list);
    carom_frame_destroy(&whole);
    return status;
}
