#include "integrators/keys/forces.h"
#include "core/spelling.h"
#include "integrators/keys/formulas.h"
#include "model/sections.h"

#include <string.h>

static bool is_key_of_a_force(const char *key) {
    for (const carom_named_section *each = carom_md_engine.sections; each->section; each++)
        for (size_t row = 0; row < each->section->count; row++)
            if (strcmp(key, each->section->keys[row].name) == 0) return true;
    return false;
}

static carom_status find_term(const carom_node *entry, int *term, carom_error *err) {
    const char *names[FORCE_TERMS * MAX_TERM_ENTRIES + 1] = {0}, **name = names;
    for (*term = 0; *term < FORCE_TERMS; ++*term)
        for (int k = 0; k < MAX_TERM_ENTRIES; k++) {
            const carom_section *section = carom_force_terms[*term]->entries[k];
            if (!section) continue;
            *name = section->keys->name;
            if (carom_node_get(entry, *name++)) return CAROM_OK;
        }
    *name = carom_coefficients_section.keys->name;
    if (entry->kind != NODE_MAP)
        return node_fail(err, entry, "%s stands where a force should; give a map, as {key: value}",
                         carom_node_describe(entry));
    for (int k = 0; k < entry->count; k++) {
        if (is_key_of_a_force(entry->items[k]->key)) continue;
        carom_spelling spelling = {.word = entry->items[k]->key};
        carom_spelling_offer_all(&spelling, names);
        if (spelling.closest)
            return key_fail(err, entry->items[k], "unknown key '%.80s' in a force; %s", spelling.word,
                            carom_spelling_advice(&spelling, ""));
    }
    carom_spelling heads = {.word = ""};
    carom_spelling_offer_all(&heads, names);
    for (int k = 0; k < entry->count; k++)
        if (!is_key_of_a_force(entry->items[k]->key))
            return key_fail(err, entry->items[k], "Carom has no force '%.80s'; use one of %s", entry->items[k]->key,
                            heads.known);
    return node_fail(err, entry, "the force does not say what it is; add one of %s", heads.known);
}

carom_status carom_stage_expect_inertia(const carom_stage *stage, const carom_node *entry, const char *key,
                                        carom_error *err) {
    if (md_stage(stage)->def.method == STEP_VERLET || md_stage(stage)->def.method == STEP_MINIMIZE) return CAROM_OK;
    const char *neutral = strcmp(key, "restitution") == 0 ? "1" : strcmp(key, "cohesion") == 0 ? "null" : "0";
    return key_fail(
        err, carom_node_get(entry, key),
        "'%s' makes a force depend on velocity, which the method of the stage '%s' cannot take; use `verlet`, or "
        "set it to %s there",
        key, stage->name, neutral);
}

/* LAMMPS's `fene` has a repulsion of its own, and so its users exclude bonded pairs. */
static void warn_of_collapsing_bonds(carom_model *model, const carom_force_set *set, const carom_node *forces) {
    bool are_excluded = set->pairs.count > 0;
    for (int k = 0; k < set->pairs.count; k++) are_excluded &= set->pairs.entries[k].excluded >> BONDS & 1;
    for (size_t type = 0; are_excluded && type < bond_set_types(&set->bonds, BONDS); type++)
        if (set->bonds.defs[BONDS][type].of[BOND_FENE].k > 0 && set->bonds.defs[BONDS][type].of[BOND_HARMONIC].k == 0 &&
            !set->bonds.defs[BONDS][type].form)
            carom_model_warn(model, forces->place,
                             "`fene` only pulls, and every pair force excludes bonds, so nothing keeps bonded beads "
                             "apart; for the Kremer-Grest model, remove `exclude`");
}

carom_status carom_model_read_forces(carom_model *model, carom_reader *reader, carom_node *forces, carom_stage *stage,
                                     carom_error *err) {
    carom_md_def *def = &md_stage_to_fill(stage)->def;
    def->forces = (carom_force_set){.pairs = {.types = model->type_count}};
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        if (model->topology.of[kind].types.count > 0) def->forces.bonds.topology = &model->topology;
    if (md_is_immersed(def)) def->terms[def->term_count++] = &carom_term_of_solvent;
    if (!forces) return CAROM_OK;
    if (forces->kind != NODE_LIST)
        return node_fail(err, forces, "'forces' is %s; give a list", carom_node_describe(forces));
    carom_node lists[FORCE_TERMS];
    for (int term = 0; term < FORCE_TERMS; term++)
        lists[term] = (carom_node){.kind = NODE_LIST, .place = forces->place};
    carom_node entries = {.kind = NODE_LIST};
    for (int k = 0; k < forces->count; k++)
        if (carom_node_get(forces->items[k], "coefficients"))
            TRY(carom_model_expand_coefficients(model, reader, forces->items[k], &entries, err));
        else if (!carom_node_append(&model->arena, &entries, forces->items[k]))
            return carom_out_of_memory(err);
    for (int k = 0, term; k < entries.count; k++) {
        TRY(find_term(entries.items[k], &term, err));
        if (!carom_node_append(&model->arena, &lists[term], entries.items[k])) return carom_out_of_memory(err);
    }
    for (int term = 0; term < FORCE_TERMS; term++) {
        if (lists[term].count == 0) continue;
        def->terms[def->term_count++] = carom_force_terms[term];
        TRY(carom_force_terms[term]->read(model, reader, &lists[term], stage, err));
    }
    if (def->forces.long_range.acts) def->terms[def->term_count++] = &carom_term_of_long_range;
    TRY(carom_stage_finish_magnetic(model, stage, err));
    warn_of_collapsing_bonds(model, &def->forces, forces);
    return carom_stage_write_formulas(model, stage, err);
}
