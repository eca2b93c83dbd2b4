/* When the panel is laid out. Dear ImGui sees only the present state of the mouse and the keys, and a frame may take
 * longer than a click. So each event gets passes of its own, which draw nothing, before the next is taken. */
#include "embedded_font.h"
#include "viewer/viewer.h"

#include <stdlib.h>

carom_status viewer_panel_require(carom_error *err) {
    (void)err;
    return CAROM_OK;
}

carom_status viewer_panel_open(viewer *v, carom_error *err) {
    (void)v;
    if (widgets_create(FONT, sizeof FONT - 1)) return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED,
                      "the window's panel cannot load libGL.so.1; install it, as Debian's libgl1");
}

void viewer_panel_close(viewer *v) {
    widgets_destroy();
    free(v->panel.middles.items);
    free(v->panel.stage_text);
}

static void lay_out(viewer *v, FILE *places) {
    widgets_begin(v->size, viewer_letter_size(v), places);
    if (viewer_panel_width(v) > 0) viewer_panel_lay_out(v);
    widgets_end();
    v->panel.wants_typing = v->panel.has_pointer_moved = false;
}

static void obey(viewer *v) {
    carom_error err;
    const int key = v->panel.key;
    v->panel.key = 0;
    viewer_mind(v, viewer_panel_apply_edit(v, &err), &err);
    if (key) viewer_mind(v, viewer_press(v, key, &err), &err);
}

static bool print_places(FILE *stream, const void *content) {
    lay_out(*(viewer *const *)content, stream);
    return !ferror(stream);
}

/* A list that opens, a field that takes the keyboard and a scroll each show a pass or two later. CAROM_PANEL_PLACES
 * names a file in which tests find the widgets. */
static void settle(viewer *v) {
    enum { PASSES = 3 };
    const char *places = getenv("CAROM_PANEL_PLACES");
    for (int k = 0; k < PASSES; k++) {
        lay_out(v, NULL);
        obey(v);
    }
    if (places) carom_file_replace(places, print_places, &v, NULL);
}

bool viewer_panel_take(viewer *v, widgets_event event) {
    if (event.kind == EVENT_MOVE || event.kind == EVENT_LEAVE) {
        widgets_give(&event);
        v->panel.has_pointer_moved = true;
        return widgets_have_mouse();
    }
    settle(v);
    const bool is_of_keyboard = event.kind == EVENT_KEY || event.kind == EVENT_LETTER;
    const bool closes_list = event.kind == EVENT_KEY && event.code == GLFW_KEY_ESCAPE && widgets_have_list();
    const bool is_taken = is_of_keyboard ? widgets_have_keyboard() || closes_list : widgets_have_mouse();
    if (is_of_keyboard && !is_taken) return false;
    widgets_give(&event);
    settle(v);
    v->is_window_stale = true;
    return is_taken;
}

void viewer_panel_follow(viewer *v) {
    if (v->panel.has_pointer_moved) {
        v->is_window_stale |= widgets_have_mouse();
        lay_out(v, NULL);
        v->is_window_stale |= widgets_have_mouse();
    }
    /* The field takes the keyboard some passes later. */
    if (v->panel.wants_typing) settle(v);
    obey(v);
}

void viewer_panel_draw(viewer *v) {
    lay_out(v, NULL);
    widgets_draw();
}
