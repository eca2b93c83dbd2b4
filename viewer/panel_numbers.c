/* The panel's sections of text: the scene's warnings, and what `carom check` says of it. */
#include "viewer/viewer.h"

#include <stdlib.h>
#include <string.h>

/* In the text of `carom check`, a line's subject takes so many columns. */
enum { SUBJECT = 11 };

void viewer_panel_warnings(const viewer *v) {
    const carom_warnings *warnings = &v->run.sim->warnings;
    char title[32];
    snprintf(title, sizeof title, "%d warning%s", warnings->count, warnings->count > 1 ? "s" : "");
    if (warnings->count == 0 || !widgets_section("Warnings", title, INK_WARNING, false, false)) return;
    for (int k = 0; k < warnings->count; k++) widgets_paragraph(warnings->each[k].message, INK_TEXT);
}

/* The engine may look at every particle for this, so it is kept until the stage changes. */
static const char *describe_stage(viewer *v) {
    viewer_panel *panel = &v->panel;
    const carom_state *state = &v->run.sim->state;
    const carom_stage *stage = present_stage(state);
    const bool is_current =
        panel->stage_text && panel->described_stage == state->stage && panel->described_changes == v->run.changes;
    if (is_current || !v->renderer) return is_current ? panel->stage_text : NULL;
    size_t length;
    free(panel->stage_text);
    panel->stage_text = NULL;
    panel->described_stage = state->stage;
    panel->described_changes = v->run.changes;
    FILE *stream = stage->engine->describe_stage ? open_memstream(&panel->stage_text, &length) : NULL;
    if (!stream) return NULL;
    stage->engine->describe_stage(part_of(state->engines, stage->engine), stage, stream);
    fclose(stream);
    return panel->stage_text;
}

static const char *next_line(const char *line) {
    line = strchrnul(line, '\n');
    return line + (*line == '\n');
}

static bool begins_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static void show_line(const char *line) {
    const int length = (int)strcspn(line, "\n");
    char subject[SUBJECT + 1], rest[512];
    if (length <= SUBJECT) return;
    snprintf(subject, sizeof subject, "%.*s", (int)strcspn(line, " "), line);
    snprintf(rest, sizeof rest, "%.*s", length - SUBJECT, line + SUBJECT);
    widgets_text(subject, 5, 0, INK_FAINT);
    widgets_paragraph(rest, INK_TEXT);
}

void viewer_panel_numbers(viewer *v) {
    if (!widgets_section("Numbers", "Numbers of the scene", INK_TEXT, true, false)) return;
    for (const char *line = describe_stage(v); line && *line; line = next_line(line)) show_line(line);
    if (!v->run.plan) return;
    widgets_text("At the start", WIDGETS_ROW, 0, INK_ACCENT);
    for (const char *line = next_line(v->run.plan); *line && !begins_with(line, "stage "); line = next_line(line))
        if (!begins_with(line, "walls ")) show_line(line);
}
