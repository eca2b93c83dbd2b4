#include "integrators/md.h"

#define TERM_ADDRESS(name, member) &carom_term_of_##member,
const carom_force_term *const carom_force_terms[] = {EVERY_FORCE_TERM(TERM_ADDRESS)};

void carom_md_call_hooks(const carom_md *md, carom_hook_point point, carom_hook_call call) {
    for (int k = 0; k < md->def.term_count; k++)
        if (md->def.terms[k]->hooks[point]) md->def.terms[k]->hooks[point](md, call);
}

/* They have no entries of their own in a scene. */
const carom_force_term carom_term_of_callbacks = {0}, carom_term_of_torsions = {0}, carom_term_of_special_pairs = {0};

static carom_status prepare_solvent(const carom_md *md, carom_error *err) {
    return md->def.solvent.prepare(md->def.solvent.context, &md->step, err);
}

/* In a solvent, a whole batch is recorded only to rebuild the list, and takes no step. */
static void apply_solvent(const carom_md *md, carom_hook_call call) {
    if (call.at) md->def.solvent.act(md->def.solvent.context, &md->step, *call.at, call.purpose);
}

const carom_force_term carom_term_of_solvent = {.prepare = prepare_solvent, .hooks = {[AFTER_FORCES] = apply_solvent}};
