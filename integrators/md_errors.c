/* From what a failed step left in the clock to a message. */
#include "integrators/md_internal.h"

#include <inttypes.h>

static void explain_fault(const carom_md *md, carom_error *err) {
    const uint64_t fault = md->clock->fault, mask = ((uint64_t)1 << FAULT_ID_BITS) - 1;
    const int id = (int)(fault >> FAULT_ID_BITS & mask), other = (int)(fault & mask);
    switch ((carom_fault)(fault >> 2 * FAULT_ID_BITS)) {
    case FAULT_BOND:
        carom_error_set(err,
                        "the FENE bond between particles %d and %d (counting from 0) is stretched to its r_max or "
                        "beyond; lower dt, or push overlaps apart first with `max_force`",
                        id, other);
        break;
    case FAULT_WALL:
        carom_error_set(err,
                        "the centre of particle %d (counting from 0) is inside the wall '%s', which should hold it "
                        "back; lower dt, or make the wall's force or contact stiffer",
                        id, md->def.walls.each[other].name);
        break;
    case FAULT_CROWDED:
        if (other == BY_CHARGES)
            carom_error_set(err,
                            "charges have gathered faster than the mesh of the Coulomb sum could follow; give them a "
                            "repulsive core, or run in shorter stages");
        else
            carom_error_set(
                err,
                "particle %d (counting from 0) touches walls, '%s' among them, in over %d places; smooth them, "
                "or use smaller grains",
                id, md->def.walls.each[other].name, MAX_WALL_CONTACTS);
        break;
    case FAULT_ESCAPE: /* from what coordinates can hold: a bond's length, or one particle's place */
        if (other != id)
            carom_error_set(err,
                            "the bond between particles %d and %d (counting from 0) spans nearly half the box, past "
                            "which it would join another image; enlarge the box, or stiffen or shorten the bond",
                            id, other);
        else
            carom_error_set(
                err,
                "particle %d (counting from 0) is far outside a face of the box; enlarge the box, so that it "
                "holds the displaced walls and the fixed particles",
                id);
    }
    carom_error_prefix(err, "at step %" PRId64 " ", md_step_of_tick(md, md->clock->failed_at - 1));
}

static void explain_blow_up(const carom_md *md, carom_error *err) {
    const int64_t step = md_step_of_tick(md, md->clock->failed_at);
    const bool has_tabulated = md->step.forces.pairs.knots.force;
    const char *remedy = "lower dt, and see that no particles start too close together";
    if (step <= 1) remedy = "see that no particles start on top of each other, and that dt suits their speed";
    if (md->def.method == STEP_MINIMIZE) remedy = "see that no particles start on top of each other";
    const char *of_formulas =
        formulas_act(&md->step.forces.formulas) ? "; and that the formulas of `forces` have a value there" : "";
    carom_error_set(err,
                    "the run blew up at step %" PRId64 ": particle %d (counting from 0) %smet a force that is not "
                    "finite, would cross half the box in one step, or is wedged between walls; %s%s%s",
                    step, md->clock->culprit, has_tabulated ? "came closer to another than `r_min`, " : "", remedy,
                    of_formulas,
                    has_tabulated ? "; or lower `r_min`, or part them first in a stage with `max_force`" : "");
}

void carom_md_explain_failure(const carom_md *md, carom_error *err) {
    if (md->clock->fault != NO_FAULT)
        explain_fault(md, err);
    else
        explain_blow_up(md, err);
}
