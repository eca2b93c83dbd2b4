/* The panel's controls of the quantities that a view shows, and of formulas of them. */
#include "viewer/view_controls.h"

#include <stdlib.h>
#include <string.h>

void viewer_control_set_color(viewer *v, int color) {
    v->view.color = color;
    v->view.range[0] = v->view.range[1] = 0;
    v->view.ticks.count = UNSAID;
    v->picture.scale.is_set = false;
}

static bool color_members(viewer *v, const viewer_control *c) {
    const carom_member_set *set = &v->run.sim->model.members;
    const int first = v->view.plot.is_map ? 0 : UNSAID, count = set->quantities - first;
    const char **names = (const char **)calloc((size_t)count, sizeof *names);
    if (!names) return false;
    for (int k = 0; k < count; k++) names[k] = first + k == UNSAID ? "number of members" : set->names[first + k];
    int chosen = v->view.plot.color - first;
    const bool is_chosen = viewer_control_list(c->name, names, count, &chosen);
    v->view.plot.color = first + chosen;
    free((void *)names);
    return is_chosen;
}

static bool color_space(viewer *v, const viewer_control *c) {
    const char *names[COLORS];
    int colors[COLORS], count = 0, chosen = 0;
    for (int color = 0; color < COLORS; color++) {
        if (!carom_color_applies(&v->view, (carom_color)color, v->drawables.box.dimensions)) continue;
        if (color == v->view.color) chosen = count;
        names[count] = carom_color_name((carom_color)color, v->view.dimensions, v->drawables.scalar_names);
        colors[count++] = color;
    }
    if (count == 0 || !viewer_control_list(c->name, names, count, &chosen)) return false;
    v->view.color = colors[chosen];
    return true;
}

bool viewer_control_color(viewer *v, const viewer_control *c) {
    if (!(v->view.plot.is_shown ? color_members(v, c) : color_space(v, c))) return false;
    viewer_control_set_color(v, v->view.color);
    return true;
}

bool viewer_control_colormap(viewer *v, const viewer_control *c) {
    int chosen = (int)carom_colormap_of(&v->view, v->drawables.box.dimensions);
    if (!viewer_control_list(c->name, carom_colormap_names, COLORMAPS, &chosen)) return false;
    v->view.colormap = chosen;
    return true;
}

/* Typing an end locks the range. One beyond the other end takes that along. */
bool viewer_control_range(viewer *v, const viewer_control *c) {
    const bool is_locked = v->view.range[0] < v->view.range[1];
    const double *shown = is_locked ? v->view.range : v->picture.scale.range;
    const double width = shown[1] > shown[0] ? shown[1] - shown[0] : 1;
    double low = shown[0], high = shown[1];
    widgets_end_row();
    if (widgets_checkbox(c->name, NAME_EMS, is_locked)) v->panel.key = 'l';
    const bool has_low = viewer_panel_field(v, "low", (WIDGETS_ROW - NAME_EMS) / 2, false, &low);
    const bool has_high = viewer_panel_field(v, "high", (WIDGETS_ROW - NAME_EMS) / 2, false, &high);
    if (!has_low && !has_high) return false;
    v->view.range[0] = low < high || has_low ? low : high - width;
    v->view.range[1] = low < high || has_high ? high : low + width;
    v->picture.scale.is_set = false;
    return true;
}

static carom_node *map_with(carom_arena *arena, const char *key, carom_node *value) {
    carom_node *map = value ? carom_node_create(arena, NODE_MAP, "", value->place) : NULL;
    if (map) value->key = key;
    return map && carom_node_append(arena, map, value) ? map : NULL;
}

/* As a view with that one key, perhaps within another, in the scene that is shown. */
static carom_status read_typed(const viewer *v, carom_arena *arena, const char *within, const char *key,
                               const char *text, carom_view *read, carom_error *err) {
    const carom_view *view = &v->view;
    const carom_scene *scene = viewer_is_replay(v) ? v->replay.scene : v->run.scene;
    carom_node *map =
        map_with(arena, key, carom_node_create(arena, NODE_TEXT, text, (carom_place){.file = "the panel"}));
    if (within) map = map_with(arena, within, map);
    if (!map) return carom_out_of_memory(err);
    carom_reader reader = {.dimensions = view->dimensions,
                           .optional_colors = view->optional_colors,
                           .type_names = v->drawables.type_names};
    TRY(carom_scope_create(arena, scene ? carom_node_get(scene->root, "parameters") : NULL, false, &reader.scope, err));
    return carom_view_read(&reader, map, &v->drawables.box, view->has_particles, view->has_flow,
                           v->drawables.scalar_names, read, err);
}

typedef enum { TYPED_NOTHING, TYPED_BLANK, TYPED_FORMULA } typing;

/* One that cannot be read is refused in the window. */
static typing show_formula(viewer *v, const char *name, const char *within, const char *key, const char *shown,
                           carom_view *read) {
    char text[WIDGETS_LONGEST_INPUT];
    snprintf(text, sizeof text, "%s", v->panel.refused.field == name ? v->panel.refused.text : shown);
    widgets_end_row();
    widgets_label(name, NAME_EMS, within ? 0.7 : 0, within ? INK_FAINT : INK_TEXT);
    if (!widgets_input(name, WIDGETS_ROW - NAME_EMS, text, sizeof text, false)) return TYPED_NOTHING;
    v->panel.refused.field = NULL;
    for (char *end = strchr(text, '\0'); end > text && end[-1] == ' ';) *--end = '\0';
    if (!*text) return TYPED_BLANK;
    carom_arena arena = {0};
    carom_error err;
    const carom_status status = read_typed(v, &arena, within, key, text + strspn(text, " "), read, &err);
    carom_arena_destroy(&arena);
    viewer_mind(v, status, &err);
    if (status == CAROM_OK) {
        *v->trouble.message = '\0';
        return TYPED_FORMULA;
    }
    v->panel.refused.field = name;
    memcpy(v->panel.refused.text, text, sizeof text);
    return TYPED_NOTHING;
}

bool viewer_control_formula(viewer *v, const viewer_control *c) {
    carom_view read;
    const char *shown = color_is_formula(v->view.color) ? v->view.color_formula.text : "";
    if (show_formula(v, c->name, NULL, "color", shown, &read) != TYPED_FORMULA) return false;
    v->view.color_formula = read.color_formula;
    viewer_control_set_color(v, read.color);
    return true;
}

bool viewer_control_hide(viewer *v, const viewer_control *c) {
    carom_view read;
    const typing typed = show_formula(v, c->name, NULL, "hide", v->view.hide.text, &read);
    if (typed != TYPED_NOTHING) v->view.hide = typed == TYPED_FORMULA ? read.hide : (carom_view_formula){0};
    return typed != TYPED_NOTHING;
}

bool viewer_control_level_of(viewer *v) {
    carom_view read;
    carom_view_quantity *of = &v->view.isosurface.of;
    const char *shown = of->color == UNSAID ? ""
                        : color_is_formula(of->color)
                            ? of->formula.text
                            : carom_color_name((carom_color)of->color, 3, v->drawables.scalar_names);
    const typing typed = show_formula(v, "of", "isosurface", "of", shown, &read);
    if (typed == TYPED_NOTHING) return false;
    *of = typed == TYPED_FORMULA ? read.isosurface.of : (carom_view_quantity){.color = UNSAID};
    v->view.isosurface.count = 0;
    return true;
}

bool viewer_control_vector(viewer *v, const viewer_control *c) {
    static const struct {
        const char *name;
        int first;
    } VECTORS[] = {{"velocity", COLOR_VELOCITY_X},
                   {"force", COLOR_FORCE_X},
                   {"spin", COLOR_SPIN_X},
                   {"orientation", COLOR_ORIENTATION_X}};
    const int dimensions = v->view.dimensions;
    const char *names[COUNT_OF(VECTORS)];
    int firsts[COUNT_OF(VECTORS)], count = 0, chosen = 0;
    for (size_t k = 0; k < COUNT_OF(VECTORS); k++) {
        if (!carom_color_applies(&v->view, (carom_color)VECTORS[k].first, dimensions)) continue;
        if (VECTORS[k].first == v->view.vector[0]) chosen = count;
        names[count] = VECTORS[k].name;
        firsts[count++] = VECTORS[k].first;
    }
    if (!v->view.arrows.is_shown || count < 2 || !viewer_control_list(c->name, names, count, &chosen)) return false;
    for (int k = 0; k < 3; k++) v->view.vector[k] = k < dimensions ? firsts[chosen] + k : UNSAID;
    return true;
}
