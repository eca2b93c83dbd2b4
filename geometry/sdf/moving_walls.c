#include "geometry/sdf/moving_walls.h"

#include <stdlib.h>

static void destroy_driven(carom_wall_tables *t) {
    for (int k = 0; k < t->groups.driven_count && t->driven; k++) carom_wall_table_destroy(&t->driven[k]);
    free(t->driven);
    t->driven = NULL;
}

/* A rotor's images turn each about its own pivot, so its table has none but those along its axis. */
static carom_status fill_driven(carom_wall_table *table, carom_device *dev, carom_wall wall, int rotor, carom_box box,
                                double reach, double max_cells, carom_error *err) {
    if (wall.surface.is_turned) {
        wall.shape = wall.turning.rotors[rotor].shape;
        wall.shift = wall.turning.rotors[rotor].shift;
        for (int k = 0; k < 3; k++) box.periodic[k] &= k == wall.turning.axis;
    }
    const carom_wall_set set = {.each = &wall, .count = 1, .is_driven = true};
    TRY(carom_wall_table_fill(table, dev, set, &box, reach, err));
    return carom_wall_table_map(table, dev, set, &box, reach, max_cells, err);
}

carom_status carom_wall_tables_fill(carom_wall_tables *t, carom_device *dev, carom_wall_set set, const carom_box *box,
                                    double reach, int particles, carom_error *err) {
    const double max_cells = fmin(1 << 18, 4096 + 2.0 * particles);
    destroy_driven(t);
    t->groups = (carom_wall_groups){.pbc = carom_periodic_box_of(box),
                                    .wall_count = set.count,
                                    .is_periodic = {box->periodic[0], box->periodic[1], box->periodic[2]}};
    TRY(carom_wall_table_fill(&t->still, dev, set, box, reach, err));
    TRY(carom_wall_table_map(&t->still, dev, set, box, reach, max_cells, err));
    t->groups.still = t->still.walls;
    size_t count = 0;
    for (int k = 0; k < set.count; k++) count += (size_t)wall_driven_groups(&set.each[k]);
    if (count == 0) return CAROM_OK;
    t->driven = calloc(count, sizeof *t->driven);
    if (!t->driven) return carom_out_of_memory(err);
    TRY(carom_array_reserve(dev, count * sizeof(carom_walls), &t->driven_walls, err));
    TRY(carom_array_reserve(dev, count * sizeof(carom_wall_setpoint[SETPOINT_STEPS]), &t->motions, err));
    carom_walls *on_device = t->driven_walls.data;
    t->groups.driven = on_device;
    t->groups.motions = t->motions.data;
    for (int k = 0; k < set.count; k++)
        for (int rotor = 0; rotor < wall_driven_groups(&set.each[k]); rotor++) {
            carom_wall_table *own = &t->driven[t->groups.driven_count++];
            TRY(fill_driven(own, dev, set.each[k], rotor, *box, reach, max_cells, err));
            own->walls.first_wall = k;
            carom_copy(dev, on_device++, &own->walls, sizeof own->walls);
        }
    return carom_device_wait(dev, err);
}

dvec carom_face_insets(const carom_box *box, carom_wall_set set, const carom_wall_setpoint *motions) {
    double insets[3] = {0};
    for (const carom_wall *wall = set.each; wall < set.each + set.count && wall->is_face; wall++) {
        if (!wall->surface.is_driven) continue;
        double edges[3];
        dvec_store((motions++)->shift, edges);
        carom_box_to_edges(box, edges, edges);
        const int axis = wall->face / 2;
        if (wall->surface.counts_in_pressure) insets[axis] += wall->face % 2 ? -edges[axis] : edges[axis];
    }
    return dvec_from(insets);
}

void carom_wall_tables_destroy(carom_wall_tables *t) {
    destroy_driven(t);
    carom_wall_table_destroy(&t->still);
    carom_array_destroy(&t->driven_walls);
    carom_array_destroy(&t->motions);
}
