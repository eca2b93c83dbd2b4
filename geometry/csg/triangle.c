/* What a CSG tree asks of the triangles of a mesh. */
#include "geometry/csg/surfaces.h"

static bool is_beyond(dvec offset, dvec direction, double reach) {
    const double along = dvec_dot(offset, direction);
    return along > 0 && along * along > reach * reach * dvec_dot(direction, direction);
}

bool carom_triangle_is_near(const carom_triangle *triangle, dvec point, double reach) {
    dvec to[3];
    for (int k = 0; k < 3; k++) to[k] = dvec_sub(point, dvec_from(triangle->corners[k]));
    for (int axis = 0; axis < 3; axis++) {
        const double a = dvec_along(to[0], axis), b = dvec_along(to[1], axis), c = dvec_along(to[2], axis);
        if (smaller(a, smaller(b, c)) > reach || larger(a, larger(b, c)) < -reach) return false;
    }
    const dvec normal = triangle_normal(triangle);
    if (is_beyond(to[0], normal, reach) || is_beyond(to[0], dvec_scale(normal, -1), reach)) return false;
    /* Long, slanting triangles have wide bounds. */
    for (int k = 0; k < 3; k++)
        if (is_beyond(to[k], dvec_cross(dvec_sub(to[k], to[(k + 1) % 3]), normal), reach)) return false;
    return true;
}
