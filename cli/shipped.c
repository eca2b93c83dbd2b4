/* The scenes that come with the program: finding one by its name, listing them, and copying one out. */
#include "cli/commands.h"
#include "cli/mpi.h"
#include "core/spelling.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCENE_ENDING ".yaml"

typedef struct {
    char folder[PATH_MAX];
    struct dirent **files; /* in order */
    int count;
} shipped_files;

/* A build has them beside the program, and an installation where CAROM_SCENES_FROM_PROGRAM says. */
static carom_status find_folder(char folder[PATH_MAX], carom_error *err) {
    static const char *const PLACES[] = {"scenes", CAROM_SCENES_FROM_PROGRAM};
    char own[PATH_MAX], path[PATH_MAX];
    const char *home = realpath("/proc/self/exe", own) ? dirname(own) : ".";
    for (size_t k = 0; k < COUNT_OF(PLACES); k++)
        if (snprintf(path, sizeof path, "%s/%s", home, PLACES[k]) < PATH_MAX && realpath(path, folder)) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT,
                      "the shipped scenes are not in %.300s; install Carom whole, with `cmake --install`", path);
}

static int is_visible(const struct dirent *file) { return file->d_name[0] != '.'; }

static carom_status list_files(shipped_files *shipped, carom_error *err) {
    *shipped = (shipped_files){0};
    TRY(find_folder(shipped->folder, err));
    shipped->count = scandir(shipped->folder, &shipped->files, is_visible, alphasort);
    if (shipped->count >= 0) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "cannot read the shipped scenes in %.300s: %s", shipped->folder,
                      strerror(errno));
}

static void forget_files(shipped_files *shipped) {
    for (int k = 0; k < shipped->count; k++) free(shipped->files[k]);
    free((void *)shipped->files);
}

/* 0 for a file that is no scene. */
static int length_of_name(const char *file) {
    const char *dot = strrchr(file, '.');
    return dot && strcmp(dot, SCENE_ENDING) == 0 ? (int)(dot - file) : 0;
}

/* Returns a block from malloc, which ends with a 0 beyond its bytes; or NULL. */
static char *read_file(const char *folder, const char *name, size_t *bytes) {
    char path[2 * PATH_MAX];
    struct stat about;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *stream = fopen(path, "rb");
    if (!stream) return NULL;
    *bytes = fstat(fileno(stream), &about) == 0 ? (size_t)about.st_size : 0;
    char *text = calloc(*bytes + 1, 1);
    if (text && fread(text, 1, *bytes, stream) != *bytes) {
        free(text);
        text = NULL;
    }
    fclose(stream);
    return text;
}

/* A scene begins with a comment, whose first clause says what it is. */
static void print_purpose(const char *text) {
    enum { WIDTH = 96 };
    text += strspn(text, "# ");
    int length = 0;
    while (text[length] && text[length] != '\n' &&
           !(strchr(".:;(", text[length]) && !strchr("0123456789", text[length + 1])))
        length++;
    const bool is_cut = length > WIDTH || text[length] == '\n';
    if (length > WIDTH) length = WIDTH;
    while (length > 0 && is_cut && text[length] != ' ' && text[length] != '\n') length--;
    while (length > 0 && strchr(" ,", text[length - 1])) length--;
    printf("%.*s%s\n", length, text, is_cut ? " ..." : "");
}

int cli_scenes(const cli_options *options, carom_error *err) {
    (void)options;
    shipped_files shipped;
    TRY(list_files(&shipped, err));
    for (int k = 0; k < shipped.count && cli_speaks(); k++) {
        const char *file = shipped.files[k]->d_name;
        size_t bytes;
        char *text = length_of_name(file) > 0 ? read_file(shipped.folder, file, &bytes) : NULL;
        if (!text) continue;
        printf("%-22.*s ", length_of_name(file), file);
        print_purpose(text);
        free(text);
    }
    if (cli_speaks())
        puts("\n`carom run NAME` or `carom view NAME` runs one, and `carom copy NAME` copies it here to edit.");
    forget_files(&shipped);
    return CAROM_OK;
}

static carom_status refuse_name(const char *name, carom_error *err) {
    shipped_files shipped;
    TRY(list_files(&shipped, err));
    carom_spelling spelling = {.word = name};
    for (int k = 0; k < shipped.count; k++) {
        char *file = shipped.files[k]->d_name;
        file[length_of_name(file)] = '\0';
        if (*file) carom_spelling_offer(&spelling, file);
    }
    carom_error_set(err, "no shipped scene is called '%.80s'; %s", name,
                    spelling.closest ? carom_spelling_advice(&spelling, "") : "`carom scenes` lists them");
    forget_files(&shipped);
    return CAROM_BAD_INPUT;
}

void cli_find_shipped_scene(cli_options *options) {
    const char *name = options->operands[0];
    char folder[PATH_MAX];
    struct stat about;
    if (strpbrk(name, "./") || (stat(name, &about) == 0 && !S_ISDIR(about.st_mode)) ||
        find_folder(folder, NULL) != CAROM_OK)
        return;
    const bool fits = snprintf(options->shipped_scene, PATH_MAX, "%s/%s" SCENE_ENDING, folder, name) < PATH_MAX;
    if (fits && access(options->shipped_scene, F_OK) == 0) options->operands[0] = options->shipped_scene;
}

/* A file that is there already stays, and will do if it is the same. */
static carom_status copy_out(const char *folder, const char *name, carom_error *err) {
    size_t bytes = 0, own_bytes = 0;
    char *wanted = read_file(folder, name, &bytes), *own = wanted ? read_file(".", name, &own_bytes) : NULL;
    const bool is_there = own && own_bytes == bytes && memcmp(own, wanted, bytes) == 0;
    FILE *stream = wanted && !is_there ? fopen(name, "wbx") : NULL;
    bool is_written = stream && fwrite(wanted, 1, bytes, stream) == bytes;
    if (stream) is_written &= fclose(stream) == 0;
    const int fault = errno;
    if (stream && !is_written) remove(name);
    free(wanted);
    free(own);
    if (is_written || is_there) printf("%s\n", name);
    if (is_written || is_there) return CAROM_OK;
    return carom_fail(err, CAROM_BAD_INPUT, "cannot copy %.80s here: %s; %s", name, strerror(fault),
                      fault == EEXIST ? "rename yours, or copy into another folder" : "copy into another folder");
}

int cli_copy(const cli_options *options, carom_error *err) {
    const char *name = options->operands[0];
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s%s", name, length_of_name(name) > 0 ? "" : SCENE_ENDING);
    shipped_files shipped;
    TRY(list_files(&shipped, err));
    size_t bytes;
    char *text = strchr(name, '/') ? NULL : read_file(shipped.folder, file, &bytes);
    carom_status status = !text          ? refuse_name(name, err)
                          : cli_speaks() ? copy_out(shipped.folder, file, err)
                                         : CAROM_OK;
    /* With it go the meshes and images that it names. */
    for (int k = 0; k < shipped.count && text && status == CAROM_OK && cli_speaks(); k++) {
        const char *other = shipped.files[k]->d_name;
        if (length_of_name(other) == 0 && strstr(text, other)) status = copy_out(shipped.folder, other, err);
    }
    free(text);
    forget_files(&shipped);
    return (int)status;
}
