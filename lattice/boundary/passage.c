/* The width at a cell is its shortest chord from wall to wall, along the lattice's directions. */
#include "lattice/boundary/passage.h"

#include <stdlib.h>

/* Widths are sorted by the high bits of their floats, and so to within 0.4%. */
enum { LEVEL_SHIFT = 15, LEVELS = 1 << 16 };
static const uint32_t UNSEEN = UINT32_MAX, LAST = UINT32_MAX - 1;
static const int STRAIGHT[] = {1, 2, 3, 4, 9, 10};

typedef struct {
    const carom_voxels_def *def;
    const carom_voxels *voxels;
    const uint8_t *roles;
    const int *size;
    size_t cells;
    int straight;     /* how many directions lie along axes */
    uint32_t *listed; /* a boundary cell's place in the voxelisation */
    float *widths;    /* in cells */
    uint32_t *next;   /* in whichever list a search keeps the cell */
    uint32_t *heads;  /* of the list of each level */
} grid;

/* The link on which a cell meets a wall when it looks in a direction, or NULL. */
static const carom_link *link_toward(const grid *g, carom_cell at, int i) {
    const size_t index = cell_index(g->size, at);
    if (g->voxels->kinds[index] != CELL_BOUNDARY) return NULL;
    return voxels_link_toward(g->voxels, &g->voxels->cells[g->listed[index]], i);
}

static carom_surface_kind kind_of(const grid *g, const carom_link *link) { return g->def->surfaces[link->wall].kind; }
static bool is_solid(const grid *g, carom_cell at) { return g->voxels->kinds[cell_index(g->size, at)] == CELL_SOLID; }

/* A wall that slips is a mirror, and so the middle of a passage twice as wide. */
static double width_between(const grid *g, const carom_link *first, const carom_link *last, double length) {
    if (surface_is_opening(kind_of(g, first)) || surface_is_opening(kind_of(g, last))) return HUGE_VAL;
    const int slipping = (kind_of(g, first) == SURFACE_SLIP) + (kind_of(g, last) == SURFACE_SLIP);
    return slipping == 2 ? HUGE_VAL : length * (1 + slipping);
}

static void narrow_along(const grid *g, carom_cell at, int i, size_t count, double width) {
    for (size_t k = 0; k < count && isfinite(width); k++, at = cell_beside(g->size, at, i)) {
        float *own = &g->widths[cell_index(g->size, at)];
        *own = fminf(*own, (float)width);
    }
}

static void measure_chord(const grid *g, carom_cell start, int i) {
    const carom_link *first = link_toward(g, start, direction_opposite(i));
    if (!first) return;
    carom_cell at = start;
    size_t count = 1;
    for (; !link_toward(g, at, i) && count <= g->cells; count++) at = cell_beside(g->size, at, i);
    const carom_link *last = link_toward(g, at, i);
    if (!last) return;
    const vec3 c = direction_vector(i);
    const double length =
        ((double)count - 1 + link_fraction(first) + link_fraction(last)) * sqrt((double)vec3_dot(c, c));
    narrow_along(g, start, i, count, width_between(g, first, last, length));
}

/* No chord lies in the hole of a plate that is thinner than a cell. So from such a plate's edge, this counts the links
 * in the direction `through` that lie side by side along `i`. */
static void measure_hole(const grid *g, carom_cell edge, int through, int i) {
    const carom_link *plate = link_toward(g, edge, through), *last = NULL;
    if (!plate || plate->patch == NO_PATCH || is_solid(g, cell_beside(g->size, edge, through))) return;
    size_t count = 0;
    for (carom_cell at = edge; !(last = link_toward(g, at, i)); count++) {
        at = cell_beside(g->size, at, i);
        last = link_toward(g, at, through);
        if (last) break;
    }
    narrow_along(g, cell_beside(g->size, edge, i), i, count, width_between(g, plate, last, (double)count));
}

static void measure_widths(const grid *g, int threads) {
    const carom_voxels *o = g->voxels;
    for (int i = 1; i < directions_in(g->def->layout->box.dimensions); i += 2) {
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads)
        for (size_t k = 0; k < o->cell_count; k++) measure_chord(g, o->cells[k].at, i);
    }
    for (size_t k = 0; k < o->cell_count; k++)
        for (int through = 0; through < g->straight; through += 2)
            for (int along = 0; along < g->straight; along++)
                if (along / 2 != through / 2) measure_hole(g, o->cells[k].at, STRAIGHT[through], STRAIGHT[along]);
}

/* A wall with the role, which is `wall` or else is not. */
static bool touches(const grid *g, carom_cell at, int role, int wall, bool is_it) {
    for (int k = 0; k < g->straight; k++) {
        const carom_link *link = link_toward(g, at, STRAIGHT[k]);
        if (link && g->roles[link->wall] & role && (link->wall == wall) == is_it) return true;
    }
    return false;
}

static void offer(const grid *g, carom_cell at, uint32_t highest) {
    const size_t index = cell_index(g->size, at);
    if (g->next[index] != UNSEEN) return;
    const uint32_t own = bits_of_float(g->widths[index] * 1.0001F) >> LEVEL_SHIFT;
    uint32_t *head = &g->heads[own < highest ? own : highest];
    g->next[index] = *head;
    *head = (uint32_t)index;
}

/* Floods the fluid from an inlet, through the widest cells first, until it meets an outlet. */
static double widest_way(const grid *g, int inlet, carom_cell *throat) {
    const carom_voxels *o = g->voxels;
    for (size_t k = 0; k < g->cells; k++) g->next[k] = UNSEEN;
    for (size_t level = 0; level < LEVELS; level++) g->heads[level] = LAST;
    for (size_t k = 0; k < o->cell_count; k++)
        if (touches(g, o->cells[k].at, ROLE_INLET, inlet, true)) offer(g, o->cells[k].at, LEVELS - 1);
    float width = HUGE_VALF;
    for (uint32_t level = LEVELS; level-- > 0;)
        while (g->heads[level] != LAST) {
            const uint32_t index = g->heads[level];
            const carom_cell at = cell_at_index(g->size, index);
            g->heads[level] = g->next[index];
            if (g->widths[index] < width) *throat = at;
            width = fminf(width, g->widths[index]);
            if (touches(g, at, ROLE_OUTLET, inlet, false)) return (double)width;
            for (int k = 0; k < g->straight; k++)
                if (!link_toward(g, at, STRAIGHT[k])) offer(g, cell_beside(g->size, at, STRAIGHT[k]), level);
        }
    return 0;
}

/* The cells at one distance from the drains are taken for a bundle of slits with their area and their walls. The time
 * of the slowest mode is 8 / pi^2 of Elmore's delay: the sum of each resistance times the volume behind it. */
static void measure_filling(const grid *g, carom_passage *passage) {
    const carom_voxels *o = g->voxels;
    uint32_t *queue = g->next;
    size_t end = 0;
    for (size_t k = 0; k < o->cell_count; k++)
        if (touches(g, o->cells[k].at, ROLE_DRAIN, -1, false))
            queue[end++] = (uint32_t)cell_index(g->size, o->cells[k].at);
    for (size_t k = 0; k < end; k++) g->widths[queue[k]] = -1;
    double resistance = 0;
    for (size_t first = 0; first < end;) {
        const size_t shell_end = end;
        const double area = (double)(end - first);
        double perimeter = 0;
        for (; first < shell_end; first++)
            for (int k = 0; k < g->straight; k++) {
                const carom_cell at = cell_at_index(g->size, queue[first]);
                const carom_link *link = link_toward(g, at, STRAIGHT[k]);
                const size_t beside = cell_index(g->size, cell_beside(g->size, at, STRAIGHT[k]));
                perimeter += link && kind_of(g, link) == SURFACE_NO_SLIP;
                if (link || g->widths[beside] < 0) continue;
                g->widths[beside] = -1;
                queue[end++] = (uint32_t)beside;
            }
        resistance += 3 * perimeter * perimeter / (area * area * area);
        passage->filling += 8 / (CAROM_PI * CAROM_PI) * resistance * area;
        passage->length += g->def->layout->spacing;
    }
}

static void measure(const grid *g, int threads, carom_passage *passage) {
    const carom_grid *layout = g->def->layout;
    int outlets = 0;
    bool has_widths = false;
    for (int wall = 0; wall < g->def->walls.count; wall++) outlets += (g->roles[wall] & ROLE_OUTLET) != 0;
    *passage = (carom_passage){.width = HUGE_VAL};
    for (int inlet = 0; inlet < g->def->walls.count; inlet++) {
        if (!(g->roles[inlet] & ROLE_INLET) || outlets == ((g->roles[inlet] & ROLE_OUTLET) != 0)) continue;
        if (!has_widths) measure_widths(g, threads);
        has_widths = true;
        carom_cell throat = {0, 0, 0};
        const double width = widest_way(g, inlet, &throat) * layout->spacing;
        if (width >= passage->width) continue;
        passage->width = width;
        passage->inlet = inlet;
        grid_point(layout, throat.x, throat.y, throat.z, passage->throat);
    }
    measure_filling(g, passage);
}

/* Floods from a cell, and keeps in `widths` how often the way to each has gone round the axis. */
static bool floods_round(const grid *g, size_t start, int axis) {
    g->next[0] = (uint32_t)start;
    g->widths[start] = 0;
    for (size_t first = 0, end = 1; first < end; first++)
        for (int k = 0; k < g->straight; k++) {
            const carom_cell at = cell_at_index(g->size, g->next[first]);
            if (link_toward(g, at, STRAIGHT[k])) continue;
            const int reached = (const int[]){at.x, at.y, at.z}[axis] + direction_along(STRAIGHT[k], axis);
            const float turns = g->widths[g->next[first]] + (float)((reached >= g->size[axis]) - (reached < 0));
            const size_t beside = cell_index(g->size, cell_beside(g->size, at, STRAIGHT[k]));
            /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the cell beside is in the grid. */
            if (g->widths[beside] == turns) continue;
            if (isfinite(g->widths[beside])) return true;
            g->widths[beside] = turns;
            /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): each cell is queued once. */
            g->next[end++] = (uint32_t)beside;
        }
    return false;
}

/* Destroy it after a failure too. */
static carom_status create_grid(const carom_voxels_def *def, const carom_voxels *o, const uint8_t *roles, grid *g,
                                carom_error *err) {
    const size_t cells = grid_cells(def->layout);
    *g = (grid){.def = def,
                .voxels = o,
                .roles = roles,
                .size = def->layout->size,
                .cells = cells,
                .straight = 2 * def->layout->box.dimensions,
                .listed = calloc(cells, sizeof(uint32_t)),
                .widths = calloc(cells, sizeof(float)),
                .next = calloc(cells, sizeof(uint32_t)),
                .heads = calloc(LEVELS, sizeof(uint32_t))};
    if (!g->listed || !g->widths || !g->next || !g->heads) return carom_out_of_memory(err);
    for (size_t k = 0; k < o->cell_count; k++) g->listed[cell_index(g->size, o->cells[k].at)] = (uint32_t)k;
    for (size_t k = 0; k < cells; k++) g->widths[k] = HUGE_VALF;
    return CAROM_OK;
}

static void destroy_grid(const grid *g) {
    free(g->listed);
    free(g->widths);
    free(g->next);
    free(g->heads);
}

carom_status carom_passage_measure(const carom_voxels_def *def, const carom_voxels *voxels, const uint8_t *roles,
                                   int threads, carom_passage *passage, carom_error *err) {
    grid g;
    const carom_status status = create_grid(def, voxels, roles, &g, err);
    if (status == CAROM_OK) measure(&g, threads, passage);
    destroy_grid(&g);
    return status;
}

carom_status carom_passage_percolates(const carom_voxels_def *def, const carom_voxels *voxels, int axis,
                                      bool *percolates, carom_error *err) {
    grid g;
    const carom_status status = create_grid(def, voxels, NULL, &g, err);
    *percolates = false;
    for (size_t k = 0; status == CAROM_OK && k < g.cells && !*percolates; k++)
        *percolates = voxels->kinds[k] != CELL_SOLID && isinf(g.widths[k]) && floods_round(&g, k, axis);
    destroy_grid(&g);
    return status;
}
