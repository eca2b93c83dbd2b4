#include "model/init/file_topology.h"

/* A bond or a contact may cross a periodic face of the file's box, and then ends in the next copy. */
static size_t copy_holding(const carom_source *source, size_t copy, uint32_t from, uint32_t to) {
    const carom_frame *frame = &source->snapshot->frame;
    double edges[3];
    for (size_t k = 0; k < 3; k++)
        edges[k] = frame->position[3 * (size_t)to + k] - frame->position[3 * (size_t)from + k];
    carom_box_to_edges(&frame->box, edges, edges);
    size_t other = 0, stride = 1;
    for (int k = 0; k < 3; k++) {
        const double copies = source->given.replicate[k], own = (double)(copy / stride % (size_t)copies);
        const double moved = copies > 1 && frame->box.periodic[k] ? own - rint(edges[k]) : own;
        other += stride * (size_t)(moved - copies * floor(moved / copies));
        stride *= (size_t)copies;
    }
    return other;
}

static size_t copies_of(const carom_source *source) {
    const double *replicate = source->given.replicate;
    return (size_t)(replicate[0] * replicate[1] * replicate[2]);
}

static carom_status link_kind(carom_model *model, const carom_source *source, int kind, const uint32_t *places,
                              carom_error *err) {
    const carom_groups *given = &source->snapshot->topology.of[kind];
    carom_groups *all = &model->topology.of[kind];
    const size_t copies = copies_of(source), count = source->snapshot->frame.count;
    uint32_t types[MAX_GROUP_TYPES];
    size_t cut = 0;
    if (given->list.count == 0) return CAROM_OK;
    for (size_t k = 0; k < given->types.count && k < MAX_GROUP_TYPES; k++)
        TRY(carom_groups_find_type(all, given->types.items[k].text, &types[k], err));
    for (size_t k = 0; k < copies * given->list.count; k++) {
        const carom_group own = given->list.items[k % given->list.count];
        carom_group placed = {.type = types[own.type]};
        int kept = 0;
        if (group_repeats_member(&own, kind) && !model->keeps_1_0_defaults)
            return node_fail(err, source->node,
                             "%s %zu of the file, counting from 1, names one particle twice; mend it or remove it",
                             carom_group_kinds[kind].noun, k + 1);
        for (int m = 0; m < members_of(kind); m++) {
            placed.member[m] =
                places[copy_holding(source, k / given->list.count, own.member[1], own.member[m]) * count +
                       own.member[m]];
            kept += placed.member[m] != LEFT_OUT;
        }
        cut += kept > 0 && kept < members_of(kind);
        if (kept == members_of(kind) && !APPEND(all->list, placed)) return carom_out_of_memory(err);
    }
    if (cut > 0)
        carom_model_warn(model, source->node->place, "the region cuts %zu %ss, which are left out", cut,
                         carom_group_kinds[kind].noun);
    return CAROM_OK;
}

static carom_status link_contacts(carom_model *model, const carom_source *source, const uint32_t *places,
                                  carom_error *err) {
    const carom_contact_history *given = &source->snapshot->history;
    const size_t count = source->snapshot->frame.count;
    for (size_t copy = 0; copy < copies_of(source); copy++) {
        for (size_t k = 0; k < given->pairs.count; k++) {
            carom_kept_contact contact = given->pairs.items[k];
            const size_t other = copy_holding(source, copy, (uint32_t)contact.id, (uint32_t)contact.partner);
            contact.id = places[copy * count + contact.id];
            contact.partner = places[other * count + contact.partner];
            if (contact.id != LEFT_OUT && contact.partner != LEFT_OUT && !APPEND(model->history->pairs, contact))
                return carom_out_of_memory(err);
        }
        for (size_t k = 0; k < given->walls.count; k++) {
            carom_wall_history touching = given->walls.items[k];
            touching.id = places[copy * count + touching.id];
            if (touching.id != LEFT_OUT && !APPEND(model->history->walls, touching)) return carom_out_of_memory(err);
        }
    }
    return CAROM_OK;
}

carom_status carom_source_add_topology(carom_model *model, const carom_source *source, const uint32_t *places,
                                       carom_error *err) {
    for (int kind = 0; kind < GROUP_KINDS; kind++) TRY(link_kind(model, source, kind, places, err));
    return link_contacts(model, source, places, err);
}

carom_status carom_model_check_topology(carom_model *model, const carom_frame *frame, carom_error *err) {
    if (topology_is_empty(&model->topology)) return CAROM_OK;
    const carom_node *at = carom_node_get(model->root, "particles");
    bool moves = false, acts[GROUP_KINDS] = {0};
    for (int k = 0; k < model->source_count; k++) {
        const carom_source *source = &model->sources[k];
        const bool has_paths =
            source->kind == SOURCE_CHAINS || (source->kind == SOURCE_MOLECULES && source->given.positions);
        for (int kind = ANGLES; kind < PATH_KINDS; kind++) acts[kind] |= has_paths && !source->given.groups[kind];
    }
    for (const carom_stage *stage = model->stages; stage < model->stages + model->stage_count; stage++) {
        moves |= !stage_is_empty(stage) && !stage->is_passive;
        for (int kind = 0; kind < GROUP_KINDS; kind++)
            acts[kind] |= stage->acts_on[kind] || stage->rigidity.which != RIGID_NONE;
        for (int k = 0; k < stage->walls.count; k++)
            if (stage->walls.each[k].surface.absorbs)
                return node_fail(err, at, "the wall '%s' cannot absorb particles that have bonds; remove `absorb`%s",
                                 stage->walls.each[k].name,
                                 stage->wets_walls ? ", and drive the fluid round a periodic box" : "");
    }
    for (const carom_stage *stage = model->stages; acts[BONDS] && stage < model->stages + model->stage_count; stage++)
        if (stage->has_hard_cores && !stage_is_empty(stage))
            carom_model_warn(model, stage->node->place,
                             "no force acts along the bonds under `events`, so they stretch freely in this stage");
    for (int kind = 0; kind < GROUP_KINDS && moves; kind++) {
        const char *noun = carom_group_kinds[kind].noun;
        if (!acts[kind] && model->topology.of[kind].list.count > 0)
            carom_model_warn(model, at->place,
                             "the %ss are kept and written, but no force acts %s them; add %s `%s` to `forces`", noun,
                             kind == BONDS ? "along" : "on", strchr("ai", *noun) ? "an" : "a", noun);
    }
    const carom_frame_view frame_view = carom_model_frame_view(model, frame, (carom_moment){0});
    for (int k = 0; k < model->output_count; k++)
        if (model->outputs[k].format == FORMAT_DATA && !carom_data_can_hold(&frame_view))
            carom_model_warn(model, at->place,
                             "%s has bonds, and so holds no diameters or spins, and one mass a type; GSD holds all",
                             model->outputs[k].file);
    return CAROM_OK;
}
