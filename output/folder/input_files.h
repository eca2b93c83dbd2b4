/* output/folder/input_files.h: what a recorded run knows of the files that its model has read. */
#pragma once

#include "core/dynarray.h"
#include "model/yaml/inputs.h"

#include <sys/stat.h>

typedef struct {
    uint64_t place; /* a checksum of the path of keys that leads to the file's name; it outlasts a move of the file */
    uint64_t length, checksum;
} carom_digest;

typedef DYNARRAY(carom_digest) carom_digests;

typedef struct {
    carom_digest digest;
    const carom_node *node;
    const char *path; /* for messages */
    int stage;        /* whose `set` names it, or 0 */
} carom_input_file;

typedef DYNARRAY(carom_input_file) carom_input_files;

typedef struct {
    dev_t device;
    ino_t inode;
} carom_file_id;

/* Files, by whichever path they are reached. Free its items. */
typedef DYNARRAY(carom_file_id) carom_file_set;

/* Lists the inputs that a scene names, with their digests. Free the items, after a failure too. */
carom_status carom_input_files_digest(const carom_inputs *inputs, const carom_node *root, carom_input_files *files,
                                      carom_error *err);
/* Fails, and names the file, if one that was used up to `stage` differs from its earlier digest. */
carom_status carom_input_files_check(const carom_input_files *files, const carom_digests *earlier, int stage,
                                     carom_error *err);
/* Replaces what the list holds. Returns false if memory runs out. */
bool carom_input_files_list(const carom_input_files *files, carom_digests *digests);
/* A copy of a scene whose paths lead to the same files if it is saved in `folder`. */
carom_status carom_input_files_relocate(const carom_inputs *inputs, const carom_node *root, const char *folder,
                                        carom_node **copy, carom_error *err);

/* Adds the scene's own file, and those that it has read. */
carom_status carom_file_set_add_inputs(carom_file_set *set, const carom_inputs *inputs, carom_error *err);
/* Accepts NULL. */
bool carom_file_set_has(const carom_file_set *set, const struct stat *file);
