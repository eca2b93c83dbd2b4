#include "viz/colormap.h"

#include <stdlib.h>

enum { STOPS = 17 };

/* Even samples of the published maps: viridis, plasma and inferno (van der Walt, Smith and Firing), cividis (Nuñez,
 * Anderton and Renslow), Moreland's cool to warm, and twilight (Bechtold). */
/* clang-format off */
static const uint32_t MAPS[COLORMAPS][STOPS] = {
    {0x440154, 0x48186a, 0x472d7b, 0x424086, 0x3b528b, 0x33638d, 0x2c728e, 0x26828e, 0x21918c,
     0x1fa088, 0x28ae80, 0x3fbc73, 0x5ec962, 0x84d44b, 0xaddc30, 0xd8e219, 0xfde725},
    {0x0d0887, 0x310597, 0x4c02a1, 0x6600a7, 0x7e03a8, 0x9511a1, 0xaa2395, 0xbc3587, 0xcc4778,
     0xda5a6a, 0xe66c5c, 0xf0804e, 0xf89540, 0xfdac33, 0xfdc527, 0xf8df25, 0xf0f921},
    {0x000004, 0x0b0724, 0x210c4a, 0x3d0965, 0x57106e, 0x71196e, 0x8a226a, 0xa32c61, 0xbc3754,
     0xd24644, 0xe45a31, 0xf1731d, 0xf98e09, 0xfcac11, 0xf9cb35, 0xf2ea69, 0xfcffa4},
    {0x00224e, 0x002e6a, 0x1a386f, 0x32436d, 0x434e6c, 0x535a6d, 0x61656f, 0x6f7073, 0x7d7c78,
     0x8c8878, 0x9b9476, 0xaba072, 0xbcae6c, 0xcdbb63, 0xdec958, 0xf0d846, 0xfee838},
    {0x3b4cc0, 0x4e68d8, 0x6282ea, 0x779af7, 0x8db0fe, 0xa3c2fe, 0xb9d0f9, 0xccd9ed, 0xdddcdc,
     0xecd3c5, 0xf5c4ac, 0xf7b093, 0xf4987a, 0xeb7d62, 0xdd5f4b, 0xca3b37, 0xb40426},
    [MAP_TWILIGHT] =
    {0xe2d9e2, 0xc4ced4, 0x95b5c7, 0x7297c1, 0x6276ba, 0x5e51ad, 0x592a8f, 0x45135c, 0x2f1436,
     0x4a1342, 0x741e4f, 0x983550, 0xb25652, 0xc27c63, 0xcca389, 0xd8c7be, 0xe2d9e2}};
/* clang-format on */

static carom_rgba blend(uint32_t from, uint32_t to, double share) {
    float parts[3];
    for (int k = 0; k < 3; k++)
        parts[k] = (float)(((from >> (16 - 8 * k) & 255) * (1 - share) + (to >> (16 - 8 * k) & 255) * share) / 255);
    return (carom_rgba){parts[0], parts[1], parts[2], 1};
}

carom_rgba carom_colormap_at(carom_colormap map, double fraction) {
    if (map == MAP_GRAY) return blend(0, 0xffffff, fraction);
    if (map == MAP_PALE) return blend(0xf2f2f0, 0xb4b8be, fraction);
    const int stop = (int)fmin(fraction * (STOPS - 1), STOPS - 2);
    return blend(MAPS[map][stop], MAPS[map][stop + 1], fraction * (STOPS - 1) - stop);
}

/* The first few differ in lightness too, for those who confuse red and green. Later types take tints of them. */
static carom_rgba type_color(int type) {
    static const uint32_t HUES[] = {0x3584d4, 0xf5a623, 0x2aa876, 0xd9483b, 0x9467c9, 0x62cfe8, 0xf08cc0, 0x8f6b4a};
    const int round = type / (int)COUNT_OF(HUES);
    return blend(HUES[type % (int)COUNT_OF(HUES)], round % 2 ? 0xffffff : 0, round ? 0.25 + 0.3 / round : 0);
}

carom_rgba carom_type_color_in(const carom_view *view, int dimensions, int type) {
    enum { HUES = 5 };
    static const uint32_t ON_GREENS[HUES] = {0xffffff, 0xff5a2e, 0xff8fd8, 0x14161c, 0xb0132b};
    static const uint32_t ON_REDS[HUES] = {0xffffff, 0x2fd6ee, 0x4fd84a, 0x2f7dff, 0x8b9099};
    static const uint32_t ON_COOLWARM[HUES] = {0x1c1f26, 0x12a150, 0xffc81e, 0xa936c9, 0xffffff};
    const carom_colormap map = carom_colormap_of(view, dimensions);
    if (!view_colors_fluid(view) || map == MAP_GRAY) return type_color(type);
    const uint32_t *hues = map == MAP_COOLWARM                       ? ON_COOLWARM
                           : map == MAP_PLASMA || map == MAP_INFERNO ? ON_REDS
                                                                     : ON_GREENS;
    /* In three dimensions particles also lie against the background, which may be white or black. */
    const uint32_t hue = hues[(type + (dimensions == 3)) % HUES];
    const int round = type / HUES;
    return blend(hue, 0x808080, round ? 0.25 + 0.3 / round : 0);
}

carom_rgba carom_palette_color(const carom_coloring *coloring, const carom_view *view, int entry) {
    if (!color_is_categorical((int)coloring->color))
        return carom_colormap_at(coloring->map, entry / (PALETTE_SIZE - 1.0));
    const bool is_gray = coloring->is_gray || (entry == NO_CATEGORY && coloring->color != COLOR_TYPE);
    return is_gray ? blend(0xb4b8be, 0, 0) : carom_type_color_in(view, view->dimensions, entry);
}

carom_rgba carom_background_of(const carom_view *view, double opacity) {
    return (carom_rgba){(float)view->background[0], (float)view->background[1], (float)view->background[2],
                        (float)opacity};
}

carom_rgba carom_ink_on(const double background[3], double opacity) {
    const bool is_light = 0.3 * background[0] + 0.6 * background[1] + 0.1 * background[2] > 0.5;
    carom_rgba ink = blend(0xe8eaee, 0x20242c, is_light);
    ink.a = (float)opacity;
    return ink;
}

static bool has_sign(carom_color color, int dimensions) {
    const uint64_t those = COLORS_FROM(COLOR_VELOCITY_X, COLOR_VORTICITY) | COLORS_FROM(COLOR_SPIN_X, COLOR_FORCE) |
                           COLORS_FROM(COLOR_FORCE_X, COLOR_ENERGY) | COLORS_FROM(COLOR_STRESS_XY, COLOR_ORDER) |
                           color_bit(COLOR_ORDER_SECOND) | color_bit(COLOR_CHARGE) |
                           COLORS_FROM(COLOR_ORIENTATION_X, COLOR_ORIENTATION_X + 3);
    return color_bit((int)color) & those || (color == COLOR_VORTICITY && dimensions == 2);
}

/* Whether its values are best seen from their least, and not from 0. */
static bool has_no_zero(carom_color color) {
    return color_is_formula((int)color) || color == COLOR_MASS || color == COLOR_ORDER || color == COLOR_COORDINATION ||
           color == COLOR_ID || color_bit((int)color) & COLORS_FROM(COLOR_ENERGY, COLOR_STRESS_XY);
}

static bool is_angle(const carom_view *view) { return view->color == COLOR_ORDER_SECOND && view->dimensions == 2; }

carom_colormap carom_colormap_of(const carom_view *view, int dimensions) {
    if (view->colormap != UNSAID) return (carom_colormap)view->colormap;
    if (view->plot.is_shown) return view->plot.is_map ? MAP_VIRIDIS : MAP_PLASMA;
    if (is_angle(view)) return MAP_TWILIGHT;
    if (color_is_scalar(view->color) && view->is_signed[view->color - COLOR_SCALAR]) return MAP_COOLWARM;
    return has_sign((carom_color)view->color, dimensions) ? MAP_COOLWARM
           : view_colors_fluid(view)                      ? MAP_VIRIDIS
                                                          : MAP_PLASMA;
}

static carom_coloring coloring_asked(const carom_view *view, int dimensions) {
    const bool is_whole_turn = is_angle(view) && view->range[0] == view->range[1];
    return (carom_coloring){
        .color = (carom_color)view->color,
        .map = carom_colormap_of(view, dimensions),
        .range = {is_whole_turn ? -CAROM_PI : view->range[0], is_whole_turn ? CAROM_PI : view->range[1]},
        .is_of_fluid = view_colors_fluid(view),
        .is_of_flow = view->has_flow};
}

carom_coloring carom_coloring_of_particles(const carom_view *view, int dimensions) {
    if (view->color == COLOR_CONTACT_FORCE) return (carom_coloring){.color = COLOR_TYPE, .is_gray = true};
    return view_colors_fluid(view) ? (carom_coloring){.color = COLOR_TYPE} : coloring_asked(view, dimensions);
}

carom_coloring carom_coloring_of_contacts(const carom_view *view) {
    return view->color == COLOR_CONTACT_FORCE ? coloring_asked(view, view->dimensions)
                                              : (carom_coloring){.color = COLOR_CONTACT_FORCE};
}

carom_coloring carom_coloring_of_fluid(const carom_view *view, int dimensions, const double (*scalar_spans)[2]) {
    if (!view_colors_fluid(view))
        return (carom_coloring){.color = COLOR_SPEED, .map = MAP_PALE, .is_of_fluid = true, .is_of_flow = true};
    carom_coloring coloring = coloring_asked(view, dimensions);
    if (!color_is_scalar(view->color) || view->range[0] < view->range[1] || !scalar_spans) return coloring;
    /* A span is found at the centres of cells, and with any small disturbance of the start, so it is rounded. */
    const double *span = scalar_spans[view->color - COLOR_SCALAR];
    const double step = span[0] < span[1] ? pow(10, floor(log10((span[1] - span[0]) / 8))) : 0;
    for (int k = 0; k < 2; k++) coloring.range[k] = step > 0 ? step * round(span[k] / step) + 0.0 : 0;
    return coloring;
}

/* The nearest of 1, 1.5, 2, 2.5, 3, 4, 5, 6 and 8, times a power of ten, that is no smaller. */
static double round_up(double value) {
    static const double STEPS[] = {1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10};
    if (!(value > 0)) return 0;
    const double decade = pow(10, floor(log10(value)));
    size_t k = 0;
    while (k + 1 < COUNT_OF(STEPS) && STEPS[k] * decade < value * (1 - 1e-6)) k++;
    return STEPS[k] * decade;
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* A bound that changed with every picture would make the colours flicker. */
static double steadied(double bound, double wanted) {
    return wanted > 1.15 * bound || wanted < 0.4 * bound ? round_up(wanted) : bound;
}

static void follow_range(carom_scale *scale, const carom_coloring *coloring, int dimensions, const float *sorted,
                         int count) {
    /* Vorticity peaks at walls, and thermal speeds have a tail, far above what is worth seeing. */
    const int outliers = count / (scale->color == COLOR_VORTICITY || !coloring->is_of_fluid ? 40 : 400);
    const double low = sorted[outliers], high = sorted[count - 1 - outliers];
    double top = fmax(-low, high);
    if (top == 0) top = fmax(-(double)sorted[0], (double)sorted[count - 1]);
    double *range = scale->range;
    range[1] = steadied(range[1], top);
    range[0] = has_sign(scale->color, dimensions) ? -range[1] : 0;
    /* A pressure is often all on one side of the fluid at rest, and only a map that diverges needs 0 in its middle. */
    if ((scale->color == COLOR_PRESSURE || coloring->map != MAP_COOLWARM) && low > -0.01 * top && top > 0) range[0] = 0;
    if (color_is_scalar((int)scale->color) && low < 0) range[0] = -range[1];
    if (scale->color == COLOR_DIAMETER && sorted[0] < sorted[count - 1]) {
        range[0] = sorted[0];
        range[1] = sorted[count - 1];
    }
}

/* A field without a flow has no natural zero, and what it has of interest may lie in few cells. */
static void follow_span(double range[2], bool is_signed, double low, double high) {
    if (is_signed) {
        range[1] = steadied(range[1], fmax(-low, high));
        range[0] = -range[1];
        return;
    }
    const double span = high - low, slack = 0.1 * span;
    if (low >= range[0] - slack && high <= range[1] + slack && span > 0.4 * (range[1] - range[0])) return;
    const double step = span > 0 ? round_up(span / 8) : 1;
    range[0] = step * floor(low / step + 0.05) + 0.0;
    range[1] = fmax(step * ceil(high / step - 0.05), range[0] + step);
}

void carom_scale_follow(carom_scale *scale, const carom_coloring *coloring, int dimensions,
                        const carom_texel samples[SAMPLES]) {
    if (!scale->is_set || scale->color != coloring->color)
        *scale = (carom_scale){.is_set = true, .color = coloring->color};
    float values[SAMPLES];
    int count = 0;
    double sum = 0, weights = 0, squares = 0;
    for (int k = 0; k < SAMPLES; k++) {
        if (!(fabsf(samples[k].value) < NO_VALUE)) continue;
        values[count++] = samples[k].value;
        sum += (double)samples[k].value;
        weights += (double)samples[k].weight;
        squares += (double)samples[k].weight * (double)samples[k].weight;
    }
    if (count > 0) {
        qsort(values, (size_t)count, sizeof *values, by_value);
        scale->mean = sum / count;
        scale->large = values[count - 1 - count / 20];
        scale->diameter = weights / count;
        scale->swirl = 1.8 * sqrt(squares / count);
    }
    if (color_is_categorical((int)coloring->color)) {
        scale->range[0] = 0;
        scale->range[1] = PALETTE_SIZE - 1;
    } else if (coloring->range[0] < coloring->range[1]) {
        scale->range[0] = coloring->range[0];
        scale->range[1] = coloring->range[1];
    } else if (count > 0) {
        const int outliers = coloring->is_of_fluid ? 0 : count / 100;
        if (has_no_zero(coloring->color) || (coloring->is_of_fluid && !coloring->is_of_flow))
            follow_span(scale->range, coloring->map == MAP_COOLWARM, values[outliers], values[count - 1 - outliers]);
        else
            follow_range(scale, coloring, dimensions, values, count);
    }
}
