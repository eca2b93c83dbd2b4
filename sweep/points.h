/* sweep/points.h: the points of a sweep, which are the product of the varied values. The last key varies fastest.
 */
#pragma once

#include "model/yaml/scene.h"

#include <limits.h>

typedef struct {
    const char *key, **values;
    int count, stride;
} carom_sweep_axis;

typedef struct {
    carom_arena arena;
    carom_sweep_axis *axes;
    int axis_count, count;
} carom_sweep_points;

/* Destroy the arena after a failure too. */
carom_status carom_sweep_points_read(const carom_sweep_def *def, carom_sweep_points *points, carom_error *err);
/* Such as T=1,phi=0.3. It is fit to name a folder. */
void carom_sweep_point_name(const carom_sweep_points *points, int point, char name[PATH_MAX]);
/* `scene` is a copy of the sweep's with an empty arena, which the caller destroys. */
carom_status carom_sweep_point_apply(const carom_sweep_points *points, int point, carom_scene *scene, carom_error *err);

static inline const char *axis_value(const carom_sweep_axis *axis, int point) {
    return axis->values[point / axis->stride % axis->count];
}
