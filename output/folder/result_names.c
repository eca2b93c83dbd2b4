#include "output/folder/result_names.h"

#include "io/records.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const carom_checkpoint_names[OWN_CHECKPOINTS] = {[CHECKPOINT_LAST] = CHECKPOINT_FILE,
                                                             [CHECKPOINT_PREVIOUS] = EARLIER_CHECKPOINT_FILE,
                                                             [CHECKPOINT_OF_STAGE] = STAGE_CHECKPOINT_FILE,
                                                             [CHECKPOINT_DAMAGED] = DAMAGED_CHECKPOINT_FILE};

bool carom_is_own_checkpoint(const char *name) {
    for (int k = 0; k < OWN_CHECKPOINTS; k++)
        if (strcmp(name, carom_checkpoint_names[k]) == 0) return true;
    return false;
}

bool carom_name_ends_with(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) && strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

bool carom_name_matches(const char *pattern, const char *name, size_t *number) {
    const char *mark = strstr(pattern, "{}");
    *number = SIZE_MAX;
    if (!mark) return strcmp(pattern, name) == 0;
    const size_t before = (size_t)(mark - pattern), fixed = strlen(pattern) - strlen("{}");
    if (strlen(name) <= fixed || strncmp(pattern, name, before) != 0) return false;
    /* What follows the number may begin with digits too. */
    char digits[24], numbered[PATH_MAX];
    snprintf(digits, sizeof digits, "%.*s", (int)(strlen(name) - fixed), name + before);
    *number = strtoull(digits, NULL, 10);
    carom_path_number(pattern, *number, numbered);
    return strcmp(numbered, name) == 0;
}

static void add(carom_patterns *patterns, const char *name, size_t length, const char *ending) {
    snprintf(patterns->each[patterns->count++], sizeof *patterns->each, "%.*s%s", (int)length, name, ending);
}

carom_patterns carom_patterns_of(const char *name, bool grows) {
    carom_patterns patterns = {0};
    const size_t length = strlen(name);
    add(&patterns, name, length, "");
    if (!grows) add(&patterns, name, length, PARTIAL_ENDING);
    if (carom_name_ends_with(name, ".mp4")) add(&patterns, name, length, ".h264");
    return patterns;
}

void carom_patterns_add_frames(carom_patterns *patterns, const char *collection, const char *frame_ending) {
    for (int is_partial = 0; is_partial < 2; is_partial++) {
        char ending[32];
        snprintf(ending, sizeof ending, "_{}%s%s", frame_ending, is_partial ? PARTIAL_ENDING : "");
        add(patterns, collection, strlen(collection) - strlen(COLLECTION_ENDING), ending);
    }
}
