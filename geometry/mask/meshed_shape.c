#include "geometry/mask/meshed_shape.h"

#include "geometry/mask/mask.h"
#include "geometry/shapes/type.h"

static void release_mesh(void *mesh) { carom_mesh_destroy(mesh); }

static carom_status mesh_each(const carom_shape **shapes, int count, carom_arena *arena, carom_error *err) {
    if (count == 0) return CAROM_OK;
    carom_shape *copies;
    TRY_TAKE(arena, copies, count, err);
    for (int k = 0; k < count; k++) {
        copies[k] = (*shapes)[k];
        TRY(carom_shape_mesh_images(&copies[k], arena, err));
    }
    *shapes = copies;
    return CAROM_OK;
}

carom_status carom_shape_mesh_images(carom_shape *shape, carom_arena *arena, carom_error *err) {
    if (!carom_shape_has_image(shape)) return CAROM_OK;
    if (shape->image) {
        carom_mesh *mesh = carom_arena_take_object(arena, sizeof *mesh, release_mesh);
        if (!mesh) return carom_out_of_memory(err);
        TRY(carom_mask_mesh(shape->image, mesh, err));
        shape->type = &carom_mesh_type;
        shape->mesh = mesh;
        shape->image = NULL;
    }
    TRY(mesh_each(&shape->parts, shape->part_count, arena, err));
    return mesh_each(&shape->cuts, shape->cut_count, arena, err);
}
