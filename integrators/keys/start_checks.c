#include "integrators/keys/start_checks.h"

#include "core/vector.h"
#include "integrators/keys/contact_warnings.h"
#include "integrators/keys/coulomb.h"
#include "integrators/magnetic/field.h"
#include "model/init/body_start.h"
#include "model/init/properties.h"

carom_status carom_stage_refuse_cold_start(const carom_stage *stage, carom_error *err) {
    return node_fail(err, md_stage(stage)->bath.node,
                     "this thermostat only scales velocities, and as '%s' begins the particles are at rest, or fly as "
                     "one; give them or that stage a `temperature`, or use `langevin`",
                     stage->name);
}

typedef enum { MOVING, FLYING_AS_ONE, AT_REST } motion;

static carom_status find_motion(const carom_frame *frame, motion *found, carom_error *err) {
    *found = frame_total(frame) > 0 ? AT_REST : MOVING;
    for (size_t k = 0; k < 3 && *found != MOVING; k++) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (size_t i = 0; i < frame->count && !(low < high); i++) {
            low = smaller(low, frame->velocity[3 * i + k]);
            high = larger(high, frame->velocity[3 * i + k]);
        }
        TRY(carom_allreduce_minmax(frame->ranks, &low, &high, err));
        if (low != 0 || high != 0) *found = low == high ? FLYING_AS_ONE : MOVING;
    }
    return CAROM_OK;
}

/* The last stage before this one that takes steps or draws velocities, or NULL. */
static const carom_stage *last_to_set_velocities(const carom_model *model, const carom_stage *stage) {
    while (stage > model->stages) {
        stage--;
        if (!stage_is_empty(stage) || stage->redraws_velocities || md_stage(stage)->def.method == STEP_BROWNIAN)
            return stage;
    }
    return NULL;
}

/* Brownian velocities are drawn so at every step. The minimiser leaves none for a thermostat to scale, so the first
 * such thermostat after it draws them. */
static bool always_draws(const carom_model *model, const carom_stage *stage) {
    if (stage->redraws_velocities || model->keeps_1_0_defaults) return false;
    if (md_stage(stage)->def.method == STEP_BROWNIAN) return stage->reconfigures;
    if (!THERMOSTAT_SCALES(md_stage(stage)->def.thermostat)) return false;
    const carom_stage *last = last_to_set_velocities(model, stage);
    if (!last || md_stage(last)->def.method != STEP_MINIMIZE || stage_is_empty(last)) return false;
    for (const carom_stage *between = last + 1; between < stage; between++)
        if (THERMOSTAT_SCALES(md_stage(between)->def.thermostat)) return false;
    return true;
}

/* Many files hold no velocities. */
static bool draws_if_at_rest(const carom_model *model, const carom_stage *stage) {
    if (!stage_needs_motion(model, stage) || stage->redraws_velocities || last_to_set_velocities(model, stage))
        return false;
    bool has_file = false;
    for (int k = 0; k < model->source_count; k++) has_file |= model->sources[k].kind == SOURCE_FILE;
    return has_file && !model_inserts(model);
}

bool carom_stage_may_draw_from_bath(const carom_model *model, const carom_stage *stage) {
    return always_draws(model, stage) || draws_if_at_rest(model, stage);
}

carom_status carom_stage_draws_from_bath(const carom_model *model, const carom_stage *stage, const carom_frame *frame,
                                         bool *draws, carom_error *err) {
    motion found = MOVING;
    if (draws_if_at_rest(model, stage)) TRY(find_motion(frame, &found, err));
    *draws = found == AT_REST || always_draws(model, stage);
    return CAROM_OK;
}

static carom_status check_cold_start(const carom_model *model, const carom_frame *frame, carom_error *err) {
    if (model_inserts(model)) return CAROM_OK;
    motion known;
    TRY(find_motion(frame, &known, err));
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        if (always_draws(model, stage) || (known == AT_REST && draws_if_at_rest(model, stage))) known = MOVING;
        if (stage->redraws_velocities) known = stage->redrawn_temperature == 0 ? AT_REST : MOVING;
        if (stage->scales_velocities && stage->velocity_scale == 0) known = AT_REST;
        const bool is_cold =
            known == AT_REST || (known == FLYING_AS_ONE && carom_md_sets_drift_apart(&md_stage(stage)->def));
        if (is_cold && stage_needs_motion(model, stage)) return carom_stage_refuse_cold_start(stage, err);
        if (!stage_is_empty(stage)) known = MOVING;
    }
    return CAROM_OK;
}

/* What the stages that take steps do with diameters. */
typedef struct {
    bool moves, meets_by_size, has_pairs, tells_types_apart;
} diameter_uses;

static diameter_uses uses_of(const carom_model *model) {
    diameter_uses uses = {0};
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        const carom_force_set *forces = &md_stage(stage)->def.forces;
        uses.moves |= !stage_is_empty(stage);
        uses.meets_by_size |=
            stage->has_hard_cores || carom_forces_have_grain_contacts(forces) || md_stage(stage)->def.solvent.gap > 0;
        uses.has_pairs |= forces->pairs.count > 0;
        for (int k = 0; k < forces->pairs.count; k++) {
            uses.tells_types_apart |= forces->pairs.entries[k].between[0] != CAROM_EVERY_TYPE;
            uses.meets_by_size |= forces->pairs.entries[k].uses_diameters;
        }
    }
    return uses;
}

/* For each type, the largest diameter and the negative of the least, so that one reduction serves both. */
typedef struct {
    double largest[CAROM_MAX_TYPES], minus_least[CAROM_MAX_TYPES];
} diameter_ranges;

static void widen(diameter_ranges *ranges, int type, double diameter) {
    ranges->largest[type] = larger(ranges->largest[type], diameter);
    ranges->minus_least[type] = larger(ranges->minus_least[type], -diameter);
}

static carom_status find_ranges(const carom_model *model, const carom_frame *frame, diameter_ranges *ranges,
                                carom_error *err) {
    for (int type = 0; type < CAROM_MAX_TYPES; type++) ranges->largest[type] = ranges->minus_least[type] = -HUGE_VAL;
    for (size_t i = 0; i < frame->count; i++) widen(ranges, frame->type[i], frame->diameter[i]);
    for (const carom_source *source = model->sources; source < model->sources + model->source_count; source++)
        for (int type = 0; type < model->type_count && source_has(source, "rate"); type++)
            for (int end = 0; end < 2 && source->shares[type] > 0; end++)
                widen(ranges, type,
                      source->given.diameter ? source->sizes.range[end] : type_diameter(&model->types[type]));
    TRY(carom_allreduce_max(frame->ranks, ranges->largest, CAROM_MAX_TYPES, err));
    return carom_allreduce_max(frame->ranks, ranges->minus_least, CAROM_MAX_TYPES, err);
}

static carom_status check_diameters_matter(const carom_model *model, const carom_frame *frame, carom_error *err) {
    const diameter_uses uses = uses_of(model);
    bool weighs = false;
    for (int type = 0; type < model->type_count; type++) weighs |= model->types[type].density > 0;
    if (!uses.moves || uses.meets_by_size || carom_model_has_bodies(model) ||
        (!uses.has_pairs && (weighs || model->walls.count > 0)))
        return CAROM_OK;
    diameter_ranges ranges;
    TRY(find_ranges(model, frame, &ranges, err));
    const bool compares_types = uses.has_pairs && !uses.tells_types_apart;
    double least = HUGE_VAL;
    double largest = -HUGE_VAL;
    for (int type = 0; type < model->type_count && !(largest > least * (1 + 1e-6)); type++) {
        least = fmin(compares_types ? least : HUGE_VAL, -ranges.minus_least[type]);
        largest = fmax(compares_types ? largest : -HUGE_VAL, ranges.largest[type]);
    }
    if (largest > least * (1 + 1e-6))
        carom_model_warn(
            model, carom_node_get(model->root, "particles")->place,
            "diameters run from %g to %g, but no force between particles depends on them; use a "
            "`contact`, `events` or a `formula` of `d1` and `d2`, or give each size its own type and `sigma`",
            least, largest);
    return CAROM_OK;
}

carom_status carom_stage_check_bond_lengths(const carom_model *model, const carom_stage *stage,
                                            const carom_frame *frame, carom_error *err) {
    const carom_bonded_def *defs = md_stage(stage)->def.forces.bonds.defs[BONDS];
    const carom_groups *bonds = &model->topology.of[BONDS];
    for (size_t k = 0; k < bonds->list.count && defs; k++) {
        const carom_group bond = bonds->list.items[k];
        double d[3];
        vector_difference(frame->position + 3 * (size_t)bond.member[0], frame->position + 3 * (size_t)bond.member[1],
                          d);
        carom_box_nearest_image(&frame->box, d);
        const carom_bonded_potential fene = defs[bond.type].of[BOND_FENE];
        if (fene.k > 0 && !(vector_length(d) < fene.r_max))
            return node_fail(
                err, carom_node_get(model->root, "particles"),
                "the FENE bond between particles %u and %u (counting from 0) is stretched to %g, and its r_max is %g; "
                "shorten the bonds, raise r_max, or relax them first with a harmonic bond",
                bond.member[0], bond.member[1], vector_length(d), fene.r_max);
    }
    return CAROM_OK;
}

carom_status carom_md_check_frame(const carom_model *model, const carom_frame *frame, int threads, carom_error *err) {
    TRY(carom_model_warn_of_net_charge(model, frame, err));
    TRY(carom_model_check_gyration(model, frame, threads, err));
    carom_model_warn_of_contacts(model, frame);
    TRY(check_cold_start(model, frame, err));
    TRY(check_diameters_matter(model, frame, err));
    return carom_stage_check_bond_lengths(model, model->stages, frame, err);
}
