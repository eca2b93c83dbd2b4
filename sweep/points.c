#include "sweep/points.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POINTS = 100000 };

/* A comma within brackets or quotes belongs to the value. */
static int value_length(const char *text) {
    int length = 0, depth = 0;
    for (char quote = 0; text[length] && (text[length] != ',' || depth > 0 || quote); length++) {
        const char letter = text[length];
        if (quote ? letter == quote : letter == '"' || letter == '\'') quote = (char)(quote ? 0 : letter);
        if (!quote) depth += (strchr("([{", letter) != NULL) - (strchr(")]}", letter) != NULL);
    }
    return length;
}

static carom_status read_axis(carom_arena *arena, const char *text, carom_sweep_axis *axis, carom_error *err) {
    const char *at = strchr(text, '=');
    if (!at || at == text)
        return carom_fail(err, CAROM_BAD_INPUT, "--vary is '%.80s'; write KEY=V1,V2, as T=1,1.5,2", text);
    axis->key = carom_arena_print(arena, "%.*s", (int)(at - text), text);
    axis->values = (const char **)carom_arena_take(arena, strlen(at), sizeof *axis->values);
    if (!axis->key || !axis->values) return carom_out_of_memory(err);
    if (!strcmp(axis->key, "status") || !strcmp(axis->key, "folder") || !strcmp(axis->key, "message"))
        return carom_fail(err, CAROM_BAD_INPUT,
                          "sweep.csv has a column '%s' of its own; call the parameter something else", axis->key);
    while (*at) {
        at += 1 + strspn(at + 1, " ");
        const int length = value_length(at);
        const char *value = carom_arena_print(arena, "%.*s", length, at);
        if (!value) return carom_out_of_memory(err);
        if (length == 0)
            return carom_fail(err, CAROM_BAD_INPUT, "--vary %.80s has an empty value; give one between each two commas",
                              axis->key);
        for (int k = 0; k < axis->count; k++)
            if (strcmp(axis->values[k], value) == 0)
                return carom_fail(err, CAROM_BAD_INPUT, "--vary %.80s has %.80s twice; for repeats, vary `seed`",
                                  axis->key, value);
        axis->values[axis->count++] = value;
        at += length;
    }
    return CAROM_OK;
}

carom_status carom_sweep_points_read(const carom_sweep_def *def, carom_sweep_points *points, carom_error *err) {
    *points = (carom_sweep_points){.axis_count = def->variation_count, .count = 1};
    if (points->axis_count <= 0)
        return carom_fail(err, CAROM_BAD_INPUT, "nothing is varied; write `carom sweep SCENE --vary KEY=V1,V2`");
    TRY_TAKE(&points->arena, points->axes, points->axis_count, err);
    for (int k = points->axis_count - 1; k >= 0; k--) {
        carom_sweep_axis *axis = &points->axes[k];
        TRY(read_axis(&points->arena, def->variations[k], axis, err));
        for (int later = k + 1; later < points->axis_count; later++)
            if (strcmp(points->axes[later].key, axis->key) == 0)
                return carom_fail(err, CAROM_BAD_INPUT, "%.80s is varied twice; list all its values in one --vary",
                                  axis->key);
        if ((int64_t)points->count * axis->count > MAX_POINTS)
            return carom_fail(err, CAROM_BAD_INPUT, "the sweep has over %d points; split it", MAX_POINTS);
        axis->stride = points->count;
        points->count *= axis->count;
    }
    return CAROM_OK;
}

/* Other letters are written as in a URL, so that no two values get one name. */
static char *append(char *end, const char *limit, const char *text, char after) {
    for (; *text && end < limit; text++)
        end += snprintf(end, sizeof "%00", isalnum((unsigned char)*text) || strchr("._+-", *text) ? "%c" : "%%%02X",
                        (unsigned char)*text);
    if (end < limit) *end++ = after;
    return end;
}

void carom_sweep_point_name(const carom_sweep_points *points, int point, char name[PATH_MAX]) {
    char *end = name;
    const char *limit = name + PATH_MAX / 2;
    for (int k = 0; k < points->axis_count; k++) {
        end = append(end, limit, points->axes[k].key, '=');
        end = append(end, limit, axis_value(&points->axes[k], point), k + 1 < points->axis_count ? ',' : '\0');
    }
    *end = '\0';
}

carom_status carom_sweep_point_apply(const carom_sweep_points *points, int point, carom_scene *scene,
                                     carom_error *err) {
    for (const carom_sweep_axis *axis = points->axes; axis < points->axes + points->axis_count; axis++) {
        const char *assignment = carom_arena_print(&scene->arena, "%s=%s", axis->key, axis_value(axis, point));
        TRY(assignment ? carom_scene_set(scene, assignment, err) : carom_out_of_memory(err));
    }
    return CAROM_OK;
}
