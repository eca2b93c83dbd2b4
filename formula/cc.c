/* Kernels for the CPU. Every file is in memory, so that nothing on the disk need be writable, or allow execution. That
 * is why the linker is started directly: gcc's own way to it makes temporary files. */
#include "formula/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A tool reads its standard input, and writes this descriptor. */
enum { TOOL_OUTPUT = 3, MAX_ARGUMENTS = 32 };
#define TOOL_INPUT_PATH "/proc/self/fd/0"
#define TOOL_OUTPUT_PATH "/proc/self/fd/3"

/* None lets the compiler reorder a sum or assume that values are finite. */
#define COMMON_OPTIONS \
    "-std=gnu11", "-O2", "-fPIC", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast", "-fno-stack-protector"

const char *const *carom_cc_options(void) {
#ifdef __aarch64__
    static const char *const BASELINE[] = {COMMON_OPTIONS, "-mno-outline-atomics", NULL};
#else
    static const char *const BASELINE[] = {COMMON_OPTIONS, NULL};
#endif
#ifdef __x86_64__
    static const char *const AVX2[] = {COMMON_OPTIONS, "-mavx2", "-mfma", NULL};
    static const char *const AVX512[] = {
        COMMON_OPTIONS, "-mavx512dq", "-mavx512vl", "-mfma", "-mprefer-vector-width=512", NULL};
    if (carom_host_has_avx2())
        return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") ? AVX512 : AVX2;
#endif
    return BASELINE;
}

/* Above the descriptors that a tool is given. -1 on failure. */
static int file_in_memory(const char *bytes, size_t size) {
    const int created = memfd_create("carom-kernel", MFD_CLOEXEC);
    if (created < 0) return -1;
    const int file =
        pwrite(created, bytes, size, 0) == (ssize_t)size ? fcntl(created, F_DUPFD_CLOEXEC, TOOL_OUTPUT + 1) : -1;
    close(created);
    return file;
}

static bool read_whole(int file, carom_binary *content) {
    struct stat found;
    if (file < 0 || fstat(file, &found) != 0) return false;
    content->size = (size_t)found.st_size;
    content->bytes = calloc(content->size + 1, 1);
    return content->bytes && pread(file, content->bytes, content->size, 0) == found.st_size;
}

/* Returns 0, an errno if it did not start, or -1 if it failed. */
static int spawn_and_wait(const char *const *arguments, int input, int output, int complaints) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, TOOL_OUTPUT);
    pid_t process;
    const int fault = posix_spawnp(&process, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (fault == 0 && waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    return fault ? fault : status ? -1 : 0;
}

static carom_status run_tool(const char *const *arguments, carom_binary input, carom_binary *output, carom_error *err) {
    const int files[] = {file_in_memory(input.bytes, input.size), file_in_memory("", 0), file_in_memory("", 0)};
    int fault =
        files[0] < 0 || files[1] < 0 || files[2] < 0 ? errno : spawn_and_wait(arguments, files[0], files[1], files[2]);
    if (fault <= 0 && !read_whole(files[fault ? 2 : 1], output)) fault = ENOMEM;
    for (size_t k = 0; k < COUNT_OF(files); k++)
        if (files[k] >= 0) close(files[k]);
    if (fault > 0)
        return carom_fail(
            err, CAROM_BAD_INPUT,
            "these formulas are compiled for the CPU, and '%.200s' cannot be started: %s; install gcc and "
            "binutils, or name a C compiler in CAROM_CC",
            arguments[0], strerror(fault));
    if (fault == 0 && output->size > 0) return CAROM_OK;
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "'%.200s' failed to compile these formulas; install the C library's headers, or name gcc or clang "
        "in CAROM_CC. It said: %.500s",
        arguments[0], output->bytes);
}

carom_status carom_cc_compile(const char *source, carom_kernel_def def, carom_binary *library, carom_error *err) {
    const char *named = getenv("CAROM_CC");
    const char *compile[MAX_ARGUMENTS] = {
        named && *named ? named : "cc", "-xc", "-", "-c", "-w", "-pipe", "-o", TOOL_OUTPUT_PATH};
    const char **end = compile;
    while (*end) end++;
    for (const char *const *option = carom_cc_options(); *option; option++) *end++ = *option;
    if (def.is_uncontracted) *end = "-ffp-contract=off";
    static const char *const LINK[] = {"ld", "-shared", TOOL_INPUT_PATH, "-lm", "-o", TOOL_OUTPUT_PATH, NULL};
    carom_binary object = {0};
    carom_status status =
        run_tool(compile, (carom_binary){.bytes = (char *)source, .size = strlen(source)}, &object, err);
    if (status == CAROM_OK) status = run_tool(LINK, object, library, err);
    free(object.bytes);
    return status;
}

/* The loader knows a library by its path, so the file stays open for as long as the library is loaded. */
carom_status carom_cc_load(carom_binary library, carom_kernel *kernel, carom_error *err) {
    char path[64];
    kernel->file = file_in_memory(library.bytes, library.size);
    if (kernel->file < 0) return carom_out_of_memory(err);
    snprintf(path, sizeof path, "/proc/self/fd/%d", kernel->file);
    kernel->module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    kernel->function = kernel->module ? dlsym(kernel->module, "carom_kernel_main") : NULL;
    if (kernel->function) return CAROM_OK;
    if (!kernel->module) close(kernel->file);
    return carom_fail(err, CAROM_BAD_INPUT,
                      "cannot load the compiled formulas: %.500s; name another compiler in CAROM_CC", dlerror());
}

void carom_cc_unload(carom_kernel *kernel) {
    dlclose(kernel->module);
    close(kernel->file);
}
