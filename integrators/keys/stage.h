/* integrators/keys/stage.h: what a stage asks of time-stepped particles, and reading that. */
#pragma once

#include "integrators/md.h"
#include "model/model.h"

extern const carom_engine carom_md_engine;

typedef struct {
    carom_md_def def;
    /* These are of t and t_stage. One that the scene does not give has no node. */
    carom_formula bath, pressure, max_force, shear_rate, scale[3], (*fields)[3];
    struct carom_force_formulas *formulas; /* NULL unless some are compiled */
    carom_coil_def *coils;
    const carom_node *first_magnetic, *coulomb; /* entries; each may be NULL */
    double solvent_density, solvent_speed;      /* of a fluid around the particles; the latter as the scene gives it */
} carom_md_stage;

/* A stage of another engine has no force, thermostat or barostat. */
static inline const carom_md_stage *md_stage(const carom_stage *stage) {
    static const carom_md_stage NONE;
    const carom_md_stage *own = part_of(stage->settings, &carom_md_engine);
    return own ? own : &NONE;
}
/* While the stage is being read. */
static inline carom_md_stage *md_stage_to_fill(carom_stage *stage) {
    return part_of(stage->settings, &carom_md_engine);
}

/* The parts of reading a stage, in their order. The walls' surfaces come between the last two. */
carom_status carom_md_add_stage(carom_model *model, carom_stage *stage, carom_error *err);
carom_status carom_md_read_dynamics(carom_model *model, carom_reader *reader, carom_node *dynamics, carom_stage *stage,
                                    carom_error *err);
/* `friction` is the drag under `brownian`, and else the thermostat's tau. Either may be a map from types. */
carom_status carom_stage_read_bath(carom_model *model, carom_reader *reader, const carom_node *temperature,
                                   const carom_node *friction, carom_stage *stage, carom_error *err);
/* Reads the forces, and checks what the stage needs of all together. `dt` is the node that gives the step. */
carom_status carom_md_finish_stage(carom_model *model, carom_reader *reader, const carom_node *scene,
                                   const carom_node *dt, carom_stage *stage, carom_error *err);

/* As in carom_engine. */
carom_status carom_md_check_stages(const carom_model *model, carom_error *err);
carom_status carom_md_check_frame(const carom_model *model, const carom_frame *frame, int threads, carom_error *err);
