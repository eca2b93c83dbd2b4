/* model/view_keys.h: how a scene asks to be drawn. What it leaves open is chosen from the state, in viz/. */
#pragma once

#include "core/box.h"
#include "engine/member_view.h"
#include "formula/bytecode.h"
#include "model/colors.h"
#include "model/yaml/keys.h"

/* The lists of names end with NULL. This one has the colours before the scalars. */
extern const char *const carom_color_names[];

/* No scene can name MAP_PALE, which is for a fluid behind coloured particles. */
typedef enum {
    MAP_VIRIDIS,
    MAP_PLASMA,
    MAP_INFERNO,
    MAP_CIVIDIS,
    MAP_COOLWARM,
    MAP_GRAY,
    MAP_TWILIGHT,
    COLORMAPS,
    MAP_PALE = COLORMAPS
} carom_colormap;
extern const char *const carom_colormap_names[];

typedef enum { WALLS_AUTO, WALLS_SOLID, WALLS_GLASS, WALLS_HIDDEN, WALLS_CUT, WALL_STYLES } carom_wall_style;
extern const char *const carom_wall_style_names[];

enum { PERSPECTIVE, ORTHOGRAPHIC };
extern const char *const carom_projection_names[], *const carom_axis_names[];

/* For a choice or an amount that the scene leaves open. */
enum { UNSAID = -1 };
enum { MAX_STREAMLINES = 4096, MAX_ARROWS = 100000, MAX_ISOVALUES = 8, MAX_BAR_TICKS = 16, VIEW_TEXT = 256 };

typedef struct {
    carom_bytecode code;
    char text[VIEW_TEXT];
} carom_view_formula;

/* A quantity of the particles or the fields, which may be a formula. */
typedef struct {
    int color; /* or UNSAID */
    carom_view_formula formula;
} carom_view_quantity;

typedef struct {
    double center[3];
    double height;             /* of what the picture spans at the centre; 0 to fit the box */
    double azimuth, elevation; /* in degrees */
    int up, projection;
    bool has_center;
} carom_camera;

/* The numbers of a camera that may be formulas of time. */
enum { MOTION_CENTER, MOTION_HEIGHT = 3, MOTION_AZIMUTH, MOTION_ELEVATION, MOTIONS };

/* A part of the picture that may be left out, and has a size. */
typedef struct {
    int is_shown;  /* or UNSAID */
    double amount; /* or UNSAID */
} carom_feature;

/* How an ensemble is drawn. Its axes and its colour are quantities of the members. */
typedef struct {
    bool is_shown, is_map;
    int count, axes[3];
    double limits[3][2]; /* equal, if they are to follow the state */
    int color;           /* UNSAID for the number of members */
} carom_plot;

typedef struct carom_view {
    carom_plot plot;
    int color, colormap; /* or UNSAID */
    carom_view_formula color_formula, hide;
    double range[2]; /* equal, if it is to follow the state */
    double background[3];
    bool is_transparent;
    carom_camera camera;
    carom_view_formula motions[MOTIONS];
    struct {
        int is_shown, axis; /* or UNSAID */
        double position;
        bool has_position;
    } slice;
    struct {
        bool is_on;
        double point[3], normal[3]; /* what lies ahead of the normal is cut away */
    } clip;
    struct {
        int is_shown, count;    /* of the levels; 0 for one in the middle of the range */
        carom_view_quantity of; /* UNSAID for the view's colour */
        double levels[MAX_ISOVALUES], opacity;
    } isosurface;
    struct {
        int count; /* UNSAID for round numbers */
        double values[MAX_BAR_TICKS];
    } ticks;
    carom_feature streamlines, vortices, trails, volume, arrows, force_chains, scale_bar;
    char scale_bar_label[VIEW_TEXT];
    int vector[3];       /* colours, or UNSAID for 0. With none, it runs down the gradient of the view's colour */
    int shows_interface; /* or UNSAID */
    int walls;
    bool labels, bonds, surface, orientations, axes, shadows;
    double pace; /* simulated time in a second: infinite at full speed, or UNSAID */
    /* These are no keys. */
    bool has_particles, has_fields, has_flow, has_second_phase, has_magnetic_field, is_of_points;
    int dimensions, scalars;
    uint64_t optional_colors; /* as in carom_reader */
    bool is_signed[MAX_SCALARS];
    double typical_speed;
} carom_view;

/* `node` may be NULL. So are `scalar_names` without fields; with some, they end with NULL. The view borrows nothing. */
carom_status carom_view_read(carom_reader *reader, carom_node *node, const carom_box *box, bool has_particles,
                             bool has_flow, const char *const *scalar_names, carom_view *view, carom_error *err);
/* The same for an ensemble; and the part of that which is in model/plot_keys.c. Each node may be NULL. */
carom_status carom_plot_read(carom_reader *reader, carom_node *node, const carom_member_set *members, carom_view *view,
                             carom_error *err);
carom_status carom_plot_read_axes(carom_reader *reader, const carom_node *axes, const carom_node *limits,
                                  const carom_node *color, const carom_member_set *members, carom_plot *plot,
                                  carom_error *err);

/* model/view_colors.c */
bool carom_color_applies(const carom_view *view, carom_color color, int dimensions);
const char *carom_color_name(carom_color color, int dimensions, const char *const *scalar_names);
/* The set of all the quantities that a picture reads. */
uint64_t carom_view_colors_used(const carom_view *view);

/* model/view_camera.c: puts the camera where its formulas have it. */
carom_status carom_view_move_camera(carom_view *view, double time, carom_error *err);

/* The name of the view's colour, or its formula. */
static inline const char *view_color_title(const carom_view *view, const char *const *scalar_names) {
    return color_is_formula(view->color) ? view->color_formula.text
                                         : carom_color_name((carom_color)view->color, view->dimensions, scalar_names);
}

static inline bool view_motion_is_on(const carom_view *view, int motion) {
    return view->motions[motion].code.count > 0;
}

static inline bool view_shows_force_chains(const carom_view *view) {
    return view->force_chains.is_shown || view->color == COLOR_CONTACT_FORCE;
}

/* Whether arrows show a vector of the particles, and not of the fields. */
static inline bool view_has_particle_vector(const carom_view *view) {
    return !view->has_fields || color_needs_particles(view->vector[0]);
}

/* A fluid takes whatever colour it can, and leaves the others to the particles. */
static inline bool view_colors_fluid(const carom_view *view) {
    return view->has_fields && view->color != UNSAID && !color_needs_particles(view->color);
}
