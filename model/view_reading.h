/* model/view_reading.h: what the files that read a view share. */
#pragma once

#include "model/sections.h"
#include "model/view_keys.h"

typedef struct {
    int colormap, walls;
    carom_node *axes, *limits, *color, *range, *ticks, *hide, *background, *camera, *slice, *clip, *isosurface, *volume,
        *arrows, *vector, *streamlines, *vortices, *interface, *trails, *force_chains, *scale_bar, *pace;
    bool labels, bonds, surface, orientations, shadows;
} carom_view_keys;

typedef struct {
    carom_reader *reader;
    const carom_box *box;
    const char *const *scalar_names;
    carom_view_keys keys;
    carom_view *view;
} carom_view_reading;

/* Fails if a map has a key for what the scene lacks. */
carom_status carom_view_check_keys(const carom_node *map, const carom_view *view, carom_error *err);
/* Its variables are a set of colours and other inputs. Without a use of any, it is a number. */
carom_status carom_view_read_formula(const carom_view_reading *r, const carom_node *node, uint64_t variables,
                                     carom_view_formula *formula, carom_error *err);
/* A colour's name, or a formula. */
carom_status carom_view_read_quantity(const carom_view_reading *r, const carom_node *node, bool is_of_fields,
                                      int *color, carom_view_formula *formula, carom_error *err);
/* Fails, at a node, if the scene lacks a colour. */
carom_status carom_view_expect_color(const carom_view_reading *r, const carom_node *node, carom_color color,
                                     carom_error *err);

/* Each reads its share of the keys. */
carom_status carom_view_read_colors(const carom_view_reading *r, carom_error *err);
carom_status carom_view_read_camera(const carom_view_reading *r, carom_error *err);
carom_status carom_view_read_features(const carom_view_reading *r, const carom_node *map, carom_error *err);

/* UNSAID unless the node is a switch. */
static inline int view_switch_of(const carom_node *node) {
    bool value;
    return node && carom_read_boolean(node, "", &value, NULL) == CAROM_OK ? value : UNSAID;
}
