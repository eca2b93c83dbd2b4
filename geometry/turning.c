#include "geometry/turning.h"

static carom_quaternion rotation_of(const carom_shape *shape) {
    return quaternion_of_turn(
        dvec_scale(dvec_from(shape->rotation_axis), shape->is_rotated ? shape->rotation_angle : 0));
}

/* A shape is rotated about its centre, and then copied. So the turn goes into its rotation and into its steps. */
carom_rotor carom_rotor_turned(carom_rotor rotor, carom_quaternion turn) {
    if (dvec_length(turn.v) == 0) return rotor;
    carom_shape *shape = &rotor.shape;
    const carom_quaternion whole = quaternion_product(turn, rotation_of(shape));
    const double sine = dvec_length(whole.v);
    shape->is_rotated = sine > 0;
    shape->rotation_angle = 2 * atan2(sine, whole.w);
    if (shape->is_rotated) dvec_store(dvec_scale(whole.v, 1 / sine), shape->rotation_axis);
    for (int k = 0; k < shape->repeats; k++)
        dvec_store(quaternion_rotate(turn, dvec_from(shape->repeat_step[k])), shape->repeat_step[k]);
    const dvec arm = dvec_sub(dvec_add_scaled(dvec_from(shape->center), rotor.shift, 1), rotor.pivot);
    rotor.shift = dvec_add_scaled(rotor.shift, dvec_sub(quaternion_rotate(turn, arm), arm), 1);
    return rotor;
}

typedef struct {
    carom_rotor *rotors;
    int count, room;
} rotor_list;

/* What is cut or hollow turns whole. */
static void add_rotors(rotor_list *list, carom_rotor whole) {
    const carom_shape *shape = &whole.shape;
    for (int64_t copy = 0; copy < (shape->is_hollow ? 1 : carom_shape_copies(shape)) && list->count <= list->room;
         copy++) {
        carom_rotor one = {.shape = *shape,
                           .shift = dvec_add_scaled(whole.shift, carom_shape_shift_of_copy(shape, copy), 1)};
        one.shape.repeats = shape->is_hollow ? shape->repeats : 0;
        one.pivot = dvec_add_scaled(dvec_from(shape->center), one.shift, 1);
        if (shape->type || shape->is_hollow || shape->cut_count > 0) {
            if (list->count++ < list->room) list->rotors[list->count - 1] = one;
            continue;
        }
        for (int k = 0; k < shape->part_count; k++)
            add_rotors(list, carom_rotor_turned(
                                 (carom_rotor){.shape = shape->parts[k], .shift = one.shift, .pivot = one.pivot},
                                 rotation_of(shape)));
    }
}

int carom_shape_rotors(const carom_shape *shape, carom_rotor *rotors, int room) {
    rotor_list list = {.rotors = rotors, .room = room};
    add_rotors(&list, (carom_rotor){.shape = *shape});
    if (list.count > room) return room + 1;
    for (int k = 1; k < list.count; k++)
        if (dvec_length(dvec_sub(rotors[k].pivot, rotors->pivot)) > 0) return list.count;
    *rotors = (carom_rotor){.shape = *shape, .pivot = rotors->pivot};
    return 1;
}

dvec carom_rotor_reach(const carom_rotor *rotor) {
    carom_shape filled = rotor->shape;
    filled.is_hollow = false;
    double low[3], high[3], reach[3];
    carom_shape_bounds(&filled, low, high);
    for (int k = 0; k < 3; k++) {
        const double pivot = dvec_along(dvec_sub(rotor->pivot, rotor->shift), k);
        reach[k] = fmax(high[k] - pivot, pivot - low[k]);
    }
    return dvec_from(reach);
}
