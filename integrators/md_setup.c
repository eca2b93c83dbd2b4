/* From an MD engine's definition to what its kernels read. */
#include "core/device/simd.h"
#include "integrators/md_internal.h"
#include "neighbour/skin.h"

#include <stdlib.h>

static bool keeps_momentum(const carom_md_def *def) {
    for (int k = 0; k < def->term_count; k++)
        if (!def->terms[k]->keeps_momentum) return false;
    return def->walls.count == 0 && def->thermostat != CAROM_LANGEVIN && dvec_length(dvec_from(def->gravity)) == 0 &&
           !def->fixed.has_any && !def->caps_force && !def->forces.callbacks.is_outside && def->method != STEP_BROWNIAN;
}

/* Whether nothing ties the centre of mass to the box, so that a thermostat or a piston must leave its motion alone. */
static bool flows_freely(const carom_md_def *def) {
    bool is_trapped = formula_set_has(&def->forces.formulas, FORMULAS_OF_PLACE) || def->forces.callbacks.is_outside ||
                      def->forces.gyrations.acts;
    for (int k = 0; k < def->forces.fields.count; k++) is_trapped |= def->forces.fields.each[k].kind == FIELD_TRAP;
    return def->walls.count == 0 && !def->fixed.has_any && def->thermostat != CAROM_LANGEVIN &&
           (!is_trapped || def->keeps_1_0_defaults);
}

bool carom_md_sets_drift_apart(const carom_md_def *def) {
    const bool is_rescaled = THERMOSTAT_SCALES(def->thermostat) || def->barostat.is_on;
    return !def->keeps_1_0_defaults && (keeps_momentum(def) || (is_rescaled && flows_freely(def)));
}

double carom_md_degrees(const carom_box *box, const carom_md_def *def, double particles) {
    return box->dimensions * fmax(0, particles - keeps_momentum(def));
}

static int springs_of(const carom_md_def *def) {
    return def->method == STEP_VERLET ? carom_contact_springs(def->forces.contacts) : 0;
}

static bool has_torques(const carom_md_def *def) {
    return def->forces.contacts.count > 0 || def->solvent.gap > 0 ||
           (def->rigidity.which != RIGID_NONE && def->rigidity.has_spheres);
}

static bool surfaces_meet(const carom_md_def *def, size_t particles) {
    return carom_forces_have_grain_contacts(&def->forces) || (def->solvent.gap > 0 && particles > 1);
}

carom_extras carom_md_extras(const carom_md_def *def, bool has_spins) {
    return (carom_extras){.bounces = def->walls.count > 0,
                          .spins = has_spins || has_torques(def),
                          .hydro_states = def->solvent.gap > 0,
                          .contact_history = springs_of(def) > 0 && carom_forces_have_grain_contacts(&def->forces),
                          .wall_springs = springs_of(def) > 0 && def->walls.count > 0,
                          .growing_diameters = def->growth != 0};
}

/* `diameters` may be NULL if all are the largest. Absorbing changes a particle's type, which then cannot set its level.
 */
static carom_status levels_of(carom_ranks *ranks, const carom_md_def *def, const int64_t *population,
                              const double *diameters, size_t count, size_t total, double largest, carom_levels *levels,
                              carom_error *err) {
    const carom_pair_set pairs = def->forces.pairs;
    const bool touch = surfaces_meet(def, total);
    if (touch || pairs.last_is_inert) {
        const double cutoff = fmax(carom_pair_longest_cutoff(pairs), def->forces.callbacks.cutoff);
        const double gap = fmax(def->solvent.gap, carom_contact_gap(def->forces.contacts, largest));
        *levels = touch && diameters ? carom_levels_by_diameter(ranks, diameters, count, cutoff, gap)
                                     : carom_levels_of_one(fmax(cutoff, touch ? largest + gap : 0), (double)total);
        return CAROM_OK;
    }
    double *cutoffs = malloc((size_t)(pairs.types * pairs.types) * sizeof *cutoffs);
    if (!cutoffs) return carom_out_of_memory(err);
    for (int k = 0; k < pairs.types * pairs.types; k++)
        cutoffs[k] =
            fmax(carom_pair_cutoff_between(pairs, k / pairs.types, k % pairs.types), def->forces.callbacks.cutoff);
    *levels = carom_levels_by_type(cutoffs, population, pairs.types);
    free(cutoffs);
    return CAROM_OK;
}

static carom_status find_levels(carom_md *md, carom_error *err) {
    const carom_particles *p = &md->step.particles;
    const size_t count = (size_t)p->count;
    carom_array diameters = {0};
    if (p->diameter && surfaces_meet(&md->def, (size_t)p->total)) {
        TRY(carom_array_create(md->device, CAROM_HOST, count * sizeof(double), &diameters, err));
        carom_copy(md->device, diameters.data, p->diameter, count * sizeof(double));
    }
    carom_status status = carom_device_wait(md->device, err);
    if (status == CAROM_OK)
        status = levels_of(md->device->ranks, &md->def, md->population, diameters.data, count, (size_t)p->total,
                           p->diameter ? md->largest_diameter : p->common_diameter, &md->levels, err);
    carom_array_destroy(&diameters);
    return status;
}

/* The minimiser's steps have no duration, and any will do. */
static double nominal_dt(const carom_md_def *def) { return def->method == STEP_MINIMIZE ? 1 : def->dt; }

/* The true rate of shear is off by as much as x and y have been stretched apart. */
static double widest_slack(const carom_md_def *def) {
    const bool is_alike = !def->scales_box && def->barostat.group[0] == def->barostat.group[1];
    return def->shears && !is_alike ? 1.002 : 1.015;
}

static carom_nlist_def list_def_of(const carom_box *box, const carom_md_def *def, const carom_levels *levels) {
    const double cutoff = carom_levels_longest_cutoff(levels);
    const double steepest_tilt = md_tilts_box(def) ? carom_md_steepest_tilt(box) : 0;
    const carom_box narrowest = list_narrowest_box(&(carom_nlist_def){.box = *box, .steepest_tilt = steepest_tilt});
    const double slack =
        cutoff > 0 ? fmax(1, fmin(widest_slack(def), carom_box_narrowest_period(&narrowest) / (2 * cutoff))) : 1.25;
    const double memory = def->thermostat == CAROM_LANGEVIN ? def->tau : HUGE_VAL;
    carom_nlist_def list = {.box = *box,
                            .unit = 1,
                            .steepest_tilt = steepest_tilt,
                            .levels = *levels,
                            .slack = (md_changes_box(def) ? slack : 1) * (def->growth != 0 ? GROWTH_SLACK : 1),
                            .dt = nominal_dt(def),
                            .memory = def->method == STEP_VERLET ? memory : 0,
                            .springs_each = carom_md_extras(def, false).contact_history ? springs_of(def) : 0};
    list.skin = carom_skin_initial(&list);
    return list;
}

carom_nlist_def carom_md_list_def(const carom_md *md) {
    carom_nlist_def list = list_def_of(&md->box, &md->def, &md->levels);
    list.unit = md->units.length;
    list.exclusions = md->forces.exclusions;
    list.exclusions.bodies = md->step.rigid.bodies;
    list.places = md->step.forces.bonds.places;
    if (!md->device->ranks) return list;
    list.ranks = md->device->ranks->count;
    list.leeway = md_is_immersed(&md->def) ? md->def.solvent.leeway : HUGE_VAL;
    list.skin = carom_skin_initial(&list);
    memcpy(list.linked, md->forces.linked, sizeof list.linked);
    return list;
}

static bool has_only_plain_faces(const carom_md_def *def) {
    bool are_plain = true;
    for (const carom_wall *wall = def->walls.each; wall < def->walls.each + def->walls.count; wall++)
        are_plain &= wall->is_face && surface_is_plain(&wall->surface);
    return are_plain;
}

double carom_md_bytes(const carom_box *box, const carom_md_def *def, const carom_census *census) {
    carom_levels levels = carom_levels_of_one(0, 0);
    levels_of(NULL, def, census->population, census->diameters, CENSUS_SAMPLES, CENSUS_SAMPLES,
              census->largest_diameter, &levels, NULL);
    double counted = 0;
    for (int k = 0; k < levels.count; k++) counted += levels.population[k];
    for (int k = 0; k < levels.count && counted > 0; k++) levels.population[k] *= census->count / counted;
    carom_particles sample = {.count = 1 << 20, .has = carom_md_extras(def, false)};
    const carom_nlist_def list = list_def_of(box, def, &levels);
    double each =
        (double)carom_particles_lay_out(&sample, NULL) / sample.count + (double)sizeof(double[ALL_SUMS]) / CHUNK;
    const bool is_one_pass = def->term_count <= 1 && def->method == STEP_VERLET && def->pair_temperature == 0 &&
                             !THERMOSTAT_SCALES(def->thermostat) && !md_changes_box(def) && has_only_plain_faces(def);
    if (!is_one_pass || sample.has.spins) each += (double)sizeof(carom_vel4) * (1 + sample.has.spins);
    if (def->term_count > 1 || sample.has.spins) each += sizeof(carom_measure);
    if (def->rigidity.which != RIGID_NONE)
        each += sizeof(carom_body_member) +
                (sizeof(carom_body_state) + sizeof(carom_body_shape) + sizeof(carom_body_load)) / 2.0;
    double bytes = census->count * each + carom_nlist_bytes(&list);
    for (int k = 0; k < FORCE_TERMS; k++)
        if (carom_force_terms[k]->bytes) bytes += carom_force_terms[k]->bytes(&def->forces, census);
    return bytes;
}

/* When particles are few, several threads share each, until the GPU has about this many to a multiprocessor. */
static int team_log2_of(const carom_device *dev, int particles) {
    enum { BUSY_THREADS = 512, LARGEST_TEAM_LOG2 = 3 };
    int log2 = 0;
    while (log2 < LARGEST_TEAM_LOG2 && (int64_t)particles << (log2 + 1) <= (int64_t)BUSY_THREADS * dev->multiprocessors)
        log2++;
    return log2;
}

/* A large particle has as many more neighbours as it has more surface, and gets a team to match. */
static void choose_teams(carom_md *md) {
    enum { WARP_LOG2 = 5 };
    carom_md_step *c = &md->step;
    const double shortest = carom_levels_short_cutoff(&md->levels);
    const int least = team_log2_of(md->device, c->particles.total / ranks_count(md->device->ranks));
    c->levels = md->levels.count;
    for (int k = 0; k < c->levels; k++) {
        const double ratio = shortest > 0 ? md->levels.cutoff[k][c->levels - 1] / shortest : 1;
        c->team_log2[k] = (int)fmin(WARP_LOG2, least + (md->box.dimensions - 1) * log2(fmax(1, ratio)));
    }
}

static bool swims(const carom_md_def *def) { return md_has_active_force(def) && def->dt > 0; }

static carom_thermostat thermostat_of(const carom_md *md) {
    const carom_md_def *def = &md->def;
    const double dt_over_tau = def->thermostat == CAROM_NO_THERMOSTAT ? 0 : def->dt / def->tau;
    double mobile = 0;
    for (int type = 0; type < CAROM_MAX_TYPES; type++)
        mobile += type_set_has(&def->fixed, type) ? 0 : (double)md->population[type];
    return (carom_thermostat){.method = def->thermostat,
                              .seed = def->seed,
                              .dimensions = md->box.dimensions,
                              .degrees = carom_md_degrees(&md->box, def, mobile) - md->bodies.constants.constraints,
                              .inverse_mass = flows_freely(def) && md->mass > 0 ? 1 / md->mass : 0,
                              .dt_over_tau = dt_over_tau,
                              .decay = exp(-dt_over_tau),
                              .friction = (real)-expm1(-dt_over_tau),
                              .is_heated = def->shears || swims(def)};
}

static carom_status adopt_baths(carom_md *md, carom_error *err) {
    carom_thermostat *t = &md->step.thermostat;
    carom_type_bath baths[CAROM_MAX_TYPES + 1] = {0};
    for (int type = 0; type < md->def.forces.pairs.types - md->def.forces.pairs.last_is_inert; type++) {
        const carom_type_bath_def own = md->def.baths[type];
        const double rate = own.friction * t->dt_over_tau;
        const double refreshed = rate > 0 ? expm1(-2 * rate) / expm1(-2 * t->dt_over_tau) : 1;
        baths[type] = (carom_type_bath){.noise = (real)sqrt(own.temperature * refreshed),
                                        .mobility = (real)(1 / own.friction),
                                        .friction = (real)-expm1(-rate)};
    }
    TRY(carom_array_upload(md->device, &md->baths, baths, sizeof baths, err));
    t->by_type = md->baths.data;
    return CAROM_OK;
}

/* Finds which walls reflect which types. A fixed type passes what holds any other back. */
static carom_status find_reflection(carom_md *md, bool *passes, carom_error *err) {
    const carom_md_def *def = &md->def;
    const int walls = def->walls.count, types = def->forces.pairs.types - def->forces.pairs.last_is_inert;
    int passing = 0;
    for (int wall = 0; wall < walls; wall++) {
        bool holds_any = false;
        for (int type = 0; type < types; type++)
            holds_any |= passes[type * walls + wall] =
                carom_wall_holds(def->forces.at_walls, def->forces.contacts, type, &def->walls, wall);
        for (int type = 0; type < types; type++)
            passing += passes[type * walls + wall] |= holds_any && type_set_has(&def->fixed, type);
    }
    carom_md_step *c = &md->step;
    c->confinement.is_used = passing < walls * types && (passing > 0 || !has_only_plain_faces(def));
    c->drift.reflects = walls > 0 && passing == 0;
    if (passing > 0)
        TRY(carom_array_upload(md->device, &md->passes, passes, (size_t)(walls * types) * sizeof *passes, err));
    c->confinement.passes = passing > 0 ? md->passes.data : NULL;
    c->confinement.seed = def->seed;
    return CAROM_OK;
}

static carom_status fit_walls(carom_md *md, double slack, carom_error *err) {
    bool *passes = calloc((size_t)md->def.walls.count * (size_t)md->def.forces.pairs.types + 1, sizeof *passes);
    const carom_status status = passes ? find_reflection(md, passes, err) : carom_out_of_memory(err);
    free(passes);
    TRY(status);
    const double gap = carom_contact_gap(md->def.forces.contacts, md->largest_diameter);
    const double reach = slack * fmax(md->largest_diameter / 2 + gap, carom_forces_wall_range(&md->def.forces));
    const bool are_met =
        md->step.confinement.is_used || md->step.forces.at_walls.terms || !has_only_plain_faces(&md->def);
    TRY(carom_wall_tables_fill(&md->walls, md->device, are_met ? md->def.walls : (carom_wall_set){0}, &md->box, reach,
                               md->step.particles.total / ranks_count(md->device->ranks), err));
    md->step.confinement.walls = md->walls.groups;
    return CAROM_OK;
}

/* A piston without friction would swing for long after such grains had come to rest. */
static bool dissipates(const carom_md_def *def) {
    bool loses_energy = false;
    for (int k = 0; k < def->forces.contacts.count && !def->keeps_1_0_defaults; k++)
        loses_energy |= def->forces.contacts.entries[k].restitution < 1 || def->forces.contacts.entries[k].friction > 0;
    return loses_energy;
}

carom_status carom_md_fit_box(carom_md *md, carom_error *err) {
    const carom_md_def *def = &md->def;
    carom_md_step *c = &md->step;
    const carom_nlist_def list = carom_md_list_def(md);
    const carom_box narrowest = list_narrowest_box(&list);
    const double cutoff = carom_levels_longest_cutoff(&md->levels), width = carom_box_narrowest_period(&narrowest);
    const double volume = carom_box_volume(&md->box), slack = list.slack;
    if (!(volume < 1e30 * carom_box_volume(&md->first_box)))
        return carom_fail(err, CAROM_RUN_FAILED,
                          "the box has grown without bound; raise the barostat's pressure, or lengthen its `tau`");
    if (!(2 * cutoff <= width * (1 + 1e-12) && volume > 0))
        return carom_fail(err, CAROM_RUN_FAILED,
                          "the box %s %g wide, and particles interact out to %g; it must stay over twice that: "
                          "use more particles, or a barostat with a longer `tau`",
                          md_tilts_box(def) ? "will, at its steepest tilt, be" : "has become", width, cutoff);
    c->to_length = carom_metric_of(&md->box, md->units.length).to_length;
    c->drift = carom_drift_of(&md->box, md->units.length, nominal_dt(def));
    TRY(fit_walls(md, slack, err));
    const dvec g = dvec_from(def->gravity);
    const dmatrix edges = md->walls.groups.pbc.from_edges;
    c->fall = vec3_of_dvec(dvec_scale(g, def->dt / 2));
    c->fall_work =
        dvec_of(g.x * edges.xx, g.x * edges.xy + g.y * edges.yy, g.x * edges.xz + g.y * edges.yz + g.z * edges.zz);
    c->fall_to_origin = dvec_dot(g, dvec_from(md->box.origin));
    const int *group = def->barostat.group;
    const bool is_thermal = def->thermostat != CAROM_NO_THERMOSTAT || def->pair_temperature > 0;
    md->step.barostat = (carom_barostat){
        .has_piston = def->barostat.is_on,
        .follows_setpoints = def->scales_box,
        .group = {group[0], group[1], group[2]},
        .tau = def->barostat.tau,
        .dt = def->dt,
        .decay = (is_thermal || dissipates(def)) && def->barostat.is_on ? exp(-def->dt / def->barostat.tau) : 1,
        .volume = volume,
        .tail_pressure = md->forces.pairs.tail_pressure,
        .virial_unit = md->units.energy / 2,
        .min_stretch = (def->growth != 0 ? GROWTH_SLACK : 1) / slack,
        .is_thermal = is_thermal};
    md->setpoints.are_steady = false;
    return carom_md_fill_setpoints(md, &(int64_t){md_tick(md)}, err);
}

/* The least move that the forces can tell: that of a coordinate's last bit, or of a distance's. */
static double resolution_of(const carom_box *box, double unit) {
    const carom_matrix to_length = carom_metric_of(box, unit).to_length;
    const real across = real_max(to_length.xx, to_length.yy);
    return (double)real_max(REAL_EPSILON, box->dimensions == 3 ? real_max(across, to_length.zz) : across);
}

static carom_status adopt_forces(carom_md *md, carom_body_list *bodies, carom_error *err) {
    const carom_md_def *def = &md->def;
    carom_md_step *c = &md->step;
    const carom_units u = md->units = carom_force_units(&def->forces, &md->first_box, md->largest_diameter);
    TRY(carom_md_find_bodies(md, bodies, err));
    carom_force_setting setting = {.device = md->device,
                                   .set = &def->forces,
                                   .units = u,
                                   .box = &md->box,
                                   .walls = def->walls,
                                   .particles = &c->particles,
                                   .population = md->population,
                                   .fixed = def->fixed,
                                   .dt = def->method == STEP_VERLET ? def->dt : 0,
                                   .seed = def->seed,
                                   .is_sheared = md_tilts_box(def),
                                   .is_capped = def->caps_force,
                                   .guards_bond_images = !def->keeps_1_0_defaults,
                                   .body_of = step_has_bodies(c) ? bodies->bodies.body_of : NULL,
                                   .masses_by_id = step_has_bodies(c) ? md->bodies.masses.data : NULL,
                                   .largest_diameter = md->largest_diameter,
                                   .tables = &md->forces,
                                   .arrays = md->force_arrays};
    TRY(carom_forces_fill(&setting, &c->forces, err));
    c->has_hooks = false;
    for (int k = 0; k < def->term_count; k++) c->has_hooks |= def->terms[k]->hooks[AFTER_FORCES] != NULL;
    c->method = def->method;
    c->fixed = def->fixed;
    c->caps_force = def->caps_force;
    c->origin = dvec_from(md->box.origin);
    c->absorbed_tag = def->forces.pairs.last_is_inert ? (coord)def->forces.pairs.types - 1 : (coord)-1;
    c->thermostat = thermostat_of(md);
    if (def->baths) TRY(adopt_baths(md, err));
    c->shear = (carom_shear){.acts = md_tilts_box(def), .unit = (real)u.length};
    c->has_swimmers = swims(def);
    c->half_kick = (real)(def->dt / 2 * u.energy / u.length);
    c->spin_per_torque = def->dt / 2 * u.energy * 4 / inertia_ratio(md->box.dimensions);
    c->tolerance2 = (real)fmin(pow(def->tolerance * u.length / u.energy, 2), 1e37);
    c->resolution = def->tolerance > 0 && !def->keeps_1_0_defaults ? resolution_of(&md->box, u.length) : 0;
    if (def->method != STEP_BROWNIAN) return CAROM_OK;
    c->mobility = (real)(u.energy / u.length / def->drag);
    c->diffusion = (real)sqrt(2 / (def->drag * def->dt));
    c->drag_mass = def->drag * def->dt / 2;
    return CAROM_OK;
}

/* Should the first call for these particles fail, they feel nothing. */
static carom_status fit_callbacks(carom_md *md, carom_error *err) {
    carom_callbacks *f = &md->step.forces.callbacks;
    const size_t count = (size_t)md->step.particles.total, numbers = count * (size_t)f->dimensions;
    const size_t bytes = sizeof *f->shares + numbers * sizeof *f->forces + count * sizeof *f->rows;
    if (md->callback_loads.width != bytes) {
        carom_array_destroy(&md->callback_loads);
        TRY(carom_array_create(md->device, CAROM_DEVICE, bytes, &md->callback_loads, err));
    }
    f->shares = md->callback_loads.data;
    f->forces = (double *)(f->shares + 1);
    f->rows = md->def.forces.pairs.last_is_inert ? (int *)(f->forces + numbers) : NULL;
    return CAROM_OK;
}

carom_status carom_md_fit_count(carom_md *md, carom_error *err) {
    carom_md_step *c = &md->step;
    const size_t count = (size_t)particles_room(&c->particles);
    size_t groups = 2;
    for (int k = 0; k < c->levels; k++)
        groups += ((size_t)fmin((double)count, md->levels.population[k]) << c->team_log2[k]) / CHUNK + 1;
    const bool turns = has_torques(&md->def);
    const bool hands_on = c->has_hooks || step_has_own_passes(c) || (md->device->ranks && step_needs_last_terms(c));
    const bool keeps_forces = hands_on || step_end_of(c, false) != END_MOVE;
    TRY(carom_array_reserve(md->device, groups * sizeof(double[ALL_SUMS]), &md->partials, err));
    if (keeps_forces) TRY(carom_array_reserve(md->device, count * sizeof *c->kicks, &md->kicks, err));
    if (hands_on) TRY(carom_array_reserve(md->device, count * sizeof *c->measures, &md->measures, err));
    if (turns) TRY(carom_array_reserve(md->device, count * sizeof *c->torques, &md->torques, err));
    c->partials = md->partials.data;
    c->kicks = keeps_forces ? md->kicks.data : NULL;
    c->measures = hands_on ? md->measures.data : NULL;
    c->torques = turns ? md->torques.data : NULL;
    if (c->forces.gyrations.is_used)
        TRY(carom_array_reserve(md->device, count * sizeof(carom_vel4), &md->tangents, err));
    c->forces.gyrations.tangents = md->tangents.data;
    TRY(carom_md_fit_coulomb(md, err));
    if (callbacks_act(&c->forces.callbacks)) TRY(fit_callbacks(md, err));
    for (int k = 0; k < md->def.term_count; k++)
        if (md->def.terms[k]->prepare) TRY(md->def.terms[k]->prepare(md, err));
    return CAROM_OK;
}

carom_status carom_md_adopt(carom_md *md, bool keeps_ewald_choice, carom_error *err) {
    carom_md_step *c = &md->step;
    TRY(carom_md_review_coulomb(md, keeps_ewald_choice, &(bool){false}, err));
    carom_body_list bodies = {0};
    const carom_status status = adopt_forces(md, &bodies, err);
    carom_body_list_destroy(&bodies);
    TRY(status);
    TRY(find_levels(md, err));
    choose_teams(md);
    /* A sound step moves a particle by about a hundredth of the length in which things change. */
    const double length = md->largest_diameter > 0 ? fmin(md->largest_diameter, md->units.length) : md->units.length;
    const double mass = md->def.method == STEP_BROWNIAN ? md->step.drag_mass
                        : md->mass > 0                  ? md->mass / c->particles.total
                                                        : 1;
    carom_tallies_scale(md->tallies, mass * 1e-3 * length / nominal_dt(&md->def), length);
    c->tally = md->tallies->tally;
    TRY(carom_md_fit_box(md, err));
    TRY(carom_md_adopt_coils(md, err));
    return carom_md_fit_count(md, err);
}
