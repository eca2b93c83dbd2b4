/* viewer/viewer.h: the window of `carom view`. One thread takes turns: input, the run, and a picture.
 * Places are in pixels of the window's framebuffer, from its top left corner. */
#pragma once

#include "cli/launch.h"
#include "simulation/simulation.h"
#include "viewer/panel.h"
#include "viewer/plot.h"
#include "viewer/presenter.h"
#include "viewer/replay.h"
#include "viz/image_writer.h"

#include <sys/stat.h>

/* A run, or a replay. */
typedef struct {
    /* Goes on toward a time, until the host's clock reaches the deadline. */
    carom_status (*advance)(viewer *v, double until, double deadline, carom_error *err);
    carom_status (*step)(viewer *v, int steps, carom_error *err);
    carom_status (*restart)(viewer *v, carom_error *err);
    /* Brings `drawables` up to date. */
    carom_status (*lend)(viewer *v, carom_error *err);
} viewer_show;

typedef struct {
    carom_simulation *sim;     /* NULL after a restart has failed */
    carom_scene *scene;        /* as last read, with the parameters that have been changed by hand */
    const carom_node *as_read; /* its root before those changes */
    char folder[PATH_MAX];
    char *plan;     /* what `carom check` would print, or NULL */
    size_t changes; /* counts the starts, and the changes of parameters */
    carom_moment shown;
    cli_progress progress;
    double steps_a_second;
    struct stat read_file, polled_file;
    double polled_at;
    double map_moved_at; /* by the host's clock, if an ensemble's map is yet to be computed again; else 0 */
    bool is_zoomed;
    int quantities; /* of the ensemble that the view is for */
} viewer_run;

typedef struct {
    enum { DRAG_NONE, DRAG_UNDECIDED, DRAG_ORBIT, DRAG_PAN, DRAG_STIR, DRAG_PANEL } drag;
    double at[2], pressed_at[2];
    double stirred_at[2], stirred_when;
} viewer_pointer;

enum { VALUE_LINES = 7 + MAX_SCALARS, VALUE_LINE = 128 };

typedef struct {
    enum { CHOSEN_NOTHING, CHOSEN_PARTICLE, CHOSEN_CELL } kind;
    uint32_t id;
    carom_cell cell;
    dvec position;
    double radius;
    char lines[VALUE_LINES][VALUE_LINE];
    carom_survey survey;
} viewer_choice;

enum { WINDOW_WIDTH = 1280, WINDOW_HEIGHT = 800 };

struct viewer {
    const cli_options *options;
    GLFWwindow *window;
    viewer_presenter presenter;
    char title[256];
    int size[2];
    double magnification, pixels_a_point; /* of the screen; the mouse counts in points */
    carom_programs programs;
    carom_canvas *canvas;

    const viewer_show *show;
    viewer_run run;
    viewer_replay replay;
    carom_renderer *renderer; /* NULL while there is no state to draw */
    carom_drawables drawables;
    carom_view view;
    carom_picture picture;
    bool is_paused, has_ended, hides_panel, is_iconified;
    bool is_picture_stale, is_window_stale;

    double time, due; /* simulated: where the show is, and where its pace would have it */
    double clock, drawing_seconds;
    struct {
        double since, time, work, frames; /* at the start of this second */
        double pace, work_rate, frame_rate;
    } rates;
    double frames;

    viewer_pointer pointer;
    viewer_choice choice;
    viewer_plot plot;
    viewer_panel panel;
    int parameter;               /* the one that keys change */
    carom_error notice, trouble; /* one fades, and the other stays */
    double notice_until;
    carom_encoder screenshots;
};

/* window.c. Close it after a failure too. */
carom_status viewer_find_display(carom_error *err);
carom_status viewer_open(viewer *v, int width, int height, carom_error *err);
/* One turn of the loop. */
void viewer_turn(viewer *v);
carom_status viewer_draw_picture(viewer *v, carom_error *err);
void viewer_close(viewer *v);
void viewer_tell(viewer *v, const char *format, ...) CAROM_PRINTF(2, 3);
/* Shows a failure, if there was one. */
void viewer_mind(viewer *v, carom_status status, const carom_error *err);
const char *viewer_state(const viewer *v);

/* run.c */
/* Advances a simulation toward a time, for about as long as the deadline allows. */
carom_status viewer_run_until(carom_simulation *sim, double until, double deadline, double *steps_a_second,
                              carom_error *err);
/* Shows a simulation that has an image writer, and has not begun. */
carom_status viewer_run_adopt(viewer *v, carom_simulation *sim, bool keeps_view, carom_error *err);
carom_status viewer_run_begin(viewer *v, carom_error *err);
/* In place of the present run, which goes on if the scene is refused. */
carom_status viewer_run_start(viewer *v, const carom_scene *scene, bool keeps_view, carom_error *err);
carom_status viewer_run_watch_file(viewer *v, carom_error *err);
/* Stops the run if it is going, and returns the exit status. */
int viewer_run_end(viewer *v, carom_error *err);

/* parameters.c */
const carom_node *viewer_parameters(const viewer *v); /* may be NULL */
bool viewer_parameter_is_count(const viewer *v, int parameter, double value);
/* Changes the run if it can, or else starts it again; and says so. */
carom_status viewer_parameter_set(viewer *v, int parameter, double value, carom_error *err);
/* The first of those, in silence. The summary lists a change that goes on from the last as one with it. */
carom_status viewer_parameter_change(viewer *v, int parameter, double value, bool goes_on, carom_error *err);
void viewer_parameter_tell(viewer *v, int parameter);

/* replay.c */
extern const viewer_show viewer_replay_show;

/* keys.c, mouse.c and picking.c */
/* What a key or a control may need. */
enum {
    HAS_STATE = 1 << 0,
    HAS_PICTURE = 1 << 1,
    HAS_RUN = 1 << 2,
    HAS_REPLAY = 1 << 3,
    HAS_PARAMETERS = 1 << 4,
    HAS_SPACE = 1 << 5,
    HAS_DEPTH = 1 << 6,
    HAS_FIELDS = 1 << 7,
    HAS_FLOW = 1 << 8,
    HAS_PHASES = 1 << 9,
    HAS_LINES = 1 << 10, /* of fields, or of a magnetic field */
    HAS_PARTICLES = 1 << 11,
    HAS_BONDS = 1 << 12,
    HAS_WALLS = 1 << 13, /* besides the faces of the box */
    HAS_SCALE = 1 << 14, /* of colours */
    HAS_CONTACTS = 1 << 15,
    HAS_ORIENTATIONS = 1 << 16
};
bool viewer_has(const viewer *v, unsigned needs);

typedef struct {
    const char *label, *help; /* NULL where an earlier row tells of the key */
    int code;                 /* a letter, or the negative of GLFW's number for a key that has none */
    carom_status (*act)(viewer *v, int argument, carom_error *err);
    int argument;
    unsigned needs;
} viewer_key;
extern const viewer_key viewer_keys[]; /* ends with one that has no action */
carom_status viewer_press(viewer *v, int code, carom_error *err);
void viewer_listen_to_keys(viewer *v);
void viewer_listen_to_mouse(viewer *v);
carom_status viewer_stir(viewer *v, carom_error *err);
/* The pixel counts as a projection's do. */
carom_status viewer_choose(viewer *v, const double pixel[2], carom_error *err);
carom_status viewer_follow_choice(viewer *v, carom_error *err);

/* member_plot.c, for an ensemble. The first brings what was at one place to another, and scales the axes about it. */
void viewer_members_move(viewer *v, const double from[2], const double to[2], double factor);
void viewer_members_fit(viewer *v);
/* Tells the values under the pointer. */
void viewer_members_point(viewer *v);
/* Computes a map again, if it has been moved. */
carom_status viewer_members_follow(viewer *v, carom_error *err);

/* overlay.c */
void viewer_draw_overlay(const viewer *v);

static inline int viewer_letter_size(const viewer *v) { return (int)lround(13 * v->magnification); }

/* A row, and a margin of an em on each side. */
static inline int viewer_panel_width(const viewer *v) {
    const int width = (WIDGETS_ROW + 2) * viewer_letter_size(v);
    return v->hides_panel || v->size[0] < 2 * width ? 0 : width;
}

/* Of the large plot, which lies above the picture. */
static inline int viewer_plot_height(const viewer *v) {
    const int height = 9 * v->size[1] / 20;
    return v->plot.is_large && v->run.sim && viewer_panel_width(v) > 0 && height > 8 * viewer_letter_size(v) ? height
                                                                                                             : 0;
}

/* The threshold of vortices that the last picture has chosen, or 0. */
static inline double viewer_swirl(const viewer *v) {
    return (view_colors_fluid(&v->view) ? v->picture.scale : v->picture.other_scale).swirl;
}

static inline bool viewer_is_replay(const viewer *v) { return v->show == &viewer_replay_show; }

/* The mouse paints the fields of a grid, where it stirs anything else. */
static inline bool viewer_paints(const viewer *v) {
    return v->run.sim && v->view.has_fields && !v->view.has_flow && v->run.sim->state.running->engine->stir;
}
