/* cli/options.h: the command line. */
#pragma once

#include "core/error.h"

#include <limits.h>

typedef enum {
    COMMAND_RUN,
    COMMAND_VIEW,
    COMMAND_CHECK,
    COMMAND_SWEEP,
    COMMAND_BENCH,
    COMMAND_DEVICES,
    COMMAND_SCENES,
    COMMAND_COPY,
    COMMAND_NONE
} cli_command;

typedef struct {
    cli_command command;
    const char **operands, **assignments, **variations; /* each has room for every argument */
    int operand_count, assignment_count, variation_count;
    const char *folder, *device;
    int threads, jobs;
    double seconds;  /* of a benchmark's sample */
    double deadline; /* by cli_seconds, or infinite */
    bool resume, no_checkpoint, overwrite, quiet, json, help, version;
    char shipped_scene[PATH_MAX]; /* room for the path of the first operand */
} cli_options;

/* On a clock that never goes back. */
double cli_seconds(void);
/* The caller provides the three arrays' storage, and the command, or COMMAND_NONE if the arguments name it. */
carom_status cli_options_parse(int argc, char **argv, cli_options *options, carom_error *err);
/* `print_operands` may be NULL. */
void cli_print_help(cli_command command, void (*print_operands)(void));
