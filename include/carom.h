/* carom.h: the C interface of Carom. Open a scene, make a simulation of it, advance it, read it and change it.
 *
 * A function that can fail returns a status and, unless `error` is NULL, describes the failure there. The library
 * never prints and never exits. A handle may be used by one thread at a time; separate handles are independent.
 * A NULL handle, such as a failed call leaves, is bad input. A relative path is taken from the working directory of
 * the call that gives it. Zero a structure before filling it in: later releases take new members from `reserved`. */
#ifndef CAROM_H
#define CAROM_H

#include <stddef.h>
#include <stdint.h>

#define CAROM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Any value but CAROM_OK is a failure, and a later release may add more. All but CAROM_FORCE_FAILED are also exit
 * statuses of the carom program. */
typedef enum {
    CAROM_OK = 0,
    CAROM_RUN_FAILED = 1,
    CAROM_BAD_INPUT = 2,    /* nothing has changed */
    CAROM_FORCE_FAILED = 3, /* a force's function has; the run can go on */
    CAROM_STOPPED = 75      /* a sweep has, before its end */
} carom_status;

typedef struct {
    char message[1024];
} carom_error;

typedef struct carom_scene carom_scene;
typedef struct carom_simulation carom_simulation;
typedef struct carom_ranks carom_ranks;

CAROM_API const char *carom_version(void);
/* What `carom devices` prints, cut to fit. */
CAROM_API carom_status carom_devices_describe(char *text, size_t capacity, carom_error *error);

/* Tensors: arrays of numbers in the caller's memory. */

typedef enum {
    CAROM_FLOAT64,
    CAROM_FLOAT32,
    CAROM_INT64,
    CAROM_INT32,
    CAROM_INT16,
    CAROM_INT8,
    CAROM_UINT64,
    CAROM_UINT32,
    CAROM_UINT16,
    CAROM_UINT8,
    CAROM_BOOL
} carom_number_type;

enum { CAROM_MAX_AXES = 5 };

typedef struct {
    void *data;
    carom_number_type type;
    int is_on_gpu; /* on the simulation's; otherwise it is on the host */
    int axes;
    int64_t shape[CAROM_MAX_AXES];
    int64_t strides[CAROM_MAX_AXES]; /* in numbers */
} carom_tensor;

/* Sets the strides of a tensor without gaps, whose last axis runs fastest. Returns its size in bytes. */
CAROM_API size_t carom_tensor_pack(carom_tensor *tensor);

/* Scenes. */

/* Reads a scene file. Its keys are checked when a simulation is made of it. On failure *scene is NULL. */
CAROM_API carom_status carom_scene_open(const char *path, carom_scene **scene, carom_error *error);
/* The same from YAML or JSON that is taken to lie at `path`. If that is NULL, it names files from the working
 * directory, and messages give a path of keys in place of a line. */
CAROM_API carom_status carom_scene_parse(const char *text, size_t length, const char *path, carom_scene **scene,
                                         carom_error *error);
/* Applies "KEY=VALUE", as the option --set does. */
CAROM_API carom_status carom_scene_set(carom_scene *scene, const char *assignment, carom_error *error);
/* The text at a path such as "forces.0.cutoff": empty for a list or a map, and NULL if nothing is there. */
CAROM_API const char *carom_scene_get(const carom_scene *scene, const char *key);
/* Copies the content of a file into the scene, which reads it in place of any file that it calls `name`. That must
 * begin with "input.", and have no slash. A run that is recorded saves it in its folder. */
CAROM_API carom_status carom_scene_add_file(carom_scene *scene, const char *name, const void *bytes, size_t length,
                                            carom_error *error);
/* The same for a tensor on the host, as an NPY file: a key that takes an array is then given `{file: NAME}`. */
CAROM_API carom_status carom_scene_add_array(carom_scene *scene, const char *name, const carom_tensor *array,
                                             carom_error *error);
CAROM_API void carom_scene_destroy(carom_scene *scene); /* accepts NULL */

/* Making a simulation. */

typedef struct {
    const char *device; /* "auto" (or NULL), "cpu", "gpu" or "gpu:N" */
    int threads;        /* 0 for OpenMP's choice */
    carom_ranks *ranks; /* that share the run, and must all make the same calls; or NULL */
    /* Where the outputs go; without one, no file is written. A relative one needs the working directory to stay. */
    const char *folder;
    int takes_free_folder;                      /* if it exists, FOLDER.2 and so on; unless it is to be reused */
    int overwrites, resumes, skips_checkpoints; /* as the options of `carom run` do */
    int resumes_forces;                         /* the program will add again any that the run had from functions */
    void *reserved[8];
} carom_options;

/* The simulation keeps its own copy of the scene. On failure *simulation is NULL. */
CAROM_API carom_status carom_simulation_open(const carom_scene *scene, const carom_options *options,
                                             carom_simulation **simulation, carom_error *error);
/* The same with only a device. */
CAROM_API carom_status carom_simulation_create(const carom_scene *scene, const char *device,
                                               carom_simulation **simulation, carom_error *error);
/* Has the scene's outputs written into `folder`, which must hold no results. Call it before the first step;
 * without it, no file is written. */
CAROM_API carom_status carom_simulation_record(carom_simulation *simulation, const char *folder, carom_error *error);
CAROM_API void carom_simulation_destroy(carom_simulation *simulation); /* accepts NULL */

/* Running it. How a run is divided into calls does not change it. */

/* Runs the scene's stages for `steps` more steps, or to their end if that comes first. Under `events` a step is a
 * hundredth of the stage. */
CAROM_API carom_status carom_simulation_advance(carom_simulation *simulation, int64_t steps, carom_error *error);
/* Returns nonzero to interrupt. It may read the simulation. */
typedef int carom_watcher(const carom_simulation *simulation, void *context);
/* The same, but for no longer than a simulated `time`, to the nearest step; a loop of equal times does not drift.
 * Either limit may be as large as its type allows. Unless it is NULL, `watch` is called about ten times a second. An
 * interrupted run can go on, or be stopped. */
CAROM_API carom_status carom_simulation_advance_watched(carom_simulation *simulation, int64_t steps, double time,
                                                        carom_watcher *watch, void *context, carom_error *error);
/* Ends the run where it is, and writes the closing outputs, a checkpoint and the summary of one that is recorded;
 * destroying it does not. It does nothing to a run that has finished or been stopped. */
CAROM_API carom_status carom_simulation_stop(carom_simulation *simulation, carom_error *error);
/* Nonzero once the last stage has ended, or the run has failed or been stopped; and for NULL. */
CAROM_API int carom_simulation_ended(const carom_simulation *simulation);

typedef struct {
    int64_t step;
    double time;
    int stage, stage_count; /* the first counts from 0 */
    const char *stage_name;
    double stage_done;       /* from 0 to 1 */
    double work_rate;        /* the stage's particle-steps, collisions or the like, in a second */
    double seconds_left;     /* at that rate; with the later stages, if `counts_later_stages` */
    double stopping_seconds; /* about what carom_simulation_stop would take */
    int counts_later_stages;
    int has_finished, was_stopped, has_failed;
    int gpu;            /* its index, or -1 */
    void *stream;       /* the cudaStream_t of all its work */
    const char *folder; /* of its results, or NULL */
    int warning_count;
    void *reserved[8];
} carom_run_info;

/* It is all zero for NULL. */
CAROM_API carom_run_info carom_simulation_info(const carom_simulation *simulation);
/* Each of these three counts from 0, and gives NULL past the last. Warnings may come at any time. */
CAROM_API const char *carom_simulation_warning(const carom_simulation *simulation, int index);
CAROM_API const char *carom_simulation_column(const carom_simulation *simulation, int index);
CAROM_API const char *carom_simulation_type_name(const carom_simulation *simulation, int index);

typedef enum {
    CAROM_PLAN,         /* what `carom check` prints; only before the run has been read or advanced */
    CAROM_START,        /* what `carom run` prints first */
    CAROM_STAGE_REPORT, /* what it prints once a stage has ended */
    CAROM_STAGE_ALERT,  /* the part of that which --quiet leaves */
    CAROM_SUMMARY       /* summary.json, of the present state */
} carom_topic;

/* `stage` counts only for the topics of a stage. The text lasts until the next such call. */
CAROM_API carom_status carom_simulation_describe(carom_simulation *simulation, carom_topic topic, int stage,
                                                 const char **text, carom_error *error);

/* Reading it, which never changes its course. Arrays and pictures need a run on one rank. */

/* The present value of a thermo column, such as "temperature" or "particles". */
CAROM_API carom_status carom_simulation_measure(carom_simulation *simulation, const char *column, double *value,
                                                carom_error *error);
/* Those of all columns, in their order. A mean over time runs from the last thermo row, or the last such call. */
CAROM_API carom_status carom_simulation_measure_all(carom_simulation *simulation, double *values, size_t capacity,
                                                    carom_error *error);
/* Copies "position" or "velocity" into `values`, which has room for `capacity` numbers: three a particle (z is 0 in
 * two dimensions), in the order of the scene's sources. The column "particles" counts them. The absorbed are left out,
 * and a fluid gives none. "id", "molecule" and "charge" give one number a particle. An id is the file's, or counts from
 * 1, and stays with its particle when others are absorbed. */
CAROM_API carom_status carom_simulation_read(carom_simulation *simulation, const char *quantity, double *values,
                                             size_t capacity, carom_error *error);

/* docs/python.md lists the arrays of each. Only a force's function has pairs. */
typedef enum { CAROM_PARTICLES, CAROM_FIELDS, CAROM_MEMBERS, CAROM_PAIRS, CAROM_BOX } carom_array_set;

/* It counts from 0, and gives NULL past the last. */
CAROM_API const char *carom_simulation_array_name(const carom_simulation *simulation, carom_array_set set, int index);
/* Fills in the type and the present shape of an array, as a packed tensor on the host without data. */
CAROM_API carom_status carom_simulation_array_shape(carom_simulation *simulation, carom_array_set set, const char *name,
                                                    carom_tensor *tensor, carom_error *error);
/* Copies it into such a tensor, which has been given data, and may lie on the GPU. The copy is complete on return. */
CAROM_API carom_status carom_simulation_read_array(carom_simulation *simulation, carom_array_set set, const char *name,
                                                   const carom_tensor *to, carom_error *error);
/* Memory on the simulation's GPU, from a pool. It may outlive the simulation. */
CAROM_API carom_status carom_gpu_memory_create(carom_simulation *simulation, size_t bytes, void **data,
                                               carom_error *error);
/* It first waits for all work on that GPU, whatever its stream. It accepts NULL. */
CAROM_API void carom_gpu_memory_destroy(int gpu, void *data);
/* Writes the particles to a .gsd, .xyz, .lammpstrj or .data file, and replaces any that is there. */
CAROM_API carom_status carom_simulation_save_particles(carom_simulation *simulation, const char *path,
                                                       carom_error *error);
/* Draws red, green and blue bytes, from the top row down. `view` is NULL, or a YAML map whose keys replace those of the
 * scene's. */
CAROM_API carom_status carom_simulation_draw(carom_simulation *simulation, const char *view, int width, int height,
                                             uint8_t *pixels, carom_error *error);

/* Changing it. The summary lists the changes, and checkpoints hold them. */

/* `from` has the array's shape, with any strides and type of number. On a GPU, it must be ready on the run's stream. */
CAROM_API carom_status carom_simulation_write_array(carom_simulation *simulation, carom_array_set set, const char *name,
                                                    const carom_tensor *from, carom_error *error);
/* Applies all the "KEY=VALUE" or none, as a `set` in the present stage would, but from now on. */
CAROM_API carom_status carom_simulation_set(carom_simulation *simulation, const char *const *assignments, int count,
                                            carom_error *error);

typedef struct {
    /* Called once for each configuration. It may read the particles, the box and the pairs, and must then call
     * carom_simulation_give_force. If it fails, the run halts at a whole step, and the next advance calls it again. */
    carom_status (*function)(carom_simulation *simulation, void *context, carom_error *error);
    void *context;
    double cutoff;          /* of the pairs that it reads, or 0 */
    int conserves_momentum; /* it acts between particles, so the temperature leaves out their common motion */
    void *reserved[4];
} carom_force_callback;

/* For time-stepped particles on one rank. The function is called at once, and not added if it fails. A resumed run
 * must be given again the forces that it had, in their order. */
CAROM_API carom_status carom_simulation_add_force(carom_simulation *simulation, const carom_force_callback *force,
                                                  carom_error *error);
/* Removes the one with this context. */
CAROM_API carom_status carom_simulation_remove_force(carom_simulation *simulation, const void *context,
                                                     carom_error *error);
/* `forces` has the shape of the positions. `energy` is that of all particles. `virial` is NULL, or the sum of r f over
 * all pairs, each taken once, with a row and a column for each dimension. */
CAROM_API carom_status carom_simulation_give_force(carom_simulation *simulation, const carom_tensor *forces,
                                                   double energy, const carom_tensor *virial, carom_error *error);

/* Sweeps, as by `carom sweep`. Several threads may call the two functions. */

typedef struct {
    const char *const *variations; /* each is "KEY=V1,V2" */
    int variation_count;
    int jobs;                                      /* 0 to have it chosen */
    int is_quiet;                                  /* it then tells only of warnings and failures */
    void (*tell)(const char *line, void *context); /* or NULL */
    carom_watcher *watch;                          /* or NULL. Between two points it is given no simulation */
    void *context;
    void *reserved[4];
} carom_sweep_def;

/* The options must have a folder. */
CAROM_API carom_status carom_sweep_run(const carom_scene *scene, const carom_options *options,
                                       const carom_sweep_def *def, carom_error *error);

/* Ranks. MPI is loaded and started only in a process that a launcher has started with others; otherwise *ranks is NULL,
 * which the functions below take for a process alone. `device` is the one that this rank will ask for. */
CAROM_API carom_status carom_ranks_start(const char *device, carom_ranks **ranks, carom_error *error);
/* From 0. */
CAROM_API int carom_ranks_index(const carom_ranks *ranks);
/* Fails unless all give the same text. `what` is a plural, for the message. */
CAROM_API carom_status carom_ranks_match(carom_ranks *ranks, const char *text, const char *what, carom_error *error);
/* The last call that all make. All get the first rank's status, which is another's failure if it had none itself. */
CAROM_API int carom_ranks_conclude(carom_ranks *ranks, int status, carom_error *error);
CAROM_API void carom_ranks_stop(carom_ranks *ranks);

#ifdef __cplusplus
}
#endif
#endif
