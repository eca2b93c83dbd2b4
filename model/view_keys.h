/* model/view_keys.h: how a scene asks to be drawn. What it leaves open is chosen from the state, in viz/. */
#pragma once

#include "core/box.h"
#include "engine/member_view.h"
#include "model/colors.h"
#include "model/yaml/keys.h"

/* The lists of names end with NULL. This one has no scalars. */
extern const char *const carom_color_names[];

/* No scene can name MAP_PALE, which is for a fluid behind coloured particles. */
typedef enum {
    MAP_VIRIDIS,
    MAP_PLASMA,
    MAP_INFERNO,
    MAP_CIVIDIS,
    MAP_COOLWARM,
    MAP_GRAY,
    COLORMAPS,
    MAP_PALE = COLORMAPS
} carom_colormap;
extern const char *const carom_colormap_names[];

typedef enum { WALLS_AUTO, WALLS_SOLID, WALLS_GLASS, WALLS_HIDDEN, WALL_STYLES } carom_wall_style;
extern const char *const carom_wall_style_names[];

enum { PERSPECTIVE, ORTHOGRAPHIC };
extern const char *const carom_projection_names[], *const carom_axis_names[];

/* For a choice or an amount that the scene leaves open. */
enum { UNSAID = -1 };
enum { MAX_STREAMLINES = 4096 };

typedef struct {
    double center[3];
    double height;             /* of what the picture spans at the centre; 0 to fit the box */
    double azimuth, elevation; /* in degrees */
    int up, projection;
    bool has_center;
} carom_camera;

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
    double range[2];     /* equal, if it is to follow the state */
    double background[3];
    carom_camera camera;
    struct {
        int is_shown, axis; /* or UNSAID */
        double position;
        bool has_position;
    } slice;
    struct {
        bool is_on;
        double point[3], normal[3]; /* what lies ahead of the normal is cut away */
    } clip;
    carom_feature streamlines, vortices, trails;
    int shows_interface; /* or UNSAID */
    int walls;
    bool labels, bonds;
    double pace; /* simulated time in a second: infinite at full speed, or UNSAID */
    /* These are no keys. */
    bool has_particles, has_fields, has_flow, has_second_phase, has_magnetic_field, is_of_points;
    int scalars;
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
bool carom_color_applies(const carom_view *view, carom_color color, int dimensions);

static inline const char *color_name(carom_color color, const char *const *scalar_names) {
    return !color_is_scalar(color) ? carom_color_names[color] : scalar_names[color - COLOR_SCALAR];
}

/* A fluid takes whatever colour it can, and leaves the others to the particles. */
static inline bool view_colors_fluid(const carom_view *view) {
    return view->has_fields && view->color != UNSAID && !color_needs_particles(view->color);
}
