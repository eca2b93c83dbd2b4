/* The panel's sections of text: the scene's warnings, and what `carom check` says of it. */
#include "viewer/viewer.h"

#include <ctype.h>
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

/* A clause ends at a semicolon, or before a number that bears someone's name. */
static int clause_length(const char *text) {
    int length = 0;
    for (; text[length] && text[length] != '\n'; length++)
        if (strchr(";,:", text[length]) && text[length + 1] == ' ' &&
            (text[length] == ';' ||
             (isupper((unsigned char)text[length + 2]) && islower((unsigned char)text[length + 3]))))
            break;
    return length;
}

static void show_line(const char *line, bool has_subject) {
    const char *end = strchrnul(line, '\n');
    char text[512];
    for (const char *clause = line; end - line > SUBJECT && clause < end;) {
        snprintf(text, sizeof text, "%.*s", clause == line ? (int)strcspn(line, " ") : 0, line);
        if (has_subject) widgets_text(text, 5.5, 0, INK_FAINT);
        if (clause == line) clause += SUBJECT;
        const int length = clause_length(clause);
        snprintf(text, sizeof text, "%.*s%s", length, clause, clause[length] == ':' ? ":" : "");
        widgets_paragraph(text, INK_TEXT);
        clause += length + (clause + length < end ? 2 : 0);
    }
}

void viewer_panel_numbers(viewer *v) {
    if (!widgets_section("Numbers", "Numbers of the scene", INK_TEXT, true, false)) return;
    for (const char *line = describe_stage(v); line && *line; line = next_line(line)) show_line(line, false);
    if (!v->run.plan) return;
    widgets_text("At the start", WIDGETS_ROW, 0, INK_ACCENT);
    for (const char *line = next_line(v->run.plan); *line && !begins_with(line, "stage "); line = next_line(line))
        if (!begins_with(line, "walls ")) show_line(line, true);
}
