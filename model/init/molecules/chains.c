#include "model/init/molecules/chains.h"

#include "model/init/molecules/paths.h"
#include "model/init/molecules/walks.h"
#include "model/init/properties.h"

#include <string.h>

carom_status carom_chains_read_sequence(carom_model *model, carom_reader *reader, carom_source *source,
                                        carom_error *err) {
    const carom_node *sequence = source->given.sequence;
    if (!sequence)
        return source->given.length > 0
                   ? CAROM_OK
                   : node_fail(err, source->node,
                               "the chains have no length; add `length`, or a `sequence` such as [[A, 5], [B, 5]]");
    if (source->given.type)
        return key_fail(err, source->given.type, "the sequence gives the beads their types; remove `type`");
    if (sequence->count == 0)
        return node_fail(err, sequence, "the sequence is empty; give it blocks, such as [[A, 5], [B, 5]]");
    TRY_TAKE(&model->arena, source->blocks, sequence->count, err);
    TRY_TAKE(&model->arena, source->shares, model->type_count, err);
    double length = 0;
    for (int k = 0; k < sequence->count; k++) {
        carom_block *block = &source->blocks[k];
        TRY(carom_expect_list(sequence->items[k], "a block of the sequence", 2, err));
        TRY(carom_model_read_type(model, sequence->items[k]->items[0], &block->type, err));
        TRY(carom_read_integer(reader, sequence->items[k]->items[1], "sequence", POSITIVE, &block->length, err));
        model->types[block->type].is_used = true;
        source->shares[block->type] += (double)block->length;
        length += (double)block->length;
    }
    for (int type = 0; type < model->type_count; type++) source->shares[type] /= length;
    source->given.length = (int64_t)fmin(length, 1e15);
    return CAROM_OK;
}

static void release_topology(void *topology) { carom_topology_destroy(topology); }

/* The groups of one chain, of which each arm, or the whole, has that length. */
static carom_status make_paths(const carom_model *model, const carom_source_keys *given, size_t length, size_t arms,
                               carom_arena *arena, carom_topology **out, carom_error *err) {
    carom_topology *paths = *out = carom_arena_take_object(arena, sizeof *paths, release_topology);
    if (!paths) return carom_out_of_memory(err);
    const size_t beads = arms > 0 ? 1 + arms * length : length;
    for (size_t i = 1; i < beads + given->ring; i++) {
        carom_group bond = {.member = {arms > 0 && (i - 1) % length == 0 ? 0 : (uint32_t)i - 1, (uint32_t)(i % beads)}};
        if (!APPEND(paths->of[BONDS].list, bond)) return carom_out_of_memory(err);
    }
    for (int kind = ANGLES; kind < carom_path_kinds_of(model); kind++) TRY(carom_paths_add(paths, beads, kind, err));
    return CAROM_OK;
}

/* A chain with short blocks and two arms has every type that the real one has. */
static carom_status name_in_sequence(carom_model *model, const carom_source *source, carom_arena *scratch,
                                     carom_error *err) {
    const size_t arms = (size_t)fmin(2, (double)source->given.arms), blocks = (size_t)source->given.sequence->count;
    int32_t *beads;
    TRY_TAKE(scratch, beads, 1 + 2 * blocks * MAX_MEMBERS, err);
    size_t count = 0, length = 0;
    if (arms > 0) beads[count++] = source->blocks->type;
    for (size_t k = 0; k < blocks * (arms > 1 ? 2 : 1); k++)
        for (int64_t bead = 0; bead < source->blocks[k % blocks].length && bead < MAX_MEMBERS;
             bead++, length += k < blocks)
            beads[count++] = source->blocks[k % blocks].type;
    carom_topology *paths;
    TRY(make_paths(model, &source->given, length, arms, scratch, &paths, err));
    for (int kind = 0; kind < PATH_KINDS; kind++)
        TRY(carom_paths_name(model, source, kind, beads, paths->of[kind].list.items, paths->of[kind].list.count,
                             &model->topology.of[kind], err));
    return CAROM_OK;
}

static carom_status name_all_mixtures(carom_model *model, const carom_source *source, int kind, carom_error *err) {
    int32_t used[CAROM_MAX_TYPES], beads[MAX_MEMBERS] = {0};
    int64_t types = 0;
    for (int type = 0; type < model->type_count; type++)
        if (source->shares[type] > 0) used[types++] = type;
    const int members = members_of(kind);
    for (int64_t k = 0; types > 0 && (double)k < pow((double)types, members) && members <= chain_beads(&source->given);
         k++) {
        for (int64_t m = members - 1, rest = k; m >= 0; m--, rest /= types) beads[m] = used[rest % types];
        TRY(carom_path_find_type(model, source, kind, beads, &model->topology.of[kind], &(uint32_t){0}, err));
    }
    return CAROM_OK;
}

static carom_status check_shape(const carom_model *model, const carom_source *source, carom_error *err) {
    enum { MAX_ARMS = 1000 };
    const carom_source_keys *given = &source->given;
    if (given->ring && given->length < 3)
        return key_fail(err, carom_node_get(source->node, "ring"),
                        "a ring needs three beads or more; lengthen the chains");
    if (given->arms > MAX_ARMS)
        return node_fail(err, carom_node_get(source->node, "arms"), "a star has up to %d arms; use fewer", MAX_ARMS);
    if (given->graft && !(source->blocks && model->types[source->blocks->type].fixed))
        return key_fail(
            err, carom_node_get(source->node, "graft"),
            "a grafted chain's first bead must stay on the wall; give a `sequence` such as [[anchor, 1], [A, 49]], and "
            "that type `fixed: true`");
    return CAROM_OK;
}

carom_status carom_chains_name_links(carom_model *model, const carom_source *source, carom_error *err) {
    TRY(check_shape(model, source, err));
    for (int kind = 0; kind < carom_path_kinds_of(model) && !source->blocks; kind++)
        TRY(name_all_mixtures(model, source, kind, err));
    carom_arena scratch = {0};
    const carom_status status = source->blocks ? name_in_sequence(model, source, &scratch, err) : CAROM_OK;
    carom_arena_destroy(&scratch);
    return status;
}

static carom_status link_chain(const carom_placer *p, carom_topology *paths, size_t first, bool are_named,
                               carom_error *err) {
    for (int kind = 0; kind < PATH_KINDS; kind++) {
        carom_groups *own = &paths->of[kind], *all = &p->unfinished->topology.of[kind];
        if (!are_named)
            TRY(carom_paths_name(p->model, p->source, kind, p->frame->type + first, own->list.items, own->list.count,
                                 all, err));
        for (size_t k = 0; k < own->list.count; k++) {
            carom_group group = own->list.items[k];
            for (int m = 0; m < members_of(kind); m++) group.member[m] += (uint32_t)first;
            if (!APPEND(all->list, group)) return carom_out_of_memory(err);
        }
    }
    return CAROM_OK;
}

carom_status carom_place_chains(carom_placer *p, carom_error *err) {
    const carom_source_keys *given = &p->source->given;
    if (given->chains == 0) return CAROM_OK;
    const size_t beads = (size_t)chain_beads(given);
    TRY(carom_frame_resize(p->frame, p->first + (size_t)given->chains * beads, err));
    carom_properties_assign(p->model, p->index, p->frame, p->first);
    carom_topology *paths;
    carom_walker walker;
    TRY(make_paths(p->model, given, (size_t)given->length, (size_t)given->arms, &p->scratch, &paths, err));
    TRY(carom_walker_create(&walker, p, paths, err));
    for (size_t chain = 0; chain < (size_t)given->chains; chain++) {
        const size_t first = p->first + chain * beads;
        const int32_t *types = p->frame->type + first;
        TRY(link_chain(p, paths, first, chain > 0 && !memcmp(types, types - beads, beads * sizeof *types), err));
        TRY(carom_walker_place(&walker, first,
                               random_stream(p->model->seed, RANDOM_POSITION, p->index, (uint32_t)chain), err));
    }
    return CAROM_OK;
}
