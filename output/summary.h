/* output/summary.h: summary.json. */
#pragma once

#include "core/error.h"

#include <stdio.h>

struct carom_outputs;
struct carom_state;

/* Of each carom_outcome, as summary.json and sweep.csv give them. */
extern const char *const carom_outcome_names[];

typedef struct {
    bool exists, has_failed;
    int stages; /* that began */
} carom_summary;

/* A file that is no summary of Carom's does not exist. */
carom_summary carom_summary_read(const char *path);
/* Takes room on the disk, so that the summary can be written when the run has filled the rest. */
carom_status carom_summary_reserve(const struct carom_outputs *outputs, carom_error *err);
/* `state_hash` is NULL if there is no sound final state. */
carom_status carom_summary_write(const struct carom_outputs *outputs, const uint64_t *state_hash, carom_error *err);
/* The same onto a stream. Returns false if it could not. */
bool carom_summary_print(FILE *stream, const struct carom_state *state, const uint64_t *state_hash);
/* A JSON string of a message, which may quote a path that is not UTF-8, or a name that was cut within a letter. */
struct json_t *carom_json_text(const char *text);
