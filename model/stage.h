/* model/stage.h: one entry of a scene's `run`, as the run loop and other engines know it. */
#pragma once

#include "core/particles/body_list.h"
#include "engine/engine.h"
#include "geometry/sdf/walls.h"
#include "model/schedule.h"
#include "model/yaml/formula.h"

/* A formula that the scene does not give is 0. */
typedef struct {
    const carom_node *node;
    carom_formula velocity[3], spin[3], displacement[3],
        level;               /* of t and t_stage; the level is a ramp, a flow rate or a pressure */
    carom_formula load[3];   /* a servo's force, of the same */
    double max_speed;        /* a servo's, or 0 */
    const double *pivot;     /* or NULL */
    carom_formula inflow[3]; /* of those two, and x, y and z */
    carom_formula *scalars;  /* the same; NULL if it is given none */
    unsigned fluxes;         /* a bit for each of them that is a flux */
} carom_wall_formulas;

static inline bool wall_holds_scalar(const carom_wall_formulas *wall, int scalar) {
    return wall->scalars && wall->scalars[scalar].node;
}

static inline bool wall_formulas_vary(const carom_wall_formulas *wall) {
    return formulas_vary(wall->velocity, 3) || formulas_vary(wall->spin, 3) || formulas_vary(wall->displacement, 3);
}

/* How the particles that move meet a wall. */
typedef struct {
    bool reflects, holds, presses, rubs; /* it holds by any force, and presses by a contact */
} carom_wall_meeting;

/* An angle's energy, which the walks of `chains` respect. `theta0` is in radians. */
typedef struct {
    double cosine_k, harmonic_k, theta0;
} carom_bending;

struct carom_stage {
    const char *name;
    const carom_node *node;
    carom_scope *scope; /* the parameters, as it has them */
    const carom_engine *engine;
    carom_part *settings;
    bool has_steps; /* or else only a duration */
    int64_t steps;
    double dt, duration;
    carom_formula until;       /* of the thermo columns, t and t_stage; its node is NULL without one */
    int64_t test_period;       /* of that, in steps */
    int64_t least_row_period;  /* of the default thermo rows */
    double steady;             /* the tolerance that ends it, or 0 */
    bool accelerates;          /* its way to that may leave the flow's true course */
    carom_schedule *schedules; /* one for each output */
    double *rates;             /* of each source */
    bool scales_velocities, redraws_velocities;
    double velocity_scale, redrawn_temperature;

    /* What its engine says of it. */
    carom_wall_set walls;               /* with their surfaces */
    carom_wall_formulas *wall_formulas; /* one for each; as are the next, if there are particles or a fluid */
    carom_wall_meeting *wall_meetings;
    double gravity[3];            /* steady, and on all particles */
    bool acts_on[GROUP_KINDS];    /* some force acts on groups of this kind */
    const carom_bending *bending; /* by type of angle; or NULL */
    double first_temperature;     /* of its bath, or 0 */
    carom_rigidity rigidity;
    carom_place rigidity_place;
    const carom_type_set *unfit_for_bodies; /* the types that meet a wall which no rigid body can; or NULL */
    bool reconfigures;                      /* its columns may differ from those with which the stage before ended */
    bool restarts_means;                    /* a mean over time cannot reach back beyond its start */
    bool minimizes;                         /* so that only its last state is a result */
    bool may_jam;                           /* and so end early */
    bool has_hard_cores;                    /* the particles never overlap */
    const bool *holds_fluid_still; /* for each wall: it is at rest, and nothing slips on it. NULL without a fluid */
    bool has_spins;                /* they can turn */
    bool is_passive;               /* they only go with a flow */
    bool changes_box;
    bool wets_walls; /* a fluid sticks to them */
};

/* It only evaluates the state. */
static inline bool stage_is_empty(const carom_stage *stage) { return stage->duration == 0 && stage->steps == 0; }
static inline bool stage_may_end_early(const carom_stage *stage) { return stage->until.node || stage->steady > 0; }

static inline bool stage_absorbs(const carom_stage *stage) {
    bool absorbs = false;
    for (int k = 0; k < stage->walls.count; k++) absorbs |= stage->walls.each[k].surface.absorbs;
    return absorbs;
}
