/* What takes the panel's place, in a build without Dear ImGui. No window opens, so little of it can be reached. */
#include "viewer/panel.h"

#include <stdlib.h>

carom_status viewer_panel_require(carom_error *err) {
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "there is no window: this Carom was built without Dear ImGui or a C++ compiler; install what "
        "docs/building.md lists, and build it again, or use `carom run` with an `image` or `video` output");
}

void viewer_panel_close(viewer *v) { (void)v; }

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
carom_status viewer_panel_open(viewer *v, carom_error *err) { abort(); }
bool viewer_panel_take(viewer *v, widgets_event event) { abort(); }
void viewer_panel_follow(viewer *v) { abort(); }
void viewer_panel_draw(viewer *v) { abort(); }
/* NOLINTEND(misc-unused-parameters) */
