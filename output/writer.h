/* output/writer.h: one kind of output. To add one, fill in a carom_writer in a file of its own, and give it a row in
 * the list below; output/probe.c is a short one. Its schedule, the check of its name, its part of the reference page,
 * and cutting it back on --resume then follow. */
#pragma once

#include "output/folder/recorder.h"
#include "state/state.h"

/* In the order of the reference page. */
/* clang-format off */
#define CAROM_WRITERS(X) \
    X(thermo) X(trajectory) X(fields) X(probe) X(flux) X(surface) X(droplets) X(members) X(hits) X(image) X(video) \
    X(checkpoint) X(rdf) X(msd) X(histogram) X(profile) X(structure_factor) X(scattering) X(correlation) \
    X(order) X(clusters) X(cluster_sizes) X(coordination) X(gyration) X(contacts)
/* clang-format on */

/* A writer needs one of those that it names, if it names any. */
enum { NEEDS_PARTICLES = 1, NEEDS_FIELDS = 2, NEEDS_MEMBERS = 4, NEEDS_PHOTONS = 8, NEEDS_FLOW = 16 };

/* One output of a run. */
typedef struct {
    const carom_output *def;
    int index;
    carom_state *state;
    struct carom_outputs *all;
    carom_output_file *file; /* NULL unless the run is recorded */
    bool is_current;         /* it has been written since the state last changed */
    bool is_awaited;         /* it is due, and the run loop is to write it after the others */
    void *own;               /* the writer's zeroed memory */
} carom_output_run;

typedef struct carom_writer {
    const char *name, *form, *doc; /* of the key that names its file */
    const char *ending;            /* of that name; NULL if `read` checks it */
    unsigned needs;
    bool grows;               /* its file is written in place, and not replaced whole */
    bool is_numbered;         /* its name may have {} */
    const char *whole_ending; /* optional: a file with this ending is replaced whole, and may be numbered */
    const char *frame_ending; /* optional: of the files that it lists, if its name is that of a collection */
    bool takes_stage;         /* it can be narrowed to a stage */
    bool draws;
    /* Optional: its keys, with offsets into settings of so many bytes. Writers may share a key's name. */
    const carom_key *keys;
    size_t key_count, settings_bytes, own_bytes;
    const carom_named_section *sections; /* of maps among those keys, ending with an empty one */

    /* Only `write` is required. `read` follows the keys, and completes the output. */
    carom_status (*read)(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err);
    /* Begins the file, which is open if it grows, or goes on with it. */
    carom_status (*open)(carom_output_run *output, carom_error *err);
    /* Whether to pass over the present state. Without it, that is so if the run is not recorded. */
    bool (*skips)(const carom_output_run *output);
    carom_status (*write)(carom_output_run *output, carom_error *err);
    /* Of photons, in any order, which it may change. */
    carom_status (*take_arrivals)(carom_output_run *output, carom_arrivals arrivals, carom_error *err);
    /* `shows_all` if every output was due. */
    carom_status (*end_stage)(carom_output_run *output, bool shows_all, carom_error *err);
    /* At the end of a recorded run, however it ends. */
    carom_status (*finish)(carom_output_run *output, carom_error *err);
    /* Of a curve: prints it so far as CSV, abscissa first, and changes nothing. It is given the carom_output_run. */
    bool (*print_curve)(FILE *stream, const void *output);
    void (*archive)(carom_output_run *output, carom_archive *archive);
    void (*destroy)(carom_output_run *output);
    /* About how long it takes to write once, if that is worth counting when a run must stop in time. */
    double (*seconds)(const carom_output_run *output);
} carom_writer;

#define DECLARE_WRITER(name) extern const carom_writer carom_##name##_output;
CAROM_WRITERS(DECLARE_WRITER)
/* Ends with NULL. */
extern const carom_writer *const carom_writers[];

#define WRITER_KEYS(table, settings) .keys = (table), .key_count = COUNT_OF(table), .settings_bytes = sizeof(settings)

/* The keys of all writers as one section, in the arena's memory. */
carom_status carom_output_section(carom_arena *arena, carom_section *section, carom_error *err);
carom_status carom_model_read_outputs(carom_model *model, carom_reader *reader, carom_error *err);
/* The node that names the file in an entry of `output`, or NULL. */
const carom_node *carom_output_file_node(const carom_node *entry, const carom_writer **writer);

static inline bool writer_grows(const carom_writer *writer, const char *name) {
    return writer->grows && !(writer->whole_ending && carom_name_ends_with(name, writer->whole_ending));
}

static inline bool writer_lists_frames(const carom_writer *writer, const char *name) {
    return writer->frame_ending && carom_name_ends_with(name, COLLECTION_ENDING);
}

static inline carom_patterns writer_patterns(const carom_writer *writer, const char *name) {
    carom_patterns patterns = carom_patterns_of(name, writer_grows(writer, name));
    if (writer_lists_frames(writer, name)) carom_patterns_add_frames(&patterns, name, writer->frame_ending);
    return patterns;
}

static inline bool output_is_picture(const carom_output *output) { return output->writer->draws; }

/* Until a checkpoint has been timed, the disk is taken to be slow. */
#define BYTES_A_SECOND 1e8
