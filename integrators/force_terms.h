/* integrators/force_terms.h: what the MD engine knows of a force term on the host. The terms are listed in
 * forces/forces.h; a solvent is one too, as are rigid bodies. A member that is left out claims nothing, and does
 * nothing. */
#pragma once

#include "core/particles/census.h"
#include "engine/engine.h"
#include "integrators/solvent.h"

struct carom_md;

typedef enum { BEFORE_FORCES, AFTER_FORCES, HOOK_POINTS } carom_hook_point;

typedef struct {
    carom_solvent_call purpose;
    int turn;                /* for the kernels of a GPU: see core/particles/step_turns.cuh */
    const carom_substep *at; /* NULL while a graph is recorded, which will serve many steps */
} carom_hook_call;

enum { MAX_TERM_ENTRIES = 8 };

typedef struct {
    /* The first key of each names a kind of entry in `forces`. The reader gets a list of those, if there are any. */
    const struct carom_section *entries[MAX_TERM_ENTRIES];
    carom_status (*read)(carom_model *model, carom_reader *reader, const carom_node *entries, carom_stage *stage,
                         carom_error *err);
    double (*bytes)(const carom_force_set *set, const carom_census *census); /* on the device; asked in every stage */

    /* The rest count only in a stage that has the term. */
    bool keeps_momentum;
    /* Whenever the particles' number or their arrays may have changed. */
    carom_status (*prepare)(const struct carom_md *md, carom_error *err);
    /* They queue whole passes, in steps and in observations. The first follows any rebuild of the list. The second
     * finds the forces in the step's `kicks`, and may change them before the particles move. */
    void (*hooks[HOOK_POINTS])(const struct carom_md *md, carom_hook_call call);
} carom_force_term;

#define DECLARE_TERM(name, member) extern const carom_force_term carom_term_of_##member;
EVERY_FORCE_TERM(DECLARE_TERM)
extern const carom_force_term carom_term_of_solvent, carom_term_of_bodies, *const carom_force_terms[FORCE_TERMS];

void carom_md_call_hooks(const struct carom_md *md, carom_hook_point point, carom_hook_call call);
