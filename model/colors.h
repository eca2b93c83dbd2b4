/* model/colors.h: the quantities by which a picture can be coloured, which are also the variables of its formulas. */
#pragma once

#include "core/grid/grid.h"
#include "core/particles/attributes.h"

/* Checkpoints hold these numbers, so a new one follows the scalars. A vector's components follow one another. */
typedef enum {
    COLOR_TYPE,
    COLOR_DIAMETER,
    COLOR_SPEED,
    COLOR_VELOCITY_X,
    COLOR_VELOCITY_Y,
    COLOR_VELOCITY_Z,
    COLOR_PRESSURE,
    COLOR_VORTICITY,
    COLOR_SCALAR, /* the first of the fields' own */
    COMMON_COLORS = COLOR_SCALAR + MAX_SCALARS,
    COLOR_SHEAR_RATE = COMMON_COLORS,
    COLOR_SHEAR_STRESS,
    COLOR_FIELD_FORMULA,
    COLOR_PARTICLE_FORMULA, /* this and the rest are of particles */
    COLOR_MASS,
    COLOR_SPIN,
    COLOR_SPIN_X,
    COLOR_FORCE = COLOR_SPIN_X + 3,
    COLOR_FORCE_X,
    COLOR_ENERGY = COLOR_FORCE_X + 3,
    COLOR_STRESS_XX,
    COLOR_STRESS_XY = COLOR_STRESS_XX + 3,
    COLOR_ORDER = COLOR_STRESS_XY + 3,
    COLOR_ORDER_SECOND, /* w, or in two dimensions the angle */
    COLOR_CLUSTER,
    COLOR_CLUSTER_SIZE,
    COLOR_COORDINATION,
    COLOR_CONTACT_FORCE,
    COLOR_ATTRIBUTE,
    COLOR_ID = COLOR_ATTRIBUTE + ATTRIBUTE_user_id,
    COLOR_MOLECULE = COLOR_ATTRIBUTE + ATTRIBUTE_molecule,
    COLOR_CHARGE = COLOR_ATTRIBUTE + ATTRIBUTE_charge,
    COLOR_ORIENTATION_X = COLOR_ATTRIBUTE + ATTRIBUTE_orientation_x,
    COLORS = COLOR_ATTRIBUTE + ATTRIBUTES
} carom_color;

/* The other variables of a view's formulas. */
enum { VIEW_INPUT_X = COLORS, VIEW_INPUT_TIME = VIEW_INPUT_X + 3, VIEW_INPUTS };

/* A set of colours has a bit for each. */
#define COLORS_FROM(first, end) ((UINT64_C(1) << (end)) - (UINT64_C(1) << (first)))
#define SPIN_COLORS COLORS_FROM(COLOR_SPIN, COLOR_FORCE)
#define LOAD_COLORS COLORS_FROM(COLOR_FORCE, COLOR_ORDER)
#define ORDER_COLORS COLORS_FROM(COLOR_ORDER, COLOR_CLUSTER)
#define LINK_COLORS COLORS_FROM(COLOR_CLUSTER, COLOR_CONTACT_FORCE)
#define VELOCITY_COLORS COLORS_FROM(COLOR_SPEED, COLOR_PRESSURE)
#define PARTICLE_COLORS (COLORS_FROM(COLOR_TYPE, COLOR_SPEED) | COLORS_FROM(COLOR_PARTICLE_FORMULA, COLORS))
#define FIELD_COLORS COLORS_FROM(COLOR_PRESSURE, COLOR_PARTICLE_FORMULA)

CAROM_INLINE uint64_t color_bit(int color) { return color < 0 ? 0 : UINT64_C(1) << color; }
CAROM_INLINE bool color_is_scalar(int color) { return color >= COLOR_SCALAR && color < COMMON_COLORS; }
CAROM_INLINE bool color_is_formula(int color) {
    return color == COLOR_FIELD_FORMULA || color == COLOR_PARTICLE_FORMULA;
}
CAROM_INLINE bool color_needs_particles(int color) { return color_bit(color) & PARTICLE_COLORS; }
/* Its values name things, each of which has a colour of its own. */
CAROM_INLINE bool color_is_categorical(int color) {
    return color == COLOR_TYPE || color == COLOR_MOLECULE || color == COLOR_CLUSTER;
}
