#include "model/init/obstacles.h"

#include <stdlib.h>

typedef struct carom_sized_walls {
    double ceiling;
    double diameter; /* that the table allows for; negative before it is filled */
    carom_wall_table table;
} sized_walls;

carom_status carom_obstacles_create(carom_obstacles *o, const carom_model *model, const carom_stage_time *stage,
                                    double elapsed, carom_error *err) {
    *o = (carom_obstacles){0};
    carom_wall *walls;
    TRY_TAKE(&o->memory, walls, model->walls.count + MAX_ROTORS, err);
    o->shapes = carom_stage_place_walls(stage, elapsed, walls);
    return CAROM_OK;
}

/* A table is first made to measure, and for the whole class once it is outgrown. */
carom_status carom_obstacles_lend_walls(carom_obstacles *o, const carom_box *box, double diameter,
                                        carom_wall_table *table, carom_error *err) {
    const sized_walls fresh = {.ceiling = size_class_ceiling(diameter), .diameter = -1};
    size_t k = 0;
    while (k < o->by_class.count && o->by_class.items[k].ceiling != fresh.ceiling) k++;
    if (k == o->by_class.count && !APPEND(o->by_class, fresh)) return carom_out_of_memory(err);
    sized_walls *walls = &o->by_class.items[k];
    if (diameter > walls->diameter) {
        walls->diameter = walls->diameter < 0 ? diameter : walls->ceiling;
        TRY(carom_wall_table_fill(&walls->table, &o->host, o->shapes, box, walls->diameter / 2, err));
    }
    *table = walls->table;
    return CAROM_OK;
}

void carom_obstacles_destroy(carom_obstacles *o) {
    carom_placed_destroy(&o->placed);
    for (size_t k = 0; k < o->by_class.count; k++) carom_wall_table_destroy(&o->by_class.items[k].table);
    free(o->by_class.items);
    carom_arena_destroy(&o->memory);
}

carom_status carom_obstacles_wrap(const carom_box *box, double point[3], int32_t image[3], size_t index,
                                  carom_error *err) {
    double fractions[3];
    carom_box_to_fractions(box, point, fractions);
    if (!(fabs(fractions[0]) + fabs(fractions[1]) + fabs(fractions[2]) < 1e9))
        return carom_fail(err, CAROM_BAD_INPUT, "particle %zu lies a billion boxes away; check the units", index);
    bool is_inside = true;
    for (int k = 0; k < 3; k++) is_inside &= fractions[k] >= 0 && fractions[k] < 1;
    if (!is_inside) carom_box_wrap(box, point, image);
    return CAROM_OK;
}

carom_status carom_obstacles_check_centre(carom_wall_set shapes, const carom_wall_table *table, const carom_box *box,
                                          const double point[3], size_t index, const char *remedy, carom_error *err) {
    int wall = carom_walls_enclosing_mesh(shapes, box, point);
    if (wall >= 0 || carom_walls_clearance(&table->walls, box, point, &wall) < -table->walls.min_radius)
        return carom_fail(err, CAROM_BAD_INPUT, "particle %zu lies inside the wall '%s'; move it%s", index,
                          shapes.each[wall].name, remedy);
    if (carom_box_clearance(box, point) >= -1e-9 * box->size[0]) return CAROM_OK;
    return carom_fail(
        err, CAROM_BAD_INPUT,
        "particle %zu, at (%g, %g, %g), lies outside a face that is not periodic; move it, or enlarge the box", index,
        point[0], point[1], point[2]);
}
