#include "cli/timing.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WARM_UP_STEPS = 300, TIMED_STEPS = 100 };

static void write_input(FILE *input, int cells, double skin) {
    fprintf(input,
            "units lj\nlattice fcc 0.8442\nregion box block 0 %d 0 %d 0 %d\ncreate_box 1 box\ncreate_atoms 1 box\nmass "
            "1 1\n"
            "velocity all create 1.44 1 dist gaussian\npair_style lj/cut/opt 2.5\npair_coeff 1 1 1 1\n"
            "neighbor %g bin\nneigh_modify delay 0 every 1 check yes\nfix 1 all nve\nthermo 100\nrun %d\n",
            cells, cells, cells, skin, WARM_UP_STEPS);
    for (int k = 0; k < TIMING_REPEATS; k++) fprintf(input, "run %d\n", TIMED_STEPS);
    fflush(input);
    fseek(input, 0, SEEK_SET);
}

static bool run_lammps(FILE *input, FILE *output) {
    char *arguments[] = {"lmp", "-log", "none", "-nocite", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDERR_FILENO);
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0) waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

static bool read_rates(FILE *output, int cells, cli_rate *rate) {
    static const char LABEL[] = "Loop time of ";
    double rates[TIMING_REPEATS + 1];
    int found = 0;
    char line[256];
    fseek(output, 0, SEEK_SET);
    while (found <= TIMING_REPEATS && fgets(line, sizeof line, output))
        if (strncmp(line, LABEL, strlen(LABEL)) == 0)
            rates[found++] = 4.0 * cells * cells * cells * TIMED_STEPS / strtod(line + strlen(LABEL), NULL);
    if (found <= TIMING_REPEATS) return false;
    *rate = cli_rate_of(rates + 1);
    return true;
}

bool cli_time_lammps(int cells, double skin, cli_rate *rate) {
    FILE *input = tmpfile(), *output = tmpfile();
    if (input) write_input(input, cells, skin);
    const bool is_timed = input && output && run_lammps(input, output) && read_rates(output, cells, rate);
    if (input) fclose(input);
    if (output) fclose(output);
    return is_timed;
}
