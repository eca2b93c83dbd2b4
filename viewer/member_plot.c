/* Moving about an ensemble's picture. A map is first stretched, and computed again once the hand rests. */
#include "viewer/viewer.h"

static const double RESTING_SECONDS = 0.35;

static carom_member_plot *plot_of(const viewer *v) { return &v->renderer->members; }

static double share_under(const viewer *v, int axis, const double place[2]) {
    const carom_rectangle area = plot_of(v)->area;
    return axis ? 1 - (place[1] - viewer_plot_height(v) - area.y) / area.height
                : (place[0] - viewer_panel_width(v) - area.x) / area.width;
}

void viewer_members_move(viewer *v, const double from[2], const double to[2], double factor) {
    carom_member_plot *p = plot_of(v);
    for (int axis = 0; axis < p->plot.count; axis++) {
        double *span = p->span[axis];
        const bool is_flat = p->plot.count == 2;
        const double width = span[1] - span[0], held = span[0] + width * (is_flat ? share_under(v, axis, from) : 0.5);
        const double low = held - factor * width * (is_flat ? share_under(v, axis, to) : 0.5),
                     high = low + factor * width;
        const double a = carom_plot_value(p, axis, low), b = carom_plot_value(p, axis, high);
        /* Beyond this, double precision would show. */
        if (plot_is_by_index(p, axis) || !(fabs(b - a) > 1e-11 * fmax(fabs(a), fabs(b))) || fabs(a) + fabs(b) > 1e30)
            continue;
        span[0] = low;
        span[1] = high;
        v->view.plot.limits[axis][0] = fmin(a, b);
        v->view.plot.limits[axis][1] = fmax(a, b);
        if (p->plot.is_map) v->run.map_moved_at = carom_host_seconds();
    }
    v->is_picture_stale = true;
}

void viewer_members_fit(viewer *v) {
    for (int axis = 0; axis < 3; axis++) v->view.plot.limits[axis][0] = v->view.plot.limits[axis][1] = 0;
    if (v->run.is_zoomed) v->run.map_moved_at = carom_host_seconds();
}

void viewer_members_point(viewer *v) {
    const carom_member_plot *p = plot_of(v);
    double values[2];
    if (p->plot.count != 2) return;
    for (int axis = 0; axis < 2; axis++)
        values[axis] = carom_plot_value(
            p, axis, p->span[axis][0] + share_under(v, axis, v->pointer.at) * (p->span[axis][1] - p->span[axis][0]));
    viewer_tell(v, "%s = %.10g, %s = %.10g", p->set->names[p->plot.axes[0]], values[0], p->set->names[p->plot.axes[1]],
                values[1]);
}

/* An axis without limits gets the scene's own range back. */
static carom_status set_range(viewer *v, int axis, carom_error *err) {
    const carom_member_plot *p = plot_of(v);
    const char *name = p->set->names[p->plot.axes[axis]];
    const double *limits = v->view.plot.limits[axis];
    const carom_node *as_read =
        carom_node_get(carom_node_get(carom_node_get(v->run.as_read, "ensemble"), "vary"), name);
    for (int end = 0; end < 2 && !plot_is_by_index(p, axis); end++) {
        const char *key = end ? "to" : "from";
        const carom_node *given = carom_node_get(as_read, key);
        const char *assignment =
            limits[0] == limits[1] && given
                ? carom_arena_print(&v->run.scene->arena, "ensemble.vary.%s.%s=\"%s\"", name, key, given->text)
                : carom_arena_print(&v->run.scene->arena, "ensemble.vary.%s.%s=%.17g", name, key, limits[end]);
        TRY(assignment ? carom_scene_set(v->run.scene, assignment, err) : carom_out_of_memory(err));
    }
    return CAROM_OK;
}

carom_status viewer_members_follow(viewer *v, carom_error *err) {
    viewer_run *run = &v->run;
    if (run->map_moved_at == 0 || v->clock < run->map_moved_at + RESTING_SECONDS || v->pointer.drag != DRAG_NONE)
        return CAROM_OK;
    run->map_moved_at = 0;
    if (!v->renderer || !v->view.plot.is_map) return CAROM_OK;
    run->is_zoomed = false;
    for (int axis = 0; axis < 2; axis++) {
        run->is_zoomed |= v->view.plot.limits[axis][0] != v->view.plot.limits[axis][1];
        TRY(set_range(v, axis, err));
    }
    return v->show->restart(v, err);
}
