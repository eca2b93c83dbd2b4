/* Which corners of a mesh are one point. */
#include "core/dynarray.h"
#include "core/periodic.h"
#include "core/vector.h"
#include "geometry/mesh.h"
#include "geometry/radix_sort.h"

#include <stdlib.h>
#include <string.h>

/* Corners are numbered three to a triangle. */
static double *corner_at(const carom_mesh *mesh, int corner) { return mesh->triangles[corner / 3].corners[corner % 3]; }

carom_status carom_mesh_link_corners(carom_mesh *mesh, carom_error *err) {
    const int count = 3 * mesh->count;
    free(mesh->next_corners);
    mesh->next_corners = calloc((size_t)count, sizeof *mesh->next_corners);
    carom_keyed *sorted = mesh->next_corners ? calloc((size_t)count, sizeof *sorted) : NULL;
    if (!sorted) return carom_out_of_memory(err);
    for (int k = 0; k < count; k++) sorted[k] = (carom_keyed){.key = carom_corner_hash(corner_at(mesh, k)), .index = k};
    const bool is_sorted = carom_radix_sort(sorted, (size_t)count);
    for (int k = 0, first = 0; is_sorted && k < count; k++) {
        const bool is_last = k + 1 == count || sorted[k].key != sorted[k + 1].key;
        mesh->next_corners[sorted[k].index] = sorted[is_last ? first : k + 1].index;
        if (is_last) first = k + 1;
    }
    free(sorted);
    return is_sorted ? CAROM_OK : carom_out_of_memory(err);
}

/* A text file has six digits or more. A small part far from the origin must still keep its shape. */
static double rounding_of(const carom_mesh *mesh) {
    double largest = 0;
    double size = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = HUGE_VAL;
        double high = -HUGE_VAL;
        for (int k = 0; k < 3 * mesh->count; k++) {
            low = smaller(low, corner_at(mesh, k)[axis]);
            high = larger(high, corner_at(mesh, k)[axis]);
        }
        largest = fmax(largest, fmax(-low, high));
        size = fmax(size, high - low);
    }
    return fmin(2e-5 * largest, 1e-3 * size);
}

typedef struct {
    double height; /* along a direction that no row of corners is likely to be normal to */
    int corner;
} swept_point;

typedef DYNARRAY(swept_point) swept_points;

static int by_height(const void *first, const void *second) {
    const swept_point *a = first;
    const swept_point *b = second;
    return a->height != b->height ? (a->height < b->height ? -1 : 1) : a->corner - b->corner;
}

/* Lists each point at a hole once, by the last of its corners. */
static bool list_points_at_holes(const carom_mesh *mesh, swept_points *points) {
    static const double DIRECTION[3] = {0.6830127, 0.5773503, 0.4473841};
    for (int last = 0; last < 3 * mesh->count; last++) {
        if (mesh->next_corners[last] > last) continue;
        bool is_at_hole = mesh->is_at_hole[last];
        for (int k = mesh->next_corners[last]; k != last; k = mesh->next_corners[k]) is_at_hole |= mesh->is_at_hole[k];
        const swept_point point = {.height = vector_dot(corner_at(mesh, last), DIRECTION), .corner = last};
        if (is_at_hole && !APPEND(*points, point)) return false;
    }
    return true;
}

static void move_point(carom_mesh *mesh, int corner, const double to[3]) {
    int k = corner;
    do {
        memcpy(corner_at(mesh, k), to, sizeof(double[3]));
        k = mesh->next_corners[k];
    } while (k != corner);
}

/* Moves each point onto the nearest earlier one within the tolerance that has stayed in place. */
static void merge_points(carom_mesh *mesh, swept_point *points, size_t count, double tolerance) {
    size_t stayed = 0;
    for (size_t k = 0; k < count; k++) {
        const double *nearest = NULL;
        double least = tolerance;
        for (size_t n = stayed; n > 0 && points[k].height - points[n - 1].height <= tolerance; n--) {
            double apart[3];
            vector_difference(corner_at(mesh, points[k].corner), corner_at(mesh, points[n - 1].corner), apart);
            if (vector_length(apart) > least) continue;
            least = vector_length(apart);
            nearest = corner_at(mesh, points[n - 1].corner);
        }
        if (nearest)
            move_point(mesh, points[k].corner, nearest);
        else
            points[stayed++] = points[k];
    }
}

static carom_status weld_within(carom_mesh *mesh, double tolerance, carom_error *err) {
    TRY(carom_mesh_link_corners(mesh, err));
    swept_points points = {0};
    const bool is_listed = list_points_at_holes(mesh, &points);
    if (is_listed && points.count > 0) {
        qsort(points.items, points.count, sizeof *points.items, by_height);
        merge_points(mesh, points.items, points.count, tolerance);
    }
    free(points.items);
    return is_listed ? carom_mesh_check(mesh, err) : carom_out_of_memory(err);
}

/* The least differences go first, so that a fine feature is left alone if the mesh closes without it. */
carom_status carom_mesh_weld(carom_mesh *mesh, carom_error *err) {
    static const double SHARES[] = {1e-4, 2e-2, 1};
    const double rounding = mesh->open_edges > 0 ? rounding_of(mesh) : 0;
    for (size_t k = 0; k < COUNT_OF(SHARES) && mesh->open_edges > 0; k++)
        TRY(weld_within(mesh, SHARES[k] * rounding, err));
    return CAROM_OK;
}
