/* output/folder/result_names.h: the names of the files that a run writes. In a pattern, `{}` stands for any number. */
#pragma once

#include "core/portable.h"

#include <limits.h>

#define SAVED_SCENE_FILE "scene.yaml"
#define SUMMARY_FILE "summary.json"
#define DEFAULT_THERMO_FILE "thermo.csv"
#define CHECKPOINT_FILE "checkpoint.h5"
#define EARLIER_CHECKPOINT_FILE "checkpoint.previous.h5"
#define DAMAGED_CHECKPOINT_FILE "checkpoint.damaged.h5"
#define STAGE_CHECKPOINT_FILE "checkpoint.stage.h5"
#define COLLECTION_ENDING ".pvd"

/* The run's own checkpoints, from the latest to the earliest, and then the damaged one. */
enum { CHECKPOINT_LAST, CHECKPOINT_PREVIOUS, CHECKPOINT_OF_STAGE, CHECKPOINT_DAMAGED, OWN_CHECKPOINTS };
extern const char *const carom_checkpoint_names[OWN_CHECKPOINTS];
bool carom_is_own_checkpoint(const char *name);

/* In either case of its letters. */
bool carom_name_ends_with(const char *name, const char *ending);
/* `number` gets the name's, or SIZE_MAX if the pattern has none. */
bool carom_name_matches(const char *pattern, const char *name, size_t *number);

typedef struct {
    char each[4][2 * NAME_MAX];
    int count;
} carom_patterns;

/* All the files that come of one name, with those that stand in for it while it is written. A file that `grows` is
 * written in place. */
carom_patterns carom_patterns_of(const char *name, bool grows);
/* Adds the frames that a collection lists. */
void carom_patterns_add_frames(carom_patterns *patterns, const char *collection, const char *frame_ending);
