/* viewer/widgets.h: Dear ImGui's widgets, for C. They know nothing of Carom, and a process has one set.
 *
 * A pass names every widget anew, from widgets_begin to widgets_end, with OpenGL's context current. Widgets flow
 * from left to right in rows of WIDGETS_ROW ems. Text is UTF-8, and is shown as it is, shortened if it must be. A name
 * tells a widget from the others of its section. Places are in pixels from the window's top left corner. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WIDGETS_ROW = 20, WIDGETS_LONGEST_INPUT = 1024 };

typedef enum { INK_TEXT, INK_FAINT, INK_ACCENT, INK_WARNING, INK_GRID, INK_PAPER } widgets_ink;

typedef struct {
    double x, y, width, height;
} widgets_area;

/* Buttons, keys and modifiers have GLFW's numbers. */
typedef struct {
    enum { EVENT_MOVE, EVENT_LEAVE, EVENT_PRESS, EVENT_RELEASE, EVENT_WHEEL, EVENT_KEY, EVENT_LETTER } kind;
    int code, modifiers;
    double at[2], notches;
} widgets_event;

/* The font is TrueType, and must outlast the widgets. Returns false if this OpenGL cannot draw them. */
bool widgets_create(const void *font, size_t bytes);
void widgets_destroy(void); /* whether or not there are any */

/* The next pass sees it. Only moves may be given several at a time, as Dear ImGui keeps no queue. */
void widgets_give(const widgets_event *event);
/* As of the last pass: the pointer is over a widget or holds one; a text field has the keyboard; a list is open. */
bool widgets_have_mouse(void);
bool widgets_have_keyboard(void);
bool widgets_have_list(void);

/* If there is a stream, it gets a line for each widget and text in sight: kind, x, y, width, height and name. */
void widgets_begin(const int size[2], int em, FILE *places);
void widgets_end(void);
/* The last pass, into the bound framebuffer. */
void widgets_draw(void);

void widgets_begin_window(const char *name, widgets_area area);
/* The rest of the window. */
void widgets_begin_scrolling(void);
void widgets_end_scrolling(void);
void widgets_end_window(void);
/* Ends the section before it. Returns whether this one is open. */
bool widgets_section(const char *name, const char *title, widgets_ink ink, bool starts_open, bool must_open);
void widgets_end_row(void);

/* `align` is the share of the spare room that lies left of the text. A label is as high as a button. */
void widgets_text(const char *text, double ems, double align, widgets_ink ink);
void widgets_label(const char *text, double ems, double align, widgets_ink ink);
/* Wraps in the rest of the row. */
void widgets_paragraph(const char *text, widgets_ink ink);
void widgets_progress(double share);

/* These return whether the user has just clicked or changed them. */
bool widgets_button(const char *name, double ems, bool is_lit);
bool widgets_checkbox(const char *name, double ems, bool is_on);
/* All items are shown at once, in as many columns as that takes. */
bool widgets_list(const char *name, double ems, const char *const *items, int count, int *chosen);
/* The text changes once, when the field is left, unless Esc leaves it. */
bool widgets_input(const char *name, double ems, char *text, size_t capacity, bool takes_keyboard);

typedef struct {
    bool is_held, has_moved, is_released;
} widgets_grip;
/* From 0 to 1. */
widgets_grip widgets_slider(const char *name, double ems, double *share);

/* Room to draw in: a row so high, or else the rest of the window. `pointer` is NaN unless the mouse is over it. */
widgets_area widgets_canvas(double ems, double pointer[2]);
void widgets_fill(widgets_area area, widgets_ink ink);
void widgets_line(const double from[2], const double to[2], double width, widgets_ink ink);
/* `y` is the middle of the line. */
void widgets_write(const char *text, double x, double y, double align, widgets_ink ink);
double widgets_measure(const char *text);

#ifdef __cplusplus
}
#endif
