/* bench/bench.h: carom-bench times shipped scenes, and some of them in LAMMPS. docs/performance.md gives the method.
 * A case builds its scene, times it, checks the physics, and only then reports. */
#pragma once

#include "simulation/simulation.h"

#include <jansson.h>

enum { REPEATS = 5, ROW_STEPS = 100, BENCH_PATH = 64 };

typedef struct bench_run bench_run;
typedef carom_status bench_timer(bench_run *run, carom_error *err);

typedef struct {
    const char *name;
    bench_timer *time;
    int size[3]; /* a fluid's cells along each axis; or else one number, which the timer explains */
    enum { BY_NAME, ON_GPUS, EVERYWHERE } when;
    const char *purpose;
    bool is_one_core, is_half, is_float, is_text, has_mesh;
    bool writes;     /* files, so it runs on one rank */
    bool is_watched; /* with a thermo row at every step */
    enum { FLOW_PERIODIC, FLOW_CAVITY, FLOW_CHANNEL } walls;
    enum { WITH_SCALAR, WITH_NOISE, WITH_TRACERS, WITH_POINTS, WITH_SPHERES, WITH_BEADS } coupled;
    enum { NOT_RENDERED, RENDER_ALONE, RENDER_WHILE_RUNNING, RENDER_IN_WINDOW } rendering;
    const char *view; /* of a vortex that is drawn in place of the melt */
} bench_case;

/* The last has no name. */
extern const bench_case BENCH_CASES[];

/* One case, while it is timed. Whoever calls the timer releases the simulation. */
struct bench_run {
    const bench_case *spec;
    const char *device;
    int threads;
    double seconds; /* of a sample, at least */
    int row_steps;
    const char *averaged; /* a column whose mean the case wants, or NULL */
    char scratch[24];     /* its folder, once it has one */
    bool prints;          /* its lines, as the JSON is not asked for */
    bool is_alone;        /* this process times no other case */
    json_t *result;       /* the case's object */
    carom_simulation *sim;
};

typedef struct {
    double median, least, most;
} bench_rate;

/* What the samples of one simulation gave. */
typedef struct {
    char device[sizeof((carom_device){0}).name];
    int threads;
    size_t size;     /* particles, cells or members */
    bench_rate rate; /* particle-steps, collisions, cell updates, trajectories or reactions a second */
    double bytes_each, sent_per_step;
    double rows, temperature, pressure, pressure_zz, mean; /* the thermo rows, and the means over them */
    double drift; /* of the energy of a particle: in 1,000 steps, or over all the collisions */

    /* The case fills these in. */
    const char *checked; /* the quantity whose relative error is given; NULL if the drift is */
    double error;
    bool passes;
} bench_timing;

/* Their size is the unit cells along a side; for a trajectory, then the steps between frames. */
bench_timer bench_melt, bench_formula, bench_compiled, bench_dense_spheres, bench_thin_spheres, bench_wells,
    bench_closed_box, bench_trajectory, bench_rendering;
/* Its sizes are those cells, and one of these. */
bench_timer bench_ordinary;
enum {
    MELT_NVT,
    MELT_NPT,
    MELT_MORSE,
    MELT_YUKAWA,
    MELT_GLASS,
    MELT_DPD,
    MELT_SLIT,
    MELT_SHEARED,
    MELT_ACTIVE,
    MELT_SAMPLED
};
/* Its sizes are the runs, and the particles along a side of each. */
bench_timer bench_sweep;
/* Their sizes are the small particles; the side of the gas in disks; and that of the box. */
bench_timer bench_colloids, bench_clusters, bench_sediment;
/* Their sizes are the grains; for a drum, then its radius in millimetres. */
bench_timer bench_drum, bench_rotor, bench_pouring, bench_clumps;
/* Their sizes are the chains, the width of the chute, and the points. */
bench_timer bench_polymers, bench_grains, bench_billiard;
/* Their sizes are the unit cells along a side; the molecules; and the charges, and the segments of their coil. */
bench_timer bench_salt, bench_water, bench_coil;
/* Its sizes are the small spheres, the large ones, and the ratio of their diameters. */
bench_timer bench_mixture;
bench_timer bench_fluid, bench_coupled, bench_vortex_street, bench_rheology;
/* Their sizes are the channels; and the unit cells along a side, and the cells along one of those. */
bench_timer bench_chip, bench_pack, bench_drops, bench_impeller;
/* Their size is the members. */
bench_timer bench_lorenz, bench_gillespie;
/* Their size is the cells along a side. */
bench_timer bench_gray_scott, bench_condensate, bench_life;
/* Its sizes are the photons of a sample, and which of MCX's cubes it is. */
bench_timer bench_photons;

/* Replaces the run's simulation with one of a scene's text. The overrides are those of `--set`, between semicolons. */
carom_status bench_create(bench_run *run, carom_error *err, const char *scene_text, const char *overrides, ...)
    CAROM_PRINTF(4, 5);
void bench_release(bench_run *run);
/* The path of a file in the case's folder, which it makes if need be. */
carom_status bench_scratch_path(bench_run *run, const char *name, char path[BENCH_PATH], carom_error *err);
/* Has the simulation write its outputs there. */
bench_timer bench_open_results;
void bench_remove_scratch(const bench_run *run);
/* These two have no end. */
carom_status bench_create_melt(bench_run *run, const char *overrides, carom_error *err);
carom_status bench_create_fluid(bench_run *run, const char *overrides, carom_error *err);
bool bench_keeps_energy(const bench_timing *t);
/* For the melt. The forces and the kernels stay the same, and the energy no longer jumps as pairs cross the cutoff. */
#define SHIFTED_LJ "forces.0.shift=energy"

/* A column of the last thermo row; and the value of a key in one of the scene's maps. One that is missing is NaN, which
 * fails any check. */
double bench_column(const bench_run *run, const char *name);
double bench_number(const bench_run *run, const carom_node *map, const char *key);
/* The same, of a key in a top-level section. */
double bench_setting(const bench_run *run, const char *section, const char *key);
/* The squared wavenumber of the fluid's shear wave. */
double bench_wavenumber2(const bench_run *run);

/* It sorts the samples. */
bench_rate bench_rate_of(double samples[REPEATS]);
/* Runs `row_steps`, and takes a thermo row. */
bench_timer bench_take_row;
/* Fills in the members up to `sent_per_step`. */
void bench_describe(const bench_run *run, size_t size, double rates[REPEATS], bench_timing *timing);
/* Each sample is of whole rows, and lasts `seconds` at least. A step counts as `size` units of work. */
carom_status bench_time_steps(bench_run *run, size_t size, bench_timing *timing, carom_error *err);
/* The same, after a row to warm up. */
carom_status bench_time_cells(bench_run *run, size_t cells, bench_timing *timing, carom_error *err);

/* Times the simulation that bench_create_fluid made, and checks it as the case's walls ask. */
carom_status bench_time_flow(bench_run *run, double viscosity, bench_timing *timing, carom_error *err);

/* Adds to the run's result, with the format of json_pack. */
void bench_record(bench_run *run, const char *format, ...);
void bench_print(const bench_run *run, const char *format, ...) CAROM_PRINTF(2, 3);
json_t *bench_rate_json(bench_rate rate);
/* These fail, and report nothing, unless the timing passes. */
carom_status bench_report_particles(bench_run *run, const bench_timing *t, const char *rate_key, carom_error *err);
carom_status bench_report_fluid(bench_run *run, const bench_timing *t, carom_error *err);
carom_status bench_report_members(bench_run *run, const bench_timing *t, const char *rate_key, carom_error *err);
carom_status bench_report_photons(bench_run *run, const bench_timing *t, carom_error *err);
/* After one of those. `baseline` says in words what the share is relative to. */
void bench_report_share(bench_run *run, double share, const char *baseline);

/* After the report: the same on one core, if an `lmp` on the PATH completes it. The grains go on from the fetched
 * frame. */
void bench_lammps_melt(bench_run *run, const bench_timing *ours);
void bench_lammps_grains(bench_run *run, const bench_timing *ours);

/* Times a rendered case in this process. It fills the result, and prints nothing. */
bench_timer bench_render;
/* The files become its standard streams. Returns its exit status, or -1 if it did not start or a signal ended it. */
int bench_run_process(const char *const *arguments, FILE *input, FILE *output, FILE *errors);

/* Since a time on this host's clock: the same on every rank, so that they can all act on it. */
double bench_seconds_since(double began);
