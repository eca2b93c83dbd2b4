#include "cli/options.h"

#include "core/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SWEEP = 1 << COMMAND_SWEEP,
    RUN = 1 << COMMAND_RUN | 1 << COMMAND_VIEW | SWEEP,
    CHECK = 1 << COMMAND_CHECK,
    BENCH = 1 << COMMAND_BENCH,
    BARE = 1 << COMMAND_NONE,
    ALL = 2 * BARE - 1
};
enum { MAX_THREADS = 1024 };

static const struct {
    const char *name, *operands, *purpose;
} COMMANDS[] = {
    {"run", " SCENE", "Run a scene, and write its results into a folder"},
    {"view", " FILE", "Run a scene in a window, or replay a trajectory or fields"},
    {"check", " SCENE", "Validate a scene, and say what it holds and needs; run nothing"},
    {"sweep", " SCENE", "Run a scene for many values, and gather the averages in one table"},
    {"bench", " [CASE...]", "Measure the speed of standard scenes"},
    {"devices", "", "Say what this build can use on this machine, and why not if not"},
    {"scenes", "", "List the shipped scenes, whose names serve as a SCENE"},
    {"copy", " NAME", "Copy a shipped scene into this folder, with the files that it reads"},
};

typedef enum {
    VARY,
    JOBS,
    FOLDER,
    OVERWRITE,
    RESUME,
    MAX_WALL_TIME,
    NO_CHECKPOINT,
    DEVICE,
    THREADS,
    SET,
    SECONDS,
    JSON,
    QUIET,
    HELP,
    VERSION,
    OPTION_COUNT
} option_id;

static const struct {
    const char *name, *value;
    unsigned commands;
    const char *purpose;
} OPTIONS[OPTION_COUNT] = {
    [VARY] = {"--vary", "KEY=V1,V2", SWEEP, "The values of a parameter or a path; repeat it for their product"},
    [JOBS] = {"--jobs", "N", SWEEP, "Points that run at once (default: several small ones, or one large)"},
    [FOLDER] = {"-o", "DIR", RUN, "Where results go (default: out/NAME, then out/NAME.2, ...)"},
    [OVERWRITE] = {"--overwrite", NULL, RUN, "Replace the results that the folder holds"},
    [RESUME] = {"--resume", NULL, RUN, "Go on from the folder's checkpoint; start afresh if it has none"},
    [MAX_WALL_TIME] = {"--max-wall-time", "TIME", RUN, "Checkpoint and stop before 90s, 30m or 23h have passed"},
    [NO_CHECKPOINT] = {"--no-checkpoint", NULL, RUN, "Keep no checkpoint but those that the scene names"},
    [DEVICE] = {"--device", "DEVICE", RUN | CHECK | BENCH, "auto (the default), cpu, gpu or gpu:N"},
    [THREADS] = {"--threads", "N", RUN | CHECK | BENCH, "CPU threads (default: one for each processor)"},
    [SET] = {"--set", "KEY=VALUE", RUN | CHECK, "Change a parameter (T=2) or a path (dynamics.dt=0.002); repeatable"},
    [SECONDS] = {"--seconds", "S", BENCH, "The least length of a sample (default: 1)"},
    [JSON] = {"--json", NULL, BENCH, "Print the results as JSON"},
    [QUIET] = {"--quiet", NULL, RUN | CHECK | BENCH, "Print no progress"},
    [HELP] = {"--help", NULL, ALL, "Print this"},
    [VERSION] = {"--version", NULL, BARE, "Print the version"},
};

void cli_print_help(cli_command command, void (*print_operands)(void)) {
    char usage[64];
    if (command == COMMAND_NONE) {
        puts("Carom simulates particles and fluids, on a GPU or the CPU.\n\nUsage: carom COMMAND "
             "[OPTIONS]\n\nCommands:");
        for (size_t k = 0; k < COUNT_OF(COMMANDS); k++) {
            snprintf(usage, sizeof usage, "%s%s", COMMANDS[k].name, COMMANDS[k].operands);
            printf("  %-21s %s\n", usage, COMMANDS[k].purpose);
        }
    } else {
        printf("%s.\n\nUsage: carom %s%s [OPTIONS]\n", COMMANDS[command].purpose, COMMANDS[command].name,
               COMMANDS[command].operands);
    }
    if (print_operands) print_operands();
    puts("\nOptions:");
    for (int k = 0; k < OPTION_COUNT; k++) {
        snprintf(usage, sizeof usage, "%s %s", OPTIONS[k].name, OPTIONS[k].value ? OPTIONS[k].value : "");
        if (OPTIONS[k].commands >> command & 1) printf("  %-21s %s\n", usage, OPTIONS[k].purpose);
    }
    if (command == COMMAND_NONE) puts("\n`carom COMMAND --help` gives a command's options.");
    puts(
        "\nExit status: 0 finished; 1 the run failed; 2 bad command, scene or input file; 75 stopped, and can resume.");
}

static carom_status find_command(const char *word, cli_command *command, carom_error *err) {
    carom_spelling spelling = {.word = word};
    for (*command = 0; *command < COMMAND_NONE; ++*command) {
        if (strcmp(word, COMMANDS[*command].name) == 0) return CAROM_OK;
        carom_spelling_offer(&spelling, COMMANDS[*command].name);
    }
    return carom_fail(err, CAROM_BAD_INPUT, "'%.80s' is not a command; %s", word, carom_spelling_advice(&spelling, ""));
}

static carom_status find_option(const char *argument, cli_command command, option_id *id, carom_error *err) {
    char name[80];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argument, "="), argument);
    if (strcmp(name, "-h") == 0) snprintf(name, sizeof name, "%s", OPTIONS[HELP].name);
    carom_spelling spelling = {.word = name};
    for (*id = 0; *id < OPTION_COUNT; ++*id) {
        if (!(OPTIONS[*id].commands >> command & 1)) continue;
        if (strcmp(name, OPTIONS[*id].name) == 0) return CAROM_OK;
        carom_spelling_offer(&spelling, OPTIONS[*id].name);
    }
    if (command == COMMAND_NONE)
        return carom_fail(err, CAROM_BAD_INPUT, "'%s' stands where a command should; see `carom --help`", name);
    return carom_fail(err, CAROM_BAD_INPUT, "`carom %s` has no option '%s'; %s", COMMANDS[command].name, name,
                      carom_spelling_advice(&spelling, ""));
}

static carom_status parse_count(option_id id, const char *value, int *number, carom_error *err) {
    char *end;
    const long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > MAX_THREADS)
        return carom_fail(err, CAROM_BAD_INPUT, "%s is '%.40s'; give a whole number from 1 to %d", OPTIONS[id].name,
                          value, MAX_THREADS);
    *number = (int)count;
    return CAROM_OK;
}

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static carom_status parse_wall_time(const char *value, double *deadline, carom_error *err) {
    char *unit;
    const double amount = strtod(value, &unit);
    if (!(amount > 0) || !*unit || unit[1] || !strchr("smh", *unit))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "--max-wall-time is '%.40s'; give a time with its unit, as 90s, 30m or 23h", value);
    *deadline = cli_seconds() + amount * (*unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1);
    return CAROM_OK;
}

static carom_status parse_seconds(const char *value, double *seconds, carom_error *err) {
    char *end;
    *seconds = strtod(value, &end);
    if (!*end && *seconds >= 0.01 && *seconds <= 3600) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "--seconds is '%.40s'; give a number from 0.01 to 3600", value);
}

static carom_status take_option(option_id id, const char *value, cli_options *options, carom_error *err) {
    switch (id) {
    case FOLDER: options->folder = value; break;
    case OVERWRITE: options->overwrite = true; break;
    case RESUME: options->resume = true; break;
    case MAX_WALL_TIME: return parse_wall_time(value, &options->deadline, err);
    case NO_CHECKPOINT: options->no_checkpoint = true; break;
    case DEVICE: options->device = value; break;
    case THREADS: return parse_count(id, value, &options->threads, err);
    case JOBS: return parse_count(id, value, &options->jobs, err);
    case VARY: options->variations[options->variation_count++] = value; break;
    case SET: options->assignments[options->assignment_count++] = value; break;
    case SECONDS: return parse_seconds(value, &options->seconds, err);
    case JSON: options->json = true; break;
    case QUIET: options->quiet = true; break;
    case HELP: options->help = true; break;
    case VERSION: options->version = true; break;
    case OPTION_COUNT: break;
    }
    return CAROM_OK;
}

static carom_status check_operands(const cli_options *options, carom_error *err) {
    const cli_command command = options->command;
    if (options->help || options->version || command == COMMAND_BENCH) return CAROM_OK;
    if (command == COMMAND_NONE) return carom_fail(err, CAROM_BAD_INPUT, "no command was given; see `carom --help`");
    if (options->resume && options->overwrite)
        return carom_fail(err, CAROM_BAD_INPUT,
                          "--resume keeps the results so far, and --overwrite removes them; give one of the two");
    const int wanted = command != COMMAND_DEVICES && command != COMMAND_SCENES;
    if (options->operand_count == wanted) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "%s%.200s; write `carom %s%s`",
                      options->operand_count < wanted ? "no scene was given" : "there is no use for ",
                      options->operand_count < wanted ? "" : options->operands[wanted], COMMANDS[command].name,
                      COMMANDS[command].operands);
}

carom_status cli_options_parse(int argc, char **argv, cli_options *options, carom_error *err) {
    options->device = "auto";
    options->seconds = 1;
    options->deadline = HUGE_VAL;
    int next = 1;
    if (options->command == COMMAND_NONE && argc > 1 && argv[1][0] != '-')
        TRY(find_command(argv[next++], &options->command, err));
    while (next < argc) {
        const char *argument = argv[next++], *equals = strchr(argument, '=');
        if (argument[0] != '-') {
            options->operands[options->operand_count++] = argument;
            continue;
        }
        option_id id;
        TRY(find_option(argument, options->command, &id, err));
        const char *placeholder = OPTIONS[id].value;
        if (placeholder && !equals && next == argc)
            return carom_fail(err, CAROM_BAD_INPUT, "%s lacks its value; write %s %s", argument, argument, placeholder);
        if (!placeholder && equals)
            return carom_fail(err, CAROM_BAD_INPUT, "%s takes no value; leave out the '='", OPTIONS[id].name);
        TRY(take_option(id, !placeholder ? "" : equals ? equals + 1 : argv[next++], options, err));
    }
    return check_operands(options, err);
}
