/* The panel's plot: the list of what it can show, and a chart between axes. */
#include "viewer/viewer.h"

#include <string.h>

static const double HEIGHT_IN_EMS = 12;
enum { MAX_TICKS = 24, MAX_SEGMENTS = 4000 };

/* On a logarithmic one, the ends and the ticks are logarithms. */
typedef struct {
    int column;
    bool is_log;
    double low, high;
    int count;
    double ticks[MAX_TICKS];
    char labels[MAX_TICKS][24];
} axis;

typedef struct {
    const viewer_table *table;
    axis axes[2];
    widgets_area area; /* between the axes */
    double em;
} chart;

static bool find_point(const chart *c, int row, double point[2]) {
    for (int k = 0; k < 2; k++) {
        const double value = table_row(c->table, row)[c->axes[k].column];
        point[k] = c->axes[k].is_log ? log10(value) : value;
    }
    /* Differences of larger ones could overflow. */
    return fabs(point[0]) < 1e300 && fabs(point[1]) < 1e300;
}

static double place_along(const chart *c, int k, double value) {
    const double share = (value - c->axes[k].low) / (c->axes[k].high - c->axes[k].low);
    return k ? c->area.y + c->area.height * (1 - share) : c->area.x + c->area.width * share;
}

static bool find_place(const chart *c, int row, double place[2]) {
    if (!find_point(c, row, place)) return false;
    for (int k = 0; k < 2; k++) place[k] = place_along(c, k, place[k]);
    return true;
}

/* Returns false if there is nothing to draw. */
static bool fit_axes(chart *c) {
    double low[2] = {HUGE_VAL, HUGE_VAL}, high[2] = {-HUGE_VAL, -HUGE_VAL}, point[2];
    for (int row = 0; row < c->table->count; row++) {
        if (!find_point(c, row, point)) continue;
        for (int k = 0; k < 2; k++) {
            low[k] = fmin(low[k], point[k]);
            high[k] = fmax(high[k], point[k]);
        }
    }
    for (int k = 0; k < 2; k++) {
        /* What is conserved must look level, and not show its rounding. */
        const double least = 1e-3 * (c->axes[k].is_log ? 1 : fabs(high[k]));
        double margin = k ? fmax(0.05 * (high[k] - low[k]), least) : high[k] > low[k] ? 0 : least;
        if (high[k] - low[k] + margin < 1e-290) margin = 1;
        c->axes[k].low = low[k] - (k == 0 && low[k] == 0 ? 0 : margin);
        c->axes[k].high = high[k] + margin;
    }
    return low[0] <= high[0];
}

/* 2e-05 becomes 2e-5, and 1e+06 becomes 1e6. */
static void trim_exponent(char *number) {
    char *exponent = strchr(number, 'e');
    if (!exponent) return;
    char *to = exponent + 1 + (exponent[1] == '-');
    const char *from = to + strspn(to, "+0");
    memmove(to, from, strlen(from) + 1);
}

/* Within a decade or two, a logarithmic axis has the ticks of a linear one. */
static void choose_ticks(axis *a, double room) {
    const bool has_decades = a->is_log && floor(a->high) > ceil(a->low), is_warped = a->is_log && !has_decades;
    const double low = is_warped ? pow(10, a->low) : a->low, high = is_warped ? pow(10, a->high) : a->high;
    const double most = fmax(2, fmin(room, MAX_TICKS / 2.0));
    const double step = fmax(has_decades, carom_round_step(high - low, is_warped ? fmin(most, 4) : most));
    const double digits = floor(log10(fmax(fabs(low), fabs(high)))) - floor(log10(step)) + 1;
    for (a->count = 0; a->count < MAX_TICKS; a->count++) {
        const double at = (ceil(low / step - 1e-9) + a->count) * step + 0.0;
        if (!(at <= high + 1e-9 * step)) break;
        a->ticks[a->count] = is_warped ? log10(at) : at;
        snprintf(a->labels[a->count], sizeof *a->labels, "%.*g", (int)fmax(5, fmin(digits, 15)),
                 has_decades ? pow(10, at) : at);
        trim_exponent(a->labels[a->count]);
    }
}

static double widest_label(const axis *a) {
    double width = 0;
    for (int k = 0; k < a->count; k++) width = fmax(width, widgets_measure(a->labels[k]));
    return width;
}

/* The margin is in whole ems, so that the chart does not tremble with the digits. */
static void place_axes(chart *c, widgets_area whole) {
    c->area.y = whole.y + round(1.6 * c->em);
    c->area.height = whole.height - round(4.4 * c->em);
    choose_ticks(&c->axes[1], c->area.height / (c->area.height > 20 * c->em ? 3 : 1.3) / c->em);
    c->area.x = whole.x + c->em * fmax(3, ceil(widest_label(&c->axes[1]) / c->em + 0.4));
    c->area.width = whole.x + whole.width - c->area.x;
    choose_ticks(&c->axes[0], c->area.width / (2.5 * c->em));
    choose_ticks(&c->axes[0], c->area.width / fmax(2.5 * c->em, widest_label(&c->axes[0]) + c->em));
}

static void draw_axes(const chart *c) {
    const widgets_area area = c->area;
    const double stroke = ceil(c->em / 16);
    widgets_fill(area, INK_PAPER);
    for (int k = 0; k < c->axes[0].count; k++) {
        const char *label = c->axes[0].labels[k];
        const double x = round(place_along(c, 0, c->axes[0].ticks[k]));
        widgets_fill((widgets_area){.x = x, .y = area.y, .width = stroke, .height = area.height}, INK_GRID);
        widgets_write(label, fmin(x, area.x + area.width - widgets_measure(label) / 2 + 0.2 * c->em),
                      area.y + area.height + 0.8 * c->em, 0.5, INK_FAINT);
    }
    for (int k = 0; k < c->axes[1].count; k++) {
        const double y = round(place_along(c, 1, c->axes[1].ticks[k]));
        widgets_fill((widgets_area){.x = area.x, .y = y, .width = area.width, .height = stroke}, INK_GRID);
        widgets_write(c->axes[1].labels[k], area.x - 0.4 * c->em, y, 1, INK_FAINT);
    }
}

static void draw_dot(const chart *c, const double place[2], widgets_ink ink) {
    const double side = 0.4 * c->em;
    widgets_fill((widgets_area){.x = place[0] - side / 2, .y = place[1] - side / 2, .width = side, .height = side},
                 ink);
}

/* Returns the row that is nearest to the pointer across the chart, or else the last. */
static int draw_series(const chart *c, double pointer_x) {
    double from[2], to[2], least = HUGE_VAL;
    int nearest = -1;
    bool is_joined = false;
    for (int row = 0; row < c->table->count; row += 1 + c->table->count / MAX_SEGMENTS) {
        const bool was_joined = is_joined;
        is_joined = find_place(c, row, to);
        if (!is_joined) continue;
        if (was_joined) widgets_line(from, to, c->em / 8, INK_ACCENT);
        if (c->table->count == 1) draw_dot(c, to, INK_ACCENT);
        memcpy(from, to, sizeof from);
        if (fabs(to[0] - pointer_x) > least) continue;
        least = fabs(to[0] - pointer_x);
        nearest = row;
    }
    return nearest;
}

static void draw_names(const chart *c, widgets_area whole, const viewer_series *series, int row, bool is_pointed_at) {
    const double *values = row >= 0 ? table_row(c->table, row) : NULL;
    char x[256], y[256];
    snprintf(x, sizeof x, "%s", series->x_name);
    snprintf(y, sizeof y, "%s", series->y_name);
    if (values && is_pointed_at) snprintf(x, sizeof x, "%s = %.6g", series->x_name, values[c->axes[0].column]);
    if (values && (is_pointed_at || series->output == THERMO))
        snprintf(y, sizeof y, "%s = %.6g", series->y_name, values[series->y]);
    /* A long name gives way to its value. */
    widgets_write(y, whole.x + fmin(0, whole.width - widgets_measure(y)), whole.y + 0.7 * c->em, 0, INK_TEXT);
    widgets_write(x, c->area.x + c->area.width / 2, whole.y + whole.height - 0.7 * c->em, 0.5, INK_TEXT);
}

static void draw_chart(const viewer *v, double ems) {
    const viewer_plot *plot = &v->plot;
    viewer_series series = plot->series[plot->chosen];
    if (series.output == THERMO) series.x_name = plot->titles[plot->clock];
    const bool is_read =
        series.output == THERMO || (series.output == plot->curve_output && series.y < plot->curve.columns);
    double pointer[2], place[2];
    const widgets_area whole = widgets_canvas(ems, pointer);
    chart c = {.table = series.output == THERMO ? &plot->thermo : &plot->curve,
               .axes = {{.column = series.output == THERMO ? plot->clock : 0, .is_log = plot->is_log[0]},
                        {.column = series.y, .is_log = plot->is_log[1]}},
               .em = viewer_letter_size(v)};
    if (!is_read || !fit_axes(&c)) {
        const bool has_rows = is_read && c.table->count > 0;
        widgets_fill(whole, INK_PAPER);
        widgets_write(!has_rows                            ? "no samples yet"
                      : plot->is_log[0] || plot->is_log[1] ? "no positive values"
                                                           : "no finite values",
                      whole.x + whole.width / 2, whole.y + whole.height / 2, 0.5, INK_FAINT);
        return;
    }
    place_axes(&c, whole);
    draw_axes(&c);
    const int row = draw_series(&c, pointer[0]);
    const bool is_pointed_at = !isnan(pointer[0]) && row >= 0 && find_place(&c, row, place);
    if (is_pointed_at) draw_dot(&c, place, INK_TEXT);
    draw_names(&c, whole, &series, row, is_pointed_at);
}

static void follow_curve(viewer *v) {
    carom_error err;
    if (v->renderer)
        viewer_mind(v, viewer_plot_follow(&v->plot, &v->run.sim->outputs, v->is_paused || v->has_ended, &err), &err);
}

void viewer_panel_plot(viewer *v) {
    viewer_plot *plot = &v->plot;
    if (plot->count <= COLUMN_TIME + 1 || !widgets_section("Plot", "Plot", INK_TEXT, true, false)) return;
    int chosen = plot->chosen;
    if (widgets_list("plot", 10.4, plot->titles, plot->count, &chosen))
        viewer_plot_choose(plot, &v->run.sim->outputs, chosen);
    plot->is_log[0] ^= widgets_button("log x", 3.2, plot->is_log[0]);
    plot->is_log[1] ^= widgets_button("log y", 3.2, plot->is_log[1]);
    if (widgets_button("large", 3.2, plot->is_large)) {
        plot->is_large = !plot->is_large;
        v->is_picture_stale = true;
    }
    if (viewer_plot_height(v) > 0) return;
    follow_curve(v);
    draw_chart(v, HEIGHT_IN_EMS);
}

void viewer_panel_large_plot(viewer *v) {
    const double left = viewer_panel_width(v), height = viewer_plot_height(v);
    if (height == 0 || v->plot.count == 0) return;
    follow_curve(v);
    widgets_begin_window("plot", (widgets_area){.x = left, .width = v->size[0] - left, .height = height});
    draw_chart(v, 0);
    widgets_end_window();
}
