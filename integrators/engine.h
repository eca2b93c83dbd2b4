/* integrators/engine.h: time-stepped particles as an engine. coupling/ runs it beside a fluid. */
#pragma once

#include "integrators/magnetic/map.h"

enum { COUNT_PARTICLE_STEPS = 0, COUNT_CONVERGED = 2 };

/* The engine's `self`. */
typedef struct {
    carom_state *state;
    carom_md *md;          /* NULL unless it holds the particles */
    carom_solvent solvent; /* with its functions, if the stage has one; set it before a stage begins or is loaded */
    carom_field_map map;
} carom_md_run;

extern const carom_particle_access carom_md_particles;

/* Those that the state has. */
carom_callback_set carom_md_callbacks(carom_md_run *run);
/* Of the thermostat or of Brownian motion, at present. */
double carom_md_bath_temperature(const carom_state *state);
/* For whoever has advanced it by so many steps, having held so many particles. */
void carom_md_count_work(carom_md_run *run, double steps, double particles);
/* As the engine's `observe`, short of filling the columns. */
carom_status carom_md_total(carom_md_run *run, carom_totals *totals, carom_error *err);

/* For a state whose particles this engine holds. */
static inline carom_md *md_of(const carom_state *state) { return ((const carom_md_run *)state->particle_owner)->md; }
