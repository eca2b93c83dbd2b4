#include "model/init/first_frame.h"

#include "model/init/body_start.h"
#include "model/init/file_topology.h"
#include "model/init/labels.h"
#include "model/init/placing.h"
#include "model/init/properties.h"
#include "model/init/velocities.h"

/* Kernels hold masses in single precision. */
static const double LIGHTEST = 1e-36, HEAVIEST = 1e36;

carom_memory_estimate carom_particles_memory(const carom_model *model, bool is_gpu) {
    const carom_census *census = &model->census;
    carom_memory_estimate needs = {.count = census->count};
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        const carom_memory_estimate own = stage->engine->particle_memory(model, stage, is_gpu);
        needs.host_bytes = fmax(needs.host_bytes, own.host_bytes);
        needs.device_bytes = fmax(needs.device_bytes, own.device_bytes);
    }
    const double attribute_bytes = needs.count * sizeof(double) * __builtin_popcount(census->attributes);
    needs.device_bytes += attribute_bytes;
    needs.host_bytes += needs.count * (double)carom_frame_bytes_per_particle() + attribute_bytes +
                        2 * census->all_groups * sizeof(carom_group);
    /* Outputs take turns with their buffers on the host. */
    double buffers = 0;
    for (const carom_output *output = model->outputs; output < model->outputs + model->output_count; output++) {
        needs.device_bytes += output->device_bytes;
        buffers = fmax(buffers, output->host_bytes_a_particle);
    }
    needs.host_bytes += buffers * needs.count;
    return needs;
}

carom_memory_estimate carom_particles_memory_of_rank(const carom_model *model, const carom_device *dev) {
    static const double WITH_GHOSTS = 1.3;
    carom_memory_estimate needs = carom_particles_memory(model, dev->is_gpu);
    if (!dev->ranks) return needs;
    const double share = WITH_GHOSTS / dev->ranks->count, groups = model->census.all_groups;
    needs.host_bytes = share * needs.host_bytes + groups * sizeof(carom_group);
    needs.device_bytes = share * needs.device_bytes + groups * sizeof(carom_group[2]);
    return needs;
}

static carom_status check_memory(const carom_model *model, carom_device *dev, carom_memory_estimate needs,
                                 carom_error *err) {
    const carom_node *at = carom_node_get(model->root, "particles");
    TRY(carom_memory_check(needs, dev, at, "particles", "", err));
    if (needs.count <= CAROM_MAX_PARTICLES) return CAROM_OK;
    return node_fail(err, at, "the scene has %.3g particles; use at most %d", needs.count, CAROM_MAX_PARTICLES);
}

static carom_status check_attributes(const carom_model *model, const carom_source *source, const carom_frame *frame,
                                     size_t first, size_t end, carom_error *err) {
    double narrowest = HUGE_VAL;
    for (int axis = 0; axis < frame->box.dimensions; axis++)
        if (!frame->box.periodic[axis]) narrowest = fmin(narrowest, carom_box_width(&frame->box, axis));
    for (size_t i = first; i < end; i++) {
        if (!(frame->mass[i] >= LIGHTEST && frame->mass[i] <= HEAVIEST))
            return node_fail(
                err, source->node,
                "particle %zu has a mass of %g; choose units, or a diameter, that put it between %g and %g",
                frame->before + i - first, frame->mass[i], LIGHTEST, HEAVIEST);
    }
    const double poured = source_has(source, "rate") ? carom_source_largest_diameter(model, source) : 0;
    const double largest = fmax(poured, carom_frame_largest_diameter(frame, first, end));
    if (largest < narrowest) return CAROM_OK;
    return node_fail(
        err, source->node,
        "a particle of diameter %g has no room between reflecting faces %g apart; give it a smaller `diameter`",
        largest, narrowest);
}

/* `all` counts the particles that are not fixed. */
static carom_status set_velocities(carom_model *model, int index, carom_draw draw, double all,
                                   const carom_body_list *bodies, carom_frame *frame, carom_error *err) {
    const carom_source *source = &model->sources[index];
    const double count = carom_draw_count(frame, draw);
    /* Each source takes its share of the degrees of freedom, so sources at one temperature add up to just that. */
    const double degrees = model->stages->engine->degrees_of_freedom(model->stages, &model->box, all) * count / all;
    /* Where momentum is conserved, a lone particle's would stay as a drift of the whole. */
    const bool must_rest = count == 1 && degrees < model->box.dimensions;
    if (source_has(source, "temperature"))
        carom_velocities_thermal(frame, draw, must_rest ? 0 : degrees * source->given.temperature);
    const bool has_spheres = model->stages->rigidity.has_spheres;
    if (source_has(source, "temperature"))
        carom_bodies_thermalise(bodies, has_spheres, frame, draw, degrees, source->given.temperature);
    if (must_rest && source->given.temperature > 0)
        carom_model_warn(model, source->node->place,
                         "a lone particle with no net momentum is at rest; give it a `speed`");
    const bool had_spins = frame->has_spins;
    TRY(carom_source_set_motion(source, draw, frame, err));
    if (bodies->bodies.count == 0 || (!source_has(source, "speed") && !source->given.angular_velocity)) return CAROM_OK;
    carom_bodies_set_motion(bodies, has_spheres, source, draw, frame);
    frame->has_spins = had_spins;
    for (size_t k = 3 * draw.first; k < 3 * draw.end; k++) frame->has_spins |= frame->spin[k] != 0;
    return CAROM_OK;
}

static carom_status set_all_velocities(carom_model *model, const size_t *starts, int threads, carom_body_list *bodies,
                                       carom_frame *frame, carom_error *err) {
    const double mobile = carom_draw_count(frame, (carom_draw){.end = frame->count, .fixed = model->fixed});
    TRY(carom_stage_list_bodies(model->stages, frame, bodies, err));
    for (int k = 0; k < model->source_count; k++) {
        const carom_draw draw = {.first = starts[k],
                                 .end = starts[k + 1],
                                 .seed = model->seed,
                                 .purpose = RANDOM_VELOCITY,
                                 .occasion = k,
                                 .threads = threads,
                                 .fixed = model->fixed};
        TRY(set_velocities(model, k, draw, mobile, bodies, frame, err));
    }
    return CAROM_OK;
}

static carom_status place_sources(carom_model *model, carom_ranks *ranks, carom_obstacles *obstacles, size_t *starts,
                                  carom_frame *frame, carom_error *err) {
    double largest[ATTRIBUTES] = {0};
    for (int k = 0; k < model->source_count; k++) {
        carom_source *source = &model->sources[k];
        TRY(carom_source_place(model, k, obstacles, k == 0 ? ranks : NULL, frame, err));
        starts[k + 1] = frame->count;
        TRY(check_attributes(model, source, frame, starts[k], starts[k + 1], err));
        const size_t given = k == 0 ? frame_total(frame) : starts[k + 1] - starts[k];
        if (given == 0 && (source->kind == SOURCE_LATTICE || source->expected > 0))
            return node_fail(err, source->node,
                             "the source gives no particle; see that its region lies in the box, and that there is "
                             "room for the `diameter`");
        const double coarsest = carom_ball_volume(model->box.dimensions, source->sizes.range[1]);
        if (source->sizes.sieves && given > 0 &&
            coarsest > 0.02 * (double)given * carom_sizes_mean_volume(&source->sizes))
            carom_model_warn(model, source->given.diameter->place,
                             "one of the coarsest grains is %.2g%% of the mass, so %zu grains cannot meet the sieve "
                             "curve within 1%%; use more, or leave out the finest sieves",
                             100 * coarsest / ((double)given * carom_sizes_mean_volume(&source->sizes)), given);
        TRY(carom_labels_admit(model, source, frame, starts[k], largest, err));
        if (source->snapshot) carom_snapshot_destroy(source->snapshot);
    }
    return carom_labels_complete(model, frame, largest, err);
}

/* With ranks, each builds its own slice. */
static carom_status build(carom_model *model, const carom_device *dev, carom_ranks *ranks, carom_frame *frame,
                          carom_error *err) {
    TRY(carom_frame_set_attributes(frame, model->census.attributes, err));
    TRY(carom_frame_reserve(frame, (size_t)(1.05 * model->census.count / ranks_count(ranks)) + 1, err));
    size_t *starts;
    TRY_TAKE(&model->arena, starts, model->source_count + 1, err);
    carom_obstacles obstacles;
    carom_status status =
        carom_obstacles_create(&obstacles, model, &(carom_stage_time){.stage = model->stages}, 0, err);
    if (status == CAROM_OK) status = place_sources(model, ranks, &obstacles, starts, frame, err);
    carom_obstacles_destroy(&obstacles);
    TRY(status);
    for (size_t i = 0; i < frame->count; i++)
        carom_properties_orient(model->seed, 0, (double)(frame->before + i), frame, i);
    TRY(carom_model_check_bodies(model, frame, err));
    TRY(carom_model_weigh_clumps(model, frame, err));
    carom_body_list bodies = {0};
    status = set_all_velocities(model, starts, dev->threads, &bodies, frame, err);
    carom_body_list_destroy(&bodies);
    TRY(status);
    TRY(carom_model_check_topology(model, frame, err));
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        frame->has_spins |= stage->has_spins;
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++)
        if (carom_stage_brings_engine(model, stage)) TRY(stage->engine->check_frame(model, frame, dev->threads, err));
    return CAROM_OK;
}

/* A later source must keep clear of all earlier particles, which no slice has. */
static bool is_one_lattice(const carom_model *model) {
    bool holds = model->sources[0].kind == SOURCE_LATTICE && !carom_model_has_bodies(model);
    for (int k = 1; k < model->source_count; k++)
        holds &= model->sources[k].kind == SOURCE_RANDOM && model->sources[k].expected == 0;
    return holds;
}

static carom_status build_on_first_rank(carom_model *model, carom_device *dev, carom_frame *frame, carom_error *err) {
    if (ranks_is_first(dev->ranks)) TRY(build(model, dev, NULL, frame, err));
    for (int k = 0; k < model->source_count; k++)
        if (model->sources[k].snapshot) carom_snapshot_destroy(model->sources[k].snapshot);
    TRY(carom_topology_broadcast(&model->topology, dev->ranks, err));
    return carom_frame_scatter(frame, dev->ranks, err);
}

static void release_history(void *history) { carom_contact_history_destroy(history); }

carom_status carom_first_frame_create(carom_model *model, carom_device *dev, carom_frame *frame, carom_error *err) {
    carom_ranks *ranks = dev->ranks;
    TRY(check_memory(model, dev, carom_particles_memory_of_rank(model, dev), err));
    frame->box = model->box;
    model->history = carom_arena_take_object(&model->arena, sizeof *model->history, release_history);
    if (!model->history) return carom_out_of_memory(err);
    TRY(!ranks || is_one_lattice(model) ? build(model, dev, ranks, frame, err)
                                        : build_on_first_rank(model, dev, frame, err));
    return carom_contact_history_share(model->history, ranks, err);
}
