#include "viz/print_view.h"

#include <string.h>

static void print_vector(FILE *stream, const char *key, const double *vector, int count) {
    fprintf(stream, "%s: [", key);
    for (int k = 0; k < count; k++) fprintf(stream, "%s%.8g", k ? ", " : "", vector[k] + 0.0);
    fputc(']', stream);
}

static void print_text(FILE *stream, const char *text) {
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(stream, *at < ' ' || *at == 0x7f ? "\\x%02x" : *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    fputc('"', stream);
}

static void print_feature(FILE *stream, const char *key, carom_feature feature) {
    if (feature.is_shown && feature.amount > 0)
        fprintf(stream, ", %s: %.6g", key, feature.amount);
    else
        fprintf(stream, ", %s: %s", key, feature.is_shown ? "true" : "false");
}

static void print_motion(FILE *stream, const char *before, const carom_view *view, int motion, double value) {
    fputs(before, stream);
    if (view_motion_is_on(view, motion))
        print_text(stream, view->motions[motion].text);
    else
        fprintf(stream, "%.*g", motion < MOTION_AZIMUTH ? 8 : 6, value + 0.0);
}

static void print_camera(FILE *stream, const carom_view *view, int dimensions) {
    const carom_camera *camera = &view->camera;
    for (int k = 0; k < dimensions; k++)
        print_motion(stream, k ? ", " : "camera: {center: [", view, MOTION_CENTER + k, camera->center[k]);
    print_motion(stream, "], height: ", view, MOTION_HEIGHT, camera->height);
    if (dimensions == 3) {
        print_motion(stream, ", azimuth: ", view, MOTION_AZIMUTH, camera->azimuth);
        print_motion(stream, ", elevation: ", view, MOTION_ELEVATION, camera->elevation);
        fprintf(stream, ", up: %s, projection: %s", carom_axis_names[camera->up],
                carom_projection_names[camera->projection]);
    }
    fputc('}', stream);
}

static void print_quantity(FILE *stream, const carom_view *view, int color, const carom_view_formula *formula,
                           const char *const *scalar_names) {
    if (color_is_formula(color))
        print_text(stream, formula->text);
    else
        fputs(carom_color_name((carom_color)color, view->dimensions, scalar_names), stream);
}

static void print_isosurface(FILE *stream, const carom_view *view, const char *const *scalar_names) {
    fprintf(stream, ", isosurface: {opacity: %.4g", view->isosurface.opacity);
    if (view->isosurface.count > 0) print_vector(stream, ", level", view->isosurface.levels, view->isosurface.count);
    if (view->isosurface.of.color != UNSAID) {
        fputs(", of: ", stream);
        print_quantity(stream, view, view->isosurface.of.color, &view->isosurface.of.formula, scalar_names);
    }
    fputc('}', stream);
}

static void print_depth(FILE *stream, const carom_view *view, const char *const *scalar_names) {
    if (view->clip.is_on) {
        print_vector(stream, ", clip: {point", view->clip.point, 3);
        print_vector(stream, ", normal", view->clip.normal, 3);
        fputc('}', stream);
    }
    if (view->shadows) fputs(", shadows: true", stream);
    if (!view->has_fields) return;
    if (view->slice.is_shown)
        fprintf(stream, ", slice: {axis: %s, position: %.8g}", carom_axis_names[view->slice.axis],
                view->slice.position);
    else
        fputs(", slice: false", stream);
    if (view->has_flow) print_feature(stream, "vortices", view->vortices);
    if (view->has_second_phase) fprintf(stream, ", interface: %s", view->shows_interface ? "true" : "false");
    if (view->isosurface.is_shown) print_isosurface(stream, view, scalar_names);
    if (view->volume.is_shown) print_feature(stream, "volume", view->volume);
    if (view->surface) fputs(", surface: true", stream);
}

/* One of the fields is printed by its components, and another by the name that those share. */
static void print_view_vector(FILE *stream, const carom_view *view, const char *const *scalar_names) {
    const int *vector = view->vector, last = vector[2] != UNSAID ? vector[2] : vector[1];
    if (last == UNSAID || (vector[0] == COLOR_VELOCITY_X && vector[1] == COLOR_VELOCITY_Y)) return;
    if (color_needs_particles(last)) {
        const char *name = carom_color_name((carom_color)last, view->dimensions, scalar_names);
        fprintf(stream, ", vector: %.*s", (int)strlen(name) - 2, name);
        return;
    }
    for (int k = 0; k < view->dimensions; k++)
        fprintf(stream, "%s%s", k ? ", " : ", vector: [",
                carom_color_name((carom_color)vector[k], view->dimensions, scalar_names));
    fputc(']', stream);
}

static void print_particles(FILE *stream, const carom_view *view) {
    print_feature(stream, "trails", view->trails);
    if (view_shows_force_chains(view))
        print_feature(stream, "force_chains", (carom_feature){true, view->force_chains.amount});
    if (view->orientations) fputs(", orientations: true", stream);
    if (view->hide.code.count == 0) return;
    fputs(", hide: ", stream);
    print_text(stream, view->hide.text);
}

static void print_scale(FILE *stream, const carom_view *view) {
    if (view->axes) fputs(", axes: true", stream);
    if (!view->scale_bar.is_shown) return;
    if (!*view->scale_bar_label) {
        print_feature(stream, "scale_bar", view->scale_bar);
        return;
    }
    fprintf(stream, ", scale_bar: {length: %.8g, label: ", view->scale_bar.amount);
    print_text(stream, view->scale_bar_label);
    fputc('}', stream);
}

void carom_view_print_common(FILE *stream, const carom_view *view) {
    const double background[4] = {view->background[0], view->background[1], view->background[2], 0};
    const bool has_bar = !color_is_categorical(view->color);
    if (has_bar && view->colormap != UNSAID) fprintf(stream, ", colormap: %s", carom_colormap_names[view->colormap]);
    if (has_bar && view->ticks.count != UNSAID) print_vector(stream, ", ticks", view->ticks.values, view->ticks.count);
    print_vector(stream, ", background", background, 3 + view->is_transparent);
    fprintf(stream, ", labels: %s", view->labels ? "true" : "false");
}

void carom_view_print(FILE *stream, const carom_view *view, int dimensions, const char *const *scalar_names) {
    fputs("view: {", stream);
    print_camera(stream, view, dimensions);
    if (dimensions == 3) print_depth(stream, view, scalar_names);
    if (dimensions > 1 && (view->has_fields || view->has_magnetic_field))
        print_feature(stream, "streamlines", view->streamlines);
    if (view->arrows.is_shown) print_feature(stream, "arrows", view->arrows);
    if (view->arrows.is_shown || (view->has_fields && view->streamlines.is_shown))
        print_view_vector(stream, view, scalar_names);
    if (view->has_particles) print_particles(stream, view);
    fputs(", color: ", stream);
    print_quantity(stream, view, view->color, &view->color_formula, scalar_names);
    if (!color_is_categorical(view->color) && view->range[0] < view->range[1])
        print_vector(stream, ", range", view->range, 2);
    print_scale(stream, view);
    carom_view_print_common(stream, view);
    fprintf(stream, ", walls: %s%s, pace: ", carom_wall_style_names[view->walls], view->bonds ? "" : ", bonds: false");
    if (isinf(view->pace))
        fputs("full}\n", stream);
    else
        fprintf(stream, "%.6g}\n", view->pace);
}
