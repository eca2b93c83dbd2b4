/* Whether a point lies in a closed mesh, by the triangles above it. They are binned in columns along z. */
#include "geometry/mesh_clusters.h"

#include <stdlib.h>

static int column_along(const carom_mesh *mesh, int axis, double at) {
    const double width = mesh->high[axis] - mesh->low[axis];
    return width > 0 ? (int)larger(0, smaller(mesh->columns - 1, (at - mesh->low[axis]) / width * mesh->columns)) : 0;
}

/* Without `members` it counts. `starts` is shifted by one while they are filled in. */
static size_t bin_triangles(carom_mesh *mesh) {
    size_t binned = 0;
    for (int t = 0; t < mesh->count; t++) {
        const carom_triangle *own = &mesh->triangles[t];
        int from[2], to[2];
        for (int k = 0; k < 2; k++) {
            const double a = own->corners[0][k], b = own->corners[1][k], c = own->corners[2][k];
            from[k] = column_along(mesh, k, smaller(a, smaller(b, c)));
            to[k] = column_along(mesh, k, larger(a, larger(b, c)));
        }
        binned += (size_t)(to[0] - from[0] + 1) * (size_t)(to[1] - from[1] + 1);
        for (int y = from[1]; y <= to[1] && mesh->starts; y++)
            for (int x = from[0]; x <= to[0]; x++) {
                size_t *start = &mesh->starts[y * mesh->columns + x];
                if (mesh->members)
                    mesh->members[start[1]++] = t;
                else
                    start[2]++;
            }
    }
    return binned;
}

carom_status carom_mesh_index(carom_mesh *mesh, carom_error *err) {
    /* Long triangles lie in many columns, and then call for wider ones. */
    enum { MAX_COLUMNS_EACH = 32 };
    mesh->columns = (int)sqrt(mesh->count) + 1;
    while (bin_triangles(mesh) > MAX_COLUMNS_EACH * (size_t)mesh->count) mesh->columns = (mesh->columns + 1) / 2;
    const size_t columns = (size_t)mesh->columns * (size_t)mesh->columns;
    mesh->starts = calloc(columns + 2, sizeof *mesh->starts);
    if (!mesh->starts) return carom_out_of_memory(err);
    const size_t binned = bin_triangles(mesh);
    for (size_t k = 0; k < columns; k++) mesh->starts[k + 2] += mesh->starts[k + 1];
    mesh->members = calloc(binned + 1, sizeof *mesh->members);
    if (!mesh->members) return carom_out_of_memory(err);
    bin_triangles(mesh);
    return carom_mesh_cluster(mesh, err);
}

bool carom_mesh_contains(const carom_mesh *mesh, const double point[3]) {
    /* The ray is moved off the edges, on which the sites of a lattice are apt to lie. */
    const double x = point[0] + 0.7548776662e-9 * mesh->high[0], y = point[1] + 0.5698402910e-9 * mesh->high[1];
    const size_t *start = &mesh->starts[column_along(mesh, 1, y) * mesh->columns + column_along(mesh, 0, x)];
    int winding = 0;
    for (size_t k = start[0]; k < start[1]; k++) {
        const carom_triangle *t = &mesh->triangles[mesh->members[k]];
        int sides = 0;
        double height = 0;
        for (int corner = 0; corner < 3; corner++) {
            const double *a = t->corners[(corner + 1) % 3], *b = t->corners[(corner + 2) % 3];
            const double area = (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x);
            sides += (area > 0) - (area < 0);
            height += area * (t->corners[corner][2] - point[2]);
        }
        if (abs(sides) == 3 && height * sides > 0) winding += sides / 3;
    }
    return mesh->is_oriented ? winding != 0 : winding % 2 != 0;
}
