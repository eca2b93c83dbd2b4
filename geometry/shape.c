#include "geometry/shape.h"

#include "core/vector.h"
#include "geometry/prism.h"
#include "geometry/shapes/type.h"

#include <stdio.h>

int64_t carom_shape_copies(const carom_shape *shape) {
    int64_t copies = 1;
    for (int k = 0; k < shape->repeats; k++) copies *= shape->repeat_count[k];
    return copies;
}

dvec carom_shape_shift_of_copy(const carom_shape *shape, int64_t copy) {
    dvec shift = {0};
    for (int k = 0; k < shape->repeats; copy /= shape->repeat_count[k++])
        shift = dvec_add_scaled(shift, dvec_from(shape->repeat_step[k]), (double)(copy % shape->repeat_count[k]));
    return shift;
}

bool carom_shape_is_half_space(const carom_shape *shape) { return shape->type && shape->type->is_half_space; }

double carom_shape_count_primitives(const carom_shape *shape) {
    double each = shape->type != NULL;
    for (int k = 0; k < shape->part_count; k++) each += carom_shape_count_primitives(&shape->parts[k]);
    return each * (double)carom_shape_copies(shape);
}

double carom_shape_count_triangles(const carom_shape *shape) {
    double each = shape->mesh ? shape->mesh->count : shape->prism ? shape->prism->mesh.count : 0;
    for (int k = 0; k < shape->part_count; k++) each += carom_shape_count_triangles(&shape->parts[k]);
    return each * (double)carom_shape_copies(shape);
}

bool carom_shape_has_image(const carom_shape *shape) {
    bool has_image = shape->image;
    for (int k = 0; k < shape->part_count; k++) has_image |= carom_shape_has_image(&shape->parts[k]);
    for (int k = 0; k < shape->cut_count; k++) has_image |= carom_shape_has_image(&shape->cuts[k]);
    return has_image;
}

bool carom_shape_is_clipped(const carom_shape *shape, bool is_part) {
    return shape->cut_count > 0 ||
           (shape->is_hollow && (is_part || shape->part_count > 0 || carom_shape_copies(shape) > 1));
}

static bool any_contains(const carom_shape *shapes, int count, const carom_box *box, const double point[3]) {
    for (int k = 0; k < count; k++)
        if (carom_shape_contains(&shapes[k], box, point)) return true;
    return false;
}

/* For the first copy, and before `hollow`. The point is carried into the shape's frame, as only the image nearest
 * to it counts. */
static bool first_contains(const carom_shape *shape, const carom_box *box, const double point[3]) {
    double offset[3], turned[3] = {point[0], point[1], point[2]};
    vector_difference(point, shape->center, offset);
    if (!carom_shape_is_half_space(shape)) carom_box_nearest_image(box, offset);
    /* Inside a rotated shape's frame the box's edges mean nothing, so its parts and cuts do not wrap again. */
    carom_box within = *box;
    if (shape->is_rotated) {
        vector_rotate(shape->rotation_axis, -shape->rotation_angle, offset);
        for (int k = 0; k < 3; k++) {
            turned[k] = shape->center[k] + offset[k];
            within.periodic[k] = false;
        }
    }
    const bool is_inside = shape->type ? !shape->is_shell && shape->type->contains(shape, dvec_from(offset))
                                       : any_contains(shape->parts, shape->part_count, &within, turned);
    return is_inside && !any_contains(shape->cuts, shape->cut_count, &within, turned);
}

bool carom_shape_contains(const carom_shape *shape, const carom_box *box, const double point[3]) {
    for (int64_t copy = 0; copy < carom_shape_copies(shape); copy++) {
        double moved[3];
        dvec_store(dvec_sub(dvec_from(point), carom_shape_shift_of_copy(shape, copy)), moved);
        if (first_contains(shape, box, moved)) return !shape->is_hollow;
    }
    return shape->is_hollow;
}

static void unrotated_bounds(const carom_shape *shape, double low[3], double high[3]) {
    for (int k = 0; k < 3; k++) {
        const double half = shape->type ? shape->type->half_extent(shape, k) : -HUGE_VAL;
        low[k] = shape->center[k] - half;
        high[k] = shape->center[k] + half;
    }
    for (int part = 0; part < shape->part_count; part++) {
        double part_low[3], part_high[3];
        carom_shape_bounds(&shape->parts[part], part_low, part_high);
        for (int k = 0; k < 3; k++) {
            low[k] = fmin(low[k], part_low[k]);
            high[k] = fmax(high[k], part_high[k]);
        }
    }
}

static void first_bounds(const carom_shape *shape, double low[3], double high[3]) {
    unrotated_bounds(shape, low, high);
    if (!shape->is_rotated && !shape->is_hollow) return;
    double corner[3];
    for (int k = 0; k < 3; k++) corner[k] = fmax(high[k] - shape->center[k], shape->center[k] - low[k]);
    const double reach = shape->is_hollow ? HUGE_VAL : vector_length(corner);
    for (int k = 0; k < 3; k++) {
        low[k] = shape->center[k] - reach;
        high[k] = shape->center[k] + reach;
    }
}

void carom_shape_bounds(const carom_shape *shape, double low[3], double high[3]) {
    first_bounds(shape, low, high);
    for (int k = 0; k < shape->repeats; k++)
        for (int axis = 0; axis < 3; axis++) {
            const double last = (double)(shape->repeat_count[k] - 1) * shape->repeat_step[k][axis];
            low[axis] += fmin(0, last);
            high[axis] += fmax(0, last);
        }
}

static double width_of(const carom_shape *shape, bool is_hollow) {
    is_hollow |= shape->is_hollow;
    double width = shape->type ? shape->type->width(shape, is_hollow) : HUGE_VAL;
    for (int k = 0; k < shape->part_count; k++) width = fmin(width, width_of(&shape->parts[k], is_hollow));
    for (int k = 0; k < shape->cut_count; k++) width = fmin(width, width_of(&shape->cuts[k], false));
    return width;
}

double carom_shape_width(const carom_shape *shape) { return width_of(shape, false); }

void carom_shape_describe_bounds(const carom_shape *shape, int dimensions, char text[BOUNDS_TEXT]) {
    carom_shape filled = *shape;
    filled.is_hollow = false;
    double low[3], high[3];
    carom_shape_bounds(&filled, low, high);
    if (dimensions == 3)
        snprintf(text, BOUNDS_TEXT, "(%g, %g, %g) to (%g, %g, %g)", low[0], low[1], low[2], high[0], high[1], high[2]);
    else
        snprintf(text, BOUNDS_TEXT, "(%g, %g) to (%g, %g)", low[0], low[1], high[0], high[1]);
}
