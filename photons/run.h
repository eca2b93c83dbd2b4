/* photons/run.h: photons in a run. Each rank follows its share of them, and keeps tallies of its own. */
#pragma once

#include "photons/space_builder.h"
#include "state/stored_fields.h"

enum { COUNT_PHOTONS };

typedef struct {
    carom_stored_fields fields;
    carom_state *state;
    carom_built_space space;
    carom_photon_job job;
    int64_t first, next; /* the photons that the tallies have */
    carom_array media, sources, walls, tallies, fluence, counters, arrivals;
    carom_array totals, received; /* on the host: the tallies of all ranks, and arrivals */
    carom_array whole_fluence;    /* of all ranks */
    bool has_whole_fluence;       /* that is up to date */
} carom_photon_run;

extern const carom_field_access carom_photon_fields;

carom_status carom_photon_run_prepare(void *self, carom_state *state, carom_model *model, carom_error *err);
carom_status carom_photon_run_check_sources(void *self, carom_model *model, carom_error *err);
carom_memory_estimate carom_photon_run_memory(const void *self);
carom_status carom_photon_run_begin_stage(void *self, carom_error *err);
carom_status carom_photon_run_restart(void *self, carom_error *err);
carom_status carom_photon_run_advance(void *self, carom_progress *progress, carom_error *err);
/* Brings `totals` up to date. */
carom_status carom_photon_run_total(carom_photon_run *run, carom_error *err);
void carom_photon_run_archive(void *self, carom_archive *archive);
carom_status carom_photon_run_hash(void *self, uint64_t *hash, carom_error *err);
void carom_photon_run_destroy(void *self);
