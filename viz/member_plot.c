#include "viz/member_plot.h"

#include "analysis/moments.h"
#include "viz/camera.h"
#include "viz/print_view.h"

#include <stdlib.h>

static double coordinate_of(const carom_member_plot *p, int axis, double value) {
    return plot_is_log(p, axis) ? log10(fabs(value)) : value;
}

double carom_plot_value(const carom_member_plot *p, int axis, double coordinate) {
    const carom_varied *varied = plot_varied(p, axis);
    if (plot_is_by_index(p, axis)) return varied->values[(int)fmax(0, fmin(round(coordinate), varied->count - 1))];
    return plot_is_log(p, axis) ? copysign(pow(10, coordinate), varied->values[0]) : coordinate;
}

/* Round ends, which change seldom, about all but the far outliers. */
static carom_status fit_range(carom_member_plot *p, carom_device *dev, const carom_member_view *members, int quantity,
                              double range[2], carom_error *err) {
    enum { DEVIATIONS = 6, STEPS = 12 };
    carom_moments m;
    TRY(carom_moments_find(dev, p->set, members, quantity, 1, &p->scratch, &m, err));
    const double reach = DEVIATIONS * sqrt(m.squares / m.count);
    const bool has_values = m.count > 0 && m.low <= m.high;
    const double low = has_values ? fmax(m.low, m.mean - reach) : 0,
                 high = has_values ? fmin(m.high, m.mean + reach) : 0;
    const double size = fmax(fabs(low), fabs(high)), least = size > 1e-300 ? 1e-9 * size : 1;
    const double margin = high - low > least ? 0 : fmax(least, 0.1 * size);
    const double step = carom_round_step(fmin(DBL_MAX, high - low + 2 * margin), STEPS);
    range[0] = step * floor((low - margin) / step);
    range[1] = step * ceil((high + margin) / step);
    return CAROM_OK;
}

static void find_extent(const carom_member_plot *p, int axis, double extent[2]) {
    const carom_varied *varied = plot_varied(p, axis);
    const int last = varied->count - 1;
    const bool by_index = plot_is_by_index(p, axis);
    const double first = by_index ? 0 : coordinate_of(p, axis, varied->values[0]);
    const double end = by_index ? last : coordinate_of(p, axis, varied->values[last]);
    const double half_cell = first == end ? 0.5 : (end - first) / last / 2;
    extent[0] = first - half_cell;
    extent[1] = end + half_cell;
}

static carom_status find_span(carom_member_plot *p, carom_device *dev, const carom_member_view *members, int axis,
                              carom_error *err) {
    const double *limits = p->plot.limits[axis];
    const carom_varied *varied = plot_varied(p, axis);
    double ends[2] = {coordinate_of(p, axis, limits[0]), coordinate_of(p, axis, limits[1])};
    if (p->plot.is_map) find_extent(p, axis, p->extent[axis]);
    if (limits[0] == limits[1] && varied && (p->plot.is_map || varied->is_range))
        find_extent(p, axis, ends);
    else if (limits[0] == limits[1])
        TRY(fit_range(p, dev, members, p->plot.axes[axis], ends, err));
    p->span[axis][0] = fmin(ends[0], ends[1]);
    p->span[axis][1] = fmax(ends[0], ends[1]);
    return CAROM_OK;
}

static carom_rectangle area_in(const carom_view *view, const int size[2]) {
    const double em = view->labels ? carom_label_size(size) : 0, has_ticks = view->plot.count == 2;
    const double left = round((1 + 3.8 * has_ticks) * em), top = round((1 + 1.2 * has_ticks) * em);
    const double width = fmax(1, size[0] - left - round(1.8 * em));
    const double height = fmax(1, size[1] - top - round((LABEL_ROWS + 0.4 + 2.2 * has_ticks) * em));
    const double side = fmin(width, height);
    if (has_ticks) return (carom_rectangle){.x = left, .y = top, .width = width, .height = height};
    return (carom_rectangle){
        .x = left + floor((width - side) / 2), .y = top + floor((height - side) / 2), .width = side, .height = side};
}

/* A cube's diagonal fits, whichever way it is turned. */
static void orient(const carom_view *view, carom_binning *b) {
    const double azimuth = view->camera.azimuth * CAROM_PI / 180, elevation = view->camera.elevation * CAROM_PI / 180;
    const double turned[2][3] = {{cos(azimuth), sin(azimuth), 0},
                                 {-sin(azimuth) * sin(elevation), cos(azimuth) * sin(elevation), cos(elevation)}};
    for (int axis = 0; axis < 2; axis++) {
        b->offset[axis] = 0.5;
        for (int k = 0; k < 3; k++) {
            b->matrix[axis][k] = view->plot.count == 3 ? turned[axis][k] / sqrt(3) : axis == k;
            b->offset[axis] -= b->matrix[axis][k] / 2;
        }
    }
}

static void lay_out_bins(carom_member_plot *p, const int size[2]) {
    carom_binning *b = &p->binning;
    const double pixels[2] = {p->area.width, p->area.height};
    /* Few members are drawn larger. */
    const double dot = fmax(1, round(fmin(size[1] / 130.0, 0.4 * size[1] / sqrt((double)p->set->count))));
    for (int axis = 0; axis < 2; axis++) {
        b->size[axis] =
            (int)fmax(1, p->plot.is_map ? fmin(pixels[axis], plot_varied(p, axis)->count) : pixels[axis] / dot);
        if (!p->plot.is_map) continue;
        b->counts[axis] = plot_varied(p, axis)->count;
        b->strides[axis] = p->set->copies;
        for (int k = p->plot.axes[axis] + 1; k < p->set->varied; k++) b->strides[axis] *= p->set->axes[k].count;
    }
    b->count = p->plot.is_map ? 0 : p->plot.count == 3 ? 3 : 2;
    for (int k = 0; k < b->count; k++) {
        const carom_varied *varied = plot_varied(p, k);
        b->quantities[k] = p->plot.axes[k];
        b->is_log[k] = plot_is_log(p, k);
        b->low[k] = p->span[k][0];
        b->per_span[k] = 1 / (p->span[k][1] - p->span[k][0]);
        /* Columns that held unequal numbers of a range's values would show as stripes. */
        if (p->plot.count == 2 && varied && varied->is_range && p->plot.limits[k][0] == p->plot.limits[k][1])
            b->size[k] = (int)ceil(varied->count / ceil(varied->count / (double)b->size[k]));
    }
}

carom_status carom_member_plot_take(carom_member_plot *p, carom_state *state, const carom_view *view, const int size[2],
                                    carom_error *err) {
    carom_member_view members;
    TRY(state->view_members(state->member_owner, &members, err));
    p->set = &state->model->members;
    p->plot = view->plot;
    p->area = area_in(view, size);
    p->binning = (carom_binning){.value = view->plot.color, .range = {view->range[0], view->range[1]}};
    for (int axis = 0; axis < p->plot.count; axis++) TRY(find_span(p, state->device, &members, axis, err));
    if (p->plot.color != UNSAID && view->range[0] == view->range[1])
        TRY(fit_range(p, state->device, &members, p->plot.color, p->binning.range, err));
    orient(view, &p->binning);
    lay_out_bins(p, size);
    free(p->bins);
    p->bins = malloc(binning_words(&p->binning) * sizeof *p->bins);
    return p->bins ? carom_bins_fill(state->device, p->binning, &members, &p->scratch, p->bins, err)
                   : carom_out_of_memory(err);
}

void carom_member_plot_destroy(carom_member_plot *p) {
    free(p->bins);
    carom_array_destroy(&p->scratch);
    *p = (carom_member_plot){0};
}

void carom_plot_place(const carom_member_plot *p, const double shares[3], double place[2]) {
    double at[2];
    for (int axis = 0; axis < 2; axis++) {
        at[axis] = p->binning.offset[axis];
        for (int k = 0; k < 3; k++) at[axis] += p->binning.matrix[axis][k] * shares[k];
    }
    place[0] = p->area.x + at[0] * p->area.width;
    place[1] = p->area.y + (1 - at[1]) * p->area.height;
}

void carom_plot_print(FILE *stream, const carom_member_plot *p, const carom_view *view) {
    const char *const *names = p->set->names;
    for (int k = 0; k < p->plot.count; k++)
        fprintf(stream, "%s%s", k ? ", " : "view: {axes: [", names[p->plot.axes[k]]);
    fputs("], limits: {", stream);
    for (int k = 0, printed = 0; k < p->plot.count; k++) {
        const double a = carom_plot_value(p, k, p->span[k][0]), b = carom_plot_value(p, k, p->span[k][1]);
        if (!plot_is_by_index(p, k))
            fprintf(stream, "%s%s: [%.12g, %.12g]", printed++ ? ", " : "", names[p->plot.axes[k]], fmin(a, b),
                    fmax(a, b));
    }
    fputc('}', stream);
    if (p->plot.count == 3)
        fprintf(stream, ", camera: {azimuth: %.6g, elevation: %.6g}", view->camera.azimuth, view->camera.elevation);
    if (p->plot.color != UNSAID)
        fprintf(stream, ", color: %s, range: [%.8g, %.8g]", names[p->plot.color], p->binning.range[0],
                p->binning.range[1]);
    carom_view_print_common(stream, view);
    fputs("}\n", stream);
}
