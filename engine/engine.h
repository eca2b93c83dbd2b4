/* engine/engine.h: what the rest of Carom knows of an engine. To add one, fill in a carom_engine, and give it a row in
 * simulation/engines.h; tests/toy_engine.c is the shortest. A member that is marked optional may be left out.
 *
 * An engine reads its keys into the model, which is constant once the engine is prepared. It then gets zeroed memory of
 * its own, `self`, and shares the run's state (state/state.h) with the engines of other stages. Among ranks, all make
 * the same calls. */
#pragma once

#include "core/average.h"
#include "core/device/archive.h"
#include "core/stir.h"
#include "engine/columns.h"
#include "engine/field_view.h"
#include "engine/flow_reports.h"
#include "engine/member_view.h"
#include "engine/particle_view.h"
#include "neighbour/pair_list.h"

#include <stdio.h>

typedef struct carom_model carom_model;
typedef struct carom_stage carom_stage;
typedef struct carom_state carom_state;
typedef struct carom_node carom_node;
typedef struct carom_reader carom_reader;
struct carom_key;
struct carom_named_section;
struct carom_view;
struct json_t;

typedef struct {
    double count;                    /* of particles or cells */
    double host_bytes, device_bytes; /* on the CPU, both come out of the host's memory */
} carom_memory_estimate;

enum { STAGE_COUNTS = 6 };

/* What a stage has done so far. */
typedef struct {
    int64_t steps;
    double time, wall_seconds;
    double counts[STAGE_COUNTS]; /* the engine's own; checkpoints hold them by their places */
    bool has_jammed;             /* the engine can go no further */
    carom_average *averages;     /* one for each column */
} carom_stage_record;

/* From the start of a stage: in steps, or in time if the stage has no steps. */
typedef struct {
    double target;
    double deadline;  /* by the host's clock. After it, an engine without steps may return short of the target */
    double reached;   /* the present; the engine moves it on, after a failure too */
    bool has_stopped; /* and this, if the stage is to end here */
} carom_progress;

/* For the particles of an engine that holds them. */
typedef struct {
    /* Leaves out the absorbed. Among ranks, the frame is a slice. */
    carom_status (*read)(void *self, carom_frame *frame, carom_error *err);
    /* The same, but it may leave the decoding to another thread. */
    carom_status (*capture)(void *self, carom_capture *capture, carom_error *err);
    /* Lends them on the device, until the engine is next used. It brings the box of the state's frame up to date. */
    carom_status (*view)(void *self, carom_view_need need, carom_particle_view *view, carom_error *err);
    /* Adds some after the others. */
    carom_status (*insert)(void *self, carom_frame *newcomers, carom_error *err);
    /* Takes a frame that it has read, with changes. CAROM_BAD_INPUT leaves all as it was. For a rank alone. */
    carom_status (*replace)(void *self, const carom_frame *frame, carom_error *err);
    /* Optional: after it, the velocities in a packed view of the places alone are the present ones, and may be changed.
     */
    carom_status (*lend_velocities)(void *self, carom_error *err);
    /* These two are for an engine that takes callbacks (state/callbacks.h). The first calls them, unless they have seen
     * the present positions and it is not told to; the second is given the search's cutoff and indices. */
    void (*call_back)(void *self, bool even_if_current);
    carom_status (*list_pairs)(void *self, carom_pair_search search, carom_pair_list *pairs, carom_error *err);
    /* Optional: puts the contacts between grains whose first is the rank's own into an array on the device, as
     * carom_contact_load, in any order. */
    carom_status (*list_contacts)(void *self, carom_array *contacts, size_t *count, carom_error *err);
} carom_particle_access;

/* For the fields that an engine has declared in the model. */
typedef struct {
    void (*view)(void *self, carom_field_view *view);
    /* The rank's own cells, one field after another, into the host's memory or the device's. */
    carom_status (*read)(void *self, float *values, carom_error *err);
    /* Optional: gives one field finite values from the host, with a number for each dimension in a vector.
     * CAROM_BAD_INPUT leaves all as it was. For a rank alone. */
    carom_status (*write)(void *self, int field, const double *values, carom_error *err);
    /* Reads the points of one output; the second then gives all components of all fields at one of them. */
    carom_status (*probe)(void *self, int output, carom_error *err);
    void (*probed)(void *self, int output, size_t point, double *values);
    /* These two are for a flow. An output always asks for the same section, or the same walls: a flag for each, or
     * NULL for all but openings and faces that slip. The surface is lent to the first rank, until the next call. */
    carom_status (*flux)(void *self, int output, const carom_cross_section *section, carom_section_flux *flux,
                         carom_error *err);
    carom_status (*surface)(void *self, int output, const bool *walls, carom_wall_surface *surface, carom_error *err);
    /* Completes a view with what shows the fields best. */
    void (*choose_view)(void *self, struct carom_view *view);
} carom_field_access;

typedef struct carom_engine {
    const char *name;
    const char *work_unit; /* of counts[work_count], in the plural */
    int work_count;
    const struct carom_key *key;                /* optional: its key at the top level of a scene */
    const struct carom_named_section *sections; /* optional: its tables of keys, ending with an empty one */
    bool has_particles;                         /* which the scene's sources give */
    bool has_grid;                              /* which fills the box, and needs walls with an inside */
    bool runs_on_ranks;
    bool takes_forces;    /* of a scene that has no particles */
    bool takes_callbacks; /* for forces on its particles */
    size_t self_bytes;

    /* Reading. `scene` is the scene as a stage has it; the first engine that claims it runs that stage. */
    bool (*claims)(const carom_node *scene);
    /* Optional: what no stage can change. It follows the box, the walls and any sources. */
    carom_status (*read_scene)(carom_model *model, carom_reader *reader, carom_error *err);
    /* Gives the stage its `dt`, or clears `has_steps`; and keeps its own settings with carom_part_add. */
    carom_status (*read_stage)(carom_model *model, carom_reader *reader, const carom_node *scene, carom_stage *stage,
                               carom_error *err);
    /* Optional: whether a path below its key leads to the initial state, which a stage cannot set. */
    bool (*is_initial_key)(const char *path);
    /* These two follow all stages. The second is optional. */
    void (*declare_columns)(const carom_model *model, carom_column_list *columns);
    carom_status (*check_stages)(const carom_model *model, carom_error *err);
    /* Optional: why `auto` should leave a GPU unused, or NULL. */
    const char *(*prefers_cpu)(const carom_model *model);
    /* Optional: says why a stage cannot be shared among ranks. */
    carom_status (*check_ranks)(const carom_model *model, const carom_stage *stage, carom_error *err);

    /* With particles: the degrees of freedom that their temperature counts, the memory that a stage takes for them, and
     * what its stages need of the first frame. */
    double (*degrees_of_freedom)(const carom_stage *stage, const carom_box *box, double particles);
    carom_memory_estimate (*particle_memory)(const carom_model *model, const carom_stage *stage, bool is_gpu);
    carom_status (*check_frame)(const carom_model *model, const carom_frame *frame, int threads, carom_error *err);

    /* Preparing, on the host. Only these three may change the model. The last two are optional: they follow a change of
     * the stages in a run, and keep in a checkpoint what was chosen for them. */
    carom_status (*prepare)(void *self, carom_state *state, carom_model *model, carom_error *err);
    carom_status (*revise)(void *self, carom_model *model, carom_error *err);
    void (*archive_choices)(void *self, carom_model *model, carom_archive *archive);

    /* Running the state's present stage. The first two are optional. */
    carom_status (*begin_stage)(void *self, carom_error *err);
    /* Goes on in a stage whose settings have changed. */
    carom_status (*reconfigure)(void *self, carom_error *err);
    /* How an advance is divided must not change the result. It adds its work to the stage's record. */
    carom_status (*advance)(void *self, carom_progress *progress, carom_error *err);
    /* Fills its columns in the state's row, with any means taken since a mark. */
    carom_status (*observe)(void *self, const carom_mark *since, carom_error *err);
    /* Saves; or loads, in place of beginning the stages up to the present one. */
    void (*archive)(void *self, carom_archive *archive);
    /* The rest are optional. This is for `until: {steady: ...}`: relative, and infinite while nothing can be said. */
    carom_status (*distance_to_steady)(void *self, double *distance, carom_error *err);
    carom_status (*stir)(void *self, carom_stir stir, carom_error *err);
    carom_status (*end_stage)(void *self, carom_error *err);
    /* Another engine runs the next stage: leaves the particles in the state's frame, and frees the device. */
    carom_status (*hand_over)(void *self, carom_error *err);
    /* Fails if the run's last state cannot be trusted. */
    carom_status (*check_result)(void *self, carom_error *err);
    /* Of its state, but for particles. */
    carom_status (*hash)(void *self, uint64_t *hash, carom_error *err);
    void (*destroy)(void *self); /* after a failure to prepare too */

    /* Optional: telling the user. The first three are for `carom check`; particles need no `memory`. */
    carom_memory_estimate (*memory)(const void *self);
    void (*describe)(const void *self, FILE *stream);
    void (*describe_stage)(const void *self, const carom_stage *stage, FILE *stream);
    /* At the end of a stage. If `is_quiet`, only what the user must know. */
    void (*report)(const carom_stage *stage, const carom_stage_record *record, bool is_quiet, FILE *stream);
    /* Adds to a stage's object in summary.json. */
    void (*summarise)(const carom_stage *stage, const carom_stage_record *record, struct json_t *object);
    /* Completes a view of a saved flow, from a model that is not prepared, the kind of each cell and the top speed. */
    void (*choose_saved_view)(const carom_model *model, const uint8_t *kinds, double speed, struct carom_view *view);
} carom_engine;

/* Memory that belongs to one engine, in a list of such. NULL is an empty list. */
typedef struct carom_part {
    const carom_engine *engine;
    void *memory;
    struct carom_part *next;
} carom_part;

/* Appends zeroed memory, and returns it; or NULL if there is none. */
void *carom_part_add(carom_arena *arena, carom_part **list, const carom_engine *engine, size_t bytes);

static inline void *part_of(const carom_part *list, const carom_engine *engine) {
    while (list && list->engine != engine) list = list->next;
    return list ? list->memory : NULL;
}

static inline bool record_has_advanced(const carom_stage_record *record) {
    return record->steps > 0 || record->time > 0;
}

/* Of one of its counts, in a second of the host's clock. */
static inline double record_rate(const carom_stage_record *record, int count) {
    return record->counts[count] > 0 && record->wall_seconds > 0 ? record->counts[count] / record->wall_seconds : 0;
}
