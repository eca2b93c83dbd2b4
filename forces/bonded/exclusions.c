/* From the paths along bonds to the pairs that the neighbour list leaves out or marks, and to the special pairs. */
#include "forces/bonded/links.h"

#include <stdlib.h>

static int by_partner(const void *a, const void *b) {
    return (int)(*(const uint32_t *)a & ENTRY_INDEX) - (int)(*(const uint32_t *)b & ENTRY_INDEX);
}

/* In a ring, several paths join one pair. It is then listed once, and is no 1-4 pair if it is also a closer one. */
static void merge_relations(carom_link_lists *l, size_t particles) {
    const uint32_t closer = (1U << BONDS | 1U << ANGLES) << RELATION_SHIFT, fourth = 1U << DIHEDRALS << RELATION_SHIFT;
    uint32_t kept = 0;
    for (size_t id = 0; id < particles; id++) {
        const uint32_t begin = l->starts[id], end = l->starts[id + 1];
        qsort(l->words + begin, end - begin, sizeof *l->words, by_partner);
        l->starts[id] = kept;
        for (uint32_t k = begin; k < end; k++) {
            const bool repeats = k > begin && by_partner(&l->words[k], &l->words[kept - 1]) == 0;
            const uint32_t word = l->words[k] | (repeats ? l->words[--kept] : 0);
            l->words[kept++] = word & closer ? word & ~fourth : word;
        }
    }
    l->starts[particles] = kept;
}

/* Uploads the pairs that have any of some relations, and lie in no one rigid body. With `marks`, those take the place
 * of the relations. */
static carom_status upload_chosen(carom_force_setting *s, const carom_link_lists *all, int relations, const int *marks,
                                  carom_partners *out, carom_error *err) {
    const size_t particles = (size_t)s->particles->total;
    uint32_t *starts, *words, count = 0;
    TRY_TAKE(&s->scratch, starts, particles + 1, err);
    TRY_TAKE(&s->scratch, words, all->starts[particles], err);
    for (size_t id = 0; id < particles; starts[++id] = count)
        for (uint32_t k = all->starts[id]; k < all->starts[id + 1]; k++) {
            const uint32_t partner = all->words[k] & ENTRY_INDEX, own = all->words[k] >> RELATION_SHIFT;
            const bool is_internal = s->body_of && s->body_of[id] >= 0 && s->body_of[id] == s->body_of[partner];
            if (!(own & (uint32_t)relations) || is_internal) continue;
            words[count] = marks ? partner : all->words[k];
            for (int kind = 0; kind < PATH_KINDS && marks; kind++)
                words[count] |= own >> kind & 1 ? (uint32_t)marks[kind] : 0;
            count++;
        }
    *out = (carom_partners){.stride = 1, .partners = 1, .id_mask = ENTRY_INDEX};
    if (count == 0) return CAROM_OK;
    TRY_UPLOAD(s, out->starts, starts, particles + 1, err);
    TRY_UPLOAD(s, out->words, words, count, err);
    return CAROM_OK;
}

static carom_status fill_from(carom_force_setting *s, const carom_link_lists *all, carom_special_pairs *out,
                              carom_error *err) {
    const carom_coulomb_def *coulomb = &s->set->pairs.coulomb;
    const carom_pairs *pairs = &s->filled->pairs;
    *out = (carom_special_pairs){.places = s->filled->bonds.places,
                                 .terms = pairs->terms,
                                 .scales = s->tables->scales_14,
                                 .layers = pairs->lj.layers,
                                 .types = pairs->lj.types,
                                 .knots = pairs->knots,
                                 .coulomb = pairs->coulomb,
                                 .coulomb_relations = coulomb_acts(coulomb) ? coulomb->excluded : 0,
                                 .coulomb_scale = (real)coulomb->scale_14};
    memcpy(out->potential, pairs->potential, sizeof out->potential);
    carom_partners special;
    TRY(upload_chosen(s, all, out->coulomb_relations | (out->scales ? 1 << DIHEDRALS : 0), NULL, &special, err));
    out->starts = special.starts;
    out->partners = special.words;
    return CAROM_OK;
}

carom_status carom_fill_special_pairs(carom_force_setting *s, carom_special_pair_set set, carom_special_pairs *out,
                                      carom_error *err) {
    int marks = 0, marked_relations = 0;
    for (int kind = 0; kind < PATH_KINDS; kind++) {
        marks |= s->tables->marks[kind];
        marked_relations |= (s->tables->marks[kind] != 0) << kind;
    }
    if (!marks || !s->set->bonds.topology) return CAROM_OK;
    carom_link_lists all = {.stride = 1};
    TRY(carom_links_make(&all, s, RELATIONS, err));
    merge_relations(&all, (size_t)s->particles->total);
    carom_partners linked;
    TRY(upload_chosen(s, &all, marked_relations, s->tables->marks, &linked, err));
    s->tables->linked[RELATIONS] = linked;
    s->tables->exclusions = (carom_exclusions){.starts = linked.starts,
                                               .partners = (const int *)linked.words,
                                               .removed = marks & ENTRY_REMOVED,
                                               .marked = marks & ENTRY_MARKS};
    return set.acts ? fill_from(s, &all, out, err) : CAROM_OK;
}
